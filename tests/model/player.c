#include "model/player.h"

#include <stdlib.h>

#include "support/harness.h"
#include "support/insides.h"

typedef struct {
    player_state *player;
    trace_op op;
    trace_answer answer;
} player_move;

/* For what the trace cannot show. The first fault stands. */
static void require(const player_state *player, bool holds, const char *fault) {
    if (!holds && player->trace->fault == NULL) {
        player->trace->fault = fault;
        player->trace->fault_at = player->trace->length - 1;
    }
}

static uint64_t forged_id(const player_state *player) {
    return (player->trace->length + 1) * UINT64_C(0x9e3779b97f4a7c15);
}

static tkw_timer timer_named(const player_state *player, uint32_t name) {
    return name == TRACE_FORGED ? (tkw_timer){forged_id(player)} : player->timer_of[name];
}

static tkw_scope scope_named(const player_state *player, uint32_t name) {
    return name == TRACE_FORGED ? (tkw_scope){forged_id(player)} : player->scope_of[name];
}

static tkw_ticks read_clock(void *player) {
    return ((const player_state *)player)->clock;
}

static void count_wake(void *player) {
    ((player_state *)player)->wakes++;
}

static uint32_t name_of_scope(const player_state *player, tkw_scope scope) {
    for (uint32_t name = 0; name <= player->scopes; name++) {
        if (player->scope_of[name].id == scope.id) {
            return name;
        }
    }
    return TRACE_FORGED;
}

static trace_info info_of(const player_state *player, const tkw_info *info) {
    return (trace_info){.remaining = info->remaining,
                        .period = info->period,
                        .calls_left = info->calls_left,
                        .scope = name_of_scope(player, info->scope),
                        .group = info->group,
                        .flags = info->flags,
                        .pauses = info->own_pause,
                        .paused = info->paused};
}

static trace_info scope_info_of(const player_state *player, const tkw_scope_info *info) {
    return (trace_info){.scope = name_of_scope(player, info->parent),
                        .flags = info->on_end != NULL,
                        .pauses = info->pauses,
                        .timers = info->timers,
                        .rate = info->rate,
                        .paused = info->paused};
}

static tkw_ticks record_call(player_state *player, trace_call call) {
    const size_t at = trace_append(player->trace, player->depth++);
    require(player, call.pass != 0 || player->relay->running == player->owner,
            "a callback ran off the owner");
    call.returned = player->react(player->react_arg, &call);
    player->trace->events[at].call = call;
    player->depth--;
    return call.returned;
}

static tkw_ticks record_callback(trace_event_kind kind, ptrdiff_t name, const tkw_call *call) {
    player_state *const player = call->user;
    const uint64_t id = kind == EVENT_CALL ? player->timer_of[name].id : 0;
    const bool is_parallel = player->units != 0;
    require(player,
            (call->wheel != player->wheel) == is_parallel &&
                tkw_wheel_of(call->wheel) == player->wheel,
            "call->wheel is wrong");
    require(player, call->timer.id == id, "call->timer is wrong");
    require(player, call->tick == tkw_now(player->wheel), "call->tick is not tkw_now");
    trace_call recorded = {.kind = kind,
                           .name = (uint32_t)name,
                           .tick = call->tick,
                           .missed = call->missed,
                           .ended = call->ended};
    if (is_parallel) {
        recorded.pass = player->passes;
        recorded.units = player->units;
        recorded.thread = player->relay->running;
        recorded.batch = player->batches < TRACE_MAX_NAMES ? ++player->batches : 0;
        player->batch_of[recorded.batch] = call->wheel;
    }
    return record_call(player, recorded);
}

/* A timer's or a scope's argument is the place where its handle is kept. */
static tkw_ticks on_timer(void *arg, const tkw_call *call) {
    const player_state *const player = call->user;
    return record_callback(EVENT_CALL, (tkw_timer *)arg - player->timer_of, call);
}

