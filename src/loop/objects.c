#include "loop/objects.h"

#include "base/reserved.h"
#include "base/sort.h"
#include "kernel/route.h"
#include "kernel/scope.h"
#include "kernel/tick.h"
#include "loop/tickables.h"

static uint64_t key_of(const tkwi_loop *loop, tkw_object object) {
    return tkwi_key_of_scope(loop->kernel, (tkw_scope){object.id});
}

static tkwi_scope *scope_at(const tkwi_loop *loop, uint32_t index) {
    return tkwi_scope_at(&loop->kernel->claims.tables, index);
}

static uint64_t scope_on(const tkwi_object *object, int clock) {
    /* Acquires from tkw_object_open: whoever reads a later object's key sees this one gone. */
    return atomic_load_explicit(&object->scopes[clock], memory_order_acquire);
}

/* Any thread. The keys of an object's scopes on the wheels. False once it has had its on_end. */
static bool read_scopes(const tkwi_loop *loop, uint64_t key, uint64_t *scopes) {
    const tkwi_tables *const tables = &loop->kernel->claims.tables;
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        scopes[i] = scope_on(&loop->objects[tkwi_scope_index(tables, key)], i);
    }
    return tkwi_table_state(&tables->scopes, key) != 0;
}

/* ---- Closing ---- */

static void note_close(tkwi_loop *loop, tkwi_object *object) {
    if (atomic_load_explicit(&object->closed_at, memory_order_relaxed) == 0) {
        const uint32_t count = atomic_fetch_add_explicit(&loop->closes, 1, memory_order_relaxed);
        atomic_store_explicit(&object->closed_at, count + 1, memory_order_relaxed);
    }
}

/* Any thread. It closes the scopes even of a closed object, since the thread that closed it may not
 * have come so far. */
static tkw_status close_object(tkwi_loop *loop, uint64_t key) {
    const tkwi_tables *const tables = &loop->kernel->claims.tables;
    uint64_t scopes[TKWI_LOOP_CLOCKS];
    if (!read_scopes(loop, key, scopes)) {
        return TKW_GONE;
    }
    note_close(loop, &loop->objects[tkwi_scope_index(tables, key)]);
    tkw_status status = tkwi_route_close(&loop->kernel->handle, key);
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        tkwi_kernel *const wheel = loop->clocks[i].wheel;
        if (wheel != NULL && scopes[i] != 0 &&
            tkwi_route_close(&wheel->handle, scopes[i]) == TKW_RUNNING) {
            status = TKW_RUNNING;
        }
    }
    return status;
}

/* The on_end of a scope on a wheel. The object is not freed before all four have run. */
static tkw_ticks close_with_scope(void *object, const tkw_call *call) {
    const tkwi_loop_clock *const clock = call->wheel->kernel->hook_arg;
    const tkwi_tables *const tables = &clock->loop->kernel->claims.tables;
    const uint64_t key = tkwi_table_key_at(
        &tables->scopes, (uint32_t)((tkwi_object *)object - clock->loop->objects));
    TKWI_ASSERT(tkwi_table_state(&tables->scopes, key) != 0);
    if (tkwi_scope_is_open(tables, key)) {
        (void)close_object(clock->loop, key);
    }
    return TKW_STOP;
}

void tkwi_object_emptied(tkwi_kernel *kernel, uint32_t index) {
    tkwi_loop *const loop = tkwi_loop_over(kernel);
    tkwi_object *const object = &loop->objects[index];
    tkwi_scope *const scope = scope_at(loop, index);
    note_close(loop, object);
    while (object->first_tickable != 0) {
        tkwi_tickable_drop(loop, object->first_tickable);
    }
    /* A destroyed object leaves its scopes to the wheels' end, which gives them that cause. */
    const bool closed = tkwi_scope_state_of(tkwi_word_load(&scope->word)) == TKWI_SCOPE_EMPTIED;
    for (int i = 0; closed && i < TKWI_LOOP_CLOCKS; i++) {
        if (scope_on(object, i) != 0) {
            (void)tkwi_route_close(&loop->clocks[i].wheel->handle, scope_on(object, i));
        }
    }
    scope->next_emptied = loop->first_closed;
    loop->first_closed = index;
}

/* ---- Ending ---- */

/* The kernel finds other threads' closes by index, so they are sorted into the order of closing. */
void tkwi_objects_finish(tkwi_loop *loop, uint32_t first) {
    uint64_t *const items = loop->kernel->scratch;
    const uint32_t closes = atomic_load_explicit(&loop->closes, memory_order_relaxed);
    uint32_t count = 0;
    for (uint32_t index = first; index != 0; index = scope_at(loop, index)->next_emptied) {
        const uint32_t closed_at =
            atomic_load_explicit(&loop->objects[index].closed_at, memory_order_relaxed);
        items[count++] = tkwi_item(closes - closed_at, index);
    }
    tkwi_sort_distinct(items, items + count, count, 32);
    while (count != 0) {
        tkwi_scope_finish(loop->kernel, tkwi_item_index(items[--count]));
    }
}

