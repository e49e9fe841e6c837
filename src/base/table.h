/* Fixed-size rows with handles that go stale safely. Index 0 is never used.
 *
 * Each row starts with an atomic word, so that a thread can check a handle and claim the row in
 * one step:
 *
 *   word     generation | state      a state of 0 means free
 *   key      generation | index
 *   handle   a key, with the table's salt mixed into its generation
 *
 * Freeing a row moves its generation on. The top 35 bits count first, and then carry into the rest.
 * So a handle has the same layout in a table of any size, and a save loads into a larger one. A row
 * whose generations are used up is retired, and a spare takes its place. The table writes only the
 * word: a reused row holds what was left in it.
 *
 * Free rows go round in one of two ways. With `links`, any thread takes and gives one at a time.
 * Without, a pool (pool.h) moves them in bulk. */
#ifndef TICKWHEEL_BASE_TABLE_H
#define TICKWHEEL_BASE_TABLE_H

#include "base/arena.h"
#include "platform/compiler.h"

#include <stdatomic.h>

#define TKWI_MOST_INDEX_BITS 29
#define TKWI_GENERATION_STEP (UINT64_C(1) << TKWI_MOST_INDEX_BITS)

typedef struct tkwi_floors tkwi_floors; /* see floors.h */

typedef struct {
    uint32_t rows;       /* the most that are in use at once */
    uint32_t spares;     /* more that stand by */
    uint32_t row_size;   /* a multiple of 8 */
    uint32_t state_bits; /* also the bits of an index; at most TKWI_MOST_INDEX_BITS */
    bool linked;         /* for tkwi_table_take and tkwi_table_give */
} tkwi_table_shape;

typedef struct {
    unsigned char *rows;
    uint64_t generation_mask;
    uint64_t salt;
    uint32_t last_index; /* with the spares */
    uint32_t index_mask; /* the bits that are not the generation's */
    uint32_t row_size;
    uint32_t capacity;   /* the shape's `rows` */
    size_t bytes;        /* of the rows */
    uint64_t first_word; /* of a row that was never used; no row is freed to an earlier one */
    tkwi_floors *floors; /* NULL until a snapshot or a load needs them */
    _Atomic(uint32_t) *links;
    _Atomic(uint64_t) first_free; /* a key, so that it never repeats */
    _Atomic(uint32_t) touched;
    _Atomic(uint32_t) limit; /* of `touched` */
} tkwi_table;

/* For a linked table with up to 13 bits of state. Its spares let it serve 2^51 takes. */
tkwi_table_shape tkwi_linked_shape(uint32_t rows, size_t row_size);

void tkwi_table_init(tkwi_table *table, tkwi_arena *arena, tkwi_table_shape shape);

/* Another array with an element for each of the table's indices. */
void *tkwi_table_add_column(const tkwi_table *table, tkwi_arena *arena, size_t size);

/* Any thread. Takes up to `most` rows that were never used, and gives how many. They follow
 * `*before`. Only these are touched, so memory is committed only up to the peak. */
uint32_t tkwi_table_take_new(tkwi_table *table, uint32_t most, uint32_t *before);

/* Any thread. Gives a row its free word, which is `freed` unless that has overflowed or lies below
 * a floor. Gives that word, or 0 if the row is retired. */
uint64_t tkwi_table_free_row(tkwi_table *table, uint32_t index, uint64_t freed);

/* Any thread, if the table is linked. Takes a row and gives it `state`, which is not 0. Gives its
 * key, or 0 if all are taken. What the row's last user wrote is visible. */
uint64_t tkwi_table_take(tkwi_table *table, uint32_t state);

/* Any thread, if the table is linked. Frees a row, once for each take. */
void tkwi_table_give(tkwi_table *table, uint32_t index);

/* No index above this was ever taken. Relaxed: it is only a bound. */
static inline uint32_t tkwi_table_touched(const tkwi_table *table) {
    return atomic_load_explicit(&table->touched, memory_order_relaxed);
}

static inline void *tkwi_table_row(const tkwi_table *table, uint32_t index) {
    return table->rows + (size_t)index * table->row_size;
}

/* Of the row that `part` lies in. */
static inline uint32_t tkwi_table_index_of(const tkwi_table *table, const void *part) {
    return (uint32_t)((size_t)((const unsigned char *)part - table->rows) / table->row_size);
}

/* A key's index, or a word's state. */
static inline uint32_t tkwi_table_low_bits(const tkwi_table *table, uint64_t key_or_word) {
    return (uint32_t)key_or_word & table->index_mask;
}

/* tkwi_table_take for a row that needs no handle or state. Gives its index, or 0. */
static inline uint32_t tkwi_table_take_index(tkwi_table *table) {
    return tkwi_table_low_bits(table, tkwi_table_take(table, 1));
}

/* Makes a key from an index, or a word from a state. */
static inline uint64_t tkwi_table_with(const tkwi_table *table, uint64_t key_or_word,
                                       uint32_t low_bits) {
    return (key_or_word & table->generation_mask) | low_bits;
}

