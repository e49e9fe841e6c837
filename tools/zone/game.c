#include "game.h"

#include <errno.h>
#include <stdlib.h>

_Static_assert(ZONE_MAX_ENTITIES <= TKW_MAX_CAPACITY / ZONE_TIMERS_AN_ENTITY, "too many entities");

enum {
    FULL_HEALTH = 100,
    LEAST_STRIKE = 10,
    STRIKE_SPREAD = 40,
    STRIKE_HEALING = 10,
    STRIKE_REACH = 16,
    POISON_DAMAGE = 6,
    POISON_HITS = 5,
    IDLE_TICKS = 240,
    SPAWN_SPREAD = 240,
    THINKING_GROUP = 1,
    PLANS_WEIGHED = 64
};

/* What a living entity does on a turn, by a roll below ODDS. Higher rolls do nothing. */
enum {
    ATTACK_BELOW = 12,
    MOVE_BELOW = 18,
    POISON_BELOW = 20,
    STUN_BELOW = 21,
    ODDS = 2048
};

typedef enum {
    ARRIVING = 1,
    ALIVE,
    DYING,
    DEAD
} life;

typedef enum {
    COOLDOWN_END = 1,
    POISON_HIT,
    STUN_END,
    IDLE_TIMEOUT,
    RESPAWN
} event;

/* One job's batch, and its share of the totals. */
typedef struct {
    zone_game *game;
    const zone_engine *engine;
    tkw_wheel *batch;
    uint64_t timers_set;
    uint64_t deaths;
} job;

