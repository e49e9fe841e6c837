/* Which tickables must run before which, and the order that follows from it. */
#include "loop/internal.h"

static tkwi_dependency *as_leader(tkwi_link *link) {
    return TKWI_HOLDER(tkwi_dependency, of_leader, link);
}

static tkwi_dependency *as_follower(tkwi_link *link) {
    return TKWI_HOLDER(tkwi_dependency, of_follower, link);
}

/* It would be in both lists, so the shorter one bounds the search. */
static bool leads_directly(const tkwi_tickable *leader, const tkwi_tickable *follower) {
    for (tkwi_link *out = leader->followers.first, *in = follower->leaders.first;
         out != NULL && in != NULL; out = out->next, in = in->next) {
        if (as_leader(out)->follower == follower || as_follower(in)->leader == leader) {
            return true;
        }
    }
    return false;
}

static void drop(tkwi_loop *loop, tkwi_dependency *dependency) {
    tkwi_list_remove(&dependency->leader->followers, &dependency->of_leader);
    tkwi_list_remove(&dependency->follower->leaders, &dependency->of_follower);
    loop->unsorted[dependency->leader->spec.group] = true;
    tkwi_loop_give(&loop->dependencies, dependency);
}

/* ---- Refusing cycles ----
 * Tickables that have dependencies are ranked so that every leader is before its followers. A new
 * dependency that agrees with the ranking closes no cycle. For any other, two searches take turns:
 * forward from the follower, lowest rank first, and backward from the leader, highest first. If
 * they meet there is a cycle. Once they have passed each other there is none, and only what they
 * finished with has to move. This is the ordered search of Haeupler, Kavitha, Mathew, Sen and
 * Tarjan: m dependencies take O(m^1.5) turns at worst. */

typedef struct {
    tkwi_direction direction;
    tkwi_heap_node *frontier; /* reached, and may have dependencies left to follow */
    tkwi_list reached;
    tkwi_list finished; /* in the order in which they left the frontier */
} search;

static uint64_t rank_of(const tkwi_loop *loop, const tkwi_tickable *tickable) {
    return tkwi_rank_of(&loop->ranking, &tickable->rank);
}

static tkwi_tickable *nearest(const search *side) {
    return TKWI_HOLDER(tkwi_tickable, node, side->frontier);
}

static void reach(const tkwi_loop *loop, search *side, tkwi_tickable *tickable) {
    const bool forward = side->direction == TKWI_FORWARD;
    tickable->reached_by = side->direction;
    tickable->next_to_follow = forward ? tickable->followers.first : tickable->leaders.first;
    tickable->node.key = forward ? rank_of(loop, tickable) : ~rank_of(loop, tickable);
    side->frontier = tkwi_heap_meld(side->frontier, &tickable->node);
    tkwi_list_append(&side->reached, &tickable->of_search);
}

/* Follows one dependency, so that a hub costs no more than the other side has spent. False if it
 * meets the other side. */
static bool take_turn(tkwi_loop *loop, search *side) {
    tkwi_tickable *from = nearest(side);
    tkwi_link *link = from->next_to_follow;
    if (link == NULL) {
        tkwi_heap_remove(&side->frontier, side->frontier);
        tkwi_list_remove(&side->reached, &from->of_search);
        tkwi_list_append(&side->finished, &from->of_search);
        return true;
    }
    from->next_to_follow = link->next;
    const bool forward = side->direction == TKWI_FORWARD;
    tkwi_dependency *dependency = forward ? as_leader(link) : as_follower(link);
    tkwi_tickable *to = forward ? dependency->follower : dependency->leader;
    if (to->reached_by != TKWI_UNREACHED) {
        return to->reached_by == side->direction;
    }
    if (tkwi_object_closed(loop, to->spec.object.id)) {
        drop(loop, dependency); /* a cycle through a closed object's tickable is none */
    } else {
        reach(loop, side, to);
    }
    return true;
}

static tkwi_tickable *in_search(tkwi_link *link) {
    return TKWI_HOLDER(tkwi_tickable, of_search, link);
}

/* Gathers what the searches finished with where the forward one stopped, leaders first. */
static void rerank(tkwi_loop *loop, const search *forward, const search *backward,
                   const tkwi_tickable *leader) {
    tkwi_rank *next = leader->rank.next;
    if (forward->frontier != NULL && rank_of(loop, nearest(forward)) < rank_of(loop, leader)) {
        tkwi_tickable *stop = nearest(forward);
        next = &stop->rank;
        for (tkwi_link *link = backward->finished.last; link != NULL; link = link->previous) {
            if (rank_of(loop, in_search(link)) > rank_of(loop, stop)) {
                tkwi_rank_move(&in_search(link)->rank, next);
            }
        }
    }
    for (tkwi_link *link = forward->finished.first; link != NULL; link = link->next) {
        tkwi_rank_move(&in_search(link)->rank, next);
    }
}

