#include "base/buckets.h"

#include "base/numbers.h"

#include <string.h>

enum {
    SPARE_CHUNKS = 4,
    CHUNKS_AHEAD = 4,
    COPY_STEP = 16 /* entries: one cache line */
};

/* The storage grows only while the chunks, each bucket's newest aside, are half full on average.
 * Below that, a third of those are at most three quarters full. So the search for such a chunk
 * takes constant amortised time. Dense ones grow while they are two thirds full, and then a ninth
 * are such chunks. */
static uint32_t chunks_allowed(const tkwi_buckets *buckets, uint32_t entries, uint32_t in_use) {
    const uint32_t room = entries + (buckets->rows.dense ? entries / 2 : entries);
    return (room >> buckets->chunk_bits) + in_use + SPARE_CHUNKS;
}

void tkwi_buckets_init(tkwi_buckets *buckets, tkwi_arena *arena, uint32_t count,
                       tkwi_bucket_rows rows) {
    /* With few entries most buckets hold one or two, so large chunks would be waste. */
    buckets->chunk_bits = tkwi_log2(tkwi_clamp(rows.most / 64, 4, TKWI_LARGEST_CHUNK));
    buckets->chunk_mask = (UINT32_C(1) << buckets->chunk_bits) - 1;
    buckets->rows = rows;
    /* No chunk is ever empty, and chunk 0 is not used. */
    const uint64_t chunks = tkwi_min(rows.most, chunks_allowed(buckets, rows.most, count)) + 1;
    buckets->summary = tkwi_arena_take(arena, count / 64 / 64 + 1, sizeof(uint64_t));
    buckets->occupied = tkwi_arena_take(arena, count / 64 + 1, sizeof(uint64_t));
    buckets->cursors = tkwi_arena_take(arena, count, sizeof(uint32_t));
    buckets->live = tkwi_arena_take(arena, chunks, sizeof(uint32_t));
    buckets->chunks = tkwi_arena_take(arena, chunks, sizeof(tkwi_chunk));
    buckets->entries = tkwi_arena_take_table(arena, (chunks << buckets->chunk_bits) + COPY_STEP, 0,
                                             sizeof(uint32_t));
}

static inline void set_occupied(tkwi_buckets *buckets, uint32_t bucket) {
    buckets->occupied[bucket / 64] |= UINT64_C(1) << bucket % 64;
    buckets->summary[bucket / 64 / 64] |= UINT64_C(1) << bucket / 64 % 64;
    buckets->buckets_in_use++;
}

static inline void set_empty(tkwi_buckets *buckets, uint32_t bucket) {
    buckets->cursors[bucket] = 0;
    const uint64_t left = buckets->occupied[bucket / 64] ^= UINT64_C(1) << bucket % 64;
    buckets->summary[bucket / 64 / 64] ^= (uint64_t)(left == 0) << bucket / 64 % 64;
    buckets->buckets_in_use--;
}

static inline uint32_t live_entries(const tkwi_buckets *buckets, uint32_t chunk, uint32_t cursor) {
    const uint32_t last =
        (uint32_t)tkwi_min(cursor - 1 - (chunk << buckets->chunk_bits), buckets->chunk_mask);
    return buckets->live[chunk] & UINT32_MAX >> (31 - last);
}

uint32_t tkwi_buckets_live_entries(const tkwi_buckets *buckets, uint32_t chunk) {
    return live_entries(buckets, chunk, buckets->cursors[buckets->chunks[chunk].bucket]);
}

static void drop_chunk(tkwi_buckets *buckets, uint32_t chunk) {
    tkwi_chunk *const chunks = buckets->chunks;
    const tkwi_chunk links = chunks[chunk];
    if (links.next == chunk) {
        set_empty(buckets, links.bucket);
    } else {
        const uint32_t newest = tkwi_buckets_newest(buckets, links.bucket);
        chunks[links.previous].next = links.next;
        chunks[links.next].previous = links.previous;
        chunks[chunk == newest ? links.previous : newest].ring_size = chunks[newest].ring_size - 1;
        if (chunk == newest) {
            buckets->cursors[links.bucket] = (links.previous + 1) << buckets->chunk_bits;
        }
    }
    chunks[chunk].next = buckets->free_chunk;
    buckets->free_chunk = chunk;
}

