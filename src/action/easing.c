/* The usual easing curves. Most are defined by how they ease in, and mirrored for the rest.
 *
 * They use only operations that IEEE 754 rounds exactly, so that every platform gives the same
 * bits. The C library's sines and powers differ in their last bits, so polynomials stand in. */
#include <math.h>

#include "action/value.h"
#include "platform/compiler.h"
#include "platform/rounding.h"

TKWI_EXACT_ROUNDING_BEGIN

#define OVERSHOOT 1.70158                    /* makes a back curve pass its end by a tenth */
#define IN_OUT_OVERSHOOT (OVERSHOOT * 1.525) /* the same tenth, from a curve of half the height */

/* Both polynomials interpolate at Chebyshev nodes. Their relative error is below 1e-10, about a
 * thousandth of a float's last bit. Terms are paired, so that they can be worked out together. */

/* sin(x * pi / 2), for -1 <= x <= 1. */
static inline double quarter_sine(double x) {
    const double x2 = x * x;
    const double x4 = x2 * x2;
    const double low = 1.5707963267680662 - 0.6459640955741278 * x2;
    const double middle = 0.07969260368558909 - 0.0046816577073062575 * x2;
    const double high = 0.00016025459026563696 - 3.431789002566147e-06 * x2;
    return x * (low + x4 * (middle + x4 * high));
}

/* 2 to the power of -x, for 0 <= x <= 10. */
static inline double half_to_the(double x) {
    static const double whole_powers[] = {0x1p0,  0x1p-1, 0x1p-2, 0x1p-3, 0x1p-4, 0x1p-5,
                                          0x1p-6, 0x1p-7, 0x1p-8, 0x1p-9, 0x1p-10};
    const int32_t whole = (int32_t)x;
    const double f = x - whole;
    const double f2 = f * f;
    const double low = (0.999999999970266 - 0.6931471767516222 * f) +
                       f2 * (0.2402264267314711 - 0.05550346289453246 * f);
    const double high = (0.009615565944111592 - 0.0013277939078429472 * f) +
                        f2 * (0.00014726223110642293 - 1.0821350487946968e-05 * f);
    return whole_powers[whole] * (low + f2 * f2 * high);
}

static inline double quad(double t) {
    return t * t;
}

static inline double cubic(double t) {
    return t * t * t;
}

static inline double quart(double t) {
    return t * t * t * t;
}

static inline double quint(double t) {
    return t * t * t * t * t;
}

/* 1 - cos(t * pi / 2), in a form that keeps its digits near 0. */
static inline double sine(double t) {
    return 2 * quad(quarter_sine(t / 2));
}

static inline double expo(double t) {
    return half_to_the(10 - 10 * t);
}

static inline double circ(double t) {
    return 1 - sqrt(1 - t * t);
}

static inline double back_by(double t, double overshoot) {
    return t * t * ((overshoot + 1) * t - overshoot);
}

static inline double back(double t) {
    return back_by(t, OVERSHOOT);
}

static inline double in_out_back(double t) {
    return back_by(t, IN_OUT_OVERSHOOT);
}

/* The expo curve, times a cosine that makes so many swings and ends on a crest. */
static inline double elastic_with(double t, double swings) {
    const double swings_left = (1 - t) * swings;
    const double from_crest = fabs(swings_left - (int32_t)(swings_left + 0.5));
    return expo(t) * quarter_sine(1 - 4 * from_crest);
}

static inline double elastic(double t) {
    return elastic_with(t, 10 / 3.0);
}

static inline double in_out_elastic(double t) {
    return elastic_with(t, 10 / 4.5);
}

/* Played backwards, a dropped ball that bounces three times, each a quarter as high as the last. */
static inline double bounce(double t) {
    const double x = (1 - t) * 2.75;
    if (x < 1) {
        return 1 - x * x;
    }
    const double peak = x < 2 ? 1.5 : x < 2.5 ? 2.25 : 2.625;
    const double height = x < 2 ? 0.25 : x < 2.5 ? 0.0625 : 0.015625;
    return 1 - (1 - height + (x - peak) * (x - peak));
}

/* One switch over all the curves costs a single jump. */
#define FAMILY(name, curve, in_out_curve)                                                          \
    case TKW_EASE_IN_##name:                                                                       \
        return curve(x);                                                                           \
    case TKW_EASE_OUT_##name:                                                                      \
        return 1 - curve(1 - x);                                                                   \
    case TKW_EASE_IN_OUT_##name:                                                                   \
        return x < 0.5 ? in_out_curve(2 * x) / 2 : 1 - in_out_curve(2 - 2 * x) / 2

TKWI_INLINE double inside_the_curve(tkw_easing easing, double x) {
    switch (easing) {
        FAMILY(QUAD, quad, quad);
        FAMILY(CUBIC, cubic, cubic);
        FAMILY(QUART, quart, quart);
        FAMILY(QUINT, quint, quint);
        FAMILY(EXPO, expo, expo);
        FAMILY(CIRC, circ, circ);
        FAMILY(BACK, back, in_out_back);
        FAMILY(ELASTIC, elastic, in_out_elastic);
        FAMILY(BOUNCE, bounce, bounce);
    case TKW_EASE_IN_SINE:
        return sine(x);
    case TKW_EASE_OUT_SINE:
        return quarter_sine(x);
    case TKW_EASE_IN_OUT_SINE:
        return quad(quarter_sine(x));
    case TKW_EASE_LINEAR:
        return x;
    default:
        return NAN;
    }
}

static float outside_the_curve(tkw_easing easing, float t) {
    if ((uint32_t)easing > TKW_EASE_IN_OUT_BOUNCE) {
        return NAN;
    }
    return t <= 0 ? 0.0F : t >= 1 ? 1.0F : NAN;
}

float tkw_easing_at(tkw_easing easing, float t) {
    return t > 0 && t < 1 ? (float)inside_the_curve(easing, t) : outside_the_curve(easing, t);
}

double tkwi_easing_at(tkw_easing easing, double t) {
    return inside_the_curve(easing, t);
}

/* It gives the bits that value.c would: the quotient of two floats is the nearest to that of two
 * doubles. */
TKWI_INLINE void write_short_ease(const short_ease *ease, uint32_t calls_left) {
    const float t = (float)(int32_t)(ease->elapsed - calls_left) / (float)(int32_t)ease->ticks;
    const float progress = (float)inside_the_curve((tkw_easing)ease->easing, t);
    *ease->value = (float)(ease->from + ((double)ease->to - ease->from) * progress);
}

void tkwi_write_short_eases(void *const *heads, uint32_t count) {
    for (void *const *const end = heads + count; heads != end; heads++) {
        ease_head *const head = *heads;
        const uint32_t calls_left = head->calls--;
        write_short_ease(&head->first, calls_left);
        if (TKWI_UNLIKELY(head->short_count > 1)) {
            write_short_ease(second_ease_of(head), calls_left);
        }
    }
}

TKWI_EXACT_ROUNDING_END