static tkw_ticks on_scope_end(void *arg, const tkw_call *call) {
    const player_state *const player = call->user;
    return record_callback(EVENT_ON_END, (tkw_scope *)arg - player->scope_of, call);
}

static bool on_visit(void *arg, tkw_timer timer, const tkw_info *info) {
    player_state *const player = arg;
    const tkw_timer *const kept = info->arg;
    require(player, kept->id == timer.id, "a visitor's timer and argument disagree");
    require(player, info->fn == on_timer && info->layer == TKW_LAYER_NONE,
            "a visited timer's callback or layer is wrong");
    return record_call(player, (trace_call){.kind = EVENT_VISIT,
                                            .name = (uint32_t)(kept - player->timer_of),
                                            .info = info_of(player, info)}) != 0;
}

static bool on_scope_visit(void *arg, tkw_scope scope, const tkw_scope_info *info) {
    player_state *const player = arg;
    const uint32_t name = name_of_scope(player, scope);
    require(player,
            info->on_end == NULL
                ? info->arg == NULL
                : info->on_end == on_scope_end && ((const tkw_scope *)info->arg)->id == scope.id,
            "a visited scope's on_end or argument is wrong");
    return record_call(player, (trace_call){.kind = EVENT_SCOPE_VISIT,
                                            .name = name,
                                            .info = scope_info_of(player, info)}) != 0;
}

static trace_answer name_new(uint32_t *last, bool made) {
    return made ? (trace_answer){.value = ++*last} : (trace_answer){.status = TKW_FULL};
}

static trace_answer play_set(player_state *player, tkw_wheel *wheel, const trace_op *op) {
    tkw_timer *const out = &player->timer_of[player->timers + 1];
    tkw_fn *const fn = op->flaw == FLAW_NULL_POINTER ? NULL : on_timer;
    if (op->kind != OP_SET) {
        *out = op->kind == OP_AFTER ? tkw_after(wheel, op->number, fn, out)
                                    : tkw_every(wheel, op->period, fn, out);
        return name_new(&player->timers, out->id != 0);
    }
    const tkw_spec spec = {.fn = fn,
                           .arg = out,
                           .delay = op->number,
                           .at = op->at,
                           .period = op->period,
                           .count = op->count,
                           .group = op->group,
                           .flags = op->flags,
                           .scope = scope_named(player, op->scope),
                           .reserved = {0, op->flaw == FLAW_RESERVED}};
    out->id = 1;
    const tkw_status status = tkw_set(wheel, fn == NULL && op->count != 0 ? NULL : &spec, out);
    require(player, (status == TKW_OK) == (out->id != 0), "a set's handle and status disagree");
    return (trace_answer){.status = status, .value = status == TKW_OK ? ++player->timers : 0};
}

static trace_answer play_scope_open(player_state *player, tkw_wheel *wheel, const trace_op *op) {
    tkw_scope *const out = &player->scope_of[player->scopes + 1];
    const tkw_scope_spec spec = {.on_end = op->number != 0 ? on_scope_end : NULL,
                                 .arg = out,
                                 .parent = scope_named(player, op->scope),
                                 .rate = op->rate,
                                 .reserved = {0, op->flaw == FLAW_RESERVED}};
    const bool is_plain = op->number == 0 && op->flaw == FLAW_NONE && op->scope == TRACE_NULL &&
                          (op->rate.numerator | op->rate.denominator) == 0;
    *out = tkw_scope_open(wheel, is_plain ? NULL : &spec);
    return name_new(&player->scopes, out->id != 0);
}

static trace_answer play_batch_begin(player_state *player, const trace_op *op) {
    tkw_wheel *const batch = tkw_batch_begin(player->wheel, op->number);
    player->batch_of[player->batches + 1] = batch;
    require(player, batch == NULL || tkw_wheel_of(batch) == player->wheel, "tkw_wheel_of is wrong");
    return name_new(&player->batches, batch != NULL);
}

