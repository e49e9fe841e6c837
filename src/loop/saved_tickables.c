/* Tickables and their dependencies in a save. The calling order follows from those. */
#include <inttypes.h>

#include "base/sort.h"
#include "loop/objects.h"
#include "loop/saved.h"
#include "loop/tickables.h"

enum {
    TICKABLE_KEY,
    TICKABLE_CALLBACKS, /* a name and an argument for each round */
    TICKABLE_GROUP = TICKABLE_CALLBACKS + 2 * TKWI_ROUNDS,
    TICKABLE_OBJECT,
    TICKABLE_IS_OFF
};

static const tkwi_field tickables_fields[] = {{"key", TKWI_FIELD_KEY, 0},
                                              {"process_tick", TKWI_FIELD_NAME, 0},
                                              {"process_tick_argument", TKWI_FIELD_ID, 0},
                                              {"interpolate", TKWI_FIELD_NAME, 0},
                                              {"interpolate_argument", TKWI_FIELD_ID, 0},
                                              {"advance_time", TKWI_FIELD_NAME, 0},
                                              {"advance_time_argument", TKWI_FIELD_ID, 0},
                                              {"group", TKWI_FIELD_NUMBER, TKW_MAX_GROUPS - 1},
                                              {"object", TKWI_FIELD_SCOPE, 0},
                                              {"not_ticking", TKWI_FIELD_NUMBER, 1}};

static const tkwi_field dependencies_fields[TKWI_ROLES] = {{"before", TKWI_FIELD_NUMBER, 0},
                                                           {"after", TKWI_FIELD_NUMBER, 0}};

static const tkwi_schema tickables_schema = TKWI_SCHEMA("tickables", tickables_fields);
static const tkwi_schema dependencies_schema = TKWI_SCHEMA("dependencies", dependencies_fields);

/* ---- Writing ---- */

static uint32_t gather_tickables(const tkwi_saving *saving, const tkwi_loop *loop,
                                 uint64_t *items) {
    const tkwi_tickables *const all = &loop->tickables;
    const uint32_t lists = saving->is_export ? saving->view->scope_count : loop->kernel->groups;
    uint32_t count = 0;
    for (uint32_t list = 0; list < lists; list++) {
        uint32_t index = saving->is_export
                             ? loop->objects[saving->view->scopes[list]].first_tickable
                             : all->rounds[list].first;
        for (; index != 0; count++) {
            const tkwi_tickable *const tickable = tkwi_tickable_at(all, index);
            if (items != NULL) {
                items[count] = index;
            }
            index = saving->is_export ? tickable->in_object.next : tickable->in_round.next;
        }
    }
    return count;
}

static uint64_t group_and_serial(const void *tickables, uint32_t index) {
    const tkwi_tickable *const tickable = tkwi_tickable_at(tickables, index);
    return (uint64_t)tickable->group << 61 | tickable->serial;
}

void tkwi_loop_list_tickables(tkwi_saving *saving, tkwi_loop_walk *walk) {
    const uint32_t count = gather_tickables(saving, walk->loop, NULL);
    uint64_t *const items =
        count != 0 ? tkwi_job_take_raw(saving->job, 2 * (uint64_t)count, sizeof *items) : NULL;
    if (items == NULL) {
        return;
    }
    (void)gather_tickables(saving, walk->loop, items);
    tkwi_sort_by_wide_key(items, items + count, count, group_and_serial, &walk->loop->tickables);
    walk->tickables = items;
    walk->tickable_count = count;
}

/* By leader and then follower. An export leaves out those with a tickable that stays behind. */
static void write_dependencies(tkwi_saving *saving, const tkwi_loop_walk *walk,
                               const tkwi_numbering *numbers) {
    const tkwi_tickables *const all = &walk->loop->tickables;
    uint64_t *pairs = NULL;
    uint32_t count = 0;
    for (uint32_t number = 1; number <= walk->tickable_count; number++) {
        const tkwi_tickable *const follower =
            tkwi_tickable_at(all, tkwi_item_index(walk->tickables[number - 1]));
        for (uint32_t i = follower->first_dependency[TKWI_FOLLOWER]; i != 0;
             i = all->dependencies[i].links[TKWI_FOLLOWER].next) {
            const uint32_t leader = tkwi_number_of(numbers, all->dependencies[i].ends[TKWI_LEADER]);
            if (leader == 0) {
                continue;
            }
            if ((pairs = tkwi_job_extend(saving->job, pairs, count, sizeof *pairs)) == NULL) {
                return;
            }
            pairs[count++] = tkwi_item(leader, number);
        }
    }
    uint64_t *const spare =
        count != 0 ? tkwi_job_take_raw(saving->job, count, sizeof *spare) : NULL;
    if (spare == NULL) {
        return;
    }
    tkwi_sort_stable(pairs, spare, count, 32);
    tkwi_output *const output = tkwi_write_section(saving, &dependencies_schema, count);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t *const row = tkwi_add_row(output);
        row[TKWI_LEADER] = pairs[i] >> 32;
        row[TKWI_FOLLOWER] = tkwi_item_index(pairs[i]);
    }
}

