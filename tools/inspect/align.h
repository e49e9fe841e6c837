/* Which row of one file is which of the other.
 *
 * Rows have no identity in a save: handles differ between peers, and row numbers shift when one
 * timer is missing. So rows are paired by what they hold and by what links to them. A poor guess
 * makes the report longer, but cannot hide a difference, since every pair is then compared. */
#ifndef TICKWHEEL_INSPECT_ALIGN_H
#define TICKWHEEL_INSPECT_ALIGN_H

#include "model.h"

/* Fills in every table's `partners`. */
void inspect_align(const inspect_model *model);

#endif
