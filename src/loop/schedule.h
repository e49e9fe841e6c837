/* When a loop timer is due: what lies beside its record, and the kernel's policy for it. */
#ifndef TICKWHEEL_LOOP_SCHEDULE_H
#define TICKWHEEL_LOOP_SCHEDULE_H

#include "base/heap.h"
#include "loop/state.h"

#define TKWI_MIN_PERIOD_SECONDS 1e-6
#define TKWI_MIN_PERIOD_COUNTED 1e-3
#define TKWI_MOST_PERIODS (UINT64_C(1) << 56) /* from a timer's origin, as a load demands */

/* A reset's `ticks` are the bits of its delay, and its `present` is what that counts from. A new
 * period travels likewise. */
enum {
    TKWI_LOOP_RESET = TKWI_FIRST_POLICY_VERB,
    TKWI_LOOP_SET_PERIOD,
    TKWI_LOOP_PAUSE,
    TKWI_LOOP_RESUME,
    TKWI_LOOP_SKIP
};

/* A timer's kind fixes the meaning of its delays. It is its clock, and these. */
enum {
    TKWI_KIND_IN_SECONDS = TKWI_LOOP_CLOCKS,
    TKWI_KIND_COUNTS_THIS_FRAME = 2 * TKWI_LOOP_CLOCKS,
    TKWI_KIND_REBASED = 4 * TKWI_LOOP_CLOCKS /* it has a rate, or has been changed: see rebase.c */
};

/* Why a timer's time stands still. */
typedef enum {
    TKWI_HELD_BY_ITSELF = 1,
    TKWI_HELD_BY_OBJECT = 2,
    TKWI_HELD_FOR_FRAME = 4
} tkwi_hold;

/* A record's `where`, for a timer in one of its clock's `heaps`. A held timer's is TKWI_PAUSED. */
#define TKWI_IN_HEAP (TKWI_PAUSED + 1)

/* Call n, from 0, is due `first + n * period` of its object's time after `origin`. The setter
 * writes those, `kind` and `group`, and then all is the owner's. The record has the callback, count
 * and place. */
struct tkwi_loop_timer {
    uint64_t origin;
    double first;
    double period;
    uint64_t periods;     /* n */
    uint64_t counts_from; /* the clock's time before this has not counted for it */
    union {
        uint64_t due;     /* while it has no hold */
        uint64_t held_at; /* may be ahead of the clock, as `counts_from` may */
    };
    union {
        tkwi_heap_links in_heap;
        tkwi_link in_skipping;
    };
    /* Relaxed: the handle is ordered after the set, and a later timer's kind is read only for a
     * call that is then dropped. */
    _Atomic(uint8_t) kind;
    uint8_t group; /* a cancel has cleared the record's by the time that the policy hears */
    uint8_t holds;
    uint8_t times_put_back; /* by passes that came too early in its tick */
};

static inline uint32_t tkwi_loop_kind_of(const tkwi_loop_timer *timer) {
    return atomic_load_explicit(&timer->kind, memory_order_relaxed);
}

static inline void tkwi_loop_set_kind(tkwi_loop_timer *timer, uint32_t kind) {
    atomic_store_explicit(&timer->kind, (uint8_t)kind, memory_order_relaxed);
}

static inline tkw_loop_clock tkwi_loop_clock_in(uint32_t kind) {
    return (tkw_loop_clock)(kind % TKWI_LOOP_CLOCKS);
}

static inline bool tkwi_loop_is_rebased(const tkwi_loop_timer *timer) {
    return TKWI_UNLIKELY((tkwi_loop_kind_of(timer) & TKWI_KIND_REBASED) != 0);
}

/* How many of the clock's own units one of the caller's makes. */
static inline double tkwi_loop_unit_of(const tkwi_loop *loop, uint32_t kind) {
    if (tkwi_loop_is_time(tkwi_loop_clock_in(kind))) {
        return TKWI_NS_PER_SECOND;
    }
    return (kind & TKWI_KIND_IN_SECONDS) != 0 ? tkwi_stepper_rate(&loop->stepper) : 1;
}

/* The pace of a live timer's object. */
tkwi_pace tkwi_loop_pace_of(const tkwi_loop *loop, uint32_t index);

