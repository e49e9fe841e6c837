/* Makes a kernel's scopes and timers from sections that have been checked, in rows that are taken.
 * No hook of a policy is called: its layer's `build` follows. */
#include "kernel/change.h"
#include "kernel/family.h"
#include "kernel/members.h"
#include "kernel/scope.h"
#include "state/copier.h"
#include "state/loader.h"

enum {
    BUILT_ROWS_AHEAD = 16
};

/* ---- Scopes ---- */

static tkwi_scope *loaded_scope(const tkwi_kernel_input *view, uint64_t number) {
    return tkwi_scope_by_key(&view->kernel->claims.tables, view->scope_keys[number]);
}

static void build_family(const tkwi_kernel_input *view, uint32_t row, uint32_t family_index) {
    tkwi_kernel *const kernel = view->kernel;
    const tkwi_tables *const tables = &kernel->claims.tables;
    const uint64_t parent_row = tkwi_get(&view->scopes, row, TKWI_SCOPES_PARENT);
    const uint32_t denominator = (uint32_t)tkwi_get(&view->scopes, row, TKWI_SCOPES_DENOMINATOR);
    tkwi_family *const parent =
        parent_row != 0 ? tkwi_family_of(tables, loaded_scope(view, parent_row)) : NULL;
    tkwi_family *const family = tkwi_family_at(tables, family_index);
    tkwi_word_publish(&family->parent, view->scope_keys[parent_row]);
    family->siblings = (tkwi_link){0};
    family->children = (tkwi_list){0};
    family->rate =
        denominator != 0
            ? (tkw_rate){(uint32_t)tkwi_get(&view->scopes, row, TKWI_SCOPES_NUMERATOR), denominator}
            : (tkw_rate){1, 1};
    family->pauses = (uint32_t)tkwi_get(&view->scopes, row, TKWI_SCOPES_PAUSES);
    family->scope = tkwi_scope_index(tables, view->scope_keys[row]);
    tkwi_family_set_flow(kernel, family, tkwi_flow_under(parent, family));
    family->is_child = parent != NULL;
    family->awaited_batch = 0;
    if (parent != NULL) {
        tkwi_list_append(&parent->children, tkwi_sibling_links(tables), family_index);
    }
}

static void build_scopes(const tkwi_kernel_input *view) {
    const tkwi_tables *const tables = &view->kernel->claims.tables;
    const tkwi_input *const scopes = &view->scopes;
    uint32_t families = 0;
    for (uint32_t row = 1; row <= scopes->rows; row++) {
        if (row + BUILT_ROWS_AHEAD <= scopes->rows) {
            tkwi_prefetch(loaded_scope(view, row + BUILT_ROWS_AHEAD));
        }
        tkwi_scope *const scope = loaded_scope(view, row);
        const tkwi_callback on_end = view->on_ends[row];
        uint64_t bits =
            tkwi_get(scopes, row, TKWI_SCOPES_ENDED) != 0 ? TKWI_SCOPE_EMPTIED : TKWI_SCOPE_OPEN;
        uint32_t pauses_or_family = (uint32_t)tkwi_get(scopes, row, TKWI_SCOPES_PAUSES);
        if (view->has_family[row]) {
            pauses_or_family =
                tkwi_table_low_bits(&tables->families, view->family_keys[++families]);
            build_family(view, row, pauses_or_family);
            bits |= TKWI_HAS_FAMILY |
                    (tkwi_get(scopes, row, TKWI_SCOPES_PARENT) != 0 ? TKWI_HAS_PARENT : 0);
        }
        tkwi_set_pauses(scope, pauses_or_family);
        scope->members = on_end.fn != 0 ? TKWI_ON_END_CELLS : 0;
        scope->cells[0].on_end = (tkw_fn *)on_end.fn;
        scope->cells[1].arg = on_end.arg;
        bits |= on_end.fn != 0 ? TKWI_HAS_ON_END : 0;
        tkwi_word_publish(&scope->word,
                          tkwi_table_with(&tables->scopes, view->scope_keys[row], (uint32_t)bits));
    }
    for (uint32_t turn = 1; view->on_end_queue != NULL && turn <= scopes->rows; turn++) {
        if (view->on_end_queue[turn] != 0) {
            tkwi_scope_finish(view->kernel,
                              tkwi_scope_index(tables, view->scope_keys[view->on_end_queue[turn]]));
        }
    }
}

