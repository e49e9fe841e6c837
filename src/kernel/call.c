#include "kernel/call.h"

#include "kernel/parallel.h"

static tkw_ticks due_after_call(const tkwi_kernel *kernel, uint32_t index, uint64_t word,
                                tkw_ticks returned, const tkwi_changes_in_call *changes) {
    if (returned > TKW_MAX_DELAY || tkwi_in_last_call(tkwi_timer_at(kernel, index))) {
        return TKW_NEVER;
    }
    if (changes->reset) {
        return changes->reset_due + changes->postponed;
    }
    const tkw_ticks now = kernel->schedule.now;
    const tkw_ticks step =
        returned != 0 ? returned : tkwi_period_of(&kernel->claims.tables, index, word);
    if (step == 0) {
        return TKW_NEVER;
    }
    tkw_ticks due = now + step;
    if ((word & TKWI_ONCE_PER_ADVANCE) != 0) {
        const tkw_ticks horizon = tkwi_own_horizon(kernel, index, word);
        due = returned != 0 ? tkwi_max(due, horizon + 1) : due + (horizon - now) / step * step;
    }
    return due + changes->postponed;
}

tkw_ticks tkwi_due_after_call(const tkwi_kernel *kernel, uint32_t index, uint64_t word,
                              tkw_ticks returned) {
    return due_after_call(kernel, index, word, returned, tkwi_changes_of(kernel, index));
}

uint64_t tkwi_missed_calls(const tkwi_kernel *kernel, uint32_t index, uint64_t word) {
    const tkw_ticks period = tkwi_period_of(&kernel->claims.tables, index, word);
    return period == 0 ? 0
                       : (tkwi_own_horizon(kernel, index, word) - kernel->schedule.now) / period;
}

/* A repeat counts from the exact time at which the call was due, and a reset from its present. */
static void rearm_paced(tkwi_kernel *kernel, uint32_t index, uint64_t word, tkw_ticks due,
                        const tkwi_changes_in_call *changes) {
    const tkwi_pace pace = tkwi_timer_pace(kernel, index, word);
    const tkw_ticks now = kernel->schedule.now;
    const tkw_ticks from = tkwi_max(changes->reset_at, now);
    const tkwi_span left = {(int64_t)(due - from), changes->reset ? 0 : kernel->overshoots[index]};
    if (changes->paused || changes->held) {
        tkwi_freeze_paced(kernel, index, pace, left, changes->paused ? TKWI_PAUSED : TKWI_HELD);
        return;
    }
    tkwi_file_paced(kernel, index, pace, left, from, from);
    const tkwi_record *const record = tkwi_timer_at(kernel, index);
    kernel->made_up |= !changes->reset && tkwi_is_filed(record) && tkwi_due_of(record, now) == now;
}

void tkwi_settle(tkwi_kernel *kernel, uint32_t index, tkw_ticks returned) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    tkwi_record *const record = tkwi_record_at(tables, index);
    const uint64_t word = tkwi_word_load(&record->word);
    const tkw_ticks due = due_after_call(kernel, index, word, returned, &kernel->in_call);
    const tkwi_changes_in_call changes = kernel->in_call;
    kernel->in_call = (tkwi_changes_in_call){0};
    if (due == TKW_NEVER || !tkwi_release_call(record)) {
        tkwi_end_after_call(kernel, record, index, tkwi_word_load(&record->word));
        return;
    }
    const uint32_t calls_left = tkwi_unpack_count(&tables->extras[index], record->timing);
    if (calls_left != 0) {
        tkwi_set_count(record, &tables->extras[index], calls_left - 1);
    }
    if ((word & TKWI_PACED) != 0) {
        rearm_paced(kernel, index, word, due, &changes);
        return;
    }
    if (changes.paused || changes.held) {
        tkwi_freeze(record, due - tkwi_max(changes.reset_at, kernel->schedule.now),
                    changes.paused ? TKWI_PAUSED : TKWI_HELD);
        return;
    }
    tkwi_set_ticks(record, due);
    tkwi_schedule_add(&kernel->schedule, record, index, due, tkwi_group_of(word));
}

bool tkwi_prepare_call(tkwi_kernel *kernel, uint32_t index, tkw_call *call) {
    const tkwi_record *const record = tkwi_timer_at(kernel, index);
    const uint64_t word = tkwi_word_load(&record->word);
    if (!tkwi_is_in_pass(record, word) ||
        ((word & TKWI_PACED) != 0 && tkwi_begin_next_lap(kernel, index, word))) {
        return false;
    }
    if (!tkwi_claim_call(&kernel->claims, index, word)) {
        tkwi_reap(kernel, index);
        return false;
    }
    if ((word & TKWI_ONCE_PER_ADVANCE) != 0) {
        call->missed = tkwi_missed_calls(kernel, index, word);
    }
    return true;
}
