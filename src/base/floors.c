#include "base/floors.h"

#include "base/numbers.h"

#include <string.h>

static size_t floors_size(uint32_t last) {
    return sizeof(tkwi_floors) + ((size_t)last + 1) * sizeof(uint64_t);
}

bool tkwi_floors_reserve(tkwi_floors **list, tkwi_table *table, uint32_t last,
                         const tkwi_allocator *allocator) {
    tkwi_floors *const old = table->floors;
    if (last <= (old != NULL ? old->last : 0)) {
        return true;
    }
    last = (uint32_t)tkwi_min(last + (old != NULL ? last / 2 : 0), table->last_index);
    tkwi_floors *const floors = tkwi_allocate(allocator, floors_size(last));
    if (floors == NULL) {
        return false;
    }
    memset(floors, 0, floors_size(last));
    while (*list != old) {
        list = &(*list)->next;
    }
    if (old != NULL) {
        memcpy(floors, old, floors_size(old->last));
        tkwi_deallocate(old->allocator, old, floors_size(old->last));
    }
    floors->table = table;
    floors->allocator = *allocator;
    floors->last = last;
    table->floors = floors;
    *list = floors;
    return true;
}

void tkwi_floors_release(tkwi_floors **list) {
    while (*list != NULL) {
        tkwi_floors *const floors = *list;
        *list = floors->next;
        floors->table->floors = NULL;
        tkwi_deallocate(floors->allocator, floors, floors_size(floors->last));
    }
}

/* The loops below work from this, since a store to a row might otherwise change the table. */
typedef struct {
    unsigned char *rows;
    size_t row_size;
    uint64_t generation_mask;
    uint64_t *ages;
    uint32_t last_floor;
} table_rows;

static table_rows rows_of(const tkwi_table *table) {
    tkwi_floors *const floors = table->floors;
    return (table_rows){table->rows, table->row_size, table->generation_mask,
                        floors != NULL ? floors->ages : NULL, floors != NULL ? floors->last : 0};
}

/* Relaxed, here and below: no other thread is using the table. */
TKWI_INLINE _Atomic(uint64_t) *word_in(const table_rows *rows, size_t index) {
    return (_Atomic(uint64_t) *)(void *)(rows->rows + index * rows->row_size);
}

void tkwi_table_wipe(tkwi_table *table, uint32_t first, uint32_t last) {
    const table_rows rows = rows_of(table);
    const size_t last_with_floor = (size_t)tkwi_min(last, rows.last_floor);
    size_t index = first;
    TKWI_UNROLL(2)
    for (; index <= last_with_floor; index++) {
        const uint64_t word = atomic_load_explicit(word_in(&rows, index), memory_order_relaxed);
        const uint64_t generation = word & rows.generation_mask;
        const uint64_t age = tkwi_generation_age(generation) + (word != generation);
        rows.ages[index] = tkwi_max(rows.ages[index], age);
        atomic_store_explicit(word_in(&rows, index), generation, memory_order_relaxed);
    }
    for (; index <= last; index++) {
        atomic_store_explicit(
            word_in(&rows, index),
            tkwi_table_word_of_age(table, tkwi_table_unused_age(table, (uint32_t)index)),
            memory_order_relaxed);
    }
}

/* Gives a free row its word. False if it is retired. */
static bool raise_free_row(const tkwi_table *table, const table_rows *rows, size_t index,
                           uint64_t word) {
    uint64_t age = tkwi_max(tkwi_generation_age(word), tkwi_table_age(table, table->first_word));
    if (index <= rows->last_floor) {
        age = tkwi_max(age, rows->ages[index]);
    }
    word = tkwi_table_word_of_age(table, age);
    atomic_store_explicit(word_in(rows, index), word, memory_order_relaxed);
    return word != rows->generation_mask;
}

/* The lowest index is taken first. */
void tkwi_table_refill(tkwi_table *table, tkwi_pool *pool, tkwi_index_cache *owners) {
    const table_rows rows = rows_of(table);
    const uint32_t touched = tkwi_table_touched(table);
    /* A retired row that was brought back has a spare too. So that no more than the capacity are
     * ever in use, some free rows then stay off the list. */
    uint32_t in_use = 0;
    for (size_t index = touched > table->capacity ? touched : 0; index != 0; index--) {
        in_use += (atomic_load_explicit(word_in(&rows, index), memory_order_relaxed) &
                   ~rows.generation_mask) != 0;
    }
    const uint32_t most_listed = table->capacity - in_use;
    uint32_t listed = 0;
    uint32_t unlisted = 0;
    uint32_t first = 0;
    for (size_t index = touched; index != 0; index--) {
        const uint64_t word = atomic_load_explicit(word_in(&rows, index), memory_order_relaxed);
        if ((word & ~rows.generation_mask) != 0) {
            continue;
        }
        if (!raise_free_row(table, &rows, index, word) || listed == most_listed) {
            unlisted++;
        } else if (pool != NULL) {
            atomic_store_explicit(&pool->cells[listed++], (uint32_t)index, memory_order_relaxed);
        } else {
            atomic_store_explicit(&table->links[index], first, memory_order_relaxed);
            first = (uint32_t)index;
            listed++;
        }
    }
    atomic_store_explicit(&table->limit,
                          (uint32_t)tkwi_min(table->capacity + unlisted, table->last_index),
                          memory_order_relaxed);
    if (pool == NULL) {
        atomic_store_explicit(&table->first_free, tkwi_table_key_at(table, first),
                              memory_order_relaxed);
        return;
    }
    atomic_store_explicit(&pool->height, listed, memory_order_relaxed);
    owners->top = owners->bottom;
    owners->highest_doubtful =
        table->floors != NULL ? UINT64_MAX : tkwi_max(table->first_word, TKWI_GENERATION_STEP) - 1;
}
