/* Bursts in real time: a limited dispatch on the real descriptor, and a parallel group. */
#include <sys/epoll.h>
#include <tickwheel/realtime.h>
#include <unistd.h>

#include "support/rig.h"
#include "support/splits.h"

enum {
    PATIENCE_MS = 20000,
    BURST = 100,
    PART = 30
};

typedef struct {
    tkw_realtime *realtime;
    tkw_wheel *wheel;
    int poller;
    uint64_t calls;
} server;

static int set_up(void **state) {
    server *const self = test_calloc(1, sizeof *self);
    self->realtime = tkw_realtime_create(&(tkw_realtime_config){.wheel.max_timers = 1024});
    self->wheel = tkw_realtime_wheel(self->realtime);
    self->poller = epoll_create1(0);
    *state = self;
    return epoll_ctl(self->poller, EPOLL_CTL_ADD, tkw_realtime_fd(self->realtime),
                     &(struct epoll_event){.events = EPOLLIN | EPOLLET});
}

static int tear_down(void **state) {
    server *const self = *state;
    close(self->poller);
    assert_ok(tkw_realtime_destroy(self->realtime));
    test_free(self);
    return 0;
}

/* Edge-triggered, so each report needs an edge of its own. */
static bool is_reported(const server *self, int patience_ms) {
    struct epoll_event event;
    return epoll_wait(self->poller, &event, 1, patience_ms) == 1;
}

/* The burst is spread over `ticks`, which have all passed when this returns. */
static void await_burst(server *self, uint32_t ticks) {
    const tkw_ticks first = tkw_realtime_now(self->realtime) + 1;
    for (uint32_t i = 0; i < BURST; i++) {
        const tkw_spec spec = {.fn = rig_count_call, .arg = &self->calls, .at = first + i % ticks};
        assert_ok(tkw_set(self->wheel, &spec, NULL));
    }
    while (tkw_realtime_now(self->realtime) <= first + ticks) {
        usleep(200);
    }
}

static void a_limited_dispatch_leaves_the_descriptor_readable_while_work_remains(void **state) {
    server *const self = *state;
    for (uint32_t ticks = 1; ticks <= 7; ticks += 6) {
        self->calls = 0;
        await_burst(self, ticks);
        for (uint64_t made = PART; made < BURST; made += PART) {
            assert_true(is_reported(self, PATIENCE_MS));
            assert_int_equal(tkw_realtime_dispatch_some(self->realtime, PART), TKW_MORE);
            assert_int_equal(self->calls, made);
            int milliseconds = -1;
            assert_ok(tkw_realtime_timeout_ms(self->realtime, &milliseconds));
            assert_int_equal(milliseconds, 0);
        }
        assert_true(is_reported(self, PATIENCE_MS));
        assert_ok(tkw_realtime_dispatch_some(self->realtime, BURST % PART));
        assert_int_equal(self->calls, BURST);
        assert_false(is_reported(self, 0));
    }
}

static void a_whole_dispatch_or_a_wait_goes_on_from_a_stop(void **state) {
    server *const self = *state;
    await_burst(self, 2);
    assert_int_equal(tkw_realtime_dispatch_some(self->realtime, 1), TKW_MORE);
    assert_ok(tkw_realtime_dispatch(self->realtime));
    assert_int_equal(self->calls, BURST);
    await_burst(self, 2);
    assert_int_equal(tkw_realtime_dispatch_some(self->realtime, 1), TKW_MORE);
    assert_ok(tkw_realtime_wait(self->realtime, TKW_NO_TIMEOUT, NULL));
    assert_int_equal(self->calls, 2 * BURST);
    await_burst(self, 1);
    assert_int_equal(tkw_realtime_dispatch_some(self->realtime, 1), TKW_MORE);
}

static tkw_ticks note_tick(void *tick, const tkw_call *call) {
    *(tkw_ticks *)tick = call->tick;
    return TKW_STOP;
}

static void a_delay_set_at_a_stop_counts_from_the_real_present(void **state) {
    server *const self = *state;
    await_burst(self, 7);
    assert_int_equal(tkw_realtime_dispatch_some(self->realtime, 1), TKW_MORE);
    const tkw_ticks present = tkw_realtime_now(self->realtime);
    tkw_counters counters;
    assert_ok(tkw_get_counters(self->wheel, &counters));
    assert_true(counters.lag >= 7 && present > tkw_now(self->wheel) + counters.lag);
    tkw_ticks called_on = 0;
    (void)tkw_after(self->wheel, 2, note_tick, &called_on);
    while (called_on == 0) {
        assert_ok(tkw_realtime_wait(self->realtime, TKW_NO_TIMEOUT, NULL));
    }
    assert_true(called_on >= present + 2);
}

static tkw_ticks dispatch_from_callback(void *arg, const tkw_call *call) {
    (void)call;
    server *const self = arg;
    self->calls += tkw_realtime_dispatch_some(self->realtime, 1) == TKW_BUSY &&
                   tkw_realtime_dispatch(self->realtime) == TKW_BUSY &&
                   tkw_realtime_wait(self->realtime, 1, NULL) == TKW_BUSY;
    return TKW_STOP;
}

static void *dispatch_elsewhere(void *arg) {
    server *const self = arg;
    self->calls += tkw_realtime_dispatch_some(self->realtime, 1) == TKW_NOT_OWNER;
    return NULL;
}

static void a_bad_limited_dispatch_is_refused(void **state) {
    server *const self = *state;
    assert_int_equal(tkw_realtime_dispatch_some(NULL, 1), TKW_INVALID);
    assert_int_equal(tkw_realtime_dispatch_some(self->realtime, 0), TKW_RANGE);
    harness_elsewhere(dispatch_elsewhere, self);
    (void)tkw_after(self->wheel, 0, dispatch_from_callback, self);
    await_burst(self, 1);
    assert_ok(tkw_realtime_dispatch_some(self->realtime, BURST + 1));
    assert_int_equal(self->calls, BURST + 2);
}

static tkw_ticks chain(void *ticks, const tkw_call *call) {
    *(tkw_ticks *)ticks = call->tick;
    usleep(2000);
    (void)tkw_after(call->wheel, 1, note_tick, (tkw_ticks *)ticks + 1);
    return TKW_STOP;
}

static void a_parallel_groups_chains_do_not_drift(void **state) {
    server *const self = *state;
    split racing = {.kind = SPLIT_RACING};
    assert_ok(tkw_set_parallel(self->wheel, 0, split_for, &racing));
    tkw_ticks ticks[8][2] = {{0}};
    for (size_t i = 0; i < COUNT_OF(ticks); i++) {
        (void)tkw_after(self->wheel, 1, chain, ticks[i]);
    }
    for (size_t i = 0; i < COUNT_OF(ticks); i++) {
        while (ticks[i][1] == 0) {
            assert_ok(tkw_realtime_wait(self->realtime, TKW_NO_TIMEOUT, NULL));
        }
        assert_int_equal(ticks[i][1], ticks[i][0] + 1);
    }
    assert_true(racing.passes >= 2);
}

#define ON_SERVER(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_SERVER(a_limited_dispatch_leaves_the_descriptor_readable_while_work_remains),
        ON_SERVER(a_whole_dispatch_or_a_wait_goes_on_from_a_stop),
        ON_SERVER(a_delay_set_at_a_stop_counts_from_the_real_present),
        ON_SERVER(a_bad_limited_dispatch_is_refused),
        ON_SERVER(a_parallel_groups_chains_do_not_drift),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
