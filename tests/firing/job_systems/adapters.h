/* The adapters that docs/firing.md shows. Each is a tkw_parallel_for_fn. */
#ifndef TICKWHEEL_TESTS_FIRING_JOB_SYSTEMS_ADAPTERS_H
#define TICKWHEEL_TESTS_FIRING_JOB_SYSTEMS_ADAPTERS_H

#include <tickwheel/tickwheel.h>

#ifdef __cplusplus
extern "C" {
#endif

void on_openmp(void *arg, tkw_range_fn *run, void *pass, uint32_t count);
void on_tbb(void *arg, tkw_range_fn *run, void *pass, uint32_t count);

/* on_tbb in an arena of four threads, however many cores there are. */
void on_four_tbb_threads(void *arg, tkw_range_fn *run, void *pass, uint32_t count);

#ifdef __cplusplus
}
#endif

#endif
