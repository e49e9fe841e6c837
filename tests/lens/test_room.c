/* Lenses with no ticks and no scope take nothing from the wheel. */
#include "lens/fixture.h"

enum {
    LENSES = 800
};

typedef struct {
    tkw_lens_set *set;
    uint32_t count;
    uint32_t failures;
    uint32_t changes;
} holder;

static void count_change(void *arg, const tkw_lens_event *event) {
    (void)event;
    ((holder *)arg)->changes++;
}

static void acquire_and_finish(tkw_wheel *route, void *arg) {
    holder *own = arg;
    for (uint32_t i = 0; i < own->count; i++) {
        tkw_lens lens;
        own->failures += tkw_lens_acquire_in(own->set, route, NULL, &lens) != TKW_OK ? 1 : 0;
        own->failures += tkw_lens_finish_in(own->set, route, lens) != TKW_OK ? 1 : 0;
    }
}

static void make_set(rig *r, holder *own) {
    const tkw_lens_set_config config = {.on_change = count_change, .arg = own};
    own->set = tkw_lens_set_create(r->wheel, &config);
    assert_non_null(own->set);
}

static void sync_and_check(rig *r, holder *own) {
    assert_ok(tkw_sync(r->wheel));
    const uint32_t changes = own->changes;
    assert_ok(tkw_lens_set_destroy(own->set));
    assert_int_equal(own->failures, 0);
    assert_int_equal(changes, 2 * own->count);
}

static void a_workers_plain_lenses_take_no_timers(void **state) {
    rig *r = *state;
    holder own = {.count = LENSES};
    CONFIGURE(r, .max_timers = 1000);
    make_set(r, &own);
    rig_run(r, FROM_THREAD, acquire_and_finish, &own);
    uint32_t timers = 0;
    while (timers < 1000 && tkw_after(r->wheel, 9, rig_log_call, "T").id != 0) {
        timers++;
    }
    sync_and_check(r, &own);
    assert_int_equal(timers, 1000);
}

static void a_worker_is_reported_at_the_next_intake_of_a_full_wheel(void **state) {
    rig *r = *state;
    holder own = {.count = LENSES};
    CONFIGURE(r, .max_timers = 4, .max_commands = 4);
    make_set(r, &own);
    while (tkw_after(r->wheel, 9, rig_log_call, "T").id != 0) {
    }
    rig_run(r, FROM_THREAD, acquire_and_finish, &own);
    sync_and_check(r, &own);
}

static void plain_lenses_in_a_batch_take_no_timers(void **state) {
    rig *r = *state;
    holder own = {.count = LENSES};
    CONFIGURE(r, .max_timers = 4, .max_commands = 4 * LENSES);
    make_set(r, &own);
    rig_run(r, FROM_BATCH, acquire_and_finish, &own);
    sync_and_check(r, &own);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_OWNER(a_workers_plain_lenses_take_no_timers),
        ON_OWNER(a_worker_is_reported_at_the_next_intake_of_a_full_wheel),
        ON_OWNER(plain_lenses_in_a_batch_take_no_timers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
