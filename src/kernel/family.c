#include "kernel/family.h"

#include "kernel/change.h"
#include "kernel/paced.h"
#include "kernel/parallel.h"

static void change_running(tkwi_kernel *kernel, uint32_t index, tkwi_flow before, tkwi_flow after) {
    const uint64_t word = tkwi_word_load(&tkwi_timer_at(kernel, index)->word);
    const tkwi_span past_due = {0, tkwi_overshoot_of(kernel, index, word)};
    tkwi_set_overshoot(kernel, index, after.pace,
                       tkwi_span_convert(past_due, before.pace, after.pace).overshoot);
    tkwi_change_in_call(kernel, index)->held = after.held;
}

/* A clock's tick is rounded up. So that nothing is early, a scope slows down from the tick before
 * it, and speeds up from the tick itself. */
static void change_pace(tkwi_kernel *kernel, uint32_t index, tkwi_flow before, tkwi_flow after,
                        tkw_ticks present) {
    tkwi_record *const record = tkwi_timer_at(kernel, index);
    const tkw_ticks now = kernel->schedule.now;
    const bool was_counting = !tkwi_is_frozen(record);
    const bool slows = was_counting && (after.held || tkwi_is_slower(after.pace, before.pace));
    const tkw_ticks from = present > now ? present - (slows ? 1 : 0) : now;
    const tkwi_span left = tkwi_span_convert(tkwi_time_left(kernel, index, before.pace, from),
                                             before.pace, after.pace);
    if (after.held || record->where == TKWI_PAUSED) {
        tkwi_schedule_remove(&kernel->schedule, record);
        tkwi_freeze_paced(kernel, index, after.pace, left,
                          record->where == TKWI_PAUSED ? TKWI_PAUSED : TKWI_HELD);
        return;
    }
    const bool keeps_its_turn = record->where == TKWI_IN_PASS;
    tkwi_refile_paced(kernel, index, after.pace, left, from);
    if (keeps_its_turn && tkwi_is_filed(record) && tkwi_due_of(record, now) == now) {
        tkwi_schedule_remove(&kernel->schedule, record);
        record->where = TKWI_IN_PASS;
    }
}

static void change_members(tkwi_kernel *kernel, uint32_t scope_index, tkwi_flow before,
                           tkwi_flow after, tkw_ticks present) {
    const bool same_pace = tkwi_paces_match(before.pace, after.pace);
    tkwi_member_walk walk =
        tkwi_walk_members(kernel, tkwi_scope_at(&kernel->claims.tables, scope_index));
    for (uint32_t index; (index = tkwi_next_member(kernel, &walk)) != 0;) {
        tkwi_record *const record = tkwi_timer_at(kernel, index);
        if (kernel->policy != NULL) {
            if (!same_pace) {
                kernel->policy->change_pace(kernel, index, before.pace, after.pace);
            }
            if (before.held != after.held) {
                kernel->policy->hold(kernel, index, after.held);
            }
        } else if (tkwi_is_in_call(kernel, index, tkwi_word_load(&record->word))) {
            change_running(kernel, index, before, after);
        } else if (!same_pace || (tkwi_word_load(&record->word) & TKWI_PACED) != 0) {
            change_pace(kernel, index, before, after, present);
        } else if (after.held && !tkwi_is_frozen(record)) {
            tkwi_stop_clock(kernel, index, present, TKWI_HELD);
        } else if (!after.held && record->where == TKWI_HELD) {
            tkwi_start_clock(kernel, index, present);
        }
    }
}

tkwi_family *tkwi_parent_family(const tkwi_tables *tables, const tkwi_family *family) {
    return family->is_child
               ? tkwi_family_of(tables, tkwi_scope_by_key(tables, tkwi_word_load(&family->parent)))
               : NULL;
}

/* Works a scope's flow out anew from its parent's. False if it is the same. */
static bool refresh(tkwi_kernel *kernel, tkwi_family *family, tkw_ticks present) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    const tkwi_flow before = {tkwi_family_pace(family), family->held};
    const tkwi_flow after = tkwi_flow_under(tkwi_parent_family(tables, family), family);
    if (tkwi_paces_match(before.pace, after.pace) && before.held == after.held) {
        return false;
    }
    tkwi_family_set_flow(kernel, family, after);
    change_members(kernel, family->scope, before, after, present);
    return true;
}

/* Parents first, and with no recursion, since any depth is allowed. */
static void refresh_tree(tkwi_kernel *kernel, tkwi_family *root, tkw_ticks present) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    for (tkwi_family *family = root;;) {
        if (refresh(kernel, family, present) && family->children.first != 0) {
            family = tkwi_family_at(tables, family->children.first);
            continue;
        }
        while (family != root && family->siblings.next == 0) {
            family = tkwi_parent_family(tables, family);
        }
        if (family == root) {
            return;
        }
        family = tkwi_family_at(tables, family->siblings.next);
    }
}

