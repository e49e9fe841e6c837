/* `life` on tickwheel. An entity keeps its scope and its idle timer's handle in its own bytes.
 * A refused call would change the checksum. */
#include "contenders/contenders.h"
#include "life/rules.h"

#include <tickwheel/tickwheel.h>

enum {
    SCOPE_HANDLE,
    IDLE_HANDLE,
    SPARE = 1024 /* a batch's respawn takes its new scope and timers before the old ones end */
};

typedef struct {
    life_state state;
} life_entity;

typedef tkw_wheel life_timers;

#include "life/game.h"

static tkw_ticks on_think(void *entity, const tkw_call *call) {
    return life_on_think(entity, call->user);
}

static tkw_ticks on_idle(void *entity, const tkw_call *call) {
    return life_on_idle(entity, call->user);
}

static tkw_ticks on_cooldown(void *entity, const tkw_call *call) {
    return life_on_cooldown(entity, call->user);
}

/* Its period and count are the wheel's business. */
static tkw_ticks on_poison(void *entity, const tkw_call *call) {
    (void)life_on_poison(entity, call->user);
    return TKW_CONTINUE;
}

static inline tkw_scope scope_of(const life_entity *entity) {
    return (tkw_scope){entity->state.handles[SCOPE_HANDLE]};
}

static inline void open_scope(life_timers *timers, life_entity *entity) {
    entity->state.handles[SCOPE_HANDLE] = tkw_scope_open(timers, NULL).id;
}

static inline void close_scope(life_timers *timers, life_entity *entity) {
    (void)tkw_scope_close(timers, scope_of(entity));
}

static inline void set_timer(life_timers *timers, life_entity *entity, life_timer timer,
                             uint32_t delay) {
    static tkw_fn *const callbacks[LIFE_TIMERS] = {on_think, on_idle, on_cooldown, on_poison};
    const tkw_spec spec = {.fn = callbacks[timer],
                           .arg = entity,
                           .delay = delay,
                           .period = timer == LIFE_POISON ? LIFE_POISON_PERIOD : 0,
                           .count = timer == LIFE_POISON ? LIFE_POISON_COUNT : 0,
                           .scope = scope_of(entity)};
    if (timer == LIFE_IDLE) {
        tkw_timer idle;
        (void)tkw_set(timers, &spec, &idle);
        entity->state.handles[IDLE_HANDLE] = idle.id;
    } else {
        (void)tkw_set(timers, &spec, NULL);
    }
}

static inline void reset_idle(life_timers *timers, life_entity *entity) {
    (void)tkw_reset(timers, (tkw_timer){entity->state.handles[IDLE_HANDLE]}, LIFE_IDLE_TICKS);
}

static life_world *create(uint32_t entities, bench_tally *tally) {
    const uint32_t acts = entities / LIFE_ONE_ACTS_IN;
    const tkw_config config = {.max_timers = entities * LIFE_TIMERS + SPARE,
                               .max_scopes = entities + acts + SPARE,
                               .max_commands = 4 * acts + SPARE,
                               .user = tally,
                               .prefault = true};
    tkw_wheel *const wheel = tkw_create(&config);
    return wheel != NULL ? life_create(wheel, entities, tally) : NULL;
}

static void destroy(life_world *world) {
    (void)tkw_destroy(world->timers);
    life_destroy(world);
}

static uint32_t act_in_batch(life_world *world, uint32_t first, uint32_t end) {
    tkw_wheel *const batch = tkw_batch_begin(world->timers, first);
    const uint32_t operations = life_act_on(batch, world, first, end);
    (void)tkw_batch_submit(batch);
    return operations;
}

static void tick(life_world *world) {
    (void)tkw_tick(world->timers);
}

const bench_life_engine life_on_tickwheel = {create, destroy,       life_act,
                                             tick,   life_checksum, .alone = true};

const bench_life_engine life_on_batches = {create,        destroy,       act_in_batch,      tick,
                                           life_checksum, .alone = true, .on_threads = true};
