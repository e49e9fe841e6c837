/* Set order, passes, groups and the closing. */
#include "support/rig.h"

static void one_tick_fires_in_set_order(void **state) {
    rig *r = *state;
    const tkw_ticks ticks[] = {5, 300, 70000};
    for (size_t i = 0; i < COUNT_OF(ticks); i++) {
        SET(r, "A", .at = ticks[i]);
        SET(r, "B", .at = ticks[i]);
        SET(r, "C", .at = ticks[i]);
    }
    assert_log_at(r, 70000, "A@5 B@5 C@5 A@300 B@300 C@300 A@70000 B@70000 C@70000");
}

static void an_early_set_stays_before_a_late_one(void **state) {
    rig *r = *state;
    SET(r, "A", .at = 100);
    SET(r, "C", .at = 200000);
    rig_advance_to(r, 60);
    SET(r, "B", .at = 100);
    assert_log_at(r, 190000, "A@100 B@100");
    SET(r, "D", .at = 200000);
    rig_advance_to(r, 199999);
    SET(r, "E", .at = 200000);
    assert_log_at(r, 200000, "C@200000 D@200000 E@200000");
}

static void a_reset_takes_the_last_place(void **state) {
    rig *r = *state;
    const tkw_timer a = SET(r, "A", .delay = 1);
    SET(r, "B", .delay = 1);
    assert_ok(DO(r, RESET, .timer = a, .ticks = 1));
    SET(r, "C", .delay = 1);
    assert_log_at(r, 9, "B@1 A@1 C@1");
}

static void a_reset_moves_a_timer_either_way(void **state) {
    rig *r = *state;
    const tkw_timer a = SET(r, "A", .delay = 2);
    const tkw_timer b = SET(r, "B", .delay = 99999);
    SET(r, "C", .delay = 600);
    assert_ok(DO(r, RESET, .timer = b, .ticks = 600));
    assert_ok(DO(r, RESET, .timer = a, .ticks = 70000));
    assert_ok(DO(r, RESET, .timer = a, .ticks = 600));
    assert_log_at(r, 200000, "C@600 B@600 A@600");
}

static void a_repeat_keeps_its_place(void **state) {
    rig *r = *state;
    SET(r, "A", .period = 1);
    SET(r, "B", .period = 2);
    assert_log_at(r, 2, "A@1 A@2 B@2");
    rig_advance_to(r, 1999);
    rig_take_log(r);
    assert_log_at(r, 2000, "A@2000 B@2000");
}

static void the_last_poison_hit_lands_before_the_expiry(void **state) {
    rig *r = *state;
    SET(r, "hit", .period = 3);
    SET(r, "expiry", .at = 12);
    assert_log_at(r, 12, "hit@3 hit@6 hit@9 hit@12 expiry@12");
}

static void other_changes_keep_the_place(void **state) {
    rig *r = *state;
    rig_actor returning = {.name = "A", .returns = 9};
    const tkw_scope scope = rig_open(r, "S");
    SET_ACTOR(r, &returning, .delay = 1);
    const tkw_timer b = SET(r, "B", .delay = 4);
    const tkw_timer c = SET(r, "C", .delay = 10);
    SET(r, "D", .delay = 10, .scope = scope);
    SET(r, "E", .delay = 10);
    assert_ok(DO(r, PAUSE_SCOPE, .scope = scope));
    assert_ok(DO(r, RESUME_SCOPE, .scope = scope));
    assert_ok(DO(r, PAUSE, .timer = c));
    assert_ok(DO(r, RESUME, .timer = c));
    assert_ok(DO(r, POSTPONE, .timer = b, .ticks = 6));
    assert_log_at(r, 10, "A@1 A@10 B@10 C@10 D@10 E@10");
}

enum {
    CROWD = 5000
};

typedef struct {
    tkw_timer timers[CROWD];
    size_t called, misplaced;
} crowd;

static tkw_ticks check_turn(void *arg, const tkw_call *call) {
    crowd *c = arg;
    c->misplaced += call->tick != 900 || call->timer.id != c->timers[c->called++].id;
    return TKW_CONTINUE;
}

static void a_shuffled_crowd_fires_in_set_order(void **state) {
    rig *r = *state;
    static crowd c;
    for (size_t i = 0; i < CROWD; i++) {
        c.timers[i] = tkw_after(r->wheel, 1 + i % 800, check_turn, &c);
    }
    for (size_t step = 0; step < CROWD; step++) {
        const size_t i = step * 1237 % CROWD;
        assert_ok(tkw_postpone(r->wheel, c.timers[i], 899 - i % 800));
    }
    rig_advance_to(r, 999);
    assert_int_equal(c.called, CROWD);
    assert_int_equal(c.misplaced, 0);
}

