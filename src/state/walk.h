/* The one walk behind a hash, a save and an export, as the files of src/state share it. */
#ifndef TICKWHEEL_STATE_WALK_H
#define TICKWHEEL_STATE_WALK_H

#include "state/enter.h"
#include "state/saving.h"
#include "state/schemas.h"

struct tkwi_walk {
    tkwi_job job;
    const tkwi_subject *subject;
    bool hashing;
    tkwi_kernel_view views[TKWI_MOST_KERNELS];
    tkwi_layer_list layers;
    tkwi_saving *parts;     /* the file's own, the kernels', and then the layers' as listed */
    uint32_t *name_numbers; /* by a name's index */
    tkwi_output *names;
    tkwi_output spare_section; /* for when there is no memory */
    uint64_t spare_row[TKWI_MOST_FIELDS];
};

uint32_t tkwi_number_new_name(tkwi_walk *walk, const tkwi_name *name);

/* Names are numbered as they are first used. */
TKWI_INLINE uint32_t tkwi_name_number(tkwi_walk *walk, const tkwi_name *name) {
    const uint32_t number = walk->name_numbers[name->index];
    return TKWI_LIKELY(number != 0) ? number : tkwi_number_new_name(walk, name);
}

uint64_t tkwi_ask_for_id(tkwi_job *job, const tkwi_name *name, void *arg);

/* The job fails if the name refuses it. */
TKWI_INLINE uint64_t tkwi_id_of(tkwi_job *job, const tkwi_name *name, void *arg) {
    return name->to_id == NULL ? (uintptr_t)arg : tkwi_ask_for_id(job, name, arg);
}

/* The name of a callback that is not 0. NULL, and the job has failed, if it has none. */
const tkwi_name *tkwi_name_for(tkwi_job *job, tkwi_name_kind kind, uintptr_t fn, const char *whose);

/* write_timers.c. It also writes the kernel's time and notices, and tells the layers of theirs. */
void tkwi_write_timers(tkwi_saving *saving);

/* write_scopes.c */
void tkwi_number_tree(tkwi_job *job, tkwi_kernel_view *view, uint32_t root_index);
void tkwi_write_scopes(tkwi_saving *saving);

#endif
