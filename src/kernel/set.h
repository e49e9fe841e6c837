/* Setting a timer: at once on the owner, and through the inbox elsewhere.
 *
 * It has two steps. After the first the timer has its handle, and the set cannot fail. A layer
 * fills in its own data between them, and nothing fires before the second. */
#ifndef TICKWHEEL_KERNEL_SET_H
#define TICKWHEEL_KERNEL_SET_H

#include "kernel/admit.h"
#include "kernel/apply.h"
#include "kernel/inbox.h"

typedef struct {
    tkwi_command command; /* its `timer` is the index */
    tkwi_record *record;
    tkwi_scope *scope; /* or NULL */
    uint64_t word;
    uint64_t place; /* on the owner */
} tkwi_new_timer;

TKWI_INLINE tkw_status tkwi_check_spec(const tkwi_kernel *kernel, const tkw_spec *spec) {
    const uint32_t usual = TKW_ONCE_PER_ADVANCE | TKW_NOTIFY_END | TKW_START_PAUSED;
    const uint64_t reserved = spec->reserved[0] | spec->reserved[1];
    const uint64_t too_long =
        spec->delay / (TKW_MAX_DELAY + 1) | spec->period / (TKW_MAX_PERIOD + 1);
    if (TKWI_LIKELY(((spec->flags & ~usual) | reserved | too_long | spec->at) == 0 &&
                    spec->fn != NULL && (spec->group == 0 || spec->group < kernel->groups))) {
        return TKW_OK;
    }
    if (spec->fn == NULL || ((spec->flags & ~(usual | TKW_START_NOW)) | reserved) != 0 ||
        (spec->delay != 0) + (spec->at != 0) + ((spec->flags & TKW_START_NOW) != 0) > 1) {
        return TKW_INVALID;
    }
    return too_long != 0 || spec->at > TKW_MAX_TICK || spec->group >= kernel->groups ? TKW_RANGE
                                                                                     : TKW_OK;
}

/* False if it is out of range. */
TKWI_INLINE bool tkwi_first_due(const tkw_spec *spec, tkw_ticks present, tkw_ticks *due) {
    if (TKWI_LIKELY(spec->delay != 0) || (spec->at | (spec->flags & TKW_START_NOW)) == 0) {
        *due = present + (spec->delay != 0 ? spec->delay : spec->period);
        return true;
    }
    *due = spec->at != 0 ? spec->at : present;
    return tkwi_excess(spec->at, present) <= TKW_MAX_DELAY;
}

/* Who sets a timer. It is best a constant: the one set below is then compiled without the steps
 * that its caller has ruled out. */
typedef enum {
    TKWI_FROM_ELSEWHERE, /* another thread, or a batch */
    TKWI_FROM_OWNER,
    TKWI_FROM_READY_OWNER /* see below */
} tkwi_caller;

/* No hook to call, nothing to apply, and a place and a record at hand. */
TKWI_INLINE bool tkwi_owner_is_ready(const tkwi_kernel *kernel) {
    return TKWI_LIKELY(((uintptr_t)tkwi_queue_top(&kernel->plain_calls) |
                        kernel->next_place / TKWI_PLACE_LIMIT) == 0 &&
                       !kernel->hooked_or_dying && kernel->free_timers.top[-1] != 0);
}

/* A free record, or 0. It prefetches what a later set will write. */
TKWI_INLINE uint32_t tkwi_take_record(tkwi_kernel *kernel, tkw_wheel *handle, tkwi_caller caller,
                                      bool scoped) {
    const bool cached = caller != TKWI_FROM_ELSEWHERE ||
                        (tkwi_is_batch(handle) && tkwi_batch_of(handle)->cache != NULL);
    tkwi_index_cache *const cache = caller == TKWI_FROM_ELSEWHERE && cached
                                        ? &tkwi_batch_of(handle)->cache->timers
                                        : &kernel->free_timers;
    const uint32_t upcoming =
        cached ? tkwi_index_cache_upcoming(cache) : tkwi_pool_upcoming(&kernel->timer_pool);
    tkwi_prefetch_record(tkwi_timer_at(kernel, upcoming));
    if (scoped) {
        tkwi_prefetch(&kernel->claims.tables.scope_keys[upcoming]);
    }
    return caller == TKWI_FROM_READY_OWNER ? *--cache->top
           : cached                        ? tkwi_pool_take(&kernel->timer_pool, cache)
                                           : tkwi_pool_take_one(&kernel->timer_pool);
}

/* Fills a free record in and publishes it. Gives its word. */
TKWI_INLINE uint64_t tkwi_fill_record(const tkwi_tables *tables, tkwi_record *record,
                                      uint32_t index, const tkw_spec *spec, uint64_t scope_key,
                                      uint64_t bits) {
    /* Relaxed: the pool has ordered this after the record's last use. The mask changes nothing, but
     * it shows the compiler that the flags do not wait for this load. */
    const uint64_t generation =
        atomic_load_explicit(&record->word, memory_order_relaxed) & UINT64_MAX << TKWI_PERIOD_SHIFT;
    uint64_t word = generation | bits | spec->group << TKWI_GROUP_SHIFT |
                    (spec->flags & ~TKW_START_NOW) << TKWI_FLAGS_SHIFT;
    if (spec->period != 0) {
        word |= tkwi_pack_period(tables, index, spec->period);
    }
    if (spec->scope.id != 0) {
        word |= TKWI_SCOPED;
        tkwi_set_scope_key(tables, index, scope_key);
    }
    record->fn = spec->fn;
    record->arg = spec->arg;
    tkwi_word_publish(&record->word, word);
    return word;
}

