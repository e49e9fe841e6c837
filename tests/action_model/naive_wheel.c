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
    const bool is_in_a_call = wheel->running != NULL && !wheel->by_worker && !wheel->is_finishing;
    return is_in_a_call ? wheel->now : later(wheel->now, wheel->clock);
}

static int64_t speed_of(const naive_wheel *wheel, uint32_t scope) {
    const naive_scope *own = &wheel->scopes[scope];
    return scope == 0 ? NAIVE_PARTS
                      : speed_of(wheel, own->parent) * own->rate.numerator / own->rate.denominator;
}

static bool is_held(const naive_wheel *wheel, uint32_t scope) {
    const naive_scope *own = &wheel->scopes[scope];
    return scope != 0 &&
           (own->pauses != 0 || own->rate.numerator == 0 || is_held(wheel, own->parent));
}

bool naive_is_paused(const naive_wheel *wheel, const naive_timer *timer) {
    return timer->is_paused || is_held(wheel, timer->scope);
}

/* ---- Under a rate, a timer counts in parts of its scope's ticks ---- */

static bool has_rate(const naive_timer *timer) {
    return timer->speed != NAIVE_PARTS || timer->overshoot != 0;
}

static int64_t divide_down(int64_t number, int64_t divisor) {
    return number / divisor - (number % divisor < 0 ? 1 : 0);
}

static int64_t parts_left(const naive_timer *timer, tkw_ticks from) {
    return (timer->is_frozen ? (int64_t)timer->ticks * NAIVE_PARTS
                             : (int64_t)(timer->ticks - from) * timer->speed) -
           timer->overshoot;
}

/* Its time goes on passing up to `earliest`, before which it is not due. */
static void schedule_parts(const naive_wheel *wheel, naive_timer *timer, int64_t parts,
                           tkw_ticks from, tkw_ticks earliest) {
    timer->is_frozen = naive_is_paused(wheel, timer);
    const int64_t speed = timer->is_frozen ? NAIVE_PARTS : timer->speed;
    const int64_t least = timer->is_frozen ? 0 : (int64_t)(earliest - from);
    const int64_t needed = -divide_down(-parts, speed);
    const int64_t ticks = needed > least ? needed : least;
    timer->overshoot = ticks * speed - parts;
    timer->ticks = timer->is_frozen ? (tkw_ticks)ticks : reachable(wheel, from + (tkw_ticks)ticks);
}

tkw_ticks naive_ticks_ahead(const naive_wheel *wheel) {
    const int64_t ticks = (int64_t)(later(wheel->horizon, wheel->now) - wheel->now);
    return (tkw_ticks)((ticks * wheel->running->speed + wheel->running->overshoot) / NAIVE_PARTS);
}

int64_t naive_remaining(const naive_wheel *wheel, const naive_timer *timer) {
    return divide_down(parts_left(timer, naive_present(wheel)), NAIVE_PARTS);
}

/* ---- Changes ---- */

static void schedule(naive_wheel *wheel, naive_timer *timer, tkw_ticks due, tkw_ticks present) {
    timer->ticks = reachable(wheel, due);
    timer->was_deferred = timer->ticks == due + 1;
    timer->is_frozen = naive_is_paused(wheel, timer);
    timer->ticks -= timer->is_frozen ? later(present, wheel->now) : 0;
}

static void schedule_with_rate(naive_wheel *wheel, naive_timer *timer, int64_t parts,
                               tkw_ticks present) {
    timer->was_deferred = false;
    schedule_parts(wheel, timer, parts, present, wheel->counts_the_wait ? reachable(wheel, 0) : 0);
}

void naive_bring_forward(naive_wheel *wheel, naive_timer *timer, tkw_ticks ticks) {
    const tkw_ticks present = naive_present(wheel);
    const int64_t parts = parts_left(timer, present) - (int64_t)ticks * NAIVE_PARTS;
    timer->is_chosen = false;
    if (has_rate(timer)) {
        schedule_with_rate(wheel, timer, parts, present);
    } else {
        schedule(wheel, timer, present + (tkw_ticks)(parts / NAIVE_PARTS), present);
    }
}

