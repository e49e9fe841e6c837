/* Export, import and drop. */
#include "state/letters.h"

static tkw_scope open_child(rig *r, void *name, tkw_scope parent, tkw_rate rate) {
    const tkw_scope scope = tkw_scope_open(
        r->wheel,
        &(tkw_scope_spec){.on_end = rig_log_call, .arg = name, .parent = parent, .rate = rate});
    assert_int_not_equal(scope.id, 0);
    return scope;
}

/* Gives the scope's new handle. */
static tkw_scope copy_to(rig *from, tkw_scope scope, rig *to) {
    saved data = saved_scope(from->wheel, scope, letters());
    tkw_arrivals *const arrivals = letters_import(to, data);
    const tkw_scope arrived = tkw_arrived_scope(arrivals, scope);
    tkw_arrivals_destroy(arrivals);
    saved_free(&data);
    return arrived;
}

static void timers_keep_their_ticks_and_order_and_come_last(void **state) {
    rig *r = *state;
    rig *there = OTHER_RIG(.max_timers = 64, .start = 1000, .groups = 2);
    CONFIGURE(r, .max_timers = 64, .groups = 2);
    const tkw_scope unit = rig_open(r, "S");
    const tkw_timer a = SET(r, "A", .delay = 9, .scope = unit);
    SET(r, "G", .delay = 9, .group = 1, .scope = unit);
    SET(r, "B", .delay = 9, .period = 2, .count = 2, .scope = unit, .flags = TKW_NOTIFY_END);
    SET(r, "X", .delay = 9);
    assert_ok(DO(r, RESET, .timer = a, .ticks = 9));
    rig_advance_to(r, 4);
    SET(there, "T", .delay = 5);
    const uint64_t hash = saved_hash(r->wheel, letters());
    const tkw_scope arrived = copy_to(r, unit, there);
    assert_int_equal(saved_hash(r->wheel, letters()), hash);
    SET(there, "U", .delay = 5);
    assert_log_at(there, 1020, "T@1005 B@1005 A@1005 U@1005 G@1005 B@1007 B:done@1007");
    assert_ok(tkw_scope_close(there->wheel, arrived));
    assert_log_at(there, 1021, "~S:closed@1020");
    assert_log_at(r, 9, "B@9 X@9 A@9 G@9");
    letters_end_rig(there);
}

static void arrivals_map_what_travelled_and_nothing_else(void **state) {
    rig *r = *state;
    const tkw_scope unit = rig_open(r, "S");
    const tkw_scope child = open_child(r, "C", unit, (tkw_rate){0, 0});
    const tkw_scope other = rig_open(r, "O");
    const tkw_timer inside = SET(r, "A", .delay = 5, .scope = child);
    const tkw_timer outside = SET(r, "B", .delay = 5, .scope = other);
    saved data = saved_scope(r->wheel, unit, letters());
    tkw_arrivals *const arrivals = letters_import(r, data);
    const tkw_timer twin = tkw_arrived_timer(arrivals, inside);
    assert_int_not_equal(twin.id, inside.id);
    assert_int_equal(rig_info(r, twin).scope.id, tkw_arrived_scope(arrivals, child).id);
    tkw_scope_info info;
    assert_ok(tkw_scope_query(r->wheel, tkw_arrived_scope(arrivals, child), &info));
    assert_int_equal(info.parent.id, tkw_arrived_scope(arrivals, unit).id);
    assert_int_equal(tkw_arrived_timer(arrivals, outside).id, 0);
    assert_int_equal(tkw_arrived_timer(arrivals, (tkw_timer){unit.id}).id, 0);
    assert_int_equal(tkw_arrived_timer(arrivals, (tkw_timer){0}).id, 0);
    assert_int_equal(tkw_arrived_scope(arrivals, other).id, 0);
    assert_int_equal(tkw_arrived_scope(NULL, unit).id, 0);
    assert_ok(tkw_scope_import(r->wheel, letters(), data.bytes, data.size, NULL, NULL));
    assert_log_at(r, 5, "A@5 B@5 A@5 A@5");
    tkw_arrivals_destroy(arrivals);
    tkw_arrivals_destroy(NULL);
    saved_free(&data);
}

