/* What a user learns from one header holds in all of them. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <tickwheel/action.h>
#include <tickwheel/lens.h>
#include <tickwheel/loop.h>
#include <tickwheel/realtime.h>

#include "support/testing.h"

#define assert_invalid(status) assert_int_equal(status, TKW_INVALID)
#define assert_gone(status) assert_int_equal(status, TKW_GONE)
#define assert_not_made(call) (errno = 0, assert_null(call), assert_int_equal(errno, EINVAL))

/* Runs its statement once for each reserved word of `object`, with just that word set. */
#define FOR_EACH_RESERVED_WORD(object)                                                             \
    for (size_t word = 0; mark_word((object).reserved, COUNT_OF((object).reserved), word); word++)

static bool mark_word(uint64_t *words, size_t count, size_t marked) {
    for (size_t i = 0; i < count; i++) {
        words[i] = i == marked;
    }
    return marked < count;
}

/* One of everything, each from a null config. */
typedef struct {
    tkw_wheel *wheel;
    tkw_loop *loop;
    tkw_realtime *realtime;
    tkw_actions *actions;
    tkw_lens_set *lenses;
} layers;

static void make_layers(layers *all) {
    all->wheel = tkw_create(NULL);
    all->loop = tkw_loop_create(NULL);
    all->realtime = tkw_realtime_create(NULL);
    all->actions = tkw_actions_create(all->wheel, NULL);
    all->lenses = tkw_lens_set_create(all->wheel, NULL);
}

static void destroy_layers(const layers *all) {
    assert_ok(tkw_lens_set_destroy(all->lenses));
    assert_ok(tkw_actions_destroy(all->actions));
    assert_ok(tkw_realtime_destroy(all->realtime));
    assert_ok(tkw_loop_destroy(all->loop));
    assert_ok(tkw_destroy(all->wheel));
}

static int set_up(void **state) {
    *state = harness_calloc(1, sizeof(layers));
    make_layers(*state);
    return 0;
}

static int tear_down(void **state) {
    destroy_layers(*state);
    free(*state);
    return 0;
}

static tkw_ticks on_timer(void *arg, const tkw_call *call) {
    (void)arg;
    (void)call;
    return TKW_CONTINUE;
}

static void on_loop_timer(void *arg, const tkw_loop_call *call) {
    (void)arg;
    (void)call;
}

static void on_tickable(void *arg, double value) {
    (void)arg;
    (void)value;
}

static bool on_lens(void *arg, tkw_lens lens, void *payload) {
    (void)arg;
    (void)lens;
    (void)payload;
    return true;
}

static void a_config_keeps_its_reserved_room_zero(void **state) {
    const layers *all = *state;
    tkw_config wheel = {0};
    tkw_loop_config loop = {0};
    tkw_realtime_config realtime = {0};
    tkw_actions_config actions = {0};
    tkw_lens_set_config lenses = {0};
    FOR_EACH_RESERVED_WORD(wheel) {
        assert_not_made(tkw_create(&wheel));
    }
    FOR_EACH_RESERVED_WORD(loop) {
        assert_not_made(tkw_loop_create(&loop));
    }
    FOR_EACH_RESERVED_WORD(realtime) {
        assert_not_made(tkw_realtime_create(&realtime));
    }
    FOR_EACH_RESERVED_WORD(realtime.wheel) {
        assert_not_made(tkw_realtime_create(&realtime));
    }
    FOR_EACH_RESERVED_WORD(actions) {
        assert_not_made(tkw_actions_create(all->wheel, &actions));
    }
    FOR_EACH_RESERVED_WORD(lenses) {
        assert_not_made(tkw_lens_set_create(all->wheel, &lenses));
    }
}

