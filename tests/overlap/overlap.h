/* Two workers make random calls while the owner hashes, saves or exports. What the owner gets must
 * be what it would get after some of those calls, each made whole with nothing else going on. And
 * afterwards the world must have them all.
 *
 * The caller supplies the threads: real ones in test_overlap.c, and Relacy's in tests/relacy. */
#ifndef TICKWHEEL_TESTS_OVERLAP_OVERLAP_H
#define TICKWHEEL_TESTS_OVERLAP_OVERLAP_H

#include "overlap/calls.h"

enum {
    OVERLAP_CALLS = 3 /* the last is the second worker's */
};

typedef uint32_t overlap_random_fn(void *arg, uint32_t bound);

typedef struct {
    world_kind kind;
    world_reader reader;
    const overlap_call *earlier; /* the first worker's, which has returned and is still queued */
    const overlap_call *calls[OVERLAP_CALLS]; /* or NULL */
    tkw_names *names;
    overlap_world world;
    world_reading reading;
} overlap_trial;

/* For the worlds that one thread has to itself, which Relacy then need not watch. */
extern const tkw_memory overlap_heap;

/* On the owner. `memory` is for the world that the threads share. */
void overlap_prepare(overlap_trial *trial, world_kind kind, const tkw_memory *memory,
                     overlap_random_fn *random, void *arg);

/* At the same time: the owner, and each worker from 0. */
void overlap_read(overlap_trial *trial);
void overlap_work(overlap_trial *trial, uint32_t worker);

/* On the owner, after those. It ends the trial, and prints it if it gives false. */
bool overlap_conclude(overlap_trial *trial);

#endif
