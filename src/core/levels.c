#include "core/levels.h"

static tkw_ticks span_start(tkw_ticks tick, uint32_t shift) {
    return tick >> shift << shift;
}

uint32_t tkwi_distant_slot(tkw_ticks now, tkw_ticks due) {
    uint32_t level = 1;
    while (!tkwi_within_two_spans(now, due, tkwi_far_shift(level + 1))) {
        level++;
    }
    return tkwi_far_slot(level, due);
}

/* Relaxed: the group never changes. The word may lie on another line, so it is spared. */
TKWI_INLINE uint32_t group_of(const tkwi_record *record, uint32_t groups) {
    return groups == 1 ? 0
                       : tkwi_group_of(atomic_load_explicit(&record->word, memory_order_relaxed));
}

void tkwi_levels_refile(tkwi_levels *levels, uint32_t index) {
    tkwi_record *const record = &levels->slots.records[index];
    const uint32_t slot = tkwi_slot_for(levels->now, tkwi_due_of(record, levels->now),
                                        group_of(record, levels->groups));
    record->where = tkwi_slots_append(&levels->slots, slot, index);
}

/* A slot is moved in pieces: its cell, then each chunk. */
static uint32_t pieces_in(const tkwi_slots *slots, uint32_t slot) {
    return slots->lists[slot].count + ((slots->bits[slot] & ~TKWI_HAS_CHUNKS) != 0 ? 1 : 0);
}

static uint32_t take_piece(tkwi_slots *slots, uint32_t slot, uint32_t *indices) {
    const uint32_t count = tkwi_slots_take_cell(slots, slot, indices);
    return count != 0 ? count : tkwi_slots_take_chunk(slots, slot, indices);
}

TKWI_INLINE void prefetch_for_move(const tkwi_record *record) {
    tkwi_prefetch_early(&record->timing);
    tkwi_prefetch_early(&record->where);
}

/* A timer whose due tick was put off stayed in its slot, so it may move up as well as down. */
TKWI_INLINE void move_piece(tkwi_levels *levels, uint32_t slot, uint32_t groups) {
    tkwi_record *const records = levels->slots.records;
    tkwi_slots *const slots = &levels->slots;
    uint32_t indices[TKWI_CHUNK];
    uint32_t next[TKWI_CHUNK] = {0};
    const uint32_t count = take_piece(slots, slot, indices);
    const uint32_t next_count = tkwi_slots_peek(slots, slot, next, 1);
    if (slots->lists[slot].count > 1) {
        tkwi_slots_prefetch_chunk(slots, slots->chunks[slots->lists[slot].oldest].next);
    }
    for (uint32_t i = count; i < next_count; i++) {
        prefetch_for_move(&records[next[i]]);
    }
    const tkw_ticks now = levels->now;
    for (size_t i = 0; i < count; i++) {
        prefetch_for_move(&records[next[i]]);
        tkwi_record *const record = &records[indices[i]];
        tkwi_levels_file_soon(levels, record, indices[i], now, group_of(record, groups));
    }
}

static TKWI_OUT_OF_LINE void move_pieces(tkwi_levels *levels, uint32_t slot, uint64_t pieces) {
    for (; pieces != 0 && tkwi_slots_occupied(&levels->slots, slot); pieces--) {
        if (levels->groups == 1) {
            move_piece(levels, slot, 1);
        } else {
            move_piece(levels, slot, TKW_MAX_GROUPS);
        }
    }
}

/* Moves the coming slot's share for the ticks that have passed. True if some of it is left. */
static bool cascade_level(tkwi_levels *levels, uint32_t level) {
    const uint32_t shift = tkwi_far_shift(level);
    const tkw_ticks now = levels->now;
    const tkw_ticks start = span_start(now, shift);
    const tkw_ticks end = start + (UINT64_C(1) << shift);

    /* Only a jump in time arrives at a slot that is still occupied. */
    move_pieces(levels, tkwi_far_slot(level, now), UINT64_MAX);

    const uint32_t coming = tkwi_far_slot(level, end);
    if (!tkwi_slots_occupied(&levels->slots, coming)) {
        return false;
    }
    const tkw_ticks first_owed = levels->last_cascade < start ? start : levels->last_cascade + 1;
    const uint64_t passed = now - first_owed + 1;
    const uint64_t window = end - first_owed;
    move_pieces(levels, coming, (pieces_in(&levels->slots, coming) * passed + window - 1) / window);
    return tkwi_slots_occupied(&levels->slots, coming);
}

void tkwi_levels_cascade(tkwi_levels *levels) {
    bool unfinished = false;
    for (uint32_t level = TKWI_FAR_LEVELS; level-- > 0;) {
        unfinished |= cascade_level(levels, level);
    }
    /* Nothing is ever filed in a coming slot, so there is no new work until the next one comes. */
    const tkw_ticks next_span = span_start(levels->now, TKWI_NEAR_BITS) + TKWI_NEAR_TICKS / 2;
    levels->next_cascade = unfinished ? levels->now + 1 : next_span;
    levels->last_cascade = levels->now;
}

/* How many slots lie before the first occupied one, going round a level from `from`. */
static uint32_t distance_round(tkwi_slots *slots, uint32_t first, uint32_t count, uint32_t from) {
    uint32_t slot = tkwi_slots_find(slots, from, first + count);
    if (slot == TKWI_NO_SLOT) {
        slot = tkwi_slots_find(slots, first, from);
    }
    return slot == TKWI_NO_SLOT ? TKWI_NO_SLOT : (slot - from) & (count - 1);
}

tkw_ticks tkwi_levels_next_stop(tkwi_levels *levels, tkw_ticks from) {
    tkw_ticks stop = TKW_NEVER;
    for (uint32_t group = 0; group < levels->groups; group++) {
        const uint32_t near = distance_round(&levels->slots, tkwi_near_slot(0, group),
                                             TKWI_NEAR_TICKS, tkwi_near_slot(from, group));
        if (near != TKWI_NO_SLOT && from + near < stop) {
            stop = from + near;
        }
    }
    for (uint32_t level = 0; level < TKWI_FAR_LEVELS; level++) {
        const uint32_t shift = tkwi_far_shift(level);
        const tkw_ticks coming = span_start(levels->now, shift) + (UINT64_C(1) << shift);
        if (stop <= coming) {
            break;
        }
        const uint32_t far = distance_round(&levels->slots, level * TKWI_FAR_SLOTS, TKWI_FAR_SLOTS,
                                            tkwi_far_slot(level, coming));
        if (far != TKWI_NO_SLOT && coming + ((uint64_t)far << shift) < stop) {
            stop = coming + ((uint64_t)far << shift);
        }
    }
    return stop;
}
