/* What the frame loop and actions cost, beside plain timers and polling. */
#include "layers/runner.h"
#include "workloads/trial.h"

enum {
    STARTING_TICKS = 128, /* the starts are spread over these, so that periods are out of phase */
    EMPTY_FRAMES = 4096
};

typedef struct {
    script_kind script;
    uint32_t least_ticks, most_ticks; /* of a wait or an ease */
    uint32_t timed_ticks;
    bool by_tick; /* the figure is for a tick, not for a call or an eased value */
} scene;

typedef struct {
    bench_trial trial;
    const runner_kind *kind;
    runner *runner;
    entity *entities;
    uint32_t count;
} stage;

static const runner_kind *kind_of(bench_variant variant) {
    switch (variant) {
    case BENCH_LOOP_STEPS:
        return &runner_of_steps;
    case BENCH_LOOP_SECONDS:
        return &runner_of_seconds;
    case BENCH_ACTION:
        return &runner_of_actions;
    case BENCH_PAIRED:
        return &runner_of_pairs;
    case BENCH_POLLED_LIST:
        return &runner_of_polled_list;
    case BENCH_POLLED_ARRAY:
        return &runner_of_polled_array;
    default:
        return &runner_of_timers;
    }
}

static void run_ticks(stage *self, uint32_t ticks) {
    for (; ticks > 0; ticks--) {
        self->trial.tally.stamp++;
        self->kind->tick(self->runner);
    }
}

/* Returns the time that the starts took. */
static uint64_t start_all(stage *self, const scene *play) {
    const uint32_t span = play->most_ticks - play->least_ticks + 1;
    for (uint32_t id = 0; id < self->count; id++) {
        const uint32_t ticks = play->least_ticks + bench_uniform(&self->trial, span) - 1;
        self->entities[id] = (entity){.ticks = ticks, .tally = &self->trial.tally};
    }
    const uint32_t share = (self->count / STARTING_TICKS + 2) / 2 * 2; /* even, for the pairs */
    uint64_t took_ns = 0;
    for (uint32_t first = 0; first < self->count; first += share) {
        const uint32_t count = self->count - first < share ? self->count - first : share;
        const uint64_t before_ns = bench_now_ns();
        if (!self->kind->start(self->runner, play->script, self->entities + first, count)) {
            self->trial.result->failure = "refused a call";
        }
        took_ns += bench_now_ns() - before_ns;
        run_ticks(self, 1);
    }
    return took_ns;
}

/* A quadratic ease's value times the square of its ticks is whole, so rounding errors drop out. */
static uint64_t checksum_of(const stage *self) {
    uint64_t checksum = self->trial.tally.checksum;
    for (const entity *own = self->entities; own != self->entities + self->count; own++) {
        const double halves = 2 * (double)own->value * own->ticks * own->ticks;
        checksum = bench_mix(checksum) + ((uint64_t)halves + 1) / 2;
    }
    return checksum;
}

static void time_round(stage *self, const scene *play) {
    const uint64_t calls_before = self->trial.tally.calls;
    bench_start_clock(&self->trial);
    run_ticks(self, play->timed_ticks);
    const uint64_t writes = play->script == EASE_TO_AND_FRO ? self->count : 0;
    const uint64_t work = self->trial.tally.calls - calls_before + writes * play->timed_ticks;
    bench_stop_clock(&self->trial, play->by_tick ? play->timed_ticks : work);
}

static void run_scene(const bench_job *job, bench_result *result, scene play) {
    stage self = {.trial = {.job = job, .result = result},
                  .kind = kind_of(job->contender->variant),
                  .count = job->timers};
    self.runner = self.kind->create(self.count);
    if (self.runner == NULL) {
        result->failure = "could not be created";
        return;
    }
    self.entities = bench_commit(self.count, sizeof *self.entities);
    const uint64_t start_ns = start_all(&self, &play);
    run_ticks(&self, STARTING_TICKS);

    time_round(&self, &play);
    result->checksum = checksum_of(&self);
    /* Waits that must stay far off allow no more rounds. */
    while (play.least_ticks < play.timed_ticks && result->timed_ns < job->least_ns) {
        time_round(&self, &play);
    }
    bench_add_time_each(result);
    bench_add_figure(result, "operations", (double)result->operations);
    if (self.count != 0) {
        bench_add_figure(result, "start_ns", (double)start_ns / self.count);
    }
    self.kind->destroy(self.runner);
    bench_release(self.entities);
}

void bench_repeat(const bench_job *job, bench_result *result) {
    run_scene(job, result, (scene){WAIT_AND_CALL, 30, 120, 512, false});
}

void bench_long_waits(const bench_job *job, bench_result *result) {
    run_scene(job, result, (scene){WAIT_AND_CALL, 1, 4096, 512, true});
}

void bench_waiting(const bench_job *job, bench_result *result) {
    run_scene(job, result, (scene){WAIT_AND_CALL, 100000, 200000, 256, true});
}

void bench_ease(const bench_job *job, bench_result *result) {
    run_scene(job, result, (scene){EASE_TO_AND_FRO, 30, 120, 128, false});
}

void bench_empty_frame(const bench_job *job, bench_result *result) {
    run_scene(job, result, (scene){WAIT_AND_CALL, 1, 1, EMPTY_FRAMES, true});
}
