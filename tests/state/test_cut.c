/* Moments in a walk's start that racing threads rarely meet: see src/state/cut.h. */
#include "state/cut.h"
#include "state/letters.h"

static void a_cancel_that_has_dropped_a_call_is_in_the_hash_before_it_returns(void **state) {
    rig *r = *state;
    tkwi_kernel *const kernel = r->wheel->kernel;
    const uint64_t empty = saved_hash(r->wheel, letters());
    const tkw_timer timer = SET(r, "A", .delay = 5);
    assert_ok(rig_step_by(r, FROM_THREAD, STEP(RESET, .timer = timer, .ticks = 9)).status);
    /* A canceller's first step, without its mark. */
    assert_ok(tkwi_claim_end(&kernel->claims, tkwi_key_of_timer(kernel, timer), TKW_END_CANCELLED));
    assert_int_equal(saved_hash(r->wheel, letters()), empty);
}

static void calls_that_come_during_a_cut_are_applied_at_its_end_in_order(void **state) {
    rig *r = *state;
    const tkwi_subject subject = {.count = 1, .kernels = {r->wheel->kernel}};
    const tkw_timer timer = SET(r, "A", .delay = 5);
    tkwi_cut cut;
    tkw_info info;
    tkwi_begin_cut(&cut, &subject, false);
    for (tkw_ticks delay = 8; delay <= 9; delay++) {
        assert_ok(rig_step_by(r, FROM_THREAD, STEP(RESET, .timer = timer, .ticks = delay)).status);
        assert_ok(tkw_query(r->wheel, timer, &info)); /* which catches up */
        assert_int_equal(info.remaining, 5);
    }
    tkwi_end_cut(&cut);
    assert_log_at(r, 20, "A@9");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_OWNER(a_cancel_that_has_dropped_a_call_is_in_the_hash_before_it_returns),
        ON_OWNER(calls_that_come_during_a_cut_are_applied_at_its_end_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
