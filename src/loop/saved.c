/* Snapshots, hashes, saves and moves of a loop: the public calls, and the list of what is copied.
 */
#include "loop/saved.h"

#include <errno.h>

#include "loop/objects.h"
#include "loop/schedule.h"
#include "loop/tickables.h"
#include "state/copier.h"

/* ---- Snapshots ---- */

static void copy_clocks(tkwi_loop *loop, tkwi_copier *copier) {
    for (tkwi_loop_clock *clock = loop->clocks; clock < loop->clocks + TKWI_LOOP_CLOCKS; clock++) {
        TKWI_COPY(copier, clock->now);
        TKWI_COPY(copier, clock->next_due);
        TKWI_COPY(copier, clock->heaps);
        tkwi_copy_schedule(copier, &clock->schedule);
    }
    struct {
        double scale;
        bool paused;
        bool discards;
    } settings = {atomic_load_explicit(&loop->scale, memory_order_relaxed),
                  atomic_load_explicit(&loop->paused, memory_order_relaxed),
                  atomic_load_explicit(&loop->discards_next_frame, memory_order_relaxed)};
    TKWI_COPY(copier, settings);
    TKWI_COPY(copier, loop->stepper.gathered);
    TKWI_COPY(copier, loop->smoother);
    TKWI_COPY(copier, loop->real_residue);
    TKWI_COPY(copier, loop->game_residue);
    TKWI_COPY(copier, loop->game_lead);
    TKWI_COPY(copier, loop->max_steps);
    TKWI_COPY(copier, loop->info);
    if (tkwi_copier_rewinds(copier)) {
        atomic_store_explicit(&loop->scale, settings.scale, memory_order_relaxed);
        atomic_store_explicit(&loop->paused, settings.paused, memory_order_relaxed);
        atomic_store_explicit(&loop->discards_next_frame, settings.discards, memory_order_relaxed);
        tkwi_loop_show_time(loop);
    }
}

/* For a column whose unused rows must be zero. `touched` is the table's, before the copy. */
static void copy_and_clear_rest(tkwi_copier *copier, void *column, size_t size, uint32_t touched) {
    const uint32_t last = tkwi_copy_count(copier, touched);
    tkwi_copy_column(copier, column, size, last);
    if (tkwi_copier_rewinds(copier) && touched > last) {
        memset((unsigned char *)column + ((size_t)last + 1) * size, 0, (touched - last) * size);
    }
}

static void copy_tickables(tkwi_tickables *all, tkwi_copier *copier) {
    copy_and_clear_rest(copier, all->ranks, sizeof *all->ranks, tkwi_table_touched(&all->table));
    (void)tkwi_copy_table(copier, &all->table);
    TKWI_COPY(copier, all->ranks[0]);
    TKWI_COPY(copier, all->touched_dependencies);
    tkwi_copy_column(copier, all->dependencies, sizeof *all->dependencies,
                     all->touched_dependencies);
    TKWI_COPY(copier, all->dependency_count);
    TKWI_COPY(copier, all->free_dependency);
    TKWI_COPY(copier, all->last_serial);
    TKWI_COPY(copier, all->rounds);
    TKWI_COPY(copier, all->unsorted);
    const uint32_t count =
        tkwi_copy_count(copier, atomic_load_explicit(&all->count, memory_order_relaxed));
    atomic_store_explicit(&all->count, count, memory_order_relaxed);
}

static void copy_loop(tkwi_layer *layer, tkwi_copier *copier) {
    tkwi_loop *const loop = tkwi_loop_of_layer(layer);
    const tkwi_tables *const tables = &loop->kernel->claims.tables;
    copy_clocks(loop, copier);
    tkwi_copy_column(copier, loop->timers, sizeof *loop->timers,
                     tkwi_copy_count(copier, tkwi_table_touched(&tables->timers)));
    TKWI_COPY(copier, loop->skipping);
    copy_and_clear_rest(copier, loop->objects, sizeof *loop->objects,
                        tkwi_table_touched(&tables->scopes));
    TKWI_COPY(copier, loop->first_closed);
    const uint32_t closes =
        tkwi_copy_count(copier, atomic_load_explicit(&loop->closes, memory_order_relaxed));
    atomic_store_explicit(&loop->closes, closes, memory_order_relaxed);
    copy_tickables(&loop->tickables, copier);
}

static void list_owned_tickables(tkwi_layer *layer, tkwi_holds *holds) {
    tkwi_loop *const loop = tkwi_loop_of_layer(layer);
    tkwi_tickables *const all = &loop->tickables;
    /* A restore or a load also destroys those of closed objects, which waited for a frame. */
    while (holds->mode == TKWI_END_HOLDS && all->unheld != NULL) {
        tkw_owned *const owned = all->unheld;
        all->unheld = owned->next;
        tkwi_holds_note(holds, owned);
    }
    for (uint32_t group = 0; group < loop->kernel->groups; group++) {
        for (uint32_t index = all->rounds[group].first; index != 0;
             index = tkwi_tickable_at(all, index)->in_round.next) {
            if (tkwi_tickable_is_owned(tkwi_tickable_at(all, index))) {
                tkwi_holds_note(holds, tkwi_tickable_at(all, index)->arg);
            }
        }
    }
}