static void a_spec_keeps_its_reserved_room_zero(void **state) {
    const layers *all = *state;
    float value = 0;
    tkw_spec timer = {.fn = on_timer};
    tkw_scope_spec scope = {0};
    tkw_loop_spec loop_timer = {.fn = on_loop_timer};
    tkw_object_spec object = {0};
    tkw_tickable_spec tickable = {.process_tick = on_tickable};
    tkw_action_spec action = {0};
    tkw_property_spec property = {.values = &value};
    tkw_lens_spec lens = {0};
    FOR_EACH_RESERVED_WORD(timer) {
        assert_invalid(tkw_set(all->wheel, &timer, NULL));
    }
    FOR_EACH_RESERVED_WORD(scope) {
        assert_int_equal(tkw_scope_open(all->wheel, &scope).id, 0);
    }
    FOR_EACH_RESERVED_WORD(loop_timer) {
        assert_invalid(tkw_loop_set(all->loop, &loop_timer, NULL));
    }
    FOR_EACH_RESERVED_WORD(object) {
        assert_int_equal(tkw_object_open(all->loop, &object).id, 0);
    }
    FOR_EACH_RESERVED_WORD(tickable) {
        assert_invalid(tkw_tickable_add(all->loop, &tickable, NULL));
    }
    FOR_EACH_RESERVED_WORD(action) {
        assert_invalid(tkw_action_start(all->actions, tkw_action_delay(all->actions, 1), &action));
    }
    FOR_EACH_RESERVED_WORD(property) {
        const tkw_action step = tkw_action_property(all->actions, &property);
        assert_invalid(tkw_action_start(all->actions, step, NULL));
    }
    FOR_EACH_RESERVED_WORD(lens) {
        assert_invalid(tkw_lens_acquire(all->lenses, &lens, NULL));
        assert_invalid(tkw_loop_hold_pause(all->loop, &lens, NULL));
        assert_invalid(tkw_loop_hold_scale(all->loop, 1, &lens, NULL));
    }
}

/* So a program that knows a later release's field reads 0 from this one. */
static void a_result_has_its_reserved_room_zeroed(void **state) {
    const layers *all = *state;
    static const uint64_t zeros[16];
    struct {
        tkw_info timer;
        tkw_stats wheel;
        tkw_loop_info loop;
    } got;
    memset(&got, 0xff, sizeof got);
    assert_ok(tkw_query(all->wheel, tkw_after(all->wheel, 1, on_timer, NULL), &got.timer));
    assert_ok(tkw_get_stats(all->wheel, &got.wheel));
    assert_ok(tkw_loop_get_info(all->loop, &got.loop));
    assert_memory_equal(got.timer.reserved, zeros, sizeof got.timer.reserved);
    assert_memory_equal(got.wheel.reserved, zeros, sizeof got.wheel.reserved);
    assert_memory_equal(got.loop.reserved, zeros, sizeof got.loop.reserved);
}

static void a_null_object_is_invalid_and_out_is_nulled(void **state) {
    (void)state;
    tkw_timer timer = {1};
    tkw_loop_timer loop_timer = {1};
    tkw_tickable tickable = {1};
    tkw_lens lenses[3] = {{1}, {1}, {1}};
    assert_invalid(tkw_set(NULL, &(tkw_spec){.fn = on_timer}, &timer));
    assert_invalid(tkw_loop_set(NULL, &(tkw_loop_spec){.fn = on_loop_timer}, &loop_timer));
    assert_invalid(tkw_tickable_add(NULL, &(tkw_tickable_spec){0}, &tickable));
    assert_invalid(tkw_lens_acquire(NULL, NULL, &lenses[0]));
    assert_invalid(tkw_loop_hold_pause(NULL, NULL, &lenses[1]));
    assert_invalid(tkw_loop_hold_scale(NULL, 1, NULL, &lenses[2]));
    assert_int_equal(timer.id | loop_timer.id | tickable.id, 0);
    assert_int_equal(lenses[0].id | lenses[1].id | lenses[2].id, 0);

    assert_invalid(tkw_action_start(NULL, tkw_action_delay(NULL, 1), NULL));
    assert_invalid(tkw_realtime_dispatch(NULL));
    assert_invalid(tkw_realtime_add_time(NULL, 1));
    assert_invalid(tkw_destroy(NULL));
    assert_invalid(tkw_loop_destroy(NULL));
    assert_invalid(tkw_realtime_destroy(NULL));
    assert_invalid(tkw_actions_destroy(NULL));
    assert_invalid(tkw_lens_set_destroy(NULL));
    assert_not_made(tkw_actions_create(NULL, NULL));
    assert_not_made(tkw_lens_set_create(NULL, NULL));
}

