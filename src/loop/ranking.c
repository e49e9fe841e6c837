#include "loop/ranking.h"

#include <stddef.h>

void tkwi_ranking_init(tkwi_rank *head) {
    *head = (tkwi_rank){.previous = head, .next = head};
}

void tkwi_rank_remove(tkwi_rank *member) {
    if (member->next != NULL) {
        member->previous->next = member->next;
        member->next->previous = member->previous;
        *member = (tkwi_rank){0};
    }
}

static uint64_t distance(const tkwi_rank *from, const tkwi_rank *to) {
    return to == from ? UINT64_MAX : to->label - from->label;
}

/* Spreads out the fewest members after `first` that span more than the square of their count, and
 * gives the gap that then follows `first`. The whole ring always does, with under 2^32 members. */
static uint64_t make_room(const tkwi_rank *first) {
    uint64_t count = 1;
    const tkwi_rank *end = first->next;
    while (distance(first, end) <= count * count) {
        end = end->next;
        count++;
    }
    const uint64_t gap = distance(first, end) / count;
    for (tkwi_rank *member = first->next; member != end; member = member->next) {
        member->label = member->previous->label + gap;
    }
    return gap;
}

void tkwi_rank_move(tkwi_rank *member, tkwi_rank *next) {
    tkwi_rank_remove(member);
    tkwi_rank *const previous = next->previous;
    member->label = previous->label + make_room(previous) / 2;
    member->previous = previous;
    member->next = next;
    previous->next = member;
    next->previous = member;
}
