/* Pairing the elements of two sequences by their keys. */
#ifndef TICKWHEEL_INSPECT_SEQUENCES_H
#define TICKWHEEL_INSPECT_SEQUENCES_H

#include "model.h"

typedef struct {
    uint64_t key;
    uint32_t row;
} inspect_item;

typedef struct {
    tkwi_job *job;
    inspect_item *items[INSPECT_SIDES]; /* by row */
    uint32_t counts[INSPECT_SIDES];
    uint32_t *const *partners; /* get the pairs, by side and row */
} inspect_sequences;

/* Pairs as many items with equal keys as it can. Among several with one key, it prefers the pairs
 * that keep their order. It reorders the items. */
void inspect_pair_items(inspect_sequences sequences);

/* Given each left row's partner, marks the fewest paired rows whose moving explains the right
 * side's order. By left row, for the caller to give back. */
bool *inspect_find_moved(tkwi_job *job, const uint32_t *partners, uint32_t rows);

#endif
