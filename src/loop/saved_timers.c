/* When each loop timer is due, in a save: a row for each of its kernel's timers.
 *
 * Two timers with the same future may have different origins. So the hash gets the time remaining,
 * and the numbers that give every later call to the bit are saved aside. */
#include <inttypes.h>
#include <stdio.h>

#include "base/sort.h"
#include "loop/saved.h"
#include "loop/schedule.h"

enum {
    TIMES_CLOCK,
    TIMES_REMAINING,
    TIMES_EARLY_BY,
    TIMES_PERIOD,
    TIMES_IN_SECONDS,
    TIMES_COUNTS_THIS_FRAME,
    TIMES_PAUSED,
    TIMES_SKIPS,
    TIMES_LEAD,
    TIMES_UNSCALED,
    TIMES_AGE,
    TIMES_FIRST,
    TIMES_PERIODS,
    TIMES_REBASED,
    TIMES_TURN
};

#define PARTS_OF_A_STEP 0x1p20
#define MOST_LEAD (UINT64_C(1) << 60)

static const tkwi_field times_fields[] = {{"clock", TKWI_FIELD_NUMBER, TKWI_LOOP_CLOCKS - 1},
                                          {"remaining", TKWI_FIELD_SIGNED, 0},
                                          {"early_by", TKWI_FIELD_NUMBER, 0},
                                          {"period", TKWI_FIELD_DOUBLE, 0},
                                          {"in_seconds", TKWI_FIELD_NUMBER, 1},
                                          {"counts_this_frame", TKWI_FIELD_NUMBER, 1},
                                          {"paused", TKWI_FIELD_NUMBER, 1},
                                          {"skips_a_frame", TKWI_FIELD_NUMBER, 1},
                                          {"lead", TKWI_FIELD_NUMBER, MOST_LEAD},
                                          {"unscaled", TKWI_FIELD_NUMBER, 0},
                                          {"age", TKWI_FIELD_ASIDE, 0},
                                          {"first", TKWI_FIELD_ASIDE, 0},
                                          {"periods", TKWI_FIELD_ASIDE, TKWI_MOST_PERIODS},
                                          {"rebased", TKWI_FIELD_ASIDE, 1},
                                          {"turn", TKWI_FIELD_ASIDE, 4 * MOST_LEAD}};

static const tkwi_schema times_schema = TKWI_SCHEMA("timer_times", times_fields);

/* ---- Writing ---- */

static void write_remaining(uint64_t *row, const tkwi_loop_clock *clock,
                            const tkwi_loop_timer *timer, uint64_t from) {
    const double exact = tkwi_loop_exact_left(clock->loop, timer, from);
    const int64_t remaining = tkwi_loop_is_rebased(timer)
                                  ? tkwi_round_rebased(exact, clock->shift != 0)
                                  : (int64_t)(tkwi_loop_due(clock, timer, timer->periods) - from);
    row[TIMES_REMAINING] = tkwi_from_signed(remaining);
    if (clock->shift == 0) {
        const double parts = tkwi_product(tkwi_sum((double)remaining, -exact), PARTS_OF_A_STEP);
        row[TIMES_EARLY_BY] = parts > 0 && parts < 0x1p62 ? (uint64_t)tkwi_sum(parts, 0.5) : 0;
    }
}

/* An export's are from the present, since the object may have another rate without its parent. */
static void write_exact_times(uint64_t *row, const tkwi_loop_clock *clock,
                              const tkwi_loop_timer *timer, uint64_t origin, bool is_export) {
    int64_t age = (int64_t)(clock->now - origin);
    double first = timer->first;
    if (is_export) {
        first =
            tkwi_loop_exact_left(clock->loop, timer, timer->origin + (uint64_t)(age > 0 ? age : 0));
        age = age > 0 ? 0 : age;
    }
    row[TIMES_AGE] = tkwi_from_signed(age);
    row[TIMES_FIRST] = tkwi_from_double(first);
    row[TIMES_PERIODS] = is_export ? 0 : timer->periods;
    row[TIMES_REBASED] = is_export || tkwi_loop_is_rebased(timer);
    if (!is_export && timer->holds == 0) {
        row[TIMES_TURN] =
            tkwi_from_signed((int64_t)(timer->due - tkwi_loop_due(clock, timer, timer->periods)));
    }
}

