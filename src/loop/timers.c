/* The public calls on timers. They check and convert, and leave the rest to the kernel. */
#include <string.h>

#include "base/reserved.h"
#include "kernel/route.h"
#include "kernel/set.h"
#include "loop/schedule.h"

#define KERNEL_FLAGS (TKW_ONCE_PER_FRAME | TKW_NOTIFY_END | TKW_START_PAUSED)
#define KNOWN_FLAGS (KERNEL_FLAGS | TKW_START_NOW | TKW_IN_SECONDS | TKW_COUNT_THIS_FRAME)

static uint64_t origin_of(const tkwi_loop *loop, uint32_t kind) {
    const tkwi_loop_clock *const clock = &loop->clocks[tkwi_loop_clock_in(kind)];
    const bool from_start = (kind & TKWI_KIND_COUNTS_THIS_FRAME) != 0;
    return atomic_load_explicit(from_start ? &clock->frame_start : &clock->origin,
                                memory_order_relaxed);
}

static bool is_sane(double time) {
    return time >= 0 && time <= TKW_LOOP_MAX_DELAY;
}

static bool is_long_enough(double period, bool in_seconds) {
    const double shortest = in_seconds ? TKWI_MIN_PERIOD_SECONDS : TKWI_MIN_PERIOD_COUNTED;
    return period == 0 || period >= shortest;
}

static tkw_status check_spec(const tkwi_loop *loop, const tkw_loop_spec *spec) {
    if (loop == NULL || spec == NULL || spec->fn == NULL ||
        (unsigned)spec->clock >= TKWI_LOOP_CLOCKS || (spec->flags & ~KNOWN_FLAGS) != 0 ||
        !TKWI_RESERVED_IS_ZERO(spec)) {
        return TKW_INVALID;
    }
    const bool in_seconds = tkwi_loop_is_time(spec->clock) || (spec->flags & TKW_IN_SECONDS);
    if ((in_seconds && spec->clock == TKW_FRAMES) ||
        ((spec->flags & TKW_START_NOW) != 0 && spec->delay != 0)) {
        return TKW_INVALID;
    }
    if (!is_sane(spec->delay) || !is_sane(spec->period) ||
        !is_long_enough(spec->period, in_seconds) || spec->group >= loop->kernel->groups) {
        return TKW_RANGE;
    }
    return TKW_OK;
}

static void describe(const tkwi_loop *loop, tkwi_loop_timer *timer, const tkw_loop_spec *spec) {
    const uint32_t kind =
        (uint32_t)spec->clock | ((spec->flags & TKW_IN_SECONDS) != 0 ? TKWI_KIND_IN_SECONDS : 0) |
        ((spec->flags & TKW_COUNT_THIS_FRAME) != 0 ? TKWI_KIND_COUNTS_THIS_FRAME : 0);
    const double unit = tkwi_loop_unit_of(loop, kind);
    const bool waits_a_period = spec->delay == 0 && (spec->flags & TKW_START_NOW) == 0;
    tkwi_loop_set_kind(timer, kind);
    timer->group = (uint8_t)spec->group;
    timer->origin = origin_of(loop, kind);
    timer->first = tkwi_product(waits_a_period ? spec->period : spec->delay, unit);
    timer->period = tkwi_product(spec->period, unit);
}

tkw_status tkw_loop_set(tkw_loop *front, const tkw_loop_spec *spec, tkw_loop_timer *out) {
    tkw_loop_timer unwanted = {0};
    out = out != NULL ? out : &unwanted;
    out->id = 0;
    const tkwi_loop *const loop = tkwi_loop_of(front);
    tkw_status status = check_spec(loop, spec);
    if (status != TKW_OK) {
        return status;
    }
    /* On the owner, the room of what other threads have ended comes back first. */
    const bool as_owner = tkwi_loop_enter(front) == TKW_OK;
    const tkw_spec record = {.fn = (tkwi_loop_callback){spec->fn}.stored,
                             .arg = spec->arg,
                             .count = spec->count,
                             .group = spec->group,
                             .flags = spec->flags & KERNEL_FLAGS,
                             .scope = {spec->object.id}};
    tkwi_new_timer timer;
    status = tkwi_set_begin(tkwi_loop_handle(front), as_owner, &record, TKWI_BY_USER, &timer);
    if (status == TKW_OK) {
        describe(loop, &loop->timers[timer.command.timer], spec);
        out->id = tkwi_new_handle(loop->kernel, &timer).id;
        tkwi_set_finish(tkwi_loop_handle(front), as_owner, &timer);
    }
    return status;
}