void tkwi_buckets_drop_if_empty(tkwi_buckets *buckets, uint32_t chunk) {
    if (tkwi_buckets_live_entries(buckets, chunk) == 0) {
        drop_chunk(buckets, chunk);
    }
}

TKWI_INLINE uint32_t copy_chunk(const tkwi_buckets *buckets, uint32_t chunk, uint32_t cursor,
                                uint32_t *indices) {
    const uint32_t *const entries = &buckets->entries[(size_t)chunk << buckets->chunk_bits];
    uint64_t live = live_entries(buckets, chunk, cursor);
    if (TKWI_LIKELY((live & (live + 1)) == 0)) {
        memcpy(indices, entries, COPY_STEP * sizeof *indices);
        if (live >> COPY_STEP != 0) {
            memcpy(indices + COPY_STEP, entries + COPY_STEP, COPY_STEP * sizeof *indices);
        }
        return tkwi_lowest_bit(live + 1);
    }
    uint32_t *next = indices;
    for (; live != 0; live &= live - 1) {
        *next++ = entries[tkwi_lowest_bit(live)];
    }
    return (uint32_t)(next - indices);
}

TKWI_INLINE uint32_t copy_ring(const tkwi_buckets *buckets, uint32_t bucket, uint32_t *indices,
                               uint32_t enough) {
    const uint32_t cursor = buckets->cursors[bucket];
    const uint32_t newest = tkwi_buckets_newest(buckets, bucket);
    uint32_t count = 0;
    uint32_t chunk = newest;
    /* Each link is a cache miss, so they are followed apart from the copying. */
    uint32_t ahead = buckets->chunks[newest].next;
    for (uint32_t i = 0; i < CHUNKS_AHEAD && ahead != newest && enough > TKWI_LARGEST_CHUNK; i++) {
        tkwi_buckets_prefetch_chunk(buckets, ahead);
        ahead = buckets->chunks[ahead].next;
    }
    do {
        if (ahead != newest) {
            tkwi_buckets_prefetch_chunk(buckets, ahead);
            ahead = buckets->chunks[ahead].next;
        }
        chunk = buckets->chunks[chunk].next;
        count += copy_chunk(buckets, chunk, cursor, indices + count);
    } while (chunk != newest && count < enough);
    return count;
}

uint32_t tkwi_buckets_peek(const tkwi_buckets *buckets, uint32_t bucket, uint32_t *indices,
                           uint32_t enough) {
    return copy_ring(buckets, bucket, indices, enough);
}

TKWI_INLINE void free_ring(tkwi_buckets *buckets, uint32_t bucket, uint32_t newest) {
    const uint32_t oldest = buckets->chunks[newest].next;
    buckets->chunks[newest].next = buckets->free_chunk;
    buckets->free_chunk = oldest;
    set_empty(buckets, bucket);
}

static TKWI_OUT_OF_LINE uint32_t take_ring(tkwi_buckets *buckets, uint32_t bucket,
                                           uint32_t *indices) {
    const uint32_t count = copy_ring(buckets, bucket, indices, UINT32_MAX);
    free_ring(buckets, bucket, tkwi_buckets_newest(buckets, bucket));
    return count;
}

/* In a small wheel most buckets have one chunk, and nothing to prefetch. */
uint32_t tkwi_buckets_take_all(tkwi_buckets *buckets, uint32_t bucket, uint32_t *indices) {
    const uint32_t cursor = buckets->cursors[bucket];
    const uint32_t newest = tkwi_buckets_newest(buckets, bucket);
    if (buckets->chunks[newest].next != newest) {
        return take_ring(buckets, bucket, indices);
    }
    free_ring(buckets, bucket, newest);
    return copy_chunk(buckets, newest, cursor, indices);
}

uint32_t tkwi_buckets_take_chunk(tkwi_buckets *buckets, uint32_t bucket, uint32_t *indices) {
    const uint32_t oldest = buckets->chunks[tkwi_buckets_newest(buckets, bucket)].next;
    const uint32_t count = copy_chunk(buckets, oldest, buckets->cursors[bucket], indices);
    drop_chunk(buckets, oldest);
    return count;
}