/* ---- Timers ---- */

/* For a timer that is frozen, in a family or imported. It is first built as a frozen one. */
static TKWI_OUT_OF_LINE void time_with_care(const tkwi_loading *loading, uint32_t row,
                                            uint32_t index, const tkwi_scope *scope) {
    const tkwi_kernel_input *const view = loading->view;
    tkwi_kernel *const kernel = view->kernel;
    const tkwi_tables *const tables = &kernel->claims.tables;
    tkwi_record *const record = tkwi_record_at(tables, index);
    const tkw_ticks remaining = tkwi_get(&view->timers, row, TKWI_TIMERS_REMAINING);
    const bool paused = tkwi_get(&view->timers, row, TKWI_TIMERS_PAUSED) != 0;
    tkwi_freeze(record, remaining, paused ? TKWI_PAUSED : TKWI_HELD);
    if (scope != NULL) {
        tkwi_set_overshoot(kernel, index, tkwi_scope_pace(tables, scope),
                           tkwi_get(&view->timers, row, TKWI_TIMERS_OVERSHOOT));
    }
    if (paused || (scope != NULL && tkwi_scope_is_held(tables, scope))) {
        return;
    }
    if (loading->is_import) {
        tkwi_start_clock(kernel, index, view->present);
    } else {
        tkwi_set_ticks(record, view->present + tkwi_max(remaining, 1));
        tkwi_schedule_refile(&kernel->schedule, index);
    }
}

TKWI_INLINE void build_live_timer(const tkwi_loading *loading, uint32_t row, uint32_t index,
                                  uint64_t word, uint64_t place) {
    const tkwi_kernel_input *const view = loading->view;
    const tkwi_input *const timers = &view->timers;
    tkwi_kernel *const kernel = view->kernel;
    const tkwi_tables *const tables = &kernel->claims.tables;
    tkwi_record *const record = tkwi_record_at(tables, index);
    const uint64_t scope_key = view->scope_keys[tkwi_get(timers, row, TKWI_TIMERS_SCOPE)];
    const uint32_t group = (uint32_t)tkwi_get(timers, row, TKWI_TIMERS_GROUP);
    const tkw_ticks due = view->present + tkwi_max(tkwi_get(timers, row, TKWI_TIMERS_REMAINING), 1);
    word |= TKWI_ARMED | group << TKWI_GROUP_SHIFT |
            tkwi_get(timers, row, TKWI_TIMERS_FLAGS) << TKWI_FLAGS_SHIFT |
            tkwi_pack_period(tables, index, tkwi_get(timers, row, TKWI_TIMERS_PERIOD));
    record->timing = due << TKWI_DUE_SHIFT | place >> 32 |
                     tkwi_get(timers, row, TKWI_TIMERS_DEFERRED) * TKWI_DEFERRED |
                     tkwi_pack_count(&tables->extras[index],
                                     (uint32_t)tkwi_get(timers, row, TKWI_TIMERS_CALLS_LEFT));
    record->place_low = (uint32_t)place;
    tkwi_scope *const scope = scope_key != 0 ? tkwi_scope_by_key(tables, scope_key) : NULL;
    if (scope != NULL) {
        word |= TKWI_SCOPED;
        tkwi_set_scope_key(tables, index, scope_key);
    }
    tkwi_word_publish(&record->word, word);
    kernel->pending++;
    if (scope != NULL && !tkwi_join_in_line(kernel, scope, view->timer_keys[row])) {
        tkwi_join_scope(kernel, scope, view->timer_keys[row]);
    }
    if (TKWI_UNLIKELY(kernel->policy != NULL)) {
        record->where = TKWI_PAUSED;
    } else if (TKWI_UNLIKELY(loading->is_import || tkwi_get(timers, row, TKWI_TIMERS_PAUSED) != 0 ||
                             (scope != NULL && tkwi_pauses_or_family(scope) != 0))) {
        time_with_care(loading, row, index, scope);
    } else {
        tkwi_schedule_add(&kernel->schedule, record, index, due, group);
    }
}

