/* A small game that has some of every kind of a loop's state, for the tests of saves. */
#ifndef TICKWHEEL_TESTS_LOOP_SAMPLE_GAME_H
#define TICKWHEEL_TESTS_LOOP_SAMPLE_GAME_H

#include <tickwheel/action.h>
#include <tickwheel/loop.h>

#include "state/saved.h"

/* The game's own memory, which a test rolls back or saves by copying it. */
typedef struct {
    uint64_t checksum; /* of every call, with its argument and its times */
    uint64_t calls;
    float door;
    tkw_object unit;
    tkw_object casts; /* the unit's child */
    tkw_loop_timer repeat;
    tkw_tickable mover;
    tkw_timer plain; /* on game time */
} sample_world;

typedef struct {
    tkw_loop *loop;
    tkw_actions *actions; /* on steps */
    tkw_names *names;
    sample_world world;
} sample_game;

tkw_loop_config sample_config(void);

/* With an empty loop. The game must stay where it is. */
void sample_open(sample_game *game, tkw_loop_config config);
void sample_close(sample_game *game);

/* Fills it, and plays some frames. Notices, an on_end and owed steps are left waiting. */
void sample_populate(sample_game *game);

/* The frames' lengths are uneven, and follow from their numbers. */
void sample_play(sample_game *game, uint32_t frames);

/* Named, with a number for an argument. */
tkw_loop_fn sample_on_call;
tkw_tickable_fn sample_on_round;
tkw_fn sample_on_plain_call;

/* These must succeed. */
uint64_t sample_hash(const sample_game *game);
saved sample_save(const sample_game *game);
saved sample_export(const sample_game *game, tkw_object object);

/* Repairs the size and checksum of any bytes, and gives them to a load and an import. What either
 * accepts is played and saved again. It aborts if a refusal changes anything, and tells whether
 * either succeeded. */
bool sample_try_forgery(const unsigned char *bytes, size_t size);

#endif
