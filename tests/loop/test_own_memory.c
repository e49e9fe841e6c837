/* How much memory a loop takes, and a loop in the caller's. */
#include <stdio.h>
#include <stdlib.h>

#include "loop/scene.h"
#include "support/own_memory.h"

enum {
    SMALL = 64,
    KIB = 1024,
    USUAL_MOST_MAPPINGS = 65530
};

static tkw_loop_config small_config(uint32_t groups) {
    return (tkw_loop_config){.groups = groups,
                             .max_timers = SMALL,
                             .max_objects = SMALL,
                             .max_commands = SMALL,
                             .max_tickables = SMALL,
                             .max_dependencies = SMALL,
                             .max_lenses = SMALL,
                             .max_linked_objects = SMALL};
}

static void *create_loop(void *arg, const tkw_memory *memory) {
    (void)arg;
    tkw_loop_config config = small_config(TKW_MAX_GROUPS);
    config.memory = memory;
    return tkw_loop_create(&config);
}

static void count_tick(void *counter, double value) {
    (void)value;
    ++*(uint64_t *)counter;
}

static tkw_ticks count_plain_call(void *counter, const tkw_call *call) {
    (void)call;
    ++*(uint64_t *)counter;
    return TKW_STOP;
}

/* Uses every capacity to the full. */
static void use_loop(void *arg, void *loop) {
    (void)arg;
    uint64_t calls = 0;
    uint64_t ticks = 0;
    uint64_t ends = 0;
    tkw_tickable earlier = {0};
    tkw_loop *const batch = tkw_loop_batch_begin(loop, 0);
    for (uint32_t i = 0; i < SMALL; i++) {
        tkw_loop *const route = i % 2 == 0 ? loop : batch;
        const tkw_object object =
            tkw_object_open(loop, &(tkw_object_spec){.on_end = scene_count_call, .arg = &ends});
        TIMER(route, .fn = scene_count_call, .arg = &calls, .clock = (tkw_loop_clock)(i % 4),
              .delay = 1 + i % 5, .group = i % TKW_MAX_GROUPS, .object = object);
        FOR_EACH_CLOCK(clock) {
            assert_true(tkw_after(tkw_loop_wheel(route, clock), 1, count_plain_call, &calls).id !=
                        0);
        }
        tkw_tickable tickable;
        const tkw_tickable_spec spec = {
            .advance_time = count_tick, .arg = &ticks, .object = object};
        assert_ok(tkw_tickable_add(loop, &spec, &tickable));
        assert_int_equal(tkw_tickable_order(loop, tickable, earlier), i == 0 ? TKW_GONE : TKW_OK);
        earlier = tickable;
        assert_ok(tkw_loop_hold_scale(route, 1, NULL, NULL));
    }
    assert_ok(tkw_loop_batch_submit(batch));
    for (int frame = 0; frame < 60; frame++) {
        assert_ok(tkw_loop_frame(loop, 0.1));
    }
    for (uint32_t i = 0; i < SMALL; i++) {
        assert_ok(tkw_loop_hold_pause(loop, NULL, NULL));
    }
    assert_ok(tkw_loop_destroy(loop));
    assert_int_equal(calls, 5 * SMALL);
    assert_int_equal(ticks, 60 * SMALL);
    assert_int_equal(ends, SMALL);
}

static void a_loop_lives_in_the_callers_memory(void **state) {
    (void)state;
    const tkw_loop_config config = small_config(TKW_MAX_GROUPS);
    own_memory_check(&(own_memory_kind){tkw_loop_size(&config), create_loop, use_loop, NULL});
}

static void a_malformed_config_has_no_size(void **state) {
    (void)state;
    assert_int_equal(tkw_loop_size(&(tkw_loop_config){.groups = TKW_MAX_GROUPS + 1}), 0);
    assert_int_equal(tkw_loop_size(&(tkw_loop_config){.reserved[0] = 1}), 0);
    assert_int_equal(tkw_loop_size(NULL), tkw_loop_size(&(tkw_loop_config){0}));
}

static void memory_follows_the_capacities(void **state) {
    (void)state;
    if (HARNESS_SANITIZED) {
        skip(); /* ASan's guards lie between the arrays */
    }
    for (uint32_t groups = 1; groups <= TKW_MAX_GROUPS; groups++) {
        const tkw_loop_config config = small_config(groups);
        assert_in_range(tkw_loop_size(&config), 1, 192 * KIB);
    }
    assert_in_range(tkw_loop_size(NULL), 1, 322 * KIB * KIB);
}

static size_t count_mappings(void) {
    FILE *const maps = fopen("/proc/self/maps", "r");
    assert_non_null(maps);
    size_t lines = 0;
    for (int c; (c = getc(maps)) != EOF;) {
        lines += c == '\n';
    }
    assert_int_equal(fclose(maps), 0);
    return lines;
}

static void ten_thousand_default_loops_fit_in_one_process(void **state) {
    (void)state;
    if (HARNESS_SANITIZED || sizeof(void *) < 8) {
        skip(); /* they need 3 TiB of address space */
    }
    enum {
        LOOPS = 10000
    };
    tkw_loop **const loops = harness_calloc(LOOPS, sizeof(tkw_loop *));
    const size_t before = count_mappings();
    for (size_t i = 0; i < LOOPS; i++) {
        loops[i] = tkw_loop_create(NULL);
        assert_non_null(loops[i]);
    }
    const size_t after = count_mappings();
    assert_true(after <= before + LOOPS && after < USUAL_MOST_MAPPINGS);
    for (size_t i = 0; i < LOOPS; i++) {
        assert_ok(tkw_loop_destroy(loops[i]));
    }
    free(loops);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loop_lives_in_the_callers_memory),
        cmocka_unit_test(a_malformed_config_has_no_size),
        cmocka_unit_test(memory_follows_the_capacities),
        cmocka_unit_test(ten_thousand_default_loops_fit_in_one_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
