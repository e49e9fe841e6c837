/* Which tickables must run before which, and the order that follows from it. */
#include "loop/tickables.h"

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

/* ---- Refusing cycles: tickables are the graph's nodes, and dependencies its edges ---- */

static uint32_t dependency_after(const void *all, uint32_t tickable, uint32_t end, uint32_t after) {
    return after != 0 ? next_as(all, after, (tkwi_role)end)
                      : *first_as(all, tickable, (tkwi_role)end);
}

static uint32_t tickable_at_end(const void *all, uint32_t dependency, uint32_t end) {
    return ((const tkwi_tickables *)all)->dependencies[dependency].ends[end];
}

static bool *marks_of_tickable(const void *all, uint32_t tickable) {
    return tkwi_tickable_at(all, tickable)->reached;
}

/* Ranks `leader` before `follower`. False if it has to follow it. */
static bool rank_before(const tkwi_loop *loop, uint32_t leader, uint32_t follower) {
    const tkwi_graph graph = {.edge = dependency_after,
                              .node_at = tickable_at_end,
                              .marks = marks_of_tickable,
                              .context = &loop->tickables,
                              .ranks = loop->tickables.ranks,
                              .searches = loop->kernel->scratch,
                              .stride = sizeof(tkwi_search_row)};
    return tkwi_graph_admit(&graph, leader, follower);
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
