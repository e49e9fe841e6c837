/* Batches: recorded on any thread, handed over in one push, and applied by key. */
#include "core/scouts.h"

tkwi_command *tkwi_command_take(tkwi_wheel *wheel, tkwi_purse *purse) {
    tkwi_pool *const pool = &wheel->command_pool;
    uint32_t index = 0;
    if (purse != NULL && purse < wheel->purses + wheel->command_purses) {
        index = tkwi_pocket_take(&purse->commands, pool);
        tkwi_prefetch(&wheel->commands[tkwi_pocket_upcoming(&purse->commands)]);
    }
    if (index == 0) {
        index = tkwi_owns(&wheel->handle) ? tkwi_pool_take_as_owner(pool) : tkwi_pool_take(pool);
        tkwi_prefetch(&wheel->commands[tkwi_pool_upcoming(pool)]);
    }
    if (index == 0) {
        (void)tkwi_refuse(wheel);
        return NULL;
    }
    return &wheel->commands[index];
}

void tkwi_command_give(tkwi_wheel *wheel, const tkwi_command *command) {
    tkwi_pool_give(&wheel->command_pool, (uint32_t)(command - wheel->commands));
}

tkw_wheel *tkw_batch_begin(tkw_wheel *handle, uint64_t key) {
    tkwi_wheel *const wheel = tkwi_wheel_behind(handle);
    if (wheel == NULL || wheel->dying) {
        return NULL;
    }
    const uint32_t habit = (uint32_t)(tkwi_thread_id() * UINT64_C(0x9e3779b97f4a7c15) >> 48);
    tkwi_purse *const purse = tkwi_purse_borrow(wheel->purses, wheel->purse_count, habit);
    tkwi_command *const command = tkwi_command_take(wheel, purse);
    if (command == NULL) {
        tkwi_purse_return(purse);
        return NULL;
    }
    command->batch.purse = purse;
    command->handle.wheel = wheel;
    command->batch.key = key;
    command->batch.first = NULL;
    command->batch.last = NULL;
    return &command->handle;
}

tkw_status tkw_batch_submit(tkw_wheel *batch) {
    tkwi_wheel *const wheel = tkwi_wheel_behind(batch);
    if (wheel == NULL || !tkwi_is_batch(batch)) {
        return TKW_INVALID;
    }
    tkwi_purse_return(tkwi_purse_of(batch));
    batch->wheel = NULL;
    tkwi_queue_push(&wheel->batches, &((tkwi_command *)batch)->node);
    tkwi_wake_for(wheel, 0);
    return TKW_OK;
}

tkw_wheel *tkw_wheel_of(tkw_wheel *wheel_or_batch) {
    tkwi_wheel *const wheel = tkwi_wheel_behind(wheel_or_batch);
    return wheel == NULL ? NULL : &wheel->handle;
}

static uint64_t key_of(tkwi_node *node) {
    return tkwi_command_of(node)->batch.key;
}

/* Between equal keys, `earlier` goes first. */
static tkwi_node *merge(tkwi_node *earlier, tkwi_node *later) {
    tkwi_node head;
    tkwi_node_link(&head, NULL);
    tkwi_node *last = &head;
    while (earlier != NULL && later != NULL) {
        tkwi_node **const lower = key_of(later) < key_of(earlier) ? &later : &earlier;
        tkwi_node_link(last, *lower);
        last = *lower;
        *lower = tkwi_node_next(last);
    }
    tkwi_node_link(last, earlier != NULL ? earlier : later);
    return tkwi_node_next(&head);
}

/* Cuts the ascending run at the start of a list off, and gives the rest. */
static tkwi_node *cut_run(tkwi_node *last) {
    tkwi_node *next = tkwi_node_next(last);
    while (next != NULL && key_of(next) >= key_of(last)) {
        last = next;
        next = tkwi_node_next(last);
    }
    tkwi_node_link(last, NULL);
    return next;
}

/* A stable merge sort of runs. `merged[i]` is empty, or 2^i runs. */
static tkwi_node *sort_by_key(tkwi_node *rest) {
    tkwi_node *merged[32] = {0};
    uint32_t used = 0;
    while (rest != NULL) {
        tkwi_node *run = rest;
        rest = cut_run(run);
        uint32_t size = 0;
        for (; merged[size] != NULL; size++) {
            run = merge(merged[size], run);
            merged[size] = NULL;
        }
        merged[size] = run;
        used = size < used ? used : size + 1;
    }
    tkwi_node *sorted = NULL;
    for (uint32_t size = 0; size < used; size++) {
        sorted = merge(merged[size], sorted);
    }
    return sorted;
}

void tkwi_apply_batches(tkwi_wheel *wheel, tkwi_node *submitted) {
    tkwi_node *next = sort_by_key(submitted);
    tkwi_scouts scouts = {.next_batch = next};
    while (next != NULL) {
        const tkwi_command *const command = tkwi_command_of(next);
        tkwi_scouts_leave(&scouts, next);
        next = tkwi_node_next(next);
        if (next != NULL) {
            wheel->key_collisions += key_of(next) == command->batch.key ? 1 : 0;
            tkwi_prefetch(tkwi_command_of(next)->batch.first);
        }
        tkwi_apply_calls(wheel, command->batch.first, &scouts);
        tkwi_command_give(wheel, command);
    }
}
