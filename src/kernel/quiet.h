/* A quiet call runs none of the user's code, and asks for the next tick: an ease's, for one.
 * Nothing can happen between those that follow each other in a pass, so they share one claim and
 * one loop.
 *
 * A layer gives the kernel a tkwi_quiet_fn, which it makes from tkwi_make_quiet_calls. */
#ifndef TICKWHEEL_KERNEL_QUIET_H
#define TICKWHEEL_KERNEL_QUIET_H

#include "kernel/call.h"
#include "kernel/order.h"

enum {
    TKWI_QUIET_RECORDS_AHEAD = 256,
    TKWI_QUIET_ARGS_AHEAD = 224,
    TKWI_QUIET_FORESIGHT = 176
};

/* Whether the call of an action's timer would be quiet. */
typedef bool tkwi_is_quiet_fn(const tkwi_record *timer);
/* Is shown each ARMED timer, of any kind, a while before its call, so that the layer can prefetch
 * for those calls that are not quiet. */
typedef void tkwi_foresee_fn(void *arg, const tkwi_record *timer);
typedef void tkwi_quiet_calls_fn(void *const *args, uint32_t count);

/* An action's timer has no period or count. */
TKWI_INLINE void tkwi_file_for_next_tick(tkwi_kernel *kernel, const uint64_t *items, uint32_t count,
                                         uint32_t group) {
    tkwi_buckets *const slots = &kernel->schedule.slots;
    tkwi_record *const records = tkwi_timer_at(kernel, 0);
    const uint32_t slot = tkwi_near_slot(&kernel->schedule, kernel->schedule.now + 1, group);
    for (const uint64_t *const end = items + count; items != end;) {
        uint32_t position = slots->cursors[slot];
        if ((position & slots->chunk_mask) == 0) {
            position = tkwi_buckets_extend(slots, slot);
        }
        const uint32_t room = (position | slots->chunk_mask) + 1 - position;
        uint32_t *const entries = slots->entries;
        for (const uint64_t *const last = items + tkwi_min(room, (uint64_t)(end - items));
             items != last; items++) {
            const uint32_t index = tkwi_item_index(*items);
            records[index].timing += UINT64_C(1) << TKWI_DUE_SHIFT;
            records[index].where = position;
            entries[position++] = index;
        }
        slots->cursors[slot] = position;
    }
}

/* A tkwi_quiet_fn, for constant functions. */
TKWI_INLINE uint32_t tkwi_make_quiet_calls(tkwi_kernel *kernel, const uint64_t *items,
                                           uint32_t count, tkwi_is_quiet_fn *is_quiet,
                                           tkwi_quiet_calls_fn *make_calls,
                                           tkwi_foresee_fn *foresee, void *foresee_arg) {
    const uint64_t group_bits = (uint64_t)(TKW_MAX_GROUPS - 1) << TKWI_GROUP_SHIFT;
    const uint64_t checked = TKWI_PHASE_MASK | TKWI_CAUSE_MASK | TKWI_WATCHED | TKWI_PACED |
                             group_bits | UINT64_C(3) << TKWI_SETTER_SHIFT;
    tkwi_record *const records = tkwi_timer_at(kernel, 0);
    const uint64_t first_word = tkwi_word_load(&records[tkwi_item_index(*items)].word);
    const uint64_t wanted =
        TKWI_ARMED | (uint64_t)TKWI_BY_ACTION << TKWI_SETTER_SHIFT | (first_word & group_bits);
    const bool looks_ahead = count >= TKWI_MOST_CLAIMED + TKWI_QUIET_RECORDS_AHEAD;
    const uint64_t *const far_items = items + (looks_ahead ? TKWI_QUIET_RECORDS_AHEAD : 0);
    const uint64_t *const near_items = items + (looks_ahead ? TKWI_QUIET_ARGS_AHEAD : 0);
    const uint64_t *const next_items = items + (looks_ahead ? TKWI_QUIET_FORESIGHT : 0);
    _Atomic(uint32_t) *const list = tkwi_next_claimed_list(&kernel->claims);
    void *args[TKWI_MOST_CLAIMED];
    size_t quiet = 0;
    for (const size_t most = (size_t)tkwi_min(count, TKWI_MOST_CLAIMED); quiet < most; quiet++) {
        tkwi_prefetch(&records[tkwi_item_index(far_items[quiet])]);
        const tkwi_record *const coming = &records[tkwi_item_index(near_items[quiet])];
        if (tkwi_phase_of(tkwi_word_load(&coming->word)) == TKWI_ARMED) {
            tkwi_prefetch(coming->arg);
        }
        const tkwi_record *const next = &records[tkwi_item_index(next_items[quiet])];
        if (foresee != NULL && tkwi_phase_of(tkwi_word_load(&next->word)) == TKWI_ARMED) {
            foresee(foresee_arg, next);
        }
        const uint32_t index = tkwi_item_index(items[quiet]);
        const tkwi_record *const record = &records[index];
        if ((tkwi_word_load(&record->word) & checked) != wanted || record->where != TKWI_IN_PASS ||
            !is_quiet(record)) {
            break;
        }
        args[quiet] = record->arg;
        tkwi_list_claimed(&list[quiet], index);
    }
    if (quiet == 0 || !tkwi_claim_listed(&kernel->claims, list, (uint32_t)quiet)) {
        return 0;
    }
    kernel->calls += quiet;
    make_calls(args, (uint32_t)quiet);
    /* A cancel that has come in meanwhile has marked its timer, and the next intake frees it. */
    tkwi_file_for_next_tick(kernel, items, (uint32_t)quiet, tkwi_group_of(wanted));
    return (uint32_t)quiet;
}

#endif
