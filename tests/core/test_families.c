/* Scopes that have a parent. */
#include "support/rig.h"

typedef struct {
    tkw_scope_spec spec;
    tkw_scope scope;
} opening;

static tkw_ticks note_end(void *name, const tkw_call *call) {
    rig_note(call->user, name);
    return TKW_CONTINUE;
}

static void open_one(tkw_wheel *wheel, void *arg) {
    opening *o = arg;
    o->scope = tkw_scope_open(wheel, &o->spec);
}

static tkw_scope_spec named(const char *name, tkw_scope parent) {
    return (tkw_scope_spec){
        .on_end = name != NULL ? note_end : NULL, .arg = (void *)(uintptr_t)name, .parent = parent};
}

static tkw_scope open_child(rig *r, const char *name, tkw_scope parent) {
    opening o = {.spec = named(name, parent)};
    rig_run(r, r->route, open_one, &o);
    return o.scope;
}

static const tkw_scope no_parent = {0};

static void a_stun_freezes_the_casts_and_death_ends_the_poison_too(void **state) {
    rig *r = *state;
    const tkw_scope unit = open_child(r, "~unit", no_parent);
    const tkw_scope casts = open_child(r, "~casts", unit);
    SET(r, "poison", .period = 4, .scope = unit);
    const tkw_timer cast = SET(r, "cast", .period = 5, .scope = casts, .flags = TKW_NOTIFY_END);
    assert_ok(DO(r, PAUSE_SCOPE, .scope = casts));
    assert_log_at(r, 8, "poison@4 poison@8");
    assert_ok(DO(r, RESUME_SCOPE, .scope = casts));
    assert_log_at(r, 13, "poison@12 cast@13");
    assert_ok(DO(r, CLOSE_SCOPE, .scope = unit));
    assert_false(tkw_scope_alive(r->wheel, casts));
    assert_false(tkw_alive(r->wheel, cast));
    assert_int_equal(DO(r, CLOSE_SCOPE, .scope = casts), TKW_GONE);
    assert_int_equal(open_child(r, NULL, casts).id, 0);
    assert_log_at(r, 99, "cast:closed@13 ~casts ~unit");
}

static void a_child_runs_only_while_no_ancestor_is_paused(void **state) {
    rig *r = *state;
    const tkw_scope world = open_child(r, NULL, no_parent);
    assert_ok(DO(r, PAUSE_SCOPE, .scope = world));
    const tkw_scope unit = open_child(r, NULL, world);
    const tkw_scope casts = open_child(r, NULL, unit);
    SET(r, "A", .delay = 5, .scope = casts);
    assert_ok(DO(r, PAUSE_SCOPE, .scope = unit));
    rig_advance_to(r, 10);
    assert_ok(DO(r, RESUME_SCOPE, .scope = world));
    rig_advance_to(r, 20);
    assert_int_equal(tkw_scope_resume(r->wheel, casts), TKW_INVALID);
    assert_ok(DO(r, RESUME_SCOPE, .scope = unit));
    assert_log_at(r, 99, "A@25");
}

static void children_end_first_in_the_order_of_opening(void **state) {
    rig *r = *state;
    for (int destroying = 0; destroying < 2; destroying++) {
        const tkw_scope root = open_child(r, "root", no_parent);
        const tkw_scope a = open_child(r, "a", root);
        const tkw_scope gone = open_child(r, "gone", root);
        const tkw_scope b = open_child(r, "b", root);
        open_child(r, "b1", b);
        open_child(r, "a1", open_child(r, NULL, a));
        assert_ok(DO(r, CLOSE_SCOPE, .scope = gone));
        assert_ok(tkw_sync(r->wheel));
        if (destroying) {
            rig_destroy(r);
        } else {
            assert_ok(DO(r, CLOSE_SCOPE, .scope = root));
            assert_ok(tkw_advance(r->wheel, 1));
        }
        assert_log(r, "gone a1 a b1 b root");
    }
}

