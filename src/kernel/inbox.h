/* How calls leave another thread: through the plain queue, or recorded in a batch.
 *
 * Both are lists of nodes. A node is a set's record, a message, a layer's post or, in a batch, an
 * array of commands. Its address tells which. All of this is for any thread, and lock-free. */
#ifndef TICKWHEEL_KERNEL_INBOX_H
#define TICKWHEEL_KERNEL_INBOX_H

#include "kernel/kernel.h"

static inline bool tkwi_lies_in(const tkwi_table *table, const tkwi_node *node) {
    return (uintptr_t)node - (uintptr_t)table->rows < table->bytes;
}

static inline uint32_t tkwi_index_in(const tkwi_table *table, const void *row, size_t row_size) {
    return (uint32_t)((size_t)((const unsigned char *)row - table->rows) / row_size);
}

static inline tkwi_message *tkwi_batch_of(tkw_wheel *handle) {
    return TKWI_CONTAINER(tkwi_message, batch.handle, handle);
}

/* The batch of a parallel call, which lies on the stack and so takes no capacity. It records into
 * nodes alone: most calls would use little of an array. */
typedef struct {
    tkwi_message message;
    uint64_t scope_key;    /* the call's, or 0 */
    bool closes_scope;     /* it has recorded the close of that, or of an ancestor */
    uint32_t next_message; /* its share of the pass's messages, */
    uint32_t messages_end;
    uint32_t last_share; /* and how large that was */
} tkwi_call_batch;

static inline bool tkwi_is_call_batch(const tkw_wheel *handle) {
    const tkwi_table *const messages = &handle->kernel->messages;
    return tkwi_is_batch(handle) &&
           (uintptr_t)handle - (uintptr_t)messages->rows >= messages->bytes;
}

static inline tkwi_call_batch *tkwi_call_batch_of(tkw_wheel *handle) {
    return TKWI_CONTAINER(tkwi_call_batch, message.batch.handle, handle);
}

/* tkwi_read_present for a call on `handle`. A parallel call counts from its tick, as any other. */
TKWI_INLINE bool tkwi_read_present_for(const tkwi_kernel *kernel, const tkw_wheel *handle,
                                       tkw_ticks *present) {
    if (TKWI_LIKELY(kernel->clock == NULL) || tkwi_is_call_batch(handle)) {
        *present = tkwi_shared_now(kernel);
        return true;
    }
    return tkwi_read_present(kernel, present);
}

/* A number from 1 to `messages.last_index` that no other open batch of the kernel has. */
static inline uint32_t tkwi_batch_index(tkw_wheel *handle) {
    return tkwi_index_in(&handle->kernel->messages, tkwi_batch_of(handle), sizeof(tkwi_message));
}

static inline void tkwi_batch_add_node(tkwi_message *batch, tkwi_node *node) {
    tkwi_node_link(node, batch->batch.newest);
    batch->batch.newest = node;
}

tkwi_command *tkwi_batch_add_array(tkwi_kernel *kernel, tkwi_message *batch);

/* The batch's newest node if that is an array with room, or else NULL. */
TKWI_INLINE tkwi_command_array *tkwi_batch_open_array(const tkwi_kernel *kernel,
                                                      const tkwi_message *batch) {
    tkwi_command_array *const array = (tkwi_command_array *)(void *)batch->batch.newest;
    return TKWI_LIKELY(tkwi_lies_in(&kernel->arrays, batch->batch.newest) &&
                       array->count < TKWI_COMMANDS_PER_ARRAY)
               ? array
               : NULL;
}

/* Room for the batch's next command in an array, or NULL. */
TKWI_INLINE tkwi_command *tkwi_batch_next_command(tkwi_kernel *kernel, tkwi_message *batch) {
    tkwi_command_array *const array = tkwi_batch_open_array(kernel, batch);
    return array != NULL ? &array->commands[array->count++] : tkwi_batch_add_array(kernel, batch);
}

/* The first step of a batch's begin and of its submit, without its room or its queue. */
void tkwi_batch_init(tkwi_kernel *kernel, tkwi_message *batch, uint64_t key);
void tkwi_batch_return_cache(tkwi_kernel *kernel, const tkwi_message *batch);

/* NULL, and counted as refused, if there is no room. */
tkw_wheel *tkwi_batch_begin(tkwi_kernel *kernel, uint64_t key);
void tkwi_batch_submit(tkw_wheel *handle);

/* Queues a command on the wheel, or records it in the batch. It takes one of `max_commands`. A
 * sleeping owner is woken if it sleeps past `needed`, or before the commands pile up. */
tkw_status tkwi_send(tkw_wheel *handle, const tkwi_command *command, tkw_ticks needed);

/* The same on a batch in two steps, of which only the first can fail. A credit that is not used
 * goes back with tkwi_return_credits. */
bool tkwi_batch_take_credit(tkw_wheel *batch);
void tkwi_batch_record(tkw_wheel *batch, const tkwi_command *command);

/* Room for such a command, if the batch has it at hand, or else NULL. */
TKWI_INLINE tkwi_command *tkwi_batch_room_at_hand(tkwi_kernel *kernel, tkwi_message *batch) {
    tkwi_batch_cache *const cache = batch->cache;
    tkwi_command_array *const array = tkwi_batch_open_array(kernel, batch);
    if (TKWI_UNLIKELY(array == NULL || cache == NULL || cache->credits == 0)) {
        return NULL;
    }
    cache->credits--;
    return &array->commands[array->count++];
}

/* Sends a set, which cannot fail any more: with no room in an array it goes as its own record. */
void tkwi_send_set(tkw_wheel *handle, const tkwi_command *set, uint64_t word);

/* In place of that, for a plain set that must arrive in one piece with a layer's post. The layer
 * gives the record's node to tkwi_apply_list when it applies the post. */
void tkwi_pack_set(tkwi_kernel *kernel, const tkwi_command *set, uint64_t word);

/* Queues a layer's post, or records it in the batch. It cannot fail, and wakes the owner. */
void tkwi_send_post(tkw_wheel *handle, tkwi_post *post);

/* tkw_cancel and tkw_scope_close off the owner, or on a batch. */
tkw_status tkwi_send_cancel(tkw_wheel *handle, uint64_t key, tkw_end cause);
tkw_status tkwi_send_close(tkw_wheel *handle, uint64_t scope_key);

/* Lets `max_commands` have room again. Whatever held it is back in its pool. */
static inline void tkwi_return_credits(tkwi_kernel *kernel, uint32_t credits) {
    /* Releases the pool's change to take_credits. */
    (void)atomic_fetch_sub_explicit(&kernel->credits_taken, credits, memory_order_release);
}

#endif
