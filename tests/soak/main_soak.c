/* The soak: a long run of random calls from several threads. It passes if every timer is accounted
 * for and resident memory stays flat after the first fifth. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/stress.h"

enum {
    REPORTS = 10,
    WARM_UP_REPORTS = 2,
    TIMERS_A_THREAD = 16384,
    ALLOWED_GROWTH_KIB = 1024
};

typedef struct {
    uint64_t goal, reports;
    uint64_t warm_kib, peak_kib;
} gauge;

static void report_progress(void *arg, uint64_t operations) {
    gauge *g = arg;
    while (g->reports < REPORTS && operations >= g->goal / REPORTS * (g->reports + 1)) {
        const uint64_t kib = harness_resident_bytes() / 1024;
        g->warm_kib = ++g->reports == WARM_UP_REPORTS ? kib : g->warm_kib;
        g->peak_kib = kib > g->peak_kib ? kib : g->peak_kib;
        printf("%13" PRIu64 " operations, %" PRIu64 " KiB resident\n", operations, kib);
        (void)fflush(stdout);
    }
}

static uint64_t parse(const char *name, const char *text, uint64_t least, uint64_t most) {
    char *end = NULL;
    errno = 0;
    const uint64_t value = strtoull(text, &end, 10);
    if (errno != 0 || *text < '0' || *text > '9' || *end != '\0' || value < least || value > most) {
        (void)fprintf(stderr, "soak: %s must be from %" PRIu64 " to %" PRIu64 ", not '%s'\n", name,
                      least, most, text);
        exit(2);
    }
    return value;
}

int main(int argc, char **argv) {
    if (argc != 4) {
        (void)fprintf(stderr, "usage: %s OPERATIONS THREADS SEED\n", argv[0]);
        return 2;
    }
    gauge g = {.goal = parse("SOAK_OPERATIONS", argv[1], 1000000, UINT64_C(10000000000))};
    stress_config config = {
        .operations = g.goal, .timers = TIMERS_A_THREAD, .progress = report_progress, .arg = &g};
    config.threads = (uint32_t)parse("SOAK_THREADS", argv[2], 1, STRESS_MAX_THREADS);
    config.seed = (uint32_t)parse("SOAK_SEED", argv[3], 0, 1000000);
    config.wheel =
        tkw_create(&(tkw_config){.max_timers = 2 * TIMERS_A_THREAD * (config.threads + 1)});
    harness_require(config.wheel != NULL, "a wheel");

    const call_totals totals = stress_run(&config);
    printf("%" PRIu64 " operations, %" PRIu64 " calls\n", totals.operations, totals.calls);
    printf("timers: %" PRIu64 " set; %" PRIu64 " completed, %" PRIu64 " cancelled, %" PRIu64
           " closed\n",
           totals.accepted, totals.completed, totals.cancelled, totals.closed);
    printf("scopes: %" PRIu64 " opened; %" PRIu64 " ended\n", totals.scopes_opened,
           totals.scopes_ended);
    printf("resident: %" PRIu64 " KiB when warm, %" PRIu64 " KiB at most\n", g.warm_kib,
           g.peak_kib);

    const char *fault = totals.fault;
    if (fault == NULL && !HARNESS_SANITIZED && g.peak_kib > g.warm_kib + ALLOWED_GROWTH_KIB) {
        fault = "resident memory grew";
    }
    if (fault != NULL) {
        printf("FAILED: %s\n", fault);
        return 1;
    }
    harness_require(tkw_destroy(config.wheel) == TKW_OK, "destroying the wheel");
    printf("passed\n");
    return 0;
}
