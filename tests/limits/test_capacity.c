/* Each capacity is filled from each kind of caller, refuses cleanly, and recovers. */
#include "support/rig.h"

enum {
    CAPACITY = 300,
    SLACK = 1024,
    MOST = CAPACITY + SLACK
};

/* Takes one step again and again until it is refused. */
typedef struct {
    rig_step step;
    size_t accepted;
    rig_step refusal;
    tkw_timer timers[MOST + 1];
    tkw_scope scopes[MOST + 1];
} filling;

static void repeat_until_refused(tkw_wheel *wheel, void *arg) {
    filling *f = arg;
    for (f->accepted = 0; f->accepted <= MOST; f->accepted++) {
        f->refusal = rig_step_on(wheel, f->step);
        if (f->refusal.status != TKW_OK) {
            return;
        }
        f->timers[f->accepted] = f->refusal.timer;
        f->scopes[f->accepted] = f->refusal.scope;
    }
}

static void fill(rig *r, rig_route route, filling *f, size_t at_least) {
    const uint64_t refused = rig_stats(r).refused;
    rig_run(r, route, repeat_until_refused, f);
    assert_true(f->accepted >= at_least && f->accepted <= MOST);
    assert_int_equal(rig_stats(r).refused, refused + 1);
    if (f->step.verb != OPEN_SCOPE) {
        assert_int_equal(f->refusal.status, TKW_FULL);
    }
}

static void cancel_all(tkw_wheel *wheel, void *arg) {
    const filling *f = arg;
    for (size_t i = 0; i < f->accepted; i++) {
        (void)tkw_cancel(wheel, f->timers[i]);
    }
}

static void close_all(tkw_wheel *wheel, void *arg) {
    const filling *f = arg;
    for (size_t i = 0; i < f->accepted; i++) {
        (void)tkw_scope_close(wheel, f->scopes[i]);
    }
}

static rig_step counted_set(uint64_t *calls) {
    return STEP(SET_TIMER, .spec = {.fn = rig_count_call, .arg = calls, .delay = 300});
}

static void a_full_wheel_loses_no_timer_and_recovers_as_they_fire(void **state) {
    rig *r = *state;
    CONFIGURE(r, .max_timers = CAPACITY);
    for (rig_route next = FROM_OWNER; next <= FROM_BATCH; next++) {
        uint64_t calls = 0;
        filling f = {.step = counted_set(&calls)};
        fill(r, r->route, &f, CAPACITY);
        assert_int_equal(f.refusal.timer.id, 0);
        assert_int_equal(rig_stats(r).pending, f.accepted);
        assert_ok(tkw_advance(r->wheel, 300));
        assert_int_equal(calls, f.accepted);
        fill(r, next, &f, CAPACITY);
        assert_ok(tkw_advance(r->wheel, 300));
    }
}

static void timers_recover_after_cancels_from_anywhere(void **state) {
    rig *r = *state;
    CONFIGURE(r, .max_timers = CAPACITY, .max_commands = 2 * MOST);
    for (int round = 0; round < 8; round++) {
        uint64_t notices = 0;
        filling f = {.step = counted_set(&notices)};
        f.step.spec.flags = round < 4 ? 0 : TKW_NOTIFY_END;
        fill(r, r->route, &f, CAPACITY);
        rig_run(r, (rig_route)(round % 4), cancel_all, &f);
        assert_ok(tkw_sync(r->wheel));
        assert_int_equal(notices, round < 4 ? 0 : f.accepted);
        assert_int_equal(rig_stats(r).pending, 0);
    }
}

static void timers_recover_after_a_close(void **state) {
    rig *r = *state;
    CONFIGURE(r, .max_timers = CAPACITY);
    for (rig_route closer = FROM_OWNER; closer <= FROM_BATCH; closer++) {
        uint64_t calls = 0;
        filling f = {.step = counted_set(&calls)};
        f.step.spec.scope = tkw_scope_open(r->wheel, NULL);
        fill(r, r->route, &f, CAPACITY);
        assert_ok(DO_BY(r, closer, CLOSE_SCOPE, .scope = f.step.spec.scope));
        assert_ok(tkw_sync(r->wheel));
        assert_int_equal(rig_stats(r).pending, 0);
    }
}

static void the_owners_cancel_frees_room_at_once(void **state) {
    rig *r = *state;
    uint64_t calls = 0;
    CONFIGURE(r, .max_timers = CAPACITY);
    filling f = {.step = counted_set(&calls)};
    fill(r, FROM_OWNER, &f, CAPACITY);
    cancel_all(r->wheel, &f);
    fill(r, r->route, &f, CAPACITY);
}