static void clear_marks(const tkwi_list *list) {
    for (tkwi_link *link = list->first; link != NULL; link = link->next) {
        tkwi_tickable *tickable = in_search(link);
        tickable->reached_by = TKWI_UNREACHED;
        tickable->node = (tkwi_heap_node){.place = tickable->node.place};
    }
}

/* Ranks `leader` before `follower`. False if it has to follow it. */
static bool rank_before(tkwi_loop *loop, tkwi_tickable *leader, tkwi_tickable *follower) {
    if (leader->rank.next == NULL) {
        tkwi_rank_move(&leader->rank, loop->ranking.next);
    }
    if (follower->rank.next == NULL) {
        tkwi_rank_move(&follower->rank, &loop->ranking);
    }
    if (rank_of(loop, leader) <= rank_of(loop, follower)) {
        return leader != follower;
    }
    search forward = {.direction = TKWI_FORWARD};
    search backward = {.direction = TKWI_BACKWARD};
    reach(loop, &forward, follower);
    reach(loop, &backward, leader);
    bool apart = true;
    while (apart && forward.frontier != NULL && backward.frontier != NULL &&
           rank_of(loop, nearest(&forward)) < rank_of(loop, nearest(&backward))) {
        apart = take_turn(loop, &forward) && take_turn(loop, &backward);
    }
    if (apart) {
        rerank(loop, &forward, &backward, leader);
    }
    clear_marks(&forward.reached);
    clear_marks(&forward.finished);
    clear_marks(&backward.reached);
    clear_marks(&backward.finished);
    return apart;
}

/* ---- Adding, dropping and sorting ---- */

tkw_status tkw_tickable_order(tkw_loop *front, tkw_tickable before, tkw_tickable after) {
    const tkw_status status = tkwi_loop_enter(front);
    if (status != TKW_OK) {
        return status;
    }
    tkwi_loop *loop = front->loop;
    tkwi_tickable *leader = tkwi_tickable_find(loop, before);
    tkwi_tickable *follower = tkwi_tickable_find(loop, after);
    if (leader == NULL || follower == NULL) {
        return TKW_GONE;
    }
    if (leader->spec.group != follower->spec.group) {
        return leader->spec.group < follower->spec.group ? TKW_OK : TKW_INVALID;
    }
    if (leads_directly(leader, follower)) {
        return TKW_OK;
    }
    if (!rank_before(loop, leader, follower)) {
        return TKW_INVALID;
    }
    tkwi_dependency *dependency = tkwi_loop_take(loop, &loop->dependencies);
    if (dependency == NULL) {
        return TKW_FULL;
    }
    dependency->leader = leader;
    dependency->follower = follower;
    tkwi_list_append(&leader->followers, &dependency->of_leader);
    tkwi_list_append(&follower->leaders, &dependency->of_follower);
    loop->unsorted[leader->spec.group] = true;
    return TKW_OK;
}

void tkwi_dependencies_drop(tkwi_loop *loop, tkwi_tickable *tickable) {
    while (tickable->followers.first != NULL) {
        drop(loop, as_leader(tickable->followers.first));
    }
    while (tickable->leaders.first != NULL) {
        drop(loop, as_follower(tickable->leaders.first));
    }
    tkwi_rank_remove(&tickable->rank);
}

static void offer(tkwi_heap_node **free_to_run, tkwi_tickable *tickable) {
    if (tickable->leaders_left == 0) {
        *free_to_run = tkwi_heap_meld(*free_to_run, &tickable->node);
    }
}

/* Next comes the earliest registered of those whose leaders have all run. */
void tkwi_dependencies_sort(tkwi_list *round) {
    tkwi_heap_node *free_to_run = NULL;
    for (tkwi_link *link = round->first; link != NULL; link = link->next) {
        tkwi_tickable *tickable = TKWI_HOLDER(tkwi_tickable, of_group, link);
        tickable->leaders_left = 0;
        for (const tkwi_link *in = tickable->leaders.first; in != NULL; in = in->next) {
            tickable->leaders_left++;
        }
        offer(&free_to_run, tickable);
    }
    *round = (tkwi_list){0};
    while (free_to_run != NULL) {
        tkwi_tickable *tickable = TKWI_HOLDER(tkwi_tickable, node, free_to_run);
        tkwi_heap_remove(&free_to_run, free_to_run);
        tkwi_list_append(round, &tickable->of_group);
        for (tkwi_link *out = tickable->followers.first; out != NULL; out = out->next) {
            as_leader(out)->follower->leaders_left--;
            offer(&free_to_run, as_leader(out)->follower);
        }
    }
}
