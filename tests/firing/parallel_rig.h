/* The rig with group 0 parallel, under each split that makes one call at a time.
 *
 * Ordinary calls come in the split's order, so they are counted, not logged. The rig's log has only
 * what runs on the owner. */
#ifndef TICKWHEEL_TESTS_FIRING_PARALLEL_RIG_H
#define TICKWHEEL_TESTS_FIRING_PARALLEL_RIG_H

#include "support/rig.h"
#include "support/splits.h"

typedef struct {
    rig base;
    split way;
} parallel_rig;

int parallel_rig_setup_whole(void **state);
int parallel_rig_setup_backwards(void **state);
int parallel_rig_setup_shuffled(void **state);
int parallel_rig_setup_elsewhere(void **state);

#define ON_SPLIT(test, way)                                                                        \
    { #test " (" #way ")", test, parallel_rig_setup_##way, rig_teardown, NULL }
#define ON_EVERY_SPLIT(test)                                                                       \
    ON_SPLIT(test, whole), ON_SPLIT(test, backwards), ON_SPLIT(test, shuffled),                    \
        ON_SPLIT(test, elsewhere)

static inline split *split_of(rig *r) {
    return &((parallel_rig *)r)->way;
}

/* rig_configure, with group 0 parallel. */
void parallel_rig_configure(rig *r, tkw_config config);
#define CONFIGURE_PARALLEL(r, ...) parallel_rig_configure(r, (tkw_config){__VA_ARGS__})

/* A timer that takes `steps` on `call->wheel` in its first call, and `notice_steps` in its notice,
 * which it logs. A step with no timer acts on the caller. */
typedef struct {
    void *name;
    rig_step steps[4];
    rig_step notice_steps[4];
    bool plainly;      /* its call's steps go to the wheel behind the batch */
    tkw_ticks returns; /* from the first call; the others return TKW_CONTINUE */
    tkw_timer timer;
    uint32_t calls;
    tkw_call last_call;
} job;

/* Sets it with a notice. */
void job_set(rig *r, job *self, tkw_spec spec);
#define SET_JOB(r, self, ...) job_set(r, self, (tkw_spec){__VA_ARGS__})

#endif
