/* Lenses from other threads and in batches. */
#include "lens/fixture.h"

#include <sched.h>
#include <stdatomic.h>

typedef struct {
    lens_fixture *fixture;
    const char *acquires; /* may be NULL */
    tkw_lens finishes;
    tkw_status finished;
    uint32_t count;
    bool was_refused_owner_calls;
} job;

static bool visit_nothing(void *arg, tkw_lens lens, void *payload) {
    return arg != payload && lens.id != 0;
}

static void *do_job(void *arg) {
    job *own = arg;
    lens_fixture *f = own->fixture;
    const tkw_lens lens = own->acquires != NULL ? ACQUIRE(own->acquires) : own->finishes;
    own->finished = tkw_lens_finish(f->set, own->finishes);
    own->count = tkw_lens_count(f->set);
    own->was_refused_owner_calls =
        tkw_lens_visit(f->set, visit_nothing, NULL) == TKW_NOT_OWNER &&
        tkw_lens_on_finish(f->set, lens, lens_log_finish, NULL) == TKW_NOT_OWNER &&
        tkw_lens_set_destroy(f->set) == TKW_NOT_OWNER && tkw_lens_payload(f->set, lens) == NULL;
    return NULL;
}

static void a_plain_call_shows_at_once_and_is_reported_at_the_next_intake(void **state) {
    lens_fixture *f = *state;
    job own = {.fixture = f, .acquires = "B", .finishes = ACQUIRE("A")};
    harness_elsewhere(do_job, &own);
    assert_ok(own.finished);
    assert_int_equal(own.count, 1);
    assert_true(own.was_refused_owner_calls);
    assert_log(f->rig, "+A@0");
    assert_ok(tkw_sync(f->wheel));
    assert_log(f->rig, "+B@0 -A@0");
}

static void a_plain_call_comes_before_the_owners_next(void **state) {
    lens_fixture *f = *state;
    job own = {.fixture = f, .acquires = "A"};
    harness_elsewhere(do_job, &own);
    ACQUIRE("B");
    own.acquires = "C";
    harness_elsewhere(do_job, &own);
    assert_string_equal(lens_letters(f), "ABC");
}

static void a_full_wheel_refuses_only_what_needs_a_timer(void **state) {
    lens_fixture *f = *state;
    job own = {.fixture = f, .finishes = ACQUIRE("A")};
    const tkw_lens kept = ACQUIRE("B");
    tkw_wheel *batch = tkw_batch_begin(f->wheel, 0);
    uint64_t calls = 0;
    while (tkw_after(f->wheel, 1, rig_count_call, &calls).id != 0) {
    }
    while (tkw_after(batch, 1, rig_count_call, &calls).id != 0) {
    }
    assert_int_equal(tkw_lens_acquire(f->set, &(tkw_lens_spec){.ticks = 1}, NULL), TKW_FULL);
    assert_int_equal(tkw_lens_acquire_in(f->set, batch, &(tkw_lens_spec){.ticks = 1}, NULL),
                     TKW_FULL);
    ACQUIRE_IN(batch, "C");
    assert_ok(tkw_lens_finish_in(f->set, batch, kept));
    harness_elsewhere(do_job, &own);
    assert_ok(own.finished);
    assert_ok(tkw_batch_submit(batch));
    assert_string_equal(lens_letters(f), "B");
    assert_log_at(f->rig, 1, "+A@0 +B@0 -A@0 +C@0 -B@0");
}

static void batches_take_effect_by_key_with_no_tick(void **state) {
    lens_fixture *f = *state;
    const tkw_lens old = ACQUIRE("A");
    tkw_wheel *late = tkw_batch_begin(f->wheel, 2);
    tkw_wheel *early = tkw_batch_begin(f->wheel, 1);
    const tkw_lens waiting = ACQUIRE_IN(late, "D", .ticks = 4);
    ACQUIRE_IN(early, "B");
    assert_ok(tkw_lens_finish_in(f->set, early, old));
    ACQUIRE_IN(early, "C");
    assert_ok(tkw_batch_submit(late));
    assert_ok(tkw_batch_submit(early));
    assert_true(tkw_lens_alive(f->set, waiting));
    assert_string_equal(lens_letters(f), "A");
    assert_ok(tkw_sync(f->wheel));
    assert_string_equal(lens_letters(f), "BCD");
    assert_log_at(f->rig, 9, "+A@0 +B@0 -A@0 +C@0 +D@0 -D:expired@4");
}

