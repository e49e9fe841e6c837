/* Lock-freedom: producers are frozen at arbitrary instructions, and nobody else notices.
 *
 * One victim runs at a time, until an alarm some microseconds later parks it in a signal handler.
 * So every round has all victims stopped, most of them inside the library. A witness thread and
 * the owner then make their calls, and one tick must show exactly those. A call that waited for a
 * victim would hang the test. */
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "support/testing.h"
#include "support/trader.h"
#include "threads/errands.h"

enum {
    VICTIMS = 4,
    MOST_STEPS = 800 /* between freezes, so that a late alarm cannot let a victim fill a capacity */
};

/* A pipe, because a signal handler may wait on one. */
typedef struct {
    int ends[2];
} gate;

static void make_gate(gate *g) {
    harness_require(pipe(g->ends) == 0, "a pipe");
}

static void close_gate(const gate *g) {
    close(g->ends[0]);
    close(g->ends[1]);
}

static void send_word(const gate *g, long word) {
    harness_require(write(g->ends[1], &word, sizeof word) == sizeof word, "writing to a pipe");
}

static long await_word(const gate *g) {
    long word = 0;
    harness_require(read(g->ends[0], &word, sizeof word) == sizeof word, "reading a pipe");
    return word;
}

/* ---- Freezing ---- */

typedef struct {
    void (*step)(void *worker); /* a few calls */
    void *worker;
    timer_t alarm;
    gate go, stopped;
    /* These two are shared with its own signal handler only. */
    atomic_bool dismissed;
    atomic_long steps_begun; /* since the thaw */
    pthread_t thread;
} victim;

static _Thread_local victim *this_victim;

/* The word is the nanoseconds until the next freeze, or 0 to finish. */
static void thaw(victim *v, long word) {
    const struct itimerspec soon = {.it_value.tv_nsec = word};
    atomic_store_explicit(&v->dismissed, word == 0, memory_order_relaxed);
    harness_require(timer_settime(v->alarm, 0, &soon, NULL) == 0, "an alarm");
}

