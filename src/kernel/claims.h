/* Who wins when a call, a cancel and a close meet.
 *
 *   who               changes                    then
 *   the owner calls   (checks the timer)         swaps the timer into the gate
 *   another cancels   sets the timer's WATCHED   disturbs the gate, and swaps a cause in
 *   another closes    counts itself, closes      disturbs the gate, and ends the timer in it
 *
 * Every access to the gate reads and writes it, so they have one order. An ender that comes before
 * the owner's last access is seen by the owner's check. One that comes between makes the swap fail.
 * One that comes after finds the timer in the gate, and knows that it is running. So a call costs
 * one swap on a line that is in the cache, and reads no scope.
 *
 * When the check or the swap fails, the owner claims with care: it announces the timer in the gate,
 * reads the scope, and swaps the timer's phase to RUNNING unless it has a cause.
 *
 * The gate can also stand for a list of timers, whose calls are then all in progress: see quiet.h.
 * There are two lists, so that the owner never fills the one that the gate shows. */
#ifndef TICKWHEEL_KERNEL_CLAIMS_H
#define TICKWHEEL_KERNEL_CLAIMS_H

#include "kernel/tables.h"

/* The gate is a key, shifted, and these. Between passes it has no key. */
#define TKWI_GATE_DISTURBED UINT64_C(1)
#define TKWI_GATE_CALLING UINT64_C(2) /* without it the timer is only announced */
#define TKWI_GATE_SCOPE UINT64_C(4)   /* the key is a scope's */
#define TKWI_GATE_SHIFT 3

/* A key that has index 0 and one of these bits names no timer, but a list. */
#define TKWI_GATE_LIST (UINT64_C(1) << 63 | TKWI_GATE_CALLING)
#define TKWI_GATE_SECOND_LIST (UINT64_C(1) << 62)

/* The memory-model checker sets a smaller one. */
#ifndef TKWI_MOST_CLAIMED
#define TKWI_MOST_CLAIMED 32
#endif
#define TKWI_CLAIMED_LIST_SIZE (TKWI_MOST_CLAIMED + 1)

/* Makes the calls of a pass's first items, as far as they are quiet, and gives how many. */
struct tkwi_kernel;
typedef uint32_t tkwi_quiet_fn(struct tkwi_kernel *kernel, const uint64_t *items, uint32_t count);

typedef struct {
    tkwi_tables tables;
    alignas(TKWI_CACHE_LINE) _Atomic(uint64_t) gate;
    _Atomic(uint32_t) *lists;   /* two, of indices up to a 0; NULL on a small wheel */
    tkwi_quiet_fn *quiet_calls; /* the owner's; NULL until an action has had such calls */
} tkwi_claims;

/* While this is false, an applied timer with no cause has an open scope. */
static inline bool tkwi_closes_are_pending(const tkwi_claims *claims) {
    return tkwi_tables_are_closing(&claims->tables);
}

/* Any thread. True only if the key's timer is alive, ARMED and without `flags`. It reads no scope,
 * and so gives false while a close is pending. */
TKWI_INLINE bool tkwi_is_plainly_armed(const tkwi_claims *claims, uint64_t key, uint64_t flags) {
    const tkwi_tables *const tables = &claims->tables;
    const tkwi_record *const record = tkwi_record_at(tables, tkwi_timer_index(tables, key));
    return TKWI_LIKELY(!tkwi_closes_are_pending(claims) &&
                       tkwi_key_is_armed(tables, tkwi_word_load(&record->word), key, flags));
}

/* Any thread. The word of the key's timer if it is alive, or else 0. */
uint64_t tkwi_live_word(const tkwi_claims *claims, uint64_t key);

/* Any thread. Ends the key's timer, unless it or its scope ended first, and answers as tkw_cancel
 * does. The owner must then reap it. */
tkw_status tkwi_claim_end(tkwi_claims *claims, uint64_t key, tkw_end cause);

/* Any thread. Closes the key's scope. True for the one caller that did. */
bool tkwi_claim_close(tkwi_claims *claims, uint64_t scope_key);

/* Any thread, after tkwi_claim_close. No call in that scope or below it starts after this. True if
 * one is in progress. */
bool tkwi_stop_calls_in(tkwi_claims *claims, uint64_t scope_key);

/* Once the closed scope's timers have ended. */
static inline void tkwi_finish_close(tkwi_claims *claims) {
    /* Releases those ends to tkwi_tables_are_closing. */
    (void)atomic_fetch_sub_explicit(&claims->tables.closes_pending, 1, memory_order_release);
}

/* ---- The rest is for the owner. ---- */

/* Changes the phase of a timer, unless it has a cause. `*word` is brought up to date but for that
 * change. */