/* ---- Hashes, saves and exports ---- */

tkwi_loop_walk *tkwi_loop_walk_of(tkwi_saving *saving) {
    if (saving->data == NULL &&
        (saving->data = tkwi_job_take(saving->job, 1, sizeof(tkwi_loop_walk))) != NULL) {
        tkwi_loop_walk *const walk = saving->data;
        walk->loop = tkwi_loop_of_layer(saving->layer);
        walk->verdicts = tkwi_numbering_for(
            saving->job, tkwi_table_touched(&walk->loop->kernel->claims.tables.scopes),
            saving->is_export);
    }
    return saving->data;
}

static void write_loop(tkwi_saving *saving) {
    const tkwi_loop_walk *const walk = tkwi_loop_walk_of(saving);
    if (walk != NULL && !saving->job->stopped) {
        tkwi_loop_write_clocks(saving, walk->loop);
        tkwi_loop_write_timers(saving, walk->loop);
        tkwi_loop_write_objects(saving, walk->loop);
        tkwi_loop_write_tickables(saving, walk);
    }
}

static void check_loop(tkwi_loading *loading) {
    tkwi_loop_plan *const plan = tkwi_job_take(loading->job, 1, sizeof *plan);
    loading->data = plan;
    if (plan != NULL) {
        plan->loop = tkwi_loop_of_layer(loading->layer);
        tkwi_loop_check_clocks(loading, plan);
        tkwi_loop_check_timers(loading, plan);
        tkwi_loop_check_objects(loading, plan);
        tkwi_loop_check_tickables(loading, plan);
    }
}

static void build_loop(tkwi_loading *loading) {
    const tkwi_loop_plan *const plan = loading->data;
    if (!loading->is_import) {
        tkwi_loop_build_clocks(plan);
    }
    tkwi_loop_build_objects(loading, plan);
    tkwi_loop_build_timers(loading, plan);
    tkwi_loop_build_tickables(loading, plan);
}

/* ---- The layer ---- */

static bool frame_is_open(const tkwi_layer *layer) {
    return tkwi_loop_of_layer(layer)->clocks[TKW_FRAMES].open;
}

static void end_owned_tickables(tkwi_layer *layer) {
    tkwi_tickables_end_owned(tkwi_loop_of_layer(layer));
}

static const tkwi_state_type loop_state = {.kind = TKWI_PART_LOOP,
                                           .setter = TKWI_BY_USER,
                                           .is_busy = frame_is_open,
                                           .copy = copy_loop,
                                           .list_owned = list_owned_tickables,
                                           .complete_closes = tkwi_loop_complete_closes,
                                           .leaves_out = tkwi_loop_leaves_out,
                                           .refuse_nameless = tkwi_loop_refuse_nameless,
                                           .number_scopes = tkwi_loop_number_scopes,
                                           .write = write_loop,
                                           .check = check_loop,
                                           .build = build_loop};

/* It has no posts and no notices. */
const tkwi_layer_type tkwi_loop_layer = {.wheel_ends = end_owned_tickables, .state = &loop_state};

/* ---- The public calls ---- */

/* For a loop that is being destroyed, which is busy, it has only the loop's own kernel. */
static tkwi_subject subject_of(const tkwi_loop *loop) {
    tkwi_subject subject = {.count = 1,
                            .kernels = {loop->kernel},
                            .own_on_ends = {(tkwi_loop_callback){tkwi_object_no_on_end}.stored}};
    for (int i = 0; i < TKWI_LOOP_CLOCKS && !loop->kernel->dying; i++) {
        subject.kernels[subject.count] = loop->clocks[i].wheel;
        subject.own_on_ends[subject.count++] = tkwi_object_close_with_scope;
    }
    return subject;
}

/* Checks the caller, and with `object` finds its scopes. */
static tkw_status find_subject(tkw_loop *front, const tkw_object *object, tkwi_subject *subject,
                               tkw_problem *problem) {
    tkw_status status = tkwi_loop_check_idle(front);
    if (status == TKW_OK && object != NULL && !tkw_object_alive(front, *object)) {
        status = TKW_GONE;
    }
    if (status != TKW_OK) {
        return tkwi_refuse_state_call(status, problem);
    }
    const tkwi_loop *const loop = tkwi_loop_of(front);
    *subject = subject_of(loop);
    if (object != NULL) {
        subject->roots[0] = tkwi_key_of_scope(loop->kernel, (tkw_scope){object->id});
        const tkwi_object *const row =
            &loop->objects[tkwi_scope_index(&loop->kernel->claims.tables, subject->roots[0])];
        for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
            const uint64_t key = tkwi_object_scope_on(row, i);
            subject->roots[1 + i] =
                tkwi_scope_is_open(&loop->clocks[i].wheel->claims.tables, key) ? key : 0;
        }
    }
    return TKW_OK;
}

