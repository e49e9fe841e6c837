/* Making a loop, handing it over and destroying it. */
#include <errno.h>
#include <stdlib.h>

#include "base/reserved.h"
#include "loop/internal.h"

#define DEFAULT_STEP_SECONDS 0.032
#define DEFAULT_CAPACITY (UINT32_C(1) << 18)
#define LENS_SETS 2

static double step_length_of(const tkw_loop_config *config) {
    if (config->step_rate != 0) {
        return 1 / config->step_rate;
    }
    return config->step_length != 0 ? config->step_length : DEFAULT_STEP_SECONDS;
}

static bool choose(uint32_t *field, uint32_t by_default, uint32_t limit) {
    *field = *field != 0 ? *field : by_default;
    return *field <= limit;
}

/* Fills in the defaults. False if a field is past its limit. */
static bool complete(tkw_loop_config *config) {
    const uint32_t limit = TKW_LOOP_MAX_CAPACITY;
    const double length = step_length_of(config);
    return (config->step_rate == 0 || config->step_length == 0) && length >= 1e-6 &&
           length <= 3600 && TKWI_RESERVED_IS_ZERO(config) &&
           choose(&config->max_steps, TKWI_LOOP_DEFAULT_MAX_STEPS, TKW_NO_STEP_CAP) &&
           choose(&config->groups, 1, TKW_MAX_GROUPS) &&
           choose(&config->max_timers, DEFAULT_CAPACITY, limit) &&
           choose(&config->max_objects, config->max_timers, limit) &&
           choose(&config->max_commands, DEFAULT_CAPACITY, limit) &&
           choose(&config->max_tickables, DEFAULT_CAPACITY, limit) &&
           choose(&config->max_dependencies, DEFAULT_CAPACITY, limit) &&
           config->max_lenses <= limit;
}

/* So that a delay on a time wheel does not count the part of the frame that it has yet to run. */
static tkw_ticks read_time(void *arg) {
    const tkwi_loop_clock *clock = arg;
    const uint64_t ns = atomic_load_explicit(&clock->origin, memory_order_relaxed);
    return (ns + TKWI_LOOP_NS_PER_TICK - 1) / TKWI_LOOP_NS_PER_TICK;
}

static tkw_wheel *make_private_wheel(tkwi_loop *loop, uint32_t timers, uint32_t batches) {
    return tkw_create(&(tkw_config){
        .max_timers = timers, .max_scopes = 1, .max_commands = batches, .user = loop});
}

static bool make_clock(tkwi_loop *loop, const tkw_loop_config *config, tkw_loop_clock which) {
    tkwi_loop_clock *clock = &loop->clocks[which];
    clock->is_time = which == TKW_GAME_TIME || which == TKW_REAL_TIME;
    const uint32_t scopes = config->max_objects + config->max_timers + LENS_SETS;
    clock->alarms = make_private_wheel(loop, config->max_timers, 1);
    clock->wheel = tkw_create(&(tkw_config){.max_timers = config->max_timers,
                                            .max_scopes = scopes,
                                            .max_commands = config->max_commands,
                                            .groups = clock->is_time ? 1 : config->groups,
                                            .user = config->user,
                                            .clock = clock->is_time ? read_time : NULL,
                                            .hook_arg = clock});
    return clock->alarms != NULL && clock->wheel != NULL;
}

static bool make_lens_sets(tkwi_loop *loop, uint32_t max_lenses) {
    tkw_wheel *wheel = loop->clocks[TKW_REAL_TIME].wheel; /* it runs on while the game is paused */
    tkw_lens_set_config config = {.max_lenses = max_lenses};
    loop->pause_lenses = tkw_lens_set_create(wheel, &config);
    config.payload_size = sizeof(double);
    loop->scale_lenses = tkw_lens_set_create(wheel, &config);
    return loop->pause_lenses != NULL && loop->scale_lenses != NULL;
}

static bool make_parts(tkwi_loop *loop, const tkw_loop_config *config) {
    /* A set and a cancel for each timer, and each command; twice, as a record can be used again
     * before the wheel has freed the room of its last message. */
    const uint32_t messages = 2 * (2 * config->max_timers + config->max_commands);
    loop->post = make_private_wheel(loop, messages, 1);
    loop->batch_post = make_private_wheel(loop, messages, config->max_commands);
    bool made = loop->post != NULL && loop->batch_post != NULL;
    for (int i = 0; made && i < TKWI_LOOP_CLOCKS; i++) {
        made = make_clock(loop, config, (tkw_loop_clock)i);
    }
    return made && make_lens_sets(loop, config->max_lenses) &&
           tkwi_slab_init(&loop->timers, config->max_timers, sizeof(tkwi_loop_timer), false) &&
           tkwi_slab_init(&loop->objects, config->max_objects, sizeof(tkwi_object), false) &&
           tkwi_slab_init(&loop->commands, config->max_commands, sizeof(tkwi_loop_command),
                          false) &&
           tkwi_slab_init(&loop->batches, config->max_commands, sizeof(tkw_loop), false) &&
           tkwi_slab_init(&loop->tickables, config->max_tickables, sizeof(tkwi_tickable), false) &&
           tkwi_slab_init(&loop->dependencies, config->max_dependencies, sizeof(tkwi_dependency),
                          false);
}