static void eight_timers_serve_any_number_of_sets_and_cancels(void **state) {
    rig *r = *state;
    CONFIGURE(r, .max_timers = 8);
    for (tkw_ticks i = 0; i < 5000; i++) {
        assert_ok(tkw_cancel(r->wheel, SET(r, "A", .delay = i * i)));
    }
    assert_log_at(r, TKW_MAX_DELAY, "");
}

static void every_timer_can_have_a_slot_of_its_own(void **state) {
    rig *r = *state;
    uint64_t calls = 0;
    CONFIGURE(r, .max_timers = 2000, .groups = TKW_MAX_GROUPS);
    for (uint32_t i = 0; i < 2000; i++) {
        const tkw_ticks delay = (tkw_ticks)(1 + i / 8 % 255) << (i % 5 * 8);
        rig_set(r, (tkw_spec){.fn = rig_count_call, .arg = &calls, .delay = delay, .group = i % 8});
    }
    rig_advance_to(r, TKW_MAX_DELAY);
    assert_int_equal(calls, 2000);
}

static void scopes_fill_and_recover(void **state) {
    rig *r = *state;
    CONFIGURE(r, .max_scopes = CAPACITY, .max_commands = 2 * MOST);
    const rig_route closers[] = {FROM_OWNER, FROM_THREAD, FROM_BATCH, FROM_OWNER};
    for (size_t i = 0; i < COUNT_OF(closers); i++) {
        uint64_t on_ends = 0;
        filling f = {.step = STEP(OPEN_SCOPE, .spec = {.fn = rig_count_call, .arg = &on_ends})};
        fill(r, r->route, &f, CAPACITY - (r->route == FROM_CALLBACK)); /* that route takes one */
        rig_run(r, closers[i], close_all, &f);
        assert_ok(tkw_sync(r->wheel));
        assert_int_equal(on_ends, f.accepted);
    }
}

static void commands_fill_and_recover(void **state) {
    rig *r = *state;
    CONFIGURE(r, .max_commands = CAPACITY);
    const tkw_timer timer = SET(r, "A", .delay = 1);
    tkw_ticks remaining = 1;
    for (int round = 0; round < 4; round++) {
        filling f = {.step = STEP(POSTPONE, .timer = timer, .ticks = 1)};
        fill(r, r->route, &f, CAPACITY - (r->route == FROM_BATCH)); /* the batch is one */
        remaining += f.accepted;
        assert_int_equal(rig_info(r, timer).remaining, remaining);
    }
}

typedef struct {
    size_t count;
    tkw_wheel *batches[MOST + 1];
} hoard;

static void hoard_batches(tkw_wheel *wheel, void *arg) {
    hoard *h = arg;
    for (h->count = 0; h->count <= MOST; h->count++) {
        h->batches[h->count] = tkw_batch_begin(tkw_wheel_of(wheel), h->count);
        if (h->batches[h->count] == NULL) {
            return;
        }
    }
}

static void submit_hoard(rig *r, const hoard *h) {
    for (size_t i = 0; i < h->count; i++) {
        assert_ok(tkw_batch_submit(h->batches[i]));
    }
    assert_ok(tkw_sync(r->wheel));
}

static void batches_fill_and_recover(void **state) {
    rig *r = *state;
    CONFIGURE(r, .max_commands = CAPACITY);
    for (uint64_t round = 1; round <= 3; round++) {
        hoard h;
        rig_run(r, r->route, hoard_batches, &h);
        assert_true(h.count + (r->route == FROM_BATCH) >= CAPACITY && h.count <= MOST);
        assert_int_equal(rig_stats(r).refused, round);
        submit_hoard(r, &h);
    }
}

static void sets_cancels_closes_and_ticks_need_no_command(void **state) {
    rig *r = *state;
    CONFIGURE(r, .max_commands = CAPACITY);
    const tkw_scope scope = rig_open(r, "S");
    const tkw_timer a = SET(r, "A", .delay = 1, .flags = TKW_NOTIFY_END);
    const tkw_timer b = SET(r, "B", .delay = 1);
    hoard h;
    hoard_batches(r->wheel, &h);
    for (rig_verb verb = CANCEL; verb <= RESUME_SCOPE; verb++) {
        const rig_step step = STEP(verb, .timer = a, .scope = scope, .ticks = 1);
        if (verb != OPEN_SCOPE) {
            assert_int_equal(rig_step_on(h.batches[0], step).status, TKW_FULL);
        }
    }
    assert_int_equal(DO_BY(r, FROM_THREAD, PAUSE, .timer = b), TKW_FULL);
    assert_ok(tkw_reset(r->wheel, b, 2));
    r->route = FROM_THREAD;
    assert_ok(DO(r, CANCEL, .timer = a));
    assert_ok(DO(r, CLOSE_SCOPE, .scope = scope));
    SET(r, "C", .delay = 1);
    SET_ON(h.batches[0], "D", .delay = 3);
    assert_log_at(r, 2, "A:cancelled@0 ~S:closed@0 C@1 B@2");
    submit_hoard(r, &h);
    assert_log_at(r, 9, "D@3");
}

