/* The driver and the model as a libFuzzer target: see `make fuzz-lenses`. */
#include "action_model/layer_verdict.h"
#include "lens_model/lens_driver.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    layer_fuzz(&lens_layer, data, size);
    return 0;
}