static void a_lens_that_ends_while_in_its_batch_is_still_reported(void **state) {
    lens_fixture *f = *state;
    const tkw_scope entity = tkw_scope_open(f->wheel, NULL);
    tkw_wheel *batch = tkw_batch_begin(f->wheel, 0);
    const tkw_lens lens = ACQUIRE_IN(batch, "A", .ticks = 9);
    ACQUIRE_IN(batch, "B", .scope = entity);
    assert_ok(tkw_lens_finish(f->set, lens));
    assert_int_equal(tkw_lens_finish_in(f->set, batch, lens), TKW_GONE);
    assert_ok(tkw_scope_close(f->wheel, entity));
    assert_int_equal(tkw_lens_acquire_in(f->set, batch, &(tkw_lens_spec){.scope = entity}, NULL),
                     TKW_GONE);
    assert_ok(tkw_batch_submit(batch));
    assert_log_at(f->rig, 20, "+A@0 -A@0 +B@0 -B:closed@0");
}

enum {
    CROWD = 200
};

/* A set whose owner decides anew on every change, as most do. */
typedef struct {
    tkw_lens_set *set;
    tkw_lens lenses[CROWD];
    uint32_t changes, depth, deepest;
    uint32_t out_of_order, miscounts;
} many_lenses;

static bool count_visited(void *count, tkw_lens lens, void *payload) {
    (void)lens;
    (void)payload;
    ++*(uint32_t *)count;
    return true;
}

static void decide_anew(void *arg, const tkw_lens_event *event) {
    many_lenses *all = arg;
    all->out_of_order += event->lens.id != all->lenses[all->changes++ % CROWD].id ? 1 : 0;
    all->depth++;
    all->deepest = all->depth > all->deepest ? all->depth : all->deepest;
    uint32_t visited = 0;
    tkw_lens_visit(all->set, count_visited, &visited);
    all->miscounts += visited != tkw_lens_count(all->set) ? 1 : 0;
    all->depth--;
}

static void *acquire_many(void *arg) {
    many_lenses *all = arg;
    for (size_t i = 0; i < CROWD; i++) {
        tkw_lens_acquire(all->set, NULL, &all->lenses[i]);
    }
    return NULL;
}

static void *finish_many(void *arg) {
    many_lenses *all = arg;
    for (size_t i = 0; i < CROWD; i++) {
        tkw_lens_finish(all->set, all->lenses[i]);
    }
    return NULL;
}

static void reports_of_other_threads_calls_never_nest(void **state) {
    lens_fixture *f = *state;
    many_lenses all = {0};
    all.set = tkw_lens_set_create(f->wheel,
                                  &(tkw_lens_set_config){.on_change = decide_anew, .arg = &all});
    harness_elsewhere(acquire_many, &all);
    assert_ok(tkw_sync(f->wheel));
    assert_int_equal(all.changes, CROWD);
    harness_elsewhere(finish_many, &all);
    assert_ok(tkw_sync(f->wheel));
    assert_int_equal(all.changes, 2 * CROWD);
    assert_int_equal(all.deepest, 1);
    assert_int_equal(all.out_of_order, 0);
    assert_int_equal(all.miscounts, 0);
    assert_ok(tkw_lens_set_destroy(all.set));
}

static bool finish_at_once(void *set, tkw_lens lens, void *payload) {
    (void)payload;
    return tkw_lens_finish(set, lens) == TKW_OK;
}

static void take_over(void *arg, const tkw_lens_event *event) {
    (void)event;
    lens_fixture *f = arg;
    job other = {.fixture = f, .acquires = "C"};
    harness_elsewhere(do_job, &other);
    rig_note(f->rig, lens_letters(f));
    tkw_lens_visit(f->set, finish_at_once, f->set);
    rig_note(f->rig, tkw_lens_any(f->set) ? "some" : "none");
}

static void a_callback_sees_and_finishes_lenses_that_are_not_reported_yet(void **state) {
    lens_fixture *f = *state;
    job own = {.fixture = f, .finishes = ACQUIRE("A", .on_finish = take_over, .arg = f)};
    harness_elsewhere(do_job, &own);
    own.acquires = "B";
    harness_elsewhere(do_job, &own);
    assert_log_at(f->rig, 1, "+A@0 -A@0 BC none +B@0 -B@0 +C@0 -C@0");
}

typedef struct {
    lens_label added;
    tkw_lens other;
} late_callback;

