/* A pthread pool that hands out ranges of a loop to whichever worker asks next. */
#ifndef TICKWHEEL_ZONE_POOL_H
#define TICKWHEEL_ZONE_POOL_H

#include <stdint.h>

typedef struct zone_pool zone_pool;

/* Does the items from `first` up to, but not including, `end`. */
typedef void zone_job_fn(void *arg, uint32_t first, uint32_t end);

/* NULL with errno if memory or a thread cannot be had. */
zone_pool *zone_pool_create(uint32_t threads);
void zone_pool_destroy(zone_pool *pool);

/* Returns when the workers have done all the items. */
void zone_pool_run(zone_pool *pool, uint32_t items, zone_job_fn *job, void *arg);

#endif
