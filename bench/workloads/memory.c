/* Resident memory, as the kernel counts it. */
#include "workloads/trial.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHECKED_TICKS = 256
};

/* smaps_rollup walks the page tables. The counters in statm lag by whole batches of pages. */
static double resident_bytes(bench_result *result) {
    static const char field[] = "Anonymous:";
    FILE *const file = fopen("/proc/self/smaps_rollup", "r");
    double bytes = 0;
    if (file != NULL) {
        char line[256];
        while (fgets(line, sizeof line, file) != NULL) {
            if (strncmp(line, field, strlen(field)) == 0) {
                bytes = 1024 * strtod(line + strlen(field), NULL);
            }
        }
        (void)fclose(file);
    }
    if (bytes == 0) {
        result->failure = "could not read /proc/self/smaps_rollup";
    }
    return bytes;
}

/* Free memory that malloc keeps would hide a library's growth, or be counted as its own. */
static double weigh(bench_result *result) {
#ifdef __GLIBC__
    (void)malloc_trim(0);
#endif
    return resident_bytes(result);
}

static void weigh_timers(const bench_job *job, bench_result *result, uint32_t scopes) {
    bench_trial trial;
    const bench_setup setup = {.timers = job->timers, .scopes = scopes, .weighing = true};
    if (!bench_open(&trial, job, setup, result)) {
        return;
    }
    const double empty = weigh(result);
    for (uint32_t scope = 0; scope < scopes; scope++) {
        job->contender->open_scope(trial.timers, scope);
    }
    const double with_scopes = weigh(result);
    for (uint32_t id = 0; id < job->timers; id++) {
        const uint32_t delay = bench_uniform(&trial, BENCH_DRAIN_SPAN);
        if (scopes != 0) {
            job->contender->set_in_scope(trial.timers, id, delay, id / BENCH_SCOPE_TIMERS);
        } else {
            job->contender->set(trial.timers, id, delay);
        }
    }
    bench_tick(&trial, CHECKED_TICKS);
    bench_add_figure(result, "bytes", (weigh(result) - with_scopes) / job->timers);
    if (scopes != 0) {
        bench_add_figure(result, "scope_bytes", (with_scopes - empty) / scopes);
    }
    bench_take_checksum(&trial);
    bench_close(&trial);
}

void bench_memory(const bench_job *job, bench_result *result) {
    weigh_timers(job, result, 0);
}

void bench_scoped_memory(const bench_job *job, bench_result *result) {
    weigh_timers(job, result, bench_scopes_for(job->timers));
}

void bench_empty_memory(const bench_job *job, bench_result *result) {
    bench_trial trial;
    const double before = weigh(result);
    if (bench_open(&trial, job, (bench_setup){.weighing = true}, result)) {
        bench_tick(&trial, 1);
        bench_add_figure(result, "bytes", weigh(result) - before);
        bench_close(&trial);
    }
}