typedef struct {
    tkw_wheel *wheel;
    filling filling;
} rival;

static void *fill_as_rival(void *arg) {
    rival *r = arg;
    repeat_until_refused(r->wheel, &r->filling);
    return NULL;
}

static void threads_that_race_for_the_last_room_share_all_of_it(void **state) {
    rig *r = *state;
    static rival rivals[8];
    CONFIGURE(r, .max_timers = CAPACITY);
    for (int round = 0; round < 20; round++) {
        uint64_t calls = 0;
        pthread_t threads[COUNT_OF(rivals)];
        for (size_t i = 0; i < COUNT_OF(rivals); i++) {
            rivals[i].wheel = r->wheel;
            rivals[i].filling.step = counted_set(&calls);
            threads[i] = harness_start(fill_as_rival, &rivals[i]);
        }
        size_t accepted = 0;
        for (size_t i = 0; i < COUNT_OF(rivals); i++) {
            harness_join(threads[i]);
            accepted += rivals[i].filling.accepted;
        }
        assert_true(accepted >= CAPACITY && accepted <= MOST);
        assert_ok(tkw_advance(r->wheel, 300));
        assert_int_equal(calls, accepted);
    }
}

static void the_largest_wheel_can_be_made(void **state) {
    rig *r = *state;
    CONFIGURE(r, .max_timers = HARNESS_LARGEST_WHEEL);
    SET(r, "A", .delay = 1, .scope = tkw_scope_open(r->wheel, NULL));
    assert_log_at(r, 1, "A@1");
}

/* Open batches each keep a few free timers and commands at hand, which nobody else can reach. */
static void idle_batches_take_nothing_from_the_capacity(void **state) {
    enum {
        LARGE = 200000,
        IDLE = 100
    };
    rig *r = *state;
    CONFIGURE(r, .max_timers = LARGE, .max_commands = LARGE);
    uint64_t calls = 0;
    tkw_wheel *batches[IDLE];
    for (size_t i = 0; i < IDLE; i++) {
        batches[i] = tkw_batch_begin(r->wheel, i);
        assert_int_not_equal(tkw_after(batches[i], 2, rig_count_call, &calls).id, 0);
    }
    const tkw_timer target = tkw_after(batches[0], 2, rig_count_call, &calls);
    uint64_t timers = IDLE + 1;
    while (tkw_after(batches[IDLE - 1], 2, rig_count_call, &calls).id != 0) {
        timers++;
    }
    uint64_t commands = IDLE;
    while (tkw_reset(batches[IDLE - 1], target, 2) == TKW_OK) {
        commands++;
    }
    assert_true(timers >= LARGE && commands >= LARGE);
    for (size_t i = 0; i < IDLE; i++) {
        for (; tkw_after(batches[i], 2, rig_count_call, &calls).id != 0; timers++) {
        }
        for (; tkw_reset(batches[i], target, 2) == TKW_OK; commands++) {
        }
        assert_ok(tkw_batch_submit(batches[i]));
    }
    assert_true(timers <= LARGE + SLACK && commands <= LARGE + SLACK);
    assert_ok(tkw_advance(r->wheel, 2));
    assert_int_equal(calls, timers);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EVERY_ROUTE(a_full_wheel_loses_no_timer_and_recovers_as_they_fire),
        ON_EVERY_ROUTE(timers_recover_after_cancels_from_anywhere),
        ON_EVERY_ROUTE(timers_recover_after_a_close),
        ON_EVERY_ROUTE(the_owners_cancel_frees_room_at_once),
        ON_OWNER(eight_timers_serve_any_number_of_sets_and_cancels),
        ON_OWNER(every_timer_can_have_a_slot_of_its_own),
        ON_EVERY_ROUTE(scopes_fill_and_recover),
        ON_QUEUED_ROUTES(commands_fill_and_recover),
        ON_EVERY_ROUTE(batches_fill_and_recover),
        ON_OWNER(sets_cancels_closes_and_ticks_need_no_command),
        ON_OWNER(threads_that_race_for_the_last_room_share_all_of_it),
        ON_OWNER(idle_batches_take_nothing_from_the_capacity),
        ON_OWNER(the_largest_wheel_can_be_made),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
