/* Wheels, real time and lens sets in the caller's memory, and how small they can be. */
#include <malloc.h>
#include <stdalign.h>
#include <stdlib.h>
#include <tickwheel/lens.h>
#include <tickwheel/realtime.h>

#include "support/own_memory.h"
#include "support/rig.h"

enum {
    SMALL = 64,
    KIB = 1024
};

static tkw_ticks stopped_clock(void *arg) {
    (void)arg;
    return 0;
}

static void wake_nobody(void *arg) {
    (void)arg;
}

static const tkw_config small_wheels[] = {
    {.max_timers = SMALL, .max_commands = SMALL},
    {.max_timers = SMALL,
     .max_commands = SMALL,
     .groups = TKW_MAX_GROUPS,
     .clock = stopped_clock,
     .wake = wake_nobody},
};

/* Fills the wheel with scoped timers at every distance, half of them by a batch, and runs them. */
static void fill_and_empty(tkw_wheel *wheel, uint32_t groups, uint64_t *seed) {
    uint64_t calls = 0;
    tkw_wheel *const batch = tkw_batch_begin(wheel, 0);
    const tkw_scope scope = tkw_scope_open(wheel, NULL);
    for (uint32_t i = 0; i < SMALL; i++) {
        tkw_wheel *const route = i % 2 == 0 ? wheel : batch;
        const tkw_ticks delay = (tkw_ticks)harness_random(seed, 256) << harness_random(seed, 32);
        const tkw_spec spec = {.fn = rig_count_call,
                               .arg = &calls,
                               .delay = delay,
                               .group = harness_random(seed, groups != 0 ? groups : 1),
                               .scope = scope};
        tkw_timer timer;
        assert_ok(tkw_set(route, &spec, &timer));
        assert_ok(tkw_postpone(route, timer, i));
    }
    assert_ok(tkw_batch_submit(batch));
    assert_ok(tkw_advance(wheel, TKW_MAX_DELAY));
    assert_ok(tkw_scope_close(wheel, scope));
    assert_int_equal(calls, SMALL);
}

static void *create_wheel(void *config, const tkw_memory *memory) {
    tkw_config chosen = *(const tkw_config *)config;
    chosen.memory = memory;
    return tkw_create(&chosen);
}

static void use_wheel(void *config, void *wheel) {
    uint64_t seed = 1;
    fill_and_empty(wheel, ((const tkw_config *)config)->groups, &seed);
    assert_ok(tkw_destroy(wheel));
}

static void a_wheel_lives_in_the_callers_memory(void **state) {
    (void)state;
    tkw_config configs[] = {
        small_wheels[0], small_wheels[1], {.max_timers = 10000, .prefault = true}};
    for (size_t i = 0; i < COUNT_OF(configs); i++) {
        own_memory_check(
            &(own_memory_kind){tkw_size(&configs[i]), create_wheel, use_wheel, &configs[i]});
    }
}

static void *create_realtime(void *config, const tkw_memory *memory) {
    tkw_realtime_config chosen = *(const tkw_realtime_config *)config;
    chosen.wheel.memory = memory;
    return tkw_realtime_create(&chosen);
}

static void use_realtime(void *config, void *realtime) {
    (void)config;
    uint64_t calls = 0;
    assert_int_not_equal(tkw_after(tkw_realtime_wheel(realtime), 1, rig_count_call, &calls).id, 0);
    while (calls == 0) {
        assert_ok(tkw_realtime_wait(realtime, TKW_NO_TIMEOUT, NULL));
    }
    assert_ok(tkw_realtime_destroy(realtime));
}

static void real_time_lives_in_the_callers_memory(void **state) {
    (void)state;
    tkw_realtime_config config = {.wheel = small_wheels[0]};
    own_memory_check(
        &(own_memory_kind){tkw_realtime_size(&config), create_realtime, use_realtime, &config});
}

typedef struct {
    tkw_lens_set_config config;
    tkw_wheel *wheel;
} lens_home;

static void *create_lens_set(void *arg, const tkw_memory *memory) {
    lens_home home = *(const lens_home *)arg;
    home.config.memory = memory;
    return tkw_lens_set_create(home.wheel, &home.config);
}

