#include "platform/clock.h"

#include <time.h>

static uint64_t read_clock(clockid_t clock) {
    struct timespec now = {0};
    (void)clock_gettime(clock, &now); /* fails only for a bad clock or pointer */
    return (uint64_t)now.tv_sec * UINT64_C(1000000000) + (uint64_t)now.tv_nsec;
}

uint64_t tkwi_clock_ns(void) {
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t tkwi_boot_clock_ns(void) {
    return read_clock(CLOCK_BOOTTIME);
}
