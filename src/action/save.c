/* The walk for a hash, a save or an export. It changes nothing, and leaves out what a load can work
 * out: heaps, ranks, short cuts and the lists of eases. */
#include "action/drafts.h"
#include "state/saving.h"

typedef struct {
    tkwi_saving *saving;
    tkw_actions *actions;
    tkwi_output *runs, *steps, *routines, *properties;
    tkwi_numbering run_numbers;
    tkwi_numbering notice_numbers; /* by run */
    bool *is_reached;              /* by position in a tree, as is `work` */
    tree_work *work;
    uint32_t room;
} store_writer;

/* A tree's clock as it would be if every call had walked. */
typedef struct {
    const action_run *run; /* NULL unless it is started */
    bool has_ended;
    tkw_ticks now, next_call;
} tree_clock;

static uint64_t time_from(const tree_clock *clock, tkw_ticks time, int64_t earliest) {
    const int64_t ahead = (int64_t)(time - clock->now);
    return tkwi_from_signed(ahead > earliest ? ahead : earliest);
}

static void write_property_names(tkwi_saving *saving, const property_detail *property,
                                 uint64_t *row) {
    static const char whose[] = "an action's property";
    void *const arg = property->arg;
    if (!property_has_accessors(property)) {
        tkwi_write_target(saving, property->target,
                          target_shape(property->path.type, property->path.components),
                          &row[PROPERTIES_TARGET]);
    } else if (property->path.type == VALUE_FLOATS) {
        tkwi_write_callback(saving, TKWI_NAME_GETTER, (uintptr_t)property->get, arg,
                            &row[PROPERTIES_GETTER], whose);
        tkwi_write_callback(saving, TKWI_NAME_SETTER, (uintptr_t)property->set, arg,
                            &row[PROPERTIES_SETTER], whose);
    } else {
        tkwi_write_callback(saving, TKWI_NAME_NUMBER_GETTER, (uintptr_t)property->get_number, arg,
                            &row[PROPERTIES_GETTER], whose);
        tkwi_write_callback(saving, TKWI_NAME_NUMBER_SETTER, (uintptr_t)property->set_number, arg,
                            &row[PROPERTIES_SETTER], whose);
    }
    tkwi_write_callback(saving, TKWI_NAME_CURVE, (uintptr_t)property->curve, arg,
                        &row[PROPERTIES_CURVE], whose);
}

static void write_running_property(const tree_clock *clock, const listed_step *own, uint64_t *row) {
    const property_detail *const property = &own->detail->property;
    const value_path *const path = &property->path;
    row[PROPERTIES_BEGAN] = time_from(clock, property->began, INT64_MIN);
    row[PROPERTIES_STAGE] = own->step->write_stage;
    if (own->step->write_stage != WRITE_NOT_BEGUN && property->curve != NULL &&
        clock->now - property->began < property->ticks) {
        row[PROPERTIES_CURVE_ANSWER] = tkwi_from_any_float(own->step->curve_answer);
    }
    if (path->is_relative) {
        row[PROPERTIES_MADE] = tkwi_from_any_double(
            path->type == VALUE_FLOATS ? (double)path->floats_made : path->from.made);
    }
    if (path->type == VALUE_FLOATS) {
        for (uint32_t i = 0; i < path->components; i++) {
            row[PROPERTIES_FROM_FLOATS + i] = tkwi_from_any_float(path->from.floats[i]);
        }
    } else if (path->type == TKW_NUMBER_DOUBLE) {
        row[PROPERTIES_FROM_DOUBLE] = tkwi_from_any_double(path->from.number.real);
    } else if (!path->is_relative || own->step->write_stage == WRITE_HAS_READ) {
        row[PROPERTIES_FROM_INTEGER] = tkwi_from_signed(path->from.number.integer);
    }
}