void tkwi_loop_write_tickables(tkwi_saving *saving, const tkwi_loop_walk *walk) {
    const tkwi_tickables *const all = &walk->loop->tickables;
    tkwi_write_table(saving, &all->table);
    tkwi_output *const output = tkwi_write_section(saving, &tickables_schema, walk->tickable_count);
    tkwi_numbering numbers =
        tkwi_numbering_for(saving->job, tkwi_table_touched(&all->table), saving->is_export);
    for (uint32_t number = 1; number <= walk->tickable_count; number++) {
        const uint32_t index = tkwi_item_index(walk->tickables[number - 1]);
        const tkwi_tickable *const tickable = tkwi_tickable_at(all, index);
        uint64_t *const row = tkwi_add_row(output);
        tkwi_numbering_put(&numbers, index, number);
        row[TICKABLE_KEY] = tkwi_table_key_at(&all->table, index);
        for (size_t round = 0; round < TKWI_ROUNDS; round++) {
            tkwi_write_callback(saving, TKWI_NAME_TICKABLE, (uintptr_t)tickable->callbacks[round],
                                tickable->arg, &row[TICKABLE_CALLBACKS + 2 * round], "a tickable");
        }
        row[TICKABLE_GROUP] = tickable->group;
        row[TICKABLE_OBJECT] = tickable->object != 0
                                   ? tkwi_number_of(&saving->view->scope_numbers, tickable->object)
                                   : 0;
        row[TICKABLE_IS_OFF] = !tickable->ticking;
    }
    write_dependencies(saving, walk, &numbers);
}

/* ---- Reading ---- */

static uint32_t end_in(const tkwi_loop_plan *plan, uint32_t row, tkwi_role role) {
    return (uint32_t)tkwi_get(&plan->dependencies, row, role);
}

static bool dependencies_are_in_order(const tkwi_loop_plan *plan) {
    uint64_t previous = 0;
    for (uint32_t row = 1; row <= plan->dependencies.rows; row++) {
        const uint64_t leader = tkwi_get(&plan->dependencies, row, TKWI_LEADER);
        const uint64_t follower = tkwi_get(&plan->dependencies, row, TKWI_FOLLOWER);
        if (leader - 1 >= plan->tickables.rows || follower - 1 >= plan->tickables.rows ||
            (leader << 32 | follower) <= previous ||
            tkwi_get(&plan->tickables, (uint32_t)leader, TICKABLE_GROUP) !=
                tkwi_get(&plan->tickables, (uint32_t)follower, TICKABLE_GROUP)) {
            return false;
        }
        previous = leader << 32 | follower;
    }
    return true;
}

/* Fills in `leaders_first`. False if the dependencies have a cycle. */
static bool order_leaders_first(tkwi_job *job, tkwi_loop_plan *plan) {
    const uint32_t tickables = plan->tickables.rows;
    struct {
        uint32_t leaders_left;
        uint32_t first_led; /* the first row of the dependencies in which it leads */
    } *const nodes = tkwi_job_take(job, (uint64_t)tickables + 1, sizeof *nodes);
    uint32_t *const order = tkwi_job_take(job, (uint64_t)tickables + 1, sizeof *order);
    if (nodes == NULL || order == NULL) {
        return true;
    }
    for (uint32_t row = plan->dependencies.rows; row != 0; row--) {
        nodes[end_in(plan, row, TKWI_LEADER)].first_led = row;
        nodes[end_in(plan, row, TKWI_FOLLOWER)].leaders_left++;
    }
    uint32_t count = 0;
    for (uint32_t number = 1; number <= tickables; number++) {
        order[count] = number;
        count += nodes[number].leaders_left == 0 ? 1 : 0;
    }
    for (uint32_t next = 0; next < count; next++) {
        for (uint32_t row = nodes[order[next]].first_led;
             row - 1 < plan->dependencies.rows && end_in(plan, row, TKWI_LEADER) == order[next];
             row++) {
            order[count] = end_in(plan, row, TKWI_FOLLOWER);
            count += --nodes[order[count]].leaders_left == 0 ? 1 : 0;
        }
    }
    plan->leaders_first = order;
    return count == tickables;
}

static void check_dependencies(tkwi_loading *loading, tkwi_loop_plan *plan) {
    const tkwi_tickables *const all = &plan->loop->tickables;
    plan->dependencies = tkwi_read_section(loading, &dependencies_schema);
    const uint64_t needed =
        (uint64_t)plan->dependencies.rows + (loading->is_import ? all->dependency_count : 0);
    if (!dependencies_are_in_order(plan) || !order_leaders_first(loading->job, plan)) {
        (void)tkwi_malformed(loading->job, "the tickables' dependencies make no order");
    } else if (needed > all->max_dependencies) {
        tkwi_fail(loading->job, TKW_FULL, "The data needs a max_dependencies of %" PRIu64 ".",
                  needed);
    }
}