/* The finaliser of SplitMix64. */
static uint64_t mix(uint64_t x) {
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

/* Relaxed, like the totals: the pool's mutex orders them before the main thread's reads. */
static void check(zone_game *game, tkw_status status) {
    if (status != TKW_OK) {
        atomic_store_explicit(&game->failure, status, memory_order_relaxed);
    }
}

static uint32_t index_of(const zone_game *game, const zone_entity *entity) {
    return (uint32_t)(entity - game->entities);
}

/* ---- Callbacks, on the main thread ---- */

static zone_game *witness(const tkw_call *call, const zone_entity *entity, event what) {
    zone_game *game = call->user;
    const uint64_t who = (uint64_t)index_of(game, entity) << 16 | (uint64_t)entity->health << 8 |
                         (uint64_t)entity->mood << 56;
    game->checksum = mix(mix(game->checksum + call->tick) + (who | (uint64_t)what));
    return game;
}

static void hurt(zone_game *game, zone_entity *entity, uint8_t damage) {
    entity->health = entity->health > damage ? (uint8_t)(entity->health - damage) : 0;
    if (entity->health == 0) {
        game->lives[index_of(game, entity)] = DYING;
    }
}

/* The strike lands. All strikes draw their damage from one deck, so their order decides who dies.
 */
static tkw_ticks on_cooldown_end(void *arg, const tkw_call *call) {
    zone_entity *entity = arg;
    zone_game *game = witness(call, entity, COOLDOWN_END);
    entity->cooling_down = false;
    if (entity->health > 0 && game->lives[entity->target] == ALIVE) {
        zone_entity *target = &game->entities[entity->target];
        const int healed = entity->health + STRIKE_HEALING;
        entity->health = (uint8_t)(healed < FULL_HEALTH ? healed : FULL_HEALTH);
        check(game, game->engine->reset(call->wheel, target->idle, IDLE_TICKS));
        hurt(game, target, (uint8_t)(LEAST_STRIKE + mix(game->deck++) % STRIKE_SPREAD));
    }
    return TKW_CONTINUE;
}

static tkw_ticks on_poison_hit(void *arg, const tkw_call *call) {
    zone_entity *entity = arg;
    entity->poison_hits_left--;
    hurt(witness(call, entity, POISON_HIT), entity, POISON_DAMAGE);
    return TKW_CONTINUE;
}

static tkw_ticks on_stun_end(void *arg, const tkw_call *call) {
    zone_entity *entity = arg;
    zone_game *game = witness(call, entity, STUN_END);
    entity->stun = (tkw_timer){0};
    check(game, game->engine->scope_resume(call->wheel, entity->scope));
    return TKW_CONTINUE;
}

static tkw_ticks on_idle_timeout(void *arg, const tkw_call *call) {
    hurt(witness(call, arg, IDLE_TIMEOUT), arg, FULL_HEALTH);
    return TKW_CONTINUE;
}

static tkw_ticks on_respawn(void *arg, const tkw_call *call) {
    zone_game *game = witness(call, arg, RESPAWN);
    game->lives[index_of(game, arg)] = ARRIVING;
    return TKW_CONTINUE;
}

/* ---- Jobs, on the pool ---- */

static void set(job *work, const tkw_spec *spec, tkw_timer *out) {
    check(work->game, work->engine->set(work->batch, spec, out));
    work->timers_set++;
}

static tkw_ticks on_thought(void *arg, const tkw_call *call);

static void spawn(job *work, zone_entity *entity, uint32_t luck) {
    const tkw_scope scope = work->engine->scope_open(work->batch, NULL);
    check(work->game, scope.id != 0 ? TKW_OK : TKW_FULL);
    *entity = (zone_entity){.scope = scope, .health = FULL_HEALTH};
    const tkw_ticks patience = IDLE_TICKS / 4 + luck % SPAWN_SPREAD;
    set(work, &(tkw_spec){.fn = on_idle_timeout, .arg = entity, .delay = patience, .scope = scope},
        &entity->idle);
    const uint32_t period = work->game->think_period;
    if (period != 0) {
        set(work,
            &(tkw_spec){.fn = on_thought,
                        .arg = entity,
                        .delay = 1 + luck / SPAWN_SPREAD % period,
                        .period = period,
                        .group = THINKING_GROUP,
                        .scope = scope},
            NULL);
    }
}

static void bury(job *work, zone_entity *entity, uint32_t luck) {
    check(work->game, work->engine->scope_close(work->batch, entity->scope));
    if (entity->stun.id != 0) {
        check(work->game, work->engine->cancel(work->batch, entity->stun));
    }
    set(work, &(tkw_spec){.fn = on_respawn, .arg = entity, .delay = 10 + luck % 40}, NULL);
    work->deaths++;
}

static void move(job *work, const zone_entity *entity) {
    if (entity->stun.id == 0) {
        check(work->game, work->engine->reset(work->batch, entity->idle, IDLE_TICKS));
    }
}

static void attack(job *work, zone_entity *entity, uint32_t luck) {
    if (entity->cooling_down || entity->stun.id != 0) {
        return;
    }
    const zone_game *game = work->game;
    entity->target = (index_of(game, entity) ^ (1 + luck % STRIKE_REACH)) % game->entity_count;
    entity->cooling_down = true;
    const tkw_ticks delay = 5 + luck / STRIKE_REACH % 120;
    set(work,
        &(tkw_spec){.fn = on_cooldown_end, .arg = entity, .delay = delay, .scope = entity->scope},
        NULL);
}

static void poison(job *work, zone_entity *entity, uint32_t luck) {
    if (entity->poison_hits_left != 0) {
        return;
    }
    entity->poison_hits_left = POISON_HITS;
    set(work,
        &(tkw_spec){.fn = on_poison_hit,
                    .arg = entity,
                    .period = 3 + luck % 20,
                    .count = POISON_HITS,
                    .scope = entity->scope},
        NULL);
}

/* A stun freezes all of the entity's timers. A second one makes the first last longer. */
static void stun(job *work, zone_entity *entity, uint32_t luck) {
    const tkw_ticks length = 10 + luck % 50;
    if (entity->stun.id != 0) {
        check(work->game, work->engine->postpone(work->batch, entity->stun, length));
        return;
    }
    check(work->game, work->engine->scope_pause(work->batch, entity->scope));
    set(work, &(tkw_spec){.fn = on_stun_end, .arg = entity, .delay = length}, &entity->stun);
}

static void take_turn(job *work, uint32_t index, uint32_t roll, uint32_t luck) {
    zone_entity *entity = &work->game->entities[index];
    uint8_t *state = &work->game->lives[index];
    if (*state == ARRIVING) {
        *state = ALIVE;
        spawn(work, entity, luck);
    } else if (*state == DYING) {
        *state = DEAD;
        bury(work, entity, luck);
    } else if (roll < ATTACK_BELOW) {
        attack(work, entity, luck);
    } else if (roll < MOVE_BELOW) {
        move(work, entity);
    } else if (roll < POISON_BELOW) {
        poison(work, entity, luck);
    } else {
        stun(work, entity, luck);
    }
}

void zone_game_play(void *arg, uint32_t first, uint32_t end) {
    zone_game *game = arg;
    /* Keyed by its first entity, the batch takes the same place however the work was split. */
    job work = {.game = game,
                .engine = game->engine,
                .batch = game->engine->batch_begin(game->wheel, first)};
    if (work.batch == NULL) {
        check(game, TKW_FULL);
        return;
    }
    const uint64_t turn = mix(mix(game->seed) + game->now);
    const uint8_t *lives = game->lives;
    for (uint32_t index = first; index < end; index++) {
        const uint64_t dice = mix(turn + index);
        const uint32_t roll = (uint32_t)(dice % ODDS);
        if (lives[index] == ALIVE ? roll < STUN_BELOW : lives[index] != DEAD) {
            take_turn(&work, index, roll, (uint32_t)(dice >> 32));
        }
    }
    check(game, game->engine->batch_submit(work.batch));
    atomic_fetch_add_explicit(&game->timers_set, work.timers_set, memory_order_relaxed);
    atomic_fetch_add_explicit(&game->deaths, work.deaths, memory_order_relaxed);
}

/* ---- Thinking, in a parallel group ---- */

/* An entity weighs plans, and may act on the best. Its call's batch takes the place of a job's. */
static tkw_ticks on_thought(void *arg, const tkw_call *call) {
    zone_entity *entity = arg;
    zone_game *game = call->user;
    uint64_t plan = mix(game->seed + call->tick) + index_of(game, entity);
    uint64_t best = 0;
    for (uint32_t i = 0; i < PLANS_WEIGHED; i++) {
        plan = mix(plan + entity->mood + entity->health);
        best = plan > best ? plan : best;
    }
    entity->mood = (uint8_t)best;
    job work = {.game = game, .engine = game->engine, .batch = call->wheel};
    if (entity->health != 0 && entity->mood < ATTACK_BELOW) {
        attack(&work, entity, (uint32_t)(best >> 8));
    } else if (entity->health != 0 && entity->mood < MOVE_BELOW) {
        move(&work, entity);
    }
    if (work.timers_set != 0) {
        atomic_fetch_add_explicit(&game->timers_set, work.timers_set, memory_order_relaxed);
    }
    return TKW_CONTINUE;
}

static void run_on_pool(void *pool, tkw_range_fn *run, void *pass, uint32_t count) {
    zone_pool_run(pool, count, run, pass);
}

/* ---- What a save needs to know ---- */

static bool entity_to_id(void *game, void *entity, uint64_t *id) {
    *id = index_of(game, entity);
    return true;
}

static bool entity_from_id(void *user, uint64_t id, void **entity) {
    const zone_game *game = user;
    *entity = id < game->entity_count ? &game->entities[id] : NULL;
    return *entity != NULL;
}

static bool add_name(tkw_names *names, const char *name, tkw_fn *fn) {
    const tkw_name_spec spec = {
        .name = name, .fn = fn, .to_id = entity_to_id, .from_id = entity_from_id};
    return tkw_names_add(names, &spec) == TKW_OK;
}

tkw_names *zone_game_names(void) {
    tkw_names *names = tkw_names_create();
    if (names != NULL && add_name(names, "cooldown_end", on_cooldown_end) &&
        add_name(names, "poison_hit", on_poison_hit) && add_name(names, "stun_end", on_stun_end) &&
        add_name(names, "idle_timeout", on_idle_timeout) &&
        add_name(names, "respawn", on_respawn) && add_name(names, "thought", on_thought)) {
        return names;
    }
    tkw_names_destroy(names);
    return NULL;
}

bool zone_game_entity_is_sound(const zone_game *game, uint32_t index) {
    const zone_entity *entity = &game->entities[index];
    return entity->target < game->entity_count && entity->health <= FULL_HEALTH &&
           game->lives[index] >= ARRIVING && game->lives[index] <= DEAD;
}

/* ---- Setting up ---- */

bool zone_game_init(zone_game *game, uint32_t entities, uint64_t seed) {
    *game = (zone_game){.entities = malloc(entities * sizeof *game->entities),
                        .lives = malloc(entities),
                        .entity_count = entities,
                        .seed = seed,
                        .deck = seed};
    if (game->entities == NULL || game->lives == NULL) {
        zone_game_free(game);
        errno = ENOMEM;
        return false;
    }
    for (uint32_t index = 0; index < entities; index++) {
        game->entities[index] = (zone_entity){.target = index};
        game->lives[index] = ARRIVING;
    }
    return true;
}

bool zone_game_start(zone_game *game, const zone_engine *engine, uint32_t think_period,
                     zone_pool *pool) {
    game->engine = engine;
    game->think_period = think_period;
    const uint32_t timers =
        game->entity_count * (ZONE_TIMERS_AN_ENTITY + (think_period != 0 ? 1u : 0u));
    /* On one turn an entity queues at most two commands, and may begin a batch. */
    game->wheel = engine->create(&(tkw_config){
        .max_timers = timers < TKW_MAX_CAPACITY ? timers : TKW_MAX_CAPACITY,
        .max_scopes = game->entity_count,
        .max_commands = game->entity_count * 3,
        .groups = think_period != 0 ? THINKING_GROUP + 1 : 1,
        .user = game,
    });
    if (game->wheel != NULL && think_period != 0 &&
        engine->set_parallel(game->wheel, THINKING_GROUP, run_on_pool, pool) != TKW_OK) {
        errno = ENOMEM;
        return false;
    }
    return game->wheel != NULL;
}

void zone_game_free(zone_game *game) {
    if (game->wheel != NULL) {
        (void)game->engine->destroy(game->wheel);
    }
    free(game->entities);
    free(game->lives);
    *game = (zone_game){0};
}
