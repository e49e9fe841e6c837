/* Seeded random trees against the interpreter. Each tree runs undisturbed, and then once for every
 * way to pause or cancel it: between any two ticks, and from any one of its callbacks.
 *
 * TICKWHEEL_TREES=N in the environment runs more seeds. */
#include "action/fixture.h"
#include "action/script.h"

#include <math.h>
#include <stdlib.h>

enum {
    PAUSE_TICKS = 3,
    DEFAULT_TREES = HARNESS_SANITIZED ? 80 : 600
};

typedef struct {
    enum {
        UNDISTURBED,
        PAUSED,
        ENDED
    } how;
    bool by_scope;
    bool in_callback;
    uint32_t point; /* in this event of the trace, or after this tick */
} disturbance;

typedef struct {
    struct performance *show;
    uint32_t id;
} role;

typedef struct performance {
    action_fixture *fixture;
    const script *tree;
    bool starts_in_tick;
    disturbance plan;
    tkw_action action;
    tkw_scope scope;
    tkw_ticks start;
    tkw_ticks resume_after; /* or TKW_NEVER */
    tkw_ticks last_tick;
    float variables[SCRIPT_VARIABLES];
    role roles[SCRIPT_MAX_NODES];
    script_trace trace;
} performance;

static tkw_ticks clock_of(const performance *show) {
    return tkw_now(show->fixture->wheel) - show->start;
}

static void disturb(performance *show) {
    action_fixture *f = show->fixture;
    if (show->plan.how == PAUSED) {
        show->resume_after = clock_of(show) + PAUSE_TICKS;
        assert_ok(show->plan.by_scope ? tkw_scope_pause(f->wheel, show->scope)
                                      : tkw_action_pause(f->actions, show->action));
    } else if (show->plan.how == ENDED) {
        assert_int_equal(show->plan.by_scope ? tkw_scope_close(f->wheel, show->scope)
                                             : tkw_action_cancel(f->actions, show->action),
                         show->plan.in_callback ? TKW_RUNNING : TKW_OK);
    }
}

static void see(const role *own, script_sight sight, float value) {
    performance *show = own->show;
    script_note(&show->trace, (script_event){clock_of(show), sight, own->id, value});
    if (show->plan.in_callback && show->plan.point + 1 == show->trace.count) {
        disturb(show);
    }
}

static float *variable_of(const role *own) {
    return &own->show->variables[own->id % SCRIPT_VARIABLES];
}

static void on_call(void *arg, const tkw_action_event *event) {
    (void)event;
    *variable_of(arg) = (float)((role *)arg)->id;
    see(arg, SAW_CALL, 0);
}

static void on_read(void *arg, float *values) {
    values[0] = *variable_of(arg);
    see(arg, SAW_READ, values[0]);
}

static void on_write(void *arg, const float *values) {
    *variable_of(arg) = values[0];
    see(arg, SAW_WRITE, values[0]);
}

static void on_finish(void *arg, const tkw_action_event *event) {
    see(arg, SAW_FINISH, (float)event->ended);
}

static tkw_action build(performance *show, uint32_t id);

static tkw_yield on_resume(void *arg, tkw_routine *routine) {
    const role *own = arg;
    const script_node *node = &own->show->tree->nodes[own->id];
    if (routine->event.ended != TKW_END_NONE) {
        see(own, SAW_ROUTINE_CUT, (float)routine->event.ended);
    }
    TKW_ROUTINE_BEGIN(routine);
    see(own, SAW_ROUTINE_BEGIN, 0);
    TKW_WAIT(routine, node->amount);
    see(own, SAW_ROUTINE_WAKE, 0);
    TKW_AWAIT(routine, build(own->show, node->children[0]));
    see(own, SAW_ROUTINE_END, 0);
    TKW_ROUTINE_END(routine);
}

