#include "kernel/admit.h"

void tkwi_admit_rest(tkwi_kernel *kernel, uint32_t index, tkwi_scope *scope, tkw_ticks present) {
    tkwi_record *const record = tkwi_timer_at(kernel, index);
    const uint64_t word = tkwi_word_load(&record->word);
    if (scope != NULL) {
        tkwi_join_scope(kernel, scope, tkwi_timer_key(&kernel->claims.tables, word, index));
    }
    const bool held = scope != NULL && scope->pauses != 0;
    const bool paused = (word & TKWI_STARTS_PAUSED) != 0;
    const tkw_ticks now = kernel->schedule.now;
    if (kernel->policy != NULL) {
        kernel->policy->admit(kernel, index, held);
    } else if (paused || held) {
        tkwi_freeze(record, tkwi_excess(tkwi_due_of(record, now), tkwi_max(present, now)),
                    paused ? TKWI_PAUSED : TKWI_HELD);
    } else {
        tkwi_schedule_refile(&kernel->schedule, index);
    }
}
