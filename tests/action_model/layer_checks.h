/* The tests that each layer's model gets. MODEL_SEED and MODEL_RUNS in the environment choose the
 * first seed and the number of seeds. With MODEL_PRINT set, the library's timelines are printed and
 * nothing is judged, so that two builds can be compared. */
#ifndef TICKWHEEL_TESTS_ACTION_MODEL_LAYER_CHECKS_H
#define TICKWHEEL_TESTS_ACTION_MODEL_LAYER_CHECKS_H

#include "action_model/layer_driver.h"

/* A kind of event that the driver must reach. */
typedef struct {
    const char *what;
    uint32_t values; /* a bit for each answer or cause */
    uint32_t routes; /* a bit for each route, both inside callbacks and outside */
} layer_goal;

#define LAYER_BIT(number) (UINT32_C(1) << (number))
#define LAYER_EITHER_THREAD (LAYER_BIT(LAYER_BY_OWNER) | LAYER_BIT(LAYER_BY_WORKER))
#define LAYER_EVERY_ROUTE (LAYER_BIT(LAYER_BY_ANY) - 1)

/* Gives the program's exit status. */
int layer_run_checks(const layer_kind *layer, const layer_goal *goals, size_t goal_count);

#endif
