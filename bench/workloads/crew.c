#include "workloads/crew.h"

#include <sched.h>

static void take_jobs(bench_crew *crew) {
    uint32_t operations = 0;
    uint32_t finished = 0;
    uint32_t left = atomic_load_explicit(&crew->untaken, memory_order_relaxed);
    while (left != 0) {
        /* Pairs with the release in bench_crew_run. */
        if (atomic_compare_exchange_weak_explicit(&crew->untaken, &left, left - 1,
                                                  memory_order_acquire, memory_order_relaxed)) {
            operations += crew->fn(crew->arg, crew->jobs - left);
            finished++;
            left = atomic_load_explicit(&crew->untaken, memory_order_relaxed);
        }
    }
    if (finished != 0) {
        atomic_fetch_add_explicit(&crew->operations, operations, memory_order_relaxed);
        /* Pairs with the acquire in bench_crew_run. */
        atomic_fetch_sub_explicit(&crew->unfinished, finished, memory_order_release);
    }
}

/* It never sleeps, so that the time to wake a thread is in nobody's figure. */
static void *work(void *arg) {
    bench_crew *const crew = arg;
    while (!atomic_load_explicit(&crew->stopping, memory_order_relaxed)) {
        take_jobs(crew);
        (void)sched_yield();
    }
    return NULL;
}

bool bench_crew_start(bench_crew *crew, bench_crew_fn *fn, void *arg, uint32_t jobs) {
    *crew = (bench_crew){.fn = fn, .arg = arg, .jobs = jobs};
    cpu_set_t cores;
    const int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    const uint32_t wanted = count > 1 ? (uint32_t)count - 1 : 1;
    while (crew->worker_count < wanted && crew->worker_count < BENCH_MOST_WORKERS &&
           pthread_create(&crew->workers[crew->worker_count], NULL, work, crew) == 0) {
        crew->worker_count++;
    }
    return crew->worker_count != 0;
}

void bench_crew_stop(bench_crew *crew) {
    atomic_store_explicit(&crew->stopping, true, memory_order_relaxed);
    for (uint32_t i = 0; i < crew->worker_count; i++) {
        (void)pthread_join(crew->workers[i], NULL);
    }
}

uint32_t bench_crew_run(bench_crew *crew) {
    atomic_store_explicit(&crew->operations, 0, memory_order_relaxed);
    atomic_store_explicit(&crew->unfinished, crew->jobs, memory_order_relaxed);
    /* Pairs with the acquire in take_jobs. */
    atomic_store_explicit(&crew->untaken, crew->jobs, memory_order_release);
    take_jobs(crew);
    /* Pairs with the release in take_jobs. */
    while (atomic_load_explicit(&crew->unfinished, memory_order_acquire) != 0) {
        (void)sched_yield();
    }
    return atomic_load_explicit(&crew->operations, memory_order_relaxed);
}
