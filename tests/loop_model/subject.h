/* What the driver drives: the library's loop, or the model of one. */
#ifndef TICKWHEEL_TESTS_LOOP_MODEL_SUBJECT_H
#define TICKWHEEL_TESTS_LOOP_MODEL_SUBJECT_H

#include "loop_model/trace.h"
#include "model/relay.h"

typedef struct {
    uint32_t steps, span_ns; /* that many steps take that long, in lowest terms */
    uint32_t max_steps;
    uint32_t groups;
    uint32_t max_timers;
    uint32_t max_objects;
    uint32_t max_tickables;
    uint32_t max_dependencies;
    int64_t max_elapsed;
    int64_t smoothing;
    bool has_controls; /* rates, parents, new periods, stops and the like */
} loop_settings;

typedef enum {
    DETOUR_TAKE, /* a snapshot and a save, for one of the next two */
    DETOUR_RESTORE,
    DETOUR_LOAD_BACK,
    DETOUR_RELOAD, /* saves the loop, and goes on with a new one that loads the save */
    DETOUR_CLONE,  /* exports each object, imports it beside itself, and drops the copy */
    DETOURS
} loop_detour;

typedef void loop_listener_fn(void *listener, loop_callback callback);
typedef loop_answer loop_call_fn(void *loop, const loop_op *op);

typedef struct {
    loop_settings settings;
    relay_pair *relay;
    loop_listener_fn *on_callback; /* may make calls */
    void *listener;
} loop_setup;

typedef struct {
    void *(*create)(const loop_setup *setup);
    loop_call_fn *call;
    void (*release)(void *loop); /* after an OP_DESTROY that succeeded */
    /* Between frames, while no batch is open or waits. NULL for a subject that makes none. */
    void (*detour)(void *loop, loop_detour detour);
} loop_subject;

extern const loop_subject loop_library;
extern const loop_subject loop_model;

#endif
