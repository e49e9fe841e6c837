/* Plays a string of bytes as calls on a wheel and one of its layers, and writes down what it sees.
 * The same code drives the library, through its public calls alone, and the model. Callbacks take
 * their own calls from the same bytes, so the two stay in step for as long as they agree.
 *
 * This file has what actions and lenses share: ticks, the clock, scopes, plain timers and routes.
 */
#ifndef TICKWHEEL_TESTS_ACTION_MODEL_LAYER_DRIVER_H
#define TICKWHEEL_TESTS_ACTION_MODEL_LAYER_DRIVER_H

#include <tickwheel/state.h>

#include "action_model/naive_wheel.h"
#include "action_model/timeline.h"
#include "model/relay.h"

enum {
    LAYER_MAX_SCRIPT = 1500, /* further bytes are ignored */
    LAYER_SCOPES = 3
};

typedef enum {
    LAYER_BY_OWNER,
    LAYER_BY_WORKER,
    LAYER_BY_BATCH,
    LAYER_BY_WORKERS_BATCH,
    /* For a whole run: the script chooses each call's route, and when batches are submitted. */
    LAYER_BY_ANY
} layer_route;

typedef struct layer_driver layer_driver;
typedef void layer_fn(void *state);

typedef struct {
    const char *directory;
    bool calls_back_at_once; /* inside the owner's call, so that others' need an intake each */
    bool has_families;       /* scopes get rates, and may be children of the one before */
    void *(*create)(layer_driver *driver);
    layer_fn *make_a_call;
    layer_fn *observe; /* notes what can be read without a call that changes something */
    layer_fn *destroy; /* the layer, and then the state */
    /* For detours. The wheel's `user` is the layer_driver. */
    size_t state_size; /* a rollback copies the state back */
    void (*add_names)(tkw_names *names);
    void *(*make_store)(void *state, tkw_wheel *wheel); /* with the same config */
    void *(*swap_store)(void *state, void *store);      /* gives the one that it had */
    layer_fn *release;                                  /* a store */
} layer_kind;

typedef struct {
    const layer_kind *layer;
    const uint8_t *bytes;
    size_t size;
    relay_pair *relay;
} layer_script;

struct layer_driver {
    const layer_script *script;
    size_t position;
    layer_route route; /* of the calls outside callbacks */
    layer_timeline *timeline;
    void *state;
    naive_wheel *model; /* or else `wheel` */
    tkw_wheel *wheel;
    tkw_wheel *batches[2];
    tkw_scope scopes[LAYER_SCOPES];
    tkw_ticks clock;
    tkw_ticks last_tick; /* once the wheel is gone */
    uint32_t depth;
    bool has_clock, is_tick_open, is_ending;
};

/* With one route for every call outside callbacks, the owner syncs before it looks or ticks. Then
 * the timeline must not depend on the route. */
layer_timeline layer_play(const layer_script *script, layer_route route, bool on_model);

/* ---- For a layer's own calls ---- */

/* A number below `bound`, which is at most 256. Always 0 once the script is used up. */
uint32_t layer_draw(layer_driver *driver, uint32_t bound);

/* Mostly none; it may be closed. */
tkw_scope layer_draw_scope(layer_driver *driver);

/* One of the numbers 1 to `count`, mostly a recent one; seldom 0. */
uint32_t layer_draw_recent(layer_driver *driver, uint32_t count);

void layer_note(layer_driver *driver, const char *what, uint32_t subject, int64_t value);

/* Notes a callback, and makes the calls that the script has for it. */
void layer_callback(layer_driver *driver, const char *what, uint32_t subject, int64_t value);

/* `route` is the wheel or a batch, and NULL for the model. */
typedef int64_t layer_call_fn(void *arg, tkw_wheel *route);

typedef enum {
    LAYER_CREATES, /* by any route, with the same answer */
    LAYER_CHANGES, /* by any route, but a batch cannot know the answer yet */
    LAYER_LOOKS,   /* on either thread, but not in a batch */
    LAYER_STAYS    /* on the owner */
} layer_call_kind;

/* Makes a call by some route, and notes its answer. */
void layer_call(layer_driver *driver, layer_call_kind kind, const char *what, uint32_t subject,
                layer_call_fn *fn, void *arg);

#endif
