/* The random calls on a store of actions. */
#ifndef TICKWHEEL_TESTS_ACTION_MODEL_ACTION_DRIVER_H
#define TICKWHEEL_TESTS_ACTION_MODEL_ACTION_DRIVER_H

#include "action_model/layer_driver.h"

extern const layer_kind action_layer;

#endif
