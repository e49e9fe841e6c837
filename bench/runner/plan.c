#include "runner/plan.h"

enum {
    USUAL_RUNS = 3,
    MOST_RUNS = 5,
    LARGE_SIZE = 1000000,
    TINY_SIZE = 500,
    LEAST_NS = 20000000
};

static bool can_run(const bench_row *row, const bench_contender *contender) {
    if (row->variants != 0) {
        return (row->variants & contender->variant) != 0;
    }
    if (row->life) {
        const bench_life_engine *const engine = contender->life;
        return engine != NULL && (row->on_threads ? engine->on_threads : engine->alone);
    }
    return contender->create != NULL && (row->producers == 0 || contender->set_batch != NULL) &&
           (!row->ours_only || contender->role == BENCH_OURS);
}

static bool takes_part(const bench_job *job) {
    const bench_row *const row = job->row;
    const bench_contender *const contender = job->contender;
    const bool too_many =
        (contender->most_timers != 0 && job->timers > contender->most_timers) ||
        (contender->scans && row->most_scanned != 0 && job->timers > row->most_scanned);
    return !too_many && (job->timers != 0 || row->sizes[0] == 0) && can_run(row, contender);
}

static uint32_t runs_of(const bench_options *options, const bench_job *job) {
    if (job->row->exact) {
        return 1;
    }
    if (options->runs != 0) {
        return options->runs;
    }
    if (options->tiny) {
        return 1;
    }
    const bench_row *const row = job->row;
    /* A thread-safe rival is the yardstick only where there are threads. */
    const bool aside = job->contender->role == BENCH_RIVAL && job->contender->set_batch != NULL &&
                       row->producers == 0 && !row->on_threads;
    if (job->contender->slow || aside || job->timers > LARGE_SIZE ||
        (row->on_threads && job->timers == LARGE_SIZE)) {
        return 1;
    }
    return row->headline && job->timers < LARGE_SIZE ? MOST_RUNS : USUAL_RUNS;
}

static size_t plan_contest(const bench_options *options, bench_job job, bench_job *jobs,
                           size_t count) {
    const uint32_t most_runs = options->runs != 0 ? options->runs : MOST_RUNS;
    for (uint32_t run = 0; run < most_runs; run++) {
        for (size_t i = 0; i < options->contender_count; i++) {
            job.contender = options->contenders[i];
            if (takes_part(&job) && run < runs_of(options, &job)) {
                if (jobs != NULL) {
                    jobs[count] = job;
                }
                count++;
            }
        }
    }
    return count;
}

size_t bench_plan(const bench_options *options, bench_job *jobs) {
    static const uint32_t tiny_size = TINY_SIZE;
    size_t count = 0;
    for (size_t i = 0; i < options->row_count; i++) {
        const bench_row *const row = options->rows[i];
        const uint32_t *sizes = row->sizes;
        uint32_t size_count = row->size_count;
        const bool has_timers = sizes[size_count - 1] != 0;
        if (has_timers && options->size_count != 0) {
            sizes = options->sizes;
            size_count = options->size_count;
        } else if (has_timers && options->tiny) {
            sizes = &tiny_size;
            size_count = 1;
        }
        for (uint32_t size = 0; size < size_count; size++) {
            const bench_job job = {
                .row = row, .timers = sizes[size], .least_ns = options->tiny ? 0 : LEAST_NS};
            count = plan_contest(options, job, jobs, count);
        }
    }
    return count;
}
