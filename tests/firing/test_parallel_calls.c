/* A parallel group: its units, and what a call may do. */
#include <string.h>

#include "firing/parallel_rig.h"

static void the_count_is_the_due_scopes_and_the_timers_with_none(void **state) {
    rig *r = *state;
    const tkw_scope parent = tkw_scope_open(r->wheel, NULL);
    const tkw_scope child = tkw_scope_open(r->wheel, &(tkw_scope_spec){.parent = parent});
    const tkw_scope scopes[] = {parent, {0}, child, parent, {0}, child, parent};
    uint64_t calls = 0;
    for (size_t i = 0; i < COUNT_OF(scopes); i++) {
        rig_set(r,
                (tkw_spec){.fn = rig_count_call, .arg = &calls, .period = 2, .scope = scopes[i]});
    }
    rig_set(r, (tkw_spec){.fn = rig_count_call, .arg = &calls, .delay = 5});
    rig_advance_to(r, 4);
    assert_int_equal(split_of(r)->passes, 2);
    assert_int_equal(split_of(r)->last_count, 4);
    rig_advance_to(r, 5);
    assert_int_equal(split_of(r)->passes, 3);
    assert_int_equal(split_of(r)->last_count, 1);
    assert_int_equal(calls, 15);
    assert_int_equal(rig_stats(r).calls, 15);
}

typedef struct {
    char *word;
    char letter;
} letter_of_word;

static tkw_ticks spell(void *arg, const tkw_call *call) {
    (void)call;
    const letter_of_word *const self = arg;
    self->word[strlen(self->word)] = self->letter;
    return TKW_STOP;
}

static void one_scopes_timers_are_called_in_set_order(void **state) {
    rig *r = *state;
    char words[3][12] = {""};
    tkw_scope scopes[3];
    letter_of_word letters[30];
    tkw_timer timers[30];
    for (size_t i = 0; i < COUNT_OF(letters); i++) {
        scopes[i % 3] = i < 3 ? tkw_scope_open(r->wheel, NULL) : scopes[i % 3];
        letters[i] = (letter_of_word){words[i % 3], (char)('a' + i / 3)};
        timers[i] = rig_set(
            r, (tkw_spec){.fn = spell, .arg = &letters[i], .delay = 1, .scope = scopes[i % 3]});
    }
    assert_ok(tkw_reset(r->wheel, timers[1], 1));
    rig_advance_to(r, 1);
    assert_string_equal(words[0], "abcdefghij");
    assert_string_equal(words[1], "bcdefghija");
    assert_string_equal(words[2], "abcdefghij");
}

typedef struct {
    bool is_batch;
    bool is_owner;
    bool separate_batch;
    tkw_status submit;
    tkw_status set_parallel;
    tkw_status own;
    tkw_status on_batch[VERB_COUNT];
    tkw_status on_wheel[VERB_COUNT];
} survey;

static tkw_ticks take_survey(void *arg, const tkw_call *call) {
    survey *const seen = arg;
    tkw_wheel *const wheel = ((rig *)call->user)->wheel;
    seen->is_batch = call->wheel != wheel && tkw_wheel_of(call->wheel) == wheel;
    seen->is_owner = tkw_is_owner(wheel) || tkw_is_owner(call->wheel);
    seen->submit = tkw_batch_submit(call->wheel);
    seen->separate_batch = tkw_batch_submit(tkw_batch_begin(call->wheel, 0)) == TKW_OK;
    seen->set_parallel = tkw_set_parallel(wheel, 0, NULL, NULL);
    seen->own = tkw_own(wheel);
    for (rig_verb verb = TICK; verb < VERB_COUNT; verb++) {
        seen->on_batch[verb] = rig_step_on(call->wheel, STEP(verb, .timer = call->timer)).status;
        seen->on_wheel[verb] = rig_step_on(wheel, STEP(verb, .timer = call->timer)).status;
    }
    return TKW_STOP;
}

static void a_call_gets_a_batch_and_no_thread_is_the_owner(void **state) {
    rig *r = *state;
    survey seen = {0};
    (void)tkw_after(r->wheel, 1, take_survey, &seen);
    assert_ok(tkw_tick(r->wheel));
    assert_true(seen.is_batch && seen.separate_batch && !seen.is_owner);
    assert_int_equal(seen.submit, TKW_INVALID);
    assert_int_equal(seen.set_parallel, TKW_NOT_OWNER);
    assert_int_equal(seen.own, TKW_BUSY);
    for (rig_verb verb = TICK; verb < VERB_COUNT; verb++) {
        assert_int_equal(seen.on_batch[verb], TKW_INVALID);
        assert_int_equal(seen.on_wheel[verb], TKW_NOT_OWNER);
    }
    assert_true(tkw_is_owner(r->wheel));
}

