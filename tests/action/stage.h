/* A wheel and a store whose callbacks and values all have names, for the tests of state. */
#ifndef TICKWHEEL_TESTS_ACTION_STAGE_H
#define TICKWHEEL_TESTS_ACTION_STAGE_H

#include <tickwheel/action.h>

#include "support/testing.h"

enum {
    STAGE_STEPS = 128,
    STAGE_PAUSES = 100, /* a call with this number pauses its own tree */
    STAGE_APPENDS,      /* and with this it appends to `passed` */
    STAGE_FILE_SIZE = 8192
};

/* The game's own memory. */
typedef struct {
    float light;
    float position[2];
    double angle;
    int32_t score;
    int64_t gold;
    float volume;  /* behind functions, */
    int64_t level; /* as is this */
    uint32_t laps;
    tkw_scope unit;
    tkw_action watched, draft, held, part, passed, finished;
    uint64_t trace; /* a checksum of every callback */
} stage_world;

/* It is its wheel's `user`. */
typedef struct {
    tkw_wheel *wheel;
    tkw_actions *actions;
    tkw_names *names;
    stage_world world;
} action_stage;

typedef struct {
    size_t size;
    unsigned char bytes[STAGE_FILE_SIZE];
} stage_file;

action_stage *stage_create(void);

void stage_destroy(action_stage *stage);

tkw_action stage_call(action_stage *stage, uint32_t number);
tkw_action stage_routine(action_stage *stage, uint32_t number); /* 0 watches `watched` */

/* Starts something of every kind, some of it in `unit`, and runs a few ticks. */
void stage_begin_play(action_stage *stage);

/* By their timers, so that it needs no handle. */
void stage_resume_all(const action_stage *stage);

/* Goes on with that, and gives a checksum of the calls and of every tick's values. */
uint64_t stage_play_on(action_stage *stage, uint32_t ticks);

bool stage_write(void *file, const void *bytes, size_t size);
stage_file *stage_save(const action_stage *stage); /* yours to free */
uint64_t stage_hash(const action_stage *stage);

#endif
