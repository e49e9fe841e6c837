#include "kernel/inbox.h"

#include "kernel/parallel.h"

/* Takes up to `most` of `max_commands`, and gives how many. There is a message for each. */
static uint32_t take_credits(tkwi_kernel *kernel, uint32_t most) {
    uint32_t taken = atomic_load_explicit(&kernel->credits_taken, memory_order_relaxed);
    uint32_t count;
    do {
        count = (uint32_t)tkwi_min(most, kernel->most_credits - taken);
        /* Acquires from tkwi_return_credits. */
    } while (count != 0 &&
             !atomic_compare_exchange_weak_explicit(&kernel->credits_taken, &taken, taken + count,
                                                    memory_order_acquire, memory_order_relaxed));
    return count;
}

/* `cache` may be NULL. */
TKWI_INLINE bool take_credit(tkwi_kernel *kernel, tkwi_batch_cache *cache) {
    if (cache == NULL) {
        return take_credits(kernel, 1) != 0;
    }
    if (TKWI_UNLIKELY(cache->credits == 0) &&
        (cache->credits = take_credits(kernel, kernel->credits_per_cache)) == 0) {
        return false;
    }
    cache->credits--;
    return true;
}

static uint32_t take_index(tkwi_kernel *kernel, tkwi_pool *pool, tkwi_index_cache *owners) {
    return tkwi_owns(&kernel->handle) ? tkwi_pool_take(pool, owners) : tkwi_pool_take_one(pool);
}

static tkwi_message *take_message(tkwi_kernel *kernel) {
    const uint32_t index = take_index(kernel, &kernel->message_pool, &kernel->free_messages);
    TKWI_ASSERT(index != 0);
    tkwi_prefetch(tkwi_table_row(&kernel->messages, tkwi_pool_upcoming(&kernel->message_pool)));
    return tkwi_table_row(&kernel->messages, index);
}

tkwi_command *tkwi_batch_add_array(tkwi_kernel *kernel, tkwi_message *batch) {
    const uint32_t index = kernel->arrays.rows == NULL || tkwi_is_call_batch(&batch->batch.handle)
                               ? 0
                               : take_index(kernel, &kernel->array_pool, &kernel->free_arrays);
    if (index == 0) {
        return NULL;
    }
    tkwi_command_array *const array = tkwi_table_row(&kernel->arrays, index);
    array->count = 1;
    tkwi_batch_add_node(batch, &array->node);
    return array->commands;
}

/* NULL if all are borrowed. A thread starts its search where it did before, so it tends to get the
 * cache whose records it has prefetched. */
static tkwi_batch_cache *borrow_cache(tkwi_kernel *kernel) {
    const uint32_t count = kernel->batch_cache_count;
    const uint64_t hash = tkwi_thread_id() * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    uint32_t next = (uint32_t)(hash * count >> 32);
    for (uint32_t tried = 0; tried < count; tried++, next = next + 1 < count ? next + 1 : 0) {
        tkwi_batch_cache *const cache = &kernel->batch_caches[next];
        /* The exchange acquires from tkwi_batch_return_cache. */
        if (atomic_load_explicit(&cache->borrowed, memory_order_relaxed) == 0 &&
            atomic_exchange_explicit(&cache->borrowed, 1, memory_order_acquire) == 0) {
            return cache;
        }
    }
    return NULL;
}

void tkwi_batch_init(tkwi_kernel *kernel, tkwi_message *batch, uint64_t key) {
    atomic_init(&batch->batch.handle.owner, 0);
    batch->batch.handle.kernel = kernel;
    atomic_init(&batch->batch.key, key);
    batch->batch.newest = NULL;
    batch->cache = borrow_cache(kernel);
}

void tkwi_batch_return_cache(tkwi_kernel *kernel, const tkwi_message *batch) {
    tkwi_batch_cache *const cache = batch->cache;
    if (cache != NULL) {
        if (cache->credits != 0) {
            tkwi_return_credits(kernel, cache->credits);
            cache->credits = 0;
        }
        /* Releases the cache to borrow_cache. */
        atomic_store_explicit(&cache->borrowed, 0, memory_order_release);
    }
}

tkw_wheel *tkwi_batch_begin(tkwi_kernel *kernel, uint64_t key) {
    if (!take_credit(kernel, NULL)) {
        (void)tkwi_refuse(kernel);
        return NULL;
    }
    tkwi_message *const batch = take_message(kernel);
    tkwi_batch_init(kernel, batch, key);
    (void)atomic_fetch_add_explicit(&kernel->open_batches, 1, memory_order_relaxed);
    return &batch->batch.handle;
}

