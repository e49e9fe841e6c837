#include "kernel/claims.h"

/* Gives the gate as it was, without the flag. */
static uint64_t disturb_gate(tkwi_claims *claims) {
    /* Releases the caller's change to tkwi_set_gate. Acquires the calls that have returned, from
     * that and from tkwi_pass_gate. */
    return atomic_fetch_or_explicit(&claims->gate, TKWI_GATE_DISTURBED, memory_order_acq_rel) &
           ~TKWI_GATE_DISTURBED;
}

/* A timer of the list that a gate stands for, or 0 from its end on or for any other gate. The
 * owner may be filling it again, but only with timers that were not being ended. */
static uint32_t claimed_at(const tkwi_claims *claims, uint64_t gate, uint32_t position) {
    if ((gate & ~TKWI_GATE_SECOND_LIST) != TKWI_GATE_LIST) {
        return 0;
    }
    /* Acquires from tkwi_list_claimed. */
    return atomic_load_explicit(
        &claims->lists[(gate != TKWI_GATE_LIST ? TKWI_CLAIMED_LIST_SIZE : 0) + position],
        memory_order_acquire);
}

static bool gate_shows_call(const tkwi_claims *claims, uint64_t gate, uint64_t key) {
    for (uint32_t at = 0, index; (index = claimed_at(claims, gate, at)) != 0; at++) {
        if (index == tkwi_timer_index(&claims->tables, key)) {
            return true;
        }
    }
    return gate == (key << TKWI_GATE_SHIFT | TKWI_GATE_CALLING);
}

/* Off the owner, the answer holds only if the timer's word is still `word` afterwards. */
static bool scope_has_closed(const tkwi_tables *tables, uint32_t index, uint64_t word) {
    return (word & TKWI_SCOPED) != 0 &&
           !tkwi_scope_is_open(tables, tkwi_scope_key_of(tables, index));
}

uint64_t tkwi_live_word(const tkwi_claims *claims, uint64_t key) {
    const tkwi_tables *const tables = &claims->tables;
    const uint32_t index = tkwi_timer_index(tables, key);
    const tkwi_record *const record = tkwi_record_at(tables, index);
    const bool closing = tkwi_closes_are_pending(claims);
    uint64_t word = tkwi_word_load(&record->word);
    while (tkwi_table_matches(&tables->timers, word, key) && tkwi_cause_of(word) == TKW_END_NONE) {
        if (!closing && tkwi_is_applied(word)) {
            return word;
        }
        const bool closed = scope_has_closed(tables, index, word);
        const uint64_t again = tkwi_word_load(&record->word);
        if (again == word) {
            return closed ? 0 : word;
        }
        word = again;
    }
    return 0;
}

tkw_status tkwi_claim_end(tkwi_claims *claims, uint64_t key, tkw_end cause) {
    const tkwi_tables *const tables = &claims->tables;
    const uint32_t index = tkwi_timer_index(tables, key);
    tkwi_record *const record = tkwi_record_at(tables, index);
    bool gate_seen = false;
    bool in_gate = false;
    uint64_t word = tkwi_word_load(&record->word);
    while (tkwi_table_matches(&tables->timers, word, key)) {
        if (tkwi_phase_of(word) == TKWI_ARMED && !gate_seen) {
            /* After these two steps, no call of the timer passes the gate. */
            if (!tkwi_is_armed_without(word, TKWI_WATCHED) ||
                tkwi_word_swap(&record->word, &word, word | TKWI_WATCHED)) {
                in_gate = gate_shows_call(claims, disturb_gate(claims), key);
                gate_seen = true;
                word = tkwi_word_load(&record->word);
            }
            continue;
        }
        const bool running = in_gate || tkwi_phase_of(word) == TKWI_RUNNING;
        if (tkwi_cause_of(word) != TKW_END_NONE) {
            return running ? TKW_RUNNING : TKW_GONE;
        }
        /* The closer may be stopped before it reaches this timer, so finish its work. */
        const bool closed = scope_has_closed(tables, index, word);
        if (tkwi_word_swap(&record->word, &word,
                           tkwi_with_cause(word, closed ? TKW_END_SCOPE_CLOSED : cause))) {
            return running ? TKW_RUNNING : closed ? TKW_GONE : TKW_OK;
        }
    }
    return TKW_GONE;
}

