/* Setting a timer: directly on the owner, and through the queue or a batch elsewhere. */
#include "core/wheel.h"

#define KNOWN_FLAGS (TKW_ONCE_PER_ADVANCE | TKW_NOTIFY_END | TKW_START_NOW | TKW_START_PAUSED)

enum {
    PREFETCH_AHEAD = 12
};

TKWI_INLINE tkw_status check_spec(const tkwi_wheel *wheel, const tkw_spec *spec) {
    if (wheel == NULL || spec == NULL || spec->fn == NULL ||
        ((spec->flags & ~KNOWN_FLAGS) | spec->reserved[0] | spec->reserved[1]) != 0 ||
        (spec->delay != 0) + (spec->at != 0) + ((spec->flags & TKW_START_NOW) != 0) > 1) {
        return TKW_INVALID;
    }
    if (spec->delay > TKW_MAX_DELAY || spec->at > TKW_MAX_TICK || spec->period > TKW_MAX_PERIOD ||
        spec->group >= wheel->levels.groups) {
        return TKW_RANGE;
    }
    return TKW_OK;
}

TKWI_INLINE tkw_ticks first_due(const tkw_spec *spec, tkw_ticks present) {
    if (spec->at != 0) {
        return spec->at;
    }
    const bool waits_a_period = spec->delay == 0 && (spec->flags & TKW_START_NOW) == 0;
    return present + (waits_a_period ? spec->period : spec->delay);
}

/* A free record's generation. */
TKWI_INLINE uint64_t first_word(const tkwi_wheel *wheel, const tkwi_record *record) {
    /* Relaxed: the pool has ordered this after the record's last use. */
    const uint64_t free_word = atomic_load_explicit(&record->word, memory_order_relaxed);
    return free_word != 0 ? free_word : wheel->first_timer_word;
}

/* Fills a free record, and gives its word without a phase. */
TKWI_INLINE uint64_t fill_record(tkwi_wheel *wheel, uint32_t index, const tkw_spec *spec) {
    tkwi_record *const record = &wheel->tables.records[index];
    record->fn = spec->fn;
    record->arg = spec->arg;
    uint64_t word = first_word(wheel, record);
    word |= (uint64_t)spec->group << TKWI_GROUP_SHIFT;
    word |= (spec->flags & TKW_ONCE_PER_ADVANCE) != 0 ? TKWI_ONCE_PER_ADVANCE : 0;
    word |= (spec->flags & TKW_NOTIFY_END) != 0 ? TKWI_NOTIFY : 0;
    word |= (spec->flags & TKW_START_PAUSED) != 0 ? TKWI_STARTS_PAUSED : 0;
    if (TKWI_LIKELY(spec->period < TKWI_LONG_PERIOD)) {
        word |= spec->period << TKWI_PERIOD_SHIFT;
    } else {
        word |= (uint64_t)TKWI_LONG_PERIOD << TKWI_PERIOD_SHIFT;
        wheel->long_periods[index] = (uint32_t)spec->period;
    }
    if (spec->count != 0) {
        word |= TKWI_COUNTED;
        wheel->tables.sides[index].calls_left = spec->count;
    }
    if (spec->scope.id != 0) {
        const uint64_t scope_key = tkwi_scope_key(wheel, spec->scope);
        word |= TKWI_SCOPED;
        tkwi_store_side(&wheel->tables.sides[index].scope, (uint32_t)scope_key);
        tkwi_store_side(&wheel->tables.sides[index].next, (uint32_t)(scope_key >> 32));
    }
    return word;
}

/* Puts a live ARMED timer that has its place into its scope and its slot. */
TKWI_INLINE void admit(tkwi_wheel *wheel, tkwi_record *record, uint32_t index, uint64_t word,
                       tkw_ticks due, tkw_ticks set_at) {
    wheel->levels.slots.timers++;
    due = tkwi_reachable(wheel, due);
    if ((word & (TKWI_SCOPED | TKWI_STARTS_PAUSED)) != 0) {
        if ((word & TKWI_SCOPED) != 0) {
            tkwi_scope_join(wheel, index);
        }
        const bool paused = (word & TKWI_STARTS_PAUSED) != 0;
        if (paused || tkwi_scope_holds(wheel, index, word)) {
            tkwi_freeze(record, tkwi_ticks_until(due, tkwi_later(set_at, wheel->levels.now)),
                        paused ? TKWI_PAUSED : TKWI_HELD);
            return;
        }
    }
    tkwi_levels_file(&wheel->levels, record, index, due, tkwi_group_of(word));
}

static TKWI_OUT_OF_LINE void refill_and_prefetch(tkwi_wheel *wheel) {
    tkwi_pool *const pool = &wheel->timer_pool;
    tkwi_pool_refill(pool);
    for (uint32_t ahead = 1; ahead <= PREFETCH_AHEAD; ahead++) {
        tkwi_prefetch_record(&wheel->tables.records[tkwi_pool_in_stash(pool, ahead)]);
    }
}

