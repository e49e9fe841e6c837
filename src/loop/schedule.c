/* The owner's side of a timer: admitted, filed, held, called and ended. */
#include <math.h>

#include "loop/internal.h"

static tkwi_loop_clock *clock_of(tkwi_loop *loop, const tkwi_loop_timer *timer) {
    return &loop->clocks[timer->clock];
}

static uint64_t object_handle_of(const tkwi_loop_timer *timer) {
    return atomic_load_explicit(&timer->object_handle, memory_order_relaxed); /* came by the post */
}

static uint64_t least(uint64_t one, uint64_t other) {
    return one < other ? one : other;
}

static uint64_t most(uint64_t one, uint64_t other) {
    return one > other ? one : other;
}

/* Each call is rounded from its exact offset, so rounding never adds up. Steps and frames round
 * up, past the noise of writing a decimal in binary. Time is due in the nanosecond in which it
 * falls, so that a period as long as the frames meets every one of them. */
static uint64_t due_after(const tkwi_loop_clock *clock, const tkwi_loop_timer *timer,
                          uint64_t periods) {
    const double repeats = (double)periods * timer->period; /* by itself: no fused add */
    const double offset = timer->first + repeats;
    const double whole =
        clock->is_time ? floor(offset * (1 + 0x1p-51)) : ceil(offset * (1 - 0x1p-49));
    return timer->origin + (whole < 1 && offset > 0 ? 1 : (uint64_t)whole);
}

static void shift(tkwi_loop_timer *timer, uint64_t by) {
    timer->origin += by;
    timer->node.key += by;
}

/* ---- Filing ---- */

static void put_in_heap(tkwi_heap_node **heap, tkwi_loop_timer *timer) {
    *heap = tkwi_heap_meld(*heap, &timer->node);
    timer->in_heap = true;
}

static tkw_ticks ring(void *record, const tkw_call *call) {
    tkwi_loop_timer *timer = record;
    timer->alarm.id = 0;
    put_in_heap(&clock_of(call->user, timer)->ready[timer->group], timer);
    return TKW_STOP;
}

/* A heap is right for any timer; the alarms keep it small. */
static void file(tkwi_loop_clock *clock, tkwi_loop_timer *timer, tkwi_heap_node **heap) {
    const tkw_ticks tick = timer->node.key >> (clock->is_time ? TKWI_LOOP_ALARM_SHIFT : 0);
    const tkw_spec alarm = {.fn = ring, .arg = timer, .at = tick};
    if (tick <= tkw_now(clock->alarms) || tkw_set(clock->alarms, &alarm, &timer->alarm) != TKW_OK) {
        put_in_heap(heap, timer);
    }
}

static void unfile(tkwi_loop_clock *clock, tkwi_loop_timer *timer) {
    if (timer->in_heap) {
        tkwi_heap_node **fresh = &clock->fresh[timer->group];
        tkwi_heap_remove(*fresh == &timer->node ? fresh : &clock->ready[timer->group],
                         &timer->node);
        timer->in_heap = false;
    } else if (timer->alarm.id != 0) {
        (void)tkw_cancel(clock->alarms, timer->alarm);
        timer->alarm.id = 0;
    }
}

/* A step or frame that is over becomes the open one, or the next. */
static void leave_the_past(const tkwi_loop_clock *clock, tkwi_loop_timer *timer) {
    const uint64_t earliest = clock->open ? clock->now : clock->now + 1;
    if (!clock->is_time && timer->node.key < earliest) {
        shift(timer, earliest - timer->node.key);
    }
}

/* Files a timer that was set, reset or released, for the next pass at the soonest. */
static void start(tkwi_loop_clock *clock, tkwi_loop_timer *timer) {
    if (timer->holds == 0 && !timer->calling) {
        leave_the_past(clock, timer);
        file(clock, timer, &clock->fresh[timer->group]);
    }
}

/* Counts the timer's calls from its `origin` and `first` anew, in a new last place. */
static void restart(tkwi_loop *loop, tkwi_loop_timer *timer) {
    tkwi_loop_clock *clock = clock_of(loop, timer);
    if (timer->first == 0) {
        timer->origin = least(timer->origin, clock->now); /* does not wait for the frame's steps */
    }
    timer->counts_from = timer->origin;
    timer->held_at = timer->origin;
    timer->periods = 0;
    timer->node.key = due_after(clock, timer, 0);
    timer->node.place = ++loop->last_place;
    start(clock, timer);
}

/* ---- Holding ---- */

/* Where the part of the frame that has counted for the timer begins. */
static uint64_t counts_in_frame_from(const tkwi_loop_clock *clock, const tkwi_loop_timer *timer) {
    return most(timer->counts_from,
                atomic_load_explicit(&clock->frame_start, memory_order_relaxed));
}

