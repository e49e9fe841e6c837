/* A round makes the any-thread calls of the loop, the lenses and the actions, in a fixed order.
 * It takes no lock and allocates nothing of its own, so it can be watched or frozen anywhere. */
#ifndef TICKWHEEL_TESTS_THREADS_LAYER_CALLS_H
#define TICKWHEEL_TESTS_THREADS_LAYER_CALLS_H

#include <tickwheel/action.h>
#include <tickwheel/lens.h>
#include <tickwheel/loop.h>

/* The lenses and actions are on the loop's wheel of frames. */
typedef struct {
    tkw_loop *loop;
    tkw_lens_set *lenses;
    tkw_actions *actions;
} layer_set;

/* Only callbacks write it. */
typedef struct {
    uint64_t calls;   /* of timers and steps */
    uint64_t endings; /* notices, on_ends and on_finishes */
} layer_tally;

/* What each round adds to the tally, by the end of the first frame after it. */
enum {
    ROUND_CALLS = 2,
    ROUND_ENDINGS = 5
};

layer_set layer_set_create(void);
void layer_set_destroy(const layer_set *layers);

/* Gives the number of calls that did not answer as they do when no frame interrupts. */
uint32_t layer_calls_make(const layer_set *layers, layer_tally *tally, bool in_batch);

#endif
