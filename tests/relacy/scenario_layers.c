/* The layers' own atomics. Thread 0 is the owner. */
#include "overlap/world.h"
#include "relacy/fixture.h"

typedef struct {
    overlap_world world;
    tkw_names *names;
    world_reading reading;
    bool imports;
    uint32_t data[2];
    tkw_lens lens;
    tkw_action old_action, new_action;
    tkw_object old_object, new_object;
    uint64_t whole_hashes[3]; /* with no call cut in two */
    uint64_t hash_meanwhile;
} layers_fixture;

static layers_fixture *prepare(void *arg, world_kind kind) {
    layers_fixture *const fixture = arg;
    world_create(&fixture->world, kind, &fixture_watched_memory);
    fixture->names = world_names();
    fixture->imports = sim_random(2) == 0;
    return fixture;
}

static void conclude(void *arg) {
    layers_fixture *const fixture = arg;
    world_destroy(&fixture->world);
    tkw_names_destroy(fixture->names);
}

/* ---- Whoever sees a lens come or go sees what its holder wrote before ---- */

static void prepare_lens(void *arg) {
    layers_fixture *const fixture = prepare(arg, WORLD_OF_LENSES);
    SIM_CHECK(tkw_lens_acquire(fixture->world.lenses, NULL, &fixture->lens) == TKW_OK);
}

static void run_lens_count(void *arg, uint32_t thread) {
    layers_fixture *const fixture = arg;
    tkw_lens_set *const set = fixture->world.lenses;
    if (thread == 0) {
        const uint32_t count = tkw_lens_count(set);
        if (count != 1) {
            sim_read(&fixture->data[count / 2]);
        }
        return;
    }
    sim_write(&fixture->data[thread - 1]);
    SIM_CHECK((thread == 1 ? tkw_lens_finish(set, fixture->lens)
                           : tkw_lens_acquire(set, NULL, NULL)) == TKW_OK);
}

const sim_scenario scenario_lens_count = {"counting lenses", sizeof(layers_fixture), prepare_lens,
                                          run_lens_count, conclude};

/* ---- A stale handle does not reach what a start, an open or an import has put in its row ---- */

static void prepare_action(void *arg) {
    layers_fixture *const fixture = prepare(arg, WORLD_OF_ACTIONS);
    overlap_world *const world = &fixture->world;
    world->scene.scopes[0] = tkw_scope_open(world->wheel, NULL);
    fixture->old_action = tkw_action_delay(world->actions, 5);
    fixture->new_action = tkw_action_delay(world->actions, 5);
    SIM_CHECK(tkw_action_start(world->actions, fixture->old_action,
                               &(tkw_action_spec){.scope = world->scene.scopes[0]}) == TKW_OK);
    world_read(world, BY_EXPORT, fixture->names, &fixture->reading);
}

static void run_stale_action(void *arg, uint32_t thread) {
    layers_fixture *const fixture = arg;
    overlap_world *const world = &fixture->world;
    (void)tkw_action_cancel(world->actions, fixture->old_action);
    if (thread != 0) {
        sim_stall();
        (void)tkw_action_cancel(world->actions, fixture->old_action);
        return;
    }
    SIM_CHECK(tkw_sync(world->wheel) == TKW_OK);
    if (!fixture->imports) {
        SIM_CHECK(tkw_action_start(world->actions, fixture->new_action, NULL) == TKW_OK);
        return;
    }
    tkw_arrivals *arrivals = NULL;
    SIM_CHECK(tkw_scope_import(world->wheel, fixture->names, fixture->reading.bytes,
                               fixture->reading.size, &arrivals, NULL) == TKW_OK);
    fixture->new_action = tkw_arrived_action(arrivals, fixture->old_action);
    tkw_arrivals_destroy(arrivals);
}

static void conclude_action(void *arg) {
    const layers_fixture *const fixture = arg;
    SIM_CHECK(tkw_action_alive(fixture->world.actions, fixture->new_action));
    conclude(arg);
}

