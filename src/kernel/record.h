/* What is stored for a timer. Records name each other by index.
 *
 *   word     generation | period | layer 2 | flags 5 | group 3 | cause 3 | phase 3
 *   timing   due tick 42 (ticks remaining, while frozen) | flags 3 | calls left 6 | place, high 13
 *
 * A larger wheel has longer indices and so shorter generations, which leaves it more bits for the
 * period: see kernel.c. A period or a count that does not fit goes on in the timer's extras. */
#ifndef TICKWHEEL_KERNEL_RECORD_H
#define TICKWHEEL_KERNEL_RECORD_H

#include "base/buckets.h"
#include "base/table.h"
#include "platform/queue.h"

#include <stdalign.h>

/* `word` is shared. The rest belongs to the setter until the set is applied, then to the owner. */
typedef struct {
    alignas(8) _Atomic(uint64_t) word;
    tkw_fn *fn;
    void *arg;
    uint64_t timing; /* while the record is itself queued: see command.h */
    union {
        tkwi_node node; /* until it is applied */
        struct {
            uint32_t place_low;
            uint32_t where; /* once it has ended: the next that waits for a notice */
        };
    };
} tkwi_record;

_Static_assert(sizeof(tkwi_record) == 40 || sizeof(void *) < 8, "a timer is exactly 40 bytes");

/* Beside a record, and touched only for a timer that needs it. */
typedef struct {
    uint32_t period;
    uint32_t more_calls;
} tkwi_extras;

/* ---- The word ---- */

/* Where a timer is in its life. Only the owner moves it on once it is set. */
typedef enum {
    TKWI_FREE,
    TKWI_ARMED,   /* applied: in a slot, in a pass, frozen, or in a call that the gate shows */
    TKWI_RUNNING, /* in any other call: see claims.h */
    TKWI_QUEUED,  /* set, and on its way through the queue */
    TKWI_BATCHED, /* set, in a batch that is not applied yet */
    TKWI_ENDED    /* waits for its notice */
} tkwi_phase;

/* Who set a timer. */
typedef enum {
    TKWI_BY_USER,
    TKWI_BY_ACTION,
    TKWI_BY_LENS
} tkwi_setter;

#define TKWI_PHASE_MASK UINT64_C(7)
#define TKWI_CAUSE_SHIFT 3 /* a tkw_end, which any thread may set once */
#define TKWI_CAUSE_MASK (UINT64_C(7) << TKWI_CAUSE_SHIFT)
#define TKWI_GROUP_SHIFT 6
#define TKWI_FLAGS_SHIFT 9 /* a spec's flags, with the scope in place of TKW_START_NOW */
#define TKWI_ONCE_PER_ADVANCE ((uint64_t)TKW_ONCE_PER_ADVANCE << TKWI_FLAGS_SHIFT)
#define TKWI_NOTIFY ((uint64_t)TKW_NOTIFY_END << TKWI_FLAGS_SHIFT)
#define TKWI_SCOPED ((uint64_t)TKW_START_NOW << TKWI_FLAGS_SHIFT)
#define TKWI_STARTS_PAUSED ((uint64_t)TKW_START_PAUSED << TKWI_FLAGS_SHIFT)
#define TKWI_PACED TKWI_STARTS_PAUSED    /* once it is applied: see paced.h */
#define TKWI_WATCHED (UINT64_C(1) << 13) /* another thread is ending it: see claims.h */
#define TKWI_SETTER_SHIFT 14
#define TKWI_PERIOD_SHIFT 16

static inline tkwi_phase tkwi_phase_of(uint64_t word) {
    return (tkwi_phase)(word & TKWI_PHASE_MASK);
}

static inline uint64_t tkwi_with_phase(uint64_t word, tkwi_phase phase) {
    return (word & ~TKWI_PHASE_MASK) | (uint64_t)phase;
}

/* Whether it has a place, and counts as pending. */
static inline bool tkwi_is_applied(uint64_t word) {
    return (uint32_t)tkwi_phase_of(word) - TKWI_ARMED <= TKWI_RUNNING - TKWI_ARMED;
}

static inline tkw_end tkwi_cause_of(uint64_t word) {
    return (tkw_end)((word & TKWI_CAUSE_MASK) >> TKWI_CAUSE_SHIFT);
}

static inline uint64_t tkwi_with_cause(uint64_t word, tkw_end cause) {
    return word | (uint64_t)cause << TKWI_CAUSE_SHIFT;
}

static inline uint32_t tkwi_group_of(uint64_t word) {
    return (uint32_t)(word >> TKWI_GROUP_SHIFT) & (TKW_MAX_GROUPS - 1);
}

static inline tkwi_setter tkwi_setter_of(uint64_t word) {
    return (tkwi_setter)(word >> TKWI_SETTER_SHIFT & 3);
}

/* Whether the timer is ARMED, has no cause, and has none of `flags`. */
static inline bool tkwi_is_armed_without(uint64_t word, uint64_t flags) {
    return (word & (TKWI_PHASE_MASK | TKWI_CAUSE_MASK | flags)) == TKWI_ARMED;
}

