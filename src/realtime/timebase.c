/* A snapshot or a save keeps how far the clock was ahead of the wheel. Going back to it gives the
 * clock that reading again, so no time passes in between. */
#include "realtime/timebase.h"

#include "state/copier.h"
#include "state/loading.h"
#include "state/saving.h"

#include <inttypes.h>

enum {
    TICK_LENGTH,
    AHEAD
};

/* Neither is state: one is the config's, and the other depends on when the thread looked. */
static const tkwi_field clock_fields[] = {{"tick_length", TKWI_FIELD_ASIDE, 0},
                                          {"ahead", TKWI_FIELD_ASIDE, TKWI_MOST_ELAPSED_NS}};
static const tkwi_schema clock_schema = TKWI_SCHEMA("clock", clock_fields);

static tkwi_timebase *timebase_of(tkwi_layer *layer) {
    return TKWI_CONTAINER(tkwi_timebase, layer, layer);
}

static uint64_t elapsed_ns(const tkwi_timebase *base) {
    return tkwi_timebase_present(base) - tkwi_timebase_epoch(base);
}

static uint64_t ahead_of_wheel(const tkwi_timebase *base) {
    const tkw_ticks ticks = base->kernel->schedule.now - base->first_tick;
    return tkwi_min(tkwi_excess(elapsed_ns(base), ticks * base->tick_ns), TKWI_MOST_ELAPSED_NS);
}

static void put_ahead_of_wheel(tkwi_timebase *base, uint64_t ns) {
    base->first_tick = base->kernel->schedule.now;
    atomic_store_explicit(&base->epoch_ns, tkwi_timebase_present(base) - ns, memory_order_relaxed);
}

static void copy_clock(tkwi_layer *layer, tkwi_copier *copier) {
    uint64_t ahead = ahead_of_wheel(timebase_of(layer));
    TKWI_COPY(copier, ahead);
    if (tkwi_copier_rewinds(copier)) {
        put_ahead_of_wheel(timebase_of(layer), ahead);
    }
}

static void write_clock(tkwi_saving *saving) {
    const tkwi_timebase *const base = timebase_of(saving->layer);
    uint64_t *const row = tkwi_add_row(tkwi_write_section(saving, &clock_schema, 1));
    row[TICK_LENGTH] = base->tick_ns;
    row[AHEAD] = ahead_of_wheel(base);
}

/* A plain wheel's save has no clock. */
static void check_clock(tkwi_loading *loading) {
    const tkwi_input clock = tkwi_read_section(loading, &clock_schema);
    uint64_t *const ahead = loading->data = tkwi_job_take(loading->job, 1, sizeof *ahead);
    if (ahead == NULL || clock.rows == 0) {
        return;
    }
    *ahead = tkwi_get(&clock, 1, AHEAD);
    if (clock.rows != 1 || tkwi_get(&clock, 1, TICK_LENGTH) == 0) {
        (void)tkwi_malformed(loading->job, "a real-time wheel's clock is impossible");
    } else if (tkwi_get(&clock, 1, TICK_LENGTH) != timebase_of(loading->layer)->tick_ns) {
        tkwi_fail(loading->job, TKW_RANGE, "The save needs a tick_length of %" PRIu64 " ns.",
                  tkwi_get(&clock, 1, TICK_LENGTH));
    }
}

static void build_clock(tkwi_loading *loading) {
    if (!loading->is_import) {
        put_ahead_of_wheel(timebase_of(loading->layer), *(const uint64_t *)loading->data);
    }
}

/* There is nothing to free: the timebase lies in the wheel's own block. */
static void outlast_wheel(tkwi_layer *layer) {
    (void)layer;
}

void tkwi_timebase_start(tkwi_timebase *base, tkwi_kernel *kernel, uint64_t tick_ns,
                         bool on_boot_clock) {
    static const tkwi_state_type state_type = {.kind = TKWI_PART_REALTIME,
                                               .copy = copy_clock,
                                               .write = write_clock,
                                               .check = check_clock,
                                               .build = build_clock};
    static const tkwi_layer_type type = {.wheel_ends = outlast_wheel, .state = &state_type};
    base->kernel = kernel;
    base->tick_ns = tick_ns;
    base->on_boot_clock = on_boot_clock;
    put_ahead_of_wheel(base, 0);
    tkwi_layer_attach(kernel, &base->layer, &type);
}

bool tkwi_timebase_add(tkwi_timebase *base, uint64_t ns) {
    if (ns > tkwi_excess(TKWI_MOST_ELAPSED_NS, elapsed_ns(base))) {
        return false;
    }
    atomic_store_explicit(&base->epoch_ns, tkwi_timebase_epoch(base) - ns, memory_order_relaxed);
    return true;
}
