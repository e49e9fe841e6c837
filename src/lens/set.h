/* The insides of a lens set.
 *
 * A lens's state is one atomic word, so any thread can end it, and exactly one does. That thread
 * then tells the owner, which alone keeps the list and runs callbacks. A plain call from another
 * thread goes through the set's inbox, which the owner empties before its own calls. A call in a
 * batch is mail: a timer that is cancelled at birth, whose notice arrives in the batches' order,
 * tick or no tick. */
#ifndef TICKWHEEL_LENS_SET_H
#define TICKWHEEL_LENS_SET_H

#include <tickwheel/lens.h>

#include "support/slab.h"

/* The slab's state. An ended lens has LENS_ENDED plus its tkw_lens_change. */
enum {
    LENS_WAITING, /* being made, or in a batch: not counted yet */
    LENS_LIVE,
    LENS_ENDED
};

typedef enum {
    NEWS_OF_ARRIVAL,
    NEWS_OF_END,
    NEWS_KINDS
} lens_news;

/* The payload follows it. */
typedef struct {
    _Alignas(max_align_t) tkw_lens_set *set;
    tkw_timer timer; /* for its ticks and its scope */
    tkw_lens_fn *on_finish;
    void *arg;
    uint32_t next_news[NEWS_KINDS];
    /* The owner's, once the lens is made. */
    uint64_t serial;
    uint32_t previous, next;
    uint32_t first_note, last_note;
    uint32_t pins; /* its life, its timer, its mail, and callbacks that have its payload */
    bool has_arrived;
    bool end_is_known;
    bool is_concluded;
} lens_record;

/* An on-finish callback, or a finish in a batch. */
typedef struct {
    tkw_lens_set *set;
    tkw_lens lens;
    tkw_lens_fn *fn;
    void *arg;
    uint32_t next;
} lens_note;

typedef struct lens_visit {
    struct lens_visit *outer;
    uint32_t next;
} lens_visit;

struct tkw_lens_set {
    tkw_wheel *wheel; /* NULL once it is destroyed */
    tkw_lens_set_config config;
    tkw_scope sentinel; /* its on_end tells of the wheel's end */
    bool is_closed;
    tkwi_slab lenses;
    tkwi_slab notes;
    _Atomic(uint32_t) live;
    _Atomic(uint32_t) inbox;   /* news, latest first */
    _Atomic(uint64_t) holders; /* the user, and each call that the wheel still owes the set */
    /* The owner's. */
    uint32_t first_unread, last_unread; /* news taken from the inbox, and not reported yet */
    uint32_t unread_count;
    bool is_reporting;
    uint32_t first, last;
    uint32_t callback_depth;
    uint64_t next_serial;
    lens_visit *visits;
};

static inline lens_record *lens_at(const tkw_lens_set *set, uint32_t index) {
    return tkwi_slab_at(&set->lenses, index);
}

static inline lens_note *note_at(const tkw_lens_set *set, uint32_t index) {
    return tkwi_slab_at(&set->notes, index);
}

static inline tkw_lens lens_handle(const lens_record *lens) {
    const tkwi_slab *slab = &lens->set->lenses;
    return (tkw_lens){tkwi_slab_handle(slab, tkwi_slab_index_of(slab, lens))};
}

static inline void *lens_payload(lens_record *lens) {
    return lens->set->config.payload_size == 0 ? NULL : lens + 1;
}

/* With no wheel left, whoever has the set is its owner. */
static inline bool lens_set_is_mine(const tkw_lens_set *set) {
    return set->wheel == NULL || tkw_is_owner(set->wheel);
}

/* set.c. A timer from tkwi_lens_set_timer holds the set until its notice releases it. */
tkw_status tkwi_lens_set_timer(tkw_lens_set *set, tkw_wheel *route, tkw_spec spec, tkw_timer *out);
tkw_status tkwi_lens_mail(tkw_lens_set *set, tkw_wheel *route, tkw_fn *deliver, void *arg);
void tkwi_lens_set_release(tkw_lens_set *set);

/* state.c, for any thread. A claim gives the lens to the one caller that ended it, or NULL. */
void tkwi_lens_make_live(tkw_lens_set *set, tkw_lens lens);
lens_record *tkwi_lens_claim(tkw_lens_set *set, tkw_lens lens, tkw_lens_change cause);

/* inbox.c. Reading the news reports it too, except from inside a report. */
void tkwi_lens_send_news(lens_record *lens, lens_news kind);
void tkwi_lens_read_news(tkw_lens_set *set);
void tkwi_lens_report_news(tkw_lens_set *set);

/* roster.c, for the owner. A lens's arrival and its claimed end may come in either order.
 * To arrive is to be enlisted, counted and announced. */
void tkwi_lens_enlist(lens_record *lens);
void tkwi_lens_announce(lens_record *lens);
void tkwi_lens_arrive(lens_record *lens);
void tkwi_lens_depart(lens_record *lens);
bool tkwi_lens_end(tkw_lens_set *set, tkw_lens lens, tkw_lens_change cause);
void tkwi_lens_unpin(lens_record *lens);

#endif
