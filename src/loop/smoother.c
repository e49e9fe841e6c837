#include "loop/smoother.h"

#include <math.h>

#include "platform/rounding.h"

TKWI_EXACT_ROUNDING_BEGIN

static void add_to_average(tkwi_smoother *smoother, double elapsed, double tolerance) {
    const double difference = elapsed - smoother->average;
    if (smoother->averaged == 0 || fabs(difference) > tolerance) {
        smoother->average = elapsed;
        smoother->averaged = 1;
        return;
    }
    smoother->averaged += smoother->averaged < TKWI_MOST_AVERAGED ? 1 : 0;
    const double share = difference / smoother->averaged;
    smoother->average += share;
}

/* A whole number of steps, or a step over a whole number, if the average cannot be told from that.
 * Frames then keep their place among the steps. Noise in when frames are read cancels in their sum,
 * so the average's error shrinks with their number. */
static double guess_length(const tkwi_smoother *smoother, double step, double tolerance) {
    const double average = smoother->average;
    const double steps = average / step;
    const double frames = step / average;
    const double in_step = steps >= 0.75 ? step * floor(steps + 0.5) : step / floor(frames + 0.5);
    const double error = tolerance / smoother->averaged;
    return fabs(in_step - average) <= error ? in_step : average;
}

double tkwi_smooth(tkwi_smoother *smoother, double elapsed, double step, double tolerance) {
    add_to_average(smoother, elapsed, tolerance);
    const double guess = guess_length(smoother, step, tolerance);
    const double left_over = elapsed - guess;
    const double behind = smoother->behind + left_over;
    smoother->behind = fmax(-tolerance, fmin(behind, tolerance));
    const double made_up = behind - smoother->behind;
    return fmax(guess + made_up, 0);
}

TKWI_EXACT_ROUNDING_END