void tkwi_batch_submit(tkw_wheel *handle) {
    tkwi_kernel *const kernel = handle->kernel;
    tkwi_message *const batch = tkwi_batch_of(handle);
    tkwi_batch_return_cache(kernel, batch);
    handle->kernel = NULL;
    (void)atomic_fetch_sub_explicit(&kernel->open_batches, 1, memory_order_relaxed);
    tkwi_queue_push(&kernel->batches, &batch->node);
    tkwi_wake_for(kernel, 0);
}

static void send_node(tkw_wheel *handle, tkwi_node *node) {
    if (tkwi_is_batch(handle)) {
        tkwi_batch_add_node(tkwi_batch_of(handle), node);
    } else {
        tkwi_queue_push(&handle->kernel->plain_calls, node);
    }
}

static TKWI_OUT_OF_LINE void send_message(tkw_wheel *handle, const tkwi_command *command) {
    tkwi_message *message = tkwi_is_call_batch(handle) ? tkwi_take_pass_message(handle) : NULL;
    message = message != NULL ? message : take_message(handle->kernel);
    message->command = *command;
    send_node(handle, &message->node);
}

static TKWI_OUT_OF_LINE tkw_status queue_command(tkwi_kernel *kernel, const tkwi_command *command,
                                                 tkw_ticks needed) {
    if (!take_credit(kernel, NULL)) {
        return tkwi_refuse(kernel);
    }
    send_message(&kernel->handle, command);
    /* Relaxed: it is at least what this call made it, until the owner has taken the call. */
    const bool piling_up = atomic_load_explicit(&kernel->credits_taken, memory_order_relaxed) >=
                           kernel->commands_that_wake;
    if (piling_up) {
        tkwi_wake_for(kernel, 0);
    } else {
        tkwi_wake_for_due(kernel, needed);
    }
    return TKW_OK;
}

TKWI_INLINE void record_command(tkw_wheel *handle, const tkwi_command *command) {
    tkwi_command *const room = tkwi_batch_next_command(handle->kernel, tkwi_batch_of(handle));
    if (TKWI_LIKELY(room != NULL)) {
        *room = *command;
    } else {
        send_message(handle, command);
    }
}

tkw_status tkwi_send(tkw_wheel *handle, const tkwi_command *command, tkw_ticks needed) {
    tkwi_kernel *const kernel = handle->kernel;
    if (!tkwi_is_batch(handle)) {
        return queue_command(kernel, command, needed);
    }
    if (!take_credit(kernel, tkwi_batch_of(handle)->cache)) {
        return tkwi_refuse(kernel);
    }
    record_command(handle, command);
    return TKW_OK;
}

bool tkwi_batch_take_credit(tkw_wheel *batch) {
    return take_credit(batch->kernel, tkwi_batch_of(batch)->cache);
}

void tkwi_batch_record(tkw_wheel *batch, const tkwi_command *command) {
    record_command(batch, command);
}

/* NULL for a plain call too. */
static tkwi_command *room_in_array(tkw_wheel *handle) {
    return tkwi_is_batch(handle) ? tkwi_batch_next_command(handle->kernel, tkwi_batch_of(handle))
                                 : NULL;
}

TKWI_INLINE tkwi_record *pack_set(tkwi_kernel *kernel, const tkwi_command *set, uint64_t word) {
    tkwi_record *const record = tkwi_timer_at(kernel, set->timer);
    record->timing = set->ticks;
    if (set->count != 0) {
        tkwi_extras *const extras = &kernel->claims.tables.extras[set->timer];
        extras->more_calls = tkwi_unpack_count(extras, (uint64_t)set->count << TKWI_COUNT_SHIFT);
        record->timing |= TKWI_QUEUED_COUNT;
    }
    if ((word & (TKWI_SCOPED | TKWI_STARTS_PAUSED)) != 0) {
        kernel->member_links[set->timer].set_at = set->present;
    }
    return record;
}

