#include "model/driver.h"

#include <string.h>

#include "model/detour.h"
#include "model/script.h"
#include "support/harness.h"

static bool has_room(const driver_state *driver) {
    const player_state *const player = driver->player;
    return player->trace->length < MAX_EVENTS && player->trace->fault == NULL &&
           player->timers < TRACE_MAX_NAMES && player->scopes < TRACE_MAX_NAMES &&
           player->batches < TRACE_MAX_NAMES;
}

static bool read_step(driver_state *driver, script_step *step) {
    if (driver->size < sizeof *step || !has_room(driver)) {
        return false;
    }
    memcpy(step, driver->script, sizeof *step);
    driver->script += sizeof *step;
    driver->size -= sizeof *step;
    return true;
}

static trace_answer play(driver_state *driver, trace_op op) {
    const trace_answer answer = player_play(driver->player, op);
    if (op.kind <= OP_EVERY && answer.status == TKW_OK) {
        driver->scope_of[answer.value] = op.scope;
    } else if (op.kind == OP_SCOPE_OPEN && answer.status == TKW_OK) {
        driver->depth_of[answer.value] = driver->depth_of[op.scope] + 1;
    }
    for (size_t i = 0; i < MAX_OPEN_BATCHES; i++) {
        if (op.kind == OP_BATCH_SUBMIT && driver->open_batches[i] == op.batch) {
            driver->open_batches[i] = 0;
        }
    }
    return answer;
}

static trace_answer play_on_owner(driver_state *driver, trace_op_kind kind, uint32_t batch,
                                  uint64_t number) {
    return play(driver, (trace_op){.kind = kind,
                                   .thread = driver->player->owner,
                                   .batch = batch,
                                   .number = number});
}

/* One call many times over: for full slots, long sorts and the capacities. */
static void play_crowd(driver_state *driver, script_step step) {
    static const trace_op_kind kinds[] = {OP_SET,   OP_SET,    OP_SET,      OP_SET,
                                          OP_RESET, OP_CANCEL, OP_POSTPONE, OP_SCOPE_OPEN};
    player_state *const player = driver->player;
    const uint32_t size = driver->settings.tempo < 224 ? step.count % 8u : step.count * 5u;
    const trace_op_kind kind = kinds[step.flaw % COUNT_OF(kinds)];
    uint64_t seed = step.period;
    player->checks_insides = false;
    for (uint32_t i = 0; i < size && has_room(driver); i++) {
        trace_op op = script_pick_op(driver, kind, &step);
        if (op.timer != TRACE_NULL && player->timers != 0) {
            op.timer = 1 + harness_random(&seed, player->timers);
        }
        const trace_answer answer = play(driver, op);
        driver->in_crowd[kind == OP_SET ? answer.value : 0] = true;
        step.amount ^= (uint8_t)(harness_random(&seed, 256) & step.route & step.group);
    }
    player->checks_insides = true;
}

/* Single steps seldom make several timers of a few scopes due together in a parallel group. */
static void play_parallel_tick(driver_state *driver, const script_step *step) {
    const player_state *const player = driver->player;
    const uint32_t group = step->group % player->trace->config.groups;
    uint64_t seed = step->period;
    play(driver,
         (trace_op){.kind = OP_SET_PARALLEL, .thread = player->owner, .number = 1, .group = group});
    play(driver, script_pick_op(driver, OP_SCOPE_OPEN, step));
    for (uint32_t left = 2u + step->count % 5u; left > 0 && has_room(driver); left--) {
        const uint32_t age = harness_random(&seed, 5) / 3;
        play(driver, (trace_op){.kind = OP_SET,
                                .thread = player->owner,
                                .scope = player->scopes > age ? player->scopes - age : TRACE_NULL,
                                .number = 1,
                                .period = harness_random(&seed, 2),
                                .group = group,
                                .flags = harness_random(&seed, 2) * TKW_NOTIFY_END});
    }
    play_on_owner(driver, OP_TICK_SOME, 0, 1u + step->amount % 8u);
}

/* Children of one parent by several routes, for the order of their on_ends. */
static void play_siblings(driver_state *driver, script_step step) {
    const uint32_t parent = driver->player->scopes;
    for (uint32_t i = 0; i < 3 && has_room(driver);
         i++, step.route = (uint8_t)(step.route * 5 + 57)) {
        const trace_op routed = script_pick_op(driver, OP_SCOPE_OPEN, &step);
        play(driver, (trace_op){.kind = OP_SCOPE_OPEN,
                                .thread = routed.thread,
                                .batch = routed.batch,
                                .scope = parent,
                                .number = 1});
    }
}

