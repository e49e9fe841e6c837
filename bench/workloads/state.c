/* Snapshots, hashes and saves of scoped timers, whose set order has nothing to do with where they
 * are stored, as in a game that has run for a while. */
#include "workloads/trial.h"

#include <string.h>
#include <tickwheel/state.h>

enum {
    SPAN = 4096,
    TICKS_ROLLED_BACK = 8,
    COPIED_BYTES = 64, /* for each timer, in the yardstick */
    LEAST_ROUNDS = 4
};

typedef struct {
    bench_trial trial;
    tkw_wheel *wheel;
    tkw_names *names;
    tkw_snapshot *snapshot;
    uint64_t hash;
    unsigned char *save; /* both have room for the yardstick's bytes */
    unsigned char *copy;
    size_t room;
    size_t save_size;
} state_contest;

typedef tkw_status operation_fn(state_contest *self);

static tkw_ticks on_due(void *id, const tkw_call *call) {
    return bench_fire(call->user, bench_id_of(id));
}

static bool append(void *arg, const void *bytes, size_t size) {
    state_contest *const self = arg;
    if (size > self->room - self->save_size) {
        return false;
    }
    memcpy(self->save + self->save_size, bytes, size);
    self->save_size += size;
    return true;
}

static tkw_status copy_plainly(state_contest *self) {
    memcpy(self->copy, self->save, (size_t)self->trial.job->timers * COPIED_BYTES);
    return TKW_OK;
}

static tkw_status take(state_contest *self) {
    return tkw_snapshot_take(self->snapshot);
}

static tkw_status restore(state_contest *self) {
    return tkw_snapshot_restore(self->snapshot);
}

static tkw_status hash(state_contest *self) {
    return tkw_hash(self->wheel, self->names, &self->hash, NULL);
}

static tkw_status save(state_contest *self) {
    self->save_size = 0;
    return tkw_save(self->wheel, self->names, append, self, NULL);
}

static tkw_status load(state_contest *self) {
    return tkw_load(self->wheel, self->names, self->save, self->save_size, NULL);
}

static void require(state_contest *self, tkw_status status) {
    if (status != TKW_OK) {
        self->trial.result->failure = "refused a call";
    }
}

/* The first round is not timed, since it touches new memory. */
static void time_operation(state_contest *self, const char *name, operation_fn *operation,
                           tkw_ticks ticks_before) {
    bench_trial *const trial = &self->trial;
    const bench_result *const result = trial->result;
    const uint64_t before_ns = result->timed_ns;
    const uint64_t before_operations = result->operations;
    require(self, operation(self));
    trial->opened_ns = bench_now_ns();
    for (int round = 0; round < LEAST_ROUNDS || bench_wants_more(trial); round++) {
        require(self, tkw_advance(self->wheel, ticks_before));
        bench_start_clock(trial);
        require(self, operation(self));
        bench_stop_clock(trial, trial->job->timers);
    }
    bench_add_figure(trial->result, name,
                     (double)(result->timed_ns - before_ns) /
                         (double)(result->operations - before_operations));
}

static void fill_wheel(state_contest *self) {
    bench_trial *const trial = &self->trial;
    const uint32_t count = trial->job->timers;
    tkw_timer *const handles = bench_commit(count, sizeof *handles);
    uint32_t *const order = bench_numbers(count);
    tkw_spec spec = {.fn = on_due, .delay = SPAN};
    for (uint32_t id = 0; id < count; id++) {
        if (id % BENCH_SCOPE_TIMERS == 0) {
            spec.scope = tkw_scope_open(self->wheel, NULL);
        }
        spec.arg = bench_arg_of(id);
        spec.period = id % 2 == 0 ? bench_uniform(trial, SPAN) : 0;
        require(self, tkw_set(self->wheel, &spec, &handles[id]));
    }
    bench_shuffle(trial, order, count);
    for (uint32_t i = 0; i < count; i++) {
        require(self, tkw_reset(self->wheel, handles[order[i]], bench_uniform(trial, SPAN)));
    }
    require(self, tkw_tick(self->wheel));
    bench_release(handles);
    bench_release(order);
}

static void expect_hash(state_contest *self) {
    require(self, hash(self));
    if (self->hash != self->trial.result->checksum) {
        self->trial.result->failure = "came back with another hash";
    }
}

static void time_all(state_contest *self) {
    bench_result *const result = self->trial.result;
    fill_wheel(self);
    require(self, hash(self));
    result->checksum = self->hash;
    time_operation(self, "take_ns", take, 0);
    time_operation(self, "restore_ns", restore, TICKS_ROLLED_BACK);
    expect_hash(self);
    time_operation(self, "memcpy_ns", copy_plainly, 0);
    time_operation(self, "hash_ns", hash, 0);
    time_operation(self, "save_ns", save, 0);
    time_operation(self, "load_ns", load, TICKS_ROLLED_BACK);
    expect_hash(self);
    bench_add_figure(result, "save_bytes", (double)self->save_size / self->trial.job->timers);
}

void bench_state(const bench_job *job, bench_result *result) {
    state_contest self = {.trial = {.job = job, .result = result},
                          .names = tkw_names_create(),
                          .room = (size_t)job->timers * COPIED_BYTES + 4096};
    self.wheel = tkw_create(&(tkw_config){
        .max_timers = job->timers, .max_commands = 1, .user = &self.trial.tally, .prefault = true});
    self.snapshot = tkw_snapshot_create(self.wheel);
    self.save = bench_commit(self.room, 1);
    self.copy = bench_commit(self.room, 1);
    const tkw_name_spec name = {.name = "on_due", .fn = on_due, .arg_is_number = true};
    if (self.snapshot == NULL || tkw_names_add(self.names, &name) != TKW_OK) {
        result->failure = "could not be created";
    } else {
        time_all(&self);
    }
    tkw_snapshot_destroy(self.snapshot);
    (void)tkw_destroy(self.wheel);
    tkw_names_destroy(self.names);
    bench_release(self.save);
    bench_release(self.copy);
}
