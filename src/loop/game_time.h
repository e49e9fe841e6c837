/* What a frame's seconds make of each clock: the pause, the time scale and the cap on steps. */
#ifndef TICKWHEEL_LOOP_GAME_TIME_H
#define TICKWHEEL_LOOP_GAME_TIME_H

#include "loop/state.h"

/* Fixes the new frame's end on each clock, and `info`. */
void tkwi_loop_measure_frame(tkwi_loop *loop, double elapsed);

#endif
