#include "overlap/overlap.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *allocate(void *arg, size_t size, size_t alignment) {
    (void)arg;
    unsigned char *const block = malloc(size + alignment + sizeof(void *));
    if (block == NULL) {
        return NULL;
    }
    unsigned char *const first = block + sizeof(void *);
    void **const bytes = (void **)(void *)(first + (0 - (uintptr_t)first) % alignment);
    bytes[-1] = block;
    return (void *)bytes;
}

static void deallocate(void *arg, void *bytes, size_t size) {
    (void)arg;
    (void)size;
    free(((void **)bytes)[-1]);
}

const tkw_memory overlap_heap = {.allocate = allocate, .deallocate = deallocate};

static uint32_t worker_of(uint32_t call) {
    return call == OVERLAP_CALLS - 1;
}

static void call_from_elsewhere(overlap_world *world, const overlap_call *call, uint32_t worker) {
    if (call != NULL) {
        world_set_owned(world, false);
        call->make(world, &world->hands[worker]);
        world_set_owned(world, true);
    }
}

static void set_scene(const overlap_trial *trial, overlap_world *world, const tkw_memory *memory) {
    world_create(world, trial->kind, memory);
    world_fill(world);
    call_from_elsewhere(world, trial->earlier, 0);
}

void overlap_prepare(overlap_trial *trial, world_kind kind, const tkw_memory *memory,
                     overlap_random_fn *random, void *arg) {
    const world_reader readers[] = {BY_SAVE, BY_SAVE, BY_SAVE, BY_EXPORT, BY_HASH};
    trial->kind = kind;
    trial->reader = readers[random(arg, sizeof readers / sizeof *readers)];
    trial->earlier = overlap_call_for(kind, random(arg, UINT16_MAX));
    for (uint32_t i = 0; i < OVERLAP_CALLS; i++) {
        /* A hash shows the order of two closes, and other threads' closes have none. */
        trial->calls[i] = i == 0 || trial->reader != BY_HASH
                              ? overlap_call_for(kind, random(arg, UINT16_MAX))
                              : NULL;
    }
    trial->names = world_names();
    set_scene(trial, &trial->world, memory);
}

void overlap_read(overlap_trial *trial) {
    world_read(&trial->world, trial->reader, trial->names, &trial->reading);
}

void overlap_work(overlap_trial *trial, uint32_t worker) {
    for (uint32_t i = 0; i < OVERLAP_CALLS; i++) {
        if (worker_of(i) == worker && trial->calls[i] != NULL) {
            trial->calls[i]->make(&trial->world, &trial->world.hands[worker]);
        }
    }
}

static uint64_t outcome_of(const overlap_trial *trial, const overlap_world *world,
                           world_reader reader, const world_reading *reading) {
    overlap_world empty;
    world_create(&empty, trial->kind, &overlap_heap);
    const uint64_t outcome = world_outcome(&empty, &world->scene, reader, trial->names, reading);
    world_destroy(&empty);
    return outcome;
}

/* In a variant, bit n below these leaves earlier calls queued at the nth call. These are for
 * a call that is left out, but had taken steps that the same worker's next call then lacked. */
enum {
    LACKS_GROUP = 1 << OVERLAP_CALLS,
    LACKS_EASE = 2 << OVERLAP_CALLS,
    VARIANTS = 4 << OVERLAP_CALLS
};

static uint64_t outcome_in_turn(const overlap_trial *trial, world_reader reader, const char *order,
                                uint32_t variant) {
    overlap_world world;
    world_reading reading;
    set_scene(trial, &world, &overlap_heap);
    if (strchr(order, '0') == NULL) {
        world.hands[0].group.id *= (variant & LACKS_GROUP) == 0;
        world.hands[0].ease.id *= (variant & LACKS_EASE) == 0;
    }
    for (; *order != '\0'; order++, variant >>= 1) {
        const uint32_t call = (uint32_t)(*order - '0');
        if ((variant & 1) == 0) {
            world_read(&world, BY_HASH, trial->names, &reading);
        }
        call_from_elsewhere(&world, trial->calls[call], worker_of(call));
    }
    world_read(&world, reader, trial->names, &reading);
    const uint64_t outcome = outcome_of(trial, &world, reader, &reading);
    world_destroy(&world);
    return outcome;
}

/* The orders that have every call come first. Even with no save, a worker can find an object closed
 * and then its scope on a wheel still open, which is "120". */
static const char *const orders[] = {"012", "021", "201", "120", "",   "0", "1",
                                     "2",   "01",  "02",  "20",  "12", "21"};

enum {
    WHOLE_ORDERS = 4,
    ALL_ORDERS = sizeof orders / sizeof *orders
};

static bool comes_of_whole_calls(const overlap_trial *trial, world_reader reader, size_t count) {
    const uint64_t outcome = outcome_of(trial, &trial->world, reader, &trial->reading);
    for (uint32_t variant = 0; variant < VARIANTS; variant++) {
        for (size_t i = 0; i < count; i++) {
            if (outcome_in_turn(trial, reader, orders[i], variant) == outcome) {
                return true;
            }
        }
    }
    return false;
}

static void print_trial(const overlap_trial *trial, const char *fault) {
    static const char *const readers[] = {"save", "export", "hash"};
    printf("The %s %s. Earlier: %s. Meanwhile:", readers[trial->reader], fault,
           trial->earlier->name);
    for (uint32_t i = 0; i < OVERLAP_CALLS && trial->calls[i] != NULL; i++) {
        printf(" %s%s", worker_of(i) != 0 ? "against " : "", trial->calls[i]->name);
    }
    printf(".\n");
}

bool overlap_conclude(overlap_trial *trial) {
    const bool is_whole = comes_of_whole_calls(trial, trial->reader, ALL_ORDERS);
    world_read(&trial->world, BY_SAVE, trial->names, &trial->reading);
    const bool has_all = comes_of_whole_calls(trial, BY_SAVE, WHOLE_ORDERS);
    if (!is_whole || !has_all) {
        print_trial(trial, is_whole ? "lost a call" : "has a part of a call");
    }
    world_destroy(&trial->world);
    tkw_names_destroy(trial->names);
    return is_whole && has_all;
}
