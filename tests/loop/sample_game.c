#include "loop/sample_game.h"

#include <stdlib.h>

#include "state/format.h"
#include "support/harness.h"

enum {
    MOST_CALLS = 5000 /* a forged repeat may owe any number */
};

#define NUMBER(n) ((void *)(uintptr_t)(n))

static void require_ok(tkw_status status) {
    harness_require(status == TKW_OK, tkw_status_text(status));
}

/* ---- Callbacks ---- */

static void note_call(sample_game *game, const void *arg, uint64_t detail) {
    tkw_loop_info info;
    require_ok(tkw_loop_get_info(game->loop, &info));
    const uint64_t numbers[] = {(uintptr_t)arg,
                                detail,
                                info.steps,
                                info.frames,
                                tkwi_from_double(info.game_time),
                                tkwi_from_double(info.fraction)};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        game->world.checksum = tkwi_mix(game->world.checksum, numbers[i]);
    }
    game->world.calls++;
}

void sample_on_call(void *arg, const tkw_loop_call *call) {
    sample_game *const game = call->user;
    note_call(game, arg, call->missed << 3 | (uint64_t)call->ended);
    if (game->world.calls > MOST_CALLS) {
        (void)tkw_loop_cancel(call->loop, call->timer);
    }
}

tkw_ticks sample_on_plain_call(void *arg, const tkw_call *call) {
    sample_game *const game = call->user;
    note_call(game, arg, call->tick << 3 | (uint64_t)call->ended);
    return game->world.calls > MOST_CALLS ? TKW_STOP : TKW_CONTINUE;
}

/* A tickable is told nothing but its argument, so these have the game for theirs. */
void sample_on_round(void *arg, double value) {
    sample_game *const game = arg;
    note_call(game, NULL, tkwi_from_double(value) ^ tkwi_from_float(game->world.door));
}

static void on_other_round(void *arg, double value) {
    note_call(arg, NUMBER(1), tkwi_from_double(value));
}

static bool game_to_id(void *user, void *arg, uint64_t *id) {
    *id = 1;
    return arg == user;
}

static bool game_from_id(void *user, uint64_t id, void **arg) {
    *arg = user;
    return id == 1;
}

static bool door_to_id(void *user, void *arg, uint64_t *id) {
    *id = 2;
    return arg == &((sample_game *)user)->world.door;
}

static bool door_from_id(void *user, uint64_t id, void **arg) {
    *arg = &((sample_game *)user)->world.door;
    return id == 2;
}

static tkw_names *make_names(void) {
    tkw_names *const names = tkw_names_create();
    tkw_name_spec round = {.name = "round", .to_id = game_to_id, .from_id = game_from_id};
    require_ok(tkw_names_add_tickable(names, &round, sample_on_round));
    round.name = "other round";
    require_ok(tkw_names_add_tickable(names, &round, on_other_round));
    require_ok(tkw_names_add_loop(names, &(tkw_name_spec){.name = "call", .arg_is_number = true},
                                  sample_on_call));
    require_ok(tkw_names_add(
        names,
        &(tkw_name_spec){.name = "plain call", .fn = sample_on_plain_call, .arg_is_number = true}));
    require_ok(tkw_names_add_floats(
        names, &(tkw_name_spec){.name = "door", .to_id = door_to_id, .from_id = door_from_id}, 1));
    return names;
}

/* ---- The game ---- */

tkw_loop_config sample_config(void) {
    return (tkw_loop_config){.step_rate = 60,
                             .groups = 2,
                             .smoothing = 1.0 / 512,
                             .max_timers = 64,
                             .max_commands = 64,
                             .max_tickables = 16,
                             .max_dependencies = 16,
                             .max_lenses = 8};
}

