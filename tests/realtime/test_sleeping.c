/* Real sleeps: no wake-up is lost, no timer is early, and signals change nothing. */
#include <errno.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <tickwheel/realtime.h>
#include <unistd.h>

#include "platform/clock.h"
#include "support/testing.h"

enum {
    ROUNDS = 3000,
    MAX_PRODUCERS = 3,
    PATIENCE_SECONDS = 60 /* a lost wake-up sleeps for ever; this turns it into a failure */
};

typedef struct {
    tkw_wheel *wheel;
    uint64_t not_before_ns;
    sem_t answered;
    uint32_t answers; /* these two are the owner's */
    uint32_t early;
} producer;

static tkw_ticks answer(void *arg, const tkw_call *call) {
    (void)call;
    producer *p = arg;
    p->answers++;
    p->early += tkwi_clock_ns() < p->not_before_ns;
    harness_require(sem_post(&p->answered) == 0, "a semaphore");
    return TKW_STOP;
}

/* Asks for one call, in each of the ways that must wake the owner. A tick is a microsecond. */
static void ask(producer *p, uint32_t way, tkw_ticks delay) {
    tkw_wheel *wheel = p->wheel;
    p->not_before_ns = way < 3 ? tkwi_clock_ns() + delay * 1000 : 0;
    tkw_spec far = {.fn = answer, .arg = p, .delay = TKW_MAX_DELAY / 2};
    tkw_timer timer;
    if (way == 0) {
        (void)tkw_after(wheel, delay, answer, p);
    } else if (way == 1) {
        tkw_wheel *batch = tkw_batch_begin(wheel, (uintptr_t)p);
        (void)tkw_after(batch, delay, answer, p);
        (void)tkw_batch_submit(batch);
    } else if (way == 2) {
        (void)tkw_set(wheel, &far, &timer);
        (void)tkw_reset(wheel, timer, delay);
    } else if (way == 3) {
        far.flags = TKW_NOTIFY_END;
        (void)tkw_set(wheel, &far, &timer);
        (void)tkw_cancel(wheel, timer);
    } else {
        const tkw_scope_spec spec = {.on_end = answer, .arg = p};
        (void)tkw_scope_close(wheel, tkw_scope_open(wheel, &spec));
    }
}

/* Each request waits for the last answer, so it meets the owner on its way back to sleep, and no
 * later request hides a lost one. */
static void *produce(void *arg) {
    producer *p = arg;
    uint64_t seed = 7;
    for (int round = 0; round < ROUNDS; round++) {
        ask(p, harness_random(&seed, 5), harness_random(&seed, 20));
        int tries = 0;
        while (sem_trywait(&p->answered) != 0) {
            if (++tries > 20000 && sem_wait(&p->answered) == 0) {
                break;
            }
        }
    }
    return NULL;
}

static void sleep_once(tkw_realtime *realtime, int epoll) {
    if (epoll < 0) {
        bool timed_out = true;
        assert_ok(tkw_realtime_wait(realtime, PATIENCE_SECONDS, &timed_out));
        assert_false(timed_out);
    } else {
        struct epoll_event event;
        assert_int_equal(epoll_wait(epoll, &event, 1, PATIENCE_SECONDS * 1000), 1);
        assert_ok(tkw_realtime_dispatch(realtime));
    }
}

/* With no `epoll_events`, the owner uses the blocking wait. */
static void stress(int count, uint32_t epoll_events) {
    tkw_realtime *realtime = tkw_realtime_create(&(tkw_realtime_config){.tick_length = 1e-6});
    const int epoll = epoll_events != 0 ? epoll_create1(EPOLL_CLOEXEC) : -1;
    if (epoll_events != 0) {
        struct epoll_event event = {.events = epoll_events};
        assert_int_equal(epoll_ctl(epoll, EPOLL_CTL_ADD, tkw_realtime_fd(realtime), &event), 0);
    }
    producer producers[MAX_PRODUCERS] = {0};
    pthread_t threads[MAX_PRODUCERS];
    for (int i = 0; i < count; i++) {
        producers[i].wheel = tkw_realtime_wheel(realtime);
        assert_int_equal(sem_init(&producers[i].answered, 0, 0), 0);
        threads[i] = harness_start(produce, &producers[i]);
    }
    for (int i = 0; i < count; i++) {
        while (producers[i].answers < ROUNDS) {
            sleep_once(realtime, epoll);
        }
        harness_join(threads[i]);
        assert_int_equal(producers[i].early, 0);
        assert_int_equal(sem_destroy(&producers[i].answered), 0);
    }
    assert_true(epoll < 0 || close(epoll) == 0);
    assert_ok(tkw_realtime_destroy(realtime));
}

static void a_blocking_wait_loses_no_wake_up(void **state) {
    (void)state;
    stress(1, 0);
    stress(MAX_PRODUCERS, 0);
}

static void the_descriptor_loses_no_wake_up(void **state) {
    (void)state;
    stress(1, EPOLLIN | EPOLLET);
    stress(2, EPOLLIN);
}

typedef struct {
    pthread_t target;
    atomic_bool stop;
} pest;

static void ignore(int signal) {
    (void)signal;
}

static void *send_signals(void *arg) {
    pest *p = arg;
    while (!atomic_load(&p->stop)) {
        harness_require(pthread_kill(p->target, SIGUSR1) == 0, "a signal");
        usleep(200);
    }
    return NULL;
}

static void signals_do_not_disturb_a_wait(void **state) {
    (void)state;
    struct sigaction before;
    assert_int_equal(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore}, &before), 0);
    tkw_realtime *realtime = tkw_realtime_create(NULL);
    pest p = {.target = pthread_self()};
    const pthread_t thread = harness_start(send_signals, &p);
    bool timed_out = false;
    const tkw_status status = tkw_realtime_wait(realtime, 0.05, &timed_out);
    atomic_store(&p.stop, true);
    harness_join(thread);
    assert_ok(status);
    assert_true(timed_out);
    assert_ok(tkw_realtime_destroy(realtime));
    assert_int_equal(sigaction(SIGUSR1, &before, NULL), 0);
}

static void no_descriptor_is_a_clean_failure(void **state) {
    (void)state;
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, before.rlim_max}), 0);
    const tkw_realtime *realtime = tkw_realtime_create(NULL);
    const int cause = errno;
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &before), 0);
    assert_null(realtime);
    assert_int_equal(cause, EMFILE);
}

static void a_closed_descriptor_is_an_error(void **state) {
    (void)state;
    tkw_realtime *realtime = tkw_realtime_create(NULL);
    assert_int_equal(close(tkw_realtime_fd(realtime)), 0);
    assert_int_equal(tkw_realtime_wait(realtime, TKW_NO_TIMEOUT, NULL), TKW_INVALID);
    assert_int_equal(tkw_realtime_dispatch(realtime), TKW_INVALID);
    assert_ok(tkw_realtime_destroy(realtime));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_blocking_wait_loses_no_wake_up),
        cmocka_unit_test(the_descriptor_loses_no_wake_up),
        cmocka_unit_test(signals_do_not_disturb_a_wait),
        cmocka_unit_test(no_descriptor_is_a_clean_failure),
        cmocka_unit_test(a_closed_descriptor_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