/* A held timer is written as if it had been held just now. */
static void write_timer(uint64_t *row, const tkwi_loop *loop, const tkwi_loop_timer *timer,
                        bool has_object, bool is_export) {
    const uint32_t kind = tkwi_loop_kind_of(timer);
    const tkwi_loop_clock *const clock = &loop->clocks[tkwi_loop_clock_in(kind)];
    const uint64_t held_for = timer->holds != 0 ? tkwi_excess(clock->now, timer->held_at) : 0;
    row[TIMES_CLOCK] = tkwi_loop_clock_in(kind);
    row[TIMES_PERIOD] = timer->period != 0 ? tkwi_from_double(timer->period) : 0;
    row[TIMES_IN_SECONDS] = (kind & TKWI_KIND_IN_SECONDS) != 0;
    row[TIMES_COUNTS_THIS_FRAME] = (kind & TKWI_KIND_COUNTS_THIS_FRAME) != 0;
    row[TIMES_PAUSED] = (timer->holds & TKWI_HELD_BY_ITSELF) != 0;
    row[TIMES_SKIPS] = (timer->holds & TKWI_HELD_FOR_FRAME) != 0;
    row[TIMES_LEAD] =
        tkwi_excess(timer->holds != 0 ? timer->held_at : timer->counts_from, clock->now);
    /* As in rebase.c. It is the wait of a timer that was due in a step or frame that was over. */
    row[TIMES_UNSCALED] =
        has_object ? tkwi_excess(timer->origin + held_for, clock->now + row[TIMES_LEAD]) : 0;
    write_remaining(row, clock, timer, clock->now - held_for);
    write_exact_times(row, clock, timer, timer->origin + held_for, is_export);
}

void tkwi_loop_write_timers(tkwi_saving *saving, const tkwi_loop *loop) {
    const tkwi_kernel_view *const view = saving->view;
    tkwi_output *const output = tkwi_write_section(saving, &times_schema, view->timer_count);
    for (uint32_t i = 0; i < view->timer_count; i++) {
        const uint32_t index = tkwi_item_index(view->timers[i]);
        uint64_t *const row = tkwi_add_row(output);
        const uint64_t word = tkwi_word_load(&tkwi_timer_at(loop->kernel, index)->word);
        if (tkwi_is_applied(word)) {
            write_timer(row, loop, &loop->timers[index], (word & TKWI_SCOPED) != 0,
                        saving->is_export);
        }
    }
}

void tkwi_loop_refuse_nameless(const tkwi_saving *saving, const tkwi_record *record) {
    static const struct {
        const char *before;
        uint64_t divisor;
        const char *after;
    } units[TKWI_LOOP_CLOCKS] = {{"at", 1000000, " ms of game time"},
                                 {"at", 1000000, " ms of real time"},
                                 {"on step", 1, ""},
                                 {"on frame", 1, ""}};
    const tkwi_loop *const loop = tkwi_loop_of_layer(saving->layer);
    const tkwi_loop_timer *const timer = &loop->timers[record - tkwi_timer_at(loop->kernel, 0)];
    const tkw_loop_clock clock = tkwi_loop_clock_in(tkwi_loop_kind_of(timer));
    const uint64_t due = tkwi_loop_due(&loop->clocks[clock], timer, timer->periods);
    char whose[96];
    (void)snprintf(whose, sizeof whose, "a loop's timer that is %sdue %s %" PRIu64 "%s",
                   timer->holds != 0 ? "paused and was " : "", units[clock].before,
                   due / units[clock].divisor, units[clock].after);
    tkwi_refuse_nameless(saving->job, (uintptr_t)record->fn, whose);
}

/* ---- Reading ---- */

/* Each object's pace, by its number. NULL if there is no memory. */
static const tkwi_pace *paces_in(tkwi_job *job, const tkwi_input *scopes) {
    tkwi_pace *const paces = tkwi_job_take(job, (uint64_t)scopes->rows + 1, sizeof *paces);
    for (uint32_t row = 0; paces != NULL && row <= scopes->rows; row++) {
        const uint64_t parent = row != 0 ? tkwi_get(scopes, row, TKWI_SCOPES_PARENT) : 0;
        paces[row] = parent != 0 && parent < row ? paces[parent] : TKWI_FULL_PACE;
        if (row != 0) {
            const tkw_rate rate = {(uint32_t)tkwi_get(scopes, row, TKWI_SCOPES_NUMERATOR),
                                   (uint32_t)tkwi_get(scopes, row, TKWI_SCOPES_DENOMINATOR)};
            paces[row] =
                tkwi_check_rate(rate) == TKW_OK ? tkwi_pace_times(paces[row], rate) : paces[row];
        }
    }
    return paces;
}

