/* The usual easing curves. Each family is defined by how it eases in, and mirrored for the rest. */
#include <math.h>
#include <tickwheel/action.h>

#define PI 3.14159265358979323846

enum {
    EASES_IN,
    EASES_OUT,
    EASES_BOTH,
    MODES
};

/* A ball that is dropped, and bounces three times, each a quarter as high as the last. */
static double bounce_out(double t) {
    const double x = t * 2.75;
    if (x < 1) {
        return x * x;
    }
    const double peak = x < 2 ? 1.5 : x < 2.5 ? 2.25 : 2.625;
    const double height = x < 2 ? 0.25 : x < 2.5 ? 0.0625 : 0.015625;
    return 1 - height + (x - peak) * (x - peak);
}

static double ease_in(tkw_easing family, double t) {
    const double overshoot = 1.70158; /* a tenth of the distance */
    switch (family) {
    case TKW_EASE_IN_QUAD:
        return t * t;
    case TKW_EASE_IN_CUBIC:
        return t * t * t;
    case TKW_EASE_IN_QUART:
        return t * t * t * t;
    case TKW_EASE_IN_QUINT:
        return t * t * t * t * t;
    case TKW_EASE_IN_SINE:
        return 1 - cos(t * PI / 2);
    case TKW_EASE_IN_EXPO:
        return exp2(10 * t - 10);
    case TKW_EASE_IN_CIRC:
        return 1 - sqrt(1 - t * t);
    case TKW_EASE_IN_BACK:
        return t * t * ((overshoot + 1) * t - overshoot);
    case TKW_EASE_IN_ELASTIC:
        return exp2(10 * t - 10) * cos((10 * t - 10) * 2 * PI / 3);
    default:
        return 1 - bounce_out(1 - t);
    }
}

float tkw_easing_at(tkw_easing easing, float t) {
    if ((unsigned)easing > TKW_EASE_IN_OUT_BOUNCE || isnan(t)) {
        return NAN;
    }
    if (t <= 0 || t >= 1) {
        return t <= 0 ? 0.0F : 1.0F;
    }
    if (easing == TKW_EASE_LINEAR) {
        return t;
    }
    const unsigned mode = ((unsigned)easing - TKW_EASE_IN_QUAD) % MODES;
    const tkw_easing family = (tkw_easing)((unsigned)easing - mode);
    const double x = t;
    if (mode == EASES_BOTH) {
        return (float)(x < 0.5 ? ease_in(family, 2 * x) / 2 : 1 - ease_in(family, 2 - 2 * x) / 2);
    }
    return (float)(mode == EASES_IN ? ease_in(family, x) : 1 - ease_in(family, 1 - x));
}
