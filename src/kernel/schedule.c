#include "kernel/schedule.h"

#include "base/numbers.h"

enum {
    FEWEST_NEAR_BITS = 5,
    FEWEST_COMPACT_NEAR_BITS = 3,
    MOST_COMPACT_NEAR_BITS = 9,
    MOST_NEAR_BITS = 12,
    TINY_FAR_LEVELS = 2
};

static tkw_ticks span_start(tkw_ticks tick, uint32_t shift) {
    return tick >> shift << shift;
}

static tkw_ticks end_of_next_span(tkw_ticks tick, uint32_t shift) {
    return ((tick >> shift) + 2) << shift;
}

static uint32_t far_shift(const tkwi_schedule *schedule, uint32_t level) {
    return schedule->near_bits + level * TKWI_FAR_BITS;
}

static uint32_t far_slot(const tkwi_schedule *schedule, uint32_t level, tkw_ticks tick) {
    return schedule->first_far_slot + level * TKWI_FAR_SLOTS +
           (uint32_t)((tick >> far_shift(schedule, level)) % TKWI_FAR_SLOTS);
}

void tkwi_schedule_skip_to(tkwi_schedule *schedule, tkw_ticks tick) {
    schedule->now = tick;
    schedule->near_end = end_of_next_span(tick, schedule->near_bits);
    schedule->far_end = end_of_next_span(tick, far_shift(schedule, 1));
}

void tkwi_schedule_init(tkwi_schedule *schedule, tkwi_arena *arena, tkwi_schedule_shape shape) {
    schedule->records = shape.records;
    schedule->group_bits = tkwi_log2(shape.groups);
    schedule->all_groups = (UINT32_C(1) << shape.groups) - 1;
    /* A few slots for each timer, so that the memory follows the capacity. */
    const bool is_tiny = shape.compact && shape.most < TKWI_TINY_SCHEDULE;
    const uint32_t slot_bits = is_tiny ? tkwi_highest_bit(shape.most / 2 + 1)
                                       : tkwi_log2(shape.most) + (shape.most < 256 ? 0 : 2);
    schedule->near_bits = tkwi_clamp(tkwi_excess(slot_bits, schedule->group_bits),
                                     shape.compact ? FEWEST_COMPACT_NEAR_BITS : FEWEST_NEAR_BITS,
                                     shape.compact ? MOST_COMPACT_NEAR_BITS : MOST_NEAR_BITS);
    schedule->first_far_slot = UINT32_C(2) << (schedule->near_bits + schedule->group_bits);
    schedule->slots_per_tick = UINT32_C(1) << schedule->group_bits;
    schedule->near_mask = schedule->first_far_slot - 1;
    schedule->far_levels = shape.far_levels;
    while (shape.far_levels == 0 &&
           (is_tiny ? schedule->far_levels < TINY_FAR_LEVELS
                    : tkwi_schedule_reach(schedule) < TKWI_SCHEDULE_REACH)) {
        schedule->far_levels++;
    }
    tkwi_buckets_init(
        &schedule->slots, arena, schedule->first_far_slot + schedule->far_levels * TKWI_FAR_SLOTS,
        (tkwi_bucket_rows){
            .positions = shape.records != NULL ? (unsigned char *)&shape.records->where : NULL,
            .row_size = sizeof(tkwi_record),
            .population = shape.population,
            .most = shape.most,
            .dense = shape.compact});
    schedule->last_cascade = shape.start;
    tkwi_schedule_skip_to(schedule, shape.start);
}

/* One that is beyond the last level waits at its end, as if it had been put off. */
static uint32_t distant_slot(const tkwi_schedule *schedule, tkw_ticks due) {
    uint32_t level = 1;
    tkw_ticks end = end_of_next_span(schedule->now, far_shift(schedule, 2));
    while (due >= end && level + 1 < schedule->far_levels) {
        end = end_of_next_span(schedule->now, far_shift(schedule, ++level + 1));
    }
    TKWI_ASSERT(level < schedule->far_levels);
    return far_slot(schedule, level, tkwi_min(due, end - 1));
}

/* Relaxed: the group never changes. The word may lie on another line, so it is read only if
 * there are groups. */
TKWI_INLINE uint32_t group_of(const tkwi_schedule *schedule, const tkwi_record *record) {
    return schedule->group_bits == 0
               ? 0
               : tkwi_group_of(atomic_load_explicit(&record->word, memory_order_relaxed));
}

void tkwi_schedule_refile(tkwi_schedule *schedule, uint32_t index) {
    tkwi_record *const record = &schedule->records[index];
    const tkw_ticks due = tkwi_due_of(record, schedule->now);
    const uint32_t slot = due < schedule->far_end
                              ? tkwi_slot_for(schedule, due, group_of(schedule, record))
                              : distant_slot(schedule, due);
    record->where = tkwi_buckets_add(&schedule->slots, slot, index);
}

void tkwi_schedule_add_chunk(tkwi_schedule *schedule, tkwi_record *record, uint32_t index,
                             uint32_t slot) {
    record->where = tkwi_buckets_add(&schedule->slots, slot, index);
}

