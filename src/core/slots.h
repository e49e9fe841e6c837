/* The wheel's slots, which hold record indices in arrays: unlike lists through the records, those
 * can be prefetched. A slot has a cell of its own for its first 15 entries, so a small wheel
 * allocates nothing, and a list of 64-entry chunks for the rest.
 *
 * Every position has a bit, and removing a timer clears just that: the bits of a million timers fit
 * in the second-level cache. A chunk's bits are all set beforehand, so appending touches none. A
 * chunk is freed with its last entry, and sparse ones are merged before the storage grows, so holes
 * never need a tick. */
#ifndef TICKWHEEL_CORE_SLOTS_H
#define TICKWHEEL_CORE_SLOTS_H

#include "core/record.h"

#include <string.h>

#define TKWI_CELL 16
#define TKWI_CHUNK 64
#define TKWI_HAS_CHUNKS UINT32_C(0x8000) /* the bit of a cell's last position, which is unused */
#define TKWI_SLOTS_PER_HINT 64
#define TKWI_NO_SLOT UINT32_MAX
#define TKWI_MOST_LEAVING 64

/* The links at the ends of a list mean nothing. */
typedef struct {
    uint32_t next;
    uint32_t previous;
    uint32_t slot;
} tkwi_chunk;

typedef struct {
    uint32_t oldest;
    uint32_t count;
} tkwi_chunk_list;

typedef struct {
    uint32_t *entries; /* by position: the cells, then the chunks */
    uint16_t *bits;    /* 16 positions each, so a slot is empty if `bits[slot]` is 0 */
    uint32_t *cursors; /* past the newest entry in a slot's chunks; 0 if it has none */
    bool *hints;       /* false only if a whole run of slots is empty */
    tkwi_chunk_list *lists;
    tkwi_chunk *chunks;
    tkwi_record *records;
    uint32_t timers; /* kept by the wheel: those in slots, and the paused and running ones */
    uint32_t first_chunk;
    uint32_t touched_chunks;
    uint32_t free_chunk;
    uint32_t slots_with_chunks;
    uint32_t merge_hand; /* where the search for a sparse chunk goes on */
    uint32_t leaving_count;
    uint32_t leaving[TKWI_MOST_LEAVING]; /* positions that wait for tkwi_slots_settle */
} tkwi_slots;

/* The most chunks that are ever in use. */
uint32_t tkwi_slots_chunks_needed(uint32_t timers, uint32_t slot_count);

/* Makes room in a slot whose newest chunk is full or missing, and gives the cursor. */
uint32_t tkwi_slots_extend(tkwi_slots *slots, uint32_t slot);

void tkwi_slots_drop_if_empty(tkwi_slots *slots, uint32_t chunk);

void tkwi_slots_remove_leaving(tkwi_slots *slots);

/* A bit for each entry of a chunk in use. */
uint64_t tkwi_slots_live_entries(const tkwi_slots *slots, uint32_t chunk);

/* Removes a slot's oldest chunk, and gives its entries. It may write TKWI_CHUNK. */
uint32_t tkwi_slots_take_chunk(tkwi_slots *slots, uint32_t slot, uint32_t *indices);

/* Copies a slot's oldest entries. It stops once it has `enough`, and may write TKWI_CHUNK more. */
uint32_t tkwi_slots_peek(const tkwi_slots *slots, uint32_t slot, uint32_t *indices,
                         uint32_t enough);

/* The first occupied slot in [from, end), or TKWI_NO_SLOT. It corrects the hints that it meets. */
uint32_t tkwi_slots_find(tkwi_slots *slots, uint32_t from, uint32_t end);

static inline bool tkwi_slots_occupied(const tkwi_slots *slots, uint32_t slot) {
    return slots->bits[slot] != 0;
}

static inline uint32_t tkwi_slots_newest_chunk(const tkwi_slots *slots, uint32_t slot) {
    return (slots->cursors[slot] - 1) / TKWI_CHUNK;
}

