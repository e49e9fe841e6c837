/* Exporting, importing and dropping an object. */
#include <stdlib.h>

#include "loop/sample_game.h"
#include "support/testing.h"

static tkw_arrivals *import(const sample_game *game, saved file) {
    tkw_arrivals *arrivals = NULL;
    tkw_problem problem;
    if (tkw_object_import(game->loop, game->names, file.bytes, file.size, &arrivals, &problem) !=
        TKW_OK) {
        fail_msg("%s", problem.text);
    }
    free(file.bytes);
    return arrivals;
}

static tkw_object move_object(const sample_game *from, const sample_game *to, tkw_object object) {
    tkw_arrivals *const arrivals = import(to, sample_export(from, object));
    const tkw_object moved = tkw_arrived_object(arrivals, object);
    tkw_arrivals_destroy(arrivals);
    return moved;
}

static void play_seconds(const sample_game *game, int frames) {
    for (int frame = 0; frame < frames; frame++) {
        assert_ok(tkw_loop_frame(game->loop, 1));
    }
}

static void an_object_arrives_with_its_timers_tickables_actions_and_children(void **state) {
    (void)state;
    sample_game here;
    sample_game there;
    sample_open(&here, sample_config());
    sample_open(&there, sample_config());
    sample_populate(&here);
    const uint64_t hash = sample_hash(&here);
    tkw_arrivals *const arrivals = import(&there, sample_export(&here, here.world.unit));
    assert_int_equal(sample_hash(&here), hash);

    tkw_object_info casts;
    assert_ok(tkw_object_query(there.loop, tkw_arrived_object(arrivals, here.world.casts), &casts));
    assert_int_equal(casts.parent.id, tkw_arrived_object(arrivals, here.world.unit).id);
    assert_true(casts.timers == 2 && casts.tickables == 1 && casts.rate.numerator == 2);
    double remaining[2];
    assert_ok(tkw_loop_remaining(here.loop, here.world.repeat, &remaining[0]));
    assert_ok(tkw_loop_remaining(there.loop, tkw_arrived_loop_timer(arrivals, here.world.repeat),
                                 &remaining[1]));
    assert_true(remaining[0] == remaining[1]);
    assert_true(tkw_tickable_alive(there.loop, tkw_arrived_tickable(arrivals, here.world.mover)));
    assert_true(tkw_alive(tkw_loop_wheel(there.loop, TKW_GAME_TIME),
                          tkw_arrived_timer(arrivals, here.world.plain)));
    assert_int_equal(tkw_arrived_object(arrivals, (tkw_object){here.world.repeat.id}).id, 0);
    sample_play(&there, 100);
    assert_true(there.world.door == 90);
    tkw_arrivals_destroy(arrivals);
    sample_close(&here);
    sample_close(&there);
}

static void a_moved_repeat_keeps_its_fraction_in_a_younger_or_older_loop(void **state) {
    (void)state;
    const tkw_loop_config config = {.step_length = 1, .max_timers = 8};
    for (int turn = 0; turn < 8; turn++) {
        sample_game here;
        sample_game there;
        sample_open(&here, config);
        sample_open(&there, config);
        const tkw_object unit = tkw_object_open(here.loop, &(tkw_object_spec){.rate = {2, 3}});
        const tkw_loop_spec spec = {.fn = sample_on_call,
                                    .clock = (tkw_loop_clock)(turn % 4),
                                    .period = 2.3,
                                    .object = unit};
        assert_ok(tkw_loop_set(here.loop, &spec, NULL));
        play_seconds(&here, 50);
        play_seconds(&there, turn < 4 ? 0 : 500);
        (void)move_object(&here, &there, unit);
        there.world.calls = here.world.calls;
        for (int frame = 0; frame < 300; frame++) {
            play_seconds(&here, 1);
            play_seconds(&there, 1);
            assert_int_equal(there.world.calls, here.world.calls);
        }
        sample_close(&here);
        sample_close(&there);
    }
}

