#include "kernel/intake.h"

#include "base/floors.h"
#include "kernel/apply.h"
#include "kernel/end.h"
#include "kernel/layer.h"
#include "kernel/order.h"
#include "kernel/parallel.h"
#include "kernel/scope.h"

/* Gives the layers' notices that come before this timer's, or with 0 all that are left. */
static void give_layer_notices(tkwi_kernel *kernel, uint32_t before) {
    for (tkwi_notice *notice;
         (notice = kernel->first_layer_notice) != NULL && notice->place < kernel->notices_before &&
         (before == 0 || notice->place < tkwi_place_of(tkwi_timer_at(kernel, before)));) {
        tkwi_notice_remove(kernel, notice);
        notice->layer->type->notify(notice->layer, notice);
    }
}

/* A callback in another kernel's pass may sync this one, so shared `items` are not free. The end of
 * the visit's list is: a visit has no more timers than those whose notices are not still to come.
 */
static uint64_t *room_for_notices(const tkwi_kernel *kernel) {
    uint64_t *room = kernel->notice_items_end;
    for (uint32_t index = kernel->first_notice; room != NULL && index != 0;
         index = tkwi_timer_at(kernel, index)->where) {
        room--;
    }
    return room != NULL ? room : kernel->items;
}

/* Those that these raise wait for the next intake. */
static void give_notices(tkwi_kernel *kernel) {
    uint64_t *const items = room_for_notices(kernel);
    uint32_t count = 0;
    for (uint32_t index = kernel->first_notice; index != 0;
         index = tkwi_timer_at(kernel, index)->where) {
        items[count++] = index;
    }
    kernel->first_notice = 0;
    kernel->notices_before = kernel->next_place;
    tkwi_sort_by_place(kernel, items, count);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t index = tkwi_item_index(items[i]);
        give_layer_notices(kernel, index);
        tkwi_give_notice(kernel, index, tkwi_word_load(&tkwi_timer_at(kernel, index)->word));
    }
    give_layer_notices(kernel, 0);
}

/* Each source is read before those whose calls may have come earlier: a close before the batches
 * and sets that it ends. */
static void apply_all(tkwi_kernel *kernel) {
    tkwi_catch_up_fully(kernel);
    tkwi_apply_queues(kernel);
}

static uint32_t take_on_ends(tkwi_kernel *kernel) {
    const uint32_t first = kernel->first_emptied;
    kernel->first_emptied = 0;
    return first;
}

void tkwi_intake(tkwi_kernel *kernel) {
    TKWI_ASSERT(kernel->busy && kernel->running == 0);
    apply_all(kernel);
    if (!kernel->has_endings) {
        return;
    }
    const uint32_t on_ends = take_on_ends(kernel);
    /* A set that was handed over before a batch closed its scope has its notice before the on_end.
     * The scopes that these late batches close wait for the next intake. */
    if (on_ends != 0) {
        tkwi_apply_queues(kernel);
    }
    give_notices(kernel);
    tkwi_give_on_ends(kernel, on_ends);
    kernel->has_endings = tkwi_endings_wait(kernel);
}

void tkwi_end_everything(tkwi_kernel *kernel) {
    const tkwi_table *const timers = &kernel->claims.tables.timers;
    kernel->busy = true;
    kernel->dying = true;
    kernel->hooked_or_dying = true;
    tkwi_sleeper_end(&kernel->sleeper);
    apply_all(kernel);
    const uint32_t touched = tkwi_table_touched(timers);
    for (uint32_t index = 1; index <= touched; index++) {
        if (tkwi_is_applied(tkwi_word_load(tkwi_table_word(timers, index)))) {
            (void)tkwi_end_timer(kernel, tkwi_table_key_at(timers, index), TKW_END_DESTROYED);
        }
    }
    tkwi_scopes_destroy_open(kernel);
    tkwi_parallel_release(kernel);
}

/* The callbacks can set nothing, but they can still give a layer work. */
static void finish_notices(tkwi_kernel *kernel) {
    do {
        give_notices(kernel);
        apply_all(kernel);
    } while (kernel->first_notice != 0 || kernel->first_layer_notice != NULL);
}

void tkwi_last_intake(tkwi_kernel *kernel) {
    finish_notices(kernel);
    while (kernel->first_layer != NULL) {
        tkwi_layer *const layer = kernel->first_layer;
        tkwi_layer_detach(kernel, layer);
        layer->type->wheel_ends(layer);
        finish_notices(kernel);
    }
    tkwi_give_on_ends(kernel, take_on_ends(kernel));
    tkwi_floors_release(&kernel->floors);
}
