/* One zone gives one checksum: for every thread count, on both engines, in every release. */
#include "support/testing.h"

#include "zone/run.h"

#define PINNED_CHECKSUM UINT64_C(0xb270d36698eecfea)
#define PINNED_THINKING_CHECKSUM UINT64_C(0x644ad507ff70dcd0)

static const zone_options small_zone = {
    .entities = 3000, .threads = 1, .ticks = 400, .seed = 7, .engine = &zone_wheel_engine};

static zone_result run(zone_options options) {
    zone_result result;
    assert_true(zone_run(&options, NULL, &result));
    return result;
}

static void assert_pinned(const zone_result *result) {
    assert_int_equal(result->checksum, PINNED_CHECKSUM);
    assert_int_equal(result->timers_set, 14013);
    assert_int_equal(result->calls, 12569);
    assert_int_equal(result->live_timers, 3884);
    assert_int_equal(result->deaths, 2275);
}

static void check_pinned(const zone_engine *engine) {
    static const uint32_t thread_counts[] = {1, 2, 8, 64};
    for (size_t i = 0; i < COUNT_OF(thread_counts); i++) {
        zone_options options = small_zone;
        options.engine = engine;
        options.threads = thread_counts[i];
        const zone_result result = run(options);
        assert_pinned(&result);
    }
}

static void the_wheel_gives_the_pinned_checksum(void **state) {
    (void)state;
    check_pinned(&zone_wheel_engine);
}

static void the_list_gives_the_pinned_checksum(void **state) {
    (void)state;
    check_pinned(&zone_list_engine);
}

/* The list thinks on one thread, so this also compares a parallel group with a serial one. */
static void thinking_gives_one_checksum_at_every_thread_count(void **state) {
    (void)state;
    static const uint32_t thread_counts[] = {1, 2, 8, 64};
    zone_options options = small_zone;
    options.entities = 1000;
    options.ticks = 200;
    options.think_period = 5;
    for (size_t i = 0; i < COUNT_OF(thread_counts); i++) {
        options.threads = thread_counts[i];
        assert_int_equal(run(options).checksum, PINNED_THINKING_CHECKSUM);
    }
    options.threads = 1;
    options.engine = &zone_list_engine;
    assert_int_equal(run(options).checksum, PINNED_THINKING_CHECKSUM);
}

static void rolling_back_on_every_tick_changes_nothing(void **state) {
    (void)state;
    zone_options options = small_zone;
    options.rollback = 2;
    options.threads = 3;
    const zone_result result = run(options);
    assert_pinned(&result);
    assert_int_equal(result.replayed_ticks, 1 + 2 * (options.ticks - 1));
}

static void a_rollback_of_any_length_keeps_a_thinking_zones_checksum(void **state) {
    (void)state;
    static const uint32_t lengths[] = {1, 7, 29, 30, ZONE_MAX_TICKS};
    zone_options options = small_zone;
    options.entities = 200;
    options.ticks = 30;
    options.think_period = 3;
    const zone_result unbroken = run(options);
    for (uint32_t i = 0; i < COUNT_OF(lengths); i++) {
        options.rollback = lengths[i];
        options.threads = 1 + i % 3;
        const zone_result result = run(options);
        assert_int_equal(result.checksum, unbroken.checksum);
        assert_int_equal(result.calls, unbroken.calls);
        uint64_t replayed = 0;
        for (uint32_t tick = 1; tick <= options.ticks; tick++) {
            replayed += tick < lengths[i] ? tick : lengths[i];
        }
        assert_int_equal(result.replayed_ticks, replayed);
    }
}

