/* The zone's file: the wheel's save, with the game's own data as its appendix. A call that answers
 * false has put one line on stderr. */
#ifndef TICKWHEEL_ZONE_SAVE_H
#define TICKWHEEL_ZONE_SAVE_H

#include "common/appendix.h"
#include "game.h"
#include "options.h"

typedef struct {
    const char *path;
    unsigned char *bytes; /* the caller frees them, after a failure too */
    appendix_parts parts;
} zone_file;

/* Reads the options' `load_path`, and gives them its entities, seed and thinking. */
bool zone_file_read(zone_options *options, zone_file *file);

/* Into a game that was started with those options. */
bool zone_file_load(const zone_file *file, zone_game *game);

/* Tries the path without changing it, so that a long run is not made in vain. */
bool zone_file_can_write(const char *path);

bool zone_file_write(const char *path, const zone_game *game);

#endif
