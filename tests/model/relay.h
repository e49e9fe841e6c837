/* Two threads that take turns, so that a run with calls from both is repeatable. */
#ifndef TICKWHEEL_TESTS_MODEL_RELAY_H
#define TICKWHEEL_TESTS_MODEL_RELAY_H

#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>

typedef void relay_fn(void *arg);

typedef struct {
    pthread_t second;
    sem_t turn[2];
    uint32_t running; /* 0: the thread that called relay_start */
    relay_fn *job;    /* NULL: the last one is done */
    void *arg;
} relay_pair;

void relay_start(relay_pair *relay);
void relay_stop(relay_pair *relay);

/* Runs `job` on thread 0 or 1 and waits for it. Jobs may nest. */
void relay_run(relay_pair *relay, uint32_t thread, relay_fn *job, void *arg);

#endif