static void a_child_that_moves_alone_leaves_its_parents_rate_and_pause_behind(void **state) {
    (void)state;
    const tkw_loop_config config = {.step_length = 1, .max_timers = 8};
    sample_game here;
    sample_game there;
    sample_open(&here, config);
    sample_open(&there, config);
    const tkw_object parent = tkw_object_open(here.loop, &(tkw_object_spec){.rate = {1, 2}});
    const tkw_object child = tkw_object_open(here.loop, &(tkw_object_spec){.parent = parent});
    assert_ok(tkw_loop_set(
        here.loop, &(tkw_loop_spec){.fn = sample_on_call, .delay = 10, .object = child}, NULL));
    const tkw_spec plain = {.fn = sample_on_plain_call,
                            .delay = 10,
                            .scope = tkw_object_scope(here.loop, child, TKW_STEPS)};
    assert_ok(tkw_set(tkw_loop_wheel(here.loop, TKW_STEPS), &plain, NULL));
    play_seconds(&here, 8);
    assert_ok(tkw_object_pause(here.loop, parent));
    play_seconds(&here, 8);
    (void)move_object(&here, &there, child);
    play_seconds(&there, 5);
    assert_int_equal(there.world.calls, 0);
    play_seconds(&there, 1);
    assert_int_equal(there.world.calls, 2);
    sample_close(&here);
    sample_close(&there);
}

static void stun(void *unit, const tkw_loop_call *call) {
    assert_ok(tkw_object_pause(call->loop, *(const tkw_object *)unit));
}

static void
a_unit_stunned_as_its_attack_is_due_attacks_when_either_copy_is_unstunned(void **state) {
    (void)state;
    const tkw_loop_config config = {.step_length = 1, .max_timers = 8};
    sample_game games[2];
    tkw_object units[2];
    sample_open(&games[0], config);
    sample_open(&games[1], config);
    units[0] = tkw_object_open(games[0].loop, NULL);
    assert_ok(tkw_loop_set(
        games[0].loop, &(tkw_loop_spec){.fn = stun, .arg = units, .clock = TKW_STEPS, .delay = 10},
        NULL));
    assert_ok(tkw_loop_set(
        games[0].loop,
        &(tkw_loop_spec){
            .fn = sample_on_call, .clock = TKW_STEPS, .period = 10, .object = units[0]},
        NULL));
    play_seconds(&games[0], 12);
    play_seconds(&games[1], 12);
    units[1] = move_object(&games[0], &games[1], units[0]);
    for (int i = 0; i < 2; i++) {
        play_seconds(&games[i], 2);
        assert_ok(tkw_loop_begin(games[i].loop, 1));
        assert_ok(tkw_loop_next_step(games[i].loop));
        assert_int_equal(games[i].world.calls, 0);
        assert_ok(tkw_object_resume(games[i].loop, units[i]));
        assert_ok(tkw_loop_end(games[i].loop));
        assert_int_equal(games[i].world.calls, 1);
        play_seconds(&games[i], 10);
    }
    assert_true(games[1].world.calls == 2 && games[0].world.checksum == games[1].world.checksum);
    sample_close(&games[0]);
    sample_close(&games[1]);
}

static void a_drop_ends_everything_silently_and_gives_its_room_back(void **state) {
    (void)state;
    sample_game source;
    sample_game game;
    sample_game empty;
    sample_open(&source, sample_config());
    sample_open(&game, sample_config());
    sample_open(&empty, sample_config());
    sample_populate(&source);
    for (int round = 0; round < 100; round++) {
        const tkw_object unit = move_object(&source, &game, source.world.unit);
        assert_ok(tkw_object_drop(game.loop, unit));
        assert_int_equal(tkw_object_drop(game.loop, unit), TKW_GONE);
        assert_int_equal(tkw_object_export(game.loop, unit, game.names, saved_append, NULL, NULL),
                         TKW_GONE);
        assert_int_equal(sample_hash(&game), sample_hash(&empty));
        sample_play(&game, 1);
        sample_play(&empty, 1);
    }
    assert_int_equal(game.world.calls, 0);
    assert_int_equal(sample_hash(&game), sample_hash(&empty));
    sample_close(&source);
    sample_close(&game);
    sample_close(&empty);
}