static tkw_action build(performance *show, uint32_t id) {
    const action_fixture *f = show->fixture;
    const script_node *node = &show->tree->nodes[id];
    role *own = &show->roles[id];
    *own = (role){show, id};
    tkw_action children[SCRIPT_MAX_CHILDREN] = {{0}};
    for (uint32_t i = 0; i < node->child_count && node->kind != NODE_ROUTINE; i++) {
        children[i] = build(show, node->children[i]);
    }
    const tkw_property_spec property = {
        .get = on_read, .set = on_write, .to = {(float)id}, .ticks = node->amount, .arg = own};
    switch (node->kind) {
    case NODE_DELAY:
        return WAIT(node->amount);
    case NODE_CALL:
        return tkw_action_call(f->actions, on_call, own);
    case NODE_PROPERTY:
        return tkw_action_property(f->actions, &property);
    case NODE_ROUTINE:
        return ROUTINE(on_resume, own);
    case NODE_SEQUENCE:
        return tkw_action_sequence(f->actions, children, node->child_count);
    case NODE_PARALLEL:
        return tkw_action_parallel(f->actions, children, node->child_count);
    case NODE_REPEAT:
        return REPEAT(node->amount, children[0]);
    default:
        return FOREVER(children[0]);
    }
}

/* Runs the tree up to `last_tick`, and then cancels what is left of it. */
static void perform(performance *show) {
    const action_fixture *f = show->fixture;
    role finisher = {show, 0};
    show->resume_after = TKW_NEVER;
    show->trace.count = 0;
    show->variables[0] = show->variables[1] = 0;
    show->scope = tkw_scope_open(f->wheel, NULL);
    show->action = build(show, show->tree->count - 1);
    assert_ok(show->starts_in_tick ? tkw_tick_begin(f->wheel) : TKW_OK);
    show->start = tkw_now(f->wheel);
    const tkw_action_spec spec = {.on_finish = on_finish, .arg = &finisher, .scope = show->scope};
    assert_ok(tkw_action_start(f->actions, show->action, &spec));
    assert_ok(show->starts_in_tick ? tkw_tick_end(f->wheel) : TKW_OK);
    while (clock_of(show) < show->last_tick) {
        if (!show->plan.in_callback && show->plan.point == clock_of(show)) {
            disturb(show);
        }
        if (show->resume_after == clock_of(show)) {
            assert_ok(show->plan.by_scope ? tkw_scope_resume(f->wheel, show->scope)
                                          : tkw_action_resume(f->actions, show->action));
        }
        assert_ok(tkw_tick(f->wheel));
    }
    tkw_action_cancel(f->actions, show->action);
    tkw_scope_close(f->wheel, show->scope);
    assert_ok(tkw_sync(f->wheel));
}

static void cut_short(script_trace *trace, tkw_ticks tick, tkw_end cause) {
    bool is_waiting[SCRIPT_MAX_NODES] = {0};
    for (uint32_t i = 0; i < trace->count; i++) {
        const script_event *event = &trace->events[i];
        if (event->sight == SAW_FINISH) {
            return;
        }
        is_waiting[event->node] =
            event->sight == SAW_ROUTINE_BEGIN || event->sight == SAW_ROUTINE_WAKE;
    }
    for (uint32_t id = 0; id < SCRIPT_MAX_NODES; id++) {
        if (is_waiting[id]) {
            script_note(trace, (script_event){tick, SAW_ROUTINE_CUT, id, (float)cause});
        }
    }
    script_note(trace, (script_event){tick, SAW_FINISH, 0, (float)cause});
}

/* A cancel cuts the undisturbed trace off, and a pause shifts the rest of it. Gives the last tick.
 */
