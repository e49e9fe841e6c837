#include "action/sections.h"

_Static_assert(STEP_DELAY == 0 && STEP_CALL == 1 && STEP_ROUTINE == 2 && STEP_PROPERTY == 3 &&
                   STEP_SEQUENCE == 4 && STEP_PARALLEL == 5 && STEP_REPEAT == 6 &&
                   STEP_FOREVER == 7 && PHASE_IDLE == 0 && PHASE_BEGUN == 1 && PHASE_RUNNING == 2 &&
                   VALUE_FLOATS == 3 && WRITE_NOT_BEGUN == 0 && WRITE_HAS_CURVE == 1 &&
                   WRITE_HAS_READ == 2,
               "these numbers are in saves");

static const tkwi_field run_fields[] = {{"timer", TKWI_FIELD_TIMER, 0},
                                        {"name", TKWI_FIELD_NAME, 0},
                                        {"argument", TKWI_FIELD_ID, 0},
                                        {"once_per_advance", TKWI_FIELD_NUMBER, 1},
                                        {"next_call", TKWI_FIELD_NUMBER, TKW_MAX_DELAY + 1},
                                        {"held", TKWI_FIELD_NUMBER, 1},
                                        {"done", TKWI_FIELD_NUMBER, 1},
                                        {"may_be_deferred", TKWI_FIELD_NUMBER, 1},
                                        {"deferred", TKWI_FIELD_NUMBER, 1},
                                        {"finishing", TKWI_FIELD_NUMBER, 1},
                                        {"notice", TKWI_FIELD_NUMBER, UINT32_MAX}};

static const tkwi_field step_fields[] = {{"key", TKWI_FIELD_KEY, 0},
                                         {"parent", TKWI_FIELD_NUMBER, UINT32_MAX},
                                         {"kind", TKWI_FIELD_NUMBER, STEP_FOREVER},
                                         {"progress", TKWI_FIELD_NUMBER, PHASE_RUNNING + 1},
                                         {"wake", TKWI_FIELD_SIGNED, TKW_MAX_TICK},
                                         {"turn", TKWI_FIELD_NUMBER, TURN_PASSED},
                                         {"amount", TKWI_FIELD_NUMBER, TKW_MAX_DELAY},
                                         {"rounds_left", TKWI_FIELD_NUMBER, UINT32_MAX},
                                         {"round_began", TKWI_FIELD_SIGNED, TKW_MAX_TICK},
                                         {"name", TKWI_FIELD_NAME, 0},
                                         {"argument", TKWI_FIELD_ID, 0}};

static const tkwi_field routine_fields[] = {{"label", TKWI_FIELD_NUMBER, UINT32_C(1) << 31},
                                            {"status", TKWI_FIELD_NUMBER, TKW_BUSY},
                                            {"awaited", TKWI_FIELD_NUMBER, TKW_END_DESTROYED},
                                            {"chain", TKWI_FIELD_NUMBER, TKW_ACTION_MAX_CHAIN + 1},
                                            {"awaits", TKWI_FIELD_NUMBER, UINT32_MAX},
                                            {"lost_wait", TKWI_FIELD_NUMBER, 1}};

static const tkwi_field property_fields[PROPERTIES_FIELDS] = {
    {"type", TKWI_FIELD_NUMBER, VALUE_FLOATS},
    {"components", TKWI_FIELD_NUMBER, TKW_ACTION_MAX_COMPONENTS},
    {"easing", TKWI_FIELD_NUMBER, TKW_EASE_IN_OUT_BOUNCE},
    {"relative", TKWI_FIELD_NUMBER, 1},
    {"target", TKWI_FIELD_NAME, 0},
    {"target_id", TKWI_FIELD_ID, 0},
    {"getter", TKWI_FIELD_NAME, 0},
    {"getter_argument", TKWI_FIELD_ID, 0},
    {"setter", TKWI_FIELD_NAME, 0},
    {"setter_argument", TKWI_FIELD_ID, 0},
    {"curve", TKWI_FIELD_NAME, 0},
    {"curve_argument", TKWI_FIELD_ID, 0},
    {"began", TKWI_FIELD_SIGNED, 4 * TKW_MAX_DELAY},
    {"stage", TKWI_FIELD_NUMBER, WRITE_HAS_READ},
    {"curve_answer", TKWI_FIELD_FLOAT, 0},
    {"progress_made", TKWI_FIELD_DOUBLE, 0},
    {"skipped_rounds", TKWI_FIELD_NUMBER, 0},
    {"to_integer", TKWI_FIELD_SIGNED, 0},
    {"from_integer", TKWI_FIELD_SIGNED, 0},
    {"to_double", TKWI_FIELD_DOUBLE, 0},
    {"from_double", TKWI_FIELD_DOUBLE, 0},
    {"to_0", TKWI_FIELD_FLOAT, 0},
    {"to_1", TKWI_FIELD_FLOAT, 0},
    {"to_2", TKWI_FIELD_FLOAT, 0},
    {"to_3", TKWI_FIELD_FLOAT, 0},
    {"from_0", TKWI_FIELD_FLOAT, 0},
    {"from_1", TKWI_FIELD_FLOAT, 0},
    {"from_2", TKWI_FIELD_FLOAT, 0},
    {"from_3", TKWI_FIELD_FLOAT, 0}};

const tkwi_schema tkwi_action_runs_schema = TKWI_SCHEMA("actions", run_fields);
const tkwi_schema tkwi_action_steps_schema = TKWI_SCHEMA("steps", step_fields);
const tkwi_schema tkwi_action_routines_schema = TKWI_SCHEMA("routines", routine_fields);
const tkwi_schema tkwi_action_properties_schema = TKWI_SCHEMA("properties", property_fields);

/* The rounds that a repeat may run within one tick. A finish runs all that make calls, and three of
 * those that it can skip. */
static uint64_t rounds_at_once(const tree_work *body, uint64_t rounds, bool is_finishing) {
    if (!body->takes_time || (is_finishing && body->makes_calls)) {
        return rounds;
    }
    return tkwi_min(rounds, is_finishing ? 3 : 1);
}

bool tkwi_action_close_work(tree_work *work, step_kind kind, uint64_t amount, bool is_finishing) {
    if (kind == STEP_REPEAT) {
        work->steps *= rounds_at_once(work, amount, is_finishing);
        work->takes_time &= amount != 0;
    } else if (kind == STEP_ROUTINE) {
        work->takes_time = false; /* what it awaits now says nothing of its next round */
    } else {
        work->takes_time |= amount != 0 || kind == STEP_FOREVER;
    }
    work->makes_calls |= kind == STEP_CALL || kind == STEP_ROUTINE || kind == STEP_FOREVER;
    work->steps++;
    work->size++;
    return work->steps <= MOST_EXTRA_STEPS_AT_ONCE + work->size;
}

void tkwi_action_add_work(tree_work *parent, const tree_work *child) {
    parent->steps += child->steps;
    parent->size += child->size;
    parent->takes_time |= child->takes_time;
    parent->makes_calls |= child->makes_calls;
}
