/* One pass: take what is due, sort it by place, call it, and file what was re-armed.
 *
 * A call's compare-and-swap waits for every store before it. So the calls come in blocks that store
 * to nothing cold, and each call hides the cache misses of one that comes later. */
#include "core/call.h"
#include "core/order.h"

enum {
    BLOCK = TKWI_CHUNK,
    RECENT_PASSES = 16,
    MORE_THAN_CALLS = 24 /* prefetches, when the next tick has more timers than this one */
};

TKWI_INLINE uint32_t take_slots(tkwi_levels *levels, uint32_t groups, uint32_t *indices) {
    uint32_t count = 0;
    do {
        const uint32_t slot = tkwi_near_slot(levels->now, tkwi_lowest_bit(groups));
        count += tkwi_slots_take_cell(&levels->slots, slot, indices + count);
        while (tkwi_slots_occupied(&levels->slots, slot)) {
            count += tkwi_slots_take_chunk(&levels->slots, slot, indices + count);
        }
        groups &= groups - 1;
    } while (groups != 0);
    return count;
}

/* Fills `items` with what is due now, by place. */
TKWI_INLINE uint32_t gather(tkwi_wheel *wheel, uint32_t groups) {
    const uint32_t *taken = wheel->scratch;
    const uint32_t *const end = taken + take_slots(&wheel->levels, groups, wheel->scratch);
    tkwi_record *const records = wheel->tables.records;
    const tkw_ticks now = wheel->levels.now;
    const uint64_t next_place = wheel->next_place;
    uint64_t shared_bits = UINT64_MAX;
    uint64_t *item = wheel->items;
    for (; taken != end; taken++) {
        tkwi_record *const record = &records[*taken];
        if (TKWI_LIKELY(tkwi_is_due(record, now))) {
            *item++ = tkwi_load_item(record, *taken, next_place, &shared_bits);
            record->where = TKWI_IN_PASS;
        } else {
            tkwi_levels_refile(&wheel->levels, *taken);
        }
    }
    const uint32_t count = (uint32_t)(item - wheel->items);
    tkwi_sort_loaded(records, wheel->items, wheel->scratch, count, next_place, shared_bits);
    return count;
}

/* A later callback may have changed or ended a timer, and then it is no longer in the pass. */
TKWI_INLINE void file_rearmed(tkwi_wheel *wheel, const uint32_t *index, const uint32_t *end) {
    tkwi_record *const records = wheel->tables.records;
    const tkw_ticks now = wheel->levels.now;
    for (; index != end; index++) {
        tkwi_record *const record = &records[*index];
        const uint64_t word = tkwi_load_word(record);
        if (TKWI_LIKELY(tkwi_is_in_pass(record, word))) {
            tkwi_levels_file_soon(&wheel->levels, record, *index, now, tkwi_group_of(word));
        }
    }
}

TKWI_INLINE void prefetch_for_call(const tkwi_record *record) {
    tkwi_prefetch_early(record);
    tkwi_prefetch_early(&record->where);
}

TKWI_INLINE tkw_call blank_call(tkwi_wheel *wheel) {
    return (tkw_call){.wheel = &wheel->handle, .user = wheel->user, .tick = wheel->levels.now};
}

/* `later` is as many indices to prefetch, or NULL. */
TKWI_INLINE void call_block(tkwi_wheel *wheel, const uint64_t *item, uint32_t count,
                            const uint32_t *later) {
    tkw_call call = blank_call(wheel);
    uint32_t rearmed[BLOCK];
    uint32_t *rearmed_end = rearmed;
    for (const uint64_t *const end = item + count; item != end; item++) {
        tkwi_record *const records = wheel->tables.records;
        if (later != NULL) {
            prefetch_for_call(&records[*later++]);
        }
        const uint32_t index = tkwi_item_index(*item);
        if (tkwi_call(wheel, &records[index], index, &call)) {
            *rearmed_end++ = index;
        }
    }
    file_rearmed(wheel, rearmed, rearmed_end);
}

/* Lists a coming slot's timers in `upcoming`. Old ones follow. */
static uint32_t list_upcoming(tkwi_wheel *wheel, uint32_t slot, uint32_t calls) {
    const uint32_t count =
        tkwi_slots_peek(&wheel->levels.slots, slot, wheel->upcoming,
                        calls < TKWI_MOST_UPCOMING ? calls + MORE_THAN_CALLS : 0);
    for (uint32_t i = calls; i < count && i < calls + MORE_THAN_CALLS; i++) {
        prefetch_for_call(&wheel->tables.records[wheel->upcoming[i]]);
    }
    return count;
}

