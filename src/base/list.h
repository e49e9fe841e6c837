/* A doubly linked list of a table's rows, by index. Index 0 ends it, and all zero is empty.
 *
 * A row has a tkwi_link for each list that it can be in at once. Nothing here holds an address, so
 * copying the rows copies their lists. Every call is O(1), and for one thread at a time. */
#ifndef TICKWHEEL_BASE_LIST_H
#define TICKWHEEL_BASE_LIST_H

#include "platform/compiler.h"

#include <stdbool.h>

typedef struct {
    uint32_t next;
    uint32_t previous;
} tkwi_link;

typedef struct {
    uint32_t first;
    uint32_t last;
} tkwi_list;

/* Where each row's link lies. Make one when it is needed: it costs nothing once inlined. */
typedef struct {
    unsigned char *of_row_0;
    size_t row_size;
} tkwi_links;

static inline tkwi_links tkwi_links_at(void *rows, size_t row_size, size_t offset) {
    return (tkwi_links){(unsigned char *)rows + offset, row_size};
}

/* For an array of `type`, linked through its `member`. */
#define TKWI_LINKS(rows, type, member) tkwi_links_at(rows, sizeof(type), offsetof(type, member))

static inline tkwi_link *tkwi_link_of(tkwi_links links, uint32_t index) {
    TKWI_ASSERT(index != 0);
    return (tkwi_link *)(void *)(links.of_row_0 + (size_t)index * links.row_size);
}

static inline bool tkwi_list_is_empty(const tkwi_list *list) {
    return list->first == 0;
}

/* Makes `right` follow `left`. Either may be 0, for that end of the list. */
static inline void tkwi_list_connect(tkwi_list *list, tkwi_links links, uint32_t left,
                                     uint32_t right) {
    *(left != 0 ? &tkwi_link_of(links, left)->next : &list->first) = right;
    *(right != 0 ? &tkwi_link_of(links, right)->previous : &list->last) = left;
}

/* With an `after` of 0 the row comes first. Its link may hold anything. */
static inline void tkwi_list_insert_after(tkwi_list *list, tkwi_links links, uint32_t after,
                                          uint32_t index) {
    const uint32_t next = after != 0 ? tkwi_link_of(links, after)->next : list->first;
    tkwi_list_connect(list, links, after, index);
    tkwi_list_connect(list, links, index, next);
}

static inline void tkwi_list_append(tkwi_list *list, tkwi_links links, uint32_t index) {
    tkwi_list_connect(list, links, list->last, index);
    tkwi_list_connect(list, links, index, 0);
}

/* The row's own link stays as it was, so a walk can go on from it. */
static inline void tkwi_list_remove(tkwi_list *list, tkwi_links links, uint32_t index) {
    const tkwi_link link = *tkwi_link_of(links, index);
    TKWI_ASSERT((link.previous == 0) == (list->first == index));
    TKWI_ASSERT((link.next == 0) == (list->last == index));
    tkwi_list_connect(list, links, link.previous, link.next);
}

/* Removes the first row and gives it, or 0. */
static inline uint32_t tkwi_list_take_first(tkwi_list *list, tkwi_links links) {
    const uint32_t first = list->first;
    if (first != 0) {
        tkwi_list_remove(list, links, first);
    }
    return first;
}

/* For a list whose order does not matter, which needs only its first index. */
static inline void tkwi_bag_add(uint32_t *first, tkwi_links links, uint32_t index) {
    tkwi_list list = {*first, 0};
    tkwi_list_insert_after(&list, links, 0, index);
    *first = index;
}

static inline void tkwi_bag_remove(uint32_t *first, tkwi_links links, uint32_t index) {
    tkwi_list list = {*first, 0};
    const tkwi_link link = *tkwi_link_of(links, index);
    TKWI_ASSERT((link.previous == 0) == (*first == index));
    tkwi_list_connect(&list, links, link.previous, link.next);
    *first = list.first;
}

/* Moves all of `from` to the end of `list`. */
static inline void tkwi_list_append_all(tkwi_list *list, tkwi_links links, tkwi_list *from) {
    if (!tkwi_list_is_empty(from)) {
        tkwi_list_connect(list, links, list->last, from->first);
        list->last = from->last;
        *from = (tkwi_list){0};
    }
}

#endif