void tkwi_loop_hold(tkwi_loop *loop, tkwi_loop_timer *timer, tkwi_hold hold) {
    tkwi_loop_clock *clock = clock_of(loop, timer);
    if (timer->holds == 0) {
        unfile(clock, timer);
        timer->held_at = most(timer->counts_from, clock->now);
    }
    if (hold == TKWI_HOLD_FRAME && (timer->holds & hold) == 0) {
        timer->held_at = least(timer->held_at, counts_in_frame_from(clock, timer));
        tkwi_list_append(&loop->skipping, &timer->farewell.link);
    }
    timer->holds |= (uint8_t)hold;
}

static bool drop_hold(tkwi_loop *loop, tkwi_loop_timer *timer, tkwi_hold hold) {
    if ((timer->holds & hold) == 0) {
        return false;
    }
    if (hold == TKWI_HOLD_FRAME) {
        tkwi_list_remove(&loop->skipping, &timer->farewell.link);
    }
    timer->holds &= (uint8_t)~hold;
    return true;
}

void tkwi_loop_release(tkwi_loop *loop, tkwi_loop_timer *timer, tkwi_hold hold) {
    if (drop_hold(loop, timer, hold) && timer->holds == 0) {
        tkwi_loop_clock *clock = clock_of(loop, timer);
        const uint64_t held_for = most(clock->now, timer->held_at) - timer->held_at;
        shift(timer, held_for);
        timer->counts_from = least(timer->held_at, counts_in_frame_from(clock, timer)) + held_for;
        start(clock, timer);
    }
}

/* ---- Ending ---- */

/* Takes the timer out of everything, and tells whether it is owed a notice. If not it is freed. */
static bool retire(tkwi_loop *loop, tkwi_loop_timer *timer, tkw_end cause) {
    const uint32_t state = tkwi_claim_swap(&loop->timers, timer->handle, 0, TKWI_CLAIM_DEAD);
    if ((state & TKWI_CLAIM_CANCELLED) != 0) {
        cause = TKW_END_CANCELLED;
    } else if (tkwi_object_closed(loop, object_handle_of(timer))) {
        cause = TKW_END_SCOPE_CLOSED;
    }
    timer->farewell.cause = cause;
    unfile(clock_of(loop, timer), timer);
    (void)drop_hold(loop, timer, TKWI_HOLD_FRAME);
    timer->live = false;
    loop->info.pending--;
    if ((timer->flags & TKW_NOTIFY_END) != 0) {
        return true;
    }
    tkwi_loop_give(&loop->timers, timer);
    return false;
}

static void leave_object(tkwi_loop_timer *timer) {
    if (timer->object != NULL) {
        tkwi_list_remove(&timer->object->timers, &timer->of_object);
        timer->object = NULL;
    }
}

void tkwi_loop_end_timer(tkwi_loop *loop, tkwi_loop_timer *timer, tkw_end cause) {
    leave_object(timer);
    if (!timer->calling && retire(loop, timer, cause)) {
        tkwi_list_append(&loop->notices, &timer->farewell.link);
    }
}

tkw_ticks tkwi_loop_reap(void *record, const tkw_call *call) {
    tkwi_loop *loop = call->user;
    tkwi_loop_timer *timer = record;
    if (timer->live && !tkwi_claim_alive(&loop->timers, timer->handle)) {
        tkwi_loop_end_timer(loop, timer, TKW_END_CANCELLED);
    }
    return TKW_STOP;
}

/* ---- Applying calls ---- */

tkw_ticks tkwi_loop_admit(void *record, const tkw_call *call) {
    tkwi_loop *loop = call->user;
    tkwi_loop_timer *timer = record;
    const uint64_t object = object_handle_of(timer);
    timer->live = true;
    timer->holds = (timer->flags & TKW_START_PAUSED) != 0 ? TKWI_HOLD_OWN : 0;
    loop->info.pending++;
    const uint32_t state = tkwi_claim_swap(&loop->timers, timer->handle, TKWI_CLAIM_BATCHED, 0);
    if ((state & TKWI_CLAIM_DEAD) != 0 || tkwi_object_closed(loop, object)) {
        tkwi_loop_end_timer(loop, timer, TKW_END_CANCELLED);
        return TKW_STOP;
    }
    timer->object = tkwi_loop_record(&loop->objects, object);
    if (timer->object != NULL) {
        tkwi_list_append(&timer->object->timers, &timer->of_object);
        timer->holds |= timer->object->pauses > 0 ? TKWI_HOLD_OBJECT : 0;
    }
    restart(loop, timer);
    return TKW_STOP;
}

