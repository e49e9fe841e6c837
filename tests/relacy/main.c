/* `check N` tries N schedules of each scenario, and none may fail. `weaken N` weakens each of the
 * library's orderings in turn, and a scenario must fail within N schedules.
 * `check N WORDS` tries only the scenarios with those words in their names. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "relacy/scenarios.h"
#include "relacy/spared.h"

static const sim_scenario *const scenarios[] = {&scenario_queue,         &scenario_batches,
                                                &scenario_commands,      &scenario_hand_over,
                                                &scenario_pool,          &scenario_last_room,
                                                &scenario_cancel,        &scenario_close,
                                                &scenario_marks,         &scenario_sleep,
                                                &scenario_reuse,         &scenario_joining,
                                                &scenario_batched_close, &scenario_table,
                                                &scenario_last_command,  &scenario_scope_call,
                                                &scenario_refresh,       &scenario_open_child,
                                                &scenario_pause_parent,  &scenario_close_parent,
                                                &scenario_parent_lookup, &scenario_parallel,
                                                &scenario_quiet,         &scenario_counters,
                                                &scenario_lens_count,    &scenario_overtaken_start,
                                                &scenario_discards,      &scenario_stale_action,
                                                &scenario_stale_object,  &scenario_opening_object,
                                                &scenario_orphan,        &scenario_saved_discards,
                                                &scenario_saved_scopes,  &scenario_saved_actions,
                                                &scenario_saved_lenses,  &scenario_saved_objects};

enum {
    SCENARIOS = sizeof scenarios / sizeof(const sim_scenario *),
    SLOW_SCENARIOS = 8, /* the last ones, which get only a share of the schedules */
    SLOW_SHARE = 8,
    FIRST_ROUND = 100
};

static uint64_t share_of(size_t scenario, uint64_t schedules) {
    return scenario < SCENARIOS - SLOW_SCENARIOS ? schedules
                                                 : (schedules + SLOW_SHARE - 1) / SLOW_SHARE;
}

/* The ends of the list that the linker gathers. */
extern const sim_site *const first_site[] __asm__("__start_sim_sites");
extern const sim_site *const end_of_sites[] __asm__("__stop_sim_sites");

static bool check(uint64_t schedules, const char *words) {
    bool passed = true;
    bool any = false;
    for (size_t i = 0; i < SCENARIOS; i++) {
        if (strstr(scenarios[i]->name, words) == NULL) {
            continue;
        }
        any = true;
        const sim_outcome outcome = sim_explore(scenarios[i], 1, share_of(i, schedules), NULL);
        if (outcome.failed) {
            sim_print_history();
            printf("FAILED: %s, in schedule %" PRIu64 ": %s\n", scenarios[i]->name,
                   outcome.executions, outcome.why);
            passed = false;
        } else {
            printf("passed: %s, %" PRIu64 " schedules\n", scenarios[i]->name, outcome.executions);
        }
    }
    return passed && any;
}

typedef struct {
    const sim_scenario *scenario; /* NULL if none fails */
    uint64_t schedule;
} first_failure;

/* The scenarios take ever longer turns, and one that never runs the weakened line drops out. A
 * failure counts only if the same schedule passes without the weakening. */
static first_failure first_failure_with(const sim_weakening *weakening, uint64_t schedules) {
    bool irrelevant[SCENARIOS] = {0};
    for (uint64_t done = 0, round = FIRST_ROUND; done < schedules; done += round, round = done) {
        for (size_t i = 0; i < SCENARIOS; i++) {
            if (irrelevant[i]) {
                continue;
            }
            const sim_outcome outcome =
                sim_explore(scenarios[i], done + 1, share_of(i, round), weakening);
            if (outcome.failed && outcome.met_weakening &&
                !sim_explore(scenarios[i], done + outcome.executions, 1, NULL).failed) {
                return (first_failure){scenarios[i], done + outcome.executions};
            }
            irrelevant[i] = !outcome.met_weakening;
        }
    }
    return (first_failure){0};
}

