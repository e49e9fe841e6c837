/* The owner's inbox: what other threads have queued, submitted, cancelled and closed. */
#include "core/wheel.h"

static bool is_command(const tkwi_wheel *wheel, const tkwi_node *node) {
    /* The commands come after the records in the wheel's one mapping. */
    return (const char *)node >= (const char *)wheel->commands;
}

static void apply_command(tkwi_wheel *wheel, const tkwi_command *command) {
    const tkw_status status = tkwi_apply_change(wheel, &command->change);
    if (status != TKW_OK && status != TKW_RUNNING && status != TKW_GONE) {
        (void)tkwi_refuse(wheel);
    }
    tkwi_command_give(wheel, command);
}

void tkwi_apply_calls(tkwi_wheel *wheel, tkwi_node *first) {
    for (tkwi_node *next = first; next != NULL;) {
        tkwi_node *const node = next;
        next = tkwi_node_next(node);
        if (is_command(wheel, node)) {
            apply_command(wheel, tkwi_command_of(node));
        } else {
            tkwi_apply_set(wheel, (tkwi_record *)((char *)node - offsetof(tkwi_record, node)));
        }
    }
}

void tkwi_apply_plain_calls(tkwi_wheel *wheel) {
    tkwi_apply_calls(wheel, tkwi_queue_take_in_order(&wheel->plain_calls));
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