/* A, B and C are due at 64, and A does something to B. */
static void check_meddling(rig *r, rig_step step, const char *expected) {
    CONFIGURE(r, 0);
    rig_actor a = {.name = "A", .steps = {step}, .route = r->route};
    step.scope = tkw_scope_open(r->wheel, NULL);
    rig_set_on(r->wheel, ACTING(&a, .delay = 64));
    step.timer = SET_ON(r->wheel, "B", .delay = 64, .scope = step.scope);
    SET_ON(r->wheel, "C", .delay = 64);
    a.steps[0] = step;
    assert_log_at(r, 999, expected);
    assert_ok(a.steps[0].status);
}

static void a_pass_skips_what_changed_meanwhile(void **state) {
    rig *r = *state;
    check_meddling(r, STEP(CANCEL), "A@64 C@64");
    check_meddling(r, STEP(CLOSE_SCOPE), "A@64 C@64");
    check_meddling(r, STEP(PAUSE), "A@64 C@64");
    check_meddling(r, STEP(PAUSE_SCOPE), "A@64 C@64");
    check_meddling(r, STEP(RESET, .ticks = 6), "A@64 C@64 B@70");
    check_meddling(r, STEP(RESET, .ticks = 0), "A@64 C@64 B@64");
    check_meddling(r, STEP(RESET, .ticks = 256), "A@64 C@64 B@320");
    check_meddling(r, STEP(POSTPONE, .ticks = 6), "A@64 C@64 B@70");
    check_meddling(r, STEP(POSTPONE, .ticks = 0), "A@64 B@64 C@64");
    check_meddling(r, STEP(RESUME), "A@64 B@64 C@64");
}

static void a_pass_skips_what_another_thread_ended(void **state) {
    rig *r = *state;
    r->route = FROM_THREAD;
    check_meddling(r, STEP(CANCEL), "A@64 C@64");
    check_meddling(r, STEP(CLOSE_SCOPE), "A@64 C@64");
}

static void a_batch_does_not_reach_into_the_pass(void **state) {
    rig *r = *state;
    r->route = FROM_BATCH;
    check_meddling(r, STEP(CANCEL), "A@64 B@64 C@64");
    check_meddling(r, STEP(RESET, .ticks = 6), "A@64 B@64 C@64");
}

static void what_becomes_due_again_waits_for_the_next_pass(void **state) {
    rig *r = *state;
    rig_actor a = {.name = "A"};
    SET_ACTOR(r, &a, .delay = 5);
    const tkw_timer b = SET(r, "B", .delay = 5);
    SET(r, "C", .delay = 5);
    a.steps[0] = STEP(SET_TIMER, .spec = LOGGED("D", .delay = 0));
    a.steps[1] = STEP(PAUSE, .timer = b);
    a.steps[2] = STEP(RESUME, .timer = b);
    assert_log_at(r, 9, "A@5 C@5 B@5 D@5");
}

static void a_new_timer_does_not_inherit_a_turn_with_its_storage(void **state) {
    rig *r = *state;
    rig_actor a = {.name = "A"};
    SET_ACTOR(r, &a, .delay = 5);
    a.steps[0] = STEP(CANCEL, .timer = SET(r, "B", .delay = 5));
    a.steps[1] = STEP(SET_TIMER, .spec = LOGGED("D", .delay = 0));
    SET(r, "C", .delay = 5);
    assert_log_at(r, 9, "A@5 C@5 D@5");
}

static void groups_run_in_order_and_once(void **state) {
    rig *r = *state;
    CONFIGURE(r, .groups = TKW_MAX_GROUPS);
    SET(r, "A", .delay = 1, .group = TKW_MAX_GROUPS - 1);
    SET(r, "B", .delay = 1, .group = 2);
    SET(r, "C", .delay = 1, .group = 0);
    SET(r, "D", .delay = 1, .group = 1);
    SET(r, "E", .delay = 1, .group = 2);
    assert_ok(tkw_tick_begin(r->wheel));
    assert_log(r, "");
    assert_ok(tkw_tick_through(r->wheel, 0));
    assert_log(r, "C@1");
    SET(r, "late", .delay = 0, .group = 0);
    SET(r, "F", .delay = 0, .group = 1);
    assert_ok(tkw_tick_through(r->wheel, 2));
    assert_log(r, "D@1 F@1 B@1 E@1");
    assert_ok(tkw_tick_through(r->wheel, 2));
    assert_ok(tkw_tick_through(r->wheel, 0));
    assert_log(r, "");
    assert_ok(tkw_tick_end(r->wheel));
    assert_log(r, "A@1 late@1");
}

static void the_closing_goes_by_place_alone(void **state) {
    rig *r = *state;
    CONFIGURE(r, .groups = 3);
    rig_actor a = rig_actor_on_route(r, "A", STEP(SET_TIMER, .spec = LOGGED("D", .group = 2)));
    assert_ok(tkw_tick_begin(r->wheel));
    assert_ok(tkw_tick_through(r->wheel, 2));
    SET_ACTOR(r, &a, .group = 2);
    SET(r, "B", .group = 0);
    SET(r, "C", .group = 1);
    assert_ok(tkw_tick_end(r->wheel));
    assert_log(r, "A@1 B@1 C@1 D@1");
}

