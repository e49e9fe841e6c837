/* A small wheel or loop with something of each kind in it, and what a user can tell of its state.
 */
#ifndef TICKWHEEL_TESTS_OVERLAP_WORLD_H
#define TICKWHEEL_TESTS_OVERLAP_WORLD_H

#include <tickwheel/action.h>
#include <tickwheel/lens.h>
#include <tickwheel/loop.h>

typedef enum {
    WORLD_OF_SCOPES,
    WORLD_OF_OBJECTS,
    WORLD_OF_ACTIONS,
    WORLD_OF_DISCARDS, /* the same, with only the calls that free and reuse steps */
    WORLD_OF_LENSES,
    WORLD_KINDS
} world_kind;

enum {
    WORLD_WORKERS = 2,
    WORLD_DEPTH = 3
};

/* What one worker has to itself. It starts with dead handles, so a call on something whose making
 * is left out does nothing. */
typedef struct {
    uintptr_t number;
    tkw_scope scope;
    tkw_object object;
    tkw_timer timer;
    tkw_lens lens;
    tkw_action group, ease, made; /* the first two are there from the start */
} world_hand;

/* The root has a child, and that has one. Each has a timer, and the root is what is exported. */
typedef struct {
    tkw_scope scopes[WORLD_DEPTH];
    tkw_object objects[WORLD_DEPTH];
    tkw_timer timers[WORLD_DEPTH];
    tkw_loop_timer loop_timer;
    tkw_action running;
    tkw_lens lens;
} world_handles;

typedef struct {
    tkw_loop *loop;   /* or NULL */
    tkw_wheel *wheel; /* a loop's is that of its steps */
    tkw_actions *actions;
    tkw_lens_set *lenses;
    world_handles scene;
    world_hand hands[WORLD_WORKERS];
    float value;
    uint64_t told; /* of all callbacks, in any order */
} overlap_world;

/* Callbacks that a world names. Their arguments are numbers. */
tkw_fn world_on_timer;
tkw_loop_fn world_on_loop_timer;
tkw_action_fn world_on_action;

/* Gives up unless `holds`. Each program that uses a world has its own. */
void world_require(bool holds, const char *what);

tkw_names *world_names(void);

void world_create(overlap_world *world, world_kind kind, const tkw_memory *memory);
void world_fill(overlap_world *world);
void world_destroy(overlap_world *world);

/* With no owner, the calling thread's calls are another thread's. */
void world_set_owned(overlap_world *world, bool owned);

tkw_status world_hash(const overlap_world *world, const tkw_names *names, uint64_t *hash);

typedef enum {
    BY_SAVE,
    BY_EXPORT,
    BY_HASH
} world_reader;

typedef struct {
    tkw_status status;
    size_t size;
    unsigned char bytes[4096];
} world_reading;

void world_read(overlap_world *world, world_reader reader, const tkw_names *names,
                world_reading *reading);

/* Loads or imports a reading into an empty world. Gives a digest of which of the scene's handles
 * are alive, whom a sync then tells of what, and the state that is left. */
uint64_t world_outcome(overlap_world *empty, const world_handles *scene, world_reader reader,
                       const tkw_names *names, const world_reading *reading);

#endif
