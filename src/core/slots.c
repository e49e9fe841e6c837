#include "core/slots.h"

/* Storage grows only while chunks hold FILL_GOAL entries on average. Below that, a fixed share of
 * them has at most SPARSE, so the search for one takes constant amortised time. */
enum {
    FILL_GOAL = 24,
    SPARSE = TKWI_CHUNK / 2,
    SPARE_CHUNKS = 16
};

static uint32_t chunks_allowed(uint32_t timers, uint32_t occupied_slots) {
    return timers / FILL_GOAL + 2 * occupied_slots + SPARE_CHUNKS;
}

uint32_t tkwi_slots_chunks_needed(uint32_t timers, uint32_t slot_count) {
    return chunks_allowed(timers, slot_count < timers ? slot_count : timers) + 1;
}

static void mark_occupied(tkwi_slots *slots, uint32_t slot) {
    slots->occupied[slot / 64] |= UINT64_C(1) << (slot % 64);
    slots->occupied_words[slot / 4096] |= UINT64_C(1) << (slot / 64 % 64);
    slots->occupied_count++;
}

static void mark_empty(tkwi_slots *slots, uint32_t slot) {
    slots->occupied[slot / 64] &= ~(UINT64_C(1) << (slot % 64));
    const uint64_t word_is_empty = slots->occupied[slot / 64] == 0;
    slots->occupied_words[slot / 4096] &= ~(word_is_empty << (slot / 64 % 64));
    slots->occupied_count--;
}

static inline void drop_chunk(tkwi_slots *slots, uint32_t chunk) {
    const tkwi_chunk links = slots->chunks[chunk];
    tkwi_slot *const head = &slots->heads[links.slot];
    if (--head->chunks == 0) {
        head->cursor = 0;
        mark_empty(slots, links.slot);
    } else {
        slots->chunks[links.previous].next = links.next;
        slots->chunks[links.next].previous = links.previous;
        if (tkwi_slots_newest_chunk(slots, links.slot) == chunk) {
            head->cursor = (links.previous + 1) * TKWI_CHUNK;
        }
    }
    slots->chunks[chunk].next = slots->free_chunk;
    slots->free_chunk = chunk;
}

void tkwi_slots_drop_chunk(tkwi_slots *slots, uint32_t chunk) {
    drop_chunk(slots, chunk);
}

static inline uint32_t take_entries(tkwi_slots *slots, uint32_t chunk, uint64_t *indices) {
    const uint32_t *const entries = &slots->entries[(size_t)chunk * TKWI_CHUNK];
    uint64_t live = slots->live[chunk];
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
    slots->live[chunk] = 0;
    drop_chunk(slots, chunk);
    return count;
}

uint32_t tkwi_slots_take_chunk(tkwi_slots *slots, uint32_t slot, uint64_t *indices) {
    return take_entries(slots, slots->chunks[tkwi_slots_newest_chunk(slots, slot)].next, indices);
}

/* Only while no chunk is free and there are more than allowed, so there is one. */
static uint32_t find_sparse_chunk(tkwi_slots *slots) {
    for (;;) {
        const uint32_t chunk = slots->merge_hand % slots->touched_chunks + 1;
        slots->merge_hand = chunk;
        if (tkwi_bit_count(slots->live[chunk]) <= SPARSE &&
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
        tkwi_record *const record = &slots->records[indices[i]];
        record->where =
            (record->where & TKWI_FAR) | tkwi_slots_append(slots, slot, (uint32_t)indices[i]);
    }
}

uint32_t tkwi_slots_extend(tkwi_slots *slots, uint32_t slot) {
    tkwi_slot *const head = &slots->heads[slot];
    while (TKWI_UNLIKELY(slots->free_chunk == 0)) {
        if (slots->touched_chunks < chunks_allowed(slots->timers, slots->occupied_count)) {
            slots->free_chunk = ++slots->touched_chunks;
            slots->chunks[slots->free_chunk].next = 0;
        } else {
            merge_sparse_chunk(slots);
            if (head->cursor % TKWI_CHUNK != 0) {
                return head->cursor;
            }
        }
    }
    const uint32_t chunk = slots->free_chunk;
    slots->free_chunk = slots->chunks[chunk].next;
    if (head->chunks++ == 0) {
        slots->chunks[chunk] = (tkwi_chunk){.next = chunk, .previous = chunk, .slot = slot};
        mark_occupied(slots, slot);
    } else {
        const uint32_t newest = tkwi_slots_newest_chunk(slots, slot);
        const uint32_t oldest = slots->chunks[newest].next;
        slots->chunks[chunk] = (tkwi_chunk){.next = oldest, .previous = newest, .slot = slot};
        slots->chunks[newest].next = chunk;
        slots->chunks[oldest].previous = chunk;
    }
    return chunk * TKWI_CHUNK;
}

/* The first set bit in [from, end), or a number that is at least `end`. */
static uint32_t find_bit(const uint64_t *words, uint32_t from, uint32_t end) {
    while (from < end) {
        const uint64_t bits = words[from / 64] >> (from % 64);
        if (bits != 0) {
            return from + tkwi_lowest_bit(bits);
        }
        from = (from | 63) + 1;
    }
    return end;
}

uint32_t tkwi_slots_find(const tkwi_slots *slots, uint32_t from, uint32_t end) {
    const uint64_t bits = slots->occupied[from / 64] >> (from % 64);
    uint32_t slot = TKWI_NO_SLOT;
    if (bits != 0) {
        slot = from + tkwi_lowest_bit(bits);
    } else {
        const uint32_t end_word = (end + 63) / 64;
        const uint32_t word = find_bit(slots->occupied_words, from / 64 + 1, end_word);
        if (word < end_word) {
            slot = word * 64 + tkwi_lowest_bit(slots->occupied[word]);
        }
    }
    return slot < end ? slot : TKWI_NO_SLOT;
}
