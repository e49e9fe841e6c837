/* What one run of a script saw, in order: every answer and every callback. */
#ifndef TICKWHEEL_TESTS_ACTION_MODEL_TIMELINE_H
#define TICKWHEEL_TESTS_ACTION_MODEL_TIMELINE_H

#include <stdio.h>
#include <tickwheel/tickwheel.h>

#include "support/round_trip.h"

typedef struct {
    const char *what; /* static text */
    tkw_ticks tick;
    uint32_t subject; /* the number of a step, lens, scope or timer */
    int64_t value;
    uint32_t depth; /* in callbacks */
    uint32_t route; /* of a call, a layer_route; not compared */
} layer_event;

typedef struct {
    layer_event *events;
    size_t length, capacity;
    size_t unjudged; /* how many of the last events the model has no rule for */
    bool has_left_the_rules;
    trip_counts detours; /* see layer_detour.h */
    char detour_fault[256];
} layer_timeline;

void layer_timeline_add(layer_timeline *timeline, layer_event event);
void layer_timeline_free(layer_timeline *timeline);

/* For a model that has no rule for what follows: the rest of its run is not judged. */
static inline void layer_no_rule_if(layer_timeline *timeline, bool condition) {
    timeline->has_left_the_rules |= condition;
}

/* The index of the first event in which they differ, or SIZE_MAX. */
size_t layer_timeline_difference(const layer_timeline *one, const layer_timeline *other);

/* Prints the events from `first` up to, but not including, `end`. */
void layer_timeline_print(const layer_timeline *timeline, size_t first, size_t end, FILE *out);

#endif