static void a_call_is_told_its_timer_tick_and_missed_periods(void **state) {
    rig *r = *state;
    job once = {.name = "once"};
    job every = {.name = "every"};
    SET_JOB(r, &once, .period = 3, .flags = TKW_ONCE_PER_ADVANCE);
    SET_JOB(r, &every, .delay = 3);
    assert_log_at(r, 10, "every:done@3");
    assert_int_equal(once.calls, 1);
    assert_int_equal(once.last_call.timer.id, once.timer.id);
    assert_int_equal(once.last_call.tick, 3);
    assert_int_equal(once.last_call.missed, 2);
    assert_int_equal(every.last_call.missed, 0);
    assert_int_equal(rig_info(r, once.timer).remaining, 2);
    rig_destroy(r);
}

static tkw_ticks read_clock(void *clock) {
    return *(const tkw_ticks *)clock;
}

static void delays_count_from_the_calls_tick_whatever_the_clock(void **state) {
    rig *r = *state;
    tkw_ticks clock = 0;
    CONFIGURE_PARALLEL(r, .groups = 2, .clock = read_clock, .hook_arg = &clock);
    const tkw_timer moved = SET(r, "moved", .delay = 500, .group = 1);
    job a = {.name = "A",
             .steps = {STEP(SET_TIMER, .spec = LOGGED("set", .delay = 3, .group = 1)),
                       STEP(RESET, .timer = moved, .ticks = 4)}};
    SET_JOB(r, &a, .delay = 2);
    clock = 1000;
    assert_log_at(r, 9, "A:done@2 set@5 moved@6");
    rig_destroy(r);
}

static void what_a_call_records_does_not_act_during_the_pass(void **state) {
    rig *r = *state;
    const tkw_scope scope = tkw_scope_open(r->wheel, NULL);
    job a = {.name = "A"};
    job b = {.name = "B"};
    job c = {.name = "C"};
    SET_JOB(r, &a, .delay = 1, .scope = scope);
    SET_JOB(r, &b, .period = 1, .scope = scope);
    SET_JOB(r, &c, .period = 1, .scope = scope);
    a.steps[0] = STEP(CANCEL, .timer = b.timer);
    a.steps[1] = STEP(PAUSE_SCOPE, .scope = scope);
    assert_log_at(r, 5, "A:done@1 B:cancelled@1");
    assert_true(b.calls == 1 && c.calls == 1);
    assert_true(rig_info(r, c.timer).paused);
    assert_int_equal(rig_info(r, c.timer).remaining, 1);
    rig_destroy(r);
}

static void check_last_call_of_scope(rig *r, bool closes_parent) {
    const tkw_scope parent = tkw_scope_open(r->wheel, NULL);
    const tkw_scope scope = tkw_scope_open(
        r->wheel, &(tkw_scope_spec){.on_end = rig_log_call, .arg = "S", .parent = parent});
    job a = {.name = "A"};
    job b = {.name = "B", .steps = {STEP(CLOSE_SCOPE, .scope = closes_parent ? parent : scope)}};
    job c = {.name = "C"};
    job other = {.name = "other"};
    SET_JOB(r, &a, .period = 1, .scope = scope);
    SET_JOB(r, &b, .period = 1, .scope = scope);
    SET_JOB(r, &c, .period = 1, .scope = scope);
    SET_JOB(r, &other, .delay = 1, .scope = parent);
    assert_log_at(r, 1,
                  closes_parent ? "B:closed@1 other:closed@1 A:closed@1 C:closed@1 ~S:closed@1"
                                : "B:closed@1 other:done@1 A:closed@1 C:closed@1 ~S:closed@1");
    assert_true(a.calls == 1 && b.calls == 1 && c.calls == 0 && other.calls == 1);
    assert_int_equal(rig_stats(r).calls, 3);
}

static void a_call_that_closes_its_own_scope_is_its_last(void **state) {
    check_last_call_of_scope(*state, false);
}

static void a_call_that_closes_an_ancestor_is_its_scopes_last(void **state) {
    check_last_call_of_scope(*state, true);
}

