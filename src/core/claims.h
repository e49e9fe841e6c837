/* Who wins when a call, a cancel and a close meet.
 *
 * A timer's word settles call against cancel: the owner swaps it from ARMED to RUNNING only while
 * it has no cause, and a cancel swaps a cause in and reads the phase in the same step.
 *
 * That takes a second swap to re-arm the timer, so one with no flag, scope or count gets a quick
 * call instead. The owner flips the word's TURN bit, and shows the index and the new turn in
 * `quick_call` from before that swap until the call is settled. A cancel first swaps WATCHED in,
 * which rules out another quick call, and so can compare the two words at its leisure.
 *
 * A close cannot visit its timers, so it meets the owner halfway. Before it claims a scoped
 * timer, the owner announces it and then reads the scope. A closer closes the scope and then reads
 * the announcement. All four steps are seq_cst, so at least one sees the other. A closer that sees
 * a timer of its scope ends that one timer, and the timer's word settles the rest. */
#ifndef TICKWHEEL_CORE_CLAIMS_H
#define TICKWHEEL_CORE_CLAIMS_H

#include "core/record.h"

/* The arrays that any thread may look into. Keys have indices within them. */
typedef struct {
    tkwi_record *records;
    tkwi_side *sides;
    tkwi_scope *scopes;
    _Atomic(uint64_t) *announced; /* the key of the last scoped timer that came up for a call */
    _Atomic(uint64_t) *quick_call;
} tkwi_tables;

static inline uint64_t tkwi_load_word(const tkwi_record *record) {
    /* Acquires from tkwi_publish_word and the claims below. */
    return atomic_load_explicit(&record->word, memory_order_acquire);
}

/* For a word that no other thread can change: a free one, or one with a cause. */
static inline void tkwi_publish_word(tkwi_record *record, uint64_t word) {
    /* Releases a set's fields, or an ended timer's last call, to tkwi_load_word. */
    atomic_store_explicit(&record->word, word, memory_order_release);
}

/* On failure `*seen` is the word as it is now. */
static inline bool tkwi_swap_word(tkwi_record *record, uint64_t *seen, uint64_t word) {
    /* Pairs with itself and tkwi_load_word: a cancel sees the calls that have returned, and a
     * notice sees what the canceller wrote. */
    return atomic_compare_exchange_strong_explicit(&record->word, seen, word, memory_order_acq_rel,
                                                   memory_order_acquire);
}

static inline uint64_t tkwi_load_scope_word(const tkwi_scope *scope) {
    /* Acquires from tkwi_publish_scope_word and tkwi_claim_close. Seq_cst: see the top. */
    return atomic_load_explicit(&scope->word, memory_order_seq_cst);
}

/* For a word that no other thread can change: any but an open one. */
static inline void tkwi_publish_scope_word(tkwi_scope *scope, uint64_t word) {
    /* Releases an open's fields, or the end of the scope's timers, to tkwi_load_scope_word. */
    atomic_store_explicit(&scope->word, word, memory_order_release);
}

static inline bool tkwi_scope_is_open(const tkwi_tables *tables, uint64_t scope_key) {
    return tkwi_load_scope_word(&tables->scopes[(uint32_t)scope_key]) ==
           tkwi_scope_word(scope_key, TKWI_SCOPE_OPEN);
}

static inline uint32_t tkwi_load_side(const _Atomic(uint32_t) *field) {
    /* Acquires from tkwi_store_side: whoever reads a newer field then reads a newer word. */
    return atomic_load_explicit(field, memory_order_acquire);
}

static inline void tkwi_store_side(_Atomic(uint32_t) *field, uint32_t value) {
    /* Releases to tkwi_load_side. */
    atomic_store_explicit(field, value, memory_order_release);
}

/* The scope that a set asked for, until the set is applied. */
static inline uint64_t tkwi_wanted_scope(const tkwi_side *side) {
    return (uint64_t)tkwi_load_side(&side->next) << 32 | tkwi_load_side(&side->scope);
}

/* Off the owner, the answer holds only if the timer's word is still `word` afterwards. */
static inline bool tkwi_scope_has_closed(const tkwi_tables *tables, uint32_t index, uint64_t word) {
    const tkwi_side *const side = &tables->sides[index];
    if (tkwi_phase_of(word) >= TKWI_QUEUED) {
        return !tkwi_scope_is_open(tables, tkwi_wanted_scope(side));
    }
    /* A scope's storage outlives its applied timers, so its generation does not matter. */
    const tkwi_scope *const scope = &tables->scopes[tkwi_load_side(&side->scope)];
    return tkwi_scope_state_of(tkwi_load_scope_word(scope)) != TKWI_SCOPE_OPEN;
}

/* The word of the key's timer if it is alive, or else 0. */
static inline uint64_t tkwi_live_word(const tkwi_tables *tables, uint64_t key) {
    const uint32_t index = tkwi_index_of(key);
    uint64_t word = tkwi_load_word(&tables->records[index]);
    while (tkwi_word_matches(word, key) && tkwi_cause_of(word) == TKW_END_NONE) {
        if ((word & TKWI_SCOPED) == 0) {
            return word;
        }
        const bool closed = tkwi_scope_has_closed(tables, index, word);
        const uint64_t again = tkwi_load_word(&tables->records[index]);
        if (again == word) {
            return closed ? 0 : word;
        }
        word = again;
    }
    return 0;
}

