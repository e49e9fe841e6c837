/* One pass over a clock's timers in one group: take what is due, sort it, and call it. */
#ifndef TICKWHEEL_LOOP_PASS_H
#define TICKWHEEL_LOOP_PASS_H

#include "loop/state.h"

/* False if nothing was due after all. */
bool tkwi_loop_run_pass(tkwi_loop *loop, tkwi_loop_clock *clock, uint32_t group);

/* Tells whether anything was due. What its callbacks set or reset waits for the next pass. */
TKWI_INLINE bool tkwi_loop_pass(tkwi_loop *loop, tkw_loop_clock which, uint32_t group) {
    tkwi_loop_clock *const clock = &loop->clocks[which];
    return clock->next_due[group] <= clock->now && tkwi_loop_run_pass(loop, clock, group);
}

#endif
