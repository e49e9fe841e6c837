/* The public calls on timers: they check, convert and claim, and leave the rest to the owner. */
#include "base/reserved.h"
#include "loop/internal.h"

#define KNOWN_FLAGS                                                                                \
    (TKW_ONCE_PER_FRAME | TKW_NOTIFY_END | TKW_START_NOW | TKW_START_PAUSED | TKW_IN_SECONDS |     \
     TKW_COUNT_THIS_FRAME)

#define MIN_PERIOD_SECONDS 1e-6
#define MIN_PERIOD_COUNTED 1e-3

/* What fixes the meaning of a timer's delays. */
typedef struct {
    tkw_loop_clock clock;
    uint32_t flags;
} timer_kind;

enum {
    KIND_CLOCK_BITS = 2
};

static uint32_t state_of_kind(timer_kind kind) {
    return (kind.flags << KIND_CLOCK_BITS | (uint32_t)kind.clock) << TKWI_CLAIM_KIND_SHIFT;
}

static timer_kind kind_of_state(uint32_t state) {
    const uint32_t bits = state >> TKWI_CLAIM_KIND_SHIFT;
    return (timer_kind){(tkw_loop_clock)(bits % TKWI_LOOP_CLOCKS), bits >> KIND_CLOCK_BITS};
}

/* How many of the clock's own units one of the caller's makes. */
static double unit_of(const tkwi_loop *loop, timer_kind kind) {
    if (loop->clocks[kind.clock].is_time) {
        return TKWI_NS_PER_SECOND;
    }
    return (kind.flags & TKW_IN_SECONDS) != 0 ? tkwi_stepper_rate(&loop->stepper) : 1;
}

static uint64_t origin_of(const tkwi_loop *loop, timer_kind kind) {
    const tkwi_loop_clock *clock = &loop->clocks[kind.clock];
    const bool from_start = (kind.flags & TKW_COUNT_THIS_FRAME) != 0;
    return atomic_load_explicit(from_start ? &clock->frame_start : &clock->origin,
                                memory_order_relaxed);
}

static bool is_sane(double time) {
    return time >= 0 && time <= TKW_LOOP_MAX_DELAY;
}

static tkw_status check_spec(const tkwi_loop *loop, const tkw_loop_spec *spec) {
    if (loop == NULL || spec == NULL || spec->fn == NULL ||
        (unsigned)spec->clock >= TKWI_LOOP_CLOCKS || (spec->flags & ~KNOWN_FLAGS) != 0 ||
        !TKWI_RESERVED_IS_ZERO(spec)) {
        return TKW_INVALID;
    }
    const bool in_seconds = loop->clocks[spec->clock].is_time || (spec->flags & TKW_IN_SECONDS);
    if ((in_seconds && spec->clock == TKW_FRAMES) ||
        ((spec->flags & TKW_START_NOW) != 0 && spec->delay != 0)) {
        return TKW_INVALID;
    }
    const double min_period = in_seconds ? MIN_PERIOD_SECONDS : MIN_PERIOD_COUNTED;
    if (!is_sane(spec->delay) || !is_sane(spec->period) ||
        (spec->period != 0 && spec->period < min_period) || spec->group >= loop->groups) {
        return TKW_RANGE;
    }
    return loop->dying || tkwi_object_closed(loop, spec->object.id) ? TKW_GONE : TKW_OK;
}

static void describe(const tkwi_loop *loop, tkwi_loop_timer *timer, const tkw_loop_spec *spec) {
    const timer_kind kind = {spec->clock, spec->flags};
    const double unit = unit_of(loop, kind);
    const bool waits_a_period = spec->delay == 0 && (spec->flags & TKW_START_NOW) == 0;
    timer->farewell = (tkwi_farewell){.fn = spec->fn, .arg = spec->arg};
    timer->handle = tkwi_loop_handle(&loop->timers, timer);
    /* Relaxed: published by the change of state that follows. */
    atomic_store_explicit(&timer->object_handle, spec->object.id, memory_order_relaxed);
    timer->origin = origin_of(loop, kind);
    timer->first = (waits_a_period ? spec->period : spec->delay) * unit;
    timer->period = spec->period * unit;
    timer->calls_left = spec->count;
    timer->flags = spec->flags;
    timer->clock = (uint8_t)spec->clock;
    timer->group = (uint8_t)spec->group;
}

tkw_status tkw_loop_set(tkw_loop *front, const tkw_loop_spec *spec, tkw_loop_timer *out) {
    tkw_loop_timer unwanted = {0};
    out = out != NULL ? out : &unwanted;
    out->id = 0;
    tkwi_loop *loop = tkwi_loop_of(front);
    const tkw_status status = check_spec(loop, spec);
    if (status != TKW_OK) {
        return status;
    }
    (void)tkwi_loop_enter(front); /* on the owner, the room of cancelled timers comes back first */
    tkwi_loop_timer *timer = tkwi_loop_take(loop, &loop->timers);
    if (timer == NULL) {
        return TKW_FULL;
    }
    describe(loop, timer, spec);
    (void)tkwi_claim_set(&loop->timers, timer->handle,
                         state_of_kind((timer_kind){spec->clock, spec->flags}) |
                             (front->batch != NULL ? TKWI_CLAIM_BATCHED : 0));
    out->id = timer->handle;
    if (!tkwi_loop_post(front, tkwi_loop_admit, timer)) {
        out->id = 0;
        tkwi_loop_give(&loop->timers, timer);
        return TKW_FULL;
    }
    return TKW_OK;
}

