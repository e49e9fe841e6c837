/* The random calls on a lens set. */
#ifndef TICKWHEEL_TESTS_LENS_MODEL_LENS_DRIVER_H
#define TICKWHEEL_TESTS_LENS_MODEL_LENS_DRIVER_H

#include "action_model/layer_driver.h"

extern const layer_kind lens_layer;

#endif
