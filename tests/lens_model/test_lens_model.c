/* Seeded random runs of lenses, judged by the model. */
#include <tickwheel/lens.h>

#include "action_model/layer_checks.h"
#include "lens_model/lens_driver.h"
#include "support/harness.h"

int main(void) {
    const uint32_t done_or_gone = LAYER_BIT(TKW_OK) | LAYER_BIT(TKW_GONE);
    const uint32_t refused = LAYER_BIT(TKW_INVALID) | LAYER_BIT(TKW_RANGE) | LAYER_BIT(TKW_FULL);
    const uint32_t owners = LAYER_BIT(TKW_OK) | LAYER_BIT(TKW_INVALID) | LAYER_BIT(TKW_NOT_OWNER);
    const uint32_t every_change = LAYER_BIT(TKW_LENS_DESTROYED + 1) - 1;
    const layer_goal goals[] = {{"acquire", done_or_gone | refused, LAYER_EVERY_ROUTE},
                                {"finish", done_or_gone, LAYER_EVERY_ROUTE},
                                {"add callback", owners, LAYER_EITHER_THREAD},
                                {"visit", owners, LAYER_EITHER_THREAD},
                                {"alive", LAYER_BIT(false) | LAYER_BIT(true), LAYER_EITHER_THREAD},
                                {"payload", 0, LAYER_EITHER_THREAD},
                                {"count", LAYER_BIT(0) | LAYER_BIT(9), LAYER_EITHER_THREAD},
                                {"pause scope", 0, LAYER_EVERY_ROUTE},
                                {"set rate", 0, LAYER_EVERY_ROUTE},
                                {"close scope", 0, LAYER_EVERY_ROUTE},
                                {"changed", every_change, 0},
                                {"finished", every_change - LAYER_BIT(TKW_LENS_ACQUIRED), 0},
                                {"visited", 0, 0},
                                {"timer", 0, 0},
                                {"clock", 0, 0},
                                {"destroy wheel", 0, 0},
                                {"destroy layer", 0, 0}};
    return layer_run_checks(&lens_layer, goals, COUNT_OF(goals));
}
