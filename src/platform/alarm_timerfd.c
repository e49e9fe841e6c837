/* The alarm on Linux. */
#include "platform/alarm.h"

#ifdef TKWI_LINUX

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define NS_PER_SECOND UINT64_C(1000000000)

bool tkwi_alarm_open(tkwi_alarm *alarm, bool on_boot_clock) {
    const clockid_t clock = on_boot_clock ? CLOCK_BOOTTIME : CLOCK_MONOTONIC;
    *alarm = (tkwi_alarm){.descriptor = timerfd_create(clock, TFD_NONBLOCK | TFD_CLOEXEC),
                          .on_boot_clock = on_boot_clock};
    return alarm->descriptor >= 0;
}

void tkwi_alarm_close(const tkwi_alarm *alarm) {
    (void)close(alarm->descriptor);
}

bool tkwi_alarm_reopen(tkwi_alarm *alarm) {
    tkwi_alarm fresh;
    if (!tkwi_alarm_open(&fresh, alarm->on_boot_clock)) {
        return false;
    }
    /* They are the same if the child has closed what it inherited. */
    if (fresh.descriptor == alarm->descriptor) {
        return true;
    }
    const bool moved = dup3(fresh.descriptor, alarm->descriptor, O_CLOEXEC) >= 0;
    const int cause = errno;
    tkwi_alarm_close(&fresh);
    errno = cause;
    return moved;
}

bool tkwi_alarm_set(tkwi_alarm *alarm, uint64_t moment_ns) {
    struct itimerspec setting = {0}; /* all zero disarms */
    /* A 32-bit time_t ends 68 years after the machine started. */
    const bool fits = sizeof(time_t) > 4 || moment_ns / NS_PER_SECOND <= INT32_MAX;
    if (moment_ns != TKWI_ALARM_NEVER && fits) {
        const uint64_t nonzero = moment_ns == 0 ? 1 : moment_ns;
        setting.it_value.tv_sec = (time_t)(nonzero / NS_PER_SECOND);
        setting.it_value.tv_nsec = (long)(nonzero % NS_PER_SECOND);
    }
    return timerfd_settime(alarm->descriptor, TFD_TIMER_ABSTIME, &setting, NULL) == 0;
}

bool tkwi_alarm_wait(tkwi_alarm *alarm) {
    struct pollfd watched = {.fd = alarm->descriptor, .events = POLLIN};
    while (poll(&watched, 1, -1) < 0) {
        if (errno != EINTR) {
            return false;
        }
    }
    return (watched.revents & POLLIN) != 0;
}

#endif
