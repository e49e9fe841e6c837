/* Lists an object's tables and fields. The one list measures a snapshot, takes it, restores it, and
 * empties the object: before a load, or if it was made after the take. */
#ifndef TICKWHEEL_STATE_COPIER_H
#define TICKWHEEL_STATE_COPIER_H

#include "state/subject.h"

typedef enum {
    TKWI_MEASURE,
    TKWI_TAKE,
    TKWI_RESTORE,
    TKWI_CLEAR
} tkwi_copy_mode;

struct tkwi_copier {
    tkwi_copy_mode mode;
    bool failed;
    unsigned char *bytes;
    uint64_t used;
    const tkwi_allocator *allocator;
    tkwi_floors **floors; /* the list of the kernel or layer that is being copied */
};

/* Whether the object is being overwritten. */
static inline bool tkwi_copier_rewinds(const tkwi_copier *copier) {
    return copier->mode >= TKWI_RESTORE;
}

/* Addresses within the object, the wheel or the game may be among them. Clearing zeroes them. */
void tkwi_copy_bytes(tkwi_copier *copier, void *bytes, size_t size);

#define TKWI_COPY(copier, field) tkwi_copy_bytes(copier, &(field), sizeof(field))

/* A number that later copies depend on. It gives `count`, or in a restore what that was at the
 * take, or in a clear 0. */
uint32_t tkwi_copy_count(tkwi_copier *copier, uint32_t count);

/* A linked table's rows. Its generations do not rewind, and its free list is made anew. It gives
 * the highest index that it copies, for the table's columns. */
uint32_t tkwi_copy_table(tkwi_copier *copier, tkwi_table *table);

/* Elements 1 to `last` of an array. */
void tkwi_copy_column(tkwi_copier *copier, void *column, size_t size, uint32_t last);

/* Clearing leaves it empty on tick 0. */
void tkwi_copy_schedule(tkwi_copier *copier, tkwi_schedule *schedule);

/* Puts an empty schedule on any tick. */
void tkwi_schedule_restart(tkwi_schedule *schedule, tkw_ticks now);

/* ---- For src/state ---- */

void tkwi_copy_kernel(tkwi_copier *copier, tkwi_kernel *kernel);
void tkwi_copy_layer(tkwi_copier *copier, tkwi_layer *layer);

#endif
