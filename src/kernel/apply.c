/* Calls are copied into one array, whatever carried them, so that each can be prefetched while
 * those before it are applied. */
#include "kernel/apply.h"

#include "kernel/batch_order.h"
#include "kernel/change.h"
#include "kernel/counters.h"
#include "kernel/end.h"
#include "kernel/family.h"
#include "kernel/inbox.h"
#include "kernel/layer.h"
#include "kernel/parallel.h"
#include "kernel/scope.h"

#include <string.h>

enum {
    MOST_STAGED = 192,
    ROWS_AHEAD = 20,
    MEMBERS_AHEAD = 10
};

typedef struct {
    tkwi_kernel *kernel;
    uint32_t count;
    tkwi_command commands[MOST_STAGED];
} command_stage;

static TKWI_OUT_OF_LINE void drop_set(tkwi_kernel *kernel, uint32_t index, uint64_t place) {
    tkwi_record *const record = tkwi_timer_at(kernel, index);
    (void)tkwi_claim_end(&kernel->claims, tkwi_table_key_at(&kernel->claims.tables.timers, index),
                         TKW_END_SCOPE_CLOSED);
    tkwi_set_place(record, place);
    tkwi_dispose(kernel, index, tkwi_word_load(&record->word));
}

TKWI_INLINE void apply_set(tkwi_kernel *kernel, const tkwi_command *set) {
    tkwi_record *const record = tkwi_timer_at(kernel, set->timer);
    const uint64_t place = tkwi_take_place(kernel);
    uint64_t word = tkwi_word_load(&record->word);
    tkwi_scope *scope = NULL;
    if (TKWI_LIKELY(
            (set->key == 0 || tkwi_find_open_scope(&kernel->claims.tables, set->key, &scope)) &&
            tkwi_swap_phase(record, &word, TKWI_ARMED))) {
        tkwi_admit(kernel, set, record, scope, word, place);
    } else {
        drop_set(kernel, set->timer, place);
    }
}

static TKWI_OUT_OF_LINE void apply_other(tkwi_kernel *kernel, const tkwi_command *command) {
    tkw_status status;
    if (command->verb == TKWI_SCOPE_CLOSE) {
        status = tkwi_scope_close(kernel, command->key);
    } else if (command->verb < TKWI_CANCEL) {
        status = tkwi_scope_change(kernel, command);
    } else if (command->verb == TKWI_CANCEL) {
        status = tkwi_end_timer(kernel, command->key, (tkw_end)command->ticks);
    } else {
        status = tkwi_change_timer(kernel, command);
        /* Its canceller may have stopped before its mark, and a save must have one call or both. */
        if (status == TKW_GONE) {
            tkwi_reap(kernel, command->timer);
        }
    }
    /* One that found no room has been counted as that. */
    if (status != TKW_OK && status != TKW_RUNNING && status != TKW_GONE && status != TKW_FULL) {
        (void)atomic_fetch_add_explicit(&kernel->shown.errors, 1, memory_order_relaxed);
    }
}

/* Gives how many of `max_commands` it held. */
TKWI_INLINE uint32_t apply_command(tkwi_kernel *kernel, const tkwi_command *command) {
    if (command->verb == TKWI_SET) {
        apply_set(kernel, command);
        return 0;
    }
    if (TKWI_UNLIKELY(command->verb < TKWI_SET)) {
        if (command->verb == TKWI_LINK) {
            tkwi_family_link(kernel, (uint32_t)command->key);
        } else {
            tkwi_layer_apply(kernel, (tkwi_post *)(uintptr_t)command->key);
        }
        return 0;
    }
    if (command->verb != TKWI_RESET ||
        !tkwi_reset_in_place(kernel, command->key, command->present + command->ticks)) {
        apply_other(kernel, command);
    }
    return 1;
}

/* Row 0 for a command that names no scope. */
TKWI_INLINE const tkwi_scope *scope_named(const tkwi_kernel *kernel, const tkwi_command *command) {
    const bool has_scope = (uint32_t)command->verb - TKWI_SET <= TKWI_SCOPE_RESUME - TKWI_SET;
    return tkwi_scope_by_key(&kernel->claims.tables, command->key & (0 - (uint64_t)has_scope));
}

TKWI_INLINE void prefetch_rows(const tkwi_kernel *kernel, const tkwi_command *command) {
    tkwi_prefetch_record(tkwi_timer_at(kernel, command->timer));
    tkwi_prefetch(scope_named(kernel, command));
}

