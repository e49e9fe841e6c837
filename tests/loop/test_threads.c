/* The loop from other threads: plain calls, batches, races and hand-over. */
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "loop/scene.h"

typedef struct {
    scene *s;
    tkw_loop_timer timer;
    tkw_object object;
    uint32_t failures;
} worker_job;

static void *set_and_change(void *arg) {
    worker_job *e = arg;
    tkw_loop *loop = e->s->loop;
    e->timer = CUE(e->s, "A", .clock = TKW_FRAMES, .delay = 9, .object = e->object);
    const tkw_loop_timer b = CUE(e->s, "B", .delay = 1, .flags = TKW_NOTIFY_END);
    const tkw_loop_timer c = CUE(e->s, "C", .clock = TKW_STEPS, .delay = 1);
    e->failures += tkw_loop_reset(loop, e->timer, 2) != TKW_OK;
    e->failures += tkw_loop_pause(loop, e->timer) != TKW_OK;
    e->failures += tkw_loop_cancel(loop, b) != TKW_OK;
    e->failures += tkw_loop_skip_frame(loop, c) != TKW_OK;
    e->failures += tkw_object_resume(loop, e->object) != TKW_OK; /* proves an error */
    return NULL;
}

static void a_workers_calls_come_before_the_owners_later_ones(void **state) {
    scene *s = *state;
    worker_job e = {.s = s, .object = tkw_object_open(s->loop, NULL)};
    harness_elsewhere(set_and_change, &e);
    assert_int_equal(e.failures, 0);
    assert_ok(tkw_loop_resume(s->loop, e.timer));
    CUE(s, "D", .clock = TKW_FRAMES, .delay = 2);
    assert_plays(s, 3, 1, "B:cancelled@0 C@2 A@2 D@2");
    assert_int_equal(scene_info(s).refused, 1);
}

static void *ask_for_this_frame(void *s) {
    CUE((scene *)s, "next", .clock = TKW_FRAMES, .delay = 1);
    CUE((scene *)s, "this", .clock = TKW_FRAMES);
    return NULL;
}

static void a_job_inside_a_frame_can_ask_for_it(void **state) {
    scene *s = *state;
    assert_ok(tkw_loop_begin(s->loop, 1));
    assert_ok(tkw_loop_through(s->loop, 2));
    harness_elsewhere(ask_for_this_frame, s);
    assert_ok(tkw_loop_end(s->loop));
    assert_plays(s, 1, 1, "this@1 next@2");
}

static void *set_and_close(void *arg) {
    worker_job *e = arg;
    CUE(e->s, "A", .delay = 9, .object = e->object, .flags = TKW_NOTIFY_END);
    e->failures += tkw_object_close(e->s->loop, e->object) != TKW_OK;
    return NULL;
}

static void send_a_worker(void *arg, const tkw_loop_call *call) {
    (void)call;
    harness_elsewhere(set_and_close, arg);
}

/* From a notice, the close reaches the object's scopes before the set reaches the loop. */
static void an_on_end_waits_for_a_set_that_came_before_the_close(void **state) {
    scene *s = *state;
    worker_job e = {.s = s, .object = scene_open(s, "hero")};
    const tkw_loop_timer timer =
        TIMER(s->loop, .fn = send_a_worker, .arg = &e, .flags = TKW_NOTIFY_END);
    assert_ok(tkw_loop_cancel(s->loop, timer));
    assert_plays(s, 1, 1, "A:closed@1 hero:closed@1");
    assert_int_equal(e.failures, 0);
}

static void batches_that_share_a_key_are_counted(void **state) {
    scene *s = *state;
    for (uint64_t i = 0; i < 3; i++) {
        tkw_loop *batch = tkw_loop_batch_begin(s->loop, i / 2);
        TIMER(batch, .fn = scene_log_call, .arg = i == 0 ? "A" : "B");
        assert_ok(tkw_loop_batch_submit(batch));
    }
    assert_plays(s, 1, 1, "A@1 B@1 B@1");
    assert_int_equal(scene_info(s).key_collisions, 1);
}

