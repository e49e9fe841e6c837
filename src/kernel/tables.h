/* The tables of timers and scopes: all that any thread may look into. */
#ifndef TICKWHEEL_KERNEL_TABLES_H
#define TICKWHEEL_KERNEL_TABLES_H

#include "base/list.h"
#include "kernel/pace.h"
#include "kernel/record.h"

/* A scope's word is a generation, one of these, and the flags below. */
typedef enum {
    TKWI_SCOPE_FREE,
    TKWI_SCOPE_OPEN,
    TKWI_SCOPE_CLOSED,   /* by any thread; the owner has yet to end its timers */
    TKWI_SCOPE_EMPTIED,  /* waits for its on_end */
    TKWI_SCOPE_DESTROYED /* the same, but it was still open when the wheel was destroyed */
} tkwi_scope_state;

#define TKWI_SCOPE_STATE_MASK UINT64_C(7)
#define TKWI_HAS_ON_END UINT64_C(8)
#define TKWI_HAS_FAMILY UINT64_C(16)
#define TKWI_HAS_PARENT UINT64_C(32)
#define TKWI_UNLINKED UINT64_C(64) /* its family is on its way through the queue */
#define TKWI_FAMILY_QUEUED                                                                         \
    UINT64_C(128) /* it has none yet, but a child in the queue brings one                          \
                   */
#define TKWI_SCOPE_FLAGS                                                                           \
    (TKWI_HAS_ON_END | TKWI_HAS_FAMILY | TKWI_HAS_PARENT | TKWI_UNLINKED | TKWI_FAMILY_QUEUED)

/* An on_end and its argument take the first two cells. */
#define TKWI_ON_END_CELLS 2

typedef union {
    uint64_t timer; /* a key, which may be stale */
    tkw_fn *on_end;
    void *arg;
} tkwi_scope_cell;

/* One cache line, or half of one. Only the opener, and then the owner, writes to it, but for a
 * close and TKWI_FAMILY_QUEUED. */
typedef struct {
    alignas(8) _Atomic(uint64_t) word;
    _Atomic(uint32_t) pauses; /* or with TKWI_HAS_FAMILY the index of that, which has them */
    union {
        uint32_t members;      /* the first of its list | cells in use, 3 bits */
        uint32_t next_emptied; /* once it waits for its on_end */
    };
    tkwi_scope_cell cells[];
} tkwi_scope;

/* What a scope needs once it has a rate, a parent or a child. The lists are of families. */
typedef struct {
    alignas(8) _Atomic(uint64_t) word;
    _Atomic(uint64_t) parent; /* a scope's key, or 0 */
    union {
        tkwi_node node; /* until it is linked */
        tkwi_link siblings;
    };
    tkwi_list children; /* until then, `first` is a row for a parent that has none yet */
    tkw_rate rate;      /* its own, in lowest terms */
    uint32_t pauses;    /* likewise its own */
    uint32_t scope;
    /* These follow from its own and its ancestors'. */
    uint64_t speed;
    uint32_t unit_factor;
    uint32_t held : 1;
    uint32_t is_child : 1;       /* it is in its parent's list */
    uint32_t awaited_batch : 30; /* the index of the one that opened it, until that is applied */
} tkwi_family;

/* As an awaited batch: a parallel call's, which has no index. */
#define TKWI_CALLS_BATCH ((UINT32_C(1) << 30) - 1)

typedef struct {
    tkwi_table timers;
    tkwi_table scopes;
    _Atomic(uint64_t) *scope_keys; /* by timer; written only for a scoped one */
    tkwi_extras *extras;           /* by timer */
    uint64_t long_period;          /* the period's bits in a word: if all are set, see the extras */
    tkwi_table families;
    /* No fewer than the scopes that are closed and not yet emptied. */
    alignas(TKWI_CACHE_LINE) _Atomic(uint32_t) closes_pending;
} tkwi_tables;

static inline bool tkwi_tables_are_closing(const tkwi_tables *tables) {
    /* Acquires from tkwi_finish_close. */
    return atomic_load_explicit(&tables->closes_pending, memory_order_acquire) != 0;
}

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
    return (word & ~TKWI_SCOPE_FLAGS) == tkwi_table_with(&tables->scopes, scope_key, state);
}

