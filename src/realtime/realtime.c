/* One alarm serves both the next due tick and wake-ups, which set it to a moment long past. */
#include <tickwheel/realtime.h>

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdatomic.h>

#include "base/reserved.h"
#include "kernel/tick.h"
#include "platform/alarm.h"
#include "realtime/timebase.h"

#define AT_ONCE UINT64_C(0)
#define NO_CALL_LIMIT UINT64_MAX
#define NS_PER_MS UINT64_C(1000000)

struct tkw_realtime {
    tkw_wheel *wheel;
    tkwi_alarm alarm;
    tkwi_timebase base;
    _Atomic(bool) woken;
    tkwi_block block; /* the wheel lies in it too */
};

static uint64_t present_ns(const tkw_realtime *realtime) {
    return tkwi_timebase_present(&realtime->base);
}

static uint64_t divide_up(uint64_t amount, uint64_t unit) {
    return amount / unit + (amount % unit != 0);
}

/* The last bits are noise from writing a decimal in binary: 0.07 s is 70 ms, not a little more. */
static double round_up(double amount) {
    return ceil(amount * (1 - 0x1p-50));
}

static tkw_ticks read_clock(void *arg) {
    return tkw_realtime_now(arg);
}

static void wake_owner(void *arg) {
    tkw_realtime *realtime = arg;
    /* Relaxed: the two system calls order this with the load in arm. */
    atomic_store_explicit(&realtime->woken, true, memory_order_relaxed);
    (void)tkwi_alarm_set(&realtime->alarm, AT_ONCE);
}

static uint64_t moment_of(const tkw_realtime *realtime, tkw_ticks tick) {
    const tkwi_timebase *const base = &realtime->base;
    const tkw_ticks ticks = tick - base->first_tick;
    if (tick == TKW_NEVER || ticks > (INT64_MAX - tkwi_timebase_epoch(base)) / base->tick_ns) {
        return TKWI_ALARM_NEVER;
    }
    /* After a load or added time, it may lie before the system clock's zero. */
    const uint64_t moment = tkwi_timebase_epoch(base) + ticks * base->tick_ns;
    return moment <= INT64_MAX ? moment : AT_ONCE;
}

/* Begins the wheel's sleep, and gives the moment at which it should end. */
static tkw_status begin_sleep(tkw_realtime *realtime, uint64_t *moment) {
    /* Relaxed: the handshake orders this before the hook that the new sleep calls. */
    atomic_store_explicit(&realtime->woken, false, memory_order_relaxed);
    tkw_ticks tick = TKW_NEVER;
    const tkw_status status = tkw_sleep_begin(realtime->wheel, &tick);
    *moment = moment_of(realtime, tick);
    return status;
}

/* A wake-up that set the alarm first is overwritten here, but then its flag shows. */
static bool arm(tkw_realtime *realtime, uint64_t moment) {
    if (!tkwi_alarm_set(&realtime->alarm, moment)) {
        return false;
    }
    /* Relaxed: see wake_owner. */
    return !atomic_load_explicit(&realtime->woken, memory_order_relaxed) ||
           tkwi_alarm_set(&realtime->alarm, AT_ONCE);
}

/* tkw_advance for the owner, but within a limit and also from a stop. */
static tkw_status advance_some(tkwi_kernel *kernel, tkw_ticks ticks, uint64_t call_limit) {
    if (call_limit == NO_CALL_LIMIT && !tkwi_is_stopped(kernel)) {
        return tkw_advance(&kernel->handle, ticks);
    }
    if (kernel->busy) {
        return TKW_BUSY;
    }
    const tkw_ticks end = kernel->schedule.now + ticks;
    if (end > TKW_MAX_TICK) {
        return TKW_RANGE;
    }
    return tkwi_advance_until(kernel, end, call_limit) ? TKW_OK : TKW_MORE;
}

static tkw_status run_until(tkw_realtime *realtime, uint64_t moment, uint64_t call_limit) {
    tkwi_kernel *const kernel = realtime->wheel->kernel;
    const tkwi_timebase *const base = &realtime->base;
    const tkw_ticks last = base->first_tick + (moment - tkwi_timebase_epoch(base)) / base->tick_ns;
    if (kernel->schedule.now >= last && !tkwi_is_stopped(kernel)) {
        tkwi_sleeper_end(&kernel->sleeper); /* or the sync would set the alarm off */
        return tkw_sync(realtime->wheel);
    }
    tkw_status status;
    do {
        const tkw_ticks ticks = tkwi_min(tkwi_excess(last, kernel->schedule.now), TKW_MAX_DELAY);
        status = advance_some(kernel, ticks, call_limit);
    } while (status == TKW_OK && kernel->schedule.now < last);
    return status;
}