/* A scoped call reads its scope, and unlinks from its neighbours if it is the last. */
static void prefetch_scopes(const tkwi_wheel *wheel, const uint64_t *items, uint32_t count) {
    const tkwi_side *const sides = wheel->tables.sides;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t index = tkwi_item_index(items[i]);
        const tkwi_record *const record = &wheel->tables.records[index];
        const uint64_t word = tkwi_load_word(record);
        if ((word & TKWI_SCOPED) != 0 && tkwi_is_in_pass(record, word)) {
            tkwi_prefetch(tkwi_scope_of(wheel, index));
            tkwi_prefetch(&sides[sides[index].previous]);
            tkwi_prefetch(&sides[tkwi_load_side(&sides[index].next)]);
        }
    }
}

/* A pass prefetches a coming tick's records, and the entries of the tick after that. One that is
 * too large for the cache prefetches its own next block instead. */
static TKWI_OUT_OF_LINE void call_and_prefetch(tkwi_wheel *wheel, uint32_t count, uint32_t group) {
    const tkwi_slots *const slots = &wheel->levels.slots;
    /* A short pass is over before a miss is, so it looks further. An average keeps that steady. */
    wheel->recent_calls += count - wheel->recent_calls / RECENT_PASSES;
    const tkw_ticks coming =
        wheel->levels.now + (wheel->recent_calls / RECENT_PASSES < BLOCK ? 3 : 1);
    const uint32_t after_next = tkwi_near_slot(coming + 1, group);
    uint32_t chunk = slots->lists[after_next].oldest;
    uint32_t chunks_left = slots->lists[after_next].count;
    tkwi_prefetch(&slots->entries[(size_t)after_next * TKWI_CELL]);
    if (chunks_left != 0) {
        tkwi_slots_prefetch_chunk(slots, chunk);
    }
    const uint32_t upcoming = list_upcoming(wheel, tkwi_near_slot(coming, group), count);
    for (uint32_t done = 0; done < count; done += BLOCK) {
        const uint32_t *later = wheel->upcoming + done;
        if (done >= upcoming) {
            later = wheel->upcoming;
            for (uint32_t i = 0; i < BLOCK && done + BLOCK + i < count; i++) {
                wheel->upcoming[i] = tkwi_item_index(wheel->items[done + BLOCK + i]);
            }
        }
        const uint32_t calls = count - done < BLOCK ? count - done : BLOCK;
        if (tkwi_has_scopes(wheel)) {
            prefetch_scopes(wheel, wheel->items + done, calls);
        }
        call_block(wheel, wheel->items + done, calls, later);
        if (chunks_left > 1) {
            chunks_left--;
            chunk = slots->chunks[chunk].next;
            tkwi_slots_prefetch_chunk(slots, chunk);
        }
    }
}

bool tkwi_run_pass(tkwi_wheel *wheel, uint32_t groups) {
    const uint32_t count = gather(wheel, groups);
    if (count > BLOCK || wheel->levels.slots.timers > TKWI_FITS_IN_CACHE) {
        call_and_prefetch(wheel, count, tkwi_lowest_bit(groups));
    } else {
        call_block(wheel, wheel->items, count, NULL);
    }
    return count != 0;
}

void tkwi_run_pass_of_one(tkwi_wheel *wheel) {
    tkwi_levels *const levels = &wheel->levels;
    const uint32_t slot = tkwi_near_slot(levels->now, 0);
    const uint32_t index = levels->slots.entries[(size_t)slot * TKWI_CELL];
    tkwi_record *const record = &wheel->tables.records[index];
    levels->slots.bits[slot] = 0;
    if (TKWI_UNLIKELY(!tkwi_is_due(record, levels->now))) {
        tkwi_levels_refile(levels, index);
        return;
    }
    record->where = TKWI_IN_PASS;
    tkw_call call = blank_call(wheel);
    if (tkwi_call(wheel, record, index, &call)) {
        tkwi_levels_file_soon(levels, record, index, levels->now, 0);
    }
}

void tkwi_carry_over(tkwi_wheel *wheel, uint32_t groups) {
    uint32_t *const taken = wheel->scratch;
    const uint32_t count = take_slots(&wheel->levels, groups, taken);
    for (uint32_t i = 0; i < count; i++) {
        tkwi_record *const record = &wheel->tables.records[taken[i]];
        if (tkwi_is_due(record, wheel->levels.now)) {
            tkwi_add_ticks(record, 1);
            wheel->carried_over++;
        }
        tkwi_levels_refile(&wheel->levels, taken[i]);
    }
}