void sample_open(sample_game *game, tkw_loop_config config) {
    config.user = game;
    *game = (sample_game){.loop = tkw_loop_create(&config), .names = make_names()};
    harness_require(game->loop != NULL, "a loop");
    game->actions = tkw_actions_create(tkw_loop_wheel(game->loop, TKW_STEPS),
                                       &(tkw_actions_config){.max_steps = 32});
    harness_require(game->actions != NULL, "an action store");
}

void sample_close(sample_game *game) {
    require_ok(tkw_actions_destroy(game->actions));
    require_ok(tkw_loop_destroy(game->loop));
    tkw_names_destroy(game->names);
}

void sample_play(sample_game *game, uint32_t frames) {
    for (uint32_t i = 0; i < frames; i++) {
        const uint64_t frame = tkw_now(tkw_loop_wheel(game->loop, TKW_FRAMES));
        const uint32_t length =
            frame % 13 == 12 ? 2900 : 1040 + (uint32_t)(frame % 1000 * 37 % 101);
        (void)tkw_loop_frame(game->loop, length / 65536.0); /* a forged clock may be at its end */
    }
}

static tkw_loop_timer set_timer(const sample_game *game, uint32_t number, tkw_loop_spec spec) {
    tkw_loop_timer timer;
    spec.fn = sample_on_call;
    spec.arg = NUMBER(number);
    require_ok(tkw_loop_set(game->loop, &spec, &timer));
    return timer;
}
#define SET(game, number, ...) set_timer(game, number, (tkw_loop_spec){__VA_ARGS__})

static tkw_tickable add_tickable(sample_game *game, tkw_tickable_spec spec) {
    tkw_tickable tickable;
    spec.arg = game;
    require_ok(tkw_tickable_add(game->loop, &spec, &tickable));
    return tickable;
}
#define ADD(game, ...) add_tickable(game, (tkw_tickable_spec){__VA_ARGS__})

static void add_unit(sample_game *game) {
    tkw_loop *const loop = game->loop;
    sample_world *const world = &game->world;
    world->unit =
        tkw_object_open(loop, &(tkw_object_spec){.on_end = sample_on_call, .arg = NUMBER(10)});
    world->casts = tkw_object_open(loop, &(tkw_object_spec){.parent = world->unit, .rate = {2, 3}});
    world->repeat = SET(game, 11, .clock = TKW_STEPS, .period = 7.5, .object = world->unit);
    SET(game, 12, .period = 0.125, .count = 100, .group = 1, .object = world->casts,
        .flags = TKW_NOTIFY_END);
    SET(game, 13, .clock = TKW_STEPS, .period = 0.375, .flags = TKW_IN_SECONDS,
        .object = world->casts);
    const tkw_spec plain = {.fn = sample_on_plain_call,
                            .arg = NUMBER(14),
                            .period = 70,
                            .scope = tkw_object_scope(loop, world->casts, TKW_GAME_TIME)};
    require_ok(tkw_set(tkw_loop_wheel(loop, TKW_GAME_TIME), &plain, &world->plain));
    require_ok(tkw_action_start(
        game->actions, tkw_action_ease(game->actions, &world->door, 90, 80, TKW_EASE_IN_OUT_SINE),
        &(tkw_action_spec){.scope = tkw_object_scope(loop, world->unit, TKW_STEPS)}));
    world->mover = ADD(game, .process_tick = sample_on_round, .object = world->unit);
    const tkw_tickable aim = ADD(game, .process_tick = on_other_round,
                                 .interpolate = sample_on_round, .object = world->casts);
    require_ok(tkw_tickable_order(loop, aim, world->mover));
}

