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

const bench_contender bench_extra = {.name = "late",
                                     .create = create,
                                     .destroy = destroy,
                                     .set = set_late,
                                     .reset = reset_late,
                                     .cancel = cancel,
                                     .tick = tick};
