/* The owner's part of a parallel pass. */
#include "kernel/parallel.h"

#include "kernel/apply.h"
#include "kernel/call.h"
#include "kernel/family.h"
#include "kernel/inbox.h"
#include "kernel/order.h"

enum {
    PARALLEL_ROWS_AHEAD = 16,
    PARALLEL_SCOPES_AHEAD = 8
};

/* Unlike 0, it does not let another thread take the wheel. */
#define OWNER_SET_ASIDE UINTPTR_MAX

/* ---- Memory ---- */

static void lay_out_parallel(tkwi_arena *arena, const void *kernel_arg) {
    const tkwi_kernel *const kernel = kernel_arg;
    const tkwi_tables *const tables = &kernel->claims.tables;
    tkwi_parallel stand_in = {.kernel = NULL};
    tkwi_parallel *const placed = tkwi_arena_take(arena, 1, sizeof stand_in);
    tkwi_parallel *const parallel = placed != NULL ? placed : &stand_in;
    const uint64_t timers = (uint64_t)tables->timers.last_index + 1;
    const uint64_t scopes = (uint64_t)tables->scopes.last_index + 1;
    parallel->units = tkwi_arena_take(arena, timers, sizeof(tkwi_unit));
    parallel->next_in_unit = tkwi_arena_take(arena, timers, sizeof(uint32_t));
    parallel->results = tkwi_arena_take(arena, timers, sizeof(tkwi_call_result));
    parallel->unsettled = tkwi_arena_take(arena, timers, sizeof(tkwi_unsettled));
    parallel->message_count = kernel->most_credits;
    parallel->messages = tkwi_arena_take(arena, parallel->message_count, sizeof(tkwi_message));
    parallel->unit_of_scope = tkwi_arena_take(arena, scopes, sizeof(uint32_t));
    parallel->scope_gates = tkwi_arena_take(arena, scopes, sizeof(uint64_t));
}

static tkwi_parallel *create_parallel(tkwi_kernel *kernel) {
    tkwi_block block;
    tkwi_parallel *const parallel =
        tkwi_arena_build_beside(&kernel->block, lay_out_parallel, kernel, &block);
    if (parallel != NULL) {
        parallel->kernel = kernel;
        parallel->block = block;
        parallel->first_number = 1;
        /* Releases it to tkwi_stop_parallel_calls_in. */
        atomic_store_explicit(&kernel->parallel, parallel, memory_order_release);
        /* A closer passes the gate first. So it finds the pointer, or the calls find its close. */
        tkwi_clear_gate(&kernel->claims);
    }
    return parallel;
}

bool tkwi_parallel_set(tkwi_kernel *kernel, uint32_t group, tkw_parallel_for_fn *parallel_for,
                       void *arg) {
    if (parallel_for == NULL) {
        kernel->parallel_groups &= ~(UINT32_C(1) << group);
        return true;
    }
    tkwi_parallel *parallel = tkwi_parallel_of(kernel);
    if (parallel == NULL && (parallel = create_parallel(kernel)) == NULL) {
        return false;
    }
    parallel->groups[group].parallel_for = parallel_for;
    parallel->groups[group].arg = arg;
    kernel->parallel_groups |= UINT32_C(1) << group;
    return true;
}

void tkwi_parallel_release(tkwi_kernel *kernel) {
    const tkwi_parallel *const parallel = tkwi_parallel_of(kernel);
    if (parallel != NULL) {
        atomic_store_explicit(&kernel->parallel, NULL, memory_order_relaxed);
        tkwi_block_release(parallel->block);
    }
}

/* ---- Dividing and calling ---- */

static uint32_t scope_index_of(const tkwi_tables *tables, uint64_t item) {
    return tkwi_scope_index(tables, tkwi_scope_key_of(tables, tkwi_item_index(item)));
}

