#include "model/detour.h"

#include <stdlib.h>
#include <string.h>

#include "support/harness.h"
#include "support/insides.h"
#include "support/round_trip.h"

enum {
    MOST_FUTURE_STEPS = 60
};

typedef struct {
    driver_state *driver;
    player_state *player;
    tkw_names *names;
    uint64_t seed;
    uint64_t hash; /* before the detour */
    tkw_problem problem;
} detour_state;

/* False if there is a fault. */
static bool passes(const detour_state *detour, const char *fault) {
    trace_log *const trace = detour->player->trace;
    if (fault != NULL && trace->fault == NULL) {
        trace->fault = "in a detour: ";
        trace->fault_at = trace->length - 1;
        (void)snprintf(trace->detour_fault, sizeof trace->detour_fault, "%s", fault);
    }
    return fault == NULL;
}

static bool holds(const detour_state *detour, bool condition, const char *fault) {
    return passes(detour, condition ? NULL : fault);
}

static uint64_t hash_of(detour_state *detour, tkw_wheel *wheel) {
    uint64_t hash = 0;
    (void)holds(detour, tkw_hash(wheel, detour->names, &hash, &detour->problem) == TKW_OK,
                detour->problem.text);
    return hash;
}

/* ---- Rolling back ---- */

static void keep_dead(detour_state *detour, const player_state *future) {
    player_state *const player = detour->player;
    for (uint32_t name = player->timers + 1; name <= future->timers; name++) {
        player->false_timers[player->false_timer_count++ % TRACE_FALSE_HANDLES] =
            future->timer_of[name];
    }
    for (uint32_t name = player->scopes + 1; name <= future->scopes; name++) {
        player->false_scopes[player->false_scope_count++ % TRACE_FALSE_HANDLES] =
            future->scope_of[name];
    }
}

/* The driver and the player are the game's own memory, and are copied back. */
static void play_false_future(detour_state *detour, detour_future_fn *play_future) {
    driver_state *const driver = detour->driver;
    player_state *const player = detour->player;
    driver_state *const true_driver =
        memcpy(harness_calloc(1, sizeof *driver), driver, sizeof *driver);
    player_state *const players = memcpy(harness_calloc(2, sizeof *player), player, sizeof *player);
    trace_log trace = {.config = player->trace->config};
    uint8_t script[MOST_FUTURE_STEPS * DRIVER_STEP_BYTES];
    driver->script = script;
    driver->size = (1 + harness_random(&detour->seed, MOST_FUTURE_STEPS)) * DRIVER_STEP_BYTES;
    for (size_t i = 0; i < driver->size; i++) {
        script[i] = (uint8_t)harness_random(&detour->seed, 256);
    }
    driver->in_false_future = true;
    player->trace = &trace;
    player->checks_insides = false;
    play_future(driver);
    if (harness_random(&detour->seed, 2) == 0) {
        (void)tkw_scope_drop(player->wheel,
                             player->scope_of[harness_random(&detour->seed, player->scopes + 1)]);
    }
    const char *const broken = trace.fault != NULL ? trace.fault : insides_check(player->wheel);
    players[1] = *player;
    *player = players[0];
    *driver = *true_driver;
    player_set_parallel_groups(player, player->wheel);
    keep_dead(detour, &players[1]);
    (void)passes(detour, broken);
    trace_free(&trace);
    free(true_driver);
    free(players);
}

static void roll_back(detour_state *detour, detour_future_fn *play_future) {
    tkw_snapshot *const snapshot = tkw_snapshot_create(detour->player->wheel);
    bool goes_on = holds(detour, tkw_snapshot_take(snapshot) == TKW_OK, "a take failed");
    while (goes_on) {
        play_false_future(detour, play_future);
        goes_on = holds(detour, tkw_snapshot_restore(snapshot) == TKW_OK, "a restore failed") &&
                  harness_random(&detour->seed, 4) == 0;
    }
    tkw_snapshot_destroy(snapshot);
}

