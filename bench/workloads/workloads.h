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

/* Some rows compare ways to use tickwheel. Their contenders are only names for these variants,
 * and the workload holds the code. */
typedef enum {
    BENCH_PLAIN = 1 << 0,
    BENCH_SCOPED = 1 << 1,
    BENCH_COUNTED = 1 << 2,
    BENCH_NOTIFYING = 1 << 3,
    BENCH_GROUPED = 1 << 4,
    BENCH_HOOKED = 1 << 5,
    BENCH_LOOP_STEPS = 1 << 6,
    BENCH_LOOP_SECONDS = 1 << 7,
    BENCH_ACTION = 1 << 8,
    BENCH_PAIRED = 1 << 9,
    BENCH_POLLED_ARRAY = 1 << 10,
    BENCH_POLLED_LIST = 1 << 11,
    BENCH_FROM_OWNER = 1 << 12,
    BENCH_FROM_WORKER = 1 << 13,
    BENCH_IN_ARRAYS = 1 << 14,
    BENCH_SERIAL = 1 << 15,
    BENCH_PARALLEL = 1 << 16,
    BENCH_UNCUT = 1 << 17,
    BENCH_IN_PARTS = 1 << 18
} bench_variant;

extern const bench_contender bench_variants[];
extern const size_t bench_variant_count;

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
    uint32_t work_ns;  /* in each call */
    uint32_t variants; /* the only contenders that take part; 0: the libraries do */
    bool life;
    bool on_threads;
    bool batched;
    bool paced;
    bool shuffled;
    bool ours_only;
    bool headline; /* it gets more runs where they are cheap */
    bool exact;    /* it gives the same figure every time, so one run is enough */
};

extern const bench_row bench_rows[];
extern const size_t bench_row_count;

bench_workload_fn bench_set, bench_cancel, bench_reset, bench_scoped_set, bench_scope_close;
bench_workload_fn bench_drain, bench_hold, bench_periods, bench_churn, bench_empty_tick,
    bench_burst;
bench_workload_fn bench_producers, bench_life, bench_kinds, bench_arrays, bench_wake_ups;
bench_workload_fn bench_repeat, bench_long_waits, bench_waiting, bench_ease, bench_empty_frame;
bench_workload_fn bench_parallel, bench_budget, bench_state;
bench_workload_fn bench_memory, bench_scoped_memory, bench_empty_memory;

#endif
