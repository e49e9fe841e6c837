/* One pass over a clock's timers in one group: take what is due, sort it, and call it.
 *
 * Two kinds of timer wait in a heap instead, which the pass merges with what it sorted: repeats
 * that have calls to make up, and timers whose tick the clock is so slow to cross that it would
 * take them again and again. */
#include "kernel/call.h"
#include "kernel/order.h"
#include "loop/schedule.h"

enum {
    TAKE_AHEAD = 16,
    CALL_AHEAD = 8,
    MOST_PUT_BACK = 16,
    FEW = 32 /* up to here an insertion sort is the faster */
};

TKWI_INLINE void prefetch_timer(const tkwi_loop *loop, uint32_t index) {
    tkwi_prefetch_record(tkwi_timer_at(loop->kernel, index));
    tkwi_prefetch(&loop->timers[index]);
}

static TKWI_OUT_OF_LINE void add_to_heap(const tkwi_loop *loop, uint32_t *heap, uint32_t index) {
    tkwi_timer_at(loop->kernel, index)->where = TKWI_IN_HEAP;
    tkwi_heap_push(tkwi_loop_heap_rows(loop), heap, index);
}

static TKWI_OUT_OF_LINE uint32_t take_from_heap(const tkwi_loop *loop, uint32_t *heap) {
    const uint32_t index = tkwi_heap_pop(tkwi_loop_heap_rows(loop), heap);
    tkwi_timer_at(loop->kernel, index)->where = TKWI_IN_PASS;
    return index;
}

/* ---- Taking and sorting ---- */

/* Brings the schedule up to the clock. It takes all that it passes, and the group's timers in the
 * tick that it reaches, and gives how many. */
static uint32_t take_slots(tkwi_loop_clock *clock, uint32_t group, uint32_t *taken) {
    tkwi_schedule *const schedule = &clock->schedule;
    const tkw_ticks end = clock->now >> clock->shift;
    uint32_t count = 0;
    while (schedule->now < end) {
        count +=
            tkwi_schedule_take(schedule, tkwi_groups_due(schedule, schedule->now), taken + count);
        if (end - schedule->now > 1 && tkwi_groups_due(schedule, schedule->now + 1) == 0) {
            tkwi_schedule_skip_to(schedule, tkwi_min(tkwi_schedule_next_stop(schedule), end) - 1);
        }
        tkwi_schedule_step(schedule);
    }
    count += tkwi_schedule_take(schedule, tkwi_groups_due(schedule, end) & UINT32_C(1) << group,
                                taken + count);
    const tkw_ticks stop = tkwi_schedule_next_stop(schedule);
    clock->next_due[group] = stop == TKW_NEVER ? TKW_NEVER : stop << clock->shift;
    return count;
}

static uint64_t due_at(const tkwi_loop *loop, uint64_t item) {
    return loop->timers[tkwi_item_index(item)].due;
}

/* A stable sort of the items, whose due times lie from `earliest` to `earliest + span`. */
static void sort_by_due(const tkwi_loop *loop, uint32_t count, uint64_t earliest, uint64_t span) {
    uint64_t *const items = loop->kernel->items;
    if (count <= FEW) {
        for (uint32_t i = 1; i < count; i++) {
            const uint64_t item = items[i];
            uint32_t hole = i;
            for (; hole > 0 && due_at(loop, items[hole - 1]) > due_at(loop, item); hole--) {
                items[hole] = items[hole - 1];
            }
            items[hole] = item;
        }
        return;
    }
    for (uint32_t shift = 0; shift < 64 && span >> shift != 0; shift += 32) {
        for (uint32_t i = 0; i < count; i++) {
            const uint64_t key = (due_at(loop, items[i]) - earliest) >> shift;
            items[i] = tkwi_item((uint32_t)key, tkwi_item_index(items[i]));
        }
        tkwi_sort_stable(items, loop->kernel->scratch, count,
                         (uint32_t)tkwi_min(tkwi_highest_bit(span >> shift) + 1, 32));
    }
}

/* Fills the kernel's `items` with what is due, in calling order, and gives how many. The rest of
 * what it took, of other groups or not due yet, goes back. */
static uint32_t take_due(const tkwi_loop *loop, tkwi_loop_clock *clock, uint32_t group) {
    tkwi_kernel *const kernel = loop->kernel;
    uint32_t *const taken = kernel->scratch;
    const uint32_t taken_count = take_slots(clock, group, taken);
    uint64_t shared_bits = UINT64_MAX;
    uint64_t earliest = UINT64_MAX;
    uint64_t latest = 0;
    uint32_t count = 0;
    for (uint32_t i = 0; i < taken_count; i++) {
        if (i + TAKE_AHEAD < taken_count) {
            prefetch_timer(loop, taken[i + TAKE_AHEAD]);
        }
        const uint32_t index = taken[i];
        tkwi_record *const record = tkwi_timer_at(kernel, index);
        const uint32_t its_group = loop->timers[index].group;
        const uint64_t due = loop->timers[index].due;
        TKWI_ASSERT(loop->timers[index].holds == 0);
        if (TKWI_LIKELY(due <= clock->now && its_group == group)) {
            kernel->items[count++] =
                tkwi_place_item(record, index, kernel->next_place, &shared_bits);
            record->where = TKWI_IN_PASS;
            earliest = tkwi_min(earliest, due);
            latest = tkwi_max(latest, due);
        } else if (its_group == group && due >> clock->shift == clock->schedule.now &&
                   ++loop->timers[index].times_put_back > MOST_PUT_BACK) {
            add_to_heap(loop, &clock->heaps[group], index);
        } else {
            tkwi_loop_file(clock, record, index, due, its_group);
        }
    }
    if (count > 1) {
        tkwi_sort_place_items(kernel, kernel->items, count, shared_bits);
        sort_by_due(loop, count, earliest, latest - earliest);
    }
    return count;
}

