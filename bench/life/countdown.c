/* `life` on one array of countdowns, four for each entity. */
#include "contenders/countdown.h"
#include "contenders/contenders.h"
#include "life/rules.h"

typedef struct {
    life_state state;
} life_entity;

typedef struct {
    bench_tally *tally;
    countdown all[];
} life_timers;

#include "life/game.h"

static inline countdown *countdowns_of(life_timers *timers, const life_entity *entity) {
    return &timers->all[(size_t)entity->state.id * LIFE_TIMERS];
}

static inline void open_scope(life_timers *timers, life_entity *entity) {
    (void)timers, (void)entity;
}

static inline void close_scope(life_timers *timers, life_entity *entity) {
    for (uint32_t timer = 0; timer < LIFE_TIMERS; timer++) {
        countdowns_of(timers, entity)[timer].remaining = 0;
    }
}

static inline void set_timer(life_timers *timers, life_entity *entity, life_timer timer,
                             uint32_t delay) {
    countdowns_of(timers, entity)[timer] = (countdown){life_callback_of(timer), entity, delay};
}

static inline void reset_idle(life_timers *timers, life_entity *entity) {
    countdowns_of(timers, entity)[LIFE_IDLE].remaining = LIFE_IDLE_TICKS;
}

static life_world *create(uint32_t entities, bench_tally *tally) {
    life_timers *const timers =
        bench_commit(1, sizeof *timers + sizeof(countdown) * LIFE_TIMERS * entities);
    timers->tally = tally;
    return life_create(timers, entities, tally);
}

static void destroy(life_world *world) {
    bench_release(world->timers);
    life_destroy(world);
}

static void tick(life_world *world) {
    countdown_tick(world->timers->all, (size_t)world->count * LIFE_TIMERS, world->timers->tally);
}

const bench_life_engine life_on_countdown = {create, destroy,       life_act,
                                             tick,   life_checksum, .alone = true};
