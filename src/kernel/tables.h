/* The tables of timers and scopes: all that any thread may look into. */
#ifndef TICKWHEEL_KERNEL_TABLES_H
#define TICKWHEEL_KERNEL_TABLES_H

#include "kernel/record.h"

/* A scope's word is a generation, one of these, and perhaps TKWI_HAS_ON_END. */
typedef enum {
    TKWI_SCOPE_FREE,
    TKWI_SCOPE_OPEN,
    TKWI_SCOPE_CLOSED,   /* by any thread; the owner has yet to end its timers */
    TKWI_SCOPE_EMPTIED,  /* waits for its on_end */
    TKWI_SCOPE_DESTROYED /* the same, but it was still open when the wheel was destroyed */
} tkwi_scope_state;

#define TKWI_SCOPE_STATE_MASK UINT64_C(7)
#define TKWI_HAS_ON_END UINT64_C(8)

/* An on_end and its argument take the first two cells. */
#define TKWI_ON_END_CELLS 2

typedef union {
    uint64_t timer; /* a key, which may be stale */
    tkw_fn *on_end;
    void *arg;
} tkwi_scope_cell;

/* One cache line, or half of one. All but `word` is the opener's, and then the owner's. */
typedef struct {
    alignas(8) _Atomic(uint64_t) word;
    union {
        uint32_t pauses;
        uint32_t next_emptied; /* once it waits for its on_end */
    };
    uint32_t members; /* the first of its list | cells in use, 3 bits */
    tkwi_scope_cell cells[];
} tkwi_scope;

typedef struct {
    tkwi_table timers;
    tkwi_table scopes;
    _Atomic(uint64_t) *scope_keys; /* by timer; written only for a scoped one */
    tkwi_extras *extras;           /* by timer */
    uint64_t long_period;          /* the period's bits in a word: if all are set, see the extras */
} tkwi_tables;

static inline tkwi_record *tkwi_record_at(const tkwi_tables *tables, uint32_t index) {
    return (tkwi_record *)(void *)tables->timers.rows + index;
}

static inline uint32_t tkwi_timer_index(const tkwi_tables *tables, uint64_t key) {
    return tkwi_table_low_bits(&tables->timers, key);
}

static inline uint64_t tkwi_timer_key(const tkwi_tables *tables, uint64_t word, uint32_t index) {
    return tkwi_table_with(&tables->timers, word, index);
}

static inline tkw_timer tkwi_timer_handle(const tkwi_tables *tables, uint64_t word,
                                          uint32_t index) {
    return (tkw_timer){tkwi_table_handle(&tables->timers, tkwi_timer_key(tables, word, index))};
}

/* The common case: the key's timer is ARMED, and has no cause or `flags`. */
static inline bool tkwi_key_is_armed(const tkwi_tables *tables, uint64_t word, uint64_t key,
                                     uint64_t flags) {
    return ((word ^ key) & tables->timers.generation_mask) == 0 &&
           tkwi_is_armed_without(word, flags);
}

static inline tkw_ticks tkwi_period_of(const tkwi_tables *tables, uint32_t index, uint64_t word) {
    const uint64_t bits = word & tables->long_period;
    return TKWI_LIKELY(bits != tables->long_period) ? bits >> TKWI_PERIOD_SHIFT
                                                    : tables->extras[index].period;
}

/* A period's bits for the word. It writes the extras only if the period does not fit. */
static inline uint64_t tkwi_pack_period(const tkwi_tables *tables, uint32_t index,
                                        tkw_ticks period) {
    if (TKWI_LIKELY(period << TKWI_PERIOD_SHIFT < tables->long_period)) {
        return period << TKWI_PERIOD_SHIFT;
    }
    tables->extras[index].period = (uint32_t)period;
    return tables->long_period;
}

static inline uint32_t tkwi_scope_index(const tkwi_tables *tables, uint64_t scope_key) {
    return tkwi_table_low_bits(&tables->scopes, scope_key);
}

static inline tkwi_scope *tkwi_scope_at(const tkwi_tables *tables, uint32_t scope_index) {
    return tkwi_table_row(&tables->scopes, scope_index);
}

static inline tkwi_scope *tkwi_scope_by_key(const tkwi_tables *tables, uint64_t scope_key) {
    return tkwi_scope_at(tables, tkwi_scope_index(tables, scope_key));
}

static inline tkwi_scope_state tkwi_scope_state_of(uint64_t word) {
    return (tkwi_scope_state)(word & TKWI_SCOPE_STATE_MASK);
}

static inline uint64_t tkwi_with_scope_state(uint64_t word, tkwi_scope_state state) {
    return (word & ~TKWI_SCOPE_STATE_MASK) | (uint64_t)state;
}

static inline bool tkwi_scope_word_is(const tkwi_tables *tables, uint64_t word, uint64_t scope_key,
                                      tkwi_scope_state state) {
    return (word & ~TKWI_HAS_ON_END) == tkwi_table_with(&tables->scopes, scope_key, state);
}

static inline bool tkwi_scope_is_open(const tkwi_tables *tables, uint64_t scope_key) {
    /* Acquires as tkwi_word_load does. Seq_cst, with the swap in tkwi_claim_close: whoever hands a
     * set over and then finds its scope open knows that the intake of the close will find it. */
    const uint64_t word =
        atomic_load_explicit(&tkwi_scope_by_key(tables, scope_key)->word, memory_order_seq_cst);
    return tkwi_scope_word_is(tables, word, scope_key, TKWI_SCOPE_OPEN);
}

/* Whether the key's scope is open. The key may be a made-up one. */
TKWI_INLINE bool tkwi_find_open_scope(const tkwi_tables *tables, uint64_t scope_key,
                                      tkwi_scope **scope) {
    if (TKWI_UNLIKELY(tkwi_scope_index(tables, scope_key) > tables->scopes.last_index)) {
        return false;
    }
    *scope = tkwi_scope_by_key(tables, scope_key);
    return tkwi_scope_word_is(tables, tkwi_word_load(&(*scope)->word), scope_key, TKWI_SCOPE_OPEN);
}

/* Off the owner, it is this timer's only if the timer's generation is the same afterwards. */
static inline uint64_t tkwi_scope_key_of(const tkwi_tables *tables, uint32_t index) {
    /* Acquires from tkwi_set_scope_key: whoever reads a newer key then reads a newer word. */
    return atomic_load_explicit(&tables->scope_keys[index], memory_order_acquire);
}

static inline void tkwi_set_scope_key(const tkwi_tables *tables, uint32_t index, uint64_t key) {
    /* Releases to tkwi_scope_key_of. */
    atomic_store_explicit(&tables->scope_keys[index], key, memory_order_release);
}

/* Owner. Whether a live timer's scope is paused. */
static inline bool tkwi_scope_holds(const tkwi_tables *tables, uint32_t index, uint64_t word) {
    return (word & TKWI_SCOPED) != 0 &&
           tkwi_scope_by_key(tables, tkwi_scope_key_of(tables, index))->pauses != 0;
}

#endif
