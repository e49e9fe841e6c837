/* Which timers a scope has.
 *
 * A scope's own cache line holds the keys of its first few. Joining touches only that line, and
 * leaving touches nothing: the key goes stale, and a full line is cleared of those. The rest go in
 * a list through a side table, which they leave at once, so that memory follows the live timers. */
#ifndef TICKWHEEL_KERNEL_MEMBERS_H
#define TICKWHEEL_KERNEL_MEMBERS_H

#include "kernel/kernel.h"

#define TKWI_CELL_COUNT_BITS 3

static inline uint32_t tkwi_cells_in_use(const tkwi_scope *scope) {
    return scope->members % (1u << TKWI_CELL_COUNT_BITS);
}

static inline uint32_t tkwi_first_listed(const tkwi_scope *scope) {
    return scope->members >> TKWI_CELL_COUNT_BITS;
}

/* Relaxed: the owner has acquired the open scope, and this flag never changes. */
static inline uint32_t tkwi_first_timer_cell(const tkwi_scope *scope) {
    return (atomic_load_explicit(&scope->word, memory_order_relaxed) & TKWI_HAS_ON_END) != 0
               ? TKWI_ON_END_CELLS
               : 0;
}

void tkwi_join_scope(tkwi_kernel *kernel, tkwi_scope *scope, uint64_t key);
void tkwi_leave_list(tkwi_kernel *kernel, uint32_t index);

/* False, and no change, if the scope's line is full. */
TKWI_INLINE bool tkwi_join_in_line(const tkwi_kernel *kernel, tkwi_scope *scope, uint64_t key) {
    const uint32_t used = tkwi_cells_in_use(scope);
    if (TKWI_UNLIKELY(used >= kernel->scope_cells)) {
        return false;
    }
    scope->members++;
    scope->cells[used].timer = key;
    return true;
}

/* For any applied timer that ends. */
TKWI_INLINE void tkwi_leave_scope(tkwi_kernel *kernel, const tkwi_record *record, uint32_t index) {
    if (TKWI_UNLIKELY((record->timing & TKWI_LISTED) != 0)) {
        tkwi_leave_list(kernel, index);
    }
}

TKWI_INLINE void tkwi_prefetch_members(const tkwi_kernel *kernel, const tkwi_scope *scope) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    for (uint32_t cell = tkwi_first_timer_cell(scope); cell < tkwi_cells_in_use(scope); cell++) {
        tkwi_prefetch_record(
            tkwi_record_at(tables, tkwi_timer_index(tables, scope->cells[cell].timer)));
    }
}

/* A walk over a scope's applied timers, in no order. The one that it last gave may end. */
typedef struct {
    const tkwi_scope_cell *cell;
    const tkwi_scope_cell *end;
    uint32_t listed;
} tkwi_member_walk;

TKWI_INLINE tkwi_member_walk tkwi_walk_members(const tkwi_kernel *kernel, const tkwi_scope *scope) {
    if (tkwi_outgrows_cache(kernel)) {
        tkwi_prefetch_members(kernel, scope);
    }
    return (tkwi_member_walk){scope->cells + tkwi_first_timer_cell(scope),
                              scope->cells + tkwi_cells_in_use(scope), tkwi_first_listed(scope)};
}

TKWI_INLINE bool tkwi_key_is_applied(const tkwi_tables *tables, uint64_t key) {
    const uint64_t word =
        tkwi_word_load(&tkwi_record_at(tables, tkwi_timer_index(tables, key))->word);
    return ((word ^ key) & tables->timers.generation_mask) == 0 && tkwi_is_applied(word);
}

/* An index, or 0 at the end. */
TKWI_INLINE uint32_t tkwi_next_member(const tkwi_kernel *kernel, tkwi_member_walk *walk) {
    while (walk->cell != walk->end) {
        const uint64_t key = walk->cell++->timer;
        if (tkwi_key_is_applied(&kernel->claims.tables, key)) {
            return tkwi_timer_index(&kernel->claims.tables, key);
        }
    }
    const uint32_t index = walk->listed;
    if (index != 0) {
        walk->listed = kernel->member_links[index].next;
        tkwi_prefetch_record(tkwi_timer_at(kernel, walk->listed));
        tkwi_prefetch(&kernel->member_links[walk->listed]);
    }
    return index;
}

#endif
