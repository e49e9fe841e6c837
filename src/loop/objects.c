/* An object is a record and a scope on each clock's wheel. A close marks the record and closes the
 * scopes, so it needs no room, and their on_ends bring it to the owner. */
#include "base/reserved.h"
#include "loop/internal.h"

#define MAX_PAUSES (UINT32_C(1) << 31)

/* Reads an object's scopes. They are its own if its handle is still good afterwards. */
static bool read_scopes(const tkwi_loop *loop, uint64_t handle, tkw_scope *scopes) {
    const tkwi_object *object = tkwi_loop_record(&loop->objects, handle);
    for (int i = 0; object != NULL && i < TKWI_LOOP_CLOCKS; i++) {
        /* Acquire, with the release in tkw_object_open: a later object's shows this one gone. */
        scopes[i].id = atomic_load_explicit(&object->scopes[i], memory_order_acquire);
    }
    return object != NULL && tkwi_loop_record(&loop->objects, handle) != NULL;
}

/* Closes the scopes even of a dead object: the thread that marked it may not have come so far. */
static tkw_status close_object(tkwi_loop *loop, uint64_t handle) {
    tkw_scope scopes[TKWI_LOOP_CLOCKS];
    if (!read_scopes(loop, handle, scopes)) {
        return TKW_GONE;
    }
    const uint32_t before = tkwi_claim_set(&loop->objects, handle, TKWI_CLAIM_DEAD);
    bool running = (before & TKWI_CLAIM_RUNNING) != 0;
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        running |= tkw_scope_close(loop->clocks[i].wheel, scopes[i]) == TKW_RUNNING;
    }
    if (running) {
        return TKW_RUNNING;
    }
    return (before & TKWI_CLAIM_DEAD) != 0 ? TKW_GONE : TKW_OK;
}

static void end_parts(tkwi_loop *loop, tkwi_object *object) {
    while (object->timers.first != NULL) {
        tkwi_loop_end_timer(loop, TKWI_HOLDER(tkwi_loop_timer, of_object, object->timers.first),
                            TKW_END_SCOPE_CLOSED);
    }
    while (object->tickables.first != NULL) {
        tkwi_tickable_drop(loop, TKWI_HOLDER(tkwi_tickable, of_object, object->tickables.first));
    }
}

static tkw_ticks scope_ended(void *record, const tkw_call *call) {
    tkwi_object *object = record;
    tkwi_loop *loop = object->loop;
    if (object->farewell.cause == TKW_END_NONE) {
        const bool was_open = tkwi_claim_alive(&loop->objects, object->handle);
        object->farewell.cause = was_open ? call->ended : TKW_END_SCOPE_CLOSED;
        if (object->farewell.cause == TKW_END_DESTROYED) {
            (void)tkwi_claim_set(&loop->objects, object->handle, TKWI_CLAIM_DEAD);
        } else {
            (void)close_object(loop, object->handle);
        }
        end_parts(loop, object);
    }
    if (--object->scopes_open == 0) {
        object->pauses = 0;
        tkwi_list_append(&loop->on_ends, &object->farewell.link);
    }
    return TKW_STOP;
}

tkw_object tkw_object_open(tkw_loop *front, const tkw_object_spec *spec) {
    tkwi_loop *loop = tkwi_loop_of(front);
    if (loop == NULL || loop->dying || (spec != NULL && !TKWI_RESERVED_IS_ZERO(spec))) {
        return (tkw_object){0};
    }
    tkwi_object *object = tkwi_loop_take(loop, &loop->objects);
    if (object == NULL) {
        return (tkw_object){0};
    }
    const uint64_t handle = tkwi_loop_handle(&loop->objects, object);
    object->farewell = (tkwi_farewell){.of_object = true};
    object->loop = loop;
    object->handle = handle;
    object->scopes_open = 0;
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        const tkw_scope scope = tkw_scope_open(
            loop->clocks[i].wheel, &(tkw_scope_spec){.on_end = scope_ended, .arg = object});
        /* Release, with the acquire in read_scopes. */
        atomic_store_explicit(&object->scopes[i], scope.id, memory_order_release);
        object->scopes_open += scope.id != 0;
    }
    if (object->scopes_open < TKWI_LOOP_CLOCKS) {
        tkwi_loop_count_refusal(loop);
        if (object->scopes_open == 0) {
            tkwi_loop_give(&loop->objects, object);
        } else {
            (void)close_object(loop, handle);
        }
        return (tkw_object){0};
    }
    if (spec != NULL) {
        object->farewell.fn = spec->on_end;
        object->farewell.arg = spec->arg;
    }
    return (tkw_object){handle};
}