/* A scope's cells are read only while it is the command's: its row may be another opener's. */
TKWI_INLINE void prefetch_members(const tkwi_kernel *kernel, const tkwi_command *command) {
    if (command->key != 0 && (uint32_t)command->verb - TKWI_SET <= TKWI_SCOPE_RESUME - TKWI_SET &&
        tkwi_scope_is_open(&kernel->claims.tables, command->key)) {
        const tkwi_scope *const scope = tkwi_scope_by_key(&kernel->claims.tables, command->key);
        if (command->verb != TKWI_SET || scope->members == kernel->scope_cells) {
            tkwi_prefetch_members(kernel, scope);
        }
    }
}

/* Applies all but the last `kept` commands, which then have been prefetched. */
static void apply_staged(command_stage *staged, uint32_t kept) {
    tkwi_kernel *const kernel = staged->kernel;
    const tkwi_command *const commands = staged->commands;
    const uint32_t count = staged->count;
    /* Whatever the size of the wheel, other threads have just had a long run's lines. */
    const bool prefetching = count > (tkwi_outgrows_cache(kernel) ? ROWS_AHEAD : MOST_STAGED / 2);
    uint32_t credits = 0;
    for (uint32_t i = 0; prefetching && i < ROWS_AHEAD && i < count; i++) {
        prefetch_rows(kernel, &commands[i]);
    }
    for (uint32_t i = 0; i < count - kept; i++) {
        if (prefetching && i + ROWS_AHEAD < count) {
            prefetch_rows(kernel, &commands[i + ROWS_AHEAD]);
            prefetch_members(kernel, &commands[i + MEMBERS_AHEAD]);
        }
        credits += apply_command(kernel, &commands[i]);
    }
    if (kept != 0) {
        memmove(staged->commands, commands + count - kept, kept * sizeof *commands);
    }
    staged->count = kept;
    if (credits != 0) {
        tkwi_return_credits(kernel, credits);
    }
}

static void free_message(tkwi_kernel *kernel, const tkwi_message *message) {
    tkwi_pool_give(&kernel->message_pool, &kernel->free_messages,
                   tkwi_index_in(&kernel->messages, message, sizeof *message));
}

TKWI_INLINE tkwi_command set_in_record(const tkwi_kernel *kernel, const tkwi_record *record) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    const uint32_t index = tkwi_index_in(&tables->timers, record, sizeof *record);
    const uint64_t word = tkwi_word_load(&record->word);
    tkwi_command set = {
        .verb = TKWI_SET, .timer = index, .ticks = record->timing & ~TKWI_QUEUED_COUNT};
    if ((word & TKWI_SCOPED) != 0) {
        set.key = tkwi_scope_key_of(tables, index);
    }
    if ((word & (TKWI_SCOPED | TKWI_STARTS_PAUSED)) != 0) {
        set.present = kernel->member_links[index].set_at;
    }
    if ((record->timing & TKWI_QUEUED_COUNT) != 0) {
        tkwi_extras *const extras = &tables->extras[index];
        set.count = (uint16_t)(tkwi_pack_count(extras, extras->more_calls) >> TKWI_COUNT_SHIFT);
    }
    return set;
}

static void prefetch_array(const tkwi_kernel *kernel, const tkwi_node *node) {
    for (size_t at = 0; tkwi_lies_in(&kernel->arrays, node) && at < sizeof(tkwi_command_array);
         at += TKWI_CACHE_LINE) {
        tkwi_prefetch_to_read((const char *)node + at);
    }
}

/* Copies a list's calls, and frees what carried them. */
static void stage_calls(command_stage *staged, tkwi_node *oldest) {
    tkwi_kernel *const kernel = staged->kernel;
    for (tkwi_node *next = oldest; next != NULL;) {
        tkwi_node *const node = next;
        next = tkwi_node_next(node);
        if (staged->count > MOST_STAGED - TKWI_COMMANDS_PER_ARRAY) {
            apply_staged(staged, ROWS_AHEAD);
        }
        tkwi_command *const room = &staged->commands[staged->count++];
        if (tkwi_lies_in(&kernel->claims.tables.timers, node)) {
            *room = set_in_record(kernel, TKWI_CONTAINER(tkwi_record, node, node));
        } else if (tkwi_lies_in(&kernel->arrays, node)) {
            const tkwi_command_array *const array = TKWI_CONTAINER(tkwi_command_array, node, node);
            prefetch_array(kernel, next);
            memcpy(room, array->commands, array->count * sizeof *room);
            staged->count += array->count - 1;
            tkwi_pool_give(&kernel->array_pool, &kernel->free_arrays,
                           tkwi_index_in(&kernel->arrays, array, sizeof *array));
        } else if (tkwi_lies_in(&kernel->messages, node)) {
            const tkwi_message *const message = TKWI_CONTAINER(tkwi_message, node, node);
            *room = message->command;
            free_message(kernel, message);
        } else if (kernel->settling && tkwi_is_pass_message(tkwi_parallel_of(kernel), node)) {
            *room = TKWI_CONTAINER(tkwi_message, node, node)->command;
        } else if (tkwi_lies_in(&kernel->claims.tables.families, node)) {
            *room = (tkwi_command){
                .verb = TKWI_LINK,
                .key = tkwi_index_in(&kernel->claims.tables.families, node, sizeof(tkwi_family))};
        } else {
            *room = (tkwi_command){.verb = TKWI_POST,
                                   .key = (uintptr_t)TKWI_CONTAINER(tkwi_post, node, node)};
        }
    }
}

