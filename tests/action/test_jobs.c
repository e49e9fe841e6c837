/* Actions that other threads build, start and stop. */
#include "action/stage.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    stage *stage;
    const char *name;
    uint64_t key; /* 0: plainly */
    tkw_action tree;
    tkw_status started, appended;
} job;

static void *build_and_start(void *arg) {
    job *own = arg;
    stage *s = own->stage;
    tkw_wheel *route = own->key != 0 ? tkw_batch_begin(s->wheel, own->key) : s->wheel;
    own->tree = PARALLEL(SAY(own->name));
    tkw_action_append(s->actions, own->tree, SEQUENCE(WAIT(3), SAY(own->name)));
    own->started = tkw_action_start_in(s->actions, route, own->tree, NULL);
    own->appended = tkw_action_append(s->actions, own->tree, WAIT(1));
    if (own->key != 0) {
        tkw_batch_submit(route);
    }
    return NULL;
}

static void batches_start_in_key_order_after_plain_starts(void **state) {
    stage *s = *state;
    job jobs[] = {{.stage = s, .name = "C", .key = 9},
                  {.stage = s, .name = "B", .key = 2},
                  {.stage = s, .name = "A"}};
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        harness_elsewhere(build_and_start, &jobs[i]);
        assert_ok(jobs[i].started);
        assert_int_equal(jobs[i].appended, TKW_NOT_OWNER);
        assert_true(tkw_action_alive(s->actions, jobs[i].tree));
    }
    EXPECT_AT(5, "A@1 B@1 C@1 A@3 B@3 C@3");
}

static void a_batch_pauses_resumes_and_cancels(void **state) {
    stage *s = *state;
    const tkw_action tree = START(FOREVER(SEQUENCE(WAIT(4), SAY("A"))));
    tkw_wheel *batch = tkw_batch_begin(s->wheel, 1);
    assert_ok(tkw_action_pause_in(s->actions, batch, tree));
    EXPECT_AT(5, "A@4");
    assert_ok(tkw_batch_submit(batch));
    EXPECT_AT(15, "");
    batch = tkw_batch_begin(s->wheel, 1);
    assert_ok(tkw_action_resume_in(s->actions, batch, tree));
    assert_ok(tkw_batch_submit(batch));
    EXPECT_AT(19, "A@18");
    batch = tkw_batch_begin(s->wheel, 1);
    assert_ok(tkw_action_cancel_in(s->actions, batch, tree));
    assert_true(tkw_action_alive(s->actions, tree));
    assert_ok(tkw_batch_submit(batch));
    EXPECT_AT(30, "end:cancelled@19");
}

enum {
    WORKERS = 4,
    STARTS_EACH = 1500
};

typedef struct {
    stage *stage;
    _Atomic(uint64_t) latest; /* anybody's action, for anybody to stop */
    _Atomic(uint32_t) started, cancelled, working;
    uint32_t ends[TKW_END_DESTROYED + 1];
} race;

typedef struct {
    race *race;
    float value;
} errand;

/* A step that outlived this would write to freed memory. */
static void end_errand(void *arg, const tkw_action_event *event) {
    errand *own = arg;
    own->race->ends[event->ended]++;
    free(own);
}

static void *start_and_stop(void *arg) {
    race *all = arg;
    stage *s = all->stage;
    for (uint32_t i = 0; i < STARTS_EACH;) {
        errand *own = harness_calloc(1, sizeof *own);
        own->race = all;
        tkw_wheel *route = i % 3 == 0 ? tkw_batch_begin(s->wheel, i) : s->wheel;
        const tkw_action tree = SEQUENCE(WAIT(i % 2), EASE(&own->value, 1, i % 4));
        const tkw_status status = tkw_action_start_in(
            s->actions, route, tree, &(tkw_action_spec){.on_finish = end_errand, .arg = own});
        if (route != s->wheel) {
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
            all->cancelled += tkw_action_cancel(s->actions, other) <= TKW_RUNNING ? 1 : 0;
        } else if (tkw_action_pause(s->actions, other) == TKW_OK) {
            tkw_action_resume(s->actions, other);
        }
    }
    all->working--;
    return NULL;
}

static void under_a_race_every_started_action_finishes_once(void **state) {
    stage *s = *state;
    race all = {.stage = s, .working = WORKERS};
    pthread_t workers[WORKERS];
    for (size_t i = 0; i < WORKERS; i++) {
        workers[i] = harness_start(start_and_stop, &all);
    }
    while (all.working != 0) {
        tkw_tick(s->wheel);
        if (tkw_now(s->wheel) % 8 == 0) {
            sched_yield();
        }
    }
    for (size_t i = 0; i < WORKERS; i++) {
        harness_join(workers[i]);
    }
    assert_ok(tkw_advance(s->wheel, 10));
    assert_int_equal(all.started, WORKERS * STARTS_EACH);
    assert_int_equal(all.ends[TKW_END_DONE] + all.ends[TKW_END_CANCELLED], all.started);
    assert_true(all.ends[TKW_END_CANCELLED] > 0 && all.ends[TKW_END_CANCELLED] <= all.cancelled);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_STAGE(batches_start_in_key_order_after_plain_starts),
        ON_STAGE(a_batch_pauses_resumes_and_cancels),
        ON_STAGE(under_a_race_every_started_action_finishes_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
