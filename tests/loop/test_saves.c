/* Snapshots, hashes and saves of a whole loop. */
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "loop/sample_game.h"
#include "support/testing.h"

#define NUMBER(n) ((void *)(uintptr_t)(n))

static void open_sample(sample_game *game) {
    sample_open(game, sample_config());
    sample_populate(game);
}

/* Into a new game, with the world beside it. */
static void reload(const sample_game *from, sample_game *into, tkw_loop_config config) {
    const saved file = sample_save(from);
    sample_open(into, config);
    tkw_problem problem;
    if (tkw_loop_load(into->loop, into->names, file.bytes, file.size, &problem) != TKW_OK) {
        fail_msg("%s", problem.text);
    }
    into->world = from->world;
    free(file.bytes);
}

static void assert_same_future(sample_game *one, sample_game *other, uint32_t frames) {
    for (uint32_t frame = 0; frame < frames; frame++) {
        assert_int_equal(sample_hash(one), sample_hash(other));
        sample_play(one, 1);
        sample_play(other, 1);
        assert_int_equal(one->world.checksum, other->world.checksum);
        assert_true(one->world.door == other->world.door);
    }
}

static void
a_loop_saved_within_a_step_has_the_steps_calls_and_values_of_an_unbroken_run(void **state) {
    (void)state;
    const tkw_loop_config config = {.step_length = 0.02, .max_timers = 8};
    sample_game unbroken;
    sample_game loaded;
    sample_open(&unbroken, config);
    assert_ok(tkw_loop_set(
        unbroken.loop, &(tkw_loop_spec){.fn = sample_on_call, .clock = TKW_STEPS, .period = 7.5},
        NULL));
    assert_ok(tkw_action_start(
        unbroken.actions,
        tkw_action_ease(unbroken.actions, &unbroken.world.door, 90, 40, TKW_EASE_OUT_BOUNCE),
        NULL));
    assert_ok(tkw_loop_frame(unbroken.loop, 0.1));
    assert_ok(tkw_loop_frame(unbroken.loop, 0.112));
    reload(&unbroken, &loaded, config);
    tkw_loop_info infos[2];
    assert_ok(tkw_loop_get_info(unbroken.loop, &infos[0]));
    assert_ok(tkw_loop_get_info(loaded.loop, &infos[1]));
    assert_true(infos[1].steps == 10 && infos[1].fraction > 0.599 && infos[1].fraction < 0.601);
    assert_true(infos[1].frame_steps == 5 && infos[1].real_elapsed == infos[0].real_elapsed);
    assert_same_future(&unbroken, &loaded, 100);
    assert_true(loaded.world.door == 90 && loaded.world.calls > 10);
    sample_close(&unbroken);
    sample_close(&loaded);
}

static void a_game_that_is_reloaded_after_every_frame_runs_as_an_unbroken_one(void **state) {
    (void)state;
    sample_game unbroken;
    sample_game games[2];
    open_sample(&unbroken);
    open_sample(&games[0]);
    for (int frame = 0; frame < 120; frame++) {
        reload(&games[frame % 2], &games[1 - frame % 2], sample_config());
        sample_close(&games[frame % 2]);
        assert_same_future(&unbroken, &games[1 - frame % 2], 1);
    }
    sample_close(&games[0]);
    sample_close(&unbroken);
}

static void handles_answer_in_a_larger_loop_as_they_did_at_the_save(void **state) {
    (void)state;
    sample_game saver;
    sample_game loaded;
    open_sample(&saver);
    tkw_loop_config larger = sample_config();
    larger.max_timers = larger.max_tickables = 50000;
    larger.groups = 5;
    reload(&saver, &loaded, larger);
    sample_game *const both[] = {&saver, &loaded};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        tkw_loop *const loop = both[i]->loop;
        assert_ok(tkw_loop_set_period(loop, saver.world.repeat, 2.25));
        assert_ok(tkw_object_set_rate(loop, saver.world.casts, (tkw_rate){3, 1}));
        assert_ok(tkw_tickable_remove(loop, saver.world.mover));
        assert_ok(tkw_postpone(tkw_loop_wheel(loop, TKW_GAME_TIME), saver.world.plain, 5));
    }
    assert_same_future(&saver, &loaded, 30);
    assert_ok(tkw_object_close(saver.loop, saver.world.unit));
    assert_ok(tkw_scope_close(tkw_loop_wheel(loaded.loop, TKW_FRAMES),
                              tkw_object_scope(loaded.loop, saver.world.unit, TKW_FRAMES)));
    sample_play(&loaded, 1);
    assert_false(tkw_object_alive(loaded.loop, saver.world.casts));
    sample_close(&saver);
    sample_close(&loaded);
}

