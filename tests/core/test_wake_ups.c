/* Which calls wake a sleeping owner: few of them, and yet enough that nothing piles up. */
#include <stdlib.h>

#include "support/rig.h"

enum {
    CONNECTIONS = 3000,
    PACKETS = 54000,
    IDLE_TIMEOUT = 30000,
    DEADLINE = 5000
};

typedef struct server server;

/* The owner and its worker take turns, so nothing here is shared at once. */
struct server {
    tkw_wheel *wheel;
    tkw_ticks clock;
    tkw_ticks until;
    bool is_woken;
    uint32_t wake_ups;
    tkw_status (*call)(server *own); /* makes call number `made` */
    uint32_t made, to_make, failures;
    uint32_t timer_count;
    tkw_timer *timers;
    uint64_t fired;
};

static tkw_ticks read_clock(void *own) {
    return ((const server *)own)->clock;
}

static void wake(void *own) {
    ((server *)own)->is_woken = true;
}

static void start(server *own, tkw_config config, uint32_t timer_count, tkw_ticks delay) {
    config.clock = read_clock;
    config.wake = wake;
    config.hook_arg = own;
    *own = (server){.wheel = tkw_create(&config),
                    .timer_count = timer_count,
                    .timers = harness_calloc(timer_count, sizeof(tkw_timer))};
    for (uint32_t i = 0; i < timer_count; i++) {
        own->timers[i] = tkw_after(own->wheel, delay, rig_count_call, &own->fired);
        assert_int_not_equal(own->timers[i].id, 0);
    }
}

static void stop(server *own) {
    assert_ok(tkw_destroy(own->wheel));
    free(own->timers);
}

static bool should_wake(const server *own) {
    return own->is_woken || own->clock >= own->until;
}

static void *call_while_it_sleeps(void *arg) {
    server *own = arg;
    for (; own->made < own->to_make && !should_wake(own); own->made++) {
        own->failures += own->call(own) != TKW_OK ? 1 : 0;
    }
    return NULL;
}

/* In an event loop the owner's own calls come while the wheel counts as asleep. */
static void serve(server *own, rig_route route, tkw_status (*call)(server *), uint32_t calls) {
    own->call = call;
    own->to_make = own->made + calls;
    while (own->made < own->to_make) {
        own->is_woken = false;
        assert_ok(tkw_sleep_begin(own->wheel, &own->until));
        if (route == FROM_THREAD) {
            harness_elsewhere(call_while_it_sleeps, own);
        } else {
            call_while_it_sleeps(own);
        }
        own->wake_ups += should_wake(own) ? 1 : 0;
        const tkw_ticks behind = own->clock - tkw_now(own->wheel);
        assert_ok(behind != 0 ? tkw_advance(own->wheel, behind) : tkw_sync(own->wheel));
    }
    assert_int_equal(own->failures, 0);
}

static tkw_timer *next_timer(const server *own) {
    return &own->timers[own->made % own->timer_count];
}

static tkw_status reset(server *own) {
    return tkw_reset(own->wheel, *next_timer(own), IDLE_TIMEOUT);
}

static tkw_status postpone(server *own) {
    return tkw_postpone(own->wheel, *next_timer(own), 1);
}

static tkw_status pause_timer(server *own) {
    return tkw_pause(own->wheel, *next_timer(own));
}

static tkw_status cancel(server *own) {
    return tkw_cancel(own->wheel, *next_timer(own));
}

static tkw_status replace(server *own) {
    const tkw_status status = cancel(own);
    const tkw_spec spec = {.fn = rig_count_call, .arg = &own->fired, .delay = DEADLINE};
    return status == TKW_OK ? tkw_set(own->wheel, &spec, next_timer(own)) : status;
}

/* Ten to a tick. Each connection has an idle time-out, and a deadline for its current request. */
static tkw_status packet(server *own) {
    own->clock += own->made % 10 == 0 ? 1 : 0;
    return own->made % 2 == 0 ? reset(own) : replace(own);
}

static void under_one_packet_in_100_wakes_the_owner(void **state) {
    const rig *r = *state;
    server own;
    start(&own, (tkw_config){0}, 2 * CONNECTIONS, DEADLINE);
    serve(&own, r->route, packet, PACKETS);
    print_message("%u wake-ups\n", own.wake_ups);
    assert_in_range(own.wake_ups, 0, PACKETS / 100 - 1);
    assert_int_equal(own.fired, 0);
    assert_ok(tkw_advance(own.wheel, IDLE_TIMEOUT));
    assert_int_equal(own.fired, 2 * CONNECTIONS);
    stop(&own);
}