static inline uint64_t tkwi_quick_call_of(uint32_t index, uint64_t word) {
    return (uint64_t)index << 32 | (word & TKWI_TURN);
}

static inline void tkwi_show_quick_call(_Atomic(uint64_t) *quick_call, uint64_t call) {
    /* Releases the last quick call, and the freeing of its timer, to tkwi_is_in_call. */
    atomic_store_explicit(quick_call, call, memory_order_release);
}

/* For a word that is not quick. The answer holds only if the generation is the same afterwards. */
static inline bool tkwi_is_in_call(const tkwi_tables *tables, uint32_t index, uint64_t word) {
    /* Acquires from tkwi_show_quick_call. */
    return tkwi_phase_of(word) == TKWI_RUNNING ||
           ((word & TKWI_WATCHED) != 0 &&
            atomic_load_explicit(tables->quick_call, memory_order_acquire) ==
                tkwi_quick_call_of(index, word));
}

/* Ends the key's timer, unless it or its scope ended first, and answers as tkw_cancel does. */
static inline tkw_status tkwi_claim_end(const tkwi_tables *tables, uint64_t key, tkw_end cause) {
    const uint32_t index = tkwi_index_of(key);
    tkwi_record *const record = &tables->records[index];
    uint64_t word = tkwi_load_word(record);
    while (tkwi_word_matches(word, key)) {
        if (tkwi_is_quick(word)) {
            (void)tkwi_swap_word(record, &word, word | TKWI_WATCHED);
            word = tkwi_load_word(record);
            continue;
        }
        const bool running = tkwi_is_in_call(tables, index, word);
        if (tkwi_cause_of(word) != TKW_END_NONE) {
            return running && tkwi_word_matches(tkwi_load_word(record), key) ? TKW_RUNNING
                                                                             : TKW_GONE;
        }
        /* The closer may be stopped before it reaches this timer, so finish its work. */
        const bool closed = (word & TKWI_SCOPED) != 0 && tkwi_scope_has_closed(tables, index, word);
        const uint64_t ended = tkwi_with_cause(word, closed ? TKW_END_SCOPE_CLOSED : cause);
        if (tkwi_swap_word(record, &word, ended)) {
            return running ? TKW_RUNNING : closed ? TKW_GONE : TKW_OK;
        }
    }
    return TKW_GONE;
}

/* The owner changes the phase of an applied timer, unless it has a cause. `*word` is brought up to
 * date but for that change. */
static inline bool tkwi_swap_phase(tkwi_record *record, uint64_t *word, tkwi_phase phase) {
    while (tkwi_cause_of(*word) == TKW_END_NONE) {
        if (tkwi_swap_word(record, word, tkwi_with_phase(*word, phase))) {
            return true;
        }
    }
    return false;
}

/* The owner takes an ARMED timer for a call. If it cannot, the timer has a cause. */
static inline bool tkwi_claim_call(const tkwi_tables *tables, uint32_t index, uint64_t word) {
    if ((word & (TKWI_SCOPED | TKWI_CAUSE_MASK)) != 0) {
        if (tkwi_cause_of(word) != TKW_END_NONE) {
            return false;
        }
        const uint64_t key = tkwi_key_of(word, index);
        /* Seq_cst, with the load in tkwi_stop_announced. It also releases the earlier calls. */
        atomic_store_explicit(tables->announced, key, memory_order_seq_cst);
        if (tkwi_scope_has_closed(tables, index, word)) {
            (void)tkwi_claim_end(tables, key, TKW_END_SCOPE_CLOSED);
            return false;
        }
    }
    return tkwi_swap_phase(&tables->records[index], &word, TKWI_RUNNING);
}

/* Keeps the announced timer from starting if it is in this closed scope. True if it is running. */
static inline bool tkwi_stop_announced(const tkwi_tables *tables, uint64_t scope_key) {
    /* Seq_cst, with the store in tkwi_claim_call. */
    const uint64_t key = atomic_load_explicit(tables->announced, memory_order_seq_cst);
    const uint32_t scope = (uint32_t)scope_key;
    if (tkwi_load_side(&tables->sides[tkwi_index_of(key)].scope) != scope) {
        return false;
    }
    /* Read last: had the storage gone to a new scope, the timer could be that one's. */
    if (!tkwi_scope_word_matches(tkwi_load_scope_word(&tables->scopes[scope]), scope_key)) {
        return false;
    }
    return tkwi_claim_end(tables, key, TKW_END_SCOPE_CLOSED) == TKW_RUNNING;
}

/* Closes the key's scope, and answers as tkw_scope_close does. */
static inline tkw_status tkwi_claim_close(const tkwi_tables *tables, uint64_t scope_key) {
    tkwi_scope *const scope = &tables->scopes[(uint32_t)scope_key];
    uint64_t word = tkwi_load_scope_word(scope);
    /* Seq_cst, with tkwi_load_scope_word in tkwi_claim_call. It also releases to on_end. */
    const bool first = word == tkwi_scope_word(scope_key, TKWI_SCOPE_OPEN) &&
                       atomic_compare_exchange_strong_explicit(
                           &scope->word, &word, tkwi_scope_word(scope_key, TKWI_SCOPE_CLOSED),
                           memory_order_seq_cst, memory_order_seq_cst);
    if (tkwi_scope_word_matches(word, scope_key) && tkwi_stop_announced(tables, scope_key)) {
        return TKW_RUNNING;
    }
    return first ? TKW_OK : TKW_GONE;
}

#endif
