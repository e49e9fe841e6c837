/* Something to wait on that is signalled at a moment of tkwi_clock_ns or tkwi_boot_clock_ns.
 *
 * Where the system takes only an interval, and counts it on another clock, the signal may come a
 * little early. So read the clock after a wait. */
#ifndef TICKWHEEL_PLATFORM_ALARM_H
#define TICKWHEEL_PLATFORM_ALARM_H

#include "platform/system.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define TKWI_ALARM_NEVER UINT64_MAX

/* It may be copied to its final place before its first use. */
typedef struct {
    int descriptor; /* readable while it is signalled; -1 on Windows and WebAssembly */
    bool on_boot_clock;
    void *handle; /* a waitable timer on Windows, and otherwise NULL */
#ifdef TKWI_WASM
    _Atomic(uint64_t) moment_ns;
    _Atomic(uint32_t) settings; /* counts them, for a waiter to sleep on */
#endif
} tkwi_alarm;

/* False with errno. */
bool tkwi_alarm_open(tkwi_alarm *alarm, bool on_boot_clock);
void tkwi_alarm_close(const tkwi_alarm *alarm);

/* Puts a new alarm, which no other process shares, behind the same descriptor. False with errno. */
bool tkwi_alarm_reopen(tkwi_alarm *alarm);

/* Replaces the moment, and takes the signal back until then; it may have passed. Calls from several
 * threads take effect one after the other. False if the user has closed the alarm. */
bool tkwi_alarm_set(tkwi_alarm *alarm, uint64_t moment_ns);

/* Blocks, through any signals of the process, until the alarm is signalled. Set it again before
 * the next wait. False if the user has closed it, or if nothing could ever end the wait. */
bool tkwi_alarm_wait(tkwi_alarm *alarm);

#endif
