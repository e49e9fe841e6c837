/* Builds a store's trees and runs from rows that check.c has passed. */
#include "action/loading.h"

/* A loaded run's clock. No saved time is so far before its last call. */
#define LOADED_NOW (4 * (TKW_MAX_DELAY + 1))

typedef struct {
    const tkwi_loading *loading;
    const checked_store *store;
    tkw_actions *actions;
} store_builder;

static uint32_t step_index_of(const store_builder *builder, uint64_t row) {
    return tkwi_table_low_bits(&builder->actions->steps, builder->store->step_keys[row]);
}

static action_run *run_in_row(const store_builder *builder, uint64_t row) {
    tkw_actions *const actions = builder->actions;
    return &actions->runs[tkwi_table_low_bits(&actions->run_words, builder->store->run_keys[row])];
}

static tkw_ticks time_in(const tkwi_input *input, uint32_t row, size_t field) {
    return LOADED_NOW + (tkw_ticks)signed_in(input, row, field);
}

static void publish_row(const tkwi_table *table, uint64_t key, uint32_t state) {
    tkwi_word_publish(tkwi_table_word(table, tkwi_table_low_bits(table, key)),
                      tkwi_table_with(table, key, state));
}

static void clear_row(void *row, size_t size) {
    memset((unsigned char *)row + sizeof(uint64_t), 0, size - sizeof(uint64_t));
}

static void build_run(const store_builder *builder, uint32_t row) {
    const tkwi_input *const in = &builder->store->runs;
    const checked_run *const checked = &builder->store->checked_runs[row];
    action_run *const run = run_in_row(builder, row);
    tkwi_action_clear_run(run, builder->actions);
    run->root = step_index_of(builder, checked->root);
    run->handle.id =
        tkwi_table_handle(&builder->actions->steps, builder->store->step_keys[checked->root]);
    run->now = LOADED_NOW;
    run->planned = LOADED_NOW + tkwi_get(in, row, RUNS_NEXT_CALL);
    run->once_per_advance = tkwi_get(in, row, RUNS_ONCE_PER_ADVANCE) != 0;
    run->is_held = tkwi_get(in, row, RUNS_HELD) != 0;
    run->is_done = tkwi_get(in, row, RUNS_DONE) != 0;
    run->may_be_deferred = tkwi_get(in, row, RUNS_MAY_BE_DEFERRED) != 0;
    run->is_deferred = tkwi_get(in, row, RUNS_DEFERRED) != 0;
    run->is_asked_to_finish = tkwi_get(in, row, RUNS_FINISHING) != 0;
    *ending_of(run) = (run_ending){.on_finish = (tkw_action_fn *)checked->on_finish.fn,
                                   .arg = checked->on_finish.arg};
    const uint64_t timer = tkwi_bind_timer(
        builder->loading, (uint32_t)tkwi_get(in, row, RUNS_TIMER), tkwi_action_on_timer, run);
    /* Releases to run_timer. */
    atomic_store_explicit(&run->timer, timer, memory_order_release);
    publish_row(&builder->actions->run_words, builder->store->run_keys[row], 1);
    /* A finish is a part of the action, so it travels with an export, as other notices do not. */
    if (run->is_asked_to_finish && builder->loading->is_import) {
        tkwi_notice_queue(builder->actions->kernel, builder->loading->layer,
                          run_finish_notice(run));
    } else if (run->is_asked_to_finish) {
        tkwi_bind_notice(builder->loading, (uint32_t)tkwi_get(in, row, RUNS_NOTICE),
                         run_finish_notice(run));
    }
}

