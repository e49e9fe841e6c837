/* An extra contender with a fault: the heap, but every timer is set a tick late. */
#include "contenders/contenders.h"

static bench_timers *create(const bench_setup *setup) {
    return bench_heap.create(setup);
}

static void destroy(bench_timers *heap) {
    bench_heap.destroy(heap);
}

static void set_late(bench_timers *heap, uint32_t id, uint32_t delay) {
    bench_heap.set(heap, id, delay + 1);
}

static void reset_late(bench_timers *heap, uint32_t id, uint32_t delay) {
    bench_heap.reset(heap, id, delay + 1);
}

static void cancel(bench_timers *heap, uint32_t id) {
    bench_heap.cancel(heap, id);
}

static void tick(bench_timers *heap) {
    bench_heap.tick(heap);
}

/* In `life`, the wheel's first tick does nothing to its timers. */
static bool ticking;

static life_world *create_world(uint32_t entities, bench_tally *tally) {
    ticking = false;
    return life_on_wheel.create(entities, tally);
}

static void destroy_world(life_world *world) {
    life_on_wheel.destroy(world);
}

static uint32_t act(life_world *world, uint32_t first, uint32_t end) {
    return life_on_wheel.act(world, first, end);
}

static void tick_late(life_world *world) {
    if (ticking) {
        life_on_wheel.tick(world);
    }
    ticking = true;
}

static uint64_t checksum(const life_world *world) {
    return life_on_wheel.checksum(world);
}

static const bench_life_engine life = {create_world, destroy_world, act,
                                       tick_late,    checksum,      .alone = true};

const bench_contender bench_extra = {.name = "late",
                                     .create = create,
                                     .destroy = destroy,
                                     .set = set_late,
                                     .reset = reset_late,
                                     .cancel = cancel,
                                     .tick = tick,
                                     .life = &life};