static void write_property(const store_writer *writer, const tree_clock *clock,
                           const listed_step *own) {
    const value_path *const path = &own->detail->property.path;
    uint64_t *const row = tkwi_add_row(writer->properties);
    row[PROPERTIES_TYPE] = path->type;
    row[PROPERTIES_COMPONENTS] = path->components;
    row[PROPERTIES_EASING] = path->easing;
    row[PROPERTIES_RELATIVE] = path->is_relative;
    write_property_names(writer->saving, &own->detail->property, row);
    if (path->type == VALUE_FLOATS) {
        for (uint32_t i = 0; i < path->components; i++) {
            row[PROPERTIES_TO_FLOATS + i] = tkwi_from_float(path->to.floats[i]);
        }
    } else if (path->type == TKW_NUMBER_DOUBLE) {
        row[PROPERTIES_TO_DOUBLE] = tkwi_from_double(path->to.number.real);
    } else {
        row[PROPERTIES_TO_INTEGER] = tkwi_from_signed(path->to.number.integer);
    }
    if (!clock->has_ended) {
        row[PROPERTIES_SKIPPED_ROUNDS] = own->step->skipped_rounds;
        if (own->step->phase == PHASE_RUNNING) {
            write_running_property(clock, own, row);
        }
    }
}

/* A hash may cover a line number, which is the same for every peer that has the same source. */
static uint64_t label_of(const store_writer *writer, const routine_detail *routine) {
    if (routine->resume_at >= TKW_LABEL(0)) {
        return (uint64_t)routine->resume_at - TKW_LABEL(0) + 1;
    }
    if (routine->resume_at != 0 && !writer->routines->hashing) {
        const tkwi_name *const name =
            tkwi_name_of(writer->saving->job->names, TKWI_NAME_ROUTINE, (uintptr_t)routine->fn);
        tkwi_fail(writer->saving->job, TKW_UNNAMED,
                  "The routine %s waits at line %lu, which has no label: use TKW_WAIT_AT or "
                  "TKW_AWAIT_AT.",
                  name != NULL ? tkwi_quote(name->text, name->length).text : "with no name",
                  (unsigned long)routine->resume_at);
    }
    return (uint64_t)routine->resume_at << 32;
}

static void write_routine(const store_writer *writer, const tree_clock *clock,
                          const listed_step *own) {
    const routine_detail *const routine = &own->detail->routine;
    uint64_t *const row = tkwi_add_row(writer->routines);
    if (own->step->phase != PHASE_RUNNING) {
        return;
    }
    row[ROUTINES_LABEL] = label_of(writer, routine);
    row[ROUTINES_STATUS] = (uint64_t)routine->status;
    row[ROUTINES_AWAITED] = (uint64_t)routine->awaited;
    if (!clock->has_ended && routine->chain_time == clock->now) {
        row[ROUTINES_CHAIN] = tkwi_min(routine->chain, TKW_ACTION_MAX_CHAIN + 1);
    }
    if (routine->runs[AWAITED] != 0) {
        row[ROUTINES_AWAITS] = tkwi_number_of(&writer->run_numbers, routine->runs[AWAITED]);
        row[ROUTINES_LOST_WAIT] = row[ROUTINES_AWAITS] == 0;
    }
}

/* Whether a step that is reached is at this one of its own. */
static bool is_at_child(const action_step *parent, const action_step *child, uint32_t index) {
    if (parent->phase != PHASE_RUNNING) {
        return false;
    }
    switch (parent->kind) {
    case STEP_SEQUENCE:
        return parent->unfinished == index;
    case STEP_PARALLEL:
        return child->branch == index;
    case STEP_REPEAT:
        return parent->unfinished != 0;
    default:
        return true;
    }
}

static bool is_listed_ease(const action_run *run, const listed_step *own) {
    return run->eases != NULL && own->step->kind == STEP_PROPERTY &&
           is_listable_ease(run, own->step, &own->detail->property);
}

static uint64_t turn_of(const action_run *run, const action_step *step, uint32_t index) {
    if (!run->is_held || step->branch == 0) {
        return TURN_AS_USUAL;
    }
    if (run->focus == index) {
        return TURN_HELD_HERE;
    }
    const action_branch *const branch = &run->actions->branches[step->branch];
    return branch->is_passed && branch->step == index ? TURN_PASSED : TURN_AS_USUAL;
}

