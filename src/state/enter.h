/* What comes before and after every call on a subject. */
#ifndef TICKWHEEL_STATE_ENTER_H
#define TICKWHEEL_STATE_ENTER_H

#include "state/names.h"
#include "state/subject.h"

tkwi_allocator tkwi_subject_allocator(const tkwi_subject *subject);

static inline tkwi_content tkwi_content_of(const tkwi_subject *subject, bool is_export) {
    return subject->count > 1 ? is_export ? TKWI_OBJECT_EXPORT : TKWI_LOOP_SAVE
           : is_export        ? TKWI_SCOPE_EXPORT
                              : TKWI_WHEEL_SAVE;
}

/* Starts a job, which has failed if the subject is busy or has a layer that cannot be saved.
 * Otherwise the calls that have returned on other threads are applied. For an export, an import or
 * a drop `whole` is false. */
tkwi_job tkwi_begin_job(const tkwi_subject *subject, bool whole, const tkw_names *names,
                        tkw_problem *problem);

/* While the user's `to_id`, `from_id` or `write` may run. */
void tkwi_set_busy(const tkwi_subject *subject, bool busy);

/* Shows other threads the new state, and wakes an owner that has begun to sleep. */
void tkwi_show_change(const tkwi_subject *subject);

/* Notes every tkw_owned of the kernels and their layers. */
void tkwi_list_owned(const tkwi_subject *subject, tkwi_holds *holds);

/* The callback that marks a tkw_owned among a kernel's timers and scopes. */
tkw_fn *tkwi_owned_mark(const tkwi_kernel *kernel);

/* The type of each setter's layers on a kernel, or NULL. */
typedef struct {
    const tkwi_state_type *of[TKWI_BY_LENS + 1];
} tkwi_setter_types;

tkwi_setter_types tkwi_setter_types_on(const tkwi_kernel *kernel);

/* Whose a layer's timer is. NULL if that layer has been destroyed. */
tkwi_layer *tkwi_layer_of_timer(const tkwi_setter_types *types, const tkwi_record *record);

/* What a load knows a layer by. */
typedef struct {
    uint64_t kernel;
    uint64_t kind;
    uint64_t id;
    uint64_t rank;
    tkwi_layer *layer;
} tkwi_layer_entry;

typedef struct {
    tkwi_layer_entry *entries; /* in the order of those four */
    uint32_t count;
} tkwi_layer_list;

/* Empty if there is no memory. */
tkwi_layer_list tkwi_list_layers(tkwi_job *job, const tkwi_subject *subject);

/* The entry with those four, or NULL. */
const tkwi_layer_entry *tkwi_match_layer(const tkwi_layer_list *list, const tkwi_layer_entry *like);

/* The entry of an attached layer. */
const tkwi_layer_entry *tkwi_entry_of_layer(const tkwi_layer_list *list, uint32_t kernel,
                                            tkwi_layer *layer);

static inline tkwi_name_kind tkwi_kernels_name_kind(const tkwi_kernel *kernel) {
    return kernel->policy != NULL ? TKWI_NAME_LOOP : TKWI_NAME_TIMER;
}

/* Whether it is open, or closed and not yet emptied. */
static inline bool tkwi_scope_has_members(const tkwi_tables *tables, uint64_t scope_key) {
    const tkwi_scope_state state =
        tkwi_scope_state_of(tkwi_table_state(&tables->scopes, scope_key));
    return state == TKWI_SCOPE_OPEN || state == TKWI_SCOPE_CLOSED;
}

/* The scope after this one in a tree, parents first, or 0 at its end. */
uint32_t tkwi_next_in_tree(const tkwi_tables *tables, uint32_t root_index, uint32_t scope_index);

#endif