static bool is_orphan(const tkwi_loop *loop, const tkwi_loop_timer *timer) {
    /* Relaxed: the lookup acquired it. A later timer's value means that this one has ended. */
    return tkwi_object_closed(loop,
                              atomic_load_explicit(&timer->object_handle, memory_order_relaxed));
}

bool tkw_loop_alive(const tkw_loop *front, tkw_loop_timer timer) {
    const tkwi_loop *loop = tkwi_loop_of(front);
    const tkwi_loop_timer *record = loop != NULL ? tkwi_loop_record(&loop->timers, timer.id) : NULL;
    return record != NULL && !is_orphan(loop, record) && tkwi_claim_alive(&loop->timers, timer.id);
}

static tkw_status send(tkw_loop *front, tkwi_loop_command command) {
    const tkwi_loop *loop = tkwi_loop_of(front);
    if (loop == NULL) {
        return TKW_INVALID;
    }
    if (!tkw_loop_alive(front, (tkw_loop_timer){command.handle})) {
        return TKW_GONE;
    }
    if (front->batch == NULL &&
        (tkwi_claim_state(&loop->timers, command.handle) & TKWI_CLAIM_BATCHED) != 0) {
        return TKW_BUSY;
    }
    return tkwi_loop_send(front, command);
}

tkw_status tkw_loop_cancel(tkw_loop *front, tkw_loop_timer timer) {
    tkwi_loop *loop = tkwi_loop_of(front);
    if (loop == NULL || front->batch != NULL) {
        return send(front, (tkwi_loop_command){.verb = TKWI_LOOP_CANCEL, .handle = timer.id});
    }
    tkwi_loop_timer *record = tkwi_loop_record(&loop->timers, timer.id);
    if (record == NULL) {
        return TKW_GONE;
    }
    const bool orphan = is_orphan(loop, record);
    const uint32_t before = tkwi_claim_set(&loop->timers, timer.id,
                                           TKWI_CLAIM_DEAD | (orphan ? 0 : TKWI_CLAIM_CANCELLED));
    const bool ends_now = !orphan && (before & TKWI_CLAIM_DEAD) == 0;
    if (ends_now) {
        /* The post has room for this. If it had none, the timer would end when it came due. */
        (void)tkwi_loop_post(front, tkwi_loop_reap, record);
    }
    if ((before & TKWI_CLAIM_RUNNING) != 0) {
        return TKW_RUNNING;
    }
    return ends_now ? TKW_OK : TKW_GONE;
}

tkw_status tkw_loop_reset(tkw_loop *front, tkw_loop_timer timer, double delay) {
    const tkwi_loop *loop = tkwi_loop_of(front);
    if (loop == NULL) {
        return TKW_INVALID;
    }
    if (!is_sane(delay)) {
        return TKW_RANGE;
    }
    const timer_kind kind = kind_of_state(tkwi_claim_state(&loop->timers, timer.id));
    return send(front, (tkwi_loop_command){.verb = TKWI_LOOP_RESET,
                                           .handle = timer.id,
                                           .origin = origin_of(loop, kind),
                                           .first = delay * unit_of(loop, kind)});
}

tkw_status tkw_loop_pause(tkw_loop *front, tkw_loop_timer timer) {
    return send(front, (tkwi_loop_command){.verb = TKWI_LOOP_PAUSE, .handle = timer.id});
}

tkw_status tkw_loop_resume(tkw_loop *front, tkw_loop_timer timer) {
    return send(front, (tkwi_loop_command){.verb = TKWI_LOOP_RESUME, .handle = timer.id});
}

tkw_status tkw_loop_skip_frame(tkw_loop *front, tkw_loop_timer timer) {
    return send(front, (tkwi_loop_command){.verb = TKWI_LOOP_SKIP, .handle = timer.id});
}

tkw_status tkw_loop_remaining(tkw_loop *front, tkw_loop_timer timer, double *remaining) {
    const tkw_status status = remaining != NULL ? tkwi_loop_enter(front) : TKW_INVALID;
    if (status != TKW_OK) {
        return status;
    }
    const tkwi_loop *loop = front->loop;
    const tkwi_loop_timer *record = tkwi_loop_record(&loop->timers, timer.id);
    if (record == NULL || !tkw_loop_alive(front, timer)) {
        return TKW_GONE;
    }
    if (!record->live) {
        return TKW_BUSY;
    }
    const timer_kind kind = {(tkw_loop_clock)record->clock, record->flags};
    const uint64_t from = record->holds != 0 ? record->held_at : loop->clocks[kind.clock].now;
    const uint64_t due = record->node.key;
    *remaining = due > from ? (double)(due - from) / unit_of(loop, kind) : 0;
    return TKW_OK;
}
