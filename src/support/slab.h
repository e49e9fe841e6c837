/* The layers' store of fixed-size records: reserved at creation, touched as used, and lock-free
 * from any thread.
 *
 * A record has an index, from 1, and while it is taken a handle, which never comes to mean
 * another record. It also has a small state that shares one atomic word with its generation, so
 * that a thread can check a handle and claim the record in one step.
 *
 * Records are never unmapped or written by the slab: a new one is zero, and a reused one holds
 * what its last user left. */
#ifndef TICKWHEEL_SUPPORT_SLAB_H
#define TICKWHEEL_SUPPORT_SLAB_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TKWI_SLAB_LOW_BITS 29 /* a word's state or link, and a handle's index */
#define TKWI_SLAB_MAX_STATE ((UINT32_C(1) << TKWI_SLAB_LOW_BITS) - 1)
#define TKWI_SLAB_MAX_CAPACITY TKWI_SLAB_MAX_STATE

typedef struct {
    _Atomic(uint64_t) word; /* generation, odd while taken | state, or the next free index */
} tkwi_slab_slot;

typedef struct {
    tkwi_slab_slot *slots;
    unsigned char *records;
    size_t record_size;
    uint64_t salt;
    uint32_t capacity;
    unsigned char apart[64];    /* keeps the written fields off the line of those above */
    _Atomic(uint64_t) free_top; /* generation | index */
    _Atomic(uint32_t) touched;
} tkwi_slab;

/* `record_size` is a sizeof. False if a size is 0 or too large, or memory is short. */
bool tkwi_slab_init(tkwi_slab *slab, uint32_t capacity, size_t record_size, bool prefault);

/* Harmless on a zeroed slab, and after a failed init. */
void tkwi_slab_destroy(tkwi_slab *slab);

/* Takes a record, with state 0, and gives its index, or 0 if all are taken. What its last user
 * wrote before giving it back is visible. */
uint32_t tkwi_slab_take(tkwi_slab *slab);

/* Gives a taken record back, which makes its handle stale. Once for each take. */
void tkwi_slab_give(tkwi_slab *slab, uint32_t index);

/* The handle of a taken record, which is never 0; 0 for a free one. */
uint64_t tkwi_slab_handle(const tkwi_slab *slab, uint32_t index);

/* The index behind a handle, or 0 for a null, stale, foreign or made-up one. `state` may be
 * NULL. What was written before the state was set is visible. */
uint32_t tkwi_slab_find(const tkwi_slab *slab, uint64_t handle, uint32_t *state);

/* Sets the state to `to` if the handle is good and the state is `from`; never fails spuriously.
 * Both are at most TKWI_SLAB_MAX_STATE. Success both acquires and releases. */
bool tkwi_slab_change(tkwi_slab *slab, uint64_t handle, uint32_t from, uint32_t to);

/* No record past this index was ever taken. */
uint32_t tkwi_slab_touched(const tkwi_slab *slab);

static inline void *tkwi_slab_at(const tkwi_slab *slab, uint32_t index) {
    return slab->records + (size_t)(index - 1) * slab->record_size;
}

/* The same for records of exactly one type, whose size the compiler then knows. */
#define TKWI_SLAB_AT(type, slab, index) ((type *)(void *)(slab)->records + ((index)-1))

static inline uint32_t tkwi_slab_index_of(const tkwi_slab *slab, const void *record) {
    const size_t offset = (size_t)((const unsigned char *)record - slab->records);
    return (uint32_t)(offset / slab->record_size) + 1;
}

#endif
