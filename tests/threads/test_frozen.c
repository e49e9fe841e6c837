/* Lock-freedom: producers are frozen at arbitrary instructions, and nobody else notices.
 *
 * One victim runs at a time, until an alarm some microseconds later parks it in a signal handler.
 * So every round has all victims stopped, most of them inside the library. A witness thread and
 * the owner then make their calls, and one tick must show exactly those. A call that waited for a
 * victim would hang the test. */
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include "support/testing.h"
#include "support/trader.h"

enum {
    VICTIMS = 4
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

typedef struct {
    trader *trader;
    timer_t alarm;
    gate go, stopped;
    atomic_bool dismissed; /* shared with its own signal handler only */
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
    send_word(&v->stopped, (long)trader_operations(v->trader));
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
static void *trade_until_dismissed(void *arg) {
    victim *v = arg;
    this_victim = v;
    thaw(v, await_word(&v->go));
    mask_alarm(SIG_UNBLOCK);
    while (!atomic_load_explicit(&v->dismissed, memory_order_relaxed)) {
        trader_step(v->trader);
    }
    return NULL;
}

typedef struct {
    tkw_wheel *wheel;
    gate go, done;
    uint64_t round;
    char log[16];
    size_t length;
} witness;

static tkw_ticks testify(void *letter, const tkw_call *call) {
    witness *w = call->user;
    if (w->length + 1 < sizeof w->log) {
        w->log[w->length++] = *(const char *)letter;
    }
    return TKW_CONTINUE;
}

/* The next tick must log the notice n, the on_end e, and then a, b and c. */
static bool make_calls(tkw_wheel *wheel) {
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

static void *bear_witness(void *arg) {
    witness *w = arg;
    while (await_word(&w->go) != 0) {
        send_word(&w->done, make_calls(w->wheel));
    }
    return NULL;
}

static void check_round(witness *w) {
    if (w->round % 4 == 0) {
        assert_true(make_calls(w->wheel));
    } else {
        send_word(&w->go, 1);
        assert_true(await_word(&w->done));
    }
    w->length = 0;
    assert_ok(tkw_tick(w->wheel));
    w->log[w->length] = '\0';
    assert_string_equal(w->log, "neabc");
}

static void dismiss(victim *v) {
    send_word(&v->go, 0);
    harness_join(v->thread);
    close_gate(&v->go);
    close_gate(&v->stopped);
}

static void frozen_producers_stop_and_hide_nobody(void **state) {
    (void)state;
    static witness w;
    static victim victims[VICTIMS];
    trader *traders[VICTIMS];
    timer_t alarm;
    mask_alarm(SIG_BLOCK);
    assert_int_equal(sigaction(SIGALRM, &(struct sigaction){.sa_handler = freeze}, NULL), 0);
    assert_int_equal(timer_create(CLOCK_MONOTONIC, NULL, &alarm), 0);
    w.wheel = tkw_create(&(tkw_config){.user = &w});
    make_gate(&w.go);
    make_gate(&w.done);
    const pthread_t witness_thread = harness_start(bear_witness, &w);
    for (uint32_t i = 0; i < VICTIMS; i++) {
        traders[i] = trader_create(w.wheel, i, 256);
        victims[i] = (victim){.trader = traders[i], .alarm = alarm};
        make_gate(&victims[i].go);
        make_gate(&victims[i].stopped);
        victims[i].thread = harness_start(trade_until_dismissed, &victims[i]);
    }

    /* A freeze counts only if its victim has moved on since the last one. */
    long progress[VICTIMS] = {0};
    uint64_t seed = 1;
    for (uint32_t freezes_left = harness_size(4000, 50000); freezes_left > 0; w.round++) {
        const uint32_t i = harness_random(&seed, VICTIMS);
        send_word(&victims[i].go, 5000 + (long)harness_random(&seed, 40000));
        const long reached = await_word(&victims[i].stopped);
        freezes_left -= reached != progress[i];
        progress[i] = reached;
        check_round(&w);
    }

    for (size_t i = 0; i < VICTIMS; i++) {
        dismiss(&victims[i]);
    }
    send_word(&w.go, 0);
    harness_join(witness_thread);
    assert_no_fault(trader_settle(w.wheel, traders, VICTIMS, 3 * w.round).fault);
    assert_ok(tkw_destroy(w.wheel));
    assert_int_equal(timer_delete(alarm), 0);
    close_gate(&w.go);
    close_gate(&w.done);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frozen_producers_stop_and_hide_nobody),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
