/* The hierarchy: which slot holds a due tick, and how timers move down as it nears.
 *
 * The near level has a slot for each tick and group. The slots of the four far levels span 2^12,
 * 2^20, 2^28 and 2^36 ticks. Every level holds its current revolution and the next, so the far
 * slot that comes next already fits into the levels below. It is moved there a share at a time
 * while the slot before it passes, and no tick pays for all of it. */
#ifndef TICKWHEEL_CORE_LEVELS_H
#define TICKWHEEL_CORE_LEVELS_H

#include "core/slots.h"

#define TKWI_NEAR_BITS 12
#define TKWI_NEAR_TICKS (UINT32_C(2) << TKWI_NEAR_BITS)
#define TKWI_FAR_BITS 8
#define TKWI_FAR_SLOTS (UINT32_C(2) << TKWI_FAR_BITS)
#define TKWI_FAR_LEVELS 4
#define TKWI_FIRST_NEAR_SLOT (TKWI_FAR_LEVELS * TKWI_FAR_SLOTS)

/* A delay up to this is never beyond the first far level. */
#define TKWI_NEVER_DISTANT (UINT64_C(1) << (TKWI_NEAR_BITS + TKWI_FAR_BITS))

typedef struct {
    tkw_ticks now;
    tkw_ticks next_cascade; /* no tick before this has anything to move */
    tkw_ticks last_cascade;
    uint32_t groups;
    tkwi_slots slots;
} tkwi_levels;

static inline uint32_t tkwi_levels_slot_count(uint32_t groups) {
    return TKWI_FIRST_NEAR_SLOT + groups * TKWI_NEAR_TICKS;
}

static inline uint32_t tkwi_near_slot(tkw_ticks tick, uint32_t group) {
    return TKWI_FIRST_NEAR_SLOT + group * TKWI_NEAR_TICKS + (uint32_t)(tick % TKWI_NEAR_TICKS);
}

/* The longest delay that the near level holds. */
static inline tkw_ticks tkwi_near_reach(tkw_ticks now) {
    return TKWI_NEAR_TICKS - 1 - now % (TKWI_NEAR_TICKS / 2);
}

static inline uint32_t tkwi_far_shift(uint32_t level) {
    return TKWI_NEAR_BITS + level * TKWI_FAR_BITS;
}

static inline uint32_t tkwi_far_slot(uint32_t level, tkw_ticks tick) {
    return level * TKWI_FAR_SLOTS + (uint32_t)((tick >> tkwi_far_shift(level)) % TKWI_FAR_SLOTS);
}

/* Whether `due` is in the current span of 2^shift ticks, or in the next. */
static inline bool tkwi_within_two_spans(tkw_ticks now, tkw_ticks due, uint32_t shift) {
    return (due >> shift) - (now >> shift) <= 1;
}

/* A bit for each group that has timers in a near tick's slots. Some may have been put off. */
static inline uint32_t tkwi_levels_groups_due(const tkwi_levels *levels, tkw_ticks tick) {
    uint32_t groups = 0;
    for (uint32_t group = 0; group < levels->groups; group++) {
        groups |= (uint32_t)tkwi_slots_occupied(&levels->slots, tkwi_near_slot(tick, group))
                  << group;
    }
    return groups;
}

/* The slot for a tick that is beyond the first far level. */
uint32_t tkwi_distant_slot(tkw_ticks now, tkw_ticks due);

/* The slot for a delay that the near or the first far level holds. */
TKWI_INLINE uint32_t tkwi_slot_after(tkw_ticks now, tkw_ticks delay, uint32_t group) {
    const uint32_t near = tkwi_near_slot(now + delay, group);
    const uint32_t far = tkwi_far_slot(0, now + delay);
    /* A mask, not a branch: with mixed delays the choice cannot be predicted. */
    return near ^ ((near ^ far) & (0 - (uint32_t)(delay > tkwi_near_reach(now))));
}

/* The slot for `due`, which is not before now. */
TKWI_INLINE uint32_t tkwi_slot_for(tkw_ticks now, tkw_ticks due, uint32_t group) {
    if (TKWI_UNLIKELY(!tkwi_within_two_spans(now, due, tkwi_far_shift(1)))) {
        return tkwi_distant_slot(now, due);
    }
    return tkwi_slot_after(now, due - now, group);
}

/* Puts a record that is in no slot into the one for `due`. */
TKWI_INLINE void tkwi_levels_file(tkwi_levels *levels, tkwi_record *record, uint32_t index,
                                  tkw_ticks due, uint32_t group) {
    tkwi_set_ticks(record, due);
    record->where =
        tkwi_slots_append(&levels->slots, tkwi_slot_for(levels->now, due, group), index);
}

/* Files a record that was taken from a slot by the due tick that it holds. */
void tkwi_levels_refile(tkwi_levels *levels, uint32_t index);

/* The same, where the near level is the likely one. */
TKWI_INLINE void tkwi_levels_file_soon(tkwi_levels *levels, tkwi_record *record, uint32_t index,
                                       tkw_ticks now, uint32_t group) {
    const tkw_ticks due = tkwi_due_of(record, now);
    if (TKWI_LIKELY(due - now <= tkwi_near_reach(now))) {
        record->where = tkwi_slots_append(&levels->slots, tkwi_near_slot(due, group), index);
    } else {
        tkwi_levels_refile(levels, index);
    }
}

/* Does the moving that is owed now. Call it on every tick from `next_cascade` on. */
void tkwi_levels_cascade(tkwi_levels *levels);

/* The first tick from `from` on that starts an occupied slot, or TKW_NEVER.
 * Time may jump to it. `from` is now or the next tick. */
tkw_ticks tkwi_levels_next_stop(tkwi_levels *levels, tkw_ticks from);

#endif