/* Takes the next position of a slot, unless that needs a new chunk. */
TKWI_INLINE bool tkwi_slots_take_position(tkwi_slots *slots, size_t slot, uint32_t *position) {
    const uint32_t bits = slots->bits[slot];
    if (bits < TKWI_HAS_CHUNKS - 1) {
        *position = (uint32_t)slot * TKWI_CELL + tkwi_lowest_bit(bits + 1);
        slots->bits[slot] = (uint16_t)(bits | (bits + 1));
        slots->hints[slot / TKWI_SLOTS_PER_HINT] = true;
        return true;
    }
    *position = slots->cursors[slot];
    if (TKWI_UNLIKELY(*position % TKWI_CHUNK == 0)) {
        return false;
    }
    slots->cursors[slot] = *position + 1;
    return true;
}

/* Gives the new entry's position. It may move other entries, and updates their records. */
TKWI_INLINE uint32_t tkwi_slots_append(tkwi_slots *slots, uint32_t slot, uint32_t index) {
    uint32_t position;
    if (TKWI_UNLIKELY(!tkwi_slots_take_position(slots, slot, &position))) {
        position = tkwi_slots_extend(slots, slot);
        slots->cursors[slot] = position + 1;
    }
    slots->entries[position] = index;
    return position;
}

TKWI_INLINE void tkwi_slots_remove(tkwi_slots *slots, uint32_t position) {
    const uint32_t bits = slots->bits[position / TKWI_CELL] ^ UINT32_C(1) << position % TKWI_CELL;
    slots->bits[position / TKWI_CELL] = (uint16_t)bits;
    /* In an empty chunk only a run of high bits is left: those of the positions not used yet. */
    if ((uint16_t)(bits | (bits - 1)) == UINT16_MAX &&
        position / TKWI_CHUNK >= slots->first_chunk) {
        tkwi_slots_drop_if_empty(slots, position / TKWI_CHUNK);
    }
}

/* A removal's cache miss depends on the record's, so it is cheaper among many. Settle before any
 * slot is read. `where` need not be a position. */
TKWI_INLINE void tkwi_slots_remove_later(tkwi_slots *slots, uint32_t where) {
    slots->leaving[slots->leaving_count] = where;
    if (TKWI_UNLIKELY(++slots->leaving_count == TKWI_MOST_LEAVING)) {
        tkwi_slots_remove_leaving(slots);
    }
}

TKWI_INLINE void tkwi_slots_settle(tkwi_slots *slots) {
    if (TKWI_UNLIKELY(slots->leaving_count != 0)) {
        tkwi_slots_remove_leaving(slots);
    }
}

/* Copies the entries whose bits are set, in order. It writes up to a whole number of cells. */
TKWI_INLINE uint32_t tkwi_copy_entries(const uint32_t *entries, uint64_t live, uint32_t *indices) {
    uint32_t count = 0;
    if (TKWI_LIKELY((live & (live + 1)) == 0)) {
        const uint32_t length = live == UINT64_MAX ? TKWI_CHUNK : tkwi_lowest_bit(live + 1);
        do {
            memcpy(indices + count, entries + count, TKWI_CELL * sizeof *indices);
            count += TKWI_CELL;
        } while (live > UINT16_MAX && count < length);
        return length;
    }
    for (; live != 0; live &= live - 1) {
        indices[count++] = entries[tkwi_lowest_bit(live)];
    }
    return count;
}

TKWI_INLINE uint32_t tkwi_slots_copy_cell(const tkwi_slots *slots, size_t slot, uint32_t *indices) {
    return tkwi_copy_entries(&slots->entries[slot * TKWI_CELL],
                             slots->bits[slot] & (TKWI_HAS_CHUNKS - 1), indices);
}

/* Empties a slot's cell, and gives its entries. They are older than the chunks'. */
TKWI_INLINE uint32_t tkwi_slots_take_cell(tkwi_slots *slots, size_t slot, uint32_t *indices) {
    const uint32_t count = tkwi_slots_copy_cell(slots, slot, indices);
    slots->bits[slot] &= TKWI_HAS_CHUNKS;
    return count;
}

/* Prefetches all that taking a chunk will read. Any number up to the highest chunk will do. */
TKWI_INLINE void tkwi_slots_prefetch_chunk(const tkwi_slots *slots, size_t chunk) {
    tkwi_prefetch(&slots->chunks[chunk]);
    tkwi_prefetch(&slots->bits[chunk * TKWI_CHUNK / TKWI_CELL]);
#pragma GCC unroll 4
    for (size_t entry = 0; entry < TKWI_CHUNK; entry += TKWI_CELL) {
        tkwi_prefetch_early(&slots->entries[chunk * TKWI_CHUNK + entry]);
    }
}

#endif
