/* The owner's inbox: what other threads have queued, submitted, cancelled and closed. */
#include "core/scouts.h"

static void apply_command(tkwi_wheel *wheel, const tkwi_command *command) {
    const tkw_status status = tkwi_apply_change(wheel, &command->change);
    if (status != TKW_OK && status != TKW_RUNNING && status != TKW_GONE) {
        (void)tkwi_refuse(wheel);
    }
    tkwi_command_give(wheel, command);
}

/* With the node's own reads in the cache, prefetches the scope that they lead to. */
static void prefetch_scope(const tkwi_wheel *wheel, tkwi_node *node) {
    const tkwi_tables *const tables = &wheel->tables;
    if (!tkwi_is_command(wheel, node)) {
        tkwi_prefetch(tkwi_scope_of(wheel, (uint32_t)(tkwi_record_of(node) - tables->records)));
        return;
    }
    const tkwi_change *const change = &tkwi_command_of(node)->change;
    if (change->verb < TKWI_SCOPE_PAUSE) {
        tkwi_prefetch(tkwi_scope_of(wheel, tkwi_index_of(change->key)));
    }
}

void tkwi_apply_calls(tkwi_wheel *wheel, tkwi_node *first, tkwi_scouts *scouts) {
    tkwi_node *next = first;
    while (next != NULL) {
        tkwi_node *nodes[TKWI_MOST_SETS_AT_ONCE];
        uint32_t count = 0;
        const bool has_scopes = tkwi_has_scopes(wheel);
        for (; next != NULL && count < TKWI_MOST_SETS_AT_ONCE; next = tkwi_node_next(next)) {
            nodes[count++] = next;
            if (has_scopes) {
                prefetch_scope(wheel, next);
            }
            /* The processor itself prefetches records that follow each other. */
            if (scouts != NULL &&
                (uintptr_t)tkwi_node_next(next) - (uintptr_t)next != sizeof(tkwi_record)) {
                tkwi_scouts_step(scouts, wheel);
            }
        }
        for (uint32_t done = 0; done < count;) {
            uint32_t sets = 0;
            while (done + sets < count && !tkwi_is_command(wheel, nodes[done + sets])) {
                sets++;
            }
            if (sets != 0) {
                tkwi_apply_sets(wheel, nodes + done, sets);
                done += sets;
            } else {
                apply_command(wheel, tkwi_command_of(nodes[done++]));
            }
        }
    }
}

void tkwi_apply_plain_calls(tkwi_wheel *wheel) {
    tkwi_apply_calls(wheel, tkwi_queue_take_in_order(&wheel->plain_calls), NULL);
}

static void reap_marked(void *wheel, uint32_t index) {
    tkwi_reap(wheel, index);
}

static void empty_marked(void *wheel, uint32_t scope_index) {
    tkwi_scope_empty(wheel, scope_index);
}

/* A cancel that finds its timer still queued needs no sweep: the set finds the cause. */
static void sweep_marks(tkwi_wheel *wheel) {
    tkwi_dirty_sweep(&wheel->ended_timers, reap_marked, wheel);
    tkwi_dirty_sweep(&wheel->closed_scopes, empty_marked, wheel);
}

void tkwi_catch_up_fully(tkwi_wheel *wheel) {
    tkwi_catch_up(wheel);
    sweep_marks(wheel);
}

/* Each source is read before those whose calls may have come earlier: a close before the batches
 * and sets that it ends, and a batch before the plain sets that it changes. */
static void apply_queues(tkwi_wheel *wheel) {
    tkwi_node *const submitted =
        tkwi_queue_is_empty(&wheel->batches) ? NULL : tkwi_queue_take_in_order(&wheel->batches);
    tkwi_catch_up(wheel);
    if (submitted != NULL) {
        tkwi_apply_batches(wheel, submitted);
    }
}

void tkwi_apply_all(tkwi_wheel *wheel) {
    tkwi_catch_up_fully(wheel);
    apply_queues(wheel);
}

void tkwi_intake(tkwi_wheel *wheel) {
    tkwi_apply_all(wheel);
    const uint32_t emptied = wheel->first_emptied;
    wheel->first_emptied = 0;
    /* A set that was handed over before a batch closed its scope has its notice before the on_end.
     * The scopes that these late batches close wait for the next intake. */
    if (emptied != 0) {
        apply_queues(wheel);
    }
    const uint32_t notices = wheel->first_notice;
    wheel->first_notice = 0;
    if (notices != 0) {
        tkwi_give_notices(wheel, notices);
    }
    tkwi_give_on_ends(wheel, emptied);
}
