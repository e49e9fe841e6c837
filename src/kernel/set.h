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
    uint64_t word;
    uint64_t place; /* on the owner */
} tkwi_new_timer;

TKWI_INLINE tkw_status tkwi_check_spec(const tkwi_kernel *kernel, const tkw_spec *spec) {
    const uint32_t known = TKW_ONCE_PER_ADVANCE | TKW_NOTIFY_END | TKW_START_NOW | TKW_START_PAUSED;
    const uint64_t start_now = spec->flags & TKW_START_NOW;
    if (TKWI_UNLIKELY(spec->fn == NULL ||
                      ((spec->flags & ~known) | spec->reserved[0] | spec->reserved[1]) != 0 ||
                      ((spec->at | start_now) != 0 &&
                       (spec->delay != 0 || (spec->at != 0 && start_now != 0))))) {
        return TKW_INVALID;
    }
    if (TKWI_UNLIKELY((spec->delay / (TKW_MAX_DELAY + 1) | spec->period / (TKW_MAX_PERIOD + 1)) !=
                          0 ||
                      spec->group >= kernel->groups)) {
        return TKW_RANGE;
    }
    return TKW_OK;
}

/* TKW_NEVER if it is out of range. */
TKWI_INLINE tkw_ticks tkwi_first_due(const tkw_spec *spec, tkw_ticks present) {
    if (TKWI_UNLIKELY(spec->at != 0)) {
        return spec->at > TKW_MAX_TICK || tkwi_excess(spec->at, present) > TKW_MAX_DELAY ? TKW_NEVER
                                                                                         : spec->at;
    }
    const bool waits_a_period = (spec->delay | (spec->flags & TKW_START_NOW)) == 0;
    return present + (waits_a_period ? spec->period : spec->delay);
}

/* A free record, or 0. It prefetches what a later set will write. */
TKWI_INLINE uint32_t tkwi_take_record(tkwi_kernel *kernel, tkw_wheel *handle, bool as_owner,
                                      bool scoped) {
    tkwi_index_cache *cache = &kernel->free_timers;
    if (!as_owner) {
        tkwi_batch_cache *const borrowed =
            tkwi_is_batch(handle) ? tkwi_batch_of(handle)->cache : NULL;
        cache = borrowed != NULL ? &borrowed->timers : NULL;
    }
    const uint32_t upcoming =
        cache != NULL ? tkwi_index_cache_upcoming(cache) : tkwi_pool_upcoming(&kernel->timer_pool);
    tkwi_prefetch_record(tkwi_timer_at(kernel, upcoming));
    if (scoped) {
        tkwi_prefetch(&kernel->claims.tables.scope_keys[upcoming]);
    }
    return cache != NULL ? tkwi_pool_take(&kernel->timer_pool, cache)
                         : tkwi_pool_take_one(&kernel->timer_pool);
}

/* Answers as tkw_set does. `as_owner` is tkwi_owns(handle), and is best a constant. */
TKWI_INLINE tkw_status tkwi_set_begin(tkw_wheel *handle, bool as_owner, const tkw_spec *spec,
                                      tkwi_setter setter, tkwi_new_timer *timer) {
    tkwi_kernel *const kernel = as_owner ? (tkwi_kernel *)handle : handle->kernel;
    const tkwi_tables *const tables = &kernel->claims.tables;
    const tkw_status status = tkwi_check_spec(kernel, spec);
    if (TKWI_UNLIKELY(status != TKW_OK)) {
        return status;
    }
    tkw_ticks present;
    tkw_ticks due;
    if (TKWI_UNLIKELY(!tkwi_read_present(kernel, &present) ||
                      (due = tkwi_first_due(spec, present)) == TKW_NEVER)) {
        return TKW_RANGE;
    }
    const bool scoped = spec->scope.id != 0;
    const uint64_t scope_key = scoped ? tkwi_key_of_scope(kernel, spec->scope) : 0;
    if (TKWI_UNLIKELY(kernel->dying || (scoped && !tkwi_scope_is_open(tables, scope_key)))) {
        return TKW_GONE;
    }
    if (as_owner) {
        tkwi_catch_up(kernel);
        timer->place = tkwi_take_place(kernel);
    }
    const uint32_t index = tkwi_take_record(kernel, handle, as_owner, scoped);
    if (TKWI_UNLIKELY(index == 0)) {
        return tkwi_refuse(kernel);
    }
    tkwi_record *const record = tkwi_record_at(tables, index);
    record->fn = spec->fn;
    record->arg = spec->arg;
    const tkwi_phase phase = as_owner                ? TKWI_ARMED
                             : tkwi_is_batch(handle) ? TKWI_BATCHED
                                                     : TKWI_QUEUED;
    /* Relaxed: the pool has ordered this after the record's last use. */
    uint64_t word = atomic_load_explicit(&record->word, memory_order_relaxed) | phase |
                    spec->group << TKWI_GROUP_SHIFT | (uint64_t)setter << TKWI_SETTER_SHIFT |
                    (spec->flags & ~TKW_START_NOW) << TKWI_FLAGS_SHIFT;
    if (spec->period != 0) {
        word |= tkwi_pack_period(tables, index, spec->period);
    }
    if (scoped) {
        word |= TKWI_SCOPED;
        tkwi_set_scope_key(tables, index, scope_key);
    }
    const uint64_t count = tkwi_pack_count(&tables->extras[index], spec->count);
    tkwi_word_publish(&record->word, word);
    timer->word = word;
    timer->command = (tkwi_command){.verb = TKWI_SET,
                                    .key = scope_key,
                                    .ticks = due,
                                    .present = present,
                                    .timer = index,
                                    .count = (uint16_t)(count >> TKWI_COUNT_SHIFT)};
    return TKW_OK;
}

static inline tkw_timer tkwi_new_handle(const tkwi_kernel *kernel, const tkwi_new_timer *timer) {
    return tkwi_timer_handle(&kernel->claims.tables, timer->word, timer->command.timer);
}

/* The owner makes no other call between the two steps. */
TKWI_INLINE void tkwi_set_finish(tkw_wheel *handle, bool as_owner, const tkwi_new_timer *timer) {
    if (as_owner) {
        tkwi_kernel *const kernel = (tkwi_kernel *)handle;
        tkwi_admit(kernel, &timer->command, timer->word, timer->place);
        tkwi_wake_for_due(kernel, timer->command.ticks);
        return;
    }
    tkwi_command *const room = tkwi_is_batch(handle)
                                   ? tkwi_batch_next_command(handle->kernel, tkwi_batch_of(handle))
                                   : NULL;
    if (room != NULL) {
        *room = timer->command;
    } else {
        const tkwi_command set = timer->command;
        tkwi_send_record(handle, &set, timer->word);
    }
}

#endif
