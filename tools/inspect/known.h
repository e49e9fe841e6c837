/* What docs/format.md says of this release's sections, and a file does not say of itself. A section
 * or field that is not listed here is still shown and compared, as plain numbers. */
#ifndef TICKWHEEL_INSPECT_KNOWN_H
#define TICKWHEEL_INSPECT_KNOWN_H

#include "model.h"

/* A loop's kernels: its own, and then a wheel for each clock. */
enum {
    INSPECT_LOOPS_KERNEL,
    INSPECT_STEPS_KERNEL = 3,
    INSPECT_LOOP_KERNELS = 5
};

/* A section that only gives more fields to the rows of another is at that one's place. */
inspect_place inspect_known_place(inspect_place place);

/* Whether it always has one row, which a file may leave out if it is all zeros. */
bool inspect_has_one_row(const inspect_place *place);

/* Whether its rows' order is state in itself, and does not just follow that of other rows. */
bool inspect_has_own_order(const inspect_place *place);

/* Fills in how the field's values read, and what it links to. */
void inspect_explain_field(const inspect_model *model, inspect_field *field);

/* NULL for a kernel's own section, or a layer that is not known. */
const char *inspect_layer_name(uint64_t kind);

/* The clock of one of a loop's wheels, or NULL. */
const char *inspect_clock_name(const inspect_model *model, uint64_t kernel);

#endif
