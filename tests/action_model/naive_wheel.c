#include "action_model/naive_wheel.h"

#include "support/harness.h"

#define EACH_TIMER(wheel)                                                                          \
    for (naive_timer *timer = (wheel)->timers; timer < (wheel)->timers + (wheel)->timer_count;     \
         timer++)

static tkw_ticks later(tkw_ticks one, tkw_ticks other) {
    return one > other ? one : other;
}

static tkw_ticks reachable(const naive_wheel *wheel, tkw_ticks due) {
    return later(due, wheel->now + (wheel->is_tick_open ? 0 : 1));
}

tkw_ticks naive_present(const naive_wheel *wheel) {
    const bool is_in_a_call = wheel->running != NULL && !wheel->by_worker;
    return is_in_a_call ? wheel->now : later(wheel->now, wheel->clock);
}

/* The parts of a scope's tick that pass with each of the wheel's. */
static int64_t speed_of(const naive_wheel *wheel, uint32_t scope) {
    int64_t speed = NAIVE_PARTS;
    for (; scope != 0; scope = wheel->scopes[scope].parent) {
        speed = speed * wheel->scopes[scope].rate.numerator / wheel->scopes[scope].rate.denominator;
    }
    return speed;
}

static bool is_within(const naive_wheel *wheel, uint32_t scope, uint32_t ancestor) {
    while (scope != 0 && scope != ancestor) {
        scope = wheel->scopes[scope].parent;
    }
    return scope != 0;
}

bool naive_is_paused(const naive_wheel *wheel, const naive_timer *timer) {
    bool is_paused = timer->is_paused || speed_of(wheel, timer->scope) == 0;
    for (uint32_t scope = timer->scope; scope != 0; scope = wheel->scopes[scope].parent) {
        is_paused |= wheel->scopes[scope].pauses != 0;
    }
    return is_paused;
}

static int64_t divide_up(int64_t number, int64_t by) {
    return number / by + (number % by > 0 ? 1 : 0);
}

static int64_t parts_left(const naive_timer *timer, int64_t speed, tkw_ticks from) {
    return (timer->is_frozen ? (int64_t)timer->ticks * NAIVE_PARTS
                             : (int64_t)(timer->ticks - from) * speed) -
           timer->overshoot;
}

int64_t naive_remaining(const naive_wheel *wheel, const naive_timer *timer) {
    return divide_up(parts_left(timer, speed_of(wheel, timer->scope), naive_present(wheel)),
                     NAIVE_PARTS);
}

/* Takes the fewest ticks from `from` that cover `left`, but does not stop before `earliest`. */
static void cover(naive_timer *timer, int64_t left, int64_t speed, tkw_ticks from,
                  tkw_ticks earliest) {
    const int64_t least = (int64_t)(earliest - from);
    const int64_t ticks = divide_up(left, speed) > least ? divide_up(left, speed) : least;
    timer->ticks = from + (tkw_ticks)ticks;
    timer->overshoot = ticks * speed - left;
    timer->is_frozen = false;
}

static void freeze(naive_timer *timer, int64_t left) {
    cover(timer, left, NAIVE_PARTS, 0, 0);
    timer->is_frozen = true;
}

static void schedule(naive_wheel *wheel, naive_timer *timer, tkw_ticks due, tkw_ticks present) {
    const int64_t speed = speed_of(wheel, timer->scope);
    int64_t left = (int64_t)(due - present) * NAIVE_PARTS;
    if (speed != 0) {
        cover(timer, left, speed, present, 0);
        timer->was_deferred = reachable(wheel, timer->ticks) == timer->ticks + 1;
        timer->ticks = reachable(wheel, timer->ticks);
        left = parts_left(timer, speed, later(present, wheel->now));
    }
    if (naive_is_paused(wheel, timer)) {
        freeze(timer, left);
    }
}

void naive_retime(naive_wheel *wheel, naive_timer *timer, tkw_ticks delay) {
    schedule(wheel, timer, naive_present(wheel) + delay, naive_present(wheel));
}

/* After a change of pause or rate. Only a timer that a rate has touched keeps overdue time. */
static void follow_change(naive_wheel *wheel, naive_timer *timer, int64_t old_speed,
                          tkw_ticks present) {
    const int64_t speed = speed_of(wheel, timer->scope);
    const bool stops = naive_is_paused(wheel, timer);
    if (timer->place == 0 || timer->ended != TKW_END_NONE || timer == wheel->running ||
        (timer->is_frozen == stops && (stops || speed == old_speed))) {
        return;
    }
    const bool is_exact = speed != NAIVE_PARTS || speed != old_speed || timer->overshoot != 0;
    const bool slows = !timer->is_frozen && (stops || speed < old_speed);
    const tkw_ticks from = present > wheel->now ? present - (slows ? 1 : 0) : wheel->now;
    const int64_t left = parts_left(timer, old_speed, from);
    if (stops) {
        freeze(timer, left > 0 || is_exact ? left : 0);
    } else {
        const tkw_ticks earliest = !timer->is_frozen && timer->ticks < from ? timer->ticks : from;
        cover(timer, left, speed, from, is_exact ? reachable(wheel, earliest) : earliest);
        timer->ticks = reachable(wheel, timer->ticks);
    }
    timer->is_chosen &= !stops && timer->ticks == wheel->now;
}

