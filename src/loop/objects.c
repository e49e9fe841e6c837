#include "loop/objects.h"

#include "base/reserved.h"
#include "base/sort.h"
#include "kernel/family.h"
#include "kernel/members.h"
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

/* Any thread. The keys of an object's scopes on the wheels. False once it has had its on_end. */
static bool read_scopes(const tkwi_loop *loop, uint64_t key, uint64_t *scopes) {
    const tkwi_tables *const tables = &loop->kernel->claims.tables;
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        scopes[i] = tkwi_object_scope_on(&loop->objects[tkwi_scope_index(tables, key)], i);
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

static uint64_t key_of_row(const tkwi_kernel *wheel, const tkwi_object *object) {
    const tkwi_loop *const loop = ((const tkwi_loop_clock *)wheel->hook_arg)->loop;
    return tkwi_table_key_at(&loop->kernel->claims.tables.scopes,
                             (uint32_t)(object - loop->objects));
}

const tkwi_object *tkwi_object_of_scope(const tkwi_scope *scope) {
    return tkwi_first_timer_cell(scope) != 0 &&
                   scope->cells[0].on_end == tkwi_object_close_with_scope
               ? scope->cells[1].arg
               : NULL;
}

uint64_t tkwi_object_around(const tkwi_kernel *wheel, uint64_t scope_key) {
    const tkwi_tables *const tables = &wheel->claims.tables;
    for (; scope_key != 0; scope_key = tkwi_parent_of(tables, scope_key)) {
        const tkwi_object *const object =
            tkwi_object_of_scope(tkwi_scope_by_key(tables, scope_key));
        if (object != NULL) {
            return key_of_row(wheel, object);
        }
    }
    return 0;
}

/* The object is not freed before this has run on all four wheels. */
tkw_ticks tkwi_object_close_with_scope(void *object, const tkw_call *call) {
    const tkwi_loop_clock *const clock = call->wheel->kernel->hook_arg;
    const tkwi_tables *const tables = &clock->loop->kernel->claims.tables;
    const uint64_t key = key_of_row(call->wheel->kernel, object);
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
        if (tkwi_object_scope_on(object, i) != 0) {
            (void)tkwi_route_close(&loop->clocks[i].wheel->handle, tkwi_object_scope_on(object, i));
        }
    }
    scope->next_emptied = loop->first_closed;
    loop->first_closed = index;
}

/* ---- Ending ---- */

/* How many closes ago an object closed: by itself, or with its parent if that came first. Parents
 * are asked before their children. */
static uint32_t age_of_close(const tkwi_loop *loop, uint32_t index, uint32_t closes) {
    const tkwi_tables *const tables = &loop->kernel->claims.tables;
    _Atomic(uint32_t) *const closed_at = &loop->objects[index].closed_at;
    const uint64_t parent = tkwi_parent_of(tables, tkwi_table_key_at(&tables->scopes, index));
    uint32_t age = closes - atomic_load_explicit(closed_at, memory_order_relaxed);
    if ((tkwi_table_state(&tables->scopes, parent) & TKWI_SCOPE_STATE_MASK) >= TKWI_SCOPE_EMPTIED) {
        const _Atomic(uint32_t) *const parents =
            &loop->objects[tkwi_scope_index(tables, parent)].closed_at;
        age = (uint32_t)tkwi_max(age, closes - atomic_load_explicit(parents, memory_order_relaxed));
        atomic_store_explicit(closed_at, closes - age, memory_order_relaxed);
    }
    return age;
}

/* The kernel finds other threads' closes by index, so they are sorted into the order of closing.
 * The list is newest first, and a family that closed together keeps the order in which it ended. */
uint32_t tkwi_objects_sort_closed(const tkwi_loop *loop, uint32_t first) {
    uint64_t *const items = loop->kernel->scratch;
    const uint32_t closes = atomic_load_explicit(&loop->closes, memory_order_relaxed);
    uint32_t count = 0;
    bool has_children = false;
    for (uint32_t index = first; index != 0; index = scope_at(loop, index)->next_emptied) {
        has_children |= (tkwi_word_load(&scope_at(loop, index)->word) & TKWI_HAS_PARENT) != 0;
        items[count++] = tkwi_item(age_of_close(loop, index, closes), index);
    }
    (has_children ? tkwi_sort_stable : tkwi_sort_distinct)(items, items + count, count, 32);
    return count;
}

