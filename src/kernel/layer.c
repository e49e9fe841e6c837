#include "kernel/layer.h"

#include "base/floors.h"
#include "kernel/call.h"
#include "kernel/inbox.h"
#include "kernel/order.h"

void tkwi_layer_attach(tkwi_kernel *kernel, tkwi_layer *layer, const tkwi_layer_type *type) {
    layer->type = type;
    layer->attachment.layer = layer;
    /* It gives a sleeping owner nothing to do, so it wakes none. */
    tkwi_queue_push(&kernel->plain_calls, &layer->attachment.node);
}

void tkwi_layer_apply(tkwi_kernel *kernel, tkwi_post *post) {
    tkwi_layer *const layer = post->layer;
    if (post != &layer->attachment) {
        layer->type->apply(layer, post);
        return;
    }
    layer->serial = ++kernel->last_layer_serial;
    layer->floors = NULL;
    layer->next = NULL;
    layer->previous = kernel->last_layer;
    *(layer->previous != NULL ? &layer->previous->next : &kernel->first_layer) = layer;
    kernel->last_layer = layer;
}

void tkwi_layer_detach(tkwi_kernel *kernel, tkwi_layer *layer) {
    *(layer->previous != NULL ? &layer->previous->next : &kernel->first_layer) = layer->next;
    *(layer->next != NULL ? &layer->next->previous : &kernel->last_layer) = layer->previous;
    layer->serial = 0;
    tkwi_floors_release(&layer->floors);
}

void tkwi_notice_queue(tkwi_kernel *kernel, tkwi_layer *layer, tkwi_notice *notice) {
    const uint64_t place = tkwi_take_place(kernel);
    *notice = (tkwi_notice){.previous = kernel->last_layer_notice, .layer = layer, .place = place};
    *(notice->previous != NULL ? &notice->previous->next : &kernel->first_layer_notice) = notice;
    kernel->last_layer_notice = notice;
    kernel->has_endings = true;
}

void tkwi_notice_remove(tkwi_kernel *kernel, tkwi_notice *notice) {
    *(notice->previous != NULL ? &notice->previous->next : &kernel->first_layer_notice) =
        notice->next;
    *(notice->next != NULL ? &notice->next->previous : &kernel->last_layer_notice) =
        notice->previous;
}

void tkwi_call_from_notice(tkwi_kernel *kernel, uint32_t index) {
    TKWI_ASSERT(kernel->busy && kernel->running == 0);
    tkwi_record *const record = tkwi_timer_at(kernel, index);
    tkw_call call = tkwi_blank_call(kernel);
    tkwi_schedule_remove(&kernel->schedule, record);
    tkwi_set_overshoot(kernel, index, TKWI_FULL_PACE, 0);
    record->where = TKWI_IN_PASS;
    kernel->calling_from_notice = true;
    (void)tkwi_call_timer(kernel, index, &call, false);
    kernel->calling_from_notice = false;
    tkwi_clear_gate(&kernel->claims);
}
