/* A load or an import, as the files of src/state share it. */
#ifndef TICKWHEEL_STATE_LOADER_H
#define TICKWHEEL_STATE_LOADER_H

#include "state/ages.h"
#include "state/enter.h"
#include "state/loading.h"

/* What tkwi_read_rows has been asked for. */
typedef struct tkwi_rows_request {
    struct tkwi_rows_request *next;
    tkwi_rows_wanted wanted;
    tkwi_floors **floors;
    uint64_t *keys;
    tkwi_column saved_keys;
    uint64_t salt;
    /* For a load. */
    uint64_t floor;
    uint32_t highest_index;
    uint32_t without_key;
    uint32_t worn;
    uint32_t worn_before; /* its first row in the worn rows, less one */
    tkwi_column worn_floors;
} tkwi_rows_request;

struct tkwi_loader {
    tkwi_job job;
    const tkwi_subject *subject;
    bool is_import;
    tkwi_file file;
    const tkwi_name **names; /* by number; NULL for one that the table lacks */
    tkwi_kernel_input views[TKWI_MOST_KERNELS];
    tkwi_loading *parts; /* the kernels', and then the layers' as listed */
    uint32_t part_count;
    tkwi_rows_request *requests;
};

/* loading.c. False, as a newer format, if the part has a section that nobody has read. */
bool tkwi_check_all_read(tkwi_loader *loader, uint32_t part);

/* Likewise for the parts and the names, and their fields. */
bool tkwi_check_files_own(tkwi_loader *loader);

void *tkwi_ask_for_arg(tkwi_job *job, const tkwi_name *name, uint64_t id);
void tkwi_refuse_name(tkwi_loader *loader, uint64_t number);

/* A name's entry, or NULL and the job has failed. */
TKWI_INLINE const tkwi_name *tkwi_loaded_name(tkwi_loader *loader, tkwi_name_kind kind,
                                              uint64_t number) {
    const tkwi_name *const name = loader->names[number];
    if (TKWI_UNLIKELY(name == NULL || name->kind != kind)) {
        tkwi_refuse_name(loader, number);
        return NULL;
    }
    return name;
}

TKWI_INLINE void *tkwi_arg_of(tkwi_job *job, const tkwi_name *name, uint64_t id) {
    return name->from_id == NULL && (uintptr_t)id == id ? (void *)(uintptr_t)id
                                                        : tkwi_ask_for_arg(job, name, id);
}

/* load_rows.c. These two are the last that can fail, and change nothing if they do. */
bool tkwi_prepare_rows(tkwi_loader *loader);
bool tkwi_take_new_rows(tkwi_loader *loader);

/* For a load, once the tables are cleared. */
void tkwi_take_saved_rows(const tkwi_loader *loader);

/* check_kernel.c */
void tkwi_check_kernel(tkwi_loading *loading);
void tkwi_check_claims(const tkwi_loading *loading);

/* build_kernel.c. The second follows the layers' builds. */
void tkwi_build_kernel(const tkwi_loading *loading);
void tkwi_queue_loaded_notices(const tkwi_loading *loading);

/* arrivals.c. Room for them, or NULL and the job has failed; and their handles, once the rows are
 * taken. */
tkw_arrivals *tkwi_arrivals_create(tkwi_loader *loader);
void tkwi_arrivals_fill(tkw_arrivals *arrivals, const tkwi_loader *loader);

#endif