static void add_a_callback_and_sync(void *arg, const tkw_lens_event *event) {
    late_callback *own = arg;
    lens_fixture *f = own->added.fixture;
    job other = {.fixture = f, .finishes = own->other};
    harness_elsewhere(do_job, &other);
    tkw_lens_on_finish(event->set, own->other, lens_log_finish, &own->added);
    rig_note(f->rig, "added");
    rig_note(f->rig, tkw_sync(f->wheel) == TKW_OK ? "synced" : "busy");
}

static void a_report_that_is_still_to_come_waits_for_the_next_intake(void **state) {
    lens_fixture *f = *state;
    late_callback late = {{f, 'x'}, ACQUIRE("B")};
    job own = {.fixture = f,
               .finishes = ACQUIRE("A", .on_finish = add_a_callback_and_sync, .arg = &late)};
    harness_elsewhere(do_job, &own);
    assert_string_equal(lens_letters(f), "");
    assert_log(f->rig, "+B@0 +A@0 -A@0 added -B@0 x(B) synced");
}

enum {
    WORKERS = 4,
    LENSES_EACH = 2000
};

typedef struct {
    tkw_wheel *wheel;
    tkw_lens_set *set;
    _Atomic(uint64_t) latest; /* anybody's lens, for anybody to finish */
    _Atomic(uint32_t) working, finishes, unseen;
    uint32_t changes[TKW_LENS_DESTROYED + 1];
} race;

static void count_change(void *arg, const tkw_lens_event *event) {
    ((race *)arg)->changes[event->change]++;
}

static void *hold_and_finish(void *arg) {
    race *all = arg;
    for (uint32_t i = 0; i < LENSES_EACH;) {
        const bool is_batched = i % 5 == 0;
        tkw_wheel *route = is_batched ? tkw_batch_begin(all->wheel, i) : all->wheel;
        tkw_lens lens;
        const tkw_status status =
            tkw_lens_acquire_in(all->set, route, &(tkw_lens_spec){.ticks = i % 3}, &lens);
        if (is_batched) {
            tkw_batch_submit(route);
        }
        if (status != TKW_OK) {
            sched_yield();
            continue;
        }
        all->unseen += !is_batched && i % 3 == 0 && !tkw_lens_any(all->set) ? 1 : 0;
        const tkw_lens other = {atomic_exchange(&all->latest, lens.id)};
        all->finishes += tkw_lens_finish(all->set, other) == TKW_OK ? 1 : 0;
        i++;
    }
    all->working--;
    return NULL;
}

static void under_a_race_every_lens_arrives_once_and_ends_once(void **state) {
    lens_fixture *f = *state;
    race all = {.wheel = f->wheel, .working = WORKERS};
    all.set = tkw_lens_set_create(
        f->wheel, &(tkw_lens_set_config){.max_lenses = 16, .on_change = count_change, .arg = &all});
    pthread_t workers[WORKERS];
    for (size_t i = 0; i < WORKERS; i++) {
        workers[i] = harness_start(hold_and_finish, &all);
    }
    for (; all.working != 0; sched_yield()) {
        tkw_tick(f->wheel);
        tkw_lens_visit(all.set, visit_nothing, &all);
    }
    for (size_t i = 0; i < WORKERS; i++) {
        harness_join(workers[i]);
    }
    all.finishes += tkw_lens_finish(all.set, (tkw_lens){all.latest}) == TKW_OK ? 1 : 0;
    assert_ok(tkw_advance(f->wheel, 3));
    assert_int_equal(all.unseen, 0);
    assert_int_equal(all.changes[TKW_LENS_ACQUIRED], WORKERS * LENSES_EACH);
    assert_int_equal(all.changes[TKW_LENS_FINISHED], all.finishes);
    assert_int_equal(all.changes[TKW_LENS_EXPIRED], WORKERS * LENSES_EACH - all.finishes);
    assert_int_equal(tkw_lens_count(all.set), 0);
    assert_ok(tkw_lens_set_destroy(all.set));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        LENS_TEST(a_plain_call_shows_at_once_and_is_reported_at_the_next_intake),
        LENS_TEST(a_plain_call_comes_before_the_owners_next),
        LENS_TEST(a_full_wheel_refuses_only_what_needs_a_timer),
        LENS_TEST(batches_take_effect_by_key_with_no_tick),
        LENS_TEST(a_lens_that_ends_while_in_its_batch_is_still_reported),
        LENS_TEST(reports_of_other_threads_calls_never_nest),
        LENS_TEST(a_callback_sees_and_finishes_lenses_that_are_not_reported_yet),
        LENS_TEST(a_report_that_is_still_to_come_waits_for_the_next_intake),
        LENS_TEST(under_a_race_every_lens_arrives_once_and_ends_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
