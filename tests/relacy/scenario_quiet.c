/* Cancels and closes against quiet calls, which share one claim. Thread 0 is the owner. */
#include "kernel/quiet.h"
#include "relacy/fixture.h"

enum {
    CLOSES,
    CROWDED,
    REFILLS,
    QUIET_TIMERS = 3
};

static bool is_always_quiet(const tkwi_record *timer) {
    (void)timer;
    return true;
}

/* These all begin at once, as their claim says. */
static void make_checked_calls(void *const *args, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        checked_timer *const timer = args[i];
        SIM_CHECK(++timer->calls <= timer->most_calls);
        timer->in_call = true;
    }
    sim_stall();
    for (uint32_t i = 0; i < count; i++) {
        checked_timer *const timer = args[i];
        sim_write(&timer->data);
        timer->in_call = false;
    }
}

static uint32_t make_quiet_calls(tkwi_kernel *kernel, const uint64_t *items, uint32_t count) {
    return tkwi_make_quiet_calls(kernel, items, count, is_always_quiet, make_checked_calls, NULL,
                                 NULL);
}

static void prepare_quiet(void *arg) {
    wheel_fixture *const fixture = arg;
    fixture_prepare(fixture, FIXTURE_TIMERS);
    tkwi_kernel *const kernel = fixture->wheel->kernel;
    fixture_open(fixture->wheel, &fixture->scopes[0]);
    fixture->timers[1].scope = &fixture->scopes[0];
    for (uint32_t i = 0; i < QUIET_TIMERS - (fixture_chooses(fixture, CROWDED) ? 0 : 1); i++) {
        checked_timer *const timer = &fixture->timers[i];
        SIM_CHECK(fixture_set(fixture->wheel, timer, (tkw_spec){.period = 1}) == TKW_OK);
        const uint32_t index =
            tkwi_timer_index(&kernel->claims.tables, tkwi_key_of_timer(kernel, timer->handle));
        tkwi_change_word(&tkwi_timer_at(kernel, index)->word, UINT64_C(3) << TKWI_SETTER_SHIFT,
                         (uint64_t)TKWI_BY_ACTION << TKWI_SETTER_SHIFT);
    }
    kernel->claims.quiet_calls = make_quiet_calls;
}

/* One call, and then the list's next use, with none of a tick's many steps in between. */
static void call_and_refill(wheel_fixture *fixture) {
    tkwi_kernel *const kernel = fixture->wheel->kernel;
    tkwi_claims *const claims = &kernel->claims;
    void *const timer = &fixture->timers[0];
    const uint64_t key = tkwi_key_of_timer(kernel, fixture->timers[0].handle);
    _Atomic(uint32_t) *const list = tkwi_next_claimed_list(claims);
    tkwi_list_claimed(list, tkwi_timer_index(&claims->tables, key));
    if (tkwi_is_plainly_armed(claims, key, TKWI_WATCHED) && tkwi_claim_listed(claims, list, 1)) {
        make_checked_calls(&timer, 1);
    }
    tkwi_clear_gate(claims);
    tkwi_list_claimed(tkwi_next_claimed_list(claims), 0);
}

static void run_quiet(void *arg, uint32_t thread) {
    wheel_fixture *const fixture = arg;
    if (thread == 0) {
        if (fixture_chooses(fixture, REFILLS)) {
            call_and_refill(fixture);
        }
        for (uint32_t round = 0; round < 3; round++) {
            SIM_CHECK(tkw_tick(fixture->wheel) == TKW_OK);
        }
        return;
    }
    checked_timer *const timer = &fixture->timers[thread - 1];
    fixture_check_answer(timer, timer->scope != NULL && fixture_chooses(fixture, CLOSES)
                                    ? tkw_scope_close(fixture->wheel, timer->scope->handle)
                                    : tkw_cancel(fixture->wheel, timer->handle));
}

static void conclude_quiet(void *arg) {
    const wheel_fixture *const fixture = arg;
    SIM_CHECK(!fixture_chooses(fixture, CROWDED) || fixture->timers[2].calls == 3);
    fixture_conclude(arg);
}

const sim_scenario scenario_quiet = {"cancel against quiet calls", sizeof(wheel_fixture),
                                     prepare_quiet, run_quiet, conclude_quiet};
