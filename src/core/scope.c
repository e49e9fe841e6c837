/* Scopes: each is a list of timers that pause and end together. */
#include "core/wheel.h"

void tkwi_scope_join(tkwi_wheel *wheel, uint32_t index) {
    tkwi_side *const sides = wheel->tables.sides;
    tkwi_scope *const scope = tkwi_scope_of(wheel, index);
    tkwi_store_side(&sides[index].next, scope->first);
    sides[index].previous = 0;
    sides[scope->first].previous = index;
    scope->first = index;
}

void tkwi_scope_leave(tkwi_wheel *wheel, uint32_t index) {
    tkwi_side *const sides = wheel->tables.sides;
    const uint32_t next = tkwi_load_side(&sides[index].next);
    const uint32_t previous = sides[index].previous;
    sides[next].previous = previous;
    if (previous != 0) {
        tkwi_store_side(&sides[previous].next, next);
    } else {
        tkwi_scope_of(wheel, index)->first = next;
    }
}

static void free_scope(tkwi_wheel *wheel, uint32_t scope_index) {
    tkwi_scope *const scope = &wheel->tables.scopes[scope_index];
    const uint64_t freed =
        tkwi_scope_word(tkwi_load_scope_word(scope) + TKWI_SCOPE_NEXT_GENERATION, TKWI_SCOPE_FREE);
    tkwi_publish_scope_word(scope, freed);
    if (freed != 0) {
        tkwi_pool_give(&wheel->scope_pool, scope_index);
    } else {
        tkwi_pool_retire(&wheel->scope_pool);
    }
}

static void await_on_end(tkwi_wheel *wheel, uint32_t scope_index, uint64_t word) {
    tkwi_scope *const scopes = wheel->tables.scopes;
    tkwi_publish_scope_word(&scopes[scope_index], word);
    scopes[scope_index].next_emptied = 0;
    if (wheel->first_emptied == 0) {
        wheel->first_emptied = scope_index;
    } else {
        scopes[wheel->last_emptied].next_emptied = scope_index;
    }
    wheel->last_emptied = scope_index;
}

void tkwi_scope_empty(tkwi_wheel *wheel, uint32_t scope_index) {
    const tkwi_tables *const tables = &wheel->tables;
    const tkwi_scope *const scope = &tables->scopes[scope_index];
    const uint64_t word = tkwi_load_scope_word(scope);
    if (tkwi_scope_state_of(word) != TKWI_SCOPE_CLOSED) {
        return;
    }
    for (uint32_t next = scope->first; next != 0;) {
        const uint32_t index = next;
        next = tkwi_load_side(&tables->sides[index].next);
        tkwi_prefetch_record(&tables->records[next]);
        tkwi_prefetch(&tables->sides[next]);
        const uint64_t key = tkwi_key_of(tkwi_load_word(&tables->records[index]), index);
        (void)tkwi_end_timer(wheel, key, TKW_END_SCOPE_CLOSED);
    }
    /* A timer that is left is in its call, and needs its scope until the next intake. */
    if (scope->on_end == NULL && scope->first == 0) {
        free_scope(wheel, scope_index);
    } else {
        await_on_end(wheel, scope_index, tkwi_scope_word(word, TKWI_SCOPE_EMPTIED));
    }
}

void tkwi_scopes_destroy_open(tkwi_wheel *wheel) {
    const uint32_t touched = tkwi_pool_touched(&wheel->scope_pool);
    for (uint32_t scope_index = 1; scope_index <= touched; scope_index++) {
        const uint64_t word = tkwi_load_scope_word(&wheel->tables.scopes[scope_index]);
        if (tkwi_scope_state_of(word) == TKWI_SCOPE_OPEN) {
            await_on_end(wheel, scope_index, tkwi_scope_word(word, TKWI_SCOPE_DESTROYED));
        }
    }
}

void tkwi_give_on_ends(tkwi_wheel *wheel, uint32_t first) {
    for (uint32_t next = first; next != 0;) {
        const uint32_t scope_index = next;
        const tkwi_scope *const scope = &wheel->tables.scopes[scope_index];
        const bool destroyed =
            tkwi_scope_state_of(tkwi_load_scope_word(scope)) == TKWI_SCOPE_DESTROYED;
        tkw_fn *const on_end = scope->on_end;
        void *const arg = scope->arg;
        next = scope->next_emptied;
        free_scope(wheel, scope_index);
        if (on_end != NULL) {
            tkwi_tell_end(wheel, on_end, arg, (tkw_timer){0},
                          destroyed ? TKW_END_DESTROYED : TKW_END_SCOPE_CLOSED);
        }
    }
}

/* A running timer is left alone: its scope is looked at when its call returns. */
static void hold_timers(tkwi_wheel *wheel, const tkwi_scope *scope, tkw_ticks present) {
    const tkwi_tables *const tables = &wheel->tables;
    for (uint32_t index = scope->first; index != 0;
         index = tkwi_load_side(&tables->sides[index].next)) {
        if (index != wheel->running && !tkwi_is_frozen(&tables->records[index])) {
            tkwi_stop_clock(wheel, &tables->records[index], present, TKWI_HELD);
        }
    }
}

static void release_timers(tkwi_wheel *wheel, const tkwi_scope *scope, tkw_ticks present) {
    const tkwi_tables *const tables = &wheel->tables;
    for (uint32_t index = scope->first; index != 0;
         index = tkwi_load_side(&tables->sides[index].next)) {
        if (tables->records[index].where == TKWI_HELD) {
            tkwi_start_clock(wheel, index, present);
        }
    }
}

