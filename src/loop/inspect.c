/* Questions about a loop, its timers and its objects. */
#include "kernel/counters.h"
#include "kernel/members.h"
#include "kernel/order.h"
#include "loop/objects.h"
#include "loop/schedule.h"
#include "loop/tickables.h"

/* ---- The loop ---- */

tkw_status tkw_loop_get_info(tkw_loop *front, tkw_loop_info *info) {
    const tkw_status status = info != NULL ? tkwi_loop_enter(front) : TKW_INVALID;
    if (status == TKW_OK) {
        const tkwi_loop *loop = tkwi_loop_of(front);
        const tkwi_loop_clock *clocks = loop->clocks;
        *info = loop->info;
        info->refused = tkwi_refusals(loop->kernel);
        info->key_collisions = loop->kernel->key_collisions;
        info->pending = loop->kernel->pending;
        info->steps = clocks[TKW_STEPS].now;
        info->frames = clocks[TKW_FRAMES].now;
        info->real_time = tkwi_seconds_of(clocks[TKW_REAL_TIME].now);
        info->game_time = tkwi_seconds_of(clocks[TKW_GAME_TIME].now);
    }
    return status;
}

tkw_status tkw_loop_get_counters(const tkw_loop *front, tkw_loop_counters *counters) {
    const tkwi_loop *const loop = tkwi_loop_of(front);
    if (loop == NULL || counters == NULL) {
        return TKW_INVALID;
    }
    const tkw_counters kept = tkwi_counters_read(loop->kernel);
    const tkwi_loop_clock *const clocks = loop->clocks;
    *counters = (tkw_loop_counters){
        .frames = tkwi_counter_read(&clocks[TKW_FRAMES].frame_start),
        .steps = tkwi_counter_read(&clocks[TKW_STEPS].frame_start),
        .owed_steps = tkwi_counter_read(&loop->shown.owed_steps),
        .real_time = tkwi_seconds_of(tkwi_counter_read(&clocks[TKW_REAL_TIME].frame_start)),
        .game_time = tkwi_seconds_of(tkwi_counter_read(&clocks[TKW_GAME_TIME].frame_start)),
        .dropped = atomic_load_explicit(&loop->shown.dropped, memory_order_relaxed),
        .discarded = atomic_load_explicit(&loop->shown.discarded, memory_order_relaxed),
        .timers = kept.timers,
        .most_timers = kept.most_timers,
        .objects = kept.scopes,
        .most_objects = kept.most_scopes,
        .tickables = atomic_load_explicit(&loop->tickables.count, memory_order_relaxed),
        .commands = kept.commands,
        .most_commands = kept.most_commands,
        .calls = kept.calls,
        .full = kept.full,
        .errors = kept.errors,
        .key_collisions = kept.key_collisions};
    return TKW_OK;
}

/* ---- Timers ---- */

static tkw_object object_handle(const tkwi_loop *loop, uint64_t key) {
    return (tkw_object){key != 0 ? tkwi_table_handle(&loop->kernel->claims.tables.scopes, key) : 0};
}

static tkw_loop_timer_info describe_loop_timer(const tkwi_loop *loop, uint32_t index,
                                               uint64_t word) {
    const tkwi_tables *const tables = &loop->kernel->claims.tables;
    const tkwi_record *const record = tkwi_record_at(tables, index);
    const tkwi_loop_timer *const timer = &loop->timers[index];
    const uint32_t kind = tkwi_loop_kind_of(timer);
    const double unit = tkwi_loop_unit_of(loop, kind);
    return (tkw_loop_timer_info){
        .fn = (tkwi_loop_callback){.stored = record->fn}.fn,
        .arg = record->arg,
        .clock = tkwi_loop_clock_in(kind),
        .remaining = tkwi_quotient((double)tkwi_loop_time_left(loop, index), unit),
        .period = tkwi_quotient(timer->period, unit),
        .calls_left = tkwi_unpack_count(&tables->extras[index], record->timing),
        .group = timer->group,
        .flags = ((uint32_t)(word >> TKWI_FLAGS_SHIFT) & (TKW_ONCE_PER_FRAME | TKW_NOTIFY_END)) |
                 ((kind & TKWI_KIND_IN_SECONDS) != 0 ? TKW_IN_SECONDS : 0) |
                 ((kind & TKWI_KIND_COUNTS_THIS_FRAME) != 0 ? TKW_COUNT_THIS_FRAME : 0),
        .object =
            object_handle(loop, (word & TKWI_SCOPED) != 0 ? tkwi_scope_key_of(tables, index) : 0),
        .paused = timer->holds != 0,
        .own_pause = (timer->holds & TKWI_HELD_BY_ITSELF) != 0};
}

