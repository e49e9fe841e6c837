#include "loop/tickables.h"

#include "base/reserved.h"
#include "loop/objects.h"

void tkwi_tickables_lay_out(tkwi_tickables *all, tkwi_arena *arena, const tkw_loop_config *config) {
    tkwi_table_init(&all->table, arena,
                    tkwi_linked_shape(config->max_tickables, sizeof(tkwi_tickable)));
    all->ranks = tkwi_table_add_column(&all->table, arena, sizeof(tkwi_rank));
    all->max_dependencies = config->max_dependencies;
    all->dependencies =
        tkwi_arena_take(arena, config->max_dependencies + 1, sizeof(tkwi_dependency));
}

static tkwi_links object_links(const tkwi_tickables *all) {
    return TKWI_LINKS(all->table.rows, tkwi_tickable, in_object);
}

/* An object's row is not freed while it has tickables. */
static uint64_t key_of_object(const tkwi_loop *loop, const tkwi_tickable *tickable) {
    return tkwi_table_key_at(&loop->kernel->claims.tables.scopes, tickable->object);
}

void tkwi_tickable_enter(tkwi_loop *loop, uint32_t index, const tkw_tickable_spec *spec,
                         uint32_t object) {
    tkwi_tickables *const all = &loop->tickables;
    tkwi_tickable *const tickable = tkwi_tickable_at(all, index);
    for (tkwi_role role = TKWI_LEADER; role < TKWI_ROLES; role++) {
        tickable->first_dependency[role] = 0;
        tickable->reached[role] = false;
    }
    tickable->callbacks[TKWI_PROCESS_TICK] = spec->process_tick;
    tickable->callbacks[TKWI_INTERPOLATE] = spec->interpolate;
    tickable->callbacks[TKWI_ADVANCE_TIME] = spec->advance_time;
    tickable->arg = spec->arg;
    tickable->serial = ++all->last_serial;
    tickable->object = object;
    tickable->group = (uint8_t)spec->group;
    tickable->ticking = true;
    tkwi_list_append(&all->rounds[spec->group], tkwi_round_links(all), index);
    if (tickable->object != 0) {
        tkwi_bag_add(&loop->objects[tickable->object].first_tickable, object_links(all), index);
    }
    (void)atomic_fetch_add_explicit(&all->count, 1, memory_order_relaxed);
}

bool tkwi_tickable_is_owned(const tkwi_tickable *tickable) {
    tkw_tickable_fn *const mark = tkw_owned_callbacks()->tickable;
    return tickable->callbacks[TKWI_PROCESS_TICK] == mark ||
           tickable->callbacks[TKWI_INTERPOLATE] == mark ||
           tickable->callbacks[TKWI_ADVANCE_TIME] == mark;
}

void tkwi_tickable_drop(tkwi_loop *loop, uint32_t index) {
    tkwi_tickables *const all = &loop->tickables;
    const tkwi_tickable *const tickable = tkwi_tickable_at(all, index);
    if (all->next_in_round == index) {
        all->next_in_round = tickable->in_round.next;
    }
    tkwi_list_remove(&all->rounds[tickable->group], tkwi_round_links(all), index);
    if (tickable->object != 0) {
        tkwi_bag_remove(&loop->objects[tickable->object].first_tickable, object_links(all), index);
    }
    if (tkwi_tickable_is_owned(tickable)) {
        tkwi_holds holds = {.mode = TKWI_END_HOLDS, .unheld = all->unheld};
        tkwi_holds_note(&holds, tickable->arg);
        all->unheld = holds.unheld;
    }
    tkwi_dependencies_drop(all, index);
    tkwi_table_give(&all->table, index);
    (void)atomic_fetch_sub_explicit(&all->count, 1, memory_order_relaxed);
}

/* The kernel is busy meanwhile, so that no destructor ends the loop. */
void tkwi_tickables_release_owned(tkwi_loop *loop) {
    const bool was_busy = loop->kernel->busy;
    loop->kernel->busy = true;
    while (loop->tickables.unheld != NULL) {
        tkwi_holds holds = {.unheld = loop->tickables.unheld};
        loop->tickables.unheld = NULL;
        tkwi_holds_destroy(&holds);
    }
    loop->kernel->busy = was_busy;
}

void tkwi_tickables_end_owned(tkwi_loop *loop) {
    for (uint32_t group = 0; group < loop->kernel->groups; group++) {
        for (uint32_t next = loop->tickables.rounds[group].first; next != 0;) {
            const uint32_t index = next;
            next = tkwi_tickable_at(&loop->tickables, index)->in_round.next;
            if (tkwi_tickable_is_owned(tkwi_tickable_at(&loop->tickables, index))) {
                tkwi_tickable_drop(loop, index);
            }
        }
    }
    tkwi_tickables_release_owned(loop);
}

/* ---- Rounds ---- */

/* Claims the call in the tickable's object, so that a close answers TKW_RUNNING meanwhile. */
static void call_in_object(const tkwi_loop *loop, const tkwi_tickable *tickable, tkwi_round round,
                           double value) {
    tkwi_claims *const claims = &loop->kernel->claims;
    const tkwi_scope *const scope = tkwi_scope_at(&claims->tables, tickable->object);
    if (!tkwi_scope_is_held(&claims->tables, scope) &&
        tkwi_claim_scope_call(claims, key_of_object(loop, tickable))) {
        const tkwi_family *const family = tkwi_family_of(&claims->tables, scope);
        if (family != NULL && round != TKWI_INTERPOLATE) {
            value = tkwi_product(value, tkwi_loop_rate(tkwi_family_pace(family)));
        }
        tickable->callbacks[round](tickable->arg, value);
        tkwi_clear_gate(claims);
    }
}

