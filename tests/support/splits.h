/* Parallel-fors that divide a pass in awkward ways. */
#ifndef TICKWHEEL_TESTS_SPLITS_H
#define TICKWHEEL_TESTS_SPLITS_H

#include "support/harness.h"

typedef enum {
    /* These make one call at a time, so their callbacks may share a log. */
    SPLIT_WHOLE,     /* one range, on the caller's thread */
    SPLIT_BACKWARDS, /* a range for each unit, from the last */
    SPLIT_SHUFFLED,  /* ranges of random lengths, empty ones too, in a random order */
    SPLIT_ELSEWHERE, /* the second half on a new thread, and then the first on the caller's */
    /* Three new threads and the caller take ranges of random lengths. */
    SPLIT_RACING,
    SPLIT_KINDS
} split_kind;

typedef struct {
    split_kind kind;
    uint64_t seed;
    uint32_t passes;
    uint32_t last_count;
} split;

/* A tkw_parallel_for_fn, given a split. */
void split_for(void *split_arg, tkw_range_fn *run, void *pass, uint32_t count);

#endif
