/* The server's loop: jobs, then a tick, with the measurements around them. */
#ifndef TICKWHEEL_ZONE_RUN_H
#define TICKWHEEL_ZONE_RUN_H

#include "options.h"

typedef struct {
    uint64_t timers_set;
    uint64_t calls;
    uint64_t deaths;
    uint64_t live_timers;
    uint64_t most_live_timers;
    uint64_t engine_bytes; /* resident; 0 where the system does not tell */
    uint64_t tick_p50_ns;
    uint64_t tick_p99_ns;
    uint64_t tick_worst_ns;
    uint64_t jobs_ns;
    uint64_t ticks_ns;
    uint64_t checksum;
} zone_result;

/* Shows its progress on `terminal`, unless that is NULL. False after one line on stderr. */
bool zone_run(const zone_options *options, FILE *terminal, zone_result *out);

#endif
