/* Checks a store's part of a save, which may be forged, for all that the walk relies on. Each
 * function gives false once it has noted a fault that stops the load. */
#include "action/loading.h"

#define BEGUN (PHASE_BEGUN + 1)
#define RUNNING (PHASE_RUNNING + 1)

static bool require(const tkwi_loading *loading, bool holds, const char *what) {
    return holds || tkwi_malformed(loading->job, what);
}

static uint64_t progress_in(const checked_store *store, uint32_t row) {
    return tkwi_get(&store->steps, row, STEPS_PROGRESS);
}

static bool check_run(tkwi_loading *loading, checked_store *store, uint32_t row) {
    const tkwi_input *const runs = &store->runs;
    const tkwi_input *const timers = &loading->view->timers;
    const uint64_t notice = tkwi_get(runs, row, RUNS_NOTICE);
    const bool is_finishing = tkwi_get(runs, row, RUNS_FINISHING) != 0;
    const bool is_held = tkwi_get(runs, row, RUNS_HELD) != 0;
    if (!tkwi_claim_timer(loading, tkwi_get(runs, row, RUNS_TIMER)) ||
        (notice != 0 && !tkwi_claim_notice(loading, notice))) {
        return false;
    }
    const uint32_t timer = (uint32_t)tkwi_get(runs, row, RUNS_TIMER);
    checked_run *const run = &store->checked_runs[row];
    run->has_ended = tkwi_get(timers, timer, TKWI_TIMERS_ENDED) != 0;
    run->on_finish = tkwi_read_callback(loading, TKWI_NAME_ACTION, runs, row, RUNS_NAME);
    return require(loading,
                   run->has_ended ||
                       (tkwi_get(timers, timer, TKWI_TIMERS_FLAGS) == TKW_NOTIFY_END &&
                        tkwi_get(timers, timer, TKWI_TIMERS_PERIOD) == 0 &&
                        tkwi_get(timers, timer, TKWI_TIMERS_CALLS_LEFT) == 0),
                   "an action's timer has a period, a count or other flags") &&
           require(loading, (notice != 0) == (is_finishing && !loading->is_import),
                   "an action's finish and its notice disagree") &&
           require(loading,
                   is_held ? (tkwi_get(runs, row, RUNS_NEXT_CALL) |
                              tkwi_get(runs, row, RUNS_MAY_BE_DEFERRED) |
                              tkwi_get(runs, row, RUNS_DEFERRED)) == 0
                           : tkwi_get(runs, row, RUNS_DONE) == 0,
                   "an action is both held in a call and past it");
}

value_path tkwi_action_read_path(const tkwi_input *properties, uint32_t row) {
    value_path path = {.type = (uint8_t)tkwi_get(properties, row, PROPERTIES_TYPE),
                       .components = (uint8_t)tkwi_get(properties, row, PROPERTIES_COMPONENTS),
                       .easing = (uint8_t)tkwi_get(properties, row, PROPERTIES_EASING),
                       .is_relative = tkwi_get(properties, row, PROPERTIES_RELATIVE) != 0};
    const double made = tkwi_to_double(tkwi_get(properties, row, PROPERTIES_MADE));
    if (path.type == VALUE_FLOATS) {
        path.floats_made = (float)made;
        for (size_t i = 0; i < path.components; i++) {
            path.to.floats[i] = tkwi_to_float(tkwi_get(properties, row, PROPERTIES_TO_FLOATS + i));
            path.from.floats[i] =
                tkwi_to_float(tkwi_get(properties, row, PROPERTIES_FROM_FLOATS + i));
        }
        return path;
    }
    path.from.made = made;
    if (path.type == TKW_NUMBER_DOUBLE) {
        path.to.number.real = tkwi_to_double(tkwi_get(properties, row, PROPERTIES_TO_DOUBLE));
        path.from.number.real = tkwi_to_double(tkwi_get(properties, row, PROPERTIES_FROM_DOUBLE));
    } else {
        path.to.number.integer = signed_in(properties, row, PROPERTIES_TO_INTEGER);
        path.from.number.integer = signed_in(properties, row, PROPERTIES_FROM_INTEGER);
    }
    return path;
}

