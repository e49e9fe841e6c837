#include "kernel/counters.h"

void tkwi_counters_show(tkwi_kernel *kernel) {
    tkwi_shown_counters *const shown = &kernel->shown;
    /* Acquires from tkwi_counters_outdate. */
    (void)atomic_exchange_explicit(&kernel->counters_are_behind, false, memory_order_acquire);
    tkwi_gauge_set(&shown->timers, kernel->pending);
    tkwi_gauge_set(&shown->scopes, tkwi_pool_in_use(&kernel->scope_pool, &kernel->free_scopes));
    atomic_store_explicit(&shown->calls, kernel->calls, memory_order_relaxed);
    atomic_store_explicit(&shown->carried_over, kernel->carried_over, memory_order_relaxed);
    atomic_store_explicit(&shown->key_collisions, kernel->key_collisions, memory_order_relaxed);
}

tkw_counters tkwi_counters_read(const tkwi_kernel *kernel) {
    const tkwi_shown_counters *const shown = &kernel->shown;
    const uint64_t queued = atomic_load_explicit(&kernel->credits_taken, memory_order_relaxed);
    return (tkw_counters){.timers = tkwi_counter_read(&shown->timers.value),
                          .most_timers = tkwi_counter_read(&shown->timers.most),
                          .scopes = tkwi_counter_read(&shown->scopes.value),
                          .most_scopes = tkwi_counter_read(&shown->scopes.most),
                          .commands = queued,
                          .most_commands =
                              tkwi_max(queued, tkwi_counter_read(&shown->commands.most)),
                          .lag = tkwi_counter_read(&shown->lag.value),
                          .most_lag = tkwi_counter_read(&shown->lag.most),
                          .calls = tkwi_counter_read(&shown->calls),
                          .wake_ups = tkwi_counter_read(&kernel->wake_ups),
                          .full = tkwi_counter_read(&kernel->refused),
                          .errors = tkwi_counter_read(&shown->errors),
                          .carried_over = tkwi_counter_read(&shown->carried_over),
                          .key_collisions = tkwi_counter_read(&shown->key_collisions)};
}

uint64_t tkwi_refusals(const tkwi_kernel *kernel) {
    return tkwi_counter_read(&kernel->refused) + tkwi_counter_read(&kernel->shown.errors);
}
