#include "support/splits.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    RACING_THREADS = 3
};

typedef struct {
    uint32_t first;
    uint32_t end;
} range;

typedef struct {
    tkw_range_fn *run;
    void *pass;
    const range *ranges;
    uint32_t count;
    _Atomic(uint32_t) taken;
} range_queue;

/* Relaxed, so that it gives the calls no order that the library has not. */
static void *run_ranges(void *queue_arg) {
    range_queue *const queue = queue_arg;
    for (uint32_t i;
         (i = atomic_fetch_add_explicit(&queue->taken, 1, memory_order_relaxed)) < queue->count;) {
        queue->run(queue->pass, queue->ranges[i].first, queue->ranges[i].end);
    }
    return NULL;
}

static void run_shuffled(split *self, tkw_range_fn *run, void *pass, uint32_t count) {
    range *const ranges = harness_calloc((size_t)count + 1, sizeof *ranges);
    range_queue queue = {.run = run, .pass = pass, .ranges = ranges, .count = 1};
    const uint32_t longest = 1 + harness_random(&self->seed, 1 + count / 4);
    for (uint32_t first = 0, end; first < count; first = end) {
        end = first + 1 + harness_random(&self->seed, longest);
        end = end < count ? end : count;
        const uint32_t place = harness_random(&self->seed, queue.count + 1);
        ranges[queue.count++] = ranges[place];
        ranges[place] = (range){first, end};
    }
    pthread_t threads[RACING_THREADS];
    const size_t helpers = self->kind == SPLIT_RACING ? RACING_THREADS : 0;
    for (size_t i = 0; i < helpers; i++) {
        threads[i] = harness_start(run_ranges, &queue);
    }
    (void)run_ranges(&queue);
    for (size_t i = 0; i < helpers; i++) {
        harness_join(threads[i]);
    }
    free(ranges);
}

void split_for(void *split_arg, tkw_range_fn *run, void *pass, uint32_t count) {
    split *const self = split_arg;
    self->passes++;
    self->last_count = count;
    if (self->kind == SPLIT_WHOLE) {
        run(pass, 0, count);
    } else if (self->kind == SPLIT_BACKWARDS) {
        for (uint32_t end = count; end != 0; end--) {
            run(pass, end - 1, end);
        }
    } else if (self->kind == SPLIT_ELSEWHERE) {
        const range second = {count / 2, count};
        range_queue queue = {.run = run, .pass = pass, .ranges = &second, .count = 1};
        harness_elsewhere(run_ranges, &queue);
        run(pass, 0, count / 2);
    } else {
        run_shuffled(self, run, pass, count);
    }
}