static void finish_object(const tkwi_loop *loop, uint32_t index) {
    /* For tkwi_object_is_complete. Relaxed: freeing the row releases it to the next opener. */
    atomic_store_explicit(&loop->objects[index].scopes[TKWI_LOOP_CLOCKS - 1], 0,
                          memory_order_relaxed);
    tkwi_scope_finish(loop->kernel, index);
}

void tkwi_objects_finish(tkwi_loop *loop, uint32_t first) {
    const uint64_t *const items = loop->kernel->scratch;
    for (uint32_t count = tkwi_objects_sort_closed(loop, first); count != 0;) {
        finish_object(loop, tkwi_item_index(items[--count]));
    }
}

/* Whether nobody is left to be told of a closed object's end, and no wheel's scope points to it. */
static bool is_forgotten(const tkwi_loop *loop, uint32_t index) {
    const tkwi_loop_callback on_end = {.stored = scope_at(loop, index)->cells[0].on_end};
    bool forgotten = on_end.fn == tkwi_object_no_on_end;
    for (int i = 0; forgotten && i < TKWI_LOOP_CLOCKS; i++) {
        forgotten = tkwi_table_state(&loop->clocks[i].wheel->claims.tables.scopes,
                                     tkwi_object_scope_on(&loop->objects[index], i)) == 0;
    }
    return forgotten;
}

void tkwi_objects_free_dropped(tkwi_loop *loop, uint32_t closed_before) {
    for (uint32_t *link = &loop->first_closed; *link != closed_before;) {
        const uint32_t index = *link;
        tkwi_scope *const scope = scope_at(loop, index);
        if (is_forgotten(loop, index)) {
            *link = scope->next_emptied;
            tkwi_change_word(&scope->word, TKWI_HAS_ON_END, 0);
            finish_object(loop, index);
        } else {
            link = &scope->next_emptied;
        }
    }
}

void tkwi_loop_run_intake(tkwi_loop *loop) {
    tkwi_catch_up_fully(loop->kernel);
    tkwi_apply_queues(loop->kernel);
    /* What the callbacks below close waits for the next intake. */
    const uint32_t closed = loop->first_closed;
    loop->first_closed = 0;
    tkwi_tickables_release_owned(loop);
    if (closed != 0) {
        for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
            tkwi_sync(loop->clocks[i].wheel);
        }
        tkwi_objects_finish(loop, closed);
    }
    tkwi_intake(loop->kernel);
}

/* ---- Pauses and rates ---- */

/* Gives each of the object's scopes its family first, so that a rate reaches all or none. */
static bool make_room_for_rate(const tkwi_loop *loop, const tkwi_object *object) {
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        tkwi_kernel *const wheel = loop->clocks[i].wheel;
        tkwi_catch_up(wheel);
        if (tkwi_scope_is_open(&wheel->claims.tables, tkwi_object_scope_on(object, i)) &&
            tkwi_family_for(wheel, tkwi_object_scope_on(object, i)) == NULL) {
            return false;
        }
    }
    return true;
}

bool tkwi_object_change(tkwi_kernel *kernel, const tkwi_command *command) {
    const tkwi_loop *const loop = tkwi_loop_over(kernel);
    const tkwi_object *const object =
        &loop->objects[tkwi_scope_index(&kernel->claims.tables, command->key)];
    const bool has_rate =
        command->verb == TKWI_SCOPE_RATE && command->ticks >> 32 != (uint32_t)command->ticks;
    if (has_rate && !make_room_for_rate(loop, object)) {
        return false;
    }
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        tkwi_kernel *const wheel = loop->clocks[i].wheel;
        (void)tkwi_route_scope_change(&wheel->handle,
                                      &(tkwi_command){.verb = command->verb,
                                                      .key = tkwi_object_scope_on(object, i),
                                                      .ticks = command->ticks,
                                                      .present = tkwi_present(wheel)});
    }
    return true;
}

