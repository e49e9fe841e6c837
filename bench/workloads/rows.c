#include "workloads/workloads.h"

static const uint32_t every_size[] = {1000, 10000, 100000, 1000000, 10000000};
static const uint32_t to_million[] = {1000, 10000, 100000, 1000000};
static const uint32_t large[] = {100000, 1000000};
static const uint32_t million[] = {1000000};
static const uint32_t cached_and_million[] = {10000, 1000000};
static const uint32_t small_and_million[] = {1000, 10000, 1000000};
static const uint32_t hundred_thousand[] = {100000};
static const uint32_t connections[] = {3000};
static const uint32_t none_and_million[] = {0, 1000000};
static const uint32_t none[] = {0};

#define AT(list) .sizes = (list), .size_count = sizeof(list) / sizeof(uint32_t)
#define PRODUCERS(count) bench_producers, AT(million), .producers = (count)
#define PARALLEL bench_parallel, AT(hundred_thousand), .variants = BENCH_SERIAL | BENCH_PARALLEL
#define BUDGET bench_budget, AT(million), .variants = BENCH_UNCUT | BENCH_IN_PARTS

const bench_row bench_rows[] = {
    {"life", "a game's entities, with scopes", bench_life, AT(to_million), .life = true,
     .headline = true},
    {"life-threads", "the same, with the jobs on every core", bench_life, AT(large), .life = true,
     .on_threads = true},
    {"hold", "every call sets its timer again", bench_hold, AT(every_size), .headline = true},
    {"drain", "tick until all have fired", bench_drain, AT(to_million), .most_scanned = 10000},
    {"set", "fill an empty wheel", bench_set, AT(to_million)},
    {"cancel", "cancel in random order", bench_cancel, AT(to_million)},
    {"reset", "reset to later, in random order", bench_reset, AT(to_million)},
    {"periods", "repeats with fixed periods", bench_periods, AT(to_million)},
    {"churn", "set, then cancel before expiry", bench_churn, AT(to_million)},
    {"scoped-set", "open scopes and set four timers in each", bench_scoped_set, AT(to_million)},
    {"scope-close", "close scopes in random order", bench_scope_close, AT(to_million)},
    {"empty-tick", "a tick with nothing due", bench_empty_tick, AT(none_and_million),
     .most_scanned = 10000},
    {"burst", "all due on one far tick", bench_burst, AT(million), .most_scanned = 10000},
    {"budget", "a burst in parts of 1,000 calls", BUDGET},
    {"budget-shuffled", "the same, when it has to be sorted", BUDGET, .shuffled = true},
    {"parallel", "calls of 1 us, on every core", PARALLEL, .work_ns = 1000},
    {"parallel-reset", "the same, and each records a reset", PARALLEL, .work_ns = 1000,
     .batched = true},
    {"parallel-empty", "the same with empty calls", PARALLEL},
    {"kinds", "set, reset and call, for each kind of timer", bench_kinds, AT(cached_and_million),
     .headline = true,
     .variants = BENCH_PLAIN | BENCH_SCOPED | BENCH_COUNTED | BENCH_NOTIFYING | BENCH_GROUPED |
                 BENCH_HOOKED},
    {"arrays", "single calls against those that take arrays", bench_arrays, AT(million),
     .variants = BENCH_SCOPED | BENCH_IN_ARRAYS},
    {"state", "take, restore, hash, save and load", bench_state, AT(small_and_million),
     .variants = BENCH_SCOPED},
    {"repeat", "a repeating call, in each layer", bench_repeat, AT(hundred_thousand),
     .headline = true,
     .variants =
         BENCH_PLAIN | BENCH_LOOP_STEPS | BENCH_LOOP_SECONDS | BENCH_ACTION | BENCH_POLLED_LIST},
    {"ease", "a running ease, for one tick", bench_ease, AT(hundred_thousand),
     .variants = BENCH_ACTION | BENCH_PAIRED | BENCH_POLLED_ARRAY | BENCH_POLLED_LIST},
    {"long-waits", "a tick of actions, with few due", bench_long_waits, AT(million),
     .variants = BENCH_ACTION | BENCH_POLLED_LIST},
    {"waiting", "a tick of actions, with none due", bench_waiting, AT(million),
     .variants = BENCH_ACTION | BENCH_POLLED_LIST},
    {"empty-frame", "a frame of one step, with no timers", bench_empty_frame, AT(none),
     .variants = BENCH_LOOP_STEPS},
    {"wake-ups", "packets that wake a sleeping owner", bench_wake_ups, AT(connections),
     .variants = BENCH_FROM_OWNER | BENCH_FROM_WORKER, .exact = true},
    {"plain-1", "1 producer", PRODUCERS(1)},
    {"plain-2", "2 producers", PRODUCERS(2)},
    {"plain-4", "4 producers", PRODUCERS(4)},
    {"plain-16", "16 producers", PRODUCERS(16)},
    {"batched-1", "1 producer, 64 timers a batch", PRODUCERS(1), .batched = true},
    {"batched-2", "2 producers, 64 timers a batch", PRODUCERS(2), .batched = true},
    {"batched-4", "4 producers, 64 timers a batch", PRODUCERS(4), .batched = true},
    {"batched-16", "16 producers, 64 timers a batch", PRODUCERS(16), .batched = true},
    {"paced-1", "1 producer, one set a microsecond", PRODUCERS(1), .paced = true},
    {"memory", "resident bytes a timer", bench_memory, AT(million), .exact = true},
    {"scoped-memory", "the same, with a scope and a count", bench_scoped_memory, AT(million),
     .ours_only = true, .exact = true},
    {"empty-memory", "resident bytes of a default wheel", bench_empty_memory, AT(none),
     .ours_only = true, .exact = true},
};

const size_t bench_row_count = sizeof bench_rows / sizeof bench_rows[0];

const bench_contender bench_variants[] = {
    {"plain", BENCH_OURS, .variant = BENCH_PLAIN},
    {"scoped", BENCH_OURS, .variant = BENCH_SCOPED},
    {"counted", BENCH_OURS, .variant = BENCH_COUNTED},
    {"notifying", BENCH_OURS, .variant = BENCH_NOTIFYING},
    {"grouped", BENCH_OURS, .variant = BENCH_GROUPED},
    {"in-arrays", BENCH_OURS, .variant = BENCH_IN_ARRAYS},
    {"hooked", BENCH_OURS, .variant = BENCH_HOOKED},
    {"loop-steps", BENCH_OURS, .variant = BENCH_LOOP_STEPS},
    {"loop-seconds", BENCH_OURS, .variant = BENCH_LOOP_SECONDS},
    {"action", BENCH_OURS, .variant = BENCH_ACTION},
    {"paired", BENCH_OURS, .variant = BENCH_PAIRED},
    {"polled-array", BENCH_NAIVE, .variant = BENCH_POLLED_ARRAY},
    {"polled-list", BENCH_NAIVE, .variant = BENCH_POLLED_LIST},
    {"serial", BENCH_OURS, .variant = BENCH_SERIAL},
    {"parallel", BENCH_OURS, .variant = BENCH_PARALLEL},
    {"uncut", BENCH_OURS, .variant = BENCH_UNCUT},
    {"in-parts", BENCH_OURS, .variant = BENCH_IN_PARTS},
    {"from-owner", BENCH_OURS, .variant = BENCH_FROM_OWNER},
    {"from-worker", BENCH_OURS, .variant = BENCH_FROM_WORKER},
};

const size_t bench_variant_count = sizeof bench_variants / sizeof bench_variants[0];