static trace_answer play_query(player_state *player, tkw_wheel *wheel, const trace_op *op) {
    tkw_info info = {0};
    const tkw_status status = tkw_query(wheel, timer_named(player, op->timer),
                                        op->flaw == FLAW_NULL_POINTER ? NULL : &info);
    require(player,
            status != TKW_OK ||
                (op->timer != TRACE_FORGED && info.arg == &player->timer_of[op->timer]),
            "info.arg is wrong");
    return (trace_answer){.status = status, .info = info_of(player, &info)};
}

static trace_answer play_scope_query(const player_state *player, tkw_wheel *wheel,
                                     const trace_op *op) {
    tkw_scope_info info = {0};
    const tkw_status status = tkw_scope_query(wheel, scope_named(player, op->scope),
                                              op->flaw == FLAW_NULL_POINTER ? NULL : &info);
    return (trace_answer){.status = status, .info = scope_info_of(player, &info)};
}

static trace_answer play_counters(const tkw_wheel *wheel, const trace_op *op) {
    tkw_counters counters = {0};
    const tkw_status status =
        tkw_get_counters(wheel, op->flaw == FLAW_NULL_POINTER ? NULL : &counters);
    return (trace_answer){.status = status,
                          .calls = counters.calls,
                          .refused = counters.errors,
                          .carried_over = counters.carried_over,
                          .full = counters.full,
                          .wake_ups = counters.wake_ups};
}

static trace_answer play_stats(tkw_wheel *wheel, const trace_op *op) {
    tkw_stats stats = {0};
    const tkw_status status = tkw_get_stats(wheel, op->flaw == FLAW_NULL_POINTER ? NULL : &stats);
    return (trace_answer){.status = status,
                          .pending = stats.pending,
                          .calls = stats.calls,
                          .refused = stats.refused,
                          .carried_over = stats.carried_over,
                          .key_collisions = stats.key_collisions};
}

static trace_answer play_wake(tkw_wheel *wheel, const trace_op *op) {
    tkw_ticks tick = 0;
    tkw_ticks *const out = op->flaw == FLAW_NULL_POINTER ? NULL : &tick;
    const tkw_status status =
        op->kind == OP_NEXT_WAKE ? tkw_next_wake(wheel, out) : tkw_sleep_begin(wheel, out);
    return (trace_answer){.status = status, .value = tick};
}

/* The calls that answer with a status alone. */
static tkw_status play_command(player_state *player, tkw_wheel *wheel, const trace_op *op) {
    const tkw_timer timer = timer_named(player, op->timer);
    const tkw_scope scope = scope_named(player, op->scope);
    switch (op->kind) {
    case OP_CANCEL:
        return tkw_cancel(wheel, timer);
    case OP_RESET:
        return tkw_reset(wheel, timer, op->number);
    case OP_POSTPONE:
        return tkw_postpone(wheel, timer, op->number);
    case OP_PAUSE:
        return tkw_pause(wheel, timer);
    case OP_RESUME:
        return tkw_resume(wheel, timer);
    case OP_SET_PERIOD:
        return tkw_set_period(wheel, timer, op->number);
    case OP_SET_COUNT:
        return tkw_set_count(wheel, timer, (uint32_t)op->number);
    case OP_SCOPE_RATE:
        return tkw_scope_set_rate(wheel, scope, op->rate);
    case OP_VISIT_SCOPES:
        return tkw_visit_scopes(wheel, op->flaw == FLAW_NULL_POINTER ? NULL : on_scope_visit,
                                player);
    case OP_SCOPE_CLOSE:
        return tkw_scope_close(wheel, scope);
    case OP_SCOPE_PAUSE:
        return tkw_scope_pause(wheel, scope);
    case OP_SCOPE_RESUME:
        return tkw_scope_resume(wheel, scope);
    case OP_OWN:
        return tkw_own(wheel);
    case OP_BATCH_SUBMIT:
        return tkw_batch_submit(wheel);
    case OP_SET_HORIZON:
        return tkw_set_horizon(wheel, op->number);
    case OP_SLEEP_END:
        return tkw_sleep_end(wheel);
    case OP_VISIT:
        return tkw_visit(wheel, scope, op->flaw == FLAW_NULL_POINTER ? NULL : on_visit, player);
    case OP_TICK:
        return tkw_tick(wheel);
    case OP_ADVANCE:
        return tkw_advance(wheel, op->number);
    case OP_TICK_BEGIN:
        return tkw_tick_begin(wheel);
    case OP_TICK_THROUGH:
        return tkw_tick_through(wheel, (uint32_t)op->number);
    case OP_TICK_END:
        return tkw_tick_end(wheel);
    case OP_TICK_SOME:
        return tkw_tick_some(wheel, (uint32_t)op->number);
    case OP_SET_PARALLEL:
        return tkw_set_parallel(wheel, op->group, op->number != 0 ? player_parallel_for : NULL,
                                player);
    case OP_SYNC:
        return tkw_sync(wheel);
    case OP_DISOWN:
        return tkw_disown(wheel);
    case OP_DESTROY:
        return tkw_destroy(wheel);
    default:
        abort();
    }
}