static void a_null_or_made_up_handle_is_gone(void **state) {
    const layers *all = *state;
    static const uint64_t ids[] = {0, 1, 0x123456789abcdef, UINT32_MAX, UINT64_MAX};
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        const uint64_t id = ids[i];
        assert_gone(tkw_cancel(all->wheel, (tkw_timer){id}));
        assert_gone(tkw_scope_close(all->wheel, (tkw_scope){id}));
        assert_gone(tkw_loop_cancel(all->loop, (tkw_loop_timer){id}));
        assert_gone(tkw_object_close(all->loop, (tkw_object){id}));
        assert_gone(tkw_tickable_remove(all->loop, (tkw_tickable){id}));
        assert_gone(tkw_action_cancel(all->actions, (tkw_action){id}));
        assert_gone(tkw_lens_finish(all->lenses, (tkw_lens){id}));
    }
}

typedef struct {
    uint64_t timer, scope, loop_timer, object, tickable, action, lens;
} handles;

static handles one_of_each(const layers *all) {
    tkw_loop_timer loop_timer;
    tkw_tickable tickable;
    tkw_lens lens;
    const tkw_action action = tkw_action_delay(all->actions, 5);
    assert_ok(tkw_loop_set(all->loop, &(tkw_loop_spec){.fn = on_loop_timer}, &loop_timer));
    assert_ok(tkw_tickable_add(all->loop, &(tkw_tickable_spec){0}, &tickable));
    assert_ok(tkw_action_start(all->actions, action, NULL));
    assert_ok(tkw_lens_acquire(all->lenses, NULL, &lens));
    return (handles){.timer = tkw_after(all->wheel, 5, on_timer, NULL).id,
                     .scope = tkw_scope_open(all->wheel, NULL).id,
                     .loop_timer = loop_timer.id,
                     .object = tkw_object_open(all->loop, NULL).id,
                     .tickable = tickable.id,
                     .action = action.id,
                     .lens = lens.id};
}

static void end_each(const layers *all, handles those, tkw_status answer) {
    assert_int_equal(tkw_cancel(all->wheel, (tkw_timer){those.timer}), answer);
    assert_int_equal(tkw_scope_close(all->wheel, (tkw_scope){those.scope}), answer);
    assert_int_equal(tkw_loop_cancel(all->loop, (tkw_loop_timer){those.loop_timer}), answer);
    assert_int_equal(tkw_object_close(all->loop, (tkw_object){those.object}), answer);
    assert_int_equal(tkw_tickable_remove(all->loop, (tkw_tickable){those.tickable}), answer);
    assert_int_equal(tkw_action_cancel(all->actions, (tkw_action){those.action}), answer);
    assert_int_equal(tkw_lens_finish(all->lenses, (tkw_lens){those.lens}), answer);
}

static void a_stale_handle_does_not_reach_its_successor(void **state) {
    const layers *all = *state;
    const handles first = one_of_each(all);
    end_each(all, first, TKW_OK);
    end_each(all, first, TKW_GONE);
    assert_ok(tkw_tick(all->wheel));
    assert_ok(tkw_loop_frame(all->loop, 0.1));
    const handles second = one_of_each(all);
    end_each(all, first, TKW_GONE);
    end_each(all, second, TKW_OK);
}

static void a_handle_from_another_object_is_gone(void **state) {
    const layers *all = *state;
    layers others;
    make_layers(&others);
    const handles ours = one_of_each(all);
    end_each(all, one_of_each(&others), TKW_GONE);
    end_each(all, ours, TKW_OK);
    destroy_layers(&others);
}

