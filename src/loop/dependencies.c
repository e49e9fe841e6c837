/* Which tickables must run before which, and the order that follows from it. */
#include "loop/tickables.h"

static tkwi_role opposite(tkwi_role role) {
    return role == TKWI_LEADER ? TKWI_FOLLOWER : TKWI_LEADER;
}

static tkwi_links links_as(const tkwi_tickables *all, tkwi_role role) {
    return tkwi_links_at(all->dependencies, sizeof(tkwi_dependency),
                         offsetof(tkwi_dependency, links) + role * sizeof(tkwi_link));
}

static uint32_t *first_as(const tkwi_tickables *all, uint32_t tickable, tkwi_role role) {
    return &tkwi_tickable_at(all, tickable)->first_dependency[role];
}

static uint32_t next_as(const tkwi_tickables *all, uint32_t dependency, tkwi_role role) {
    return all->dependencies[dependency].links[role].next;
}

/* It would be in both lists, so the shorter one bounds the search. */
static bool leads_directly(const tkwi_tickables *all, uint32_t leader, uint32_t follower) {
    for (uint32_t out = *first_as(all, leader, TKWI_LEADER),
                  in = *first_as(all, follower, TKWI_FOLLOWER);
         out != 0 && in != 0;
         out = next_as(all, out, TKWI_LEADER), in = next_as(all, in, TKWI_FOLLOWER)) {
        if (all->dependencies[out].ends[TKWI_FOLLOWER] == follower ||
            all->dependencies[in].ends[TKWI_LEADER] == leader) {
            return true;
        }
    }
    return false;
}

/* ---- Refusing cycles ----
 * Tickables that have dependencies are ranked so that every leader is before its followers. A new
 * dependency that agrees with the ranking closes no cycle. For any other, two searches take turns:
 * forward from the follower, lowest rank first, and backward from the leader, highest first. If
 * they meet there is a cycle. Once they have passed each other there is none, and only what they
 * finished with has to move. This is the ordered search of Haeupler, Kavitha, Mathew, Sen and
 * Tarjan: m dependencies take O(m^1.5) turns at worst. */

typedef struct {
    tkwi_tickables *all;
    tkwi_search_row *rows;
    tkwi_role role;         /* it follows the dependencies in which a tickable has this one */
    uint32_t frontier;      /* a heap: reached, and may have dependencies left to follow */
    uint32_t last_finished; /* each leads to the one that left the frontier before it */
} search;

static bool ranks_before(const tkwi_tickables *all, uint32_t one, uint32_t other) {
    return tkwi_rank_of(all->ranks, one) < tkwi_rank_of(all->ranks, other);
}

static bool is_nearer(const void *context, uint32_t one, uint32_t other) {
    const search *const side = context;
    return ranks_before(side->all, one, other) == (side->role == TKWI_LEADER);
}

static tkwi_heap_rows frontier_rows(const search *side) {
    return (tkwi_heap_rows){&side->rows->in_heap, sizeof *side->rows, is_nearer, side};
}

static void reach(search *side, uint32_t tickable) {
    tkwi_tickable_at(side->all, tickable)->reached[side->role] = true;
    side->rows[tickable].next_dependency = *first_as(side->all, tickable, side->role);
    tkwi_heap_push(frontier_rows(side), &side->frontier, tickable);
}

static void finish_nearest(search *side) {
    const uint32_t tickable = tkwi_heap_pop(frontier_rows(side), &side->frontier);
    side->rows[tickable].next_finished = side->last_finished;
    side->last_finished = tickable;
}

/* Follows one dependency, so that a hub costs no more than the other side has spent. False if it
 * meets the other side. */
static bool take_turn(search *side) {
    tkwi_search_row *const from = &side->rows[side->frontier];
    const uint32_t dependency = from->next_dependency;
    if (dependency == 0) {
        finish_nearest(side);
        return true;
    }
    from->next_dependency = next_as(side->all, dependency, side->role);
    const uint32_t to = side->all->dependencies[dependency].ends[opposite(side->role)];
    const bool *const reached = tkwi_tickable_at(side->all, to)->reached;
    if (reached[opposite(side->role)]) {
        return false;
    }
    if (!reached[side->role]) {
        reach(side, to);
    }
    return true;
}

/* Gathers what the searches finished with where the forward one stopped, leaders first. */
static void rerank(const search *forward, const search *backward, uint32_t leader) {
    const tkwi_tickables *const all = forward->all;
    const tkwi_search_row *const rows = forward->rows;
    uint32_t next = all->ranks[leader].next;
    if (forward->frontier != 0 && ranks_before(all, forward->frontier, leader)) {
        next = forward->frontier;
        for (uint32_t i = backward->last_finished; i != 0; i = rows[i].next_finished) {
            if (ranks_before(all, next, i)) {
                tkwi_rank_move(all->ranks, i, next);
            }
        }
    }
    for (uint32_t i = forward->last_finished; i != 0; i = rows[i].next_finished) {
        tkwi_rank_move(all->ranks, i, next);
        next = i;
    }
}

static void clear_marks(search *side) {
    while (side->frontier != 0) {
        finish_nearest(side);
    }
    for (uint32_t i = side->last_finished; i != 0; i = side->rows[i].next_finished) {
        tkwi_tickable_at(side->all, i)->reached[side->role] = false;
    }
}

