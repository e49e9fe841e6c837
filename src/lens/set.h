/* The state of a lens set.
 *
 * A lens's state is its table word, so any thread can end it, and exactly one does. Other threads
 * and batches tell the owner with posts that lie in the set's own rows. Only the owner keeps the
 * order and runs callbacks. */
#ifndef TICKWHEEL_LENS_SET_H
#define TICKWHEEL_LENS_SET_H

#include "base/list.h"
#include "kernel/inbox.h"
#include "kernel/layer.h"

#include <string.h>
#include <tickwheel/lens.h>

enum {
    TKWI_LENS_UNCOUNTED = 1, /* being acquired, or in a batch */
    TKWI_LENS_LIVE,
    TKWI_LENS_ENDED /* plus its tkw_lens_change */
};

/* In place of a tkw_lens_change: the lens has gone with tkw_scope_drop, and nobody is told. */
#define TKWI_LENS_DROPPED ((tkw_lens_change)(TKW_LENS_DESTROYED + 1))

/* A call in a batch is a post until the batch is applied, and then waits as a notice. */
typedef union {
    tkwi_post post;
    tkwi_notice notice;
} tkwi_lens_call;

/* The payload follows it. */
typedef struct {
    alignas(TKWI_MAX_ALIGNMENT) _Atomic(uint64_t) word;
    /* The rest is the acquirer's at first, and then the owner's, but for the finisher's post. */
    union {
        tkwi_lens_call acquire;
        uint64_t rank; /* once it is in the order, so that an export need not walk that */
    };
    tkwi_post finish;
    uint64_t timer; /* a key, or 0: only ticks and scopes need one */
    tkw_lens_fn *on_finish;
    void *arg;
    tkwi_link link;
    tkwi_list callbacks;
    uint32_t next_report[2]; /* after its acquire's, and after its end's; 0 until that is listed */
    uint32_t users; /* of the row: the lens, its timer, its batch, and callbacks in progress */
    bool is_batched;
    bool acquire_is_told;
    bool end_is_due;
    bool end_is_told;
} tkwi_lens;

/* One of `max_callbacks`: an on-finish callback, or a finish in a batch. */
typedef struct {
    alignas(8) _Atomic(uint64_t) word;
    union {
        struct {
            tkw_lens_fn *fn;
            void *arg;
            tkwi_link link;
        };
        struct {
            tkwi_lens_call finish;
            uint64_t lens_key;
        };
    };
} tkwi_lens_callback;

/* A visit in progress, with the stretch of the order that it has yet to see. */
typedef struct tkwi_lens_visit {
    struct tkwi_lens_visit *outer;
    uint32_t next; /* 0 when it is done */
    uint32_t last;
} tkwi_lens_visit;

struct tkw_lens_set {
    tkwi_layer layer; /* first, so that its address is the set's */
    tkwi_kernel *kernel;
    tkw_wheel *wheel; /* NULL once it has ended; then only the kernel's own calls use `kernel` */
    tkw_lens_fn *on_change;
    void *arg;
    uint64_t id;
    uint32_t payload_size;
    uint8_t group;
    bool is_embedded;
    bool is_closed;
    bool is_reporting; /* the owner's */
    tkwi_table lenses;
    tkwi_table callbacks;
    _Atomic(uint32_t) live;
    _Atomic(uint32_t) references; /* the user, each timer, and each call in a batch */

    /* The owner's alone. */
    tkwi_list order;
    /* Other threads' plain calls, in a ring. A report is twice the index, plus 1 for an end. */
    uint32_t last_report;
    uint32_t report_count;
    uint32_t callback_depth;
    uint32_t notice_rounds; /* one for each report that asked for it; 0: it is not queued */
    tkwi_notice notice;     /* gives the reports, unless one of the owner's calls comes first */
    tkwi_lens_visit *visits;
    tkwi_block block;
};

static inline tkwi_lens *tkwi_lens_at(const tkw_lens_set *set, uint32_t index) {
    return tkwi_table_row(&set->lenses, index);
}

static inline void *tkwi_lens_payload(const tkw_lens_set *set, uint32_t index) {
    return set->payload_size == 0 ? NULL : tkwi_lens_at(set, index) + 1;
}

/* Readies a row that has just been taken. */
static inline void tkwi_lens_clear(tkw_lens_set *set, tkwi_lens *lens) {
    memset(&lens->acquire, 0, set->lenses.row_size - offsetof(tkwi_lens, acquire));
    lens->acquire.post.layer = &set->layer;
    lens->finish.layer = &set->layer;
}

static inline tkwi_links tkwi_lens_order_links(const tkw_lens_set *set) {
    return tkwi_links_at(set->lenses.rows, set->lenses.row_size, offsetof(tkwi_lens, link));
}

static inline tkwi_lens_callback *tkwi_lens_callback_at(const tkw_lens_set *set, uint32_t index) {
    return tkwi_table_row(&set->callbacks, index);
}