static bool look_up_property(tkwi_loading *loading, const tkwi_input *in, const value_path *path,
                             checked_step *step) {
    const uint32_t row = step->detail;
    const bool is_floats = path->type == VALUE_FLOATS;
    const bool is_direct = tkwi_get(in, row, PROPERTIES_TARGET) != 0;
    if (!require(loading,
                 (tkwi_get(in, row, PROPERTIES_GETTER) == 0) == is_direct &&
                     (tkwi_get(in, row, PROPERTIES_SETTER) == 0) == is_direct,
                 "a property has neither just a target nor just a getter and a setter")) {
        return false;
    }
    const tkwi_callback target =
        tkwi_read_callback(loading, TKWI_NAME_TARGET, in, row, PROPERTIES_TARGET);
    const tkwi_callback getter =
        tkwi_read_callback(loading, is_floats ? TKWI_NAME_GETTER : TKWI_NAME_NUMBER_GETTER, in, row,
                           PROPERTIES_GETTER);
    const tkwi_callback curve =
        tkwi_read_callback(loading, TKWI_NAME_CURVE, in, row, PROPERTIES_CURVE);
    step->callback =
        tkwi_read_callback(loading, is_floats ? TKWI_NAME_SETTER : TKWI_NAME_NUMBER_SETTER, in, row,
                           PROPERTIES_SETTER);
    step->callback.arg = is_direct ? curve.arg : step->callback.arg;
    step->target = target.arg;
    step->getter = getter.fn;
    step->curve = curve.fn;
    if (is_direct &&
        (target.fn != target_shape(path->type, path->components) || target.arg == NULL)) {
        tkwi_fail(loading->job, TKW_UNNAMED,
                  "A property's target is null here, or has another type or size.");
    } else if ((getter.fn != 0 && getter.arg != step->callback.arg) ||
               (curve.fn != 0 && curve.arg != step->callback.arg)) {
        tkwi_fail(loading->job, TKW_UNNAMED,
                  "The names of a property's callbacks give them different arguments.");
    }
    return true;
}

/* A curve is asked only for a fraction between 0 and 1. */
static bool check_property(tkwi_loading *loading, checked_store *store, uint32_t row) {
    const tkwi_input *const in = &store->properties;
    checked_step *const step = &store->checked_steps[row];
    const value_path path = tkwi_action_read_path(in, step->detail);
    const int64_t ticks = (int64_t)tkwi_get(&store->steps, row, STEPS_AMOUNT);
    const int64_t began = signed_in(in, step->detail, PROPERTIES_BEGAN);
    const int64_t wake = signed_in(&store->steps, row, STEPS_WAKE);
    const bool is_in_time =
        began <= 0 && (wake == 0 ? began < 0 || ticks == 0 : wake <= began + ticks);
    return require(loading,
                   path.components != 0 && (path.type == VALUE_FLOATS || path.components == 1) &&
                       tkwi_value_target_is_in_range(&path),
                   "a property's value is out of range") &&
           require(loading,
                   progress_in(store, row) == RUNNING
                       ? is_in_time
                       : tkwi_get(in, step->detail, PROPERTIES_STAGE) == WRITE_NOT_BEGUN,
                   "a property is outside its time") &&
           look_up_property(loading, in, &path, step);
}

static bool check_routine(const tkwi_loading *loading, const checked_store *store, uint32_t row) {
    const checked_step *const step = &store->checked_steps[row];
    const uint64_t awaits = tkwi_get(&store->routines, step->detail, ROUTINES_AWAITS);
    const bool has_lost_wait = tkwi_get(&store->routines, step->detail, ROUTINES_LOST_WAIT) != 0;
    return require(loading,
                   !awaits_a_run(store, row) ||
                       (progress_in(store, row) == RUNNING && awaits <= store->runs.rows &&
                        awaits != step->run && !(awaits != 0 && has_lost_wait) &&
                        tkwi_get(&store->steps, row, STEPS_TURN) == TURN_AS_USUAL),
                   "a routine waits for an action that it cannot");
}

static bool check_own_fields(tkwi_loading *loading, checked_store *store, uint32_t row) {
    const tkwi_input *const in = &store->steps;
    const step_kind kind = kind_in(store, row);
    const uint64_t amount = tkwi_get(in, row, STEPS_AMOUNT);
    const bool has_callback = kind == STEP_CALL || kind == STEP_ROUTINE;
    const bool is_timed = kind == STEP_DELAY || kind == STEP_PROPERTY;
    if (!require(loading, (tkwi_get(in, row, STEPS_NAME) != 0) == has_callback,
                 "a step lacks its callback, or cannot have one") ||
        !require(loading,
                 (is_timed || amount <= (kind == STEP_REPEAT ? UINT32_MAX : 0)) &&
                     tkwi_get(in, row, STEPS_ROUNDS_LEFT) <= amount &&
                     signed_in(in, row, STEPS_ROUND_BEGAN) >= LONG_AGO &&
                     signed_in(in, row, STEPS_WAKE) >=
                         (progress_in(store, row) == BEGUN ? LONG_AGO : 0),
                 "a step's ticks or rounds are out of range")) {
        return false;
    }
    if (has_callback) {
        store->checked_steps[row].callback = tkwi_read_callback(
            loading, kind == STEP_CALL ? TKWI_NAME_ACTION : TKWI_NAME_ROUTINE, in, row, STEPS_NAME);
    }
    if (kind == STEP_ROUTINE) {
        return check_routine(loading, store, row);
    }
    return kind != STEP_PROPERTY || check_property(loading, store, row);
}

