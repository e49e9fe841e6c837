/* Questions about timers and the wheel. */
#include "kernel/apply.h"
#include "kernel/call.h"
#include "kernel/counters.h"
#include "kernel/layer.h"
#include "kernel/parallel.h"

_Static_assert(TKW_LAYER_NONE == TKWI_BY_USER && TKW_LAYER_ACTION == TKWI_BY_ACTION &&
                   TKW_LAYER_LENS == TKWI_BY_LENS,
               "a timer's layer is who set it");

bool tkw_alive(const tkw_wheel *wheel, tkw_timer timer) {
    const tkwi_kernel *const kernel = tkwi_kernel_of(wheel);
    return kernel != NULL && tkwi_live_word(&kernel->claims, tkwi_key_of_timer(kernel, timer)) != 0;
}

static tkw_scope scope_handle(const tkwi_tables *tables, uint64_t scope_key) {
    return (tkw_scope){scope_key != 0 ? tkwi_table_handle(&tables->scopes, scope_key) : 0};
}

/* In its scope's ticks, rounded up. */
static tkw_ticks remaining_of(const tkwi_kernel *kernel, uint32_t index, uint64_t word) {
    const tkwi_record *const record = tkwi_timer_at(kernel, index);
    int64_t ticks;
    if (!tkwi_is_in_call(kernel, index, word)) {
        ticks = tkwi_ticks_left(kernel, record, tkwi_is_frozen(record) ? 0 : tkwi_present(kernel));
    } else {
        const tkw_ticks due = tkwi_due_after_call(kernel, index, word, TKW_CONTINUE);
        const uint64_t overshoot =
            tkwi_changes_of(kernel, index)->reset ? 0 : tkwi_overshoot_of(kernel, index, word);
        ticks = due == TKW_NEVER ? 0
                                 : (int64_t)(due - kernel->schedule.now -
                                             overshoot / tkwi_timer_pace(kernel, index, word).unit);
    }
    return ticks > 0 ? (tkw_ticks)ticks : 0;
}

static tkw_info describe(const tkwi_kernel *kernel, uint32_t index, uint64_t word) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    const tkwi_record *const record = tkwi_record_at(tables, index);
    const bool running = tkwi_is_in_call(kernel, index, word);
    const tkwi_changes_in_call *const changes = tkwi_changes_of(kernel, index);
    const bool own_pause = running ? changes->paused : record->where == TKWI_PAUSED;
    const bool by_user = tkwi_setter_of(word) == TKWI_BY_USER;
    return (tkw_info){
        .remaining = remaining_of(kernel, index, word),
        .period = tkwi_period_of(tables, index, word),
        .calls_left = tkwi_unpack_count(&tables->extras[index], record->timing),
        .paused = own_pause || (running ? changes->held : tkwi_is_frozen(record)),
        .arg = record->arg,
        .fn = by_user ? record->fn : NULL,
        .scope =
            scope_handle(tables, (word & TKWI_SCOPED) != 0 ? tkwi_scope_key_of(tables, index) : 0),
        .flags = (uint32_t)(word >> TKWI_FLAGS_SHIFT) & (TKW_ONCE_PER_ADVANCE | TKW_NOTIFY_END),
        .group = (uint8_t)tkwi_group_of(word),
        .layer = (uint8_t)tkwi_setter_of(word),
        .own_pause = own_pause};
}

tkw_status tkw_query(tkw_wheel *wheel, tkw_timer timer, tkw_info *info) {
    const tkw_status status = tkwi_check_owner(wheel);
    if (status != TKW_OK) {
        return status;
    }
    if (info == NULL) {
        return TKW_INVALID;
    }
    tkwi_kernel *const kernel = wheel->kernel;
    tkwi_catch_up(kernel);
    const uint64_t key = tkwi_key_of_timer(kernel, timer);
    const uint64_t word = tkwi_live_word(&kernel->claims, key);
    if (word == 0) {
        return TKW_GONE;
    }
    if (!tkwi_is_applied(word)) {
        return TKW_BUSY;
    }
    *info = describe(kernel, tkwi_timer_index(&kernel->claims.tables, key), word);
    return TKW_OK;
}

static void visit_listed(tkwi_kernel *kernel, uint32_t count, tkw_visit_fn *visit, void *arg) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    const uint64_t *const items = kernel->visit_items;
    for (uint32_t i = 0; i < count; i++) {
        tkwi_catch_up(kernel);
        const uint32_t index = tkwi_timer_index(tables, items[i]);
        const uint64_t word = tkwi_live_word(&kernel->claims, items[i]);
        if (word != 0) {
            const tkw_info info = describe(kernel, index, word);
            if (!visit(arg, tkwi_timer_handle(tables, word, index), &info)) {
                return;
            }
        }
    }
}

static tkw_status check_visit(const tkw_wheel *wheel, bool has_visitor) {
    const tkw_status status = tkwi_check_owner(wheel);
    if (status != TKW_OK) {
        return status;
    }
    return !has_visitor ? TKW_INVALID : wheel->kernel->visiting ? TKW_BUSY : TKW_OK;
}

