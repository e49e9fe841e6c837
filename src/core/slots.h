/* The wheel's slots: each is a list of chunks, and a chunk is an array of 64 record indices.
 *
 * Arrays, unlike lists through the records, can be prefetched when a slot is emptied. A chunk also
 * has a mask of its live entries. The masks of a million timers fit in the second-level cache, so
 * removing a timer clears one bit and costs no second miss. A chunk is freed with its last entry,
 * and sparse ones are merged before the storage grows, so holes never need a tick. */
#ifndef TICKWHEEL_CORE_SLOTS_H
#define TICKWHEEL_CORE_SLOTS_H

#include "core/record.h"

#define TKWI_CHUNK 64
#define TKWI_NO_SLOT UINT32_MAX

typedef struct {
    uint32_t cursor; /* past the newest entry; 0 while the slot is empty */
    uint32_t chunks;
} tkwi_slot;

/* A slot's chunks form a ring: the oldest follows the newest. Chunk 0 is never used. */
typedef struct {
    uint32_t next;
    uint32_t previous;
    uint32_t slot;
} tkwi_chunk;

typedef struct {
    tkwi_slot *heads;
    uint32_t *entries; /* a position is chunk * TKWI_CHUNK + entry */
    uint64_t *live;
    tkwi_chunk *chunks;
    uint64_t *occupied;       /* a bit for each slot */
    uint64_t *occupied_words; /* a bit for each word of those */
    tkwi_record *records;
    uint32_t timers; /* kept by the wheel: those in slots, and the paused and running ones */
    uint32_t occupied_count;
    uint32_t free_chunk;
    uint32_t touched_chunks;
    uint32_t merge_hand; /* where the search for a sparse chunk goes on */
} tkwi_slots;

/* The chunks to reserve, chunk 0 included. */
uint32_t tkwi_slots_chunks_needed(uint32_t timers, uint32_t slot_count);

/* Makes room in a slot whose newest chunk is full or missing, and gives the cursor. */
uint32_t tkwi_slots_extend(tkwi_slots *slots, uint32_t slot);

void tkwi_slots_drop_chunk(tkwi_slots *slots, uint32_t chunk);

/* Removes a slot's oldest chunk, and gives its live entries in order. */
uint32_t tkwi_slots_take_chunk(tkwi_slots *slots, uint32_t slot, uint64_t *indices);

/* The first occupied slot in [from, end), or TKWI_NO_SLOT. */
uint32_t tkwi_slots_find(const tkwi_slots *slots, uint32_t from, uint32_t end);

static inline bool tkwi_slots_occupied(const tkwi_slots *slots, uint32_t slot) {
    return (slots->occupied[slot / 64] >> (slot % 64) & 1) != 0;
}

static inline uint32_t tkwi_slots_newest_chunk(const tkwi_slots *slots, uint32_t slot) {
    return (slots->heads[slot].cursor - 1) / TKWI_CHUNK;
}

/* Gives the new entry's position. It may move other entries, and updates their records. */
TKWI_INLINE uint32_t tkwi_slots_append(tkwi_slots *slots, uint32_t slot, uint32_t index) {
    uint32_t position = slots->heads[slot].cursor;
    if (TKWI_UNLIKELY(position % TKWI_CHUNK == 0)) {
        position = tkwi_slots_extend(slots, slot);
    }
    slots->heads[slot].cursor = position + 1;
    slots->entries[position] = index;
    slots->live[position / TKWI_CHUNK] |= UINT64_C(1) << (position % TKWI_CHUNK);
    return position;
}

TKWI_INLINE void tkwi_slots_remove(tkwi_slots *slots, uint32_t where) {
    const uint32_t chunk = (where & ~TKWI_FAR) / TKWI_CHUNK;
    slots->live[chunk] &= ~(UINT64_C(1) << (where % TKWI_CHUNK));
    if (TKWI_UNLIKELY(slots->live[chunk] == 0)) {
        tkwi_slots_drop_chunk(slots, chunk);
    }
}

#endif