uint32_t tkwi_family_take(tkwi_kernel *kernel) {
    tkwi_table *const families = &kernel->claims.tables.families;
    const uint32_t index = tkwi_table_low_bits(families, tkwi_table_take(families, 1));
    if (index != 0) {
        tkwi_family *const family = tkwi_family_at(&kernel->claims.tables, index);
        tkwi_word_publish(&family->parent, 0);
        family->children = (tkwi_list){0};
        family->rate = (tkw_rate){1, 1};
        family->speed = TKWI_PARTS;
        family->unit_factor = 1;
        family->pauses = 0;
        family->held = false;
        family->is_child = false;
        family->awaited_batch = 0;
    }
    return index;
}

/* Gives a scope that has no family this one. */
static tkwi_family *adopt_row(tkwi_kernel *kernel, uint32_t scope_index, uint32_t family_index) {
    tkwi_scope *const scope = tkwi_scope_at(&kernel->claims.tables, scope_index);
    tkwi_family *const family = tkwi_family_at(&kernel->claims.tables, family_index);
    family->scope = scope_index;
    family->pauses = tkwi_pauses_or_family(scope);
    family->held = family->pauses != 0;
    tkwi_set_pauses(scope, family_index);
    tkwi_change_word(&scope->word, TKWI_HAS_FAMILY | TKWI_FAMILY_QUEUED, TKWI_HAS_FAMILY);
    return family;
}

/* It ends no scope itself, because the owner's set may have found that scope open just before. */
void tkwi_family_link(tkwi_kernel *kernel, uint32_t family_index) {
    tkwi_tables *const tables = &kernel->claims.tables;
    tkwi_family *const family = tkwi_family_at(tables, family_index);
    tkwi_scope *const scope = tkwi_scope_at(tables, family->scope);
    const uint64_t parent_key = tkwi_word_load(&family->parent);
    const tkwi_scope *const parent = tkwi_scope_by_key(tables, parent_key);
    const uint64_t parent_word = tkwi_word_load(&parent->word);
    uint32_t for_parent = family->children.first;
    family->children.first = 0;
    family->is_child = tkwi_scope_word_is(tables, parent_word, parent_key, TKWI_SCOPE_OPEN) ||
                       tkwi_scope_word_is(tables, parent_word, parent_key, TKWI_SCOPE_CLOSED);
    if (family->is_child) {
        if ((parent_word & TKWI_HAS_FAMILY) == 0) {
            (void)adopt_row(kernel, tkwi_scope_index(tables, parent_key), for_parent);
            for_parent = 0;
        }
        tkwi_list_append(&tkwi_family_of(tables, parent)->children, tkwi_sibling_links(tables),
                         family_index);
    } else if (parent_key != 0) {
        (void)tkwi_claim_close(&kernel->claims, tkwi_table_key_at(&tables->scopes, family->scope));
    }
    if (for_parent != 0) {
        tkwi_table_give(&tables->families, for_parent);
    }
    (void)refresh(kernel, family, 0);
    tkwi_change_word(&scope->word, TKWI_UNLINKED, 0);
    if (tkwi_scope_state_of(tkwi_word_load(&scope->word)) == TKWI_SCOPE_CLOSED) {
        tkwi_marks_set(&kernel->ends, tables->timers.last_index + family->scope);
    }
}

static uint64_t awaited_key(const tkwi_kernel *kernel, uint32_t family_index) {
    const uint32_t index = tkwi_family_at(&kernel->claims.tables, family_index)->awaited_batch;
    if (index == TKWI_CALLS_BATCH) {
        return 0;
    }
    const tkwi_message *const batch = tkwi_table_row(&kernel->messages, index);
    return tkwi_key_of_batch(batch);
}

/* Between equal keys, `earlier` goes first. */
static tkwi_list merge_by_key(const tkwi_kernel *kernel, tkwi_list earlier, tkwi_list later) {
    const tkwi_links links = tkwi_sibling_links(&kernel->claims.tables);
    tkwi_list merged = {0};
    while (earlier.first != 0 && later.first != 0) {
        tkwi_list *const lower =
            awaited_key(kernel, later.first) < awaited_key(kernel, earlier.first) ? &later
                                                                                  : &earlier;
        tkwi_list_append(&merged, links, tkwi_list_take_first(lower, links));
    }
    tkwi_list_append_all(&merged, links, earlier.first != 0 ? &earlier : &later);
    return merged;
}

