#include "model/driver.h"

#include <string.h>

#include "model/player.h"
#include "support/harness.h"

enum {
    MAX_OPEN_BATCHES = 4,
    MAX_EVENTS = 12000,
    LANDMARKS = 4,
    /* Steps that make several calls. */
    STEP_CROWD = OP_KINDS,
    STEP_ADVANCE_TO_WAKE
};

typedef struct {
    uint8_t kind, route, target, scope, scale, amount, shape, period, count, group, flags, flaw;
} script_step;

typedef struct {
    uint8_t capacity, groups, passes, start, offset, hooks, uses, places, routes, tempo, omit[2];
} script_settings;

_Static_assert(sizeof(script_step) == DRIVER_STEP_BYTES, "a step is read from bytes");
_Static_assert(sizeof(script_settings) == DRIVER_STEP_BYTES, "so are the settings");

typedef struct {
    const uint8_t *script;
    size_t size;
    script_settings settings;
    player_state *player;
    uint32_t open_batches[MAX_OPEN_BATCHES]; /* 0: none */
    tkw_ticks landmarks[LANDMARKS];          /* far ticks that several timers aim at */
    uint32_t caller;                         /* the timer whose callback runs */
    bool destroying;
    bool in_crowd[TRACE_MAX_NAMES + 1]; /* its callback uses up no steps */
    uint32_t scope_of[TRACE_MAX_NAMES + 1];
    uint32_t depth_of[TRACE_MAX_NAMES + 1]; /* a scope's, from 1 */
    bool is_linked[TRACE_MAX_NAMES + 1];    /* a scope that was opened with a parent or a rate */
} driver_state;

static const struct {
    uint8_t kind, weight;
} step_kinds[] = {{OP_SET, 52},
                  {OP_AFTER, 6},
                  {OP_EVERY, 3},
                  {OP_CANCEL, 10},
                  {OP_RESET, 15},
                  {OP_POSTPONE, 11},
                  {OP_PAUSE, 9},
                  {OP_RESUME, 12},
                  {OP_SET_PERIOD, 4},
                  {OP_SET_COUNT, 4},
                  {OP_SCOPE_RATE, 14},
                  {OP_SCOPE_QUERY, 2},
                  {OP_VISIT_SCOPES, 1},
                  {OP_COUNTERS, 2},
                  {OP_SCOPE_CLOSE, 5},
                  {OP_SCOPE_PAUSE, 5},
                  {OP_SCOPE_RESUME, 8},
                  {OP_SCOPE_OPEN, 10},
                  {OP_ALIVE, 4},
                  {OP_SCOPE_ALIVE, 2},
                  {OP_NOW, 1},
                  {OP_IS_OWNER, 1},
                  {OP_OWN, 2},
                  {OP_BATCH_BEGIN, 7},
                  {OP_BATCH_SUBMIT, 7},
                  {OP_CLOCK, 5},
                  {OP_SET_HORIZON, 2},
                  {OP_NEXT_WAKE, 4},
                  {OP_SLEEP_END, 1},
                  {OP_QUERY, 9},
                  {OP_VISIT, 3},
                  {OP_STATS, 4},
                  {OP_SLEEP_BEGIN, 5},
                  {OP_TICK, 12},
                  {OP_ADVANCE, 14},
                  {OP_TICK_BEGIN, 4},
                  {OP_TICK_THROUGH, 5},
                  {OP_TICK_END, 9},
                  {OP_SYNC, 3},
                  {OP_DISOWN, 1},
                  {OP_DESTROY, 1},
                  {STEP_CROWD, 2},
                  {STEP_ADVANCE_TO_WAKE, 5}};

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

/* Each run leaves some kinds out: a fault that one call would repair shows when it is rare. */
static uint32_t pick_kind(const driver_state *driver, const script_step *step) {
    uint32_t total = 0;
    for (size_t i = 0; i < COUNT_OF(step_kinds); i++) {
        total += step_kinds[i].weight;
    }
    uint32_t roll = (step->kind * 256u + step->period) * total >> 16;
    size_t i = 0;
    for (; roll >= step_kinds[i].weight; i++) {
        roll -= step_kinds[i].weight;
    }
    const uint32_t kind = step_kinds[i].kind;
    const uint32_t omit = driver->settings.omit[0] & driver->settings.omit[1];
    return kind != OP_SET && (omit >> kind % 8 & 1) != 0 ? OP_TICK_END : kind;
}