void tkwi_send_set(tkw_wheel *handle, const tkwi_command *set, uint64_t word) {
    tkwi_kernel *const kernel = handle->kernel;
    tkwi_command *const room = room_in_array(handle);
    if (room != NULL) {
        *room = *set;
        return;
    }
    send_node(handle, &pack_set(kernel, set, word)->node);
    if (kernel->wake != NULL && handle == &kernel->handle) {
        /* A close that overtook this set may have had its intake, and the notice is due now. */
        const bool overtaken = (word & TKWI_NOTIFY) != 0 && set->key != 0 &&
                               !tkwi_scope_is_open(&kernel->claims.tables, set->key);
        tkwi_wake_for_due(kernel, overtaken ? 0 : set->ticks);
    }
}

void tkwi_pack_set(tkwi_kernel *kernel, const tkwi_command *set, uint64_t word) {
    tkwi_node_link(&pack_set(kernel, set, word)->node, NULL);
}

void tkwi_send_post(tkw_wheel *handle, tkwi_post *post) {
    tkwi_kernel *const kernel = handle->kernel;
    const bool batched = tkwi_is_batch(handle);
    tkwi_command *const room = room_in_array(handle);
    if (room != NULL) {
        *room = (tkwi_command){.verb = TKWI_POST, .key = (uintptr_t)post};
    } else {
        send_node(handle, &post->node);
    }
    if (!batched) {
        tkwi_wake_for(kernel, 0);
    }
}

/* A cancel needs the owner for its notice, or to free the room of many. Relaxed: a count that the
 * owner has just cleared only wakes it too soon. */
static void wake_for_cancel(tkwi_kernel *kernel, uint64_t word) {
    if (kernel->wake != NULL &&
        ((word & TKWI_NOTIFY) != 0 ||
         atomic_fetch_add_explicit(&kernel->unreaped, 1, memory_order_relaxed) + 1 >=
             kernel->cancels_that_wake)) {
        tkwi_wake_for(kernel, 0);
    }
}

tkw_status tkwi_send_cancel(tkw_wheel *handle, uint64_t key, tkw_end cause) {
    tkwi_kernel *const kernel = handle->kernel;
    const tkwi_tables *const tables = &kernel->claims.tables;
    const uint32_t index = tkwi_timer_index(tables, key);
    if (tkwi_is_batch(handle) && tkwi_live_word(&kernel->claims, key) != 0) {
        return tkwi_send(
            handle,
            &(tkwi_command){.verb = TKWI_CANCEL, .key = key, .timer = index, .ticks = cause}, 0);
    }
    const tkw_status status = tkwi_claim_end(&kernel->claims, key, cause);
    /* Whoever lost the race marks the timer too: the winner may be stopped before its own mark. */
    const uint64_t word = tkwi_word_load(&tkwi_record_at(tables, index)->word);
    if (tkwi_table_matches(&tables->timers, word, key) && tkwi_phase_of(word) != TKWI_ENDED) {
        tkwi_marks_set(&kernel->ends, index);
        wake_for_cancel(kernel, word);
    }
    return status;
}

static tkw_status record_close(tkw_wheel *handle, uint64_t scope_key) {
    const tkw_status status =
        tkwi_send(handle, &(tkwi_command){.verb = TKWI_SCOPE_CLOSE, .key = scope_key}, 0);
    if (status == TKW_OK && tkwi_is_call_batch(handle)) {
        tkwi_call_batch *const batch = tkwi_call_batch_of(handle);
        batch->closes_scope |=
            tkwi_scope_is_within(&handle->kernel->claims.tables, batch->scope_key, scope_key);
    }
    return status;
}

tkw_status tkwi_send_close(tkw_wheel *handle, uint64_t scope_key) {
    tkwi_kernel *const kernel = handle->kernel;
    const tkwi_tables *const tables = &kernel->claims.tables;
    if (tkwi_is_batch(handle) && tkwi_scope_is_open(tables, scope_key)) {
        return record_close(handle, scope_key);
    }
    const bool first =
        tkwi_scope_is_open(tables, scope_key) && tkwi_claim_close(&kernel->claims, scope_key);
    bool running = tkwi_stop_calls_in(&kernel->claims, scope_key);
    running |= tkwi_stop_parallel_calls_in(kernel, scope_key);
    /* As for a cancel, whoever lost the race marks the scope too, or the ancestor that closed. */
    const uint64_t closed = tkwi_nearest_closed(tables, scope_key);
    if (closed != 0) {
        tkwi_marks_set(&kernel->ends, tables->timers.last_index + tkwi_scope_index(tables, closed));
        tkwi_wake_for(kernel, 0);
    }
    return running ? TKW_RUNNING : first ? TKW_OK : TKW_GONE;
}
