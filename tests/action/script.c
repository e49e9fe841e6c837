#include "action/script.h"

#include "support/harness.h"

static uint32_t grow(script *tree, uint64_t *seed, uint32_t depth) {
    script_node node = {.amount = harness_random(seed, 4)};
    const uint32_t least = depth >= 3 ? NODE_ROUTINE : 0;
    const uint32_t bound = depth == 0 ? NODE_ROUTINE : NODE_KINDS;
    node.kind = (script_kind)(least + harness_random(seed, bound - least));
    if (node.kind == NODE_FOREVER && harness_random(seed, 2) == 0) {
        node.kind = NODE_PARALLEL;
    }
    if (node.kind == NODE_SEQUENCE || node.kind == NODE_PARALLEL) {
        node.child_count = harness_random(seed, 8) == 0 ? 0 : 2 + harness_random(seed, 2);
    } else if (node.kind >= NODE_ROUTINE) {
        node.child_count = 1;
    }
    for (uint32_t i = 0; i < node.child_count; i++) {
        node.children[i] = grow(tree, seed, depth - 1);
    }
    tree->nodes[tree->count] = node;
    return tree->count++;
}

void script_make(script *tree, uint64_t seed) {
    tree->count = 0;
    grow(tree, &seed, 1 + (uint32_t)(seed % 4));
}

void script_note(script_trace *trace, script_event event) {
    if (trace->count < COUNT_OF(trace->events)) {
        trace->events[trace->count] = event;
    }
    trace->count++;
}

typedef struct {
    bool has_begun;
    bool needs_tick;   /* something in it is due, and no tick was open */
    bool is_put_off;   /* and that is a step that takes no time */
    uint32_t progress; /* a child, a round, or a routine's or property's action_fixture */
    tkw_ticks began;
    float from;
} node_state;

typedef struct {
    const script *tree;
    script_trace *trace;
    tkw_ticks now;
    bool is_tick_open;
    float variables[SCRIPT_VARIABLES];
    node_state states[SCRIPT_MAX_NODES];
} interpreter;

static bool poll_node(interpreter *run, uint32_t id);

static void see(interpreter *run, script_sight sight, uint32_t id, float value) {
    script_note(run->trace, (script_event){run->now, sight, id, value});
}

static bool poll_child(interpreter *run, uint32_t id, uint32_t which) {
    const uint32_t child = run->tree->nodes[id].children[which];
    const bool is_done = poll_node(run, child);
    if (!run->is_tick_open) {
        run->states[id].needs_tick |= run->states[child].needs_tick;
        run->states[id].is_put_off |= run->states[child].is_put_off;
    }
    return is_done;
}

static bool poll_property(interpreter *run, uint32_t id, node_state *state, uint32_t ticks) {
    float *variable = &run->variables[id % SCRIPT_VARIABLES];
    if (state->progress++ == 0) {
        state->from = *variable;
        see(run, SAW_READ, id, *variable);
    }
    const tkw_ticks elapsed = run->now - state->began;
    if (elapsed > 0 || ticks == 0) {
        const float t = elapsed >= ticks ? 1 : (float)elapsed / (float)ticks;
        *variable = state->from + ((float)id - state->from) * t;
        see(run, SAW_WRITE, id, *variable);
    }
    return elapsed >= ticks;
}

static bool poll_routine(interpreter *run, uint32_t id, node_state *state, uint32_t ticks) {
    if (state->progress == 0) {
        see(run, SAW_ROUTINE_BEGIN, id, 0);
        state->began = run->now;
        state->progress = 1;
    }
    if (state->progress == 1 && run->now == state->began + ticks) {
        see(run, SAW_ROUTINE_WAKE, id, 0);
        state->progress = 2;
    }
    if (state->progress != 2 || !poll_child(run, id, 0)) {
        return false;
    }
    see(run, SAW_ROUTINE_END, id, 0);
    return true;
}

/* Branches that were due before the tick opened go first. */
static bool poll_parallel(interpreter *run, uint32_t id, node_state *state) {
    const script_node *node = &run->tree->nodes[id];
    uint32_t polled =
        state->progress; /* a bit for each branch; `progress` has those that are done */
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < node->child_count; i++) {
            if ((polled >> i & 1) == 0 &&
                (pass == 1 || run->states[node->children[i]].needs_tick)) {
                polled |= 1U << i;
                state->progress |= poll_child(run, id, i) ? 1U << i : 0;
            }
        }
    }
    return state->progress + 1 == 1U << node->child_count;
}

static bool poll_forever(interpreter *run, uint32_t id, node_state *state) {
    while (state->began <= run->now && poll_child(run, id, 0)) {
        state->began = state->began == run->now ? run->now + 1 : run->now;
    }
    if (!run->is_tick_open && state->is_put_off) {
        state->began = run->now + 1;
    }
    return false;
}

static bool poll_begun(interpreter *run, uint32_t id, node_state *state) {
    const script_node *node = &run->tree->nodes[id];
    switch (node->kind) {
    case NODE_DELAY:
        return run->now >= state->began + node->amount;
    case NODE_CALL:
        run->variables[id % SCRIPT_VARIABLES] = (float)id;
        see(run, SAW_CALL, id, 0);
        return true;
    case NODE_PROPERTY:
        return poll_property(run, id, state, node->amount);
    case NODE_ROUTINE:
        return poll_routine(run, id, state, node->amount);
    case NODE_SEQUENCE:
        while (state->progress < node->child_count && poll_child(run, id, state->progress)) {
            state->progress++;
        }
        return state->progress == node->child_count;
    case NODE_PARALLEL:
        return poll_parallel(run, id, state);
    case NODE_REPEAT:
        while (state->progress < node->amount && poll_child(run, id, 0)) {
            state->progress++;
        }
        return state->progress == node->amount;
    default:
        return poll_forever(run, id, state);
    }
}

static bool is_due_at_once(const script_node *node) {
    if (node->kind == NODE_SEQUENCE || node->kind == NODE_PARALLEL) {
        return node->child_count == 0;
    }
    return node->kind == NODE_CALL || node->kind == NODE_ROUTINE ||
           (node->kind != NODE_FOREVER && node->amount == 0);
}

static bool poll_node(interpreter *run, uint32_t id) {
    const script_node *node = &run->tree->nodes[id];
    node_state *state = &run->states[id];
    if (!state->has_begun) {
        *state = (node_state){.has_begun = true, .began = run->now};
    }
    state->is_put_off = !run->is_tick_open && is_due_at_once(node);
    state->needs_tick = state->is_put_off || (!run->is_tick_open && node->kind == NODE_PROPERTY);
    const bool is_done = !state->needs_tick && poll_begun(run, id, state);
    state->has_begun = !is_done;
    return is_done;
}

void script_interpret(const script *tree, bool starts_in_tick, script_trace *trace) {
    interpreter run = {.tree = tree, .trace = trace};
    trace->count = 0;
    for (; run.now <= SCRIPT_TICKS; run.now++) {
        run.is_tick_open = starts_in_tick || run.now > 0;
        if (poll_node(&run, tree->count - 1)) {
            see(&run, SAW_FINISH, 0, TKW_END_DONE);
            return;
        }
    }
}
