/* The operating system's monotonic clocks. */
#ifndef TICKWHEEL_PLATFORM_CLOCK_H
#define TICKWHEEL_PLATFORM_CLOCK_H

#include <stdint.h>

/* Nanoseconds that follow no change of the date, the same on every thread. */
uint64_t tkwi_clock_ns(void);

/* The same, and it goes on while the machine is suspended. Only Linux and macOS have both kinds of
 * clock. Elsewhere these two are one. */
uint64_t tkwi_boot_clock_ns(void);

#endif
