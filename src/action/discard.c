#include "action/discard.h"

/* The store's `reading` is 0, or this and the first top that is left to the owner. */
#define IS_READING (UINT64_C(1) << 32)

/* Gives what the steps own, as a list. */
static tkw_owned *mark_discarded(tkw_actions *actions, uint32_t top) {
    const tkw_owned_fns *const owning = tkw_owned_callbacks();
    tkw_owned *owned = NULL;
    for (uint32_t index = tkwi_action_first_below(actions, top); index != 0;
         index = tkwi_action_next_below(actions, top, index)) {
        owned = tkwi_action_add_owned(actions, index, owning, owned);
        tkwi_table_set_note(&actions->steps, index, top);
        publish_role(actions, index, index == top ? ROLE_DISCARDED_TOP : ROLE_DISCARDED);
    }
    return owned;
}

/* It swaps even if nobody is reading, so that the next reader sees the marks. */
static bool leave_to_reader(tkw_actions *actions, uint32_t top) {
    uint64_t reading = 0;
    do {
        step_at(actions, top)->next_discarded = (uint32_t)reading;
    } while (!tkwi_word_swap(&actions->reading, &reading, reading != 0 ? IS_READING | top : 0));
    return reading != 0;
}

/* The top goes last. */
static void free_marked(tkw_actions *actions, uint32_t top) {
    for (uint32_t index = tkwi_action_first_below(actions, top); index != 0;) {
        const uint32_t next = tkwi_action_next_below(actions, top, index);
        free_step(actions, index);
        index = next;
    }
}

void tkwi_action_discard_tree(tkw_actions *actions, uint32_t top) {
    tkw_owned *const owned = mark_discarded(actions, top);
    if (!leave_to_reader(actions, top)) {
        free_marked(actions, top);
    }
    tkwi_action_release_all(owned);
}

bool tkwi_action_discard_draft(tkw_actions *actions, tkw_action draft) {
    uint32_t index = 0;
    if (tkwi_action_claim_draft(actions, draft, &index) != TKW_OK) {
        return false;
    }
    tkwi_action_discard_tree(actions, index);
    return true;
}

static uint32_t exchange_reading(tkw_actions *actions, uint64_t reading) {
    /* Pairs with the swap in leave_to_reader. It acquires the marks, and releases the reads. */
    return (uint32_t)atomic_exchange_explicit(&actions->reading, reading, memory_order_acq_rel);
}

void tkwi_action_begin_reading(tkw_actions *actions) {
    (void)exchange_reading(actions, IS_READING);
}

void tkwi_action_end_reading(tkw_actions *actions) {
    for (uint32_t next = exchange_reading(actions, 0); next != 0;) {
        const uint32_t top = next;
        next = step_at(actions, top)->next_discarded;
        free_marked(actions, top);
    }
}
