/* Runs the library's own C source under Relacy.
 *
 * The source is compiled unchanged, against include/stdatomic.h and with ThreadSanitizer's
 * instrumentation but not its runtime. Both lead here. Each atomic gets a Relacy atomic as its
 * shadow, which may return old values as C11 allows, and each plain word gets a Relacy variable,
 * which reports data races. */
#ifndef TICKWHEEL_TESTS_RELACY_SIMULATOR_H
#define TICKWHEEL_TESTS_RELACY_SIMULATOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- For the library ---- */

/* Bit sets, so that an ordering is weakened by clearing a bit. */
typedef enum {
    SIM_RELAXED = 0,
    SIM_ACQUIRE = 1,
    SIM_RELEASE = 2,
    SIM_ACQ_REL = 3,
    SIM_TOTAL_ORDER = 4,
    SIM_SEQ_CST = 7
} sim_order;

typedef enum {
    SIM_LOAD,
    SIM_STORE,
    SIM_EXCHANGE,
    SIM_ADD,
    SIM_OR,
    SIM_AND,
    SIM_SWAP_STRONG,
    SIM_SWAP_WEAK,
    SIM_FENCE
} sim_kind;

typedef struct {
    const char *file;
    const char *function;
    uint32_t line;
    sim_kind kind;
    sim_order order;
    sim_order on_failure;
} sim_site;

uint64_t sim_atomic(const sim_site *site, void *object, size_t size, uint64_t operand);
bool sim_swap_if(const sim_site *site, void *object, size_t size, void *expected, uint64_t desired);
void sim_fence(const sim_site *site);
void sim_access(const void *address, size_t size, bool writes, const void *code);

/* Zeroed memory that lasts for one execution. Only this memory is watched for races. */
void *sim_allocate(size_t size);

/* ---- For scenarios ----
 * The threads are fibers that change over only at an atomic operation or sim_step. So a
 * scenario's own variables show the true order of events, and synchronise nothing. */

#define SIM_THREADS 3u

typedef struct {
    const char *name;
    size_t state_size;
    void (*prepare)(void *state); /* on thread 0, before the others start */
    void (*run)(void *state, uint32_t thread);
    void (*conclude)(void *state); /* on thread 0, after they have ended */
} sim_scenario;

uint32_t sim_thread(void);
uint32_t sim_random(uint32_t bound);

/* Let the other threads run: for a step, or for up to a few whole calls. */
void sim_step(void);
void sim_stall(void);

/* Plain accesses by a user of the library. A race on them fails the execution. */
void sim_read(const uint32_t *data);
void sim_write(uint32_t *data);

/* A user's own synchronisation: a release store, and an acquire load that may miss it. */
void sim_raise(uint32_t *flag);
bool sim_is_raised(uint32_t *flag);

void sim_check(bool holds, const char *what, const char *file, uint32_t line);
#define SIM_CHECK(holds) sim_check(holds, #holds, __FILE__, __LINE__)

/* ---- For the runner ---- */

/* One ordering, made weaker wherever its line runs. */
typedef struct {
    const sim_site *site;
    sim_order dropped;
    bool only_on_failure; /* of a compare-and-swap */
} sim_weakening;

typedef struct {
    bool failed;
    bool met_weakening;
    uint64_t executions;
    const char *why; /* lasts until the next run */
} sim_outcome;

/* Tries the random schedules numbered from `first`, until one fails. `weakening` may be NULL. */
sim_outcome sim_explore(const sim_scenario *scenario, uint64_t first, uint64_t count,
                        const sim_weakening *weakening);

/* The atomic operations of the last execution. */
void sim_print_history(void);

#ifdef __cplusplus
}
#endif

#endif
