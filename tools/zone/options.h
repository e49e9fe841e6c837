/* The command line. */
#ifndef TICKWHEEL_ZONE_OPTIONS_H
#define TICKWHEEL_ZONE_OPTIONS_H

#include "engine.h"

#include <stdio.h>

#define ZONE_PROGRAM "tickwheel-zone"

typedef struct {
    uint32_t entities;
    uint32_t threads;
    uint32_t ticks;
    uint32_t think_period; /* 0: entities do not think */
    uint64_t seed;
    const zone_engine *engine;
} zone_options;

typedef enum {
    ZONE_RUN,
    ZONE_HELP,
    ZONE_VERSION,
    ZONE_BAD_OPTION /* one line that names it has gone to stderr */
} zone_request;

zone_request zone_options_parse(int argc, char *const *argv, zone_options *out);
void zone_options_print_help(FILE *out);

#endif
