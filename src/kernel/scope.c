#include "kernel/scope.h"

#include "kernel/change.h"
#include "kernel/end.h"

uint64_t tkwi_scope_open(tkwi_kernel *kernel, tkw_fn *on_end, void *arg) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    uint32_t scope_index;
    uint32_t upcoming;
    if (tkwi_owns(&kernel->handle)) {
        scope_index = tkwi_pool_take(&kernel->scope_pool, &kernel->free_scopes);
        upcoming = tkwi_index_cache_upcoming(&kernel->free_scopes);
    } else {
        scope_index = tkwi_pool_take_one(&kernel->scope_pool);
        upcoming = tkwi_pool_upcoming(&kernel->scope_pool);
    }
    if (scope_index == 0) {
        (void)tkwi_refuse(kernel);
        return 0;
    }
    tkwi_prefetch(tkwi_scope_at(tables, upcoming));
    tkwi_scope *const scope = tkwi_scope_at(tables, scope_index);
    /* Relaxed: the pool has ordered this after the row's last use. */
    const uint64_t generation = atomic_load_explicit(&scope->word, memory_order_relaxed);
    scope->pauses = 0;
    scope->members = on_end != NULL ? TKWI_ON_END_CELLS : 0;
    scope->cells[0].on_end = on_end;
    scope->cells[1].arg = arg;
    tkwi_word_publish(&scope->word,
                      generation | TKWI_SCOPE_OPEN | (on_end != NULL ? TKWI_HAS_ON_END : 0));
    return generation | scope_index;
}

static void free_scope(tkwi_kernel *kernel, uint32_t scope_index, uint64_t word) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    const uint64_t freed = tkwi_table_freed(&tables->scopes, word);
    tkwi_word_publish(&tkwi_scope_at(tables, scope_index)->word, freed);
    tkwi_pool_recycle(&kernel->scope_pool, &kernel->free_scopes, scope_index, freed);
}

void tkwi_scope_finish(tkwi_kernel *kernel, uint32_t scope_index) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    tkwi_scope *const scope = tkwi_scope_at(tables, scope_index);
    const uint64_t word = tkwi_word_load(&scope->word);
    TKWI_ASSERT(tkwi_scope_state_of(word) >= TKWI_SCOPE_EMPTIED && tkwi_first_listed(scope) == 0);
    if ((word & TKWI_HAS_ON_END) == 0) {
        free_scope(kernel, scope_index, word);
        return;
    }
    scope->next_emptied = 0;
    if (kernel->first_emptied == 0) {
        kernel->first_emptied = scope_index;
    } else {
        tkwi_scope_at(tables, kernel->last_emptied)->next_emptied = scope_index;
    }
    kernel->last_emptied = scope_index;
    kernel->has_endings = true;
}

static void leave_empty(tkwi_kernel *kernel, uint32_t scope_index, uint64_t word) {
    tkwi_word_publish(&tkwi_scope_at(&kernel->claims.tables, scope_index)->word, word);
    if (kernel->policy != NULL) {
        kernel->policy->scope_emptied(kernel, scope_index);
    } else {
        tkwi_scope_finish(kernel, scope_index);
    }
}

/* A cancel may slip in, and then came first. Only a notice or a call needs to know its cause. */
static void end_member(tkwi_kernel *kernel, uint32_t index) {
    tkwi_record *const record = tkwi_timer_at(kernel, index);
    uint64_t word = tkwi_word_load(&record->word);
    if ((word & TKWI_NOTIFY) == 0 && index != kernel->running) {
        tkwi_withdraw(kernel, record, index);
        tkwi_free_timer(kernel, record, index, word);
        return;
    }
    while (tkwi_cause_of(word) == TKW_END_NONE &&
           !tkwi_word_swap(&record->word, &word, tkwi_with_cause(word, TKW_END_SCOPE_CLOSED))) {
    }
    tkwi_leave_scope(kernel, record, index);
    tkwi_reap(kernel, index);
}

void tkwi_scope_empty(tkwi_kernel *kernel, uint32_t scope_index) {
    const tkwi_scope *const scope = tkwi_scope_at(&kernel->claims.tables, scope_index);
    const uint64_t word = tkwi_word_load(&scope->word);
    if (tkwi_scope_state_of(word) != TKWI_SCOPE_CLOSED) {
        return;
    }
    tkwi_member_walk walk = tkwi_walk_members(kernel, scope);
    for (uint32_t index; (index = tkwi_next_member(kernel, &walk)) != 0;) {
        end_member(kernel, index);
    }
    tkwi_finish_close(&kernel->claims);
    leave_empty(kernel, scope_index, tkwi_with_scope_state(word, TKWI_SCOPE_EMPTIED));
}

