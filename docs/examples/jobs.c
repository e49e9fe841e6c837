/* A job system that sets timers and stays deterministic.
 *
 * Each frame, threads take ranges of monsters as they come and poison some of them, through keyed
 * batches. The callbacks drain one shared pool of healing, so their order changes who lives. The
 * battle is fought with several thread counts and range sizes, and must always end the same way. */
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <tickwheel/tickwheel.h>

enum {
    MONSTERS = 2000,
    FRAMES = 60,
    MAX_THREADS = 8,
    POISON_SYSTEM = 1
};

typedef struct {
    tkw_scope life;
    int32_t health;
} monster;

typedef struct {
    tkw_wheel *wheel;
    monster monsters[MONSTERS];
    uint32_t healing, deaths;
    uint64_t checksum;
    uint32_t range;
    atomic_uint next_monster;
} battle;

static void require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "jobs: %s failed\n", what);
        exit(1);
    }
}

/* Runs on the main thread, while no job does. */
static tkw_ticks poison_hit(void *arg, const tkw_call *call) {
    battle *b = call->user;
    monster *m = arg;
    if (b->healing > 0) {
        b->healing--;
    } else if (--m->health == 0) {
        b->deaths++;
        tkw_scope_close(call->wheel, m->life); /* its other poisons end with it */
    }
    b->checksum = b->checksum * 1099511628211u + (uint64_t)(m - b->monsters) + call->tick;
    return TKW_CONTINUE;
}

/* Luck comes from the monster and the frame, never from a generator that threads share. */
static bool is_bitten(uint32_t index, tkw_ticks frame) {
    return ((index + frame * MONSTERS) * UINT64_C(0x9E3779B97F4A7C15)) >> 60 == 0;
}

static void poison_job(battle *b, uint32_t first, uint32_t end) {
    tkw_wheel *batch = tkw_batch_begin(b->wheel, (uint64_t)POISON_SYSTEM << 32 | first);
    require(batch != NULL, "a batch");
    for (uint32_t i = first; i < end; i++) {
        monster *m = &b->monsters[i];
        if (m->health > 0 && is_bitten(i, tkw_now(batch))) {
            const tkw_spec poison = {
                .fn = poison_hit, .arg = m, .period = 3, .count = 4, .scope = m->life};
            require(tkw_set(batch, &poison, NULL) == TKW_OK, "a set");
        }
    }
    tkw_batch_submit(batch);
}

static void *work(void *arg) {
    battle *b = arg;
    for (uint32_t first; (first = atomic_fetch_add(&b->next_monster, b->range)) < MONSTERS;) {
        poison_job(b, first, first + b->range < MONSTERS ? first + b->range : MONSTERS);
    }
    return NULL;
}

/* Stands in for your job system's parallel-for. */
static void run_jobs_and_join(battle *b, uint32_t threads) {
    pthread_t workers[MAX_THREADS];
    atomic_store(&b->next_monster, 0);
    for (uint32_t i = 0; i < threads; i++) {
        require(pthread_create(&workers[i], NULL, work, b) == 0, "a thread");
    }
    for (uint32_t i = 0; i < threads; i++) {
        pthread_join(workers[i], NULL);
    }
}

static uint64_t fight(uint32_t threads, uint32_t range) {
    battle b = {.range = range};
    b.wheel = tkw_create(&(tkw_config){.user = &b});
    require(b.wheel != NULL, "a wheel");
    for (uint32_t i = 0; i < MONSTERS; i++) {
        b.monsters[i] = (monster){.life = tkw_scope_open(b.wheel, NULL), .health = 8};
    }

    for (uint32_t frame = 0; frame < FRAMES; frame++) {
        b.healing = 100;
        run_jobs_and_join(&b, threads);
        tkw_tick(b.wheel);
    }

    tkw_stats stats = {0};
    tkw_get_stats(b.wheel, &stats);
    require(stats.refused == 0 && stats.key_collisions == 0, "staying deterministic");
    require(b.deaths > 0 && b.deaths < MONSTERS, "a fair fight");
    printf("threads: %" PRIu32 ", range: %4" PRIu32 ", deaths: %" PRIu32 ", checksum: %016" PRIx64
           "\n",
           threads, range, b.deaths, b.checksum);
    tkw_destroy(b.wheel);
    return b.checksum;
}

int main(void) {
    const uint64_t alone = fight(1, MONSTERS);
    require(fight(2, 300) == alone && fight(MAX_THREADS, 7) == alone, "repeating the battle");
    return 0;
}
