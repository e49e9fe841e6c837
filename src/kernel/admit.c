#include "kernel/admit.h"

#include "kernel/paced.h"

/* The record holds the due tick at full pace, or if it is frozen the ticks until then. */
static void admit_paced(tkwi_kernel *kernel, uint32_t index, tkwi_pace pace, tkw_ticks due,
                        tkw_ticks present) {
    const tkwi_record *const record = tkwi_timer_at(kernel, index);
    if ((present & TKWI_SET_AT) == 0) {
        tkwi_delay_paced(kernel, index, due - present, present);
    } else if (!tkwi_is_frozen(record)) {
        tkwi_schedule_refile(&kernel->schedule, index);
    } else if (pace.speed != 0) {
        tkwi_freeze_paced(kernel, index, pace,
                          tkwi_span_of(pace, (int64_t)tkwi_frozen_ticks_of(record), 0),
                          record->where);
    }
}

void tkwi_admit_rest(tkwi_kernel *kernel, uint32_t index, tkwi_scope *scope, tkw_ticks due,
                     tkw_ticks present) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    tkwi_record *const record = tkwi_record_at(tables, index);
    const uint64_t word = tkwi_word_load(&record->word);
    if (scope != NULL) {
        tkwi_join_scope(kernel, scope, tkwi_timer_key(tables, word, index));
    }
    const bool paused = (word & TKWI_STARTS_PAUSED) != 0;
    if (scope != NULL && tkwi_pauses_or_family(scope) == 0 && !paused && kernel->policy == NULL) {
        tkwi_schedule_add(&kernel->schedule, record, index, tkwi_max(due, kernel->first_open),
                          tkwi_group_of(word));
        return;
    }
    const bool held = scope != NULL && tkwi_scope_is_held(tables, scope);
    if (kernel->policy != NULL) {
        kernel->policy->admit(kernel, index, held);
        return;
    }
    const tkwi_pace pace = scope != NULL ? tkwi_scope_pace(tables, scope) : TKWI_FULL_PACE;
    const tkw_ticks now = kernel->schedule.now;
    tkwi_set_overshoot(kernel, index, pace, 0);
    record->where = TKWI_IN_PASS;
    if (paused || held) {
        tkwi_freeze(record,
                    tkwi_excess(tkwi_due_of(record, now), tkwi_max(present & ~TKWI_SET_AT, now)),
                    paused ? TKWI_PAUSED : TKWI_HELD);
    }
    if (pace.speed != pace.unit) {
        admit_paced(kernel, index, pace, due, present);
    } else if (!tkwi_is_frozen(record)) {
        tkwi_schedule_refile(&kernel->schedule, index);
    }
}
