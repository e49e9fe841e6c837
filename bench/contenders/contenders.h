/* The contenders in the tree. An event loop is built only where it is installed. */
#ifndef BENCH_CONTENDERS_H
#define BENCH_CONTENDERS_H

#include "contender.h"

extern const bench_contender bench_tickwheel;
extern const bench_contender bench_batched; /* tickwheel through batches, for `life` alone */
extern const bench_contender bench_wheel;
extern const bench_contender bench_locked_wheel;
extern const bench_contender bench_heap;
extern const bench_contender bench_countdown;
extern const bench_contender bench_vector_countdown;
extern const bench_contender bench_sorted_list;
extern const bench_contender bench_libev;
extern const bench_contender bench_libuv;
extern const bench_contender bench_libevent;

extern const bench_life_engine life_on_tickwheel;
extern const bench_life_engine life_on_batches;
extern const bench_life_engine life_on_wheel;
extern const bench_life_engine life_on_locked_wheel;
extern const bench_life_engine life_on_countdown;

#endif
