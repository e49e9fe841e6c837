/* Random calls on whatever a host has. Any may be refused, since its state is forged. */
#include "forged/host.h"

#include "support/harness.h"

enum {
    ACTION_DEPTH = 3
};

typedef struct {
    forged_host *host;
    uint64_t *seed;
    forgery *save; /* or NULL */
} forged_play;

static uint32_t draw(const forged_play *play, uint32_t bound) {
    return harness_random(play->seed, bound);
}

static void *any_number(const forged_play *play) {
    return (void *)(uintptr_t)draw(play, 16);
}

static tkw_rate any_rate(const forged_play *play) {
    static const tkw_rate rates[] = {{1, 1}, {0, 1}, {2, 3}, {7, 5}, {1, 65521}, {1000, 1}};
    return rates[draw(play, COUNT_OF(rates))];
}

/* ---- Handles ---- */

/* From the save, so that those of steps and tickables are among them. 0 if there is none. */
static uint64_t any_handle(const forged_play *play, uint32_t part, const char *name) {
    const forged_section *const section =
        play->save != NULL ? forgery_section(play->save, part, name) : NULL;
    if (section == NULL) {
        return 0;
    }
    const uint64_t salt = forgery_get(forgery_section(play->save, section->part, "tables"),
                                      strcmp(name, "scopes") == 0 ? 2 : 1, "salt");
    return forgery_get(section, 1 + draw(play, section->rows), "key") ^ salt << 29;
}

static uint32_t part_of_wheel(const forged_play *play, uint32_t wheel) {
    return wheel + (play->host->loop != NULL ? 2 : 1);
}

/* ---- Wheels ---- */

static void use_wheel(const forged_play *play, uint32_t at) {
    tkw_wheel *const wheel = play->host->wheels[at];
    const tkw_timer timer = {any_handle(play, part_of_wheel(play, at), "timers")};
    const tkw_scope scope = {any_handle(play, part_of_wheel(play, at), "scopes")};
    const tkw_spec spec = {.fn = cast_on_timer,
                           .arg = any_number(play),
                           .delay = draw(play, 8) != 0 ? draw(play, 20) : TKW_MAX_DELAY,
                           .period = draw(play, 4),
                           .count = draw(play, 3),
                           .group = draw(play, HOST_GROUPS),
                           .flags = draw(play, 4),
                           .scope = scope};
    const tkw_scope_spec child = {.on_end = draw(play, 2) != 0 ? cast_on_timer : NULL,
                                  .parent = scope,
                                  .rate = any_rate(play)};
    tkw_info info;
    tkw_scope_info scope_info;
    (void)tkw_query(wheel, timer, &info);
    (void)tkw_scope_query(wheel, scope, &scope_info);
    const uint32_t choice = draw(play, 16);
    (void)(choice == 0    ? tkw_cancel(wheel, timer)
           : choice == 1  ? tkw_pause(wheel, timer)
           : choice <= 3  ? tkw_resume(wheel, timer)
           : choice == 4  ? tkw_reset(wheel, timer, spec.delay)
           : choice == 5  ? tkw_postpone(wheel, timer, spec.delay)
           : choice == 6  ? tkw_scope_close(wheel, scope)
           : choice == 7  ? tkw_scope_pause(wheel, scope)
           : choice <= 9  ? tkw_scope_resume(wheel, scope)
           : choice <= 11 ? tkw_scope_set_rate(wheel, scope, child.rate)
           : choice == 12 ? tkw_scope_drop(wheel, scope)
           : choice == 13 ? (tkw_scope_open(wheel, &child).id != 0 ? TKW_OK : TKW_FULL)
                          : tkw_set(wheel, &spec, NULL));
}

/* ---- Actions ---- */

static tkw_action any_property(const forged_play *play, tkw_actions *store) {
    const bool is_direct = draw(play, 2) != 0;
    tkw_curve_fn *const curve = draw(play, 3) == 0 ? cast_curve : NULL;
    const tkw_property_spec floats = {.values = is_direct ? cast.floats : NULL,
                                      .get = is_direct ? NULL : cast_get,
                                      .set = is_direct ? NULL : cast_set,
                                      .components = is_direct ? 1 + draw(play, 4) : 1,
                                      .to = {3, -1},
                                      .ticks = draw(play, 12),
                                      .curve = curve,
                                      .arg = any_number(play)};
    const tkw_number_spec number = {.type = (tkw_number_type)draw(play, 3),
                                    .get = cast_get_number,
                                    .set = cast_set_number,
                                    .to = {.integer = 1000},
                                    .ticks = floats.ticks,
                                    .curve = curve,
                                    .arg = floats.arg};
    const tkw_action property = draw(play, 3) != 0 ? tkw_action_property(store, &floats)
                                                   : tkw_action_number(store, &number);
    return draw(play, 3) == 0 ? tkw_action_relative(store, property) : property;
}