static uint32_t divide_into_units(const tkwi_parallel *parallel, uint32_t count) {
    const tkwi_tables *const tables = &parallel->kernel->claims.tables;
    const uint64_t *const items = parallel->items;
    tkwi_unit *const units = parallel->units;
    const bool prefetching = tkwi_outgrows_cache(parallel->kernel);
    const bool closing = tkwi_tables_are_closing(tables);
    uint32_t unit_count = 0;
    for (uint32_t at = 0; at < count; at++) {
        const uint32_t index = tkwi_item_index(items[at]);
        const bool looks_ahead = prefetching && at + PARALLEL_ROWS_AHEAD < count;
        if (looks_ahead) {
            tkwi_prefetch_to_read(
                tkwi_record_at(tables, tkwi_item_index(items[at + PARALLEL_ROWS_AHEAD])));
        }
        const uint64_t word = tkwi_word_load(&tkwi_record_at(tables, index)->word);
        if (TKWI_UNLIKELY(!tkwi_awaits_call(parallel->kernel, index, word) ||
                          tkwi_setter_of(word) != TKWI_BY_USER)) {
            continue;
        }
        uint32_t scope = 0;
        if ((word & TKWI_SCOPED) != 0) {
            if (looks_ahead) {
                tkwi_prefetch_to_read(
                    &tables->scope_keys[tkwi_item_index(items[at + PARALLEL_ROWS_AHEAD])]);
                tkwi_prefetch(&parallel->unit_of_scope[scope_index_of(
                    tables, items[at + PARALLEL_SCOPES_AHEAD])]);
            }
            if (closing && !tkwi_scope_is_open(tables, tkwi_scope_key_of(tables, index))) {
                continue;
            }
            scope = scope_index_of(tables, items[at]);
            const uint32_t unit = parallel->unit_of_scope[scope];
            if (unit < unit_count && units[unit].scope == scope) {
                parallel->next_in_unit[units[unit].last] = at;
                units[unit].last = at;
                continue;
            }
            parallel->unit_of_scope[scope] = unit_count;
        }
        units[unit_count++] = (tkwi_unit){.first = at, .last = at, .scope = scope};
    }
    return unit_count;
}

/* Relaxed: a thread only compares it with its own id, and no other thread can take the wheel. */
static void change_owner(tkwi_kernel *first, uintptr_t from, uintptr_t to) {
    tkwi_kernel *kernel = first;
    do {
        if (atomic_load_explicit(&kernel->handle.owner, memory_order_relaxed) == from) {
            atomic_store_explicit(&kernel->handle.owner, to, memory_order_relaxed);
        }
        kernel = kernel->next_in_object;
    } while (kernel != NULL && kernel != first);
}

/* The user's parallel-for orders the owner's writes before the calls, and theirs before its own. */
static void call_everywhere(tkwi_parallel *parallel) {
    tkwi_kernel *const kernel = parallel->kernel;
    const uintptr_t owner = tkwi_thread_id();
    atomic_store_explicit(&parallel->messages_taken, 0, memory_order_relaxed);
    change_owner(kernel, owner, OWNER_SET_ASIDE);
    parallel->groups[kernel->stage].parallel_for(parallel->groups[kernel->stage].arg,
                                                 tkwi_call_units, parallel, parallel->unit_count);
    change_owner(kernel, OWNER_SET_ASIDE, owner);
}

/* ---- Settling ---- */

static tkwi_unsettled *note_unsettled(tkwi_parallel *parallel, uint32_t index) {
    tkwi_unsettled *const unsettled = &parallel->unsettled[index];
    parallel->noted += unsettled->changes.any ? 0 : 1;
    unsettled->changes.any = true;
    return unsettled;
}

tkwi_changes_in_call *tkwi_change_in_call(tkwi_kernel *kernel, uint32_t index) {
    if (index != kernel->running) {
        TKWI_ASSERT(kernel->settling);
        return &note_unsettled(tkwi_parallel_of(kernel), index)->changes;
    }
    kernel->in_call.any = true;
    return &kernel->in_call;
}

void tkwi_note_unsettled_end(const tkwi_kernel *kernel, uint32_t index) {
    tkwi_parallel *const parallel = tkwi_parallel_of(kernel);
    tkwi_unsettled *const unsettled = note_unsettled(parallel, index);
    parallel->ended += unsettled->ended ? 0 : 1;
    unsettled->ended = true;
}

static bool was_called(const tkwi_record *record) {
    return tkwi_phase_of(tkwi_word_load(&record->word)) == TKWI_RUNNING;
}

/* The calls' new scopes have joined their parents in the order of the threads. This puts them in
 * set order before any record can close a parent, since that order is their on_ends'. */
static void order_new_children(const tkwi_parallel *parallel, uint32_t count) {
    tkwi_kernel *const kernel = parallel->kernel;
    for (uint32_t at = 0; at < count; at++) {
        const bool called = was_called(tkwi_timer_at(kernel, tkwi_item_index(parallel->items[at])));
        for (tkwi_node *node = called ? parallel->results[at].recorded : NULL; node != NULL;
             node = tkwi_node_next(node)) {
            const tkwi_message *const message = TKWI_CONTAINER(tkwi_message, node, node);
            if ((tkwi_is_pass_message(parallel, node) || tkwi_lies_in(&kernel->messages, node)) &&
                message->command.verb == TKWI_SCOPE_GO_LAST) {
                (void)tkwi_scope_change(kernel, &message->command);
            }
        }
    }
}

