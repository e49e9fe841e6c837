/* The arithmetic that turns frames' seconds into nanoseconds and steps, with no drift. */
#ifndef TICKWHEEL_LOOP_STEPPER_H
#define TICKWHEEL_LOOP_STEPPER_H

#include <stdbool.h>
#include <stdint.h>

#define TKWI_NS_PER_SECOND 1e9

/* Exactly `steps` steps take `span_ns`: at 60 Hz, 3 take 50,000,000. */
typedef struct {
    uint64_t span_ns;
    uint64_t steps;
    uint64_t gathered; /* toward the next step, in 1/`steps` ns; below `span_ns` */
    double asked;      /* the length in seconds that the fraction stands for */
    double length;     /* the fraction's own, which may differ in its last digits */
} tkwi_stepper;

/* `seconds` is from 1e-6 to 3600. */
tkwi_stepper tkwi_stepper_of(double seconds);

/* `ns` is `seconds`, rounded. If that is one step's length, this undoes any rounding that would
 * make it complete no step, or two. */
uint64_t tkwi_stepper_fit(const tkwi_stepper *stepper, double seconds, uint64_t ns);

/* Adds time, and gives the steps that it completes. */
uint64_t tkwi_stepper_add(tkwi_stepper *stepper, uint64_t ns);

/* The nanoseconds that some steps take, rounded down. */
uint64_t tkwi_stepper_ns(const tkwi_stepper *stepper, uint64_t steps);

double tkwi_stepper_rate(const tkwi_stepper *stepper);
double tkwi_stepper_fraction(const tkwi_stepper *stepper);

double tkwi_seconds_of(uint64_t ns);

/* Whether a frame of so many seconds is meant as one step. */
static inline bool tkwi_stepper_is_one(const tkwi_stepper *stepper, double seconds) {
    return seconds == stepper->asked || seconds == stepper->length;
}

/* Seconds as whole nanoseconds. What rounding leaves goes into `*residue`, and into the next. */
uint64_t tkwi_whole_ns(double seconds, double *residue);

#endif
