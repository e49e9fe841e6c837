/* The store's lifetime. */
#include "action/store.h"

#include <errno.h>
#include <stdlib.h>

#include "base/reserved.h"
#include "platform/memory.h"

#define DEFAULT_MAX_ACTIONS (UINT32_C(1) << 16)
#define DEFAULT_STEPS_PER_ACTION UINT64_C(16)

static void free_store(tkw_actions *actions) {
    tkwi_slab_destroy(&actions->steps);
    tkwi_slab_destroy(&actions->details);
    tkwi_slab_destroy(&actions->runs);
    free(actions);
}

/* It comes after the notices, so every run has ended. */
static tkw_ticks forget_wheel(void *arg, const tkw_call *call) {
    (void)call;
    tkw_actions *actions = arg;
    actions->is_closed = true;
    actions->wheel = NULL;
    return TKW_STOP;
}

/* Runs come due in no order, so a large store would miss the TLB on each. */
static bool reserve(tkwi_slab *slab, uint32_t capacity, size_t record_size) {
    if (!tkwi_slab_init(slab, capacity, record_size, false)) {
        return false;
    }
    tkwi_memory_expect_random_access(slab->records, capacity * record_size);
    return true;
}

static int set_up(tkw_actions *actions, const tkw_actions_config *config) {
    const uint32_t runs = config->max_actions != 0 ? config->max_actions : DEFAULT_MAX_ACTIONS;
    const uint64_t wanted =
        config->max_steps != 0 ? config->max_steps : runs * DEFAULT_STEPS_PER_ACTION;
    const uint32_t steps = wanted < TKW_MAX_CAPACITY ? (uint32_t)wanted : TKW_MAX_CAPACITY;
    if (!reserve(&actions->runs, runs, sizeof(action_run)) ||
        !reserve(&actions->steps, steps, sizeof(action_step)) ||
        !reserve(&actions->details, steps, sizeof(step_detail))) {
        return ENOMEM;
    }
    const tkw_scope_spec sentinel = {.on_end = forget_wheel, .arg = actions};
    actions->sentinel = tkw_scope_open(actions->wheel, &sentinel);
    return actions->sentinel.id != 0 ? 0 : ENOSPC;
}

tkw_actions *tkw_actions_create(tkw_wheel *wheel, const tkw_actions_config *config) {
    static const tkw_actions_config defaults = {0};
    config = config != NULL ? config : &defaults;
    if (wheel == NULL || tkw_wheel_of(wheel) != wheel || config->max_actions > TKW_MAX_CAPACITY ||
        config->max_steps > TKW_MAX_CAPACITY || !TKWI_RESERVED_IS_ZERO(config)) {
        errno = EINVAL;
        return NULL;
    }
    tkw_actions *actions = calloc(1, sizeof *actions);
    if (actions == NULL) {
        return NULL;
    }
    actions->wheel = wheel;
    const int error = set_up(actions, config);
    if (error != 0) {
        free_store(actions);
        errno = error;
        return NULL;
    }
    return actions;
}

static tkw_timer timer_of_slot(const tkw_actions *actions, uint32_t index) {
    const bool is_taken = tkwi_slab_handle(&actions->runs, index) != 0;
    return is_taken ? run_timer(run_at(actions, index)) : (tkw_timer){0};
}

/* Follows a sync. A run that is still owed its notice after a whole sync ended in its batch. */
static bool finds_a_start_in_a_batch(tkw_actions *actions) {
    const uint32_t touched = tkwi_slab_touched(&actions->runs);
    for (uint32_t index = 1; index <= touched; index++) {
        const tkw_timer timer = timer_of_slot(actions, index);
        if (timer.id == 0) {
            continue;
        }
        action_run *run = run_at(actions, index);
        tkw_info info = {0};
        const tkw_status status = tkw_query(actions->wheel, timer, &info);
        if (status == TKW_BUSY || run->is_owed_notice) {
            return true;
        }
        run->is_owed_notice = status == TKW_GONE;
    }
    return false;
}

/* Refuses new starts from here on, unless one waits in a batch and would outlive the store. */
static tkw_status close_store(tkw_actions *actions) {
    const tkw_status status = tkw_sync(actions->wheel);
    if (status != TKW_OK) {
        return status;
    }
    if (finds_a_start_in_a_batch(actions)) {
        return TKW_BUSY;
    }
    actions->is_closed = true;
    tkw_sync(actions->wheel);
    actions->is_closed = !finds_a_start_in_a_batch(actions);
    return actions->is_closed ? TKW_OK : TKW_BUSY;
}

static tkw_status end_all_runs(tkw_actions *actions) {
    tkw_wheel *wheel = actions->wheel;
    const tkw_status status = close_store(actions);
    if (status != TKW_OK) {
        return status;
    }
    const uint32_t touched = tkwi_slab_touched(&actions->runs);
    for (uint32_t index = 1; index <= touched; index++) {
        if (tkw_cancel(wheel, timer_of_slot(actions, index)) == TKW_OK) {
            run_at(actions, index)->is_destroyed = true;
        }
    }
    tkw_scope_close(wheel, actions->sentinel);
    return tkw_sync(wheel);
}

tkw_status tkw_actions_destroy(tkw_actions *actions) {
    if (actions == NULL) {
        return TKW_INVALID;
    }
    const tkw_status status = actions->wheel != NULL ? end_all_runs(actions) : TKW_OK;
    if (status == TKW_OK) {
        free_store(actions);
    }
    return status;
}
