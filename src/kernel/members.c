#include "kernel/members.h"

static void set_members(tkwi_scope *scope, uint32_t first_listed, uint32_t cells_in_use) {
    scope->members = first_listed << TKWI_CELL_COUNT_BITS | cells_in_use;
}

/* Gives how many cells are still in use. */
static uint32_t drop_stale_keys(const tkwi_kernel *kernel, tkwi_scope *scope) {
    uint32_t kept = tkwi_first_timer_cell(scope);
    for (uint32_t cell = kept; cell < kernel->scope_cells; cell++) {
        const uint64_t key = scope->cells[cell].timer;
        scope->cells[kept].timer = key;
        kept += tkwi_key_is_applied(&kernel->claims.tables, key) ? 1 : 0;
    }
    return kept;
}

void tkwi_join_scope(tkwi_kernel *kernel, tkwi_scope *scope, uint64_t key) {
    if (tkwi_join_in_line(kernel, scope, key)) {
        return;
    }
    const uint32_t first = tkwi_first_listed(scope);
    /* A scope that has a list is a large one, and looking at its cells again would seldom pay. */
    const uint32_t used = first == 0 ? drop_stale_keys(kernel, scope) : kernel->scope_cells;
    if (used < kernel->scope_cells) {
        scope->cells[used].timer = key;
        set_members(scope, 0, used + 1);
        return;
    }
    const uint32_t index = tkwi_timer_index(&kernel->claims.tables, key);
    kernel->member_links[index] = (tkwi_member_links){.next = first};
    kernel->member_links[first].previous = index;
    kernel->had_member_list = true;
    tkwi_timer_at(kernel, index)->timing |= TKWI_LISTED;
    set_members(scope, index, used);
}

void tkwi_leave_list(tkwi_kernel *kernel, uint32_t index) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    const tkwi_member_links links = kernel->member_links[index];
    tkwi_timer_at(kernel, index)->timing &= ~TKWI_LISTED;
    kernel->member_links[links.next].previous = links.previous;
    if (links.previous != 0) {
        kernel->member_links[links.previous].next = links.next;
    } else {
        tkwi_scope *const scope = tkwi_scope_by_key(tables, tkwi_scope_key_of(tables, index));
        set_members(scope, links.next, tkwi_cells_in_use(scope));
    }
}
