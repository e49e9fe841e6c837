#include "kernel/order.h"

#include "kernel/members.h"

enum {
    PREFETCH_AHEAD = 24,
    FEW = 32,
    DIGIT_BITS = 9
};

static uint64_t place_at(const tkwi_kernel *kernel, uint64_t item) {
    return tkwi_place_of(tkwi_timer_at(kernel, tkwi_item_index(item)));
}

static void insertion_sort(const tkwi_kernel *kernel, uint64_t *items, uint32_t count) {
    for (uint32_t i = 1; i < count; i++) {
        const uint64_t item = items[i];
        uint32_t hole = i;
        for (; hole > 0 && place_at(kernel, items[hole - 1]) > place_at(kernel, item); hole--) {
            items[hole] = items[hole - 1];
        }
        items[hole] = item;
    }
}

/* For when some timer was set more than 2^32 places ago. */
static TKWI_OUT_OF_LINE void sort_by_whole_place(tkwi_kernel *kernel, uint64_t *items,
                                                 uint32_t count) {
    if (count <= FEW) {
        insertion_sort(kernel, items, count);
        return;
    }
    tkwi_sort_stable(items, kernel->scratch, count, 32);
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t key = place_at(kernel, items[i]) - kernel->next_place;
        items[i] = tkwi_item((uint32_t)(key >> 32), tkwi_item_index(items[i]));
    }
    tkwi_sort_stable(items, kernel->scratch, count, TKWI_COUNT_SHIFT);
}

void tkwi_sort_place_items(tkwi_kernel *kernel, uint64_t *items, uint32_t count,
                           uint64_t shared_bits) {
    if (TKWI_UNLIKELY(~shared_bits >> 32 != 0)) {
        sort_by_whole_place(kernel, items, count);
    } else {
        tkwi_sort_distinct(items, kernel->scratch, count, tkwi_highest_bit(~shared_bits | 1) + 1);
    }
}

uint32_t tkwi_sort_place_items_into_runs(tkwi_kernel *kernel, uint64_t *items, uint32_t count,
                                         uint64_t shared_bits) {
    if (TKWI_UNLIKELY(~shared_bits >> 32 != 0)) {
        sort_by_whole_place(kernel, items, count);
        return 0;
    }
    return tkwi_sort_into_runs(items, kernel->scratch, count,
                               tkwi_highest_bit(~shared_bits | 1) + 1);
}

void tkwi_sort_by_place(tkwi_kernel *kernel, uint64_t *items, uint32_t count) {
    uint64_t shared_bits = UINT64_MAX;
    for (uint32_t i = 0; i < count; i++) {
        if (i + PREFETCH_AHEAD < count) {
            tkwi_prefetch_record(tkwi_timer_at(kernel, tkwi_item_index(items[i + PREFETCH_AHEAD])));
        }
        const uint32_t index = tkwi_item_index(items[i]);
        items[i] =
            tkwi_place_item(tkwi_timer_at(kernel, index), index, kernel->next_place, &shared_bits);
    }
    tkwi_sort_place_items(kernel, items, count, shared_bits);
}

uint32_t tkwi_list_timers(tkwi_kernel *kernel, uint64_t scope_key, uint64_t *keys) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    uint32_t count = 0;
    if (scope_key != 0) {
        tkwi_member_walk walk = tkwi_walk_members(kernel, tkwi_scope_by_key(tables, scope_key));
        for (uint32_t index; (index = tkwi_next_member(kernel, &walk)) != 0;) {
            keys[count++] = index;
        }
    }
    for (uint32_t index = 1; scope_key == 0 && count < kernel->pending; index++) {
        if (tkwi_is_applied(tkwi_word_load(&tkwi_timer_at(kernel, index)->word))) {
            keys[count++] = index;
        }
    }
    tkwi_sort_by_place(kernel, keys, count);
    for (uint32_t i = 0; i < count; i++) {
        keys[i] = tkwi_table_key_at(&tables->timers, tkwi_item_index(keys[i]));
    }
    return count;
}

static uint32_t digit_at(const tkwi_kernel *kernel, uint32_t index, uint32_t shift) {
    return (uint32_t)(place_at(kernel, index) >> shift) % (1u << DIGIT_BITS);
}

/* A pass or a visit may be in progress, so this has only the scratch: two arrays of indices. */
static const uint32_t *sort_indices(const tkwi_kernel *kernel, uint32_t *from, uint32_t count) {
    uint32_t *to = from + count;
    for (uint32_t shift = 0; TKWI_PLACE_LIMIT >> shift > 1; shift += DIGIT_BITS) {
        uint32_t starts[(1 << DIGIT_BITS) + 1] = {0};
        for (uint32_t i = 0; i < count; i++) {
            starts[digit_at(kernel, from[i], shift) + 1]++;
        }
        for (uint32_t digit = 0; digit < 1 << DIGIT_BITS; digit++) {
            starts[digit + 1] += starts[digit];
        }
        for (uint32_t i = 0; i < count; i++) {
            to[starts[digit_at(kernel, from[i], shift)]++] = from[i];
        }
        uint32_t *const emptied = from;
        from = to;
        to = emptied;
    }
    return from;
}

void tkwi_renumber_places(tkwi_kernel *kernel) {
    uint32_t *const indices = kernel->scratch;
    uint32_t count = 0;
    const uint32_t touched = tkwi_table_touched(&kernel->claims.tables.timers);
    for (uint32_t index = 1; index <= touched; index++) {
        const uint64_t word = tkwi_word_load(&tkwi_timer_at(kernel, index)->word);
        if (tkwi_is_applied(word) || tkwi_phase_of(word) == TKWI_ENDED) {
            indices[count++] = index;
        }
    }
    const uint32_t *const sorted = sort_indices(kernel, indices, count);
    const uint64_t notices_before = kernel->notices_before;
    tkwi_notice *notice = kernel->first_layer_notice;
    kernel->next_place = 0;
    kernel->notices_before = 0;
    for (uint32_t i = 0; i < count || notice != NULL; kernel->next_place++) {
        if (notice != NULL && (i == count || notice->place < place_at(kernel, sorted[i]))) {
            if (notice->place < notices_before) {
                kernel->notices_before = kernel->next_place + 1;
            }
            notice->place = kernel->next_place;
            notice = notice->next;
        } else {
            tkwi_set_place(tkwi_timer_at(kernel, sorted[i++]), kernel->next_place);
        }
    }
}
