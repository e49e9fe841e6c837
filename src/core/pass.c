/* One pass: take what is due, sort it by place, call it, and re-arm or end each timer. */
#include "core/order.h"
#include "core/wheel.h"

enum {
    GATHER_AHEAD = 24,
    CALL_AHEAD = 8,
    BLOCK = 128,
    FITS_IN_CACHE = 8192 /* timers; with fewer, prefetching the next tick is only a cost */
};

TKWI_INLINE uint32_t take_slots(tkwi_wheel *wheel, uint32_t groups) {
    tkwi_slots *const slots = &wheel->levels.slots;
    uint32_t count = 0;
    for (; groups != 0; groups &= groups - 1) {
        const uint32_t slot = tkwi_near_slot(wheel->levels.now, tkwi_lowest_bit(groups));
        count += tkwi_slots_take_cell(slots, slot, wheel->items + count);
        while (tkwi_slots_occupied(slots, slot)) {
            count += tkwi_slots_take_chunk(slots, slot, wheel->items + count);
        }
    }
    return count;
}

/* Fills `items` with what is due now, by place. */
TKWI_INLINE uint32_t gather(tkwi_wheel *wheel, uint32_t groups) {
    tkwi_record *const records = wheel->tables.records;
    uint64_t *const items = wheel->items;
    const tkw_ticks now = wheel->levels.now;
    const uint32_t taken = take_slots(wheel, groups);
    const uint64_t next_place = wheel->next_place;
    uint64_t shared_bits = UINT64_MAX;
    uint32_t count = 0;
    for (uint32_t i = 0; i < taken; i++) {
        if (i + GATHER_AHEAD < taken) {
            tkwi_prefetch_record(&records[items[i + GATHER_AHEAD]]);
        }
        const uint32_t index = tkwi_item_index(items[i]);
        tkwi_record *const record = &records[index];
        if (TKWI_UNLIKELY(tkwi_due_of(record, now) != now)) {
            tkwi_levels_refile(&wheel->levels, index);
        } else {
            items[count++] = tkwi_load_item(record, index, next_place, &shared_bits);
            record->where = TKWI_IN_PASS;
        }
    }
    if (count > 1) {
        tkwi_sort_loaded(records, items, wheel->spare_items, count, next_place, shared_bits);
    }
    return count;
}

TKWI_INLINE tkw_ticks due_after_call(const tkwi_wheel *wheel, uint32_t index, uint64_t word,
                                     tkw_ticks returned) {
    const tkwi_changes_in_call *const changes = &wheel->in_call;
    if (returned > TKW_MAX_DELAY || tkwi_in_last_call(wheel, index, word)) {
        return TKW_NEVER;
    }
    if (changes->reset) {
        return changes->reset_due + changes->postponed;
    }
    const tkw_ticks now = wheel->levels.now;
    const tkw_ticks step = returned != 0 ? returned : tkwi_period_of(wheel, index, word);
    if (step == 0) {
        return TKW_NEVER;
    }
    tkw_ticks due = now + step;
    if ((word & TKWI_ONCE_PER_ADVANCE) != 0) {
        const tkw_ticks horizon = tkwi_horizon(wheel);
        due = returned != 0 ? tkwi_later(due, horizon + 1) : due + (horizon - now) / step * step;
    }
    return due + changes->postponed;
}

tkw_ticks tkwi_due_after_call(const tkwi_wheel *wheel, uint64_t word, tkw_ticks returned) {
    return due_after_call(wheel, wheel->running, word, returned);
}

/* Ends a RUNNING timer, and gives its notice at once. */
TKWI_INLINE void end_after_call(tkwi_wheel *wheel, tkwi_record *record, uint32_t index,
                                uint64_t word) {
    /* Only a cause can have come in since, and only a notice needs to know it. */
    if ((word & TKWI_NOTIFY) == 0 || !tkwi_swap_word(record, &word, tkwi_freed(word))) {
        tkwi_publish_word(record, tkwi_freed(word));
    }
    wheel->levels.slots.timers--;
    if ((word & TKWI_SCOPED) != 0) {
        tkwi_scope_leave(wheel, index);
    }
    tkw_fn *const fn = record->fn;
    void *const arg = record->arg;
    tkwi_recycle(wheel, index, tkwi_freed(word));
    if ((word & TKWI_NOTIFY) != 0) {
        const tkw_end cause = tkwi_cause_of(word);
        tkwi_tell_end(wheel, fn, arg, tkwi_timer_handle(wheel, word, index),
                      cause != TKW_END_NONE ? cause : TKW_END_DONE);
    }
}

