/* Links that a file gives only by the order of its rows, such as which action a step is of. They
 * become fields, so that they are shown and followed as the others are. */
#ifndef TICKWHEEL_INSPECT_IMPLIED_H
#define TICKWHEEL_INSPECT_IMPLIED_H

#include "model.h"

/* The name of the field that this table gets, or NULL. */
const char *inspect_implied_field(const inspect_place *place);

/* Gives that field, which is the table's first, its values. Every link has its target by then. */
void inspect_fill_implied_field(const inspect_model *model, const inspect_table *table, int side);

#endif
