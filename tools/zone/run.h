/* The server's loop: jobs, then a tick, with the measurements around them. */
#ifndef TICKWHEEL_ZONE_RUN_H
#define TICKWHEEL_ZONE_RUN_H

#include "options.h"

typedef struct {
    uint32_t entities; /* these two are the options', or the loaded file's */
    uint64_t seed;
    tkw_ticks last_tick;
    uint64_t replayed_ticks;
    /* These count from the zone's first tick, whichever run made it, and leave replays out. */
    uint64_t timers_set;
    uint64_t calls;
    uint64_t deaths;
    uint64_t live_timers;
    uint64_t most_live_timers;
    uint64_t checksum;
    /* These are of this run. */
    uint64_t engine_bytes; /* resident; 0 where the system does not tell */
    uint64_t tick_p50_ns;
    uint64_t tick_p99_ns;
    uint64_t tick_worst_ns;
    uint64_t jobs_ns;
    uint64_t ticks_ns;
    uint64_t rollbacks_ns; /* restores, replays and takes */
} zone_result;

/* Shows its progress on `terminal`, unless that is NULL. False after one line on stderr. */
bool zone_run(const zone_options *options, FILE *terminal, zone_result *out);

#endif