static void freeze(int signal_number) {
    (void)signal_number;
    const int saved_errno = errno;
    victim *v = this_victim;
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

/* The alarm can only reach the running victim: every other thread has it blocked. */
static void *work_until_dismissed(void *arg) {
    victim *v = arg;
    this_victim = v;
    thaw(v, await_word(&v->go));
    mask_alarm(SIG_UNBLOCK);
    while (!atomic_load_explicit(&v->dismissed, memory_order_relaxed)) {
        if (atomic_fetch_add_explicit(&v->steps_begun, 1, memory_order_relaxed) < MOST_STEPS) {
            v->step(v->worker);
        }
    }
    return NULL;
}

typedef struct {
    void (*step)(void *worker);
    void *workers[VICTIMS];
    uint32_t freezes;
    bool (*make_calls)(void *arg); /* on the witness or the owner; true if all were accepted */
    void (*check)(void *arg);      /* on the owner, after those */
    void *arg;
    gate go, done; /* the witness's */
} trial;

static void *bear_witness(void *arg) {
    trial *t = arg;
    while (await_word(&t->go) != 0) {
        send_word(&t->done, t->make_calls(t->arg));
    }
    return NULL;
}

static void run_rounds(trial *t, victim *victims) {
    uint64_t seed = 1;
    for (uint32_t round = 0, freezes = 0; freezes < t->freezes; round++) {
        victim *v = &victims[harness_random(&seed, VICTIMS)];
        send_word(&v->go, 5000 + (long)harness_random(&seed, 40000));
        /* A freeze counts only if its victim has moved on, and has not run out of steps. */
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

static void dismiss(pthread_t thread, const gate *go, const gate *back) {
    send_word(go, 0);
    harness_join(thread);
    close_gate(go);
    close_gate(back);
}

static void run_trial(trial *t) {
    victim *victims = harness_calloc(VICTIMS, sizeof *victims);
    timer_t alarm;
    mask_alarm(SIG_BLOCK);
    assert_int_equal(sigaction(SIGALRM, &(struct sigaction){.sa_handler = freeze}, NULL), 0);
    assert_int_equal(timer_create(CLOCK_MONOTONIC, NULL, &alarm), 0);
    make_gate(&t->go);
    make_gate(&t->done);
    const pthread_t witness = harness_start(bear_witness, t);
    for (size_t i = 0; i < VICTIMS; i++) {
        victims[i] = (victim){.step = t->step, .worker = t->workers[i], .alarm = alarm};
        make_gate(&victims[i].go);
        make_gate(&victims[i].stopped);
        victims[i].thread = harness_start(work_until_dismissed, &victims[i]);
    }
    run_rounds(t, victims);
    for (size_t i = 0; i < VICTIMS; i++) {
        dismiss(victims[i].thread, &victims[i].go, &victims[i].stopped);
    }
    dismiss(witness, &t->go, &t->done);
    assert_int_equal(timer_delete(alarm), 0);
    free(victims);
}

/* ---- The core ---- */

typedef struct {
    tkw_wheel *wheel;
    char log[16];
    size_t length;
} testimony;

static tkw_ticks testify(void *letter, const tkw_call *call) {
    testimony *t = call->user;
    if (t->length + 1 < sizeof t->log) {
        t->log[t->length++] = *(const char *)letter;
    }
    return TKW_CONTINUE;
}

/* The next tick must log the notice n, the on_end e, and then a, b and c. */
static bool call_the_wheel(void *arg) {
    tkw_wheel *wheel = ((testimony *)arg)->wheel;
    const tkw_scope scope = tkw_scope_open(wheel, &(tkw_scope_spec){.on_end = testify, .arg = "e"});
    const tkw_spec doomed = {
        .fn = testify, .arg = "n", .delay = 1, .scope = scope, .flags = TKW_NOTIFY_END};
    const tkw_timer b = tkw_after(wheel, 500, testify, "b");
    tkw_wheel *batch = tkw_batch_begin(wheel, UINT64_MAX);
    tkw_after(batch, 1, testify, "c");
    tkw_after(wheel, 1, testify, "a");
    return tkw_set(wheel, &doomed, NULL) == TKW_OK && tkw_reset(wheel, b, 1) == TKW_OK &&
           tkw_cancel(wheel, tkw_after(wheel, 1, testify, "x")) == TKW_OK &&
           tkw_scope_close(wheel, scope) == TKW_OK && tkw_batch_submit(batch) == TKW_OK;
}

static void check_tick(void *arg) {
    testimony *t = arg;
    t->length = 0;
    assert_ok(tkw_tick(t->wheel));
    t->log[t->length] = '\0';
    assert_string_equal(t->log, "neabc");
}

static void trade(void *worker) {
    trader_step(worker);
}

static void frozen_producers_stop_and_hide_nobody(void **state) {
    (void)state;
    static testimony seen;
    static trial t = {
        .step = trade, .make_calls = call_the_wheel, .check = check_tick, .arg = &seen};
    trader *traders[VICTIMS];
    seen.wheel = tkw_create(&(tkw_config){.user = &seen});
    for (uint32_t i = 0; i < VICTIMS; i++) {
        t.workers[i] = traders[i] = trader_create(seen.wheel, i, 256);
    }
    t.freezes = harness_size(4000, 50000);
    run_trial(&t);
    assert_no_fault(trader_settle(seen.wheel, traders, VICTIMS, 3 * tkw_now(seen.wheel)).fault);
    assert_ok(tkw_destroy(seen.wheel));
}

/* ---- The layers ---- */

typedef struct {
    errand_town town;
    errand_tally tally;
    uint64_t errands;
} runner;

static bool call_the_layers(void *arg) {
    runner *r = arg;
    return errand_run(&r->town, &r->tally, ++r->errands % 3 == 0) == 0;
}

/* Frames pass in the middle of a victim's errand, so its answers may differ. */
static void run_an_errand(void *worker) {
    (void)call_the_layers(worker);
}

static void check_frame(void *arg) {
    runner *r = arg;
    assert_ok(tkw_loop_frame(r->town.loop, 0.02));
    assert_int_equal(r->tally.calls, r->errands * ERRAND_CALLS);
    assert_int_equal(r->tally.endings, r->errands * ERRAND_ENDINGS);
}

static void nor_do_they_in_the_layers(void **state) {
    (void)state;
    static runner witness;
    static runner runners[VICTIMS];
    static trial t = {.step = run_an_errand,
                      .make_calls = call_the_layers,
                      .check = check_frame,
                      .arg = &witness};
    witness.town = errand_town_create();
    for (size_t i = 0; i < VICTIMS; i++) {
        runners[i].town = witness.town;
        t.workers[i] = &runners[i];
    }
    t.freezes = harness_size(4000, 50000);
    run_trial(&t);
    for (size_t i = 0; i < VICTIMS; i++) {
        check_frame(&runners[i]);
    }
    errand_town_destroy(&witness.town);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frozen_producers_stop_and_hide_nobody),
        cmocka_unit_test(nor_do_they_in_the_layers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
