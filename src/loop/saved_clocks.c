/* A loop's clocks and settings in a save: one row. An export has only the step's length, and how
 * far game and real time are into their wheels' ticks. */
#include "loop/saved.h"
#include "state/copier.h"

enum {
    LOOP_CLOCK_NOW, /* one for each clock */
    LOOP_STEP_PART = TKWI_LOOP_CLOCKS,
    LOOP_GAME_RESIDUE,
    LOOP_REAL_RESIDUE,
    LOOP_OWED_STEPS,
    LOOP_GAME_LEAD,
    LOOP_BEHIND,
    LOOP_AVERAGE,
    LOOP_AVERAGED,
    LOOP_MAX_STEPS,
    LOOP_SCALE,
    LOOP_PAUSED,
    LOOP_DISCARDS,
    LOOP_SPAN_NS,
    LOOP_SPAN_STEPS,
    LOOP_LAST_STEPS,
    LOOP_LAST_PAUSED,
    LOOP_LAST_SCALE,
    LOOP_LAST_REAL,
    LOOP_LAST_GAME,
    LOOP_LAST_DROPPED,
    LOOP_LAST_DISCARDED,
    LOOP_TOTAL_DROPPED
};

static const tkwi_field clocks_fields[] = {
    {"game_ns", TKWI_FIELD_NUMBER, TKWI_MOST_SAVED_NS},
    {"real_ns", TKWI_FIELD_NUMBER, TKWI_MOST_SAVED_NS},
    {"steps", TKWI_FIELD_NUMBER, TKWI_MOST_SAVED_STEPS},
    {"frames", TKWI_FIELD_NUMBER, TKWI_MOST_SAVED_STEPS},
    {"part_of_a_step", TKWI_FIELD_SIGNED, 0},
    {"game_residue", TKWI_FIELD_DOUBLE, 0},
    {"real_residue", TKWI_FIELD_DOUBLE, 0},
    {"owed_steps", TKWI_FIELD_NUMBER, TKWI_MOST_SAVED_STEPS},
    {"game_lead", TKWI_FIELD_NUMBER, UINT64_C(1) << 60},
    {"behind", TKWI_FIELD_DOUBLE, 0},
    {"average_frame", TKWI_FIELD_DOUBLE, 0},
    {"frames_averaged", TKWI_FIELD_NUMBER, TKWI_MOST_AVERAGED},
    {"max_steps", TKWI_FIELD_NUMBER, UINT32_MAX},
    {"scale", TKWI_FIELD_DOUBLE, 0},
    {"paused", TKWI_FIELD_NUMBER, 1},
    {"discards_a_hitch", TKWI_FIELD_NUMBER, 1},
    {"span_ns", TKWI_FIELD_ASIDE, UINT64_C(1) << 62},
    {"span_steps", TKWI_FIELD_ASIDE, UINT64_C(1) << 62},
    {"last_steps", TKWI_FIELD_ASIDE, 0},
    {"last_paused", TKWI_FIELD_ASIDE, 1},
    {"last_scale", TKWI_FIELD_ASIDE, 0},
    {"last_real_elapsed", TKWI_FIELD_ASIDE, 0},
    {"last_game_elapsed", TKWI_FIELD_ASIDE, 0},
    {"last_dropped", TKWI_FIELD_ASIDE, 0},
    {"last_discarded", TKWI_FIELD_ASIDE, 0},
    {"total_dropped", TKWI_FIELD_ASIDE, 0}};

static const tkwi_schema clocks_schema = TKWI_SCHEMA("clocks", clocks_fields);

static void write_last_frame(uint64_t *row, const tkw_loop_info *info) {
    row[LOOP_LAST_STEPS] = info->frame_steps;
    row[LOOP_LAST_PAUSED] = info->paused;
    row[LOOP_LAST_SCALE] = tkwi_from_double(info->scale);
    row[LOOP_LAST_REAL] = tkwi_from_double(info->real_elapsed);
    row[LOOP_LAST_GAME] = tkwi_from_double(info->game_elapsed);
    row[LOOP_LAST_DROPPED] = tkwi_from_double(info->dropped);
    row[LOOP_LAST_DISCARDED] = tkwi_from_double(info->discarded);
    row[LOOP_TOTAL_DROPPED] = tkwi_from_double(info->total_dropped);
}

/* Without a parent an object keeps its rate, so the part of a tick that has passed means the same
 * where it arrives. */
