/* The descriptor inside a libuv loop, with timers set from libuv's callbacks and its pool. */
#include <tickwheel/realtime.h>
#include <uv.h>

#include "platform/clock.h"
#include "support/testing.h"

enum {
    HOPS = 30,
    DELAY_MS = 2,
    PATIENCE_MS = 60000
};

typedef struct {
    tkw_realtime *realtime;
    uv_loop_t loop;
    uv_poll_t poll;
    uv_timer_t watchdog;
    uv_timer_t uv_hop;
    uv_work_t jobs[HOPS];
    uint64_t set_at_ns;
    int hops;
    int early;
    int dispatches;
} relay;

static tkw_fn hop;

static void set_hop(relay *r) {
    r->set_at_ns = tkwi_clock_ns();
    harness_require(tkw_after(tkw_realtime_wheel(r->realtime), DELAY_MS, hop, r).id != 0, "a set");
}

static void set_from_the_pool(uv_work_t *job) {
    set_hop(job->loop->data);
}

static void set_from_a_uv_timer(uv_timer_t *timer) {
    set_hop(timer->loop->data);
}

static void finish(uv_timer_t *watchdog) {
    relay *r = watchdog->loop->data;
    uv_close((uv_handle_t *)&r->poll, NULL);
    uv_close((uv_handle_t *)&r->uv_hop, NULL);
    uv_close((uv_handle_t *)watchdog, NULL);
}

static tkw_ticks hop(void *arg, const tkw_call *call) {
    (void)call;
    relay *r = arg;
    r->early += tkwi_clock_ns() - r->set_at_ns < DELAY_MS * UINT64_C(1000000);
    if (++r->hops == HOPS) {
        finish(&r->watchdog);
    } else if (r->hops % 2 == 0) {
        assert_int_equal(uv_timer_start(&r->uv_hop, set_from_a_uv_timer, 1, 0), 0);
    } else {
        assert_int_equal(uv_queue_work(&r->loop, &r->jobs[r->hops], set_from_the_pool, NULL), 0);
    }
    return TKW_STOP;
}

static void on_readable(uv_poll_t *poll, int status, int events) {
    relay *r = poll->loop->data;
    assert_int_equal(status, 0);
    assert_int_equal(events, UV_READABLE);
    r->dispatches++;
    assert_ok(tkw_realtime_dispatch(r->realtime));
}

static void timers_fire_inside_libuv_with_no_spinning(void **state) {
    (void)state;
    relay r = {.realtime = tkw_realtime_create(NULL)};
    assert_int_equal(uv_loop_init(&r.loop), 0);
    r.loop.data = &r;
    assert_int_equal(uv_poll_init(&r.loop, &r.poll, tkw_realtime_fd(r.realtime)), 0);
    assert_int_equal(uv_poll_start(&r.poll, UV_READABLE, on_readable), 0);
    assert_int_equal(uv_timer_init(&r.loop, &r.uv_hop), 0);
    assert_int_equal(uv_timer_init(&r.loop, &r.watchdog), 0);
    assert_int_equal(uv_timer_start(&r.watchdog, finish, PATIENCE_MS, 0), 0);
    set_hop(&r);
    assert_int_equal(uv_run(&r.loop, UV_RUN_DEFAULT), 0);
    assert_int_equal(r.hops, HOPS);
    assert_int_equal(r.early, 0);
    assert_true(r.dispatches <= 4 * HOPS);
    assert_int_equal(uv_loop_close(&r.loop), 0);
    assert_ok(tkw_realtime_destroy(r.realtime));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(timers_fire_inside_libuv_with_no_spinning)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
