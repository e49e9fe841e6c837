/* A layer's part of a load or an import.
 *
 *   check   the layer reads its sections, checks every rule that its code relies on, looks its
 *           callbacks up, and asks for rows. Nothing changes. The input may be forged.
 *   then    for a load, every layer's `copy` clears it. The rows are taken, and the kernels' timers
 *           and scopes are built.
 *   build   the layer fills its rows in and publishes their words.
 *
 * Go on after any fault that leaves `job->stopped` false, since bad data outranks it. Once the job
 * has stopped, sections are empty. A load calls a layer that the save lacks too, with no rows. */
#ifndef TICKWHEEL_STATE_LOADING_H
#define TICKWHEEL_STATE_LOADING_H

#include "state/names.h"
#include "state/reader.h"
#include "state/schemas.h"
#include "state/subject.h"

/* A section, with the fields in the order of the schema. */
typedef struct {
    uint32_t rows;
    const unsigned char *tail;
    const tkwi_column *columns;
} tkwi_input;

TKWI_INLINE uint64_t tkwi_get(const tkwi_input *input, uint32_t row, size_t field) {
    TKWI_ASSERT(row - 1 < input->rows);
    return tkwi_cell(&input->columns[field], row);
}

static inline tkwi_text tkwi_get_bytes(const tkwi_input *input, uint32_t row, size_t field) {
    return tkwi_cell_bytes(&input->columns[field], input->tail, row);
}

typedef struct {
    uintptr_t fn;
    void *arg;
} tkwi_callback;

/* What is read of one kernel. schemas.h has the fields. The arrays are by number. */
typedef struct {
    tkwi_kernel *kernel;
    tkw_fn *own_on_end;
    tkwi_input timers;
    tkwi_input scopes;
    tkwi_input notices;
    const uint64_t *timer_keys; /* from `build` on */
    const uint64_t *scope_keys;
    tkw_ticks present; /* what the timers' ticks remaining count from */

    /* For src/state. */
    tkwi_input wheel;
    void **timer_args;
    tkwi_callback *on_ends;
    const uint64_t *family_keys;
    bool *has_family;
    uint32_t *on_end_queue; /* scopes by their turn */
    bool *claimed_timers;
    tkwi_layer **notice_layers;
    tkwi_notice **bound_notices;
} tkwi_kernel_input;

typedef struct tkwi_loader tkwi_loader;

/* One part: a kernel or a layer. */
struct tkwi_loading {
    tkwi_job *job;
    tkwi_layer *layer;
    bool is_import;
    tkwi_kernel_input *view;  /* of its kernel */
    tkwi_kernel_input *views; /* of all the subject's */
    void *data;               /* the layer's own, from `check` to `build` */

    /* For src/state. */
    tkwi_loader *loader;
    uint32_t part; /* in the file, or 0 */
    uint32_t tables_read;
    uint32_t worn_read;
    tkwi_input tables;
    tkwi_input worn;
};

/* ---- In `check` ---- */

/* Every value is within its field's `most`, and every name, timer and scope is 0 or exists. A
 * section or field that the file has and nobody reads makes it a newer format. */
tkwi_input tkwi_read_section(tkwi_loading *loading, const tkwi_schema *schema);

/* Looks up a TKWI_FIELD_NAME and the TKWI_FIELD_ID after it. All zero if the name is 0, or on a
 * fault. A target's `fn` is its shape. */
tkwi_callback tkwi_read_callback(tkwi_loading *loading, tkwi_name_kind kind,
                                 const tkwi_input *input, uint32_t row, size_t name_field);

typedef struct {
    tkwi_table *table;
    uint32_t count;
    const char *capacity; /* its name in the config, for the problem */
    /* Only if the table was written with tkwi_write_table, and in that order: a section of `count`
     * rows, and its TKWI_FIELD_KEY. A row whose key is 0 gets any. */
    const tkwi_input *input;
    size_t key_field;
    tkwi_arrival_kind arrives_as;
    tkwi_pool *pool; /* and its owner's cache; NULL for a linked table */
    tkwi_index_cache *cache;
} tkwi_rows_wanted;

/* Asks for rows. From `build` on, the result has their keys by number, with 0 at 0: the saved ones
 * in a load, and new ones in an import. Each row's state is 1 or 0, and the rest is left over. */
const uint64_t *tkwi_read_rows(tkwi_loading *loading, const tkwi_rows_wanted *wanted);

/* Each of the layers' timers and notices must be claimed once. False, as bad data, for one that is
 * 0, another kind's or claimed already. */
bool tkwi_claim_timer(tkwi_loading *loading, uint64_t number);
bool tkwi_claim_notice(tkwi_loading *loading, uint64_t number);

/* ---- In `build` ---- */

/* Gives a claimed timer its callback, and gives its key. */
uint64_t tkwi_bind_timer(const tkwi_loading *loading, uint32_t number, tkw_fn *fn, void *arg);

/* The notice is queued, at its place, once every layer is built. */
void tkwi_bind_notice(const tkwi_loading *loading, uint32_t number, tkwi_notice *notice);

#endif
