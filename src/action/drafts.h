/* The trees that are not started, for a hash or a save. Any thread may take one over at any moment,
 * so they are copied first. They have no order of their own, so they are sorted by what they hold.
 */
#ifndef TICKWHEEL_ACTION_DRAFTS_H
#define TICKWHEEL_ACTION_DRAFTS_H

#include "action/sections.h"
#include "state/numbering.h"

/* A step as it is listed: each before its own steps. */
typedef struct {
    const action_step *step;
    const step_detail *detail; /* or NULL */
    uint64_t key;
    uint32_t parent; /* its position in the tree's list, from 1; or 0 */
} listed_step;

typedef struct {
    listed_step *steps;
    uint32_t size;
    uint64_t digest;
} listed_tree;

/* Lists a tree that no other thread can change. `steps` is NULL, or an array of the job's that it
 * may reuse or move. The size is 0 if there is no memory. */
listed_tree tkwi_action_list_tree(tkwi_job *job, const tkw_actions *actions, uint32_t root,
                                  listed_step *steps);

/* Keeps a run's steps out of the drafts. `numbers` is by step, and serves only this and the next.
 */
void tkwi_action_note_started(const tkw_actions *actions, const listed_tree *tree,
                              tkwi_numbering *numbers);

/* Gives copies of all other trees: in the order of their rows, or sorted. */
listed_tree *tkwi_action_copy_drafts(tkwi_job *job, tkw_actions *actions, tkwi_numbering *numbers,
                                     uint32_t *count);
listed_tree *tkwi_action_list_drafts(tkwi_job *job, tkw_actions *actions, tkwi_numbering *numbers,
                                     uint32_t *count);

#endif
