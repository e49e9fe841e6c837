/* Keeps a directed graph free of cycles as its edges are added.
 *
 * Nodes that have edges are ranked so that every edge points forward. A new edge that agrees with
 * the ranking closes no cycle. For any other, two searches take turns: forward from its head,
 * lowest rank first, and backward from its tail, highest first. If they meet there is a cycle. Once
 * they have passed each other there is none, and only what they finished with has to move. This is
 * the ordered search of Haeupler, Kavitha, Mathew, Sen and Tarjan: m edges take O(m^1.5) turns at
 * worst. */
#ifndef TICKWHEEL_BASE_ACYCLIC_H
#define TICKWHEEL_BASE_ACYCLIC_H

#include "base/heap.h"
#include "base/ranking.h"

/* The two ends of an edge. */
enum {
    TKWI_TAIL,
    TKWI_HEAD
};

/* Scratch for one node. */
typedef struct {
    tkwi_heap_links in_heap;
    union {
        uint32_t next_edge;     /* to follow */
        uint32_t next_finished; /* once all have been followed */
    };
} tkwi_node_search;

/* Nodes and edges are indices, and 0 is none. */
typedef struct {
    /* The node's edges of which it is that end: the first if `after` is 0, or else the next. */
    uint32_t (*edge)(const void *context, uint32_t node, uint32_t end, uint32_t after);
    uint32_t (*node_at)(const void *context, uint32_t edge, uint32_t end); /* 0: leave it out */
    bool *(*marks)(const void *context, uint32_t node); /* two, which are false between searches */
    const void *context;
    tkwi_rank *ranks; /* by node; take out one that leaves the graph */
    void *searches;   /* node 0's tkwi_node_search */
    size_t stride;
} tkwi_graph;

/* Comes before an edge is added. False if it would close a cycle. */
bool tkwi_graph_admit(const tkwi_graph *graph, uint32_t tail, uint32_t head);

#endif
