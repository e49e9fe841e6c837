/* Objects in a save: which scope on each wheel goes with each scope of the loop's kernel. */
#include "base/sort.h"
#include "kernel/scope.h"
#include "loop/objects.h"
#include "loop/saved.h"
#include "loop/tickables.h"

static const tkwi_field objects_fields[TKWI_LOOP_CLOCKS] = {
    {"game_time_scope", TKWI_FIELD_NUMBER, 0},
    {"real_time_scope", TKWI_FIELD_NUMBER, 0},
    {"steps_scope", TKWI_FIELD_NUMBER, 0},
    {"frames_scope", TKWI_FIELD_NUMBER, 0}};

static const tkwi_schema objects_schema = TKWI_SCHEMA("objects", objects_fields);

/* ---- Objects that another thread is opening ----
 * An open makes five scopes, one after another. A walk has an object only if it has all five, and
 * decides that once, when it first meets any of them. */

enum {
    OBJECT_IS_IN = 1,
    OBJECT_IS_OUT
};

static const tkwi_scope *scope_in(const tkwi_kernel *kernel, uint32_t index) {
    return tkwi_scope_at(&kernel->claims.tables, index);
}

/* The index of an object's scope on a wheel, or 0 once that has had its on_end. */
static uint32_t wheels_scope_of(const tkwi_loop *loop, uint32_t object, int clock) {
    const tkwi_table *const scopes = &loop->clocks[clock].wheel->claims.tables.scopes;
    const uint64_t key = tkwi_object_scope_on(&loop->objects[object], clock);
    return tkwi_table_state(scopes, key) != 0 ? tkwi_table_low_bits(scopes, key) : 0;
}

static bool has_ended(const tkwi_scope *scope) {
    return tkwi_scope_state_of(tkwi_word_load(&scope->word)) >= TKWI_SCOPE_EMPTIED;
}

/* One whose parent had ended when it was linked came after the cut, or it would have ended too. */
static bool has_joined(const tkwi_kernel *kernel, uint32_t index) {
    const tkwi_scope *const scope = scope_in(kernel, index);
    const uint64_t word = tkwi_word_load(&scope->word);
    return (word & TKWI_UNLINKED) == 0 && ((word & TKWI_HAS_PARENT) == 0 || has_ended(scope) ||
                                           tkwi_family_of(&kernel->claims.tables, scope)->is_child);
}

/* Each kernel links a scope when it finds it in its own queue, so only some may be linked. */
static bool has_all_scopes(const tkwi_loop *loop, uint32_t object) {
    if (has_ended(scope_in(loop->kernel, object))) {
        return true;
    }
    if (!tkwi_object_is_complete(&loop->objects[object])) {
        return false;
    }
    bool has_all = has_joined(loop->kernel, object);
    for (int i = 0; has_all && i < TKWI_LOOP_CLOCKS; i++) {
        has_all = has_joined(loop->clocks[i].wheel, wheels_scope_of(loop, object, i));
    }
    return has_all;
}

static bool walk_has(tkwi_loop_walk *walk, uint32_t object) {
    uint32_t verdict = tkwi_number_of(&walk->verdicts, object);
    if (verdict == 0) {
        verdict = !walk->has_every_object && has_all_scopes(walk->loop, object) ? OBJECT_IS_IN
                                                                                : OBJECT_IS_OUT;
        tkwi_numbering_put(&walk->verdicts, object, verdict);
    }
    return verdict == OBJECT_IS_IN;
}

/* The index of the object that a wheel's scope stands for, or 0. */
static uint32_t object_with_scope(const tkwi_loop *loop, const tkwi_kernel *wheel, uint32_t index) {
    const tkwi_object *const object = tkwi_object_of_scope(scope_in(wheel, index));
    return object != NULL ? (uint32_t)(object - loop->objects) : 0;
}

bool tkwi_loop_leaves_out(tkwi_saving *saving, const tkwi_kernel_view *view, uint32_t scope_index) {
    tkwi_loop_walk *const walk = tkwi_loop_walk_of(saving);
    if (walk == NULL) {
        return true;
    }
    const uint32_t object = view == saving->view
                                ? scope_index
                                : object_with_scope(walk->loop, view->kernel, scope_index);
    return object != 0 && !walk_has(walk, object);
}

/* ---- Objects that another thread is closing ----
 * A close claims the object and then its scopes on the wheels, one after another. */

static void empty_objects_of_ended_scopes(tkwi_loop *loop, const tkwi_kernel *wheel) {
    const tkwi_tables *const tables = &loop->kernel->claims.tables;
    for (uint32_t index = wheel->first_emptied; index != 0;
         index = scope_in(wheel, index)->next_emptied) {
        const uint64_t key =
            tkwi_table_key_at(&tables->scopes, object_with_scope(loop, wheel, index));
        tkwi_catch_up(loop->kernel);
        tkwi_scope_empty(loop->kernel, tkwi_scope_index(tables, tkwi_nearest_closed(tables, key)));
    }
}

