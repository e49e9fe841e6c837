/* A loop's life: its sizes and layout, handing it over, and destroying it. */
#include <errno.h>

#include "base/reserved.h"
#include "kernel/intake.h"
#include "lens/embed.h"
#include "loop/objects.h"
#include "loop/schedule.h"
#include "loop/tickables.h"
#include "platform/system.h"

#define DEFAULT_STEP_SECONDS 0.032
#define DEFAULT_CAPACITY TKWI_DEFAULT_CAPACITY(UINT32_C(1) << 18)
#define MOST_DEFAULT_LINKED 4096
#define MOST_EXTRA_COMMANDS 1024
#define FAR_LEVELS 2 /* of a clock's schedule: 36 minutes of time, in a large loop */

/* ---- The config ---- */

static double step_length_of(const tkw_loop_config *config) {
    if (config->step_rate != 0) {
        return tkwi_quotient(1, config->step_rate);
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
    return (config->step_rate == 0 || config->step_length == 0) && length >= (double)1e-6 &&
           length <= 3600 && TKWI_RESERVED_IS_ZERO(config) &&
           choose(&config->max_steps, TKWI_LOOP_DEFAULT_MAX_STEPS, TKW_NO_STEP_CAP) &&
           choose(&config->groups, 1, TKW_MAX_GROUPS) &&
           choose(&config->max_timers, DEFAULT_CAPACITY, limit) &&
           choose(&config->max_objects, config->max_timers, limit) &&
           choose(&config->max_commands, DEFAULT_CAPACITY, limit) &&
           choose(&config->max_tickables, DEFAULT_CAPACITY, limit) &&
           choose(&config->max_dependencies, DEFAULT_CAPACITY, limit) &&
           choose(&config->max_linked_objects,
                  (uint32_t)tkwi_min(config->max_objects, MOST_DEFAULT_LINKED), limit) &&
           config->max_lenses <= limit && config->reserved_half == 0 && config->max_elapsed >= 0 &&
           config->max_elapsed <= TKW_LOOP_MAX_ELAPSED && config->smoothing >= 0 &&
           config->smoothing <= TKWI_MOST_SMOOTHING;
}

/* ---- The layout ---- */

/* A server may have thousands of these, and room matters more than the last of their speed. */
static bool is_tiny(const tkw_loop_config *config) {
    return config->max_timers < TKWI_TINY_SCHEDULE;
}

/* So that a delay on a time wheel does not count the part of the frame that it has yet to run. */
static tkw_ticks read_time(void *arg) {
    const tkwi_loop_clock *clock = arg;
    const uint64_t ns = atomic_load_explicit(&clock->origin, memory_order_relaxed);
    return (ns + TKWI_LOOP_NS_PER_TICK - 1) / TKWI_LOOP_NS_PER_TICK;
}

static void tell_end(tkwi_kernel *kernel, tkw_fn *fn, void *arg, tkw_timer timer, tkw_end cause) {
    const tkw_loop_call call = {.loop = tkwi_loop_public(tkwi_loop_over(kernel)),
                                .user = kernel->user,
                                .timer = {timer.id},
                                .ended = cause};
    (tkwi_loop_callback){.stored = fn}.fn(arg, &call);
}

static const tkwi_policy policy = {.admit = tkwi_loop_admit,
                                   .remove = tkwi_loop_remove,
                                   .hold = tkwi_loop_follow_object,
                                   .change_pace = tkwi_loop_change_pace,
                                   .change_scope = tkwi_object_change,
                                   .apply = tkwi_loop_apply,
                                   .scope_emptied = tkwi_object_emptied,
                                   .tell_end = tell_end};

/* What the loop's five kernels have in common. */
static tkwi_kernel_shape shape_for(const tkw_loop_config *config) {
    tkwi_kernel_shape shape;
    (void)tkwi_kernel_shape_for(&(tkw_config){.max_timers = config->max_timers,
                                              .max_scopes = config->max_objects,
                                              .max_commands = config->max_commands,
                                              .max_linked_scopes = config->max_linked_objects,
                                              .groups = config->groups,
                                              .user = config->user},
                                &shape);
    shape.compact = true;
    return shape;
}

static void lay_out_kernel(tkwi_loop *loop, tkwi_arena *arena, const tkw_loop_config *config,
                           tkwi_kernel *stand_in) {
    tkwi_kernel_shape shape = shape_for(config);
    shape.policy = &policy;
    shape.exact = true;
    shape.config.hook_arg = loop;
    /* Room for the batches themselves, so that they leave `max_commands` to the calls. */
    shape.config.max_commands += (uint32_t)tkwi_min(config->max_commands, MOST_EXTRA_COMMANDS);
    loop->max_open_batches = config->max_commands;
    loop->kernel = tkwi_kernel_lay_out_or(arena, &shape, stand_in);
    const tkwi_tables *const tables = &loop->kernel->claims.tables;
    loop->timers = tkwi_table_add_column(&tables->timers, arena, sizeof(tkwi_loop_timer));
    loop->objects = tkwi_table_add_column(&tables->scopes, arena, sizeof(tkwi_object));
    loop->wheel_batches =
        tkwi_arena_take(arena, loop->kernel->messages.last_index + 1, sizeof(uint32_t));
}

static void lay_out_clock(tkwi_loop *loop, tkwi_arena *arena, const tkw_loop_config *config,
                          tkw_loop_clock which, tkwi_kernel *stand_in) {
    tkwi_loop_clock *const clock = &loop->clocks[which];
    tkwi_kernel_shape shape = shape_for(config);
    shape.config.max_scopes += config->max_timers;
    shape.config.hook_arg = clock;
    if (tkwi_loop_is_time(which)) {
        shape.config.groups = 1;
        shape.config.clock = read_time;
        clock->shift = TKWI_LOOP_TIME_SHIFT;
    }
    clock->loop = loop;
    for (uint32_t group = 0; group < config->groups; group++) {
        clock->next_due[group] = TKW_NEVER;
    }
    clock->wheel = tkwi_kernel_lay_out_or(arena, &shape, stand_in);
    tkwi_schedule_init(
        &clock->schedule, arena,
        (tkwi_schedule_shape){.records = (void *)loop->kernel->claims.tables.timers.rows,
                              .population = &loop->kernel->pending,
                              .most = config->max_timers,
                              .groups = config->groups,
                              .compact = true,
                              .far_levels = is_tiny(config) ? 1 : FAR_LEVELS});
}

static void lay_out_lenses(tkwi_loop *loop, tkwi_arena *arena, uint32_t max_lenses) {
    /* Real time runs on while the game is paused. */
    tkwi_kernel *const wheel = loop->clocks[TKW_REAL_TIME].wheel->handle.kernel;
    tkw_lens_set_config config = {.max_lenses = max_lenses};
    loop->pause_lenses = tkwi_lens_set_lay_out(arena, wheel, &config);
    config.payload_size = sizeof(double);
    loop->scale_lenses = tkwi_lens_set_lay_out(arena, wheel, &config);
}

/* One scratch serves every part: they have one owner, and none uses it across a callback. One list
 * serves every pass, since none runs inside another. */
static void lay_out_scratch(const tkwi_loop *loop, tkwi_arena *arena) {
    const uint64_t for_timers =
        tkwi_max(tkwi_scratch_size(loop->kernel), tkwi_scratch_size(loop->clocks[TKW_STEPS].wheel));
    const uint64_t size =
        tkwi_max(for_timers, tkwi_max(tkwi_objects_scratch_size(loop),
                                      tkwi_tickables_scratch_size(&loop->tickables)));
    loop->kernel->scratch = tkwi_arena_take(arena, size, 1);
    loop->kernel->items = tkwi_arena_take(arena, for_timers, 1);
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        loop->clocks[i].wheel->scratch = loop->kernel->scratch;
        loop->clocks[i].wheel->items = loop->kernel->items;
    }
}

