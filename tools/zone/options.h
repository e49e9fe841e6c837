/* The command line. */
#ifndef TICKWHEEL_ZONE_OPTIONS_H
#define TICKWHEEL_ZONE_OPTIONS_H

#include "engine.h"

#include <stdio.h>

#define ZONE_PROGRAM "tickwheel-zone"
#define ZONE_MAX_TICKS 100000000

typedef struct {
    uint32_t entities;
    uint32_t threads;
    uint32_t ticks;
    uint32_t think_period; /* 0: entities do not think */
    uint32_t rollback;     /* 0: none */
    uint64_t seed;
    const zone_engine *engine;
    const char *load_path; /* or NULL */
    const char *save_path;
    bool has_entities; /* given, and not the default: a loaded file must agree */
    bool has_seed;
} zone_options;

typedef enum {
    ZONE_RUN,
    ZONE_HELP,
    ZONE_VERSION,
    ZONE_BAD_OPTION /* one line that names it has gone to stderr */
} zone_request;

zone_request zone_options_parse(int argc, char *const *argv, zone_options *out);
void zone_options_print_help(FILE *out);

/* Puts text from the command line on stderr, in quotes and on one line. */
void zone_quote(const char *text);

#endif