static void write_parts_of_ticks(uint64_t *row, const tkwi_saving *saving, const tkwi_loop *loop) {
    if (tkwi_parent_of(&loop->kernel->claims.tables, saving->view->root) == 0) {
        for (int i = TKW_GAME_TIME; i <= TKW_REAL_TIME; i++) {
            row[LOOP_CLOCK_NOW + i] = loop->clocks[i].now % TKWI_LOOP_NS_PER_TICK;
        }
    }
}

void tkwi_loop_write_clocks(tkwi_saving *saving, const tkwi_loop *loop) {
    uint64_t *const row = tkwi_add_row(tkwi_write_section(saving, &clocks_schema, 1));
    row[LOOP_SPAN_NS] = loop->stepper.span_ns;
    row[LOOP_SPAN_STEPS] = loop->stepper.steps;
    if (saving->is_export) {
        write_parts_of_ticks(row, saving, loop);
        return;
    }
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        row[LOOP_CLOCK_NOW + i] = loop->clocks[i].now;
    }
    row[LOOP_STEP_PART] =
        tkwi_from_signed((int64_t)loop->stepper.gathered - (int64_t)(loop->stepper.steps - 1));
    row[LOOP_GAME_RESIDUE] = tkwi_from_double(loop->game_residue);
    row[LOOP_REAL_RESIDUE] = tkwi_from_double(loop->real_residue);
    row[LOOP_OWED_STEPS] = loop->info.owed_steps;
    row[LOOP_GAME_LEAD] = loop->game_lead;
    row[LOOP_BEHIND] = tkwi_from_double(loop->smoother.behind);
    row[LOOP_AVERAGE] = tkwi_from_double(loop->smoother.average);
    row[LOOP_AVERAGED] = loop->smoother.averaged;
    row[LOOP_MAX_STEPS] = loop->max_steps != loop->configured_max_steps ? loop->max_steps : 0;
    row[LOOP_SCALE] = tkwi_from_scale(atomic_load_explicit(&loop->scale, memory_order_relaxed));
    row[LOOP_PAUSED] = atomic_load_explicit(&loop->paused, memory_order_relaxed);
    row[LOOP_DISCARDS] = atomic_load_explicit(&loop->discards_next_frame, memory_order_relaxed);
    write_last_frame(row, &loop->info);
}

static uint64_t number_in(const tkwi_loop_plan *plan, size_t field) {
    return tkwi_get(&plan->clocks, 1, field);
}

static double double_in(const tkwi_loop_plan *plan, size_t field) {
    return tkwi_to_double(number_in(plan, field));
}

static bool lies_within(const tkwi_loop_plan *plan, size_t field, double least, double most) {
    return double_in(plan, field) >= least && double_in(plan, field) <= most;
}

/* Too large if it is no part of a step. */
static uint64_t gathered_in(const tkwi_loop_plan *plan) {
    return (uint64_t)tkwi_to_signed(number_in(plan, LOOP_STEP_PART)) +
           number_in(plan, LOOP_SPAN_STEPS) - 1;
}

bool tkwi_loop_steps_match(const tkwi_loop_plan *plan) {
    return plan->clocks.rows == 1 && number_in(plan, LOOP_SPAN_NS) == plan->loop->stepper.span_ns &&
           number_in(plan, LOOP_SPAN_STEPS) == plan->loop->stepper.steps;
}

static bool wheels_are_on_time(const tkwi_loading *loading, const tkwi_loop_plan *plan) {
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        const tkwi_input *const wheel = &loading->views[1 + i].wheel;
        const uint64_t per_tick = tkwi_loop_is_time((tkw_loop_clock)i) ? TKWI_LOOP_NS_PER_TICK : 1;
        if ((wheel->rows != 0 ? tkwi_get(wheel, 1, TKWI_WHEEL_NOW) : 0) !=
            plan->now[i] / per_tick) {
            return false;
        }
    }
    return true;
}

/* What arrives counts from the next tick, unless it had got at least as far into the last one. */
static void choose_presents(const tkwi_loading *loading, const tkwi_loop_plan *plan) {
    for (int i = TKW_GAME_TIME; i <= TKW_REAL_TIME; i++) {
        const uint64_t now = plan->loop->clocks[i].now;
        if (now % TKWI_LOOP_NS_PER_TICK <= number_in(plan, LOOP_CLOCK_NOW + (size_t)i)) {
            loading->views[1 + i].present = now / TKWI_LOOP_NS_PER_TICK;
        }
    }
}