tkw_snapshot *tkw_loop_snapshot_create(tkw_loop *front) {
    if (tkwi_loop_of(front) == NULL || tkwi_loop_is_batch(front) ||
        tkwi_loop_of(front)->kernel->dying) {
        errno = EINVAL;
        return NULL;
    }
    const tkwi_subject subject = subject_of(tkwi_loop_of(front));
    return tkwi_snapshot_create(&subject);
}

tkw_status tkw_names_add_loop(tkw_names *names, const tkw_name_spec *spec, tkw_loop_fn *fn) {
    return tkwi_names_add(names, spec, TKWI_NAME_LOOP, (uintptr_t)fn);
}

tkw_status tkw_names_add_tickable(tkw_names *names, const tkw_name_spec *spec,
                                  tkw_tickable_fn *fn) {
    return tkwi_names_add(names, spec, TKWI_NAME_TICKABLE, (uintptr_t)fn);
}

tkw_status tkw_loop_hash(tkw_loop *front, const tkw_names *names, uint64_t *hash,
                         tkw_problem *problem) {
    tkwi_subject subject = {0};
    const tkw_status status = find_subject(front, NULL, &subject, problem);
    return status == TKW_OK ? tkwi_hash(&subject, names, hash, problem) : status;
}

tkw_status tkw_loop_save(tkw_loop *front, const tkw_names *names, tkw_write_fn *write, void *arg,
                         tkw_problem *problem) {
    tkwi_subject subject = {0};
    const tkw_status status = find_subject(front, NULL, &subject, problem);
    return status == TKW_OK ? tkwi_save(&subject, names, write, arg, problem) : status;
}

tkw_status tkw_loop_load(tkw_loop *front, const tkw_names *names, const void *bytes, size_t size,
                         tkw_problem *problem) {
    tkwi_subject subject = {0};
    const tkw_status status = find_subject(front, NULL, &subject, problem);
    return status == TKW_OK ? tkwi_load(&subject, names, bytes, size, problem) : status;
}

tkw_status tkw_object_export(tkw_loop *front, tkw_object object, const tkw_names *names,
                             tkw_write_fn *write, void *arg, tkw_problem *problem) {
    tkwi_subject subject = {0};
    const tkw_status status = find_subject(front, &object, &subject, problem);
    return status == TKW_OK ? tkwi_export(&subject, names, write, arg, problem) : status;
}

tkw_status tkw_object_import(tkw_loop *front, const tkw_names *names, const void *bytes,
                             size_t size, tkw_arrivals **arrivals, tkw_problem *problem) {
    if (arrivals != NULL) {
        *arrivals = NULL;
    }
    tkwi_subject subject = {0};
    const tkw_status status = find_subject(front, NULL, &subject, problem);
    return status == TKW_OK ? tkwi_import(&subject, names, bytes, size, arrivals, problem) : status;
}

tkw_status tkw_object_drop(tkw_loop *front, tkw_object object) {
    tkwi_subject subject = {0};
    tkw_status status = find_subject(front, &object, &subject, NULL);
    if (status != TKW_OK) {
        return status;
    }
    tkwi_loop *const loop = tkwi_loop_of(front);
    const uint32_t closed_before = loop->first_closed;
    tkwi_holds ended = {.mode = TKWI_END_HOLDS};
    status = tkwi_drop_into(&subject, &ended);
    if (status == TKW_OK) {
        tkwi_objects_free_dropped(loop, closed_before);
        tkwi_tickables_release_owned(loop);
    }
    tkwi_holds_destroy(&ended);
    return status;
}

tkw_object tkw_arrived_object(const tkw_arrivals *arrivals, tkw_object old) {
    return (tkw_object){tkwi_arrived(arrivals, TKWI_ARRIVED_OBJECT, old.id)};
}

tkw_loop_timer tkw_arrived_loop_timer(const tkw_arrivals *arrivals, tkw_loop_timer old) {
    return (tkw_loop_timer){tkwi_arrived(arrivals, TKWI_ARRIVED_LOOP_TIMER, old.id)};
}

tkw_tickable tkw_arrived_tickable(const tkw_arrivals *arrivals, tkw_tickable old) {
    return (tkw_tickable){tkwi_arrived(arrivals, TKWI_ARRIVED_TICKABLE, old.id)};
}
