#include "kernel/batch_order.h"

/* Between equal keys, `earlier` goes first. */
static tkwi_node *merge(tkwi_node *earlier, tkwi_node *later) {
    tkwi_node head;
    tkwi_node_link(&head, NULL);
    tkwi_node *last = &head;
    while (earlier != NULL && later != NULL) {
        tkwi_node **const lower =
            tkwi_batch_key(later) < tkwi_batch_key(earlier) ? &later : &earlier;
        tkwi_node_link(last, *lower);
        last = *lower;
        *lower = tkwi_node_next(last);
    }
    tkwi_node_link(last, earlier != NULL ? earlier : later);
    return tkwi_node_next(&head);
}

/* Cuts the ascending run at the start of a list off, and gives the rest. */
static tkwi_node *cut_run(tkwi_node *last) {
    tkwi_node *next = tkwi_node_next(last);
    while (next != NULL && tkwi_batch_key(next) >= tkwi_batch_key(last)) {
        last = next;
        next = tkwi_node_next(last);
    }
    tkwi_node_link(last, NULL);
    return next;
}

/* A stable merge sort of runs. `merged[i]` is empty, or 2^i runs. */
tkwi_node *tkwi_sort_batches(tkwi_node *first) {
    tkwi_node *rest = cut_run(first);
    if (rest == NULL) {
        return first;
    }
    tkwi_node *merged[32] = {first};
    uint32_t used = 1;
    while (rest != NULL) {
        tkwi_node *run = rest;
        rest = cut_run(run);
        uint32_t size = 0;
        for (; merged[size] != NULL; size++) {
            run = merge(merged[size], run);
            merged[size] = NULL;
        }
        merged[size] = run;
        used = size < used ? used : size + 1;
    }
    tkwi_node *sorted = NULL;
    for (uint32_t size = 0; size < used; size++) {
        sorted = merge(merged[size], sorted);
    }
    return sorted;
}
