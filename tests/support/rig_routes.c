/* The half of the rig that makes calls: routes, steps and actors. */
#include "support/rig.h"

typedef struct {
    rig_work_fn *work;
    tkw_wheel *wheel;
    void *arg;
    bool done;
} job;

static void *run_job(void *arg) {
    job *e = arg;
    e->work(e->wheel, e->arg);
    e->done = true;
    return NULL;
}

static tkw_ticks run_job_in_callback(void *arg, const tkw_call *call) {
    (void)call;
    run_job(arg);
    return TKW_CONTINUE;
}

void rig_run(rig *r, rig_route route, rig_work_fn *work, void *arg) {
    job e = {.work = work, .wheel = r->wheel, .arg = arg};
    const tkw_scope_spec carrier = {.on_end = run_job_in_callback, .arg = &e};
    switch (route) {
    case FROM_OWNER:
        run_job(&e);
        break;
    case FROM_CALLBACK:
        assert_ok(tkw_scope_close(r->wheel, tkw_scope_open(r->wheel, &carrier)));
        assert_ok(tkw_sync(r->wheel));
        break;
    case FROM_THREAD:
        harness_elsewhere(run_job, &e);
        break;
    case FROM_BATCH:
        e.wheel = tkw_batch_begin(r->wheel, 0);
        assert_non_null(e.wheel);
        run_job(&e);
        assert_ok(tkw_batch_submit(e.wheel));
        (void)tkw_sync(r->wheel); /* refused to an actor, whose batch waits for the pass to end */
        break;
    }
    assert_true(e.done);
}

static bool keep_visiting(void *arg, tkw_timer timer, const tkw_info *info) {
    (void)arg;
    (void)timer;
    (void)info;
    return true;
}

static tkw_status make_call(tkw_wheel *wheel, rig_step *step) {
    const tkw_scope_spec scope_spec = {.on_end = step->spec.fn, .arg = step->spec.arg};
    tkw_stats stats = {0};
    switch (step->verb) {
    case SET_TIMER:
        return tkw_set(wheel, &step->spec, &step->timer);
    case CANCEL:
        return tkw_cancel(wheel, step->timer);
    case RESET:
        return tkw_reset(wheel, step->timer, step->ticks);
    case POSTPONE:
        return tkw_postpone(wheel, step->timer, step->ticks);
    case PAUSE:
        return tkw_pause(wheel, step->timer);
    case RESUME:
        return tkw_resume(wheel, step->timer);
    case OPEN_SCOPE:
        step->scope = tkw_scope_open(wheel, &scope_spec);
        return step->scope.id != 0 ? TKW_OK : TKW_INVALID;
    case CLOSE_SCOPE:
        return tkw_scope_close(wheel, step->scope);
    case PAUSE_SCOPE:
        return tkw_scope_pause(wheel, step->scope);
    case RESUME_SCOPE:
        return tkw_scope_resume(wheel, step->scope);
    case OWN:
        return tkw_own(wheel);
    case TICK:
        return tkw_tick(wheel);
    case ADVANCE:
        return tkw_advance(wheel, step->ticks);
    case TICK_BEGIN:
        return tkw_tick_begin(wheel);
    case TICK_THROUGH:
        return tkw_tick_through(wheel, 0);
    case TICK_END:
        return tkw_tick_end(wheel);
    case SYNC:
        return tkw_sync(wheel);
    case SLEEP_BEGIN:
        return tkw_sleep_begin(wheel, &step->ticks);
    case DISOWN:
        return tkw_disown(wheel);
    case DESTROY:
        return tkw_destroy(wheel);
    case SET_HORIZON:
        return tkw_set_horizon(wheel, step->ticks);
    case NEXT_WAKE:
        return tkw_next_wake(wheel, &step->ticks);
    case SLEEP_END:
        return tkw_sleep_end(wheel);
    case QUERY:
        return tkw_query(wheel, step->timer, &step->info);
    case VISIT:
        return tkw_visit(wheel, step->scope, keep_visiting, NULL);
    case GET_STATS:
        return tkw_get_stats(wheel, &stats);
    default:
        return TKW_OK;
    }
}

static void take_step(tkw_wheel *wheel_or_batch, void *arg) {
    rig_step *step = arg;
    step->status = make_call(wheel_or_batch, step);
}

rig_step rig_step_on(tkw_wheel *wheel_or_batch, rig_step step) {
    take_step(wheel_or_batch, &step);
    return step;
}

rig_step rig_step_by(rig *r, rig_route route, rig_step step) {
    rig_run(r, route, take_step, &step);
    return step;
}

void rig_expect_late_error(rig *r, tkw_status error, rig_step step) {
    const bool queued = r->route == FROM_THREAD || r->route == FROM_BATCH;
    const uint64_t refused = rig_stats(r).refused;
    assert_int_equal(rig_step_by(r, r->route, step).status, queued ? TKW_OK : error);
    assert_int_equal(rig_stats(r).refused, refused + (queued ? 1 : 0));
}

tkw_timer rig_set(rig *r, tkw_spec spec) {
    const rig_step step = rig_step_by(r, r->route, (rig_step){.verb = SET_TIMER, .spec = spec});
    assert_ok(step.status);
    return step.timer;
}

tkw_timer rig_set_on(tkw_wheel *wheel_or_batch, tkw_spec spec) {
    tkw_timer timer = {0};
    assert_ok(tkw_set(wheel_or_batch, &spec, &timer));
    return timer;
}

tkw_scope rig_open(rig *r, void *name) {
    const rig_step open = {.verb = OPEN_SCOPE, .spec = {.fn = rig_log_call, .arg = name}};
    const rig_step step = rig_step_by(r, r->route, open);
    assert_ok(step.status);
    return step.scope;
}

tkw_ticks rig_act(void *actor, const tkw_call *call) {
    rig_actor *self = actor;
    rig_log_call(self->name, call);
    if (self->has_acted || self->in_notice != (call->ended != TKW_END_NONE)) {
        return TKW_CONTINUE;
    }
    self->has_acted = true;
    for (size_t i = 0; i < COUNT_OF(self->steps) && self->steps[i].verb != NOTHING; i++) {
        if (self->steps[i].timer.id == 0) {
            self->steps[i].timer = call->timer;
        }
        self->steps[i] = rig_step_by(call->user, self->route, self->steps[i]);
    }
    return self->returns;
}

rig_actor rig_actor_on_route(const rig *r, void *name, rig_step step) {
    const rig_route route = r->route == FROM_CALLBACK ? FROM_OWNER : r->route;
    return (rig_actor){.name = name, .steps = {step}, .route = route};
}