/* Ranks `leader` before `follower`. False if it has to follow it. */
static bool rank_before(tkwi_loop *loop, uint32_t leader, uint32_t follower) {
    tkwi_tickables *const all = &loop->tickables;
    if (!tkwi_is_ranked(all->ranks, leader)) {
        tkwi_rank_move(all->ranks, leader, all->ranks[0].next);
    }
    if (!tkwi_is_ranked(all->ranks, follower)) {
        tkwi_rank_move(all->ranks, follower, 0);
    }
    if (!ranks_before(all, follower, leader)) {
        return leader != follower;
    }
    search forward = {.all = all, .rows = loop->kernel->scratch, .role = TKWI_LEADER};
    search backward = {.all = all, .rows = loop->kernel->scratch, .role = TKWI_FOLLOWER};
    reach(&forward, follower);
    reach(&backward, leader);
    bool apart = true;
    while (apart && forward.frontier != 0 && backward.frontier != 0 &&
           ranks_before(all, forward.frontier, backward.frontier)) {
        apart = take_turn(&forward) && take_turn(&backward);
    }
    if (apart) {
        rerank(&forward, &backward, leader);
    }
    clear_marks(&forward);
    clear_marks(&backward);
    return apart;
}

/* ---- Adding, dropping and sorting ---- */

bool tkwi_dependencies_link(tkwi_tickables *all, uint32_t leader, uint32_t follower) {
    uint32_t index = all->free_dependency;
    if (index != 0) {
        all->free_dependency = all->dependencies[index].ends[0];
    } else if (all->touched_dependencies < all->max_dependencies) {
        index = ++all->touched_dependencies;
    } else {
        return false;
    }
    all->dependencies[index] = (tkwi_dependency){.ends = {leader, follower}};
    tkwi_bag_add(first_as(all, leader, TKWI_LEADER), links_as(all, TKWI_LEADER), index);
    tkwi_bag_add(first_as(all, follower, TKWI_FOLLOWER), links_as(all, TKWI_FOLLOWER), index);
    all->unsorted[tkwi_tickable_at(all, leader)->group] = true;
    all->dependency_count++;
    return true;
}

tkw_status tkwi_dependencies_add(tkwi_loop *loop, uint32_t leader, uint32_t follower) {
    tkwi_tickables *const all = &loop->tickables;
    if (leads_directly(all, leader, follower)) {
        return TKW_OK;
    }
    if (!rank_before(loop, leader, follower)) {
        return TKW_INVALID;
    }
    TKWI_ASSERT(ranks_before(all, leader, follower));
    return tkwi_dependencies_link(all, leader, follower) ? TKW_OK : tkwi_refuse(loop->kernel);
}

static void drop(tkwi_tickables *all, uint32_t index) {
    uint32_t *const ends = all->dependencies[index].ends;
    for (tkwi_role role = TKWI_LEADER; role < TKWI_ROLES; role++) {
        tkwi_bag_remove(first_as(all, ends[role], role), links_as(all, role), index);
    }
    all->unsorted[tkwi_tickable_at(all, ends[TKWI_LEADER])->group] = true;
    ends[0] = all->free_dependency;
    all->free_dependency = index;
    all->dependency_count--;
}

void tkwi_dependencies_drop(tkwi_tickables *all, uint32_t tickable) {
    for (tkwi_role role = TKWI_LEADER; role < TKWI_ROLES; role++) {
        while (*first_as(all, tickable, role) != 0) {
            drop(all, *first_as(all, tickable, role));
        }
    }
    tkwi_rank_remove(all->ranks, tickable);
}

static bool was_added_before(const void *all, uint32_t one, uint32_t other) {
    return tkwi_tickable_at(all, one)->serial < tkwi_tickable_at(all, other)->serial;
}

/* Next comes the earliest added of those whose leaders have all run. */
void tkwi_dependencies_sort(tkwi_loop *loop, uint32_t group) {
    tkwi_tickables *const all = &loop->tickables;
    tkwi_list *const round = &all->rounds[group];
    tkwi_search_row *const rows = loop->kernel->scratch;
    const tkwi_heap_rows by_serial = {&rows->in_heap, sizeof *rows, was_added_before, all};
    uint32_t free_to_run = 0;
    for (uint32_t i; (i = tkwi_list_take_first(round, tkwi_round_links(all))) != 0;) {
        rows[i].leaders_left = 0;
        for (uint32_t in = *first_as(all, i, TKWI_FOLLOWER); in != 0;
             in = next_as(all, in, TKWI_FOLLOWER)) {
            rows[i].leaders_left++;
        }
        if (rows[i].leaders_left == 0) {
            tkwi_heap_push(by_serial, &free_to_run, i);
        }
    }
    while (free_to_run != 0) {
        const uint32_t i = tkwi_heap_pop(by_serial, &free_to_run);
        tkwi_list_append(round, tkwi_round_links(all), i);
        for (uint32_t out = *first_as(all, i, TKWI_LEADER); out != 0;
             out = next_as(all, out, TKWI_LEADER)) {
            const uint32_t follower = all->dependencies[out].ends[TKWI_FOLLOWER];
            if (--rows[follower].leaders_left == 0) {
                tkwi_heap_push(by_serial, &free_to_run, follower);
            }
        }
    }
    all->unsorted[group] = false;
}