static bool has_call_in_progress(const tkwi_kernel *kernel, uint64_t scope_key) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    const uint32_t running = kernel->running;
    if (running == 0) {
        return tkwi_in_scope_call(&kernel->claims, scope_key);
    }
    return (tkwi_word_load(&tkwi_record_at(tables, running)->word) & TKWI_SCOPED) != 0 &&
           tkwi_scope_key_of(tables, running) == scope_key;
}

tkw_status tkwi_scope_close(tkwi_kernel *kernel, uint64_t scope_key) {
    const bool first = tkwi_claim_close(&kernel->claims, scope_key);
    tkwi_scope_empty(kernel, tkwi_scope_index(&kernel->claims.tables, scope_key));
    return has_call_in_progress(kernel, scope_key) ? TKW_RUNNING : first ? TKW_OK : TKW_GONE;
}

void tkwi_scopes_destroy_open(tkwi_kernel *kernel) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    const uint32_t touched = tkwi_table_touched(&tables->scopes);
    for (uint32_t scope_index = 1; scope_index <= touched; scope_index++) {
        const uint64_t word = tkwi_word_load(&tkwi_scope_at(tables, scope_index)->word);
        if (tkwi_scope_state_of(word) == TKWI_SCOPE_OPEN) {
            leave_empty(kernel, scope_index, tkwi_with_scope_state(word, TKWI_SCOPE_DESTROYED));
        }
    }
}

void tkwi_give_on_ends(tkwi_kernel *kernel, uint32_t first) {
    for (uint32_t next = first; next != 0;) {
        const uint32_t scope_index = next;
        const tkwi_scope *const scope = tkwi_scope_at(&kernel->claims.tables, scope_index);
        const uint64_t word = tkwi_word_load(&scope->word);
        tkw_fn *const on_end = scope->cells[0].on_end;
        void *const arg = scope->cells[1].arg;
        next = scope->next_emptied;
        free_scope(kernel, scope_index, word);
        tkwi_tell_end(kernel, on_end, arg, (tkw_timer){0},
                      tkwi_scope_state_of(word) == TKWI_SCOPE_DESTROYED ? TKW_END_DESTROYED
                                                                        : TKW_END_SCOPE_CLOSED);
    }
}

static void hold_members(tkwi_kernel *kernel, const tkwi_scope *scope, tkw_ticks present,
                         bool held) {
    tkwi_member_walk walk = tkwi_walk_members(kernel, scope);
    for (uint32_t index; (index = tkwi_next_member(kernel, &walk)) != 0;) {
        tkwi_record *const record = tkwi_timer_at(kernel, index);
        if (kernel->policy != NULL) {
            kernel->policy->hold(kernel, index, held);
        } else if (index == kernel->running) {
            kernel->in_call.held = held;
            kernel->in_call.any = true;
        } else if (held && !tkwi_is_frozen(record)) {
            tkwi_stop_clock(kernel, record, present, TKWI_HELD);
        } else if (!held && record->where == TKWI_HELD) {
            tkwi_start_clock(kernel, index, present);
        }
    }
}

tkw_status tkwi_scope_change_pauses(tkwi_kernel *kernel, const tkwi_command *command) {
    if (!tkwi_scope_is_open(&kernel->claims.tables, command->key)) {
        return TKW_GONE;
    }
    tkwi_scope *const scope = tkwi_scope_by_key(&kernel->claims.tables, command->key);
    const bool pausing = command->verb == TKWI_SCOPE_PAUSE;
    if (scope->pauses == (pausing ? UINT32_MAX : 0)) {
        return pausing ? TKW_RANGE : TKW_INVALID;
    }
    if ((pausing ? scope->pauses++ : --scope->pauses) == 0) {
        hold_members(kernel, scope, command->present, pausing);
        if (kernel->policy != NULL) {
            kernel->policy->hold_scope(
                kernel, tkwi_scope_index(&kernel->claims.tables, command->key), pausing);
        }
    }
    return TKW_OK;
}
