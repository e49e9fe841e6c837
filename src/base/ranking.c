#include "base/ranking.h"

void tkwi_rank_remove(tkwi_rank *ranks, uint32_t member) {
    if (tkwi_is_ranked(ranks, member)) {
        ranks[ranks[member].previous].next = ranks[member].next;
        ranks[ranks[member].next].previous = ranks[member].previous;
        ranks[member] = (tkwi_rank){0};
    }
}

static uint64_t distance(const tkwi_rank *ranks, uint32_t from, uint32_t to) {
    return to == from ? UINT64_MAX : ranks[to].label - ranks[from].label;
}

/* Spreads out the fewest members after `first` that span more than the square of their count, and
 * gives the gap that then follows `first`. The whole ring always does, with under 2^32 members. */
static uint64_t make_room(tkwi_rank *ranks, uint32_t first) {
    uint64_t count = 1;
    uint32_t end = ranks[first].next;
    while (distance(ranks, first, end) <= count * count) {
        end = ranks[end].next;
        count++;
    }
    const uint64_t gap = distance(ranks, first, end) / count;
    for (uint32_t member = ranks[first].next; member != end; member = ranks[member].next) {
        ranks[member].label = ranks[ranks[member].previous].label + gap;
    }
    return gap;
}

void tkwi_rank_move(tkwi_rank *ranks, uint32_t member, uint32_t next) {
    tkwi_rank_remove(ranks, member);
    const uint32_t previous = ranks[next].previous;
    const uint64_t label = ranks[previous].label + make_room(ranks, previous) / 2;
    ranks[member] = (tkwi_rank){.previous = previous, .next = next, .label = label};
    ranks[previous].next = member;
    ranks[next].previous = member;
}
