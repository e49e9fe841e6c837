/* Lenses in a scope that has a rate or a parent. */
#include "lens/fixture.h"

static tkw_scope open_at(lens_fixture *f, tkw_scope parent, uint32_t numerator,
                         uint32_t denominator) {
    const tkw_scope scope = tkw_scope_open(
        f->wheel, &(tkw_scope_spec){.parent = parent, .rate = {numerator, denominator}});
    assert_int_not_equal(scope.id, 0);
    return scope;
}

static const tkw_scope no_parent = {0};

static void a_slowed_units_lenses_slow_and_nobody_elses(void **state) {
    lens_fixture *f = *state;
    const tkw_scope unit = open_at(f, no_parent, 1, 1);
    ACQUIRE("A", .ticks = 1000, .scope = unit);
    ACQUIRE("B", .ticks = 1000);
    ACQUIRE("C", .scope = unit);
    assert_log_at(f->rig, 400, "+A@0 +B@0 +C@0");
    assert_ok(tkw_scope_set_rate(f->wheel, unit, (tkw_rate){1, 2}));
    assert_log_at(f->rig, 9999, "-B:expired@1000 -A:expired@1600");
    assert_string_equal(lens_letters(f), "C");
}

static void a_lens_with_no_ticks_outlasts_every_rate(void **state) {
    lens_fixture *f = *state;
    const tkw_scope unit = open_at(f, no_parent, 0, 1);
    ACQUIRE("A", .scope = unit);
    ACQUIRE("B", .ticks = 2500, .scope = unit);
    assert_log_at(f->rig, 10, "+A@0 +B@0");
    assert_ok(tkw_scope_set_rate(f->wheel, unit, (tkw_rate){1000, 1}));
    assert_log_at(f->rig, 99, "-B:expired@13");
    assert_string_equal(lens_letters(f), "A");
}

static void a_childs_lenses_pause_hasten_and_end_with_the_parent(void **state) {
    lens_fixture *f = *state;
    const tkw_scope unit = open_at(f, no_parent, 3, 2);
    const tkw_scope casts = open_at(f, unit, 2, 1);
    tkw_wheel *batch = tkw_batch_begin(f->wheel, 0);
    ACQUIRE_IN(batch, "A", .ticks = 30, .scope = casts);
    ACQUIRE_IN(batch, "B", .scope = casts);
    assert_ok(tkw_batch_submit(batch));
    assert_log_at(f->rig, 4, "+A@0 +B@0");
    assert_ok(tkw_scope_pause(f->wheel, unit));
    assert_log_at(f->rig, 20, "");
    assert_ok(tkw_scope_resume(f->wheel, unit));
    assert_log_at(f->rig, 30, "-A:expired@26");
    assert_ok(tkw_scope_close(f->wheel, unit));
    assert_log_at(f->rig, 31, "-B:closed@30");
    assert_int_equal(tkw_lens_acquire(f->set, &(tkw_lens_spec){.scope = casts}, NULL), TKW_GONE);
}

static bool keep_info(void *kept, tkw_timer timer, const tkw_info *info) {
    (void)timer;
    *(tkw_info *)kept = *info;
    return true;
}

static void a_visit_tells_which_timers_are_lenses(void **state) {
    lens_fixture *f = *state;
    const tkw_scope unit = open_at(f, no_parent, 1, 2);
    ACQUIRE("A", .ticks = 7, .scope = unit);
    tkw_info info = {0};
    assert_ok(tkw_visit(f->wheel, unit, keep_info, &info));
    assert_int_equal(info.layer, TKW_LAYER_LENS);
    assert_true(info.fn == NULL);
    assert_int_equal(info.remaining, 7);
    assert_int_equal(info.scope.id, unit.id);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        LENS_TEST(a_slowed_units_lenses_slow_and_nobody_elses),
        LENS_TEST(a_lens_with_no_ticks_outlasts_every_rate),
        LENS_TEST(a_childs_lenses_pause_hasten_and_end_with_the_parent),
        LENS_TEST(a_visit_tells_which_timers_are_lenses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
