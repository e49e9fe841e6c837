/* The calls that take arrays. Each is the single call in a loop, which prefetches what a later one
 * will read, so that their cache misses overlap. */
#include "kernel/kernel.h"

enum {
    AHEAD = 16
};

static tkw_status note(tkw_status *statuses, size_t at, tkw_status status, tkw_status so_far) {
    if (statuses != NULL) {
        statuses[at] = status;
    }
    return so_far != TKW_OK ? so_far : status;
}

/* Before the call at `at`: one more timer, or at the start the first few. */
TKWI_INLINE void prefetch_timers(const tkwi_kernel *kernel, const tkw_timer *timers, size_t at,
                                 size_t count) {
    for (size_t i = at == 0 ? 0 : at + AHEAD; i <= at + AHEAD && i < count; i++) {
        const uint64_t key = tkwi_key_of_timer(kernel, timers[i]);
        tkwi_prefetch_record(tkwi_timer_at(kernel, tkwi_timer_index(&kernel->claims.tables, key)));
    }
}

tkw_status tkw_set_many(tkw_wheel *wheel, const tkw_spec *specs, size_t count, tkw_timer *out,
                        tkw_status *statuses) {
    const tkwi_kernel *const kernel = tkwi_kernel_of(wheel);
    if (kernel == NULL || (count != 0 && specs == NULL)) {
        return TKW_INVALID;
    }
    tkw_status first = TKW_OK;
    for (size_t at = 0; at < count; at++) {
        for (size_t i = at == 0 ? 0 : at + AHEAD; i <= at + AHEAD && i < count; i++) {
            tkwi_prefetch(tkwi_scope_by_key(&kernel->claims.tables,
                                            tkwi_key_of_scope(kernel, specs[i].scope)));
        }
        first =
            note(statuses, at, tkw_set(wheel, &specs[at], out != NULL ? &out[at] : NULL), first);
    }
    return first;
}

tkw_status tkw_reset_many(tkw_wheel *wheel, const tkw_timer *timers, const tkw_ticks *delays,
                          size_t count, tkw_status *statuses) {
    const tkwi_kernel *const kernel = tkwi_kernel_of(wheel);
    if (kernel == NULL || (count != 0 && (timers == NULL || delays == NULL))) {
        return TKW_INVALID;
    }
    tkw_status first = TKW_OK;
    for (size_t at = 0; at < count; at++) {
        prefetch_timers(kernel, timers, at, count);
        first = note(statuses, at, tkw_reset(wheel, timers[at], delays[at]), first);
    }
    return first;
}

tkw_status tkw_cancel_many(tkw_wheel *wheel, const tkw_timer *timers, size_t count,
                           tkw_status *statuses) {
    const tkwi_kernel *const kernel = tkwi_kernel_of(wheel);
    if (kernel == NULL || (count != 0 && timers == NULL)) {
        return TKW_INVALID;
    }
    tkw_status first = TKW_OK;
    for (size_t at = 0; at < count; at++) {
        prefetch_timers(kernel, timers, at, count);
        first = note(statuses, at, tkw_cancel(wheel, timers[at]), first);
    }
    return first;
}
