/* The arithmetic of a scope's own time, in integers.
 *
 * A scope's tick has `unit` parts, and `speed` of them pass with each tick of the wheel. The unit
 * is a multiple of TKWI_PARTS, and of the rate's denominator, so nothing is rounded while a rate
 * holds. A change of rate rounds only if the new unit cannot show the part of a tick that has
 * passed, and then towards later. */
#ifndef TICKWHEEL_KERNEL_PACE_H
#define TICKWHEEL_KERNEL_PACE_H

#include <tickwheel/tickwheel.h>

/* 2^8 * 3^4 * 5^4 * 7^2 * 11 * 13, which the usual denominators and their products divide. */
#define TKWI_PARTS UINT64_C(90810720000)

typedef struct {
    uint64_t speed;
    uint64_t unit;
} tkwi_pace;

#define TKWI_FULL_PACE ((tkwi_pace){TKWI_PARTS, TKWI_PARTS})

/* A stretch of a scope's time: `ticks`, less `overshoot` parts. */
typedef struct {
    int64_t ticks;
    uint64_t overshoot;
} tkwi_span;

static inline bool tkwi_paces_match(tkwi_pace a, tkwi_pace b) {
    return a.speed == b.speed && a.unit == b.unit;
}

bool tkwi_is_slower(tkwi_pace pace, tkwi_pace than);

/* As tkw_scope_set_rate answers. */
tkw_status tkwi_check_rate(tkw_rate rate);

tkw_rate tkwi_lowest_terms(tkw_rate rate);

/* A child's pace. Past TKW_MAX_RATE it is that. One too fine for any unit is rounded down. */
tkwi_pace tkwi_pace_times(tkwi_pace parent, tkw_rate rate);

/* The scope's time in so many of the wheel's ticks, less `overshoot`. Its own is under a tick. */
tkwi_span tkwi_span_of(tkwi_pace pace, int64_t wheel_ticks, uint64_t overshoot);

/* The same span in another pace's unit. */
tkwi_span tkwi_span_convert(tkwi_span span, tkwi_pace from, tkwi_pace to);

/* The fewest of the wheel's ticks that cover a span, but no fewer than `least`, and by how much
 * they overshoot it. The speed is not 0. */
tkwi_span tkwi_span_cover(tkwi_pace pace, tkwi_span span, int64_t least);

/* A record holds a wait of at most this many ticks. A longer one goes round in laps. */
#define TKWI_LAP (UINT64_C(1) << 41)
#define TKWI_HAS_LAPS (UINT64_C(1) << 63)

/* tkwi_span_cover as a record can hold it. If laps follow the ticks, the overshoot has
 * TKWI_HAS_LAPS, and holds them too. */
tkwi_span tkwi_wait_for(tkwi_pace pace, tkwi_span span, int64_t least);

/* The scope's time in such a wait. */
tkwi_span tkwi_span_of_wait(tkwi_pace pace, tkwi_span wait);

#endif
