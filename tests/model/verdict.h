/* Runs a script on the wheel, has the model judge it, and explains a failure. */
#ifndef TICKWHEEL_TESTS_MODEL_VERDICT_H
#define TICKWHEEL_TESTS_MODEL_VERDICT_H

#include "model/driver.h"

/* Whether the wheel kept its guarantees. If not, cuts the script down to the steps that the
 * failure needs, and prints their trace. */
bool verdict_on(const uint8_t *script, size_t size, relay_pair *relay);

#endif
