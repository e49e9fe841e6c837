/* The alarm on Windows: a waitable timer that stays signalled until it is set again. */
#include "platform/alarm.h"

#ifdef TKWI_WINDOWS

#include "platform/clock.h"
#include "platform/win32.h"

#include <errno.h>

#ifndef CREATE_WAITABLE_TIMER_HIGH_RESOLUTION
#define CREATE_WAITABLE_TIMER_HIGH_RESOLUTION 2
#endif

#define NS_PER_UNIT 100
#define CENTURY_NS (UINT64_C(1000000000) * 3600 * 24 * 365 * 100)

static HANDLE create_waitable_timer(DWORD flags) {
    return CreateWaitableTimerExW(NULL, NULL, CREATE_WAITABLE_TIMER_MANUAL_RESET | flags,
                                  TIMER_ALL_ACCESS);
}

bool tkwi_alarm_open(tkwi_alarm *alarm, bool on_boot_clock) {
    HANDLE timer = create_waitable_timer(CREATE_WAITABLE_TIMER_HIGH_RESOLUTION);
    if (timer == NULL) {
        timer = create_waitable_timer(0); /* before Windows 10, version 1803 */
    }
    if (timer == NULL) {
        errno = EMFILE;
        return false;
    }
    *alarm = (tkwi_alarm){.descriptor = -1, .on_boot_clock = on_boot_clock, .handle = timer};
    return true;
}

void tkwi_alarm_close(const tkwi_alarm *alarm) {
    (void)CloseHandle(alarm->handle);
}

/* There is no fork, so the timer is never shared. */
bool tkwi_alarm_reopen(tkwi_alarm *alarm) {
    (void)alarm;
    return true;
}

/* Cancelling would leave the timer signalled, so "never" is a century. A negative time is an
 * interval, which changes of the date leave alone, and 0 has passed. */
bool tkwi_alarm_set(tkwi_alarm *alarm, uint64_t moment_ns) {
    const uint64_t present = tkwi_clock_ns();
    const uint64_t left = moment_ns > present ? moment_ns - present : 0;
    const uint64_t units =
        ((left < CENTURY_NS ? left : CENTURY_NS) + NS_PER_UNIT - 1) / NS_PER_UNIT;
    const LARGE_INTEGER due = {.QuadPart = -(LONGLONG)units};
    return SetWaitableTimer(alarm->handle, &due, 0, NULL, NULL, FALSE) != 0;
}

bool tkwi_alarm_wait(tkwi_alarm *alarm) {
    return WaitForSingleObject(alarm->handle, INFINITE) == WAIT_OBJECT_0;
}

#endif