static void batches_go_by_key_and_wait_for_the_frame(void **state) {
    scene *s = *state;
    const tkw_object hero = scene_open(s, "hero");
    const tkw_loop_timer doomed = CUE(s, "doomed", .delay = 1);
    tkw_loop *second = tkw_loop_batch_begin(s->loop, 2);
    tkw_loop *first = tkw_loop_batch_begin(s->loop, 1);
    const tkw_loop_timer b = TIMER(second, .fn = scene_log_call, .arg = "B", .delay = 9);
    const tkw_loop_timer c =
        TIMER(second, .fn = scene_log_call, .arg = "C", .flags = TKW_NOTIFY_END);
    assert_ok(tkw_loop_reset(second, b, 1));
    assert_ok(tkw_loop_cancel(second, doomed));
    TIMER(second, .fn = scene_log_call, .arg = "orphan", .object = hero);
    (void)tkw_after(tkw_loop_wheel(second, TKW_FRAMES), 2, scene_log_plain_call, "Z");
    assert_ok(tkw_loop_batch_submit(second));

    double remaining = 0;
    assert_int_equal(tkw_loop_pause(s->loop, b), TKW_BUSY);
    assert_int_equal(tkw_loop_remaining(s->loop, b, &remaining), TKW_BUSY);
    assert_ok(tkw_loop_cancel(s->loop, c));
    assert_true(tkw_loop_alive(s->loop, doomed));

    TIMER(first, .fn = scene_log_call, .arg = "A", .delay = 1);
    assert_ok(tkw_loop_pause(first, b)); /* before its set, so an error */
    assert_ok(tkw_object_close(first, hero));
    (void)tkw_after(tkw_loop_wheel(first, TKW_FRAMES), 2, scene_log_plain_call, "Y");
    assert_ok(tkw_loop_batch_submit(first));
    assert_plays(s, 2, 1, "C:cancelled@0 hero:closed@0 A@1 B@1 Y@2 Z@2");
    assert_int_equal(scene_info(s).refused, 1);
}

enum {
    JOBS = 200,
    MAX_WORKERS = 8
};

typedef struct {
    tkw_loop *loop;
    atomic_uint next_job;
} job_queue;

static void run_workers(harness_thread_fn *work, void *arg, int count) {
    pthread_t threads[MAX_WORKERS];
    for (int i = 0; i < count; i++) {
        threads[i] = harness_start(work, arg);
    }
    for (int i = 0; i < count; i++) {
        harness_join(threads[i]);
    }
}

static void hash_call(void *job, const tkw_loop_call *call) {
    uint64_t *hash = call->user;
    *hash = (*hash ^ (uintptr_t)job) * UINT64_C(1099511628211);
}

static void *take_jobs(void *arg) {
    job_queue *queue = arg;
    for (uintptr_t job; (job = atomic_fetch_add(&queue->next_job, 1)) < JOBS;) {
        uint64_t seed = job;
        tkw_loop *batch = tkw_loop_batch_begin(queue->loop, job);
        TIMER(batch, .fn = hash_call, .arg = (void *)job, .clock = harness_random(&seed, 4),
              .period = 1 + harness_random(&seed, 3), .count = 2);
        harness_require(tkw_loop_batch_submit(batch) == TKW_OK, "a submit");
        sched_yield();
    }
    return NULL;
}

static uint64_t hash_with(int workers) {
    uint64_t hash = 1;
    job_queue queue = {.loop = tkw_loop_create(&(tkw_loop_config){.step_rate = 1, .user = &hash})};
    for (int frame = 0; frame < 6; frame++) {
        atomic_store(&queue.next_job, 0);
        run_workers(take_jobs, &queue, workers);
        assert_ok(tkw_loop_frame(queue.loop, 1));
    }
    assert_ok(tkw_loop_destroy(queue.loop));
    return hash;
}

static void batches_give_one_order_for_every_thread_count(void **state) {
    (void)state;
    const uint64_t alone = hash_with(1);
    assert_int_not_equal(alone, 1);
    assert_int_equal(hash_with(2), alone);
    assert_int_equal(hash_with(MAX_WORKERS), alone);
}

enum {
    RACERS = 4,
    RACES = 4000
};

typedef struct {
    atomic_bool stopped; /* a cancel or close has promised that no call follows */
    int calls_after_stop;
    int notices;
    int on_ends;
    int notices_after_on_end;
} race;

typedef struct {
    tkw_loop *loop;
    race races[RACES];
    atomic_uint next_race;
    atomic_uint finished;
} track;

static void race_call(void *arg, const tkw_loop_call *call) {
    race *r = arg;
    if (call->ended == TKW_END_NONE) {
        r->calls_after_stop += atomic_load(&r->stopped);
    } else {
        r->notices_after_on_end += r->on_ends;
        ++*(call->timer.id != 0 ? &r->notices : &r->on_ends);
    }
}