static tkw_status reset(tkwi_loop *loop, tkwi_loop_timer *timer, const tkwi_loop_command *command) {
    if (timer->calling && timer->calls_left == 1) {
        return TKW_GONE;
    }
    unfile(clock_of(loop, timer), timer);
    timer->origin = command->origin;
    timer->first = command->first;
    timer->was_reset = true;
    restart(loop, timer);
    return TKW_OK;
}

tkw_status tkwi_loop_change(tkwi_loop *loop, const tkwi_loop_command *command) {
    tkwi_loop_timer *timer = tkwi_loop_record(&loop->timers, command->handle);
    if (timer == NULL || !tkwi_claim_alive(&loop->timers, command->handle)) {
        return TKW_GONE;
    }
    if (!timer->live) {
        return TKW_BUSY;
    }
    if (command->verb == TKWI_LOOP_RESET) {
        return reset(loop, timer, command);
    }
    if (command->verb == TKWI_LOOP_RESUME) {
        tkwi_loop_release(loop, timer, TKWI_HOLD_OWN);
    } else {
        tkwi_loop_hold(loop, timer,
                       command->verb == TKWI_LOOP_SKIP ? TKWI_HOLD_FRAME : TKWI_HOLD_OWN);
    }
    return TKW_OK;
}

/* ---- Calling ---- */

/* Moves a repeat on to its next call, and gives the periods that it skipped. */
static uint64_t move_on(const tkwi_loop_clock *clock, tkwi_loop_timer *timer) {
    const uint64_t next = timer->periods + 1;
    uint64_t periods = next;
    if ((timer->flags & TKW_ONCE_PER_FRAME) != 0) {
        /* An estimate from below saves walking through them all. */
        const double passed = (double)(clock->frame_end - timer->node.key) / timer->period;
        periods += passed > 2 ? (uint64_t)passed - 2 : 0;
        while (due_after(clock, timer, periods) <= clock->frame_end) {
            periods++;
        }
    }
    timer->periods = periods;
    timer->node.key = due_after(clock, timer, periods);
    return periods - next;
}

/* False if the timer was cancelled or its object closed first. */
static bool claim(tkwi_loop *loop, const tkwi_loop_timer *timer) {
    if (!tkwi_object_enter(loop, object_handle_of(timer))) {
        return false;
    }
    if ((tkwi_claim_set(&loop->timers, timer->handle, TKWI_CLAIM_RUNNING) & TKWI_CLAIM_DEAD) != 0) {
        tkwi_object_leave(loop, object_handle_of(timer));
        return false;
    }
    return true;
}

static void call_timer(tkwi_loop *loop, tkwi_loop_clock *clock, tkwi_loop_timer *timer) {
    unfile(clock, timer);
    if (!claim(loop, timer)) {
        tkwi_loop_end_timer(loop, timer, TKW_END_CANCELLED);
        return;
    }
    const tkw_loop_call call = {.loop = &loop->front,
                                .user = loop->user,
                                .timer = {timer->handle},
                                .missed = timer->period > 0 ? move_on(clock, timer) : 0};
    timer->calling = true;
    timer->was_reset = false;
    timer->farewell.fn(timer->farewell.arg, &call);
    timer->calling = false;

    const uint64_t object = object_handle_of(timer);
    const bool done = timer->calls_left == 1 || (timer->period == 0 && !timer->was_reset) ||
                      tkwi_object_closed(loop, object);
    const uint32_t state = tkwi_claim_swap(&loop->timers, timer->handle, TKWI_CLAIM_RUNNING,
                                           done ? TKWI_CLAIM_DEAD : 0);
    tkwi_object_leave(loop, object);
    timer->calls_left -= timer->calls_left > 0;
    if ((state & TKWI_CLAIM_DEAD) != 0) {
        leave_object(timer);
        if (retire(loop, timer, TKW_END_DONE)) {
            tkwi_loop_say_farewell(loop, &timer->farewell);
        }
    } else if (timer->was_reset) {
        start(clock, timer);
    } else if (timer->holds == 0) {
        file(clock, timer, &clock->ready[timer->group]); /* may make up a call in this pass */
    }
}

bool tkwi_loop_pass(tkwi_loop *loop, tkw_loop_clock which, uint32_t group) {
    tkwi_loop_clock *clock = &loop->clocks[which];
    tkwi_heap_node **ready = &clock->ready[group];
    *ready = tkwi_heap_meld(*ready, clock->fresh[group]);
    clock->fresh[group] = NULL;
    bool any = false;
    while (*ready != NULL && (*ready)->key <= clock->now) {
        call_timer(loop, clock, TKWI_HOLDER(tkwi_loop_timer, node, *ready));
        any = true;
    }
    return any;
}
