/* What the inspector says of two files. */
#include "inspect/inspection.h"

#include "action/stage.h"
#include "loop/sample_game.h"

#include <stdlib.h>

enum {
    UNITS = 4
};

typedef struct {
    tkw_wheel *wheel;
    tkw_names *names;
    tkw_scope scopes[UNITS];
    tkw_timer timers[UNITS];
} peer;

static void set_poison(peer *self, size_t unit, size_t argument, size_t scope) {
    assert_ok(tkw_set(self->wheel,
                      &(tkw_spec){.fn = inspection_call,
                                  .arg = NUMBER(argument),
                                  .period = 10,
                                  .scope = self->scopes[scope]},
                      &self->timers[unit]));
}

/* A `history` of timers and scopes that came and went gives it other handles and another layout. */
static peer open_peer(uint32_t history) {
    peer self = {
        .wheel = tkw_create(&(tkw_config){.max_timers = 16 + history, .max_scopes = 16 + history}),
        .names = inspection_names("poison")};
    const tkw_scope past = tkw_scope_open(self.wheel, NULL);
    for (uint32_t i = 0; i < history; i++) {
        assert_ok(tkw_set(self.wheel, &(tkw_spec){.fn = inspection_call, .delay = 5, .scope = past},
                          NULL));
    }
    assert_ok(tkw_scope_close(self.wheel, past));
    for (size_t unit = 0; unit < UNITS; unit++) {
        self.scopes[history != 0 ? UNITS - 1 - unit : unit] = tkw_scope_open(self.wheel, NULL);
    }
    for (size_t unit = 0; unit < UNITS; unit++) {
        set_poison(&self, unit, unit, unit);
    }
    assert_ok(tkw_advance(self.wheel, 1));
    return self;
}

static void close_peer(const peer *self) {
    assert_ok(tkw_destroy(self->wheel));
    tkw_names_destroy(self->names);
}

/* It frees both. An empty `expected` means that they are the same. */
static void assert_differences(saved left, saved right, const char *expected) {
    if (expected[0] == '\0') {
        assert_false(saved_equal(left, right));
        const inspection result = COMPARE(left, right, 0);
        assert_string_equal(result.out, "");
        assert_int_equal(result.status, INSPECT_SAME);
    } else {
        assert_string_equal(inspection_differences(left, right), expected);
    }
    saved_free(&left);
    saved_free(&right);
}

static saved save_of(const peer *self) {
    return saved_wheel(self->wheel, self->names);
}

static void peers_that_differ_in_a_period_from_tick_37_are_told_where(void **state) {
    (void)state;
    enum {
        NOTICED = 60
    };
    const peer peers[] = {open_peer(0), open_peer(5)};
    saved saves[NOTICED + 1][2] = {0};
    for (size_t side = 0; side < 2; side++) {
        for (tkw_ticks tick = 2; tick <= NOTICED; tick++) {
            assert_ok(tkw_tick(peers[side].wheel));
            if (side == 1 && tick == 37) {
                assert_ok(tkw_set_period(peers[side].wheel, peers[side].timers[2], 11));
            }
            saves[tick][side] = save_of(&peers[side]);
        }
        close_peer(&peers[side]);
    }
    size_t tick = 2;
    while (tick < NOTICED && COMPARE(saves[tick][0], saves[tick][1], 0).status == INSPECT_SAME) {
        tick++;
    }
    assert_string_equal(inspection_differences(saves[tick][0], saves[tick][1]),
                        "tick 37: timers #3, poison, argument 2, due 40: period 10 != 11\n");
    inspection_assert_has(
        COMPARE(saves[tick][0], saves[tick][1], .as_json = true).out,
        "\"tick\": 37, \"name\": \"poison\", \"argument\": \"2\", \"due\": 40, \"left_row\": 3, "
        "\"right_row\": 3, \"field\": \"period\", \"left\": 10, \"right\": 11}");
    inspection_assert_has(inspection_differences(saves[NOTICED][0], saves[NOTICED][1]),
                          "poison, argument 2, due 70: period 10 != 11\n");
    for (tick = 0; tick <= NOTICED; tick++) {
        saved_free(&saves[tick][0]);
        saved_free(&saves[tick][1]);
    }
}

