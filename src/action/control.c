/* Starting, pausing, resuming and cancelling, which are calls on the run's timer; and appending. */
#include "action/store.h"

#include <string.h>

#include "action/discard.h"
#include "base/reserved.h"
#include "kernel/route.h"
#include "kernel/set.h"

typedef tkw_status timer_call_fn(tkw_wheel *wheel, tkw_timer timer);

static tkw_wheel *wheel_or_null(const tkw_actions *actions) {
    return actions != NULL && actions->kernel != NULL ? &actions->kernel->handle : NULL;
}

static bool is_route_to(const tkw_actions *actions, const tkw_wheel *route) {
    return actions != NULL && tkwi_kernel_of(route) == actions->kernel;
}

void tkwi_action_clear_run(action_run *run, tkw_actions *actions) {
    /* All but the timer, which other threads may be reading. */
    memset(run, 0, offsetof(action_run, timer));
    memset((char *)run + offsetof(action_run, handle), 0,
           sizeof *run - offsetof(action_run, handle));
    run->actions = actions;
    *waits_of(run, WAITER) = *waits_of(run, AWAITED) = (tkwi_list){0};
    /* A restore or a load leaves the rows that it frees as they were. */
    actions->ranks[run_index(run)] = (tkwi_rank){0};
}

static void set_up_run(action_run *run, tkw_actions *actions, uint32_t root,
                       const tkw_action_spec *spec) {
    tkwi_action_clear_run(run, actions);
    run->root = root;
    run->handle = step_handle(actions, root);
    *ending_of(run) = (run_ending){.on_finish = spec->on_finish, .arg = spec->arg};
    run->once_per_advance = spec->flags != 0;
    run->planned = tkwi_action_begin_head(run, root, 0);
    run->may_be_deferred = run->planned == 0;
}

static tkw_status start_run(tkw_actions *actions, tkw_wheel *route, uint32_t root,
                            const tkw_action_spec *spec) {
    if (!is_route_to(actions, route) || (spec->flags & ~(uint64_t)TKW_ONCE_PER_ADVANCE) != 0 ||
        !TKWI_RESERVED_IS_ZERO(spec)) {
        return TKW_INVALID;
    }
    if (actions->is_closed) {
        return TKW_GONE;
    }
    const uint32_t index = tkwi_table_take_index(&actions->run_words);
    if (index == 0) {
        return TKW_FULL;
    }
    action_run *const run = &actions->runs[index];
    set_up_run(run, actions, root, spec);
    const tkw_spec timer_spec = {.fn = tkwi_action_on_timer,
                                 .arg = run,
                                 .delay = run->planned,
                                 .group = spec->group,
                                 .flags = TKW_NOTIFY_END,
                                 .scope = spec->scope};
    const bool as_owner = tkwi_owns(route);
    tkwi_new_timer timer;
    const tkw_status status = tkwi_set_begin(route, as_owner, &timer_spec, TKWI_BY_ACTION, &timer);
    if (status != TKW_OK) {
        tkwi_table_give(&actions->run_words, index);
        return status;
    }
    const tkw_timer handle = tkwi_new_handle(actions->kernel, &timer);
    /* Releases to run_timer. */
    atomic_store_explicit(&run->timer, tkwi_key_of_timer(actions->kernel, handle),
                          memory_order_release);
    (void)tkwi_table_change(&actions->steps, tkwi_table_key(&actions->steps, run->handle.id),
                            ROLE_PART, ROLE_ROOT + index);
    tkwi_set_finish(route, as_owner, &timer);
    return TKW_OK;
}

tkw_status tkw_action_start_in(tkw_actions *actions, tkw_wheel *batch, tkw_action action,
                               const tkw_action_spec *spec) {
    static const tkw_action_spec plain = {0};
    uint32_t root = 0;
    tkw_status status =
        actions != NULL ? tkwi_action_claim_draft(actions, action, &root) : TKW_INVALID;
    if (status == TKW_OK &&
        (status = start_run(actions, batch, root, spec != NULL ? spec : &plain)) != TKW_OK) {
        tkwi_action_discard_tree(actions, root);
    }
    return status;
}