/* Emptying an object ends its scopes, and with those an ancestor's that has just been claimed. */
void tkwi_loop_complete_closes(tkwi_layer *layer) {
    tkwi_loop *const loop = tkwi_loop_of_layer(layer);
    for (bool has_emptied = true; has_emptied && tkwi_closes_are_pending(&loop->kernel->claims);) {
        const uint32_t closed_before = loop->first_closed;
        for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
            empty_objects_of_ended_scopes(loop, loop->clocks[i].wheel);
        }
        has_emptied = loop->first_closed != closed_before;
    }
}

/* ---- Numbering: by whatever tells two objects apart ---- */

static void number_object(tkwi_saving *saving, tkwi_loop_walk *walk, uint32_t object) {
    if (object != 0 && walk_has(walk, object)) {
        (void)tkwi_number_scope(saving, saving->view, object);
    }
}

/* Their rows are in the order of their on_ends. */
static void number_closed_objects(tkwi_saving *saving, tkwi_loop_walk *walk) {
    const uint64_t *const items = walk->loop->kernel->scratch;
    const uint32_t count = tkwi_objects_sort_closed(walk->loop, walk->loop->first_closed);
    uint32_t *const closed = tkwi_job_take(saving->job, count + 1, sizeof *closed);
    for (uint32_t i = 0; closed != NULL && i < count; i++) {
        closed[i] = tkwi_item_index(items[count - 1 - i]);
    }
    for (uint32_t i = 0; closed != NULL && i < count; i++) {
        number_object(saving, walk, closed[i]);
    }
}

static void number_by_wheel(tkwi_saving *saving, tkwi_loop_walk *walk,
                            const tkwi_kernel_view *view) {
    for (uint32_t i = 0; i < view->scope_count; i++) {
        number_object(saving, walk, object_with_scope(walk->loop, view->kernel, view->scopes[i]));
    }
    for (uint32_t index = view->kernel->first_emptied; index != 0;
         index = scope_in(view->kernel, index)->next_emptied) {
        number_object(saving, walk, object_with_scope(walk->loop, view->kernel, index));
    }
}

static uint64_t digest_wheels_scopes(tkwi_saving *saving, uint32_t object) {
    const tkwi_loop *const loop = tkwi_loop_of_layer(saving->layer);
    uint64_t digest = 0;
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        const uint32_t scope = wheels_scope_of(loop, object, i);
        digest = tkwi_mix(digest,
                          scope != 0 ? tkwi_scope_digest(saving, &saving->views[1 + i], scope) : 0);
    }
    return digest;
}

void tkwi_loop_number_scopes(tkwi_saving *saving) {
    tkwi_loop_walk *const walk = tkwi_loop_walk_of(saving);
    if (walk == NULL) {
        return;
    }
    const tkwi_loop *const loop = walk->loop;
    tkwi_kernel_view *const view = saving->view;
    if (saving->is_export) {
        number_object(saving, walk, tkwi_scope_index(&loop->kernel->claims.tables, view->root));
        tkwi_loop_list_tickables(saving, walk);
        return;
    }
    number_closed_objects(saving, walk);
    tkwi_loop_list_tickables(saving, walk);
    for (uint32_t i = 0; i < walk->tickable_count; i++) {
        number_object(
            saving, walk,
            tkwi_tickable_at(&loop->tickables, tkwi_item_index(walk->tickables[i]))->object);
    }
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        number_by_wheel(saving, walk, &saving->views[1 + i]);
    }
    tkwi_number_other_scopes(saving, view, digest_wheels_scopes);
    for (uint32_t number = 0; number < view->scope_count; number++) {
        const bool is_in = walk_has(walk, view->scopes[number]);
        for (int i = 0; is_in && i < TKWI_LOOP_CLOCKS; i++) {
            const uint32_t scope = wheels_scope_of(loop, view->scopes[number], i);
            if (scope != 0 && !has_ended(scope_in(loop->clocks[i].wheel, scope))) {
                (void)tkwi_number_scope(saving, &saving->views[1 + i], scope);
            }
        }
    }
    walk->has_every_object = true;
}

void tkwi_loop_write_objects(tkwi_saving *saving, const tkwi_loop *loop) {
    const tkwi_kernel_view *const view = saving->view;
    tkwi_output *const output = tkwi_write_section(saving, &objects_schema, view->scope_count);
    for (uint32_t number = 0; number < view->scope_count; number++) {
        const uint32_t object = view->scopes[number];
        uint64_t *const row = tkwi_add_row(output);
        for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
            const uint32_t scope = wheels_scope_of(loop, object, i);
            row[i] = scope != 0 ? tkwi_number_of(&saving->views[1 + i].scope_numbers, scope) : 0;
            if (row[i] == 0 && !has_ended(scope_in(loop->kernel, object))) {
                tkwi_fail(saving->job, TKW_BUSY,
                          "An object's scope on a wheel is closed: sync first.");
            }
        }
    }
}

