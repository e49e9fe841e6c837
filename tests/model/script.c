#include "model/script.h"

#include "support/harness.h"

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
                  {OP_TICK_SOME, 12},
                  {OP_SET_PARALLEL, 4},
                  {OP_SYNC, 3},
                  {OP_DISOWN, 1},
                  {OP_DESTROY, 1},
                  {STEP_CROWD, 2},
                  {STEP_PARALLEL_TICK, 4},
                  {STEP_ADVANCE_TO_WAKE, 5},
                  {STEP_SIBLINGS, 1},
                  {STEP_LONG_WAIT, 1},
                  {STEP_DETOUR, 20}};

/* Each run leaves some kinds out: a fault that one call would repair shows when it is rare. */
uint32_t script_pick_kind(const driver_state *driver, const script_step *step) {
    uint32_t total = 0;
    for (size_t i = 0; i < COUNT_OF(step_kinds); i++) {
        total += step_kinds[i].weight;
    }
    uint32_t roll = (step->kind * 256u + step->period) * total >> 16;
    size_t i = 0;
    for (; roll >= step_kinds[i].weight; i++) {
        roll -= step_kinds[i].weight;
    }
    static const uint8_t among_units[] = {OP_SCOPE_CLOSE, OP_SCOPE_OPEN, OP_RESET, OP_POSTPONE};
    const uint32_t kind = driver->callers_batch != 0 && step->group % 2 == 0
                              ? among_units[step->group / 2u % COUNT_OF(among_units)]
                              : step_kinds[i].kind;
    const uint32_t omit = driver->settings.omit[0] & driver->settings.omit[1];
    return kind != OP_SET && (omit >> kind % 8 & 1) != 0 ? OP_TICK_END : kind;
}

/* Mostly small, so that timers meet; otherwise near the edges that a wheel is likely to have. */
tkw_ticks script_pick_ticks(driver_state *driver, uint8_t scale, uint8_t amount) {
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
    op->number = script_pick_ticks(driver, step->scale, step->amount);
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
        scope_depth(driver, op->scope) == 1;
    op->rate = is_queued && may_be_full ? (tkw_rate){1, 1}
                                        : pick_rate(step, scope_depth(driver, op->scope));
}

/* A callback often turns on its own timer or scope. */
static void pick_arguments(driver_state *driver, const script_step *step, trace_op *op) {
    const player_state *const player = driver->player;
    const bool selfish = driver->caller != 0 && step->shape % 2 == 0;
    const tkw_ticks ticks = script_pick_ticks(driver, step->scale, step->amount);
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
        if (driver->callers_batch != 0 && step->count % 2 == 0) {
            op->scope = driver->scope_of[driver->caller];
            op->rate = (tkw_rate){0};
        }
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
    case OP_TICK_SOME:
        op->number = step->count < 4 ? 0 : step->count < 224 ? 1u + step->count % 3u : step->amount;
        break;
    case OP_SET_PARALLEL:
        op->number = step->shape % 8 != 0;
        op->group = step->group % (player->trace->config.groups + 1);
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
trace_op script_pick_op(driver_state *driver, trace_op_kind kind, const script_step *step) {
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
    if (driver->callers_batch != 0 && step->flags % 4 != 0 && kind != OP_BATCH_BEGIN &&
        kind != OP_CLOCK) {
        op.batch = driver->callers_batch;
    }
    pick_arguments(driver, step, &op);
    return op;
}