static void end(naive_timer *timer, tkw_end cause) {
    if (timer->ended == TKW_END_NONE) {
        timer->ended = cause;
        timer->is_chosen = false;
    }
}

static void apply_to_scope(naive_wheel *wheel, const naive_command *command) {
    naive_scope *scope = &wheel->scopes[command->target];
    if (!scope->is_open) {
        return;
    }
    int64_t old_speeds[NAIVE_MAX_RECORDS];
    for (uint32_t i = 0; i <= wheel->scope_count; i++) {
        old_speeds[i] = speed_of(wheel, i);
        wheel->scopes[i].is_open &=
            command->verb != NAIVE_CLOSE_SCOPE || !is_within(wheel, i, command->target);
    }
    scope->pauses += command->verb == NAIVE_PAUSE_SCOPE ? 1 : 0;
    scope->pauses -= command->verb == NAIVE_RESUME_SCOPE && scope->pauses != 0 ? 1 : 0;
    scope->rate = command->verb == NAIVE_RATE_SCOPE ? command->rate : scope->rate;
    EACH_TIMER(wheel) {
        if (timer->scope != 0 && !wheel->scopes[timer->scope].is_open) {
            end(timer, TKW_END_SCOPE_CLOSED);
        }
        follow_change(wheel, timer, old_speeds[timer->scope], command->present);
    }
}

static void apply(naive_wheel *wheel, const naive_command *command) {
    naive_timer *timer = &wheel->timers[command->target];
    if (command->verb >= NAIVE_CLOSE_SCOPE) {
        apply_to_scope(wheel, command);
    } else if (command->verb == NAIVE_SET) {
        timer->place = ++wheel->last_place;
        schedule(wheel, timer, timer->ticks, command->present);
    } else if (command->verb == NAIVE_CANCEL) {
        end(timer, TKW_END_CANCELLED);
    } else if (timer->place != 0) {
        timer->is_paused = command->verb == NAIVE_PAUSE;
        follow_change(wheel, timer, speed_of(wheel, timer->scope), command->present);
    }
}

static void route(naive_wheel *wheel, naive_command command) {
    command.present = naive_present(wheel);
    command.batch = wheel->batch;
    if (wheel->batch == 0) {
        apply(wheel, &command);
        return;
    }
    harness_require(wheel->command_count < NAIVE_MAX_RECORDS, "room for a command");
    wheel->commands[wheel->command_count++] = command;
}

static void apply_or_record(naive_wheel *wheel, naive_verb verb, uint32_t target) {
    route(wheel, (naive_command){.verb = verb, .target = target});
}

tkw_status naive_set(naive_wheel *wheel, const tkw_spec *spec, naive_timer **out) {
    if (spec->group >= NAIVE_GROUPS) {
        return TKW_RANGE;
    }
    if (spec->scope.id != 0 && !wheel->scopes[spec->scope.id].is_open) {
        return TKW_GONE;
    }
    harness_require(wheel->timer_count < NAIVE_MAX_RECORDS, "room for a timer");
    *out = &wheel->timers[wheel->timer_count];
    **out = (naive_timer){.fn = spec->fn,
                          .arg = spec->arg,
                          .group = spec->group,
                          .scope = (uint32_t)spec->scope.id,
                          .ticks = naive_present(wheel) + spec->delay,
                          .is_paused = spec->flags == TKW_START_PAUSED};
    apply_or_record(wheel, NAIVE_SET, wheel->timer_count++);
    return TKW_OK;
}

const naive_timer *naive_post(naive_wheel *wheel, tkw_fn *fn, void *arg) {
    naive_timer *timer = NULL;
    (void)naive_set(wheel, &(tkw_spec){.fn = fn, .arg = arg}, &timer);
    end(timer, TKW_END_DONE);
    return timer;
}

tkw_status naive_change(naive_wheel *wheel, naive_verb verb, naive_timer *timer) {
    const bool is_plain = wheel->batch == 0;
    const bool ends_now = is_plain || timer->ended != TKW_END_NONE;
    if (verb == NAIVE_CANCEL && ends_now && timer == wheel->running) {
        end(timer, TKW_END_CANCELLED);
        return TKW_RUNNING;
    }
    if (timer->ended != TKW_END_NONE) {
        return TKW_GONE;
    }
    if (verb != NAIVE_CANCEL && is_plain && timer->place == 0) {
        return TKW_BUSY;
    }
    apply_or_record(wheel, verb, (uint32_t)(timer - wheel->timers));
    return TKW_OK;
}

