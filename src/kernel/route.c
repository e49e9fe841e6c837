#include "kernel/route.h"

#include "kernel/apply.h"
#include "kernel/change.h"
#include "kernel/end.h"
#include "kernel/family.h"
#include "kernel/inbox.h"
#include "kernel/scope.h"

tkw_status tkwi_route_change(tkw_wheel *handle, tkwi_command *command, tkw_ticks needed) {
    tkwi_kernel *const kernel = handle->kernel;
    command->timer = tkwi_timer_index(&kernel->claims.tables, command->key);
    if (tkwi_owns(handle)) {
        tkwi_catch_up(kernel);
        const tkw_status status = tkwi_change_timer(kernel, command);
        tkwi_wake_for_due(kernel, status == TKW_OK ? needed : TKW_NEVER);
        return status;
    }
    const uint64_t word = tkwi_live_word(&kernel->claims, command->key);
    if (word == 0) {
        return TKW_GONE;
    }
    if (tkwi_phase_of(word) == TKWI_BATCHED && !tkwi_is_batch(handle)) {
        return TKW_BUSY;
    }
    return tkwi_send(handle, command, needed);
}

/* Takes a family for a new scope, and one for its parent if that has none yet. 0 if it cannot. */
static uint32_t take_families(tkw_wheel *handle, uint64_t parent_key, tkw_rate rate) {
    tkwi_kernel *const kernel = handle->kernel;
    tkwi_tables *const tables = &kernel->claims.tables;
    /* The owner links its child at once, ahead of any that is in the queue. */
    const uint64_t provided = TKWI_HAS_FAMILY | (tkwi_owns(handle) ? 0 : TKWI_FAMILY_QUEUED);
    const bool for_parent =
        parent_key != 0 && (tkwi_scope_word(tables, parent_key) & provided) == 0;
    const uint32_t index = tkwi_family_take(kernel);
    if (index == 0) {
        return 0;
    }
    tkwi_family *const family = tkwi_family_at(tables, index);
    if (for_parent && (family->children.first = tkwi_family_take(kernel)) == 0) {
        tkwi_table_give(&tables->families, index);
        return 0;
    }
    family->rate = tkwi_lowest_terms(rate);
    if (tkwi_is_batch(handle) && parent_key != 0) {
        const uint32_t batch =
            tkwi_is_call_batch(handle) ? TKWI_CALLS_BATCH : tkwi_batch_index(handle);
        family->awaited_batch = batch & TKWI_CALLS_BATCH;
    }
    tkwi_word_publish(&family->parent, parent_key);
    return index;
}

/* Once a child has brought a family for its parent, those that follow it in the queue need not. */
static void queue_link(tkwi_kernel *kernel, tkwi_family *family, uint64_t parent_key) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    const bool for_parent = family->children.first != 0;
    tkwi_queue_push(&kernel->plain_calls, &family->node);
    if (for_parent) {
        uint64_t word = tkwi_scope_word(tables, parent_key);
        if (tkwi_scope_word_is(tables, word, parent_key, TKWI_SCOPE_OPEN) &&
            (word & TKWI_HAS_FAMILY) == 0) {
            (void)tkwi_word_swap(&tkwi_scope_by_key(tables, parent_key)->word, &word,
                                 word | TKWI_FAMILY_QUEUED);
        }
    }
}

static uint64_t prepare_scope(const tkwi_preparation *preparation, uint64_t key) {
    if (preparation != NULL && key != 0) {
        preparation->run(preparation->arg, key);
    }
    return key;
}

/* Gives the scope's key, or 0 if there is no room. */
static uint64_t open_linked(tkw_wheel *handle, tkw_fn *on_end, void *arg, uint64_t parent_key,
                            tkw_rate rate, const tkwi_preparation *preparation) {
    tkwi_kernel *const kernel = handle->kernel;
    tkwi_tables *const tables = &kernel->claims.tables;
    const uint32_t index = take_families(handle, parent_key, rate);
    if (index == 0) {
        (void)tkwi_refuse(kernel);
        return 0;
    }
    tkwi_family *const family = tkwi_family_at(tables, index);
    const uint64_t key =
        prepare_scope(preparation, tkwi_scope_open_family(kernel, on_end, arg, index));
    if (key == 0) {
        if (family->children.first != 0) {
            tkwi_table_give(&tables->families, family->children.first);
        }
        tkwi_table_give(&tables->families, index);
    } else if (tkwi_owns(handle)) {
        tkwi_family_link(kernel, index);
    } else {
        queue_link(kernel, family, parent_key);
    }
    return key;
}