bool tkwi_claim_close(tkwi_claims *claims, uint64_t scope_key) {
    tkwi_scope *const scope = tkwi_scope_by_key(&claims->tables, scope_key);
    uint64_t word = tkwi_word_load(&scope->word);
    /* The swap also fails if a flag has changed. */
    while (tkwi_scope_word_is(&claims->tables, word, scope_key, TKWI_SCOPE_OPEN)) {
        /* Relaxed: the swap releases it to whoever sees the scope closed. */
        (void)atomic_fetch_add_explicit(&claims->tables.closes_pending, 1, memory_order_relaxed);
        /* Seq_cst, with tkwi_scope_word. It also releases the closer's writes to the on_end.
         * Relaxed on failure: every caller acquires the word again. */
        if (atomic_compare_exchange_strong_explicit(&scope->word, &word,
                                                    tkwi_with_scope_state(word, TKWI_SCOPE_CLOSED),
                                                    memory_order_seq_cst, memory_order_relaxed)) {
            return true;
        }
        tkwi_finish_close(claims);
    }
    return false;
}

/* The gate lacks the top of a key, so that comes from the row's word. 0 if the row has moved on. */
static uint64_t key_in_gate(const tkwi_table *table, uint64_t gate) {
    const uint64_t key =
        tkwi_table_key_at(table, tkwi_table_low_bits(table, gate >> TKWI_GATE_SHIFT));
    return key << TKWI_GATE_SHIFT >> TKWI_GATE_SHIFT == gate >> TKWI_GATE_SHIFT ? key : 0;
}

bool tkwi_gate_is_within(const tkwi_tables *tables, uint64_t gate, uint64_t scope_key) {
    return scope_key << TKWI_GATE_SHIFT >> TKWI_GATE_SHIFT == gate >> TKWI_GATE_SHIFT ||
           tkwi_scope_is_within(tables, key_in_gate(&tables->scopes, gate), scope_key);
}

static bool stop_call_in(tkwi_claims *claims, uint64_t key, uint64_t scope_key) {
    const tkwi_tables *const tables = &claims->tables;
    const uint32_t index = tkwi_timer_index(tables, key);
    return (tkwi_word_load(&tkwi_record_at(tables, index)->word) & TKWI_SCOPED) != 0 &&
           tkwi_scope_is_within(tables, tkwi_scope_key_of(tables, index), scope_key) &&
           tkwi_claim_end(claims, key, TKW_END_SCOPE_CLOSED) == TKW_RUNNING;
}

bool tkwi_stop_calls_in(tkwi_claims *claims, uint64_t scope_key) {
    const tkwi_tables *const tables = &claims->tables;
    const uint64_t gate = disturb_gate(claims);
    if ((gate & TKWI_GATE_SCOPE) != 0) {
        return tkwi_gate_is_within(tables, gate, scope_key);
    }
    bool running = stop_call_in(claims, key_in_gate(&tables->timers, gate), scope_key);
    for (uint32_t at = 0, index; (index = claimed_at(claims, gate, at)) != 0; at++) {
        running |= stop_call_in(claims, tkwi_table_key_at(&tables->timers, index), scope_key);
    }
    return running;
}

bool tkwi_claim_call_with_care(tkwi_claims *claims, uint32_t index) {
    const tkwi_tables *const tables = &claims->tables;
    tkwi_record *const record = tkwi_record_at(tables, index);
    uint64_t word = tkwi_word_load(&record->word);
    const uint64_t key = tkwi_timer_key(tables, word, index);
    tkwi_set_gate(claims, key << TKWI_GATE_SHIFT);
    if (scope_has_closed(tables, index, word)) {
        (void)tkwi_claim_end(claims, key, TKW_END_SCOPE_CLOSED);
        return false;
    }
    return tkwi_swap_phase(record, &word, TKWI_RUNNING);
}

bool tkwi_claim_scope_call(tkwi_claims *claims, uint64_t scope_key) {
    while (tkwi_scope_is_open(&claims->tables, scope_key)) {
        if (tkwi_pass_gate(claims, scope_key << TKWI_GATE_SHIFT | TKWI_GATE_SCOPE)) {
            return true;
        }
        tkwi_clear_gate(claims);
    }
    return false;
}
