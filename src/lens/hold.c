/* Acquiring, finishing and asking: by the owner, by another thread, or in a batch. */
#include "base/reserved.h"
#include "kernel/set.h"
#include "lens/set.h"

#include <string.h>

static bool leads_to(const tkw_lens_set *set, const tkw_wheel *route) {
    return set != NULL && set->wheel != NULL && tkwi_kernel_of(route) == set->kernel;
}

/* Relaxed: the caller's own use of the set keeps it alive. */
static void retain(tkw_lens_set *set) {
    (void)atomic_fetch_add_explicit(&set->references, 1, memory_order_relaxed);
}

static void fill(tkw_lens_set *set, tkwi_lens *lens, const tkw_lens_spec *spec, bool is_batched) {
    tkwi_lens_clear(set, lens);
    lens->on_finish = spec->on_finish;
    lens->arg = spec->arg;
    lens->users = is_batched ? 2 : 1;
    lens->is_batched = is_batched;
    if (spec->payload != NULL) {
        memcpy(lens + 1, spec->payload, set->payload_size);
    }
}

/* With no ticks the timer is paused. A delay of 0 would leave it 0 or 1, and so change the hash. */
static tkw_status begin_timer(tkw_lens_set *set, tkwi_lens *lens, tkw_wheel *route,
                              const tkw_lens_spec *spec, tkwi_new_timer *timer) {
    const tkw_spec wanted = {.fn = tkwi_lens_on_timer,
                             .arg = lens,
                             .delay = tkwi_max(spec->ticks, 1),
                             .group = set->group,
                             .flags = TKW_NOTIFY_END | (spec->ticks == 0 ? TKW_START_PAUSED : 0),
                             .scope = spec->scope};
    const tkw_status status = tkwi_set_begin(route, tkwi_owns(route), &wanted, TKWI_BY_LENS, timer);
    if (status == TKW_OK) {
        lens->timer = tkwi_key_of_timer(set->kernel, tkwi_new_handle(set->kernel, timer));
        lens->users++;
        retain(set);
    }
    return status;
}

/* `route` is the set's wheel, which may have ended, or one of its batches. */
static tkw_status acquire(tkw_lens_set *set, tkw_wheel *route, const tkw_lens_spec *spec,
                          tkw_lens *out) {
    static const tkw_lens_spec plain = {0};
    tkw_lens unwanted = {0};
    spec = spec != NULL ? spec : &plain;
    out = out != NULL ? out : &unwanted;
    out->id = 0;
    if (set == NULL) {
        return TKW_INVALID;
    }
    const bool is_batched = route != set->wheel;
    const bool as_owner = !is_batched && tkwi_lens_set_is_mine(set);
    if (as_owner) {
        tkwi_lens_catch_up(set);
    }
    if (!TKWI_RESERVED_IS_ZERO(spec) || (spec->payload != NULL && set->payload_size == 0)) {
        return TKW_INVALID;
    }
    if (spec->ticks > TKW_MAX_DELAY || set->is_closed) {
        return spec->ticks > TKW_MAX_DELAY ? TKW_RANGE : TKW_GONE;
    }
    const uint64_t key = tkwi_table_take(&set->lenses, TKWI_LENS_UNCOUNTED);
    const uint32_t index = tkwi_table_low_bits(&set->lenses, key);
    if (index == 0) {
        return TKW_FULL;
    }
    tkwi_lens *const lens = tkwi_lens_at(set, index);
    fill(set, lens, spec, is_batched);
    const bool has_timer = spec->ticks != 0 || spec->scope.id != 0;
    tkwi_new_timer timer = {0};
    const tkw_status status = has_timer ? begin_timer(set, lens, route, spec, &timer) : TKW_OK;
    if (status != TKW_OK) {
        tkwi_table_give(&set->lenses, index);
        return status;
    }
    out->id = tkwi_table_handle(&set->lenses, key);
    /* Before the timer, so that the acquire has the earlier notice if the scope closes. */
    if (is_batched) {
        retain(set);
        tkwi_send_post(route, &lens->acquire.post);
    }
    if (has_timer && (as_owner || is_batched)) {
        tkwi_set_finish(route, as_owner, &timer);
    } else if (has_timer) {
        tkwi_pack_set(set->kernel, &timer.command, timer.word);
    }
    if (as_owner) {
        tkwi_lens_admit(set, index);
    } else if (!is_batched) {
        tkwi_lens_make_live(set, key);
        tkwi_send_post(route, &lens->acquire.post);
    }
    return TKW_OK;
}

tkw_status tkw_lens_acquire(tkw_lens_set *set, const tkw_lens_spec *spec, tkw_lens *out) {
    return acquire(set, set != NULL ? set->wheel : NULL, spec, out);
}

tkw_status tkw_lens_acquire_in(tkw_lens_set *set, tkw_wheel *batch, const tkw_lens_spec *spec,
                               tkw_lens *out) {
    return acquire(leads_to(set, batch) ? set : NULL, batch, spec, out);
}

tkw_status tkw_lens_finish(tkw_lens_set *set, tkw_lens lens) {
    if (set == NULL) {
        return TKW_INVALID;
    }
    const uint64_t key = tkwi_table_key(&set->lenses, lens.id);
    if (tkwi_lens_set_is_mine(set)) {
        return tkwi_lens_end(set, key, TKW_LENS_FINISHED) ? TKW_OK : TKW_GONE;
    }
    if (!tkwi_lens_claim(set, key, TKW_LENS_FINISHED)) {
        return TKW_GONE;
    }
    tkwi_send_post(set->wheel, &tkwi_lens_at(set, tkwi_table_low_bits(&set->lenses, key))->finish);
    return TKW_OK;
}

tkw_status tkw_lens_finish_in(tkw_lens_set *set, tkw_wheel *batch, tkw_lens lens) {
    if (!leads_to(set, batch)) {
        return TKW_INVALID;
    }
    if (batch == set->wheel) {
        return tkw_lens_finish(set, lens);
    }
    if (!tkw_lens_alive(set, lens)) {
        return TKW_GONE;
    }
    const uint32_t index = tkwi_table_take_index(&set->callbacks);
    if (index == 0) {
        return TKW_FULL;
    }
    tkwi_lens_callback *const row = tkwi_table_row(&set->callbacks, index);
    row->finish.post.layer = &set->layer;
    row->lens_key = tkwi_table_key(&set->lenses, lens.id);
    retain(set);
    tkwi_send_post(batch, &row->finish.post);
    return TKW_OK;
}

bool tkw_lens_alive(const tkw_lens_set *set, tkw_lens lens) {
    const uint32_t state =
        set != NULL ? tkwi_table_state(&set->lenses, tkwi_table_key(&set->lenses, lens.id)) : 0;
    return state != 0 && state < TKWI_LENS_ENDED;
}

void *tkw_lens_payload(tkw_lens_set *set, tkw_lens lens) {
    return tkw_lens_alive(set, lens) && tkwi_lens_set_is_mine(set)
               ? tkwi_lens_payload(set, tkwi_table_low_bits(&set->lenses, lens.id))
               : NULL;
}

uint32_t tkw_lens_count(const tkw_lens_set *set) {
    /* Acquires from tkwi_lens_make_live and tkwi_lens_claim. */
    return set == NULL ? 0 : atomic_load_explicit(&set->live, memory_order_acquire);
}

bool tkw_lens_any(const tkw_lens_set *set) {
    return tkw_lens_count(set) != 0;
}