static void a_rollback_on_every_frame_leaves_the_calls_of_an_unbroken_run(void **state) {
    (void)state;
    sample_game unbroken;
    sample_game game;
    open_sample(&unbroken);
    open_sample(&game);
    tkw_snapshot *const snapshot = tkw_loop_snapshot_create(game.loop);
    for (uint32_t frame = 0; frame < 100; frame++) {
        const sample_world world = game.world;
        assert_ok(tkw_snapshot_take(snapshot));
        const tkw_object stranger =
            tkw_object_open(game.loop, &(tkw_object_spec){.parent = world.casts});
        assert_ok(tkw_loop_set_scale(game.loop, 3));
        assert_ok(frame % 2 == 0 ? tkw_object_close(game.loop, world.unit)
                                 : tkw_loop_hold_pause(game.loop, NULL, NULL));
        sample_play(&game, frame % 7);
        assert_ok(tkw_snapshot_restore(snapshot));
        game.world = world;
        assert_true(tkw_object_alive(game.loop, world.casts) &&
                    !tkw_object_alive(game.loop, stranger));
        assert_same_future(&unbroken, &game, 1);
    }
    tkw_snapshot_destroy(snapshot);
    sample_close(&game);
    sample_close(&unbroken);
}

enum {
    CHANGES = 17
};

static tkw_status make_change(sample_game *game, int change) {
    tkw_loop *const loop = game->loop;
    const sample_world *const world = &game->world;
    switch (change) {
    case 0:
        return tkw_loop_set_paused(loop, true);
    case 1:
        return tkw_loop_set_scale(loop, 2);
    case 2:
        return tkw_loop_discard_hitch(loop);
    case 3:
        return tkw_loop_set_max_steps(loop, 4);
    case 4:
        return tkw_loop_stop_steps(loop, TKW_DROP_STEPS);
    case 5:
        return tkw_loop_reset(loop, world->repeat, 7.25);
    case 6:
        return tkw_loop_reset(loop, world->repeat, 7.5);
    case 7:
        return tkw_loop_set_period(loop, world->repeat, 7.25);
    case 8:
        return tkw_loop_set_count(loop, world->repeat, 9);
    case 9:
        return tkw_loop_pause(loop, world->repeat);
    case 10:
        return tkw_loop_skip_frame(loop, world->repeat);
    case 11:
        return tkw_object_pause(loop, world->casts);
    case 12:
        return tkw_object_set_rate(loop, world->casts, (tkw_rate){1, 3});
    case 13:
        return tkw_tickable_set_ticking(loop, world->mover, false);
    case 14:
        return tkw_loop_hold_pause(loop, NULL, NULL);
    case 15:
        return tkw_object_open(loop, NULL).id != 0 ? TKW_OK : TKW_FULL;
    default:
        return TKW_OK;
    }
}

static void each_change_gives_another_hash(void **state) {
    (void)state;
    uint64_t hashes[CHANGES];
    for (int change = 0; change < CHANGES; change++) {
        sample_game game;
        open_sample(&game);
        assert_ok(make_change(&game, change));
        hashes[change] = sample_hash(&game);
        for (int earlier = 0; earlier < change; earlier++) {
            assert_int_not_equal(hashes[earlier], hashes[change]);
        }
        sample_close(&game);
    }
}