/* ---- Saving ---- */

static void move_to_new_wheel(detour_state *detour) {
    player_state *const player = detour->player;
    tkw_wheel *const wheel = player_make_wheel(player, harness_random(&detour->seed, 1000));
    tkw_wheel *unused = wheel;
    if (passes(detour, trip_copy(player->wheel, wheel, detour->names, &detour->problem))) {
        unused = player->wheel;
        player->wheel = wheel;
    }
    trip_empty(unused);
    (void)holds(detour, tkw_destroy(unused) == TKW_OK, "a destroy failed");
}

/* ---- Exporting ---- */

static bool is_within(const player_state *player, tkw_scope scope, tkw_scope root) {
    tkw_scope_info info = {0};
    while (scope.id != root.id && tkw_scope_query(player->wheel, scope, &info) == TKW_OK) {
        scope = info.parent;
    }
    return scope.id == root.id;
}

typedef struct {
    detour_state *detour;
    tkw_scope root;
    tkw_wheel *other;
    const tkw_arrivals *arrivals;
    tkw_ticks lag; /* by which the clock is set back for a visit here */
    uint32_t count;
    tkw_timer expected[TRACE_MAX_NAMES]; /* in the order that they had here */
} traveller_check;

/* An overdue timer shows 0 here, and 1 where it has to wait for the next tick. */
static bool check_timer(void *arg, tkw_timer timer, const tkw_info *here) {
    traveller_check *const check = arg;
    const tkw_timer arrived = tkw_arrived_timer(check->arrivals, timer);
    if (!is_within(check->detour->player, here->scope, check->root)) {
        return holds(check->detour, arrived.id == 0, "another scope's timer travelled");
    }
    check->expected[check->count++] = arrived;
    tkw_info there = {0};
    check->detour->player->clock += check->lag;
    const tkw_status status = tkw_query(check->other, arrived, &there);
    check->detour->player->clock -= check->lag;
    return holds(check->detour,
                 status == TKW_OK && (there.remaining == here->remaining || here->remaining == 0) &&
                     there.period == here->period && there.calls_left == here->calls_left &&
                     there.arg == here->arg && there.fn == here->fn && there.flags == here->flags &&
                     there.group == here->group && there.own_pause == here->own_pause &&
                     there.scope.id == tkw_arrived_scope(check->arrivals, here->scope).id,
                 "a timer changed on its way");
}

static bool check_order(void *arg, tkw_timer timer, const tkw_info *info) {
    (void)info;
    traveller_check *const check = arg;
    return holds(check->detour, check->expected[check->count++].id == timer.id,
                 "timers arrived in another order");
}

static bool check_scope(void *arg, tkw_scope scope, const tkw_scope_info *here) {
    const traveller_check *const check = arg;
    const tkw_scope arrived = tkw_arrived_scope(check->arrivals, scope);
    if (!is_within(check->detour->player, scope, check->root)) {
        return holds(check->detour, arrived.id == 0, "another scope travelled");
    }
    tkw_scope_info there = {0};
    return holds(check->detour,
                 tkw_scope_query(check->other, arrived, &there) == TKW_OK &&
                     there.on_end == here->on_end && there.arg == here->arg &&
                     there.pauses == here->pauses && there.timers == here->timers &&
                     there.rate.numerator == here->rate.numerator &&
                     there.rate.denominator == here->rate.denominator &&
                     there.parent.id == tkw_arrived_scope(check->arrivals, here->parent).id,
                 "a scope changed on its way");
}

