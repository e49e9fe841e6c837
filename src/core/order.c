#include "core/order.h"

#include "core/claims.h"

#include <string.h>

enum {
    PREFETCH_AHEAD = 24,
    FEW = 24,
    WIDEST_DIGIT = 11
};

static void insertion_sort(uint64_t *items, uint32_t count, uint64_t base) {
    for (uint32_t i = 1; i < count; i++) {
        const uint64_t item = items[i];
        uint32_t hole = i;
        for (; hole > 0 && (items[hole - 1] - base) >> 32 > (item - base) >> 32; hole--) {
            items[hole] = items[hole - 1];
        }
        items[hole] = item;
    }
}

static void distribute(const uint64_t *from, uint64_t *to, uint32_t count, uint64_t base,
                       uint32_t shift, uint32_t width) {
    uint32_t starts[1 << WIDEST_DIGIT];
    const uint32_t mask = (UINT32_C(1) << width) - 1;
    memset(starts, 0, sizeof starts[0] << width);
    for (uint32_t i = 0; i < count; i++) {
        starts[(from[i] - base) >> shift & mask]++;
    }
    uint32_t total = 0;
    for (uint32_t digit = 0; digit <= mask; digit++) {
        const uint32_t size = starts[digit];
        starts[digit] = total;
        total += size;
    }
    for (uint32_t i = 0; i < count; i++) {
        to[starts[(from[i] - base) >> shift & mask]++] = from[i];
    }
}

/* A stable sort by the high half, less `lowest`, which leaves at most `bits` bits. */
static void sort_by_high_half(uint64_t *items, uint64_t *spare, uint32_t count, uint32_t lowest,
                              uint32_t bits) {
    const uint64_t base = (uint64_t)lowest << 32;
    if (count <= FEW) {
        insertion_sort(items, count, base);
        return;
    }
    const uint32_t affordable = tkwi_bit_length(count) + 1;
    const uint32_t widest = affordable < WIDEST_DIGIT ? affordable : WIDEST_DIGIT;
    const uint32_t digits = (bits + widest - 1) / widest;
    const uint32_t width = (bits + digits - 1) / digits;
    uint64_t *from = items;
    uint64_t *to = spare;
    for (uint32_t shift = 0; shift < bits; shift += width) {
        distribute(from, to, count, base, 32 + shift, width);
        uint64_t *const sorted = to;
        to = from;
        from = sorted;
    }
    if (from != items) {
        memcpy(items, from, count * sizeof *items);
    }
}

void tkwi_sort_loaded(const tkwi_record *records, uint64_t *items, uint64_t *spare, uint32_t count,
                      uint64_t lowest, uint64_t highest) {
    const uint32_t bits = tkwi_bit_length(highest - lowest);
    sort_by_high_half(items, spare, count, (uint32_t)lowest, bits < 32 ? bits : 32);
    if (bits > 32) {
        for (uint32_t i = 0; i < count; i++) {
            const uint32_t index = tkwi_item_index(items[i]);
            items[i] = (tkwi_place_of(&records[index]) - lowest) >> 32 << 32 | index;
        }
        sort_by_high_half(items, spare, count, 0, bits - 32);
    }
}

void tkwi_sort_by_place(const tkwi_record *records, uint64_t *items, uint64_t *spare,
                        uint32_t count) {
    tkwi_places places = TKWI_NO_PLACES;
    for (uint32_t i = 0; i < count; i++) {
        if (i + PREFETCH_AHEAD < count) {
            tkwi_prefetch_record(&records[tkwi_item_index(items[i + PREFETCH_AHEAD])]);
        }
        const uint32_t index = tkwi_item_index(items[i]);
        items[i] = tkwi_load_item(&places, &records[index], index);
    }
    if (!places.in_order) {
        tkwi_sort_loaded(records, items, spare, count, places.lowest, places.highest);
    }
}

static void sift_down(const tkwi_record *records, uint64_t *heap, size_t count, size_t parent) {
    const uint64_t index = heap[parent];
    for (size_t child = 2 * parent + 1; child < count; child = 2 * parent + 1) {
        if (child + 1 < count &&
            tkwi_place_of(&records[heap[child + 1]]) > tkwi_place_of(&records[heap[child]])) {
            child++;
        }
        if (tkwi_place_of(&records[heap[child]]) < tkwi_place_of(&records[index])) {
            break;
        }
        heap[parent] = heap[child];
        parent = child;
    }
    heap[parent] = index;
}

uint64_t tkwi_renumber_places(tkwi_record *records, uint32_t last_index, uint64_t *spare) {
    size_t count = 0;
    for (uint32_t index = 1; index <= last_index; index++) {
        const tkwi_phase phase = tkwi_phase_of(tkwi_load_word(&records[index]));
        if (phase == TKWI_ARMED || phase == TKWI_RUNNING || phase == TKWI_ENDED) {
            spare[count++] = index;
        }
    }
    for (size_t parent = count / 2; parent-- > 0;) {
        sift_down(records, spare, count, parent);
    }
    for (size_t left = count; left-- > 0;) {
        tkwi_record *const last = &records[spare[0]];
        spare[0] = spare[left];
        sift_down(records, spare, left, 0);
        const tkw_ticks ticks = tkwi_frozen_ticks_of(last);
        tkwi_set_place(last, left);
        tkwi_set_ticks(last, ticks);
    }
    return count;
}
