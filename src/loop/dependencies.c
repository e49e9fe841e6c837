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

static void add_to_search(tkwi_list *search, tkwi_tickable *tickable) {
    if (!tickable->found) {
        tickable->found = true;
        tkwi_list_append(search, &tickable->of_search);
    }
}

/* Breadth first, so that a long chain needs no stack. A closed object's tickable that is met loses
 * its dependencies now, as a cycle through it is none. */
static bool reaches(tkwi_loop *loop, tkwi_tickable *from, const tkwi_tickable *to) {
    tkwi_list search = {0};
    add_to_search(&search, from);
    for (tkwi_link *link = search.first; link != NULL && !to->found; link = link->next) {
        tkwi_tickable *tickable = TKWI_HOLDER(tkwi_tickable, of_search, link);
        if (tkwi_object_closed(loop, tickable->spec.object.id)) {
            tkwi_dependencies_drop(loop, tickable);
        }
        for (tkwi_link *out = tickable->followers.first; out != NULL; out = out->next) {
            add_to_search(&search, as_leader(out)->follower);
        }
    }
    const bool reached = to->found;
    for (tkwi_link *link = search.first; link != NULL; link = link->next) {
        TKWI_HOLDER(tkwi_tickable, of_search, link)->found = false;
    }
    return reached;
}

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
    if (reaches(loop, follower, leader)) {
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

static void drop(tkwi_loop *loop, tkwi_dependency *dependency) {
    tkwi_list_remove(&dependency->leader->followers, &dependency->of_leader);
    tkwi_list_remove(&dependency->follower->leaders, &dependency->of_follower);
    loop->unsorted[dependency->leader->spec.group] = true;
    tkwi_loop_give(&loop->dependencies, dependency);
}

void tkwi_dependencies_drop(tkwi_loop *loop, tkwi_tickable *tickable) {
    while (tickable->followers.first != NULL) {
        drop(loop, as_leader(tickable->followers.first));
    }
    while (tickable->leaders.first != NULL) {
        drop(loop, as_follower(tickable->leaders.first));
    }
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
