/* Which jobs run, and in what order. */
#ifndef BENCH_PLAN_H
#define BENCH_PLAN_H

#include "runner/options.h"

/* Returns how many jobs there are, and writes them unless `jobs` is NULL. Those of one row and
 * size stand together, with the contenders taking turns so that a drifting machine is fair. */
size_t bench_plan(const bench_options *options, bench_job *jobs);

#endif