static void await_a_frame(tkw_loop *loop) {
    const tkw_wheel *frames = tkw_loop_wheel(loop, TKW_FRAMES);
    for (const tkw_ticks before = tkw_now(frames); tkw_now(frames) == before;) {
        sched_yield();
    }
}

static void run_race(tkw_loop *loop, race *r, uint64_t seed) {
    tkw_object object;
    while ((object = tkw_object_open(loop, &(tkw_object_spec){.on_end = race_call, .arg = r})).id ==
           0) {
        sched_yield();
    }
    const tkw_loop_spec spec = {.fn = race_call,
                                .arg = r,
                                .clock = harness_random(&seed, 4),
                                .period = 0.5,
                                .flags = TKW_NOTIFY_END,
                                .object = object};
    tkw_loop_timer timer;
    while (tkw_loop_set(loop, &spec, &timer) == TKW_FULL) {
        sched_yield();
    }
    (void)tkw_loop_reset(loop, timer, 0);
    if (harness_random(&seed, 16) == 0) {
        await_a_frame(loop);
    }
    if (harness_random(&seed, 2) == 0 && tkw_loop_cancel(loop, timer) == TKW_OK) {
        atomic_store(&r->stopped, true);
    }
    if (tkw_object_close(loop, object) == TKW_OK) {
        atomic_store(&r->stopped, true);
    }
}

static void *run_races(void *arg) {
    track *t = arg;
    for (uint32_t i; (i = atomic_fetch_add(&t->next_race, 1)) < RACES;) {
        run_race(t->loop, &t->races[i], i);
    }
    atomic_fetch_add(&t->finished, 1);
    return NULL;
}

static void cancel_and_close_are_definite_under_load(void **state) {
    scene *s = *state;
    NEW_SCENE(s, .step_rate = 1, .max_timers = 64, .max_commands = 64);
    track *t = harness_calloc(1, sizeof *t);
    t->loop = s->loop;
    pthread_t threads[RACERS];
    for (int i = 0; i < RACERS; i++) {
        threads[i] = harness_start(run_races, t);
    }
    while (atomic_load(&t->finished) < RACERS) {
        scene_play(s, 4, 1);
        sched_yield();
    }
    for (int i = 0; i < RACERS; i++) {
        harness_join(threads[i]);
    }
    scene_play(s, 1, 1);
    for (int i = 0; i < RACES; i++) {
        assert_int_equal(t->races[i].calls_after_stop, 0);
        assert_int_equal(t->races[i].notices, 1);
        assert_int_equal(t->races[i].on_ends, 1);
        assert_int_equal(t->races[i].notices_after_on_end, 0);
    }
    assert_int_equal(scene_info(s).pending, 0);
    free(t);
}

static void *run_one_frame(void *loop) {
    while (tkw_loop_own(loop) != TKW_OK) {
        sched_yield();
    }
    harness_require(tkw_loop_frame(loop, 1) == TKW_OK && tkw_loop_disown(loop) == TKW_OK, "a turn");
    return NULL;
}

static void frames_can_run_on_any_thread(void **state) {
    scene *s = *state;
    uint64_t calls = 0;
    FOR_EACH_CLOCK(clock) {
        TIMER(s->loop, .fn = scene_count_call, .arg = &calls, .clock = clock, .period = 1);
    }
    assert_ok(tkw_loop_disown(s->loop));
    run_workers(run_one_frame, s->loop, MAX_WORKERS);
    assert_ok(tkw_loop_own(s->loop));
    assert_int_equal(calls, 4 * MAX_WORKERS);
    assert_int_equal(tkw_now(tkw_loop_wheel(s->loop, TKW_REAL_TIME)), 1000 * MAX_WORKERS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCENE(a_workers_calls_come_before_the_owners_later_ones),
        IN_SCENE(a_job_inside_a_frame_can_ask_for_it),
        IN_SCENE(an_on_end_waits_for_a_set_that_came_before_the_close),
        IN_SCENE(batches_that_share_a_key_are_counted),
        IN_SCENE(batches_go_by_key_and_wait_for_the_frame),
        cmocka_unit_test(batches_give_one_order_for_every_thread_count),
        IN_SCENE(cancel_and_close_are_definite_under_load),
        IN_SCENE(frames_can_run_on_any_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