typedef tkw_status wheel_call(tkw_wheel *wheel);

/* The post is left out: whoever owns it owns the loop, so it is taken first and given up last. */
static void for_other_wheels(tkwi_loop *loop, wheel_call *call) {
    (void)call(loop->batch_post);
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        (void)call(loop->clocks[i].alarms);
        (void)call(loop->clocks[i].wheel);
    }
}

static void free_loop(tkwi_loop *loop) {
    for_other_wheels(loop, tkw_destroy);
    (void)tkw_destroy(loop->post);
    (void)tkw_lens_set_destroy(loop->pause_lenses);
    (void)tkw_lens_set_destroy(loop->scale_lenses);
    tkwi_slab *const slabs[] = {&loop->timers,  &loop->objects,   &loop->commands,
                                &loop->batches, &loop->tickables, &loop->dependencies};
    for (size_t i = 0; i < sizeof slabs / sizeof slabs[0]; i++) {
        tkwi_slab_destroy(slabs[i]);
    }
    free(loop);
}

tkw_loop *tkw_loop_create(const tkw_loop_config *config) {
    tkw_loop_config chosen = config != NULL ? *config : (tkw_loop_config){0};
    if (!complete(&chosen)) {
        errno = EINVAL;
        return NULL;
    }
    tkwi_loop *loop = calloc(1, sizeof *loop);
    if (loop == NULL) {
        return NULL;
    }
    loop->front.loop = loop;
    loop->user = chosen.user;
    loop->groups = chosen.groups;
    loop->max_steps = chosen.max_steps;
    loop->stepper = tkwi_stepper_of(step_length_of(&chosen));
    loop->info.step_length = loop->stepper.length;
    loop->info.step_rate = tkwi_stepper_rate(&loop->stepper);
    loop->info.scale = 1;
    tkwi_ranking_init(&loop->ranking);
    atomic_init(&loop->scale, 1.0);
    if (!make_parts(loop, &chosen)) {
        free_loop(loop);
        errno = ENOMEM;
        return NULL;
    }
    return &loop->front;
}

static void end_timers_in_set_order(tkwi_loop *loop) {
    tkwi_heap_node *left = NULL;
    for (uint32_t index = tkwi_slab_touched(&loop->timers); index > 0; index--) {
        tkwi_loop_timer *timer = tkwi_slab_at(&loop->timers, index);
        if (timer->live) {
            tkwi_loop_hold(loop, timer, TKWI_HOLD_OWN); /* frees its node */
            timer->node.key = 0;
            left = tkwi_heap_meld(left, &timer->node);
        }
    }
    while (left != NULL) {
        tkwi_loop_timer *timer = TKWI_HOLDER(tkwi_loop_timer, node, left);
        tkwi_heap_remove(&left, left);
        tkwi_loop_end_timer(loop, timer, TKW_END_DESTROYED);
    }
}

tkw_status tkw_loop_destroy(tkw_loop *front) {
    const tkw_status status = tkwi_loop_enter_idle(front);
    if (status != TKW_OK) {
        return status;
    }
    tkwi_loop *loop = front->loop;
    loop->busy = true;
    loop->dying = true;
    tkwi_loop_intake(loop);
    end_timers_in_set_order(loop);
    tkwi_loop_intake(loop);
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        (void)tkw_destroy(loop->clocks[i].wheel);
        loop->clocks[i].wheel = NULL;
    }
    tkwi_loop_intake(loop);
    free_loop(loop);
    return TKW_OK;
}

tkw_status tkw_loop_disown(tkw_loop *front) {
    const tkw_status status = tkwi_loop_enter_idle(front);
    if (status != TKW_OK) {
        return status;
    }
    for_other_wheels(front->loop, tkw_disown);
    return tkw_disown(front->loop->post);
}

tkw_status tkw_loop_own(tkw_loop *front) {
    tkwi_loop *loop = tkwi_loop_of(front);
    const tkw_status status =
        loop != NULL && front->batch == NULL ? tkw_own(loop->post) : TKW_INVALID;
    if (status == TKW_OK) {
        for_other_wheels(loop, tkw_own);
    }
    return status;
}