/* As a set allows, in the clock's unit, less some rounding. Seconds in steps of another length are
 * refused later. */
static double shortest_period(const tkwi_loop_plan *plan, tkw_loop_clock clock, bool in_seconds) {
    if (!tkwi_loop_is_time(clock) && !(clock == TKW_STEPS && in_seconds)) {
        return TKWI_MIN_PERIOD_COUNTED;
    }
    const double unit = tkwi_loop_unit_of(plan->loop, (uint32_t)clock | TKWI_KIND_IN_SECONDS);
    return clock == TKW_STEPS && !tkwi_loop_steps_match(plan)
               ? 0
               : tkwi_product(tkwi_product(TKWI_MIN_PERIOD_SECONDS, unit), 0.999);
}

/* What a change of rate or period, so long after the origin, would leave as `first`. */
static double left_after(double offset, int64_t age, tkwi_pace pace) {
    return tkwi_sum(offset, -tkwi_product(age > 0 ? (double)age : 0, tkwi_loop_rate(pace)));
}

/* No offset may overflow, and no repeat may be so fine that its calls cannot be told apart. */
static bool times_are_sound(const tkwi_loop_plan *plan, uint32_t row, tkwi_pace pace) {
    const tkwi_input *const input = &plan->timers;
    const tkw_loop_clock clock = (tkw_loop_clock)tkwi_get(input, row, TIMES_CLOCK);
    const bool is_time = tkwi_loop_is_time(clock);
    const bool rebased = tkwi_get(input, row, TIMES_REBASED) != 0;
    const int64_t age = tkwi_to_signed(tkwi_get(input, row, TIMES_AGE));
    const double first = tkwi_to_double(tkwi_get(input, row, TIMES_FIRST));
    const double period = tkwi_to_double(tkwi_get(input, row, TIMES_PERIOD));
    const uint64_t periods = tkwi_get(input, row, TIMES_PERIODS);
    const double most = (double)(is_time ? TKWI_MOST_SAVED_NS + MOST_LEAD : TKWI_MOST_SAVED_STEPS);
    const double most_own = rebased ? tkwi_product(most, TKW_MAX_RATE) : most;
    const double offset = tkwi_exact_offset(first, period, periods);
    if (!(age >= -(int64_t)MOST_LEAD && age <= (int64_t)plan->now[clock] &&
          first >= (rebased ? -most_own : 0) && offset <= most_own) ||
        (!rebased && (tkwi_get(input, row, TIMES_TURN) != 0 || pace.speed != pace.unit))) {
        return false;
    }
    const double shortest =
        shortest_period(plan, clock, tkwi_get(input, row, TIMES_IN_SECONDS) != 0);
    /* By the shortest period and not its own, since that may be changed. */
    const double reach =
        shortest != 0 ? tkwi_product(shortest, (double)TKWI_MOST_PERIODS) : (double)UINT64_MAX;
    const int64_t lead = (int64_t)tkwi_get(input, row, TIMES_LEAD);
    return first >= -reach && first <= reach && left_after(offset, age, pace) <= reach &&
           left_after(offset, age + lead, pace) >= -reach &&
           (period == 0 ? periods == 0
                        : period >= shortest && period <= reach && period <= (double)MOST_LEAD);
}