static tkw_ticks driver_now(const driver_state *driver) {
    return tkw_now(driver->player->wheel);
}

/* Mostly small, so that timers meet; otherwise near the edges that a wheel is likely to have. */
static tkw_ticks pick_ticks(driver_state *driver, uint8_t scale, uint8_t amount) {
    const tkw_ticks now = driver_now(driver);
    const tkw_ticks power = UINT64_C(1) << (amount / 4u % (driver->settings.tempo % 4u * 10 + 10));
    const tkw_ticks nudge = amount % 4u;
    tkw_ticks *const landmark = &driver->landmarks[amount / 4u % LANDMARKS];
    switch (scale % 32) {
    case 0:
        return amount % 8 == 0 ? UINT64_MAX - amount / 8u : TKW_MAX_DELAY + 2 - amount % 8u;
    case 1:
    case 2:
        return power + nudge - 1;
    case 3:
    case 4:
        return power - now % power + nudge - 1;
    case 5:
        return power * (scale / 32u + 1) + amount;
    case 6:
    case 7:
    case 8:
    case 9:
        if (*landmark <= now) {
            *landmark = now + power + amount;
        }
        return *landmark - now - (nudge == 0);
    case 10:
    case 11:
        return amount;
    case 12:
    case 13:
    case 14:
    case 15:
        return amount % 16u;
    default:
        return nudge;
    }
}

static uint32_t pick_name(uint32_t last, uint8_t roll) {
    if (roll >= 252 || last == 0) {
        return roll % 2 == 0 ? TRACE_NULL : TRACE_FORGED;
    }
    const uint32_t age = roll < 150 ? roll % 4u : roll < 220 ? roll % 16u : roll * 37u;
    return last - age % last;
}

static void pick_spec(driver_state *driver, const script_step *step, trace_op *op) {
    const uint32_t groups = driver->player->trace->config.groups;
    op->number = pick_ticks(driver, step->scale, step->amount);
    if (step->shape % 8 < 3 || op->kind == OP_EVERY) {
        op->period = step->period == 255 ? TKW_MAX_PERIOD + step->count % 2u
                     : step->period >= 232
                         ? (UINT64_C(1) << (step->period - 224)) - step->count % 2u
                         : step->period % 6u;
    }
    if (op->kind != OP_SET) {
        *(op->kind == OP_AFTER ? &op->period : &op->number) = 0;
        return;
    }
    if (step->shape / 8 % 8 == 0) {
        op->at = driver_now(driver) + op->number - step->shape / 64u;
        op->number = step->flaw % 16 == 0 ? op->number : 0;
    }
    op->count = step->count == 255 ? UINT32_MAX : step->count < 128 ? step->count % 4u : 0;
    op->group = step->group == 255 ? groups : step->group % groups;
    op->flags = step->flags & (TKW_ONCE_PER_ADVANCE | TKW_NOTIFY_END);
    op->flags |= step->flags >= 224 ? TKW_START_PAUSED : 0;
    op->flags |= step->flaw == 253 ? 16u << step->flags % 28 : 0;
    if (step->flags / 4 % 8 == 0) {
        op->flags |= TKW_START_NOW;
        op->number = step->flaw % 8 == 0 ? op->number : 0;
    }
    if (step->target % 2 == 0) {
        op->scope = pick_name(driver->player->scopes, step->scope);
    }
}

static uint32_t scope_depth(const driver_state *driver, uint32_t scope) {
    return scope != TRACE_FORGED ? driver->depth_of[scope] : 0;
}