tkw_status tkw_loop_query(tkw_loop *front, tkw_loop_timer timer, tkw_loop_timer_info *info) {
    const tkw_status status = info != NULL ? tkwi_loop_enter(front) : TKW_INVALID;
    if (status != TKW_OK) {
        return status;
    }
    const tkwi_loop *const loop = tkwi_loop_of(front);
    const uint64_t key = tkwi_key_of_timer(loop->kernel, (tkw_timer){timer.id});
    const uint64_t word = tkwi_live_word(&loop->kernel->claims, key);
    if (!tkwi_is_applied(word)) {
        return word == 0 ? TKW_GONE : TKW_BUSY;
    }
    *info = describe_loop_timer(loop, tkwi_timer_index(&loop->kernel->claims.tables, key), word);
    return TKW_OK;
}

tkw_status tkw_loop_remaining(tkw_loop *front, tkw_loop_timer timer, double *remaining) {
    tkw_loop_timer_info info;
    const tkw_status status = remaining != NULL ? tkw_loop_query(front, timer, &info) : TKW_INVALID;
    if (status == TKW_OK) {
        *remaining = info.remaining;
    }
    return status;
}

typedef struct {
    tkwi_loop *loop;
    tkw_loop_visit_fn *visit;
    void *arg;
    tkw_loop_clock clock;
    bool goes_on;
} loop_visit;

/* The loop's kernel has no room for a list, so it borrows a wheel's. That wheel is `busy`
 * meanwhile, because its notices would need the room. */
static void visit_loop_timers(loop_visit *visit, uint64_t object_key, tkwi_kernel *lender) {
    tkwi_kernel *const kernel = visit->loop->kernel;
    uint64_t *const keys = lender->visit_items;
    const uint32_t count = tkwi_list_timers(kernel, object_key, keys);
    lender->busy = true;
    for (uint32_t i = 0; visit->goes_on && i < count; i++) {
        const tkw_loop_timer timer = {tkwi_table_handle(&kernel->claims.tables.timers, keys[i])};
        tkw_loop_timer_info info;
        visit->goes_on = tkw_loop_query(tkwi_loop_public(visit->loop), timer, &info) != TKW_OK ||
                         visit->visit(visit->arg, timer, &info);
    }
    lender->busy = false;
}

static bool visit_wheel_timer(void *arg, tkw_timer timer, const tkw_info *seen) {
    loop_visit *const visit = arg;
    const tkwi_kernel *const wheel = visit->loop->clocks[visit->clock].wheel;
    const double ticks_per_unit =
        tkwi_loop_is_time(visit->clock) ? TKWI_NS_PER_SECOND / TKWI_LOOP_NS_PER_TICK : 1;
    const uint64_t scope_key = seen->scope.id != 0 ? tkwi_key_of_scope(wheel, seen->scope) : 0;
    const tkw_loop_timer_info info = {
        .arg = seen->arg,
        .clock = visit->clock,
        .remaining = tkwi_quotient((double)seen->remaining, ticks_per_unit),
        .period = tkwi_quotient((double)seen->period, ticks_per_unit),
        .calls_left = seen->calls_left,
        .group = seen->group,
        .flags = seen->flags,
        .object = object_handle(visit->loop, tkwi_object_around(wheel, scope_key)),
        .paused = seen->paused,
        .own_pause = seen->own_pause,
        .layer = seen->layer,
        .wheel_timer = timer,
        .wheel_fn = seen->fn};
    visit->goes_on = visit->visit(visit->arg, (tkw_loop_timer){0}, &info);
    return visit->goes_on;
}

static void mark_wheels_visiting(const tkwi_loop *loop, bool visiting) {
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        loop->clocks[i].wheel->visiting = visiting;
    }
}

/* A wheel that is not running callbacks. NULL during any visit. */
static tkwi_kernel *find_lender(const tkwi_loop *loop) {
    tkwi_kernel *lender = NULL;
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        if (loop->clocks[i].wheel->visiting) {
            return NULL;
        }
        lender = loop->clocks[i].wheel->busy ? lender : loop->clocks[i].wheel;
    }
    return lender;
}

