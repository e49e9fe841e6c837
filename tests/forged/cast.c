#include "forged/cast.h"

#include "support/harness.h"

enum {
    MOST_CALLS = 400,
    HABITS = 16 /* most arguments ask for nothing */
};

cast_memory cast;

static uint32_t habit_of(const void *arg) {
    return (uint32_t)((uintptr_t)arg % HABITS);
}

static bool is_tired(void) {
    return ++cast.calls > MOST_CALLS;
}

/* ---- Callbacks ---- */

tkw_ticks cast_on_timer(void *arg, const tkw_call *call) {
    if (habit_of(arg) == 1) {
        (void)tkw_pause(call->wheel, call->timer);
    }
    return is_tired() ? TKW_STOP : habit_of(arg) == 2 ? 3 : TKW_CONTINUE;
}

void cast_on_loop_timer(void *arg, const tkw_loop_call *call) {
    if (is_tired()) {
        (void)tkw_loop_cancel(call->loop, call->timer);
    } else if (habit_of(arg) == 1) {
        (void)tkw_loop_pause(call->loop, call->timer);
    } else if (habit_of(arg) == 2) {
        (void)tkw_loop_set_period(call->loop, call->timer, 0.75);
    }
}

void cast_on_round(void *arg, double value) {
    (void)arg;
    harness_require(value >= 0, "a tickable's value to be a time or a fraction");
}

void cast_on_call(void *arg, const tkw_action_event *event) {
    if (is_tired()) {
        (void)tkw_action_cancel(event->actions, event->action);
    } else if (habit_of(arg) < 3) {
        (void)tkw_action_pause(event->actions, event->action);
    } else if (habit_of(arg) < 5 && event->actions == cast.store) {
        (void)tkw_action_append(event->actions, cast.victim,
                                tkw_action_call(event->actions, cast_on_call, NULL));
    }
}

tkw_yield cast_on_routine(void *arg, tkw_routine *routine) {
    tkw_actions *const store = routine->event.actions;
    if (is_tired() || routine->event.ended != TKW_END_NONE) {
        (void)tkw_action_cancel(store, routine->event.action);
        return tkw_yield_done();
    }
    const uint32_t stage = routine->resume_at % 4;
    routine->resume_at = TKW_LABEL(stage + 1);
    if (habit_of(arg) == 1) {
        (void)tkw_action_pause(store, routine->event.action);
    }
    return stage == 0   ? tkw_yield_action(cast.victim)
           : stage == 1 ? tkw_yield_ticks(habit_of(arg) % 4)
           : stage == 2 ? tkw_yield_action(tkw_action_delay(store, 3))
                        : tkw_yield_done();
}

void cast_on_lens(void *arg, const tkw_lens_event *event) {
    if (habit_of(arg) == 1) {
        (void)tkw_lens_finish(event->set, event->lens);
    }
}

static void pause_victim_if(bool wanted) {
    if (wanted) {
        (void)tkw_action_pause(cast.store, cast.victim);
    }
}

/* It cannot know how many components there are. */
void cast_get(void *arg, float *values) {
    values[0] = cast.floats[0];
    pause_victim_if(habit_of(arg) == 1);
}

void cast_set(void *arg, const float *values) {
    cast.floats[0] = values[0];
    pause_victim_if(habit_of(arg) == 2);
}

tkw_number cast_get_number(void *arg) {
    pause_victim_if(habit_of(arg) == 1);
    return (tkw_number){.integer = cast.large};
}

void cast_set_number(void *arg, tkw_number value) {
    cast.large = value.integer;
    pause_victim_if(habit_of(arg) == 2);
}

float cast_curve(void *arg, float t) {
    harness_require(t >= 0 && t <= 1, "a curve to be asked within its range");
    pause_victim_if(habit_of(arg) == 3);
    return t * t;
}

/* ---- Names ---- */

/* By their numbers in a file. The targets go by a property's type, and then its components. */
enum {
    TIMER = 1,
    LOOP_TIMER,
    ROUND,
    CALL,
    ROUTINE,
    LENS,
    GET,
    SET,
    GET_NUMBER,
    SET_NUMBER,
    CURVE,
    TARGETS,
    FLOATS = TARGETS + 3,
    NAMES = FLOATS + TKW_ACTION_MAX_COMPONENTS
};

static const char *const texts[NAMES] = {
    "",      "timer",   "loop timer", "round",      "call",    "routine", "lens",
    "get",   "set",     "get number", "set number", "curve",   "double",  "int32",
    "int64", "1 float", "2 floats",   "3 floats",   "4 floats"};

#define NAME_TARGET(member)                                                                        \
    static bool member##_to_id(void *user, void *target, uint64_t *id) {                           \
        (void)user;                                                                                \
        *id = 0;                                                                                   \
        return target == &cast.member;                                                             \
    }                                                                                              \
    static bool member##_from_id(void *user, uint64_t id, void **target) {                         \
        (void)user;                                                                                \
        *target = &cast.member;                                                                    \
        return id < FORGED_ROWS;                                                                   \
    }