/* Makes the timer the running one for a moment, and leaves in the kernel what its call, earlier
 * calls and other threads have done to it. */
static TKWI_OUT_OF_LINE void apply_call(tkwi_parallel *parallel, uint32_t index,
                                        tkwi_node *recorded) {
    tkwi_kernel *const kernel = parallel->kernel;
    tkwi_unsettled *const unsettled = &parallel->unsettled[index];
    if (parallel->noted != 0 && unsettled->changes.any) {
        kernel->in_call = unsettled->changes;
        parallel->noted--;
        parallel->ended -= unsettled->ended ? 1 : 0;
        *unsettled = (tkwi_unsettled){0};
    }
    if (recorded != NULL) {
        kernel->running = index;
        tkwi_catch_up(kernel);
        tkwi_apply_list(kernel, recorded);
        kernel->running = 0;
    }
    /* Another thread's close gives no cause to the timers that it finds in their calls. */
    if (tkwi_closes_are_pending(&kernel->claims)) {
        const uint64_t key = tkwi_table_key_at(&kernel->claims.tables.timers, index);
        if (tkwi_live_word(&kernel->claims, key) == 0) {
            (void)tkwi_claim_end(&kernel->claims, key, TKW_END_SCOPE_CLOSED);
        }
    }
}

/* A layer's timer, or one that a faulty parallel-for has left out. Any other is owed no call, and
 * is skipped. */
static TKWI_OUT_OF_LINE void call_on_owner(tkwi_kernel *kernel, uint32_t index) {
    tkw_call call = tkwi_blank_call(kernel);
    (void)tkwi_call_timer(kernel, index, &call, false);
    tkwi_clear_gate(&kernel->claims);
}

static void settle_in_order(tkwi_parallel *parallel, uint32_t count) {
    tkwi_kernel *const kernel = parallel->kernel;
    const uint64_t *const items = parallel->items;
    const uint64_t first_number = parallel->first_number;
    for (uint32_t at = 0; at < count; at++) {
        /* Whatever the size of the wheel, other threads have just had these lines. */
        if (at + PARALLEL_ROWS_AHEAD < count) {
            tkwi_prefetch_record(
                tkwi_timer_at(kernel, tkwi_item_index(items[at + PARALLEL_ROWS_AHEAD])));
            tkwi_prefetch(&parallel->results[at + PARALLEL_ROWS_AHEAD]);
        }
        const uint32_t index = tkwi_item_index(items[at]);
        tkwi_record *const record = tkwi_timer_at(kernel, index);
        if (TKWI_UNLIKELY(!was_called(record))) {
            tkwi_word_publish(&parallel->last_settled, first_number + at);
            call_on_owner(kernel, index);
            continue;
        }
        const tkwi_call_result result = parallel->results[at];
        kernel->calls++;
        if (result.recorded != NULL || parallel->noted != 0 ||
            tkwi_closes_are_pending(&kernel->claims)) {
            apply_call(parallel, index, result.recorded);
        }
        /* Before the notice, in which the timer's call is over. */
        tkwi_word_publish(&parallel->last_settled, first_number + at);
        (void)tkwi_finish_call(kernel, record, index, result.returned, TKWI_RUNNING, NULL, false);
    }
}

void tkwi_parallel_pass(tkwi_kernel *kernel, const uint64_t *items, uint32_t count) {
    tkwi_parallel *const parallel = tkwi_parallel_of(kernel);
    parallel->items = items;
    parallel->unit_count = divide_into_units(parallel, count);
    if (parallel->unit_count != 0) {
        call_everywhere(parallel);
    }
    kernel->settling = true;
    if (!tkwi_queue_is_empty(&kernel->plain_calls)) {
        tkwi_apply_plain_calls(kernel);
        if (tkwi_table_touched(&kernel->claims.tables.families) != 0) {
            order_new_children(parallel, count);
        }
    }
    settle_in_order(parallel, count);
    kernel->settling = false;
    parallel->first_number += count;
    TKWI_ASSERT(parallel->noted == 0 && parallel->ended == 0);
}