static void write_progress(const tree_clock *clock, const listed_step *own, bool is_reached,
                           uint64_t *row) {
    const action_step *const step = own->step;
    if (clock->has_ended) {
        const bool is_owed_a_call = step->kind == STEP_ROUTINE && step->phase == PHASE_RUNNING;
        row[STEPS_PROGRESS] = is_owed_a_call ? PHASE_RUNNING + 1 : STEP_NOT_REACHED;
        return;
    }
    if (step->wake != TKW_NEVER) {
        row[STEPS_WAKE] =
            time_from(clock, is_listed_ease(clock->run, own) ? clock->next_call : step->wake,
                      is_reached && step->phase == PHASE_BEGUN ? LONG_AGO : 0);
    }
    if (!is_reached) {
        return;
    }
    row[STEPS_PROGRESS] = (uint64_t)step->phase + 1;
    row[STEPS_TURN] =
        turn_of(clock->run, step, tkwi_table_low_bits(&clock->run->actions->steps, own->key));
    if (step->phase == PHASE_RUNNING && step->kind == STEP_REPEAT) {
        row[STEPS_ROUNDS_LEFT] = step->unfinished;
    } else if (step->phase == PHASE_RUNNING && step->kind == STEP_FOREVER) {
        row[STEPS_ROUND_BEGAN] = time_from(clock, step->round_began, LONG_AGO);
    }
}

static uint64_t amount_of(const listed_step *own) {
    const action_step *const step = own->step;
    if (step->kind == STEP_PROPERTY) {
        return own->detail->property.ticks;
    }
    return step->kind == STEP_DELAY ? step->ticks : step->kind == STEP_REPEAT ? step->rounds : 0;
}

static void write_step(const store_writer *writer, const tree_clock *clock, const listed_step *own,
                       uint32_t rows_before, bool is_reached) {
    const action_step *const step = own->step;
    uint64_t *const row = tkwi_add_row(writer->steps);
    row[STEPS_KEY] = own->key;
    row[STEPS_PARENT] = own->parent != 0 ? rows_before + own->parent : 0;
    row[STEPS_KIND] = step->kind;
    row[STEPS_AMOUNT] = amount_of(own);
    if (clock->run != NULL) {
        write_progress(clock, own, is_reached, row);
    }
    if (step->kind == STEP_CALL) {
        tkwi_write_callback(writer->saving, TKWI_NAME_ACTION, (uintptr_t)step->call.fn,
                            step->call.arg, &row[STEPS_NAME], "an action's call");
    } else if (step->kind == STEP_ROUTINE) {
        tkwi_write_callback(writer->saving, TKWI_NAME_ROUTINE, (uintptr_t)own->detail->routine.fn,
                            own->detail->routine.arg, &row[STEPS_NAME], "a routine");
        write_routine(writer, clock, own);
    } else if (step->kind == STEP_PROPERTY) {
        write_property(writer, clock, own);
    }
}

static bool make_room_for(store_writer *writer, uint32_t size) {
    tkwi_job *const job = writer->saving->job;
    if (size > writer->room) {
        writer->room = 2 * size;
        tkwi_job_give(job, writer->is_reached);
        tkwi_job_give(job, writer->work);
        writer->is_reached = tkwi_job_take(job, writer->room, sizeof *writer->is_reached);
        writer->work = tkwi_job_take(job, writer->room, sizeof *writer->work);
    }
    return !job->stopped;
}

/* What is saved must load. */
static void check_work(const store_writer *writer, const listed_tree *tree, bool is_finishing) {
    for (uint32_t at = 0; at < tree->size; at++) {
        writer->work[at] = (tree_work){0};
    }
    for (uint32_t at = tree->size; at-- > 0;) {
        const listed_step *const own = &tree->steps[at];
        if (!tkwi_action_close_work(&writer->work[at], (step_kind)own->step->kind, amount_of(own),
                                    is_finishing)) {
            tkwi_fail(writer->saving->job, TKW_RANGE,
                      "An action's counted repeats could run over 2^20 steps within one tick.");
            return;
        }
        if (own->parent != 0) {
            tkwi_action_add_work(&writer->work[own->parent - 1], &writer->work[at]);
        }
    }
}

static void write_tree(store_writer *writer, const tree_clock *clock, const listed_tree *tree) {
    const uint32_t rows_before = writer->steps->rows;
    if (!make_room_for(writer, tree->size)) {
        return;
    }
    for (uint32_t at = 0; at < tree->size; at++) {
        const listed_step *const own = &tree->steps[at];
        writer->is_reached[at] =
            own->parent == 0 ||
            (writer->is_reached[own->parent - 1] &&
             is_at_child(tree->steps[own->parent - 1].step, own->step,
                         tkwi_table_low_bits(&writer->actions->steps, own->key)));
        write_step(writer, clock, own, rows_before, writer->is_reached[at]);
    }
    if (!writer->steps->hashing) {
        check_work(writer, tree, clock->run != NULL && clock->run->is_asked_to_finish);
    }
}