static inline uint64_t tkwi_scope_word(const tkwi_tables *tables, uint64_t scope_key) {
    /* Acquires as tkwi_word_load does. Seq_cst, with the swap in tkwi_claim_close: whoever hands a
     * set over and then finds its scope open knows that the intake of the close will find it. */
    return atomic_load_explicit(&tkwi_scope_by_key(tables, scope_key)->word, memory_order_seq_cst);
}

/* 0 if the scope has none, or its row has been freed. */
uint64_t tkwi_parent_of(const tkwi_tables *tables, uint64_t scope_key);

/* Whether the scope is that ancestor or below it, open or not. */
bool tkwi_scope_is_within(const tkwi_tables *tables, uint64_t scope_key, uint64_t ancestor_key);

/* The scope or its nearest ancestor that is closed and not yet emptied, or else 0. */
uint64_t tkwi_nearest_closed(const tkwi_tables *tables, uint64_t scope_key);

bool tkwi_lineage_is_open(const tkwi_tables *tables, uint64_t scope_key);

/* Whether the scope and all its ancestors are. */
TKWI_INLINE bool tkwi_scope_is_open(const tkwi_tables *tables, uint64_t scope_key) {
    const uint64_t word = tkwi_scope_word(tables, scope_key);
    return TKWI_LIKELY((word & ~(TKWI_SCOPE_FLAGS ^ TKWI_HAS_PARENT)) ==
                       tkwi_table_with(&tables->scopes, scope_key, TKWI_SCOPE_OPEN)) ||
           ((word & TKWI_HAS_PARENT) != 0 && tkwi_lineage_is_open(tables, scope_key));
}

/* The same for a key that may be a made-up one. */
TKWI_INLINE bool tkwi_find_open_scope(const tkwi_tables *tables, uint64_t scope_key,
                                      tkwi_scope **scope) {
    if (TKWI_UNLIKELY(tkwi_scope_index(tables, scope_key) > tables->scopes.last_index)) {
        return false;
    }
    *scope = tkwi_scope_by_key(tables, scope_key);
    return tkwi_scope_is_open(tables, scope_key);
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

static inline void tkwi_set_pauses(tkwi_scope *scope, uint32_t pauses_or_family) {
    /* Releases to tkwi_parent_of. */
    atomic_store_explicit(&scope->pauses, pauses_or_family, memory_order_release);
}

static inline tkwi_family *tkwi_family_at(const tkwi_tables *tables, uint32_t family_index) {
    return (tkwi_family *)(void *)tables->families.rows + family_index;
}

/* ---- The rest is for the owner, who has acquired the scope. ---- */

/* 0 for a scope that has no pause and no family. */
static inline uint32_t tkwi_pauses_or_family(const tkwi_scope *scope) {
    return atomic_load_explicit(&scope->pauses, memory_order_relaxed);
}

/* Or NULL. */
static inline tkwi_family *tkwi_family_of(const tkwi_tables *tables, const tkwi_scope *scope) {
    return (atomic_load_explicit(&scope->word, memory_order_relaxed) & TKWI_HAS_FAMILY) != 0
               ? tkwi_family_at(tables, tkwi_pauses_or_family(scope))
               : NULL;
}

static inline tkwi_pace tkwi_family_pace(const tkwi_family *family) {
    return (tkwi_pace){family->speed, family->unit_factor * TKWI_PARTS};
}

static inline tkwi_pace tkwi_scope_pace(const tkwi_tables *tables, const tkwi_scope *scope) {
    const tkwi_family *const family = tkwi_family_of(tables, scope);
    return family != NULL ? tkwi_family_pace(family) : TKWI_FULL_PACE;
}

/* Whether its time stands still: by a pause or a rate of 0, its own or an ancestor's. */
static inline bool tkwi_scope_is_held(const tkwi_tables *tables, const tkwi_scope *scope) {
    const tkwi_family *const family = tkwi_family_of(tables, scope);
    return family != NULL ? family->held : tkwi_pauses_or_family(scope) != 0;
}

/* The same for a live timer's scope, if it has one. */
static inline bool tkwi_scope_holds(const tkwi_tables *tables, uint32_t index, uint64_t word) {
    return (word & TKWI_SCOPED) != 0 &&
           tkwi_scope_is_held(tables, tkwi_scope_by_key(tables, tkwi_scope_key_of(tables, index)));
}

#endif
