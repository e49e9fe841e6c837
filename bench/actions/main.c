/* Runs each workload on both contestants in turn, checks that they did the same work, and prints
 * the medians as a Markdown table. `--check` runs it at a tiny size, and a row's name runs that row
 * alone. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "contest.h"
#include "platform/clock.h"

enum {
    RUNS = 5,
    CHECK_DIVISOR = 500
};

typedef struct {
    const char *row;
    const char *name;
    script_kind script;
    uint32_t entities;
    uint32_t least_ticks, most_ticks; /* of a wait or an ease */
    uint32_t measured_ticks;
} workload;

typedef struct {
    double start_ns[RUNS]; /* for each action */
    double tick_us[RUNS];
} timings;

static void fail(const workload *work, const char *why) {
    fprintf(stderr, "bench-actions: %s: %s\n", work->name, why);
    exit(EXIT_FAILURE);
}

/* Gives the entities as the run left them. */
static entity *measure(const workload *work, const contestant *who, timings *times, int run) {
    entity *entities = calloc(work->entities, sizeof *entities);
    if (entities == NULL) {
        fail(work, "out of memory");
    }
    uint64_t seed = (uint64_t)run;
    for (uint32_t i = 0; i < work->entities; i++) {
        seed = seed * UINT64_C(6364136223846793005) + 1;
        entities[i].ticks =
            work->least_ticks + (uint32_t)(seed >> 33) % (work->most_ticks - work->least_ticks + 1);
    }
    const uint64_t began = tkwi_clock_ns();
    runner *self = who->start(work->script, entities, work->entities);
    const uint64_t started = tkwi_clock_ns();
    if (self == NULL) {
        fail(work, "cannot start the actions");
    }
    for (uint32_t tick = 0; tick < work->measured_ticks; tick++) {
        who->tick(self);
    }
    times->tick_us[run] = (double)(tkwi_clock_ns() - started) / 1e3 / work->measured_ticks;
    times->start_ns[run] = (double)(started - began) / work->entities;
    who->stop(self);
    return entities;
}

static int compare(const void *one, const void *other) {
    return (*(const double *)one > *(const double *)other) -
           (*(const double *)one < *(const double *)other);
}

static double median(double *values) {
    qsort(values, RUNS, sizeof *values, compare);
    return values[RUNS / 2];
}

static void report(const workload *work) {
    timings wheel;
    timings polled;
    for (int run = 0; run < RUNS; run++) {
        entity *ours = measure(work, &contestant_wheel, &wheel, run);
        entity *theirs = measure(work, &contestant_polled, &polled, run);
        for (uint32_t i = 0; i < work->entities; i++) {
            if (ours[i].call_ticks != theirs[i].call_ticks ||
                !(fabsf(ours[i].value - theirs[i].value) < 1e-5F)) {
                fail(work, "the two did not do the same work");
            }
        }
        free(ours);
        free(theirs);
    }
    const double our_tick = median(wheel.tick_us);
    const double their_tick = median(polled.tick_us);
    printf("| %u %s | %.2f | %.2f | %.2f | %.0f | %.0f |\n", work->entities, work->name, our_tick,
           their_tick, their_tick / our_tick, median(wheel.start_ns), median(polled.start_ns));
    fflush(stdout);
}

static const workload workloads[] = {
    {"waiting", "sequences, none due", WAIT_AND_CALL, 1000000, 100000, 200000, 512},
    {"calling", "sequences, waits of 1 to 4,096 ticks", WAIT_AND_CALL, 1000000, 1, 4096, 1024},
    {"easing", "running properties", EASE_TO_AND_FRO, 100000, 30, 120, 240},
    {"pairs", "running properties, two to a parallel", EASE_IN_PAIRS, 100000, 30, 120, 240}};

enum {
    WORKLOADS = sizeof workloads / sizeof workloads[0]
};

int main(int argc, char **argv) {
    bool is_check = false;
    const workload *only = NULL;
    for (int i = 1; i < argc; i++) {
        size_t row = 0;
        while (row < WORKLOADS && strcmp(argv[i], workloads[row].row) != 0) {
            row++;
        }
        if (row < WORKLOADS && only == NULL) {
            only = &workloads[row];
        } else if (strcmp(argv[i], "--check") == 0) {
            is_check = true;
        } else {
            fprintf(stderr,
                    "bench-actions: '%s': expected [--check] [waiting|calling|easing|pairs]\n",
                    argv[i]);
            return 2;
        }
    }
    puts("| workload | tickwheel, µs a tick | polled list, µs a tick | polled / tickwheel "
         "| tickwheel, ns to build and start one | polled list, the same |");
    puts("|---|--:|--:|--:|--:|--:|");
    for (size_t row = 0; row < WORKLOADS; row++) {
        workload work = workloads[row];
        work.entities /= is_check ? CHECK_DIVISOR : 1;
        if (only == NULL || only == &workloads[row]) {
            report(&work);
        }
    }
    return EXIT_SUCCESS;
}