static tkw_rate pick_rate(const script_step *step, uint32_t depth) {
    static const tkw_rate rare[] = {{1, 0},
                                    {TKW_MAX_RATE + 1, 1},
                                    {1, TKW_MAX_RATE_DENOMINATOR + 1},
                                    {TKW_MAX_RATE, 1},
                                    {40, 1},
                                    {0, 7}};
    static const uint32_t denominators[] = {1, 1, 2, 2, 3, 4, 6, TRACE_DENOMINATOR};
    if (step->amount >= 240) {
        return rare[step->flags % COUNT_OF(rare)];
    }
    const uint32_t denominator =
        depth <= TRACE_FRACTIONAL_DEPTH ? denominators[step->flags % COUNT_OF(denominators)] : 1;
    return (tkw_rate){step->amount < 40   ? denominator
                      : step->amount < 50 ? 0
                                          : 1 + step->amount % 5u,
                      denominator};
}

static void pick_scope_spec(const driver_state *driver, const script_step *step, trace_op *op) {
    op->number = step->shape % 4 != 0;
    if (step->target % 4u < driver->settings.tempo / 4u % 4) {
        op->scope = pick_name(driver->player->scopes, step->scope);
    }
    if (step->group % 4u < driver->settings.tempo / 16u % 4) {
        op->rate = pick_rate(step, scope_depth(driver, op->scope) + 1);
    }
}

/* No answer would show that a queued change of rate found no room for the scope's link. */
static void pick_new_rate(const driver_state *driver, const script_step *step, trace_op *op) {
    const bool is_queued = op->batch != 0 || op->thread != driver->player->owner ||
                           !tkw_is_owner(driver->player->wheel);
    const bool may_be_full =
        driver->player->trace->config.max_linked_scopes < 2 * TRACE_MAX_NAMES &&
        op->scope != TRACE_FORGED && !driver->is_linked[op->scope];
    op->rate = is_queued && may_be_full ? (tkw_rate){1, 1}
                                        : pick_rate(step, scope_depth(driver, op->scope));
}

/* A callback often turns on its own timer or scope. */
static void pick_arguments(driver_state *driver, const script_step *step, trace_op *op) {
    const player_state *const player = driver->player;
    const bool selfish = driver->caller != 0 && step->shape % 2 == 0;
    const tkw_ticks ticks = pick_ticks(driver, step->scale, step->amount);
    switch (op->kind) {
    case OP_SET:
    case OP_AFTER:
    case OP_EVERY:
        pick_spec(driver, step, op);
        break;
    case OP_SET_COUNT:
        op->number = step->count >= 248   ? UINT32_MAX - step->count % 2u
                     : step->count >= 224 ? 60u + step->count % 8u
                                          : step->count % 4u;
        op->timer = selfish ? driver->caller : pick_name(player->timers, step->target);
        break;
    case OP_SET_PERIOD:
    case OP_RESET:
    case OP_POSTPONE:
        op->number = ticks; /* fall through */
    case OP_CANCEL:
    case OP_PAUSE:
    case OP_RESUME:
    case OP_ALIVE:
    case OP_QUERY:
        op->timer = selfish ? driver->caller : pick_name(player->timers, step->target);
        break;
    case OP_SCOPE_CLOSE:
    case OP_SCOPE_PAUSE:
    case OP_SCOPE_RESUME:
    case OP_SCOPE_RATE:
    case OP_SCOPE_QUERY:
    case OP_SCOPE_ALIVE:
        op->scope =
            selfish ? driver->scope_of[driver->caller] : pick_name(player->scopes, step->scope);
        if (op->kind == OP_SCOPE_RATE) {
            pick_new_rate(driver, step, op);
        }
        break;
    case OP_VISIT:
        op->scope = step->shape % 2 == 0 ? pick_name(player->scopes, step->scope) : TRACE_NULL;
        break;
    case OP_SCOPE_OPEN:
        pick_scope_spec(driver, step, op);
        break;
    case OP_BATCH_BEGIN:
        op->number = (uint64_t)(step->amount % 4) << (step->scale % 3 * 31);
        break;
    case OP_ADVANCE:
        op->number = ticks;
        break;
    case OP_TICK_THROUGH:
        op->number = step->group % (player->trace->config.groups + 1);
        break;
    case OP_SET_HORIZON:
        op->number = driver_now(driver) + ticks - step->shape % 2u;
        break;
    case OP_CLOCK:
        op->number = driver_now(driver) + ticks % 100000;
        op->number =
            op->number > TKW_MAX_TICK || op->number < player->clock ? player->clock : op->number;
        break;
    default:
        break;
    }
}

