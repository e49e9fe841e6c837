/* A kernel's scopes, in an order that follows from the state alone: whole trees, parents first, as
 * the timers first name them; then those that wait for their on_end; then the rest by content. */
#include "kernel/family.h"
#include "kernel/members.h"
#include "state/walk.h"

enum {
    SCOPE_ROWS_AHEAD = 16
};

static void number_one_scope(tkwi_job *job, tkwi_kernel_view *view, uint32_t scope_index) {
    uint32_t *const scopes = tkwi_job_extend(job, view->scopes, view->scope_count, sizeof *scopes);
    if (scopes != NULL) {
        view->scopes = scopes;
        scopes[view->scope_count++] = scope_index;
        tkwi_numbering_put(&view->scope_numbers, scope_index, view->scope_count);
    }
}

static bool is_left_out(const tkwi_kernel_view *view, uint32_t scope_index) {
    return view->filter != NULL &&
           view->filter->layer->type->state->leaves_out(view->filter, view, scope_index);
}

/* The first scope that the walk has, from this family on among its siblings, or 0. */
static uint32_t first_kept(const tkwi_kernel_view *view, uint32_t family_index) {
    while (family_index != 0) {
        const tkwi_family *const family =
            tkwi_family_at(&view->kernel->claims.tables, family_index);
        if (!is_left_out(view, family->scope)) {
            return family->scope;
        }
        family_index = family->siblings.next;
    }
    return 0;
}

/* tkwi_next_in_tree, without the scopes that are left out and their descendants. */
static uint32_t next_kept(const tkwi_kernel_view *view, uint32_t root_index, uint32_t scope_index) {
    const tkwi_tables *const tables = &view->kernel->claims.tables;
    const tkwi_family *family = tkwi_family_of(tables, tkwi_scope_at(tables, scope_index));
    uint32_t next = family != NULL ? first_kept(view, family->children.first) : 0;
    for (; next == 0 && family != NULL && family->scope != root_index;
         family = tkwi_parent_family(tables, family)) {
        next = first_kept(view, family->siblings.next);
    }
    return next;
}

void tkwi_number_tree(tkwi_job *job, tkwi_kernel_view *view, uint32_t root_index) {
    for (uint32_t index = is_left_out(view, root_index) ? 0 : root_index; index != 0;
         index = next_kept(view, root_index, index)) {
        number_one_scope(job, view, index);
    }
}

uint32_t tkwi_number_scope(tkwi_saving *saving, tkwi_kernel_view *view, uint32_t scope_index) {
    const tkwi_tables *const tables = &view->kernel->claims.tables;
    const uint32_t number = tkwi_number_of(&view->scope_numbers, scope_index);
    if (number != 0 || saving->job->stopped) {
        return number;
    }
    /* With no families, the scope's own line need not be fetched. */
    if (tkwi_table_touched(&tables->families) == 0) {
        number_one_scope(saving->job, view, scope_index);
        return view->scope_count;
    }
    uint32_t root = scope_index;
    for (const tkwi_family *family = tkwi_family_of(tables, tkwi_scope_at(tables, scope_index));
         family != NULL; family = tkwi_parent_family(tables, family)) {
        root = family->scope;
    }
    tkwi_number_tree(saving->job, view, root);
    return tkwi_number_of(&view->scope_numbers, scope_index);
}

/* ---- A scope's own fields ---- */

/* NULL if it has no on_end, or the loop's own. */
static const tkwi_name *name_of_on_end(tkwi_job *job, const tkwi_kernel_view *view,
                                       const tkwi_scope *scope) {
    return tkwi_first_timer_cell(scope) == 0 || scope->cells[0].on_end == view->own_on_end
               ? NULL
               : tkwi_name_for(job, tkwi_kernels_name_kind(view->kernel),
                               (uintptr_t)scope->cells[0].on_end, "a scope's on_end");
}

static void write_flow(const tkwi_scope *scope, const tkwi_family *family, uint64_t *row) {
    row[TKWI_SCOPES_PAUSES] = family != NULL ? family->pauses : tkwi_pauses_or_family(scope);
    if (family != NULL && family->rate.numerator != family->rate.denominator) {
        row[TKWI_SCOPES_NUMERATOR] = family->rate.numerator;
        row[TKWI_SCOPES_DENOMINATOR] = family->rate.denominator;
    }
}

