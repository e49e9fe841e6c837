/* The store's lifetime. */
#include "action/store.h"

#include <errno.h>

#include "action/discard.h"
#include "base/reserved.h"
#include "kernel/route.h"
#include "platform/system.h"

#define DEFAULT_MAX_ACTIONS TKWI_DEFAULT_CAPACITY(UINT32_C(1) << 16)
#define DEFAULT_STEPS_PER_ACTION UINT64_C(16)

static const tkw_actions_config defaults = {0};

static bool is_valid(const tkw_actions_config *config) {
    return config->max_actions <= TKW_MAX_CAPACITY && config->max_steps <= TKW_MAX_CAPACITY &&
           TKWI_RESERVED_IS_ZERO(config);
}

static void lay_out(tkwi_arena *arena, const void *valid_config) {
    const tkw_actions_config *const config = valid_config;
    const uint32_t runs = tkwi_or_default(config->max_actions, DEFAULT_MAX_ACTIONS);
    const uint32_t steps = tkwi_or_default(
        config->max_steps, tkwi_clamp(runs * DEFAULT_STEPS_PER_ACTION, 1, TKW_MAX_CAPACITY));
    tkw_actions stand_in = {0};
    tkw_actions *const placed = tkwi_arena_take(arena, 1, sizeof(tkw_actions));
    tkw_actions *const actions = placed != NULL ? placed : &stand_in;
    /* A row has 35 bits of generations at the least, so no spares are needed. */
    tkwi_table_shape shape = {.rows = steps,
                              .row_size = sizeof(action_step),
                              .state_bits = tkwi_log2(tkwi_max(steps, ROLE_ROOT + runs) + 1),
                              .linked = true};
    tkwi_table_init(&actions->steps, arena, shape);
    actions->branches = tkwi_arena_take(arena, (uint64_t)steps + 1, sizeof(action_branch));
    shape.row_size = sizeof(step_detail);
    tkwi_table_init(&actions->details, arena, shape);
    shape.rows = runs;
    shape.row_size = sizeof(uint64_t);
    tkwi_table_init(&actions->run_words, arena, shape);
    actions->ease_heads = tkwi_table_add_column(&actions->run_words, arena, sizeof(ease_head));
    /* Two columns in one piece, which spares a small store the padding. */
    actions->ranks =
        tkwi_table_add_column(&actions->run_words, arena, sizeof(tkwi_rank) + sizeof(run_waits));
    actions->waits = placed != NULL ? (run_waits *)(void *)(actions->ranks + runs + 1) : NULL;
    actions->runs = tkwi_table_add_column(&actions->run_words, arena, sizeof(action_run));
}

/* It comes after the notices, so every run has ended. */
static void forget_wheel(tkwi_layer *layer) {
    tkw_actions *const actions = TKWI_CONTAINER(tkw_actions, layer, layer);
    actions->is_closed = true;
    actions->kernel = NULL;
}

size_t tkw_actions_size(const tkw_actions_config *config) {
    config = config != NULL ? config : &defaults;
    return is_valid(config) ? tkwi_arena_measure(lay_out, config) : 0;
}

tkw_actions *tkw_actions_create(tkw_wheel *wheel, const tkw_actions_config *config) {
    static const tkwi_layer_type layer_type = {.change = tkwi_action_ask_to_finish,
                                               .notify = tkwi_action_finish_now,
                                               .wheel_ends = forget_wheel,
                                               .state = &tkwi_action_state};
    config = config != NULL ? config : &defaults;
    if (tkwi_kernel_of(wheel) == NULL || tkwi_is_batch(wheel) || !is_valid(config)) {
        errno = EINVAL;
        return NULL;
    }
    if (wheel->kernel->dying) {
        errno = ENOSPC;
        return NULL;
    }
    const tkwi_block_options options = {
        .memory = config->memory, .huge_pages = true, .heap_if_small = true};
    tkwi_block block;
    tkw_actions *const actions = tkwi_arena_build(lay_out, config, options, &block);
    if (actions != NULL) {
        actions->block = block;
        actions->kernel = wheel->kernel;
        actions->id = config->id;
        tkwi_layer_attach(wheel->kernel, &actions->layer, &layer_type);
    }
    return actions;
}

/* 0 for a row that is free. */
static uint64_t timer_of_row(const tkw_actions *actions, uint32_t index) {
    const tkwi_table *const words = &actions->run_words;
    const bool is_taken = tkwi_table_state(words, tkwi_table_key_at(words, index)) != 0;
    return is_taken ? run_timer(&actions->runs[index]) : 0;
}

/* Such a start would outlive the store, even if it has been cancelled. */
static bool has_start_in_open_batch(const tkw_actions *actions) {
    const tkwi_table *const timers = &actions->kernel->claims.tables.timers;
    tkwi_apply_queues(actions->kernel);
    for (uint32_t index = tkwi_table_touched(&actions->run_words); index != 0; index--) {
        if (tkwi_phase_of(tkwi_table_state(timers, timer_of_row(actions, index))) == TKWI_BATCHED) {
            return true;
        }
    }
    return false;
}

static tkw_status leave_wheel(tkw_actions *actions) {
    tkw_wheel *const wheel = &actions->kernel->handle;
    const tkw_status status = tkw_sync(wheel);
    if (status != TKW_OK || has_start_in_open_batch(actions)) {
        return status != TKW_OK ? status : TKW_BUSY;
    }
    actions->is_closed = true;
    /* What the first sync's callbacks ended is told before the rest ends. */
    (void)tkw_sync(wheel);
    for (uint32_t index = tkwi_table_touched(&actions->run_words); index != 0; index--) {
        (void)tkwi_route_cancel(wheel, timer_of_row(actions, index), TKW_END_DESTROYED);
    }
    (void)tkw_sync(wheel);
    tkwi_layer_detach(actions->kernel, &actions->layer);
    return TKW_OK;
}

/* For what their steps own. Its destructors may build more. */
static void discard_drafts(tkw_actions *actions) {
    for (bool has_found = true; has_found;) {
        has_found = false;
        for (uint32_t index = tkwi_table_touched(&actions->steps); index != 0; index--) {
            has_found |= role_at(actions, index) == ROLE_DRAFT &&
                         tkwi_action_discard_draft(actions, step_handle(actions, index));
        }
    }
}

tkw_status tkw_actions_destroy(tkw_actions *actions) {
    if (actions == NULL) {
        return TKW_INVALID;
    }
    const tkw_status status = actions->kernel != NULL ? leave_wheel(actions) : TKW_OK;
    if (status == TKW_OK) {
        discard_drafts(actions);
        tkwi_block_release(actions->block);
    }
    return status;
}