/* True if the timer is re-armed, and waits to be filed. So for the two calls below. */
static TKWI_OUT_OF_LINE bool finish_in_general(tkwi_wheel *wheel, uint32_t index, uint64_t word,
                                               tkw_ticks returned) {
    tkwi_record *const record = &wheel->tables.records[index];
    const tkw_ticks due = due_after_call(wheel, index, word, returned);
    const bool paused = wheel->in_call.paused;
    const tkw_ticks counted_from = tkwi_later(wheel->in_call.reset_at, wheel->levels.now);
    if (wheel->in_call.any) {
        wheel->in_call = (tkwi_changes_in_call){0};
    }
    if (due == TKW_NEVER || !tkwi_swap_word(record, &word, tkwi_with_phase(word, TKWI_ARMED))) {
        end_after_call(wheel, record, index, word);
        return false;
    }
    if ((word & TKWI_COUNTED) != 0) {
        wheel->tables.sides[index].calls_left--;
    }
    if (paused || tkwi_scope_holds(wheel, index, word)) {
        tkwi_freeze(record, due - counted_from, paused ? TKWI_PAUSED : TKWI_HELD);
        return false;
    }
    tkwi_set_ticks(record, due);
    return true;
}

/* The phase comes first: the room of a timer that ended meanwhile may be another thread's. */
TKWI_INLINE bool is_in_pass(const tkwi_record *record, uint64_t word) {
    return tkwi_phase_of(word) == TKWI_ARMED && record->where == TKWI_IN_PASS;
}

static uint64_t missed_periods(const tkwi_wheel *wheel, uint32_t index, uint64_t word) {
    const tkw_ticks period = tkwi_period_of(wheel, index, word);
    return period == 0 ? 0 : (tkwi_horizon(wheel) - wheel->levels.now) / period;
}

TKWI_INLINE tkw_ticks make_call(tkwi_wheel *wheel, const tkwi_record *record, uint32_t index,
                                uint64_t word, tkw_call *call) {
    call->timer = tkwi_timer_handle(wheel, word, index);
    wheel->calls++;
    wheel->running = index;
    const tkw_ticks returned = record->fn(record->arg, call);
    wheel->running = 0;
    return returned;
}

static TKWI_OUT_OF_LINE bool call_in_general(tkwi_wheel *wheel, uint32_t index, tkw_call *call) {
    tkwi_record *const record = &wheel->tables.records[index];
    const uint64_t word = tkwi_load_word(record);
    if (!is_in_pass(record, word)) {
        return false;
    }
    if (!tkwi_claim_call(&wheel->tables, index, word)) {
        tkwi_reap(wheel, index);
        return false;
    }
    call->missed = (word & TKWI_ONCE_PER_ADVANCE) != 0 ? missed_periods(wheel, index, word) : 0;
    const tkw_ticks returned = make_call(wheel, record, index, word, call);
    call->missed = 0;
    return finish_in_general(wheel, index, tkwi_with_phase(word, TKWI_RUNNING), returned);
}

/* The short way of call_in_general, for a timer with no flag, scope or count. */
TKWI_INLINE bool call_timer(tkwi_wheel *wheel, tkwi_record *record, uint32_t index,
                            tkw_call *call) {
    uint64_t word = tkwi_load_word(record);
    if (TKWI_UNLIKELY(!tkwi_is_plain_and_armed(word) || record->where != TKWI_IN_PASS ||
                      !tkwi_swap_word(record, &word, word + TKWI_ARMED_TO_RUNNING))) {
        return call_in_general(wheel, index, call);
    }
    const tkw_ticks returned = make_call(wheel, record, index, word, call);
    const tkw_ticks step = returned != 0 ? returned : tkwi_period_of(wheel, index, word);
    uint64_t running = word + TKWI_ARMED_TO_RUNNING;
    if (TKWI_UNLIKELY(wheel->in_call.any)) {
        return finish_in_general(wheel, index, running, returned);
    }
    if (step - 1 < TKW_MAX_DELAY && tkwi_swap_word(record, &running, word)) {
        tkwi_add_ticks(record, step);
        return true;
    }
    end_after_call(wheel, record, index, word & ~(TKWI_SCOPED | TKWI_NOTIFY));
    return false;
}

