/* For a layer that keeps lens sets of its own, and must not free them under their callbacks. */
#ifndef TICKWHEEL_LENS_CALLBACKS_H
#define TICKWHEEL_LENS_CALLBACKS_H

#include <tickwheel/lens.h>

/* Whether one of the set's callbacks or visitors is running. For the owner. */
bool tkwi_lens_in_callback(const tkw_lens_set *set);

#endif