/* TKW_INVALID for a live step that is not the root of a run. */
static tkw_status find_timer(const tkw_actions *actions, tkw_action action, tkw_timer *timer) {
    uint32_t index = 0;
    const uint32_t role = find_step(actions, action, &index);
    if (role < ROLE_ROOT) {
        return role == ROLE_FREE ? TKW_GONE : TKW_INVALID;
    }
    timer->id = tkwi_table_handle(&actions->kernel->claims.tables.timers,
                                  run_timer(run_of_role(actions, role)));
    /* A root is freed before its run, so if it is still there the timer was its own. */
    return find_step(actions, action, &index) != ROLE_FREE ? TKW_OK : TKW_GONE;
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

tkw_status tkw_action_finish_in(tkw_actions *actions, tkw_wheel *batch, tkw_action action) {
    tkw_timer timer = {0};
    const tkw_status status =
        is_route_to(actions, batch) ? find_timer(actions, action, &timer) : TKW_INVALID;
    if (status != TKW_OK) {
        return status;
    }
    tkwi_command command = {.verb = TKWI_LAYER_CHANGE,
                            .key = tkwi_key_of_timer(actions->kernel, timer),
                            .ticks = (uintptr_t)&actions->layer};
    return tkwi_route_change(batch, &command, 0);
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

tkw_status tkw_action_finish(tkw_actions *actions, tkw_action action) {
    return tkw_action_finish_in(actions, wheel_or_null(actions), action);
}

bool tkw_action_alive(const tkw_actions *actions, tkw_action action) {
    tkw_timer timer = {0};
    const tkw_status status = actions != NULL ? find_timer(actions, action, &timer) : TKW_GONE;
    return status == TKW_OK ? tkw_alive(wheel_or_null(actions), timer) : status == TKW_INVALID;
}

/* Finds the group, and the root above it, if this thread may change them. */
static tkw_status find_group(tkw_actions *actions, tkw_action parent, bool is_claimed,
                             uint32_t *group, tkw_action *root) {
    const uint32_t role = find_step(actions, parent, group);
    if (role == ROLE_FREE) {
        return tkwi_action_why_not_found(parent);
    }
    if (!is_claimed && actions->kernel != NULL && !tkwi_owns(&actions->kernel->handle)) {
        return TKW_NOT_OWNER;
    }
    *root = step_handle(actions, tkwi_action_root_of(actions, *group));
    const uint8_t kind = step_at(actions, *group)->kind;
    return kind == STEP_SEQUENCE || kind == STEP_PARALLEL ? TKW_OK : TKW_INVALID;
}

/* Sets `*is_refused` if the step is to be freed. */
static tkw_status append_step(tkw_actions *actions, tkw_action parent, bool is_claimed,
                              tkw_action step, bool *is_refused) {
    uint32_t group = 0;
    uint32_t index = 0;
    tkw_action root = {0};
    tkw_status status = find_group(actions, parent, is_claimed, &group, &root);
    action_run *const run = run_of_role(actions, find_step(actions, root, &index));
    if (index != 0 && root.id == step.id) {
        return TKW_INVALID;
    }
    if (status == TKW_OK && run != NULL) {
        tkwi_catch_up(actions->kernel);
        const uint64_t word = run_live_word(run);
        /* A tree that is being finished has no next tick for its further appends to wait for. */
        const bool is_spent = run->is_skipping && run->appends >= TKW_ACTION_MAX_CHAIN;
        status = word == 0 || is_spent ? TKW_GONE : tkwi_is_applied(word) ? TKW_OK : TKW_BUSY;
    }
    *is_refused = status != TKW_OK;
    if (status == TKW_OK && (status = tkwi_action_claim_draft(actions, step, &index)) == TKW_OK) {
        tkwi_action_attach(actions, group, index);
        if (run != NULL) {
            tkwi_action_join(run, group, index);
        }
    }
    return status;
}

tkw_status tkw_action_append(tkw_actions *actions, tkw_action parent, tkw_action step) {
    if (actions == NULL) {
        return TKW_INVALID;
    }
    /* A draft is claimed while it changes, so that no other thread starts it meanwhile. */
    uint32_t index = 0;
    const bool is_claimed = tkwi_action_claim_draft(actions, parent, &index) == TKW_OK;
    bool is_refused = false;
    const tkw_status status = append_step(actions, parent, is_claimed, step, &is_refused);
    if (is_claimed) {
        tkwi_action_return_draft(actions, parent);
    }
    if (is_refused) {
        (void)tkwi_action_discard_draft(actions, step);
    }
    return status;
}