/* Filing comes after the calls, because each of their swaps would wait for its cache misses.
 * A later callback may have changed or ended a timer, and then it is no longer in the pass. */
TKWI_INLINE void file_rearmed(tkwi_wheel *wheel, const uint64_t *item, const uint64_t *end) {
    tkwi_record *const records = wheel->tables.records;
    const tkw_ticks now = wheel->levels.now;
    for (; item != end; item++) {
        const uint32_t index = tkwi_item_index(*item);
        tkwi_record *const record = &records[index];
        const uint64_t word = tkwi_load_word(record);
        if (TKWI_LIKELY(is_in_pass(record, word))) {
            tkwi_levels_file_soon(&wheel->levels, record, index, now, tkwi_group_of(word));
        }
    }
}

/* Lists the next tick's timers of a group in `upcoming`, and prefetches the list after that. */
static uint32_t look_ahead(tkwi_wheel *wheel, uint32_t group) {
    const tkwi_levels *const levels = &wheel->levels;
    const tkwi_slots *const slots = &levels->slots;
    const uint32_t after_next = tkwi_near_slot(levels->now + 2, group);
    const uint32_t chunk = slots->cursors[after_next] / TKWI_CHUNK;
    tkwi_prefetch(&slots->entries[(size_t)after_next * TKWI_CELL]);
    tkwi_prefetch(&slots->entries[(size_t)chunk * TKWI_CHUNK]);
    tkwi_prefetch(&slots->chunks[chunk]);
    return tkwi_slots_peek(slots, tkwi_near_slot(levels->now + 1, group), wheel->upcoming,
                           TKWI_MOST_UPCOMING);
}

TKWI_INLINE void prefetch_upcoming(const tkwi_record *record) {
    tkwi_prefetch_early(record);
    tkwi_prefetch_early(&record->where);
}

/* Each call hides the cache misses of one of the next tick's. */
bool tkwi_run_pass(tkwi_wheel *wheel, uint32_t groups) {
    tkwi_record *const records = wheel->tables.records;
    uint64_t *const items = wheel->items;
    const uint32_t *const upcoming = wheel->upcoming;
    const uint32_t count = gather(wheel, groups);
    const uint32_t upcoming_count =
        wheel->levels.slots.timers > FITS_IN_CACHE ? look_ahead(wheel, tkwi_lowest_bit(groups)) : 0;
    for (uint32_t i = count; i < upcoming_count && i < count + GATHER_AHEAD; i++) {
        prefetch_upcoming(&records[upcoming[i]]);
    }
    tkw_call call = {.wheel = &wheel->handle, .user = wheel->user, .tick = wheel->levels.now};
    for (size_t i = 0; i < count;) {
        const size_t end = count - i < BLOCK ? count : i + BLOCK;
        uint64_t *rearmed = items;
        for (; i < end; i++) {
            if (i < upcoming_count) {
                prefetch_upcoming(&records[upcoming[i]]);
            } else if (i + CALL_AHEAD < count) {
                tkwi_prefetch_record(&records[tkwi_item_index(items[i + CALL_AHEAD])]);
            }
            const uint32_t index = tkwi_item_index(items[i]);
            if (call_timer(wheel, &records[index], index, &call)) {
                *rearmed++ = index;
            }
        }
        file_rearmed(wheel, items, rearmed);
    }
    return count != 0;
}

void tkwi_carry_over(tkwi_wheel *wheel, uint32_t groups) {
    const tkw_ticks now = wheel->levels.now;
    const uint32_t count = take_slots(wheel, groups);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t index = tkwi_item_index(wheel->items[i]);
        tkwi_record *const record = &wheel->tables.records[index];
        if (tkwi_due_of(record, now) == now) {
            tkwi_set_ticks(record, now + 1);
            wheel->carried_over++;
        }
        tkwi_levels_refile(&wheel->levels, index);
    }
}