typedef enum {
    NOTHING,
    CANCEL,
    ADD,
    RESET,
    RESET_TO_SAME_TICK,
    PAUSE_SCOPE,
    RATE,
    OTHER_ARGUMENT,
    TICK,
    CHANGES
} change;

static void make_change(peer *self, change what, size_t unit) {
    tkw_wheel *const wheel = self->wheel;
    switch (what) {
    case CANCEL:
        (void)tkw_cancel(wheel, self->timers[unit]);
        break;
    case ADD:
        (void)tkw_after(wheel, 3, inspection_call, NUMBER(9));
        break;
    case RESET:
        (void)tkw_reset(wheel, self->timers[unit], 20);
        break;
    case RESET_TO_SAME_TICK:
        (void)tkw_reset(wheel, self->timers[unit], 9);
        break;
    case PAUSE_SCOPE:
        assert_ok(tkw_scope_pause(wheel, self->scopes[unit]));
        break;
    case RATE:
        assert_ok(tkw_scope_set_rate(wheel, self->scopes[unit], (tkw_rate){0, 1}));
        break;
    case OTHER_ARGUMENT:
        (void)tkw_cancel(wheel, self->timers[unit]);
        set_poison(self, unit, 77, unit);
        (void)tkw_reset(wheel, self->timers[unit], 9);
        break;
    case TICK:
        assert_ok(tkw_tick(wheel));
        break;
    default:
        break;
    }
}

static void one_change_is_one_line(void **state) {
    (void)state;
    static const char *const lines[CHANGES] = {
        [NOTHING] = "",
        [CANCEL] = "tick 1: timers #1, poison, argument 0, due 10: only in left\n",
        [ADD] = "tick 1: timers #5, poison, argument 9, due 4: only in right\n",
        [RESET] = "tick 1: timers #1, poison, argument 0: due 10 != 21\n",
        [RESET_TO_SAME_TICK] = "tick 1: timers #1, poison, argument 0, due 10: order #1 != #4\n",
        [PAUSE_SCOPE] = "tick 1: scopes #1, poison, argument 0: pauses 0 != 1\n",
        [RATE] = "tick 1: scopes #1, poison, argument 0: numerator 1 != 0\n",
        [OTHER_ARGUMENT] = "tick 1: timers #1, poison, argument 0, due 10: argument 0 != 77\n",
        [TICK] = "tick 1: wheel: now 1 != 2\n"};
    for (change what = NOTHING; what < CHANGES; what++) {
        const peer left = open_peer(0);
        peer right = open_peer(7);
        make_change(&right, what, 0);
        assert_differences(save_of(&left), save_of(&right), lines[what]);
        close_peer(&left);
        close_peer(&right);
    }
}

static void two_saves_are_the_same_exactly_when_their_hashes_are(void **state) {
    (void)state;
    uint32_t outcomes[2] = {0};
    for (uint64_t round = 0; round < harness_size(400, 20000); round++) {
        uint64_t seed = round;
        peer peers[] = {open_peer(0), open_peer(1 + harness_random(&seed, 9))};
        for (int i = 0; i < 12; i++) {
            const change what = (change)harness_random(&seed, CHANGES);
            const uint32_t unit = harness_random(&seed, UNITS);
            make_change(&peers[0], what, unit);
            make_change(&peers[1], what, harness_random(&seed, 6) == 0 ? UNITS - 1 - unit : unit);
        }
        saved saves[] = {save_of(&peers[0]), save_of(&peers[1])};
        const bool is_same = saved_hash(peers[0].wheel, peers[0].names) ==
                             saved_hash(peers[1].wheel, peers[1].names);
        assert_int_equal(COMPARE(saves[0], saves[1], 0).status,
                         is_same ? INSPECT_SAME : INSPECT_DIFFERENT);
        outcomes[is_same]++;
        for (size_t side = 0; side < 2; side++) {
            saved_free(&saves[side]);
            close_peer(&peers[side]);
        }
    }
    assert_true(outcomes[false] > 20 && outcomes[true] > 20);
}

