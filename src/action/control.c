/* Starting, pausing, resuming and cancelling, from any thread: each is a call on the run's timer.
 */
#include "action/store.h"

#include "base/reserved.h"

typedef tkw_status timer_call_fn(tkw_wheel *wheel, tkw_timer timer);

static tkw_wheel *wheel_or_null(const tkw_actions *actions) {
    return actions != NULL ? actions->wheel : NULL;
}

static tkw_status check_start(const tkw_actions *actions, tkw_wheel *route,
                              const tkw_action_spec *spec) {
    if (tkw_wheel_of(route) != actions->wheel || !TKWI_RESERVED_IS_ZERO(spec)) {
        return TKW_INVALID;
    }
    return actions->is_closed ? TKW_GONE : TKW_OK;
}

static void set_up_run(action_run *run, tkw_actions *actions, uint32_t root,
                       const tkw_action_spec *spec) {
    const tkw_ticks wake = step_at(actions, root)->wake;
    run_set_timer(run, (tkw_timer){0});
    /* Relaxed: setting the timer publishes it. */
    atomic_store_explicit(&run->holders, 2, memory_order_relaxed);
    run->actions = actions;
    run->root = run->focus = run->focus_parent = run->focus_next = root;
    run->handle = step_handle(actions, root);
    run->glide = NULL;
    run->now = 0;
    run->planned = wake != 0 ? wake : TKW_NEVER;
    run->started_on = tkw_now(actions->wheel);
    run->on_finish = spec->on_finish;
    run->arg = spec->arg;
    run->first_watcher = run->last_watcher = 0;
    run->has_appended = run->is_walking = run->is_held = run->is_done = run->is_destroyed = false;
    run->is_owed_notice = false;
}

/* Takes over the claimed tree, whatever goes wrong. */
static tkw_status launch(tkw_actions *actions, tkw_wheel *route, uint32_t root,
                         const tkw_action_spec *spec) {
    tkw_status status = check_start(actions, route, spec);
    const uint32_t run_index = status == TKW_OK ? tkwi_slab_take(&actions->runs) : 0;
    if (run_index == 0) {
        tkwi_action_free_tree(actions, root);
        return status != TKW_OK ? status : TKW_FULL;
    }
    action_run *run = run_at(actions, run_index);
    tkwi_action_prime(actions, root, 0);
    set_up_run(run, actions, root, spec);
    const tkw_spec timer_spec = {.fn = tkwi_action_on_timer,
                                 .arg = run,
                                 .delay = step_at(actions, root)->wake,
                                 .group = spec->group,
                                 .flags = TKW_NOTIFY_END,
                                 .scope = spec->scope};
    tkwi_slab_change(&actions->steps, run->handle.id, ROLE_PART, ROLE_ROOT + run_index);
    tkw_timer timer;
    status = tkw_set(route, &timer_spec, &timer);
    if (status != TKW_OK) {
        tkwi_action_free_tree(actions, root);
        tkwi_slab_give(&actions->runs, run_index);
        return status;
    }
    run_set_timer(run, timer);
    if (timer_spec.delay == 0 && tkw_is_owner(route)) {
        tkwi_action_present(run); /* settles the first call before a pause can blur it */
    }
    tkwi_action_release_run(run);
    return TKW_OK;
}

tkw_status tkw_action_start_in(tkw_actions *actions, tkw_wheel *batch, tkw_action action,
                               const tkw_action_spec *spec) {
    static const tkw_action_spec plain = {0};
    if (actions == NULL) {
        return TKW_INVALID;
    }
    uint32_t root = 0;
    const tkw_status status = tkwi_action_claim_draft(actions, action, &root);
    return status != TKW_OK ? status : launch(actions, batch, root, spec != NULL ? spec : &plain);
}

/* TKW_INVALID for a live step that is not the root of a run. */
static tkw_status find_timer(const tkw_actions *actions, tkw_action action, tkw_timer *timer) {
    uint32_t role = ROLE_PART;
    if (tkwi_slab_find(&actions->steps, action.id, &role) == 0) {
        return TKW_GONE;
    }
    if (role < ROLE_ROOT) {
        return TKW_INVALID;
    }
    *timer = run_timer(run_at(actions, role - ROLE_ROOT));
    /* A root is freed before its run, so if it is still there the timer was its own. */
    return tkwi_slab_find(&actions->steps, action.id, NULL) != 0 ? TKW_OK : TKW_GONE;
}

static bool is_route_to(const tkw_actions *actions, tkw_wheel *route) {
    return actions != NULL && tkw_wheel_of(route) == actions->wheel;
}

static tkw_status call_on_timer(const tkw_actions *actions, tkw_wheel *route, tkw_action action,
                                timer_call_fn *call) {
    tkw_timer timer = {0};
    const tkw_status status =
        is_route_to(actions, route) ? find_timer(actions, action, &timer) : TKW_INVALID;
    return status != TKW_OK ? status : call(route, timer);
}

tkw_status tkw_action_cancel_in(tkw_actions *actions, tkw_wheel *batch, tkw_action action) {
    if (is_route_to(actions, batch) && tkwi_action_discard_draft(actions, action)) {
        return TKW_OK;
    }
    return call_on_timer(actions, batch, action, tkw_cancel);
}

tkw_status tkw_action_pause_in(tkw_actions *actions, tkw_wheel *batch, tkw_action action) {
    return call_on_timer(actions, batch, action, tkw_pause);
}

tkw_status tkw_action_resume_in(tkw_actions *actions, tkw_wheel *batch, tkw_action action) {
    return call_on_timer(actions, batch, action, tkw_resume);
}

tkw_status tkw_action_start(tkw_actions *actions, tkw_action action, const tkw_action_spec *spec) {
    return tkw_action_start_in(actions, wheel_or_null(actions), action, spec);
}

tkw_status tkw_action_cancel(tkw_actions *actions, tkw_action action) {
    return tkw_action_cancel_in(actions, wheel_or_null(actions), action);
}

tkw_status tkw_action_pause(tkw_actions *actions, tkw_action action) {
    return tkw_action_pause_in(actions, wheel_or_null(actions), action);
}

tkw_status tkw_action_resume(tkw_actions *actions, tkw_action action) {
    return tkw_action_resume_in(actions, wheel_or_null(actions), action);
}

bool tkw_action_alive(const tkw_actions *actions, tkw_action action) {
    tkw_timer timer = {0};
    const tkw_status status = actions != NULL ? find_timer(actions, action, &timer) : TKW_GONE;
    return status == TKW_OK ? tkw_alive(actions->wheel, timer) : status == TKW_INVALID;
}