void sample_populate(sample_game *game) {
    tkw_loop *const loop = game->loop;
    add_unit(game);
    const tkw_object doomed =
        tkw_object_open(loop, &(tkw_object_spec){.on_end = sample_on_call, .arg = NUMBER(20)});
    SET(game, 21, .delay = 100, .flags = TKW_NOTIFY_END, .object = doomed);
    SET(game, 22, .clock = TKW_REAL_TIME, .period = 1.0 / 256, .flags = TKW_ONCE_PER_FRAME);
    const tkw_loop_timer skipped = SET(game, 23, .clock = TKW_FRAMES, .period = 3, .group = 1);
    const tkw_loop_timer paused = SET(game, 24, .delay = 2);
    const tkw_tickable camera =
        ADD(game, .process_tick = on_other_round, .advance_time = sample_on_round);
    require_ok(tkw_tickable_order(loop, camera, game->world.mover));
    require_ok(tkw_tickable_set_ticking(loop, ADD(game, .interpolate = on_other_round, .group = 1),
                                        false));
    sample_play(game, 10);
    require_ok(tkw_loop_hold_scale(loop, 0.75, &(tkw_lens_spec){.ticks = 400}, NULL));
    require_ok(tkw_object_set_rate(loop, game->world.unit, (tkw_rate){7, 5}));
    require_ok(tkw_loop_pause(loop, paused));
    require_ok(tkw_loop_set_max_steps(loop, 3));
    sample_play(game, 10);
    require_ok(tkw_loop_begin(loop, 0.0625));
    require_ok(tkw_loop_stop_steps(loop, TKW_OWE_STEPS));
    require_ok(tkw_loop_end(loop));
    require_ok(tkw_loop_skip_frame(loop, skipped));
    require_ok(tkw_object_close(loop, doomed));
}

/* ---- Saves ---- */

uint64_t sample_hash(const sample_game *game) {
    uint64_t hash = 0;
    tkw_problem problem;
    harness_require(tkw_loop_hash(game->loop, game->names, &hash, &problem) == TKW_OK,
                    problem.text);
    return hash;
}

saved sample_save(const sample_game *game) {
    saved file = {0};
    tkw_problem problem;
    harness_require(tkw_loop_save(game->loop, game->names, saved_append, &file, &problem) == TKW_OK,
                    problem.text);
    return file;
}

saved sample_export(const sample_game *game, tkw_object object) {
    saved file = {0};
    tkw_problem problem;
    harness_require(
        tkw_object_export(game->loop, object, game->names, saved_append, &file, &problem) == TKW_OK,
        problem.text);
    return file;
}

static bool meddle_with_object(void *loop, tkw_object object, const tkw_object_info *info) {
    (void)tkw_object_set_rate(loop, object, (tkw_rate){info->timers + 1, 2});
    (void)(info->pauses != 0 ? tkw_object_resume : tkw_object_pause)(loop, object);
    return true;
}

static bool resume_timer(void *loop, tkw_loop_timer timer, const tkw_loop_timer_info *info) {
    (void)(info->own_pause ? tkw_loop_resume : tkw_loop_skip_frame)(loop, timer);
    return true;
}

bool sample_try_forgery(const unsigned char *bytes, size_t size) {
    saved file = {0};
    (void)saved_append(&file, bytes, size);
    saved_repair(file);
    sample_game game;
    sample_open(&game, sample_config());
    add_unit(&game);
    sample_play(&game, 2);
    const uint64_t before = sample_hash(&game);
    const bool accepted =
        tkw_loop_load(game.loop, game.names, file.bytes, size, NULL) == TKW_OK ||
        tkw_object_import(game.loop, game.names, file.bytes, size, NULL, NULL) == TKW_OK;
    harness_require(accepted || sample_hash(&game) == before, "a refusal to change nothing");
    for (int round = 0; accepted && round < 3; round++) {
        free(sample_save(&game).bytes);
        require_ok(tkw_loop_set_max_steps(game.loop, 0));
        sample_play(&game, 4);
        require_ok(tkw_loop_visit_objects(game.loop, meddle_with_object, game.loop));
        require_ok(tkw_loop_visit(game.loop, (tkw_object){0}, resume_timer, game.loop));
    }
    sample_close(&game);
    free(file.bytes);
    return accepted;
}