static inline bool tkwi_swap_phase(tkwi_record *record, uint64_t *word, tkwi_phase phase) {
    while (tkwi_cause_of(*word) == TKW_END_NONE) {
        if (tkwi_word_swap(&record->word, word, tkwi_with_phase(*word, phase))) {
            return true;
        }
    }
    return false;
}

/* Fails if another thread has ended anything since the owner's last access. */
TKWI_INLINE bool tkwi_pass_gate(tkwi_claims *claims, uint64_t gate) {
    /* Relaxed: only the owner changes the rest of it. */
    uint64_t as_left =
        atomic_load_explicit(&claims->gate, memory_order_relaxed) & ~TKWI_GATE_DISTURBED;
    /* Releases the last call to disturb_gate. */
    return atomic_compare_exchange_strong_explicit(&claims->gate, &as_left, gate,
                                                   memory_order_release, memory_order_relaxed);
}

/* Takes a timer for a call, whose word was just read as ARMED with no cause and not WATCHED. */
TKWI_INLINE bool tkwi_claim_call_by_gate(tkwi_claims *claims, uint64_t key) {
    return !tkwi_closes_are_pending(claims) &&
           tkwi_pass_gate(claims, key << TKWI_GATE_SHIFT | TKWI_GATE_CALLING);
}

/* The list that the gate does not show. Relaxed: only the owner changes that part of it. */
TKWI_INLINE _Atomic(uint32_t) *tkwi_next_claimed_list(tkwi_claims *claims) {
    const uint64_t gate = atomic_load_explicit(&claims->gate, memory_order_relaxed);
    return claims->lists +
           ((gate & ~TKWI_GATE_DISTURBED) == TKWI_GATE_LIST ? TKWI_CLAIMED_LIST_SIZE : 0);
}

TKWI_INLINE void tkwi_list_claimed(_Atomic(uint32_t) *entry, uint32_t index) {
    /* Releases the calls of the list's earlier use to claimed_at. */
    atomic_store_explicit(entry, index, memory_order_release);
}

/* Takes the first `count` timers of that list for their calls. Each word was just read as for
 * tkwi_claim_call_by_gate. */
TKWI_INLINE bool tkwi_claim_listed(tkwi_claims *claims, _Atomic(uint32_t) *list, uint32_t count) {
    tkwi_list_claimed(&list[count], 0);
    return !tkwi_closes_are_pending(claims) &&
           tkwi_pass_gate(claims,
                          TKWI_GATE_LIST | (list != claims->lists ? TKWI_GATE_SECOND_LIST : 0));
}

bool tkwi_claim_call_with_care(tkwi_claims *claims, uint32_t index);

/* Takes an ARMED timer, whose word was just read, for a call. If it cannot, the timer has a cause.
 */
TKWI_INLINE bool tkwi_claim_call(tkwi_claims *claims, uint32_t index, uint64_t word) {
    return TKWI_LIKELY(
               tkwi_is_armed_without(word, TKWI_WATCHED) &&
               tkwi_claim_call_by_gate(claims, tkwi_timer_key(&claims->tables, word, index))) ||
           tkwi_claim_call_with_care(claims, index);
}

/* After the call, for a timer that goes on. False if it has a cause. */
static inline bool tkwi_release_call(tkwi_record *record) {
    uint64_t word = tkwi_word_load(&record->word);
    return tkwi_phase_of(word) == TKWI_ARMED ? tkwi_cause_of(word) == TKW_END_NONE
                                             : tkwi_swap_phase(record, &word, TKWI_ARMED);
}

/* Claims a call that belongs to a scope and to no timer. False if the scope is closed. */
bool tkwi_claim_scope_call(tkwi_claims *claims, uint64_t scope_key);

/* Whether a gate shows a call of that kind, in this scope or below it. */
bool tkwi_gate_is_within(const tkwi_tables *tables, uint64_t gate, uint64_t scope_key);

static inline bool tkwi_in_scope_call(const tkwi_claims *claims, uint64_t scope_key) {
    const uint64_t gate = atomic_load_explicit(&claims->gate, memory_order_relaxed);
    return (gate & TKWI_GATE_SCOPE) != 0 && tkwi_gate_is_within(&claims->tables, gate, scope_key);
}

static inline void tkwi_set_gate(tkwi_claims *claims, uint64_t gate) {
    /* Pairs with disturb_gate: it acquires the enders' changes, and releases the last call. */
    (void)atomic_exchange_explicit(&claims->gate, gate, memory_order_acq_rel);
}

/* A call stays in the gate until the next claim. Do this instead before any other of the user's
 * code runs, the notice of the timer that just ended aside. */
static inline void tkwi_clear_gate(tkwi_claims *claims) {
    tkwi_set_gate(claims, 0);
}

#endif
