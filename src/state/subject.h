/* How a layer joins in, and the calls of state.h for any number of kernels.
 *
 * A layer gives its tkwi_layer_type a tkwi_state_type. Its `copy` lists its tables, which serves
 * snapshots (copier.h). Its `write` is one walk that gives rows of numbers, which serves the hash,
 * saves and exports (saving.h). Its `check` and `build` read those rows back (loading.h). */
#ifndef TICKWHEEL_STATE_SUBJECT_H
#define TICKWHEEL_STATE_SUBJECT_H

#include "kernel/layer.h"
#include "state/format.h"
#include "state/job.h"
#include "state/owned.h"

typedef struct tkwi_copier tkwi_copier;
typedef struct tkwi_saving tkwi_saving;
typedef struct tkwi_kernel_view tkwi_kernel_view;
typedef struct tkwi_loading tkwi_loading;

/* All run on the owner, and none runs the user's code. Any may be NULL. */
typedef struct tkwi_state_type {
    tkwi_part_kind kind;
    tkwi_setter setter; /* of its timers; TKWI_BY_USER if it has none */
    /* Whose timer this is, among the layers of this type. NULL if that one is gone. */
    tkwi_layer *(*layer_of)(const tkwi_record *record);
    /* A load finds the layer with the same kind and id, and among such by order of creation. */
    uint64_t (*id)(const tkwi_layer *layer);
    /* Whether one of its callbacks is running. */
    bool (*is_busy)(const tkwi_layer *layer);
    void (*copy)(tkwi_layer *layer, tkwi_copier *copier);
    /* Notes each tkw_owned that it has. */
    void (*list_owned)(tkwi_layer *layer, tkwi_holds *holds);
    /* For the loop, whose objects have a scope in every kernel. In a cut, applies the rest of each
     * close of which one kernel has applied a part. */
    void (*complete_closes)(tkwi_layer *layer);
    /* Likewise. Whether a walk should pass over a scope and its descendants, which have no timers,
     * because the owner has only a part of its open. */
    bool (*leaves_out)(tkwi_saving *saving, const tkwi_kernel_view *view, uint32_t scope_index);
    /* For the loop, which alone knows when its timers are due. Fails the job. */
    void (*refuse_nameless)(const tkwi_saving *saving, const tkwi_record *record);
    /* Comes after the timers are written, and before the scopes: see tkwi_number_scope. */
    void (*number_scopes)(tkwi_saving *saving);
    void (*write)(tkwi_saving *saving);
    /* Changes nothing. Once it has passed, `build` cannot fail. */
    void (*check)(tkwi_loading *loading);
    void (*build)(tkwi_loading *loading);
    /* Frees what a live timer stands for, silently. The kernel then frees the timer. */
    void (*drop)(tkwi_layer *layer, uint32_t timer_index, tkwi_holds *holds);
} tkwi_state_type;

#define TKWI_MOST_KERNELS 5

/* What one call covers: a wheel, or a loop's kernels with its own first. */
typedef struct {
    uint32_t count;
    tkwi_kernel *kernels[TKWI_MOST_KERNELS];
    /* An on_end that is the loop's own. It needs no name, and the loop gives it its argument. */
    tkw_fn *own_on_ends[TKWI_MOST_KERNELS];
    /* For an export or a drop: a scope's key on each kernel. Any but the first may be 0. */
    uint64_t roots[TKWI_MOST_KERNELS];
} tkwi_subject;

/* Each answers as its public namesake does. The caller has made sure that it is the owner; these
 * check the rest, and catch up. */
tkw_snapshot *tkwi_snapshot_create(const tkwi_subject *subject);
tkw_status tkwi_hash(const tkwi_subject *subject, const tkw_names *names, uint64_t *hash,
                     tkw_problem *problem);
tkw_status tkwi_save(const tkwi_subject *subject, const tkw_names *names, tkw_write_fn *write,
                     void *arg, tkw_problem *problem);
tkw_status tkwi_export(const tkwi_subject *subject, const tkw_names *names, tkw_write_fn *write,
                       void *arg, tkw_problem *problem);
tkw_status tkwi_load(const tkwi_subject *subject, const tkw_names *names, const void *bytes,
                     size_t size, tkw_problem *problem);
tkw_status tkwi_import(const tkwi_subject *subject, const tkw_names *names, const void *bytes,
                       size_t size, tkw_arrivals **arrivals, tkw_problem *problem);
tkw_status tkwi_drop(const tkwi_subject *subject);

/* A drop that runs none of the user's code: the caller destroys what is in `ended`. */
tkw_status tkwi_drop_into(const tkwi_subject *subject, tkwi_holds *ended);

/* Gives the status, and says in `problem` what it means: for a failed check of the owner. */
tkw_status tkwi_refuse_state_call(tkw_status status, tkw_problem *problem);

/* What a handle in the arrivals is of. */
typedef enum {
    TKWI_ARRIVED_TIMER,
    TKWI_ARRIVED_SCOPE,
    TKWI_ARRIVED_LOOP_TIMER,
    TKWI_ARRIVED_OBJECT,
    TKWI_ARRIVED_TICKABLE,
    TKWI_ARRIVED_ACTION,
    TKWI_ARRIVED_LENS
} tkwi_arrival_kind;

/* The new handle, or 0. */
uint64_t tkwi_arrived(const tkw_arrivals *arrivals, tkwi_arrival_kind kind, uint64_t old);

#endif