static void a_full_loop_takes_an_import_right_after_a_drop(void **state) {
    (void)state;
    sample_game source;
    sample_game game;
    tkw_loop_config config = sample_config();
    config.max_objects = config.max_linked_objects = config.max_tickables = 2;
    sample_open(&source, sample_config());
    sample_open(&game, config);
    sample_populate(&source);
    for (int round = 0; round < 100; round++) {
        assert_ok(tkw_object_drop(game.loop, move_object(&source, &game, source.world.unit)));
    }
    sample_close(&source);
    sample_close(&game);
}

static void what_ended_before_a_drop_is_still_told(void **state) {
    (void)state;
    sample_game game;
    sample_open(&game, sample_config());
    const tkw_object unit =
        tkw_object_open(game.loop, &(tkw_object_spec){.on_end = sample_on_call});
    const tkw_object_spec child = {.on_end = sample_on_call, .parent = unit};
    const tkw_object closed = tkw_object_open(game.loop, &child);
    const tkw_object half_closed = tkw_object_open(game.loop, &child);
    tkw_loop_timer timer;
    assert_ok(tkw_loop_set(
        game.loop,
        &(tkw_loop_spec){.fn = sample_on_call, .delay = 9, .flags = TKW_NOTIFY_END, .object = unit},
        &timer));
    assert_ok(tkw_loop_cancel(game.loop, timer));
    assert_ok(tkw_object_close(game.loop, closed));
    assert_ok(tkw_scope_close(tkw_loop_wheel(game.loop, TKW_STEPS),
                              tkw_object_scope(game.loop, half_closed, TKW_STEPS)));
    assert_ok(tkw_object_drop(game.loop, unit));
    assert_false(tkw_object_alive(game.loop, half_closed));
    const saved file = sample_save(&game);
    for (uint64_t calls = 2; calls <= 4; calls += 2) {
        assert_ok(tkw_loop_sync(game.loop));
        assert_int_equal(game.world.calls, calls);
        assert_ok(tkw_loop_load(game.loop, game.names, file.bytes, file.size, NULL));
    }
    free(file.bytes);
    sample_close(&game);
}

static void an_import_that_does_not_fit_adds_nothing(void **state) {
    (void)state;
    sample_game source;
    sample_open(&source, sample_config());
    sample_populate(&source);
    const saved files[] = {sample_export(&source, source.world.unit), sample_save(&source)};
    tkw_loop_config configs[] = {sample_config(), sample_config(), sample_config(),
                                 sample_config()};
    const tkw_status statuses[] = {TKW_FULL, TKW_FULL, TKW_RANGE, TKW_BAD_DATA};
    configs[0].max_dependencies = 1;
    configs[1].max_tickables = 3;
    configs[2].step_rate = 30;
    for (size_t i = 0; i < COUNT_OF(configs); i++) {
        sample_game game;
        sample_open(&game, configs[i]);
        if (statuses[i] == TKW_FULL) {
            (void)move_object(&source, &game, source.world.unit);
        }
        const uint64_t hash = sample_hash(&game);
        const saved file = files[statuses[i] == TKW_BAD_DATA];
        tkw_arrivals *arrivals = (tkw_arrivals *)(void *)&game;
        assert_int_equal(
            tkw_object_import(game.loop, game.names, file.bytes, file.size, &arrivals, NULL),
            statuses[i]);
        assert_null(arrivals);
        assert_int_equal(sample_hash(&game), hash);
        sample_close(&game);
    }
    free(files[0].bytes);
    free(files[1].bytes);
    sample_close(&source);
}

