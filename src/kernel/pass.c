#include "kernel/pass.h"

#include "kernel/call.h"
#include "kernel/order.h"
#include "kernel/parallel.h"

#include <string.h>

enum {
    TAKE_AHEAD = 24,
    ARGS_AHEAD = 12,
    BLOCK = TKWI_LARGEST_CHUNK,
    RECENT_PASSES = 16,
    QUIET_CALLS_FOR_ANOTHER = 4,
    MORE_THAN_CALLS = 24 /* prefetches, when the coming tick has more timers than this one */
};

/* Fills `items` with what is due now, by place, and gives how many. `in_steps`, it leaves the end
 * of a long sort to sort_through, so that a budget's first part is shorter. */
TKWI_INLINE uint32_t take_due(tkwi_kernel *kernel, uint32_t groups, bool prefetching,
                              bool in_steps) {
    uint32_t *const taken = kernel->scratch;
    const size_t count = tkwi_schedule_take(&kernel->schedule, groups, taken);
    tkwi_record *const records = tkwi_timer_at(kernel, 0);
    const tkw_ticks now = kernel->schedule.now;
    const uint64_t next_place = kernel->next_place;
    uint64_t shared_bits = UINT64_MAX;
    uint64_t *item = kernel->items;
    for (size_t i = 0; prefetching && i < TAKE_AHEAD; i++) {
        taken[count + i] = 0;
        tkwi_prefetch_record(&records[taken[i]]);
    }
    for (size_t i = 0; i < count; i++) {
        if (prefetching) {
            tkwi_prefetch_record(&records[taken[i + TAKE_AHEAD]]);
        }
        tkwi_record *const record = &records[taken[i]];
        if (TKWI_LIKELY(tkwi_ticks_to_due(record, now) == 0)) {
            *item++ = tkwi_place_item(record, taken[i], next_place, &shared_bits);
            record->where = TKWI_IN_PASS;
        } else {
            tkwi_schedule_refile(&kernel->schedule, taken[i]);
        }
    }
    const uint32_t due = (uint32_t)(item - kernel->items);
    kernel->seen_item = kernel->items;
    kernel->items_end = prefetching ? item : kernel->items;
    if (in_steps) {
        kernel->unsorted_bits =
            (uint8_t)tkwi_sort_place_items_into_runs(kernel, kernel->items, due, shared_bits);
        kernel->pass_sorted = kernel->unsorted_bits != 0 ? 0 : due;
    } else if (due > 1) {
        tkwi_sort_place_items(kernel, kernel->items, due, shared_bits);
    }
    return due;
}

/* Goes on for as long as most calls are quiet, and gives how many items that took. */
static TKWI_OUT_OF_LINE uint32_t call_while_quiet(tkwi_kernel *kernel, const uint64_t *items,
                                                  uint32_t count) {
    tkw_call call = tkwi_blank_call(kernel);
    uint32_t done = 0;
    for (uint32_t credit = 0; done < count;) {
        const uint32_t quiet = kernel->claims.quiet_calls(kernel, items + done, count - done);
        done += quiet;
        credit = (uint32_t)tkwi_min(credit + quiet, BLOCK);
        if (quiet != TKWI_MOST_CLAIMED && done < count) {
            if (credit < QUIET_CALLS_FOR_ANOTHER) {
                break;
            }
            credit -= QUIET_CALLS_FOR_ANOTHER;
            (void)tkwi_call_timer(kernel, tkwi_item_index(items[done++]), &call, false);
        }
    }
    return done;
}

/* ---- A wheel that has outgrown the cache ----
 * A call's swap waits for every store before it. So the calls come in blocks that store to nothing
 * cold, and each call hides the cache misses of one that comes later. */

/* A later callback may have changed or ended a timer, and then it is no longer in the pass. */
TKWI_INLINE void file_rearmed(tkwi_kernel *kernel, const uint32_t *index, const uint32_t *end) {
    tkwi_record *const records = tkwi_timer_at(kernel, 0);
    const tkw_ticks now = kernel->schedule.now;
    for (; index != end; index++) {
        tkwi_record *const record = &records[*index];
        const uint64_t word = tkwi_word_load(&record->word);
        if (TKWI_LIKELY(tkwi_is_in_pass(record, word))) {
            tkwi_schedule_add(&kernel->schedule, record, *index, tkwi_due_of(record, now),
                              tkwi_group_of(word));
        }
    }
}

