#include "kernel/scope.h"

#include "kernel/apply.h"
#include "kernel/counters.h"
#include "kernel/end.h"
#include "kernel/family.h"
#include "kernel/parallel.h"

TKWI_INLINE uint64_t open_scope(tkwi_kernel *kernel, tkw_fn *on_end, void *arg, uint32_t family,
                                uint64_t flags) {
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
    tkwi_set_pauses(scope, family);
    scope->members = on_end != NULL ? TKWI_ON_END_CELLS : 0;
    scope->cells[0].on_end = on_end;
    scope->cells[1].arg = arg;
    tkwi_word_publish(&scope->word, generation | TKWI_SCOPE_OPEN | flags |
                                        (on_end != NULL ? TKWI_HAS_ON_END : 0));
    tkwi_counters_outdate(kernel);
    return generation | scope_index;
}

uint64_t tkwi_scope_open(tkwi_kernel *kernel, tkw_fn *on_end, void *arg) {
    return open_scope(kernel, on_end, arg, 0, 0);
}

uint64_t tkwi_scope_open_family(tkwi_kernel *kernel, tkw_fn *on_end, void *arg,
                                uint32_t family_index) {
    tkwi_family *const family = tkwi_family_at(&kernel->claims.tables, family_index);
    const uint64_t flags = tkwi_word_load(&family->parent) != 0 ? TKWI_HAS_PARENT : 0;
    const uint64_t key =
        open_scope(kernel, on_end, arg, family_index, flags | TKWI_HAS_FAMILY | TKWI_UNLINKED);
    family->scope = tkwi_scope_index(&kernel->claims.tables, key);
    return key;
}

static void free_scope(tkwi_kernel *kernel, uint32_t scope_index, uint64_t word) {
    tkwi_tables *const tables = &kernel->claims.tables;
    tkwi_scope *const scope = tkwi_scope_at(tables, scope_index);
    const uint64_t freed = tkwi_table_freed(&tables->scopes, word);
    tkwi_word_publish(&scope->word, freed);
    if ((word & TKWI_HAS_FAMILY) != 0) {
        tkwi_table_give(&tables->families, tkwi_pauses_or_family(scope));
    }
    tkwi_pool_recycle(&kernel->scope_pool, &kernel->free_scopes, scope_index, freed);
    tkwi_counters_outdate(kernel);
}

void tkwi_scope_finish(tkwi_kernel *kernel, uint32_t scope_index) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    tkwi_scope *const scope = tkwi_scope_at(tables, scope_index);
    const uint64_t word = tkwi_word_load(&scope->word);
    TKWI_ASSERT(tkwi_scope_state_of(word) >= TKWI_SCOPE_EMPTIED);
    /* While a call is in progress, a later close must still find its way up from the call's scope,
     * and to a parallel call's gate. */
    if ((word & TKWI_HAS_ON_END) == 0 && ((word & TKWI_HAS_FAMILY) == 0 || !kernel->busy) &&
        !kernel->settling) {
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
    if ((word & (TKWI_NOTIFY | TKWI_PHASE_MASK)) == TKWI_ARMED && index != kernel->running) {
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

static void end_scope(tkwi_kernel *kernel, uint32_t scope_index, tkwi_scope_state state) {
    const tkwi_scope *const scope = tkwi_scope_at(&kernel->claims.tables, scope_index);
    const uint64_t word = tkwi_word_load(&scope->word);
    tkwi_member_walk walk = tkwi_walk_members(kernel, scope);
    for (uint32_t index; (index = tkwi_next_member(kernel, &walk)) != 0;) {
        end_member(kernel, index);
    }
    if (tkwi_scope_state_of(word) == TKWI_SCOPE_CLOSED) {
        tkwi_finish_close(&kernel->claims);
    }
    leave_empty(kernel, scope_index, tkwi_with_scope_state(word, state));
}

/* A child that was opened just before its parent closed may still be in the queue, and has to end
 * first. Without families nothing is applied, so that no plain call comes amid a batch. */
static void link_late_children(tkwi_kernel *kernel) {
    if (TKWI_UNLIKELY(!tkwi_queue_is_empty(&kernel->plain_calls)) &&
        tkwi_table_touched(&kernel->claims.tables.families) != 0) {
        tkwi_apply_plain_calls(kernel);
    }
}

/* Children first, and with no recursion, since any depth is allowed. */
static TKWI_OUT_OF_LINE void end_family(tkwi_kernel *kernel, tkwi_family *root,
                                        tkwi_scope_state state) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    tkwi_family_order_children(kernel, root);
    for (tkwi_family *family = root; family != NULL;) {
        if (family->children.first != 0) {
            family = tkwi_family_at(tables, family->children.first);
            (void)tkwi_claim_close(&kernel->claims,
                                   tkwi_table_key_at(&tables->scopes, family->scope));
            link_late_children(kernel);
            tkwi_family_order_children(kernel, family);
            continue;
        }
        tkwi_family *const parent = tkwi_parent_family(tables, family);
        if (parent != NULL) {
            tkwi_list_remove(&parent->children, tkwi_sibling_links(tables),
                             (uint32_t)(family - tkwi_family_at(tables, 0)));
            family->is_child = false;
        }
        end_scope(kernel, family->scope, state);
        family = family == root ? NULL : parent;
    }
}

TKWI_INLINE void end_tree(tkwi_kernel *kernel, uint32_t scope_index, tkwi_scope_state state) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    link_late_children(kernel);
    tkwi_family *const root = tkwi_family_of(tables, tkwi_scope_at(tables, scope_index));
    if (TKWI_LIKELY(root == NULL)) {
        end_scope(kernel, scope_index, state);
    } else {
        end_family(kernel, root, state);
    }
}

