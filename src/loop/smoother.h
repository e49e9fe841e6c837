/* Takes the noise out of the frames' times, with no drift.
 *
 * Each frame counts for a steady guess at its length. What the guesses leave over is kept, and a
 * frame makes up only the part of it that passes the tolerance. So noise within the tolerance never
 * shows, and a guess that is a little off is corrected in one direction only. */
#ifndef TICKWHEEL_LOOP_SMOOTHER_H
#define TICKWHEEL_LOOP_SMOOTHER_H

#include <stdint.h>

#define TKWI_MOST_SMOOTHING 1.0
#define TKWI_MOST_AVERAGED 32

/* Times are in seconds. All zero is the start. */
typedef struct {
    double behind;     /* the frames' sum, less what they have counted for */
    double average;    /* of the latest frames that were alike */
    uint32_t averaged; /* how many, up to TKWI_MOST_AVERAGED */
} tkwi_smoother;

/* What a frame of `elapsed` counts for. All three times are above 0. */
double tkwi_smooth(tkwi_smoother *smoother, double elapsed, double step, double tolerance);

#endif