void tkwi_loop_run_intake(tkwi_loop *loop) {
    tkwi_catch_up_fully(loop->kernel);
    tkwi_apply_queues(loop->kernel);
    /* What the callbacks below close waits for the next intake. */
    const uint32_t closed = loop->first_closed;
    if (closed != 0) {
        loop->first_closed = 0;
        for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
            tkwi_sync(loop->clocks[i].wheel);
        }
        tkwi_objects_finish(loop, closed);
    }
    tkwi_intake(loop->kernel);
}

/* ---- Pausing ---- */

void tkwi_object_hold(tkwi_kernel *kernel, uint32_t index, bool held) {
    const tkwi_loop *const loop = tkwi_loop_over(kernel);
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        tkwi_kernel *const wheel = loop->clocks[i].wheel;
        const tkw_scope scope = {
            tkwi_table_handle(&wheel->claims.tables.scopes, scope_on(&loop->objects[index], i))};
        (void)(held ? tkw_scope_pause : tkw_scope_resume)(&wheel->handle, scope);
    }
}

/* ---- The public calls ---- */

/* With this for no on_end, every object keeps its room until after its timers' notices. */
static void do_nothing(void *arg, const tkw_loop_call *call) {
    (void)arg;
    (void)call;
}

tkw_object tkw_object_open(tkw_loop *front, const tkw_object_spec *spec) {
    tkwi_loop *const loop = tkwi_loop_of(front);
    const tkw_object_spec chosen = spec != NULL ? *spec : (tkw_object_spec){0};
    if (loop == NULL || loop->kernel->dying || !TKWI_RESERVED_IS_ZERO(&chosen)) {
        return (tkw_object){0};
    }
    const tkwi_tables *const tables = &loop->kernel->claims.tables;
    const tkwi_loop_callback on_end = {.fn = chosen.on_end != NULL ? chosen.on_end : do_nothing};
    const uint64_t key = tkwi_scope_open(loop->kernel, on_end.stored, chosen.arg);
    if (key == 0) {
        return (tkw_object){0};
    }
    tkwi_object *const object = &loop->objects[tkwi_scope_index(tables, key)];
    atomic_store_explicit(&object->closed_at, 0, memory_order_relaxed);
    bool complete = true;
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        const uint64_t scope = tkwi_scope_open(loop->clocks[i].wheel, close_with_scope, object);
        /* Releases to scope_on. */
        atomic_store_explicit(&object->scopes[i], scope, memory_order_release);
        complete &= scope != 0;
    }
    if (!complete) {
        /* Nobody has its handle, so it ends without its on_end. */
        tkwi_scope_by_key(tables, key)->cells[0].on_end = (tkwi_loop_callback){do_nothing}.stored;
        (void)tkwi_refuse(loop->kernel);
        (void)close_object(loop, key);
        return (tkw_object){0};
    }
    return (tkw_object){tkwi_table_handle(&tables->scopes, key)};
}

tkw_status tkw_object_close(tkw_loop *front, tkw_object object) {
    tkwi_loop *const loop = tkwi_loop_of(front);
    if (loop == NULL) {
        return TKW_INVALID;
    }
    if (!tkwi_loop_is_batch(front)) {
        return close_object(loop, key_of(loop, object));
    }
    return tkw_object_alive(front, object)
               ? tkwi_route_close(tkwi_loop_handle(front), key_of(loop, object))
               : TKW_GONE;
}

tkw_status tkw_object_pause(tkw_loop *front, tkw_object object) {
    return tkw_scope_pause(tkwi_loop_handle(front), (tkw_scope){object.id});
}

tkw_status tkw_object_resume(tkw_loop *front, tkw_object object) {
    return tkw_scope_resume(tkwi_loop_handle(front), (tkw_scope){object.id});
}

bool tkw_object_alive(const tkw_loop *front, tkw_object object) {
    return tkw_scope_alive((const tkw_wheel *)front, (tkw_scope){object.id});
}

tkw_scope tkw_object_scope(const tkw_loop *front, tkw_object object, tkw_loop_clock clock) {
    const tkwi_loop *const loop = tkwi_loop_of(front);
    uint64_t scopes[TKWI_LOOP_CLOCKS];
    if (loop == NULL || (unsigned)clock >= TKWI_LOOP_CLOCKS || loop->clocks[clock].wheel == NULL ||
        !read_scopes(loop, key_of(loop, object), scopes)) {
        return (tkw_scope){UINT64_MAX}; /* made up, so gone; a null scope would bind nothing */
    }
    return (tkw_scope){
        tkwi_table_handle(&loop->clocks[clock].wheel->claims.tables.scopes, scopes[clock])};
}