static void a_unit_stunned_on_its_due_tick_attacks_when_unstunned_on_both_sides(void **state) {
    rig *r = *state;
    rig *there = OTHER_RIG(.max_timers = 64);
    const tkw_scope unit = rig_open(r, "S");
    SET(r, "A", .period = 10, .scope = unit);
    rig_advance_to(r, 9);
    assert_ok(tkw_tick_begin(r->wheel));
    assert_ok(tkw_scope_pause(r->wheel, unit));
    assert_ok(tkw_tick_end(r->wheel));
    rig_advance_to(there, 10);
    const tkw_scope copies[] = {unit, copy_to(r, unit, there)};
    rig *const sides[] = {r, there};
    for (size_t i = 0; i < 2; i++) {
        assert_log_at(sides[i], 14, "");
        assert_ok(tkw_tick_begin(sides[i]->wheel));
        assert_ok(tkw_scope_resume(sides[i]->wheel, copies[i]));
        assert_ok(tkw_tick_end(sides[i]->wheel));
        assert_log_at(sides[i], 25, "A@15 A@25");
    }
    letters_end_rig(there);
}

static void own_pauses_and_nested_pauses_travel(void **state) {
    rig *r = *state;
    rig *there = OTHER_RIG(.max_timers = 64);
    const tkw_scope unit = rig_open(r, "S");
    const tkw_timer paused = SET(r, "P", .delay = 3, .scope = unit);
    SET(r, "H", .delay = 2, .scope = unit);
    assert_ok(DO(r, PAUSE, .timer = paused));
    assert_ok(DO(r, PAUSE_SCOPE, .scope = unit));
    assert_ok(DO(r, PAUSE_SCOPE, .scope = unit));
    saved data = saved_scope(r->wheel, unit, letters());
    tkw_arrivals *const arrivals = letters_import(there, data);
    assert_ok(tkw_scope_resume(there->wheel, tkw_arrived_scope(arrivals, unit)));
    assert_log_at(there, 10, "");
    assert_ok(tkw_scope_resume(there->wheel, tkw_arrived_scope(arrivals, unit)));
    assert_log_at(there, 20, "H@12");
    assert_ok(tkw_resume(there->wheel, tkw_arrived_timer(arrivals, paused)));
    assert_log_at(there, 30, "P@23");
    tkw_arrivals_destroy(arrivals);
    saved_free(&data);
    letters_end_rig(there);
}

static void rates_travel_to_the_fraction_of_a_tick(void **state) {
    rig *r = *state;
    const tkw_scope unit = open_child(r, "S", (tkw_scope){0}, (tkw_rate){3, 7});
    const tkw_scope casts = open_child(r, "C", unit, (tkw_rate){19, 17});
    SET(r, "A", .period = 2, .scope = unit);
    SET(r, "B", .period = 3, .scope = casts);
    rig_advance_to(r, 11);
    (void)rig_take_log(r);
    rig *there = OTHER_RIG(.max_timers = 64, .start = 11);
    (void)copy_to(r, unit, there);
    rig_advance_to(r, 200);
    assert_log_at(there, 200, rig_take_log(r));
    letters_end_rig(there);
}

static void a_child_leaves_its_parents_pause_and_rate_behind(void **state) {
    rig *r = *state;
    rig *there = OTHER_RIG(.max_timers = 64);
    const tkw_scope room = open_child(r, "R", (tkw_scope){0}, (tkw_rate){1, 19});
    const tkw_scope unit = open_child(r, "S", room, (tkw_rate){1, 2});
    SET(r, "A", .delay = 10, .scope = unit);
    rig_advance_to(r, 57); /* one and a half of its ticks */
    (void)copy_to(r, unit, there);
    assert_log_at(there, 20, "A@17");
    assert_ok(tkw_scope_pause(r->wheel, room));
    (void)copy_to(r, unit, there);
    assert_log_at(there, 40, "A@37");
    letters_end_rig(there);
}

static tkw_ticks read_tick(void *tick) {
    return *(const tkw_ticks *)tick;
}

