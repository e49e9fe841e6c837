/* Something that sleeps until a timer is due. Times are in milliseconds. A failure ends the run. */
#ifndef TICKWHEEL_BENCH_SLEEPER_H
#define TICKWHEEL_BENCH_SLEEPER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* What the one measured timer writes in each call. */
typedef struct {
    uint64_t calls;
    uint64_t last_call_ns;
} call_log;

typedef struct {
    const char *name;
    /* Sets `far_timers` that are due in one to two hours, so never during a measurement. */
    void *(*open)(call_log *seen, uint32_t far_timers);
    void (*set)(void *self, uint32_t delay, uint32_t period);
    void (*set_from_worker)(void *self, uint32_t delay);
    void (*sleep_once)(void *self); /* and run what is due */
    void (*close)(void *self);
} sleeper;

extern const sleeper wheel_of_1_ms, wheel_of_100_us, libuv_timers;

static inline void require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "bench-realtime: %s failed\n", what);
        exit(1);
    }
}

void call_log_add(call_log *seen);
uint32_t far_delay(uint32_t index);

#endif
