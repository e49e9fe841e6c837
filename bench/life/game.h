/* The game of `life`, compiled once for each library so that its calls can be inlined.
 *
 * Before it includes this file, a library's side defines `life_entity`, which starts with a
 * `life_state state`, and `life_timers`. Afterwards it defines the four functions declared here. */
#ifndef BENCH_LIFE_GAME_H
#define BENCH_LIFE_GAME_H

#include "life/rules.h"

static inline void open_scope(life_timers *timers, life_entity *entity);
static inline void close_scope(life_timers *timers, life_entity *entity);
static inline void set_timer(life_timers *timers, life_entity *entity, life_timer timer,
                             uint32_t delay);
static inline void reset_idle(life_timers *timers, life_entity *entity);

enum {
    LIFE_ONE_ACTS_IN = 128
};

struct life_world {
    life_timers *timers;
    life_entity *entities;
    const bench_tally *tally;
    uint32_t count;
};

static inline void life_spawn(life_timers *timers, life_entity *entity, uint64_t hash) {
    entity->state.cooling = false;
    entity->state.poison_left = 0;
    open_scope(timers, entity);
    set_timer(timers, entity, LIFE_THINK, life_think_delay(hash));
    set_timer(timers, entity, LIFE_IDLE, LIFE_IDLE_TICKS);
}

/* Returns how many sets, resets and closes it made. */
static inline uint32_t life_act_once(life_timers *timers, life_entity *entity, uint64_t hash) {
    const uint64_t sixteenth = hash >> 60;
    if (sixteenth < 7) {
        reset_idle(timers, entity);
        return 1;
    }
    if (sixteenth < 13) {
        if (entity->state.cooling) {
            return 0;
        }
        entity->state.cooling = true;
        set_timer(timers, entity, LIFE_COOLDOWN, 5 + (uint32_t)(hash >> 32) % 128);
        return 1;
    }
    if (sixteenth < 15) {
        if (entity->state.poison_left != 0) {
            return 0;
        }
        entity->state.poison_left = LIFE_POISON_COUNT;
        set_timer(timers, entity, LIFE_POISON, LIFE_POISON_PERIOD);
        return 1;
    }
    close_scope(timers, entity);
    life_spawn(timers, entity, hash);
    return 3;
}

/* Of each run of 128 entities, one acts. */
static inline uint32_t life_act_on(life_timers *timers, const life_world *world, uint32_t first,
                                   uint32_t end) {
    life_entity *const entities = world->entities;
    const uint64_t seed = ~world->tally->stamp;
    uint32_t operations = 0;
    for (uint32_t run = first; run < end; run += LIFE_ONE_ACTS_IN) {
        const uint64_t hash = bench_mix(seed - run);
        const uint32_t id = run + (uint32_t)(hash % LIFE_ONE_ACTS_IN);
        if (id < end) {
            operations += life_act_once(timers, &entities[id], hash);
        }
    }
    return operations;
}

static inline uint32_t life_act(life_world *world, uint32_t first, uint32_t end) {
    return life_act_on(world->timers, world, first, end);
}

static inline life_world *life_create(life_timers *timers, uint32_t count,
                                      const bench_tally *tally) {
    life_world *const world = (life_world *)bench_commit(1, sizeof *world);
    world->timers = timers;
    world->entities = (life_entity *)bench_commit(count, sizeof(life_entity));
    world->tally = tally;
    world->count = count;
    for (uint32_t id = 0; id < count; id++) {
        world->entities[id].state.id = id;
        life_spawn(timers, &world->entities[id], bench_mix(id));
    }
    return world;
}

static inline void life_destroy(life_world *world) {
    bench_release(world->entities);
    bench_release(world);
}

static inline uint64_t life_checksum(const life_world *world) {
    uint64_t checksum = 0;
    for (uint32_t id = 0; id < world->count; id++) {
        const life_state *const state = &world->entities[id].state;
        checksum = bench_mix(checksum + state->history) + state->calls;
    }
    return checksum;
}

#endif
