#include "action/stage.h"

#include <stdlib.h>
#include <string.h>

#include "support/harness.h"

enum {
    MOST_NUMBERS = 128
};

/* Each callback's argument is one of these. */
typedef struct {
    action_stage *stage;
} stage_part;

typedef struct {
    action_stage stage;
    stage_part parts[MOST_NUMBERS];
} whole_stage;

static stage_part *part_of(action_stage *stage, uint64_t number) {
    return &((whole_stage *)(void *)stage)->parts[number];
}

static uint32_t number_of(const stage_part *part) {
    return (uint32_t)(part - part_of(part->stage, 0));
}

static void trace(stage_world *world, uint64_t value) {
    world->trace = (world->trace ^ value) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    world->trace ^= world->trace >> 31;
}

static void on_call(void *arg, const tkw_action_event *event) {
    const stage_part *part = arg;
    trace(&part->stage->world, number_of(part) * 8 + (uint32_t)event->ended);
    if (number_of(part) == STAGE_PAUSES) {
        tkw_action_pause(event->actions, event->action);
    } else if (number_of(part) == STAGE_APPENDS) {
        tkw_action_append(event->actions, part->stage->world.passed, stage_call(part->stage, 11));
    }
}

static tkw_yield on_routine(void *arg, tkw_routine *routine) {
    const stage_part *part = arg;
    stage_world *world = &part->stage->world;
    trace(world, number_of(part) * 512 + (uint32_t)routine->status * 64 +
                     (uint32_t)routine->awaited * 8 + (uint32_t)routine->event.ended);
    TKW_ROUTINE_BEGIN(routine);
    if (number_of(part) == 0) {
        TKW_AWAIT_AT(routine, 0, world->watched);
    }
    for (world->laps = 0; world->laps < 3; world->laps++) {
        TKW_AWAIT_AT(routine, 1,
                     tkw_action_ease_int64(routine->event.actions, &world->gold,
                                           world->gold % 100000 + 1000, 9, TKW_EASE_OUT_CUBIC));
        TKW_WAIT_AT(routine, 2, 4);
    }
    TKW_ROUTINE_END(routine);
}

static void get_volume(void *part, float *values) {
    values[0] = ((const stage_part *)part)->stage->world.volume;
}

static void set_volume(void *part, const float *values) {
    ((const stage_part *)part)->stage->world.volume = values[0];
}

static tkw_number get_level(void *part) {
    return (tkw_number){.integer = ((const stage_part *)part)->stage->world.level};
}

static void set_level(void *part, tkw_number value) {
    ((const stage_part *)part)->stage->world.level = value.integer;
}

/* It pauses a tree in the middle of a write. */
static float pausing_curve(void *arg, float t) {
    const action_stage *stage = ((const stage_part *)arg)->stage;
    harness_require(t > 0 && t < 1, "a curve that is asked within its range");
    if (t == 0.25F) {
        tkw_action_pause(stage->actions, stage->world.held);
    }
    return t / 2;
}

/* ---- Names ---- */

static bool part_to_id(void *stage, void *part, uint64_t *id) {
    (void)stage;
    *id = number_of(part);
    return true;
}

static bool part_from_id(void *stage, uint64_t id, void **part) {
    *part = id < MOST_NUMBERS ? part_of(stage, id) : NULL;
    return *part != NULL;
}

#define NAME_VALUE(field)                                                                          \
    static bool field##_to_id(void *stage, void *value, uint64_t *id) {                            \
        *id = 0;                                                                                   \
        return value == &((action_stage *)stage)->world.field;                                     \
    }                                                                                              \
    static bool field##_from_id(void *stage, uint64_t id, void **value) {                          \
        *value = &((action_stage *)stage)->world.field;                                            \
        return id == 0;                                                                            \
    }

NAME_VALUE(light)
NAME_VALUE(position)
NAME_VALUE(angle)
NAME_VALUE(score)
NAME_VALUE(gold)

