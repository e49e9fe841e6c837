#include "workloads/workloads.h"

static const uint32_t every_size[] = {1000, 10000, 100000, 1000000, 10000000};
static const uint32_t to_million[] = {1000, 10000, 100000, 1000000};
static const uint32_t large[] = {100000, 1000000};
static const uint32_t million[] = {1000000};
static const uint32_t millions[] = {1000000, 10000000};
static const uint32_t none_and_million[] = {0, 1000000};
static const uint32_t none[] = {0};

#define AT(list) .sizes = (list), .size_count = sizeof(list) / sizeof(uint32_t)
#define PRODUCERS(count) bench_producers, AT(million), .producers = (count)

const bench_row bench_rows[] = {
    {"life", "a game's entities, with scopes", bench_life, AT(to_million), .life = true},
    {"life-threads", "the same, with the jobs on every core", bench_life, AT(large), .life = true,
     .on_threads = true},
    {"hold", "every call sets its timer again", bench_hold, AT(every_size)},
    {"drain", "tick until all have fired", bench_drain, AT(every_size), .most_scanned = 10000},
    {"set", "fill an empty wheel", bench_set, AT(every_size)},
    {"cancel", "cancel in random order", bench_cancel, AT(every_size)},
    {"reset", "reset to later, in random order", bench_reset, AT(every_size)},
    {"periods", "repeats with fixed periods", bench_periods, AT(every_size)},
    {"churn", "set, then cancel before expiry", bench_churn, AT(every_size)},
    {"scoped-set", "open scopes and set four timers in each", bench_scoped_set, AT(every_size)},
    {"scope-close", "close scopes in random order", bench_scope_close, AT(every_size)},
    {"empty-tick", "a tick with nothing due", bench_empty_tick, AT(none_and_million),
     .most_scanned = 10000},
    {"burst", "all due on one far tick", bench_burst, AT(million), .most_scanned = 10000},
    {"plain-1", "1 producer", PRODUCERS(1)},
    {"plain-2", "2 producers", PRODUCERS(2)},
    {"plain-4", "4 producers", PRODUCERS(4)},
    {"plain-16", "16 producers", PRODUCERS(16)},
    {"batched-1", "1 producer, 64 timers a batch", PRODUCERS(1), .batched = true},
    {"batched-2", "2 producers, 64 timers a batch", PRODUCERS(2), .batched = true},
    {"batched-4", "4 producers, 64 timers a batch", PRODUCERS(4), .batched = true},
    {"batched-16", "16 producers, 64 timers a batch", PRODUCERS(16), .batched = true},
    {"paced-1", "1 producer, one set a microsecond", PRODUCERS(1), .paced = true},
    {"memory", "resident bytes a timer", bench_memory, AT(millions), .exact = true},
    {"scoped-memory", "the same, with a scope and a count", bench_scoped_memory, AT(millions),
     .ours_only = true, .exact = true},
    {"empty-memory", "resident bytes of a default wheel", bench_empty_memory, AT(none),
     .ours_only = true, .exact = true},
};

const size_t bench_row_count = sizeof bench_rows / sizeof bench_rows[0];
