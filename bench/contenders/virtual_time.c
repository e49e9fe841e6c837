/* The program defines clock_gettime, so the libraries that it loads call this one. */
#include "contenders/virtual_time.h"

#include <dlfcn.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

typedef int clock_fn(clockid_t clock, struct timespec *time);

/* clock_gettime takes no context, so its state cannot be passed in. */
static _Thread_local int64_t virtual_ms; /* 0: real time */
static _Thread_local clock_fn *real_clock;

void bench_virtual_time_start(void) {
    virtual_ms = 1000;
}

void bench_virtual_time_tick(void) {
    virtual_ms++;
}

void bench_virtual_time_stop(void) {
    virtual_ms = 0;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved */
int clock_gettime(clockid_t clock, struct timespec *time) {
    if (virtual_ms != 0 && (clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_COARSE)) {
        time->tv_sec = (time_t)(virtual_ms / 1000);
        time->tv_nsec = (long)(virtual_ms % 1000) * 1000000;
        return 0;
    }
    if (real_clock == NULL) {
        const void *const symbol = dlsym(RTLD_NEXT, "clock_gettime");
        memcpy(&real_clock, &symbol, sizeof real_clock);
    }
    return real_clock(clock, time);
}
