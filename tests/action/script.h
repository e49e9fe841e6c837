/* Random action trees as data, and an interpreter that polls one on every tick. It knows nothing of
 * pauses or cancels: it gives the trace of an undisturbed run. */
#ifndef TICKWHEEL_TESTS_SCRIPT_H
#define TICKWHEEL_TESTS_SCRIPT_H

#include <tickwheel/action.h>

enum {
    SCRIPT_MAX_NODES = 128,
    SCRIPT_MAX_CHILDREN = 3,
    SCRIPT_MAX_EVENTS = 200,
    SCRIPT_VARIABLES = 2,
    SCRIPT_TICKS = 24
};

typedef enum {
    NODE_DELAY,
    NODE_CALL,     /* sets its variable to its number */
    NODE_PROPERTY, /* eases its variable to its number */
    NODE_ROUTINE,  /* waits its ticks, and then for its child */
    NODE_SEQUENCE,
    NODE_PARALLEL,
    NODE_REPEAT,
    NODE_FOREVER,
    NODE_KINDS
} script_kind;

typedef struct {
    script_kind kind;
    uint32_t amount; /* ticks or rounds */
    uint32_t child_count;
    uint32_t children[SCRIPT_MAX_CHILDREN];
} script_node;

/* Each node comes after its children, so the last is the root. */
typedef struct {
    uint32_t count;
    script_node nodes[SCRIPT_MAX_NODES];
} script;

typedef enum {
    SAW_CALL,
    SAW_READ,
    SAW_WRITE,
    SAW_ROUTINE_BEGIN,
    SAW_ROUTINE_WAKE,
    SAW_ROUTINE_END,
    SAW_ROUTINE_CUT, /* its value is the cause */
    SAW_FINISH       /* likewise */
} script_sight;

typedef struct {
    tkw_ticks tick;
    script_sight sight;
    uint32_t node;
    float value;
} script_event;

typedef struct {
    uint32_t count; /* may pass what `events` holds */
    script_event events[SCRIPT_MAX_EVENTS + SCRIPT_MAX_NODES];
} script_trace;

void script_make(script *tree, uint64_t seed);
void script_note(script_trace *trace, script_event event);

/* The events up to SCRIPT_TICKS of a tree that is started at tick 0, in it or after it. */
void script_interpret(const script *tree, bool starts_in_tick, script_trace *trace);

#endif