/* The timer and the batch outlast the destroy, and so must the memory. */
static void use_lens_set(void *arg, void *set) {
    tkw_wheel *const wheel = ((const lens_home *)arg)->wheel;
    tkw_wheel *const batch = tkw_batch_begin(wheel, 0);
    tkw_lens lens;
    assert_ok(tkw_lens_acquire(set, &(tkw_lens_spec){.ticks = 1}, NULL));
    assert_ok(tkw_lens_acquire(set, &(tkw_lens_spec){.ticks = 9}, NULL));
    assert_ok(tkw_lens_acquire(set, NULL, &lens));
    assert_int_equal(*(const uint64_t *)tkw_lens_payload(set, lens), 0);
    assert_ok(tkw_lens_acquire_in(set, batch, NULL, NULL));
    assert_ok(tkw_lens_finish_in(set, batch, lens));
    assert_ok(tkw_tick(wheel));
    assert_int_equal(tkw_lens_count(set), 2);
    assert_ok(tkw_lens_set_destroy(set));
    assert_ok(tkw_sync(wheel));
    assert_ok(tkw_batch_submit(batch));
    assert_ok(tkw_sync(wheel));
}

static void a_lens_set_lives_in_the_callers_memory(void **state) {
    const rig *r = *state;
    const uint32_t capacities[] = {4, 0};
    for (size_t i = 0; i < COUNT_OF(capacities); i++) {
        lens_home home = {{.payload_size = 8, .max_lenses = capacities[i]}, r->wheel};
        own_memory_check(&(own_memory_kind){tkw_lens_set_size(&home.config), create_lens_set,
                                            use_lens_set, &home});
    }
}

static void a_size_is_zero_only_for_a_config_that_is_refused(void **state) {
    (void)state;
    assert_int_equal(tkw_size(NULL), tkw_size(&(tkw_config){.max_timers = 1 << 20}));
    assert_true(tkw_realtime_size(NULL) > tkw_size(NULL));
    assert_int_equal(tkw_lens_set_size(NULL),
                     tkw_lens_set_size(&(tkw_lens_set_config){.max_lenses = 1024}));
    assert_int_equal(tkw_size(&(tkw_config){.max_timers = TKW_MAX_CAPACITY + 1}), 0);
    assert_int_equal(tkw_size(&(tkw_config){.reserved[0] = 1}), 0);
    assert_int_equal(tkw_realtime_size(&(tkw_realtime_config){.tick_length = -1}), 0);
    assert_int_equal(tkw_lens_set_size(&(tkw_lens_set_config){.group = TKW_MAX_GROUPS}), 0);
}

/* A sanitizer's build may put a guard after each array. */
static void a_wheel_for_64_timers_runs_on_in_32_kib(void **state) {
    (void)state;
    alignas(TKW_MEMORY_ALIGNMENT) unsigned char block[(HARNESS_SANITIZED ? 48 : 32) * KIB];
    for (size_t i = 0; i < COUNT_OF(small_wheels); i++) {
        tkw_config config = small_wheels[i];
        print_message("%zu bytes\n", tkw_size(&config));
        tkw_wheel *const wheel =
            create_wheel(&config, &(tkw_memory){.bytes = block, .size = sizeof block});
        assert_non_null(wheel);
        const uint64_t mapped = harness_mapped_bytes();
        uint64_t seed = 2;
        for (uint32_t round = harness_size(2000, 100000); round != 0; round--) {
            fill_and_empty(wheel, config.groups, &seed);
        }
        assert_true(HARNESS_SANITIZED || harness_mapped_bytes() == mapped);
        assert_ok(tkw_destroy(wheel));
    }
}

static void a_set_of_four_lenses_takes_2_kib(void **state) {
    const rig *r = *state;
    if (HARNESS_SANITIZED) {
        skip();
    }
    const tkw_lens_set_config config = {.max_lenses = 4, .payload_size = 16};
    print_message("%zu bytes\n", tkw_lens_set_size(&config));
    assert_in_range(tkw_lens_set_size(&config), 1, 2 * KIB);

    /* Left to itself it takes that from the heap, and not a page. */
    tkw_lens_set *const set =
        tkw_lens_set_create(r->wheel, &(tkw_lens_set_config){.max_lenses = 4});
#ifdef __linux__
    assert_in_range(malloc_usable_size(set), 1, 2 * KIB);
#endif
    assert_ok(tkw_lens_set_destroy(set));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wheel_lives_in_the_callers_memory),
        cmocka_unit_test(real_time_lives_in_the_callers_memory),
        ON_OWNER(a_lens_set_lives_in_the_callers_memory),
        cmocka_unit_test(a_size_is_zero_only_for_a_config_that_is_refused),
        cmocka_unit_test(a_wheel_for_64_timers_runs_on_in_32_kib),
        ON_OWNER(a_set_of_four_lenses_takes_2_kib),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