static tkw_ticks predict(script_trace *trace, disturbance plan) {
    const tkw_ticks tick = plan.in_callback ? trace->events[plan.point].tick : plan.point;
    uint32_t before = plan.in_callback ? plan.point + 1 : 0;
    while (!plan.in_callback && before < trace->count && trace->events[before].tick <= tick) {
        before++;
    }
    tkw_ticks shift = 0;
    if (plan.how == ENDED) {
        trace->count = before;
        cut_short(trace, tick, plan.by_scope ? TKW_END_SCOPE_CLOSED : TKW_END_CANCELLED);
    } else if (plan.how == PAUSED) {
        const bool splits_a_tick = before < trace->count && trace->events[before].tick == tick;
        shift = PAUSE_TICKS + (splits_a_tick ? 1 : 0);
        for (uint32_t i = before; i < trace->count; i++) {
            trace->events[i].tick += shift;
        }
    }
    cut_short(trace, SCRIPT_TICKS + shift, TKW_END_CANCELLED);
    return SCRIPT_TICKS + shift;
}

static bool are_alike(const script_event *one, const script_event *other) {
    return one->tick == other->tick && one->sight == other->sight && one->node == other->node &&
           fabsf(one->value - other->value) < 1e-3F;
}

static void print_event(const char *whose, const script_trace *trace, uint32_t index) {
    if (index < trace->count) {
        const script_event *event = &trace->events[index];
        print_error("%s: tick %llu, sight %d, node %u, value %g\n", whose,
                    (unsigned long long)event->tick, (int)event->sight, event->node,
                    (double)event->value);
    }
}

static void check(performance *show, const script_trace *undisturbed, disturbance plan,
                  uint64_t seed) {
    script_trace expected = *undisturbed;
    show->plan = plan;
    show->last_tick = predict(&expected, plan);
    perform(show);
    for (uint32_t i = 0; i < expected.count || i < show->trace.count; i++) {
        if (i >= expected.count || i >= show->trace.count ||
            !are_alike(&expected.events[i], &show->trace.events[i])) {
            print_event("expected", &expected, i);
            print_event("actual", &show->trace, i);
            fail_msg(
                "seed %llu, event %u; in tick %d, how %d, by scope %d, in callback %d, point %u",
                (unsigned long long)seed, i, show->starts_in_tick, (int)plan.how, plan.by_scope,
                plan.in_callback, plan.point);
        }
    }
}

/* Gives the number of runs, or 0 for a tree too busy to try at every point. */
static uint32_t check_tree(action_fixture *f, uint64_t seed, bool starts_in_tick) {
    script tree;
    script_trace trace;
    script_make(&tree, seed);
    script_interpret(&tree, starts_in_tick, &trace);
    if (trace.count > SCRIPT_MAX_EVENTS) {
        return 0;
    }
    performance show = {.fixture = f, .tree = &tree, .starts_in_tick = starts_in_tick};
    check(&show, &trace, (disturbance){.how = UNDISTURBED}, seed);
    const bool ends = trace.count > 0 && trace.events[trace.count - 1].sight == SAW_FINISH;
    const uint32_t ticks = ends ? (uint32_t)trace.events[trace.count - 1].tick : SCRIPT_TICKS;
    const uint32_t callbacks = trace.count - (ends ? 1 : 0);
    for (uint32_t point = 0; point < ticks + callbacks; point++) {
        const bool in_callback = point >= ticks;
        const uint32_t where = in_callback ? point - ticks : point;
        const bool by_scope = (point + seed) % 2 == 0;
        check(&show, &trace, (disturbance){PAUSED, by_scope, in_callback, where}, seed);
        check(&show, &trace, (disturbance){ENDED, !by_scope, in_callback, where}, seed);
    }
    return 1 + 2 * (ticks + callbacks);
}

static void random_trees_match_the_interpreter(void **state) {
    const char *asked = getenv("TICKWHEEL_TREES");
    const uint64_t trees = asked != NULL ? strtoull(asked, NULL, 10) : DEFAULT_TREES;
    uint64_t runs = 0;
    for (uint64_t seed = 0; seed < trees; seed++) {
        runs += check_tree(*state, seed, true) + check_tree(*state, seed, false);
    }
    print_message("%llu trees, %llu runs\n", (unsigned long long)trees, (unsigned long long)runs);
    assert_true(runs > 10 * trees);
}

int main(void) {
    const struct CMUnitTest tests[] = {ACTION_TEST(random_trees_match_the_interpreter)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