void naive_change_scope(naive_wheel *wheel, naive_verb verb, uint32_t scope) {
    apply_or_record(wheel, verb, scope);
}

void naive_set_rate(naive_wheel *wheel, uint32_t scope, tkw_rate rate) {
    route(wheel, (naive_command){.verb = NAIVE_RATE_SCOPE, .target = scope, .rate = rate});
}

tkw_scope naive_open_scope(naive_wheel *wheel, const tkw_scope_spec *spec) {
    if (spec->parent.id != 0 && !wheel->scopes[spec->parent.id].is_open) {
        return (tkw_scope){0};
    }
    harness_require(++wheel->scope_count < NAIVE_MAX_RECORDS, "room for a scope");
    wheel->scopes[wheel->scope_count] =
        (naive_scope){.is_open = true, .parent = (uint32_t)spec->parent.id, .rate = spec->rate};
    return (tkw_scope){wheel->scope_count};
}

void naive_submit(naive_wheel *wheel, uint32_t batch) {
    for (uint32_t i = 0; i < wheel->command_count; i++) {
        naive_command *command = &wheel->commands[i];
        if (command->batch == batch && command->submission == 0) {
            command->submission = ++wheel->last_submission;
        }
    }
}

/* The commands of one key are listed in the order of their submission already. */
static void apply_batches(naive_wheel *wheel) {
    for (uint32_t key = 1; key <= 2; key++) {
        uint32_t kept = 0;
        for (uint32_t i = 0; i < wheel->command_count; i++) {
            const naive_command command = wheel->commands[i];
            if (command.batch == key && command.submission != 0) {
                apply(wheel, &command);
            } else {
                wheel->commands[kept++] = command;
            }
        }
        wheel->command_count = kept;
    }
}

static naive_timer *take_first_chosen(naive_wheel *wheel) {
    naive_timer *first = NULL;
    EACH_TIMER(wheel) {
        first = timer->is_chosen && (first == NULL || timer->place < first->place) ? timer : first;
    }
    if (first != NULL) {
        first->is_chosen = false;
    }
    return first;
}

static tkw_ticks call(const naive_wheel *wheel, naive_timer *timer) {
    timer->is_told = timer->ended != TKW_END_NONE;
    return timer->fn(timer->arg, &(tkw_call){.tick = wheel->now, .ended = timer->ended});
}

void naive_intake(naive_wheel *wheel) {
    apply_batches(wheel);
    EACH_TIMER(wheel) {
        timer->is_chosen = timer->ended != TKW_END_NONE && !timer->is_told && timer->place != 0;
    }
    for (naive_timer *timer; (timer = take_first_chosen(wheel)) != NULL;) {
        call(wheel, timer);
    }
}

static void fire(naive_wheel *wheel, naive_timer *timer) {
    wheel->running = timer;
    const tkw_ticks delay = call(wheel, timer);
    wheel->running = NULL;
    if (delay == TKW_STOP || timer->ended != TKW_END_NONE) {
        end(timer, TKW_END_DONE);
        call(wheel, timer);
    } else {
        schedule(wheel, timer, wheel->now + delay, wheel->now);
    }
}

/* NAIVE_GROUPS stands for the closing. */
static void run_passes(naive_wheel *wheel, uint32_t group) {
    bool any_is_due = true;
    for (uint32_t passes = 0; any_is_due; passes++) {
        naive_intake(wheel);
        any_is_due = false;
        EACH_TIMER(wheel) {
            const bool is_due = timer->place != 0 && timer->ended == TKW_END_NONE &&
                                !timer->is_frozen && timer->ticks == wheel->now &&
                                (group == NAIVE_GROUPS || timer->group == group);
            timer->is_chosen = is_due && passes < NAIVE_MAX_PASSES;
            timer->ticks += is_due && !timer->is_chosen ? 1 : 0;
            any_is_due |= timer->is_chosen;
        }
        for (naive_timer *timer; (timer = take_first_chosen(wheel)) != NULL;) {
            fire(wheel, timer);
        }
    }
}

void naive_tick_begin(naive_wheel *wheel) {
    naive_intake(wheel);
    wheel->now++;
    wheel->is_tick_open = true;
    wheel->next_group = 0;
}

void naive_tick_through(naive_wheel *wheel, uint32_t group) {
    while (wheel->next_group <= group) {
        run_passes(wheel, wheel->next_group++);
    }
}

void naive_tick_end(naive_wheel *wheel) {
    naive_tick_through(wheel, NAIVE_GROUPS);
    wheel->is_tick_open = false;
}

void naive_destroy_timers(naive_wheel *wheel, tkw_fn *fn) {
    EACH_TIMER(wheel) {
        if (fn == NULL || timer->fn == fn) {
            end(timer, TKW_END_DESTROYED);
        }
    }
    naive_intake(wheel);
}