TKWI_INLINE tkw_status set_directly(tkwi_wheel *wheel, const tkw_spec *spec, tkw_ticks due,
                                    tkw_ticks present, tkw_timer *out) {
    tkwi_pool *const pool = &wheel->timer_pool;
    if (TKWI_UNLIKELY(pool->stashed == 0)) {
        refill_and_prefetch(wheel);
    }
    const uint32_t index = tkwi_pool_take_as_owner(pool);
    if (TKWI_UNLIKELY(index == 0)) {
        return tkwi_refuse(wheel);
    }
    tkwi_prefetch_record(&wheel->tables.records[tkwi_pool_in_stash(pool, PREFETCH_AHEAD)]);
    tkwi_record *const record = &wheel->tables.records[index];
    tkwi_set_place(record, tkwi_take_place(wheel));
    const uint64_t word = fill_record(wheel, index, spec) | TKWI_ARMED;
    tkwi_publish_word(record, word);
    *out = tkwi_timer_handle(wheel, word, index);
    admit(wheel, record, index, word, due, present);
    return TKW_OK;
}

TKWI_INLINE tkw_status send_set(tkw_wheel *handle, const tkw_spec *spec, tkw_ticks due,
                                tkw_ticks present, tkw_timer *out) {
    tkwi_wheel *const wheel = handle->wheel;
    tkwi_pool *const pool = &wheel->timer_pool;
    tkwi_purse *const purse = tkwi_purse_of(handle);
    const uint32_t index =
        purse != NULL ? tkwi_pocket_take(&purse->timers, pool) : tkwi_pool_take(pool);
    if (index == 0) {
        return tkwi_refuse(wheel);
    }
    const uint32_t upcoming =
        purse != NULL ? tkwi_pocket_upcoming(&purse->timers) : tkwi_pool_upcoming(pool);
    tkwi_prefetch_record(&wheel->tables.records[upcoming]);
    if (spec->scope.id != 0) {
        tkwi_prefetch(&wheel->tables.sides[upcoming]);
    }
    tkwi_record *const record = &wheel->tables.records[index];
    record->timing = due;
    const bool batched = tkwi_is_batch(handle);
    const uint64_t word = fill_record(wheel, index, spec) | (batched ? TKWI_BATCHED : TKWI_QUEUED);
    if (wheel->set_at != NULL && (word & (TKWI_SCOPED | TKWI_STARTS_PAUSED)) != 0) {
        wheel->set_at[index] = present;
    }
    tkwi_publish_word(record, word);
    *out = tkwi_timer_handle(wheel, word, index);
    if (batched) {
        tkwi_batch_record(handle, &record->node);
    } else {
        tkwi_queue_push(&wheel->plain_calls, &record->node);
    }
    return TKW_OK;
}

/* Every kind of set, from every thread. */
static TKWI_OUT_OF_LINE tkw_status set_in_general(tkw_wheel *handle, const tkw_spec *spec,
                                                  tkw_timer *out) {
    tkwi_wheel *const wheel = tkwi_wheel_behind(handle);
    tkw_status status = check_spec(wheel, spec);
    if (status != TKW_OK) {
        return status;
    }
    const tkw_ticks present = tkwi_present(wheel);
    if (!tkwi_present_in_range(wheel, present) ||
        tkwi_ticks_until(spec->at, present) > TKW_MAX_DELAY) {
        return TKW_RANGE;
    }
    const bool scoped = spec->scope.id != 0;
    const uint64_t scope_key = tkwi_scope_key(wheel, spec->scope);
    if (wheel->dying || (scoped && !tkwi_scope_is_open(&wheel->tables, scope_key))) {
        return TKW_GONE;
    }
    const tkw_ticks due = first_due(spec, present);
    const bool notifies_in_scope = scoped && (spec->flags & TKW_NOTIFY_END) != 0;
    if (tkwi_owns(handle)) {
        tkwi_catch_up(wheel);
        status = set_directly(wheel, spec, due, present, out);
    } else {
        status = send_set(handle, spec, due, present, out);
    }
    if (wheel->wake != NULL && status == TKW_OK && !tkwi_is_batch(handle)) {
        /* A close that overtook this set may have had its intake, and the notice is due now. */
        const bool overtaken = notifies_in_scope && !tkwi_scope_is_open(&wheel->tables, scope_key);
        tkwi_wake_for(wheel, overtaken ? 0 : tkwi_later(due, tkwi_shared_now(wheel) + 1));
    }
    return status;
}

/* Gives a set its place and arms it, or disposes of it if it has ended. */
TKWI_INLINE bool arm(tkwi_wheel *wheel, tkwi_record *record, uint32_t index) {
    tkwi_set_place(record, tkwi_take_place(wheel));
    uint64_t word = tkwi_load_word(record);
    if ((word & TKWI_SCOPED) != 0 && tkwi_scope_has_closed(&wheel->tables, index, word)) {
        (void)tkwi_claim_end(&wheel->tables, tkwi_key_of(word, index), TKW_END_SCOPE_CLOSED);
        word = tkwi_load_word(record);
    }
    if (TKWI_UNLIKELY(!tkwi_swap_phase(record, &word, TKWI_ARMED))) {
        tkwi_dispose(wheel, index, word);
        return false;
    }
    return true;
}

