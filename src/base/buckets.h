/* Many unordered bags of indices, with O(1) add and remove.
 *
 * A bucket is a ring of small arrays, called chunks. Unlike a list through the rows, that tells a
 * reader which rows come next, so it can prefetch them.
 *
 * Every position has a bit, and a removal clears just that: the bits of a million entries fit in
 * the second-level cache. A chunk's bits are all set beforehand, so adding touches none. A chunk is
 * freed with its last entry, and sparse ones are merged before the storage grows. */
#ifndef TICKWHEEL_BASE_BUCKETS_H
#define TICKWHEEL_BASE_BUCKETS_H

#include "base/arena.h"
#include "platform/compiler.h"

#define TKWI_LARGEST_CHUNK 32
#define TKWI_NO_BUCKET UINT32_MAX

/* Positions are below this. */
#define TKWI_POSITION_LIMIT (UINT32_C(1) << 31)

typedef struct {
    uint32_t next; /* the newest leads to the oldest */
    uint32_t previous;
    uint32_t bucket;
    uint32_t ring_size; /* in the newest */
} tkwi_chunk;

/* What the buckets must know about their rows. */
typedef struct {
    unsigned char *positions; /* row 0's uint32_t, which a merge updates */
    size_t row_size;
    const uint32_t *population; /* no fewer than the entries */
    uint32_t most;              /* of the population */
    bool dense;                 /* less storage, and more merging */
} tkwi_bucket_rows;

typedef struct {
    uint32_t *cursors; /* past a bucket's newest entry; 0 if it has none */
    uint32_t *entries; /* by position */
    uint32_t chunk_mask;
    uint32_t chunk_bits;
    uint32_t *live;     /* by chunk: a bit for each position that was not removed */
    uint64_t *occupied; /* a bit for each bucket */
    uint64_t *summary;  /* a bit for each word of those */
    tkwi_chunk *chunks;
    uint32_t buckets_in_use;
    uint32_t touched_chunks;
    uint32_t free_chunk;
    uint32_t merge_hand; /* where the search for a sparse chunk goes on */
    tkwi_bucket_rows rows;
} tkwi_buckets;

void tkwi_buckets_init(tkwi_buckets *buckets, tkwi_arena *arena, uint32_t count,
                       tkwi_bucket_rows rows);

/* Makes room in a bucket whose newest chunk is full or missing, and gives the next position. */
uint32_t tkwi_buckets_extend(tkwi_buckets *buckets, uint32_t bucket);

void tkwi_buckets_drop_if_empty(tkwi_buckets *buckets, uint32_t chunk);

/* A bit for each entry of a chunk in use. */
uint32_t tkwi_buckets_live_entries(const tkwi_buckets *buckets, uint32_t chunk);

/* These three copy entries, the oldest first, and give how many. They may write up to
 * TKWI_LARGEST_CHUNK more than that. The bucket must be occupied. */
uint32_t tkwi_buckets_take_all(tkwi_buckets *buckets, uint32_t bucket, uint32_t *indices);
uint32_t tkwi_buckets_take_chunk(tkwi_buckets *buckets, uint32_t bucket, uint32_t *indices);
/* It stops at the chunk with which it has `enough`. */
uint32_t tkwi_buckets_peek(const tkwi_buckets *buckets, uint32_t bucket, uint32_t *indices,
                           uint32_t enough);

/* The first occupied bucket in [from, end), or TKWI_NO_BUCKET. */
uint32_t tkwi_buckets_find(const tkwi_buckets *buckets, uint32_t from, uint32_t end);

static inline bool tkwi_buckets_occupied(const tkwi_buckets *buckets, uint32_t bucket) {
    return buckets->cursors[bucket] != 0;
}

/* For an occupied bucket. */
static inline uint32_t tkwi_buckets_newest(const tkwi_buckets *buckets, uint32_t bucket) {
    return (buckets->cursors[bucket] - 1) >> buckets->chunk_bits;
}

static inline uint32_t tkwi_buckets_chunks_in(const tkwi_buckets *buckets, uint32_t bucket) {
    return tkwi_buckets_occupied(buckets, bucket)
               ? buckets->chunks[tkwi_buckets_newest(buckets, bucket)].ring_size
               : 0;
}

/* Adds an entry and gives its position, unless that needs a new chunk. */
TKWI_INLINE bool tkwi_buckets_try_add(tkwi_buckets *buckets, uint32_t bucket, uint32_t index,
                                      uint32_t *position) {
    uint32_t *const cursor = &buckets->cursors[bucket];
    const size_t next = *cursor;
    if (TKWI_UNLIKELY((next & buckets->chunk_mask) == 0)) {
        return false;
    }
    buckets->entries[next] = index;
    *position = (uint32_t)next;
    *cursor = (uint32_t)next + 1;
    return true;
}

/* Gives the new entry's position. It may move other entries, and updates their rows. */
TKWI_INLINE uint32_t tkwi_buckets_add(tkwi_buckets *buckets, uint32_t bucket, uint32_t index) {
    uint32_t position = 0;
    if (TKWI_UNLIKELY(!tkwi_buckets_try_add(buckets, bucket, index, &position))) {
        position = tkwi_buckets_extend(buckets, bucket);
        buckets->entries[position] = index;
        buckets->cursors[bucket] = position + 1;
    }
    return position;
}

TKWI_INLINE void tkwi_buckets_remove(tkwi_buckets *buckets, uint32_t position) {
    const uint32_t chunk = position >> buckets->chunk_bits;
    const uint32_t live = buckets->live[chunk] ^ UINT32_C(1) << (position & buckets->chunk_mask);
    buckets->live[chunk] = live;
    /* In an empty chunk only a run of high bits is left: those of the positions not used yet. */
    if (TKWI_UNLIKELY((live | (live - 1)) == UINT32_MAX)) {
        tkwi_buckets_drop_if_empty(buckets, chunk);
    }
}

/* Prefetches all that taking a chunk will read. It may be one past the last. */
TKWI_INLINE void tkwi_buckets_prefetch_chunk(const tkwi_buckets *buckets, uint32_t chunk) {
    const uint32_t *const entries = &buckets->entries[(size_t)chunk << buckets->chunk_bits];
    tkwi_prefetch(&buckets->chunks[chunk]);
    tkwi_prefetch(&buckets->live[chunk]);
    tkwi_prefetch(entries);
    tkwi_prefetch(entries + buckets->chunk_mask);
}

#endif