static tree_clock clock_of(const tkwi_record *timer) {
    const action_run *const run = tkwi_action_run_of(timer);
    tree_clock clock = {run, tkwi_phase_of(tkwi_word_load(&timer->word)) == TKWI_ENDED, run->now,
                        run->planned};
    if (run->eases != NULL) {
        clock.next_call -= run->eases->calls;
        clock.now = clock.next_call - run->ease_delay;
    }
    return clock;
}

static void write_run(const store_writer *writer, const tree_clock *clock, uint32_t timer_number) {
    const action_run *const run = clock->run;
    uint64_t *const row = tkwi_add_row(writer->runs);
    row[RUNS_TIMER] = timer_number;
    tkwi_write_callback(writer->saving, TKWI_NAME_ACTION, (uintptr_t)ending_of(run)->on_finish,
                        ending_of(run)->arg, &row[RUNS_NAME], "an action's on_finish");
    row[RUNS_FINISHING] = run->is_asked_to_finish;
    row[RUNS_NOTICE] = tkwi_number_of(&writer->notice_numbers, run_index(run));
    if (!clock->has_ended) {
        row[RUNS_ONCE_PER_ADVANCE] = run->once_per_advance;
        row[RUNS_NEXT_CALL] = clock->next_call - clock->now;
        row[RUNS_HELD] = run->is_held;
        row[RUNS_DONE] = run->is_done;
        row[RUNS_MAY_BE_DEFERRED] = run->may_be_deferred;
        row[RUNS_DEFERRED] = run->is_deferred;
    }
}

static const tkwi_record *timer_in(const tkwi_saving *saving, uint32_t position) {
    return tkwi_timer_at(saving->view->kernel, saving->timers[position].index);
}

static void number_runs(store_writer *writer) {
    const tkwi_saving *const saving = writer->saving;
    const uint32_t last = tkwi_table_touched(&writer->actions->run_words);
    writer->run_numbers = tkwi_numbering_for(saving->job, last, saving->is_export);
    writer->notice_numbers = tkwi_numbering_for(saving->job, last, true);
    for (uint32_t i = 0; i < saving->timer_count; i++) {
        tkwi_numbering_put(&writer->run_numbers, run_index(tkwi_action_run_of(timer_in(saving, i))),
                           i + 1);
    }
    for (uint32_t i = 0; i < saving->notice_count; i++) {
        const action_run *const run = run_of_notice(writer->actions, saving->notices[i].notice);
        tkwi_numbering_put(&writer->notice_numbers, run_index(run), saving->notices[i].number);
    }
}

void tkwi_action_write_state(tkwi_saving *saving) {
    tkw_actions *const actions = store_of_layer(saving->layer);
    store_writer writer = {.saving = saving, .actions = actions};
    tkwi_write_table(saving, &actions->steps);
    writer.runs = tkwi_write_section(saving, &tkwi_action_runs_schema, saving->timer_count);
    writer.steps = tkwi_write_section(saving, &tkwi_action_steps_schema, saving->timer_count);
    writer.routines = tkwi_write_section(saving, &tkwi_action_routines_schema, 0);
    writer.properties = tkwi_write_section(saving, &tkwi_action_properties_schema, 0);
    number_runs(&writer);
    tkwi_numbering step_numbers =
        tkwi_numbering_for(saving->job, tkwi_table_touched(&actions->steps), saving->is_export);
    listed_tree tree = {0};
    for (uint32_t i = 0; i < saving->timer_count && !saving->job->stopped; i++) {
        const tree_clock clock = clock_of(timer_in(saving, i));
        write_run(&writer, &clock, saving->timers[i].number);
        tree = tkwi_action_list_tree(saving->job, actions, clock.run->root, tree.steps);
        write_tree(&writer, &clock, &tree);
        if (!saving->is_export) {
            tkwi_action_note_started(actions, &tree, &step_numbers);
        }
    }
    uint32_t count = 0;
    const listed_tree *const drafts =
        saving->is_export ? NULL
                          : tkwi_action_list_drafts(saving->job, actions, &step_numbers, &count);
    for (uint32_t i = 0; i < count; i++) {
        write_tree(&writer, &(tree_clock){0}, &drafts[i]);
    }
}
