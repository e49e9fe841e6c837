#include "action_model/timeline.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "support/harness.h"

void layer_timeline_add(layer_timeline *timeline, layer_event event) {
    if (timeline->length == timeline->capacity) {
        timeline->capacity = 2 * timeline->capacity + 256;
        layer_event *grown = realloc(timeline->events, timeline->capacity * sizeof event);
        harness_require(grown != NULL, "memory");
        timeline->events = grown;
    }
    timeline->events[timeline->length++] = event;
    timeline->unjudged += timeline->has_left_the_rules ? 1 : 0;
}

void layer_timeline_free(layer_timeline *timeline) {
    free(timeline->events);
    *timeline = (layer_timeline){0};
}

static bool are_alike(const layer_event *one, const layer_event *other) {
    return strcmp(one->what, other->what) == 0 && one->tick == other->tick &&
           one->subject == other->subject && one->value == other->value &&
           one->depth == other->depth;
}

size_t layer_timeline_difference(const layer_timeline *one, const layer_timeline *other) {
    for (size_t i = 0; i < one->length || i < other->length; i++) {
        if (i == one->length || i == other->length ||
            !are_alike(&one->events[i], &other->events[i])) {
            return i;
        }
    }
    return SIZE_MAX;
}

void layer_timeline_print(const layer_timeline *timeline, size_t first, size_t end, FILE *out) {
    static const char *const routes[] = {"", " (worker)", " (batch)", " (worker's batch)"};
    for (size_t i = first; i < end && i < timeline->length; i++) {
        const layer_event *event = &timeline->events[i];
        fprintf(out, "%4" PRIu64 ": %*s%s %" PRIu32 " = %" PRId64 "%s\n", event->tick,
                (int)(2 * event->depth), "", event->what, event->subject, event->value,
                routes[event->route]);
    }
}
