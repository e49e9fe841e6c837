#include "run.h"

#include "checkpoint.h"
#include "common/machine.h"
#include "save.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define PROGRESS_INTERVAL_NS UINT64_C(100000000)

typedef struct {
    zone_options options;
    zone_file file; /* with --load */
    zone_game game;
    zone_checkpoint checkpoint; /* with --rollback */
    zone_pool *pool;
    uint64_t calls_counted; /* of the engine's count, which no rollback or load changes */
    uint64_t *tick_times;
    zone_result *result;
} server;

static bool fail(const char *what, const char *why) {
    fprintf(stderr, ZONE_PROGRAM ": %s: %s\n", what, why);
    return false;
}

static bool is_obeyed(tkw_status status) {
    return status == TKW_OK || fail("the engine refused a call", tkw_status_text(status));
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
static tkw_status take_stock(server *self) {
    zone_game *game = &self->game;
    tkw_stats stats = {0};
    const tkw_status status = game->engine->get_stats(game->wheel, &stats);
    game->calls += stats.calls - self->calls_counted;
    self->calls_counted = stats.calls;
    self->result->live_timers = stats.pending;
    if (stats.pending > game->most_live_timers) {
        game->most_live_timers = stats.pending;
    }
    if (game->failure != TKW_OK) {
        return game->failure;
    }
    return stats.refused != 0 ? TKW_INVALID : status;
}

static void run_jobs(server *self) {
    zone_pool_run(self->pool, self->game.entity_count, zone_game_play, &self->game);
}

typedef struct {
    uint64_t jobs_ns;
    uint64_t tick_ns;
} step_times;

static bool step(server *self, step_times *times) {
    self->game.now++;
    const uint64_t started = machine_clock_ns();
    run_jobs(self);
    const uint64_t joined = machine_clock_ns();
    const tkw_status status = self->game.engine->tick(self->game.wheel);
    *times = (step_times){.jobs_ns = joined - started, .tick_ns = machine_clock_ns() - joined};
    return is_obeyed(status) && is_obeyed(take_stock(self));
}

/* Goes back to the checkpoint and replays. Once that is --rollback ticks behind, it is taken again
 * a tick later on each replay, so one checkpoint serves any distance. */
static bool roll_back(server *self) {
    zone_game *game = &self->game;
    const tkw_ticks present = game->now;
    const uint64_t checksum = game->checksum;
    const uint64_t started = machine_clock_ns();
    bool obeyed = is_obeyed(zone_checkpoint_restore(&self->checkpoint, game));
    while (obeyed && game->now < present) {
        step_times unused;
        obeyed = step(self, &unused);
        self->result->replayed_ticks++;
        if (obeyed && game->now + self->options.rollback == present + 1) {
            obeyed = is_obeyed(zone_checkpoint_take(&self->checkpoint, game));
        }
    }
    self->result->rollbacks_ns += machine_clock_ns() - started;
    if (obeyed && game->checksum != checksum) {
        fprintf(stderr, ZONE_PROGRAM ": the replay up to tick %" PRIu64 " made other calls\n",
                present);
        return false;
    }
    return obeyed;
}

static bool play(server *self, FILE *terminal) {
    const zone_options *options = &self->options;
    bool going = options->rollback == 0 ||
                 zone_checkpoint_init(&self->checkpoint, &self->game) == TKW_OK ||
                 fail("cannot make room for a rollback", strerror(ENOMEM));
    uint64_t next_progress = 0;
    for (uint32_t tick = 0; tick < options->ticks && going; tick++) {
        step_times times;
        going = step(self, &times) && (options->rollback == 0 || roll_back(self));
        self->tick_times[tick] = times.tick_ns;
        self->result->jobs_ns += times.jobs_ns;
        self->result->ticks_ns += times.tick_ns;
        if (terminal != NULL && machine_clock_ns() >= next_progress) {
            next_progress = machine_clock_ns() + PROGRESS_INTERVAL_NS;
            fprintf(terminal, "\rtick %" PRIu32 " of %" PRIu32 ", %" PRIu64 " live timers\033[K",
                    tick + 1, options->ticks, self->result->live_timers);
            fflush(terminal);
        }
    }
    if (terminal != NULL) {
        fputs("\r\033[K", terminal);
    }
    zone_checkpoint_free(&self->checkpoint);
    return going;
}

/* Everyone is there before the first tick: from the file, or by arriving. */
static bool populate(server *self) {
    if (self->options.load_path != NULL) {
        return zone_file_load(&self->file, &self->game);
    }
    run_jobs(self);
    return is_obeyed(self->game.engine->sync(self->game.wheel));
}

static bool measure(server *self, FILE *terminal) {
    const zone_options *options = &self->options;
    zone_game *game = &self->game;
    zone_result *result = self->result;
    uint64_t *tick_times = self->tick_times;
    memset(tick_times, 0xff, options->ticks * sizeof *tick_times); /* resident before we look */
    const uint64_t resident_before = machine_resident_bytes();
    if (!zone_game_start(game, options->engine, options->think_period, self->pool)) {
        return fail("cannot make room for the timers", strerror(errno));
    }
    if (!populate(self) || !play(self, terminal)) {
        return false;
    }
    const uint64_t resident_after = machine_resident_bytes();
    result->engine_bytes = resident_after > resident_before ? resident_after - resident_before : 0;
    result->entities = game->entity_count;
    result->seed = game->seed;
    result->last_tick = game->now;
    result->timers_set = game->timers_set;
    result->calls = game->calls;
    result->deaths = game->deaths;
    result->most_live_timers = game->most_live_timers;
    result->checksum = game->checksum;
    qsort(tick_times, options->ticks, sizeof *tick_times, compare_times);
    result->tick_p50_ns = percentile(tick_times, options->ticks, 50);
    result->tick_p99_ns = percentile(tick_times, options->ticks, 99);
    result->tick_worst_ns = percentile(tick_times, options->ticks, 100);
    return true;
}

static bool serve(server *self, FILE *terminal) {
    const zone_options *options = &self->options;
    if ((options->load_path != NULL && !zone_file_read(&self->options, &self->file)) ||
        (options->save_path != NULL && !zone_file_can_write(options->save_path))) {
        return false;
    }
    self->pool = zone_pool_create(options->threads);
    if (self->pool == NULL) {
        return fail("cannot start the threads", strerror(errno));
    }
    self->tick_times = malloc(options->ticks * sizeof *self->tick_times);
    if (self->tick_times == NULL ||
        !zone_game_init(&self->game, options->entities, options->seed)) {
        return fail("cannot make room for the zone", strerror(errno));
    }
    return measure(self, terminal) &&
           (options->save_path == NULL || zone_file_write(options->save_path, &self->game));
}

bool zone_run(const zone_options *options, FILE *terminal, zone_result *out) {
    *out = (zone_result){0};
    server self = {.options = *options, .result = out};
    const bool finished = serve(&self, terminal);
    zone_game_free(&self.game);
    free(self.tick_times);
    free(self.file.bytes);
    if (self.pool != NULL) {
        zone_pool_destroy(self.pool);
    }
    return finished;
}