static void lay_out(tkwi_arena *arena, const void *config_arg) {
    const tkw_loop_config *const config = config_arg;
    struct {
        tkwi_kernel kernel;
        tkwi_kernel wheels[TKWI_LOOP_CLOCKS];
        tkwi_loop loop;
    } stand_ins = {0};
    arena->packed = is_tiny(config);
    tkwi_loop *const placed = tkwi_arena_take(arena, 1, sizeof(tkwi_loop));
    tkwi_loop *const loop = placed != NULL ? placed : &stand_ins.loop;
    lay_out_kernel(loop, arena, config, &stand_ins.kernel);
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        lay_out_clock(loop, arena, config, (tkw_loop_clock)i, &stand_ins.wheels[i]);
    }
    lay_out_lenses(loop, arena, config->max_lenses);
    tkwi_tickables_lay_out(&loop->tickables, arena, config);
    lay_out_scratch(loop, arena);
}

/* So that a wheel's parallel pass can set aside the owner of them all, and get its memory. */
static void join_kernels(const tkwi_loop *loop) {
    tkwi_kernel *previous = loop->kernel;
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        previous->next_in_object = loop->clocks[i].wheel;
        previous = previous->next_in_object;
        previous->block = tkwi_block_source(loop->block);
    }
    previous->next_in_object = loop->kernel;
    loop->kernel->block = tkwi_block_source(loop->block);
}