/* `later` is as many indices to prefetch. */
static TKWI_OUT_OF_LINE void call_block(tkwi_kernel *kernel, const uint64_t *item, size_t count,
                                        const uint32_t *later) {
    tkw_call call = tkwi_blank_call(kernel);
    uint32_t rearmed[BLOCK];
    uint32_t *rearmed_end = rearmed;
    for (const uint64_t *const end = item + count; item != end; item++) {
        tkwi_prefetch_record_early(tkwi_timer_at(kernel, *later++));
        tkwi_prefetch_arg(tkwi_timer_at(kernel, tkwi_item_index(item[ARGS_AHEAD])));
        if (tkwi_call_timer(kernel, tkwi_item_index(*item), &call, true)) {
            *rearmed_end++ = tkwi_item_index(*item);
        }
    }
    file_rearmed(kernel, rearmed, rearmed_end);
}

/* Lists a coming slot's timers in `upcoming`, and gives how many. What follows them there is left
 * from an earlier pass, and harmless to prefetch. */
static uint32_t list_upcoming(tkwi_kernel *kernel, uint32_t slot, uint32_t calls) {
    const tkwi_buckets *const slots = &kernel->schedule.slots;
    if (calls >= TKWI_MOST_UPCOMING || !tkwi_buckets_occupied(slots, slot)) {
        return 0;
    }
    const uint32_t count =
        tkwi_buckets_peek(slots, slot, kernel->upcoming, calls + MORE_THAN_CALLS);
    for (uint32_t i = calls; i < count; i++) {
        tkwi_prefetch_record_early(tkwi_timer_at(kernel, kernel->upcoming[i]));
    }
    return count;
}

TKWI_INLINE uint32_t take_from_memory(tkwi_kernel *kernel, uint32_t groups, bool in_steps) {
    const uint32_t count = take_due(kernel, groups, true, in_steps);
    memset(kernel->items + count, 0, ARGS_AHEAD * sizeof *kernel->items);
    kernel->recent_calls += count - kernel->recent_calls / RECENT_PASSES;
    return count;
}

/* Calls the first `count` of the `left` items that a pass has left. A whole pass prefetches a
 * coming tick's records, and the entries of the tick after that. A part of one, or one that is too
 * large for the cache, prefetches its own next block instead. */
TKWI_INLINE void call_from_memory(tkwi_kernel *kernel, const uint64_t *items, uint32_t count,
                                  uint32_t left, uint32_t group) {
    const tkwi_schedule *const schedule = &kernel->schedule;
    const tkwi_buckets *const slots = &schedule->slots;
    /* A short pass is over before a miss is, so it looks further. An average keeps that steady. */
    const tkw_ticks coming = schedule->now + (kernel->recent_calls / RECENT_PASSES < BLOCK ? 3 : 1);
    const uint32_t slot_after = tkwi_near_slot(schedule, coming + 1, group);
    uint32_t chunk =
        tkwi_buckets_occupied(slots, slot_after) ? tkwi_buckets_newest(slots, slot_after) : 0;
    tkwi_buckets_prefetch_chunk(slots, chunk);
    const uint32_t upcoming =
        count == left ? list_upcoming(kernel, tkwi_near_slot(schedule, coming, group), count) : 0;
    for (size_t i = 0; i < ARGS_AHEAD; i++) {
        tkwi_prefetch_arg(tkwi_timer_at(kernel, tkwi_item_index(items[i])));
    }
    for (uint32_t done = 0; done < count; done += BLOCK) {
        if (TKWI_UNLIKELY(kernel->claims.quiet_calls != NULL)) {
            done += call_while_quiet(kernel, items + done, count - done);
        }
        const uint32_t *later = kernel->upcoming + done;
        if (done >= upcoming) {
            later = kernel->upcoming;
            for (uint32_t i = 0; i < BLOCK && done + BLOCK + i < left; i++) {
                kernel->upcoming[i] = tkwi_item_index(items[done + BLOCK + i]);
            }
        }
        call_block(kernel, items + done, (size_t)tkwi_min(count - done, BLOCK), later);
        chunk = slots->chunks[chunk].next;
        tkwi_buckets_prefetch_chunk(slots, chunk);
    }
    tkwi_clear_gate(&kernel->claims);
}

