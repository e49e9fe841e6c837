/* How a timer ends: the cancel, the freeing of its room, and its notice. */
#include "core/order.h"
#include "core/wheel.h"

static void free_record(tkwi_wheel *wheel, uint32_t index, uint64_t word) {
    tkwi_publish_word(&wheel->tables.records[index], tkwi_freed(word));
    tkwi_recycle(wheel, index, tkwi_freed(word));
}

void tkwi_dispose(tkwi_wheel *wheel, uint32_t index, uint64_t word) {
    if ((word & TKWI_NOTIFY) == 0) {
        free_record(wheel, index, word);
        return;
    }
    tkwi_record *const record = &wheel->tables.records[index];
    tkwi_publish_word(record, tkwi_with_phase(word, TKWI_ENDED));
    record->where = wheel->first_notice;
    wheel->first_notice = index;
}

void tkwi_reap(tkwi_wheel *wheel, uint32_t index) {
    const tkwi_record *const record = &wheel->tables.records[index];
    const uint64_t word = tkwi_load_word(record);
    if (tkwi_phase_of(word) != TKWI_ARMED || tkwi_cause_of(word) == TKW_END_NONE ||
        index == wheel->running) {
        return;
    }
    tkwi_unfile(wheel, record);
    if ((word & TKWI_SCOPED) != 0) {
        tkwi_scope_leave(wheel, index);
    }
    wheel->levels.slots.timers--;
    tkwi_dispose(wheel, index, word);
}

/* For the owner. With no scope, notice or call in progress, one swap both claims and frees it. */
TKWI_INLINE bool end_at_once(tkwi_wheel *wheel, uint64_t key, bool outside_callbacks) {
    const uint32_t index = tkwi_index_of(key);
    tkwi_record *const record = &wheel->tables.records[index];
    tkwi_prefetch(&record->where);
    uint64_t word = tkwi_load_word(record);
    if (TKWI_UNLIKELY(!tkwi_is_live_and_armed(word, key, TKWI_SCOPED | TKWI_NOTIFY) ||
                      (!outside_callbacks && index == wheel->running) ||
                      !tkwi_swap_word(record, &word, tkwi_freed(key)))) {
        return false;
    }
    wheel->levels.slots.timers--;
    if (outside_callbacks) {
        wheel->plain_until = 0; /* the short tick does not settle */
        tkwi_slots_remove_later(&wheel->levels.slots, record->where);
    } else {
        tkwi_unfile(wheel, record);
    }
    tkwi_recycle(wheel, index, tkwi_freed(key));
    return true;
}

tkw_status tkwi_end_timer(tkwi_wheel *wheel, uint64_t key, tkw_end cause) {
    if (end_at_once(wheel, key, false)) {
        return TKW_OK;
    }
    const tkw_status status = tkwi_claim_end(&wheel->tables, key, cause);
    tkwi_reap(wheel, tkwi_index_of(key));
    return status;
}

void tkwi_tell_end(tkwi_wheel *wheel, tkw_fn *fn, void *arg, tkw_timer timer, tkw_end cause) {
    const tkw_call call = {.wheel = &wheel->handle,
                           .user = wheel->user,
                           .timer = timer,
                           .tick = wheel->levels.now,
                           .ended = cause};
    (void)fn(arg, &call);
}

void tkwi_give_notices(tkwi_wheel *wheel, uint32_t first) {
    const tkwi_record *const records = wheel->tables.records;
    uint32_t count = 0;
    for (uint32_t index = first; index != 0; index = records[index].where) {
        wheel->items[count++] = index;
    }
    tkwi_sort_by_place(records, wheel->items, wheel->scratch, count, wheel->next_place);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t index = tkwi_item_index(wheel->items[i]);
        const uint64_t word = tkwi_load_word(&records[index]);
        tkw_fn *const fn = records[index].fn;
        void *const arg = records[index].arg;
        free_record(wheel, index, word);
        tkwi_tell_end(wheel, fn, arg, tkwi_timer_handle(wheel, word, index), tkwi_cause_of(word));
    }
}

static TKWI_OUT_OF_LINE tkw_status cancel_in_general(tkw_wheel *handle, tkw_timer timer) {
    tkwi_wheel *const wheel = tkwi_wheel_behind(handle);
    if (wheel == NULL) {
        return TKW_INVALID;
    }
    const uint64_t key = tkwi_timer_key(wheel, timer);
    if (tkwi_owns(handle)) {
        tkwi_catch_up(wheel);
        const tkw_status status = tkwi_end_timer(wheel, key, TKW_END_CANCELLED);
        if (wheel->first_notice != 0) {
            tkwi_wake_for(wheel, 0);
        }
        return status;
    }
    if (tkwi_is_batch(handle) && tkwi_live_word(&wheel->tables, key) != 0) {
        return tkwi_send_change(handle, &(tkwi_change){.key = key, .verb = TKWI_CANCEL});
    }
    const tkw_status status = tkwi_claim_end(&wheel->tables, key, TKW_END_CANCELLED);
    /* A loser marks too: the winner may be stopped before its own mark. */
    const uint64_t word = tkwi_load_word(&wheel->tables.records[tkwi_index_of(key)]);
    if (tkwi_word_matches(word, key) && tkwi_phase_of(word) != TKWI_ENDED) {
        tkwi_dirty_mark(&wheel->ended_timers, tkwi_index_of(key));
        tkwi_wake_for(wheel, 0);
    }
    return status;
}

tkw_status tkw_cancel(tkw_wheel *handle, tkw_timer timer) {
    tkwi_wheel *const wheel = (tkwi_wheel *)handle;
    if (TKWI_LIKELY(handle != NULL && tkwi_owns(handle) && !wheel->busy &&
                    tkwi_queue_is_empty(&wheel->plain_calls) &&
                    end_at_once(wheel, tkwi_timer_key(wheel, timer), true))) {
        return TKW_OK;
    }
    return cancel_in_general(handle, timer);
}