static void begin_stage(command_stage *staged, tkwi_kernel *kernel) {
    staged->kernel = kernel;
    staged->count = 0;
    tkwi_gauge_set(&kernel->shown.commands,
                   atomic_load_explicit(&kernel->credits_taken, memory_order_relaxed));
}

void tkwi_apply_list(tkwi_kernel *kernel, tkwi_node *oldest) {
    command_stage staged;
    begin_stage(&staged, kernel);
    stage_calls(&staged, oldest);
    apply_staged(&staged, 0);
}

/* A link cannot wait, since a child must end before its parent. */
static TKWI_OUT_OF_LINE void hold_back_all_but_links(tkwi_kernel *kernel, tkwi_node *oldest) {
    const tkwi_table *const families = &kernel->claims.tables.families;
    tkwi_backlog *const backlog = kernel->backlog;
    for (tkwi_node *next = oldest; next != NULL;) {
        tkwi_node *const node = next;
        next = tkwi_node_next(node);
        if (tkwi_lies_in(families, node)) {
            tkwi_family_link(kernel, tkwi_index_in(families, node, sizeof(tkwi_family)));
            continue;
        }
        tkwi_node_link(node, NULL);
        if (backlog->newest != NULL) {
            tkwi_node_link(backlog->newest, node);
        } else {
            backlog->oldest = node;
        }
        backlog->newest = node;
    }
}

void tkwi_apply_plain_calls(tkwi_kernel *kernel) {
    tkwi_node *const oldest = tkwi_queue_take_in_order(&kernel->plain_calls);
    if (TKWI_LIKELY(kernel->backlog == NULL)) {
        tkwi_apply_list(kernel, oldest);
    } else {
        hold_back_all_but_links(kernel, oldest);
    }
}

static void apply_batches(tkwi_kernel *kernel, tkwi_node *submitted) {
    command_stage staged;
    begin_stage(&staged, kernel);
    tkwi_node *const first = tkwi_sort_batches(submitted);
    for (tkwi_node *next = first; next != NULL;) {
        const tkwi_message *const batch = TKWI_CONTAINER(tkwi_message, node, next);
        next = tkwi_node_next(next);
        if (next != NULL && tkwi_batch_key(next) == tkwi_key_of_batch(batch)) {
            kernel->key_collisions++;
            tkwi_counters_outdate(kernel);
        }
        stage_calls(&staged, tkwi_nodes_reverse(batch->batch.newest));
    }
    apply_staged(&staged, 0);
    /* Only now, since a close reads the keys of batches that have yet to be applied. */
    uint32_t count = 0;
    for (tkwi_node *next = first; next != NULL; count++) {
        const tkwi_message *const batch = TKWI_CONTAINER(tkwi_message, node, next);
        next = tkwi_node_next(next);
        free_message(kernel, batch);
    }
    tkwi_return_credits(kernel, count);
}

/* The batches are taken first, so that a plain call that came before one is applied before it. */
void tkwi_apply_queues(tkwi_kernel *kernel) {
    tkwi_node *const submitted =
        tkwi_queue_is_empty(&kernel->batches) ? NULL : tkwi_queue_take_in_order(&kernel->batches);
    tkwi_catch_up(kernel);
    if (submitted != NULL) {
        apply_batches(kernel, submitted);
    }
}

/* A cancel that finds its timer still queued needs no more: the set finds the cause. */
static void collect_marked(void *arg, uint32_t mark) {
    tkwi_kernel *const kernel = arg;
    const uint32_t last_timer = kernel->claims.tables.timers.last_index;
    if (mark <= last_timer) {
        tkwi_reap(kernel, mark);
    } else {
        tkwi_scope_empty(kernel, mark - last_timer);
    }
}

void tkwi_catch_up_fully(tkwi_kernel *kernel) {
    tkwi_catch_up(kernel);
    if (kernel->cancelled_count != 0) {
        tkwi_reap_cancelled(kernel);
    }
    if (!tkwi_marks_are_clear(&kernel->ends)) {
        atomic_store_explicit(&kernel->unreaped, 0, memory_order_relaxed);
        tkwi_marks_sweep(&kernel->ends, collect_marked, kernel);
    }
}