/* ---- Calling ---- */

/* Passes over a repeat's calls that are due in this frame, and gives how many. */
static TKWI_OUT_OF_LINE uint64_t skip_missed(const tkwi_loop_clock *clock, tkwi_loop_timer *timer) {
    /* An estimate from below saves walking through them all. */
    const double late = tkwi_loop_is_rebased(timer)
                            ? -tkwi_loop_exact_left(clock->loop, timer, clock->frame_end)
                            : (double)(clock->frame_end - timer->due);
    const double passed = tkwi_quotient(late, timer->period);
    uint64_t missed = passed > 2 ? (uint64_t)passed - 2 : 0;
    timer->periods += missed;
    if (timer->periods > TKWI_MOST_PERIODS / 2) {
        /* It counts anew from the last call that it has passed over. */
        timer->periods--;
        tkwi_loop_change_period(clock->loop, (uint32_t)(timer - clock->loop->timers),
                                timer->period);
        timer->periods++;
    }
    for (; tkwi_loop_due(clock, timer, timer->periods) <= clock->frame_end; missed++) {
        timer->periods++;
    }
    return missed;
}

/* Ends a timer whose call has returned, or gives it its next call. */
TKWI_INLINE void settle(tkwi_loop *loop, tkwi_loop_clock *clock, uint32_t group, uint32_t index) {
    tkwi_kernel *const kernel = loop->kernel;
    tkwi_record *const record = tkwi_timer_at(kernel, index);
    tkwi_loop_timer *const timer = &loop->timers[index];
    if (tkwi_in_last_call(record) || !(timer->period > 0 || loop->was_reset) ||
        !tkwi_release_call(record)) {
        if (timer->holds != 0) {
            tkwi_loop_remove(kernel, index);
        }
        tkwi_end_after_call(kernel, record, index, tkwi_word_load(&record->word));
        return;
    }
    if ((record->timing & TKWI_COUNT_MASK) != 0) {
        tkwi_extras *const extras = &kernel->claims.tables.extras[index];
        tkwi_set_count(record, extras, tkwi_unpack_count(extras, record->timing) - 1);
    }
    if (TKWI_UNLIKELY(loop->was_reset || timer->holds != 0)) {
        tkwi_loop_start(loop, index);
        return;
    }
    timer->due = tkwi_loop_due(clock, timer, timer->periods);
    if (TKWI_LIKELY(timer->due > clock->now)) {
        tkwi_loop_file(clock, record, index, timer->due, group);
    } else {
        add_to_heap(loop, &clock->heaps[group], index);
    }
}

TKWI_INLINE void call_timer(tkwi_loop *loop, tkwi_loop_clock *clock, uint32_t group, uint32_t index,
                            tkw_loop_call *call) {
    tkwi_kernel *const kernel = loop->kernel;
    const tkwi_record *const record = tkwi_timer_at(kernel, index);
    const uint64_t word = tkwi_word_load(&record->word);
    if (TKWI_UNLIKELY(!tkwi_claim_call(&kernel->claims, index, word))) {
        tkwi_reap(kernel, index);
        return;
    }
    tkwi_loop_timer *const timer = &loop->timers[index];
    timer->periods++;
    timer->times_put_back = 0;
    call->missed =
        (word & TKWI_ONCE_PER_ADVANCE) != 0 && timer->period > 0 ? skip_missed(clock, timer) : 0;
    call->timer.id = tkwi_timer_handle(&kernel->claims.tables, word, index).id;
    loop->was_reset = false;
    kernel->calls++;
    kernel->running = index;
    (tkwi_loop_callback){.stored = record->fn}.fn(record->arg, call);
    kernel->running = 0;
    settle(loop, clock, group, index);
}

/* The next timer to call, or 0: the earlier of the heap's first and the item at `*next`. An item
 * stays where it is when its timer ends or changes, so that costs O(1), and is skipped here. */
TKWI_INLINE uint32_t next_to_call(const tkwi_loop *loop, uint64_t now, uint32_t *heap,
                                  uint32_t *next, uint32_t count) {
    const uint64_t *const items = loop->kernel->items;
    for (; *next < count; ++*next) {
        const uint32_t index = tkwi_item_index(items[*next]);
        const tkwi_record *const record = tkwi_timer_at(loop->kernel, index);
        if (TKWI_LIKELY(tkwi_is_in_pass(record, tkwi_word_load(&record->word)))) {
            if (*heap != 0 && tkwi_loop_calls_before(loop, *heap, index)) {
                break;
            }
            if (++*next + CALL_AHEAD < count) {
                prefetch_timer(loop, tkwi_item_index(items[*next + CALL_AHEAD]));
            }
            return index;
        }
    }
    return *heap != 0 && loop->timers[*heap].due <= now ? take_from_heap(loop, heap) : 0;
}

bool tkwi_loop_pass(tkwi_loop *loop, tkwi_loop_clock *clock, uint32_t group) {
    TKWI_ASSERT(loop->kernel->busy);
    const uint32_t count = take_due(loop, clock, group);
    uint32_t *const heap = &clock->heaps[group];
    tkw_loop_call call = {.loop = tkwi_loop_public(loop), .user = loop->kernel->user};
    bool any = false;
    for (uint32_t next = 0, index;
         (index = next_to_call(loop, clock->now, heap, &next, count)) != 0;) {
        call_timer(loop, clock, group, index, &call);
        any = true;
    }
    if (*heap != 0) {
        clock->next_due[group] = tkwi_min(clock->next_due[group], loop->timers[*heap].due);
    }
    tkwi_clear_gate(&loop->kernel->claims);
    return any;
}