static void another_name_is_shown_with_both_values(void **state) {
    (void)state;
    tkw_wheel *const wheel = tkw_create(&(tkw_config){.max_timers = 8});
    tkw_names *const names[] = {inspection_names("poison"), inspection_names("burn\n")};
    (void)tkw_after(wheel, 5, inspection_call, NUMBER(3));
    assert_differences(
        saved_wheel(wheel, names[0]), saved_wheel(wheel, names[1]),
        "tick 0: timers #1, poison, argument 3, due 5: name poison != \"burn\\x0a\"\n");
    tkw_names_destroy(names[0]);
    tkw_names_destroy(names[1]);
    assert_ok(tkw_destroy(wheel));
}

/* With `extra`, an action comes before the others, and shifts every row. */
static saved play_with(float to, tkw_ticks delay, bool extra) {
    action_stage *const stage = stage_create();
    tkw_actions *const a = stage->actions;
    if (extra) {
        assert_ok(tkw_action_start(a, TKW_SEQUENCE(a, tkw_action_delay(a, 9), stage_call(stage, 0)),
                                   NULL));
    }
    for (uint32_t i = 1; i <= 3; i++) {
        const tkw_action scene = TKW_SEQUENCE(
            a, tkw_action_delay(a, 9),
            tkw_action_ease(a, &stage->world.light, i == 2 ? to : 1, 5, TKW_EASE_LINEAR),
            tkw_action_delay(a, i == 3 ? delay : 4), stage_call(stage, i));
        assert_ok(tkw_action_start(a, scene, NULL));
    }
    assert_ok(tkw_advance(stage->wheel, 2));
    const saved file = saved_wheel(stage->wheel, stage->names);
    stage_destroy(stage);
    return file;
}

static void a_difference_inside_an_action_names_its_step(void **state) {
    (void)state;
    assert_differences(
        play_with(1, 4, false), play_with(1.0000001f, 4, false),
        "tick 2: properties of action store #2, light, argument 0, due 9: to_0 1 != 1.0000001\n");
    assert_differences(
        play_with(1, 4, false), play_with(1, 6, true),
        "tick 2: timers #1, call, argument 0, due 9: only in right\n"
        "tick 2: steps of action store #14, light, argument 0, due 9: amount 4 != 6\n");
}

static void a_difference_in_a_lens_shows_both_payloads(void **state) {
    (void)state;
    const saved left = saved_file("tests/lens/saved/lenses.tkw");
    const saved right = saved_copy(left);
    saved_reword(right, "ABCD", "AbCD");
    assert_differences(
        left, right,
        "tick 10: lenses of lens set #2, finish, argument 1, due 30: payload 42 != 62\n");
}

static void a_difference_in_a_loop_names_its_timer_or_tickable(void **state) {
    (void)state;
    sample_game game;
    sample_open(&game, sample_config());
    sample_populate(&game);
    const saved before = sample_save(&game);
    assert_ok(tkw_loop_set_period(game.loop, game.world.repeat, 8));
    assert_ok(tkw_tickable_set_ticking(game.loop, game.world.mover, false));
    assert_differences(before, sample_save(&game),
                       "tick 18: timers #1, call, argument 11: period 7.5 != 8\n"
                       "tick 18: tickables #1, round, argument 1: not_ticking 0 != 1\n");
    sample_close(&game);
}

static void a_loop_counts_steps_and_a_wheel_ticks_on_either_side(void **state) {
    (void)state;
    saved files[] = {saved_file("tests/loop/saved/loop.tkw"),
                     saved_file("tests/state/saved/wheel.tkw")};
    for (int left = 0; left < 2; left++) {
        const inspection compared = COMPARE(files[left], files[1 - left], 0);
        inspection_assert_has(compared.out, "of a loop at step ");
        inspection_assert_has(compared.out, "of a wheel at tick ");
    }
    saved_free(&files[0]);
    saved_free(&files[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(peers_that_differ_in_a_period_from_tick_37_are_told_where),
        cmocka_unit_test(one_change_is_one_line),
        cmocka_unit_test(two_saves_are_the_same_exactly_when_their_hashes_are),
        cmocka_unit_test(another_name_is_shown_with_both_values),
        cmocka_unit_test(a_difference_inside_an_action_names_its_step),
        cmocka_unit_test(a_difference_in_a_lens_shows_both_payloads),
        cmocka_unit_test(a_difference_in_a_loop_names_its_timer_or_tickable),
        cmocka_unit_test(a_loop_counts_steps_and_a_wheel_ticks_on_either_side),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