/* Both end with three objects and two timers that have 4.5 left, by different ways. */
static uint64_t hash_after_history(tkw_loop_clock clock, bool roundabout) {
    sample_game game;
    sample_open(&game, (tkw_loop_config){.step_length = 1, .max_timers = roundabout ? 300 : 8});
    tkw_object objects[3];
    for (int i = 0; i < 3; i++) {
        const int which = roundabout ? 2 - i : i;
        objects[which] = tkw_object_open(
            game.loop, &(tkw_object_spec){.on_end = sample_on_call, .arg = NUMBER(which / 2)});
    }
    tkw_loop_spec spec = {
        .fn = sample_on_call, .clock = clock, .delay = roundabout ? 6.5 : 4.5, .period = 2};
    tkw_loop_timer timer = {0};
    for (int frame = 0; frame < 4; frame++) {
        if (frame == (roundabout ? 0 : 3)) {
            assert_ok(tkw_loop_set(game.loop, &spec, &timer));
            spec.object = objects[1];
            assert_ok(tkw_loop_set(game.loop, &spec, NULL));
        }
        assert_ok(tkw_object_set_rate(game.loop, objects[1],
                                      (tkw_rate){roundabout && frame < 3 ? 2 : 3, 3}));
        if (roundabout && frame == 1) {
            assert_ok(tkw_loop_skip_frame(game.loop, timer));
        }
        assert_ok(frame < 3 ? tkw_loop_frame(game.loop, 1) : TKW_OK);
    }
    const uint64_t hash = sample_hash(&game);
    sample_close(&game);
    return hash;
}

static void the_same_state_has_the_same_hash_whatever_its_history(void **state) {
    (void)state;
    for (tkw_loop_clock clock = TKW_GAME_TIME; clock <= TKW_FRAMES; clock++) {
        assert_int_equal(hash_after_history(clock, false), hash_after_history(clock, true));
    }
}

static void expect_refusal(saved file, tkw_loop_config config, tkw_status status,
                           const char *words) {
    sample_game game;
    sample_open(&game, config);
    sample_play(&game, 3);
    const uint64_t hash = sample_hash(&game);
    tkw_problem problem;
    assert_int_equal(tkw_loop_load(game.loop, game.names, file.bytes, file.size, &problem), status);
    if (strstr(problem.text, words) == NULL) {
        fail_msg("'%s' lacks '%s'", problem.text, words);
    }
    assert_int_equal(sample_hash(&game), hash);
    sample_close(&game);
}

static void a_load_that_does_not_fit_says_what_it_needs_and_changes_nothing(void **state) {
    (void)state;
    sample_game game;
    open_sample(&game);
    const saved file = sample_save(&game);
    const saved exported = sample_export(&game, game.world.unit);
    tkw_loop_config configs[6];
    for (size_t i = 0; i < COUNT_OF(configs); i++) {
        configs[i] = sample_config();
    }
    configs[0].step_rate = 50;
    configs[1].groups = 1;
    configs[2].max_tickables = 2;
    configs[3].max_dependencies = 1;
    configs[4].max_objects = 1;
    configs[5].max_linked_objects = 1;
    expect_refusal(file, configs[0], TKW_RANGE, "step");
    expect_refusal(file, configs[1], TKW_RANGE, "group");
    expect_refusal(file, configs[2], TKW_FULL, "max_tickables");
    expect_refusal(file, configs[3], TKW_FULL, "max_dependencies");
    expect_refusal(file, configs[4], TKW_FULL, "max_objects");
    expect_refusal(file, configs[5], TKW_FULL, "max_linked_objects");
    expect_refusal(exported, sample_config(), TKW_BAD_DATA, "export");
    tkw_problem problem;
    assert_int_equal(tkw_loop_load(game.loop, NULL, file.bytes, file.size, &problem), TKW_UNNAMED);
    tkw_loop *const storeless = tkw_loop_create(&(tkw_loop_config){.max_timers = 64});
    assert_int_equal(
        tkw_object_import(storeless, game.names, exported.bytes, exported.size, NULL, &problem),
        TKW_RANGE);
    assert_string_equal(problem.text, "The data needs an action store that the wheel of steps "
                                      "lacks: number 1 of those with the id 0.");
    assert_ok(tkw_loop_destroy(storeless));
    free(file.bytes);
    free(exported.bytes);
    sample_close(&game);
}

static void assert_busy(void *snapshot, const tkw_loop_call *call) {
    const sample_game *const game = call->user;
    uint64_t hash;
    assert_int_equal(tkw_loop_hash(game->loop, game->names, &hash, NULL), TKW_BUSY);
    assert_int_equal(tkw_loop_load(game->loop, game->names, "", 0, NULL), TKW_BUSY);
    assert_int_equal(tkw_object_drop(game->loop, game->world.unit), TKW_BUSY);
    assert_int_equal(tkw_snapshot_take(snapshot), TKW_BUSY);
}

static void *hash_elsewhere(void *game) {
    uint64_t hash;
    harness_require(tkw_loop_hash(((sample_game *)game)->loop, NULL, &hash, NULL) == TKW_NOT_OWNER,
                    "a refusal");
    return NULL;
}