void tkwi_loop_check_clocks(tkwi_loading *loading, tkwi_loop_plan *plan) {
    plan->clocks = tkwi_read_section(loading, &clocks_schema);
    if (plan->clocks.rows != 1) {
        (void)tkwi_malformed(loading->job, "the loop has no clocks, or several");
        return;
    }
    if (loading->is_import) {
        choose_presents(loading, plan);
        return;
    }
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        plan->now[i] = number_in(plan, LOOP_CLOCK_NOW + (size_t)i);
    }
    const bool steps_match = tkwi_loop_steps_match(plan);
    if (gathered_in(plan) >= number_in(plan, LOOP_SPAN_NS) ||
        number_in(plan, LOOP_SPAN_STEPS) == 0 || !lies_within(plan, LOOP_GAME_RESIDUE, -0.5, 0.5) ||
        !lies_within(plan, LOOP_REAL_RESIDUE, -0.5, 0.5) ||
        !lies_within(plan, LOOP_BEHIND, -TKWI_MOST_SMOOTHING, TKWI_MOST_SMOOTHING) ||
        !lies_within(plan, LOOP_AVERAGE, 0, TKW_LOOP_MAX_ELAPSED) ||
        !lies_within(plan, LOOP_SCALE, 0, TKW_LOOP_MAX_SCALE) ||
        (steps_match && number_in(plan, LOOP_OWED_STEPS) > tkwi_loop_most_owed(plan->loop))) {
        (void)tkwi_malformed(loading->job, "one of the loop's times is out of range");
    } else if (!wheels_are_on_time(loading, plan)) {
        (void)tkwi_malformed(loading->job, "a wheel is not where its clock is");
    } else if (!steps_match) {
        tkwi_fail(loading->job, TKW_RANGE, "The save needs a step_rate of %.15g.",
                  (double)number_in(plan, LOOP_SPAN_STEPS) * TKWI_NS_PER_SECOND /
                      (double)number_in(plan, LOOP_SPAN_NS));
    }
}

void tkwi_loop_build_clocks(const tkwi_loop_plan *plan) {
    tkwi_loop *const loop = plan->loop;
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        tkwi_loop_clock *const clock = &loop->clocks[i];
        clock->now = plan->now[i];
        tkwi_schedule_restart(&clock->schedule, clock->now >> clock->shift);
        for (uint32_t group = 0; group < loop->kernel->groups; group++) {
            clock->next_due[group] = TKW_NEVER;
        }
    }
    loop->stepper.gathered = gathered_in(plan);
    loop->game_residue = double_in(plan, LOOP_GAME_RESIDUE);
    loop->real_residue = double_in(plan, LOOP_REAL_RESIDUE);
    loop->game_lead = number_in(plan, LOOP_GAME_LEAD);
    loop->smoother = (tkwi_smoother){double_in(plan, LOOP_BEHIND), double_in(plan, LOOP_AVERAGE),
                                     (uint32_t)number_in(plan, LOOP_AVERAGED)};
    loop->max_steps =
        tkwi_or_default((uint32_t)number_in(plan, LOOP_MAX_STEPS), loop->configured_max_steps);
    atomic_store_explicit(&loop->scale, double_in(plan, LOOP_SCALE), memory_order_relaxed);
    atomic_store_explicit(&loop->paused, number_in(plan, LOOP_PAUSED) != 0, memory_order_relaxed);
    atomic_store_explicit(&loop->discards_next_frame, number_in(plan, LOOP_DISCARDS) != 0,
                          memory_order_relaxed);
    loop->info = (tkw_loop_info){.frame_steps = number_in(plan, LOOP_LAST_STEPS),
                                 .real_elapsed = double_in(plan, LOOP_LAST_REAL),
                                 .game_elapsed = double_in(plan, LOOP_LAST_GAME),
                                 .dropped = double_in(plan, LOOP_LAST_DROPPED),
                                 .total_dropped = double_in(plan, LOOP_TOTAL_DROPPED),
                                 .scale = double_in(plan, LOOP_LAST_SCALE),
                                 .paused = number_in(plan, LOOP_LAST_PAUSED) != 0,
                                 .owed_steps = number_in(plan, LOOP_OWED_STEPS),
                                 .discarded = double_in(plan, LOOP_LAST_DISCARDED)};
    tkwi_loop_show_time(loop);
}