static trace_flaw pick_flaw(trace_op_kind kind, uint8_t roll) {
    const bool has_spec = kind == OP_SET || kind == OP_SCOPE_OPEN;
    const bool has_pointer = kind <= OP_EVERY || kind == OP_COUNTERS || kind == OP_NEXT_WAKE ||
                             (kind >= OP_QUERY && kind <= OP_SLEEP_BEGIN);
    return roll == 255 && has_pointer ? FLAW_NULL_POINTER
           : roll == 254 && has_spec  ? FLAW_RESERVED
                                      : FLAW_NONE;
}

/* The owner's calls go astray only now and then. */
static trace_op pick_op(driver_state *driver, trace_op_kind kind, const script_step *step) {
    trace_op op = {
        .kind = kind, .thread = driver->player->owner, .flaw = pick_flaw(kind, step->flaw)};
    const uint32_t routes = driver->destroying ? 0 : driver->settings.routes;
    if (kind < OP_SET_HORIZON || step->flaw % 16 == 1) {
        op.thread ^= step->route % 8u < routes % 4 ? 1 : 0;
        if ((step->route / 8u % 4 < routes / 4 % 4 && kind != OP_BATCH_BEGIN && kind != OP_CLOCK) ||
            kind == OP_BATCH_SUBMIT) {
            op.batch = driver->open_batches[step->route / 32 % MAX_OPEN_BATCHES];
        }
    }
    pick_arguments(driver, step, &op);
    return op;
}

static trace_answer play(driver_state *driver, trace_op op) {
    const trace_answer answer = player_play(driver->player, op);
    if (op.kind <= OP_EVERY && answer.status == TKW_OK) {
        driver->scope_of[answer.value] = op.scope;
    } else if (op.kind == OP_SCOPE_OPEN && answer.status == TKW_OK) {
        driver->depth_of[answer.value] = driver->depth_of[op.scope] + 1;
        driver->is_linked[answer.value] =
            op.scope != TRACE_NULL || op.rate.numerator != op.rate.denominator;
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
        trace_op op = pick_op(driver, kind, &step);
        if (op.timer != TRACE_NULL && player->timers != 0) {
            op.timer = 1 + harness_random(&seed, player->timers);
        }
        const trace_answer answer = play(driver, op);
        driver->in_crowd[kind == OP_SET ? answer.value : 0] = true;
        step.amount ^= (uint8_t)(harness_random(&seed, 256) & step.route & step.group);
    }
    player->checks_insides = true;
}

static void play_step(driver_state *driver, const script_step *step) {
    const uint32_t kind = pick_kind(driver, step);
    const bool nested = driver->player->depth != 0;
    if (kind == STEP_CROWD) {
        play_crowd(driver, *step);
        return;
    }
    if (kind == STEP_ADVANCE_TO_WAKE) {
        for (uint32_t i = 0; i <= step->count % 4u; i++) {
            const trace_answer wake = play_on_owner(driver, OP_NEXT_WAKE, 0, 0);
            play_on_owner(driver, OP_ADVANCE, 0, wake.value - driver_now(driver));
        }
        return;
    }
    const trace_op op = pick_op(driver, (trace_op_kind)kind, step);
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
        play(driver, pick_op(driver, (trace_op_kind)(step->count % (uint32_t)OP_OWN), step));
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
    script_step step;
    for (uint32_t left = plan.count < 128 ? 0 : plan.count % 5u;
         left > 0 && read_step(driver, &step); left--) {
        play_step(driver, &step);
    }
    driver->caller = outer;
    if (is_visit) {
        return plan.shape % 8 != 0;
    }
    return plan.shape < 150   ? TKW_CONTINUE
           : plan.shape < 180 ? TKW_STOP
                              : pick_ticks(driver, plan.scale, plan.amount);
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
    for (size_t i = 0; i < MAX_OPEN_BATCHES; i++) {
        if (driver.open_batches[i] != 0) {
            play_on_owner(&driver, OP_BATCH_SUBMIT, driver.open_batches[i], 0);
        }
    }
    driver.size += kept;
    driver.destroying = true;
    play_on_owner(&driver, OP_DESTROY, 0, 0);
    player_free(driver.player);
}