static void build_routine(const store_builder *builder, const checked_step *checked,
                          action_step *step) {
    const tkwi_input *const in = &builder->store->routines;
    routine_detail *const routine = &detail_at(builder->actions, step->detail)->routine;
    *routine = (routine_detail){.fn = (tkw_routine_fn *)checked->callback.fn,
                                .arg = checked->callback.arg};
    if (step->phase != PHASE_RUNNING) {
        return;
    }
    const uint32_t label = (uint32_t)tkwi_get(in, checked->detail, ROUTINES_LABEL);
    const uint64_t awaits = tkwi_get(in, checked->detail, ROUTINES_AWAITS);
    routine->resume_at = label != 0 ? TKW_LABEL(label - 1) : 0;
    routine->status = (tkw_status)tkwi_get(in, checked->detail, ROUTINES_STATUS);
    routine->awaited = (tkw_end)tkwi_get(in, checked->detail, ROUTINES_AWAITED);
    routine->chain = (uint32_t)tkwi_get(in, checked->detail, ROUTINES_CHAIN);
    routine->chain_time = LOADED_NOW;
    if (awaits != 0) {
        /* This ranks them. Only a forged circle fails, which then just waits for ever. */
        (void)tkwi_action_may_wait(run_in_row(builder, checked->run), run_in_row(builder, awaits));
        tkwi_action_link_wait(run_in_row(builder, checked->run), step, run_in_row(builder, awaits));
    } else if (tkwi_get(in, checked->detail, ROUTINES_LOST_WAIT) != 0) {
        step->wake = TKW_NEVER;
    }
}

static void build_property(const store_builder *builder, uint32_t row, action_step *step) {
    const tkwi_input *const in = &builder->store->properties;
    const checked_step *const checked = &builder->store->checked_steps[row];
    property_detail *const property = &detail_at(builder->actions, step->detail)->property;
    *property = (property_detail){.began = step->phase == PHASE_RUNNING
                                               ? time_in(in, checked->detail, PROPERTIES_BEGAN)
                                               : step->wake,
                                  .ticks = tkwi_get(&builder->store->steps, row, STEPS_AMOUNT),
                                  .path = tkwi_action_read_path(in, checked->detail),
                                  .curve = (tkw_curve_fn *)checked->curve,
                                  .arg = checked->callback.arg};
    if (checked->getter == 0) {
        property->target = checked->target;
    } else if (property->path.type == VALUE_FLOATS) {
        property->get = (tkw_getter_fn *)checked->getter;
        property->set = (tkw_setter_fn *)checked->callback.fn;
    } else {
        property->get_number = (tkw_number_getter_fn *)checked->getter;
        property->set_number = (tkw_number_setter_fn *)checked->callback.fn;
    }
    step->write_stage = (uint8_t)tkwi_get(in, checked->detail, PROPERTIES_STAGE);
    step->curve_answer = tkwi_to_float(tkwi_get(in, checked->detail, PROPERTIES_CURVE_ANSWER));
    step->skipped_rounds = tkwi_get(in, checked->detail, PROPERTIES_SKIPPED_ROUNDS);
}

static void attach_detail(const store_builder *builder, uint32_t index, uint32_t number,
                          uint32_t state) {
    tkw_actions *const actions = builder->actions;
    const uint64_t key = builder->store->detail_keys[number];
    step_at(actions, index)->detail = tkwi_table_low_bits(&actions->details, key);
    detail_at(actions, step_at(actions, index)->detail)->step = index;
    publish_row(&actions->details, key, state);
}