static void ticks_remaining_count_from_each_wheels_clock(void **state) {
    rig *r = *state;
    tkw_ticks clocks[2] = {0, 500};
    CONFIGURE(r, .max_timers = 64, .clock = read_tick, .hook_arg = &clocks[0]);
    rig *there = OTHER_RIG(.max_timers = 64, .clock = read_tick, .hook_arg = &clocks[1]);
    const tkw_scope unit = tkw_scope_open(r->wheel, NULL);
    SET(r, "A", .delay = 100, .scope = unit);
    SET(r, "L", .delay = 10, .scope = unit);
    clocks[0] = 60;
    (void)copy_to(r, unit, there);
    assert_log_at(there, 600, "L@500 A@541"); /* as after a pause */
    letters_end_rig(there);
    CONFIGURE(r, .max_timers = 64);
}

static void waiting_notices_stay_behind_and_are_still_given(void **state) {
    rig *r = *state;
    rig *there = OTHER_RIG(.max_timers = 64);
    const tkw_scope unit = rig_open(r, "S");
    const tkw_timer ended = SET(r, "N", .delay = 5, .scope = unit, .flags = TKW_NOTIFY_END);
    assert_ok(tkw_scope_close(r->wheel, open_child(r, "C", unit, (tkw_rate){0, 0})));
    assert_ok(tkw_cancel(r->wheel, ended));
    (void)copy_to(r, unit, there);
    assert_ok(tkw_scope_drop(r->wheel, unit));
    assert_log_at(there, 9, "");
    assert_log_at(r, 9, "N:cancelled@0 ~C:closed@0");
    letters_end_rig(there);
}

static void a_drop_ends_a_whole_tree_silently_and_frees_its_room(void **state) {
    rig *r = *state;
    CONFIGURE(r, .max_timers = 16, .max_scopes = 4);
    const uint64_t empty = saved_hash(r->wheel, letters());
    for (int round = 0; round < 20; round++) {
        const tkw_scope unit = rig_open(r, "S");
        const tkw_scope child = open_child(r, "C", unit, (tkw_rate){1, 2});
        tkw_timer timer = {0};
        for (int i = 0; i < 14; i++) {
            timer = SET(r, "A", .delay = 1, .scope = i < 9 ? unit : child, .flags = TKW_NOTIFY_END);
        }
        assert_ok(tkw_scope_drop(r->wheel, unit));
        assert_false(tkw_alive(r->wheel, timer) || tkw_scope_alive(r->wheel, child));
        assert_int_equal(saved_hash(r->wheel, letters()), empty);
        assert_int_equal(tkw_scope_drop(r->wheel, unit), TKW_GONE);
    }
    assert_log_at(r, 5, "");
}

static void dropping_a_child_leaves_its_parent_and_siblings(void **state) {
    rig *r = *state;
    const tkw_scope room = rig_open(r, "R");
    (void)open_child(r, "A", room, (tkw_rate){0, 0});
    const tkw_scope leaving = open_child(r, "B", room, (tkw_rate){0, 0});
    (void)open_child(r, "C", room, (tkw_rate){0, 0});
    assert_ok(tkw_scope_drop(r->wheel, leaving));
    assert_ok(tkw_scope_close(r->wheel, room));
    assert_log_at(r, 1, "~A:closed@0 ~C:closed@0 ~R:closed@0");
}

static void a_null_or_closed_scope_is_gone(void **state) {
    rig *r = *state;
    const tkw_scope closed = rig_open(r, "S");
    assert_ok(DO(r, CLOSE_SCOPE, .scope = closed));
    const tkw_scope scopes[] = {closed, {0}, {UINT64_MAX}};
    for (size_t i = 0; i < COUNT_OF(scopes); i++) {
        saved data = {0};
        tkw_problem problem;
        assert_int_equal(
            tkw_scope_export(r->wheel, scopes[i], letters(), saved_append, &data, &problem),
            TKW_GONE);
        letters_assert_says(&problem, "closed");
        assert_int_equal(data.size, 0);
        assert_int_equal(tkw_scope_drop(r->wheel, scopes[i]), TKW_GONE);
    }
    assert_log_at(r, 1, "~S:closed@0");
}

