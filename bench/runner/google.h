/* The bridge to Google Benchmark, which has no C API. */
#ifndef BENCH_GOOGLE_H
#define BENCH_GOOGLE_H

#ifdef __cplusplus
extern "C" {
#endif

#include "workloads/workloads.h"

typedef void bench_run_fn(void *arg, const bench_job *job, bench_result *result);

/* Runs the jobs in order, each through `run`. Writes the results to `json_path`, unless NULL. */
void bench_google_run(const bench_job *jobs, size_t count, bench_run_fn *run, void *arg,
                      const char *json_path);

#ifdef __cplusplus
}
#endif

#endif
