/* tickwheel-zone: a small game-server zone on tickwheel's public API. The rules are in game.c. */
#include "common/machine.h"
#include "run.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXIT_BAD_OPTION = 2
};

static void print_report(const zone_options *options, const zone_result *result) {
    printf("engine: %s, entities: %" PRIu32 ", threads: %" PRIu32 ", ticks: %" PRIu32
           ", seed: %" PRIu64 "\n",
           options->engine->name, result->entities, options->threads, options->ticks, result->seed);
    if (options->load_path != NULL) {
        printf("loaded:        tick %" PRIu64 ", and ran to tick %" PRIu64 "\n",
               result->last_tick - options->ticks, result->last_tick);
    }
    if (options->save_path != NULL) {
        printf("saved:         tick %" PRIu64 "\n", result->last_tick);
    }
    printf("timers set:    %" PRIu64 "\n", result->timers_set);
    printf("timers fired:  %" PRIu64 " calls, repeats included\n", result->calls);
    printf("live timers:   %" PRIu64 " (%" PRIu64 " at most)\n", result->live_timers,
           result->most_live_timers);
    printf("deaths:        %" PRIu64 "\n", result->deaths);
    if (result->engine_bytes != 0) {
        printf("bytes a timer: %.1f resident, the entities' scopes and the queues included\n",
               (double)result->engine_bytes / (double)result->most_live_timers);
    } else {
        printf("bytes a timer: too few to measure, or the system does not tell\n");
    }
    printf("tick time:     p50 %.3f ms, p99 %.3f ms, worst %.3f ms\n",
           (double)result->tick_p50_ns / 1e6, (double)result->tick_p99_ns / 1e6,
           (double)result->tick_worst_ns / 1e6);
    printf("in all:        %.2f s in ticks, %.2f s in jobs\n", (double)result->ticks_ns / 1e9,
           (double)result->jobs_ns / 1e9);
    if (options->rollback != 0) {
        printf("rollbacks:     %.2f s more, with %" PRIu64 " ticks played again\n",
               (double)result->rollbacks_ns / 1e9, result->replayed_ticks);
    }
    printf("checksum: %016" PRIx64 "\n", result->checksum);
}

int main(int argc, char **argv) {
    zone_options options;
    zone_result result;
    switch (zone_options_parse(argc, argv, &options)) {
    case ZONE_BAD_OPTION:
        return EXIT_BAD_OPTION;
    case ZONE_HELP:
        zone_options_print_help(stdout);
        break;
    case ZONE_VERSION:
        printf(ZONE_PROGRAM " %s\n", tkw_version());
        break;
    case ZONE_RUN:
        if (!zone_run(&options, machine_is_terminal(stderr) ? stderr : NULL, &result)) {
            return EXIT_FAILURE;
        }
        print_report(&options, &result);
        break;
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, ZONE_PROGRAM ": cannot write the output: %s\n", strerror(errno));
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
