/* A layer's walk, for the hash, a save or an export.
 *
 * The same state must give the same rows: name other rows by their number in a section and never by
 * index, walk in an order that is itself state, and leave at 0 what no longer matters. Only keys
 * and asides may differ. A fault is noted in the job, and the walk may go on regardless.
 *
 * Other threads may be making plain calls. Those that the owner has not applied are out, so read
 * only what is the owner's, and ignore an end that another thread has claimed meanwhile. */
#ifndef TICKWHEEL_STATE_SAVING_H
#define TICKWHEEL_STATE_SAVING_H

#include "state/names.h"
#include "state/numbering.h"
#include "state/output.h"
#include "state/subject.h"

typedef struct tkwi_walk tkwi_walk;

/* What is written of one kernel. Number n is element n - 1. */
struct tkwi_kernel_view {
    tkwi_kernel *kernel;
    tkw_fn *own_on_end;
    uint64_t root;          /* of an export */
    tkw_ticks present;      /* what the timers' ticks remaining count from */
    const uint64_t *timers; /* items (sort.h) in set order, with those that wait for a notice */
    uint32_t timer_count;
    uint32_t *scopes; /* indices */
    uint32_t scope_count;
    tkwi_numbering scope_numbers;
    bool has_all_scopes;
    tkwi_saving *filter; /* the part of the layer that has a `leaves_out`, or NULL */
};

typedef struct {
    uint32_t index;
    uint32_t number;
} tkwi_numbered_timer;

typedef struct {
    const tkwi_notice *notice;
    uint32_t number;
} tkwi_numbered_notice;

/* One part: a kernel or a layer. */
struct tkwi_saving {
    tkwi_job *job;
    tkwi_layer *layer;
    bool is_export;          /* then write only what belongs to `timers` */
    tkwi_kernel_view *view;  /* of its kernel */
    tkwi_kernel_view *views; /* of all the subject's */
    /* Its own, in set order. An export has no notices, and no timer that waits for one. */
    tkwi_numbered_timer *timers;
    uint32_t timer_count;
    tkwi_numbered_notice *notices;
    uint32_t notice_count;
    void *data; /* the layer's own, for the whole walk */

    /* For src/state. */
    tkwi_walk *walk;
    uint64_t identity;
    tkwi_output *sections;
    tkwi_output *tables;
    tkwi_output *worn;
};

/* Begins a section, which ends with the layer's `write`. Several may be open. `expected` is a guess
 * at its rows. Never NULL. */
tkwi_output *tkwi_write_section(tkwi_saving *saving, const tkwi_schema *schema, uint32_t expected);

/* For each table whose keys it writes, always in the same order: keeps dead handles dead. */
void tkwi_write_table(tkwi_saving *saving, const tkwi_table *table);

/* Fills in a TKWI_FIELD_NAME and the TKWI_FIELD_ID after it, or leaves them if `fn` is 0. `whose`
 * is for the problem, as "an action's call". */
void tkwi_write_callback(tkwi_saving *saving, tkwi_name_kind kind, uintptr_t fn, void *arg,
                         uint64_t *name_and_id, const char *whose);

/* The same for a property's target: the first TKWI_NAME_TARGET, by name, that has its shape and an
 * id for it. */
void tkwi_write_target(tkwi_saving *saving, void *target, uintptr_t shape, uint64_t *name_and_id);

/* ---- Scopes have no order of their own, so they are numbered as they are first needed ---- */

/* In `number_scopes` or later. A scope's number. If it had none, its whole tree is numbered next,
 * which only `number_scopes` may bring about. */
uint32_t tkwi_number_scope(tkwi_saving *saving, tkwi_kernel_view *view, uint32_t scope_index);

/* A hash of what a tree of scopes holds, timers aside. */
uint64_t tkwi_scope_digest(tkwi_saving *saving, const tkwi_kernel_view *view, uint32_t root_index);

typedef uint64_t tkwi_digest_fn(tkwi_saving *saving, uint32_t root_index);

/* Numbers the scopes that wait for their on_end, and then the open ones that are left, in the order
 * of their digests. `more` may add to those, or is NULL. It follows `number_scopes` in any case. */
void tkwi_number_other_scopes(tkwi_saving *saving, tkwi_kernel_view *view, tkwi_digest_fn *more);

/* Fails the job for a callback that has no name. `whose` is as "a tickable". */
void tkwi_refuse_nameless(tkwi_job *job, uintptr_t fn, const char *whose);

#endif