/* Answers as tkw_set does. */
TKWI_INLINE tkw_status tkwi_set_begin_as(tkwi_kernel *kernel, tkw_wheel *handle, tkwi_caller caller,
                                         const tkw_spec *spec, tkwi_setter setter,
                                         tkwi_new_timer *timer) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    const bool ready = caller == TKWI_FROM_READY_OWNER;
    const tkw_status status = tkwi_check_spec(kernel, spec);
    if (TKWI_UNLIKELY(status != TKW_OK)) {
        return status;
    }
    tkw_ticks present = 0;
    tkw_ticks due;
    if (ready) {
        present = kernel->schedule.now;
    } else if (TKWI_UNLIKELY(!tkwi_read_present_for(kernel, handle, &present))) {
        return TKW_RANGE;
    }
    if (TKWI_UNLIKELY(!tkwi_first_due(spec, present, &due))) {
        return TKW_RANGE;
    }
    const bool scoped = spec->scope.id != 0;
    const uint64_t scope_key = scoped ? spec->scope.id ^ tables->scopes.salt : 0;
    timer->scope = NULL;
    if (TKWI_UNLIKELY((scoped && !tkwi_find_open_scope(tables, scope_key, &timer->scope)) ||
                      (!ready && kernel->dying))) {
        return TKW_GONE;
    }
    if (caller == TKWI_FROM_OWNER) {
        tkwi_catch_up(kernel);
    }
    if (caller != TKWI_FROM_ELSEWHERE) {
        timer->place = ready ? kernel->next_place++ : tkwi_take_place(kernel);
    }
    const uint32_t index = tkwi_take_record(kernel, handle, caller, scoped);
    if (!ready && TKWI_UNLIKELY(index == 0)) {
        return tkwi_refuse(kernel);
    }
    const tkwi_phase phase = caller != TKWI_FROM_ELSEWHERE ? TKWI_ARMED
                             : tkwi_is_batch(handle)       ? TKWI_BATCHED
                                                           : TKWI_QUEUED;
    const uint64_t count =
        spec->count != 0 ? tkwi_pack_count(&tables->extras[index], spec->count) : 0;
    timer->record = tkwi_record_at(tables, index);
    timer->word = tkwi_fill_record(tables, timer->record, index, spec, scope_key,
                                   phase | (uint64_t)setter << TKWI_SETTER_SHIFT);
    timer->command = (tkwi_command){.verb = TKWI_SET,
                                    .key = scope_key,
                                    .ticks = due,
                                    .present = spec->at != 0 ? present | TKWI_SET_AT : present,
                                    .timer = index,
                                    .count = (uint16_t)(count >> TKWI_COUNT_SHIFT)};
    return TKW_OK;
}

static inline tkw_timer tkwi_new_handle(const tkwi_kernel *kernel, const tkwi_new_timer *timer) {
    return tkwi_timer_handle(&kernel->claims.tables, timer->word, timer->command.timer);
}

/* The owner makes no other call between the two steps. */
TKWI_INLINE void tkwi_set_finish_as(tkwi_kernel *kernel, tkw_wheel *handle, tkwi_caller caller,
                                    const tkwi_new_timer *timer) {
    if (caller != TKWI_FROM_ELSEWHERE) {
        tkwi_admit(kernel, &timer->command, timer->record, timer->scope, timer->word, timer->place);
        if (caller != TKWI_FROM_READY_OWNER) {
            tkwi_wake_for_due(kernel, timer->command.ticks);
        }
        return;
    }
    tkwi_command_array *const array =
        tkwi_is_batch(handle) ? tkwi_batch_open_array(kernel, tkwi_batch_of(handle)) : NULL;
    if (array != NULL) {
        array->commands[array->count++] = timer->command;
    } else {
        const tkwi_command set = timer->command;
        tkwi_send_set(handle, &set, timer->word);
    }
}

/* The two steps for a layer. `as_owner` is tkwi_owns(handle). */
TKWI_INLINE tkw_status tkwi_set_begin(tkw_wheel *handle, bool as_owner, const tkw_spec *spec,
                                      tkwi_setter setter, tkwi_new_timer *timer) {
    return tkwi_set_begin_as(handle->kernel, handle,
                             as_owner ? TKWI_FROM_OWNER : TKWI_FROM_ELSEWHERE, spec, setter, timer);
}

TKWI_INLINE void tkwi_set_finish(tkw_wheel *handle, bool as_owner, const tkwi_new_timer *timer) {
    tkwi_set_finish_as(handle->kernel, handle, as_owner ? TKWI_FROM_OWNER : TKWI_FROM_ELSEWHERE,
                       timer);
}

#endif