uint64_t tkwi_scope_digest(tkwi_saving *saving, const tkwi_kernel_view *view, uint32_t root_index) {
    const tkwi_tables *const tables = &view->kernel->claims.tables;
    uint64_t digest = 0;
    for (uint32_t index = root_index; index != 0; index = next_kept(view, root_index, index)) {
        const tkwi_scope *const scope = tkwi_scope_at(tables, index);
        const tkwi_family *const family = tkwi_family_of(tables, scope);
        const tkwi_name *const name = name_of_on_end(saving->job, view, scope);
        if (name != NULL) {
            digest = tkwi_mix(digest, tkwi_checksum_of(name->text, name->length));
            digest = tkwi_mix(digest, tkwi_id_of(saving->job, name, scope->cells[1].arg));
        }
        uint64_t row[TKWI_SCOPES_OWN_ON_END + 1] = {0};
        write_flow(scope, family, row);
        const uint64_t has_child = family != NULL && first_kept(view, family->children.first) != 0;
        const uint64_t has_sibling =
            family != NULL && index != root_index && first_kept(view, family->siblings.next) != 0;
        const uint64_t has_on_end = tkwi_first_timer_cell(scope) != 0;
        digest = tkwi_mix(digest, row[TKWI_SCOPES_PAUSES] << 3 | has_on_end << 2 | has_child << 1 |
                                      has_sibling);
        digest = tkwi_mix(digest, row[TKWI_SCOPES_NUMERATOR] << 32 | row[TKWI_SCOPES_DENOMINATOR]);
    }
    return digest;
}

/* ---- The scopes that no timer names ---- */

typedef struct {
    uint64_t digest;
    uint32_t index;
} unnamed_root;

static uint64_t digest_of_root(const void *roots, uint32_t at) {
    return ((const unnamed_root *)roots)[at].digest;
}

/* By digest, and equal ones by index, which a load keeps. */
static void number_by_digest(tkwi_job *job, tkwi_kernel_view *view, const unnamed_root *roots,
                             uint32_t count) {
    uint64_t *const items = tkwi_job_take_raw(job, 2 * (uint64_t)count, sizeof *items);
    if (items == NULL) {
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        items[i] = i;
    }
    tkwi_sort_by_wide_key(items, items + count, count, digest_of_root, roots);
    for (uint32_t i = 0; i < count; i++) {
        tkwi_number_tree(job, view, roots[tkwi_item_index(items[i])].index);
    }
    tkwi_job_give(job, items);
}

/* Other threads' calls that the owner has not applied are left out: a scope that is only marked as
 * closed counts as open, and one that is not linked yet is not there. */
static bool is_open_root(uint64_t word) {
    return (word & (TKWI_HAS_PARENT | TKWI_UNLINKED)) == 0 &&
           (tkwi_scope_state_of(word) == TKWI_SCOPE_OPEN ||
            tkwi_scope_state_of(word) == TKWI_SCOPE_CLOSED);
}

void tkwi_number_other_scopes(tkwi_saving *saving, tkwi_kernel_view *view, tkwi_digest_fn *more) {
    const tkwi_tables *const tables = &view->kernel->claims.tables;
    tkwi_job *const job = saving->job;
    if (saving->is_export || view->has_all_scopes) {
        return;
    }
    view->has_all_scopes = true;
    for (uint32_t index = view->kernel->first_emptied; index != 0;
         index = tkwi_scope_at(tables, index)->next_emptied) {
        if (tkwi_first_timer_cell(tkwi_scope_at(tables, index)) != 0 && !is_left_out(view, index)) {
            (void)tkwi_number_scope(saving, view, index);
        }
    }
    unnamed_root *roots = NULL;
    uint32_t count = 0;
    for (uint32_t index = 1; index <= view->scope_numbers.last_index; index++) {
        if (tkwi_number_of(&view->scope_numbers, index) != 0 ||
            !is_open_root(tkwi_word_load(&tkwi_scope_at(tables, index)->word)) ||
            is_left_out(view, index)) {
            continue;
        }
        if ((roots = tkwi_job_extend(job, roots, count, sizeof *roots)) == NULL) {
            return;
        }
        const uint64_t digest = tkwi_scope_digest(saving, view, index);
        roots[count++] =
            (unnamed_root){more != NULL ? tkwi_mix(digest, more(saving, index)) : digest, index};
    }
    if (count != 0) {
        number_by_digest(job, view, roots, count);
    }
}

