/* What the driver keeps beside a real loop. */
#ifndef TICKWHEEL_TESTS_LOOP_MODEL_LIBRARY_H
#define TICKWHEEL_TESTS_LOOP_MODEL_LIBRARY_H

#include "loop_model/subject.h"
#include "state/saved.h"

typedef struct real_loop real_loop;

/* A callback's `arg`. */
typedef struct {
    real_loop *real;
    uint64_t handle;
} named;

struct real_loop {
    loop_setup setup;
    tkw_loop *fronts[BATCH_SLOTS];
    uint32_t owner; /* the relay's thread */
    bool destroying;
    named names[NAME_COUNT];
    tkw_lens lenses[LENS_SLOTS];
    bool is_muted; /* while a loop that was replaced is destroyed */
    /* What to add to the loop's counters, which are not state. */
    uint64_t refused, key_collisions;
    tkw_names *callback_names;
    tkw_snapshot *snapshot;
    saved file;
    real_loop *at_take;
    uint64_t hash;
};

/* ---- library.c ---- */

tkw_loop *real_loop_create(real_loop *real);
tkw_names *real_loop_name_callbacks(tkw_to_id_fn *to_id, tkw_from_id_fn *from_id);

/* ---- library_detours.c ---- */

void real_loop_detour(void *loop, loop_detour detour);
void real_loop_release(void *loop);

#endif