/* A stable merge sort. `runs[i]` is empty, or has 2^i children. */
void tkwi_family_order_children(const tkwi_kernel *kernel, tkwi_family *family) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    const tkwi_links links = tkwi_sibling_links(tables);
    tkwi_list runs[32];
    uint32_t used = 0;
    for (uint32_t next = family->children.first; next != 0;) {
        const uint32_t child = next;
        next = tkwi_link_of(links, child)->next;
        if (tkwi_family_at(tables, child)->awaited_batch != 0) {
            tkwi_list run = {0};
            tkwi_list_remove(&family->children, links, child);
            tkwi_list_append(&run, links, child);
            uint32_t size = 0;
            for (; size < used && runs[size].first != 0; size++) {
                run = merge_by_key(kernel, runs[size], run);
                runs[size] = (tkwi_list){0};
            }
            runs[size] = run;
            used += size == used;
        }
    }
    tkwi_list sorted = {0};
    for (uint32_t size = 0; size < used; size++) {
        sorted = merge_by_key(kernel, runs[size], sorted);
    }
    tkwi_list_append_all(&family->children, links, &sorted);
}

/* Also for a scope that is closed and not yet emptied, which must not outlive its batch's index.
 * A parallel call's command comes twice: see order_new_children. */
static void go_last(const tkwi_tables *tables, uint64_t key) {
    const uint64_t word = tkwi_scope_word(tables, key);
    if (!tkwi_scope_word_is(tables, word, key, TKWI_SCOPE_OPEN) &&
        !tkwi_scope_word_is(tables, word, key, TKWI_SCOPE_CLOSED)) {
        return;
    }
    const uint32_t index = tkwi_pauses_or_family(tkwi_scope_by_key(tables, key));
    tkwi_family *const family = tkwi_family_at(tables, index);
    if (family->awaited_batch != 0 && family->is_child) {
        tkwi_list *const siblings = &tkwi_parent_family(tables, family)->children;
        tkwi_list_remove(siblings, tkwi_sibling_links(tables), index);
        tkwi_list_append(siblings, tkwi_sibling_links(tables), index);
    }
    family->awaited_batch = 0;
}

tkwi_family *tkwi_family_for(tkwi_kernel *kernel, uint64_t scope_key) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    tkwi_family *const family = tkwi_family_of(tables, tkwi_scope_by_key(tables, scope_key));
    const uint32_t taken = family == NULL ? tkwi_family_take(kernel) : 0;
    return taken != 0 ? adopt_row(kernel, tkwi_scope_index(tables, scope_key), taken) : family;
}

static tkw_status change_rate(tkwi_kernel *kernel, bool has_family, const tkwi_command *command) {
    const uint32_t numerator = (uint32_t)(command->ticks >> 32);
    const uint32_t denominator = (uint32_t)command->ticks;
    if (!has_family && numerator == denominator) {
        return TKW_OK;
    }
    tkwi_family *const family = tkwi_family_for(kernel, command->key);
    if (family == NULL ||
        (kernel->policy != NULL && !kernel->policy->change_scope(kernel, command))) {
        return tkwi_refuse(kernel);
    }
    family->rate = tkwi_lowest_terms((tkw_rate){numerator, denominator});
    refresh_tree(kernel, family, command->present);
    return TKW_OK;
}

static tkw_status change_pauses(tkwi_kernel *kernel, tkwi_scope *scope, tkwi_family *family,
                                const tkwi_command *command) {
    const uint32_t before = family != NULL ? family->pauses : tkwi_pauses_or_family(scope);
    const bool pausing = command->verb == TKWI_SCOPE_PAUSE;
    if (before == (pausing ? UINT32_MAX : 0)) {
        return pausing ? TKW_RANGE : TKW_INVALID;
    }
    const uint32_t after = pausing ? before + 1 : before - 1;
    if (kernel->policy != NULL && (before == 0 || after == 0)) {
        (void)kernel->policy->change_scope(kernel, command);
    }
    if (family != NULL) {
        family->pauses = after;
        refresh_tree(kernel, family, command->present);
        return TKW_OK;
    }
    tkwi_set_pauses(scope, after);
    if (before == 0 || after == 0) {
        change_members(kernel, tkwi_scope_index(&kernel->claims.tables, command->key),
                       (tkwi_flow){TKWI_FULL_PACE, !pausing}, (tkwi_flow){TKWI_FULL_PACE, pausing},
                       command->present);
    }
    return TKW_OK;
}

tkw_status tkwi_scope_change(tkwi_kernel *kernel, const tkwi_command *command) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    if (command->verb == TKWI_SCOPE_GO_LAST) {
        go_last(tables, command->key);
        return TKW_OK;
    }
    if (!tkwi_scope_is_open(tables, command->key)) {
        return TKW_GONE;
    }
    tkwi_scope *const scope = tkwi_scope_by_key(tables, command->key);
    tkwi_family *const family = tkwi_family_of(tables, scope);
    if (command->verb == TKWI_SCOPE_RATE) {
        return change_rate(kernel, family != NULL, command);
    }
    return change_pauses(kernel, scope, family, command);
}