static void build_ended_timer(tkwi_kernel *kernel, uint32_t index, uint64_t word, uint64_t place) {
    tkwi_record *const record = tkwi_timer_at(kernel, index);
    record->timing = 0;
    tkwi_set_place(record, place);
    record->where = kernel->first_notice;
    kernel->first_notice = index;
    kernel->has_endings = true;
    tkwi_word_publish(&record->word, word | TKWI_ENDED | TKWI_NOTIFY);
}

TKWI_INLINE void prefetch_to_build(const tkwi_kernel_input *view, uint32_t row) {
    const tkwi_tables *const tables = &view->kernel->claims.tables;
    const uint32_t index = tkwi_timer_index(tables, view->timer_keys[row + BUILT_ROWS_AHEAD]);
    tkwi_prefetch_record(tkwi_record_at(tables, index));
    tkwi_prefetch(&tables->scope_keys[index]);
    tkwi_prefetch(
        loaded_scope(view, tkwi_get(&view->timers, row + BUILT_ROWS_AHEAD, TKWI_TIMERS_SCOPE)));
    tkwi_prefetch_to_read(
        &view->scope_keys[tkwi_get(&view->timers, row + 2 * BUILT_ROWS_AHEAD, TKWI_TIMERS_SCOPE)]);
}

/* In a load, notice n takes the place that follows its timer and the notices before it. */
static void build_timers(const tkwi_loading *loading) {
    const tkwi_kernel_input *const view = loading->view;
    const tkwi_input *const timers = &view->timers;
    tkwi_kernel *const kernel = view->kernel;
    const tkwi_tables *const tables = &kernel->claims.tables;
    const uint32_t prefetched =
        timers->rows > TKWI_FITS_IN_CACHE / 4
            ? (uint32_t)tkwi_excess(timers->rows, UINT64_C(2) * BUILT_ROWS_AHEAD)
            : 0;
    uint32_t notices = 0;
    for (uint32_t row = 1; row <= timers->rows; row++) {
        if (row <= prefetched) {
            prefetch_to_build(view, row);
        }
        while (TKWI_UNLIKELY(notices < view->notices.rows) &&
               tkwi_get(&view->notices, notices + 1, 0) < row) {
            notices++;
            kernel->next_place++;
        }
        const uint64_t place = tkwi_take_place(kernel);
        const uint32_t index = tkwi_timer_index(tables, view->timer_keys[row]);
        const tkwi_name *const name =
            loading->loader->names[tkwi_get(timers, row, TKWI_TIMERS_NAME)];
        tkwi_record *const record = tkwi_record_at(tables, index);
        record->fn = name != NULL ? (tkw_fn *)name->address : NULL;
        record->arg = view->timer_args[row];
        const uint64_t word = tkwi_timer_key(tables, view->timer_keys[row], 0) |
                              tkwi_get(timers, row, TKWI_TIMERS_LAYER) << TKWI_SETTER_SHIFT;
        const tkw_end cause = (tkw_end)tkwi_get(timers, row, TKWI_TIMERS_ENDED);
        if (TKWI_LIKELY(cause == TKW_END_NONE)) {
            build_live_timer(loading, row, index, word, place);
        } else {
            build_ended_timer(kernel, index, tkwi_with_cause(word, cause), place);
        }
    }
}

void tkwi_build_kernel(const tkwi_loading *loading) {
    const tkwi_kernel_input *const view = loading->view;
    tkwi_kernel *const kernel = view->kernel;
    if (view->wheel.rows != 0) {
        tkwi_schedule_restart(&kernel->schedule, view->present);
        kernel->first_open = view->present + 1;
        kernel->horizon = view->present + tkwi_get(&view->wheel, 1, TKWI_WHEEL_HORIZON);
        /* Relaxed: see tkwi_shared_now. */
        atomic_store_explicit(&kernel->shared_now, view->present, memory_order_relaxed);
    }
    build_scopes(view);
    build_timers(loading);
}

void tkwi_queue_loaded_notices(const tkwi_loading *loading) {
    const tkwi_kernel_input *const view = loading->view;
    for (uint32_t row = 1; row <= view->notices.rows; row++) {
        tkwi_notice_queue(view->kernel, view->notice_layers[row], view->bound_notices[row]);
        view->bound_notices[row]->place = tkwi_get(&view->notices, row, 0) + row - 1;
    }
}
