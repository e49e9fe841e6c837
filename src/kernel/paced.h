/* Timers in a scope that has a rate. Such a timer is filed by the wheel's tick that covers its
 * time, and keeps by how much that tick overshoots it, so that a repeat never drifts. */
#ifndef TICKWHEEL_KERNEL_PACED_H
#define TICKWHEEL_KERNEL_PACED_H

#include "kernel/kernel.h"

/* A live timer's pace. */
tkwi_pace tkwi_timer_pace(const tkwi_kernel *kernel, uint32_t index, uint64_t word);

/* An applied timer's, which is 0 unless it is TKWI_PACED. It may have TKWI_HAS_LAPS. */
static inline uint64_t tkwi_overshoot_of(const tkwi_kernel *kernel, uint32_t index, uint64_t word) {
    return (word & TKWI_PACED) != 0 ? kernel->overshoots[index] : 0;
}

/* Keeps an applied timer's overshoot, and sets TKWI_PACED only while there is a need. */
void tkwi_set_overshoot(tkwi_kernel *kernel, uint32_t index, tkwi_pace pace, uint64_t overshoot);

/* What an ARMED timer that is not in its call has left, from the tick `from` unless it is frozen.
 */
tkwi_span tkwi_time_left(const tkwi_kernel *kernel, uint32_t index, tkwi_pace pace, tkw_ticks from);

/* Freezes a timer that is in no slot. */
void tkwi_freeze_paced(tkwi_kernel *kernel, uint32_t index, tkwi_pace pace, tkwi_span left,
                       uint32_t why);

/* Files a timer that is in no slot, for `left` after the tick `from`. Its time goes on passing up
 * to `earliest`, before which it is not due. If that tick has closed, the wait for the next does
 * not count. */
void tkwi_file_paced(tkwi_kernel *kernel, uint32_t index, tkwi_pace pace, tkwi_span left,
                     tkw_ticks from, tkw_ticks earliest);

/* Files a timer that was counting or frozen, for `left` after the tick `from`. If it is overdue, it
 * is not due before it was, and loses none of its time. */
void tkwi_refile_paced(tkwi_kernel *kernel, uint32_t index, tkwi_pace pace, tkwi_span left,
                       tkw_ticks from);

/* Gives a TKWI_PACED timer that is not in its call `left` from the present, frozen or not. */
void tkwi_retime_paced(tkwi_kernel *kernel, uint32_t index, tkwi_span left, tkw_ticks present);

/* The same for a set's or a reset's delay, which counts until now even if the timer is frozen. */
void tkwi_delay_paced(tkwi_kernel *kernel, uint32_t index, tkw_ticks delay, tkw_ticks present);

/* For a timer that a pass has taken. True if only a lap has ended, and it is filed for the next. */
bool tkwi_begin_next_lap(tkwi_kernel *kernel, uint32_t index, uint64_t word);

/* The scope's ticks from a running timer's exact due time to the horizon, added to now. */
tkw_ticks tkwi_own_horizon(const tkwi_kernel *kernel, uint32_t index, uint64_t word);

#endif
