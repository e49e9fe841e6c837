/* The driver and the model as a libFuzzer target: see `make fuzz-actions`. */
#include "action_model/action_driver.h"
#include "action_model/layer_verdict.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    layer_fuzz(&action_layer, data, size);
    return 0;
}
