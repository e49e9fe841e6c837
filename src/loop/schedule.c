#include "loop/schedule.h"

#include <string.h>

#include "kernel/order.h"

static tkw_loop_clock clock_of(const tkwi_loop_timer *timer) {
    return tkwi_loop_clock_in(tkwi_loop_kind_of(timer));
}

/* ---- Filing ---- */

void tkwi_loop_unfile(tkwi_loop *loop, uint32_t index) {
    tkwi_record *const record = tkwi_timer_at(loop->kernel, index);
    tkwi_loop_clock *const clock = &loop->clocks[clock_of(&loop->timers[index])];
    if (record->where == TKWI_IN_HEAP) {
        tkwi_heap_remove(tkwi_loop_heap_rows(loop), &clock->heaps[loop->timers[index].group],
                         index);
    } else {
        tkwi_schedule_remove(&clock->schedule, record);
    }
    record->where = TKWI_PAUSED;
}

void tkwi_loop_start(tkwi_loop *loop, uint32_t index) {
    tkwi_loop_timer *const timer = &loop->timers[index];
    if (timer->holds != 0 || index == loop->kernel->running) {
        return;
    }
    tkwi_record *const record = tkwi_timer_at(loop->kernel, index);
    TKWI_ASSERT(record->where == TKWI_PAUSED);
    tkwi_loop_clock *const clock = &loop->clocks[clock_of(timer)];
    timer->due = tkwi_loop_due(clock, timer, timer->periods);
    if (clock->shift == 0) {
        /* A step or frame that is over becomes the open one, or the next. */
        const uint64_t late = tkwi_excess(clock->open ? clock->now : clock->now + 1, timer->due);
        timer->origin += late;
        timer->due += late;
    }
    tkwi_loop_file(clock, record, index, timer->due, timer->group);
}

/* A timer that starts anew is TKWI_KIND_REBASED only if its object has a rate. */
static void look_up_rate(const tkwi_loop *loop, uint32_t index) {
    tkwi_loop_timer *const timer = &loop->timers[index];
    const tkwi_pace pace = tkwi_loop_pace_of(loop, index);
    tkwi_loop_set_kind(timer, (tkwi_loop_kind_of(timer) & ~(uint32_t)TKWI_KIND_REBASED) |
                                  (pace.speed != pace.unit ? TKWI_KIND_REBASED : 0));
}

/* Counts the timer's calls from its `origin` and `first` anew. */
static void restart(tkwi_loop *loop, uint32_t index) {
    tkwi_loop_timer *const timer = &loop->timers[index];
    if (timer->first == 0) {
        /* With no delay it does not wait for the frame's steps. */
        timer->origin = tkwi_min(timer->origin, loop->clocks[clock_of(timer)].now);
    }
    timer->counts_from = timer->origin;
    timer->held_at = timer->origin;
    timer->periods = 0;
    timer->times_put_back = 0;
    tkwi_loop_start(loop, index);
}

uint64_t tkwi_loop_time_left(const tkwi_loop *loop, uint32_t index) {
    const tkwi_loop_timer *const timer = &loop->timers[index];
    const tkwi_loop_clock *const clock = &loop->clocks[clock_of(timer)];
    const uint64_t from = timer->holds != 0 ? timer->held_at : clock->now;
    if (!tkwi_loop_is_rebased(timer)) {
        return tkwi_excess(tkwi_loop_due(clock, timer, timer->periods), from);
    }
    const int64_t left =
        tkwi_round_rebased(tkwi_loop_exact_left(loop, timer, from), clock->shift != 0);
    return left > 0 ? (uint64_t)left : 0;
}

/* ---- Holding ---- */

/* Where the part of the frame that has counted for a held timer begins. */
static uint64_t counted_from(const tkwi_loop_clock *clock, const tkwi_loop_timer *timer) {
    const uint64_t frame_start = atomic_load_explicit(&clock->frame_start, memory_order_relaxed);
    return tkwi_min(timer->held_at, tkwi_max(timer->counts_from, frame_start));
}

