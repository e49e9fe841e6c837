#include "core/slots.h"

/* Storage grows only while chunks hold FILL_GOAL entries on average. Below that, a fixed share of
 * them has at most SPARSE, so the search for one takes constant amortised time. */
enum {
    FILL_GOAL = 24,
    SPARSE = TKWI_CHUNK / 2,
    SPARE_CHUNKS = 16,
    CELLS_PER_CHUNK = TKWI_CHUNK / TKWI_CELL
};

static uint32_t chunks_allowed(uint32_t timers, uint32_t slots_with_chunks) {
    return timers / FILL_GOAL + 2 * slots_with_chunks + SPARE_CHUNKS;
}

uint32_t tkwi_slots_chunks_needed(uint32_t timers, uint32_t slot_count) {
    return chunks_allowed(timers, slot_count < timers ? slot_count : timers);
}

static inline uint64_t bits_of_chunk(const tkwi_slots *slots, uint32_t chunk) {
    const uint16_t *const bits = &slots->bits[(size_t)chunk * CELLS_PER_CHUNK];
    return bits[0] | (uint64_t)bits[1] << 16 | (uint64_t)bits[2] << 32 | (uint64_t)bits[3] << 48;
}

static inline uint64_t live_entries(const tkwi_slots *slots, uint32_t slot, uint32_t chunk) {
    const uint32_t last = slots->cursors[slot] - 1 - chunk * TKWI_CHUNK;
    const uint32_t unused = last < TKWI_CHUNK ? TKWI_CHUNK - 1 - last : 0;
    return bits_of_chunk(slots, chunk) & UINT64_MAX >> unused;
}

uint64_t tkwi_slots_live_entries(const tkwi_slots *slots, uint32_t chunk) {
    return live_entries(slots, slots->chunks[chunk].slot, chunk);
}

static inline void drop_chunk(tkwi_slots *slots, uint32_t slot, uint32_t chunk) {
    const tkwi_chunk links = slots->chunks[chunk];
    tkwi_chunk_list *const list = &slots->lists[slot];
    if (--list->count == 0) {
        slots->cursors[slot] = 0;
        slots->bits[slot] &= TKWI_HAS_CHUNKS - 1;
        slots->slots_with_chunks--;
    } else if (chunk == list->oldest) {
        list->oldest = links.next;
    } else if (chunk == tkwi_slots_newest_chunk(slots, slot)) {
        slots->cursors[slot] = (links.previous + 1) * TKWI_CHUNK;
    } else {
        slots->chunks[links.previous].next = links.next;
        slots->chunks[links.next].previous = links.previous;
    }
    slots->chunks[chunk].next = slots->free_chunk;
    slots->free_chunk = chunk;
}

void tkwi_slots_drop_if_empty(tkwi_slots *slots, uint32_t chunk) {
    /* Most often this shows a live entry above a removed one, and the chunk's links stay cold. */
    const uint64_t bits = bits_of_chunk(slots, chunk);
    if ((bits | (bits - 1)) == UINT64_MAX && tkwi_slots_live_entries(slots, chunk) == 0) {
        drop_chunk(slots, slots->chunks[chunk].slot, chunk);
    }
}

void tkwi_slots_remove_leaving(tkwi_slots *slots) {
    const uint32_t count = slots->leaving_count;
    slots->leaving_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (slots->leaving[i] < TKWI_IN_PASS) {
            tkwi_slots_remove(slots, slots->leaving[i]);
        }
    }
}

static inline uint32_t copy_chunk(const tkwi_slots *slots, uint32_t slot, uint32_t chunk,
                                  uint32_t *indices) {
    return tkwi_copy_entries(&slots->entries[(size_t)chunk * TKWI_CHUNK],
                             live_entries(slots, slot, chunk), indices);
}

uint32_t tkwi_slots_take_chunk(tkwi_slots *slots, uint32_t slot, uint32_t *indices) {
    const uint32_t chunk = slots->lists[slot].oldest;
    const uint32_t count = copy_chunk(slots, slot, chunk, indices);
    drop_chunk(slots, slot, chunk);
    return count;
}

uint32_t tkwi_slots_peek(const tkwi_slots *slots, uint32_t slot, uint32_t *indices,
                         uint32_t enough) {
    uint32_t count = tkwi_slots_copy_cell(slots, slot, indices);
    uint32_t chunk = slots->lists[slot].oldest;
    for (uint32_t left = slots->lists[slot].count; left != 0 && count < enough; left--) {
        count += copy_chunk(slots, slot, chunk, indices + count);
        chunk = slots->chunks[chunk].next;
    }
    return count;
}