static tkw_action any_leaf(const forged_play *play, tkw_actions *store) {
    const uint32_t choice = draw(play, 4);
    return choice == 0   ? tkw_action_delay(store, draw(play, 6))
           : choice == 1 ? tkw_action_call(store, cast_on_call, any_number(play))
           : choice == 2 ? tkw_action_routine(store, cast_on_routine, any_number(play))
                         : any_property(play, store);
}

static tkw_action any_tree(const forged_play *play, tkw_actions *store) {
    tkw_action tree = any_leaf(play, store);
    for (uint32_t depth = draw(play, ACTION_DEPTH + 1); depth != 0; depth--) {
        const uint32_t choice = draw(play, 6);
        const tkw_action pair[] = {tree, choice < 4 ? any_leaf(play, store) : tree};
        tree = choice < 2    ? tkw_action_sequence(store, pair, 2)
               : choice < 4  ? tkw_action_parallel(store, pair, 2)
               : choice == 4 ? tkw_action_repeat(store, draw(play, 4), tree)
                             : tkw_action_forever(store, tree);
    }
    return tree;
}

static void use_store(const forged_play *play, tkw_actions *store) {
    const tkw_action action = {any_handle(play, ANY_PART, "steps")};
    const tkw_action_spec spec = {.on_finish = draw(play, 2) != 0 ? cast_on_call : NULL,
                                  .scope = {draw(play, 2) * any_handle(play, 1, "scopes")},
                                  .flags = draw(play, 2)};
    const uint32_t choice = draw(play, 12);
    cast.store = store;
    cast.victim = action;
    (void)(choice == 0   ? tkw_action_cancel(store, action)
           : choice == 1 ? tkw_action_pause(store, action)
           : choice <= 4 ? tkw_action_resume(store, action)
           : choice <= 6 ? tkw_action_finish(store, action)
           : choice == 7 ? tkw_action_start(store, action, &spec)
           : choice <= 9 ? tkw_action_append(store, action, any_tree(play, store))
                         : tkw_action_start(store, any_tree(play, store), &spec));
}

/* ---- Lenses ---- */

/* A thread that has given a wheel up is another thread. */
static void use_set(const forged_play *play, tkw_lens_set *set) {
    const forged_host *const host = play->host;
    const tkw_lens lens = {any_handle(play, ANY_PART, "lenses")};
    const tkw_lens_spec spec = {.ticks = draw(play, 6),
                                .scope = {draw(play, 2) * any_handle(play, 1, "scopes")},
                                .on_finish = draw(play, 2) != 0 ? cast_on_lens : NULL};
    const bool is_elsewhere = host->loop == NULL && draw(play, 2) != 0;
    const uint32_t choice = draw(play, 4);
    harness_require(!is_elsewhere || tkw_disown(host->wheels[0]) == TKW_OK, "to disown a wheel");
    (void)(choice <= 1   ? tkw_lens_finish(set, lens)
           : choice == 2 ? tkw_lens_on_finish(set, lens, cast_on_lens, any_number(play))
                         : tkw_lens_acquire(set, &spec, NULL));
    harness_require(!is_elsewhere || tkw_own(host->wheels[0]) == TKW_OK, "to own a wheel");
}

/* ---- Loops ---- */

static void use_loop_timer(const forged_play *play, tkw_loop *loop, tkw_object object) {
    const tkw_loop_timer timer = {any_handle(play, 1, "timers")};
    const tkw_loop_spec spec = {.fn = cast_on_loop_timer,
                                .arg = any_number(play),
                                .clock = (tkw_loop_clock)draw(play, 4),
                                .delay = draw(play, 40) / 16.0,
                                .period = draw(play, 5) / 64.0,
                                .group = draw(play, HOST_GROUPS),
                                .flags = draw(play, 4) + draw(play, 4) * TKW_IN_SECONDS,
                                .object = object};
    tkw_loop_timer_info info;
    (void)tkw_loop_query(loop, timer, &info);
    const uint32_t choice = draw(play, 9);
    (void)(choice == 0   ? tkw_loop_cancel(loop, timer)
           : choice == 1 ? tkw_loop_pause(loop, timer)
           : choice <= 3 ? tkw_loop_resume(loop, timer)
           : choice == 4 ? tkw_loop_reset(loop, timer, spec.delay)
           : choice == 5 ? tkw_loop_skip_frame(loop, timer)
           : choice == 6 ? tkw_loop_set_period(loop, timer, spec.period)
                         : tkw_loop_set(loop, &spec, NULL));
}