static void a_plain_cancel_or_close_is_definite_during_the_pass(void **state) {
    rig *r = *state;
    const tkw_scope parent = tkw_scope_open(r->wheel, NULL);
    const tkw_scope scope = tkw_scope_open(r->wheel, &(tkw_scope_spec){.parent = parent});
    const tkw_scope idle = tkw_scope_open(r->wheel, &(tkw_scope_spec){.parent = parent});
    job jobs[] = {{.name = "A"}, {.name = "B", .plainly = true}, {.name = "C"}, {.name = "D"}};
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        SET_JOB(r, &jobs[i], .period = 1, .scope = scope);
    }
    rig_step *const steps = jobs[1].steps;
    steps[0] = STEP(CANCEL, .timer = jobs[0].timer);
    steps[1] = STEP(CANCEL, .timer = jobs[2].timer);
    steps[2] = STEP(CLOSE_SCOPE, .scope = idle);
    steps[3] = STEP(CLOSE_SCOPE, .scope = parent);
    assert_log_at(r, 1, "A:cancelled@1 B:closed@1 C:cancelled@1 D:closed@1");
    assert_int_equal(steps[0].status, TKW_RUNNING);
    assert_ok(steps[1].status);
    assert_ok(steps[2].status);
    assert_int_equal(steps[3].status, TKW_RUNNING);
    assert_int_equal(jobs[2].calls + jobs[3].calls, 0);
}

static void a_scope_in_a_closed_ones_room_is_called(void **state) {
    rig *r = *state;
    for (tkw_ticks tick = 1; tick <= 40; tick++) {
        const tkw_scope scope = tkw_scope_open(r->wheel, NULL);
        uint64_t calls = 0;
        rig_set(r, (tkw_spec){.fn = rig_count_call, .arg = &calls, .delay = 1, .scope = scope});
        rig_advance_to(r, tick);
        assert_int_equal(calls, 1);
        assert_ok(DO_BY(r, FROM_THREAD, CLOSE_SCOPE, .scope = scope));
        assert_ok(tkw_sync(r->wheel));
    }
    assert_int_equal(split_of(r)->passes, 40);
}

static void a_full_batch_loses_no_timer_and_says_so(void **state) {
    rig *r = *state;
    CONFIGURE_PARALLEL(r, .max_timers = 8, .max_commands = 1);
    const tkw_scope scope = tkw_scope_open(r->wheel, NULL);
    job a = {.name = "A", .steps = {STEP(POSTPONE, .ticks = 1)}, .returns = 5};
    job b = {.name = "B", .steps = {STEP(CANCEL), STEP(CLOSE_SCOPE, .scope = scope)}};
    job c = {.name = "C"};
    SET_JOB(r, &a, .delay = 1, .scope = scope);
    SET_JOB(r, &b, .period = 3, .delay = 1, .scope = scope);
    SET_JOB(r, &c, .delay = 1, .scope = scope);
    assert_log_at(r, 1, "C:done@1");
    assert_int_equal(b.steps[0].status, TKW_FULL);
    assert_int_equal(b.steps[1].status, TKW_FULL);
    assert_int_equal(rig_stats(r).refused, 2);
    assert_int_equal(rig_info(r, a.timer).remaining, 6);
    assert_int_equal(rig_info(r, b.timer).remaining, 3);
    assert_ok(DO_BY(r, FROM_THREAD, PAUSE, .timer = a.timer));
    rig_destroy(r);
}

static tkw_ticks postpone_twice(void *refusals, const tkw_call *call) {
    for (int i = 0; i < 2; i++) {
        *(uint32_t *)refusals += tkw_postpone(call->wheel, call->timer, 1) != TKW_OK;
    }
    return TKW_CONTINUE;
}

static void every_split_can_use_all_of_max_commands(void **state) {
    rig *r = *state;
    tkw_timer timers[50];
    uint32_t refusals = 0;
    CONFIGURE_PARALLEL(r, .max_timers = 64, .max_commands = 2 * COUNT_OF(timers));
    for (size_t i = 0; i < COUNT_OF(timers); i++) {
        timers[i] = tkw_every(r->wheel, 1, postpone_twice, &refusals);
    }
    rig_advance_to(r, 4);
    assert_int_equal(refusals, 0);
    for (size_t i = 0; i < COUNT_OF(timers); i++) {
        assert_int_equal(rig_info(r, timers[i]).remaining, 3);
    }
}

static void a_pass_needs_no_room_of_its_own(void **state) {
    rig *r = *state;
    CONFIGURE_PARALLEL(r, .max_timers = 8, .max_commands = 1);
    tkw_wheel *const last_room = tkw_batch_begin(r->wheel, 0);
    uint64_t calls = 0;
    uint64_t timers = 0;
    while (tkw_every(r->wheel, 1, rig_count_call, &calls).id != 0) {
        timers++;
    }
    rig_advance_to(r, 3);
    assert_int_equal(calls, 3 * timers);
    assert_int_equal(rig_stats(r).refused, 1);
    assert_ok(tkw_batch_submit(last_room));
}

