/* Puts a table's rows back to an earlier state, and lets no generation rewind.
 *
 * A row that is brought back has its old generation, so that its old handle works. When it is
 * freed, it must skip the generations that it has had since. So it keeps a floor: the least age at
 * which it may be issued again. All of this is for a table that no other thread is using. */
#ifndef TICKWHEEL_BASE_FLOORS_H
#define TICKWHEEL_BASE_FLOORS_H

#include "base/allocator.h"
#include "base/pool.h"

struct tkwi_floors {
    tkwi_floors *next; /* that has the same holder */
    tkwi_table *table;
    tkwi_allocator allocator;
    uint32_t last;
    uint64_t ages[]; /* by index */
};

/* Gives the rows up to `last` floors, which `*list` holds. False if there is no memory. */
bool tkwi_floors_reserve(tkwi_floors **list, tkwi_table *table, uint32_t last,
                         const tkwi_allocator *allocator);

/* Only once the tables will issue no more handles. */
void tkwi_floors_release(tkwi_floors **list);

/* Any thread. The least age that the row has never been issued at. */
static inline uint64_t tkwi_table_unused_age(const tkwi_table *table, uint32_t index) {
    const uint64_t word = tkwi_word_load(tkwi_table_word(table, index));
    const uint64_t age = tkwi_table_age(table, word) + (tkwi_table_low_bits(table, word) != 0);
    const tkwi_floors *const floors = table->floors;
    return floors != NULL && index <= floors->last && floors->ages[index] > age
               ? floors->ages[index]
               : age;
}

/* Raises the free rows' words to their floors, and makes the free list anew from
 * them. `pool` and its owner's cache are NULL for a linked table. Other caches must be empty. */
void tkwi_table_refill(tkwi_table *table, tkwi_pool *pool, tkwi_index_cache *owners);

/* An earlier copy of the rows from 0 to `last`, which all have floors. */
typedef struct {
    const unsigned char *rows; /* aligned; NULL if `last` is 0 */
    uint32_t last;
    /* May be NULL. It is shown at least the copy's rows whose word, or whose eight bytes at
     * `watched`, change. */
    void (*changes)(void *arg, uint32_t index, const void *row);
    size_t watched;
    void *arg;
} tkwi_table_copy;

/* Notes the floors, puts the copy back, frees the rows above it, and refills. */
void tkwi_table_restore(tkwi_table *table, const tkwi_table_copy *copy, tkwi_pool *pool,
                        tkwi_index_cache *owners);

#endif
