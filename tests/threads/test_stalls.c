/* Races that are too narrow to meet by chance, made to happen every time.
 *
 * A page that a call will touch is protected. The call's thread waits in the fault's handler while
 * the test makes the rival calls, and then goes on. */
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/pool.h"
#include "kernel/kernel.h"
#include "support/rig.h"

typedef struct stall stall;
typedef tkw_status stalled_fn(stall *s);

struct stall {
    tkw_wheel *wheel;
    stalled_fn *call;
    tkw_spec spec;
    tkwi_pool *pool;
    void *page;
    size_t page_size;
    sem_t stopped, released;
    bool has_faulted;
    tkw_status status;
    pthread_t thread;
};

static _Thread_local stall *this_stall;

static void wait_in_fault(int signal_number) {
    (void)signal_number;
    stall *s = this_stall;
    harness_require(mprotect(s->page, s->page_size, PROT_READ | PROT_WRITE) == 0, "the page back");
    s->has_faulted = true;
    harness_require(sem_post(&s->stopped) == 0 && sem_wait(&s->released) == 0, "semaphores");
}

static void *make_stalled_call(void *arg) {
    stall *s = this_stall = arg;
    s->status = s->call(s);
    harness_require(s->has_faulted, "a call that touches the protected page");
    return NULL;
}

/* Returns once the call has stopped at its first touch of the page around `address`. */
static void stall_at(stall *s, void *address) {
    const struct sigaction once = {.sa_handler = wait_in_fault, .sa_flags = (int)SA_RESETHAND};
    s->page_size = (size_t)sysconf(_SC_PAGESIZE);
    s->page = (char *)address - (uintptr_t)address % s->page_size;
    assert_int_equal(sem_init(&s->stopped, 0, 0), 0);
    assert_int_equal(sem_init(&s->released, 0, 0), 0);
    assert_int_equal(sigaction(SIGSEGV, &once, NULL), 0);
    assert_int_equal(mprotect(s->page, s->page_size, PROT_NONE), 0);
    s->thread = harness_start(make_stalled_call, s);
    assert_int_equal(sem_wait(&s->stopped), 0);
}

static void finish_stall(stall *s) {
    assert_int_equal(sem_post(&s->released), 0);
    harness_join(s->thread);
    sem_destroy(&s->stopped);
    sem_destroy(&s->released);
    assert_ok(s->status);
}

/* ---- A set that stalls as it writes its handle: accepted, but not yet queued ---- */

static tkw_status set_with_handle_on_page(stall *s) {
    return tkw_set(s->wheel, &s->spec, s->page);
}

