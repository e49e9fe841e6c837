#include "model/player.h"
#include "support/harness.h"

typedef struct {
    tkw_range_fn *run;
    void *pass;
    uint32_t first, end;
} player_range;

static void run_range(void *arg) {
    const player_range *const range = arg;
    range->run(range->pass, range->first, range->end);
}

/* Each range comes from either end of what is left. */
void player_parallel_for(void *arg, tkw_range_fn *run, void *pass, uint32_t count) {
    player_state *const player = arg;
    uint64_t seed = player->trace->length;
    player->passes++;
    player->units = count;
    for (uint32_t low = 0, high = count; low < high;) {
        const uint32_t length = 1 + harness_random(&seed, (high - low + 1) / 2);
        player_range range = {run, pass, low, low + length};
        if (harness_random(&seed, 2) == 0) {
            low += length;
        } else {
            range.end = high;
            range.first = high -= length;
        }
        relay_run(player->relay, harness_random(&seed, 2), run_range, &range);
    }
    player->units = 0;
}
