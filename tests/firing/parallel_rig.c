#include "firing/parallel_rig.h"

#include "support/insides.h"

void parallel_rig_configure(rig *r, tkw_config config) {
    rig_configure(r, config);
    assert_ok(tkw_set_parallel(r->wheel, 0, split_for, split_of(r)));
}

static int set_up(void **state, split_kind kind) {
    parallel_rig *const self = harness_calloc(1, sizeof *self);
    self->way.kind = kind;
    *state = self;
    CONFIGURE_PARALLEL(&self->base, .groups = 2, .max_timers = 1024);
    return 0;
}

int parallel_rig_setup_whole(void **state) {
    return set_up(state, SPLIT_WHOLE);
}

int parallel_rig_setup_backwards(void **state) {
    return set_up(state, SPLIT_BACKWARDS);
}

int parallel_rig_setup_shuffled(void **state) {
    return set_up(state, SPLIT_SHUFFLED);
}

int parallel_rig_setup_elsewhere(void **state) {
    return set_up(state, SPLIT_ELSEWHERE);
}

static void take_steps(rig_step steps[4], tkw_wheel *wheel, tkw_timer caller) {
    for (size_t i = 0; i < 4 && steps[i].verb != NOTHING; i++) {
        steps[i].timer = steps[i].timer.id != 0 ? steps[i].timer : caller;
        steps[i] = rig_step_on(wheel, steps[i]);
    }
}

static tkw_ticks run_job(void *arg, const tkw_call *call) {
    job *const self = arg;
    if (call->ended != TKW_END_NONE) {
        (void)rig_log_call(self->name, call);
        take_steps(self->notice_steps, call->wheel, call->timer);
        const char *const fault = insides_check(call->wheel);
        if (fault != NULL) {
            rig_note(call->user, fault);
        }
        return TKW_CONTINUE;
    }
    self->last_call = *call;
    if (self->calls++ != 0) {
        return TKW_CONTINUE;
    }
    take_steps(self->steps, self->plainly ? tkw_wheel_of(call->wheel) : call->wheel, call->timer);
    return self->returns;
}

void job_set(rig *r, job *self, tkw_spec spec) {
    spec.fn = run_job;
    spec.arg = self;
    spec.flags |= TKW_NOTIFY_END;
    self->timer = rig_set(r, spec);
}
