/* The alarm on macOS and FreeBSD: a kqueue that holds one timer. It follows both systems' kqueue(2)
 * and is compiled and linked for both, but it has never been run. */
#include "platform/alarm.h"

#ifdef TKWI_KQUEUE

#include "platform/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/types.h>

#include <sys/event.h>
#include <sys/time.h>
#include <unistd.h>

#define TIMER_NAME 1

/* A year. The kernels convert an interval to units that the longest ones would overflow. */
#define LONGEST_INTERVAL_NS (UINT64_C(1000000000) * 3600 * 24 * 365)

bool tkwi_alarm_open(tkwi_alarm *alarm, bool on_boot_clock) {
    *alarm = (tkwi_alarm){.descriptor = kqueue(), .on_boot_clock = on_boot_clock};
    if (alarm->descriptor < 0) {
        return false;
    }
    (void)fcntl(alarm->descriptor, F_SETFD, FD_CLOEXEC); /* fails only for a bad descriptor */
    return true;
}

void tkwi_alarm_close(const tkwi_alarm *alarm) {
    (void)close(alarm->descriptor);
}

/* A child does not inherit a kqueue, so its number is free. */
bool tkwi_alarm_reopen(tkwi_alarm *alarm) {
    tkwi_alarm fresh;
    if (!tkwi_alarm_open(&fresh, alarm->on_boot_clock)) {
        return false;
    }
    if (fresh.descriptor == alarm->descriptor) {
        return true;
    }
    const bool moved = dup2(fresh.descriptor, alarm->descriptor) >= 0 &&
                       fcntl(alarm->descriptor, F_SETFD, FD_CLOEXEC) == 0;
    const int cause = errno;
    tkwi_alarm_close(&fresh);
    errno = cause;
    return moved;
}

static uint32_t timer_options(const tkwi_alarm *alarm) {
#ifdef __APPLE__
    /* Without NOTE_CRITICAL the timer is put off, to fire together with others. */
    return NOTE_NSECONDS | NOTE_CRITICAL | (alarm->on_boot_clock ? NOTE_MACH_CONTINUOUS_TIME : 0);
#else
    (void)alarm;
    return NOTE_NSECONDS;
#endif
}

/* A moment in nanoseconds would be a date, which can be changed. So the timer gets an interval. */
static uint64_t interval_until(const tkwi_alarm *alarm, uint64_t moment_ns) {
    const uint64_t present = alarm->on_boot_clock ? tkwi_boot_clock_ns() : tkwi_clock_ns();
    const uint64_t left = moment_ns > present ? moment_ns - present : 1;
    return left < LONGEST_INTERVAL_NS ? left : LONGEST_INTERVAL_NS;
}

/* The old timer is deleted first, because only FreeBSD promises that adding it again discards an
 * expiry that nobody has read. If two threads' changes interleave, the later addition replaces the
 * earlier one. EV_RECEIPT reports each change, in place of any event that is pending. */
bool tkwi_alarm_set(tkwi_alarm *alarm, uint64_t moment_ns) {
    struct kevent changes[2];
    struct kevent receipts[2];
    const struct timespec no_wait = {0};
    const int count = moment_ns == TKWI_ALARM_NEVER ? 1 : 2;
    EV_SET(&changes[0], TIMER_NAME, EVFILT_TIMER, EV_DELETE | EV_RECEIPT, 0, 0, NULL);
    EV_SET(&changes[1], TIMER_NAME, EVFILT_TIMER, EV_ADD | EV_ONESHOT | EV_RECEIPT,
           timer_options(alarm), (int64_t)interval_until(alarm, moment_ns), NULL);
    if (kevent(alarm->descriptor, changes, count, receipts, count, &no_wait) != count) {
        return false;
    }
    /* The deletion fails whenever there was no timer. */
    return count == 1 || receipts[1].data == 0;
}

bool tkwi_alarm_wait(tkwi_alarm *alarm) {
    struct kevent expiry;
    int count;
    do {
        count = kevent(alarm->descriptor, NULL, 0, &expiry, 1, NULL);
    } while (count < 0 && errno == EINTR);
    return count >= 0;
}

#endif
