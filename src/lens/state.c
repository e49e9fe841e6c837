/* Whether a lens lives, and how many do: the part that every thread reads and writes. */
#include "lens/set.h"

static void count_one_less(tkw_lens_set *set) {
    /* Release, with the acquire in tkw_lens_count: who sees a lens gone sees its holder's work. */
    atomic_fetch_sub_explicit(&set->live, 1, memory_order_release);
}

void tkwi_lens_make_live(tkw_lens_set *set, tkw_lens lens) {
    uint32_t state = LENS_ENDED;
    tkwi_slab_find(&set->lenses, lens.id, &state);
    if (state != LENS_WAITING) {
        return;
    }
    /* Counted first, so that a claim never takes the count below zero.
     * Release, with the acquire in tkw_lens_count. */
    atomic_fetch_add_explicit(&set->live, 1, memory_order_release);
    if (!tkwi_slab_change(&set->lenses, lens.id, LENS_WAITING, LENS_LIVE)) {
        count_one_less(set);
    }
}

lens_record *tkwi_lens_claim(tkw_lens_set *set, tkw_lens lens, tkw_lens_change cause) {
    for (;;) {
        uint32_t state = LENS_ENDED;
        const uint32_t index = tkwi_slab_find(&set->lenses, lens.id, &state);
        if (state >= LENS_ENDED) {
            return NULL;
        }
        if (tkwi_slab_change(&set->lenses, lens.id, state, LENS_ENDED + (uint32_t)cause)) {
            if (state == LENS_LIVE) {
                count_one_less(set);
            }
            return lens_at(set, index);
        }
    }
}

bool tkw_lens_alive(const tkw_lens_set *set, tkw_lens lens) {
    uint32_t state = LENS_ENDED;
    return set != NULL && tkwi_slab_find(&set->lenses, lens.id, &state) != 0 && state < LENS_ENDED;
}

uint32_t tkw_lens_count(const tkw_lens_set *set) {
    /* Acquire, with the releases above. */
    return set == NULL ? 0 : atomic_load_explicit(&set->live, memory_order_acquire);
}

bool tkw_lens_any(const tkw_lens_set *set) {
    return tkw_lens_count(set) != 0;
}