tkw_status tkw_visit(tkw_wheel *wheel, tkw_scope scope, tkw_visit_fn *visit, void *arg) {
    const tkw_status status = check_visit(wheel, visit != NULL);
    if (status != TKW_OK) {
        return status;
    }
    tkwi_kernel *const kernel = wheel->kernel;
    tkwi_catch_up(kernel);
    const uint64_t scope_key = tkwi_key_of_scope(kernel, scope);
    if (scope.id != 0 && !tkwi_scope_is_open(&kernel->claims.tables, scope_key)) {
        return TKW_GONE;
    }
    const bool was_busy = kernel->busy;
    kernel->busy = true;
    kernel->visiting = true;
    visit_listed(kernel,
                 tkwi_list_timers(kernel, scope.id != 0 ? scope_key : 0, kernel->visit_items),
                 visit, arg);
    kernel->visiting = false;
    kernel->busy = was_busy;
    return TKW_OK;
}

static tkw_scope_info describe_scope(const tkwi_kernel *kernel, uint64_t scope_key) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    const tkwi_scope *const scope = tkwi_scope_by_key(tables, scope_key);
    const tkwi_family *const family = tkwi_family_of(tables, scope);
    const bool has_on_end = tkwi_first_timer_cell(scope) != 0;
    tkw_scope_info info = {.on_end = has_on_end ? scope->cells[0].on_end : NULL,
                           .arg = has_on_end ? scope->cells[1].arg : NULL,
                           .parent = scope_handle(tables, tkwi_parent_of(tables, scope_key)),
                           .rate = family != NULL ? family->rate : (tkw_rate){1, 1},
                           .pauses = family != NULL ? family->pauses : tkwi_pauses_or_family(scope),
                           .paused = tkwi_scope_is_held(tables, scope)};
    tkwi_member_walk walk = tkwi_walk_members(kernel, scope);
    for (uint32_t index; (index = tkwi_next_member(kernel, &walk)) != 0;) {
        info.timers +=
            tkwi_cause_of(tkwi_word_load(&tkwi_record_at(tables, index)->word)) == TKW_END_NONE;
    }
    return info;
}

tkw_status tkw_scope_query(tkw_wheel *wheel, tkw_scope scope, tkw_scope_info *info) {
    const tkw_status status = tkwi_check_owner(wheel);
    if (status != TKW_OK || info == NULL) {
        return status != TKW_OK ? status : TKW_INVALID;
    }
    tkwi_kernel *const kernel = wheel->kernel;
    tkwi_catch_up(kernel);
    const uint64_t key = tkwi_key_of_scope(kernel, scope);
    /* Only a visit can come upon an unlinked one. It still belongs to the thread that opens it. */
    if (!tkwi_scope_is_open(&kernel->claims.tables, key) ||
        (tkwi_scope_word(&kernel->claims.tables, key) & TKWI_UNLINKED) != 0) {
        return TKW_GONE;
    }
    *info = describe_scope(kernel, key);
    return TKW_OK;
}

tkw_status tkw_visit_scopes(tkw_wheel *wheel, tkw_scope_visit_fn *visit, void *arg) {
    const tkw_status status = check_visit(wheel, visit != NULL);
    if (status != TKW_OK) {
        return status;
    }
    tkwi_kernel *const kernel = wheel->kernel;
    const tkwi_tables *const tables = &kernel->claims.tables;
    const bool was_busy = kernel->busy;
    kernel->busy = true;
    kernel->visiting = true;
    tkwi_catch_up(kernel);
    const uint32_t touched = tkwi_table_touched(&tables->scopes);
    bool goes_on = true;
    for (uint32_t index = 1; goes_on && index <= touched; index++) {
        const tkw_scope scope = scope_handle(tables, tkwi_table_key_at(&tables->scopes, index));
        tkw_scope_info info;
        goes_on = tkw_scope_query(wheel, scope, &info) != TKW_OK || visit(arg, scope, &info);
    }
    /* Whether a row follows the last visit must not decide when queued calls are applied. */
    tkwi_catch_up(kernel);
    kernel->visiting = false;
    kernel->busy = was_busy;
    return TKW_OK;
}

tkw_status tkw_get_counters(const tkw_wheel *wheel, tkw_counters *counters) {
    const tkwi_kernel *const kernel = tkwi_kernel_of(wheel);
    if (kernel == NULL || counters == NULL) {
        return TKW_INVALID;
    }
    *counters = tkwi_counters_read(kernel);
    return TKW_OK;
}

tkw_status tkw_get_stats(tkw_wheel *wheel, tkw_stats *stats) {
    const tkw_status status = tkwi_check_owner(wheel);
    if (status != TKW_OK) {
        return status;
    }
    if (stats == NULL) {
        return TKW_INVALID;
    }
    tkwi_kernel *const kernel = wheel->kernel;
    tkwi_catch_up_fully(kernel);
    const uint64_t running = tkwi_word_load(&tkwi_timer_at(kernel, kernel->running)->word);
    const uint32_t ended_in_calls = (tkwi_cause_of(running) != TKW_END_NONE ? 1u : 0u) +
                                    (kernel->settling ? tkwi_parallel_of(kernel)->ended : 0);
    *stats = (tkw_stats){.pending = kernel->pending - ended_in_calls,
                         .calls = kernel->calls,
                         .refused = tkwi_refusals(kernel),
                         .carried_over = kernel->carried_over,
                         .key_collisions = kernel->key_collisions};
    return TKW_OK;
}