/* So that nothing is early, a timer slows down or stops from the tick before a clock's. */
static void follow_scope(naive_wheel *wheel, naive_timer *timer, tkw_ticks present) {
    const int64_t speed = speed_of(wheel, timer->scope);
    const bool freezes = naive_is_paused(wheel, timer);
    if (timer->place == 0 || timer->ended != TKW_END_NONE || timer == wheel->running ||
        (timer->is_frozen == freezes && timer->speed == speed)) {
        timer->speed = speed;
        return;
    }
    const bool slows = !timer->is_frozen && (freezes || speed < timer->speed);
    const tkw_ticks from = present > wheel->now ? present - (slows ? 1 : 0) : wheel->now;
    const tkw_ticks earliest = !timer->is_frozen && timer->ticks < from ? timer->ticks : from;
    const int64_t parts = parts_left(timer, from);
    const bool keeps_lateness = has_rate(timer) || speed != NAIVE_PARTS;
    timer->speed = speed;
    schedule_parts(wheel, timer, parts < 0 && !keeps_lateness ? 0 : parts, from,
                   keeps_lateness ? reachable(wheel, earliest) : earliest);
    timer->is_chosen &= !timer->is_frozen && timer->ticks == wheel->now;
}

static void end(naive_timer *timer, tkw_end cause) {
    if (timer->ended == TKW_END_NONE) {
        timer->ended = cause;
        timer->is_chosen = false;
    }
}

static bool is_open(const naive_wheel *wheel, uint32_t scope) {
    return scope == 0 || wheel->scopes[scope].is_open;
}

static void apply_to_scope(naive_wheel *wheel, const naive_command *command) {
    naive_scope *scope = &wheel->scopes[command->target];
    if (command->target == 0 || !is_open(wheel, command->target)) {
        return;
    }
    scope->is_open = command->verb != NAIVE_CLOSE_SCOPE;
    for (uint32_t i = 1; i <= wheel->scope_count; i++) {
        wheel->scopes[i].is_open &= is_open(wheel, wheel->scopes[i].parent);
    }
    scope->pauses += command->verb == NAIVE_PAUSE_SCOPE ? 1 : 0;
    scope->pauses -= command->verb == NAIVE_RESUME_SCOPE && scope->pauses != 0 ? 1 : 0;
    scope->rate = command->verb == NAIVE_RATE_SCOPE ? command->rate : scope->rate;
    EACH_TIMER(wheel) {
        if (!is_open(wheel, timer->scope)) {
            end(timer, TKW_END_SCOPE_CLOSED);
        }
        follow_scope(wheel, timer, command->present);
    }
}

static void apply_set(naive_wheel *wheel, naive_timer *timer, tkw_ticks present) {
    const int64_t delay = (int64_t)(timer->ticks - present);
    timer->place = ++wheel->last_place;
    timer->speed = speed_of(wheel, timer->scope);
    schedule(wheel, timer, timer->ticks, present);
    if (!has_rate(timer)) {
        return;
    }
    /* One that starts frozen has what it would have had left. */
    int64_t parts = delay * NAIVE_PARTS;
    if (timer->is_frozen && timer->speed != 0) {
        const tkw_ticks due = present + (tkw_ticks)-divide_down(-parts, timer->speed);
        const tkw_ticks waited = wheel->counts_the_wait ? 0 : reachable(wheel, due) - due;
        parts += (int64_t)(present + waited - later(present, wheel->now)) * timer->speed;
    }
    schedule_with_rate(wheel, timer, parts, present);
}

