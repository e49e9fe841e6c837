/* A drop takes the notices and on_ends from a tree of scopes, and then closes it. */
#include "kernel/members.h"
#include "kernel/scope.h"
#include "state/enter.h"

static void silence_timers(tkwi_kernel *kernel, const tkwi_scope *scope,
                           const tkwi_setter_types *types, tkwi_holds *holds) {
    tkwi_member_walk walk = tkwi_walk_members(kernel, scope);
    for (uint32_t index; (index = tkwi_next_member(kernel, &walk)) != 0;) {
        tkwi_record *const record = tkwi_timer_at(kernel, index);
        if (tkwi_setter_of(tkwi_word_load(&record->word)) != TKWI_BY_USER) {
            tkwi_layer *const layer = tkwi_layer_of_timer(types, record);
            if (layer == NULL) {
                continue; /* a destroyed layer waits for this notice */
            }
            layer->type->state->drop(layer, index, holds);
        } else if (record->fn == tkwi_owned_mark(kernel)) {
            tkwi_holds_note(holds, record->arg);
        }
        tkwi_change_word(&record->word, TKWI_NOTIFY, 0);
    }
}

static void silence_on_end(const tkwi_kernel *kernel, tkwi_scope *scope, tkw_fn *own_on_end,
                           tkwi_holds *holds) {
    if (tkwi_first_timer_cell(scope) == 0) {
        return;
    }
    if (scope->cells[0].on_end == tkwi_owned_mark(kernel)) {
        tkwi_holds_note(holds, scope->cells[1].arg);
    }
    /* An object keeps an on_end, which holds its room until the loop has let go of it. */
    if (kernel->policy != NULL && own_on_end != NULL) {
        scope->cells[0].on_end = own_on_end;
        return;
    }
    scope->cells[0].timer = 0;
    scope->cells[1].timer = 0;
    tkwi_change_word(&scope->word, TKWI_HAS_ON_END, 0);
}

static void silence_tree(tkwi_kernel *kernel, uint64_t root_key, tkw_fn *own_on_end,
                         tkwi_holds *holds) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    const tkwi_setter_types types = tkwi_setter_types_on(kernel);
    const uint32_t root = tkwi_scope_index(tables, root_key);
    for (uint32_t index = root; index != 0; index = tkwi_next_in_tree(tables, root, index)) {
        silence_timers(kernel, tkwi_scope_at(tables, index), &types, holds);
        silence_on_end(kernel, tkwi_scope_at(tables, index), own_on_end, holds);
    }
}

tkw_status tkwi_drop_into(const tkwi_subject *subject, tkwi_holds *ended) {
    const tkw_status status = tkwi_begin_job(subject, false, NULL, NULL).status;
    if (status != TKW_OK) {
        return status;
    }
    /* If another thread's close wins this race, its notices are given and the drop is refused. */
    tkwi_claims *const claims = &subject->kernels[0]->claims;
    if (!tkwi_scope_is_open(&claims->tables, subject->roots[0]) ||
        !tkwi_claim_close(claims, subject->roots[0])) {
        return TKW_GONE;
    }
    for (uint32_t i = 0; i < subject->count; i++) {
        if (tkwi_scope_has_members(&subject->kernels[i]->claims.tables, subject->roots[i])) {
            silence_tree(subject->kernels[i], subject->roots[i], subject->own_on_ends[i], ended);
        }
    }
    for (uint32_t i = 0; i < subject->count; i++) {
        tkwi_kernel *const kernel = subject->kernels[i];
        (void)tkwi_scope_close(kernel, subject->roots[i]);
        if (kernel->has_endings) {
            tkwi_wake_for(kernel, 0);
        }
    }
    return TKW_OK;
}

tkw_status tkwi_drop(const tkwi_subject *subject) {
    tkwi_holds ended = {.mode = TKWI_END_HOLDS};
    const tkw_status status = tkwi_drop_into(subject, &ended);
    tkwi_holds_destroy(&ended);
    return status;
}