static void batches_order_their_children_by_key(void **state) {
    rig *r = *state;
    const tkw_scope root = open_child(r, NULL, no_parent);
    const char *const names[] = {"c", "a", "b"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        tkw_wheel *batch = tkw_batch_begin(r->wheel, (uint64_t)names[i][0]);
        const tkw_scope_spec spec = named(names[i], root);
        assert_true(tkw_scope_alive(r->wheel, tkw_scope_open(batch, &spec)));
        assert_ok(tkw_batch_submit(batch));
    }
    assert_ok(tkw_sync(r->wheel));
    assert_ok(tkw_scope_close(r->wheel, root));
    assert_log_at(r, 1, "a b c");
}

/* Opens two children in each of four batches, whose keys are not in the order of their calls. */
static void open_in_batches(rig *r, tkw_scope parent) {
    const char *const names[][2] = {{"c1", "c2"}, {"a1", "a2"}, {"d1", "d2"}, {"b1", "b2"}};
    tkw_wheel *batches[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        batches[i] = tkw_batch_begin(r->wheel, (uint64_t)names[i][0][0] << 32);
    }
    for (size_t i = 0; i < 2 * COUNT_OF(names); i++) {
        const tkw_scope_spec spec = named(names[i % COUNT_OF(names)][i / COUNT_OF(names)], parent);
        assert_int_not_equal(tkw_scope_open(batches[i % COUNT_OF(names)], &spec).id, 0);
    }
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_ok(tkw_batch_submit(batches[i]));
    }
}

static void a_batch_that_closes_a_parent_ends_other_batches_children_by_key(void **state) {
    rig *r = *state;
    for (uint64_t closer = 'a' - 1; closer <= 'd'; closer++) {
        const tkw_scope root = open_child(r, "root", no_parent);
        open_in_batches(r, root);
        tkw_wheel *batch = tkw_batch_begin(r->wheel, closer << 32 | 1);
        assert_ok(tkw_scope_close(batch, root));
        assert_ok(tkw_batch_submit(batch));
        assert_ok(tkw_sync(r->wheel));
        assert_log(r, "a1 a2 b1 b2 c1 c2 d1 d2 root");
    }
}

static void a_close_before_the_intake_ends_the_batches_children_last_and_by_key(void **state) {
    rig *r = *state;
    const tkw_scope root = open_child(r, "root", no_parent);
    const tkw_scope unit = open_child(r, "unit", root);
    open_in_batches(r, unit);
    open_child(r, "plain", unit);
    assert_ok(DO(r, CLOSE_SCOPE, .scope = root));
    assert_log_at(r, 1, "plain a1 a2 b1 b2 c1 c2 d1 d2 unit root");
}

static void a_close_tells_of_a_call_in_any_descendant(void **state) {
    rig *r = *state;
    const tkw_scope root = tkw_scope_open(r->wheel, NULL);
    const tkw_scope leaf = open_child(r, NULL, open_child(r, NULL, root));
    rig_actor a = {.name = "A", .route = r->route};
    a.steps[0] = a.steps[1] = STEP(CLOSE_SCOPE, .scope = root);
    SET_ACTOR(r, &a, .period = 1, .scope = leaf);
    SET(r, "B", .period = 1, .scope = leaf);
    assert_log_at(r, 9, "A@1");
    assert_int_equal(a.steps[0].status, TKW_RUNNING);
    assert_int_equal(a.steps[1].status, TKW_RUNNING);
}

static void any_depth_pauses_slows_and_ends(void **state) {
    rig *r = *state;
    const tkw_scope root = open_child(r, "root", no_parent);
    tkw_scope leaf = root;
    for (int depth = 0; depth < 200000; depth++) {
        leaf = open_child(r, NULL, leaf);
    }
    SET(r, "A", .period = 2, .scope = leaf);
    assert_ok(tkw_scope_set_rate(r->wheel, root, (tkw_rate){1, 3}));
    assert_ok(tkw_scope_pause(r->wheel, root));
    assert_log_at(r, 10, "");
    assert_ok(tkw_scope_resume(r->wheel, root));
    assert_log_at(r, 20, "A@16");
    assert_ok(tkw_scope_close(r->wheel, root));
    assert_log_at(r, 99, "root");
}