/* All are armed before any is filed, because a swap would wait for the cache misses of that. */
void tkwi_apply_sets(tkwi_wheel *wheel, tkwi_node *const *nodes, uint32_t count) {
    tkwi_record *const records = wheel->tables.records;
    uint32_t indices[TKWI_MOST_SETS_AT_ONCE];
    tkw_ticks due[TKWI_MOST_SETS_AT_ONCE];
    uint32_t armed = 0;
    for (uint32_t i = 0; i < count; i++) {
        tkwi_record *const record = tkwi_record_of(nodes[i]);
        indices[armed] = (uint32_t)(record - records);
        due[armed] = record->timing;
        armed += arm(wheel, record, indices[armed]) ? 1 : 0;
    }
    for (uint32_t i = 0; i < armed; i++) {
        const uint32_t index = indices[i];
        const uint64_t word = tkwi_load_word(&records[index]);
        const bool has_set_at =
            (word & (TKWI_SCOPED | TKWI_STARTS_PAUSED)) != 0 && wheel->set_at != NULL;
        admit(wheel, &records[index], index, word, due[i], has_set_at ? wheel->set_at[index] : 0);
    }
}

tkw_status tkw_set(tkw_wheel *handle, const tkw_spec *spec, tkw_timer *out) {
    tkw_timer unwanted = {0};
    out = out != NULL ? out : &unwanted;
    tkwi_wheel *const wheel = (tkwi_wheel *)handle;
    tkw_status status;
    if (tkwi_can_act_at_once(handle) && check_spec(wheel, spec) == TKW_OK &&
        (spec->at | spec->scope.id) == 0) {
        const tkw_ticks now = wheel->levels.now;
        status = set_directly(wheel, spec, first_due(spec, now), now, out);
    } else {
        status = set_in_general(handle, spec, out);
    }
    if (status != TKW_OK) {
        out->id = 0;
    }
    return status;
}

static TKWI_OUT_OF_LINE tkw_timer set_simply(tkw_wheel *handle, tkw_ticks delay, tkw_fn *fn,
                                             void *arg, tkw_ticks period) {
    tkw_timer timer;
    (void)tkw_set(handle, &(tkw_spec){.fn = fn, .arg = arg, .delay = delay, .period = period},
                  &timer);
    return timer;
}

static TKWI_OUT_OF_LINE tkw_timer after_in_general(tkw_wheel *handle, tkw_ticks delay, tkw_fn *fn,
                                                   void *arg) {
    const tkwi_wheel *const wheel = tkwi_wheel_behind(handle);
    if (wheel == NULL || tkwi_owns(handle) || wheel->no_shortcuts || fn == NULL ||
        delay > TKW_MAX_DELAY) {
        return set_simply(handle, delay, fn, arg, 0);
    }
    const tkw_ticks now = tkwi_shared_now(wheel);
    tkw_timer timer = {0};
    (void)send_set(handle, &(tkw_spec){.fn = fn, .arg = arg}, now + delay, now, &timer);
    return timer;
}

/* The commonest call has a short way that calls nothing, and so saves no registers. */
tkw_timer tkw_after(tkw_wheel *handle, tkw_ticks delay, tkw_fn *fn, void *arg) {
    tkwi_wheel *const wheel = (tkwi_wheel *)handle;
    uint32_t position;
    if (TKWI_UNLIKELY(
            !tkwi_can_act_at_once(handle) || fn == NULL || delay - 1 >= TKWI_NEVER_DISTANT ||
            wheel->timer_pool.stashed == 0 || !tkwi_has_place(wheel) ||
            !tkwi_slots_take_position(&wheel->levels.slots,
                                      tkwi_slot_after(wheel->levels.now, delay, 0), &position))) {
        return after_in_general(handle, delay, fn, arg);
    }
    tkwi_pool *const pool = &wheel->timer_pool;
    const uint32_t index = pool->stash[--pool->stashed];
    tkwi_prefetch_record(&wheel->tables.records[tkwi_pool_in_stash(pool, PREFETCH_AHEAD)]);
    tkwi_record *const record = &wheel->tables.records[index];
    record->fn = fn;
    record->arg = arg;
    record->where = position;
    tkwi_set_place(record, wheel->next_place++);
    tkwi_add_ticks(record, wheel->levels.now + delay);
    tkwi_prefetch(&wheel->levels.slots.entries[position] + 2); /* the slot's next line, in time */
    wheel->levels.slots.entries[position] = index;
    wheel->levels.slots.timers++;
    const uint64_t word = first_word(wheel, record);
    tkwi_publish_word(record, word | TKWI_ARMED);
    return tkwi_timer_handle(wheel, word, index);
}

tkw_timer tkw_every(tkw_wheel *handle, tkw_ticks period, tkw_fn *fn, void *arg) {
    if (period == 0) {
        return (tkw_timer){0};
    }
    return set_simply(handle, 0, fn, arg, period);
}