static void an_object_whose_scope_was_closed_is_saved_as_closing_and_not_exported(void **state) {
    (void)state;
    sample_game games[2];
    sample_open(&games[0], sample_config());
    sample_open(&games[1], sample_config());
    sample_populate(&games[0]);
    const sample_world world = games[0].world;
    assert_ok(tkw_scope_close(tkw_loop_wheel(games[0].loop, TKW_STEPS),
                              tkw_object_scope(games[0].loop, world.casts, TKW_STEPS)));
    assert_int_equal(
        tkw_object_export(games[0].loop, world.unit, games[0].names, saved_append, NULL, NULL),
        TKW_BUSY);
    const saved file = sample_save(&games[0]);
    assert_ok(tkw_loop_load(games[1].loop, games[1].names, file.bytes, file.size, NULL));
    free(file.bytes);
    for (int i = 0; i < 2; i++) {
        assert_ok(tkw_loop_sync(games[i].loop));
        assert_true(tkw_object_alive(games[i].loop, world.unit) &&
                    !tkw_object_alive(games[i].loop, world.casts));
        free(sample_export(&games[i], world.unit).bytes);
    }
    assert_int_equal(sample_hash(&games[0]), sample_hash(&games[1]));
    sample_close(&games[0]);
    sample_close(&games[1]);
}

/* The timer is due at 100 ms, and leaves at 10.5. */
static void a_move_rounds_a_wheels_timer_up_only_where_it_would_be_early(void **state) {
    (void)state;
    static const struct {
        double arrives_at;
        bool has_parent;
        tkw_ticks due;
    } moves[] = {{0.0105, false, 100},
                 {0.02025, false, 110},
                 {0.02, false, 110},
                 {0.02075, false, 111},
                 {0.0105, true, 101}};
    for (size_t i = 0; i < 2 * COUNT_OF(moves); i++) {
        const tkw_loop_clock clock = i % 2 == 0 ? TKW_GAME_TIME : TKW_REAL_TIME;
        sample_game here;
        sample_game there;
        sample_open(&here, (tkw_loop_config){.max_timers = 8});
        sample_open(&there, (tkw_loop_config){.max_timers = 8});
        const tkw_object parent =
            moves[i / 2].has_parent ? tkw_object_open(here.loop, NULL) : (tkw_object){0};
        const tkw_object unit = tkw_object_open(here.loop, &(tkw_object_spec){.parent = parent});
        const tkw_spec spec = {.fn = sample_on_plain_call,
                               .delay = 100,
                               .scope = tkw_object_scope(here.loop, unit, clock)};
        tkw_timer timer;
        assert_ok(tkw_set(tkw_loop_wheel(here.loop, clock), &spec, &timer));
        assert_ok(tkw_loop_frame(here.loop, 0.0105));
        assert_ok(tkw_loop_frame(there.loop, moves[i / 2].arrives_at));
        tkw_arrivals *const arrivals = import(&there, sample_export(&here, unit));
        tkw_info info;
        assert_ok(tkw_query(tkw_loop_wheel(there.loop, clock), tkw_arrived_timer(arrivals, timer),
                            &info));
        const tkw_ticks present = (tkw_ticks)(moves[i / 2].arrives_at * 1000 + 0.9);
        assert_int_equal(present + info.remaining, moves[i / 2].due);
        tkw_arrivals_destroy(arrivals);
        sample_close(&here);
        sample_close(&there);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_object_arrives_with_its_timers_tickables_actions_and_children),
        cmocka_unit_test(a_moved_repeat_keeps_its_fraction_in_a_younger_or_older_loop),
        cmocka_unit_test(a_child_that_moves_alone_leaves_its_parents_rate_and_pause_behind),
        cmocka_unit_test(a_unit_stunned_as_its_attack_is_due_attacks_when_either_copy_is_unstunned),
        cmocka_unit_test(a_drop_ends_everything_silently_and_gives_its_room_back),
        cmocka_unit_test(a_full_loop_takes_an_import_right_after_a_drop),
        cmocka_unit_test(what_ended_before_a_drop_is_still_told),
        cmocka_unit_test(an_import_that_does_not_fit_adds_nothing),
        cmocka_unit_test(an_object_whose_scope_was_closed_is_saved_as_closing_and_not_exported),
        cmocka_unit_test(a_move_rounds_a_wheels_timer_up_only_where_it_would_be_early),
    };
    return cmocka_run_group_tests_name("moving an object", tests, NULL, NULL);
}
