/* Memory stays flat under churn and crowds, and running out of it is clean.
 *
 * No time is asserted. Work that grew with the square of these sizes would meet the time-out. A
 * sanitizer's own memory grows as it runs, so there the figures are not compared. */
#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "support/rig.h"

#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)

static void assert_growth_within(uint64_t resident_before, uint64_t allowance) {
    const uint64_t resident = harness_resident_bytes();
    if (!HARNESS_SANITIZED && resident > resident_before + allowance) {
        fail_msg("resident memory grew by %llu bytes",
                 (unsigned long long)(resident - resident_before));
    }
}

/* What `ulimit -v` does, from 16 MiB to spare upward until the wheel fits. */
static void create_fails_cleanly_without_address_space(void **state) {
    (void)state;
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_AS, &usual), 0);
    assert_ok(tkw_destroy(tkw_create(NULL))); /* so that the heap and the stack have grown */
    const uint64_t mapped = harness_mapped_bytes();
    tkw_wheel *wheel = NULL;
    unsigned failures = 0;
    for (uint64_t spare = 16 * MIB; wheel == NULL; spare += 8 * MIB) {
        const struct rlimit tight = {harness_mapped_bytes() + spare, usual.rlim_max};
        assert_int_equal(setrlimit(RLIMIT_AS, &tight), 0);
        errno = 0;
        wheel = tkw_create(NULL);
        const int error = errno;
        assert_int_equal(setrlimit(RLIMIT_AS, &usual), 0);
        assert_true(wheel != NULL || (error == ENOMEM && ++failures < 1000));
    }
    assert_true(failures > 0);
    assert_ok(tkw_destroy(wheel));
    assert_true(HARNESS_SANITIZED || harness_mapped_bytes() == mapped);
}

/* Replaces timers at random among a thousand, with delays of every size. */
typedef struct {
    tkw_timer timers[1000];
    uint64_t seed, calls, cancelled;
    uint32_t pairs;
} churn;

static void set_and_cancel(tkw_wheel *wheel, void *arg) {
    churn *c = arg;
    for (uint32_t i = 0; i < c->pairs; i++) {
        tkw_timer *timer = &c->timers[harness_random(&c->seed, COUNT_OF(c->timers))];
        c->cancelled += tkw_cancel(wheel, *timer) == TKW_OK;
        *timer = tkw_after(wheel, harness_random(&c->seed, UINT32_MAX) >> i % 32, rig_count_call,
                           &c->calls);
    }
}

/* The first tenth warms the wheel up. */
static void check_churn(rig *r, uint32_t pairs, uint32_t pairs_a_run) {
    churn c = {.pairs = pairs_a_run};
    const uint32_t runs = pairs / pairs_a_run;
    uint64_t warm = 0;
    for (uint32_t run = 0; run < runs; run++) {
        warm = run == runs / 10 ? harness_resident_bytes() : warm;
        rig_run(r, r->route, set_and_cancel, &c);
        if (r->route == FROM_THREAD) {
            assert_ok(tkw_sync(r->wheel));
        }
    }
    assert_growth_within(warm, MIB);
    assert_int_equal(rig_stats(r).refused, 0);
    rig_advance_to(r, UINT32_MAX);
    assert_int_equal(c.calls, COUNT_OF(c.timers));
    assert_int_equal(c.cancelled + c.calls, (uint64_t)runs * pairs_a_run);
}

static void set_and_cancel_pairs_with_no_tick_take_no_memory(void **state) {
    rig *r = *state;
    check_churn(r, harness_size(4000000, 100000000), 50000);
}

static void other_threads_pairs_between_syncs_take_no_memory(void **state) {
    rig *r = *state;
    check_churn(r, harness_size(400000, 10000000), 5000);
}

static void resets_and_pauses_with_no_tick_take_no_memory(void **state) {
    rig *r = *state;
    uint64_t seed = 0;
    const tkw_timer timer = SET(r, "A", .delay = 1);
    SET(r, "B", .delay = 1);
    const uint64_t before = harness_resident_bytes();
    for (uint32_t i = harness_size(1000000, 20000000); i > 0; i--) {
        (void)tkw_reset(r->wheel, timer, harness_random(&seed, UINT32_MAX) >> i % 32);
        (void)(i % 4 == 0 ? tkw_pause : tkw_resume)(r->wheel, timer);
    }
    assert_growth_within(before, MIB);
    assert_ok(tkw_reset(r->wheel, timer, 1));
    assert_log_at(r, UINT32_MAX, "B@1 A@1");
}