static TKWI_OUT_OF_LINE bool run_pass_from_memory(tkwi_kernel *kernel, uint32_t groups) {
    const uint32_t count = take_from_memory(kernel, groups, false);
    call_from_memory(kernel, kernel->items, count, count, tkwi_lowest_bit(groups));
    return count != 0;
}

/* ---- Whole passes, and parts ---- */

TKWI_INLINE void call_from_cache(tkwi_kernel *kernel, const uint64_t *item, uint32_t count) {
    tkw_call call = tkwi_blank_call(kernel);
    for (const uint64_t *const end = item + count; item != end;) {
        const uint64_t *last = end;
        if (TKWI_UNLIKELY(kernel->claims.quiet_calls != NULL)) {
            item += call_while_quiet(kernel, item, (uint32_t)(end - item));
            last = item + tkwi_min((uint64_t)(end - item), BLOCK);
        }
        for (; item != last; item++) {
            (void)tkwi_call_timer(kernel, tkwi_item_index(*item), &call, false);
        }
    }
    tkwi_clear_gate(&kernel->claims);
}

bool tkwi_run_pass(tkwi_kernel *kernel, uint32_t groups) {
    if (tkwi_outgrows_cache(kernel)) {
        return run_pass_from_memory(kernel, groups);
    }
    const uint32_t count = take_due(kernel, groups, false, false);
    call_from_cache(kernel, kernel->items, count);
    return count != 0;
}

bool tkwi_pass_begin(tkwi_kernel *kernel, uint32_t groups) {
    kernel->pass_size = tkwi_outgrows_cache(kernel) ? take_from_memory(kernel, groups, true)
                                                    : take_due(kernel, groups, false, true);
    kernel->pass_left = kernel->pass_size;
    return kernel->pass_size != 0;
}

static void sort_through(tkwi_kernel *kernel, uint32_t last) {
    while (kernel->pass_sorted <= last && kernel->pass_sorted < kernel->pass_size) {
        kernel->pass_sorted +=
            tkwi_sort_run(kernel->items + kernel->pass_sorted, kernel->scratch,
                          kernel->pass_size - kernel->pass_sorted, kernel->unsorted_bits);
    }
}

static bool would_be_called(const tkwi_kernel *kernel, uint32_t index) {
    const uint64_t word = tkwi_word_load(&tkwi_timer_at(kernel, index)->word);
    const uint64_t key = tkwi_timer_key(&kernel->claims.tables, word, index);
    return tkwi_awaits_call(kernel, index, word) && tkwi_live_word(&kernel->claims, key) != 0;
}

/* An item makes at most one call, so the budget is not checked for each. */
bool tkwi_pass_go_on(tkwi_kernel *kernel, uint64_t call_limit) {
    for (uint32_t left; (left = kernel->pass_left) != 0;) {
        const uint64_t *const items = kernel->items + (kernel->pass_size - left);
        uint32_t count = (uint32_t)tkwi_min(tkwi_excess(call_limit, kernel->calls), left);
        const bool parallel = (kernel->parallel_groups >> kernel->stage & 1) != 0;
        sort_through(kernel, kernel->pass_size - (parallel ? 0 : left - count));
        if (count == 0) {
            if (would_be_called(kernel, tkwi_item_index(*items))) {
                return false;
            }
            count = 1;
            call_from_cache(kernel, items, count); /* which skips it */
        } else if (parallel) {
            count = left;
            tkwi_parallel_pass(kernel, items, count);
        } else if (kernel->items_end != kernel->items) {
            call_from_memory(kernel, items, count, left,
                             kernel->stage < kernel->groups ? kernel->stage : 0);
        } else {
            call_from_cache(kernel, items, count);
        }
        kernel->pass_left -= count;
    }
    return true;
}

void tkwi_carry_over(tkwi_kernel *kernel, uint32_t groups) {
    tkwi_schedule *const schedule = &kernel->schedule;
    uint32_t *const taken = kernel->scratch;
    const uint32_t count = tkwi_schedule_take(schedule, groups, taken);
    for (uint32_t i = 0; i < count; i++) {
        tkwi_record *const record = tkwi_timer_at(kernel, taken[i]);
        if (tkwi_ticks_to_due(record, schedule->now) == 0) {
            tkwi_set_ticks(record, schedule->now + 1);
            kernel->carried_over++;
        }
        tkwi_schedule_refile(schedule, taken[i]);
    }
}
