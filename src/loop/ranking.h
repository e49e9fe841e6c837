/* A list that tells in O(1) which of two members comes first: Dietz and Sleator's labels. */
#ifndef TICKWHEEL_LOOP_RANKING_H
#define TICKWHEEL_LOOP_RANKING_H

#include <stdint.h>

/* The list is a ring through a head, which is one of these too. All zero is in no list. */
typedef struct tkwi_rank {
    struct tkwi_rank *previous;
    struct tkwi_rank *next;
    uint64_t label; /* rises round the ring, modulo 2^64 */
} tkwi_rank;

void tkwi_ranking_init(tkwi_rank *head);

/* Puts `member` just before `next`, which may be the head. O(log n) amortised. */
void tkwi_rank_move(tkwi_rank *member, tkwi_rank *next);

/* Harmless if it is in no list. O(1). */
void tkwi_rank_remove(tkwi_rank *member);

/* A number that rises along the list. It holds until the next move. */
static inline uint64_t tkwi_rank_of(const tkwi_rank *head, const tkwi_rank *member) {
    return member->label - head->label;
}

#endif