typedef struct {
    uint64_t calls;
    uint32_t group;
    bool by_reset;
} echo;

static tkw_ticks ask_for_this_tick_again(void *arg, const tkw_call *call) {
    echo *e = arg;
    rig *r = call->user;
    const tkw_spec again = {.fn = ask_for_this_tick_again, .arg = e, .group = e->group};
    e->calls++;
    assert_ok(DO(r, e->by_reset ? RESET : SET_TIMER, .timer = call->timer, .spec = again));
    return TKW_CONTINUE;
}

static void check_echo(rig *r, echo *e, uint64_t calls_a_tick) {
    tkw_after(r->wheel, 1, ask_for_this_tick_again, e);
    for (uint64_t tick = 1; tick <= 3; tick++) {
        assert_ok(tkw_tick(r->wheel));
        assert_int_equal(e->calls, tick * calls_a_tick);
        assert_int_equal(rig_stats(r).carried_over, tick);
    }
    rig_advance_to(r, 5);
    assert_int_equal(e->calls, 5 * calls_a_tick);
}

static void no_callback_makes_a_tick_endless(void **state) {
    rig *r = *state;
    check_echo(r, &(echo){0}, 8);
    CONFIGURE(r, .max_passes = 1);
    check_echo(r, &(echo){0}, 1);
    CONFIGURE(r, .max_passes = 3, .groups = 2);
    check_echo(r, &(echo){0}, 3);
}

static void a_timer_that_resets_itself_makes_no_tick_endless(void **state) {
    rig *r = *state;
    check_echo(r, &(echo){.by_reset = true}, 8);
}

static void the_closing_has_its_own_passes(void **state) {
    rig *r = *state;
    CONFIGURE(r, .max_passes = 3, .groups = 2);
    echo e = {.group = 0};
    rig_set_on(r->wheel, (tkw_spec){.fn = ask_for_this_tick_again, .arg = &e, .group = 1});
    assert_ok(tkw_tick(r->wheel));
    assert_int_equal(e.calls, 1 + 3);
    assert_int_equal(rig_stats(r).carried_over, 1);
    assert_ok(tkw_tick(r->wheel));
    assert_int_equal(e.calls, 1 + 3 + 3);
}

static void a_carried_timer_keeps_its_place_and_group(void **state) {
    rig *r = *state;
    CONFIGURE(r, .max_passes = 1, .groups = 2);
    rig_actor a = {.name = "A"};
    a.steps[0] = STEP(SET_TIMER, .spec = LOGGED("carried", .group = 1, .period = 5, .at = 1));
    a.steps[1] = STEP(SET_TIMER, .spec = LOGGED("after", .group = 1, .delay = 1));
    a.steps[2] = STEP(SET_TIMER, .spec = LOGGED("first", .group = 0, .delay = 1));
    SET_ACTOR(r, &a, .delay = 1, .group = 1);
    SET(r, "before", .delay = 2, .group = 1);
    assert_log_at(r, 7, "A@1 first@2 before@2 carried@2 after@2 carried@7");
    assert_int_equal(rig_stats(r).carried_over, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EVERY_ROUTE(one_tick_fires_in_set_order),
        ON_EVERY_ROUTE(an_early_set_stays_before_a_late_one),
        ON_EVERY_ROUTE(a_reset_takes_the_last_place),
        ON_EVERY_ROUTE(a_reset_moves_a_timer_either_way),
        ON_EVERY_ROUTE(a_repeat_keeps_its_place),
        ON_EVERY_ROUTE(the_last_poison_hit_lands_before_the_expiry),
        ON_EVERY_ROUTE(other_changes_keep_the_place),
        ON_OWNER(a_shuffled_crowd_fires_in_set_order),
        ON_OWNER(a_pass_skips_what_changed_meanwhile),
        ON_OWNER(a_pass_skips_what_another_thread_ended),
        ON_OWNER(a_batch_does_not_reach_into_the_pass),
        ON_OWNER(what_becomes_due_again_waits_for_the_next_pass),
        ON_OWNER(a_new_timer_does_not_inherit_a_turn_with_its_storage),
        ON_EVERY_ROUTE(groups_run_in_order_and_once),
        ON_EVERY_ROUTE(the_closing_goes_by_place_alone),
        OUTSIDE_CALLBACKS(no_callback_makes_a_tick_endless),
        ON_OWNER(a_timer_that_resets_itself_makes_no_tick_endless),
        OUTSIDE_CALLBACKS(the_closing_has_its_own_passes),
        ON_OWNER(a_carried_timer_keeps_its_place_and_group),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