bool tkw_object_alive(const tkw_loop *front, tkw_object object) {
    const tkwi_loop *loop = tkwi_loop_of(front);
    return loop != NULL && tkwi_claim_alive(&loop->objects, object.id);
}

tkw_scope tkw_object_scope(const tkw_loop *front, tkw_object object, tkw_loop_clock clock) {
    const tkwi_loop *loop = tkwi_loop_of(front);
    tkw_scope scopes[TKWI_LOOP_CLOCKS];
    if (loop != NULL && (unsigned)clock < TKWI_LOOP_CLOCKS &&
        read_scopes(loop, object.id, scopes)) {
        return scopes[clock];
    }
    return (tkw_scope){UINT64_MAX}; /* made up, so gone; a null scope would bind nothing */
}

static tkw_status send(tkw_loop *front, tkwi_loop_verb verb, tkw_object object) {
    if (!tkw_object_alive(front, object)) {
        return tkwi_loop_of(front) == NULL ? TKW_INVALID : TKW_GONE;
    }
    return tkwi_loop_send(front, (tkwi_loop_command){.verb = verb, .handle = object.id});
}

tkw_status tkw_object_close(tkw_loop *front, tkw_object object) {
    tkwi_loop *loop = tkwi_loop_of(front);
    if (loop == NULL || front->batch != NULL) {
        return send(front, TKWI_LOOP_CLOSE_OBJECT, object);
    }
    return close_object(loop, object.id);
}

tkw_status tkw_object_pause(tkw_loop *front, tkw_object object) {
    return send(front, TKWI_LOOP_PAUSE_OBJECT, object);
}

tkw_status tkw_object_resume(tkw_loop *front, tkw_object object) {
    return send(front, TKWI_LOOP_RESUME_OBJECT, object);
}

static void set_paused(tkwi_loop *loop, const tkwi_object *object, bool paused) {
    for (tkwi_link *link = object->timers.first; link != NULL; link = link->next) {
        (paused ? tkwi_loop_hold : tkwi_loop_release)(
            loop, TKWI_HOLDER(tkwi_loop_timer, of_object, link), TKWI_HOLD_OBJECT);
    }
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        /* Relaxed: the handle was ordered after the open, and only the owner frees the record. */
        const tkw_scope scope = {atomic_load_explicit(&object->scopes[i], memory_order_relaxed)};
        (void)(paused ? tkw_scope_pause : tkw_scope_resume)(loop->clocks[i].wheel, scope);
    }
}

tkw_status tkwi_object_change(tkwi_loop *loop, const tkwi_loop_command *command) {
    tkwi_object *object = tkwi_loop_record(&loop->objects, command->handle);
    if (object == NULL || tkwi_object_closed(loop, command->handle)) {
        return TKW_GONE;
    }
    const bool pause = command->verb == TKWI_LOOP_PAUSE_OBJECT;
    if (object->pauses == (pause ? MAX_PAUSES : 0)) {
        return pause ? TKW_RANGE : TKW_INVALID;
    }
    if (pause ? object->pauses++ == 0 : --object->pauses == 0) {
        set_paused(loop, object, pause);
    }
    return TKW_OK;
}

bool tkwi_object_enter(tkwi_loop *loop, uint64_t handle) {
    return handle == 0 ||
           (tkwi_claim_set(&loop->objects, handle, TKWI_CLAIM_RUNNING) & TKWI_CLAIM_DEAD) == 0;
}

void tkwi_object_leave(tkwi_loop *loop, uint64_t handle) {
    if (handle != 0) {
        (void)tkwi_claim_swap(&loop->objects, handle, TKWI_CLAIM_RUNNING, 0);
    }
}
