#include "runner/plan.h"

enum {
    USUAL_RUNS = 5,
    FEWER_RUNS = 3,
    HEADLINE_SIZE = 1000000,
    TINY_SIZE = 500,
    LEAST_NS = 20000000
};

static bool takes_part(const bench_job *job) {
    const bench_row *const row = job->row;
    const bench_contender *const contender = job->contender;
    const bool too_many =
        (contender->most_timers != 0 && job->timers > contender->most_timers) ||
        (contender->scans && row->most_scanned != 0 && job->timers > row->most_scanned);
    if (row->life) {
        const bench_life_engine *const engine = contender->life;
        return !too_many && job->timers != 0 && engine != NULL &&
               (row->on_threads ? engine->on_threads : engine->alone);
    }
    return !too_many && contender->create != NULL && (job->timers != 0 || row->sizes[0] == 0) &&
           (row->producers == 0 || contender->set_batch != NULL) &&
           (!row->ours_only || contender->role == BENCH_OURS);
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
    if (job->timers > HEADLINE_SIZE) {
        return job->contender->role == BENCH_OURS ? FEWER_RUNS : 1;
    }
    if (!job->contender->slow) {
        return USUAL_RUNS;
    }
    /* One run's worst tick is mostly noise, so hold keeps its runs. */
    return job->timers == HEADLINE_SIZE && job->row->run != bench_hold ? 1 : FEWER_RUNS;
}

static size_t plan_contest(const bench_options *options, bench_job job, bench_job *jobs,
                           size_t count) {
    const uint32_t most_runs = options->runs != 0 ? options->runs : USUAL_RUNS;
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
