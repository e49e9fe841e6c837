/* A loop's batch is a batch of its kernel. It begins one on a clock's wheel when that is asked for,
 * and submits those with itself.
 *
 * They form a list that needs almost no room: `wheel_batches` has the first link, and until a
 * wheel's batch is submitted its key is the next. A link is a batch's index and its clock. */
#include "kernel/inbox.h"
#include "loop/state.h"

static tkwi_message *linked_batch(const tkwi_loop *loop, uint64_t link) {
    return tkwi_table_row(&loop->clocks[link % TKWI_LOOP_CLOCKS].wheel->messages,
                          (uint32_t)(link / TKWI_LOOP_CLOCKS));
}

static void count_batch_out(tkwi_loop *loop) {
    (void)atomic_fetch_sub_explicit(&loop->open_batches, 1, memory_order_relaxed);
}

tkw_loop *tkw_loop_batch_begin(tkw_loop *front, uint64_t key) {
    tkwi_loop *const loop = tkwi_loop_of(front);
    if (loop == NULL || loop->kernel->dying) {
        return NULL;
    }
    tkw_wheel *batch = NULL;
    if (atomic_fetch_add_explicit(&loop->open_batches, 1, memory_order_relaxed) <
        loop->max_open_batches) {
        batch = tkwi_batch_begin(loop->kernel, key);
    } else {
        (void)tkwi_refuse(loop->kernel);
    }
    if (batch == NULL) {
        count_batch_out(loop);
        return NULL;
    }
    loop->wheel_batches[tkwi_batch_index(batch)] = 0;
    return (tkw_loop *)batch;
}

tkw_status tkw_loop_batch_submit(tkw_loop *front) {
    tkwi_loop *const loop = tkwi_loop_of(front);
    tkw_wheel *const batch = tkwi_loop_handle(front);
    if (!tkwi_loop_is_batch(front)) {
        return TKW_INVALID;
    }
    for (uint64_t link = loop->wheel_batches[tkwi_batch_index(batch)]; link != 0;) {
        tkwi_message *const part = linked_batch(loop, link);
        link = tkwi_key_of_batch(part);
        atomic_store_explicit(&part->batch.key, tkwi_key_of_batch(tkwi_batch_of(batch)),
                              memory_order_relaxed);
        tkwi_batch_submit(&part->batch.handle);
    }
    count_batch_out(loop);
    tkwi_batch_submit(batch);
    return TKW_OK;
}

tkw_loop *tkw_loop_of(tkw_loop *loop_or_batch) {
    return (tkw_loop *)tkw_wheel_of(tkwi_loop_handle(loop_or_batch));
}

tkw_wheel *tkw_loop_wheel(tkw_loop *front, tkw_loop_clock clock) {
    const tkwi_loop *const loop = tkwi_loop_of(front);
    if (loop == NULL || (unsigned)clock >= TKWI_LOOP_CLOCKS || loop->clocks[clock].wheel == NULL) {
        return NULL;
    }
    tkwi_kernel *const wheel = loop->clocks[clock].wheel;
    if (!tkwi_loop_is_batch(front)) {
        return &wheel->handle;
    }
    uint32_t *const first = &loop->wheel_batches[tkwi_batch_index(tkwi_loop_handle(front))];
    for (uint64_t link = *first; link != 0; link = tkwi_key_of_batch(linked_batch(loop, link))) {
        if (link % TKWI_LOOP_CLOCKS == (uint32_t)clock) {
            return &linked_batch(loop, link)->batch.handle;
        }
    }
    tkw_wheel *const part = tkwi_batch_begin(wheel, *first);
    if (part != NULL) {
        *first = tkwi_batch_index(part) * TKWI_LOOP_CLOCKS + (uint32_t)clock;
    }
    return part;
}
