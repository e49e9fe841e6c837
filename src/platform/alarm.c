#include "platform/alarm.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define NS_PER_SECOND UINT64_C(1000000000)

int tkwi_alarm_open(bool on_boot_clock) {
    return timerfd_create(on_boot_clock ? CLOCK_BOOTTIME : CLOCK_MONOTONIC,
                          TFD_NONBLOCK | TFD_CLOEXEC);
}

void tkwi_alarm_close(int alarm) {
    (void)close(alarm);
}

bool tkwi_alarm_reopen(int alarm, bool on_boot_clock) {
    const int fresh = tkwi_alarm_open(on_boot_clock);
    /* They are the same if the child has closed what it inherited. */
    if (fresh < 0 || fresh == alarm) {
        return fresh == alarm;
    }
    const bool moved = dup3(fresh, alarm, O_CLOEXEC) == alarm;
    const int cause = errno;
    tkwi_alarm_close(fresh);
    errno = cause;
    return moved;
}

bool tkwi_alarm_set(int alarm, uint64_t moment_ns) {
    struct itimerspec setting = {0}; /* all zero disarms */
    if (moment_ns != TKWI_ALARM_NEVER) {
        const uint64_t nonzero = moment_ns == 0 ? 1 : moment_ns;
        setting.it_value.tv_sec = (time_t)(nonzero / NS_PER_SECOND);
        setting.it_value.tv_nsec = (long)(nonzero % NS_PER_SECOND);
    }
    return timerfd_settime(alarm, TFD_TIMER_ABSTIME, &setting, NULL) == 0;
}

bool tkwi_alarm_wait(int alarm) {
    struct pollfd watched = {.fd = alarm, .events = POLLIN};
    while (poll(&watched, 1, -1) < 0) {
        if (errno != EINTR) {
            return false;
        }
    }
    return (watched.revents & POLLIN) != 0;
}