/* A timer's own time from `from` to its next call, not rounded. Negative if that is before. */
double tkwi_loop_exact_left(const tkwi_loop *loop, const tkwi_loop_timer *timer, uint64_t from);

uint64_t tkwi_loop_rebased_due(const tkwi_loop_clock *clock, const tkwi_loop_timer *timer,
                               uint64_t periods);

/* When call number `periods` is due. The timer's object is not at a standstill. */
TKWI_INLINE uint64_t tkwi_loop_due(const tkwi_loop_clock *clock, const tkwi_loop_timer *timer,
                                   uint64_t periods) {
    if (tkwi_loop_is_rebased(timer)) {
        return tkwi_loop_rebased_due(clock, timer, periods);
    }
    return timer->origin +
           tkwi_whole_offset(timer->first, timer->period, periods, clock->shift != 0);
}

/* Puts a timer that has no hold and is in no slot into the slot for its `due`. One that is beyond
 * the schedule's reach waits at its end, and is filed again from there. */
TKWI_INLINE void tkwi_loop_file(tkwi_loop_clock *clock, tkwi_record *record, uint32_t index,
                                uint64_t due, uint32_t group) {
    tkwi_schedule *const schedule = &clock->schedule;
    tkw_ticks tick = tkwi_max(due >> clock->shift, schedule->now);
    if (TKWI_UNLIKELY(tick >= schedule->near_end)) {
        tick = tkwi_min(tick, schedule->now + tkwi_schedule_reach(schedule));
    }
    clock->next_due[group] = tkwi_min(clock->next_due[group], due);
    tkwi_set_ticks(record, tick);
    tkwi_schedule_add(schedule, record, index, tick, group);
}

/* Whether one timer with no hold is called before another of its clock and group. */
static inline bool tkwi_loop_calls_before(const void *context, uint32_t one, uint32_t other) {
    const tkwi_loop *const loop = context;
    if (loop->timers[one].due != loop->timers[other].due) {
        return loop->timers[one].due < loop->timers[other].due;
    }
    return tkwi_place_of(tkwi_timer_at(loop->kernel, one)) <
           tkwi_place_of(tkwi_timer_at(loop->kernel, other));
}

TKWI_INLINE tkwi_heap_rows tkwi_loop_heap_rows(const tkwi_loop *loop) {
    return (tkwi_heap_rows){&loop->timers->in_heap, sizeof *loop->timers, tkwi_loop_calls_before,
                            loop};
}

static inline tkwi_links tkwi_loop_skipping_links(const tkwi_loop *loop) {
    return TKWI_LINKS(loop->timers, tkwi_loop_timer, in_skipping);
}

/* Takes a timer out of its slot or its pass. */
void tkwi_loop_unfile(tkwi_loop *loop, uint32_t index);

/* Leaves the next call where it is. */
void tkwi_loop_change_period(tkwi_loop *loop, uint32_t index, double period);

/* Files a timer that was set, reset or released, for the next pass at the soonest. It leaves one
 * that is held or running. */
void tkwi_loop_start(tkwi_loop *loop, uint32_t index);

/* Calls a group's timers that are due, and tells whether any was. What the callbacks set or reset
 * waits for the next pass. */
bool tkwi_loop_pass(tkwi_loop *loop, tkwi_loop_clock *clock, uint32_t group);

/* Releases the timers that were held for the frame that has ended. */
void tkwi_loop_end_skips(tkwi_loop *loop);

/* The own time from now to a timer's next call. */
uint64_t tkwi_loop_time_left(const tkwi_loop *loop, uint32_t index);

/* These are the policy's: see tkwi_policy. */
void tkwi_loop_admit(tkwi_kernel *kernel, uint32_t index, bool object_is_paused);
void tkwi_loop_remove(tkwi_kernel *kernel, uint32_t index);
void tkwi_loop_follow_object(tkwi_kernel *kernel, uint32_t index, bool held);
void tkwi_loop_change_pace(tkwi_kernel *kernel, uint32_t index, tkwi_pace before, tkwi_pace after);
tkw_status tkwi_loop_apply(tkwi_kernel *kernel, const tkwi_command *command);

#endif