static void other_groups_and_the_closing_stay_on_the_owner(void **state) {
    rig *r = *state;
    rig_actor late = {.name = "late",
                      .steps = {STEP(SET_TIMER, .spec = LOGGED("closing", .delay = 0))}};
    SET_ACTOR(r, &late, .delay = 1, .group = 1);
    assert_log_at(r, 1, "late@1 closing@1");
    assert_ok(tkw_set_parallel(r->wheel, 0, NULL, NULL));
    SET(r, "serial", .delay = 1);
    assert_log_at(r, 2, "serial@2");
    assert_int_equal(split_of(r)->passes, 0);
}

static void cover_badly(void *arg, tkw_range_fn *run, void *pass, uint32_t count) {
    (void)arg;
    run(pass, 1, count + 100);
    run(pass, 2, count);
    run(pass, count, 0);
}

static void a_faulty_parallel_for_loses_and_doubles_no_call(void **state) {
    rig *r = *state;
    assert_ok(tkw_set_parallel(r->wheel, 0, cover_badly, NULL));
    uint64_t calls[4] = {0};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        (void)tkw_every(r->wheel, 1, rig_count_call, &calls[i]);
    }
    rig_advance_to(r, 3);
    assert_true(calls[0] == 3 && calls[1] == 3 && calls[2] == 3 && calls[3] == 3);
}

static void try_set_parallel(tkw_wheel *wheel, void *status) {
    *(tkw_status *)status = tkw_set_parallel(wheel, 1, cover_badly, NULL);
}

static void set_parallel_is_for_an_idle_owner(void **state) {
    rig *r = *state;
    const tkw_status expected[] = {
        [FROM_CALLBACK] = TKW_BUSY, [FROM_THREAD] = TKW_NOT_OWNER, [FROM_BATCH] = TKW_INVALID};
    for (rig_route route = FROM_CALLBACK; route <= FROM_BATCH; route++) {
        tkw_status status = TKW_OK;
        rig_run(r, route, try_set_parallel, &status);
        assert_int_equal(status, expected[route]);
    }
    assert_int_equal(tkw_set_parallel(NULL, 0, cover_badly, NULL), TKW_INVALID);
    assert_int_equal(tkw_set_parallel(r->wheel, 2, cover_badly, NULL), TKW_RANGE);
    assert_int_equal(tkw_set_parallel(r->wheel, UINT32_MAX, NULL, NULL), TKW_RANGE);
    SET(r, "A", .delay = 1, .group = 1);
    SET(r, "B", .delay = 1, .group = 1);
    assert_ok(tkw_tick_begin(r->wheel));
    assert_int_equal(tkw_set_parallel(r->wheel, 1, cover_badly, NULL), TKW_BUSY);
    assert_ok(tkw_tick_end(r->wheel));
    assert_log(r, "A@1 B@1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EVERY_SPLIT(the_count_is_the_due_scopes_and_the_timers_with_none),
        ON_EVERY_SPLIT(one_scopes_timers_are_called_in_set_order),
        ON_EVERY_SPLIT(a_call_gets_a_batch_and_no_thread_is_the_owner),
        ON_EVERY_SPLIT(a_call_is_told_its_timer_tick_and_missed_periods),
        ON_EVERY_SPLIT(delays_count_from_the_calls_tick_whatever_the_clock),
        ON_EVERY_SPLIT(what_a_call_records_does_not_act_during_the_pass),
        ON_EVERY_SPLIT(a_call_that_closes_its_own_scope_is_its_last),
        ON_EVERY_SPLIT(a_call_that_closes_an_ancestor_is_its_scopes_last),
        ON_EVERY_SPLIT(a_plain_cancel_or_close_is_definite_during_the_pass),
        ON_EVERY_SPLIT(a_scope_in_a_closed_ones_room_is_called),
        ON_EVERY_SPLIT(a_full_batch_loses_no_timer_and_says_so),
        ON_EVERY_SPLIT(every_split_can_use_all_of_max_commands),
        ON_EVERY_SPLIT(a_pass_needs_no_room_of_its_own),
        ON_SPLIT(other_groups_and_the_closing_stay_on_the_owner, whole),
        ON_SPLIT(a_faulty_parallel_for_loses_and_doubles_no_call, whole),
        ON_SPLIT(set_parallel_is_for_an_idle_owner, whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
