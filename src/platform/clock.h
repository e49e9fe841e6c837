/* The operating system's monotonic clocks. */
#ifndef TICKWHEEL_PLATFORM_CLOCK_H
#define TICKWHEEL_PLATFORM_CLOCK_H

#include <stdint.h>

/* CLOCK_MONOTONIC in nanoseconds. */
uint64_t tkwi_clock_ns(void);

/* CLOCK_BOOTTIME, which goes on while the machine is suspended. */
uint64_t tkwi_boot_clock_ns(void);

#endif
