/* The loop's part of a hash, a save or an export, and of reading one back.
 *
 * The loop is a layer of its own kernel. src/state writes the timers and scopes of all five
 * kernels, and these add what lies beside them. docs/format.md says what the fields mean. */
#ifndef TICKWHEEL_LOOP_SAVED_H
#define TICKWHEEL_LOOP_SAVED_H

#include "loop/state.h"
#include "state/loading.h"
#include "state/saving.h"

/* The most that a saved count of steps or frames, and a saved time, can be. */
#define TKWI_MOST_SAVED_STEPS (UINT64_C(1) << 53)
#define TKWI_MOST_SAVED_NS (UINT64_C(5) << 60)

static inline tkwi_loop *tkwi_loop_of_layer(const tkwi_layer *layer) {
    return TKWI_CONTAINER(tkwi_loop, layer, (uintptr_t)layer);
}

/* What one walk keeps. */
typedef struct {
    tkwi_loop *loop;
    tkwi_numbering verdicts; /* whether each object that has come up is in it */
    bool has_every_object;   /* so that any other is out */
    uint64_t *tickables;     /* items, by group and then in the order of adding */
    uint32_t tickable_count;
} tkwi_loop_walk;

/* NULL if there is no memory. */
tkwi_loop_walk *tkwi_loop_walk_of(tkwi_saving *saving);

/* What a load keeps from `check` to `build`. The arrays are by row. */
typedef struct {
    tkwi_loop *loop;
    tkwi_input clocks;
    uint64_t now[TKWI_LOOP_CLOCKS]; /* the save's; all 0 in an import */
    tkwi_input timers;
    tkwi_input objects;
    tkwi_input tickables;
    tkwi_input dependencies;
    tkwi_callback *tickables_calls; /* TKWI_ROUNDS for each */
    const uint64_t *tickable_keys;
    uint32_t *leaders_first; /* the tickables' rows, each after its leaders; from element 0 */
} tkwi_loop_plan;

void tkwi_loop_write_clocks(tkwi_saving *saving, const tkwi_loop *loop);
void tkwi_loop_check_clocks(tkwi_loading *loading, tkwi_loop_plan *plan);
void tkwi_loop_build_clocks(const tkwi_loop_plan *plan);

/* Whether the file was written with the loop's step length. */
bool tkwi_loop_steps_match(const tkwi_loop_plan *plan);

void tkwi_loop_write_timers(tkwi_saving *saving, const tkwi_loop *loop);
void tkwi_loop_check_timers(tkwi_loading *loading, tkwi_loop_plan *plan);
void tkwi_loop_build_timers(const tkwi_loading *loading, const tkwi_loop_plan *plan);

/* These four are as in tkwi_state_type. */
void tkwi_loop_complete_closes(tkwi_layer *layer);
void tkwi_loop_refuse_nameless(const tkwi_saving *saving, const tkwi_record *record);
bool tkwi_loop_leaves_out(tkwi_saving *saving, const tkwi_kernel_view *view, uint32_t scope_index);
void tkwi_loop_number_scopes(tkwi_saving *saving);

void tkwi_loop_write_objects(tkwi_saving *saving, const tkwi_loop *loop);
void tkwi_loop_check_objects(tkwi_loading *loading, tkwi_loop_plan *plan);
void tkwi_loop_build_objects(const tkwi_loading *loading, const tkwi_loop_plan *plan);

/* Fills in the walk's `tickables`. An export's objects are numbered by then. */
void tkwi_loop_list_tickables(tkwi_saving *saving, tkwi_loop_walk *walk);
void tkwi_loop_write_tickables(tkwi_saving *saving, const tkwi_loop_walk *walk);
void tkwi_loop_check_tickables(tkwi_loading *loading, tkwi_loop_plan *plan);
void tkwi_loop_build_tickables(const tkwi_loading *loading, const tkwi_loop_plan *plan);

#endif