/* Only while no chunk is free and there are more than allowed, so there is one. */
static uint32_t find_sparse_chunk(tkwi_slots *slots) {
    for (;;) {
        slots->merge_hand = (slots->merge_hand + 1) % slots->touched_chunks;
        const uint32_t chunk = slots->first_chunk + slots->merge_hand;
        if (tkwi_bit_count(bits_of_chunk(slots, chunk)) <= SPARSE &&
            tkwi_slots_newest_chunk(slots, slots->chunks[chunk].slot) != chunk) {
            return chunk;
        }
    }
}

/* Moves a sparse chunk's entries to the end of their slot, which may use the chunk again. */
static TKWI_OUT_OF_LINE void merge_sparse_chunk(tkwi_slots *slots) {
    const uint32_t chunk = find_sparse_chunk(slots);
    const uint32_t slot = slots->chunks[chunk].slot;
    uint32_t indices[TKWI_CHUNK];
    const uint32_t count = copy_chunk(slots, slot, chunk, indices);
    drop_chunk(slots, slot, chunk);
    for (uint32_t i = 0; i < count; i++) {
        tkwi_prefetch(&slots->records[indices[i]].where);
    }
    for (uint32_t i = 0; i < count; i++) {
        slots->records[indices[i]].where = tkwi_slots_append(slots, slot, indices[i]);
    }
}

uint32_t tkwi_slots_extend(tkwi_slots *slots, uint32_t slot) {
    while (TKWI_UNLIKELY(slots->free_chunk == 0)) {
        if (slots->touched_chunks < chunks_allowed(slots->timers, slots->slots_with_chunks)) {
            slots->free_chunk = slots->first_chunk + slots->touched_chunks++;
            slots->chunks[slots->free_chunk].next = 0;
        } else if (slots->leaving_count != 0) {
            tkwi_slots_remove_leaving(slots);
        } else {
            merge_sparse_chunk(slots);
            if (slots->cursors[slot] % TKWI_CHUNK != 0) {
                return slots->cursors[slot];
            }
        }
    }
    const uint32_t chunk = slots->free_chunk;
    slots->free_chunk = slots->chunks[chunk].next;
    memset(&slots->bits[(size_t)chunk * CELLS_PER_CHUNK], UINT8_MAX, TKWI_CHUNK / 8);
    slots->chunks[chunk] = (tkwi_chunk){.slot = slot};
    if (slots->lists[slot].count++ == 0) {
        slots->lists[slot].oldest = chunk;
        slots->bits[slot] |= TKWI_HAS_CHUNKS;
        slots->slots_with_chunks++;
    } else {
        const uint32_t newest = tkwi_slots_newest_chunk(slots, slot);
        slots->chunks[chunk].previous = newest;
        slots->chunks[newest].next = chunk;
    }
    return chunk * TKWI_CHUNK;
}

static bool eight_bytes_are_zero(const void *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word == 0;
}

/* The first occupied slot from `from` to the end of its run, or that end. */
static uint32_t find_in_run(const tkwi_slots *slots, uint32_t from) {
    const uint32_t end = (from | (TKWI_SLOTS_PER_HINT - 1)) + 1;
    while (from + 4 <= end && eight_bytes_are_zero(&slots->bits[from])) {
        from += 4;
    }
    while (from < end && !tkwi_slots_occupied(slots, from)) {
        from++;
    }
    return from;
}

uint32_t tkwi_slots_find(tkwi_slots *slots, uint32_t from, uint32_t end) {
    while (from < end) {
        const uint32_t run = from / TKWI_SLOTS_PER_HINT;
        if (!slots->hints[run]) {
            from = (run + (eight_bytes_are_zero(&slots->hints[run]) ? 8 : 1)) * TKWI_SLOTS_PER_HINT;
            continue;
        }
        const uint32_t slot = find_in_run(slots, from);
        if (slot / TKWI_SLOTS_PER_HINT == run) {
            return slot < end ? slot : TKWI_NO_SLOT;
        }
        slots->hints[run] = from % TKWI_SLOTS_PER_HINT != 0;
        from = slot;
    }
    return TKWI_NO_SLOT;
}
