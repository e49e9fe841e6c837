/* A set's lifetime. The wheel may owe it notices after the user has destroyed it, so whichever of
 * them lets go last frees it. */
#include "lens/set.h"

#include <errno.h>
#include <stdlib.h>

#include "base/reserved.h"
#include "lens/callbacks.h"

#define DEFAULT_MAX_LENSES 1024u
#define DEFAULT_CALLBACKS_PER_LENS 4u

static void free_set(tkw_lens_set *set) {
    tkwi_slab_destroy(&set->lenses);
    tkwi_slab_destroy(&set->notes);
    free(set);
}

void tkwi_lens_set_release(tkw_lens_set *set) {
    /* Acquire and release, with the other releases: the last holder sees every use. */
    if (atomic_fetch_sub_explicit(&set->holders, 1, memory_order_acq_rel) == 1) {
        free_set(set);
    }
}

tkw_status tkwi_lens_set_timer(tkw_lens_set *set, tkw_wheel *route, tkw_spec spec, tkw_timer *out) {
    spec.flags |= TKW_NOTIFY_END;
    /* Relaxed, both: the user holds the set throughout. */
    atomic_fetch_add_explicit(&set->holders, 1, memory_order_relaxed);
    const tkw_status status = tkw_set(route, &spec, out);
    if (status != TKW_OK) {
        atomic_fetch_sub_explicit(&set->holders, 1, memory_order_relaxed);
    }
    return status;
}

tkw_status tkwi_lens_mail(tkw_lens_set *set, tkw_wheel *route, tkw_fn *deliver, void *arg) {
    const tkw_spec spec = {.fn = deliver, .arg = arg, .delay = 1, .flags = TKW_START_PAUSED};
    tkw_timer mail;
    const tkw_status status = tkwi_lens_set_timer(set, route, spec, &mail);
    if (status == TKW_OK) {
        tkw_cancel(set->wheel, mail);
    }
    return status;
}

static void end_those_in_batches(tkw_lens_set *set) {
    for (uint32_t index = 1; index <= tkwi_slab_touched(&set->lenses); index++) {
        const tkw_lens handle = {tkwi_slab_handle(&set->lenses, index)};
        if (handle.id != 0 && !lens_at(set, index)->has_arrived) {
            tkwi_lens_end(set, handle, TKW_LENS_DESTROYED);
            tkwi_lens_arrive(lens_at(set, index));
        }
    }
}

static void close_set(tkw_lens_set *set) {
    if (set->is_closed) {
        return;
    }
    set->is_closed = true;
    tkwi_lens_report_news(set);
    while (set->first != 0) {
        lens_record *lens = lens_at(set, set->first);
        tkwi_lens_claim(set, lens_handle(lens), TKW_LENS_DESTROYED);
        tkwi_lens_depart(lens);
    }
    end_those_in_batches(set);
}

static tkw_ticks on_sentinel_end(void *arg, const tkw_call *call) {
    (void)call;
    tkw_lens_set *set = arg;
    close_set(set);
    set->wheel = NULL;
    tkwi_lens_set_release(set);
    return TKW_STOP;
}

static bool is_valid(const tkw_lens_set_config *config) {
    return config->payload_size <= TKW_LENS_MAX_PAYLOAD && config->max_lenses <= TKW_MAX_CAPACITY &&
           config->max_callbacks <= TKW_MAX_CAPACITY && config->group < TKW_MAX_GROUPS &&
           TKWI_RESERVED_IS_ZERO(config);
}

static bool reserve_records(tkw_lens_set *set) {
    const tkw_lens_set_config *config = &set->config;
    const uint32_t lenses = config->max_lenses != 0 ? config->max_lenses : DEFAULT_MAX_LENSES;
    uint32_t notes = config->max_callbacks;
    if (notes == 0) {
        notes = lenses * DEFAULT_CALLBACKS_PER_LENS;
        notes = notes < TKW_MAX_CAPACITY ? notes : TKW_MAX_CAPACITY;
    }
    const size_t alignment = _Alignof(lens_record);
    const size_t payload = (config->payload_size + alignment - 1) / alignment * alignment;
    return tkwi_slab_init(&set->lenses, lenses, sizeof(lens_record) + payload, false) &&
           tkwi_slab_init(&set->notes, notes, sizeof(lens_note), false);
}

tkw_lens_set *tkw_lens_set_create(tkw_wheel *wheel, const tkw_lens_set_config *config) {
    const tkw_lens_set_config chosen = config != NULL ? *config : (tkw_lens_set_config){0};
    if (wheel == NULL || tkw_wheel_of(wheel) != wheel || !is_valid(&chosen)) {
        errno = EINVAL;
        return NULL;
    }
    tkw_lens_set *set = calloc(1, sizeof *set);
    if (set == NULL) {
        errno = ENOMEM;
        return NULL;
    }
    set->wheel = wheel;
    set->config = chosen;
    atomic_init(&set->holders, 2); /* the user and the sentinel */
    const bool has_memory = reserve_records(set);
    if (has_memory) {
        set->sentinel =
            tkw_scope_open(wheel, &(tkw_scope_spec){.on_end = on_sentinel_end, .arg = set});
    }
    if (set->sentinel.id == 0) {
        free_set(set);
        errno = has_memory ? ENOSPC : ENOMEM;
        return NULL;
    }
    return set;
}

bool tkwi_lens_in_callback(const tkw_lens_set *set) {
    return set->callback_depth != 0;
}

tkw_status tkw_lens_set_destroy(tkw_lens_set *set) {
    if (set == NULL) {
        return TKW_INVALID;
    }
    if (!lens_set_is_mine(set)) {
        return TKW_NOT_OWNER;
    }
    if (tkwi_lens_in_callback(set)) {
        return TKW_BUSY;
    }
    close_set(set);
    if (set->wheel != NULL) {
        tkw_scope_close(set->wheel, set->sentinel);
    }
    tkwi_lens_set_release(set);
    return TKW_OK;
}
