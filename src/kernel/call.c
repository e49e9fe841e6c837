#include "kernel/call.h"

static tkw_ticks due_after_call(const tkwi_kernel *kernel, uint32_t index, uint64_t word,
                                tkw_ticks returned) {
    const tkwi_changes_in_call *const changes = &kernel->in_call;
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
        const tkw_ticks horizon = tkwi_horizon(kernel);
        due = returned != 0 ? tkwi_max(due, horizon + 1) : due + (horizon - now) / step * step;
    }
    return due + changes->postponed;
}

tkw_ticks tkwi_due_after_call(const tkwi_kernel *kernel, uint64_t word, tkw_ticks returned) {
    return due_after_call(kernel, kernel->running, word, returned);
}

void tkwi_settle(tkwi_kernel *kernel, uint32_t index, tkw_ticks returned) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    tkwi_record *const record = tkwi_record_at(tables, index);
    const uint64_t word = tkwi_word_load(&record->word);
    const tkw_ticks due = due_after_call(kernel, index, word, returned);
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
    if (!tkwi_is_in_pass(record, word)) {
        return false;
    }
    if (!tkwi_claim_call(&kernel->claims, index, word)) {
        tkwi_reap(kernel, index);
        return false;
    }
    if ((word & TKWI_ONCE_PER_ADVANCE) != 0) {
        const tkw_ticks period = tkwi_period_of(&kernel->claims.tables, index, word);
        call->missed = period == 0 ? 0 : (tkwi_horizon(kernel) - kernel->schedule.now) / period;
    }
    return true;
}
