/* An errand makes the any-thread calls of the loop, the lenses and the actions, in a fixed row.
 * It takes no lock and allocates nothing of its own, so it can be watched or frozen anywhere. */
#ifndef TICKWHEEL_TESTS_THREADS_ERRANDS_H
#define TICKWHEEL_TESTS_THREADS_ERRANDS_H

#include <tickwheel/action.h>
#include <tickwheel/lens.h>
#include <tickwheel/loop.h>

/* The lenses and actions are on the loop's wheel of frames. */
typedef struct {
    tkw_loop *loop;
    tkw_lens_set *lenses;
    tkw_actions *actions;
} errand_town;

/* Only callbacks write it. */
typedef struct {
    uint64_t calls;   /* of timers and steps */
    uint64_t endings; /* notices, on_ends and on_finishes */
} errand_tally;

/* What each errand adds to the tally, by the end of the first frame after it. */
enum {
    ERRAND_CALLS = 2,
    ERRAND_ENDINGS = 5
};

errand_town errand_town_create(void);
void errand_town_destroy(const errand_town *town);

/* Gives the number of calls that did not answer as they do when no frame interrupts. */
uint32_t errand_run(const errand_town *town, errand_tally *tally, bool in_batch);

#endif