static void linked_scopes_fill_and_recover(void **state) {
    rig *r = *state;
    CONFIGURE(r, .max_linked_scopes = 3);
    for (int round = 0; round < 3; round++) {
        const tkw_scope root = tkw_scope_open(r->wheel, NULL);
        const tkw_scope plain = tkw_scope_open(r->wheel, NULL);
        const tkw_scope child = open_child(r, NULL, root);
        assert_ok(tkw_sync(r->wheel));
        assert_int_equal(open_child(r, NULL, plain).id, 0);
        assert_int_not_equal(open_child(r, NULL, child).id, 0);
        assert_int_equal(open_child(r, NULL, root).id, 0);
        assert_int_equal(tkw_scope_set_rate(r->wheel, plain, (tkw_rate){1, 2}), TKW_FULL);
        assert_ok(DO(r, CLOSE_SCOPE, .scope = root));
        assert_ok(tkw_advance(r->wheel, 2));
    }
    assert_int_equal(rig_stats(r).refused, 9);
}

static void open_seven_children(tkw_wheel *wheel, void *arg) {
    opening *o = arg;
    for (int i = 0; i < 7; i++) {
        open_one(wheel, o);
    }
}

static void children_that_wait_in_the_queue_take_one_linked_scope_each(void **state) {
    rig *r = *state;
    CONFIGURE(r, .max_linked_scopes = 8);
    opening o = {.spec = named("child", tkw_scope_open(r->wheel, NULL))};
    rig_run(r, r->route, open_seven_children, &o);
    assert_int_equal(rig_stats(r).refused, 0);
    assert_ok(tkw_scope_close(r->wheel, o.spec.parent));
    assert_log_at(r, 1, "child child child child child child child");
}

static void a_batch_with_no_room_for_a_command_opens_no_child(void **state) {
    rig *r = *state;
    CONFIGURE(r, .max_commands = 4);
    const tkw_scope root = tkw_scope_open(r->wheel, NULL);
    tkw_wheel *batch = tkw_batch_begin(r->wheel, 0);
    while (tkw_scope_pause(batch, root) == TKW_OK) {
    }
    const tkw_scope_spec spec = named("child", root);
    assert_int_equal(tkw_scope_open(batch, &spec).id, 0);
    assert_ok(tkw_batch_submit(batch));
    assert_ok(tkw_scope_close(r->wheel, root));
    assert_log_at(r, 1, "");
}

static void a_made_up_parent_is_refused(void **state) {
    rig *r = *state;
    assert_int_equal(open_child(r, NULL, (tkw_scope){UINT64_MAX}).id, 0);
    assert_int_equal(open_child(r, NULL, (tkw_scope){1}).id, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EVERY_ROUTE(a_stun_freezes_the_casts_and_death_ends_the_poison_too),
        ON_EVERY_ROUTE(a_child_runs_only_while_no_ancestor_is_paused),
        OUTSIDE_CALLBACKS(children_end_first_in_the_order_of_opening),
        ON_OWNER(batches_order_their_children_by_key),
        ON_OWNER(a_batch_that_closes_a_parent_ends_other_batches_children_by_key),
        ON_OWNER(a_close_before_the_intake_ends_the_batches_children_last_and_by_key),
        ON_OWNER(a_close_tells_of_a_call_in_any_descendant),
        {"a_close_tells_of_a_call_in_any_descendant from a thread",
         a_close_tells_of_a_call_in_any_descendant, rig_setup_thread, rig_teardown, NULL},
        ON_OWNER(any_depth_pauses_slows_and_ends),
        ON_EVERY_ROUTE(linked_scopes_fill_and_recover),
        ON_EVERY_ROUTE(children_that_wait_in_the_queue_take_one_linked_scope_each),
        ON_OWNER(a_batch_with_no_room_for_a_command_opens_no_child),
        ON_EVERY_ROUTE(a_made_up_parent_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
