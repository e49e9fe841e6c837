#include "kernel/end.h"

#include "kernel/parallel.h"

TKWI_INLINE void dispose(tkwi_kernel *kernel, uint32_t index, uint64_t word) {
    TKWI_ASSERT(tkwi_cause_of(word) != TKW_END_NONE);
    tkwi_record *const record = tkwi_timer_at(kernel, index);
    if ((word & TKWI_NOTIFY) == 0) {
        tkwi_free_timer(kernel, record, index, word);
        return;
    }
    tkwi_word_publish(&record->word, tkwi_with_phase(word, TKWI_ENDED));
    record->where = kernel->first_notice;
    kernel->first_notice = index;
    kernel->has_endings = true;
}

TKWI_INLINE void reap(tkwi_kernel *kernel, uint32_t index) {
    const tkwi_record *const record = tkwi_timer_at(kernel, index);
    const uint64_t word = tkwi_word_load(&record->word);
    if (tkwi_cause_of(word) == TKW_END_NONE || index == kernel->running) {
        return;
    }
    if (TKWI_LIKELY(tkwi_phase_of(word) == TKWI_ARMED)) {
        tkwi_withdraw(kernel, record, index);
        dispose(kernel, index, word);
    } else if (tkwi_phase_of(word) == TKWI_RUNNING && kernel->settling) {
        tkwi_note_unsettled_end(kernel, index);
    }
}

void tkwi_dispose(tkwi_kernel *kernel, uint32_t index, uint64_t word) {
    dispose(kernel, index, word);
}

void tkwi_reap(tkwi_kernel *kernel, uint32_t index) {
    reap(kernel, index);
}

void tkwi_reap_cancelled(tkwi_kernel *kernel) {
    for (uint32_t i = 0; i < kernel->cancelled_count; i++) {
        reap(kernel, kernel->cancelled[i]);
    }
    kernel->cancelled_count = 0;
}

tkw_status tkwi_end_contested_timer(tkwi_kernel *kernel, uint64_t key, tkw_end cause) {
    const tkw_status status = tkwi_claim_end(&kernel->claims, key, cause);
    tkwi_reap(kernel, tkwi_timer_index(&kernel->claims.tables, key));
    return status;
}

void tkwi_tell_end(tkwi_kernel *kernel, tkw_fn *fn, void *arg, tkw_timer timer, tkw_end cause) {
    if (kernel->policy != NULL) {
        kernel->policy->tell_end(kernel, fn, arg, timer, cause);
        return;
    }
    const tkw_call call = {.wheel = &kernel->handle,
                           .user = kernel->user,
                           .timer = timer,
                           .tick = kernel->schedule.now,
                           .ended = cause};
    (void)fn(arg, &call);
}

void tkwi_give_notice(tkwi_kernel *kernel, uint32_t index, uint64_t word) {
    tkwi_record *const record = tkwi_timer_at(kernel, index);
    tkw_fn *const fn = record->fn;
    void *const arg = record->arg;
    const tkw_end cause = tkwi_cause_of(word);
    tkwi_free_timer(kernel, record, index, word);
    tkwi_tell_end(kernel, fn, arg, tkwi_timer_handle(&kernel->claims.tables, word, index),
                  cause != TKW_END_NONE ? cause : TKW_END_DONE);
}