static void an_import_that_does_not_fit_adds_nothing_and_the_move_resumes(void **state) {
    rig *r = *state;
    CONFIGURE(r, .max_timers = 64, .groups = 2);
    const tkw_scope unit = rig_open(r, "S");
    tkw_scope child = unit;
    for (int i = 0; i < 19; i++) {
        child = open_child(r, "C", child, (tkw_rate){0, 0});
        SET(r, "A", .delay = 100 + (tkw_ticks)i, .group = 1, .scope = child);
    }
    saved data = saved_scope(r->wheel, unit, letters());
    assert_ok(tkw_scope_pause(r->wheel, unit));
    const struct {
        tkw_config config;
        tkw_status status;
        const char *cause;
    } misfits[] = {
        {{.max_timers = 2, .max_scopes = 64, .groups = 2}, TKW_FULL, "19 of max_timers"},
        {{.max_timers = 64, .max_scopes = 2, .max_linked_scopes = 64, .groups = 2},
         TKW_FULL,
         "20 of max_scopes"},
        {{.max_timers = 64, .max_linked_scopes = 19, .groups = 2}, TKW_FULL, "max_linked"},
        {{.max_timers = 64}, TKW_RANGE, "2 groups"}};
    for (size_t i = 0; i < COUNT_OF(misfits); i++) {
        rig *there = letters_other_rig(misfits[i].config);
        letters_refused(there, true, data, misfits[i].status, misfits[i].cause);
        SET(there, "T", .delay = 1, .scope = rig_open(there, "O"));
        assert_log_at(there, 200, "T@1");
        letters_end_rig(there);
    }
    assert_ok(tkw_scope_resume(r->wheel, unit));
    assert_log_at(r, 101, "A@100 A@101");
    saved_free(&data);
}

static void a_save_is_no_export_and_an_export_no_save(void **state) {
    rig *r = *state;
    saved part = saved_scope(r->wheel, rig_open(r, "S"), letters());
    saved whole = saved_wheel(r->wheel, letters());
    letters_refused(r, true, whole, TKW_BAD_DATA, "is a whole save");
    letters_refused(r, false, part, TKW_BAD_DATA, "is an export");
    saved_free(&part);
    saved_free(&whole);
}

static void a_chain_of_scopes_of_any_depth_moves(void **state) {
    rig *r = *state;
    const uint32_t depth = harness_size(20000, 500000);
    const tkw_scope root = tkw_scope_open(r->wheel, NULL);
    tkw_scope scope = root;
    for (uint32_t i = 0; i < depth; i++) {
        scope = tkw_scope_open(r->wheel, &(tkw_scope_spec){.parent = scope});
    }
    SET(r, "A", .delay = 2, .scope = scope, .flags = TKW_NOTIFY_END);
    const tkw_scope arrived = copy_to(r, root, r);
    assert_ok(tkw_scope_drop(r->wheel, root));
    assert_ok(tkw_scope_close(r->wheel, arrived));
    assert_log_at(r, 5, "A:closed@0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        OUTSIDE_CALLBACKS(timers_keep_their_ticks_and_order_and_come_last),
        ON_OWNER(arrivals_map_what_travelled_and_nothing_else),
        ON_OWNER(a_unit_stunned_on_its_due_tick_attacks_when_unstunned_on_both_sides),
        OUTSIDE_CALLBACKS(own_pauses_and_nested_pauses_travel),
        ON_OWNER(rates_travel_to_the_fraction_of_a_tick),
        ON_OWNER(a_child_leaves_its_parents_pause_and_rate_behind),
        ON_OWNER(ticks_remaining_count_from_each_wheels_clock),
        ON_OWNER(waiting_notices_stay_behind_and_are_still_given),
        OUTSIDE_CALLBACKS(a_drop_ends_a_whole_tree_silently_and_frees_its_room),
        ON_OWNER(dropping_a_child_leaves_its_parent_and_siblings),
        OUTSIDE_CALLBACKS(a_null_or_closed_scope_is_gone),
        ON_OWNER(an_import_that_does_not_fit_adds_nothing_and_the_move_resumes),
        ON_OWNER(a_save_is_no_export_and_an_export_no_save),
        ON_OWNER(a_chain_of_scopes_of_any_depth_moves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