static trace_answer play_here(player_state *player, const trace_op *op) {
    tkw_wheel *const wheel = op->batch != 0 ? player->batch_of[op->batch] : player->wheel;
    switch (op->kind) {
    case OP_SET:
    case OP_AFTER:
    case OP_EVERY:
        return play_set(player, wheel, op);
    case OP_SCOPE_OPEN:
        return play_scope_open(player, wheel, op);
    case OP_BATCH_BEGIN:
        return play_batch_begin(player, op);
    case OP_QUERY:
        return play_query(player, wheel, op);
    case OP_SCOPE_QUERY:
        return play_scope_query(player, wheel, op);
    case OP_COUNTERS:
        return play_counters(wheel, op);
    case OP_STATS:
        return play_stats(wheel, op);
    case OP_NEXT_WAKE:
    case OP_SLEEP_BEGIN:
        return play_wake(wheel, op);
    case OP_ALIVE:
        return (trace_answer){.value = tkw_alive(wheel, timer_named(player, op->timer))};
    case OP_SCOPE_ALIVE:
        return (trace_answer){.value = tkw_scope_alive(wheel, scope_named(player, op->scope))};
    case OP_NOW:
        return (trace_answer){.value = tkw_now(wheel)};
    case OP_IS_OWNER:
        return (trace_answer){.value = tkw_is_owner(wheel)};
    case OP_CLOCK:
        player->clock = op->number;
        return (trace_answer){0};
    default:
        return (trace_answer){.status = play_command(player, wheel, op)};
    }
}

static void make_move(void *arg) {
    player_move *const move = arg;
    move->answer = play_here(move->player, &move->op);
}

static void check_insides(const player_state *player) {
    if (player->checks_insides && player->wheel != NULL && tkw_is_owner(player->wheel)) {
        const char *const broken = insides_check(player->wheel);
        require(player, broken == NULL, broken);
    }
}

static void add_offsets(const tkw_counters *offsets, trace_op_kind kind, trace_answer *answer) {
    answer->calls += offsets->calls;
    answer->refused += offsets->errors + (kind == OP_STATS ? offsets->full : 0);
    answer->carried_over += offsets->carried_over;
    answer->key_collisions += offsets->key_collisions;
    answer->full += offsets->full;
    answer->wake_ups += offsets->wake_ups;
}