/* False for a config that is refused. The cast rounds the limit as the caller's field was. */
static bool shape_for(const tkw_realtime_config *config, tkwi_kernel_shape *shape) {
    const double length = config->tick_length;
    if (!(length == 0 || (length >= (double)1e-6 && length <= 3600)) ||
        config->wheel.clock != NULL || config->wheel.wake != NULL ||
        config->wheel.hook_arg != NULL || (uint32_t)config->clock > TKW_REALTIME_BOOTTIME ||
        !TKWI_RESERVED_IS_ZERO(config) || !tkwi_kernel_shape_for(&config->wheel, shape)) {
        return false;
    }
    shape->config.clock = read_clock;
    shape->config.wake = wake_owner;
    return true;
}

static void lay_out(tkwi_arena *arena, const void *wheel_shape) {
    tkw_realtime *const realtime = tkwi_arena_take(arena, 1, sizeof *realtime);
    tkwi_kernel_shape shape = *(const tkwi_kernel_shape *)wheel_shape;
    shape.config.hook_arg = realtime;
    tkwi_kernel *const kernel = tkwi_kernel_lay_out(arena, &shape);
    if (realtime != NULL) {
        realtime->wheel = &kernel->handle;
    }
}

size_t tkw_realtime_size(const tkw_realtime_config *config) {
    const tkw_realtime_config chosen = config != NULL ? *config : (tkw_realtime_config){0};
    tkwi_kernel_shape shape;
    return shape_for(&chosen, &shape) ? tkwi_arena_measure(lay_out, &shape) : 0;
}

tkw_realtime *tkw_realtime_create(const tkw_realtime_config *config) {
    const tkw_realtime_config chosen = config != NULL ? *config : (tkw_realtime_config){0};
    tkwi_kernel_shape shape;
    if (!shape_for(&chosen, &shape)) {
        errno = EINVAL;
        return NULL;
    }
    /* The descriptor comes first, so that a failure never has the caller's memory to give back. */
    tkwi_alarm alarm;
    if (!tkwi_alarm_open(&alarm, chosen.clock == TKW_REALTIME_BOOTTIME)) {
        return NULL;
    }
    const tkwi_block_options options = {
        .memory = chosen.wheel.memory, .prefault = chosen.wheel.prefault, .huge_pages = true};
    tkwi_block block;
    tkw_realtime *const realtime = tkwi_arena_build(lay_out, &shape, options, &block);
    if (realtime == NULL) {
        const int cause = errno;
        tkwi_alarm_close(&alarm);
        errno = cause;
        return NULL;
    }
    realtime->block = block;
    realtime->wheel->kernel->block = tkwi_block_source(block);
    realtime->wheel->kernel->sync_wakes = true;
    realtime->alarm = alarm;
    const uint64_t tick_ns =
        chosen.tick_length == 0 ? NS_PER_MS : (uint64_t)round_up(chosen.tick_length * 1e9);
    tkwi_timebase_start(&realtime->base, realtime->wheel->kernel, tick_ns, alarm.on_boot_clock);
    uint64_t never = 0;
    (void)begin_sleep(realtime, &never); /* so that the first timer makes the descriptor readable */
    return realtime;
}

tkw_status tkw_realtime_destroy(tkw_realtime *realtime) {
    if (realtime == NULL) {
        return TKW_INVALID;
    }
    const tkw_status status = tkw_destroy(realtime->wheel);
    if (status == TKW_OK) {
        tkwi_alarm_close(&realtime->alarm);
        tkwi_block_release(realtime->block);
    }
    return status;
}

tkw_status tkw_realtime_after_fork(tkw_realtime *realtime) {
    const tkw_status status = tkwi_check_owner(tkw_realtime_wheel(realtime));
    if (status != TKW_OK) {
        return status;
    }
    if (!tkwi_alarm_reopen(&realtime->alarm)) {
        return TKW_FULL;
    }
    /* The old alarm's setting is lost, so the next dispatch has to make it anew. */
    wake_owner(realtime);
    return TKW_OK;
}

tkw_wheel *tkw_realtime_wheel(const tkw_realtime *realtime) {
    return realtime != NULL ? realtime->wheel : NULL;
}

int tkw_realtime_fd(const tkw_realtime *realtime) {
    return realtime != NULL ? realtime->alarm.descriptor : -1;
}

void *tkw_realtime_handle(const tkw_realtime *realtime) {
    return realtime != NULL ? realtime->alarm.handle : NULL;
}

