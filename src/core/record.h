/* What is stored for a timer and for a scope. Records name each other by index. */
#ifndef TICKWHEEL_CORE_RECORD_H
#define TICKWHEEL_CORE_RECORD_H

#include "core/word.h"
#include "platform/compiler.h"
#include "platform/queue.h"

/* `word` is shared. The rest belongs to the setter until the set is applied, then to the owner. */
typedef struct {
    tkw_fn *fn;
    void *arg;
    _Atomic(uint64_t) word;
    /* Applied: due tick, low 42 (ticks remaining, while frozen) | place, high 22.
     * Before that: the whole due tick. */
    uint64_t timing;
    union {
        tkwi_node node; /* until it is applied */
        struct {
            uint32_t place_low;
            uint32_t where; /* once it has ended: the next that waits for a notice */
        };
    };
} tkwi_record;

_Static_assert(sizeof(tkwi_record) == 40 || sizeof(void *) < 8, "a timer is exactly 40 bytes");

#define TKWI_DUE_SHIFT 22
#define TKWI_PLACE_HIGH_MASK ((UINT64_C(1) << TKWI_DUE_SHIFT) - 1)
#define TKWI_PLACE_LIMIT (UINT64_C(1) << (32 + TKWI_DUE_SHIFT))

/* `where` is a position in the slots, or one of these. */
#define TKWI_IN_PASS (UINT32_C(1) << 31) /* taken by the pass in progress, or running */
#define TKWI_HELD (TKWI_IN_PASS + 1)     /* frozen by its scope alone */
#define TKWI_PAUSED (TKWI_IN_PASS + 2)   /* frozen by its own pause */

/* Beside a record, and touched only for a timer with a scope or a count. */
typedef struct {
    _Atomic(uint32_t) scope;
    _Atomic(uint32_t) next; /* in its scope; until the set is applied, the scope's generation */
    uint32_t previous;
    uint32_t calls_left;
} tkwi_side;

typedef struct {
    _Atomic(uint64_t) word;
    tkw_fn *on_end;
    void *arg;
    uint32_t first; /* of its timers */
    union {
        uint32_t pauses;
        uint32_t next_emptied; /* once it waits for its on_end */
    };
} tkwi_scope;

static inline bool tkwi_is_filed(const tkwi_record *record) {
    return record->where < TKWI_IN_PASS;
}

static inline bool tkwi_is_frozen(const tkwi_record *record) {
    return record->where > TKWI_IN_PASS;
}

static inline uint64_t tkwi_place_of(const tkwi_record *record) {
    return (record->timing & TKWI_PLACE_HIGH_MASK) << 32 | record->place_low;
}

/* Drops the due tick too, so it comes first. */
static inline void tkwi_set_place(tkwi_record *record, uint64_t place) {
    record->timing = place >> 32;
    record->place_low = (uint32_t)place;
}

/* An applied timer is never due before `now`, so the low bits are enough. */
static inline tkw_ticks tkwi_due_of(const tkwi_record *record, tkw_ticks now) {
    return now + ((record->timing - (now << TKWI_DUE_SHIFT)) >> TKWI_DUE_SHIFT);
}

static inline bool tkwi_is_due(const tkwi_record *record, tkw_ticks now) {
    return record->timing - (now << TKWI_DUE_SHIFT) <= TKWI_PLACE_HIGH_MASK;
}

static inline tkw_ticks tkwi_frozen_ticks_of(const tkwi_record *record) {
    return record->timing >> TKWI_DUE_SHIFT;
}

static inline void tkwi_set_ticks(tkwi_record *record, tkw_ticks due_or_remaining) {
    record->timing = due_or_remaining << TKWI_DUE_SHIFT | (record->timing & TKWI_PLACE_HIGH_MASK);
}

static inline void tkwi_add_ticks(tkwi_record *record, tkw_ticks ticks) {
    record->timing += ticks << TKWI_DUE_SHIFT;
}

/* Half of all records lie on two cache lines. */
TKWI_INLINE void tkwi_prefetch_record(const tkwi_record *record) {
    tkwi_prefetch(record);
    tkwi_prefetch(&record->where);
}

#endif
