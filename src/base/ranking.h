/* A list that tells in O(1) which of two members comes first: Dietz and Sleator's labels. */
#ifndef TICKWHEEL_BASE_RANKING_H
#define TICKWHEEL_BASE_RANKING_H

#include <stdbool.h>
#include <stdint.h>

/* The list is a ring through row 0 of an array of these. All zero is empty. */
typedef struct {
    uint32_t previous;
    uint32_t next;
    uint64_t label; /* rises round the ring, modulo 2^64 */
} tkwi_rank;

static inline bool tkwi_is_ranked(const tkwi_rank *ranks, uint32_t member) {
    return ranks[ranks[member].previous].next == member;
}

/* Puts `member` just before `next`, or last if that is 0. O(log n) amortised. */
void tkwi_rank_move(tkwi_rank *ranks, uint32_t member, uint32_t next);

/* Harmless if it is not in the list. O(1). */
void tkwi_rank_remove(tkwi_rank *ranks, uint32_t member);

/* A number that rises along the list. It holds until the next move. */
static inline uint64_t tkwi_rank_of(const tkwi_rank *ranks, uint32_t member) {
    return ranks[member].label - ranks[0].label;
}

#endif
