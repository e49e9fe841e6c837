#include "loop/heap.h"

#include <stdbool.h>
#include <stddef.h>

static bool precedes(const tkwi_heap_node *one, const tkwi_heap_node *other) {
    return one->key != other->key ? one->key < other->key : one->place < other->place;
}

static void set_sibling(tkwi_heap_node *node, tkwi_heap_node *sibling) {
    node->sibling = sibling;
    if (sibling != NULL) {
        sibling->before = node;
    }
}

tkwi_heap_node *tkwi_heap_meld(tkwi_heap_node *one, tkwi_heap_node *other) {
    if (one == NULL || other == NULL) {
        return one != NULL ? one : other;
    }
    tkwi_heap_node *root = precedes(one, other) ? one : other;
    tkwi_heap_node *child = root == one ? other : one;
    set_sibling(child, root->child);
    child->before = root;
    root->child = child;
    return root;
}

static tkwi_heap_node *take_first(tkwi_heap_node **siblings) {
    tkwi_heap_node *first = *siblings;
    if (first != NULL) {
        *siblings = first->sibling;
        first->sibling = NULL;
        first->before = NULL;
    }
    return first;
}

/* Pairs from the front, then melds from the back: that gives the amortised bound. */
static tkwi_heap_node *meld_siblings(tkwi_heap_node *siblings) {
    tkwi_heap_node *pairs = NULL;
    while (siblings != NULL) {
        tkwi_heap_node *first = take_first(&siblings);
        tkwi_heap_node *pair = tkwi_heap_meld(first, take_first(&siblings));
        pair->sibling = pairs;
        pairs = pair;
    }
    tkwi_heap_node *root = NULL;
    while (pairs != NULL) {
        root = tkwi_heap_meld(root, take_first(&pairs));
    }
    return root;
}

void tkwi_heap_remove(tkwi_heap_node **root, tkwi_heap_node *node) {
    tkwi_heap_node *heir = meld_siblings(node->child);
    tkwi_heap_node *before = node->before;
    if (heir != NULL) {
        set_sibling(heir, node->sibling);
    } else {
        heir = node->sibling;
    }
    if (heir != NULL) {
        heir->before = before;
    }
    if (before == NULL) {
        *root = heir;
    } else if (before->child == node) {
        before->child = heir;
    } else {
        before->sibling = heir;
    }
    node->child = NULL;
    node->sibling = NULL;
    node->before = NULL;
}
