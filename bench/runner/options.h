/* The command line. */
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include "workloads/workloads.h"

enum {
    BENCH_MOST_CONTENDERS = 48,
    BENCH_MOST_ROWS = 64,
    BENCH_USAGE_ERROR = 2
};

typedef struct {
    const bench_contender *contenders[BENCH_MOST_CONTENDERS];
    size_t contender_count;
    const bench_row *rows[BENCH_MOST_ROWS];
    size_t row_count;
    uint32_t sizes[BENCH_MOST_SIZES];
    uint32_t size_count; /* 0: each row's own */
    uint32_t runs;       /* 0: by size and contender */
    bool tiny;
    bool quiet;
    const char *json_path;
} bench_options;

/* Exits after --help, or with a one-line message after a bad option. */
void bench_parse_options(int count, char **arguments, bench_options *options);

#endif
