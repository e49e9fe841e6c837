/* A small job system: the calling thread and a worker on each other core share a round of jobs. */
#ifndef BENCH_CREW_H
#define BENCH_CREW_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    BENCH_MOST_WORKERS = 7
};

/* Returns how many operations the job made. */
typedef uint32_t bench_crew_fn(void *arg, uint32_t job);

typedef struct {
    bench_crew_fn *fn;
    void *arg;
    uint32_t jobs; /* in each round */
    uint32_t worker_count;
    pthread_t workers[BENCH_MOST_WORKERS];
    atomic_bool stopping;
    atomic_uint untaken;
    atomic_uint unfinished;
    atomic_uint operations;
} bench_crew;

/* Returns false if it could start no worker. */
bool bench_crew_start(bench_crew *crew, bench_crew_fn *fn, void *arg, uint32_t jobs);
void bench_crew_stop(bench_crew *crew);

/* Runs every job once, and returns the sum of their operations. */
uint32_t bench_crew_run(bench_crew *crew);

#endif