static void stall_a_set(rig *r, stall *s, tkw_spec spec) {
    *s = (stall){.wheel = r->wheel, .call = set_with_handle_on_page, .spec = spec};
    void *page = mmap(NULL, sizeof(tkw_timer), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(page != MAP_FAILED);
    stall_at(s, page);
}

static void log_wake(void *r) {
    rig_note(r, "wake");
}

static void finish_the_set_during_a_sleep(rig *r, stall *s) {
    tkw_ticks until = 0;
    assert_ok(tkw_sleep_begin(r->wheel, &until));
    assert_true(until > tkw_now(r->wheel) + 1);
    assert_log(r, "");
    finish_stall(s);
    assert_int_equal(munmap(s->page, s->page_size), 0);
    assert_ok(tkw_sleep_end(r->wheel));
}

static void a_set_that_its_own_tick_overtook_fires_on_the_next(void **state) {
    rig *r = *state;
    stall s;
    CONFIGURE(r, .wake = log_wake, .hook_arg = r);
    stall_a_set(r, &s, LOGGED("A", .delay = 3));
    assert_log_at(r, 300, "");
    finish_the_set_during_a_sleep(r, &s);
    assert_log_at(r, 999, "wake A@301");
}

/* The owner sleeps until a tick before the set's own, so only the notice is a reason to wake it. */
static void a_set_that_a_close_overtook_wakes_the_owner_for_its_notice(void **state) {
    rig *r = *state;
    stall s;
    CONFIGURE(r, .wake = log_wake, .hook_arg = r);
    const tkw_scope scope = rig_open(r, "S");
    SET(r, "B", .delay = 50);
    stall_a_set(r, &s, LOGGED("A", .delay = 60, .scope = scope, .flags = TKW_NOTIFY_END));
    assert_ok(DO(r, CLOSE_SCOPE, .scope = scope));
    assert_ok(tkw_sync(r->wheel));
    assert_log(r, "~S:closed@0");
    finish_the_set_during_a_sleep(r, &s);
    assert_log_at(r, 999, "wake A:closed@0 B@50");
}

/* ---- An intake that stalls as it reads the scope that a batch closes: after both queues ---- */

static tkw_status borrow_and_sync(stall *s) {
    harness_require(tkw_own(s->wheel) == TKW_OK, "the wheel");
    const tkw_status status = tkw_sync(s->wheel);
    harness_require(tkw_disown(s->wheel) == TKW_OK, "giving the wheel back");
    return status;
}

static void stall_a_batched_close(rig *r, stall *s, tkw_scope scope) {
    const tkwi_kernel *kernel = r->wheel->kernel;
    tkw_wheel *closing = tkw_batch_begin(r->wheel, 1);
    assert_ok(tkw_scope_close(closing, scope));
    assert_ok(tkw_batch_submit(closing));
    assert_ok(tkw_disown(r->wheel));
    *s = (stall){.wheel = r->wheel, .call = borrow_and_sync};
    stall_at(s, tkwi_scope_by_key(&kernel->claims.tables, tkwi_key_of_scope(kernel, scope)));
}

static void check_set_before_batched_close(rig *r, bool set_in_batch) {
    const tkw_scope scope = rig_open(r, "S");
    stall s;
    stall_a_batched_close(r, &s, scope);

    tkw_wheel *target = set_in_batch ? tkw_batch_begin(r->wheel, 2) : r->wheel;
    SET_ON(target, "A", .delay = 9, .scope = scope, .flags = TKW_NOTIFY_END);
    assert_true(!set_in_batch || tkw_batch_submit(target) == TKW_OK);
    assert_true(tkw_scope_alive(r->wheel, scope));

    finish_stall(&s);
    assert_ok(tkw_own(r->wheel));
    assert_log_at(r, 99, "A:closed@0 ~S:closed@0");
}

static void a_plain_set_just_before_a_batched_close_has_its_notice_first(void **state) {
    check_set_before_batched_close(*state, false);
}

static void a_batched_set_just_before_a_batched_close_has_its_notice_first(void **state) {
    check_set_before_batched_close(*state, true);
}

static void a_child_opened_just_before_a_batched_close_ends_before_its_parent(void **state) {
    rig *r = *state;
    const tkw_scope parent = rig_open(r, "P");
    stall s;
    stall_a_batched_close(r, &s, parent);

    const tkw_scope_spec child = {.on_end = rig_log_call, .arg = "C", .parent = parent};
    assert_true(tkw_scope_alive(r->wheel, tkw_scope_open(r->wheel, &child)));

    finish_stall(&s);
    assert_ok(tkw_own(r->wheel));
    assert_log_at(r, 99, "~C:closed@0 ~P:closed@0");
}

/* ---- A take from a pool that stalls as it notes its index: read, but not yet claimed ---- */

static tkw_status take_onto_page(stall *s) {
    return tkwi_pool_take_many(s->pool, s->page, 1) == 1 ? TKW_OK : TKW_FULL;
}

typedef struct {
    tkwi_table table;
    tkwi_pool pool;
    tkwi_index_cache cache;
} pool_fixture;

static void lay_out_pool(tkwi_arena *arena, const void *config) {
    (void)config;
    pool_fixture stand_in = {0};
    pool_fixture *const placed = tkwi_arena_take(arena, 1, sizeof *placed);
    pool_fixture *const f = placed != NULL ? placed : &stand_in;
    tkwi_table_init(&f->table, arena,
                    (tkwi_table_shape){.rows = 100, .row_size = sizeof(uint64_t), .state_bits = 8});
    tkwi_pool_init(&f->pool, &f->cache, arena, &f->table, 1);
}

static void a_take_that_finds_the_same_height_again_gets_an_index_of_its_own(void **state) {
    (void)state;
    tkwi_block block;
    pool_fixture *const f = tkwi_arena_build(lay_out_pool, NULL, (tkwi_block_options){0}, &block);
    const uint32_t first = tkwi_pool_take_one(&f->pool);
    const uint32_t second = tkwi_pool_take_one(&f->pool);
    tkwi_pool_give(&f->pool, &f->cache, first);
    uint32_t *const taken =
        mmap(NULL, sizeof *taken, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(taken != MAP_FAILED);
    stall s = {.pool = &f->pool, .call = take_onto_page};
    stall_at(&s, taken);

    assert_int_equal(tkwi_pool_take_one(&f->pool), first);
    tkwi_pool_give(&f->pool, &f->cache, second);
    finish_stall(&s);
    assert_int_equal(*taken, second);
    assert_int_equal(munmap(taken, s.page_size), 0);
    tkwi_block_release(block);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_OWNER(a_set_that_its_own_tick_overtook_fires_on_the_next),
        ON_EVERY_ROUTE(a_set_that_a_close_overtook_wakes_the_owner_for_its_notice),
        ON_OWNER(a_plain_set_just_before_a_batched_close_has_its_notice_first),
        ON_OWNER(a_batched_set_just_before_a_batched_close_has_its_notice_first),
        ON_OWNER(a_child_opened_just_before_a_batched_close_ends_before_its_parent),
        cmocka_unit_test(a_take_that_finds_the_same_height_again_gets_an_index_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