/* ---- The timing ---- */

#define TKWI_COUNT_SHIFT 13
#define TKWI_PLACE_HIGH_MASK ((UINT64_C(1) << TKWI_COUNT_SHIFT) - 1)
#define TKWI_PLACE_LIMIT (UINT64_C(1) << (32 + TKWI_COUNT_SHIFT))
#define TKWI_SHORT_COUNT UINT32_C(63) /* 0: no limit */
#define TKWI_ONE_CALL (UINT64_C(1) << TKWI_COUNT_SHIFT)
#define TKWI_COUNT_MASK (TKWI_SHORT_COUNT * TKWI_ONE_CALL)
#define TKWI_MORE_CALLS (UINT64_C(1) << 19) /* the extras have the rest of the count */
#define TKWI_LISTED (UINT64_C(1) << 20)     /* in its scope's list: see members.h */
#define TKWI_DEFERRED (UINT64_C(1) << 21)   /* see tkwi_take_deferred */
#define TKWI_DUE_SHIFT 22
#define TKWI_BELOW_DUE ((UINT64_C(1) << TKWI_DUE_SHIFT) - 1)

/* `where` is a position in the slots, or one of these. */
#define TKWI_IN_PASS TKWI_POSITION_LIMIT /* taken by the pass in progress, or running */
#define TKWI_HELD (TKWI_IN_PASS + 1)     /* frozen by its scope alone */
#define TKWI_PAUSED (TKWI_IN_PASS + 2)   /* frozen by its own pause */

static inline bool tkwi_is_filed(const tkwi_record *record) {
    return record->where < TKWI_IN_PASS;
}

static inline bool tkwi_is_frozen(const tkwi_record *record) {
    return record->where > TKWI_IN_PASS;
}

/* A timer's place is its rank in the set order. */
static inline uint64_t tkwi_place_of(const tkwi_record *record) {
    return (record->timing & TKWI_PLACE_HIGH_MASK) << 32 | record->place_low;
}

static inline void tkwi_set_place(tkwi_record *record, uint64_t place) {
    record->timing = (record->timing & ~TKWI_PLACE_HIGH_MASK) | place >> 32;
    record->place_low = (uint32_t)place;
}

/* An applied timer is never due before `now`, so the low bits are enough. */
static inline tkw_ticks tkwi_ticks_to_due(const tkwi_record *record, tkw_ticks now) {
    return (record->timing - (now << TKWI_DUE_SHIFT)) >> TKWI_DUE_SHIFT;
}

static inline tkw_ticks tkwi_due_of(const tkwi_record *record, tkw_ticks now) {
    return now + tkwi_ticks_to_due(record, now);
}

static inline tkw_ticks tkwi_frozen_ticks_of(const tkwi_record *record) {
    return record->timing >> TKWI_DUE_SHIFT;
}

static inline void tkwi_set_ticks(tkwi_record *record, tkw_ticks due_or_remaining) {
    record->timing = due_or_remaining << TKWI_DUE_SHIFT | (record->timing & TKWI_BELOW_DUE);
}

static inline void tkwi_freeze(tkwi_record *record, tkw_ticks remaining, uint32_t why) {
    tkwi_set_ticks(record, remaining);
    record->where = why;
}

static inline bool tkwi_in_last_call(const tkwi_record *record) {
    return (record->timing & (TKWI_COUNT_MASK | TKWI_MORE_CALLS)) == TKWI_ONE_CALL;
}

/* A count's bits for the timing. It writes the extras only if the count does not fit. */
static inline uint64_t tkwi_pack_count(tkwi_extras *extras, uint32_t count) {
    if (TKWI_LIKELY(count <= TKWI_SHORT_COUNT)) {
        return count * TKWI_ONE_CALL;
    }
    extras->more_calls = count - TKWI_SHORT_COUNT;
    return TKWI_COUNT_MASK | TKWI_MORE_CALLS;
}

static inline uint32_t tkwi_unpack_count(const tkwi_extras *extras, uint64_t timing) {
    return (uint32_t)((timing & TKWI_COUNT_MASK) / TKWI_ONE_CALL) +
           ((timing & TKWI_MORE_CALLS) != 0 ? extras->more_calls : 0);
}

static inline void tkwi_set_count(tkwi_record *record, tkwi_extras *extras, uint32_t count) {
    record->timing =
        (record->timing & ~(TKWI_COUNT_MASK | TKWI_MORE_CALLS)) | tkwi_pack_count(extras, count);
}

/* Half of all records lie on two cache lines. */
TKWI_INLINE void tkwi_prefetch_record(const tkwi_record *record) {
    tkwi_prefetch(record);
    tkwi_prefetch(&record->where);
}

TKWI_INLINE void tkwi_prefetch_record_early(const tkwi_record *record) {
    tkwi_prefetch_early(record);
    tkwi_prefetch_early(&record->where);
}

#endif
