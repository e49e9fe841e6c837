/* Prefetching for an intake. A batch is a list, so each step along it waits for a cache miss.
 * Scouts walk the batches that come next, and take turns, so that their misses overlap. */
#ifndef TICKWHEEL_CORE_SCOUTS_H
#define TICKWHEEL_CORE_SCOUTS_H

#include "core/wheel.h"

#define TKWI_SCOUTS 8

struct tkwi_scouts {
    tkwi_node *at[TKWI_SCOUTS];
    const tkwi_node *in_batch[TKWI_SCOUTS];
    tkwi_node *next_batch;
    uint32_t turn;
};

/* Before a batch is applied: that frees its nodes, and other threads may then write to them. */
static inline void tkwi_scouts_leave(tkwi_scouts *scouts, const tkwi_node *batch) {
    if (scouts->next_batch == batch) {
        scouts->next_batch = tkwi_node_next(batch);
    }
    for (uint32_t scout = 0; scout < TKWI_SCOUTS; scout++) {
        scouts->at[scout] = scouts->in_batch[scout] == batch ? NULL : scouts->at[scout];
    }
}

/* Prefetches what applying a node will read. */
TKWI_INLINE void tkwi_prefetch_for_node(const tkwi_wheel *wheel, tkwi_node *node) {
    const tkwi_tables *const tables = &wheel->tables;
    if (!tkwi_is_command(wheel, node)) {
        const tkwi_record *const record = tkwi_record_of(node);
        if (tkwi_has_scopes(wheel)) {
            tkwi_prefetch(&tables->sides[record - tables->records]);
        }
        return;
    }
    const tkwi_change *const change = &tkwi_command_of(node)->change;
    if (change->verb >= TKWI_SCOPE_PAUSE) {
        tkwi_prefetch(&tables->scopes[(uint32_t)change->key]);
    } else {
        tkwi_prefetch_record(&tables->records[tkwi_index_of(change->key)]);
        tkwi_prefetch(&tables->sides[tkwi_index_of(change->key)]);
    }
}

TKWI_INLINE void tkwi_scouts_step(tkwi_scouts *scouts, const tkwi_wheel *wheel) {
    const uint32_t scout = scouts->turn++ % TKWI_SCOUTS;
    tkwi_node *next;
    if (scouts->at[scout] != NULL) {
        tkwi_prefetch_for_node(wheel, scouts->at[scout]);
        next = tkwi_node_next(scouts->at[scout]);
    } else if (scouts->next_batch != NULL) {
        scouts->in_batch[scout] = scouts->next_batch;
        next = tkwi_command_of(scouts->next_batch)->batch.first;
        scouts->next_batch = tkwi_node_next(scouts->next_batch);
    } else {
        return;
    }
    scouts->at[scout] = next;
    if (next != NULL) {
        tkwi_prefetch(next);
        tkwi_prefetch(&tkwi_record_of(next)->word); /* for a command, that is its own line */
    }
}

#endif
