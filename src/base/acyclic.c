#include "base/acyclic.h"

typedef struct {
    const tkwi_graph *graph;
    uint32_t end;           /* it follows the edges of which a node is this end */
    uint32_t frontier;      /* a heap: reached, and may have edges left to follow */
    uint32_t last_finished; /* each leads to the one that left the frontier before it */
} graph_search;

static tkwi_node_search *search_row_of(const tkwi_graph *graph, uint32_t node) {
    return (void *)((char *)graph->searches + (size_t)node * graph->stride);
}

static bool has_lower_rank(const tkwi_graph *graph, uint32_t one, uint32_t other) {
    return tkwi_rank_of(graph->ranks, one) < tkwi_rank_of(graph->ranks, other);
}

static bool is_nearer_node(const void *context, uint32_t one, uint32_t other) {
    const graph_search *const side = context;
    return has_lower_rank(side->graph, one, other) == (side->end == TKWI_TAIL);
}

static tkwi_heap_rows frontier_of(const graph_search *side) {
    return (tkwi_heap_rows){side->graph->searches, side->graph->stride, is_nearer_node, side};
}

static void reach_node(graph_search *side, uint32_t node) {
    const tkwi_graph *const graph = side->graph;
    graph->marks(graph->context, node)[side->end] = true;
    search_row_of(graph, node)->next_edge = graph->edge(graph->context, node, side->end, 0);
    tkwi_heap_push(frontier_of(side), &side->frontier, node);
}

static void finish_nearest_node(graph_search *side) {
    const uint32_t node = tkwi_heap_pop(frontier_of(side), &side->frontier);
    search_row_of(side->graph, node)->next_finished = side->last_finished;
    side->last_finished = node;
}

/* Follows one edge, so that a hub costs no more than the other side has spent. False if it meets
 * the other side. */
static bool follow_edge(graph_search *side) {
    const tkwi_graph *const graph = side->graph;
    tkwi_node_search *const from = search_row_of(graph, side->frontier);
    const uint32_t edge = from->next_edge;
    if (edge == 0) {
        finish_nearest_node(side);
        return true;
    }
    from->next_edge = graph->edge(graph->context, side->frontier, side->end, edge);
    const uint32_t to = graph->node_at(graph->context, edge, 1 - side->end);
    if (to == 0) {
        return true;
    }
    const bool *const reached = graph->marks(graph->context, to);
    if (reached[1 - side->end]) {
        return false;
    }
    if (!reached[side->end]) {
        reach_node(side, to);
    }
    return true;
}

/* Gathers what the searches finished with where the forward one stopped, tails first. */
static void rank_anew(const graph_search *forward, const graph_search *backward, uint32_t tail) {
    const tkwi_graph *const graph = forward->graph;
    uint32_t next = graph->ranks[tail].next;
    if (forward->frontier != 0 && has_lower_rank(graph, forward->frontier, tail)) {
        next = forward->frontier;
        for (uint32_t i = backward->last_finished; i != 0;
             i = search_row_of(graph, i)->next_finished) {
            if (has_lower_rank(graph, next, i)) {
                tkwi_rank_move(graph->ranks, i, next);
            }
        }
    }
    for (uint32_t i = forward->last_finished; i != 0; i = search_row_of(graph, i)->next_finished) {
        tkwi_rank_move(graph->ranks, i, next);
        next = i;
    }
}

static void end_search(graph_search *side) {
    const tkwi_graph *const graph = side->graph;
    while (side->frontier != 0) {
        finish_nearest_node(side);
    }
    for (uint32_t i = side->last_finished; i != 0; i = search_row_of(graph, i)->next_finished) {
        graph->marks(graph->context, i)[side->end] = false;
    }
}

bool tkwi_graph_admit(const tkwi_graph *graph, uint32_t tail, uint32_t head) {
    if (!tkwi_is_ranked(graph->ranks, tail)) {
        tkwi_rank_move(graph->ranks, tail, graph->ranks[0].next);
    }
    if (!tkwi_is_ranked(graph->ranks, head)) {
        tkwi_rank_move(graph->ranks, head, 0);
    }
    if (!has_lower_rank(graph, head, tail)) {
        return tail != head;
    }
    graph_search forward = {.graph = graph, .end = TKWI_TAIL};
    graph_search backward = {.graph = graph, .end = TKWI_HEAD};
    reach_node(&forward, head);
    reach_node(&backward, tail);
    bool apart = true;
    while (apart && forward.frontier != 0 && backward.frontier != 0 &&
           has_lower_rank(graph, forward.frontier, backward.frontier)) {
        apart = follow_edge(&forward) && follow_edge(&backward);
    }
    if (apart) {
        rank_anew(&forward, &backward, tail);
    }
    end_search(&forward);
    end_search(&backward);
    TKWI_ASSERT(!apart || has_lower_rank(graph, tail, head));
    return apart;
}
