#include "kernel/pass.h"

#include "kernel/call.h"
#include "kernel/order.h"

enum {
    TAKE_AHEAD = 24,
    RECORDS_AHEAD = 16,
    ARGS_AHEAD = 8,
    SHORT_PASS = 64,
    RECENT_PASSES = 16,
    MORE_THAN_CALLS = 24 /* prefetches, when the coming tick has more timers than this one */
};

/* An argument below this is taken for a number. Prefetching one would cost a page walk. */
#define LOWEST_ADDRESS (UINT32_C(1) << 24)

/* Fills `items` with what is due now, by place, and gives how many. */
TKWI_INLINE uint32_t take_due(tkwi_kernel *kernel, uint32_t groups, bool prefetching) {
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
    if (due > 1) {
        tkwi_sort_place_items(kernel, kernel->items, due, shared_bits);
    }
    return due;
}

/* Lists a coming tick's timers in `upcoming`, for this pass to prefetch one with each call. It also
 * prefetches the entries of the tick after that. */
static uint32_t list_upcoming(tkwi_kernel *kernel, uint32_t calls, uint32_t group) {
    const tkwi_schedule *const schedule = &kernel->schedule;
    /* A short pass is over before a miss is, so it looks further. An average keeps that steady. */
    kernel->recent_calls += calls - kernel->recent_calls / RECENT_PASSES;
    const tkw_ticks coming =
        schedule->now + (kernel->recent_calls / RECENT_PASSES < SHORT_PASS ? 3 : 1);
    const uint32_t later_slot = tkwi_near_slot(schedule, coming + 1, group);
    if (tkwi_buckets_occupied(&schedule->slots, later_slot)) {
        tkwi_buckets_prefetch_chunk(&schedule->slots,
                                    tkwi_buckets_newest(&schedule->slots, later_slot));
    }
    const uint32_t slot = tkwi_near_slot(schedule, coming, group);
    if (calls >= TKWI_MOST_UPCOMING || !tkwi_buckets_occupied(&schedule->slots, slot)) {
        return 0;
    }
    const uint32_t count =
        tkwi_buckets_peek(&schedule->slots, slot, kernel->upcoming, calls + MORE_THAN_CALLS);
    for (uint32_t i = calls; i < count; i++) {
        tkwi_prefetch_record_early(tkwi_timer_at(kernel, kernel->upcoming[i]));
    }
    return count;
}

/* The argument is read only from a timer that is still ARMED: the room of one that has ended may be
 * another thread's. */
TKWI_INLINE void prefetch_arg(const tkwi_record *record) {
    if (tkwi_phase_of(tkwi_word_load(&record->word)) == TKWI_ARMED &&
        (uintptr_t)record->arg >= LOWEST_ADDRESS) {
        tkwi_prefetch_to_read(record->arg);
    }
}

TKWI_INLINE bool run_pass(tkwi_kernel *kernel, uint32_t groups, bool prefetching) {
    const size_t count = take_due(kernel, groups, prefetching);
    if (count == 0) {
        return false;
    }
    uint64_t *const items = kernel->items;
    size_t upcoming = 0;
    if (prefetching) {
        upcoming = list_upcoming(kernel, (uint32_t)count, tkwi_lowest_bit(groups));
        for (size_t i = 0; i < RECORDS_AHEAD; i++) {
            items[count + i] = 0;
        }
        for (size_t i = 0; i < ARGS_AHEAD; i++) {
            prefetch_arg(tkwi_timer_at(kernel, tkwi_item_index(items[i])));
        }
    }
    tkw_call call = {.wheel = &kernel->handle, .user = kernel->user, .tick = kernel->schedule.now};
    for (size_t i = 0; i < count; i++) {
        if (prefetching) {
            tkwi_prefetch_record_early(
                tkwi_timer_at(kernel, i < upcoming ? kernel->upcoming[i]
                                                   : tkwi_item_index(items[i + RECORDS_AHEAD])));
            prefetch_arg(tkwi_timer_at(kernel, tkwi_item_index(items[i + ARGS_AHEAD])));
        }
        tkwi_call_timer(kernel, tkwi_item_index(items[i]), &call);
    }
    tkwi_clear_gate(&kernel->claims);
    return true;
}

static TKWI_OUT_OF_LINE bool run_pass_from_memory(tkwi_kernel *kernel, uint32_t groups) {
    return run_pass(kernel, groups, true);
}

bool tkwi_run_pass(tkwi_kernel *kernel, uint32_t groups) {
    return tkwi_outgrows_cache(kernel) ? run_pass_from_memory(kernel, groups)
                                       : run_pass(kernel, groups, false);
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
