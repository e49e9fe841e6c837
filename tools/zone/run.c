#include "run.h"

#include "common/machine.h"
#include "game.h"
#include "pool.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define PROGRESS_INTERVAL_NS UINT64_C(100000000)

static bool fail(const char *what, const char *why) {
    fprintf(stderr, ZONE_PROGRAM ": %s: %s\n", what, why);
    return false;
}

static int compare_times(const void *left, const void *right) {
    const uint64_t a = *(const uint64_t *)left;
    const uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* By nearest rank. */
static uint64_t percentile(const uint64_t *sorted, uint32_t count, uint32_t percent) {
    return sorted[((uint64_t)count * percent + 99) / 100 - 1];
}

/* Takes the engine's counts, and tells whether every call so far was obeyed. */
static tkw_status take_stock(zone_game *game, zone_result *result) {
    tkw_stats stats = {0};
    const tkw_status status = game->engine->get_stats(game->wheel, &stats);
    result->calls = stats.calls;
    result->live_timers = stats.pending;
    if (stats.pending > result->most_live_timers) {
        result->most_live_timers = stats.pending;
    }
    if (game->failure != TKW_OK) {
        return game->failure;
    }
    return stats.refused != 0 ? TKW_INVALID : status;
}

static tkw_status play(zone_game *game, zone_pool *pool, uint32_t ticks, FILE *terminal,
                       uint64_t *tick_times, zone_result *result) {
    /* Everyone arrives before the first tick, as when a server loads a zone. */
    zone_pool_run(pool, game->entity_count, zone_game_play, game);
    tkw_status status = game->engine->sync(game->wheel);
    uint64_t next_progress = 0;
    for (uint32_t tick = 0; tick < ticks && status == TKW_OK; tick++) {
        game->now++;
        const uint64_t started = machine_clock_ns();
        zone_pool_run(pool, game->entity_count, zone_game_play, game);
        const uint64_t joined = machine_clock_ns();
        status = game->engine->tick(game->wheel);
        tick_times[tick] = machine_clock_ns() - joined;
        result->jobs_ns += joined - started;
        result->ticks_ns += tick_times[tick];
        if (status == TKW_OK) {
            status = take_stock(game, result);
        }
        if (terminal != NULL && joined >= next_progress) {
            next_progress = joined + PROGRESS_INTERVAL_NS;
            fprintf(terminal, "\rtick %" PRIu32 " of %" PRIu32 ", %" PRIu64 " live timers\033[K",
                    tick + 1, ticks, result->live_timers);
            fflush(terminal);
        }
    }
    if (terminal != NULL) {
        fputs("\r\033[K", terminal);
    }
    return status;
}

static bool measure(const zone_options *options, zone_game *game, zone_pool *pool, FILE *terminal,
                    uint64_t *tick_times, zone_result *result) {
    memset(tick_times, 0xff, options->ticks * sizeof *tick_times); /* resident before we look */
    const uint64_t resident_before = machine_resident_bytes();
    if (!zone_game_start(game, options->engine, options->think_period, pool)) {
        return fail("cannot make room for the timers", strerror(errno));
    }
    const tkw_status status = play(game, pool, options->ticks, terminal, tick_times, result);
    if (status != TKW_OK) {
        return fail("the engine refused a call", tkw_status_text(status));
    }
    const uint64_t resident_after = machine_resident_bytes();
    result->engine_bytes = resident_after > resident_before ? resident_after - resident_before : 0;
    result->timers_set = game->timers_set;
    result->deaths = game->deaths;
    result->checksum = game->checksum;
    qsort(tick_times, options->ticks, sizeof *tick_times, compare_times);
    result->tick_p50_ns = percentile(tick_times, options->ticks, 50);
    result->tick_p99_ns = percentile(tick_times, options->ticks, 99);
    result->tick_worst_ns = percentile(tick_times, options->ticks, 100);
    return true;
}

bool zone_run(const zone_options *options, FILE *terminal, zone_result *out) {
    *out = (zone_result){0};
    zone_pool *pool = zone_pool_create(options->threads);
    if (pool == NULL) {
        return fail("cannot start the threads", strerror(errno));
    }
    bool finished = false;
    zone_game game;
    uint64_t *tick_times = malloc(options->ticks * sizeof *tick_times);
    if (tick_times != NULL && zone_game_init(&game, options->entities, options->seed)) {
        finished = measure(options, &game, pool, terminal, tick_times, out);
        zone_game_free(&game);
    } else {
        fail("cannot make room for the zone", strerror(errno));
    }
    free(tick_times);
    zone_pool_destroy(pool);
    return finished;
}
