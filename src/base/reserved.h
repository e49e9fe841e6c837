/* The check of a caller's reserved room. */
#ifndef TICKWHEEL_BASE_RESERVED_H
#define TICKWHEEL_BASE_RESERVED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline bool tkwi_words_are_zero(const uint64_t *words, size_t count) {
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        bits |= words[i];
    }
    return bits == 0;
}

#define TKWI_RESERVED_IS_ZERO(object)                                                              \
    tkwi_words_are_zero((object)->reserved, sizeof(object)->reserved / sizeof(uint64_t))

#endif
