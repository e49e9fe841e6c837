/* The alarm on WebAssembly, which has no descriptor to offer: a moment in memory. */
#include "platform/alarm.h"

#ifdef TKWI_WASM

#include "platform/clock.h"

#include <emscripten/threading.h>
#include <math.h>

bool tkwi_alarm_open(tkwi_alarm *alarm, bool on_boot_clock) {
    *alarm = (tkwi_alarm){
        .descriptor = -1, .on_boot_clock = on_boot_clock, .moment_ns = TKWI_ALARM_NEVER};
    return true;
}

void tkwi_alarm_close(const tkwi_alarm *alarm) {
    (void)alarm;
}

/* There is no fork. */
bool tkwi_alarm_reopen(tkwi_alarm *alarm) {
    (void)alarm;
    return true;
}

bool tkwi_alarm_set(tkwi_alarm *alarm, uint64_t moment_ns) {
    /* Seq_cst, with the loads in tkwi_alarm_wait: a waiter that saw the old moment has the old
     * count, and so does not go to sleep. The exchange also orders one setter after another. */
    (void)atomic_exchange(&alarm->moment_ns, moment_ns);
    (void)atomic_fetch_add(&alarm->settings, 1);
#ifdef __EMSCRIPTEN_PTHREADS__
    (void)emscripten_futex_wake(&alarm->settings, 1);
#endif
    return true;
}

bool tkwi_alarm_wait(tkwi_alarm *alarm) {
    for (;;) {
        const uint32_t settings = atomic_load(&alarm->settings);
        const uint64_t moment = atomic_load(&alarm->moment_ns);
        const uint64_t present = tkwi_clock_ns();
        if (moment <= present) {
            return true;
        }
#ifdef __EMSCRIPTEN_PTHREADS__
        const double milliseconds =
            moment == TKWI_ALARM_NEVER ? (double)INFINITY : (double)(moment - present) / 1e6;
        (void)emscripten_futex_wait(&alarm->settings, settings, milliseconds);
#else
        /* Without threads a program cannot sleep, only spin, and nobody can wake it. */
        (void)settings;
        if (moment == TKWI_ALARM_NEVER) {
            return false;
        }
#endif
    }
}

#endif