/* A live run's root is reached, and any other step only through a running parent. A run that has
 * ended keeps only which routines are owed a last call. */
static bool check_progress(const tkwi_loading *loading, checked_store *store, uint32_t row) {
    const uint32_t parent = (uint32_t)tkwi_get(&store->steps, row, STEPS_PARENT);
    const uint32_t run = store->checked_steps[row].run;
    const uint64_t progress = progress_in(store, row);
    if (run == 0 || store->checked_runs[run].has_ended) {
        return require(loading,
                       (progress == STEP_NOT_REACHED ||
                        (run != 0 && progress == RUNNING && kind_in(store, row) == STEP_ROUTINE)) &&
                           tkwi_get(&store->steps, row, STEPS_WAKE) == 0,
                       "a step runs in an action that does not");
    }
    store->checked_steps[parent].reached_children += progress != STEP_NOT_REACHED ? 1 : 0;
    return require(loading,
                   progress == STEP_NOT_REACHED
                       ? parent != 0
                       : parent == 0 || progress_in(store, parent) == RUNNING,
                   "a step runs without its parent");
}

/* Trees follow each other, the started ones first. */
static bool check_steps_downward(tkwi_loading *loading, checked_store *store) {
    uint32_t trees = 0;
    uint32_t root = 0;
    uint32_t routines = 0;
    uint32_t properties = 0;
    for (uint32_t row = 1; row <= store->steps.rows; row++) {
        checked_step *const step = &store->checked_steps[row];
        const uint64_t parent = tkwi_get(&store->steps, row, STEPS_PARENT);
        const step_kind kind = kind_in(store, row);
        root = parent == 0 ? row : root;
        trees += parent == 0 ? 1 : 0;
        step->run = trees <= store->runs.rows ? trees : 0;
        step->detail = kind == STEP_ROUTINE ? ++routines : kind == STEP_PROPERTY ? ++properties : 0;
        if (!require(loading, parent == 0 || (parent >= root && parent < row),
                     "a step's parent is not before it in its tree") ||
            !require(loading,
                     routines <= store->routines.rows && properties <= store->properties.rows,
                     "a routine or a property has no row") ||
            !check_progress(loading, store, row) || !check_own_fields(loading, store, row)) {
            return false;
        }
        step->is_in_branch = parent != 0 && (store->checked_steps[parent].is_in_branch ||
                                             kind_in(store, (uint32_t)parent) == STEP_PARALLEL);
        store->checked_steps[parent].children++;
        store->checked_runs[step->run].root = root;
    }
    return require(loading,
                   (loading->is_import ? trees == store->runs.rows : trees >= store->runs.rows) &&
                       routines == store->routines.rows && properties == store->properties.rows,
                   "an action, a routine or a property has no step");
}

static bool has_right_children(const checked_store *store, uint32_t row) {
    const checked_step *const step = &store->checked_steps[row];
    const uint64_t progress = progress_in(store, row);
    switch (kind_in(store, row)) {
    case STEP_ROUTINE:
        return step->children == 0 ||
               (step->children == 1 && progress == RUNNING && !awaits_a_run(store, row) &&
                (step->reached_children == 1 || store->checked_runs[step->run].has_ended));
    case STEP_SEQUENCE:
        return step->reached_children <= 1;
    case STEP_PARALLEL:
        return true;
    case STEP_REPEAT:
        return step->children == 1 &&
               (tkwi_get(&store->steps, row, STEPS_ROUNDS_LEFT) != 0) == step->reached_children;
    case STEP_FOREVER:
        return step->children == 1 && progress != BEGUN &&
               (progress == RUNNING) == step->reached_children;
    default:
        return step->children == 0;
    }
}