static void build_step(const store_builder *builder, uint32_t row) {
    const tkwi_input *const in = &builder->store->steps;
    const checked_step *const checked = &builder->store->checked_steps[row];
    const uint32_t index = step_index_of(builder, row);
    const uint64_t parent = tkwi_get(in, row, STEPS_PARENT);
    action_step *const step = step_at(builder->actions, index);
    clear_row(step, sizeof *step);
    step->kind = (uint8_t)kind_in(builder->store, row);
    step->phase = (uint8_t)tkwi_excess(tkwi_get(in, row, STEPS_PROGRESS), 1);
    step->wake = checked->run != 0 ? time_in(in, row, STEPS_WAKE) : 0;
    if (step->kind == STEP_DELAY) {
        step->ticks = tkwi_get(in, row, STEPS_AMOUNT);
    } else if (step->kind == STEP_CALL) {
        step->call.fn = (tkw_action_fn *)checked->callback.fn;
        step->call.arg = checked->callback.arg;
    } else if (step->kind == STEP_ROUTINE) {
        attach_detail(builder, index, checked->detail, DETAIL_IN_USE);
        build_routine(builder, checked, step);
    } else if (step->kind == STEP_PROPERTY) {
        const bool is_relative =
            tkwi_get(&builder->store->properties, checked->detail, PROPERTIES_RELATIVE) != 0;
        attach_detail(builder, index, builder->store->routines.rows + checked->detail,
                      is_relative ? DETAIL_RELATIVE : DETAIL_IN_USE);
        build_property(builder, row, step);
    } else if (step->kind == STEP_REPEAT) {
        step->rounds = (uint32_t)tkwi_get(in, row, STEPS_AMOUNT);
        step->unfinished = (uint32_t)tkwi_get(in, row, STEPS_ROUNDS_LEFT);
    } else if (step->kind == STEP_FOREVER) {
        step->round_began = time_in(in, row, STEPS_ROUND_BEGAN);
    }
    if (parent != 0) {
        tkwi_action_attach(builder->actions, step_index_of(builder, parent), index);
    }
    const uint32_t root_role =
        checked->run != 0 ? ROLE_ROOT + run_index(run_in_row(builder, checked->run)) : ROLE_DRAFT;
    publish_row(&builder->actions->steps, builder->store->step_keys[row],
                parent != 0 ? ROLE_PART : root_role);
}

/* Does what the walk did when it came to the step, and if it stopped there, what it did then. */
static void reach_step(const store_builder *builder, uint32_t row) {
    const checked_step *const checked = &builder->store->checked_steps[row];
    action_run *const run = run_in_row(builder, checked->run);
    const uint32_t index = step_index_of(builder, row);
    const action_step *const step = step_at(builder->actions, index);
    const uint64_t turn = tkwi_get(&builder->store->steps, row, STEPS_TURN);
    if (step->parent != 0) {
        tkwi_action_enter(run, index);
    }
    if (checked->reached_children != 0) {
        return;
    }
    if (turn == TURN_AS_USUAL) {
        tkwi_action_wait_at(run, index);
        return;
    }
    builder->actions->branches[step->branch].step = index;
    if (turn == TURN_PASSED) {
        tkwi_action_queue_passed(run, step->branch);
    } else {
        run->focus = index;
    }
}

static bool is_live_and_reached(const checked_store *store, uint32_t row) {
    return tkwi_get(&store->steps, row, STEPS_PROGRESS) != STEP_NOT_REACHED &&
           !store->checked_runs[store->checked_steps[row].run].has_ended;
}

void tkwi_action_build_state(tkwi_loading *loading) {
    const checked_store *const store = loading->data;
    const store_builder builder = {loading, store, store_of_layer(loading->layer)};
    for (uint32_t row = 1; row <= store->runs.rows; row++) {
        build_run(&builder, row);
    }
    for (uint32_t row = 1; row <= store->steps.rows; row++) {
        build_step(&builder, row);
        if (is_live_and_reached(store, row)) {
            reach_step(&builder, row);
        }
    }
    /* Only now, since a run that is in a branch queues the others differently. */
    for (uint32_t row = 1; row <= store->runs.rows; row++) {
        action_run *const run = run_in_row(&builder, row);
        run->branch = step_at(builder.actions, run->focus)->branch;
    }
    for (uint32_t row = 1; row <= store->steps.rows; row++) {
        const checked_step *const checked = &store->checked_steps[row];
        if (kind_in(store, row) == STEP_ROUTINE &&
            tkwi_get(&store->routines, checked->detail, ROUTINES_LOST_WAIT) != 0) {
            const uint32_t index = step_index_of(&builder, row);
            detail_at(builder.actions, step_at(builder.actions, index)->detail)->routine.status =
                TKW_GONE;
            tkwi_action_wake_routine(run_in_row(&builder, checked->run), index);
        }
    }
}
