/* A scope's ancestors, as any thread may read them. */
#include "kernel/tables.h"

/* The row and its family may be another scope's by now, so the word is read again afterwards. */
uint64_t tkwi_parent_of(const tkwi_tables *tables, uint64_t scope_key) {
    const tkwi_scope *const scope = tkwi_scope_by_key(tables, scope_key);
    const uint64_t word = tkwi_word_load(&scope->word);
    /* Acquires from tkwi_set_pauses: whoever reads a newer number then reads a newer word. */
    const uint32_t family = atomic_load_explicit(&scope->pauses, memory_order_acquire);
    if (!tkwi_table_matches(&tables->scopes, word, scope_key) || (word & TKWI_HAS_PARENT) == 0 ||
        family > tables->families.last_index) {
        return 0;
    }
    const uint64_t parent = tkwi_word_load(&tkwi_family_at(tables, family)->parent);
    return tkwi_table_matches(&tables->scopes, tkwi_word_load(&scope->word), scope_key) ? parent
                                                                                        : 0;
}

bool tkwi_scope_is_within(const tkwi_tables *tables, uint64_t scope_key, uint64_t ancestor_key) {
    while (scope_key != 0 && scope_key != ancestor_key) {
        scope_key = tkwi_parent_of(tables, scope_key);
    }
    return scope_key != 0;
}

uint64_t tkwi_nearest_closed(const tkwi_tables *tables, uint64_t scope_key) {
    while (scope_key != 0 && !tkwi_scope_word_is(tables, tkwi_scope_word(tables, scope_key),
                                                 scope_key, TKWI_SCOPE_CLOSED)) {
        scope_key = tkwi_parent_of(tables, scope_key);
    }
    return scope_key;
}

bool tkwi_lineage_is_open(const tkwi_tables *tables, uint64_t scope_key) {
    do {
        /* While no close is pending, the owner has closed every child that it knows of. */
        const uint64_t doubts = tkwi_tables_are_closing(tables) ? TKWI_HAS_PARENT : TKWI_UNLINKED;
        const uint64_t word = tkwi_scope_word(tables, scope_key);
        if (!tkwi_scope_word_is(tables, word, scope_key, TKWI_SCOPE_OPEN)) {
            return false;
        }
        if ((word & TKWI_HAS_PARENT) == 0 || (word & doubts) == 0) {
            return true;
        }
        scope_key = tkwi_parent_of(tables, scope_key);
    } while (scope_key != 0);
    return false;
}