void tkwi_loop_check_timers(tkwi_loading *loading, tkwi_loop_plan *plan) {
    const tkwi_input *const timers = &loading->view->timers;
    const tkwi_pace *const paces = paces_in(loading->job, &loading->view->scopes);
    plan->timers = tkwi_read_section(loading, &times_schema);
    if (plan->timers.rows != timers->rows) {
        (void)tkwi_malformed(loading->job, "the loop's timers and their times differ in number");
    }
    for (uint32_t row = 1; row <= plan->timers.rows && !loading->job->stopped; row++) {
        if (!times_are_sound(plan, row, paces[tkwi_get(timers, row, TKWI_TIMERS_SCOPE)])) {
            (void)tkwi_malformed(loading->job, "a loop timer's time is out of range");
        } else if (tkwi_get(&plan->timers, row, TIMES_IN_SECONDS) != 0 &&
                   tkwi_get(&plan->timers, row, TIMES_CLOCK) == TKW_STEPS &&
                   !tkwi_loop_steps_match(plan)) {
            tkwi_fail(loading->job, TKW_RANGE,
                      "A timer counts seconds in steps of another length.");
        }
    }
}

static void build_timer(tkwi_loop *loop, uint32_t index, const tkwi_input *input, uint32_t row) {
    const tkwi_tables *const tables = &loop->kernel->claims.tables;
    const uint64_t word = tkwi_word_load(&tkwi_record_at(tables, index)->word);
    const uint32_t which = (uint32_t)tkwi_get(input, row, TIMES_CLOCK);
    const uint64_t now = loop->clocks[which].now;
    tkwi_loop_timer *const timer = &loop->timers[index];
    tkwi_loop_set_kind(
        timer,
        which | (tkwi_get(input, row, TIMES_IN_SECONDS) != 0 ? TKWI_KIND_IN_SECONDS : 0) |
            (tkwi_get(input, row, TIMES_COUNTS_THIS_FRAME) != 0 ? TKWI_KIND_COUNTS_THIS_FRAME : 0) |
            (tkwi_get(input, row, TIMES_REBASED) != 0 ? TKWI_KIND_REBASED : 0));
    timer->origin = now - (uint64_t)tkwi_to_signed(tkwi_get(input, row, TIMES_AGE));
    timer->first = tkwi_to_double(tkwi_get(input, row, TIMES_FIRST));
    timer->period = tkwi_to_double(tkwi_get(input, row, TIMES_PERIOD));
    timer->periods = tkwi_get(input, row, TIMES_PERIODS);
    timer->counts_from = now + tkwi_get(input, row, TIMES_LEAD);
    timer->held_at = timer->counts_from;
    timer->group = (uint8_t)tkwi_group_of(word);
    timer->times_put_back = 0;
    timer->holds = (uint8_t)((tkwi_get(input, row, TIMES_PAUSED) != 0 ? TKWI_HELD_BY_ITSELF : 0) |
                             (tkwi_scope_holds(tables, index, word) ? TKWI_HELD_BY_OBJECT : 0));
    if (tkwi_get(input, row, TIMES_SKIPS) != 0) {
        timer->holds |= TKWI_HELD_FOR_FRAME;
        tkwi_list_append(&loop->skipping, tkwi_loop_skipping_links(loop), index);
    }
}

/* Unlike a start, this leaves a call that is overdue where it was in the order. */
static void file_as_saved(tkwi_loop *loop, uint32_t index, int64_t turn) {
    tkwi_loop_timer *const timer = &loop->timers[index];
    tkwi_loop_clock *const clock = &loop->clocks[tkwi_loop_clock_in(tkwi_loop_kind_of(timer))];
    const uint64_t due = tkwi_loop_due(clock, timer, timer->periods);
    timer->due = turn >= 0 ? due + (uint64_t)turn : tkwi_excess(due, (uint64_t)-turn);
    tkwi_loop_file(clock, tkwi_timer_at(loop->kernel, index), index, timer->due, timer->group);
}

void tkwi_loop_build_timers(const tkwi_loading *loading, const tkwi_loop_plan *plan) {
    tkwi_loop *const loop = plan->loop;
    for (uint32_t row = 1; row <= plan->timers.rows; row++) {
        const uint32_t index =
            tkwi_timer_index(&loop->kernel->claims.tables, loading->view->timer_keys[row]);
        if (tkwi_get(&loading->view->timers, row, TKWI_TIMERS_ENDED) != 0) {
            continue;
        }
        build_timer(loop, index, &plan->timers, row);
        if (loading->is_import) {
            tkwi_loop_start(loop, index);
        } else if (loop->timers[index].holds == 0) {
            file_as_saved(loop, index, tkwi_to_signed(tkwi_get(&plan->timers, row, TIMES_TURN)));
        }
    }
}
