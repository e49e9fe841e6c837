/* The values that a property writes. All of the actions' floating-point arithmetic is behind this
 * header, in value.c and easing.c, and has the same bits on every platform. */
#ifndef TICKWHEEL_ACTION_VALUE_H
#define TICKWHEEL_ACTION_VALUE_H

#include "platform/compiler.h"

#include <stdalign.h>
#include <tickwheel/action.h>

/* The three kinds of tkw_number_type, and then this. */
#define VALUE_FLOATS (TKW_NUMBER_INT64 + 1)

typedef union {
    float floats[TKW_ACTION_MAX_COMPONENTS];
    tkw_number number;
} property_value;

/* A value's way to its target, or by so much. */
typedef struct {
    uint8_t type;
    uint8_t components;
    uint8_t easing;
    bool is_relative;
    float floats_made; /* for relative floats: the progress at the last write */
    property_value to;
    /* Where it began. If it is relative, a real's moves with what others add, so that rounding does
     * not add up, and an integer's is the value as it was last read. */
    union {
        float floats[TKW_ACTION_MAX_COMPONENTS];
        struct {
            tkw_number number;
            double made; /* as `floats_made` */
        };
    } from;
} value_path;

/* A copy of a running ease of one float, which is not relative. */
typedef struct {
    float *value;
    float from, to;
    uint32_t elapsed;        /* at the next walk */
    unsigned int ticks : 24; /* so a float holds them exactly */
    unsigned int easing : 8;
} short_ease;

/* All that a call needs while its run has only to write one ease. These have an array of their own,
 * so that a pass over many reads nothing in between. */
typedef struct {
    union {
        unsigned char room[24]; /* so that the head's size is the same with 32-bit pointers */
        short_ease first;
        struct {
            const tkw_actions *actions;
            uint32_t detail;
        } longer; /* or else what to prefetch */
    };
    uint16_t calls;      /* so many more calls only write eases */
    uint8_t short_count; /* how many of the first eases are copied: here, and then in the run */
    bool is_quiet;       /* those are all, and they are written on every tick */
    uint32_t run_offset; /* from here to its run, in the size of this */
} ease_head;

_Static_assert(TKWI_CACHE_LINE % sizeof(ease_head) == 0, "a run is a whole number of heads away");

/* The second short ease, with which a run starts. */
static inline short_ease *second_ease_of(ease_head *head) {
    return (short_ease *)(void *)(head + head->run_offset);
}

static inline bool value_is_integer(const value_path *path) {
    return path->type == TKW_NUMBER_INT32 || path->type == TKW_NUMBER_INT64;
}

/* easing.c. tkw_easing_at with more digits, for a known easing and 0 < t < 1. */
double tkwi_easing_at(tkw_easing easing, double t);

/* Makes one call of each ease_head. */
void tkwi_write_short_eases(void *const *heads, uint32_t count);

/* value.c */
bool tkwi_value_target_is_in_range(const value_path *path);

/* For 0 < elapsed < ticks: the fraction of the time for a user's curve, and of the way on a usual
 * one. */
float tkwi_value_fraction(tkw_ticks elapsed, tkw_ticks ticks);
double tkwi_value_progress(const value_path *path, tkw_ticks elapsed, tkw_ticks ticks);

/* Takes in the value as it was read: at the start, or if it is relative before each write. */
void tkwi_value_note(value_path *path, const property_value *read);

property_value tkwi_value_at(value_path *path, double progress);

/* The same for floats on a usual curve that are not relative, with no copy in between. */
void tkwi_value_write_floats(const value_path *path, tkw_ticks elapsed, tkw_ticks ticks,
                             float *floats);

/* A relative one also adds the amounts of so many rounds that were skipped. */
property_value tkwi_value_at_end(value_path *path, uint64_t skipped_rounds);

#endif
