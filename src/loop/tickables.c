/* Tickables, and the rounds in which a group's are called. */
#include "base/reserved.h"
#include "loop/internal.h"

static tkw_status check_spec(const tkwi_loop *loop, const tkw_tickable_spec *spec) {
    if (spec == NULL || !TKWI_RESERVED_IS_ZERO(spec)) {
        return TKW_INVALID;
    }
    if (spec->group >= loop->groups) {
        return TKW_RANGE;
    }
    return loop->dying || tkwi_object_closed(loop, spec->object.id) ? TKW_GONE : TKW_OK;
}

tkw_status tkw_tickable_add(tkw_loop *front, const tkw_tickable_spec *spec, tkw_tickable *out) {
    if (out != NULL) {
        out->id = 0;
    }
    tkw_status status = tkwi_loop_enter(front);
    if (status == TKW_OK) {
        status = check_spec(front->loop, spec);
    }
    if (status != TKW_OK) {
        return status;
    }
    tkwi_loop *loop = front->loop;
    tkwi_tickable *tickable = tkwi_loop_take(loop, &loop->tickables);
    if (tickable == NULL) {
        return TKW_FULL;
    }
    *tickable = (tkwi_tickable){.spec = *spec,
                                .ticking = true,
                                .node = {.place = ++loop->last_place},
                                .object = tkwi_loop_record(&loop->objects, spec->object.id)};
    tkwi_list_append(&loop->rounds[spec->group], &tickable->of_group);
    if (tickable->object != NULL) {
        tkwi_list_append(&tickable->object->tickables, &tickable->of_object);
    }
    if (out != NULL) {
        out->id = tkwi_loop_handle(&loop->tickables, tickable);
    }
    return TKW_OK;
}

tkwi_tickable *tkwi_tickable_find(const tkwi_loop *loop, tkw_tickable tickable) {
    tkwi_tickable *record = tkwi_loop_record(&loop->tickables, tickable.id);
    return record != NULL && !tkwi_object_closed(loop, record->spec.object.id) ? record : NULL;
}

void tkwi_tickable_drop(tkwi_loop *loop, tkwi_tickable *tickable) {
    if (loop->next_in_round == &tickable->of_group) {
        loop->next_in_round = tickable->of_group.next;
    }
    tkwi_list_remove(&loop->rounds[tickable->spec.group], &tickable->of_group);
    if (tickable->object != NULL) {
        tkwi_list_remove(&tickable->object->tickables, &tickable->of_object);
    }
    tkwi_dependencies_drop(loop, tickable);
    tkwi_loop_give(&loop->tickables, tickable);
}

static tkw_status look_up(tkw_loop *front, tkw_tickable tickable, tkwi_tickable **record) {
    const tkw_status status = tkwi_loop_enter(front);
    if (status != TKW_OK) {
        return status;
    }
    *record = tkwi_tickable_find(front->loop, tickable);
    return *record != NULL ? TKW_OK : TKW_GONE;
}

tkw_status tkw_tickable_remove(tkw_loop *front, tkw_tickable tickable) {
    tkwi_tickable *record = NULL;
    const tkw_status status = look_up(front, tickable, &record);
    if (status == TKW_OK) {
        tkwi_tickable_drop(front->loop, record);
    }
    return status;
}

tkw_status tkw_tickable_set_ticking(tkw_loop *front, tkw_tickable tickable, bool ticking) {
    tkwi_tickable *record = NULL;
    const tkw_status status = look_up(front, tickable, &record);
    if (status == TKW_OK) {
        record->ticking = ticking;
    }
    return status;
}

bool tkw_tickable_alive(tkw_loop *front, tkw_tickable tickable) {
    tkwi_tickable *record = NULL;
    return look_up(front, tickable, &record) == TKW_OK;
}

static tkw_tickable_fn *callback_for(const tkwi_tickable *tickable, tkwi_round round) {
    if (tickable->object != NULL && tickable->object->pauses > 0) {
        return NULL;
    }
    if (round == TKWI_ADVANCE_TIME) {
        return tickable->spec.advance_time;
    }
    if (!tickable->ticking) {
        return NULL;
    }
    return round == TKWI_PROCESS_TICK ? tickable->spec.process_tick : tickable->spec.interpolate;
}

void tkwi_tickables_run(tkwi_loop *loop, uint32_t group, tkwi_round round, double value) {
    if (loop->unsorted[group]) {
        tkwi_dependencies_sort(&loop->rounds[group]);
        loop->unsorted[group] = false;
    }
    const uint64_t last_place = loop->last_place;
    loop->next_in_round = loop->rounds[group].first;
    while (loop->next_in_round != NULL) {
        const tkwi_tickable *tickable = TKWI_HOLDER(tkwi_tickable, of_group, loop->next_in_round);
        loop->next_in_round = tickable->of_group.next;
        tkw_tickable_fn *const fn = callback_for(tickable, round);
        const uint64_t object = tickable->spec.object.id; /* the call may remove the tickable */
        if (fn != NULL && tickable->node.place <= last_place && tkwi_object_enter(loop, object)) {
            fn(tickable->spec.arg, value);
            tkwi_object_leave(loop, object);
        }
    }
}
