#include "platform/clock.h"

#include "platform/system.h"

#ifdef TKWI_WINDOWS

#include "platform/win32.h"

uint64_t tkwi_clock_ns(void) {
    LARGE_INTEGER count;
    LARGE_INTEGER frequency;
    (void)QueryPerformanceCounter(&count); /* neither of these can fail */
    (void)QueryPerformanceFrequency(&frequency);
    const uint64_t counted = (uint64_t)count.QuadPart;
    const uint64_t per_second = (uint64_t)frequency.QuadPart;
    return counted / per_second * UINT64_C(1000000000) +
           counted % per_second * UINT64_C(1000000000) / per_second;
}

uint64_t tkwi_boot_clock_ns(void) {
    return tkwi_clock_ns();
}

#else

#include <time.h>

#if defined(TKWI_LINUX)
#define AWAKE_CLOCK CLOCK_MONOTONIC
#define BOOT_CLOCK CLOCK_BOOTTIME
#elif defined(__APPLE__)
/* The two clocks that a kqueue's timers count on. Here CLOCK_MONOTONIC goes on during sleep. */
#define AWAKE_CLOCK CLOCK_UPTIME_RAW
#define BOOT_CLOCK CLOCK_MONOTONIC_RAW
#else
#define AWAKE_CLOCK CLOCK_MONOTONIC
#define BOOT_CLOCK CLOCK_MONOTONIC
#endif

static uint64_t read_system_clock(clockid_t clock) {
    struct timespec now = {0};
    (void)clock_gettime(clock, &now); /* fails only for a bad clock or pointer */
    return (uint64_t)now.tv_sec * UINT64_C(1000000000) + (uint64_t)now.tv_nsec;
}

uint64_t tkwi_clock_ns(void) {
    return read_system_clock(AWAKE_CLOCK);
}

uint64_t tkwi_boot_clock_ns(void) {
    return read_system_clock(BOOT_CLOCK);
}

#endif