uint64_t tkwi_route_open(tkw_wheel *handle, tkw_fn *on_end, void *arg, uint64_t parent_key,
                         tkw_rate rate) {
    return tkwi_route_open_prepared(handle, on_end, arg, parent_key, rate, NULL);
}

uint64_t tkwi_route_open_prepared(tkw_wheel *handle, tkw_fn *on_end, void *arg, uint64_t parent_key,
                                  tkw_rate rate, const tkwi_preparation *preparation) {
    tkwi_kernel *const kernel = handle->kernel;
    const tkwi_tables *const tables = &kernel->claims.tables;
    if (parent_key == 0 && rate.numerator == rate.denominator) {
        return prepare_scope(preparation, tkwi_scope_open(kernel, on_end, arg));
    }
    if (parent_key != 0 && !tkwi_scope_is_open(tables, parent_key)) {
        return 0;
    }
    if (tkwi_owns(handle)) {
        tkwi_catch_up(kernel);
    }
    /* Without its command, a batch's child would take its place by the timing of threads. */
    const bool needs_command = tkwi_is_batch(handle) && parent_key != 0;
    if (needs_command && !tkwi_batch_take_credit(handle)) {
        (void)tkwi_refuse(kernel);
        return 0;
    }
    const uint64_t key = open_linked(handle, on_end, arg, parent_key, rate, preparation);
    if (key == 0) {
        if (needs_command) {
            tkwi_return_credits(kernel, 1);
        }
        return 0;
    }
    if (needs_command) {
        tkwi_batch_record(handle, &(tkwi_command){.verb = TKWI_SCOPE_GO_LAST, .key = key});
    }
    /* A sleeper must learn of haste, and of an on_end that a close has overtaken. */
    if (rate.numerator > rate.denominator || !tkwi_scope_is_open(tables, key)) {
        tkwi_wake_for(kernel, 0);
    }
    return key;
}

tkw_status tkwi_route_scope_change(tkw_wheel *handle, const tkwi_command *command) {
    tkwi_kernel *const kernel = handle->kernel;
    const tkw_ticks needed = command->verb == TKWI_SCOPE_PAUSE ? TKW_NEVER : 0;
    if (!tkwi_owns(handle)) {
        return tkwi_scope_is_open(&kernel->claims.tables, command->key)
                   ? tkwi_send(handle, command, needed)
                   : TKW_GONE;
    }
    tkwi_catch_up(kernel);
    const tkw_status status = tkwi_scope_change(kernel, command);
    tkwi_wake_for_due(kernel, status == TKW_OK ? needed : TKW_NEVER);
    return status;
}

TKWI_INLINE tkw_status wake_for_endings(tkwi_kernel *kernel, tkw_status status) {
    if (kernel->has_endings) {
        tkwi_wake_for(kernel, 0);
    }
    return status;
}

tkw_status tkwi_route_cancel(tkw_wheel *handle, uint64_t key, tkw_end cause) {
    if (!tkwi_owns(handle)) {
        return tkwi_send_cancel(handle, key, cause);
    }
    tkwi_kernel *const kernel = (tkwi_kernel *)handle;
    tkwi_catch_up(kernel);
    return wake_for_endings(kernel, tkwi_end_timer(kernel, key, cause));
}

tkw_status tkwi_route_close(tkw_wheel *handle, uint64_t scope_key) {
    if (!tkwi_owns(handle)) {
        return tkwi_send_close(handle, scope_key);
    }
    tkwi_kernel *const kernel = (tkwi_kernel *)handle;
    tkwi_catch_up(kernel);
    return wake_for_endings(kernel, tkwi_scope_close(kernel, scope_key));
}