static void ask_to_finish(naive_wheel *wheel, naive_timer *timer) {
    if (timer->ended == TKW_END_NONE && !timer->is_asked_to_finish) {
        harness_require(wheel->timer_count < NAIVE_MAX_RECORDS, "room for a notice");
        timer->is_asked_to_finish = true;
        wheel->timers[wheel->timer_count++] =
            (naive_timer){.place = ++wheel->last_place, .ended = TKW_END_DONE, .finishes = timer};
    }
}

static void apply(naive_wheel *wheel, const naive_command *command) {
    naive_timer *timer = &wheel->timers[command->target];
    if (command->verb >= NAIVE_CLOSE_SCOPE) {
        apply_to_scope(wheel, command);
    } else if (command->verb == NAIVE_SET) {
        apply_set(wheel, timer, command->present);
    } else if (command->verb == NAIVE_CANCEL) {
        end(timer, TKW_END_CANCELLED);
    } else if (timer->place != 0 && command->verb == NAIVE_FINISH) {
        ask_to_finish(wheel, timer);
    } else if (timer->place != 0) {
        timer->is_paused = command->verb == NAIVE_PAUSE;
        follow_scope(wheel, timer, command->present);
    }
}

static void send_command(naive_wheel *wheel, naive_command command) {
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
    send_command(wheel, (naive_command){.verb = verb, .target = target});
}

tkw_status naive_set(naive_wheel *wheel, const tkw_spec *spec, naive_timer **out) {
    if (spec->group >= NAIVE_GROUPS) {
        return TKW_RANGE;
    }
    if (!is_open(wheel, (uint32_t)spec->scope.id)) {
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
    send_command(wheel, (naive_command){.verb = NAIVE_RATE_SCOPE, .target = scope, .rate = rate});
}

tkw_scope naive_open_scope(naive_wheel *wheel, const tkw_scope_spec *spec) {
    const uint32_t parent = (uint32_t)spec->parent.id;
    if (!is_open(wheel, parent)) {
        return (tkw_scope){0};
    }
    harness_require(++wheel->scope_count < NAIVE_MAX_RECORDS, "room for a scope");
    wheel->scopes[wheel->scope_count] =
        (naive_scope){.is_open = true, .parent = parent, .rate = spec->rate};
    return (tkw_scope){wheel->scope_count};
}

/* ---- Intakes and ticks ---- */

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

static void fire(naive_wheel *wheel, naive_timer *timer) {
    wheel->running = timer;
    const tkw_ticks delay = call(wheel, timer);
    wheel->running = NULL;
    wheel->is_finishing = false;
    if (delay == TKW_STOP || timer->ended != TKW_END_NONE) {
        end(timer, TKW_END_DONE);
        call(wheel, timer);
    } else if (has_rate(timer)) {
        const int64_t parts = (int64_t)delay * NAIVE_PARTS - timer->overshoot;
        schedule_parts(wheel, timer, parts, wheel->now, wheel->now);
        wheel->has_made_up |= !timer->is_frozen && timer->ticks == wheel->now;
    } else {
        schedule(wheel, timer, wheel->now + delay, wheel->now);
    }
}

void naive_intake(naive_wheel *wheel) {
    apply_batches(wheel);
    EACH_TIMER(wheel) {
        timer->is_chosen = timer->ended != TKW_END_NONE && !timer->is_told && timer->place != 0;
    }
    for (naive_timer *timer; (timer = take_first_chosen(wheel)) != NULL;) {
        naive_timer *const finished = timer->finishes;
        timer->is_told = true;
        if (finished == NULL) {
            call(wheel, timer);
        } else if (finished->ended == TKW_END_NONE) {
            finished->before_finish(finished->arg);
            wheel->is_finishing = true;
            fire(wheel, finished);
        }
    }
}

/* NAIVE_GROUPS stands for the closing. */
static void run_passes(naive_wheel *wheel, uint32_t group) {
    bool any_is_due = true;
    for (uint32_t passes = 0; any_is_due;) {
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
        passes += wheel->has_made_up ? 0 : 1;
        wheel->has_made_up = false;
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