static void state_calls_are_refused_in_a_frame_in_a_batch_and_on_a_loops_wheel(void **state) {
    (void)state;
    sample_game game;
    open_sample(&game);
    tkw_snapshot *const snapshot = tkw_loop_snapshot_create(game.loop);
    const tkw_loop_call as_call = {.user = &game};
    assert_ok(tkw_loop_set(game.loop, &(tkw_loop_spec){.fn = assert_busy, .arg = snapshot}, NULL));
    assert_ok(tkw_loop_begin(game.loop, 0));
    assert_busy(snapshot, &as_call);
    tkw_problem problem;
    assert_int_equal(tkw_loop_load(game.loop, NULL, "", 0, &problem), TKW_BUSY);
    assert_string_equal(problem.text, "A frame is open.");
    assert_ok(tkw_loop_end(game.loop));
    tkw_loop *const batch = tkw_loop_batch_begin(game.loop, 0);
    assert_busy(snapshot, &as_call);
    uint64_t hash;
    assert_int_equal(tkw_loop_hash(batch, game.names, &hash, NULL), TKW_INVALID);
    assert_null(tkw_loop_snapshot_create(batch));
    assert_ok(tkw_loop_batch_submit(batch));
    assert_busy(snapshot, &as_call);
    assert_ok(tkw_loop_sync(game.loop));
    assert_ok(tkw_snapshot_take(snapshot));
    tkw_wheel *const wheels_batch = tkw_batch_begin(tkw_loop_wheel(game.loop, TKW_REAL_TIME), 0);
    assert_busy(snapshot, &as_call);
    assert_ok(tkw_batch_submit(wheels_batch));
    assert_busy(snapshot, &as_call);
    assert_ok(tkw_loop_sync(game.loop));
    assert_ok(tkw_snapshot_restore(snapshot));
    assert_int_equal(tkw_loop_sync(NULL), TKW_INVALID);
    sample_play(&game, 1);
    harness_elsewhere(hash_elsewhere, &game);
    assert_int_equal(tkw_loop_hash(NULL, game.names, &hash, NULL), TKW_INVALID);
    assert_int_equal(tkw_loop_hash(game.loop, game.names, NULL, NULL), TKW_INVALID);
    for (tkw_loop_clock clock = TKW_GAME_TIME; clock <= TKW_FRAMES; clock++) {
        tkw_wheel *const wheel = tkw_loop_wheel(game.loop, clock);
        assert_int_equal(tkw_hash(wheel, game.names, &hash, NULL), TKW_INVALID);
        assert_int_equal(tkw_scope_drop(wheel, tkw_object_scope(game.loop, game.world.unit, clock)),
                         TKW_INVALID);
        assert_null(tkw_snapshot_create(wheel));
        assert_int_equal(errno, EINVAL);
    }
    assert_ok(tkw_loop_set(
        game.loop, &(tkw_loop_spec){.fn = assert_busy, .arg = snapshot, .flags = TKW_NOTIFY_END},
        NULL));
    sample_close(&game);
    tkw_snapshot_destroy(snapshot);
}

typedef struct {
    const sample_game *game;
    atomic_bool stop;
    atomic_uint opened;
} spawner;

static void *spawn_and_close(void *arg) {
    spawner *const job = arg;
    tkw_loop *const loop = job->game->loop;
    tkw_object recent[8] = {{0}};
    for (uint32_t i = 0; !atomic_load(&job->stop); i++) {
        tkw_object *const object = &recent[i % COUNT_OF(recent)];
        (void)tkw_object_close(loop, *object);
        *object =
            tkw_object_open(loop, &(tkw_object_spec){.parent = i % 3 == 0 ? job->game->world.unit
                                                                          : (tkw_object){0}});
        if (object->id != 0) {
            const tkw_spec plain = {.fn = sample_on_plain_call,
                                    .delay = 50,
                                    .scope = tkw_object_scope(loop, *object, TKW_FRAMES)};
            (void)tkw_set(tkw_loop_wheel(loop, TKW_FRAMES), &plain, NULL);
            (void)tkw_loop_set(
                loop, &(tkw_loop_spec){.fn = sample_on_call, .delay = 1, .object = *object}, NULL);
            atomic_fetch_add(&job->opened, 1);
        }
    }
    return NULL;
}