#define SPEC_OF(text, stem)                                                                        \
    (&(tkw_name_spec){.name = (text), .to_id = stem##_to_id, .from_id = stem##_from_id})

static tkw_names *make_names(void) {
    tkw_names *names = tkw_names_create();
    assert_ok(tkw_names_add_action(names, SPEC_OF("call", part), on_call));
    assert_ok(tkw_names_add_routine(names, SPEC_OF("routine", part), on_routine));
    assert_ok(tkw_names_add_getter(names, SPEC_OF("get_volume", part), get_volume));
    assert_ok(tkw_names_add_setter(names, SPEC_OF("set_volume", part), set_volume));
    assert_ok(tkw_names_add_number_getter(names, SPEC_OF("get_level", part), get_level));
    assert_ok(tkw_names_add_number_setter(names, SPEC_OF("set_level", part), set_level));
    assert_ok(tkw_names_add_curve(names, SPEC_OF("curve", part), pausing_curve));
    assert_ok(tkw_names_add_floats(names, SPEC_OF("light", light), 1));
    assert_ok(tkw_names_add_floats(names, SPEC_OF("position", position), 2));
    assert_ok(tkw_names_add_number(names, SPEC_OF("angle", angle), TKW_NUMBER_DOUBLE));
    assert_ok(tkw_names_add_number(names, SPEC_OF("score", score), TKW_NUMBER_INT32));
    assert_ok(tkw_names_add_number(names, SPEC_OF("gold", gold), TKW_NUMBER_INT64));
    return names;
}

action_stage *stage_create(void) {
    whole_stage *whole = harness_calloc(1, sizeof *whole);
    action_stage *stage = &whole->stage;
    for (uint32_t i = 0; i < MOST_NUMBERS; i++) {
        whole->parts[i].stage = stage;
    }
    stage->wheel = tkw_create(&(tkw_config){.max_timers = 128, .user = stage});
    stage->actions = tkw_actions_create(
        stage->wheel, &(tkw_actions_config){.max_actions = 32, .max_steps = STAGE_STEPS});
    stage->names = make_names();
    assert_non_null(stage->actions);
    return stage;
}

void stage_destroy(action_stage *stage) {
    assert_ok(tkw_actions_destroy(stage->actions));
    assert_ok(tkw_destroy(stage->wheel));
    tkw_names_destroy(stage->names);
    free(stage);
}

/* ---- The play ---- */

tkw_action stage_call(action_stage *stage, uint32_t number) {
    return tkw_action_call(stage->actions, on_call, part_of(stage, number));
}

tkw_action stage_routine(action_stage *stage, uint32_t number) {
    return tkw_action_routine(stage->actions, on_routine, part_of(stage, number));
}

static tkw_action play(action_stage *stage, tkw_action tree, tkw_scope scope, uint64_t flags) {
    const tkw_action_spec spec = {
        .on_finish = on_call, .arg = part_of(stage, 50), .scope = scope, .flags = flags};
    assert_ok(tkw_action_start(stage->actions, tree, &spec));
    return tree;
}

static void play_in_unit(action_stage *stage) {
    tkw_actions *a = stage->actions;
    stage_world *world = &stage->world;
    const tkw_property_spec walk = {
        .values = world->position, .components = 2, .to = {3, -7}, .ticks = 11};
    world->unit = tkw_scope_open(stage->wheel, &(tkw_scope_spec){.rate = {2, 3}});
    world->part = TKW_PARALLEL(a, tkw_action_relative(a, tkw_action_property(a, &walk)),
                               stage_call(stage, 1));
    world->watched =
        play(stage, TKW_SEQUENCE(a, tkw_action_repeat(a, 3, world->part), stage_call(stage, 2)),
             world->unit, 0);
    play(stage, stage_routine(stage, 0), world->unit, 0);
}

void stage_begin_play(action_stage *stage) {
    tkw_actions *a = stage->actions;
    stage_world *world = &stage->world;
    const tkw_scope none = {0};
    const tkw_property_spec fade = {.get = get_volume,
                                    .set = set_volume,
                                    .to = {5},
                                    .ticks = 16,
                                    .curve = pausing_curve,
                                    .arg = part_of(stage, 3)};
    const tkw_number_spec climb = {.type = TKW_NUMBER_INT64,
                                   .get = get_level,
                                   .set = set_level,
                                   .to = {.integer = -999},
                                   .ticks = 30,
                                   .arg = part_of(stage, 4)};
    play_in_unit(stage);
    play(stage,
         tkw_action_forever(
             a, TKW_SEQUENCE(a, tkw_action_ease(a, &world->light, 1, 13, TKW_EASE_IN_EXPO),
                             tkw_action_ease(a, &world->light, 0, 5, TKW_EASE_OUT_BACK))),
         none, 0);
    const tkw_action turn = tkw_action_ease_double(a, &world->angle, 360, 1, TKW_EASE_LINEAR);
    play(stage,
         TKW_PARALLEL(a, tkw_action_forever(a, tkw_action_relative(a, turn)),
                      TKW_SEQUENCE(a, tkw_action_delay(a, 2), stage_call(stage, STAGE_PAUSES))),
         none, TKW_ONCE_PER_ADVANCE);
    play(stage, stage_call(stage, STAGE_PAUSES), none, 0);
    world->passed = TKW_PARALLEL(a, tkw_action_delay(a, 50));
    play(stage,
         TKW_PARALLEL(a, world->passed,
                      TKW_SEQUENCE(a, stage_call(stage, STAGE_APPENDS),
                                   stage_call(stage, STAGE_PAUSES), stage_call(stage, 12))),
         none, 0);
    world->held = play(stage,
                       TKW_PARALLEL(a, tkw_action_relative(a, tkw_action_number(a, &climb)),
                                    tkw_action_property(a, &fade), stage_routine(stage, 5)),
                       none, 0);
    world->draft = TKW_SEQUENCE(a, tkw_action_delay(a, 2), stage_call(stage, 6));
    (void)tkw_action_ease_double(a, &world->angle, 1, 2, TKW_EASE_IN_SINE);
    const tkw_action cancelled = play(stage, stage_routine(stage, 7), none, 0);
    world->finished = play(
        stage,
        TKW_SEQUENCE(a, tkw_action_ease_int32(a, &world->score, 0x02000003, 99, TKW_EASE_LINEAR),
                     stage_call(stage, 8)),
        none, 0);
    assert_ok(tkw_advance(stage->wheel, 7));
    play(stage, stage_call(stage, 9), none, 0);
    const tkw_action late = play(stage, TKW_PARALLEL(a, stage_call(stage, 13)), none, 0);
    assert_ok(tkw_action_append(a, late, tkw_action_delay(a, 1)));
    assert_ok(tkw_action_finish(a, world->finished));
    assert_ok(tkw_action_cancel(a, cancelled));
}

static void trace_values(stage_world *world) {
    const float floats[] = {world->light, world->position[0], world->position[1], world->volume};
    uint32_t bits[COUNT_OF(floats)];
    uint64_t angle = 0;
    memcpy(bits, floats, sizeof bits);
    memcpy(&angle, &world->angle, sizeof angle);
    for (size_t i = 0; i < COUNT_OF(bits); i++) {
        trace(world, bits[i]);
    }
    trace(world, angle);
    trace(world, (uint64_t)world->score ^ (uint64_t)world->gold << 32);
    trace(world, (uint64_t)world->level);
}

static bool resume_action_timer(void *wheel, tkw_timer timer, const tkw_info *info) {
    (void)info;
    assert_ok(tkw_resume(wheel, timer));
    return true;
}

void stage_resume_all(const action_stage *stage) {
    assert_ok(tkw_visit(stage->wheel, (tkw_scope){0}, resume_action_timer, stage->wheel));
}

uint64_t stage_play_on(action_stage *stage, uint32_t ticks) {
    stage_world *world = &stage->world;
    for (uint32_t i = 0; i < ticks; i++) {
        const tkw_ticks now = tkw_now(stage->wheel);
        if (now == 10) {
            stage_resume_all(stage);
            trace(world, tkw_action_start(stage->actions, world->draft, NULL));
            trace(world, tkw_action_append(stage->actions, world->part, stage_call(stage, 10)));
        }
        assert_ok(tkw_tick(stage->wheel));
        trace_values(world);
    }
    return world->trace;
}

bool stage_write(void *arg, const void *bytes, size_t size) {
    stage_file *file = arg;
    if (size > sizeof file->bytes - file->size) {
        return false;
    }
    memcpy(file->bytes + file->size, bytes, size);
    file->size += size;
    return true;
}

stage_file *stage_save(const action_stage *stage) {
    stage_file *file = harness_calloc(1, sizeof *file);
    tkw_problem problem = {0};
    const tkw_status status = tkw_save(stage->wheel, stage->names, stage_write, file, &problem);
    assert_string_equal(problem.text, "");
    assert_ok(status);
    return file;
}

uint64_t stage_hash(const action_stage *stage) {
    uint64_t hash = 0;
    assert_ok(tkw_hash(stage->wheel, stage->names, &hash, NULL));
    return hash;
}