/* Longer than a record can hold. */
static void play_long_wait(driver_state *driver, const script_step *step) {
    const uint32_t owner = driver->player->owner;
    const trace_answer slow = play(
        driver,
        (trace_op){.kind = OP_SCOPE_OPEN, .thread = owner, .rate = {1, 3u + step->count % 2u}});
    play(driver, (trace_op){.kind = OP_SET,
                            .thread = owner,
                            .scope = (uint32_t)slow.value,
                            .number = TKW_MAX_DELAY - step->amount});
    for (uint32_t i = step->target % 32u; i < 4; i++) {
        play_on_owner(driver, OP_ADVANCE, 0, TKW_MAX_DELAY);
    }
}

static void submit_open_batches(driver_state *driver) {
    for (size_t i = 0; i < MAX_OPEN_BATCHES; i++) {
        if (driver->open_batches[i] != 0) {
            play_on_owner(driver, OP_BATCH_SUBMIT, driver->open_batches[i], 0);
        }
    }
}

static void play_while_owner(void *arg);

/* A restore needs the tick closed and the batches applied. Other calls and notices may wait. */
static void play_false_future(driver_state *driver) {
    play_while_owner(driver);
    driver->size = 0;
    submit_open_batches(driver);
    play_on_owner(driver, OP_TICK_END, 0, 0);
    if (driver->player->batches != 0) {
        play_on_owner(driver, OP_SYNC, 0, 0);
    }
}

/* The model is shown that the owner has woken and applied what was queued. */
static void play_detour(driver_state *driver, const script_step *step) {
    if (step->flags % 4 != 0) {
        submit_open_batches(driver);
        play_on_owner(driver, OP_TICK_END, 0, 0);
    }
    if (step->flags % 4 == 1) {
        play_on_owner(driver, OP_SYNC, 0, 0);
    }
    play_on_owner(driver, OP_SLEEP_END, 0, 0);
    play_on_owner(driver, OP_STATS, 0, 0);
    detour_take(driver, step, play_false_future);
}

/* A false future keeps to one owner. */
static bool is_left_out(const driver_state *driver, uint32_t kind) {
    return driver->in_false_future ? kind == STEP_DETOUR || kind == OP_DISOWN
                                   : kind == STEP_DETOUR && driver->player->depth != 0;
}

static void play_step(driver_state *driver, const script_step *step) {
    const uint32_t kind = script_pick_kind(driver, step);
    const bool nested = driver->player->depth != 0;
    if (is_left_out(driver, kind)) {
        return;
    }
    if (kind == STEP_DETOUR) {
        play_detour(driver, step);
        return;
    }
    if (kind == STEP_SIBLINGS || kind == STEP_LONG_WAIT) {
        kind == STEP_SIBLINGS ? play_siblings(driver, *step) : play_long_wait(driver, step);
        return;
    }
    if (kind == STEP_CROWD) {
        play_crowd(driver, *step);
        return;
    }
    if (kind == STEP_PARALLEL_TICK) {
        play_parallel_tick(driver, step);
        return;
    }
    if (kind == STEP_ADVANCE_TO_WAKE) {
        for (uint32_t i = 0; i <= step->count % 4u; i++) {
            const trace_answer wake = play_on_owner(driver, OP_NEXT_WAKE, 0, 0);
            play_on_owner(driver, OP_ADVANCE, 0, wake.value - driver_now(driver));
        }
        return;
    }
    const trace_op op = script_pick_op(driver, (trace_op_kind)kind, step);
    uint32_t *const batch = &driver->open_batches[step->route / 32 % MAX_OPEN_BATCHES];
    if (kind == OP_BATCH_BEGIN && *batch != 0) {
        play_on_owner(driver, OP_BATCH_SUBMIT, *batch, 0);
    }
    if (kind == OP_DESTROY && !nested && op.batch == 0 && op.thread == driver->player->owner) {
        return;
    }
    const trace_answer answer = play(driver, op);
    if (kind == OP_BATCH_BEGIN) {
        *batch = (uint32_t)answer.value;
    } else if (kind == OP_DISOWN && answer.status == TKW_OK) {
        play(driver, script_pick_op(driver, (trace_op_kind)(step->count % (uint32_t)OP_OWN), step));
        play_on_owner(driver, OP_TICK, 0, 0);
        play(driver, (trace_op){.kind = OP_OWN, .thread = step->target % 2u});
    }
}

