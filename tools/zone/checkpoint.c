#include "checkpoint.h"

#include <string.h>

/* The entities hold handles, and a restore makes those good again. So a plain copy serves. */
static void copy_game(zone_game *to, const zone_game *from) {
    memcpy(to->entities, from->entities, from->entity_count * sizeof *from->entities);
    memcpy(to->lives, from->lives, from->entity_count);
    to->deck = from->deck;
    to->now = from->now;
    to->checksum = from->checksum;
    to->calls = from->calls;
    to->most_live_timers = from->most_live_timers;
    to->timers_set = from->timers_set;
    to->deaths = from->deaths;
}

tkw_status zone_checkpoint_init(zone_checkpoint *checkpoint, const zone_game *game) {
    *checkpoint = (zone_checkpoint){.snapshot = tkw_snapshot_create(game->wheel)};
    if (checkpoint->snapshot == NULL ||
        !zone_game_init(&checkpoint->game, game->entity_count, game->seed)) {
        return TKW_FULL;
    }
    return zone_checkpoint_take(checkpoint, game);
}

void zone_checkpoint_free(zone_checkpoint *checkpoint) {
    tkw_snapshot_destroy(checkpoint->snapshot);
    zone_game_free(&checkpoint->game);
}

tkw_status zone_checkpoint_take(zone_checkpoint *checkpoint, const zone_game *game) {
    copy_game(&checkpoint->game, game);
    return tkw_snapshot_take(checkpoint->snapshot);
}

tkw_status zone_checkpoint_restore(const zone_checkpoint *checkpoint, zone_game *game) {
    copy_game(game, &checkpoint->game);
    return tkw_snapshot_restore(checkpoint->snapshot);
}