/* ---- The public calls ---- */

size_t tkw_loop_size(const tkw_loop_config *config) {
    tkw_loop_config chosen = config != NULL ? *config : (tkw_loop_config){0};
    return complete(&chosen) ? tkwi_arena_measure(lay_out, &chosen) : 0;
}

tkw_loop *tkw_loop_create(const tkw_loop_config *config) {
    tkw_loop_config chosen = config != NULL ? *config : (tkw_loop_config){0};
    if (!complete(&chosen)) {
        errno = EINVAL;
        return NULL;
    }
    /* Huge pages split the mapping, and a server may have thousands of default loops. */
    const tkwi_block_options options = {.memory = chosen.memory,
                                        .huge_pages = chosen.max_timers > DEFAULT_CAPACITY};
    tkwi_block block;
    tkwi_loop *const loop = tkwi_arena_build(lay_out, &chosen, options, &block);
    if (loop == NULL) {
        return NULL;
    }
    loop->block = block;
    join_kernels(loop);
    tkwi_layer_attach(loop->kernel, &loop->layer, &tkwi_loop_layer);
    tkwi_catch_up(loop->kernel);
    loop->max_steps = chosen.max_steps;
    loop->configured_max_steps = chosen.max_steps;
    loop->max_elapsed = chosen.max_elapsed;
    loop->smoothing = chosen.smoothing;
    loop->stepper = tkwi_stepper_of(step_length_of(&chosen));
    tkwi_loop_show_time(loop);
    loop->info.scale = 1;
    atomic_init(&loop->scale, 1.0);
    return tkwi_loop_public(loop);
}

tkw_status tkw_loop_destroy(tkw_loop *front) {
    const tkw_status status = tkwi_loop_check_idle(front);
    if (status != TKW_OK) {
        return status;
    }
    tkwi_loop *const loop = tkwi_loop_of(front);
    tkwi_kernel *const kernel = loop->kernel;
    kernel->busy = true;
    kernel->dying = true;
    (void)tkwi_loop_intake(loop);
    tkwi_end_everything(kernel);
    tkwi_intake(kernel); /* only notices: the objects wait for the wheels */
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        tkwi_end_everything(loop->clocks[i].wheel);
        tkwi_last_intake(loop->clocks[i].wheel);
        loop->clocks[i].wheel = NULL;
    }
    tkwi_objects_finish(loop, loop->first_closed);
    tkwi_last_intake(kernel);
    tkwi_block_release(loop->block);
    return TKW_OK;
}

/* Whoever owns the loop's kernel owns the loop, so that is given up last and taken first. */
tkw_status tkw_loop_disown(tkw_loop *front) {
    const tkw_status status = tkwi_loop_check_idle(front);
    if (status != TKW_OK) {
        return status;
    }
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        (void)tkw_disown(tkw_loop_wheel(front, (tkw_loop_clock)i));
    }
    return tkw_disown(tkwi_loop_handle(front));
}

tkw_status tkw_loop_own(tkw_loop *front) {
    const tkw_status status = tkw_own(tkwi_loop_handle(front));
    for (int i = 0; status == TKW_OK && i < TKWI_LOOP_CLOCKS; i++) {
        (void)tkw_own(tkw_loop_wheel(front, (tkw_loop_clock)i));
    }
    return status;
}