/* The script runs on the owner, where the wheel's insides can be checked after each call. */
static void play_while_owner(void *arg) {
    driver_state *const driver = arg;
    const uint32_t self = driver->player->owner;
    script_step step;
    while (driver->player->owner == self && read_step(driver, &step)) {
        play_step(driver, &step);
    }
}

static tkw_ticks react(void *arg, const trace_call *call) {
    driver_state *const driver = arg;
    const bool is_visit = call->kind >= EVENT_VISIT;
    const bool is_timer = call->kind == EVENT_CALL || call->kind == EVENT_VISIT;
    script_step plan;
    if (is_timer && driver->in_crowd[call->name] && has_room(driver) && call->name % 64 != 0) {
        return is_visit ? 1 : TKW_CONTINUE;
    }
    if (!read_step(driver, &plan)) {
        return is_visit ? 1 : TKW_STOP;
    }
    const uint32_t outer = driver->caller;
    driver->caller = is_timer ? call->name : 0;
    driver->callers_batch = call->batch;
    script_step step;
    for (uint32_t left = plan.count < 128 ? 0 : plan.count % 5u;
         left > 0 && read_step(driver, &step); left--) {
        play_step(driver, &step);
    }
    driver->caller = outer;
    driver->callers_batch = 0;
    if (is_visit) {
        return plan.shape % 8 != 0;
    }
    return plan.shape < 150   ? TKW_CONTINUE
           : plan.shape < 180 ? TKW_STOP
                              : script_pick_ticks(driver, plan.scale, plan.amount);
}

static void describe_wheel(const script_settings *settings, trace_log *trace) {
    static const uint32_t capacities[] = {8192, 8192, 2048, 100, 8, 1};
    static const uint32_t start_bits[] = {0, 0, 8, 16, 24, 32, 40, 41, 42, 43, 48, 62};
    const uint32_t bits = start_bits[settings->start % COUNT_OF(start_bits)];
    trace->config =
        (tkw_config){.max_timers = capacities[settings->capacity % COUNT_OF(capacities)],
                     .max_scopes = capacities[settings->capacity / 6 % COUNT_OF(capacities)],
                     .max_commands = capacities[settings->capacity / 36 % COUNT_OF(capacities)],
                     .max_linked_scopes = settings->offset % 8 == 1 ? 1u + settings->offset / 8u % 8
                                                                    : 2 * TRACE_MAX_NAMES,
                     .groups = settings->groups < 128 ? 1u + settings->groups % 2u
                                                      : 1u + settings->groups % TKW_MAX_GROUPS,
                     .max_passes = settings->passes < 64 ? 8 : 1u + settings->passes % 3u,
                     .start = bits == 0 ? 0 : (UINT64_C(1) << bits) - settings->offset};
    trace->has_clock = settings->hooks % 4 == 1;
    trace->has_wake = settings->hooks / 4 % 4 != 0;
    if (settings->uses >= 160) {
        trace->uses_left = 1u + settings->uses % 8u;
        trace->places_left = 1u + settings->places;
    }
}

/* The last steps are kept for the notices that a destroy gives. */
void driver_run(const uint8_t *script, size_t size, relay_pair *relay, trace_log *trace) {
    driver_state driver = {0};
    if (size >= sizeof driver.settings) {
        memcpy(&driver.settings, script, sizeof driver.settings);
        driver.script = script + sizeof driver.settings;
        driver.size = size - sizeof driver.settings;
    }
    const size_t kept = driver.size / DRIVER_STEP_BYTES / 16 * DRIVER_STEP_BYTES;
    driver.size -= kept;
    describe_wheel(&driver.settings, trace);
    driver.player = player_create(trace, relay, react, &driver);
    while (driver.size >= DRIVER_STEP_BYTES && has_room(&driver)) {
        relay_run(relay, driver.player->owner, play_while_owner, &driver);
    }
    submit_open_batches(&driver);
    driver.size += kept;
    driver.destroying = true;
    play_on_owner(&driver, OP_DESTROY, 0, 0);
    player_free(driver.player);
}
