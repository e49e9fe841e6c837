/* `life` as a studio would write it: the classic wheel, with four nodes inside each entity. */
#include "contenders/classic.h"
#include "contenders/contenders.h"
#include "life/rules.h"

#include <pthread.h>

typedef struct {
    _Alignas(64) life_state state; /* in one cache line, which is worth the padding */
    classic_node nodes[LIFE_TIMERS];
} life_entity;

typedef struct {
    classic_wheel wheel;
    pthread_mutex_t mutex;
} life_timers;

#include "life/game.h"

static inline void open_scope(life_timers *timers, life_entity *entity) {
    (void)timers, (void)entity;
}

static inline void close_scope(life_timers *timers, life_entity *entity) {
    (void)timers;
    for (uint32_t timer = 0; timer < LIFE_TIMERS; timer++) {
        classic_cancel(&entity->nodes[timer]);
    }
}

static inline void set_timer(life_timers *timers, life_entity *entity, life_timer timer,
                             uint32_t delay) {
    classic_set(&timers->wheel, &entity->nodes[timer], delay, life_callback_of(timer), entity);
}

static inline void reset_idle(life_timers *timers, life_entity *entity) {
    classic_reset(&timers->wheel, &entity->nodes[LIFE_IDLE], LIFE_IDLE_TICKS);
}

static life_world *create(uint32_t entities, bench_tally *tally) {
    life_timers *const timers = bench_commit(1, sizeof *timers);
    timers->wheel.tally = tally;
    (void)pthread_mutex_init(&timers->mutex, NULL);
    return life_create(timers, entities, tally);
}

static void destroy(life_world *world) {
    (void)pthread_mutex_destroy(&world->timers->mutex);
    bench_release(world->timers);
    life_destroy(world);
}

/* Once for a whole job, which is the least that a mutex can cost. No job runs during a tick, so
 * the tick needs no lock. */
static uint32_t act_under_lock(life_world *world, uint32_t first, uint32_t end) {
    (void)pthread_mutex_lock(&world->timers->mutex);
    const uint32_t operations = life_act(world, first, end);
    (void)pthread_mutex_unlock(&world->timers->mutex);
    return operations;
}

static void tick(life_world *world) {
    classic_tick(&world->timers->wheel);
}

const bench_life_engine life_on_wheel = {create, destroy,       life_act,
                                         tick,   life_checksum, .alone = true};

const bench_life_engine life_on_locked_wheel = {create, destroy,       act_under_lock,
                                                tick,   life_checksum, .on_threads = true};