/* ---- Opening ---- */

void tkwi_object_no_on_end(void *arg, const tkw_loop_call *call) {
    (void)arg;
    (void)call;
}

typedef struct {
    tkw_loop *front;
    uint64_t parents[TKWI_LOOP_CLOCKS];
    tkw_rate rate;
    bool complete; /* or else a wheel had no room, or the parent has closed meanwhile */
} object_opening;

static void open_wheels_scopes(void *arg, uint64_t key) {
    object_opening *const opening = arg;
    const tkwi_loop *const loop = tkwi_loop_of(opening->front);
    const tkwi_tables *const tables = &loop->kernel->claims.tables;
    tkwi_object *const object = &loop->objects[tkwi_scope_index(tables, key)];
    atomic_store_explicit(&object->closed_at, 0, memory_order_relaxed);
    opening->complete = true;
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        /* A batch's child takes its turn among its siblings when the batch is applied. */
        const uint64_t parent = opening->parents[i];
        tkw_wheel *const route = parent != 0 ? tkw_loop_wheel(opening->front, (tkw_loop_clock)i)
                                             : &loop->clocks[i].wheel->handle;
        const uint64_t scope = opening->complete && route != NULL
                                   ? tkwi_route_open(route, tkwi_object_close_with_scope, object,
                                                     parent, opening->rate)
                                   : 0;
        /* Releases to tkwi_object_scope_on. */
        atomic_store_explicit(&object->scopes[i], scope, memory_order_release);
        opening->complete = scope != 0;
    }
    if (!opening->complete) {
        /* Nobody gets its handle, so it ends without its on_end. */
        tkwi_scope_by_key(tables, key)->cells[0].on_end =
            (tkwi_loop_callback){tkwi_object_no_on_end}.stored;
    }
}

/* Gives the object's key, or 0. */
static uint64_t open_object(tkw_loop *front, const tkw_object_spec *spec, tkw_rate rate) {
    tkwi_loop *const loop = tkwi_loop_of(front);
    const uint64_t parent = spec->parent.id != 0 ? key_of(loop, spec->parent) : 0;
    object_opening opening = {.front = front, .rate = rate};
    if (spec->parent.id != 0 && !read_scopes(loop, parent, opening.parents)) {
        return 0;
    }
    const tkwi_loop_callback on_end = {spec->on_end != NULL ? spec->on_end : tkwi_object_no_on_end};
    const uint64_t key =
        tkwi_route_open_prepared(tkwi_loop_handle(front), on_end.stored, spec->arg, parent, rate,
                                 &(tkwi_preparation){open_wheels_scopes, &opening});
    if (key != 0 && !opening.complete && close_object(loop, key) != TKW_GONE) {
        (void)tkwi_refuse(loop->kernel);
    }
    return opening.complete ? key : 0;
}

/* ---- The public calls ---- */

tkw_object tkw_object_open(tkw_loop *front, const tkw_object_spec *spec) {
    const tkwi_loop *const loop = tkwi_loop_of(front);
    const tkw_object_spec chosen = spec != NULL ? *spec : (tkw_object_spec){0};
    const bool has_rate = (chosen.rate.numerator | chosen.rate.denominator) != 0;
    const tkw_rate rate = has_rate ? chosen.rate : (tkw_rate){1, 1};
    if (loop == NULL || loop->kernel->dying || !TKWI_RESERVED_IS_ZERO(&chosen) ||
        tkwi_check_rate(rate) != TKW_OK) {
        return (tkw_object){0};
    }
    const uint64_t key = open_object(front, &chosen, rate);
    return (tkw_object){key != 0 ? tkwi_table_handle(&loop->kernel->claims.tables.scopes, key) : 0};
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

tkw_status tkw_object_set_rate(tkw_loop *front, tkw_object object, tkw_rate rate) {
    return tkw_scope_set_rate(tkwi_loop_handle(front), (tkw_scope){object.id}, rate);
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
