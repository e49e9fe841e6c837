/* What hot_reload.c and the game's shared object know of each other. */
#ifndef RELOADED_GAME_H
#define RELOADED_GAME_H

#include <tickwheel/state.h>

/* It is the wheel's `user` and belongs to the host, so it outlives every version of the code. */
typedef struct {
    int32_t health;
    tkw_timer poison;
} hero;

/* The shared object exports one of these, called "game". */
typedef struct {
    tkw_status (*add_names)(tkw_names *names);
    tkw_status (*begin)(tkw_wheel *wheel, hero *player);
} game_code;

#endif
