/* Single calls against those that take arrays. Both go through a million scoped timers in random
 * order; the array calls first gather their arguments, as a game would. */
#include "workloads/trial.h"

#include <tickwheel/tickwheel.h>

enum {
    GATHERED = 256,
    SPARED = 16, /* one in so many is not cancelled, and shows in the checksum */
    SPAN = 512
};

typedef struct {
    bench_trial trial;
    tkw_wheel *wheel;
    bool gathers;
    tkw_scope *scopes;
    tkw_timer *handles;
    uint32_t *order;
} contest;

/* Makes one kind of call for `count` of the ids. */
typedef void calls_fn(contest *self, const uint32_t *ids, uint32_t count);

static tkw_ticks on_due(void *id, const tkw_call *call) {
    return bench_fire(call->user, bench_id_of(id));
}

static tkw_ticks delay_of(uint32_t id) {
    return 4 + id % SPAN;
}

static void set_some(contest *self, const uint32_t *ids, uint32_t count) {
    tkw_spec specs[GATHERED];
    tkw_timer timers[GATHERED];
    for (uint32_t i = 0; i < count; i++) {
        specs[i] = (tkw_spec){.fn = on_due,
                              .arg = bench_arg_of(ids[i]),
                              .delay = delay_of(ids[i]),
                              .scope = self->scopes[ids[i]]};
        if (!self->gathers) {
            (void)tkw_set(self->wheel, &specs[i], &self->handles[ids[i]]);
        }
    }
    if (self->gathers && count != 0) {
        (void)tkw_set_many(self->wheel, specs, count, timers, NULL);
        for (uint32_t i = 0; i < count; i++) {
            self->handles[ids[i]] = timers[i];
        }
    }
}

static void reset_some(contest *self, const uint32_t *ids, uint32_t count) {
    tkw_timer timers[GATHERED];
    tkw_ticks delays[GATHERED];
    for (uint32_t i = 0; i < count; i++) {
        timers[i] = self->handles[ids[i]];
        delays[i] = SPAN + delay_of(ids[i]);
        if (!self->gathers) {
            (void)tkw_reset(self->wheel, timers[i], delays[i]);
        }
    }
    (void)tkw_reset_many(self->wheel, timers, delays, self->gathers ? count : 0, NULL);
}

static void cancel_some(contest *self, const uint32_t *ids, uint32_t count) {
    tkw_timer timers[GATHERED];
    for (uint32_t i = 0; i < count; i++) {
        timers[i] = self->handles[ids[i]];
        if (!self->gathers) {
            (void)tkw_cancel(self->wheel, timers[i]);
        }
    }
    (void)tkw_cancel_many(self->wheel, timers, self->gathers ? count : 0, NULL);
}

static void time_calls(contest *self, const char *name, calls_fn *calls, uint32_t count) {
    bench_result *const result = self->trial.result;
    const uint64_t before_ns = result->timed_ns;
    bench_shuffle(&self->trial, self->order, self->trial.job->timers);
    bench_start_clock(&self->trial);
    for (uint32_t done = 0; done < count; done += GATHERED) {
        calls(self, self->order + done, count - done < GATHERED ? count - done : GATHERED);
    }
    (void)tkw_tick(self->wheel);
    bench_stop_clock(&self->trial, count);
    bench_add_figure(result, name, (double)(result->timed_ns - before_ns) / count);
}

void bench_arrays(const bench_job *job, bench_result *result) {
    const uint32_t count = job->timers;
    contest self = {.trial = {.job = job, .result = result},
                    .gathers = job->contender->variant == BENCH_IN_ARRAYS};
    self.wheel = tkw_create(&(tkw_config){
        .max_timers = count, .max_commands = 1, .user = &self.trial.tally, .prefault = true});
    if (self.wheel == NULL) {
        result->failure = "could not be created";
        return;
    }
    self.scopes = bench_commit(count, sizeof *self.scopes);
    self.handles = bench_commit(count, sizeof *self.handles);
    self.order = bench_numbers(count);
    for (uint32_t id = 0; id < count; id++) {
        self.scopes[id] = tkw_scope_open(self.wheel, NULL);
    }

    time_calls(&self, "set_ns", set_some, count);
    time_calls(&self, "reset_ns", reset_some, count);
    time_calls(&self, "cancel_ns", cancel_some, count - count / SPARED);
    for (uint64_t tick = 0; tick < UINT64_C(3) * SPAN; tick++) {
        self.trial.tally.stamp = tick << 32;
        (void)tkw_tick(self.wheel);
    }
    bench_expect_calls(&self.trial, count / SPARED);
    bench_take_checksum(&self.trial);

    (void)tkw_destroy(self.wheel);
    bench_release(self.scopes);
    bench_release(self.handles);
    bench_release(self.order);
}