/* The argument is the timer's rank, and the config's `user` the rank expected next. */
static tkw_ticks check_rank(void *rank, const tkw_call *call) {
    uintptr_t *next = call->user;
    *next += (uintptr_t)rank == *next;
    return TKW_CONTINUE;
}

typedef void crowd_fn(tkw_wheel *wheel, tkw_timer *timers, uint32_t size);

/* Three crowds in turn: the first may take 128 bytes a timer, and the third nothing. */
static void check_crowds(crowd_fn *crowd) {
    const uint32_t size = harness_size(200000, 1000000);
    tkw_timer *timers = harness_calloc(size, sizeof *timers);
    uintptr_t in_order = 0;
    tkw_wheel *wheel = tkw_create(&(tkw_config){.max_timers = size, .user = &in_order});
    uint64_t before = harness_resident_bytes();
    for (int round = 0; round < 3; round++) {
        before = round == 2 ? harness_resident_bytes() : before;
        in_order = 0;
        crowd(wheel, timers, size);
        assert_int_equal(in_order, size);
        assert_growth_within(before, round == 2 ? MIB : 8 * MIB + size * (128 + sizeof *timers));
    }
    assert_ok(tkw_destroy(wheel));
    free(timers);
}

static void crowd_one_tick(tkw_wheel *wheel, tkw_timer *timers, uint32_t size) {
    for (uintptr_t i = 0; i < size; i++) {
        timers[i] = tkw_after(wheel, 1, check_rank, (void *)i);
        assert_ok(tkw_pause(wheel, timers[i]));
    }
    for (uint32_t i = size; i > 0; i--) { /* backwards, so that the tick has to sort */
        assert_ok(tkw_postpone(wheel, timers[i - 1], 70000));
        assert_ok(tkw_resume(wheel, timers[i - 1]));
    }
    assert_ok(tkw_advance(wheel, 70001));
}

static void crowd_one_scope(tkw_wheel *wheel, tkw_timer *timers, uint32_t size) {
    tkw_spec spec = {
        .fn = check_rank, .scope = tkw_scope_open(wheel, NULL), .flags = TKW_NOTIFY_END};
    for (uintptr_t i = 0; i < size; i++) {
        spec.arg = (void *)i;
        spec.delay = 1 + i % 5000;
        assert_ok(tkw_set(wheel, &spec, &timers[i]));
    }
    assert_ok(tkw_scope_pause(wheel, spec.scope));
    assert_ok(tkw_scope_resume(wheel, spec.scope));
    for (uint32_t i = 0; i < size; i += 2) {
        assert_ok(tkw_cancel(wheel, timers[i]));
    }
    assert_ok(tkw_scope_close(wheel, spec.scope));
    assert_ok(tkw_sync(wheel));
}

static void a_crowd_on_one_tick_takes_linear_room(void **state) {
    (void)state;
    check_crowds(crowd_one_tick);
}

static void a_crowd_in_one_scope_takes_linear_room(void **state) {
    (void)state;
    check_crowds(crowd_one_scope);
}

static void a_prefaulted_wheel_has_its_memory_from_the_start(void **state) {
    rig *r = *state;
    enum {
        TIMERS = 50000
    };
    uint64_t calls = 0;
    CONFIGURE(r, .max_timers = TIMERS, .prefault = true);
    const uint64_t before = harness_resident_bytes();
    for (tkw_ticks i = 0; i < TIMERS; i++) {
        const tkw_scope scope = tkw_scope_open(r->wheel, NULL);
        rig_set(
            r,
            (tkw_spec){
                .fn = rig_count_call, .arg = &calls, .period = 1 + i, .count = 2, .scope = scope});
    }
    rig_advance_to(r, UINT32_MAX);
    assert_int_equal(calls, 2 * TIMERS);
    assert_growth_within(before, 256 * KIB);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(create_fails_cleanly_without_address_space),
        ON_OWNER(set_and_cancel_pairs_with_no_tick_take_no_memory),
        ON_QUEUED_ROUTES(other_threads_pairs_between_syncs_take_no_memory),
        ON_OWNER(resets_and_pauses_with_no_tick_take_no_memory),
        cmocka_unit_test(a_crowd_on_one_tick_takes_linear_room),
        cmocka_unit_test(a_crowd_in_one_scope_takes_linear_room),
        ON_OWNER(a_prefaulted_wheel_has_its_memory_from_the_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
