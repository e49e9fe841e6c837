/* The calls of a parallel pass, on any thread, and who wins when one meets a close.
 *
 * A cancel needs nothing new: each call swaps its timer's phase to RUNNING. For closes, each scope
 * has a gate like the one in claims.h:
 *
 *   the number of the latest call that began in the scope or below it | disturbances 4
 *
 * A call reads the gate, finds its scope open, and swaps its number in. A closer closes, and then
 * makes the gate odd. So the swap fails and the call looks again, or the closer finds the number
 * and compares it with the last one settled. An odd gate that is left from an earlier scope in the
 * row is counted on, not cleared, so that the gate never holds the same value twice. */
#include "kernel/call.h"
#include "kernel/inbox.h"
#include "kernel/order.h"
#include "kernel/parallel.h"

#define SCOPE_GATE_DISTURBED UINT64_C(1)
#define SCOPE_GATE_SHIFT 4

enum {
    UNIT_RECORDS_AHEAD = 8,
    UNIT_ARGS_AHEAD = 4,
    LARGEST_SHARE = 64
};

bool tkwi_stop_parallel_calls_in(const tkwi_kernel *kernel, uint64_t scope_key) {
    /* Acquires from create_parallel. */
    const tkwi_parallel *const parallel =
        atomic_load_explicit(&kernel->parallel, memory_order_acquire);
    const tkwi_tables *const tables = &kernel->claims.tables;
    /* No row is freed while a call in it waits to be settled. */
    if (parallel == NULL || tkwi_table_state(&tables->scopes, scope_key) == 0) {
        return false;
    }
    _Atomic(uint64_t) *const gate = &parallel->scope_gates[tkwi_scope_index(tables, scope_key)];
    uint64_t seen = tkwi_word_load(gate);
    /* A swap even if it is odd already, to release the close to the call that counts it on. */
    while (!tkwi_word_swap(gate, &seen, seen | SCOPE_GATE_DISTURBED)) {
    }
    return seen >> SCOPE_GATE_SHIFT > tkwi_word_load(&parallel->last_settled) &&
           tkwi_table_state(&tables->scopes, scope_key) != 0;
}

/* For the call's scope, or an ancestor. False if that has closed. */
TKWI_INLINE bool pass_scope_gate(const tkwi_parallel *parallel, uint64_t scope_key,
                                 uint64_t number) {
    const tkwi_tables *const tables = &parallel->kernel->claims.tables;
    _Atomic(uint64_t) *const gate = &parallel->scope_gates[tkwi_scope_index(tables, scope_key)];
    uint64_t seen = tkwi_word_load(gate);
    while (!tkwi_tables_are_closing(tables) || tkwi_scope_is_open(tables, scope_key)) {
        if ((seen & SCOPE_GATE_DISTURBED) != 0) {
            const bool counted_on = tkwi_word_swap(gate, &seen, seen + 1);
            seen += counted_on ? 1 : 0;
        } else if (seen >> SCOPE_GATE_SHIFT >= number ||
                   tkwi_word_swap(gate, &seen, number << SCOPE_GATE_SHIFT)) {
            return true;
        }
    }
    return false;
}

static bool enter_scope(const tkwi_parallel *parallel, uint64_t scope_key, uint64_t number) {
    const tkwi_tables *const tables = &parallel->kernel->claims.tables;
    const bool may_have_parent = tkwi_table_touched(&tables->families) != 0;
    for (uint64_t key = scope_key; key != 0;
         key = may_have_parent ? tkwi_parent_of(tables, key) : 0) {
        if (!pass_scope_gate(parallel, key, number)) {
            return false;
        }
    }
    return true;
}