/* An inline function's line is listed once for each file that uses it. */
static bool is_listed_earlier(const sim_site *const *entry) {
    for (const sim_site *const *earlier = first_site; earlier < entry; earlier++) {
        if ((*earlier)->line == (*entry)->line && (*earlier)->kind == (*entry)->kind &&
            strcmp((*earlier)->file, (*entry)->file) == 0) {
            return true;
        }
    }
    return false;
}

typedef struct {
    uint32_t caught, spared, missed;
} weakening_tally;

static void print_weakening(const char *verdict, const sim_weakening *weakening) {
    const sim_site *const site = weakening->site;
    printf("%s: %s:%" PRIu32 " %s without its %s%s: ", verdict, site->file, site->line,
           site->function,
           weakening->dropped == SIM_ACQUIRE   ? "acquire"
           : weakening->dropped == SIM_RELEASE ? "release"
                                               : "total order",
           weakening->only_on_failure ? " on failure" : "");
}

/* True if it is caught. */
static bool try_weakening(sim_weakening weakening, uint64_t schedules, weakening_tally *tally) {
    const char *const reason = spared_because(&weakening);
    if (reason != NULL) {
        print_weakening("spared", &weakening);
        printf("%s\n", reason);
        tally->spared++;
        return false;
    }
    const first_failure failure = first_failure_with(&weakening, schedules);
    if (failure.scenario == NULL) {
        print_weakening("MISSED", &weakening);
        printf("add a scenario, relax it, or give the reason in tests/relacy/spared.c\n");
        tally->missed++;
        return false;
    }
    print_weakening("caught", &weakening);
    printf("%s, in schedule %" PRIu64 "\n", failure.scenario->name, failure.schedule);
    tally->caught++;
    return true;
}

/* A seq_cst operation steps down to acquire and release. If it can do without its total order, or
 * has none, it loses each of those two in turn. */
static void weaken_site(const sim_site *site, uint64_t schedules, weakening_tally *tally) {
    if (site->order == SIM_SEQ_CST &&
        try_weakening((sim_weakening){site, SIM_TOTAL_ORDER, false}, schedules, tally)) {
        return;
    }
    if ((site->order & SIM_ACQUIRE) != 0 && site->kind != SIM_STORE) {
        try_weakening((sim_weakening){site, SIM_ACQUIRE, false}, schedules, tally);
    }
    if ((site->order & SIM_RELEASE) != 0 && site->kind != SIM_LOAD) {
        try_weakening((sim_weakening){site, SIM_RELEASE, false}, schedules, tally);
    }
}

/* A compare-and-swap that fails is a load with an ordering of its own. */
static void weaken_failure(const sim_site *site, uint64_t schedules, weakening_tally *tally) {
    if (site->on_failure == SIM_SEQ_CST &&
        try_weakening((sim_weakening){site, SIM_TOTAL_ORDER, true}, schedules, tally)) {
        return;
    }
    if (site->on_failure != SIM_RELAXED) {
        try_weakening((sim_weakening){site, SIM_ACQUIRE, true}, schedules, tally);
    }
}

static bool weaken(uint64_t schedules) {
    weakening_tally tally = {0};
    for (const sim_site *const *entry = first_site; entry < end_of_sites; entry++) {
        if (!is_listed_earlier(entry)) {
            weaken_site(*entry, schedules, &tally);
            weaken_failure(*entry, schedules, &tally);
        }
    }
    printf("%" PRIu32 " weakenings caught, %" PRIu32 " spared, %" PRIu32 " missed.\n", tally.caught,
           tally.spared, tally.missed);
    return tally.caught > 0 && tally.missed == 0;
}

int main(int argc, char **argv) {
    char *end = NULL;
    const long long schedules = argc == 3 || argc == 4 ? strtoll(argv[2], &end, 10) : 0;
    if (schedules <= 0 || *end != '\0' ||
        (strcmp(argv[1], "check") != 0 && strcmp(argv[1], "weaken") != 0)) {
        fprintf(stderr, "usage: %s check SCHEDULES [WORDS] | weaken SCHEDULES\n", argv[0]);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    return (strcmp(argv[1], "check") == 0 ? check((uint64_t)schedules, argc == 4 ? argv[3] : "")
                                          : weaken((uint64_t)schedules))
               ? 0
               : 1;
}
