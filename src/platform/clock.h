/* The operating system's monotonic clock. */
#ifndef TICKWHEEL_PLATFORM_CLOCK_H
#define TICKWHEEL_PLATFORM_CLOCK_H

#include <stdint.h>

/* CLOCK_MONOTONIC in nanoseconds. */
uint64_t tkwi_clock_ns(void);

#endif