static void a_missing_group_is_out_of_range(void **state) {
    const layers *all = *state;
    const tkw_action step = tkw_action_delay(all->actions, 1);
    const tkw_status answers[] = {
        tkw_set(all->wheel, &(tkw_spec){.fn = on_timer, .group = 1}, NULL),
        tkw_loop_set(all->loop, &(tkw_loop_spec){.fn = on_loop_timer, .group = 1}, NULL),
        tkw_tickable_add(all->loop, &(tkw_tickable_spec){.group = 1}, NULL),
        tkw_action_start(all->actions, step, &(tkw_action_spec){.group = 1}),
    };
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        assert_int_equal(answers[i], TKW_RANGE);
    }
}

static void *make_owner_calls(void *arg) {
    const layers *all = arg;
    const tkw_status answers[] = {
        tkw_tick(all->wheel),
        tkw_destroy(all->wheel),
        tkw_loop_frame(all->loop, 0),
        tkw_tickable_add(all->loop, &(tkw_tickable_spec){0}, NULL),
        tkw_loop_destroy(all->loop),
        tkw_realtime_dispatch(all->realtime),
        tkw_realtime_destroy(all->realtime),
        tkw_actions_destroy(all->actions),
        tkw_lens_visit(all->lenses, on_lens, NULL),
        tkw_lens_set_destroy(all->lenses),
    };
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        harness_require(answers[i] == TKW_NOT_OWNER, "TKW_NOT_OWNER on another thread");
    }
    return NULL;
}

static void an_owners_call_is_refused_elsewhere(void **state) {
    harness_elsewhere(make_owner_calls, *state);
}

static void count_action_end(void *ends, const tkw_action_event *event) {
    assert_int_equal(event->ended, TKW_END_DESTROYED);
    ++*(int *)ends;
}

static void count_lens_end(void *ends, const tkw_lens_event *event) {
    assert_int_equal(event->change, TKW_LENS_DESTROYED);
    ++*(int *)ends;
}

static void a_store_or_set_may_outlive_the_layer_that_has_its_wheel(void **state) {
    (void)state;
    tkw_loop *loop = tkw_loop_create(NULL);
    tkw_realtime *realtime = tkw_realtime_create(NULL);
    tkw_wheel *const wheels[] = {tkw_loop_wheel(loop, TKW_GAME_TIME), tkw_realtime_wheel(realtime)};
    for (size_t i = 0; i < COUNT_OF(wheels); i++) {
        tkw_actions *actions = tkw_actions_create(wheels[i], NULL);
        tkw_lens_set *lenses = tkw_lens_set_create(wheels[i], NULL);
        int ends = 0;
        const tkw_action_spec action = {.on_finish = count_action_end, .arg = &ends};
        const tkw_lens_spec lens = {.ticks = 5, .on_finish = count_lens_end, .arg = &ends};
        assert_ok(tkw_action_start(actions, tkw_action_delay(actions, 5), &action));
        assert_ok(tkw_lens_acquire(lenses, &lens, NULL));

        assert_ok(i == 0 ? tkw_loop_destroy(loop) : tkw_realtime_destroy(realtime));
        assert_int_equal(ends, 2);
        assert_gone(tkw_action_start(actions, tkw_action_delay(actions, 5), &action));
        assert_gone(tkw_lens_acquire(lenses, &lens, NULL));
        assert_ok(tkw_actions_destroy(actions));
        assert_ok(tkw_lens_set_destroy(lenses));
        assert_int_equal(ends, 2);
    }
}

#define WITH_LAYERS(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_LAYERS(a_config_keeps_its_reserved_room_zero),
        WITH_LAYERS(a_spec_keeps_its_reserved_room_zero),
        WITH_LAYERS(a_result_has_its_reserved_room_zeroed),
        cmocka_unit_test(a_null_object_is_invalid_and_out_is_nulled),
        WITH_LAYERS(a_null_or_made_up_handle_is_gone),
        WITH_LAYERS(a_stale_handle_does_not_reach_its_successor),
        WITH_LAYERS(a_handle_from_another_object_is_gone),
        WITH_LAYERS(a_missing_group_is_out_of_range),
        WITH_LAYERS(an_owners_call_is_refused_elsewhere),
        cmocka_unit_test(a_store_or_set_may_outlive_the_layer_that_has_its_wheel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