void tkwi_tickables_run(tkwi_loop *loop, uint32_t group, tkwi_round round, double value) {
    tkwi_tickables *const all = &loop->tickables;
    if (all->unsorted[group]) {
        tkwi_dependencies_sort(loop, group);
    }
    const uint64_t last_serial = all->last_serial;
    all->next_in_round = all->rounds[group].first;
    while (all->next_in_round != 0) {
        const tkwi_tickable *const tickable = tkwi_tickable_at(all, all->next_in_round);
        all->next_in_round = tickable->in_round.next;
        tkw_tickable_fn *const fn = tickable->callbacks[round];
        if (fn == NULL || tickable->serial > last_serial ||
            !(tickable->ticking || round == TKWI_ADVANCE_TIME)) {
            continue;
        }
        if (tickable->object != 0) {
            call_in_object(loop, tickable, round, value);
        } else {
            fn(tickable->arg, value);
        }
    }
}

/* ---- The public calls ---- */

static tkw_status add(tkwi_loop *loop, const tkw_tickable_spec *spec, tkw_tickable *out) {
    tkwi_tickables *const all = &loop->tickables;
    const tkwi_tables *const tables = &loop->kernel->claims.tables;
    if (spec == NULL || !TKWI_RESERVED_IS_ZERO(spec)) {
        return TKW_INVALID;
    }
    if (spec->group >= loop->kernel->groups) {
        return TKW_RANGE;
    }
    const uint64_t object_key = tkwi_table_key(&tables->scopes, spec->object.id);
    if (loop->kernel->dying || (spec->object.id != 0 && !tkwi_scope_is_open(tables, object_key))) {
        return TKW_GONE;
    }
    const uint64_t key = tkwi_table_take(&all->table, TKWI_TICKABLE_IN_USE);
    if (key == 0) {
        return tkwi_refuse(loop->kernel);
    }
    tkwi_tickable_enter(loop, tkwi_table_low_bits(&all->table, key), spec,
                        tkwi_scope_index(tables, object_key));
    out->id = tkwi_table_handle(&all->table, key);
    return TKW_OK;
}

tkw_status tkw_tickable_add(tkw_loop *front, const tkw_tickable_spec *spec, tkw_tickable *out) {
    tkw_tickable unwanted = {0};
    out = out != NULL ? out : &unwanted;
    out->id = 0;
    const tkw_status status = tkwi_loop_enter(front);
    return status == TKW_OK ? add(tkwi_loop_of(front), spec, out) : status;
}

/* 0 if it was removed, or its object is closed. */
static uint32_t find(const tkwi_loop *loop, tkw_tickable handle) {
    const tkwi_table *const table = &loop->tickables.table;
    const uint64_t key = tkwi_table_key(table, handle.id);
    const uint32_t index = tkwi_table_state(table, key) != 0 ? tkwi_table_low_bits(table, key) : 0;
    const tkwi_tickable *const tickable = tkwi_tickable_at(&loop->tickables, index);
    return tickable->object == 0 ||
                   tkwi_scope_is_open(&loop->kernel->claims.tables, key_of_object(loop, tickable))
               ? index
               : 0;
}

static tkw_status look_up(tkw_loop *front, tkw_tickable handle, uint32_t *index) {
    const tkw_status status = tkwi_loop_enter(front);
    if (status != TKW_OK) {
        return status;
    }
    *index = find(tkwi_loop_of(front), handle);
    return *index != 0 ? TKW_OK : TKW_GONE;
}

tkw_status tkw_tickable_remove(tkw_loop *front, tkw_tickable tickable) {
    uint32_t index = 0;
    const tkw_status status = look_up(front, tickable, &index);
    if (status == TKW_OK) {
        tkwi_loop *const loop = tkwi_loop_of(front);
        tkwi_tickable_drop(loop, index);
        /* In a callback it may be the tickable's own, so then that waits for the next intake. */
        if (!loop->kernel->busy) {
            tkwi_tickables_release_owned(loop);
        }
    }
    return status;
}

tkw_status tkw_tickable_set_ticking(tkw_loop *front, tkw_tickable tickable, bool ticking) {
    uint32_t index = 0;
    const tkw_status status = look_up(front, tickable, &index);
    if (status == TKW_OK) {
        tkwi_tickable_at(&tkwi_loop_of(front)->tickables, index)->ticking = ticking;
    }
    return status;
}

bool tkw_tickable_alive(tkw_loop *front, tkw_tickable tickable) {
    uint32_t index = 0;
    return look_up(front, tickable, &index) == TKW_OK;
}

tkw_status tkw_tickable_order(tkw_loop *front, tkw_tickable before, tkw_tickable after) {
    uint32_t leader = 0;
    const tkw_status status = look_up(front, before, &leader);
    if (status != TKW_OK) {
        return status;
    }
    tkwi_loop *const loop = tkwi_loop_of(front);
    const uint32_t follower = find(loop, after);
    if (follower == 0) {
        return TKW_GONE;
    }
    const uint32_t leaders_group = tkwi_tickable_at(&loop->tickables, leader)->group;
    const uint32_t followers_group = tkwi_tickable_at(&loop->tickables, follower)->group;
    if (leaders_group != followers_group) {
        return leaders_group < followers_group ? TKW_OK : TKW_INVALID;
    }
    return tkwi_dependencies_add(loop, leader, follower);
}