/* One that is not linked yet is marked again when it is. */
void tkwi_scope_empty(tkwi_kernel *kernel, uint32_t scope_index) {
    const uint64_t word = tkwi_word_load(&tkwi_scope_at(&kernel->claims.tables, scope_index)->word);
    if (tkwi_scope_state_of(word) == TKWI_SCOPE_CLOSED && (word & TKWI_UNLINKED) == 0) {
        end_tree(kernel, scope_index, TKWI_SCOPE_EMPTIED);
    }
}

static bool has_call_in_progress(const tkwi_kernel *kernel, uint64_t scope_key) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    const uint32_t running = kernel->running;
    if (TKWI_UNLIKELY(kernel->settling) && tkwi_stop_parallel_calls_in(kernel, scope_key)) {
        return true;
    }
    if (running == 0) {
        return tkwi_in_scope_call(&kernel->claims, scope_key);
    }
    return (tkwi_word_load(&tkwi_record_at(tables, running)->word) & TKWI_SCOPED) != 0 &&
           tkwi_scope_is_within(tables, tkwi_scope_key_of(tables, running), scope_key);
}

tkw_status tkwi_scope_close(tkwi_kernel *kernel, uint64_t scope_key) {
    const bool first = tkwi_scope_is_open(&kernel->claims.tables, scope_key) &&
                       tkwi_claim_close(&kernel->claims, scope_key);
    /* Another thread's close that came first may be stopped before its mark. */
    const tkwi_tables *const tables = &kernel->claims.tables;
    if (first || tkwi_tables_are_closing(tables)) {
        const uint64_t closed = first ? scope_key : tkwi_nearest_closed(tables, scope_key);
        tkwi_scope_empty(kernel, tkwi_scope_index(tables, closed));
    }
    return has_call_in_progress(kernel, scope_key) ? TKW_RUNNING : first ? TKW_OK : TKW_GONE;
}

void tkwi_scopes_destroy_open(tkwi_kernel *kernel) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    const uint32_t touched = tkwi_table_touched(&tables->scopes);
    for (uint32_t scope_index = 1; scope_index <= touched; scope_index++) {
        const uint64_t word = tkwi_word_load(&tkwi_scope_at(tables, scope_index)->word);
        if (tkwi_scope_state_of(word) == TKWI_SCOPE_OPEN && (word & TKWI_HAS_PARENT) == 0) {
            end_tree(kernel, scope_index, TKWI_SCOPE_DESTROYED);
        }
    }
}

void tkwi_give_on_ends(tkwi_kernel *kernel, uint32_t first) {
    for (uint32_t next = first; next != 0;) {
        const uint32_t scope_index = next;
        const tkwi_scope *const scope = tkwi_scope_at(&kernel->claims.tables, scope_index);
        const uint64_t word = tkwi_word_load(&scope->word);
        next = scope->next_emptied;
        if ((word & TKWI_HAS_ON_END) == 0) {
            free_scope(kernel, scope_index, word);
            continue;
        }
        tkw_fn *const on_end = scope->cells[0].on_end;
        void *const arg = scope->cells[1].arg;
        free_scope(kernel, scope_index, word);
        tkwi_tell_end(kernel, on_end, arg, (tkw_timer){0},
                      tkwi_scope_state_of(word) == TKWI_SCOPE_DESTROYED ? TKW_END_DESTROYED
                                                                        : TKW_END_SCOPE_CLOSED);
    }
}
