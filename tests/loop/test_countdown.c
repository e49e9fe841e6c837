/* Random calls against a list of countdowns, which must make the same calls in the same order.
 * Times are in 1/512 s, so that many timers tie. */
#include <stdlib.h>

#include "loop/scene.h"

enum {
    TIMERS = 200,
    GROUPS = 3,
    UNITS_A_SECOND = 512
};

typedef struct {
    tkw_loop_timer handle;
    int64_t left;
    int64_t period;
    uint64_t place;
    uint32_t calls_left;
    uint32_t group;
    bool alive, paused, skips;
} countdown;

typedef struct {
    tkw_loop *loop;
    uint64_t seed;
    uint64_t places;
    uint64_t calls;
    countdown timers[TIMERS];
} model;

static bool runs(const countdown *c) {
    return c->alive && !c->paused && !c->skips;
}

static bool comes_before(const countdown *one, const countdown *other) {
    if (one->group != other->group) {
        return one->group < other->group;
    }
    return one->left != other->left ? one->left < other->left : one->place < other->place;
}

static countdown *next_due(model *m) {
    countdown *next = NULL;
    for (countdown *c = m->timers; c < m->timers + TIMERS; c++) {
        if (runs(c) && c->left <= 0 && (next == NULL || comes_before(c, next))) {
            next = c;
        }
    }
    return next;
}

static countdown *any_timer(model *m) {
    return &m->timers[harness_random(&m->seed, TIMERS)];
}

static void check_call(void *arg, const tkw_loop_call *call) {
    model *m = call->user;
    countdown *c = arg;
    assert_ptr_equal(next_due(m), c);
    m->calls++;
    c->left += c->period;
    c->alive = c->period != 0 && --c->calls_left != 0;
    countdown *victim = any_timer(m);
    if (victim != c && m->calls % 4 == 0) {
        assert_int_equal(tkw_loop_cancel(m->loop, victim->handle),
                         victim->alive ? TKW_OK : TKW_GONE);
        victim->alive = false;
    }
}

static int64_t any_time(model *m, uint32_t bound) {
    return 1 + (int64_t)harness_random(&m->seed, bound);
}

static double seconds(int64_t units) {
    return (double)units / UNITS_A_SECOND;
}

static void set_anew(model *m, countdown *c) {
    *c = (countdown){.alive = true, .place = ++m->places};
    c->left = any_time(m, 100);
    c->period = any_time(m, 20) - 1;
    c->calls_left = 1 + harness_random(&m->seed, 9);
    c->group = harness_random(&m->seed, GROUPS);
    c->handle = TIMER(m->loop, .fn = check_call, .arg = c, .delay = seconds(c->left),
                      .period = seconds(c->period), .count = c->calls_left, .group = c->group);
}

static void change(model *m, countdown *c) {
    switch (harness_random(&m->seed, 5)) {
    case 0:
        c->left = any_time(m, 100);
        c->place = ++m->places;
        assert_ok(tkw_loop_reset(m->loop, c->handle, seconds(c->left)));
        break;
    case 1:
        c->paused = true;
        assert_ok(tkw_loop_pause(m->loop, c->handle));
        break;
    case 2:
        c->skips = true;
        assert_ok(tkw_loop_skip_frame(m->loop, c->handle));
        break;
    default:
        c->paused = false;
        assert_ok(tkw_loop_resume(m->loop, c->handle));
    }
    double remaining = -1;
    assert_ok(tkw_loop_remaining(m->loop, c->handle, &remaining));
    assert_near(remaining, seconds(c->left));
}

static void play_frame(model *m) {
    for (int i = 0; i < 30; i++) {
        countdown *c = any_timer(m);
        assert_int_equal(tkw_loop_alive(m->loop, c->handle), c->alive);
        (c->alive ? change : set_anew)(m, c);
    }
    const int64_t elapsed = any_time(m, 40) - 1;
    for (countdown *c = m->timers; c < m->timers + TIMERS; c++) {
        c->left -= runs(c) ? elapsed : 0;
    }
    assert_ok(tkw_loop_frame(m->loop, seconds(elapsed)));
    assert_null(next_due(m));
    for (countdown *c = m->timers; c < m->timers + TIMERS; c++) {
        c->skips = false;
    }
}

static void the_loop_agrees_with_a_countdown_list(void **state) {
    (void)state;
    model *m = harness_calloc(1, sizeof *m);
    m->loop =
        tkw_loop_create(&(tkw_loop_config){.groups = GROUPS, .max_timers = TIMERS, .user = m});
    for (int frame = 0; frame < 1500; frame++) {
        play_frame(m);
    }
    assert_true(m->calls > 30000);
    assert_ok(tkw_loop_destroy(m->loop));
    free(m);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_loop_agrees_with_a_countdown_list)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