/* ---- The rows ---- */

/* The queue's order is state, but a layer may have numbered its scopes in any. So each is given its
 * turn, by number. NULL if none waits. */
static const uint32_t *turns_of_on_ends(tkwi_job *job, const tkwi_kernel_view *view) {
    const tkwi_tables *const tables = &view->kernel->claims.tables;
    uint32_t *turns = NULL;
    uint32_t turn = 0;
    for (uint32_t index = view->kernel->first_emptied; index != 0;
         index = tkwi_scope_at(tables, index)->next_emptied) {
        if (tkwi_number_of(&view->scope_numbers, index) == 0) {
            continue;
        }
        if (turns == NULL &&
            (turns = tkwi_job_take(job, (uint64_t)view->scope_count + 1, sizeof *turns)) == NULL) {
            return NULL;
        }
        turns[tkwi_number_of(&view->scope_numbers, index)] = ++turn;
    }
    return turns;
}

static void write_scope(tkwi_saving *saving, uint32_t index, uint32_t turn, uint64_t *row) {
    const tkwi_kernel_view *const view = saving->view;
    const tkwi_tables *const tables = &view->kernel->claims.tables;
    const tkwi_scope *const scope = tkwi_scope_at(tables, index);
    const uint64_t word = tkwi_word_load(&scope->word);
    row[TKWI_SCOPES_KEY] = tkwi_table_with(&tables->scopes, word, index);
    if ((word & TKWI_HAS_ON_END) != 0) {
        const tkwi_name *const name = name_of_on_end(saving->job, view, scope);
        row[TKWI_SCOPES_OWN_ON_END] = name == NULL;
        if (name != NULL) {
            row[TKWI_SCOPES_NAME] = tkwi_name_number(saving->walk, name);
            row[TKWI_SCOPES_ARGUMENT] = tkwi_id_of(saving->job, name, scope->cells[1].arg);
        }
    }
    if (tkwi_scope_state_of(word) >= TKWI_SCOPE_EMPTIED) {
        row[TKWI_SCOPES_ENDED] = turn != 0 ? TKWI_WAITS_FOR_ON_END : TKWI_WAITS_FOR_POLICY;
        row[TKWI_SCOPES_TURN] = turn;
        return;
    }
    const tkwi_family *const family = tkwi_family_of(tables, scope);
    write_flow(scope, family, row);
    if (family != NULL && family->is_child) {
        row[TKWI_SCOPES_PARENT] = tkwi_number_of(
            &view->scope_numbers, tkwi_scope_index(tables, tkwi_word_load(&family->parent)));
    }
}

void tkwi_write_scopes(tkwi_saving *saving) {
    tkwi_kernel_view *const view = saving->view;
    const tkwi_tables *const tables = &view->kernel->claims.tables;
    tkwi_number_other_scopes(saving, view, NULL);
    const uint32_t *const turns = saving->is_export ? NULL : turns_of_on_ends(saving->job, view);
    tkwi_output *const output = tkwi_write_section(saving, &tkwi_scopes_schema, view->scope_count);
    for (uint32_t at = 0; at < view->scope_count; at++) {
        if (at + SCOPE_ROWS_AHEAD < view->scope_count) {
            tkwi_prefetch_to_read(tkwi_scope_at(tables, view->scopes[at + SCOPE_ROWS_AHEAD]));
        }
        write_scope(saving, view->scopes[at], turns != NULL ? turns[at + 1] : 0,
                    tkwi_add_row(output));
    }
    tkwi_write_table(saving, &tables->scopes);
}
