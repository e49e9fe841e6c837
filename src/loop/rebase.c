/* Timers whose rate or period changes on the way.
 *
 * A change moves the timer's origin to the present, and leaves in `first` the own time from there
 * to its next call, fraction and all. So nothing is lost, and each later call is still rounded by
 * itself. That subtraction leaves noise that is not in proportion to its result, so these timers
 * are rounded past a fixed amount of noise as well. */
#include "loop/objects.h"
#include "loop/schedule.h"

static uint32_t row_of(const tkwi_loop *loop, const tkwi_loop_timer *timer) {
    return (uint32_t)(timer - loop->timers);
}

tkwi_pace tkwi_loop_pace_of(const tkwi_loop *loop, uint32_t index) {
    const tkwi_tables *const tables = &loop->kernel->claims.tables;
    return (tkwi_word_load(&tkwi_record_at(tables, index)->word) & TKWI_SCOPED) != 0
               ? tkwi_scope_pace(tables,
                                 tkwi_scope_by_key(tables, tkwi_scope_key_of(tables, index)))
               : TKWI_FULL_PACE;
}

/* The own time from the origin to call number `periods`. */
static double own_offset(const tkwi_loop_timer *timer, uint64_t periods) {
    return tkwi_exact_offset(timer->first, timer->period, periods);
}

static double own_time_left(const tkwi_loop_timer *timer, tkwi_pace pace, uint64_t periods,
                            uint64_t from) {
    const double passed =
        tkwi_product((double)(int64_t)(from - timer->origin), tkwi_loop_rate(pace));
    return tkwi_sum(own_offset(timer, periods), -passed);
}

uint64_t tkwi_loop_rebased_due(const tkwi_loop_clock *clock, const tkwi_loop_timer *timer,
                               uint64_t periods) {
    const tkwi_pace pace = tkwi_loop_pace_of(clock->loop, row_of(clock->loop, timer));
    TKWI_ASSERT(pace.speed != 0);
    const int64_t offset = tkwi_round_rebased(
        tkwi_quotient(own_offset(timer, periods), tkwi_loop_rate(pace)), clock->shift != 0);
    return offset >= 0 ? timer->origin + (uint64_t)offset
                       : tkwi_excess(timer->origin, (uint64_t)-offset);
}

double tkwi_loop_exact_left(const tkwi_loop *loop, const tkwi_loop_timer *timer, uint64_t from) {
    const tkwi_pace pace =
        tkwi_loop_is_rebased(timer) ? tkwi_loop_pace_of(loop, row_of(loop, timer)) : TKWI_FULL_PACE;
    return own_time_left(timer, pace, timer->periods, from);
}

/* In its call, `first` leads to that call, so that a new period counts from it. */
static void rebase(tkwi_loop *loop, uint32_t index, tkwi_pace pace) {
    tkwi_loop_timer *const timer = &loop->timers[index];
    const uint32_t kind = tkwi_loop_kind_of(timer);
    const uint64_t now = loop->clocks[tkwi_loop_clock_in(kind)].now;
    const uint64_t counted_to =
        timer->holds != 0 ? timer->held_at : tkwi_max(timer->counts_from, now);
    const uint64_t origin = tkwi_max(counted_to, timer->origin);
    const uint64_t in_call = index == loop->kernel->running && !loop->was_reset ? 1 : 0;
    timer->first = own_time_left(timer, pace, timer->periods - in_call, origin);
    timer->periods = in_call;
    timer->origin = origin;
    tkwi_loop_set_kind(timer, kind | TKWI_KIND_REBASED);
}

void tkwi_loop_change_period(tkwi_loop *loop, uint32_t index, double period) {
    rebase(loop, index, tkwi_loop_pace_of(loop, index));
    loop->timers[index].period = period;
}

/* A call that is due already keeps its turn. At a standstill, a hold follows. */
void tkwi_loop_change_pace(tkwi_kernel *kernel, uint32_t index, tkwi_pace before, tkwi_pace after) {
    tkwi_loop *const loop = tkwi_loop_over(kernel);
    const tkwi_loop_timer *const timer = &loop->timers[index];
    rebase(loop, index, before);
    if (after.speed != 0 && timer->holds == 0 && index != kernel->running &&
        timer->due > loop->clocks[tkwi_loop_clock_in(tkwi_loop_kind_of(timer))].now) {
        tkwi_loop_unfile(loop, index);
        tkwi_loop_start(loop, index);
    }
}
