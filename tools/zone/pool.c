#include "pool.h"

#include "common/machine.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

enum {
    RANGES_A_THREAD = 8,
    SHORTEST_RANGE = 8,
    LONGEST_RANGE = 16384
};

struct zone_pool {
    pthread_mutex_t mutex; /* guards the job and its progress */
    pthread_cond_t work_waits;
    pthread_cond_t work_done;
    zone_job_fn *job;
    void *arg;
    uint32_t items;
    uint32_t range;
    uint32_t taken;
    uint32_t done;
    bool closing;
    uint32_t thread_count;
    pthread_t threads[];
};

static uint32_t smaller(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

/* Called with the mutex held, which it lets go of meanwhile. */
static void run_next_range(zone_pool *pool) {
    const uint32_t first = pool->taken;
    const uint32_t count = smaller(pool->range, pool->items - first);
    pool->taken += count;
    pthread_mutex_unlock(&pool->mutex);
    pool->job(pool->arg, first, first + count);
    pthread_mutex_lock(&pool->mutex);
    pool->done += count;
    if (pool->done == pool->items) {
        pthread_cond_signal(&pool->work_done);
    }
}

static void *work(void *arg) {
    zone_pool *pool = arg;
    pthread_mutex_lock(&pool->mutex);
    while (!pool->closing) {
        if (pool->taken == pool->items) {
            pthread_cond_wait(&pool->work_waits, &pool->mutex);
            continue;
        }
        run_next_range(pool);
    }
    pthread_mutex_unlock(&pool->mutex);
    return NULL;
}

zone_pool *zone_pool_create(uint32_t threads) {
    zone_pool *pool = calloc(1, sizeof *pool + threads * sizeof(pthread_t));
    if (pool == NULL) {
        return NULL;
    }
    *pool = (zone_pool){.mutex = PTHREAD_MUTEX_INITIALIZER,
                        .work_waits = PTHREAD_COND_INITIALIZER,
                        .work_done = PTHREAD_COND_INITIALIZER};
    for (; pool->thread_count < threads; pool->thread_count++) {
        pthread_t *const thread = &pool->threads[pool->thread_count];
        const int error = MACHINE_HAS_THREADS ? pthread_create(thread, NULL, work, pool) : 0;
        if (error != 0) {
            zone_pool_destroy(pool);
            errno = error;
            return NULL;
        }
    }
    return pool;
}

void zone_pool_destroy(zone_pool *pool) {
    pthread_mutex_lock(&pool->mutex);
    pool->closing = true;
    pthread_cond_broadcast(&pool->work_waits);
    pthread_mutex_unlock(&pool->mutex);
    for (uint32_t i = 0; MACHINE_HAS_THREADS && i < pool->thread_count; i++) {
        pthread_join(pool->threads[i], NULL);
    }
    pthread_cond_destroy(&pool->work_done);
    pthread_cond_destroy(&pool->work_waits);
    pthread_mutex_destroy(&pool->mutex);
    free(pool);
}

void zone_pool_run(zone_pool *pool, uint32_t items, zone_job_fn *job, void *arg) {
    pthread_mutex_lock(&pool->mutex);
    pool->job = job;
    pool->arg = arg;
    pool->items = items;
    /* So each thread count splits the work in its own way. */
    pool->range =
        smaller(SHORTEST_RANGE + items / RANGES_A_THREAD / pool->thread_count, LONGEST_RANGE);
    pool->taken = 0;
    pool->done = 0;
    while (!MACHINE_HAS_THREADS && pool->taken < items) {
        run_next_range(pool);
    }
    pthread_cond_broadcast(&pool->work_waits);
    while (pool->done < items) {
        pthread_cond_wait(&pool->work_done, &pool->mutex);
    }
    pthread_mutex_unlock(&pool->mutex);
}