NAME_TARGET(floats)
NAME_TARGET(real)
NAME_TARGET(small)
NAME_TARGET(large)

#define SPEC(number, ...) (&(tkw_name_spec){.name = texts[number], __VA_ARGS__})
#define NUMBERED(number) SPEC(number, .arg_is_number = true)
#define TARGET(number, member) SPEC(number, .to_id = member##_to_id, .from_id = member##_from_id)

const tkw_names *cast_names(void) {
    static tkw_names *names;
    if (names != NULL) {
        return names;
    }
    names = tkw_names_create();
    const tkw_status statuses[] = {
        tkw_names_add(names, SPEC(TIMER, .fn = cast_on_timer, .arg_is_number = true)),
        tkw_names_add_loop(names, NUMBERED(LOOP_TIMER), cast_on_loop_timer),
        tkw_names_add_tickable(names, NUMBERED(ROUND), cast_on_round),
        tkw_names_add_action(names, NUMBERED(CALL), cast_on_call),
        tkw_names_add_routine(names, NUMBERED(ROUTINE), cast_on_routine),
        tkw_names_add_lens(names, NUMBERED(LENS), cast_on_lens),
        tkw_names_add_getter(names, NUMBERED(GET), cast_get),
        tkw_names_add_setter(names, NUMBERED(SET), cast_set),
        tkw_names_add_number_getter(names, NUMBERED(GET_NUMBER), cast_get_number),
        tkw_names_add_number_setter(names, NUMBERED(SET_NUMBER), cast_set_number),
        tkw_names_add_curve(names, NUMBERED(CURVE), cast_curve),
        tkw_names_add_number(names, TARGET(TARGETS, real), TKW_NUMBER_DOUBLE),
        tkw_names_add_number(names, TARGET(TARGETS + 1, small), TKW_NUMBER_INT32),
        tkw_names_add_number(names, TARGET(TARGETS + 2, large), TKW_NUMBER_INT64),
        tkw_names_add_floats(names, TARGET(FLOATS, floats), 1),
        tkw_names_add_floats(names, TARGET(FLOATS + 1, floats), 2),
        tkw_names_add_floats(names, TARGET(FLOATS + 2, floats), 3),
        tkw_names_add_floats(names, TARGET(FLOATS + 3, floats), 4)};
    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        harness_require(statuses[i] == TKW_OK, texts[i + 1]);
    }
    return names;
}

static uint64_t name_in_property(const forged_section *section, uint32_t row, const char *field) {
    const uint64_t type = forgery_get(section, row, "type");
    const bool is_floats = type >= FLOATS - TARGETS;
    if (strcmp(field, "target") == 0) {
        return is_floats ? FLOATS + (forgery_get(section, row, "components") - 1) % 4
                         : TARGETS + type;
    }
    return strcmp(field, "curve") == 0    ? CURVE
           : strcmp(field, "getter") == 0 ? (is_floats ? GET : GET_NUMBER)
                                          : (is_floats ? SET : SET_NUMBER);
}

static uint64_t name_in(const forgery *forged, const forged_section *section, uint32_t row,
                        const char *field) {
    const char *const name = section->name;
    if (strcmp(name, "timers") == 0 || strcmp(name, "scopes") == 0) {
        return forged->content >= TKWI_LOOP_SAVE && section->part == 1 ? LOOP_TIMER : TIMER;
    }
    if (strcmp(name, "actions") == 0 || strcmp(name, "steps") == 0) {
        return forgery_get(section, row, "kind") == 2 ? ROUTINE : CALL;
    }
    return strcmp(name, "properties") == 0  ? name_in_property(section, row, field)
           : strcmp(name, "tickables") == 0 ? ROUND
                                            : LENS;
}

void cast_rename(forgery *forged) {
    forged_section *const names = forgery_add_section(forged, 0, "names");
    forged_field *const text = forgery_add_field(names, "text", TKWI_FIELD_BYTES);
    if (text == NULL) {
        return;
    }
    saved_free(&names->tail);
    for (names->rows = 0; names->rows + 1 < NAMES; names->rows++) {
        text->values[names->rows + 1] = strlen(texts[names->rows + 1]);
        (void)saved_append(&names->tail, texts[names->rows + 1], strlen(texts[names->rows + 1]));
    }
    for (uint32_t i = 0; i < forged->section_count; i++) {
        const forged_section *const section = &forged->sections[i];
        for (uint32_t at = 0; at < section->field_count; at++) {
            forged_field *const field = section->fields[at];
            for (uint32_t row = 1; field->type == TKWI_FIELD_NAME && row <= section->rows; row++) {
                field->values[row] =
                    field->values[row] != 0 ? name_in(forged, section, row, field->name) : 0;
            }
        }
    }
}
