/* Lock-freedom: producers are frozen at arbitrary instructions, and nobody else notices.
 *
 * One producer runs at a time, until an alarm some microseconds later parks it in a signal handler.
 * So every round has all producers stopped, most of them inside the library. An observer thread and
 * the owner then make their calls, and one tick must show exactly those. A call that waited for a
 * producer would hang the test. */
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "support/random_caller.h"
#include "support/testing.h"
#include "threads/layer_calls.h"

enum {
    PRODUCERS = 4,
    MOST_STEPS =
        800 /* between freezes, so that a late alarm cannot let a producer fill a capacity */
};

/* A pipe, because a signal handler may wait on one. */
typedef struct {
    int ends[2];
} channel;

static void open_channel(channel *g) {
    harness_require(pipe(g->ends) == 0, "a pipe");
}

static void close_channel(const channel *g) {
    close(g->ends[0]);
    close(g->ends[1]);
}

static void send_word(const channel *g, long word) {
    harness_require(write(g->ends[1], &word, sizeof word) == sizeof word, "writing to a pipe");
}

static long await_word(const channel *g) {
    long word = 0;
    harness_require(read(g->ends[0], &word, sizeof word) == sizeof word, "reading a pipe");
    return word;
}

/* ---- Freezing ---- */

typedef struct {
    void (*step)(void *worker); /* a few calls */
    void *worker;
    timer_t alarm;
    channel go, stopped;
    /* These two are shared with its own signal handler only. */
    atomic_bool finished;
    atomic_long steps_begun; /* since the thaw */
    pthread_t thread;
} producer;

static _Thread_local producer *this_producer;

/* The word is the nanoseconds until the next freeze, or 0 to finish. */
static void thaw(producer *v, long word) {
    const struct itimerspec soon = {.it_value.tv_nsec = word};
    atomic_store_explicit(&v->finished, word == 0, memory_order_relaxed);
    harness_require(timer_settime(v->alarm, 0, &soon, NULL) == 0, "an alarm");
}

static void freeze(int signal_number) {
    (void)signal_number;
    const int saved_errno = errno;
    producer *v = this_producer;
    send_word(&v->stopped, atomic_exchange_explicit(&v->steps_begun, 0, memory_order_relaxed));
    thaw(v, await_word(&v->go));
    errno = saved_errno;
}

static void mask_alarm(int how) {
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    harness_require(pthread_sigmask(how, &alarm, NULL) == 0, "a signal mask");
}

/* The alarm can only reach the running producer: every other thread has it blocked. */
static void *work_until_finished(void *arg) {
    producer *v = arg;
    this_producer = v;
    thaw(v, await_word(&v->go));
    mask_alarm(SIG_UNBLOCK);
    while (!atomic_load_explicit(&v->finished, memory_order_relaxed)) {
        if (atomic_fetch_add_explicit(&v->steps_begun, 1, memory_order_relaxed) < MOST_STEPS) {
            v->step(v->worker);
        }
    }
    return NULL;
}

typedef struct {
    void (*step)(void *worker);
    void *workers[PRODUCERS];
    uint32_t freezes;
    bool (*make_calls)(void *arg); /* on the observer or the owner; true if all were accepted */
    void (*check)(void *arg);      /* on the owner, after those */
    void *arg;
    channel go, done; /* the observer's */
} trial;

static void *run_observer(void *arg) {
    trial *t = arg;
    while (await_word(&t->go) != 0) {
        send_word(&t->done, t->make_calls(t->arg));
    }
    return NULL;
}

static void run_rounds(trial *t, producer *producers) {
    uint64_t seed = 1;
    for (uint32_t round = 0, freezes = 0; freezes < t->freezes; round++) {
        producer *v = &producers[harness_random(&seed, PRODUCERS)];
        send_word(&v->go, 5000 + (long)harness_random(&seed, 40000));
        /* A freeze counts only if its producer has moved on, and has not run out of steps. */
        const long steps = await_word(&v->stopped);
        freezes += steps > 0 && steps <= MOST_STEPS;
        if (round % 4 == 0) {
            assert_true(t->make_calls(t->arg));
        } else {
            send_word(&t->go, 1);
            assert_true(await_word(&t->done));
        }
        t->check(t->arg);
    }
}

static void finish_thread(pthread_t thread, const channel *go, const channel *back) {
    send_word(go, 0);
    harness_join(thread);
    close_channel(go);
    close_channel(back);
}

static void run_trial(trial *t) {
    producer *producers = harness_calloc(PRODUCERS, sizeof *producers);
    timer_t alarm;
    mask_alarm(SIG_BLOCK);
    assert_int_equal(sigaction(SIGALRM, &(struct sigaction){.sa_handler = freeze}, NULL), 0);
    assert_int_equal(timer_create(CLOCK_MONOTONIC, NULL, &alarm), 0);
    open_channel(&t->go);
    open_channel(&t->done);
    const pthread_t observer = harness_start(run_observer, t);
    for (size_t i = 0; i < PRODUCERS; i++) {
        producers[i] = (producer){.step = t->step, .worker = t->workers[i], .alarm = alarm};
        open_channel(&producers[i].go);
        open_channel(&producers[i].stopped);
        producers[i].thread = harness_start(work_until_finished, &producers[i]);
    }
    run_rounds(t, producers);
    for (size_t i = 0; i < PRODUCERS; i++) {
        finish_thread(producers[i].thread, &producers[i].go, &producers[i].stopped);
    }
    finish_thread(observer, &t->go, &t->done);
    assert_int_equal(timer_delete(alarm), 0);
    free(producers);
}

