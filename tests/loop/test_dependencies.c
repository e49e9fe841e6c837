/* Ordering tickables: random graphs against a table of who must follow whom, and large shapes. */
#include <stdlib.h>

#include "loop/scene.h"

typedef struct {
    tkw_tickable handle;
    uint32_t *calls;
    uint32_t position; /* in the last round */
} node;

typedef struct {
    uint32_t before, after;
} edge;

typedef struct {
    node *nodes;
    uint32_t calls;
    edge *edges;
    uint32_t edge_count;
} graph;

static void note_position(void *arg, double value) {
    (void)value;
    node *n = arg;
    n->position = (*n->calls)++;
}

static void start_graph(scene *s, graph *g, uint32_t nodes, uint32_t most_edges) {
    NEW_SCENE(s, .step_length = 1, .max_timers = 1, .max_commands = 1, .max_tickables = nodes,
              .max_dependencies = most_edges);
    *g = (graph){.nodes = harness_calloc(nodes, sizeof(node)),
                 .edges = harness_calloc(most_edges, sizeof(edge))};
    for (node *n = g->nodes; n < g->nodes + nodes; n++) {
        n->calls = &g->calls;
        const tkw_tickable_spec spec = {.process_tick = note_position, .arg = n};
        assert_ok(tkw_tickable_add(s->loop, &spec, &n->handle));
    }
}

static tkw_status order(const scene *s, const graph *g, edge e) {
    return tkw_tickable_order(s->loop, g->nodes[e.before].handle, g->nodes[e.after].handle);
}

static void check_and_free(scene *s, graph *g, uint32_t nodes) {
    scene_play(s, 1, 1);
    assert_int_equal(g->calls, nodes);
    for (const edge *e = g->edges; e < g->edges + g->edge_count; e++) {
        assert_true(g->nodes[e->before].position < g->nodes[e->after].position);
    }
    free(g->nodes);
    free(g->edges);
}

static void link_nodes(graph *g, uint32_t before, uint32_t after) {
    g->edges[g->edge_count++] = (edge){before, after};
}

static void exactly_the_cycles_are_refused_in_random_graphs(void **state) {
    enum {
        MOST_NODES = 64,
        TRIES = 300
    };
    for (uint64_t run = 0; run < 200; run++) {
        uint64_t seed = run;
        const uint32_t nodes = 2 + harness_random(&seed, MOST_NODES - 1);
        uint64_t follows[MOST_NODES] = {0}; /* a bit for each node that must run later */
        graph g;
        start_graph(*state, &g, nodes, TRIES);
        for (int i = 0; i < TRIES; i++) {
            const edge e = {harness_random(&seed, nodes), harness_random(&seed, nodes)};
            const uint64_t later = follows[e.after] | UINT64_C(1) << e.after;
            const bool cycle = (later >> e.before & 1) != 0;
            assert_int_equal(order(*state, &g, e), cycle ? TKW_INVALID : TKW_OK);
            if (cycle) {
                continue;
            }
            link_nodes(&g, e.before, e.after);
            for (uint32_t n = 0; n < nodes; n++) {
                follows[n] |= n == e.before || (follows[n] >> e.before & 1) != 0 ? later : 0;
            }
        }
        check_and_free(*state, &g, nodes);
    }
}

/* Each shape has 4 * `size` nodes, and fewer than 6 * `size` edges. */
typedef void shape_fn(graph *g, uint32_t size);

static void chain(graph *g, uint32_t first, uint32_t length) {
    for (uint32_t i = first + 1; i < first + length; i++) {
        link_nodes(g, i - 1, i);
    }
}

static void one_chain(graph *g, uint32_t size) {
    chain(g, 0, 4 * size);
}

static void entities_around_a_hub(graph *g, uint32_t size) {
    for (uint32_t i = 1; i < 2 * size; i++) {
        link_nodes(g, 2 * i, 0);
        link_nodes(g, 0, 2 * i + 1);
    }
}

static void ladder(graph *g, uint32_t size) {
    chain(g, 0, 2 * size);
    chain(g, 2 * size, 2 * size);
    for (uint32_t i = 0; i < 2 * size; i++) {
        link_nodes(g, 2 * size + i, i);
    }
}

/* Each of the last edges has one long chain before it and another after it. */
static void pairs_between_two_chains(graph *g, uint32_t size) {
    chain(g, 0, size);
    chain(g, size, size);
    for (uint32_t i = 0; i < size; i++) {
        link_nodes(g, size - 1, 3 * size + i);
        link_nodes(g, 2 * size + i, size);
    }
    for (uint32_t i = 0; i < size; i++) {
        link_nodes(g, 3 * size + i, 2 * size + i);
    }
}

typedef enum {
    AS_WRITTEN,
    REVERSED,
    SHUFFLED,
    BUILDING_ORDERS
} building_order;

static void rearrange(graph *g, building_order how) {
    uint64_t seed = 1;
    const uint32_t swaps = how == SHUFFLED ? g->edge_count : g->edge_count / 2;
    for (uint32_t i = 0; how != AS_WRITTEN && i < swaps; i++) {
        const uint32_t j = how == SHUFFLED ? harness_random(&seed, i + 1) : g->edge_count - 1 - i;
        const edge e = g->edges[i];
        g->edges[i] = g->edges[j];
        g->edges[j] = e;
    }
}

static void large_shapes_are_ordered_however_they_are_built(void **state) {
    shape_fn *const shapes[] = {one_chain, entities_around_a_hub, ladder, pairs_between_two_chains};
    const uint32_t size = harness_size(10000, 100000);
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        for (building_order how = AS_WRITTEN; how < BUILDING_ORDERS; how++) {
            graph g;
            start_graph(*state, &g, 4 * size, 6 * size);
            shapes[i](&g, size);
            rearrange(&g, how);
            for (const edge *e = g.edges; e < g.edges + g.edge_count; e++) {
                assert_ok(order(*state, &g, *e));
            }
            for (uint32_t at = 0; at < g.edge_count; at += size / 8 + 1) {
                const edge back = {g.edges[at].after, g.edges[at].before};
                assert_int_equal(order(*state, &g, back), TKW_INVALID);
            }
            check_and_free(*state, &g, 4 * size);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCENE(exactly_the_cycles_are_refused_in_random_graphs),
        IN_SCENE(large_shapes_are_ordered_however_they_are_built),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
