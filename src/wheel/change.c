/* Changing and cancelling one timer. */
#include "kernel/change.h"

#include "kernel/apply.h"
#include "kernel/end.h"
#include "kernel/inbox.h"
#include "kernel/route.h"

static TKWI_OUT_OF_LINE tkw_status change(tkw_wheel *wheel, tkw_timer timer, tkw_ticks ticks,
                                          tkwi_verb verb) {
    tkwi_kernel *const kernel = tkwi_kernel_of(wheel);
    if (kernel == NULL) {
        return TKW_INVALID;
    }
    tkwi_command command = {
        .verb = (uint16_t)verb, .key = tkwi_key_of_timer(kernel, timer), .ticks = ticks};
    if (!tkwi_read_present_for(kernel, wheel, &command.present) || ticks > TKW_MAX_DELAY) {
        return TKW_RANGE;
    }
    /* Only these two can need the owner sooner. */
    const tkw_ticks needed = verb == TKWI_RESET    ? command.present + ticks
                             : verb == TKWI_RESUME ? 0
                                                   : TKW_NEVER;
    if (verb == TKWI_RESET && tkwi_owns(wheel)) {
        tkwi_catch_up(kernel);
        if (tkwi_reset_in_place(kernel, command.key, needed)) {
            return TKW_OK;
        }
    }
    return tkwi_route_change(wheel, &command, needed);
}

static TKWI_OUT_OF_LINE tkw_status reset_elsewhere(tkw_wheel *wheel, tkw_timer timer,
                                                   tkw_ticks delay) {
    tkwi_kernel *const kernel = tkwi_kernel_of(wheel);
    if (TKWI_UNLIKELY(kernel == NULL || kernel->clock != NULL || delay > TKW_MAX_DELAY ||
                      !tkwi_is_batch(wheel))) {
        return change(wheel, timer, delay, TKWI_RESET);
    }
    const uint64_t key = tkwi_key_of_timer(kernel, timer);
    tkwi_command *room;
    if (TKWI_UNLIKELY(!tkwi_is_plainly_armed(&kernel->claims, key, 0) ||
                      (room = tkwi_batch_room_at_hand(kernel, tkwi_batch_of(wheel))) == NULL)) {
        return change(wheel, timer, delay, TKWI_RESET);
    }
    *room = (tkwi_command){.verb = TKWI_RESET,
                           .key = key,
                           .timer = tkwi_timer_index(&kernel->claims.tables, key),
                           .ticks = delay,
                           .present = tkwi_shared_now(kernel)};
    return TKW_OK;
}

/* A refresh is the commonest change. With no clock to read and nothing to apply or allocate, it
 * calls nothing. The fewer instructions it has, the more calls' cache misses overlap. */
tkw_status tkw_reset(tkw_wheel *wheel, tkw_timer timer, tkw_ticks delay) {
    tkwi_kernel *const kernel = tkwi_owned(wheel);
    if (kernel == NULL) {
        return reset_elsewhere(wheel, timer, delay);
    }
    const tkwi_tables *const tables = &kernel->claims.tables;
    const uintptr_t in_the_way =
        (uintptr_t)kernel->clock | (uintptr_t)tkwi_queue_top(&kernel->plain_calls);
    return TKWI_LIKELY(in_the_way == 0 && delay <= TKW_MAX_DELAY &&
                       tkwi_timer_index(tables, timer.id) <= tables->timers.last_index &&
                       tkwi_reset_in_place(kernel, timer.id ^ tables->timers.salt,
                                           kernel->schedule.now + delay))
               ? TKW_OK
               : change(wheel, timer, delay, TKWI_RESET);
}

tkw_status tkw_postpone(tkw_wheel *wheel, tkw_timer timer, tkw_ticks extra) {
    return change(wheel, timer, extra, TKWI_POSTPONE);
}

tkw_status tkw_set_period(tkw_wheel *wheel, tkw_timer timer, tkw_ticks period) {
    return change(wheel, timer, period <= TKW_MAX_PERIOD ? period : TKW_NEVER, TKWI_SET_PERIOD);
}

tkw_status tkw_set_count(tkw_wheel *wheel, tkw_timer timer, uint32_t count) {
    return change(wheel, timer, count, TKWI_SET_COUNT);
}

/* While a timer is in its call, its record is not freed and nobody else reads its argument. */
tkw_status tkw_set_next_arg(const tkw_call *call, void *arg) {
    const tkwi_kernel *const kernel = call != NULL ? tkwi_kernel_of(call->wheel) : NULL;
    if (kernel == NULL || call->ended != TKW_END_NONE) {
        return TKW_INVALID;
    }
    const tkwi_tables *const tables = &kernel->claims.tables;
    const uint64_t key = tkwi_key_of_timer(kernel, call->timer);
    if (!tkwi_is_applied(tkwi_table_state(&tables->timers, key))) {
        return TKW_INVALID;
    }
    tkwi_record_at(tables, tkwi_timer_index(tables, key))->arg = arg;
    return TKW_OK;
}

tkw_status tkw_pause(tkw_wheel *wheel, tkw_timer timer) {
    return change(wheel, timer, 0, TKWI_PAUSE);
}

tkw_status tkw_resume(tkw_wheel *wheel, tkw_timer timer) {
    return change(wheel, timer, 0, TKWI_RESUME);
}

static TKWI_OUT_OF_LINE tkw_status cancel(tkw_wheel *wheel, tkw_timer timer) {
    const tkwi_kernel *const kernel = tkwi_kernel_of(wheel);
    return kernel == NULL
               ? TKW_INVALID
               : tkwi_route_cancel(wheel, tkwi_key_of_timer(kernel, timer), TKW_END_CANCELLED);
}

tkw_status tkw_cancel(tkw_wheel *wheel, tkw_timer timer) {
    tkwi_kernel *const kernel = tkwi_owned(wheel);
    return TKWI_LIKELY(kernel != NULL && tkwi_queue_is_empty(&kernel->plain_calls) &&
                       tkwi_cancel_and_reap_later(kernel, timer))
               ? TKW_OK
               : cancel(wheel, timer);
}