static void check_tickable(tkwi_loading *loading, const tkwi_loop_plan *plan, uint32_t row) {
    const uint32_t group = (uint32_t)tkwi_get(&plan->tickables, row, TICKABLE_GROUP);
    const uint32_t object = (uint32_t)tkwi_get(&plan->tickables, row, TICKABLE_OBJECT);
    for (size_t round = 0; round < TKWI_ROUNDS; round++) {
        plan->tickables_calls[(size_t)row * TKWI_ROUNDS + round] = tkwi_read_callback(
            loading, TKWI_NAME_TICKABLE, &plan->tickables, row, TICKABLE_CALLBACKS + 2 * round);
    }
    if (object != 0 ? tkwi_get(&loading->view->scopes, object, TKWI_SCOPES_ENDED) != 0
                    : loading->is_import) {
        (void)tkwi_malformed(loading->job, "a tickable's object is closed or missing");
    } else if (group >= plan->loop->kernel->groups) {
        tkwi_fail(loading->job, TKW_RANGE, "A tickable needs %" PRIu32 " groups.", group + 1);
    }
}

void tkwi_loop_check_tickables(tkwi_loading *loading, tkwi_loop_plan *plan) {
    plan->tickables = tkwi_read_section(loading, &tickables_schema);
    plan->tickables_calls = tkwi_job_take(
        loading->job, ((uint64_t)plan->tickables.rows + 1) * TKWI_ROUNDS, sizeof(tkwi_callback));
    if (plan->tickables_calls == NULL) {
        return;
    }
    plan->tickable_keys =
        tkwi_read_rows(loading, &(tkwi_rows_wanted){.table = &plan->loop->tickables.table,
                                                    .count = plan->tickables.rows,
                                                    .capacity = "max_tickables",
                                                    .input = &plan->tickables,
                                                    .key_field = TICKABLE_KEY,
                                                    .arrives_as = TKWI_ARRIVED_TICKABLE});
    for (uint32_t row = 1; row <= plan->tickables.rows && !loading->job->stopped; row++) {
        check_tickable(loading, plan, row);
    }
    check_dependencies(loading, plan);
}

static uint32_t index_of_row(const tkwi_loop_plan *plan, uint32_t row) {
    return tkwi_table_low_bits(&plan->loop->tickables.table, plan->tickable_keys[row]);
}

void tkwi_loop_build_tickables(const tkwi_loading *loading, const tkwi_loop_plan *plan) {
    tkwi_loop *const loop = plan->loop;
    tkwi_tickables *const all = &loop->tickables;
    for (uint32_t row = 1; row <= plan->tickables.rows; row++) {
        const tkwi_callback *const calls = &plan->tickables_calls[(size_t)row * TKWI_ROUNDS];
        const uint64_t object = tkwi_get(&plan->tickables, row, TICKABLE_OBJECT);
        const size_t named = calls[0].fn != 0 ? 0 : calls[1].fn != 0 ? 1 : 2;
        const tkw_tickable_spec spec = {
            .process_tick = (tkw_tickable_fn *)calls[TKWI_PROCESS_TICK].fn,
            .interpolate = (tkw_tickable_fn *)calls[TKWI_INTERPOLATE].fn,
            .advance_time = (tkw_tickable_fn *)calls[TKWI_ADVANCE_TIME].fn,
            .arg = calls[named].arg,
            .group = (uint32_t)tkwi_get(&plan->tickables, row, TICKABLE_GROUP)};
        tkwi_tickable *const tickable = tkwi_tickable_at(all, index_of_row(plan, row));
        tkwi_word_publish(&tickable->word, tkwi_table_with(&all->table, plan->tickable_keys[row],
                                                           TKWI_TICKABLE_IN_USE));
        tkwi_tickable_enter(loop, index_of_row(plan, row), &spec,
                            object != 0 ? tkwi_scope_index(&loop->kernel->claims.tables,
                                                           loading->view->scope_keys[object])
                                        : 0);
        tickable->ticking = tkwi_get(&plan->tickables, row, TICKABLE_IS_OFF) == 0;
    }
    for (uint32_t row = 1; row <= plan->dependencies.rows; row++) {
        (void)tkwi_dependencies_link(all, index_of_row(plan, end_in(plan, row, TKWI_LEADER)),
                                     index_of_row(plan, end_in(plan, row, TKWI_FOLLOWER)));
    }
    for (uint32_t i = 0; plan->dependencies.rows != 0 && i < plan->tickables.rows; i++) {
        tkwi_rank_move(all->ranks, index_of_row(plan, plan->leaders_first[i]), 0);
    }
}
