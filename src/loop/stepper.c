#include "loop/stepper.h"

#include <math.h>

#include "platform/rounding.h"

#define MANTISSA_BITS 53

TKWI_EXACT_ROUNDING_BEGIN

/* A double cannot hold a sixtieth, so this finds the fraction that was meant: the first convergent
 * of its continued fraction that differs by rounding noise alone. The terms' product stays under
 * 2^62, so that nothing below overflows. */
tkwi_stepper tkwi_stepper_of(double seconds) {
    const double ns = seconds * TKWI_NS_PER_SECOND;
    int exponent = 0;
    uint64_t numerator = (uint64_t)ldexp(frexp(ns, &exponent), MANTISSA_BITS);
    uint64_t denominator = UINT64_C(1) << (MANTISSA_BITS - exponent);
    tkwi_stepper earlier = {.span_ns = 0, .steps = 1};
    tkwi_stepper best = {.span_ns = 1, .steps = 0};
    while (denominator != 0) {
        const uint64_t term = numerator / denominator;
        const tkwi_stepper next = {.span_ns = term * best.span_ns + earlier.span_ns,
                                   .steps = term * best.steps + earlier.steps};
        if ((double)next.span_ns * (double)next.steps > 0x1p62) {
            break;
        }
        earlier = best;
        best = next;
        if (fabs((double)best.span_ns / (double)best.steps - ns) <= ns * 0x1p-50) {
            break;
        }
        const uint64_t rest = numerator % denominator;
        numerator = denominator;
        denominator = rest;
    }
    /* A step is due in the nanosecond in which it falls, as frame times are rounded either way. */
    best.gathered = best.steps - 1;
    best.asked = seconds;
    best.length = (double)best.span_ns / ((double)best.steps * TKWI_NS_PER_SECOND);
    return best;
}

/* The fewest nanoseconds that complete that many more steps. */
static uint64_t ns_until(const tkwi_stepper *stepper, uint64_t steps) {
    return (steps * stepper->span_ns - stepper->gathered + stepper->steps - 1) / stepper->steps;
}

uint64_t tkwi_stepper_fit(const tkwi_stepper *stepper, double seconds, uint64_t ns) {
    if (!tkwi_stepper_is_one(stepper, seconds)) {
        return ns;
    }
    const uint64_t least = ns_until(stepper, 1);
    const uint64_t most = ns_until(stepper, 2) - 1;
    return ns < least ? least : ns > most ? most : ns;
}

uint64_t tkwi_stepper_add(tkwi_stepper *stepper, uint64_t ns) {
    const uint64_t gathered = stepper->gathered + ns % stepper->span_ns * stepper->steps;
    stepper->gathered = gathered % stepper->span_ns;
    return ns / stepper->span_ns * stepper->steps + gathered / stepper->span_ns;
}

uint64_t tkwi_stepper_ns(const tkwi_stepper *stepper, uint64_t steps) {
    return steps / stepper->steps * stepper->span_ns +
           steps % stepper->steps * stepper->span_ns / stepper->steps;
}

double tkwi_stepper_rate(const tkwi_stepper *stepper) {
    return (double)stepper->steps * TKWI_NS_PER_SECOND / (double)stepper->span_ns;
}

double tkwi_stepper_fraction(const tkwi_stepper *stepper) {
    const uint64_t head_start = stepper->steps - 1;
    if (stepper->gathered <= head_start) {
        return 0;
    }
    return (double)(stepper->gathered - head_start) / (double)stepper->span_ns;
}

double tkwi_seconds_of(uint64_t ns) {
    return (double)ns / TKWI_NS_PER_SECOND;
}

uint64_t tkwi_whole_ns(double seconds, double *residue) {
    const double ns = seconds * TKWI_NS_PER_SECOND;
    const double exact = ns + *residue;
    /* A residue is at least -0.5, so the cast rounds down. */
    const int64_t whole = (int64_t)(exact + 0.5);
    *residue = exact - (double)whole;
    return (uint64_t)whole;
}

TKWI_EXACT_ROUNDING_END