const sim_scenario scenario_stale_action = {"an action's handle against reuse",
                                            sizeof(layers_fixture), prepare_action,
                                            run_stale_action, conclude_action};

static void prepare_object(void *arg) {
    layers_fixture *const fixture = prepare(arg, WORLD_OF_OBJECTS);
    overlap_world *const world = &fixture->world;
    world->scene.objects[0] = fixture->old_object = tkw_object_open(world->loop, NULL);
    world_read(world, BY_EXPORT, fixture->names, &fixture->reading);
    SIM_CHECK(tkw_object_close(world->loop, fixture->old_object) == TKW_OK);
}

static void run_stale_object(void *arg, uint32_t thread) {
    layers_fixture *const fixture = arg;
    tkw_loop *const loop = fixture->world.loop;
    for (uint32_t round = 0; thread != 0 && round < 4; round++) {
        sim_stall();
        sim_stall();
        SIM_CHECK(tkw_object_close(loop, fixture->old_object) == TKW_GONE);
    }
    if (thread != 0) {
        return;
    }
    SIM_CHECK(tkw_loop_sync(loop) == TKW_OK);
    if (!fixture->imports) {
        fixture->new_object = tkw_object_open(loop, NULL);
        return;
    }
    tkw_arrivals *arrivals = NULL;
    SIM_CHECK(tkw_object_import(loop, fixture->names, fixture->reading.bytes, fixture->reading.size,
                                &arrivals, NULL) == TKW_OK);
    fixture->new_object = tkw_arrived_object(arrivals, fixture->old_object);
    tkw_arrivals_destroy(arrivals);
}

static void conclude_object(void *arg) {
    const layers_fixture *const fixture = arg;
    tkw_loop *const loop = fixture->world.loop;
    for (tkw_loop_clock clock = TKW_GAME_TIME; clock <= TKW_FRAMES; clock++) {
        SIM_CHECK(tkw_scope_alive(tkw_loop_wheel(loop, clock),
                                  tkw_object_scope(loop, fixture->new_object, clock)));
    }
    conclude(arg);
}

const sim_scenario scenario_stale_object = {"an object's handle against reuse",
                                            sizeof(layers_fixture), prepare_object,
                                            run_stale_object, conclude_object};

/* ---- A hash has all five of a new object's scopes, or none ---- */

static uint64_t hash_of(const layers_fixture *fixture) {
    uint64_t hash = 0;
    SIM_CHECK(world_hash(&fixture->world, fixture->names, &hash) == TKW_OK);
    return hash;
}

static void prepare_empty_loop(void *arg) {
    layers_fixture *const fixture = prepare(arg, WORLD_OF_OBJECTS);
    fixture->whole_hashes[0] = hash_of(fixture);
}

static void run_open_against_hash(void *arg, uint32_t thread) {
    layers_fixture *const fixture = arg;
    if (thread == 0) {
        fixture->hash_meanwhile = hash_of(fixture);
    } else if (thread == 1) {
        SIM_CHECK(tkw_object_open(fixture->world.loop, NULL).id != 0);
    }
}

static void conclude_hash(void *arg) {
    const layers_fixture *const fixture = arg;
    SIM_CHECK(fixture->hash_meanwhile == fixture->whole_hashes[0] ||
              fixture->hash_meanwhile == hash_of(fixture));
    conclude(arg);
}

const sim_scenario scenario_opening_object = {"a hash against an object's open",
                                              sizeof(layers_fixture), prepare_empty_loop,
                                              run_open_against_hash, conclude_hash};

/* ---- A call that fails takes all the steps that it was given out of a hash, or none ---- */

/* No row is free, so a worker's new top lies beyond the rest, or in a row that the other frees. */
static void prepare_pairs(void *arg) {
    layers_fixture *const fixture = prepare(arg, WORLD_OF_ACTIONS);
    fixture->whole_hashes[0] = hash_of(fixture);
    for (size_t i = 0; i < WORLD_WORKERS; i++) {
        fixture->world.hands[i].group = tkw_action_delay(fixture->world.actions, 1);
        fixture->world.hands[i].made = tkw_action_delay(fixture->world.actions, 2);
        fixture->whole_hashes[i + 1] = hash_of(fixture);
    }
}

