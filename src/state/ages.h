/* What a save says of a table's dead handles.
 *
 * One floor stands for all rows, so that a save's size follows what is live. A load then ages every
 * row to it. That must not use a table up, so rows past half of their fast-counting generations are
 * "worn", and have a floor each. */
#ifndef TICKWHEEL_STATE_AGES_H
#define TICKWHEEL_STATE_AGES_H

#include "base/floors.h"
#include "base/numbers.h"

#define TKWI_WORN_AGE (UINT64_C(1) << 34)

typedef struct {
    uint64_t floor; /* no row that is not worn was ever issued at this age */
    uint32_t last_worn;
    uint32_t retired;
} tkwi_table_ages;

/* Other threads may be taking rows. */
static inline tkwi_table_ages tkwi_survey_ages(const tkwi_table *table) {
    const uint64_t first = tkwi_table_age(table, table->first_word);
    tkwi_table_ages ages = {.floor = first <= TKWI_WORN_AGE ? first : 0};
    const uint32_t touched = tkwi_table_touched(table);
    for (uint32_t index = 1; index <= touched; index++) {
        const uint64_t age = tkwi_table_unused_age(table, index);
        if (TKWI_LIKELY(age <= TKWI_WORN_AGE)) {
            ages.floor = tkwi_max(ages.floor, age);
        } else {
            ages.last_worn = index;
            ages.retired += tkwi_table_word_of_age(table, age) == table->generation_mask;
        }
    }
    return ages;
}

#endif
