/* Acquiring and finishing: by the owner, by another thread, or in a batch. */
#include "lens/set.h"

#include <string.h>

#include "base/reserved.h"

static bool leads_to(const tkw_lens_set *set, tkw_wheel *route) {
    return route != NULL && tkw_wheel_of(route) == set->wheel;
}

static tkw_ticks on_lens_timer(void *arg, const tkw_call *call) {
    lens_record *lens = arg;
    tkw_lens_set *set = lens->set;
    if (call->ended == TKW_END_NONE) {
        tkwi_lens_end(set, lens_handle(lens), TKW_LENS_EXPIRED);
        return TKW_STOP;
    }
    /* After an expiry or a cancel the lens has ended already, and this does nothing. */
    tkwi_lens_end(set, lens_handle(lens),
                  call->ended == TKW_END_SCOPE_CLOSED ? TKW_LENS_SCOPE_CLOSED : TKW_LENS_DESTROYED);
    tkwi_lens_unpin(lens);
    tkwi_lens_set_release(set);
    return TKW_STOP;
}

static tkw_ticks on_batched_acquire(void *arg, const tkw_call *call) {
    (void)call;
    lens_record *lens = arg;
    tkw_lens_set *set = lens->set;
    tkwi_lens_read_news(set);
    if (!lens->has_arrived) {
        tkwi_lens_arrive(lens);
    }
    tkwi_lens_unpin(lens);
    tkwi_lens_set_release(set);
    return TKW_STOP;
}

static tkw_ticks on_batched_finish(void *arg, const tkw_call *call) {
    (void)call;
    const lens_note note = *(const lens_note *)arg;
    tkwi_slab_give(&note.set->notes, tkwi_slab_index_of(&note.set->notes, arg));
    tkwi_lens_end(note.set, note.lens, TKW_LENS_FINISHED);
    tkwi_lens_set_release(note.set);
    return TKW_STOP;
}

static tkw_status check_spec(const tkw_lens_set *set, const tkw_lens_spec *spec) {
    if (!TKWI_RESERVED_IS_ZERO(spec) || (spec->payload != NULL && set->config.payload_size == 0)) {
        return TKW_INVALID;
    }
    if (spec->ticks > TKW_MAX_DELAY) {
        return TKW_RANGE;
    }
    return set->is_closed ? TKW_GONE : TKW_OK;
}

static void fill(tkw_lens_set *set, lens_record *lens, const tkw_lens_spec *spec) {
    *lens = (lens_record){.set = set, .on_finish = spec->on_finish, .arg = spec->arg, .pins = 1};
    if (spec->payload != NULL) {
        memcpy(lens + 1, spec->payload, set->config.payload_size);
    } else {
        memset(lens + 1, 0, set->config.payload_size);
    }
}

static tkw_status start_timer(lens_record *lens, tkw_wheel *route, const tkw_lens_spec *spec) {
    if (spec->ticks == 0 && spec->scope.id == 0) {
        return TKW_OK;
    }
    const tkw_spec timer = {.fn = on_lens_timer,
                            .arg = lens,
                            .delay = spec->ticks,
                            .group = lens->set->config.group,
                            .flags = spec->ticks == 0 ? TKW_START_PAUSED : 0,
                            .scope = spec->scope};
    lens->pins++;
    return tkwi_lens_set_timer(lens->set, route, timer, &lens->timer);
}

/* On failure the record goes back, now or when its mail arrives. */
static tkw_status book_with_wheel(lens_record *lens, tkw_wheel *route, const tkw_lens_spec *spec) {
    tkw_lens_set *set = lens->set;
    tkw_status status = TKW_OK;
    bool has_mail = false;
    if (route != set->wheel) {
        lens->pins++;
        status = tkwi_lens_mail(set, route, on_batched_acquire, lens);
        has_mail = status == TKW_OK;
    }
    if (status == TKW_OK) {
        status = start_timer(lens, route, spec);
    }
    if (status != TKW_OK) {
        lens->pins = 1;
        lens->has_arrived = true; /* so that nobody is ever told of it */
        if (!has_mail) {
            tkwi_lens_unpin(lens);
        }
    }
    return status;
}

static tkw_status acquire(tkw_lens_set *set, tkw_wheel *route, const tkw_lens_spec *spec,
                          tkw_lens *out) {
    static const tkw_lens_spec plain = {0};
    spec = spec != NULL ? spec : &plain;
    const bool is_direct = route == set->wheel && lens_set_is_mine(set);
    if (is_direct) {
        tkwi_lens_read_news(set);
    }
    tkw_status status = check_spec(set, spec);
    if (status != TKW_OK) {
        return status;
    }
    const uint32_t index = tkwi_slab_take(&set->lenses);
    if (index == 0) {
        return TKW_FULL;
    }
    lens_record *lens = lens_at(set, index);
    fill(set, lens, spec);
    const tkw_lens handle = lens_handle(lens);
    status = book_with_wheel(lens, route, spec);
    if (status != TKW_OK) {
        return status;
    }
    if (out != NULL) {
        *out = handle;
    }
    if (is_direct) {
        tkwi_lens_arrive(lens);
    } else if (route == set->wheel) {
        tkwi_lens_make_live(set, handle);
        tkwi_lens_send_news(lens, NEWS_OF_ARRIVAL);
    }
    return TKW_OK;
}

static void clear(tkw_lens *out) {
    if (out != NULL) {
        *out = (tkw_lens){0};
    }
}

tkw_status tkw_lens_acquire(tkw_lens_set *set, const tkw_lens_spec *spec, tkw_lens *out) {
    clear(out);
    return set != NULL ? acquire(set, set->wheel, spec, out) : TKW_INVALID;
}

tkw_status tkw_lens_acquire_in(tkw_lens_set *set, tkw_wheel *batch, const tkw_lens_spec *spec,
                               tkw_lens *out) {
    clear(out);
    return set != NULL && leads_to(set, batch) ? acquire(set, batch, spec, out) : TKW_INVALID;
}

tkw_status tkw_lens_finish(tkw_lens_set *set, tkw_lens lens) {
    if (set == NULL) {
        return TKW_INVALID;
    }
    if (lens_set_is_mine(set)) {
        return tkwi_lens_end(set, lens, TKW_LENS_FINISHED) ? TKW_OK : TKW_GONE;
    }
    lens_record *claimed = tkwi_lens_claim(set, lens, TKW_LENS_FINISHED);
    if (claimed == NULL) {
        return TKW_GONE;
    }
    tkwi_lens_send_news(claimed, NEWS_OF_END);
    return TKW_OK;
}

tkw_status tkw_lens_finish_in(tkw_lens_set *set, tkw_wheel *batch, tkw_lens lens) {
    if (set == NULL || !leads_to(set, batch)) {
        return TKW_INVALID;
    }
    if (batch == set->wheel) {
        return tkw_lens_finish(set, lens);
    }
    if (!tkw_lens_alive(set, lens)) {
        return TKW_GONE;
    }
    const uint32_t index = tkwi_slab_take(&set->notes);
    if (index == 0) {
        return TKW_FULL;
    }
    *note_at(set, index) = (lens_note){.set = set, .lens = lens};
    const tkw_status status = tkwi_lens_mail(set, batch, on_batched_finish, note_at(set, index));
    if (status != TKW_OK) {
        tkwi_slab_give(&set->notes, index);
    }
    return status;
}