/* A walk is held only before the user's code, and only at a step where a branch waits. */
static bool check_turn(const tkwi_loading *loading, checked_store *store, uint32_t row) {
    const checked_step *const step = &store->checked_steps[row];
    checked_run *const run = &store->checked_runs[step->run];
    const uint64_t turn = tkwi_get(&store->steps, row, STEPS_TURN);
    const step_kind kind = kind_in(store, row);
    if (turn == TURN_AS_USUAL) {
        return true;
    }
    const bool may_wait_here = step->run != 0 && !run->has_ended && step->is_in_branch &&
                               tkwi_get(&store->runs, step->run, RUNS_HELD) != 0 &&
                               progress_in(store, row) != STEP_NOT_REACHED &&
                               step->reached_children == 0;
    const bool may_hold = kind >= STEP_CALL && kind <= STEP_PROPERTY && !run->is_held_in_branch;
    *(turn == TURN_PASSED ? &run->has_passed_branch : &run->is_held_in_branch) = true;
    return require(loading, may_wait_here && (turn == TURN_PASSED || may_hold),
                   "an action is held at a step that cannot hold it");
}

static bool check_steps_upward(const tkwi_loading *loading, checked_store *store) {
    for (uint32_t row = store->steps.rows; row != 0; row--) {
        checked_step *const step = &store->checked_steps[row];
        const checked_run *const run = &store->checked_runs[step->run];
        const uint32_t parent = (uint32_t)tkwi_get(&store->steps, row, STEPS_PARENT);
        const bool is_finishing =
            step->run != 0 && tkwi_get(&store->runs, step->run, RUNS_FINISHING) != 0;
        if (!require(loading, has_right_children(store, row), "a step has the wrong steps") ||
            !check_turn(loading, store, row) ||
            !require(loading,
                     tkwi_action_close_work(&step->work, kind_in(store, row),
                                            tkwi_get(&store->steps, row, STEPS_AMOUNT),
                                            is_finishing),
                     "an action could run over 2^20 steps within one tick")) {
            return false;
        }
        tkwi_action_add_work(&store->checked_steps[parent].work, &step->work);
        if (parent == 0 && step->run != 0 &&
            !require(loading,
                     (run->is_held_in_branch || !run->has_passed_branch) &&
                         (tkwi_get(&store->runs, step->run, RUNS_DONE) == 0 ||
                          step->reached_children == 0),
                     "an action's walk has stopped where none can")) {
            return false;
        }
    }
    return true;
}

static void ask_for_rows(tkwi_loading *loading, checked_store *store) {
    tkw_actions *const actions = store_of_layer(loading->layer);
    store->step_keys =
        tkwi_read_rows(loading, &(tkwi_rows_wanted){.table = &actions->steps,
                                                    .count = store->steps.rows,
                                                    .capacity = "max_steps",
                                                    .input = &store->steps,
                                                    .key_field = STEPS_KEY,
                                                    .arrives_as = TKWI_ARRIVED_ACTION});
    store->detail_keys = tkwi_read_rows(
        loading, &(tkwi_rows_wanted){.table = &actions->details,
                                     .count = store->routines.rows + store->properties.rows,
                                     .capacity = "max_steps"});
    store->run_keys = tkwi_read_rows(loading, &(tkwi_rows_wanted){.table = &actions->run_words,
                                                                  .count = store->runs.rows,
                                                                  .capacity = "max_actions"});
}

void tkwi_action_check_state(tkwi_loading *loading) {
    checked_store *const store = loading->data = tkwi_job_take(loading->job, 1, sizeof *store);
    if (store == NULL) {
        return;
    }
    store->runs = tkwi_read_section(loading, &tkwi_action_runs_schema);
    store->steps = tkwi_read_section(loading, &tkwi_action_steps_schema);
    store->routines = tkwi_read_section(loading, &tkwi_action_routines_schema);
    store->properties = tkwi_read_section(loading, &tkwi_action_properties_schema);
    store->checked_runs =
        tkwi_job_take(loading->job, (uint64_t)store->runs.rows + 1, sizeof(checked_run));
    store->checked_steps =
        tkwi_job_take(loading->job, (uint64_t)store->steps.rows + 1, sizeof(checked_step));
    bool is_sound = !loading->job->stopped;
    for (uint32_t row = 1; is_sound && row <= store->runs.rows; row++) {
        is_sound = check_run(loading, store, row);
    }
    if (is_sound && check_steps_downward(loading, store) && check_steps_upward(loading, store)) {
        ask_for_rows(loading, store);
    }
}