/* Each leg is a run of its own, with other threads, that loads the file and replaces it. */
static zone_result run_in_legs(zone_options options, uint32_t legs) {
    static const uint32_t thread_counts[] = {2, 1, 8};
    zone_result result = {0};
    options.ticks /= legs;
    options.save_path = SCRATCH_DIRECTORY "/legs.tkw";
    for (uint32_t leg = 0; leg < legs; leg++) {
        options.threads = thread_counts[leg % COUNT_OF(thread_counts)];
        options.rollback = leg == 1 ? 1 : 0;
        result = run(options);
        options = (zone_options){.ticks = options.ticks,
                                 .engine = options.engine,
                                 .load_path = options.save_path,
                                 .save_path = options.save_path};
    }
    assert_int_equal(remove(options.save_path), 0);
    return result;
}

static void saving_and_loading_changes_nothing(void **state) {
    (void)state;
    const zone_result result = run_in_legs(small_zone, 5);
    assert_pinned(&result);
    assert_int_equal(result.last_tick, small_zone.ticks);
}

static void a_save_brings_its_thinking(void **state) {
    (void)state;
    zone_options options = small_zone;
    options.entities = 1000;
    options.ticks = 200;
    options.think_period = 5;
    assert_int_equal(run_in_legs(options, 4).checksum, PINNED_THINKING_CHECKSUM);
}

static void the_engines_agree_on_tiny_zones_and_other_seeds(void **state) {
    (void)state;
    static const uint32_t sizes[] = {1, 2, 17, 100};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        zone_options options = small_zone;
        options.entities = sizes[i];
        options.seed = UINT64_MAX - i;
        const zone_result wheel = run(options);
        options.engine = &zone_list_engine;
        const zone_result list = run(options);
        assert_true(wheel.calls > 0);
        assert_int_equal(wheel.checksum, list.checksum);
        assert_int_equal(wheel.live_timers, list.live_timers);
    }
}

static void another_seed_gives_another_checksum(void **state) {
    (void)state;
    zone_options options = small_zone;
    options.seed++;
    assert_int_not_equal(run(options).checksum, PINNED_CHECKSUM);
}

static tkw_wheel *begin_in_reverse(tkw_wheel *wheel, uint64_t key) {
    return zone_wheel_engine.batch_begin(wheel, ~key);
}

/* The same calls in another order must change what happens to the entities, not just the hash. */
static void a_wrong_order_changes_the_game(void **state) {
    (void)state;
    zone_engine reversed = zone_wheel_engine;
    reversed.batch_begin = begin_in_reverse;
    zone_options options = small_zone;
    options.threads = 64;
    const zone_result right = run(options);
    options.engine = &reversed;
    const zone_result wrong = run(options);
    assert_int_not_equal(wrong.checksum, right.checksum);
    assert_int_not_equal(wrong.calls, right.calls);
}

static tkw_wheel *create_too_small(const tkw_config *config) {
    tkw_config smaller = *config;
    smaller.max_timers = 8;
    return zone_wheel_engine.create(&smaller);
}

static void a_refused_call_fails_the_run(void **state) {
    (void)state;
    zone_engine cramped = zone_wheel_engine;
    cramped.create = create_too_small;
    zone_options options = small_zone;
    options.entities = 100000;
    options.engine = &cramped;
    zone_result result;
    assert_false(zone_run(&options, NULL, &result));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_wheel_gives_the_pinned_checksum),
        cmocka_unit_test(the_list_gives_the_pinned_checksum),
        cmocka_unit_test(thinking_gives_one_checksum_at_every_thread_count),
        cmocka_unit_test(rolling_back_on_every_tick_changes_nothing),
        cmocka_unit_test(a_rollback_of_any_length_keeps_a_thinking_zones_checksum),
        cmocka_unit_test(saving_and_loading_changes_nothing),
        cmocka_unit_test(a_save_brings_its_thinking),
        cmocka_unit_test(the_engines_agree_on_tiny_zones_and_other_seeds),
        cmocka_unit_test(another_seed_gives_another_checksum),
        cmocka_unit_test(a_wrong_order_changes_the_game),
        cmocka_unit_test(a_refused_call_fails_the_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
