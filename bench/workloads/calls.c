/* The cost of one call: set, cancel, reset, and their scoped forms.
 *
 * A round makes the call on every timer and then ticks once, so that work put off to the next
 * tick is timed too. After the first round the wheel runs on, untimed, for the checksum. */
#include "workloads/trial.h"

enum {
    ROUND_TICKS = 2, /* delays are longer than this, so nothing fires within a round */
    SPARED = 16,     /* one in so many is not cancelled, and shows in the checksum */
    LEAST_CHECKED_TICKS = 256,
    CHECK_BUDGET = 1 << 24 /* ticks times timers, which is what a scanning contender pays */
};

typedef struct {
    bench_trial trial;
    uint32_t count;
    uint32_t scopes; /* 0 in the rows without them */
    uint32_t *delays;
    uint32_t *order;
} round_state;

typedef void round_fn(round_state *round);

static bool has_own_scopes(const round_state *round) {
    return round->scopes != 0 && round->trial.contender->open_scope != NULL;
}

static void set_all(round_state *round) {
    const bench_contender *const contender = round->trial.contender;
    bench_timers *const timers = round->trial.timers;
    const uint32_t *const delays = round->delays;
    const uint32_t count = round->count;
    if (has_own_scopes(round)) {
        for (uint32_t id = 0; id < count; id++) {
            if (id % BENCH_SCOPE_TIMERS == 0) {
                contender->open_scope(timers, id / BENCH_SCOPE_TIMERS);
            }
            contender->set_in_scope(timers, id, delays[id], id / BENCH_SCOPE_TIMERS);
        }
    } else {
        bench_set_fn *const set = contender->set;
        for (uint32_t id = 0; id < count; id++) {
            set(timers, id, delays[id]);
        }
    }
    bench_tick(&round->trial, 1);
}

/* Returns how many timers the scope had. */
static uint32_t close_scope(round_state *round, uint32_t scope) {
    const uint32_t first = scope * BENCH_SCOPE_TIMERS;
    const uint32_t left = round->count - first;
    const uint32_t members = left < BENCH_SCOPE_TIMERS ? left : BENCH_SCOPE_TIMERS;
    if (has_own_scopes(round)) {
        round->trial.contender->close_scope(round->trial.timers, scope);
    } else {
        for (uint32_t id = first; id < first + members; id++) {
            round->trial.contender->cancel(round->trial.timers, id);
        }
    }
    return members;
}

static void clear(round_state *round) {
    for (uint32_t scope = 0; scope < bench_scopes_for(round->count); scope++) {
        (void)close_scope(round, scope);
    }
    bench_tick(&round->trial, 1);
}

static void time_sets(round_state *round) {
    bench_start_clock(&round->trial);
    set_all(round);
    bench_stop_clock(&round->trial, round->count);
}

static void time_cancels(round_state *round) {
    bench_trial *const trial = &round->trial;
    void (*const cancel)(bench_timers *, uint32_t) = trial->contender->cancel;
    bench_timers *const timers = trial->timers;
    const uint32_t *const order = round->order;
    const uint32_t cancels = round->count - round->count / SPARED;
    bench_shuffle(trial, round->order, round->count);
    set_all(round);

    bench_start_clock(trial);
    for (uint32_t i = 0; i < cancels; i++) {
        cancel(timers, order[i]);
    }
    bench_tick(trial, 1);
    bench_stop_clock(trial, cancels);
}

static void time_resets(round_state *round) {
    bench_trial *const trial = &round->trial;
    const uint32_t count = round->count;
    const uint32_t *const order = round->order;
    uint32_t *const later = bench_numbers(count);
    bench_shuffle(trial, round->order, count);
    for (uint32_t i = 0; i < count; i++) {
        later[i] = round->delays[order[i]] + bench_uniform(trial, BENCH_DRAIN_SPAN);
    }
    set_all(round);

    bench_set_fn *const reset = trial->contender->reset;
    bench_timers *const timers = trial->timers;
    bench_start_clock(trial);
    for (uint32_t i = 0; i < count; i++) {
        reset(timers, order[i], later[i]);
    }
    bench_tick(trial, 1);
    bench_stop_clock(trial, count);
    bench_release(later);
}

static void time_closes(round_state *round) {
    bench_shuffle(&round->trial, round->order, round->scopes);
    set_all(round);

    uint64_t ended = 0;
    bench_start_clock(&round->trial);
    for (uint32_t i = round->scopes / SPARED; i < round->scopes; i++) {
        ended += close_scope(round, round->order[i]);
    }
    bench_tick(&round->trial, 1);
    bench_stop_clock(&round->trial, ended);
}

static void play(round_state *round, round_fn *timed_part) {
    for (uint32_t id = 0; id < round->count; id++) {
        round->delays[id] = ROUND_TICKS + bench_uniform(&round->trial, BENCH_DRAIN_SPAN);
    }
    timed_part(round);
}

/* A small wheel runs to its end. A large one has thousands of timers in its first ticks. */
static uint32_t ticks_to_check(uint32_t timers) {
    const uint32_t affordable = LEAST_CHECKED_TICKS + CHECK_BUDGET / (timers + 1);
    const uint32_t all = 2 * BENCH_DRAIN_SPAN + ROUND_TICKS;
    return affordable < all ? affordable : all;
}

static void run_rounds(const bench_job *job, bench_result *result, round_fn *timed_part,
                       uint32_t scopes) {
    round_state round = {.count = job->timers, .scopes = scopes};
    const bench_setup setup = {.timers = job->timers, .scopes = scopes, .cancels = true};
    if (!bench_open(&round.trial, job, setup, result)) {
        return;
    }
    round.delays = bench_numbers(round.count);
    round.order = bench_numbers(round.count);

    play(&round, timed_part);
    bench_tick(&round.trial, ticks_to_check(round.count));
    bench_take_checksum(&round.trial);
    while (bench_wants_more(&round.trial)) {
        clear(&round);
        play(&round, timed_part);
    }

    bench_release(round.delays);
    bench_release(round.order);
    bench_finish(&round.trial);
}

void bench_set(const bench_job *job, bench_result *result) {
    run_rounds(job, result, time_sets, 0);
}

void bench_cancel(const bench_job *job, bench_result *result) {
    run_rounds(job, result, time_cancels, 0);
}

void bench_reset(const bench_job *job, bench_result *result) {
    run_rounds(job, result, time_resets, 0);
}

void bench_scoped_set(const bench_job *job, bench_result *result) {
    run_rounds(job, result, time_sets, bench_scopes_for(job->timers));
}

void bench_scope_close(const bench_job *job, bench_result *result) {
    run_rounds(job, result, time_closes, bench_scopes_for(job->timers));
}
