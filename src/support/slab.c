/* Free records form a stack whose top is tagged with the top record's own generation. A record is
 * pushed at most once with each generation, and is retired before that wraps, so an unchanged top
 * proves an unchanged stack however long a thread was away.
 *
 * Written in the common subset of C and C++, so that a model checker can compile it. */
#include "support/slab.h"

#include "platform/clock.h"
#include "platform/memory.h"

#define LOW_MASK ((uint64_t)TKWI_SLAB_MAX_STATE)
#define ONE_GENERATION (LOW_MASK + 1)

static uint32_t low_of(uint64_t word) {
    return (uint32_t)(word & LOW_MASK);
}

static uint64_t generation_of(uint64_t word) {
    return word & ~LOW_MASK;
}

static bool is_taken(uint64_t word) {
    return (word & ONE_GENERATION) != 0;
}

static tkwi_slab_slot *slot_at(const tkwi_slab *slab, uint32_t index) {
    return &slab->slots[index - 1];
}

/* The time tells apart two slabs that had the same address one after the other. */
static uint64_t make_salt(const tkwi_slab *slab) {
    const uint64_t golden = UINT64_C(0x9e3779b97f4a7c15);
    return generation_of(((uint64_t)(uintptr_t)slab->slots * golden + tkwi_clock_ns()) * golden);
}

bool tkwi_slab_init(tkwi_slab *slab, uint32_t capacity, size_t record_size, bool prefault) {
    slab->slots = NULL;
    slab->records = NULL;
    slab->record_size = record_size;
    slab->capacity = capacity;
    atomic_store_explicit(&slab->free_top, 0, memory_order_relaxed);
    atomic_store_explicit(&slab->touched, 0, memory_order_relaxed);
    if (capacity == 0 || capacity > TKWI_SLAB_MAX_CAPACITY || record_size == 0 ||
        record_size > SIZE_MAX / capacity) {
        return false;
    }
    slab->slots =
        (tkwi_slab_slot *)tkwi_memory_reserve(capacity * sizeof(tkwi_slab_slot), prefault);
    slab->records = (unsigned char *)tkwi_memory_reserve(capacity * record_size, prefault);
    if (slab->slots == NULL || slab->records == NULL) {
        tkwi_slab_destroy(slab);
        return false;
    }
    slab->salt = make_salt(slab);
    return true;
}

void tkwi_slab_destroy(tkwi_slab *slab) {
    if (slab->slots != NULL) {
        tkwi_memory_release(slab->slots, slab->capacity * sizeof(tkwi_slab_slot));
    }
    if (slab->records != NULL) {
        tkwi_memory_release(slab->records, slab->capacity * slab->record_size);
    }
    slab->slots = NULL;
    slab->records = NULL;
}

/* Unordered: callers get their ordering from the top of the stack, or hold the record. */
static uint64_t peek(const tkwi_slab *slab, uint32_t index) {
    return atomic_load_explicit(&slot_at(slab, index)->word, memory_order_relaxed);
}

static uint32_t pop_free(tkwi_slab *slab) {
    for (;;) {
        /* Acquire, with the release in tkwi_slab_give: the links and the records' contents. */
        uint64_t top = atomic_load_explicit(&slab->free_top, memory_order_acquire);
        if (top == 0) {
            return 0;
        }
        const uint64_t word = peek(slab, low_of(top));
        if (generation_of(word) != generation_of(top)) {
            continue; /* taken meanwhile, so its low bits are no link */
        }
        const uint32_t next = low_of(word);
        const uint64_t below = next == 0 ? 0 : generation_of(peek(slab, next)) | next;
        /* Relaxed: the load above acquired this very value, and a swap carries releases on. */
        if (atomic_compare_exchange_weak_explicit(&slab->free_top, &top, below,
                                                  memory_order_relaxed, memory_order_relaxed)) {
            return low_of(top);
        }
    }
}

static uint32_t take_untouched(tkwi_slab *slab) {
    /* Relaxed: nobody has written an untouched record. */
    uint32_t touched = atomic_load_explicit(&slab->touched, memory_order_relaxed);
    while (touched < slab->capacity) {
        if (atomic_compare_exchange_weak_explicit(&slab->touched, &touched, touched + 1,
                                                  memory_order_relaxed, memory_order_relaxed)) {
            return touched + 1;
        }
    }
    return 0;
}

uint32_t tkwi_slab_take(tkwi_slab *slab) {
    uint32_t index = pop_free(slab);
    if (index == 0) {
        index = take_untouched(slab);
    }
    if (index == 0) {
        index = pop_free(slab); /* one may have come back while the last new ones went */
    }
    if (index != 0) {
        /* Release, with the acquire in tkwi_slab_find: passes the last use on to whoever finds the
         * old handle gone. */
        atomic_store_explicit(&slot_at(slab, index)->word,
                              generation_of(peek(slab, index)) + ONE_GENERATION,
                              memory_order_release);
    }
    return index;
}

void tkwi_slab_give(tkwi_slab *slab, uint32_t index) {
    tkwi_slab_slot *slot = slot_at(slab, index);
    const uint64_t generation = generation_of(peek(slab, index)) + ONE_GENERATION;
    uint64_t top = atomic_load_explicit(&slab->free_top, memory_order_relaxed);
    do {
        /* Release, with the acquire in tkwi_slab_find: who finds it gone sees its last use. */
        atomic_store_explicit(&slot->word, generation | low_of(top), memory_order_release);
        if (generation == 0) {
            return; /* its generations are used up: retired for good */
        }
        /* Release, with the acquire in pop_free. */
    } while (!atomic_compare_exchange_weak_explicit(&slab->free_top, &top, generation | index,
                                                    memory_order_release, memory_order_relaxed));
}

uint64_t tkwi_slab_handle(const tkwi_slab *slab, uint32_t index) {
    const uint64_t word = peek(slab, index);
    return is_taken(word) ? (generation_of(word) ^ slab->salt) | index : 0;
}

/* The index in a handle that this slab could have made, or 0. */
static uint32_t plausible_index(const tkwi_slab *slab, uint64_t handle) {
    return low_of(handle) <= slab->capacity && is_taken(handle ^ slab->salt) ? low_of(handle) : 0;
}

uint32_t tkwi_slab_find(const tkwi_slab *slab, uint64_t handle, uint32_t *state) {
    const uint32_t index = plausible_index(slab, handle);
    if (index == 0) {
        return 0;
    }
    /* Acquire, with the releases in tkwi_slab_take, tkwi_slab_change and tkwi_slab_give. */
    const uint64_t word = atomic_load_explicit(&slot_at(slab, index)->word, memory_order_acquire);
    if (generation_of(word) != generation_of(handle ^ slab->salt)) {
        return 0;
    }
    if (state != NULL) {
        *state = low_of(word);
    }
    return index;
}

bool tkwi_slab_change(tkwi_slab *slab, uint64_t handle, uint32_t from, uint32_t to) {
    const uint32_t index = plausible_index(slab, handle);
    if (index == 0) {
        return false;
    }
    const uint64_t generation = generation_of(handle ^ slab->salt);
    uint64_t expected = generation | from;
    /* Acquire and release, with other changes and with tkwi_slab_find. */
    return atomic_compare_exchange_strong_explicit(&slot_at(slab, index)->word, &expected,
                                                   generation | to, memory_order_acq_rel,
                                                   memory_order_acquire);
}

uint32_t tkwi_slab_touched(const tkwi_slab *slab) {
    return atomic_load_explicit(&slab->touched, memory_order_relaxed);
}
