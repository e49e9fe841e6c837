/* Files that the first format wrote. Every later release loads them, on every platform. */
#include "state/core_scene.h"

#define WHEEL_FILE "tests/state/saved/wheel.tkw"
#define WHEEL_HASH UINT64_C(0xa55dd53a866b69f3)
#define EXPORT_FILE "tests/state/saved/export.tkw"
#define IMPORTED_HASH UINT64_C(0xcdea45d20ef069b5)
#define EMPTY_HASH UINT64_C(0x1bce8b69978a8dfd)

/* What the saving process kept beside the files. */
static const core_scene_handles saved_scene = {
    .unit = {UINT64_C(0x43cdf171c0000002)},
    .child = {UINT64_C(0x43cdf171c0000003)},
    .closed = {UINT64_C(0x43cdf171c0000001)},
    .paused = {UINT64_C(0x8bd04786c0000008)},
    .far = {UINT64_C(0x8bd04786c0000009)},
    .cancelled = {UINT64_C(0x8bd04786c000000a)},
    .fired = {UINT64_C(0x8bd04786c0000001)},
};

static void an_empty_wheel_has_its_hash(void **state) {
    rig *r = *state;
    assert_int_equal(saved_hash(r->wheel, NULL), EMPTY_HASH);
}

static void a_wheel_loads_with_its_hash_handles_and_calls(void **state) {
    rig *r = *state;
    (void)core_scene_play(r, (tkw_config){.max_timers = 64});
    assert_int_equal(saved_hash(r->wheel, letters()), WHEEL_HASH);
    saved data = saved_file(WHEEL_FILE);
    CONFIGURE(r, .max_timers = 64, .groups = 2);
    letters_load(r, data);
    assert_int_equal(saved_hash(r->wheel, letters()), WHEEL_HASH);
    saved again = saved_wheel(r->wheel, letters());
    assert_true(saved_equal(again, data));
    core_scene_finish(r, &saved_scene);
    saved_free(&data);
    saved_free(&again);
}

static void an_export_arrives_with_its_hash_and_calls(void **state) {
    rig *r = *state;
    saved data = saved_file(EXPORT_FILE);
    CONFIGURE(r, .max_timers = 64, .start = 100);
    tkw_arrivals *const arrivals = letters_import(r, data);
    assert_int_equal(saved_hash(r->wheel, letters()), IMPORTED_HASH);
    assert_log_at(r, 120, "R@104 R@109 R@114");
    assert_ok(tkw_scope_resume(r->wheel, tkw_arrived_scope(arrivals, saved_scene.child)));
    assert_ok(tkw_scope_resume(r->wheel, tkw_arrived_scope(arrivals, saved_scene.child)));
    assert_log_at(r, 130, "H@124");
    assert_ok(tkw_scope_close(r->wheel, tkw_arrived_scope(arrivals, saved_scene.unit)));
    assert_log_at(r, 131, "~U:closed@130");
    tkw_arrivals_destroy(arrivals);
    saved_free(&data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_OWNER(an_empty_wheel_has_its_hash),
        ON_OWNER(a_wheel_loads_with_its_hash_handles_and_calls),
        ON_OWNER(an_export_arrives_with_its_hash_and_calls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
