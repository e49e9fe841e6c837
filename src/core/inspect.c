/* Questions about timers and the wheel. */
#include "core/call.h"
#include "core/order.h"

bool tkw_alive(const tkw_wheel *handle, tkw_timer timer) {
    const tkwi_wheel *const wheel = tkwi_wheel_behind(handle);
    return wheel != NULL && tkwi_live_word(&wheel->tables, tkwi_timer_key(wheel, timer)) != 0;
}

static tkw_info describe(const tkwi_wheel *wheel, uint32_t index, uint64_t word) {
    const tkwi_record *const record = &wheel->tables.records[index];
    const tkw_ticks now = wheel->levels.now;
    tkw_info info = {.period = tkwi_period_of(wheel, index, word),
                     .calls_left =
                         (word & TKWI_COUNTED) != 0 ? wheel->tables.sides[index].calls_left : 0,
                     .arg = record->arg};
    if (index == wheel->running) {
        const tkw_ticks due = tkwi_due_after_call(wheel, word, TKW_CONTINUE);
        info.remaining = due == TKW_NEVER ? 0 : due - now;
        info.paused = wheel->in_call.paused || tkwi_scope_holds(wheel, index, word);
    } else if (tkwi_is_frozen(record)) {
        info.remaining = tkwi_frozen_ticks_of(record);
        info.paused = true;
    } else {
        info.remaining = tkwi_ticks_until(tkwi_due_of(record, now), tkwi_present(wheel));
    }
    return info;
}

tkw_status tkw_query(tkw_wheel *handle, tkw_timer timer, tkw_info *info) {
    const tkw_status status = tkwi_check_owner(handle);
    if (status != TKW_OK) {
        return status;
    }
    if (info == NULL) {
        return TKW_INVALID;
    }
    tkwi_wheel *const wheel = handle->wheel;
    tkwi_catch_up(wheel);
    const uint64_t key = tkwi_timer_key(wheel, timer);
    const uint64_t word = tkwi_live_word(&wheel->tables, key);
    if (word == 0) {
        return TKW_GONE;
    }
    if (tkwi_phase_of(word) >= TKWI_QUEUED) {
        return TKW_BUSY;
    }
    *info = describe(wheel, tkwi_index_of(key), word);
    return TKW_OK;
}

static uint32_t list_scope(tkwi_wheel *wheel, uint32_t scope_index) {
    uint32_t count = 0;
    for (uint32_t index = wheel->tables.scopes[scope_index].first; index != 0;
         index = tkwi_load_side(&wheel->tables.sides[index].next)) {
        wheel->visit_items[count++] = index;
    }
    return count;
}

static uint32_t list_wheel(tkwi_wheel *wheel) {
    uint32_t count = 0;
    for (uint32_t index = 1; count < wheel->levels.slots.timers; index++) {
        const tkwi_phase phase = tkwi_phase_of(tkwi_load_word(&wheel->tables.records[index]));
        if (phase == TKWI_ARMED || phase == TKWI_RUNNING) {
            wheel->visit_items[count++] = index;
        }
    }
    return count;
}

static void visit_listed(tkwi_wheel *wheel, uint32_t count, tkw_visit_fn *visit, void *arg) {
    const tkwi_record *const records = wheel->tables.records;
    uint64_t *const items = wheel->visit_items;
    tkwi_sort_by_place(records, items, wheel->scratch, count, wheel->next_place);
    /* Keys, because the visitor may end a timer and set another in its room. */
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t index = tkwi_item_index(items[i]);
        items[i] = tkwi_key_of(tkwi_load_word(&records[index]), index);
    }
    for (uint32_t i = 0; i < count; i++) {
        tkwi_catch_up(wheel);
        const uint32_t index = tkwi_index_of(items[i]);
        const uint64_t word = tkwi_live_word(&wheel->tables, items[i]);
        if (word != 0) {
            const tkw_info info = describe(wheel, index, word);
            if (!visit(arg, tkwi_timer_handle(wheel, word, index), &info)) {
                return;
            }
        }
    }
}

tkw_status tkw_visit(tkw_wheel *handle, tkw_scope scope, tkw_visit_fn *visit, void *arg) {
    const tkw_status status = tkwi_check_owner(handle);
    if (status != TKW_OK) {
        return status;
    }
    tkwi_wheel *const wheel = handle->wheel;
    if (visit == NULL) {
        return TKW_INVALID;
    }
    if (wheel->visiting) {
        return TKW_BUSY;
    }
    tkwi_catch_up(wheel);
    const uint64_t scope_key = tkwi_scope_key(wheel, scope);
    if (scope.id != 0 && !tkwi_scope_is_open(&wheel->tables, scope_key)) {
        return TKW_GONE;
    }
    const bool was_busy = wheel->busy;
    tkwi_begin_callbacks(wheel);
    wheel->visiting = true;
    visit_listed(wheel, scope.id != 0 ? list_scope(wheel, (uint32_t)scope_key) : list_wheel(wheel),
                 visit, arg);
    wheel->visiting = false;
    wheel->busy = was_busy;
    return TKW_OK;
}

tkw_status tkw_get_stats(tkw_wheel *handle, tkw_stats *stats) {
    const tkw_status status = tkwi_check_owner(handle);
    if (status != TKW_OK) {
        return status;
    }
    if (stats == NULL) {
        return TKW_INVALID;
    }
    tkwi_wheel *const wheel = handle->wheel;
    tkwi_catch_up_fully(wheel);
    const bool running_has_ended =
        tkwi_cause_of(tkwi_load_word(&wheel->tables.records[wheel->running])) != TKW_END_NONE;
    *stats = (tkw_stats){.pending = wheel->levels.slots.timers - (running_has_ended ? 1 : 0),
                         .calls = wheel->calls,
                         .refused = atomic_load_explicit(&wheel->refused, memory_order_relaxed),
                         .carried_over = wheel->carried_over,
                         .key_collisions = wheel->key_collisions};
    return TKW_OK;
}
