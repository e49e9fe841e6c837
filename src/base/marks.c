#include "base/marks.h"

#include "platform/compiler.h"

size_t tkwi_marks_words(uint32_t last_index) {
    size_t words = 0;
    for (uint32_t last = last_index / 64; last != 0; last /= 64) {
        words += (size_t)last + 1;
    }
    return words;
}

void tkwi_marks_init(tkwi_marks *marks, _Atomic(uint64_t) *words, uint32_t last_index) {
    for (uint32_t last = last_index / 64; last != 0; last /= 64) {
        marks->levels[marks->level_count++] = words;
        words += (size_t)last + 1;
    }
    marks->levels[marks->level_count++] = &marks->root;
}

/* Seq_cst, with the exchange in sweep_word: a bit that is seen set here is cleared later, and the
 * sweep that clears it then finds the bits below. */
void tkwi_marks_set(tkwi_marks *marks, uint32_t index) {
    for (uint32_t level = 0; level < marks->level_count; level++, index /= 64) {
        _Atomic(uint64_t) *const word = &marks->levels[level][index / 64];
        const uint64_t bit = UINT64_C(1) << (index % 64);
        /* The leaf is always written, because that is what releases the caller's writes. */
        if (level == 0 || (atomic_load_explicit(word, memory_order_seq_cst) & bit) == 0) {
            (void)atomic_fetch_or_explicit(word, bit, memory_order_seq_cst);
        }
    }
}

static void sweep_word(tkwi_marks *marks, uint32_t level, uint32_t word, tkwi_marks_fn *visit,
                       void *arg) {
    /* Seq_cst, with tkwi_marks_set. */
    uint64_t bits =
        atomic_exchange_explicit(&marks->levels[level][word], UINT64_C(0), memory_order_seq_cst);
    for (; bits != 0; bits &= bits - 1) {
        const uint32_t below = word * 64 + tkwi_lowest_bit(bits);
        if (level == 0) {
            visit(arg, below);
        } else {
            sweep_word(marks, level - 1, below, visit, arg);
        }
    }
}

void tkwi_marks_sweep(tkwi_marks *marks, tkwi_marks_fn *visit, void *arg) {
    if (!tkwi_marks_are_clear(marks)) {
        sweep_word(marks, marks->level_count - 1, 0, visit, arg);
    }
}
