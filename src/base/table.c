#include "base/table.h"

#include "base/floors.h"
#include "base/numbers.h"
#include "platform/clock.h"

static uint64_t scramble(uint64_t bits) {
    bits = (bits ^ bits >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return (bits ^ bits >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
}

static uint32_t limit_of(const tkwi_table *table) {
    return atomic_load_explicit(&table->limit, memory_order_relaxed);
}

tkwi_table_shape tkwi_linked_shape(uint32_t rows, size_t row_size) {
    const uint32_t fewest_bits = 64 - 51;
    const uint32_t bits = tkwi_clamp(tkwi_log2(rows) + 1, fewest_bits, TKWI_MOST_INDEX_BITS);
    return (tkwi_table_shape){.rows = rows,
                              .spares = (UINT32_C(1) << (bits - fewest_bits)) - 1,
                              .row_size = (uint32_t)row_size,
                              .state_bits = bits,
                              .linked = true};
}

void tkwi_table_init(tkwi_table *table, tkwi_arena *arena, tkwi_table_shape shape) {
    table->generation_mask = UINT64_MAX << shape.state_bits;
    table->index_mask = (uint32_t)~table->generation_mask;
    table->last_index = shape.rows + shape.spares;
    table->row_size = shape.row_size;
    table->capacity = shape.rows;
    table->bytes = ((size_t)table->last_index + 1) * table->row_size;
    TKWI_ASSERT(shape.state_bits <= TKWI_MOST_INDEX_BITS);
    TKWI_ASSERT(tkwi_table_low_bits(table, table->last_index) == table->last_index);
    atomic_store_explicit(&table->limit, shape.rows, memory_order_relaxed);
    table->rows = tkwi_table_add_column(table, arena, shape.row_size);
    table->links = shape.linked ? tkwi_table_add_column(table, arena, sizeof(uint32_t)) : NULL;
    /* The time tells this table's handles from those of an earlier one at the same address. */
    table->salt =
        scramble(scramble((uintptr_t)table) ^ tkwi_clock_ns()) & ~(TKWI_GENERATION_STEP - 1);
}

void *tkwi_table_add_column(const tkwi_table *table, tkwi_arena *arena, size_t size) {
    const uint32_t rows = limit_of(table);
    return tkwi_arena_take_table(arena, (uint64_t)rows + 1, table->last_index - rows, size);
}

/* Relaxed: a row that was never used carries nothing. */
uint32_t tkwi_table_take_new(tkwi_table *table, uint32_t most, uint32_t *before) {
    uint32_t count;
    *before = tkwi_table_touched(table);
    do {
        count = (uint32_t)tkwi_min(most, tkwi_excess(limit_of(table), *before));
    } while (count != 0 &&
             !atomic_compare_exchange_weak_explicit(&table->touched, before, *before + count,
                                                    memory_order_relaxed, memory_order_relaxed));
    for (uint32_t i = 1; table->first_word != 0 && i <= count; i++) {
        atomic_store_explicit(tkwi_table_word(table, *before + i), table->first_word,
                              memory_order_relaxed);
    }
    return count;
}

static void bring_in_spare(tkwi_table *table) {
    uint32_t limit = limit_of(table);
    while (limit < table->last_index &&
           !atomic_compare_exchange_weak_explicit(&table->limit, &limit, limit + 1,
                                                  memory_order_relaxed, memory_order_relaxed)) {
    }
}

uint64_t tkwi_table_free_row(tkwi_table *table, uint32_t index, uint64_t freed) {
    uint64_t age = tkwi_table_age(table, freed - TKWI_GENERATION_STEP) + 1;
    age = tkwi_max(age, tkwi_table_age(table, table->first_word));
    if (table->floors != NULL && index <= table->floors->last) {
        age = tkwi_max(age, table->floors->ages[index]);
    }
    const uint64_t word = tkwi_table_word_of_age(table, age);
    tkwi_word_publish(tkwi_table_word(table, index), word);
    /* The last generation also marks a retired row, so it may have been issued. */
    if (TKWI_UNLIKELY(word == table->generation_mask)) {
        bring_in_spare(table);
        return 0;
    }
    return word;
}

/* Relaxed: the free list has ordered this after the row's last use. */
static uint64_t free_key_at(const tkwi_table *table, uint32_t index) {
    return tkwi_table_with(
        table, atomic_load_explicit(tkwi_table_word(table, index), memory_order_relaxed), index);
}

/* A link that is read under a stale first key may hold anything, but then the swap fails. */
static uint64_t take_freed(tkwi_table *table) {
    uint64_t first = tkwi_word_load(&table->first_free);
    for (;;) {
        const uint32_t index = tkwi_table_low_bits(table, first);
        if (index == 0) {
            return 0;
        }
        const uint32_t next = atomic_load_explicit(&table->links[index], memory_order_relaxed);
        if (tkwi_word_swap(&table->first_free, &first, free_key_at(table, next))) {
            return first;
        }
    }
}

uint64_t tkwi_table_take(tkwi_table *table, uint32_t state) {
    uint32_t before;
    uint64_t key = take_freed(table);
    if (key == 0) {
        /* A row may have been freed while the new ones ran out. */
        key = tkwi_table_take_new(table, 1, &before) != 0 ? table->first_word | (before + 1)
                                                          : take_freed(table);
    }
    if (key != 0) {
        tkwi_word_publish(tkwi_table_word(table, tkwi_table_low_bits(table, key)),
                          tkwi_table_with(table, key, state));
    }
    return key;
}

void tkwi_table_give(tkwi_table *table, uint32_t index) {
    uint64_t freed = tkwi_table_freed(table, tkwi_table_key_at(table, index));
    if (TKWI_LIKELY(freed >= TKWI_GENERATION_STEP && freed >= table->first_word &&
                    table->floors == NULL)) {
        tkwi_word_publish(tkwi_table_word(table, index), freed);
    } else if ((freed = tkwi_table_free_row(table, index, freed)) == 0) {
        return;
    }
    uint64_t first = tkwi_word_load(&table->first_free);
    do {
        tkwi_table_set_note(table, index, tkwi_table_low_bits(table, first));
    } while (!tkwi_word_swap(&table->first_free, &first, freed | index));
}
