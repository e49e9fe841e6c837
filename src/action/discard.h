/* Freeing trees that are not started, on any thread, while the owner may be copying them for a
 * save.
 *
 * Neither waits for the other. A discard marks every step, and last the top one, whose index is
 * each row's note. Then it looks whether the owner is reading. If so it leaves the rows, and the
 * owner frees them afterwards. So a discard whose top the owner has not found marked, since it
 * began to read, frees nothing under it.
 */
#ifndef TICKWHEEL_ACTION_DISCARD_H
#define TICKWHEEL_ACTION_DISCARD_H

#include "action/store.h"

/* Any thread, for a tree that it has claimed or not yet published. */
void tkwi_action_discard_tree(tkw_actions *actions, uint32_t top);

/* Any thread. False if the handle is not a draft's. */
bool tkwi_action_discard_draft(tkw_actions *actions, tkw_action draft);

/* Owner. */
void tkwi_action_begin_reading(tkw_actions *actions);
void tkwi_action_end_reading(tkw_actions *actions);

#endif