/* A made-up index becomes the key of row 0, which is always free. */
static inline uint64_t tkwi_table_key(const tkwi_table *table, uint64_t handle) {
    return tkwi_table_low_bits(table, handle) <= table->last_index ? handle ^ table->salt : 0;
}

static inline uint64_t tkwi_table_handle(const tkwi_table *table, uint64_t key) {
    return key ^ table->salt;
}

/* Whether the word is that of the key's row, and not free. */
static inline bool tkwi_table_matches(const tkwi_table *table, uint64_t word, uint64_t key) {
    return ((word ^ key) & table->generation_mask) == 0 && tkwi_table_low_bits(table, word) != 0;
}

/* The row's word once it is free, as a rule: see tkwi_table_free_row. */
static inline uint64_t tkwi_table_freed(const tkwi_table *table, uint64_t key_or_word) {
    return (key_or_word & table->generation_mask) + TKWI_GENERATION_STEP;
}

/* A generation as a number that rises with it. A retired row's word has the last. */
static inline uint64_t tkwi_generation_age(uint64_t generation) {
    return generation >> TKWI_MOST_INDEX_BITS | generation << (64 - TKWI_MOST_INDEX_BITS);
}

static inline uint64_t tkwi_table_age(const tkwi_table *table, uint64_t key_or_word) {
    return tkwi_generation_age(key_or_word & table->generation_mask);
}

/* The first free word that is at least so old, or else the last. */
static inline uint64_t tkwi_table_word_of_age(const tkwi_table *table, uint64_t age) {
    const uint64_t word = age << TKWI_MOST_INDEX_BITS | age >> (64 - TKWI_MOST_INDEX_BITS);
    if (TKWI_LIKELY((word & table->index_mask) == 0)) {
        return word;
    }
    const uint64_t carried = ((word | table->index_mask) & (TKWI_GENERATION_STEP - 1)) + 1;
    return carried < TKWI_GENERATION_STEP ? carried : table->generation_mask;
}

static inline uint64_t tkwi_word_load(const _Atomic(uint64_t) *word) {
    /* Acquires from tkwi_word_publish and tkwi_word_swap. */
    return atomic_load_explicit(word, memory_order_acquire);
}

/* For a word whose change by another thread may be lost, such as a free one. */
static inline void tkwi_word_publish(_Atomic(uint64_t) *word, uint64_t value) {
    /* Releases a new row's fields, or an ended one's last use, to tkwi_word_load. */
    atomic_store_explicit(word, value, memory_order_release);
}

/* On failure `*seen` is the word as it is now. It never fails spuriously. */
static inline bool tkwi_word_swap(_Atomic(uint64_t) *word, uint64_t *seen, uint64_t value) {
    /* Pairs with itself and with tkwi_word_load: whoever claims a row sees its earlier uses. */
    return atomic_compare_exchange_strong_explicit(word, seen, value, memory_order_acq_rel,
                                                   memory_order_acquire);
}

/* Gives the bits in `mask` the values in `bits`, whatever other threads do to the rest. */
static inline void tkwi_change_word(_Atomic(uint64_t) *word, uint64_t mask, uint64_t bits) {
    uint64_t seen = tkwi_word_load(word);
    while ((seen & mask) != bits && !tkwi_word_swap(word, &seen, (seen & ~mask) | bits)) {
    }
}

static inline _Atomic(uint64_t) *tkwi_table_word(const tkwi_table *table, uint32_t index) {
    return tkwi_table_row(table, index);
}

/* The state of the key's row, or 0 if the key is null or stale. */
static inline uint32_t tkwi_table_state(const tkwi_table *table, uint64_t key) {
    const uint64_t word = tkwi_word_load(tkwi_table_word(table, tkwi_table_low_bits(table, key)));
    return tkwi_table_matches(table, word, key) ? tkwi_table_low_bits(table, word) : 0;
}

/* Sets the state to `to` if the key is good and the state is `from`. Neither is 0. */
static inline bool tkwi_table_change(tkwi_table *table, uint64_t key, uint32_t from, uint32_t to) {
    uint64_t expected = tkwi_table_with(table, key, from);
    return tkwi_word_swap(tkwi_table_word(table, tkwi_table_low_bits(table, key)), &expected,
                          tkwi_table_with(table, key, to));
}

/* In a linked table. While a row is in use, its link is free to note any index. */
static inline void tkwi_table_set_note(const tkwi_table *table, uint32_t index, uint32_t note) {
    /* Releases to tkwi_table_note: whoever reads a later use's then reads a newer word. */
    atomic_store_explicit(&table->links[index], note, memory_order_release);
}

/* Any thread. It is a key's only if that is still good afterwards. */
static inline uint32_t tkwi_table_note(const tkwi_table *table, uint32_t index) {
    /* Acquires from tkwi_table_set_note. */
    return atomic_load_explicit(&table->links[index], memory_order_acquire);
}

/* The key of a row that is in use. */
static inline uint64_t tkwi_table_key_at(const tkwi_table *table, uint32_t index) {
    return tkwi_table_with(table, tkwi_word_load(tkwi_table_word(table, index)), index);
}

#endif
