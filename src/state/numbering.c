#include "state/numbering.h"

#include "base/sort.h"
#include "platform/compiler.h"

#include <string.h>

enum {
    FEWEST_NUMBERING_CELLS = 32
};

tkwi_numbering tkwi_numbering_for(tkwi_job *job, uint32_t last_index, bool few) {
    return (tkwi_numbering){
        .job = job,
        .by_index = few ? NULL : tkwi_job_take(job, (uint64_t)last_index + 1, sizeof(uint32_t)),
        .last_index = last_index};
}

/* An item with the number as its key. It is 0 where the index would go. */
static uint64_t *numbering_cell(const tkwi_numbering *numbering, uint32_t index) {
    for (uint32_t at = (uint32_t)(index * UINT64_C(0x9e3779b97f4a7c15) >> 32);; at++) {
        uint64_t *const cell = &numbering->cells[at & numbering->mask];
        if (*cell == 0 || tkwi_item_index(*cell) == index) {
            return cell;
        }
    }
}

uint32_t tkwi_numbering_search(const tkwi_numbering *numbering, uint32_t index) {
    return numbering->cells != NULL ? (uint32_t)(*numbering_cell(numbering, index) >> 32) : 0;
}

static bool grow_numbering(tkwi_numbering *numbering) {
    const uint32_t old_size = numbering->cells != NULL ? numbering->mask + 1 : 0;
    const uint32_t size = old_size != 0 ? 2 * old_size : FEWEST_NUMBERING_CELLS;
    uint64_t *const old = numbering->cells;
    uint64_t *const cells = tkwi_job_take(numbering->job, size, sizeof *cells);
    if (cells == NULL) {
        return false;
    }
    numbering->cells = cells;
    numbering->mask = size - 1;
    for (uint32_t at = 0; at < old_size; at++) {
        if (old[at] != 0) {
            *numbering_cell(numbering, tkwi_item_index(old[at])) = old[at];
        }
    }
    tkwi_job_give(numbering->job, old);
    return true;
}

void tkwi_numbering_put(tkwi_numbering *numbering, uint32_t index, uint32_t number) {
    TKWI_ASSERT(index != 0 && number != 0);
    if (numbering->by_index != NULL && index <= numbering->last_index) {
        numbering->by_index[index] = number;
    } else if (numbering->count < numbering->mask / 2 || grow_numbering(numbering)) {
        *numbering_cell(numbering, index) = tkwi_item(number, index);
        numbering->count++;
    }
}