static void send_and_drop(detour_state *detour, tkw_scope root) {
    player_state *const player = detour->player;
    traveller_check *const check = harness_calloc(1, sizeof *check);
    tkw_arrivals *arrivals = NULL;
    tkw_wheel *const other = player_make_wheel(
        player, player->trace->has_clock ? tkw_now(player->wheel) : detour->seed % 1000);
    const uint64_t empty = hash_of(detour, other);
    if (passes(detour,
               trip_send(player->wheel, root, other, detour->names, &arrivals, &detour->problem))) {
        check->detour = detour;
        check->root = root;
        check->other = other;
        check->arrivals = arrivals;
        (void)tkw_visit_scopes(player->wheel, check_scope, check);
        /* Like a pause, an export counts from the tick before the clock's. */
        check->lag = player->clock != 0;
        player->clock -= check->lag;
        (void)tkw_visit(player->wheel, (tkw_scope){0}, check_timer, check);
        player->clock += check->lag;
        check->count = 0;
        (void)tkw_visit(other, (tkw_scope){0}, check_order, check);
        (void)passes(detour, insides_check(other));
        (void)holds(detour,
                    tkw_scope_drop(other, tkw_arrived_scope(arrivals, root)) == TKW_OK &&
                        hash_of(detour, other) == empty,
                    "a drop left something behind");
        (void)passes(detour, insides_check(other));
    }
    tkw_arrivals_destroy(arrivals);
    trip_empty(other);
    (void)tkw_destroy(other);
    free(check);
}

/* ---- Any detour ---- */

static void check_false_handles(const detour_state *detour) {
    const player_state *const player = detour->player;
    for (uint32_t i = 0; i < TRACE_FALSE_HANDLES; i++) {
        (void)holds(detour,
                    !tkw_alive(player->wheel, player->false_timers[i]) &&
                        !tkw_scope_alive(player->wheel, player->false_scopes[i]),
                    "a handle from a false future is alive");
    }
}

/* Counters are not state, so the player makes up for what a detour does to them. */
static void offset_counters(player_state *player, const tkw_counters *before) {
    tkw_counters after = {0};
    (void)tkw_get_counters(player->wheel, &after);
    player->offsets.calls += before->calls - after.calls;
    player->offsets.wake_ups += before->wake_ups - after.wake_ups;
    player->offsets.full += before->full - after.full;
    player->offsets.errors += before->errors - after.errors;
    player->offsets.carried_over += before->carried_over - after.carried_over;
    player->offsets.key_collisions += before->key_collisions - after.key_collisions;
}

void detour_take(driver_state *driver, const script_step *step, detour_future_fn *play_future) {
    player_state *const player = driver->player;
    detour_state detour = {.driver = driver,
                           .player = player,
                           .names = player_make_names(),
                           .seed = step->amount * 256u + step->scale};
    const tkw_status status = tkw_hash(player->wheel, detour.names, &detour.hash, &detour.problem);
    for (size_t i = 0; i < MAX_OPEN_BATCHES; i++) {
        (void)holds(&detour, driver->open_batches[i] == 0 || status == TKW_BUSY,
                    "an open batch was overlooked");
    }
    if (status != TKW_BUSY && holds(&detour, status == TKW_OK, detour.problem.text)) {
        tkw_counters before = {0};
        (void)tkw_get_counters(player->wheel, &before);
        const tkw_scope root =
            player->scope_of[player->scopes - step->scope % 8u % (player->scopes + 1)];
        check_false_handles(&detour);
        if (step->shape % 3 == 0) {
            roll_back(&detour, play_future);
            player->trace->detours.rollbacks++;
        } else if (step->shape % 3 == 1 || !tkw_scope_alive(player->wheel, root)) {
            move_to_new_wheel(&detour);
            player->trace->detours.loads++;
        } else {
            send_and_drop(&detour, root);
            player->trace->detours.exports++;
        }
        (void)holds(&detour, hash_of(&detour, player->wheel) == detour.hash, "the hash changed");
        (void)passes(&detour, insides_check(player->wheel));
        check_false_handles(&detour);
        offset_counters(player, &before);
    }
    tkw_names_destroy(detour.names);
}