/* Prefetches the records of a slot's oldest chunk, and the entries of the one after that. */
static void prefetch_next_move(const tkwi_schedule *schedule, uint32_t slot) {
    const tkwi_buckets *const slots = &schedule->slots;
    uint32_t indices[2 * TKWI_LARGEST_CHUNK];
    const uint32_t count = tkwi_buckets_peek(slots, slot, indices, 1);
    for (uint32_t i = 0; i < count; i++) {
        tkwi_prefetch_early(&schedule->records[indices[i]].timing);
        tkwi_prefetch_early(&schedule->records[indices[i]].where);
    }
    const uint32_t oldest = slots->chunks[tkwi_buckets_newest(slots, slot)].next;
    tkwi_buckets_prefetch_chunk(slots, slots->chunks[oldest].next);
}

/* A timer that was put off may move up as well as down. */
static TKWI_OUT_OF_LINE void move_chunks(tkwi_schedule *schedule, uint32_t slot, uint64_t chunks) {
    const tkw_ticks now = schedule->now;
    for (; chunks != 0 && tkwi_buckets_occupied(&schedule->slots, slot); chunks--) {
        uint32_t indices[2 * TKWI_LARGEST_CHUNK];
        const uint32_t count = tkwi_buckets_take_chunk(&schedule->slots, slot, indices);
        if (tkwi_buckets_occupied(&schedule->slots, slot)) {
            prefetch_next_move(schedule, slot);
        }
        for (uint32_t i = 0; i < count; i++) {
            tkwi_record *const record = &schedule->records[indices[i]];
            tkwi_schedule_add(schedule, record, indices[i], tkwi_due_of(record, now),
                              group_of(schedule, record));
        }
    }
}

/* Moves the coming slot's share for the ticks that have passed. True if some of it is left. */
static bool cascade_level(tkwi_schedule *schedule, uint32_t level) {
    const tkwi_buckets *const slots = &schedule->slots;
    const uint32_t shift = far_shift(schedule, level);
    const tkw_ticks now = schedule->now;
    const tkw_ticks start = span_start(now, shift);
    const tkw_ticks end = start + (UINT64_C(1) << shift);

    /* Only a jump in time arrives at a slot that is still occupied. */
    if (tkwi_buckets_occupied(slots, far_slot(schedule, level, now))) {
        move_chunks(schedule, far_slot(schedule, level, now), UINT64_MAX);
    }
    const uint32_t coming = far_slot(schedule, level, end);
    const uint64_t chunks = tkwi_buckets_chunks_in(slots, coming);
    if (chunks == 0) {
        return false;
    }
    const tkw_ticks first_owed = tkwi_max(schedule->last_cascade + 1, start);
    const uint64_t passed = now - first_owed + 1;
    const uint64_t window = end - first_owed;
    move_chunks(schedule, coming, (chunks * passed + window - 1) / window);
    return tkwi_buckets_occupied(slots, coming);
}

/* Nothing is ever filed in a coming slot, so a level has no new work until its next slot comes. */
void tkwi_schedule_cascade(tkwi_schedule *schedule) {
    const tkw_ticks now = schedule->now;
    uint32_t levels = schedule->moving;
    const uint32_t far_levels = schedule->slots.buckets_in_use != 0 ? schedule->far_levels : 0;
    for (uint32_t level = 0;
         level < far_levels && (now ^ schedule->last_cascade) >> far_shift(schedule, level) != 0;
         level++) {
        levels |= UINT32_C(1) << level;
    }
    tkwi_schedule_skip_to(schedule, now);
    schedule->moving = 0;
    while (levels != 0) {
        const uint32_t level = tkwi_highest_bit(levels);
        levels ^= UINT32_C(1) << level;
        schedule->moving |= (uint32_t)cascade_level(schedule, level) << level;
    }
    schedule->next_cascade =
        schedule->moving != 0 ? now + 1 : schedule->near_end - (UINT64_C(1) << schedule->near_bits);
    schedule->last_cascade = now;
}

/* How many slots lie before the first occupied one, going round a level from `from`. */
static uint32_t distance_round(const tkwi_buckets *slots, uint32_t first, uint32_t count,
                               uint32_t from) {
    uint32_t slot = tkwi_buckets_find(slots, from, first + count);
    if (slot == TKWI_NO_BUCKET) {
        slot = tkwi_buckets_find(slots, first, from);
    }
    return slot == TKWI_NO_BUCKET ? TKWI_NO_BUCKET : (slot - from) & (count - 1);
}

tkw_ticks tkwi_schedule_next_stop(const tkwi_schedule *schedule) {
    const tkwi_buckets *const slots = &schedule->slots;
    if (slots->buckets_in_use == 0) {
        return TKW_NEVER;
    }
    const tkw_ticks next = schedule->now + 1;
    const uint32_t near =
        distance_round(slots, 0, schedule->first_far_slot, tkwi_near_slot(schedule, next, 0));
    tkw_ticks stop = near == TKWI_NO_BUCKET ? TKW_NEVER : next + (near >> schedule->group_bits);
    for (uint32_t level = 0; level < schedule->far_levels; level++) {
        const uint32_t shift = far_shift(schedule, level);
        const tkw_ticks coming = span_start(schedule->now, shift) + (UINT64_C(1) << shift);
        if (stop <= coming) {
            break;
        }
        const uint32_t far = distance_round(slots, far_slot(schedule, level, 0), TKWI_FAR_SLOTS,
                                            far_slot(schedule, level, coming));
        if (far != TKWI_NO_BUCKET) {
            stop = tkwi_min(stop, coming + ((uint64_t)far << shift));
        }
    }
    return stop;
}
