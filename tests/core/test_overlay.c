/* What a debug overlay can learn of timers and scopes. */
#include "support/rig.h"

static const tkw_scope no_parent = {0};

static void a_query_tells_the_callback_group_flags_scope_and_own_pause(void **state) {
    rig *r = *state;
    CONFIGURE(r, .groups = 3);
    const tkw_scope unit = tkw_scope_open(r->wheel, NULL);
    const uint32_t lasting = TKW_NOTIFY_END | TKW_ONCE_PER_ADVANCE;
    const tkw_timer timer = SET(r, "A", .period = 4, .group = 2, .scope = unit,
                                .flags = lasting | TKW_START_NOW | TKW_START_PAUSED);
    const tkw_info info = rig_info(r, timer);
    assert_true(info.fn == rig_log_call);
    assert_int_equal(info.group, 2);
    assert_int_equal(info.flags, lasting);
    assert_int_equal(info.scope.id, unit.id);
    assert_int_equal(info.layer, TKW_LAYER_NONE);
    assert_true(info.own_pause);
    assert_ok(DO(r, PAUSE_SCOPE, .scope = unit));
    assert_ok(DO(r, RESUME, .timer = timer));
    assert_true(rig_info(r, timer).paused);
    assert_false(rig_info(r, timer).own_pause);
    assert_int_equal(rig_info(r, SET(r, "B", .delay = 1)).scope.id, 0);
}

static tkw_scope_info scope_info(rig *r, tkw_scope scope) {
    tkw_scope_info info = {0};
    assert_ok(tkw_scope_query(r->wheel, scope, &info));
    return info;
}

static void a_scope_tells_its_own_state_and_whether_an_ancestor_holds_it(void **state) {
    rig *r = *state;
    const tkw_scope unit = rig_open(r, "unit");
    const tkw_scope casts =
        tkw_scope_open(r->wheel, &(tkw_scope_spec){.arg = r, .parent = unit, .rate = {6, 4}});
    for (int i = 0; i < 9; i++) {
        SET(r, "A", .delay = 5, .scope = casts);
    }
    assert_ok(DO(r, CANCEL, .timer = SET(r, "B", .delay = 5, .scope = casts)));
    assert_ok(DO(r, PAUSE_SCOPE, .scope = unit));
    assert_ok(DO(r, PAUSE_SCOPE, .scope = unit));
    const tkw_scope_info parent = scope_info(r, unit);
    assert_true(parent.on_end == rig_log_call && parent.paused);
    assert_string_equal(parent.arg, "unit");
    assert_int_equal(parent.parent.id, 0);
    assert_int_equal(parent.pauses, 2);
    assert_int_equal(parent.timers, 0);
    const tkw_scope_info child = scope_info(r, casts);
    assert_true(child.on_end == NULL && child.arg == NULL && child.paused);
    assert_int_equal(child.parent.id, unit.id);
    assert_int_equal(child.rate.numerator, 3);
    assert_int_equal(child.rate.denominator, 2);
    assert_int_equal(child.pauses, 0);
    assert_int_equal(child.timers, 9);
}

typedef struct {
    tkw_wheel *wheel;
    uint32_t seen;
    uint32_t most;
    tkw_scope to_close;
    tkw_status refusals[2];
} scope_census;

static bool count_scope(void *arg, tkw_scope scope, const tkw_scope_info *info) {
    (void)info;
    scope_census *census = arg;
    assert_true(tkw_scope_alive(census->wheel, scope));
    census->refusals[0] = tkw_tick(census->wheel);
    census->refusals[1] = tkw_visit_scopes(census->wheel, count_scope, census);
    (void)tkw_scope_close(census->wheel, census->to_close);
    return ++census->seen != census->most;
}

static uint32_t scopes_seen(rig *r, uint32_t most, tkw_scope to_close) {
    scope_census census = {.wheel = r->wheel, .most = most, .to_close = to_close};
    assert_ok(tkw_visit_scopes(r->wheel, count_scope, &census));
    assert_true(census.seen == 0 ||
                (census.refusals[0] == TKW_BUSY && census.refusals[1] == TKW_BUSY));
    return census.seen;
}

static void a_scope_visit_meets_the_open_ones_until_it_is_stopped(void **state) {
    rig *r = *state;
    const tkw_scope root = tkw_scope_open(r->wheel, NULL);
    tkw_scope child = {0};
    for (int i = 0; i < 5; i++) {
        child = tkw_scope_open(r->wheel, &(tkw_scope_spec){.parent = root});
    }
    assert_ok(DO(r, CLOSE_SCOPE, .scope = child));
    assert_int_equal(scopes_seen(r, 0, no_parent), 5);
    assert_int_equal(scopes_seen(r, 2, no_parent), 2);
    assert_int_equal(scopes_seen(r, 0, root), 1);
    assert_int_equal(scopes_seen(r, 0, no_parent), 0);
}

static void ask_about_scopes(tkw_wheel *wheel, void *statuses) {
    tkw_scope_info info;
    ((tkw_status *)statuses)[0] = tkw_scope_query(wheel, no_parent, &info);
    ((tkw_status *)statuses)[1] = tkw_visit_scopes(wheel, count_scope, NULL);
}

static void questions_about_scopes_refuse_bad_input(void **state) {
    rig *r = *state;
    tkw_status statuses[2];
    rig_run(r, FROM_THREAD, ask_about_scopes, statuses);
    assert_true(statuses[0] == TKW_NOT_OWNER && statuses[1] == TKW_NOT_OWNER);
    rig_run(r, FROM_BATCH, ask_about_scopes, statuses);
    assert_true(statuses[0] == TKW_INVALID && statuses[1] == TKW_INVALID);
    ask_about_scopes(NULL, statuses);
    assert_true(statuses[0] == TKW_INVALID && statuses[1] == TKW_INVALID);
    tkw_scope_info info;
    assert_int_equal(tkw_scope_query(r->wheel, no_parent, &info), TKW_GONE);
    assert_int_equal(tkw_scope_query(r->wheel, (tkw_scope){UINT64_MAX}, &info), TKW_GONE);
    assert_int_equal(tkw_scope_query(r->wheel, tkw_scope_open(r->wheel, NULL), NULL), TKW_INVALID);
    assert_int_equal(tkw_visit_scopes(r->wheel, NULL, NULL), TKW_INVALID);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EVERY_ROUTE(a_query_tells_the_callback_group_flags_scope_and_own_pause),
        ON_EVERY_ROUTE(a_scope_tells_its_own_state_and_whether_an_ancestor_holds_it),
        ON_EVERY_ROUTE(a_scope_visit_meets_the_open_ones_until_it_is_stopped),
        ON_OWNER(questions_about_scopes_refuse_bad_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