trace_answer player_play(player_state *player, trace_op op) {
    const size_t at = trace_append(player->trace, player->depth++);
    const uint32_t outer_wakes = player->wakes;
    player_move move = {.player = player, .op = op};
    player->wakes = 0;
    relay_run(player->relay, op.thread, make_move, &move);
    move.answer.wakes = player->wakes;
    player->wakes = outer_wakes;
    player->depth--;
    if (move.answer.status == TKW_OK && (op.kind == OP_STATS || op.kind == OP_COUNTERS)) {
        add_offsets(&player->offsets, op.kind, &move.answer);
    }
    player->trace->events[at].op = op;
    player->trace->events[at].answer = move.answer;
    if (move.answer.status == TKW_OK && op.kind == OP_OWN) {
        player->owner = op.thread;
    } else if (move.answer.status == TKW_OK && op.kind == OP_DESTROY) {
        player->wheel = NULL;
    } else if (move.answer.status == TKW_OK && op.kind == OP_SET_PARALLEL) {
        player->parallel_groups &= ~(1u << op.group);
        player->parallel_groups |= op.number != 0 ? 1u << op.group : 0;
    }
    check_insides(player);
    return move.answer;
}

void player_set_parallel_groups(player_state *player, tkw_wheel *wheel) {
    for (uint32_t group = 0; group < player->trace->config.groups; group++) {
        const bool is_parallel = (player->parallel_groups >> group & 1) != 0;
        (void)tkw_set_parallel(wheel, group, is_parallel ? player_parallel_for : NULL, player);
    }
}

tkw_wheel *player_make_wheel(player_state *player, tkw_ticks start) {
    const trace_log *const trace = player->trace;
    tkw_config config = trace->config;
    config.start = start;
    config.user = config.hook_arg = player;
    config.clock = trace->has_clock ? read_clock : NULL;
    config.wake = trace->has_wake ? count_wake : NULL;
    tkw_wheel *const wheel =
        trace->uses_left != 0
            ? insides_create_near_wraps(&config, trace->uses_left, trace->places_left)
            : tkw_create(&config);
    harness_require(wheel != NULL, "a wheel");
    player_set_parallel_groups(player, wheel);
    return wheel;
}

static bool timer_to_id(void *player, void *arg, uint64_t *id) {
    *id = (uint64_t)((tkw_timer *)arg - ((player_state *)player)->timer_of);
    return true;
}

static bool timer_from_id(void *player, uint64_t id, void **arg) {
    *arg = &((player_state *)player)->timer_of[id];
    return true;
}

static bool scope_to_id(void *player, void *arg, uint64_t *id) {
    *id = (uint64_t)((tkw_scope *)arg - ((player_state *)player)->scope_of);
    return true;
}

static bool scope_from_id(void *player, uint64_t id, void **arg) {
    *arg = &((player_state *)player)->scope_of[id];
    return true;
}

tkw_names *player_make_names(void) {
    const tkw_name_spec timer = {
        .name = "timer", .fn = on_timer, .to_id = timer_to_id, .from_id = timer_from_id};
    const tkw_name_spec scope = {
        .name = "scope", .fn = on_scope_end, .to_id = scope_to_id, .from_id = scope_from_id};
    tkw_names *const names = tkw_names_create();
    harness_require(
        tkw_names_add(names, &timer) == TKW_OK && tkw_names_add(names, &scope) == TKW_OK, "names");
    return names;
}

player_state *player_create(trace_log *trace, relay_pair *relay, player_react_fn *react,
                            void *arg) {
    player_state *const player = harness_calloc(1, sizeof *player);
    player->trace = trace;
    player->relay = relay;
    player->react = react;
    player->react_arg = arg;
    player->checks_insides = true;
    player->wheel = player_make_wheel(player, trace->config.start);
    return player;
}

static int compare_ids(const void *left, const void *right) {
    const uint64_t a = *(const uint64_t *)left;
    const uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

void player_free(player_state *player) {
    qsort(&player->timer_of[1], player->timers, sizeof(tkw_timer), compare_ids);
    qsort(&player->scope_of[1], player->scopes, sizeof(tkw_scope), compare_ids);
    for (uint32_t i = 1; i < player->timers; i++) {
        require(player, player->timer_of[i].id != player->timer_of[i + 1].id,
                "two timers had one handle");
    }
    for (uint32_t i = 1; i < player->scopes; i++) {
        require(player, player->scope_of[i].id != player->scope_of[i + 1].id,
                "two scopes had one handle");
    }
    free(player);
}
