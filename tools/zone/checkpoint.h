/* A copy of the whole zone to go back to: the wheel's snapshot, and the game's memory as it is. */
#ifndef TICKWHEEL_ZONE_CHECKPOINT_H
#define TICKWHEEL_ZONE_CHECKPOINT_H

#include "game.h"

typedef struct {
    tkw_snapshot *snapshot;
    zone_game game; /* only its entities and what zone_game marks as progress */
} zone_checkpoint;

/* Takes it for the first time. Free it even after a failure. */
tkw_status zone_checkpoint_init(zone_checkpoint *checkpoint, const zone_game *game);
void zone_checkpoint_free(zone_checkpoint *checkpoint);

tkw_status zone_checkpoint_take(zone_checkpoint *checkpoint, const zone_game *game);
tkw_status zone_checkpoint_restore(const zone_checkpoint *checkpoint, zone_game *game);

#endif