static inline tkwi_links tkwi_lens_callback_links(const tkw_lens_set *set) {
    return TKWI_LINKS(set->callbacks.rows, tkwi_lens_callback, link);
}

/* TKW_LENS_ACQUIRED for a lens in use that has not ended. */
static inline tkw_lens_change tkwi_lens_cause(const tkw_lens_set *set, uint32_t index) {
    const uint32_t state =
        tkwi_table_low_bits(&set->lenses, tkwi_word_load(&tkwi_lens_at(set, index)->word));
    return (tkw_lens_change)tkwi_excess(state, TKWI_LENS_ENDED);
}

/* Owner. */
static inline uint32_t *tkwi_lens_next_report(const tkw_lens_set *set, uint32_t report) {
    return &tkwi_lens_at(set, report / 2)->next_report[report % 2];
}

/* Owner. Puts a lens last in the order. In a set that is closing, its post may be in a batch. */
static inline void tkwi_lens_join_order(tkw_lens_set *set, uint32_t index) {
    if (!set->is_closed) {
        tkwi_lens_at(set, index)->rank = tkwi_lens_at(set, set->order.last)->rank + 1;
    }
    tkwi_list_append(&set->order, tkwi_lens_order_links(set), index);
}

/* Owner. Puts a report last among those that wait. */
static inline void tkwi_lens_list_report(tkw_lens_set *set, uint32_t index, bool is_end) {
    const uint32_t report = 2 * index + (is_end ? 1 : 0);
    uint32_t *const first = tkwi_lens_next_report(set, set->last_report);
    if (set->report_count++ == 0) {
        *tkwi_lens_next_report(set, report) = report;
    } else {
        *tkwi_lens_next_report(set, report) = *first;
        *first = report;
    }
    set->last_report = report;
}

/* With no wheel left, whoever has the set is its owner. */
static inline bool tkwi_lens_set_is_mine(const tkw_lens_set *set) {
    return set->wheel == NULL || tkwi_owns(set->wheel);
}

/* Owner. The last one frees the set. Relaxed: posts and timers order other threads' uses. */
static inline void tkwi_lens_set_release(tkw_lens_set *set) {
    if (atomic_fetch_sub_explicit(&set->references, 1, memory_order_relaxed) == 1) {
        tkwi_block_release(set->block);
    }
}

/* Any thread. Counts a lens, unless it has ended already. */
static inline void tkwi_lens_make_live(tkw_lens_set *set, uint64_t key) {
    if (tkwi_table_state(&set->lenses, key) != TKWI_LENS_UNCOUNTED) {
        return;
    }
    /* Counted first, so that a claim never takes the count below zero. This releases to
     * tkw_lens_count, and taking it back has nothing to release. */
    (void)atomic_fetch_add_explicit(&set->live, 1, memory_order_release);
    if (!tkwi_table_change(&set->lenses, key, TKWI_LENS_UNCOUNTED, TKWI_LENS_LIVE)) {
        (void)atomic_fetch_sub_explicit(&set->live, 1, memory_order_relaxed);
    }
}

/* Any thread. True for the one caller that ends the lens, which must have that end told. */
static inline bool tkwi_lens_claim(tkw_lens_set *set, uint64_t key, tkw_lens_change cause) {
    const uint32_t ended = TKWI_LENS_ENDED + (uint32_t)cause;
    uint32_t state;
    do {
        state = tkwi_table_state(&set->lenses, key);
        if (state == 0 || state >= TKWI_LENS_ENDED) {
            return false;
        }
    } while (!tkwi_table_change(&set->lenses, key, state, ended));
    if (state == TKWI_LENS_LIVE) {
        /* Releases the holder's work to tkw_lens_count. */
        (void)atomic_fetch_sub_explicit(&set->live, 1, memory_order_release);
    }
    return true;
}

/* ---- report.c, for the owner ---- */

extern const tkwi_layer_type tkwi_lens_layer;

/* Comes before each of the owner's calls. It gives the reports that wait, except inside a report:
 * those would nest as deep as there are many. */
void tkwi_lens_catch_up(tkw_lens_set *set);

/* Puts a lens last in the order, counts it, and tells of it. */
void tkwi_lens_admit(tkw_lens_set *set, uint32_t index);

/* Catches up, and ends a lens. False if it had ended. */
bool tkwi_lens_end(tkw_lens_set *set, uint64_t key, tkw_lens_change cause);

/* Ends a lens whose timer the kernel is about to free with no notice. `has_claimed` is false if
 * it had ended already, and then that is still told. */
void tkwi_lens_drop(tkw_lens_set *set, uint32_t index, bool has_claimed);

/* Ends every lens, and refuses new ones. */
void tkwi_lens_close(tkw_lens_set *set);

/* The callback of a lens's timer. Its argument is the row. */
tkw_ticks tkwi_lens_on_timer(void *arg, const tkw_call *call);

#endif
