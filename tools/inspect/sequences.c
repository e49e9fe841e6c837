#include "sequences.h"

#include <stdlib.h>

/* Past these, the search for the shortest edit gives up. The pairs are then still right, but
 * look-alikes may be reported as moved. */
enum {
    MOST_EDITS = 1024,
    MOST_STEPS_AN_ITEM = 64
};

static bool keys_match(const inspect_sequences *self, uint32_t left, uint32_t right) {
    return self->items[INSPECT_LEFT][left].key == self->items[INSPECT_RIGHT][right].key;
}

static void pair(const inspect_sequences *self, uint32_t left, uint32_t right) {
    const uint32_t left_row = self->items[INSPECT_LEFT][left].row;
    const uint32_t right_row = self->items[INSPECT_RIGHT][right].row;
    self->partners[INSPECT_LEFT][left_row] = right_row;
    self->partners[INSPECT_RIGHT][right_row] = left_row;
}

static bool has_both(const inspect_sequences *self) {
    return self->counts[INSPECT_LEFT] != 0 && self->counts[INSPECT_RIGHT] != 0;
}

static void pair_common_ends(inspect_sequences *self) {
    uint32_t *const counts = self->counts;
    while (has_both(self) && keys_match(self, 0, 0)) {
        pair(self, 0, 0);
        for (int side = 0; side < INSPECT_SIDES; side++) {
            self->items[side]++;
            counts[side]--;
        }
    }
    while (has_both(self) &&
           keys_match(self, counts[INSPECT_LEFT] - 1, counts[INSPECT_RIGHT] - 1)) {
        pair(self, --counts[INSPECT_LEFT], --counts[INSPECT_RIGHT]);
    }
}

/* ---- The shortest edit, by Myers' greedy method ----
 * A path of `edits` edits, of which `drops` skip a left item and the rest a right one, gets at most
 * so far into the left items. Those reaches are kept in a triangle. */

static size_t place_of(uint32_t edits, uint32_t drops) {
    return (size_t)edits * (edits + 1) / 2 + drops;
}

static bool ends_with_drop(const uint64_t *reaches, uint32_t edits, uint32_t drops) {
    return drops == edits || (drops != 0 && reaches[place_of(edits - 1, drops - 1)] >=
                                                reaches[place_of(edits - 1, drops)]);
}

/* Where the path is on the left, just after its last edit. */
static uint64_t start_of(const uint64_t *reaches, uint32_t edits, uint32_t drops) {
    if (edits == 0) {
        return 0;
    }
    return ends_with_drop(reaches, edits, drops) ? reaches[place_of(edits - 1, drops - 1)] + 1
                                                 : reaches[place_of(edits - 1, drops)];
}

static uint64_t right_of(uint64_t left, uint32_t edits, uint32_t drops) {
    return left - drops + (edits - drops);
}

static void pair_along_path(const inspect_sequences *self, const uint64_t *reaches, uint32_t edits,
                            uint32_t drops) {
    for (;; edits--) {
        const uint64_t end = reaches[place_of(edits, drops)];
        for (uint64_t left = start_of(reaches, edits, drops); left < end; left++) {
            pair(self, (uint32_t)left, (uint32_t)right_of(left, edits, drops));
        }
        if (edits == 0) {
            return;
        }
        drops -= ends_with_drop(reaches, edits, drops) ? 1 : 0;
    }
}

static void pair_by_shortest_edit(const inspect_sequences *self) {
    const uint64_t lefts = self->counts[INSPECT_LEFT];
    const uint64_t rights = self->counts[INSPECT_RIGHT];
    const uint32_t most = lefts + rights < MOST_EDITS ? (uint32_t)(lefts + rights) : MOST_EDITS;
    uint64_t *const reaches = inspect_allocate(self->job, place_of(most, most), sizeof *reaches);
    uint64_t steps = 0;
    bool found = false;
    for (uint32_t edits = 0;
         !found && edits <= most && steps / MOST_STEPS_AN_ITEM <= lefts + rights; edits++) {
        for (uint32_t drops = 0; !found && drops <= edits; drops++) {
            uint64_t left = start_of(reaches, edits, drops);
            uint64_t right = right_of(left, edits, drops);
            for (; left < lefts && right < rights &&
                   keys_match(self, (uint32_t)left, (uint32_t)right);
                 left++, right++) {
                steps++;
            }
            reaches[place_of(edits, drops)] = left;
            found = left >= lefts && right >= rights;
            if (found) {
                pair_along_path(self, reaches, edits, drops);
            }
        }
    }
    tkwi_job_give(self->job, reaches);
}

/* ---- The rest, in any order ---- */

static int compare_items(const void *left, const void *right) {
    const inspect_item *const a = left;
    const inspect_item *const b = right;
    return a->key != b->key ? inspect_compare(a->key, b->key) : inspect_compare(a->row, b->row);
}

static void pair_by_sorting(inspect_sequences *self) {
    for (int side = 0; side < INSPECT_SIDES; side++) {
        inspect_item *const items = self->items[side];
        uint32_t kept = 0;
        for (uint32_t i = 0; i < self->counts[side]; i++) {
            if (self->partners[side][items[i].row] == 0) {
                items[kept++] = items[i];
            }
        }
        self->counts[side] = kept;
        qsort(items, kept, sizeof *items, compare_items);
    }
    uint32_t left = 0;
    uint32_t right = 0;
    while (left < self->counts[INSPECT_LEFT] && right < self->counts[INSPECT_RIGHT]) {
        const int order = inspect_compare(self->items[INSPECT_LEFT][left].key,
                                          self->items[INSPECT_RIGHT][right].key);
        if (order == 0) {
            pair(self, left, right);
        }
        left += order <= 0 ? 1 : 0;
        right += order >= 0 ? 1 : 0;
    }
}

void inspect_pair_items(inspect_sequences sequences) {
    pair_common_ends(&sequences);
    if (has_both(&sequences)) {
        pair_by_shortest_edit(&sequences);
        pair_by_sorting(&sequences);
    }
}

/* Those outside a longest run of rows whose partners rise. */
bool *inspect_find_moved(tkwi_job *job, const uint32_t *partners, uint32_t rows) {
    bool *const moved = inspect_allocate(job, rows, sizeof *moved);
    uint32_t *const previous = inspect_allocate(job, rows, sizeof *previous);
    uint32_t *const last_of_length = inspect_allocate(job, rows, sizeof *last_of_length);
    uint32_t longest = 0;
    for (uint32_t row = 1; row <= rows; row++) {
        moved[row] = partners[row] != 0;
        if (!moved[row]) {
            continue;
        }
        uint32_t length = 0; /* of the longest run that this row can follow */
        for (uint32_t most = longest; length < most;) {
            const uint32_t middle = most - (most - length) / 2;
            if (partners[last_of_length[middle]] < partners[row]) {
                length = middle;
            } else {
                most = middle - 1;
            }
        }
        previous[row] = last_of_length[length];
        last_of_length[length + 1] = row;
        longest += length == longest ? 1 : 0;
    }
    for (uint32_t row = last_of_length[longest]; row != 0; row = previous[row]) {
        moved[row] = false;
    }
    tkwi_job_give(job, last_of_length);
    tkwi_job_give(job, previous);
    return moved;
}