tkw_status tkw_loop_visit(tkw_loop *front, tkw_object object, tkw_loop_visit_fn *fn, void *arg) {
    const tkw_status status = fn != NULL ? tkwi_loop_enter(front) : TKW_INVALID;
    if (status != TKW_OK) {
        return status;
    }
    tkwi_loop *const loop = tkwi_loop_of(front);
    if (object.id != 0 && !tkw_object_alive(front, object)) {
        return TKW_GONE;
    }
    if (loop->kernel->dying) {
        return TKW_OK;
    }
    tkwi_kernel *const lender = find_lender(loop);
    if (lender == NULL) {
        return TKW_BUSY;
    }
    const bool was_busy = loop->kernel->busy;
    loop->kernel->busy = true;
    mark_wheels_visiting(loop, true);
    loop_visit visit = {.loop = loop, .visit = fn, .arg = arg, .goes_on = true};
    visit_loop_timers(&visit,
                      object.id != 0 ? tkwi_key_of_scope(loop->kernel, (tkw_scope){object.id}) : 0,
                      lender);
    for (int i = 0; visit.goes_on && i < TKWI_LOOP_CLOCKS; i++) {
        tkwi_kernel *const wheel = loop->clocks[i].wheel;
        visit.clock = (tkw_loop_clock)i;
        wheel->visiting = false;
        (void)tkw_visit(&wheel->handle,
                        object.id != 0 ? tkw_object_scope(front, object, visit.clock)
                                       : (tkw_scope){0},
                        visit_wheel_timer, &visit);
        wheel->visiting = true;
    }
    mark_wheels_visiting(loop, false);
    loop->kernel->busy = was_busy;
    return TKW_OK;
}

/* ---- Objects ---- */

tkw_status tkw_object_query(tkw_loop *front, tkw_object object, tkw_object_info *info) {
    tkw_scope_info scope;
    tkw_status status = info != NULL ? tkwi_loop_enter(front) : TKW_INVALID;
    if (status == TKW_OK) {
        status = tkw_scope_query(tkwi_loop_handle(front), (tkw_scope){object.id}, &scope);
    }
    if (status != TKW_OK) {
        return status;
    }
    const tkwi_loop *const loop = tkwi_loop_of(front);
    tkw_loop_fn *const on_end = (tkwi_loop_callback){.stored = scope.on_end}.fn;
    const bool has_on_end = on_end != tkwi_object_no_on_end;
    *info = (tkw_object_info){.on_end = has_on_end ? on_end : NULL,
                              .arg = has_on_end ? scope.arg : NULL,
                              .parent = {scope.parent.id},
                              .rate = scope.rate,
                              .pauses = scope.pauses,
                              .timers = scope.timers,
                              .paused = scope.paused};
    const uint32_t index = tkwi_scope_index(&loop->kernel->claims.tables, object.id);
    for (uint32_t tickable = loop->objects[index].first_tickable; tickable != 0;
         tickable = tkwi_tickable_at(&loop->tickables, tickable)->in_object.next) {
        info->tickables++;
    }
    return TKW_OK;
}

tkw_status tkw_loop_visit_objects(tkw_loop *front, tkw_object_visit_fn *visit, void *arg) {
    const tkw_status status = visit != NULL ? tkwi_loop_enter(front) : TKW_INVALID;
    if (status != TKW_OK) {
        return status;
    }
    const tkwi_loop *const loop = tkwi_loop_of(front);
    const tkwi_table *const objects = &loop->kernel->claims.tables.scopes;
    const bool was_busy = loop->kernel->busy;
    loop->kernel->busy = true;
    const uint32_t touched = tkwi_table_touched(objects);
    bool goes_on = true;
    for (uint32_t index = 1; goes_on && index <= touched; index++) {
        const tkw_object object = object_handle(loop, tkwi_table_key_at(objects, index));
        tkw_object_info info;
        goes_on = !tkwi_object_is_complete(&loop->objects[index]) ||
                  tkw_object_query(front, object, &info) != TKW_OK || visit(arg, object, &info);
    }
    /* Whether a row follows the last visit must not decide when queued calls are applied. */
    tkwi_catch_up_fully(loop->kernel);
    loop->kernel->busy = was_busy;
    return TKW_OK;
}
