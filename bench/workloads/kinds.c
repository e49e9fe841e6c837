/* A set, a reset and a call of each kind of timer. The kinds run the same code, and differ only in
 * one field of the spec or in the wheel's config. */
#include "workloads/trial.h"

#include <tickwheel/tickwheel.h>

enum {
    PERIOD = 512,
    CALLS = 2, /* of each timer in a round */
    COUNT = 5  /* more than that, so that no call is a timer's last */
};

typedef enum {
    SETS,
    RESETS,
    TICKS,
    PHASES
} phase;

typedef struct {
    bench_trial trial;
    tkw_wheel *wheel;
    tkw_ticks now;
    tkw_spec spec;
    uint32_t count;
    tkw_scope *scopes; /* all null, unless the timers are scoped */
    tkw_timer *handles;
    uint32_t *delays;
    uint32_t *order;
    uint64_t phase_ns[PHASES];
} contest;

static tkw_ticks on_due(void *id, const tkw_call *call) {
    return call->ended == TKW_END_NONE ? bench_fire(call->user, bench_id_of(id)) : TKW_STOP;
}

/* The cheapest clock, so that the figure is the wheel's and not the system's. */
static tkw_ticks read_clock(void *now) {
    return *(const tkw_ticks *)now;
}

/* The owner never sleeps. */
static void wake(void *now) {
    (void)now;
}

static void run_ticks(contest *self, uint32_t ticks) {
    for (; ticks > 0; ticks--) {
        self->trial.tally.stamp = ++self->now << 32;
        (void)tkw_tick(self->wheel);
    }
}

static void set_all(contest *self) {
    tkw_spec spec = self->spec;
    for (uint32_t id = 0; id < self->count; id++) {
        spec.arg = bench_arg_of(id);
        spec.delay = self->delays[id];
        spec.scope = self->scopes[id / BENCH_SCOPE_TIMERS];
        (void)tkw_set(self->wheel, &spec, &self->handles[id]);
    }
    run_ticks(self, 1);
}

static void reset_all(contest *self) {
    for (uint32_t i = 0; i < self->count; i++) {
        (void)tkw_reset(self->wheel, self->handles[self->order[i]], self->delays[i]);
    }
    run_ticks(self, 1);
}

static void call_all(contest *self) {
    run_ticks(self, CALLS * PERIOD);
}

static void play_round(contest *self) {
    static void (*const phases[PHASES])(contest *) = {set_all, reset_all, call_all};
    self->trial.tally.calls = 0;
    for (uint32_t i = 0; i < PHASES; i++) {
        const uint64_t before_ns = self->trial.result->timed_ns;
        bench_start_clock(&self->trial);
        phases[i](self);
        bench_stop_clock(&self->trial, i == SETS ? self->count : 0);
        self->phase_ns[i] += self->trial.result->timed_ns - before_ns;
    }
    bench_expect_calls(&self->trial, (uint64_t)CALLS * self->count);
}

static void play_rounds(contest *self) {
    play_round(self);
    bench_take_checksum(&self->trial);
    while (bench_wants_more(&self->trial)) {
        for (uint32_t id = 0; id < self->count; id++) {
            (void)tkw_cancel(self->wheel, self->handles[id]);
        }
        run_ticks(self, 1);
        play_round(self);
    }
    bench_result *const result = self->trial.result;
    const double timers = (double)result->operations;
    bench_add_figure(result, "set_ns", (double)self->phase_ns[SETS] / timers);
    bench_add_figure(result, "reset_ns", (double)self->phase_ns[RESETS] / timers);
    bench_add_figure(result, "call_ns", (double)self->phase_ns[TICKS] / timers / CALLS);
}

void bench_kinds(const bench_job *job, bench_result *result) {
    const bench_variant kind = job->contender->variant;
    const uint32_t scopes = bench_scopes_for(job->timers);
    contest self = {.trial = {.job = job, .result = result},
                    .count = job->timers,
                    .spec = {.fn = on_due,
                             .period = PERIOD,
                             .count = kind == BENCH_COUNTED ? COUNT : 0,
                             .group = kind == BENCH_GROUPED ? 1 : 0,
                             .flags = kind == BENCH_NOTIFYING ? TKW_NOTIFY_END : 0}};
    self.wheel = tkw_create(&(tkw_config){.max_timers = self.count,
                                          .max_scopes = scopes,
                                          .max_commands = 1,
                                          .groups = self.spec.group + 1,
                                          .user = &self.trial.tally,
                                          .prefault = true,
                                          .clock = kind == BENCH_HOOKED ? read_clock : NULL,
                                          .wake = kind == BENCH_HOOKED ? wake : NULL,
                                          .hook_arg = &self.now});
    if (self.wheel == NULL) {
        result->failure = "could not be created";
        return;
    }
    self.scopes = bench_commit(scopes, sizeof *self.scopes);
    for (uint32_t scope = 0; kind == BENCH_SCOPED && scope < scopes; scope++) {
        self.scopes[scope] = tkw_scope_open(self.wheel, NULL);
        if (self.scopes[scope].id == 0) {
            result->failure = "refused a call";
        }
    }
    self.handles = bench_commit(self.count, sizeof *self.handles);
    self.order = bench_numbers(self.count);
    self.delays = bench_numbers(self.count);
    bench_shuffle(&self.trial, self.order, self.count);
    for (uint32_t id = 0; id < self.count; id++) {
        self.delays[id] = 1 + bench_uniform(&self.trial, PERIOD);
    }

    play_rounds(&self);

    (void)tkw_destroy(self.wheel);
    bench_release(self.scopes);
    bench_release(self.handles);
    bench_release(self.order);
    bench_release(self.delays);
}