static void hold(tkwi_loop *loop, uint32_t index, tkwi_hold reason) {
    tkwi_loop_timer *const timer = &loop->timers[index];
    const tkwi_loop_clock *const clock = &loop->clocks[clock_of(timer)];
    if (timer->holds == 0) {
        tkwi_loop_unfile(loop, index);
        timer->held_at = tkwi_max(timer->counts_from, clock->now);
    }
    if (reason == TKWI_HELD_FOR_FRAME && (timer->holds & TKWI_HELD_FOR_FRAME) == 0) {
        timer->held_at = counted_from(clock, timer);
        tkwi_list_append(&loop->skipping, tkwi_loop_skipping_links(loop), index);
    }
    timer->holds |= (uint8_t)reason;
}

static void release(tkwi_loop *loop, uint32_t index, tkwi_hold reason) {
    tkwi_loop_timer *const timer = &loop->timers[index];
    const bool was_the_last = timer->holds == reason;
    timer->holds &= (uint8_t)~reason;
    if (was_the_last) {
        const tkwi_loop_clock *const clock = &loop->clocks[clock_of(timer)];
        const uint64_t held_for = tkwi_excess(clock->now, timer->held_at);
        timer->origin += held_for;
        timer->counts_from = counted_from(clock, timer) + held_for;
        tkwi_loop_start(loop, index);
    }
}

void tkwi_loop_end_skips(tkwi_loop *loop) {
    for (uint32_t index;
         (index = tkwi_list_take_first(&loop->skipping, tkwi_loop_skipping_links(loop))) != 0;) {
        release(loop, index, TKWI_HELD_FOR_FRAME);
    }
}

/* ---- The policy ---- */

void tkwi_loop_admit(tkwi_kernel *kernel, uint32_t index, bool object_is_paused) {
    tkwi_loop *const loop = tkwi_loop_over(kernel);
    tkwi_record *const record = tkwi_timer_at(kernel, index);
    const uint64_t word = tkwi_word_load(&record->word);
    const bool paused = (word & TKWI_STARTS_PAUSED) != 0;
    if ((word & TKWI_SCOPED) != 0) {
        look_up_rate(loop, index);
    }
    record->where = TKWI_PAUSED;
    loop->timers[index].holds = (uint8_t)((paused ? TKWI_HELD_BY_ITSELF : 0) |
                                          (object_is_paused ? TKWI_HELD_BY_OBJECT : 0));
    restart(loop, index);
}

void tkwi_loop_remove(tkwi_kernel *kernel, uint32_t index) {
    tkwi_loop *const loop = tkwi_loop_over(kernel);
    tkwi_loop_unfile(loop, index);
    if ((loop->timers[index].holds & TKWI_HELD_FOR_FRAME) != 0) {
        tkwi_list_remove(&loop->skipping, tkwi_loop_skipping_links(loop), index);
    }
}

void tkwi_loop_follow_object(tkwi_kernel *kernel, uint32_t index, bool held) {
    (held ? hold : release)(tkwi_loop_over(kernel), index, TKWI_HELD_BY_OBJECT);
}

static tkw_status reset(tkwi_loop *loop, const tkwi_command *command) {
    const uint32_t index = command->timer;
    tkwi_record *const record = tkwi_timer_at(loop->kernel, index);
    if (index == loop->kernel->running) {
        if (tkwi_in_last_call(record)) {
            return TKW_GONE;
        }
        loop->was_reset = true;
    }
    tkwi_loop_unfile(loop, index);
    tkwi_set_place(record, tkwi_take_place(loop->kernel));
    loop->timers[index].origin = command->present;
    memcpy(&loop->timers[index].first, &command->ticks, sizeof(double));
    if (tkwi_loop_is_rebased(&loop->timers[index])) {
        look_up_rate(loop, index);
    }
    restart(loop, index);
    return TKW_OK;
}

tkw_status tkwi_loop_apply(tkwi_kernel *kernel, const tkwi_command *command) {
    tkwi_loop *const loop = tkwi_loop_over(kernel);
    if (command->verb == TKWI_LOOP_RESET) {
        return reset(loop, command);
    }
    if (command->verb == TKWI_LOOP_SET_PERIOD) {
        double period;
        memcpy(&period, &command->ticks, sizeof period);
        tkwi_loop_change_period(loop, command->timer, period);
    } else if (command->verb == TKWI_LOOP_RESUME) {
        release(loop, command->timer, TKWI_HELD_BY_ITSELF);
    } else {
        hold(loop, command->timer,
             command->verb == TKWI_LOOP_SKIP ? TKWI_HELD_FOR_FRAME : TKWI_HELD_BY_ITSELF);
    }
    return TKW_OK;
}
