/* After tkw_create, no call reaches the allocator or a lock.
 *
 * This program defines those functions itself, so it also sees what liburcu and libc call. */
#include <dlfcn.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

#include "support/rig.h"
#include "support/trader.h"
#include "threads/errands.h"

/* Volatile, because compilers assume that libc's functions leave a program's variables alone. */
static _Thread_local volatile uint64_t trespasses;

#define WATCH_LOCK(name, parameters, arguments)                                                    \
    int watched_##name parameters __asm__(#name);                                                  \
    int watched_##name parameters {                                                                \
        __typeof__(name) *real = NULL;                                                             \
        void *const address = dlsym(RTLD_NEXT, #name);                                             \
        memcpy(&real, &address, sizeof real);                                                      \
        trespasses++;                                                                              \
        return real arguments;                                                                     \
    }

WATCH_LOCK(pthread_mutex_lock, (pthread_mutex_t * lock), (lock))
WATCH_LOCK(pthread_mutex_trylock, (pthread_mutex_t * lock), (lock))
WATCH_LOCK(pthread_rwlock_rdlock, (pthread_rwlock_t * lock), (lock))
WATCH_LOCK(pthread_rwlock_wrlock, (pthread_rwlock_t * lock), (lock))
WATCH_LOCK(pthread_spin_lock, (pthread_spinlock_t * lock), (lock))
WATCH_LOCK(sem_wait, (sem_t * semaphore), (semaphore))
WATCH_LOCK(sched_yield, (void), ())

#if HARNESS_SANITIZED
/* A sanitizer keeps the allocator for itself, and calls this. */
void on_allocation(const volatile void *memory, size_t size) __asm__("__sanitizer_malloc_hook");
void on_allocation(const volatile void *memory, size_t size) {
    (void)memory;
    (void)size;
    trespasses++;
}
#else
#define WATCH_ALLOCATOR(name, parameters, arguments)                                               \
    void *libc_##name parameters __asm__("__libc_" #name);                                         \
    void *watched_##name parameters __asm__(#name);                                                \
    void *watched_##name parameters {                                                              \
        trespasses++;                                                                              \
        return libc_##name arguments;                                                              \
    }

WATCH_ALLOCATOR(malloc, (size_t size), (size))
WATCH_ALLOCATOR(calloc, (size_t count, size_t size), (count, size))
WATCH_ALLOCATOR(realloc, (void *memory, size_t size), (memory, size))
WATCH_ALLOCATOR(memalign, (size_t alignment, size_t size), (alignment, size))

void *watched_aligned_alloc(size_t alignment, size_t size) __asm__("aligned_alloc");
void *watched_aligned_alloc(size_t alignment, size_t size) {
    return watched_memalign(alignment, size);
}
#endif

static void the_watch_sees_allocations_and_locks(void **state) {
    (void)state;
    uint64_t before = trespasses;
    char *volatile copy = strdup("made inside libc");
    assert_true(trespasses > before);
    free(copy);
    pthread_spinlock_t lock;
    pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
    before = trespasses;
    pthread_spin_lock(&lock);
    assert_true(trespasses > before);
}

typedef struct {
    trader *trader;
    uint64_t trespasses;
} shift;

static void trade_a_while(tkw_wheel *wheel, void *arg) {
    shift *s = arg;
    (void)wheel;
    const uint64_t before = trespasses;
    for (int i = 0; i < 5000; i++) {
        trader_step(s->trader);
    }
    s->trespasses += trespasses - before;
}

/* Each new thread's first call is watched too, where thread-local storage might be made. */
static void trading_and_ticking_stay_clear(void **state) {
    rig *r = *state;
    shift s = {.trader = trader_create(r->wheel, 1, 4096)};
    for (int i = 0; i < 12; i++) {
        rig_run(r, (rig_route)(i % FROM_BATCH), trade_a_while, &s);
        const uint64_t mapped = harness_mapped_bytes();
        const uint64_t before = trespasses;
        const tkw_status status = tkw_advance(r->wheel, 100);
        s.trespasses += trespasses - before;
        assert_ok(status);
        assert_true(HARNESS_SANITIZED || harness_mapped_bytes() == mapped);
    }
    assert_int_equal(s.trespasses, 0);
    assert_no_fault(trader_settle(r->wheel, &s.trader, 1, 0).fault);
}

static tkw_ticks ignore(void *arg, const tkw_call *call) {
    (void)arg;
    (void)call;
    return TKW_CONTINUE;
}

/* Makes every call that takes a wheel, until the wheel has long been full. */
static void overfill(tkw_wheel *wheel, void *seen) {
    const uint64_t before = trespasses;
    rig_step step = {
        .spec = {.fn = ignore, .delay = 9, .period = 1 << 20, .flags = TKW_NOTIFY_END}};
    step.spec.scope = step.scope = tkw_scope_open(wheel, NULL);
    step.timer = tkw_every(wheel, 9, ignore, NULL);
    for (int i = 0; i < 1500; i++) {
        for (step.verb = SET_TIMER; step.verb < VERB_COUNT; step.verb++) {
            const bool ends = step.verb == CANCEL || step.verb == CLOSE_SCOPE;
            if ((step.verb < TICK || step.verb > DESTROY) && (!ends || i == 1499)) {
                (void)rig_step_on(wheel, step);
            }
        }
        (void)tkw_batch_submit(tkw_batch_begin(tkw_wheel_of(wheel), 0));
    }
    *(uint64_t *)seen = trespasses - before;
}

static void refusals_and_errors_stay_clear(void **state) {
    rig *r = *state;
    CONFIGURE(r, .max_timers = 8, .max_scopes = 8, .max_commands = 8);
    uint64_t seen = 0;
    rig_run(r, r->route, overfill, &seen);
    assert_int_equal(seen, 0);
    assert_true(rig_stats(r).refused > 0);
}

typedef struct {
    errand_town town;
    errand_tally tally;
    uint64_t surprises, trespasses;
} outing;

static void *run_both_errands(void *arg) {
    outing *o = arg;
    const uint64_t before = trespasses;
    o->surprises += errand_run(&o->town, &o->tally, false);
    o->surprises += errand_run(&o->town, &o->tally, true);
    o->trespasses += trespasses - before;
    return NULL;
}

static void the_layers_stay_clear(void **state) {
    (void)state;
    outing o = {.town = errand_town_create()};
    for (uint64_t errands = 4; errands <= 400; errands += 4) {
        run_both_errands(&o);
        harness_elsewhere(run_both_errands, &o);
        const uint64_t before = trespasses;
        const tkw_status status = tkw_loop_frame(o.town.loop, 0.05);
        o.trespasses += trespasses - before;
        assert_ok(status);
        assert_int_equal(o.tally.calls, errands * ERRAND_CALLS);
        assert_int_equal(o.tally.endings, errands * ERRAND_ENDINGS);
    }
    assert_int_equal(o.surprises, 0);
    assert_int_equal(o.trespasses, 0);
    errand_town_destroy(&o.town);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_watch_sees_allocations_and_locks),
        ON_OWNER(trading_and_ticking_stay_clear),
        ON_EVERY_ROUTE(refusals_and_errors_stay_clear),
        cmocka_unit_test(the_layers_stay_clear),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