static void a_save_or_export_amid_another_threads_opens_and_closes_always_loads(void **state) {
    (void)state;
    tkw_loop_config config = sample_config();
    config.max_timers = 1000;
    sample_game game;
    sample_game other;
    sample_open(&game, config);
    sample_open(&other, config);
    sample_populate(&game);
    spawner job = {.game = &game};
    const pthread_t thread = harness_start(spawn_and_close, &job);
    for (uint32_t round = 0; round < harness_size(200, 5000) || atomic_load(&job.opened) < 2000;
         round++) {
        const saved file = sample_save(&game);
        sample_play(&game, 1);
        const saved exported = sample_export(&game, game.world.unit);
        sample_play(&game, 1);
        assert_ok(tkw_loop_load(other.loop, other.names, file.bytes, file.size, NULL));
        sample_play(&other, 1);
        assert_ok(
            tkw_object_import(other.loop, other.names, exported.bytes, exported.size, NULL, NULL));
        free(file.bytes);
        free(exported.bytes);
    }
    atomic_store(&job.stop, true);
    harness_join(thread);
    sample_close(&game);
    sample_close(&other);
}

static void no_forged_save_or_export_crashes_a_load_or_the_frames_after_it(void **state) {
    (void)state;
    sample_game game;
    open_sample(&game);
    const saved files[] = {sample_save(&game), sample_export(&game, game.world.unit)};
    uint64_t seed = 1;
    uint32_t accepted = 0;
    const uint32_t rounds = harness_size(1500, 100000);
    for (uint32_t round = 0; round < rounds; round++) {
        const saved file = files[round % 2];
        unsigned char *const byte = &file.bytes[harness_random(&seed, (uint32_t)file.size)];
        const unsigned char was = *byte;
        *byte = (unsigned char)(round % 4 < 2 ? harness_random(&seed, 256)
                                              : was + harness_random(&seed, 3) - 1);
        accepted += sample_try_forgery(file.bytes, file.size);
        *byte = was;
    }
    assert_in_range(accepted, rounds / 20, rounds - rounds / 4);
    free(files[0].bytes);
    free(files[1].bytes);
    sample_close(&game);
}

/* Each frame skips 10^15 periods, which in the end is over 2^56. */
static void a_repeat_that_has_skipped_any_number_of_periods_loads(void **state) {
    (void)state;
    sample_game game;
    sample_open(&game, (tkw_loop_config){
                           .step_length = 3600, .max_steps = TKW_NO_STEP_CAP, .max_timers = 8});
    const tkw_loop_spec spec = {
        .fn = sample_on_call,
        .period = 1e-6,
        .flags = TKW_ONCE_PER_FRAME,
        .object = tkw_object_open(game.loop, &(tkw_object_spec){.rate = {1000, 1}})};
    assert_ok(tkw_loop_set(game.loop, &spec, NULL));
    for (uint32_t frame = 1; frame <= 80; frame++) {
        assert_ok(tkw_loop_frame(game.loop, 1e6));
        assert_int_equal(game.world.calls, frame);
        const saved file = sample_save(&game);
        assert_ok(tkw_loop_load(game.loop, game.names, file.bytes, file.size, NULL));
        free(file.bytes);
    }
    sample_close(&game);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            a_loop_saved_within_a_step_has_the_steps_calls_and_values_of_an_unbroken_run),
        cmocka_unit_test(a_game_that_is_reloaded_after_every_frame_runs_as_an_unbroken_one),
        cmocka_unit_test(handles_answer_in_a_larger_loop_as_they_did_at_the_save),
        cmocka_unit_test(a_rollback_on_every_frame_leaves_the_calls_of_an_unbroken_run),
        cmocka_unit_test(each_change_gives_another_hash),
        cmocka_unit_test(the_same_state_has_the_same_hash_whatever_its_history),
        cmocka_unit_test(a_load_that_does_not_fit_says_what_it_needs_and_changes_nothing),
        cmocka_unit_test(state_calls_are_refused_in_a_frame_in_a_batch_and_on_a_loops_wheel),
        cmocka_unit_test(a_save_or_export_amid_another_threads_opens_and_closes_always_loads),
        cmocka_unit_test(no_forged_save_or_export_crashes_a_load_or_the_frames_after_it),
        cmocka_unit_test(a_repeat_that_has_skipped_any_number_of_periods_loads),
    };
    return cmocka_run_group_tests_name("loop saves", tests, NULL, NULL);
}
