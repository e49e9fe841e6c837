/* Which number a walk has given each row. It takes memory by the table's size for a whole save, and
 * by what is put in it for an export. */
#ifndef TICKWHEEL_STATE_NUMBERING_H
#define TICKWHEEL_STATE_NUMBERING_H

#include "state/job.h"

typedef struct {
    tkwi_job *job;
    uint32_t *by_index;
    uint32_t last_index;
    uint64_t *cells; /* or a hash table of index and number */
    uint32_t mask;
    uint32_t count;
} tkwi_numbering;

/* With `few`, or if there is no memory, `last_index` does not matter. */
tkwi_numbering tkwi_numbering_for(tkwi_job *job, uint32_t last_index, bool few);

/* For an index that has no number yet. Neither is 0. */
void tkwi_numbering_put(tkwi_numbering *numbering, uint32_t index, uint32_t number);

uint32_t tkwi_numbering_search(const tkwi_numbering *numbering, uint32_t index);

/* 0 if it has none. */
static inline uint32_t tkwi_number_of(const tkwi_numbering *numbering, uint32_t index) {
    return numbering->by_index != NULL && index <= numbering->last_index
               ? numbering->by_index[index]
               : tkwi_numbering_search(numbering, index);
}

#endif
