/* The calls that take arrays. */
#include "support/rig.h"

enum {
    MANY = 40 /* more than the calls look ahead */
};

typedef struct {
    tkw_spec specs[MANY];
    tkw_timer timers[MANY];
    tkw_ticks delays[MANY];
    tkw_status statuses[MANY];
    size_t count;
    tkw_status result;
} arrays;

static void set_many(tkw_wheel *wheel, void *arg) {
    arrays *a = arg;
    a->result = tkw_set_many(wheel, a->specs, a->count, a->timers, a->statuses);
}

static void reset_many(tkw_wheel *wheel, void *arg) {
    arrays *a = arg;
    a->result = tkw_reset_many(wheel, a->timers, a->delays, a->count, a->statuses);
}

static void cancel_many(tkw_wheel *wheel, void *arg) {
    arrays *a = arg;
    a->result = tkw_cancel_many(wheel, a->timers, a->count, a->statuses);
}

static void elements_take_their_places_in_turn(void **state) {
    rig *r = *state;
    const tkw_scope scope = tkw_scope_open(r->wheel, NULL);
    arrays a = {.specs = {LOGGED("A", .delay = 9), LOGGED("B", .delay = 9, .scope = scope),
                          LOGGED("C", .delay = 9), LOGGED("D", .delay = 9)},
                .delays = {9, 3},
                .count = 4};
    rig_run(r, r->route, set_many, &a);
    assert_ok(a.result);
    a.count = 2;
    rig_run(r, r->route, reset_many, &a);
    assert_ok(a.result);
    assert_log_at(r, 99, "B@3 C@9 D@9 A@9");
}

static void an_element_that_fails_does_not_stop_the_rest(void **state) {
    rig *r = *state;
    uint64_t calls = 0;
    arrays a = {.count = MANY};
    for (size_t i = 0; i < MANY; i++) {
        a.specs[i] = (tkw_spec){.fn = rig_count_call, .arg = &calls, .delay = 5};
        a.delays[i] = 7;
    }
    a.specs[20].delay = TKW_NEVER;
    a.specs[30].scope.id = UINT64_MAX;
    rig_run(r, r->route, set_many, &a);
    assert_int_equal(a.result, TKW_RANGE);
    for (size_t i = 0; i < MANY; i++) {
        assert_int_equal(a.statuses[i], i == 20 ? TKW_RANGE : i == 30 ? TKW_GONE : TKW_OK);
        assert_int_equal(a.timers[i].id == 0, i == 20 || i == 30);
    }

    a.timers[30].id = UINT64_MAX;
    a.delays[35] = TKW_NEVER;
    rig_run(r, r->route, reset_many, &a);
    assert_int_equal(a.result, TKW_GONE);
    assert_int_equal(a.statuses[35], TKW_RANGE);
    assert_ok(tkw_advance(r->wheel, 5));
    assert_int_equal(calls, 1);

    a.count = MANY - 1;
    rig_run(r, r->route, cancel_many, &a);
    for (size_t i = 0; i < a.count; i++) {
        assert_int_equal(a.statuses[i], i == 20 || i == 30 || i == 35 ? TKW_GONE : TKW_OK);
    }
    assert_ok(tkw_advance(r->wheel, 99));
    assert_int_equal(calls, 2);
}

static void only_the_arrays_of_answers_may_be_null(void **state) {
    rig *r = *state;
    const tkw_spec spec = LOGGED("A", .delay = 1);
    const tkw_timer timer = SET(r, "B", .delay = 1);
    const tkw_ticks delay = 2;
    assert_int_equal(tkw_set_many(NULL, &spec, 1, NULL, NULL), TKW_INVALID);
    assert_int_equal(tkw_set_many(r->wheel, NULL, 1, NULL, NULL), TKW_INVALID);
    assert_int_equal(tkw_reset_many(NULL, &timer, &delay, 1, NULL), TKW_INVALID);
    assert_int_equal(tkw_reset_many(r->wheel, NULL, &delay, 1, NULL), TKW_INVALID);
    assert_int_equal(tkw_reset_many(r->wheel, &timer, NULL, 1, NULL), TKW_INVALID);
    assert_int_equal(tkw_cancel_many(NULL, &timer, 1, NULL), TKW_INVALID);
    assert_int_equal(tkw_cancel_many(r->wheel, NULL, 1, NULL), TKW_INVALID);
    assert_ok(tkw_set_many(r->wheel, NULL, 0, NULL, NULL));
    assert_ok(tkw_reset_many(r->wheel, NULL, NULL, 0, NULL));
    assert_ok(tkw_cancel_many(r->wheel, NULL, 0, NULL));
    assert_ok(tkw_set_many(r->wheel, &spec, 1, NULL, NULL));
    assert_ok(tkw_reset_many(r->wheel, &timer, &delay, 1, NULL));
    assert_log_at(r, 9, "A@1 B@2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EVERY_ROUTE(elements_take_their_places_in_turn),
        ON_EVERY_ROUTE(an_element_that_fails_does_not_stop_the_rest),
        ON_OWNER(only_the_arrays_of_answers_may_be_null),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