/* ---- Reading ---- */

static uint64_t end_of(const tkwi_kernel_input *view, uint64_t number) {
    return tkwi_get(&view->scopes, (uint32_t)number, TKWI_SCOPES_ENDED);
}

/* A scope's on_end finds its object, so no object may be freed before its scopes. */
static bool fits_its_object(const tkwi_loading *loading, const tkwi_loop_plan *plan,
                            uint32_t object, size_t clock) {
    const tkwi_kernel_input *const wheel = &loading->views[1 + clock];
    const uint64_t scope = tkwi_get(&plan->objects, object, clock);
    const uint64_t ended = end_of(loading->view, object);
    if (scope == 0) {
        return ended != 0;
    }
    if (scope > wheel->scopes.rows || ended == TKWI_WAITS_FOR_ON_END ||
        tkwi_get(&wheel->scopes, (uint32_t)scope, TKWI_SCOPES_OWN_ON_END) == 0) {
        return false;
    }
    const uint32_t parent = (uint32_t)tkwi_get(&loading->view->scopes, object, TKWI_SCOPES_PARENT);
    return end_of(wheel, scope) != 0 ||
           (ended == 0 && tkwi_get(&wheel->scopes, (uint32_t)scope, TKWI_SCOPES_PARENT) ==
                              (parent != 0 ? tkwi_get(&plan->objects, parent, clock) : 0));
}

static bool wheel_fits_objects(const tkwi_loading *loading, const tkwi_loop_plan *plan,
                               size_t clock) {
    const tkwi_input *const scopes = &loading->views[1 + clock].scopes;
    bool *const claimed = tkwi_job_take(loading->job, (uint64_t)scopes->rows + 1, sizeof *claimed);
    for (uint32_t object = 1; claimed != NULL && object <= plan->objects.rows; object++) {
        const uint64_t scope = tkwi_get(&plan->objects, object, clock);
        if (!fits_its_object(loading, plan, object, clock) || claimed[scope]) {
            return false;
        }
        claimed[scope] = scope != 0;
    }
    for (uint32_t scope = 1; claimed != NULL && scope <= scopes->rows; scope++) {
        if (!claimed[scope] && tkwi_get(scopes, scope, TKWI_SCOPES_OWN_ON_END) != 0) {
            return false;
        }
    }
    tkwi_job_give(loading->job, claimed);
    return true;
}

void tkwi_loop_check_objects(tkwi_loading *loading, tkwi_loop_plan *plan) {
    const tkwi_input *const scopes = &loading->view->scopes;
    plan->objects = tkwi_read_section(loading, &objects_schema);
    bool sound = plan->objects.rows == scopes->rows;
    for (uint32_t row = 1; sound && row <= scopes->rows; row++) {
        sound = (tkwi_get(scopes, row, TKWI_SCOPES_NAME) |
                 tkwi_get(scopes, row, TKWI_SCOPES_OWN_ON_END)) != 0;
    }
    for (size_t clock = 0; sound && clock < TKWI_LOOP_CLOCKS; clock++) {
        sound = wheel_fits_objects(loading, plan, clock);
    }
    if (!sound) {
        (void)tkwi_malformed(loading->job, "an object does not have its own scope on each wheel");
    }
}

void tkwi_loop_build_objects(const tkwi_loading *loading, const tkwi_loop_plan *plan) {
    tkwi_loop *const loop = plan->loop;
    for (uint32_t row = 1; row <= plan->objects.rows; row++) {
        const uint32_t index =
            tkwi_scope_index(&loop->kernel->claims.tables, loading->view->scope_keys[row]);
        tkwi_object *const object = &loop->objects[index];
        object->first_tickable = 0;
        atomic_store_explicit(&object->closed_at, 0, memory_order_relaxed);
        for (size_t clock = 0; clock < TKWI_LOOP_CLOCKS; clock++) {
            const tkwi_kernel_input *const wheel = &loading->views[1 + clock];
            const uint64_t number = tkwi_get(&plan->objects, row, clock);
            const uint64_t key = number != 0 ? wheel->scope_keys[number] : 0;
            if (key != 0) {
                tkwi_scope_by_key(&wheel->kernel->claims.tables, key)->cells[1].arg = object;
            }
            /* Releases to tkwi_object_scope_on. */
            atomic_store_explicit(&object->scopes[clock], key, memory_order_release);
        }
        if (end_of(loading->view, row) == TKWI_WAITS_FOR_POLICY) {
            tkwi_object_emptied(loop->kernel, index);
        }
    }
}
