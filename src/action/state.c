/* How a store joins in snapshots, saves and moves, and the names of its callbacks. */
#include "action/sections.h"
#include "state/copier.h"
#include "state/names.h"

static tkwi_layer *store_of_timer(const tkwi_record *timer) {
    return &tkwi_action_run_of(timer)->actions->layer;
}

static uint64_t id_of_store(const tkwi_layer *layer) {
    return ((const tkw_actions *)(const void *)((const char *)layer - offsetof(tkw_actions, layer)))
        ->id;
}

static void copy_store(tkwi_layer *layer, tkwi_copier *copier) {
    tkw_actions *const actions = store_of_layer(layer);
    const uint32_t last_step = tkwi_copy_table(copier, &actions->steps);
    tkwi_copy_column(copier, actions->branches, sizeof *actions->branches, last_step);
    (void)tkwi_copy_table(copier, &actions->details);
    const uint32_t last_run = tkwi_copy_table(copier, &actions->run_words);
    tkwi_copy_column(copier, actions->runs, sizeof *actions->runs, last_run);
    tkwi_copy_column(copier, actions->ease_heads, sizeof *actions->ease_heads, last_run);
    tkwi_copy_column(copier, actions->waits, sizeof *actions->waits, last_run);
    tkwi_copy_column(copier, actions->ranks, sizeof *actions->ranks, last_run);
    TKWI_COPY(copier, actions->ranks[0]);
}

static void note_owned_finish(const action_run *run, tkwi_holds *holds) {
    if (ending_of(run)->on_finish == tkw_owned_callbacks()->action) {
        tkwi_holds_note(holds, ending_of(run)->arg);
    }
}

static void list_owned_in_store(tkwi_layer *layer, tkwi_holds *holds) {
    const tkw_actions *const actions = store_of_layer(layer);
    const tkw_owned_fns *const owning = tkw_owned_callbacks();
    for (uint32_t index = tkwi_table_touched(&actions->steps); index != 0; index--) {
        const uint32_t role = role_at(actions, index);
        tkw_owned *const owned =
            role != ROLE_FREE ? tkwi_action_owned_by(actions, index, owning) : NULL;
        if (owned != NULL) {
            tkwi_holds_note(holds, owned);
        }
        if (role > ROLE_ROOT) {
            note_owned_finish(run_of_role(actions, role), holds);
        }
    }
}

static void drop_run(tkwi_layer *layer, uint32_t timer_index, tkwi_holds *holds) {
    tkw_actions *const actions = store_of_layer(layer);
    action_run *const run = tkwi_action_run_of(tkwi_timer_at(actions->kernel, timer_index));
    if (run->is_asked_to_finish) {
        tkwi_notice_remove(actions->kernel, run_finish_notice(run));
    }
    tkwi_action_drop_waits(run);
    note_owned_finish(run, holds);
    for (tkw_owned *next = tkwi_action_unlink_tree(actions, run->root, NULL); next != NULL;) {
        tkw_owned *const owned = next;
        next = owned->next;
        tkwi_holds_note(holds, owned);
    }
    free_run(run);
}

const tkwi_state_type tkwi_action_state = {.kind = TKWI_PART_ACTIONS,
                                           .setter = TKWI_BY_ACTION,
                                           .layer_of = store_of_timer,
                                           .id = id_of_store,
                                           .copy = copy_store,
                                           .list_owned = list_owned_in_store,
                                           .write = tkwi_action_write_state,
                                           .check = tkwi_action_check_state,
                                           .build = tkwi_action_build_state,
                                           .drop = drop_run};

tkw_status tkw_names_add_action(tkw_names *names, const tkw_name_spec *spec, tkw_action_fn *fn) {
    return tkwi_names_add(names, spec, TKWI_NAME_ACTION, (uintptr_t)fn);
}

tkw_status tkw_names_add_routine(tkw_names *names, const tkw_name_spec *spec, tkw_routine_fn *fn) {
    return tkwi_names_add(names, spec, TKWI_NAME_ROUTINE, (uintptr_t)fn);
}

tkw_status tkw_names_add_getter(tkw_names *names, const tkw_name_spec *spec, tkw_getter_fn *fn) {
    return tkwi_names_add(names, spec, TKWI_NAME_GETTER, (uintptr_t)fn);
}

tkw_status tkw_names_add_setter(tkw_names *names, const tkw_name_spec *spec, tkw_setter_fn *fn) {
    return tkwi_names_add(names, spec, TKWI_NAME_SETTER, (uintptr_t)fn);
}

tkw_status tkw_names_add_number_getter(tkw_names *names, const tkw_name_spec *spec,
                                       tkw_number_getter_fn *fn) {
    return tkwi_names_add(names, spec, TKWI_NAME_NUMBER_GETTER, (uintptr_t)fn);
}

tkw_status tkw_names_add_number_setter(tkw_names *names, const tkw_name_spec *spec,
                                       tkw_number_setter_fn *fn) {
    return tkwi_names_add(names, spec, TKWI_NAME_NUMBER_SETTER, (uintptr_t)fn);
}

tkw_status tkw_names_add_curve(tkw_names *names, const tkw_name_spec *spec, tkw_curve_fn *fn) {
    return tkwi_names_add(names, spec, TKWI_NAME_CURVE, (uintptr_t)fn);
}

tkw_status tkw_names_add_floats(tkw_names *names, const tkw_name_spec *spec, uint32_t components) {
    return components - 1 < TKW_ACTION_MAX_COMPONENTS
               ? tkwi_names_add(names, spec, TKWI_NAME_TARGET,
                                target_shape(VALUE_FLOATS, components))
               : TKW_INVALID;
}

tkw_status tkw_names_add_number(tkw_names *names, const tkw_name_spec *spec, tkw_number_type type) {
    return (uint32_t)type <= TKW_NUMBER_INT64
               ? tkwi_names_add(names, spec, TKWI_NAME_TARGET, target_shape((uint32_t)type, 1))
               : TKW_INVALID;
}

tkw_action tkw_arrived_action(const tkw_arrivals *arrivals, tkw_action old) {
    return (tkw_action){tkwi_arrived(arrivals, TKWI_ARRIVED_ACTION, old.id)};
}