/* Each share is twice the last, so that a short range leaves little of its own unused. */
tkwi_message *tkwi_take_pass_message(tkw_wheel *handle) {
    tkwi_parallel *const parallel = tkwi_parallel_of(handle->kernel);
    tkwi_call_batch *const batch = tkwi_call_batch_of(handle);
    if (batch->next_message == batch->messages_end) {
        batch->last_share = tkwi_clamp(UINT64_C(2) * batch->last_share, 1, LARGEST_SHARE);
        /* Relaxed: the parallel-for has ordered this after the messages' last use. */
        const uint64_t first = atomic_fetch_add_explicit(&parallel->messages_taken,
                                                         batch->last_share, memory_order_relaxed);
        if (first >= parallel->message_count) {
            return NULL;
        }
        batch->next_message = (uint32_t)first;
        batch->messages_end =
            (uint32_t)tkwi_min(first + batch->last_share, parallel->message_count);
    }
    return &parallel->messages[batch->next_message++];
}

/* A timer that is not called is left for the owner. */
static void call_at(const tkwi_parallel *parallel, uint32_t at, tkwi_call_batch *batch,
                    tkw_call *call) {
    const tkwi_kernel *const kernel = parallel->kernel;
    const uint32_t index = tkwi_item_index(parallel->items[at]);
    tkwi_record *const record = tkwi_timer_at(kernel, index);
    uint64_t word = tkwi_word_load(&record->word);
    if (!tkwi_is_armed_without(word, 0) ||
        (batch->scope_key != 0 &&
         !enter_scope(parallel, batch->scope_key, parallel->first_number + at)) ||
        !tkwi_swap_phase(record, &word, TKWI_RUNNING)) {
        return;
    }
    call->timer = tkwi_timer_handle(&kernel->claims.tables, word, index);
    call->missed = (word & TKWI_ONCE_PER_ADVANCE) != 0 ? tkwi_missed_calls(kernel, index, word) : 0;
    const tkw_ticks returned = record->fn(record->arg, call);
    parallel->results[at] =
        (tkwi_call_result){returned, tkwi_nodes_reverse(batch->message.batch.newest)};
    batch->message.batch.newest = NULL;
}

static uint32_t first_timer_of(const tkwi_parallel *parallel, const tkwi_unit *unit) {
    return tkwi_item_index(parallel->items[unit->first]);
}

/* It stays in the range, so as to take no line from another thread. */
TKWI_INLINE void prefetch_units(const tkwi_parallel *parallel, const tkwi_unit *unit,
                                const tkwi_unit *end) {
    const tkwi_kernel *const kernel = parallel->kernel;
    if (end - unit > UNIT_RECORDS_AHEAD) {
        const tkwi_unit *const coming = unit + UNIT_RECORDS_AHEAD;
        const uint32_t index = first_timer_of(parallel, coming);
        tkwi_prefetch_record(tkwi_timer_at(kernel, index));
        tkwi_prefetch(&parallel->results[coming->first]);
        if (coming->scope != 0) {
            tkwi_prefetch_to_read(&kernel->claims.tables.scope_keys[index]);
            tkwi_prefetch(&parallel->scope_gates[coming->scope]);
        }
        tkwi_prefetch_arg(tkwi_timer_at(kernel, first_timer_of(parallel, unit + UNIT_ARGS_AHEAD)));
    }
}

void tkwi_call_units(void *parallel_arg, uint32_t first, uint32_t end) {
    const tkwi_parallel *const parallel = parallel_arg;
    tkwi_kernel *const kernel = parallel->kernel;
    end = (uint32_t)tkwi_min(end, parallel->unit_count);
    if (first >= end) {
        return;
    }
    tkwi_call_batch batch = {.last_share = 0};
    tkwi_batch_init(kernel, &batch.message, 0);
    tkw_call call = tkwi_blank_call(kernel);
    call.wheel = &batch.message.batch.handle;
    const tkwi_unit *const units_end = parallel->units + end;
    for (const tkwi_unit *unit = parallel->units + first; unit != units_end; unit++) {
        prefetch_units(parallel, unit, units_end);
        batch.scope_key = unit->scope != 0 ? tkwi_scope_key_of(&kernel->claims.tables,
                                                               first_timer_of(parallel, unit))
                                           : 0;
        batch.closes_scope = false;
        for (uint32_t at = unit->first;; at = parallel->next_in_unit[at]) {
            call_at(parallel, at, &batch, &call);
            if (at == unit->last || batch.closes_scope) {
                break;
            }
        }
    }
    tkwi_batch_return_cache(kernel, &batch.message);
}