static void run_discards_against_hash(void *arg, uint32_t thread) {
    layers_fixture *const fixture = arg;
    if (thread == 0) {
        fixture->hash_meanwhile = hash_of(fixture);
        return;
    }
    const world_hand *const hand = &fixture->world.hands[thread - 1];
    (void)TKW_SEQUENCE(fixture->world.actions, hand->group, hand->made,
                       tkw_action_failed(TKW_RANGE));
}

static void conclude_discards(void *arg) {
    const layers_fixture *const fixture = arg;
    SIM_CHECK(fixture->hash_meanwhile == fixture->whole_hashes[0] ||
              fixture->hash_meanwhile == fixture->whole_hashes[1] ||
              fixture->hash_meanwhile == fixture->whole_hashes[2]);
    SIM_CHECK(hash_of(fixture) == fixture->whole_hashes[0]);
    conclude(arg);
}

const sim_scenario scenario_discards = {"a hash against discards", sizeof(layers_fixture),
                                        prepare_pairs, run_discards_against_hash,
                                        conclude_discards};

/* ---- A cancel that has returned is in the hash, though it overtook the start ---- */

static void prepare_draft(void *arg) {
    layers_fixture *const fixture = prepare(arg, WORLD_OF_ACTIONS);
    fixture->old_action = tkw_action_delay(fixture->world.actions, 5);
    fixture->whole_hashes[0] = hash_of(fixture);
}

static void run_cancel_against_start(void *arg, uint32_t thread) {
    const layers_fixture *const fixture = arg;
    if (thread == 1) {
        (void)tkw_action_start(fixture->world.actions, fixture->old_action, NULL);
    } else if (thread == 0 &&
               tkw_action_cancel(fixture->world.actions, fixture->old_action) == TKW_OK) {
        SIM_CHECK(hash_of(fixture) != fixture->whole_hashes[0]);
    }
}

const sim_scenario scenario_overtaken_start = {"a hash after a cancel that overtook a start",
                                               sizeof(layers_fixture), prepare_draft,
                                               run_cancel_against_start, conclude};

/* ---- A save loads, though a new object's scope finds its parent gone on one wheel ---- */

static void prepare_parent(void *arg) {
    layers_fixture *const fixture = prepare(arg, WORLD_OF_OBJECTS);
    fixture->old_object = tkw_object_open(fixture->world.loop, NULL);
    fixture->new_object = tkw_object_open(fixture->world.loop, NULL);
}

static void run_orphan_against_save(void *arg, uint32_t thread) {
    layers_fixture *const fixture = arg;
    tkw_loop *const loop = fixture->world.loop;
    if (thread == 1) {
        (void)tkw_object_open(loop, &(tkw_object_spec){.parent = fixture->old_object});
        return;
    }
    for (uint32_t stalls = sim_random(8); stalls > 0; stalls--) {
        sim_stall();
    }
    if (thread == 2) {
        SIM_CHECK(tkw_object_close(loop, fixture->new_object) == TKW_OK);
        return;
    }
    SIM_CHECK(tkw_scope_close(tkw_loop_wheel(loop, TKW_FRAMES),
                              tkw_object_scope(loop, fixture->old_object, TKW_FRAMES)) == TKW_OK);
    world_read(&fixture->world, BY_SAVE, fixture->names, &fixture->reading);
}

static void conclude_save(void *arg) {
    const layers_fixture *const fixture = arg;
    SIM_CHECK(tkw_loop_load(fixture->world.loop, fixture->names, fixture->reading.bytes,
                            fixture->reading.size, NULL) == TKW_OK);
    conclude(arg);
}

const sim_scenario scenario_orphan = {"a save against an orphan's open", sizeof(layers_fixture),
                                      prepare_parent, run_orphan_against_save, conclude_save};
