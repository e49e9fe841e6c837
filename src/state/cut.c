#include "state/cut.h"

#include "kernel/scope.h"
#include "state/enter.h"

/* The marks would not do: a closer may have stopped before its own. */
static void empty_all_closed(tkwi_kernel *kernel) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    const uint32_t touched = tkwi_table_touched(&tables->scopes);
    for (uint32_t index = 1; index <= touched && tkwi_tables_are_closing(tables); index++) {
        tkwi_scope_empty(kernel, index);
    }
}

static void empty_closed_in_tree(tkwi_kernel *kernel, uint64_t root_key) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    tkwi_scope_empty(kernel, tkwi_scope_index(tables, tkwi_nearest_closed(tables, root_key)));
    if (!tkwi_scope_has_members(tables, root_key)) {
        return;
    }
    /* One that is emptied leaves the tree, and then another follows the last that was kept. */
    const uint32_t root = tkwi_scope_index(tables, root_key);
    for (uint32_t kept = root, index; (index = tkwi_next_in_tree(tables, root, kept)) != 0;) {
        const uint64_t key = tkwi_table_key_at(&tables->scopes, index);
        tkwi_scope_empty(kernel, index);
        kept = tkwi_scope_has_members(tables, key) ? index : kept;
    }
}

void tkwi_begin_cut(tkwi_cut *cut, const tkwi_subject *subject, bool is_export) {
    *cut = (tkwi_cut){.subject = subject};
    /* This links all of an object's scopes, if a call on any of them has been applied. */
    for (uint32_t i = 0; i < subject->count; i++) {
        subject->kernels[i]->backlog = &cut->backlogs[i];
        tkwi_catch_up(subject->kernels[i]);
    }
    for (uint32_t i = 0; i < subject->count; i++) {
        tkwi_kernel *const kernel = subject->kernels[i];
        if (!is_export) {
            empty_all_closed(kernel);
        } else if (tkwi_closes_are_pending(&kernel->claims)) {
            empty_closed_in_tree(kernel, subject->roots[i]);
        }
    }
    for (tkwi_layer *layer = subject->kernels[0]->first_layer; layer != NULL; layer = layer->next) {
        if (layer->type->state->complete_closes != NULL) {
            layer->type->state->complete_closes(layer);
        }
    }
}

/* A loop's own kernel comes last, since its calls catch the wheels up. */
void tkwi_end_cut(const tkwi_cut *cut) {
    for (uint32_t i = cut->subject->count; i-- > 0;) {
        cut->subject->kernels[i]->backlog = NULL;
        if (cut->backlogs[i].oldest != NULL) {
            tkwi_apply_list(cut->subject->kernels[i], cut->backlogs[i].oldest);
        }
    }
}