static tkw_status reset_to_the_wake_up(server *own) {
    return tkw_reset(own->wheel, *next_timer(own), own->until);
}

static tkw_status reset_to_just_before_it(server *own) {
    return tkw_reset(own->wheel, *next_timer(own), own->until - 1);
}

static tkw_status resume(server *own) {
    const tkw_status status = pause_timer(own);
    return status == TKW_OK ? tkw_resume(own->wheel, *next_timer(own)) : status;
}

static tkw_status cancel_with_notice(server *own) {
    const tkw_spec spec = {
        .fn = rig_count_call, .arg = &own->fired, .delay = DEADLINE, .flags = TKW_NOTIFY_END};
    const tkw_status status = tkw_set(own->wheel, &spec, next_timer(own));
    return status == TKW_OK ? cancel(own) : status;
}

static void only_a_call_that_may_need_it_sooner_wakes_the_owner(void **state) {
    const rig *r = *state;
    const struct {
        tkw_status (*call)(server *);
        uint32_t wake_ups;
    } cases[] = {{reset, 0},       {reset_to_the_wake_up, 0},
                 {postpone, 0},    {reset_to_just_before_it, 1},
                 {pause_timer, 0}, {resume, 1},
                 {cancel, 0},      {cancel_with_notice, 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        server own;
        start(&own, (tkw_config){.max_timers = 64}, 2, 9);
        serve(&own, r->route, cases[i].call, 1);
        assert_int_equal(own.wake_ups, cases[i].wake_ups);
        stop(&own);
    }
}

static const uint32_t capacities[] = {1, 2, 3, 64, 1000, 20000};

/* A sleep that ends on the very next tick may be long too: a tick can last an hour. */
static void start_full(server *own, uint32_t capacity, bool sleeps_one_tick) {
    start(own, (tkw_config){.max_timers = capacity + 1, .max_commands = capacity}, capacity,
          DEADLINE);
    (void)tkw_after(own->wheel, sleeps_one_tick ? 1 : 9, rig_count_call, &own->fired);
}

static void queued_calls_wake_the_owner_at_half_of_max_commands(void **state) {
    (void)state;
    tkw_status (*const calls[])(server *) = {reset, postpone, pause_timer};
    for (size_t i = 0; i < 2 * COUNT_OF(capacities); i++) {
        const uint32_t capacity = capacities[i / 2];
        const uint32_t half = capacity < 2 ? 1 : capacity < 2048 ? capacity / 2 : 1024;
        const uint32_t rounds = 2 + (capacity + 1024) / 1024;
        server own;
        start_full(&own, capacity, i % 2 == 1);
        for (size_t j = 0; j < COUNT_OF(calls); j++) {
            own.wake_ups = 0;
            serve(&own, FROM_THREAD, calls[j], rounds * half);
            assert_int_equal(own.wake_ups, rounds);
        }
        stop(&own);
    }
}

static void cancels_never_leave_a_full_wheel_without_room(void **state) {
    (void)state;
    for (size_t i = 0; i < 2 * COUNT_OF(capacities); i++) {
        const uint32_t capacity = capacities[i / 2];
        const uint32_t calls = capacity < 1000 ? 200 : 2560;
        server own;
        start_full(&own, capacity, i % 2 == 1);
        serve(&own, FROM_THREAD, replace, calls);
        assert_in_range(own.wake_ups, calls / 128, capacity < 2048 ? calls / 4 : calls / 128);
        stop(&own);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_ROUTE(under_one_packet_in_100_wakes_the_owner, owner),
        ON_ROUTE(under_one_packet_in_100_wakes_the_owner, thread),
        ON_ROUTE(only_a_call_that_may_need_it_sooner_wakes_the_owner, owner),
        ON_ROUTE(only_a_call_that_may_need_it_sooner_wakes_the_owner, thread),
        cmocka_unit_test(queued_calls_wake_the_owner_at_half_of_max_commands),
        cmocka_unit_test(cancels_never_leave_a_full_wheel_without_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
