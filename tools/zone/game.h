/* The zone's rules. Jobs and ticks take turns: a job touches only its own range of entities, and a
 * callback may touch any. Thoughts run in parallel, and touch only their own entity. */
#ifndef TICKWHEEL_ZONE_GAME_H
#define TICKWHEEL_ZONE_GAME_H

#include "engine.h"
#include "pool.h"

#include <stdatomic.h>
#include <tickwheel/state.h>

/* The most that one entity needs: an idle timeout, a cooldown, a poison, a stun, and either a
 * respawn or its thinking. One that thinks has both for a moment, as it is buried. */
#define ZONE_TIMERS_AN_ENTITY 5
#define ZONE_MAX_ENTITIES 50000000

typedef struct {
    tkw_scope scope;
    tkw_timer idle;
    tkw_timer stun; /* outside the scope, which it keeps paused; null unless stunned */
    uint32_t target;
    uint8_t health;
    uint8_t poison_hits_left;
    bool cooling_down;
    uint8_t mood; /* what it last thought */
} zone_entity;

typedef struct {
    const zone_engine *engine;
    tkw_wheel *wheel;
    zone_entity *entities;
    uint8_t *lives; /* apart from the entities, since every job reads every one */
    uint32_t entity_count;
    uint32_t think_period; /* 0: entities do not think */
    uint64_t seed;
    /* Its progress, from here to `deaths`: a checkpoint and a save keep these. */
    uint64_t deck; /* the callbacks' random numbers */
    tkw_ticks now;
    uint64_t checksum;
    uint64_t calls;
    uint64_t most_live_timers;
    _Atomic(uint64_t) timers_set;
    _Atomic(uint64_t) deaths;
    _Atomic(tkw_status) failure; /* of a call that the engine refused */
} zone_game;

/* Allocates the entities and touches their memory. False with errno. */
bool zone_game_init(zone_game *game, uint32_t entities, uint64_t seed);

/* Gives the game its timers. With a `think_period`, entities think on the pool. False with errno.
 */
bool zone_game_start(zone_game *game, const zone_engine *engine, uint32_t think_period,
                     zone_pool *pool);

void zone_game_free(zone_game *game);

/* A zone_job_fn, given the game: one turn for a range of entities, recorded in one batch. */
void zone_game_play(void *arg, uint32_t first, uint32_t end);

/* A name for each callback, whose id is the entity's index. NULL for lack of memory. */
tkw_names *zone_game_names(void);

/* For an entity that was read from a file. */
bool zone_game_entity_is_sound(const zone_game *game, uint32_t index);

#endif
