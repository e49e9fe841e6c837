/* Runs and times the game in life/: on each tick its jobs act, and then its timers fire. */
#include "workloads/crew.h"
#include "workloads/trial.h"

enum {
    WARM_UP_TICKS = 1024,
    ROUND_TICKS = 512 /* a whole number of the classic wheel's cascades */
};

typedef struct {
    _Alignas(128) bench_tally tally;
    _Alignas(128) const bench_life_engine *engine;
    life_world *world;
    uint32_t entities;
    uint32_t jobs;
    bench_crew *crew; /* NULL on one thread */
} game;

typedef struct {
    uint64_t ns;
    uint64_t tick_ns;
    uint64_t operations;
} totals;

static uint32_t run_job(void *arg, uint32_t job) {
    const game *const self = arg;
    const uint32_t first = job * BENCH_JOB_ENTITIES;
    const uint32_t end = job + 1 < self->jobs ? first + BENCH_JOB_ENTITIES : self->entities;
    return self->engine->act(self->world, first, end);
}

static void play(game *self, uint32_t ticks, bool timing_ticks, totals *sum) {
    const uint64_t calls_before = self->tally.calls;
    const uint64_t start_ns = bench_now_ns();
    for (; ticks > 0; ticks--) {
        self->tally.stamp += UINT64_C(1) << 32;
        if (self->crew != NULL) {
            sum->operations += bench_crew_run(self->crew);
        } else {
            for (uint32_t job = 0; job < self->jobs; job++) {
                sum->operations += run_job(self, job);
            }
        }
        const uint64_t before_ns = timing_ticks ? bench_now_ns() : 0;
        self->engine->tick(self->world);
        sum->tick_ns += timing_ticks ? bench_now_ns() - before_ns : 0;
    }
    sum->ns += bench_now_ns() - start_ns;
    sum->operations += self->tally.calls - calls_before;
}

static void measure(game *self, const bench_job *job, bench_result *result) {
    totals whole = {0};
    play(self, WARM_UP_TICKS, false, &whole);

    /* Reading the clock would weigh on a small game's ticks, so those are timed in other rounds. */
    const bool at_once = self->entities >= BENCH_LEAST_TIMED_BY_TICK;
    whole = (totals){0};
    bench_toggle_profile();
    play(self, ROUND_TICKS, at_once, &whole);
    bench_toggle_profile();
    result->checksum = self->engine->checksum(self->world);
    while (whole.ns < 2 * job->least_ns) {
        play(self, ROUND_TICKS, at_once, &whole);
    }
    result->timed_ns = whole.ns;
    bench_add_figure(result, "ns", (double)whole.ns / (double)whole.operations);
    bench_add_figure(result, "operations", (double)whole.operations);

    if (job->contender->role == BENCH_OURS && self->engine->on_threads) {
        totals split = at_once ? whole : (totals){0};
        while (split.ns <= job->least_ns) {
            play(self, ROUND_TICKS, true, &split);
        }
        bench_add_figure(result, "serial_ns", (double)split.tick_ns / (double)split.operations);
    }
}

void bench_life(const bench_job *job, bench_result *result) {
    game self = {.engine = job->contender->life,
                 .entities = job->timers,
                 .jobs = (job->timers + BENCH_JOB_ENTITIES - 1) / BENCH_JOB_ENTITIES};
    self.world = self.engine->create(self.entities, &self.tally);
    if (self.world == NULL) {
        result->failure = "could not be created";
        return;
    }
    _Alignas(128) bench_crew crew;
    if (!job->row->on_threads) {
        measure(&self, job, result);
    } else if (bench_crew_start(&crew, run_job, &self, self.jobs)) {
        self.crew = &crew;
        measure(&self, job, result);
        bench_crew_stop(&crew);
    } else {
        result->failure = "could not start its threads";
    }
    self.engine->destroy(self.world);
}
