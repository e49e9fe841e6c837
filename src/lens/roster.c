/* The owner's side: the lenses in order, and their callbacks. */
#include "lens/set.h"

static void tell(tkw_lens_set *set, tkw_lens_fn *fn, void *arg, tkw_lens_event event) {
    if (fn != NULL) {
        set->callback_depth++;
        fn(arg, &event);
        set->callback_depth--;
    }
}

static tkw_lens_event event_of(lens_record *lens, tkw_lens_change change) {
    tkw_lens_set *set = lens->set;
    return (tkw_lens_event){set, set->wheel, lens_handle(lens), lens_payload(lens), change};
}

void tkwi_lens_unpin(lens_record *lens) {
    if (--lens->pins == 0) {
        tkwi_slab_give(&lens->set->lenses, tkwi_slab_index_of(&lens->set->lenses, lens));
    }
}

void tkwi_lens_enlist(lens_record *lens) {
    tkw_lens_set *set = lens->set;
    const uint32_t index = tkwi_slab_index_of(&set->lenses, lens);
    lens->serial = set->next_serial++;
    lens->previous = set->last;
    *(set->last != 0 ? &lens_at(set, set->last)->next : &set->first) = index;
    set->last = index;
}

static void delist(tkw_lens_set *set, const lens_record *lens) {
    const uint32_t index = tkwi_slab_index_of(&set->lenses, lens);
    for (lens_visit *visit = set->visits; visit != NULL; visit = visit->outer) {
        if (visit->next == index) {
            visit->next = lens->next;
        }
    }
    *(lens->previous != 0 ? &lens_at(set, lens->previous)->next : &set->first) = lens->next;
    *(lens->next != 0 ? &lens_at(set, lens->next)->previous : &set->last) = lens->previous;
}

static void conclude(lens_record *lens) {
    tkw_lens_set *set = lens->set;
    uint32_t state = LENS_ENDED;
    tkwi_slab_find(&set->lenses, lens_handle(lens).id, &state);
    const tkw_lens_event event = event_of(lens, (tkw_lens_change)(state - LENS_ENDED));
    lens->is_concluded = true;
    delist(set, lens);
    if (lens->timer.id != 0) {
        tkw_cancel(set->wheel, lens->timer);
    }
    tell(set, set->config.on_change, set->config.arg, event);
    tell(set, lens->on_finish, lens->arg, event);
    for (uint32_t index = lens->first_note; index != 0;) {
        const lens_note note = *note_at(set, index);
        tkwi_slab_give(&set->notes, index);
        tell(set, note.fn, note.arg, event);
        index = note.next;
    }
    tkwi_lens_unpin(lens);
}

void tkwi_lens_announce(lens_record *lens) {
    tkw_lens_set *set = lens->set;
    const tkw_lens_event event = event_of(lens, TKW_LENS_ACQUIRED);
    lens->has_arrived = true;
    lens->pins++;
    tell(set, set->config.on_change, set->config.arg, event);
    if (lens->end_is_known && !lens->is_concluded) {
        conclude(lens);
    }
    tkwi_lens_unpin(lens);
}

void tkwi_lens_arrive(lens_record *lens) {
    tkwi_lens_enlist(lens);
    tkwi_lens_make_live(lens->set, lens_handle(lens));
    tkwi_lens_announce(lens);
}

void tkwi_lens_depart(lens_record *lens) {
    lens->end_is_known = true;
    if (lens->has_arrived) {
        conclude(lens);
    }
}

bool tkwi_lens_end(tkw_lens_set *set, tkw_lens lens, tkw_lens_change cause) {
    tkwi_lens_read_news(set);
    lens_record *claimed = tkwi_lens_claim(set, lens, cause);
    if (claimed != NULL) {
        tkwi_lens_depart(claimed);
    }
    return claimed != NULL;
}

tkw_status tkw_lens_on_finish(tkw_lens_set *set, tkw_lens lens, tkw_lens_fn *fn, void *arg) {
    if (set == NULL || fn == NULL) {
        return TKW_INVALID;
    }
    if (!lens_set_is_mine(set)) {
        return TKW_NOT_OWNER;
    }
    tkwi_lens_read_news(set);
    const uint32_t index = tkwi_slab_find(&set->lenses, lens.id, NULL);
    if (index == 0 || lens_at(set, index)->is_concluded) {
        tell(set, fn, arg, (tkw_lens_event){set, set->wheel, lens, NULL, TKW_LENS_FINISHED});
        return TKW_OK;
    }
    const uint32_t note = tkwi_slab_take(&set->notes);
    if (note == 0) {
        return TKW_FULL;
    }
    *note_at(set, note) = (lens_note){.fn = fn, .arg = arg};
    lens_record *record = lens_at(set, index);
    *(record->last_note != 0 ? &note_at(set, record->last_note)->next : &record->first_note) = note;
    record->last_note = note;
    return TKW_OK;
}

void *tkw_lens_payload(tkw_lens_set *set, tkw_lens lens) {
    if (!tkw_lens_alive(set, lens) || !lens_set_is_mine(set)) {
        return NULL;
    }
    return lens_payload(lens_at(set, tkwi_slab_find(&set->lenses, lens.id, NULL)));
}

tkw_status tkw_lens_visit(tkw_lens_set *set, tkw_lens_visit_fn *visit, void *arg) {
    if (set == NULL || visit == NULL) {
        return TKW_INVALID;
    }
    if (!lens_set_is_mine(set)) {
        return TKW_NOT_OWNER;
    }
    tkwi_lens_read_news(set);
    const uint64_t first_too_new = set->next_serial;
    lens_visit cursor = {.outer = set->visits, .next = set->first};
    set->visits = &cursor;
    set->callback_depth++;
    bool goes_on = true;
    while (goes_on && cursor.next != 0 && lens_at(set, cursor.next)->serial < first_too_new) {
        lens_record *lens = lens_at(set, cursor.next);
        const tkw_lens handle = lens_handle(lens);
        cursor.next = lens->next;
        if (tkw_lens_alive(set, handle)) {
            lens->pins++;
            goes_on = visit(arg, handle, lens_payload(lens));
            tkwi_lens_unpin(lens);
        }
    }
    set->callback_depth--;
    set->visits = cursor.outer;
    return TKW_OK;
}