tkw_status tkwi_apply_scope_change(tkwi_wheel *wheel, const tkwi_change *change) {
    if (change->verb == TKWI_SCOPE_CLOSE) {
        const tkw_status status = tkwi_claim_close(&wheel->tables, change->key);
        tkwi_scope_empty(wheel, (uint32_t)change->key);
        return status;
    }
    if (!tkwi_scope_is_open(&wheel->tables, change->key)) {
        return TKW_GONE;
    }
    tkwi_scope *const scope = &wheel->tables.scopes[(uint32_t)change->key];
    if (change->verb == TKWI_SCOPE_PAUSE) {
        if (scope->pauses == UINT32_MAX) {
            return TKW_RANGE;
        }
        if (scope->pauses++ == 0) {
            hold_timers(wheel, scope, change->present);
        }
    } else {
        if (scope->pauses == 0) {
            return TKW_INVALID;
        }
        if (--scope->pauses == 0) {
            release_timers(wheel, scope, change->present);
        }
    }
    return TKW_OK;
}

static bool scope_spec_is_valid(const tkw_scope_spec *spec) {
    return spec == NULL ||
           (spec->reserved[0] | spec->reserved[1] | spec->reserved[2] | spec->reserved[3]) == 0;
}

tkw_scope tkw_scope_open(tkw_wheel *handle, const tkw_scope_spec *spec) {
    tkwi_wheel *const wheel = tkwi_wheel_behind(handle);
    if (wheel == NULL || wheel->dying || !scope_spec_is_valid(spec)) {
        return (tkw_scope){0};
    }
    const uint32_t scope_index = tkwi_owns(&wheel->handle)
                                     ? tkwi_pool_take_as_owner(&wheel->scope_pool)
                                     : tkwi_pool_take(&wheel->scope_pool);
    if (scope_index == 0) {
        (void)tkwi_refuse(wheel);
        return (tkw_scope){0};
    }
    tkwi_scope *const scope = &wheel->tables.scopes[scope_index];
    scope->on_end = spec != NULL ? spec->on_end : NULL;
    scope->arg = spec != NULL ? spec->arg : NULL;
    scope->first = 0;
    scope->pauses = 0;
    const uint64_t free_word = tkwi_load_scope_word(scope);
    const uint64_t generation = free_word != 0 ? free_word : wheel->first_scope_word;
    tkwi_publish_scope_word(scope, tkwi_scope_word(generation, TKWI_SCOPE_OPEN));
    return (tkw_scope){(generation | scope_index) ^ wheel->scope_salt};
}

tkw_status tkw_scope_close(tkw_wheel *handle, tkw_scope scope) {
    tkwi_wheel *const wheel = tkwi_wheel_behind(handle);
    if (wheel == NULL) {
        return TKW_INVALID;
    }
    const tkwi_change change = {.key = tkwi_scope_key(wheel, scope), .verb = TKWI_SCOPE_CLOSE};
    if (tkwi_owns(handle)) {
        tkwi_catch_up(wheel);
        const tkw_status status = tkwi_apply_scope_change(wheel, &change);
        if ((wheel->first_notice | wheel->first_emptied) != 0) {
            tkwi_wake_for(wheel, 0);
        }
        return status;
    }
    if (tkwi_is_batch(handle) && tkwi_scope_is_open(&wheel->tables, change.key)) {
        return tkwi_send_change(handle, &change);
    }
    const tkw_status status = tkwi_claim_close(&wheel->tables, change.key);
    /* A loser marks too: the winner may be stopped before its own mark. */
    if (tkwi_load_scope_word(&wheel->tables.scopes[(uint32_t)change.key]) ==
        tkwi_scope_word(change.key, TKWI_SCOPE_CLOSED)) {
        tkwi_dirty_mark(&wheel->closed_scopes, (uint32_t)change.key);
        tkwi_wake_for(wheel, 0);
    }
    return status;
}

static tkw_status change_pauses(tkw_wheel *handle, tkw_scope scope, tkwi_verb verb) {
    tkwi_wheel *const wheel = tkwi_wheel_behind(handle);
    if (wheel == NULL) {
        return TKW_INVALID;
    }
    const tkwi_change change = {
        .key = tkwi_scope_key(wheel, scope), .present = tkwi_present(wheel), .verb = verb};
    if (!tkwi_present_in_range(wheel, change.present)) {
        return TKW_RANGE;
    }
    if (!tkwi_owns(handle)) {
        return tkwi_scope_is_open(&wheel->tables, change.key) ? tkwi_send_change(handle, &change)
                                                              : TKW_GONE;
    }
    tkwi_catch_up(wheel);
    const tkw_status status = tkwi_apply_scope_change(wheel, &change);
    if (status == TKW_OK) {
        tkwi_wake_for(wheel, 0);
    }
    return status;
}

tkw_status tkw_scope_pause(tkw_wheel *handle, tkw_scope scope) {
    return change_pauses(handle, scope, TKWI_SCOPE_PAUSE);
}

tkw_status tkw_scope_resume(tkw_wheel *handle, tkw_scope scope) {
    return change_pauses(handle, scope, TKWI_SCOPE_RESUME);
}

bool tkw_scope_alive(const tkw_wheel *handle, tkw_scope scope) {
    const tkwi_wheel *const wheel = tkwi_wheel_behind(handle);
    return wheel != NULL && tkwi_scope_is_open(&wheel->tables, tkwi_scope_key(wheel, scope));
}
