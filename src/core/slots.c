#include "core/slots.h"

#include <string.h>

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

/* How many of a chunk's positions were handed out. */
static inline uint32_t length_of_chunk(const tkwi_slots *slots, uint32_t slot, uint32_t chunk) {
    const uint32_t last = slots->cursors[slot] - 1 - chunk * TKWI_CHUNK;
    return last < TKWI_CHUNK ? last + 1 : TKWI_CHUNK;
}

uint64_t tkwi_slots_live_entries(const tkwi_slots *slots, uint32_t chunk) {
    const uint32_t length = length_of_chunk(slots, slots->chunks[chunk].slot, chunk);
    return bits_of_chunk(slots, chunk) & UINT64_MAX >> (TKWI_CHUNK - length);
}

static inline void drop_chunk(tkwi_slots *slots, uint32_t chunk) {
    const tkwi_chunk links = slots->chunks[chunk];
    if (--slots->chunk_counts[links.slot] == 0) {
        slots->cursors[links.slot] = 0;
        slots->bits[links.slot] &= TKWI_HAS_CHUNKS - 1;
        slots->slots_with_chunks--;
    } else {
        slots->chunks[links.previous].next = links.next;
        slots->chunks[links.next].previous = links.previous;
        if (tkwi_slots_newest_chunk(slots, links.slot) == chunk) {
            slots->cursors[links.slot] = (links.previous + 1) * TKWI_CHUNK;
        }
    }
    slots->chunks[chunk].next = slots->free_chunk;
    slots->free_chunk = chunk;
}

void tkwi_slots_drop_if_empty(tkwi_slots *slots, uint32_t chunk) {
    if (tkwi_slots_live_entries(slots, chunk) == 0) {
        drop_chunk(slots, chunk);
    }
}

static inline uint32_t take_entries(tkwi_slots *slots, uint32_t chunk, uint64_t *indices) {
    const uint32_t *const entries = &slots->entries[(size_t)chunk * TKWI_CHUNK];
    uint64_t live = tkwi_slots_live_entries(slots, chunk);
    uint32_t count = 0;
    if (live == UINT64_MAX) {
        for (; count < TKWI_CHUNK; count++) {
            indices[count] = entries[count];
        }
    } else {
        for (; live != 0; live &= live - 1) {
            indices[count++] = entries[tkwi_lowest_bit(live)];
        }
    }
    drop_chunk(slots, chunk);
    return count;
}

uint32_t tkwi_slots_take_chunk(tkwi_slots *slots, uint32_t slot, uint64_t *indices) {
    return take_entries(slots, slots->chunks[tkwi_slots_newest_chunk(slots, slot)].next, indices);
}

uint32_t tkwi_slots_peek(const tkwi_slots *slots, uint32_t slot, uint32_t *indices,
                         uint32_t enough) {
    memcpy(indices, &slots->entries[(size_t)slot * TKWI_CELL], TKWI_CELL * sizeof *indices);
    uint32_t count = tkwi_cell_length(slots->bits[slot] & ~TKWI_HAS_CHUNKS);
    if (!tkwi_slots_has_chunks(slots, slot)) {
        return count;
    }
    const uint32_t newest = tkwi_slots_newest_chunk(slots, slot);
    uint32_t chunk = newest;
    do {
        chunk = slots->chunks[chunk].next;
        const uint32_t *const entries = &slots->entries[(size_t)chunk * TKWI_CHUNK];
        const uint32_t length = length_of_chunk(slots, slot, chunk);
        tkwi_prefetch(&slots->bits[(size_t)chunk * CELLS_PER_CHUNK]);
        for (uint32_t done = 0; done < length; done += TKWI_CELL) {
            memcpy(indices + count + done, entries + done, TKWI_CELL * sizeof *indices);
        }
        count += length;
    } while (chunk != newest && count < enough);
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
    uint64_t indices[TKWI_CHUNK];
    const uint32_t count = take_entries(slots, chunk, indices);
    for (uint32_t i = 0; i < count; i++) {
        tkwi_prefetch(&slots->records[indices[i]].where);
    }
    for (uint32_t i = 0; i < count; i++) {
        slots->records[indices[i]].where = tkwi_slots_append(slots, slot, (uint32_t)indices[i]);
    }
}

uint32_t tkwi_slots_extend(tkwi_slots *slots, uint32_t slot) {
    while (TKWI_UNLIKELY(slots->free_chunk == 0)) {
        if (slots->touched_chunks < chunks_allowed(slots->timers, slots->slots_with_chunks)) {
            slots->free_chunk = slots->first_chunk + slots->touched_chunks++;
            slots->chunks[slots->free_chunk].next = 0;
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
    if (!tkwi_slots_has_chunks(slots, slot)) {
        slots->chunks[chunk] = (tkwi_chunk){.next = chunk, .previous = chunk, .slot = slot};
        slots->bits[slot] |= TKWI_HAS_CHUNKS;
        slots->slots_with_chunks++;
    } else {
        const uint32_t newest = tkwi_slots_newest_chunk(slots, slot);
        const uint32_t oldest = slots->chunks[newest].next;
        slots->chunks[chunk] = (tkwi_chunk){.next = oldest, .previous = newest, .slot = slot};
        slots->chunks[newest].next = chunk;
        slots->chunks[oldest].previous = chunk;
    }
    slots->chunk_counts[slot]++;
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
