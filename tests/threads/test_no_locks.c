/* After tkw_create, no call reaches the allocator or a lock.
 *
 * This program defines those functions itself, so it also sees what liburcu and libc call. */
#include <dlfcn.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

#include "support/random_caller.h"
#include "support/rig.h"
#include "threads/layer_calls.h"

/* Volatile, because compilers assume that libc's functions leave a program's variables alone. */
static _Thread_local volatile uint64_t forbidden_calls;

#define WATCH_LOCK(name, parameters, arguments)                                                    \
    int watched_##name parameters __asm__(#name);                                                  \
    int watched_##name parameters {                                                                \
        __typeof__(name) *real = NULL;                                                             \
        void *const address = dlsym(RTLD_NEXT, #name);                                             \
        memcpy(&real, &address, sizeof real);                                                      \
        forbidden_calls++;                                                                         \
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
    forbidden_calls++;
}
#else
#define WATCH_ALLOCATOR(name, parameters, arguments)                                               \
    void *libc_##name parameters __asm__("__libc_" #name);                                         \
    void *watched_##name parameters __asm__(#name);                                                \
    void *watched_##name parameters {                                                              \
        forbidden_calls++;                                                                         \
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
    uint64_t before = forbidden_calls;
    char *volatile copy = strdup("made inside libc");
    assert_true(forbidden_calls > before);
    free(copy);
    pthread_spinlock_t lock;
    pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
    before = forbidden_calls;
    pthread_spin_lock(&lock);
    assert_true(forbidden_calls > before);
}

typedef struct {
    random_caller *caller;
    uint64_t forbidden_calls;
} watched_caller;

static void make_random_calls(tkw_wheel *wheel, void *arg) {
    watched_caller *s = arg;
    (void)wheel;
    const uint64_t before = forbidden_calls;
    for (int i = 0; i < 5000; i++) {
        random_caller_step(s->caller);
    }
    s->forbidden_calls += forbidden_calls - before;
}

/* Each new thread's first call is watched too, where thread-local storage might be made. */
static void random_calls_and_ticks_reach_no_lock_or_allocator(void **state) {
    rig *r = *state;
    watched_caller s = {.caller = random_caller_create(r->wheel, 1, 4096)};
    for (int i = 0; i < 12; i++) {
        rig_run(r, (rig_route)(i % FROM_BATCH), make_random_calls, &s);
        const uint64_t mapped = harness_mapped_bytes();
        const uint64_t before = forbidden_calls;
        const tkw_status status = tkw_advance(r->wheel, 100);
        s.forbidden_calls += forbidden_calls - before;
        assert_ok(status);
        assert_true(HARNESS_SANITIZED || harness_mapped_bytes() == mapped);
    }
    assert_int_equal(s.forbidden_calls, 0);
    assert_no_fault(random_callers_finish(r->wheel, &s.caller, 1, 0).fault);
}

static tkw_ticks ignore(void *arg, const tkw_call *call) {
    (void)arg;
    (void)call;
    return TKW_CONTINUE;
}

/* Makes every call that takes a wheel, until the wheel has long been full. */
static void overfill(tkw_wheel *wheel, void *seen) {
    const uint64_t before = forbidden_calls;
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
    *(uint64_t *)seen = forbidden_calls - before;
}

static void refusals_and_errors_reach_no_lock_or_allocator(void **state) {
    rig *r = *state;
    CONFIGURE(r, .max_timers = 8, .max_scopes = 8, .max_commands = 8);
    uint64_t seen = 0;
    rig_run(r, r->route, overfill, &seen);
    assert_int_equal(seen, 0);
    assert_true(rig_stats(r).refused > 0);
}

typedef struct {
    layer_set layers;
    layer_tally tally;
    uint64_t unexpected, forbidden_calls;
} watched_layers;

static void *call_plainly_and_in_a_batch(void *arg) {
    watched_layers *o = arg;
    const uint64_t before = forbidden_calls;
    o->unexpected += layer_calls_make(&o->layers, &o->tally, false);
    o->unexpected += layer_calls_make(&o->layers, &o->tally, true);
    o->forbidden_calls += forbidden_calls - before;
    return NULL;
}

static void the_layers_reach_no_lock_or_allocator(void **state) {
    (void)state;
    watched_layers o = {.layers = layer_set_create()};
    for (uint64_t rounds = 4; rounds <= 400; rounds += 4) {
        call_plainly_and_in_a_batch(&o);
        harness_elsewhere(call_plainly_and_in_a_batch, &o);
        const uint64_t before = forbidden_calls;
        const tkw_status status = tkw_loop_frame(o.layers.loop, 0.05);
        o.forbidden_calls += forbidden_calls - before;
        assert_ok(status);
        assert_int_equal(o.tally.calls, rounds * ROUND_CALLS);
        assert_int_equal(o.tally.endings, rounds * ROUND_ENDINGS);
    }
    assert_int_equal(o.unexpected, 0);
    assert_int_equal(o.forbidden_calls, 0);
    layer_set_destroy(&o.layers);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_watch_sees_allocations_and_locks),
        ON_OWNER(random_calls_and_ticks_reach_no_lock_or_allocator),
        ON_EVERY_ROUTE(refusals_and_errors_reach_no_lock_or_allocator),
        cmocka_unit_test(the_layers_reach_no_lock_or_allocator),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
