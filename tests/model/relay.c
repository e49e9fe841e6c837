#include "model/relay.h"

#include <errno.h>

#include "support/harness.h"

static void hand_over(relay_pair *relay, relay_fn *job, void *arg) {
    relay->job = job;
    relay->arg = arg;
    relay->running ^= 1;
    harness_require(sem_post(&relay->turn[relay->running]) == 0, "posting a semaphore");
}

/* Runs the other thread's jobs until it says that it is done. */
static void serve(relay_pair *relay, uint32_t self) {
    for (;;) {
        while (sem_wait(&relay->turn[self]) != 0) {
            harness_require(errno == EINTR, "waiting on a semaphore");
        }
        if (relay->job == NULL) {
            return;
        }
        relay->job(relay->arg);
        hand_over(relay, NULL, NULL);
    }
}

static void *second_thread(void *relay) {
    serve(relay, 1);
    return NULL;
}

void relay_start(relay_pair *relay) {
    *relay = (relay_pair){0};
    for (size_t i = 0; i < COUNT_OF(relay->turn); i++) {
        harness_require(sem_init(&relay->turn[i], 0, 0) == 0, "a semaphore");
    }
    relay->second = harness_start(second_thread, relay);
}

void relay_stop(relay_pair *relay) {
    hand_over(relay, NULL, NULL);
    harness_join(relay->second);
    for (size_t i = 0; i < COUNT_OF(relay->turn); i++) {
        sem_destroy(&relay->turn[i]);
    }
}

void relay_run(relay_pair *relay, uint32_t thread, relay_fn *job, void *arg) {
    const uint32_t self = relay->running;
    if (thread == self) {
        job(arg);
        return;
    }
    hand_over(relay, job, arg);
    serve(relay, self);
}
