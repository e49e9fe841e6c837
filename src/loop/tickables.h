/* Tickables, the rounds in which a group's are called, and their dependencies. All of it is the
 * owner's. */
#ifndef TICKWHEEL_LOOP_TICKABLES_H
#define TICKWHEEL_LOOP_TICKABLES_H

#include "base/acyclic.h"
#include "loop/state.h"

typedef enum {
    TKWI_PROCESS_TICK,
    TKWI_INTERPOLATE,
    TKWI_ADVANCE_TIME,
    TKWI_ROUNDS
} tkwi_round;

/* A dependency's two ends. */
typedef enum {
    TKWI_LEADER = TKWI_TAIL,
    TKWI_FOLLOWER = TKWI_HEAD,
    TKWI_ROLES
} tkwi_role;

#define TKWI_TICKABLE_IN_USE 1 /* the state in its word */

struct tkwi_tickable {
    alignas(8) _Atomic(uint64_t) word;
    tkw_tickable_fn *callbacks[TKWI_ROUNDS];
    void *arg;
    uint64_t serial; /* the order of adding */
    tkwi_link in_round;
    tkwi_link in_object;
    uint32_t object;                       /* its index, or 0 */
    uint32_t first_dependency[TKWI_ROLES]; /* of those in which it has that role */
    uint8_t group;
    bool ticking;
    bool reached[TKWI_ROLES]; /* by each side of a search for a cycle */
};

struct tkwi_dependency {
    uint32_t ends[TKWI_ROLES];   /* in a free one, the first is the next free one */
    tkwi_link links[TKWI_ROLES]; /* in each end's list */
};

/* What a search or a sort keeps for a tickable, in the scratch. */
typedef union {
    tkwi_node_search search;
    struct {
        tkwi_heap_links in_heap;
        uint32_t leaders_left;
    };
} tkwi_search_row;

static inline tkwi_tickable *tkwi_tickable_at(const tkwi_tickables *all, uint32_t index) {
    return (tkwi_tickable *)(void *)all->table.rows + index;
}

static inline tkwi_links tkwi_round_links(const tkwi_tickables *all) {
    return TKWI_LINKS(all->table.rows, tkwi_tickable, in_round);
}

static inline uint64_t tkwi_tickables_scratch_size(const tkwi_tickables *all) {
    return ((uint64_t)all->table.last_index + 1) * sizeof(tkwi_search_row);
}

void tkwi_tickables_lay_out(tkwi_tickables *all, tkwi_arena *arena, const tkw_loop_config *config);
void tkwi_tickables_run(tkwi_loop *loop, uint32_t group, tkwi_round round, double value);

/* Fills a row that was just taken in, as the last of its group. `object` is an index, or 0. */
void tkwi_tickable_enter(tkwi_loop *loop, uint32_t index, const tkw_tickable_spec *spec,
                         uint32_t object);
void tkwi_tickable_drop(tkwi_loop *loop, uint32_t index);

/* Whether its argument is a tkw_owned. It has no last call, so the loop lets go of that for it. */
bool tkwi_tickable_is_owned(const tkwi_tickable *tickable);

/* Both run the user's code. The first destroys the arguments that dropped tickables held last. The
 * second, for the loop's end, drops those that hold any beforehand. */
void tkwi_tickables_release_owned(tkwi_loop *loop);
void tkwi_tickables_end_owned(tkwi_loop *loop);

/* For two tickables of one group. It answers as tkw_tickable_order does. */
tkw_status tkwi_dependencies_add(tkwi_loop *loop, uint32_t leader, uint32_t follower);

/* Adds one that is new, and leaves the ranks to the caller. False if there is no room. */
bool tkwi_dependencies_link(tkwi_tickables *all, uint32_t leader, uint32_t follower);
void tkwi_dependencies_drop(tkwi_tickables *all, uint32_t tickable);

/* Puts a group's round in calling order. */
void tkwi_dependencies_sort(tkwi_loop *loop, uint32_t group);

#endif