static uint64_t key_of(const tkwi_loop *loop, tkw_loop_timer timer) {
    return tkwi_key_of_timer(loop->kernel, (tkw_timer){timer.id});
}

static uint32_t index_of(const tkwi_loop *loop, tkw_loop_timer timer) {
    return tkwi_timer_index(&loop->kernel->claims.tables, key_of(loop, timer));
}

bool tkw_loop_alive(const tkw_loop *front, tkw_loop_timer timer) {
    return tkw_alive((const tkw_wheel *)front, (tkw_timer){timer.id});
}

tkw_status tkw_loop_cancel(tkw_loop *front, tkw_loop_timer timer) {
    return tkwi_loop_is_batch(front) && !tkw_loop_alive(front, timer)
               ? TKW_GONE
               : tkw_cancel(tkwi_loop_handle(front), (tkw_timer){timer.id});
}

static tkw_status change(tkw_loop *front, tkw_loop_timer timer, tkwi_command command) {
    const tkwi_loop *const loop = tkwi_loop_of(front);
    if (loop == NULL) {
        return TKW_INVALID;
    }
    command.key = key_of(loop, timer);
    return tkwi_route_change(tkwi_loop_handle(front), &command, TKW_NEVER);
}

tkw_status tkw_loop_reset(tkw_loop *front, tkw_loop_timer timer, double delay) {
    const tkwi_loop *const loop = tkwi_loop_of(front);
    if (loop == NULL) {
        return TKW_INVALID;
    }
    if (!is_sane(delay)) {
        return TKW_RANGE;
    }
    const uint32_t kind = tkwi_loop_kind_of(&loop->timers[index_of(loop, timer)]);
    const double first = tkwi_product(delay, tkwi_loop_unit_of(loop, kind));
    tkwi_command command = {.verb = TKWI_LOOP_RESET, .present = origin_of(loop, kind)};
    memcpy(&command.ticks, &first, sizeof first);
    return change(front, timer, command);
}

tkw_status tkw_loop_set_period(tkw_loop *front, tkw_loop_timer timer, double period) {
    const tkwi_loop *const loop = tkwi_loop_of(front);
    if (loop == NULL) {
        return TKW_INVALID;
    }
    if (!is_sane(period)) {
        return TKW_RANGE;
    }
    const uint32_t kind = tkwi_loop_kind_of(&loop->timers[index_of(loop, timer)]);
    if (!is_long_enough(period, tkwi_loop_is_time(tkwi_loop_clock_in(kind)) ||
                                    (kind & TKWI_KIND_IN_SECONDS) != 0)) {
        return tkw_loop_alive(front, timer) ? TKW_RANGE : TKW_GONE;
    }
    const double in_units = tkwi_product(period, tkwi_loop_unit_of(loop, kind));
    tkwi_command command = {.verb = TKWI_LOOP_SET_PERIOD};
    memcpy(&command.ticks, &in_units, sizeof in_units);
    return change(front, timer, command);
}

tkw_status tkw_loop_set_count(tkw_loop *front, tkw_loop_timer timer, uint32_t count) {
    return change(front, timer, (tkwi_command){.verb = TKWI_SET_COUNT, .ticks = count});
}

tkw_status tkw_loop_pause(tkw_loop *front, tkw_loop_timer timer) {
    return change(front, timer, (tkwi_command){.verb = TKWI_LOOP_PAUSE});
}

tkw_status tkw_loop_resume(tkw_loop *front, tkw_loop_timer timer) {
    return change(front, timer, (tkwi_command){.verb = TKWI_LOOP_RESUME});
}

tkw_status tkw_loop_skip_frame(tkw_loop *front, tkw_loop_timer timer) {
    return change(front, timer, (tkwi_command){.verb = TKWI_LOOP_SKIP});
}