tkw_ticks tkw_realtime_ticks(const tkw_realtime *realtime, double seconds) {
    if (realtime == NULL || !(seconds >= 0)) {
        return TKW_NEVER;
    }
    const double ticks = round_up(seconds * 1e9 / (double)realtime->base.tick_ns);
    return ticks <= (double)TKW_MAX_DELAY ? (tkw_ticks)ticks : TKW_NEVER;
}

tkw_ticks tkw_realtime_now(const tkw_realtime *realtime) {
    if (realtime == NULL) {
        return 0;
    }
    const tkwi_timebase *const base = &realtime->base;
    return base->first_tick +
           divide_up(present_ns(realtime) - tkwi_timebase_epoch(base), base->tick_ns);
}

tkw_status tkw_realtime_add_time(tkw_realtime *realtime, double seconds) {
    const tkw_status status = tkwi_check_idle_owner(tkw_realtime_wheel(realtime));
    if (status != TKW_OK) {
        return status;
    }
    if (!(seconds >= 0 && seconds * 1e9 <= (double)TKWI_MOST_ELAPSED_NS) ||
        !tkwi_timebase_add(&realtime->base, (uint64_t)round_up(seconds * 1e9))) {
        return TKW_RANGE;
    }
    tkwi_wake_for(realtime->wheel->kernel, 0);
    return TKW_OK;
}

tkw_status tkw_realtime_wait(tkw_realtime *realtime, double timeout, bool *timed_out) {
    if (timed_out != NULL) {
        *timed_out = false;
    }
    if (!tkw_is_owner(tkw_realtime_wheel(realtime))) {
        return realtime == NULL ? TKW_INVALID : TKW_NOT_OWNER;
    }
    if (!(timeout >= 0)) {
        return TKW_RANGE;
    }
    uint64_t present = present_ns(realtime);
    const uint64_t limit =
        timeout >= TKW_NO_TIMEOUT ? TKWI_ALARM_NEVER : present + (uint64_t)round_up(timeout * 1e9);
    if (limit > present && !tkwi_is_stopped(realtime->wheel->kernel)) {
        uint64_t due = 0;
        const tkw_status status = begin_sleep(realtime, &due);
        if (status != TKW_OK) {
            return status;
        }
        const bool slept = due <= present || (arm(realtime, due < limit ? due : limit) &&
                                              tkwi_alarm_wait(&realtime->alarm));
        (void)tkw_sleep_end(realtime->wheel);
        if (!slept) {
            return TKW_INVALID;
        }
        present = present_ns(realtime);
    }
    const tkw_status status = run_until(realtime, present, NO_CALL_LIMIT);
    if (timed_out != NULL) {
        *timed_out = status == TKW_OK && present >= limit;
    }
    return status;
}

/* At a stop the alarm is set anew, so that an edge-triggered poll reports it again too. */
static tkw_status dispatch_until(tkw_realtime *realtime, uint64_t call_limit) {
    uint64_t due = AT_ONCE;
    tkw_status status = run_until(realtime, present_ns(realtime), call_limit);
    if (status == TKW_OK) {
        status = begin_sleep(realtime, &due);
    }
    return (status == TKW_OK || status == TKW_MORE) && !arm(realtime, due) ? TKW_INVALID : status;
}

tkw_status tkw_realtime_dispatch(tkw_realtime *realtime) {
    const tkw_status status = tkwi_check_owner(tkw_realtime_wheel(realtime));
    return status != TKW_OK ? status : dispatch_until(realtime, NO_CALL_LIMIT);
}

tkw_status tkw_realtime_dispatch_some(tkw_realtime *realtime, uint32_t most_calls) {
    const tkw_status status = tkwi_check_idle_owner(tkw_realtime_wheel(realtime));
    if (status != TKW_OK) {
        return status;
    }
    return most_calls == 0 ? TKW_RANGE
                           : dispatch_until(realtime, realtime->wheel->kernel->calls + most_calls);
}

tkw_status tkw_realtime_timeout_ms(tkw_realtime *realtime, int *milliseconds) {
    if (realtime == NULL || milliseconds == NULL) {
        return TKW_INVALID;
    }
    tkw_ticks tick = TKW_NEVER;
    const tkw_status status = tkw_next_wake(realtime->wheel, &tick);
    if (status != TKW_OK) {
        return status;
    }
    const uint64_t due = moment_of(realtime, tick);
    const uint64_t present = present_ns(realtime);
    const uint64_t left = due > present ? divide_up(due - present, NS_PER_MS) : 0;
    *milliseconds = tick == TKW_NEVER ? -1 : (int)(left < INT_MAX ? left : INT_MAX);
    return TKW_OK;
}
