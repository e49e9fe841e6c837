/* A descriptor that becomes readable at a moment of tkwi_clock_ns or tkwi_boot_clock_ns. */
#ifndef TICKWHEEL_PLATFORM_ALARM_H
#define TICKWHEEL_PLATFORM_ALARM_H

#include <stdbool.h>
#include <stdint.h>

#define TKWI_ALARM_NEVER UINT64_MAX

/* The descriptor, or -1 with errno. */
int tkwi_alarm_open(bool on_boot_clock);
void tkwi_alarm_close(int alarm);

/* Puts a new alarm, which no other process shares, behind the same descriptor. False with errno. */
bool tkwi_alarm_reopen(int alarm, bool on_boot_clock);

/* Replaces the moment, and makes the descriptor unreadable until then; it may have passed. Calls
 * from several threads take effect one after the other. False for a bad descriptor. */
bool tkwi_alarm_set(int alarm, uint64_t moment_ns);

/* Blocks, through any signals, until the descriptor is readable. False for a bad descriptor. */
bool tkwi_alarm_wait(int alarm);

#endif
