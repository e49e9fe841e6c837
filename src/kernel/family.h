/* The owner passes a scope's pause and rate on to its timers and its descendants. */
#ifndef TICKWHEEL_KERNEL_FAMILY_H
#define TICKWHEEL_KERNEL_FAMILY_H

#include "kernel/kernel.h"

static inline tkwi_links tkwi_sibling_links(const tkwi_tables *tables) {
    return tkwi_links_at(tables->families.rows, sizeof(tkwi_family),
                         offsetof(tkwi_family, siblings));
}

/* How a scope's time passes. */
typedef struct {
    tkwi_pace pace;
    bool held;
} tkwi_flow;

/* From its own rate and pauses, and its parent's flow. `parent` may be NULL. */
static inline tkwi_flow tkwi_flow_under(const tkwi_family *parent, const tkwi_family *family) {
    const tkwi_pace pace =
        tkwi_pace_times(parent != NULL ? tkwi_family_pace(parent) : TKWI_FULL_PACE, family->rate);
    return (tkwi_flow){pace,
                       family->pauses != 0 || pace.speed == 0 || (parent != NULL && parent->held)};
}

/* It leaves the scope's timers as they are. */
static inline void tkwi_family_set_flow(tkwi_kernel *kernel, tkwi_family *family, tkwi_flow flow) {
    const tkwi_pace pace = flow.pace;
    family->speed = pace.speed;
    family->unit_factor = (uint32_t)(pace.unit / TKWI_PARTS);
    family->held = flow.held;
    kernel->most_rate = tkwi_max(kernel->most_rate, (pace.speed + pace.unit - 1) / pace.unit);
}

/* The family of a linked child's parent, or else NULL. */
tkwi_family *tkwi_parent_family(const tkwi_tables *tables, const tkwi_family *family);

/* Any thread. A row for a scope with no pause, no relatives and rate 1; 0 if there is none. */
uint32_t tkwi_family_take(tkwi_kernel *kernel);

/* An open scope's family, which it is given if it has none. NULL if there is no room. */
tkwi_family *tkwi_family_for(tkwi_kernel *kernel, uint64_t scope_key);

/* Puts a scope that was opened with a family among its parent's children, or closes it if the
 * parent has ended. */
void tkwi_family_link(tkwi_kernel *kernel, uint32_t family_index);

/* Before a close: children whose batches are not applied yet have joined in the order of the
 * threads. This puts them last, by key, as those batches would have. */
void tkwi_family_order_children(const tkwi_kernel *kernel, tkwi_family *family);

/* A scope's pause, resume, change of rate, or move to the end of its siblings. It answers as the
 * public calls do. */
tkw_status tkwi_scope_change(tkwi_kernel *kernel, const tkwi_command *command);

/* A rate as a command's ticks. */
static inline tkw_ticks tkwi_pack_rate(tkw_rate rate) {
    return (uint64_t)rate.numerator << 32 | rate.denominator;
}

#endif
