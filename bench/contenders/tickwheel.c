/* tickwheel, through its public API. Handles stand in an array by id, as an entity would hold
 * them, so a cancel or a reset pays for finding its handle too. */
#include "contenders/contenders.h"

#include <tickwheel/tickwheel.h>

enum {
    SCOPED_COUNT = 3
};

struct bench_timers {
    tkw_wheel *wheel;
    tkw_timer *handles; /* NULL where nothing is cancelled */
    tkw_scope *scopes;
};

static tkw_ticks on_due(void *id, const tkw_call *call) {
    return bench_fire(call->user, bench_id_of(id));
}

/* Stops after one call, as the timers of a contender without counts do. */
static tkw_ticks on_counted_due(void *id, const tkw_call *call) {
    (void)bench_fire(call->user, bench_id_of(id));
    return TKW_STOP;
}

static bench_timers *create(const bench_setup *setup) {
    tkw_config config = {.max_timers = setup->timers, .user = setup->tally};
    if (!setup->weighing) {
        config.prefault = true;
        config.max_scopes = setup->scopes + 1;
        config.max_commands = setup->batches + 1;
    }
    tkw_wheel *const wheel = tkw_create(&config);
    if (wheel == NULL) {
        return NULL;
    }
    /* The handles are the caller's, so they are committed before a weighing starts. */
    bench_timers *const self = bench_allocate(setup, 1, sizeof *self);
    self->wheel = wheel;
    if (setup->cancels) {
        self->handles = bench_commit(setup->timers, sizeof *self->handles);
    }
    if (setup->scopes != 0) {
        self->scopes = bench_commit(setup->scopes, sizeof *self->scopes);
    }
    return self;
}

static void destroy(bench_timers *self) {
    (void)tkw_destroy(self->wheel);
    if (self->handles != NULL) {
        bench_release(self->handles);
    }
    if (self->scopes != NULL) {
        bench_release(self->scopes);
    }
    bench_release(self);
}

static void set(bench_timers *self, uint32_t id, uint32_t delay) {
    const tkw_timer timer = tkw_after(self->wheel, delay, on_due, bench_arg_of(id));
    if (self->handles != NULL) {
        self->handles[id] = timer;
    }
}

static void reset(bench_timers *self, uint32_t id, uint32_t delay) {
    (void)tkw_reset(self->wheel, self->handles[id], delay);
}

static void cancel(bench_timers *self, uint32_t id) {
    (void)tkw_cancel(self->wheel, self->handles[id]);
}

static void tick(bench_timers *self) {
    (void)tkw_tick(self->wheel);
}

static void set_batch(bench_timers *self, uint32_t first_id, const uint32_t *delays,
                      uint32_t count) {
    tkw_wheel *const batch = tkw_batch_begin(self->wheel, first_id);
    for (uint32_t i = 0; i < count; i++) {
        (void)tkw_after(batch, delays[i], on_due, bench_arg_of(first_id + i));
    }
    (void)tkw_batch_submit(batch);
}

static void set_repeating(bench_timers *self, uint32_t id, uint32_t delay, uint32_t period) {
    const tkw_spec spec = {.fn = on_due, .arg = bench_arg_of(id), .delay = delay, .period = period};
    (void)tkw_set(self->wheel, &spec, NULL);
}

static void open_scope(bench_timers *self, uint32_t scope) {
    self->scopes[scope] = tkw_scope_open(self->wheel, NULL);
}

static void set_in_scope(bench_timers *self, uint32_t id, uint32_t delay, uint32_t scope) {
    const tkw_spec spec = {.fn = on_counted_due,
                           .arg = bench_arg_of(id),
                           .delay = delay,
                           .period = bench_period_of(id),
                           .count = SCOPED_COUNT,
                           .scope = self->scopes[scope]};
    (void)tkw_set(self->wheel, &spec, NULL);
}

static void close_scope(bench_timers *self, uint32_t scope) {
    (void)tkw_scope_close(self->wheel, self->scopes[scope]);
}

static uint64_t refusals(bench_timers *self) {
    tkw_stats stats = {0};
    (void)tkw_get_stats(self->wheel, &stats);
    return stats.refused;
}

const bench_contender bench_tickwheel = {
    .name = "tickwheel",
    .role = BENCH_OURS,
    .create = create,
    .destroy = destroy,
    .set = set,
    .reset = reset,
    .cancel = cancel,
    .tick = tick,
    .set_batch = set_batch,
    .set_repeating = set_repeating,
    .open_scope = open_scope,
    .set_in_scope = set_in_scope,
    .close_scope = close_scope,
    .refusals = refusals,
    .life = &life_on_tickwheel,
};

const bench_contender bench_batched = {
    .name = "batched",
    .role = BENCH_OURS,
    .life = &life_on_batches,
};
