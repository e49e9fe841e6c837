/* Actions that other threads build, start and stop. */
#include "action/fixture.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    action_fixture *fixture;
    const char *name;
    uint64_t key; /* 0: plainly */
    tkw_action tree;
    tkw_status started, appended;
} job;

static void *build_and_start(void *arg) {
    job *own = arg;
    action_fixture *f = own->fixture;
    tkw_wheel *route = own->key != 0 ? tkw_batch_begin(f->wheel, own->key) : f->wheel;
    own->tree = PARALLEL(SAY(own->name));
    tkw_action_append(f->actions, own->tree, SEQUENCE(WAIT(3), SAY(own->name)));
    own->started = tkw_action_start_in(f->actions, route, own->tree, NULL);
    own->appended = tkw_action_append(f->actions, own->tree, WAIT(1));
    if (own->key != 0) {
        tkw_batch_submit(route);
    }
    return NULL;
}

static void batches_start_in_key_order_after_plain_starts(void **state) {
    action_fixture *f = *state;
    job jobs[] = {{.fixture = f, .name = "C", .key = 9},
                  {.fixture = f, .name = "B", .key = 2},
                  {.fixture = f, .name = "A"}};
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        harness_elsewhere(build_and_start, &jobs[i]);
        assert_ok(jobs[i].started);
        assert_int_equal(jobs[i].appended, TKW_NOT_OWNER);
        assert_true(tkw_action_alive(f->actions, jobs[i].tree));
    }
    EXPECT_AT(5, "A@1 B@1 C@1 A@3 B@3 C@3");
}

static void a_batch_pauses_resumes_and_cancels(void **state) {
    action_fixture *f = *state;
    const tkw_action tree = START(FOREVER(SEQUENCE(WAIT(4), SAY("A"))));
    tkw_wheel *batch = tkw_batch_begin(f->wheel, 1);
    assert_ok(tkw_action_pause_in(f->actions, batch, tree));
    EXPECT_AT(5, "A@4");
    assert_ok(tkw_batch_submit(batch));
    EXPECT_AT(15, "");
    batch = tkw_batch_begin(f->wheel, 1);
    assert_ok(tkw_action_resume_in(f->actions, batch, tree));
    assert_ok(tkw_batch_submit(batch));
    EXPECT_AT(19, "A@18");
    batch = tkw_batch_begin(f->wheel, 1);
    assert_ok(tkw_action_cancel_in(f->actions, batch, tree));
    assert_true(tkw_action_alive(f->actions, tree));
    assert_ok(tkw_batch_submit(batch));
    EXPECT_AT(30, "end:cancelled@19");
}

enum {
    WORKERS = 4,
    STARTS_EACH = 1500
};

typedef struct {
    action_fixture *fixture;
    _Atomic(uint64_t) latest; /* anybody's action, for anybody to stop */
    _Atomic(uint32_t) started, cancelled, working;
    uint32_t ends[TKW_END_DESTROYED + 1];
} race;

typedef struct {
    race *race;
    float value;
} eased_value;

/* A step that outlived this would write to freed memory. */
static void free_eased_value(void *arg, const tkw_action_event *event) {
    eased_value *own = arg;
    own->race->ends[event->ended]++;
    free(own);
}

static void *start_and_stop(void *arg) {
    race *all = arg;
    action_fixture *f = all->fixture;
    for (uint32_t i = 0; i < STARTS_EACH;) {
        eased_value *own = harness_calloc(1, sizeof *own);
        own->race = all;
        tkw_wheel *route = i % 3 == 0 ? tkw_batch_begin(f->wheel, i) : f->wheel;
        const tkw_action tree = SEQUENCE(WAIT(i % 2), EASE(&own->value, 1, i % 4));
        const tkw_status status = tkw_action_start_in(
            f->actions, route, tree, &(tkw_action_spec){.on_finish = free_eased_value, .arg = own});
        if (route != f->wheel) {
            tkw_batch_submit(route);
        }
        if (status != TKW_OK) {
            free(own);
            sched_yield();
            continue;
        }
        all->started++;
        const tkw_action other = {atomic_exchange(&all->latest, tree.id)};
        if (++i % 2 == 0) {
            all->cancelled += tkw_action_cancel(f->actions, other) <= TKW_RUNNING ? 1 : 0;
        } else if (tkw_action_pause(f->actions, other) == TKW_OK) {
            tkw_action_resume(f->actions, other);
        }
    }
    all->working--;
    return NULL;
}

static void under_a_race_every_started_action_finishes_once(void **state) {
    action_fixture *f = *state;
    race all = {.fixture = f, .working = WORKERS};
    pthread_t workers[WORKERS];
    for (size_t i = 0; i < WORKERS; i++) {
        workers[i] = harness_start(start_and_stop, &all);
    }
    while (all.working != 0) {
        tkw_tick(f->wheel);
        if (tkw_now(f->wheel) % 8 == 0) {
            sched_yield();
        }
    }
    for (size_t i = 0; i < WORKERS; i++) {
        harness_join(workers[i]);
    }
    assert_ok(tkw_advance(f->wheel, 10));
    assert_int_equal(all.started, WORKERS * STARTS_EACH);
    assert_int_equal(all.ends[TKW_END_DONE] + all.ends[TKW_END_CANCELLED], all.started);
    assert_true(all.ends[TKW_END_CANCELLED] > 0 && all.ends[TKW_END_CANCELLED] <= all.cancelled);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ACTION_TEST(batches_start_in_key_order_after_plain_starts),
        ACTION_TEST(a_batch_pauses_resumes_and_cancels),
        ACTION_TEST(under_a_race_every_started_action_finishes_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