/* Only while no chunk is free and there are more than allowed, so there is one. */
static uint32_t find_sparse_chunk(tkwi_buckets *buckets) {
    const uint32_t all = UINT32_MAX >> (31 - buckets->chunk_mask);
    for (;;) {
        const uint32_t chunk = buckets->merge_hand % buckets->touched_chunks + 1;
        buckets->merge_hand = chunk;
        if (tkwi_bit_count(buckets->live[chunk] & all) <= (buckets->chunk_mask + 1) / 4 * 3 &&
            tkwi_buckets_newest(buckets, buckets->chunks[chunk].bucket) != chunk) {
            return chunk;
        }
    }
}

static uint32_t *position_of(const tkwi_buckets *buckets, uint32_t index) {
    return (uint32_t *)(void *)(buckets->rows.positions + index * buckets->rows.row_size);
}

/* Moves a sparse chunk's entries to the end of their bucket, which may use the chunk again. */
static void merge_sparse_chunk(tkwi_buckets *buckets) {
    const uint32_t chunk = find_sparse_chunk(buckets);
    const uint32_t bucket = buckets->chunks[chunk].bucket;
    uint32_t indices[TKWI_LARGEST_CHUNK];
    const uint32_t count = copy_chunk(buckets, chunk, buckets->cursors[bucket], indices);
    drop_chunk(buckets, chunk);
    for (uint32_t i = 0; i < count; i++) {
        *position_of(buckets, indices[i]) = tkwi_buckets_add(buckets, bucket, indices[i]);
    }
}

/* Frees or makes a chunk, unless a merge leaves room in the bucket first. */
static TKWI_OUT_OF_LINE uint32_t find_room(tkwi_buckets *buckets, uint32_t bucket) {
    while (buckets->free_chunk == 0) {
        if (buckets->touched_chunks <
            chunks_allowed(buckets, *buckets->rows.population, buckets->buckets_in_use)) {
            buckets->free_chunk = ++buckets->touched_chunks;
            buckets->chunks[buckets->free_chunk].next = 0;
        } else {
            merge_sparse_chunk(buckets);
            if ((buckets->cursors[bucket] & buckets->chunk_mask) != 0) {
                return buckets->cursors[bucket];
            }
        }
    }
    return tkwi_buckets_extend(buckets, bucket);
}

uint32_t tkwi_buckets_extend(tkwi_buckets *buckets, uint32_t bucket) {
    const uint32_t chunk = buckets->free_chunk;
    if (TKWI_UNLIKELY(chunk == 0)) {
        return find_room(buckets, bucket);
    }
    tkwi_chunk *const chunks = buckets->chunks;
    buckets->free_chunk = chunks[chunk].next;
    buckets->live[chunk] = UINT32_MAX;
    /* A store that misses the cache holds up every store behind it. */
    tkwi_buckets_prefetch_chunk(buckets, buckets->free_chunk != 0 ? buckets->free_chunk
                                                                  : buckets->touched_chunks + 1);
    if (!tkwi_buckets_occupied(buckets, bucket)) {
        chunks[chunk] = (tkwi_chunk){chunk, chunk, bucket, 1};
        set_occupied(buckets, bucket);
    } else {
        const uint32_t newest = tkwi_buckets_newest(buckets, bucket);
        const uint32_t oldest = chunks[newest].next;
        chunks[chunk] = (tkwi_chunk){oldest, newest, bucket, chunks[newest].ring_size + 1};
        chunks[newest].next = chunk;
        chunks[oldest].previous = chunk;
    }
    return chunk << buckets->chunk_bits;
}

uint32_t tkwi_buckets_find(const tkwi_buckets *buckets, uint32_t from, uint32_t end) {
    uint32_t word = from / 64;
    uint64_t bits = buckets->occupied[word] & UINT64_MAX << from % 64;
    if (bits == 0) {
        uint32_t group = word / 64;
        uint64_t words = buckets->summary[group] & (UINT64_MAX - 1) << word % 64;
        while (words == 0) {
            if (++group * 64 * 64 >= end) {
                return TKWI_NO_BUCKET;
            }
            words = buckets->summary[group];
        }
        word = group * 64 + tkwi_lowest_bit(words);
        bits = buckets->occupied[word];
    }
    const uint32_t bucket = word * 64 + tkwi_lowest_bit(bits);
    return bucket < end ? bucket : TKWI_NO_BUCKET;
}
