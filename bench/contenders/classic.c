#include "contenders/classic.h"

/* The list is taken whole, so no node is unlinked and the next is fetched while one is filed. */
static void cascade(classic_wheel *wheel, classic_node **slot) {
    classic_node *timer = *slot;
    *slot = NULL;
    while (timer != NULL) {
        classic_node *const next = timer->next;
        __builtin_prefetch(next, 1);
        classic_file(wheel, timer, timer->due);
        timer = next;
    }
}

void classic_run_tick(classic_wheel *wheel, uint64_t now) {
    for (uint32_t level = 1;
         level < CLASSIC_LEVELS && classic_slot(wheel, level - 1, now) == wheel->slots[level - 1];
         level++) {
        cascade(wheel, classic_slot(wheel, level, now));
    }
    classic_node **const slot = classic_slot(wheel, 0, now);
    for (classic_node *timer = *slot; timer != NULL; timer = *slot) {
        __builtin_prefetch(timer->next, 1);
        classic_unfile(timer);
        timer->link = NULL;
        const uint32_t delay = timer->fn(timer->arg, wheel->tally);
        if (delay != 0) {
            classic_file(wheel, timer, now + delay);
        }
    }
}
