/* The hierarchical wheel: which slot holds a due tick, and how timers move down as it nears.
 *
 * The near level has a slot for each tick and group. Each far level has 128 slots, and those of the
 * next are 64 times as long. Every level holds its current span and the next, so the far slot that
 * comes next already fits into the levels below. It is moved there a share at a time while the slot
 * before it passes, and no tick pays for all of it.
 *
 * A timer may be put off without leaving its slot. It is filed anew when that slot comes up. */
#ifndef TICKWHEEL_KERNEL_SCHEDULE_H
#define TICKWHEEL_KERNEL_SCHEDULE_H

#include "kernel/record.h"

#define TKWI_FAR_BITS 6
#define TKWI_FAR_SLOTS (UINT32_C(2) << TKWI_FAR_BITS)

/* No timer may be due this many ticks ahead. */
#define TKWI_SCHEDULE_REACH (UINT64_C(1) << (64 - TKWI_DUE_SHIFT))

/* A compact schedule for fewer timers than this has fewer levels. Filing those few again from the
 * end of the last costs less than the other levels' room. */
#define TKWI_TINY_SCHEDULE 256

typedef struct {
    tkw_ticks now;
    tkw_ticks near_end;     /* the first tick that the near level does not hold */
    tkw_ticks far_end;      /* likewise for the first far level */
    tkw_ticks next_cascade; /* no tick before this has anything to move */
    uint32_t near_bits;     /* of a span */
    uint32_t group_bits;
    uint32_t slots_per_tick; /* 2^group_bits */
    uint32_t near_mask;
    uint32_t first_far_slot; /* a power of two */
    uint32_t all_groups;     /* a bit for each */
    tkwi_buckets slots;
    tkwi_record *records;
    tkw_ticks last_cascade;
    uint32_t far_levels;
    uint32_t moving; /* a bit for each far level whose coming slot is not empty yet */
} tkwi_schedule;

typedef struct {
    tkwi_record *records;
    const uint32_t *population; /* no fewer than the timers that are filed */
    uint32_t most;              /* of the population */
    uint32_t groups;
    tkw_ticks start;
    bool compact;        /* a shorter near level, and dense slots */
    uint32_t far_levels; /* 0: enough for TKWI_SCHEDULE_REACH, unless it is tiny */
} tkwi_schedule_shape;

/* Several schedules may share the records, each of which is in at most one. */
void tkwi_schedule_init(tkwi_schedule *schedule, tkwi_arena *arena, tkwi_schedule_shape shape);

/* How many ticks ahead the levels always hold. */
static inline tkw_ticks tkwi_schedule_reach(const tkwi_schedule *schedule) {
    return UINT64_C(1) << (schedule->near_bits + schedule->far_levels * TKWI_FAR_BITS);
}

static inline uint32_t tkwi_near_slot(const tkwi_schedule *schedule, tkw_ticks tick,
                                      uint32_t group) {
    return ((uint32_t)tick * schedule->slots_per_tick + group) & schedule->near_mask;
}

/* A bit for each group that has timers in a near tick's slots. Some may have been put off. */
static inline uint32_t tkwi_groups_due(const tkwi_schedule *schedule, tkw_ticks tick) {
    const uint32_t slot = tkwi_near_slot(schedule, tick, 0);
    return (uint32_t)(schedule->slots.occupied[slot / 64] >> slot % 64) & schedule->all_groups;
}

/* Files a record that is in no slot by the due tick that it holds, which is not before now. */
void tkwi_schedule_refile(tkwi_schedule *schedule, uint32_t index);

void tkwi_schedule_add_chunk(tkwi_schedule *schedule, tkwi_record *record, uint32_t index,
                             uint32_t slot);

/* The slot for a tick before `far_end`. */
TKWI_INLINE uint32_t tkwi_slot_for(const tkwi_schedule *schedule, tkw_ticks due, uint32_t group) {
    return TKWI_LIKELY(due < schedule->near_end)
               ? tkwi_near_slot(schedule, due, group)
               : schedule->first_far_slot + (uint32_t)(due >> schedule->near_bits) % TKWI_FAR_SLOTS;
}

/* tkwi_schedule_refile, for a caller that has the due tick and the group at hand. Its rare cases
 * are calls that nothing follows, so the caller need save no registers for them. */
TKWI_INLINE void tkwi_schedule_add(tkwi_schedule *schedule, tkwi_record *record, uint32_t index,
                                   tkw_ticks due, uint32_t group) {
    if (TKWI_UNLIKELY(due >= schedule->near_end && due >= schedule->far_end)) {
        tkwi_schedule_refile(schedule, index);
        return;
    }
    const uint32_t slot = tkwi_slot_for(schedule, due, group);
    if (TKWI_UNLIKELY(!tkwi_buckets_try_add(&schedule->slots, slot, index, &record->where))) {
        tkwi_schedule_add_chunk(schedule, record, index, slot);
    }
}

/* Takes a record out of its slot, if it is in one. Its `where` is then for the caller to set. */
TKWI_INLINE void tkwi_schedule_remove(tkwi_schedule *schedule, const tkwi_record *record) {
    if (TKWI_LIKELY(tkwi_is_filed(record))) {
        tkwi_buckets_remove(&schedule->slots, record->where);
    }
}

/* Empties this tick's slots of the groups whose bits are set, which tkwi_groups_due gave. It may
 * write TKWI_LARGEST_CHUNK more indices than it counts. */
TKWI_INLINE uint32_t tkwi_schedule_take(tkwi_schedule *schedule, uint32_t groups,
                                        uint32_t *indices) {
    uint32_t count = 0;
    for (; groups != 0; groups &= groups - 1) {
        count += tkwi_buckets_take_all(
            &schedule->slots, tkwi_near_slot(schedule, schedule->now, tkwi_lowest_bit(groups)),
            indices + count);
    }
    return count;
}

void tkwi_schedule_cascade(tkwi_schedule *schedule);

/* Goes on to the next tick. This one's slots are empty. */
TKWI_INLINE void tkwi_schedule_step(tkwi_schedule *schedule) {
    if (TKWI_UNLIKELY(++schedule->now >= schedule->next_cascade)) {
        tkwi_schedule_cascade(schedule);
    }
}

/* The first tick after this one that starts an occupied slot, or TKW_NEVER. This one's are empty.
 */
tkw_ticks tkwi_schedule_next_stop(const tkwi_schedule *schedule);

/* Goes on to a tick before the next stop. */
void tkwi_schedule_skip_to(tkwi_schedule *schedule, tkw_ticks tick);

#endif