/* ---- The core ---- */

typedef struct {
    tkw_wheel *wheel;
    char log[16];
    size_t length;
} call_log;

static tkw_ticks log_call(void *letter, const tkw_call *call) {
    call_log *t = call->user;
    if (t->length + 1 < sizeof t->log) {
        t->log[t->length++] = *(const char *)letter;
    }
    return TKW_CONTINUE;
}

/* The next tick must log the notice n, the on_ends d and e, and then the calls a, b and c. */
static bool call_the_wheel(void *arg) {
    tkw_wheel *wheel = ((call_log *)arg)->wheel;
    const tkw_scope parent =
        tkw_scope_open(wheel, &(tkw_scope_spec){.on_end = log_call, .arg = "e"});
    const tkw_scope child =
        tkw_scope_open(wheel, &(tkw_scope_spec){.on_end = log_call, .arg = "d", .parent = parent});
    const tkw_spec specs[] = {
        {.fn = log_call, .arg = "b", .delay = 500},
        {.fn = log_call, .arg = "x", .delay = 1},
        {.fn = log_call, .arg = "a", .period = 1, .count = 1},
        {.fn = log_call, .arg = "n", .delay = 1, .scope = child, .flags = TKW_NOTIFY_END}};
    tkw_timer timers[COUNT_OF(specs)];
    tkw_wheel *batch = tkw_batch_begin(wheel, UINT64_MAX);
    tkw_after(batch, 1, log_call, "c");
    return tkw_set_many(wheel, specs, COUNT_OF(specs), timers, NULL) == TKW_OK &&
           tkw_reset(wheel, timers[0], 1) == TKW_OK && tkw_cancel(wheel, timers[1]) == TKW_OK &&
           tkw_scope_close(wheel, parent) == TKW_OK && tkw_batch_submit(batch) == TKW_OK;
}

static void check_tick(void *arg) {
    call_log *t = arg;
    t->length = 0;
    assert_ok(tkw_tick(t->wheel));
    t->log[t->length] = '\0';
    assert_string_equal(t->log, "ndeabc");
}

static void make_random_calls(void *worker) {
    random_caller_step(worker);
}

static void frozen_producers_block_no_thread_and_hide_no_call(void **state) {
    (void)state;
    static call_log seen;
    static trial t = {
        .step = make_random_calls, .make_calls = call_the_wheel, .check = check_tick, .arg = &seen};
    random_caller *callers[PRODUCERS];
    seen.wheel = tkw_create(&(tkw_config){.user = &seen});
    for (uint32_t i = 0; i < PRODUCERS; i++) {
        t.workers[i] = callers[i] = random_caller_create(seen.wheel, i, 256);
    }
    t.freezes = harness_size(4000, 50000);
    run_trial(&t);
    assert_no_fault(
        random_callers_finish(seen.wheel, callers, PRODUCERS, 3 * tkw_now(seen.wheel)).fault);
    assert_ok(tkw_destroy(seen.wheel));
}

/* ---- The layers ---- */

typedef struct {
    layer_set layers;
    layer_tally tally;
    uint64_t rounds;
} layer_caller;

static bool call_the_layers(void *arg) {
    layer_caller *r = arg;
    return layer_calls_make(&r->layers, &r->tally, ++r->rounds % 3 == 0) == 0;
}

/* Frames pass in the middle of a producer's round, so its answers may differ. */
static void make_layer_calls(void *worker) {
    (void)call_the_layers(worker);
}

static void check_frame(void *arg) {
    layer_caller *r = arg;
    assert_ok(tkw_loop_frame(r->layers.loop, 0.02));
    assert_int_equal(r->tally.calls, r->rounds * ROUND_CALLS);
    assert_int_equal(r->tally.endings, r->rounds * ROUND_ENDINGS);
}

static void frozen_producers_block_nobody_in_the_loop_lenses_and_actions(void **state) {
    (void)state;
    static layer_caller observer;
    static layer_caller callers[PRODUCERS];
    static trial t = {.step = make_layer_calls,
                      .make_calls = call_the_layers,
                      .check = check_frame,
                      .arg = &observer};
    observer.layers = layer_set_create();
    for (size_t i = 0; i < PRODUCERS; i++) {
        callers[i].layers = observer.layers;
        t.workers[i] = &callers[i];
    }
    t.freezes = harness_size(4000, 50000);
    run_trial(&t);
    for (size_t i = 0; i < PRODUCERS; i++) {
        check_frame(&callers[i]);
    }
    layer_set_destroy(&observer.layers);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frozen_producers_block_no_thread_and_hide_no_call),
        cmocka_unit_test(frozen_producers_block_nobody_in_the_loop_lenses_and_actions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
