/* Questions about timers and the wheel. */
#include "kernel/apply.h"
#include "kernel/call.h"
#include "kernel/order.h"

bool tkw_alive(const tkw_wheel *wheel, tkw_timer timer) {
    const tkwi_kernel *const kernel = tkwi_kernel_of(wheel);
    return kernel != NULL && tkwi_live_word(&kernel->claims, tkwi_key_of_timer(kernel, timer)) != 0;
}

static tkw_info describe(const tkwi_kernel *kernel, uint32_t index, uint64_t word) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    const tkwi_record *const record = tkwi_record_at(tables, index);
    const tkw_ticks now = kernel->schedule.now;
    tkw_info info = {.period = tkwi_period_of(tables, index, word),
                     .calls_left = tkwi_unpack_count(&tables->extras[index], record->timing),
                     .arg = record->arg};
    if (index == kernel->running) {
        const tkw_ticks due = tkwi_due_after_call(kernel, word, TKW_CONTINUE);
        info.remaining = due == TKW_NEVER ? 0 : due - now;
        info.paused = kernel->in_call.paused || kernel->in_call.held;
    } else if (tkwi_is_frozen(record)) {
        info.remaining = tkwi_frozen_ticks_of(record);
        info.paused = true;
    } else {
        info.remaining = tkwi_excess(tkwi_due_of(record, now), tkwi_present(kernel));
    }
    return info;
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

static uint32_t list_scope(tkwi_kernel *kernel, uint64_t scope_key) {
    uint32_t count = 0;
    tkwi_member_walk walk =
        tkwi_walk_members(kernel, tkwi_scope_by_key(&kernel->claims.tables, scope_key));
    for (uint32_t index; (index = tkwi_next_member(kernel, &walk)) != 0;) {
        kernel->visit_items[count++] = index;
    }
    return count;
}

static uint32_t list_wheel(tkwi_kernel *kernel) {
    uint32_t count = 0;
    for (uint32_t index = 1; count < kernel->pending; index++) {
        if (tkwi_is_applied(tkwi_word_load(&tkwi_timer_at(kernel, index)->word))) {
            kernel->visit_items[count++] = index;
        }
    }
    return count;
}

static void visit_listed(tkwi_kernel *kernel, uint32_t count, tkw_visit_fn *visit, void *arg) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    uint64_t *const items = kernel->visit_items;
    tkwi_sort_by_place(kernel, items, count);
    /* Keys, because the visitor may end a timer and set another in its room. */
    for (uint32_t i = 0; i < count; i++) {
        items[i] = tkwi_table_key_at(&tables->timers, tkwi_item_index(items[i]));
    }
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

tkw_status tkw_visit(tkw_wheel *wheel, tkw_scope scope, tkw_visit_fn *visit, void *arg) {
    const tkw_status status = tkwi_check_owner(wheel);
    if (status != TKW_OK) {
        return status;
    }
    tkwi_kernel *const kernel = wheel->kernel;
    if (visit == NULL) {
        return TKW_INVALID;
    }
    if (kernel->visiting) {
        return TKW_BUSY;
    }
    tkwi_catch_up(kernel);
    const uint64_t scope_key = tkwi_key_of_scope(kernel, scope);
    if (scope.id != 0 && !tkwi_scope_is_open(&kernel->claims.tables, scope_key)) {
        return TKW_GONE;
    }
    const bool was_busy = kernel->busy;
    kernel->busy = true;
    kernel->visiting = true;
    visit_listed(kernel, scope.id != 0 ? list_scope(kernel, scope_key) : list_wheel(kernel), visit,
                 arg);
    kernel->visiting = false;
    kernel->busy = was_busy;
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
    *stats = (tkw_stats){.pending = kernel->pending - (tkwi_cause_of(running) != TKW_END_NONE),
                         .calls = kernel->calls,
                         .refused = atomic_load_explicit(&kernel->refused, memory_order_relaxed),
                         .carried_over = kernel->carried_over,
                         .key_collisions = kernel->key_collisions};
    return TKW_OK;
}
