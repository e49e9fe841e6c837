#include "base/floors.h"

#include "base/numbers.h"

#include <string.h>

/* Rows are restored in blocks that, with their copy, stay in the first-level cache. */
#define RESTORED_BLOCK 256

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
    const tkwi_table *table;
    unsigned char *rows;
    size_t row_size;
    uint64_t generation_mask;
    uint64_t first_age;
    uint64_t *ages;
    uint32_t last_floor;
} table_rows;

TKWI_INLINE table_rows rows_of(const tkwi_table *table) {
    tkwi_floors *const floors = table->floors;
    return (table_rows){.table = table,
                        .rows = table->rows,
                        .row_size = table->row_size,
                        .generation_mask = table->generation_mask,
                        .first_age = tkwi_table_age(table, table->first_word),
                        .ages = floors != NULL ? floors->ages : NULL,
                        .last_floor = floors != NULL ? floors->last : 0};
}

/* Plain or relaxed, here and below: no other thread is using the table. `from` is it, or a copy. */
TKWI_INLINE uint64_t word_in(const table_rows *rows, const unsigned char *from, size_t index) {
    uint64_t word;
    memcpy(&word, from + index * rows->row_size, sizeof word);
    return word;
}

TKWI_INLINE void set_word(const table_rows *rows, size_t index, uint64_t word) {
    atomic_store_explicit((_Atomic(uint64_t) *)(void *)(rows->rows + index * rows->row_size), word,
                          memory_order_relaxed);
}

/* ---- The free list ---- */

typedef struct {
    tkwi_pool *pool;
    uint32_t most_listed;
    uint32_t listed;
    uint32_t unlisted;
    uint32_t first;
} free_list;

/* A restore may revive a retired row whose spare is already in service. That would exceed the
 * capacity, so as many free rows then stay off the list. */
TKWI_INLINE free_list begin_list(const table_rows *rows, tkwi_pool *pool, const unsigned char *from,
                                 uint32_t last) {
    free_list list = {.pool = pool, .most_listed = rows->table->capacity};
    const bool has_spares = tkwi_table_touched(rows->table) > rows->table->capacity;
    for (size_t index = has_spares ? last : 0; index != 0; index--) {
        list.most_listed -= (word_in(rows, from, index) & ~rows->generation_mask) != 0;
    }
    return list;
}

/* Raises a free row's word to its floor, and lists it unless it is retired. The last to be listed
 * is the first to be taken. */
TKWI_INLINE void list_row(const table_rows *rows, free_list *list, size_t index, uint64_t age) {
    age = tkwi_max(age, rows->first_age);
    if (index <= rows->last_floor) {
        age = tkwi_max(age, rows->ages[index]);
    }
    const uint64_t word = tkwi_table_word_of_age(rows->table, age);
    set_word(rows, index, word);
    if (TKWI_UNLIKELY(word == rows->generation_mask || list->listed == list->most_listed)) {
        list->unlisted++;
    } else if (list->pool != NULL) {
        atomic_store_explicit(&list->pool->cells[list->listed++], (uint32_t)index,
                              memory_order_relaxed);
    } else {
        atomic_store_explicit(&rows->table->links[index], list->first, memory_order_relaxed);
        list->first = (uint32_t)index;
        list->listed++;
    }
}

static void end_list(tkwi_table *table, free_list list, tkwi_index_cache *owners) {
    atomic_store_explicit(&table->limit,
                          (uint32_t)tkwi_min(table->capacity + list.unlisted, table->last_index),
                          memory_order_relaxed);
    if (list.pool == NULL) {
        atomic_store_explicit(&table->first_free, tkwi_table_key_at(table, list.first),
                              memory_order_relaxed);
        return;
    }
    atomic_store_explicit(&list.pool->height, list.listed, memory_order_relaxed);
    owners->top = owners->bottom;
    owners->highest_doubtful =
        table->floors != NULL ? UINT64_MAX : tkwi_max(table->first_word, TKWI_GENERATION_STEP) - 1;
}

void tkwi_table_refill(tkwi_table *table, tkwi_pool *pool, tkwi_index_cache *owners) {
    const table_rows rows = rows_of(table);
    const uint32_t touched = tkwi_table_touched(table);
    free_list list = begin_list(&rows, pool, rows.rows, touched);
    for (size_t index = touched; index != 0; index--) {
        const uint64_t word = word_in(&rows, rows.rows, index);
        if ((word & ~rows.generation_mask) == 0) {
            list_row(&rows, &list, index, tkwi_generation_age(word));
        }
    }
    end_list(table, list, owners);
}

/* ---- Going back ---- */

/* Gives the least age that the word leaves unused. */
TKWI_INLINE uint64_t note_floor(const table_rows *rows, size_t index, uint64_t word) {
    const uint64_t generation = word & rows->generation_mask;
    const uint64_t age = tkwi_generation_age(generation) + (word != generation);
    if (index <= rows->last_floor) {
        rows->ages[index] = tkwi_max(rows->ages[index], age);
    }
    return age;
}

/* For the rows from `first` to before `end`. It notes floors only where a row changes, which few do
 * in a rollback. It lists in `free_rows` those that are free in the copy, and gives how many. */
TKWI_INLINE size_t note_changes(const table_rows *rows, const tkwi_table_copy *copy, size_t first,
                                size_t end, uint32_t *free_rows) {
    const unsigned char *const from = copy->rows;
    const size_t watched = copy->watched;
    size_t free_count = 0;
    TKWI_UNROLL(4)
    for (size_t index = end - 1; index >= first; index--) {
        const uint64_t word = word_in(rows, rows->rows, index);
        const uint64_t coming = word_in(rows, from, index);
        if (TKWI_UNLIKELY(((word ^ coming) | (word_in(rows, rows->rows + watched, index) ^
                                              word_in(rows, from + watched, index))) != 0)) {
            (void)note_floor(rows, index, word);
            if (copy->changes != NULL) {
                copy->changes(copy->arg, (uint32_t)index, from + index * rows->row_size);
            }
        }
        if (TKWI_UNLIKELY((coming & ~rows->generation_mask) == 0)) {
            free_rows[free_count++] = (uint32_t)index;
        }
    }
    return free_count;
}

void tkwi_table_restore(tkwi_table *table, const tkwi_table_copy *copy, tkwi_pool *pool,
                        tkwi_index_cache *owners) {
    const table_rows rows = rows_of(table);
    const unsigned char *const from = copy->rows;
    const size_t last = copy->last;
    TKWI_ASSERT(last <= rows.last_floor);
    free_list list = begin_list(&rows, pool, from, copy->last);
    for (size_t index = tkwi_table_touched(table); index > last; index--) {
        list_row(&rows, &list, index, note_floor(&rows, index, word_in(&rows, rows.rows, index)));
    }
    for (size_t end = last + 1; end > 1;) {
        const size_t start = (end - 1) / RESTORED_BLOCK * RESTORED_BLOCK;
        uint32_t free_rows[RESTORED_BLOCK];
        const size_t count = note_changes(&rows, copy, (size_t)tkwi_max(start, 1), end, free_rows);
        memcpy(rows.rows + start * rows.row_size, from + start * rows.row_size,
               (end - start) * rows.row_size);
        for (size_t i = 0; i < count; i++) {
            list_row(&rows, &list, free_rows[i],
                     tkwi_generation_age(word_in(&rows, from, free_rows[i])));
        }
        end = start;
    }
    end_list(table, list, owners);
}
