/* The atomic words of timers and scopes, and the handles that name them.
 *
 *   timer word   generation 35 | period 13 | flags 7 | group 3 | cause 3 | phase 3
 *   timer key    generation 35 | index 29
 *   scope word   generation 32 | state 32
 *   scope key    generation 32 | index 32
 *
 * A handle is a key with the wheel's salt mixed into its generation. Index 0 is never used. */
#ifndef TICKWHEEL_CORE_WORD_H
#define TICKWHEEL_CORE_WORD_H

#include <tickwheel/tickwheel.h>

/* Where a timer is in its life. Only the owner moves it on once it is set. */
typedef enum {
    TKWI_FREE,
    TKWI_ARMED,   /* applied: in a slot, in a pass, paused, or in a quick call */
    TKWI_RUNNING, /* in any other call */
    TKWI_QUEUED,  /* set, and on its way through the queue */
    TKWI_BATCHED, /* set, in a batch that is not applied yet */
    TKWI_ENDED    /* waits for its notice */
} tkwi_phase;

#define TKWI_PHASE_MASK UINT64_C(7)
#define TKWI_CAUSE_SHIFT 3 /* a tkw_end, which any thread may set once */
#define TKWI_CAUSE_MASK (UINT64_C(7) << TKWI_CAUSE_SHIFT)
#define TKWI_GROUP_SHIFT 6
#define TKWI_ONCE_PER_ADVANCE (UINT64_C(1) << 9)
#define TKWI_NOTIFY (UINT64_C(1) << 10)
#define TKWI_SCOPED (UINT64_C(1) << 11)
#define TKWI_COUNTED (UINT64_C(1) << 12)
#define TKWI_STARTS_PAUSED (UINT64_C(1) << 13)
#define TKWI_TURN (UINT64_C(1) << 14) /* with WATCHED: see claims.h */
#define TKWI_WATCHED (UINT64_C(1) << 15)
#define TKWI_PERIOD_SHIFT 16
#define TKWI_LONG_PERIOD UINT32_C(0x1fff) /* this or more: the period is beside the record */
#define TKWI_INDEX_BITS 29
#define TKWI_NEXT_GENERATION (UINT64_C(1) << TKWI_INDEX_BITS)
#define TKWI_GENERATION_MASK (~(TKWI_NEXT_GENERATION - 1))

static inline tkwi_phase tkwi_phase_of(uint64_t word) {
    return (tkwi_phase)(word & TKWI_PHASE_MASK);
}

static inline uint64_t tkwi_with_phase(uint64_t word, tkwi_phase phase) {
    return (word & ~TKWI_PHASE_MASK) | (uint64_t)phase;
}

static inline tkw_end tkwi_cause_of(uint64_t word) {
    return (tkw_end)((word & TKWI_CAUSE_MASK) >> TKWI_CAUSE_SHIFT);
}

static inline uint64_t tkwi_with_cause(uint64_t word, tkw_end cause) {
    return word | (uint64_t)cause << TKWI_CAUSE_SHIFT;
}

static inline uint32_t tkwi_group_of(uint64_t word) {
    return (uint32_t)(word >> TKWI_GROUP_SHIFT) & (TKW_MAX_GROUPS - 1);
}

static inline uint32_t tkwi_short_period_of(uint64_t word) {
    return (uint32_t)(word >> TKWI_PERIOD_SHIFT) & TKWI_LONG_PERIOD;
}

static inline uint32_t tkwi_index_of(uint64_t key) {
    return (uint32_t)(key & ~TKWI_GENERATION_MASK);
}

static inline uint64_t tkwi_key_of(uint64_t word, uint32_t index) {
    return (word & TKWI_GENERATION_MASK) | index;
}

/* Whether the word is still that of the key's timer, ended or not. */
static inline bool tkwi_word_matches(uint64_t word, uint64_t key) {
    return ((word ^ key) & TKWI_GENERATION_MASK) == 0 && tkwi_phase_of(word) != TKWI_FREE;
}

/* The common case in one comparison: the key's timer is ARMED, alive, and has none of `flags`. */
static inline bool tkwi_is_live_and_armed(uint64_t word, uint64_t key, uint64_t flags) {
    return (word & (TKWI_GENERATION_MASK | TKWI_PHASE_MASK | TKWI_CAUSE_MASK | flags)) ==
           ((key & TKWI_GENERATION_MASK) | TKWI_ARMED);
}

/* Whether the timer is alive and may have a quick call. */
static inline bool tkwi_is_quick(uint64_t word) {
    return (word & (TKWI_PHASE_MASK | TKWI_CAUSE_MASK | TKWI_ONCE_PER_ADVANCE | TKWI_NOTIFY |
                    TKWI_SCOPED | TKWI_COUNTED | TKWI_WATCHED)) == TKWI_ARMED;
}

/* The word of the same record once it is free. It is 0 when the generations are used up. */
static inline uint64_t tkwi_freed(uint64_t word) {
    return (word & TKWI_GENERATION_MASK) + TKWI_NEXT_GENERATION;
}

typedef enum {
    TKWI_SCOPE_FREE,
    TKWI_SCOPE_OPEN,
    TKWI_SCOPE_CLOSED,   /* by any thread; the owner has yet to end its timers */
    TKWI_SCOPE_EMPTIED,  /* waits for its on_end */
    TKWI_SCOPE_DESTROYED /* the same, but it was still open when the wheel was destroyed */
} tkwi_scope_state;

#define TKWI_SCOPE_NEXT_GENERATION (UINT64_C(1) << 32)
#define TKWI_SCOPE_GENERATION_MASK (~(TKWI_SCOPE_NEXT_GENERATION - 1))

static inline tkwi_scope_state tkwi_scope_state_of(uint64_t word) {
    return (tkwi_scope_state)(uint32_t)word;
}

static inline uint64_t tkwi_scope_word(uint64_t word_or_key, tkwi_scope_state state) {
    return (word_or_key & TKWI_SCOPE_GENERATION_MASK) | (uint64_t)state;
}

static inline bool tkwi_scope_word_matches(uint64_t word, uint64_t key) {
    return ((word ^ key) & TKWI_SCOPE_GENERATION_MASK) == 0 &&
           tkwi_scope_state_of(word) != TKWI_SCOPE_FREE;
}

#endif