static void use_object(const forged_play *play, tkw_loop *loop, tkw_object object) {
    const tkw_tickable tickable = {any_handle(play, ANY_PART, "tickables")};
    const tkw_tickable other = {any_handle(play, ANY_PART, "tickables")};
    const tkw_object_spec child = {
        .on_end = cast_on_loop_timer, .parent = object, .rate = any_rate(play)};
    const tkw_tickable_spec spec = {.process_tick = cast_on_round, .object = object};
    const uint32_t choice = draw(play, 12);
    (void)(choice == 0    ? tkw_object_close(loop, object)
           : choice == 1  ? tkw_object_pause(loop, object)
           : choice <= 3  ? tkw_object_resume(loop, object)
           : choice <= 5  ? tkw_object_set_rate(loop, object, child.rate)
           : choice == 6  ? tkw_object_drop(loop, object)
           : choice == 7  ? (tkw_object_open(loop, &child).id != 0 ? TKW_OK : TKW_FULL)
           : choice == 8  ? tkw_tickable_remove(loop, tickable)
           : choice == 9  ? tkw_tickable_order(loop, tickable, other)
           : choice == 10 ? tkw_loop_set_paused(loop, draw(play, 4) == 0)
                          : tkw_tickable_add(loop, &spec, NULL));
}

/* ---- All together ---- */

/* Such a timer is owed thousands to millions of calls in its next tick, as a real one can be. */
static bool has_overdue_timer(const forged_play *play) {
    for (uint32_t at = 0; play->save != NULL && at < play->host->wheel_count; at++) {
        const forged_section *const timers =
            forgery_section(play->save, part_of_wheel(play, at), "timers");
        for (uint32_t row = 1; timers != NULL && row <= timers->rows; row++) {
            const uint64_t overshoot = forgery_get(timers, row, "overshoot");
            if (overshoot >> 50 != 0 && overshoot >> 63 == 0) {
                return true;
            }
        }
    }
    return false;
}

static void let_time_pass(const forged_play *play) {
    const forged_host *const host = play->host;
    tkw_ticks wake = 0;
    int milliseconds = 0;
    if (host->loop != NULL) {
        /* A save may owe days of steps, and have no cap. */
        (void)tkw_loop_set_max_steps(host->loop, 1 + draw(play, 8));
        if (tkw_loop_begin(host->loop, draw(play, 8) / 128.0) == TKW_OK) {
            (void)(draw(play, 8) == 0 && tkw_loop_stop_steps(host->loop, TKW_OWE_STEPS) == TKW_OK);
            harness_require(tkw_loop_end(host->loop) == TKW_OK, "a frame to end");
        }
    } else if (host->realtime != NULL) {
        (void)tkw_realtime_timeout_ms(host->realtime, &milliseconds);
        (void)tkw_realtime_add_time(host->realtime, (double)HOST_TICK_SECONDS * draw(play, 4));
        if (tkw_realtime_dispatch_some(host->realtime, 50) == TKW_MORE) {
            (void)tkw_tick_end(host->wheels[0]);
        }
    } else if (tkw_next_wake(host->wheels[0], &wake) == TKW_OK && wake != TKW_NEVER) {
        (void)tkw_advance(host->wheels[0], wake - tkw_now(host->wheels[0]) + draw(play, 4));
    }
}

void host_play(forged_host *host, saved file, uint64_t *seed) {
    const forged_play play = {host, seed, forgery_open(file)};
    for (uint32_t calls = 4 + draw(&play, 32); calls != 0; calls--) {
        const uint32_t choice = draw(&play, 8);
        if (choice < 2 && host->loop != NULL) {
            const tkw_object object = {any_handle(&play, 1, "scopes")};
            (choice == 0 ? use_loop_timer : use_object)(&play, host->loop, object);
        } else if (choice < 3 && host->store_count != 0) {
            use_store(&play, host->stores[draw(&play, host->store_count)]);
        } else if (choice < 4 && host->set_count != 0) {
            use_set(&play, host->sets[draw(&play, host->set_count)]);
        } else if (choice < 5) {
            use_wheel(&play, draw(&play, host->wheel_count));
        } else if (!has_overdue_timer(&play)) {
            let_time_pass(&play);
        }
    }
    forgery_discard(play.save);
}

saved host_export(forged_host *host, uint64_t *seed) {
    saved file = host_save(host);
    const forged_play play = {host, seed, forgery_open(file)};
    const uint64_t id = any_handle(&play, 1, "scopes");
    forgery_discard(play.save);
    saved_free(&file);
    (void)(host->loop != NULL ? tkw_object_export(host->loop, (tkw_object){id}, cast_names(),
                                                  saved_append, &file, NULL)
                              : tkw_scope_export(host->wheels[0], (tkw_scope){id}, cast_names(),
                                                 saved_append, &file, NULL));
    return file;
}
