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

bool naive_is_paused(const naive_wheel *wheel, const naive_timer *timer) {
    return timer->is_paused || wheel->scopes[timer->scope].pauses != 0;
}

int64_t naive_remaining(const naive_wheel *wheel, const naive_timer *timer) {
    return (int64_t)timer->ticks - (timer->is_frozen ? 0 : (int64_t)naive_present(wheel));
}

static void schedule(naive_wheel *wheel, naive_timer *timer, tkw_ticks due, tkw_ticks present) {
    timer->ticks = reachable(wheel, due);
    timer->was_deferred = timer->ticks == due + 1;
    timer->is_frozen = naive_is_paused(wheel, timer);
    timer->ticks -= timer->is_frozen ? later(present, wheel->now) : 0;
}

void naive_retime(naive_wheel *wheel, naive_timer *timer, tkw_ticks delay) {
    schedule(wheel, timer, naive_present(wheel) + delay, naive_present(wheel));
}

static void freeze_or_thaw(naive_wheel *wheel, naive_timer *timer, tkw_ticks present) {
    if (timer->place == 0 || timer->ended != TKW_END_NONE || timer == wheel->running ||
        timer->is_frozen == naive_is_paused(wheel, timer)) {
        return;
    }
    if (timer->is_frozen) {
        timer->ticks = reachable(wheel, later(present, wheel->now) + timer->ticks);
    } else {
        const tkw_ticks from = present > wheel->now ? present - 1 : wheel->now;
        timer->ticks = later(timer->ticks, from) - from;
    }
    timer->is_frozen = !timer->is_frozen;
    timer->is_chosen = false;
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
    scope->is_open = command->verb != NAIVE_CLOSE_SCOPE;
    scope->pauses += command->verb == NAIVE_PAUSE_SCOPE ? 1 : 0;
    scope->pauses -= command->verb == NAIVE_RESUME_SCOPE && scope->pauses != 0 ? 1 : 0;
    EACH_TIMER(wheel) {
        if (timer->scope == command->target && !scope->is_open) {
            end(timer, TKW_END_SCOPE_CLOSED);
        }
        freeze_or_thaw(wheel, timer, command->present);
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
        freeze_or_thaw(wheel, timer, command->present);
    }
}

static void apply_or_record(naive_wheel *wheel, naive_verb verb, uint32_t target) {
    const naive_command command = {verb, target, naive_present(wheel), wheel->batch, 0};
    if (wheel->batch == 0) {
        apply(wheel, &command);
        return;
    }
    harness_require(wheel->command_count < NAIVE_MAX_RECORDS, "room for a command");
    wheel->commands[wheel->command_count++] = command;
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

tkw_scope naive_open_scope(naive_wheel *wheel) {
    harness_require(++wheel->scope_count < NAIVE_MAX_RECORDS, "room for a scope");
    wheel->scopes[wheel->scope_count].is_open = true;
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
