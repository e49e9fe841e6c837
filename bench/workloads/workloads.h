/* A row of the results is one workload. A job is one run of a row, by one contender, at one size.
 */
#ifndef BENCH_WORKLOADS_H
#define BENCH_WORKLOADS_H

#include "contender.h"

enum {
    BENCH_MOST_FIGURES = 8,
    BENCH_HOLD_TICKS = 2048,
    BENCH_MOST_SIZES = 16
};

typedef struct bench_row bench_row;

typedef struct {
    const bench_row *row;
    const bench_contender *contender;
    uint32_t timers;
    uint64_t least_ns; /* a small job repeats its work for this long */
} bench_job;

typedef struct {
    const char *name;
    double value;
} bench_figure;

typedef struct {
    const char *failure; /* NULL if the job did its work */
    uint64_t timed_ns;
    uint64_t operations;
    uint64_t checksum; /* over which timers fired on which ticks */
    uint32_t figure_count;
    bench_figure figures[BENCH_MOST_FIGURES]; /* the first is the row's result */
    uint32_t tick_count;
    uint32_t tick_ns[BENCH_HOLD_TICKS];
} bench_result;

typedef void bench_workload_fn(const bench_job *job, bench_result *result);

struct bench_row {
    const char *name;
    const char *summary;
    bench_workload_fn *run;
    const uint32_t *sizes; /* unless others are asked for */
    uint32_t size_count;
    uint32_t most_scanned; /* the largest size for a contender that scans; 0: any */
    uint32_t producers;
    bool life;
    bool on_threads;
    bool batched;
    bool paced;
    bool ours_only;
    bool exact; /* it gives the same figure every time, so one run is enough */
};

extern const bench_row bench_rows[];
extern const size_t bench_row_count;

bench_workload_fn bench_set, bench_cancel, bench_reset, bench_scoped_set, bench_scope_close;
bench_workload_fn bench_drain, bench_hold, bench_periods, bench_churn, bench_empty_tick,
    bench_burst;
bench_workload_fn bench_producers, bench_life;
bench_workload_fn bench_memory, bench_scoped_memory, bench_empty_memory;

#endif
