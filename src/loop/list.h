/* An intrusive doubly linked list. All zero is empty. */
#ifndef TICKWHEEL_LOOP_LIST_H
#define TICKWHEEL_LOOP_LIST_H

#include <stddef.h>

/* The struct of `type` whose `member` is at `pointer`. */
#define TKWI_HOLDER(type, member, pointer)                                                         \
    ((type *)(void *)((unsigned char *)(pointer)-offsetof(type, member)))

typedef struct tkwi_link {
    struct tkwi_link *previous;
    struct tkwi_link *next;
} tkwi_link;

typedef struct {
    tkwi_link *first;
    tkwi_link *last;
} tkwi_list;

static inline void tkwi_list_append(tkwi_list *list, tkwi_link *link) {
    link->previous = list->last;
    link->next = NULL;
    *(list->last != NULL ? &list->last->next : &list->first) = link;
    list->last = link;
}

static inline void tkwi_list_remove(tkwi_list *list, const tkwi_link *link) {
    *(link->previous != NULL ? &link->previous->next : &list->first) = link->next;
    *(link->next != NULL ? &link->next->previous : &list->last) = link->previous;
}

#endif
