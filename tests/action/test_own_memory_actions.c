/* A store in the caller's memory, and how its size follows its capacities. */
#include "support/own_memory.h"

#include "action/fixture.h"

typedef struct {
    tkw_actions_config config;
    tkw_wheel *wheel;
} store_home;

static void *create_store(void *arg, const tkw_memory *memory) {
    store_home home = *(const store_home *)arg;
    home.config.memory = memory;
    return tkw_actions_create(home.wheel, &home.config);
}

static void count_call(void *calls, const tkw_action_event *event) {
    (void)event;
    ++*(uint32_t *)calls;
}

static tkw_yield await_a_delay(void *arg, tkw_routine *routine) {
    (void)arg;
    return routine->resume_at++ == 0 ? tkw_yield_action(tkw_action_delay(routine->event.actions, 2))
                                     : tkw_yield_done();
}

/* Starts as many actions as it has room for, half of them by a batch. */
static void use_store(void *arg, void *store) {
    const store_home *home = arg;
    tkw_actions *a = store;
    uint32_t calls = 0;
    float value = 0;
    tkw_wheel *batch = tkw_batch_begin(home->wheel, 0);
    for (uint32_t i = 0; i < home->config.max_actions; i++) {
        const tkw_action tree =
            TKW_SEQUENCE(a,
                         TKW_PARALLEL(a, tkw_action_ease(a, &value, 1, 3, TKW_EASE_LINEAR),
                                      tkw_action_routine(a, await_a_delay, NULL)),
                         tkw_action_call(a, count_call, &calls), tkw_action_delay(a, 99));
        assert_ok(tkw_action_start_in(a, i % 2 == 0 ? home->wheel : batch, tree, NULL));
    }
    assert_int_equal(tkw_action_start(a, tkw_action_delay(a, 1), NULL), TKW_FULL);
    assert_ok(tkw_batch_submit(batch));
    assert_ok(tkw_advance(home->wheel, 3));
    assert_int_equal(calls, home->config.max_actions);
    assert_true(value == 1);
    assert_ok(tkw_actions_destroy(a));
}

static void a_store_lives_in_the_callers_memory(void **state) {
    const action_fixture *f = *state;
    store_home homes[] = {{{.max_actions = 1, .max_steps = 7}, f->wheel},
                          {{.max_actions = 50}, f->wheel}};
    for (size_t i = 0; i < COUNT_OF(homes); i++) {
        own_memory_check(&(own_memory_kind){tkw_actions_size(&homes[i].config), create_store,
                                            use_store, &homes[i]});
    }
}

/* A sanitizer's build may put a guard after each array. */
static void its_size_follows_its_capacities(void **state) {
    (void)state;
    const size_t fixed = HARNESS_SANITIZED ? 4096 : 1280;
    for (uint32_t runs = 1; runs <= 1 << 16; runs *= 16) {
        for (uint32_t steps = 1; steps <= 1 << 20; steps *= 32) {
            const size_t size =
                tkw_actions_size(&(tkw_actions_config){.max_actions = runs, .max_steps = steps});
            assert_in_range(size, (size_t)steps * 64, fixed + ((size_t)runs + steps) * 224);
        }
    }
}

static void its_size_is_zero_only_for_a_config_that_is_refused(void **state) {
    (void)state;
    const tkw_actions_config defaults = {.max_actions = 1 << 16, .max_steps = 1 << 20};
    assert_int_equal(tkw_actions_size(NULL), tkw_actions_size(&defaults));
    assert_int_not_equal(tkw_actions_size(NULL), 0);
    assert_int_equal(tkw_actions_size(&(tkw_actions_config){.max_steps = UINT32_MAX}), 0);
    assert_int_equal(tkw_actions_size(&(tkw_actions_config){.max_actions = UINT32_MAX}), 0);
    assert_int_equal(tkw_actions_size(&(tkw_actions_config){.reserved = {1}}), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ACTION_TEST(a_store_lives_in_the_callers_memory),
        cmocka_unit_test(its_size_follows_its_capacities),
        cmocka_unit_test(its_size_is_zero_only_for_a_config_that_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
