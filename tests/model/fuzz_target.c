/* The driver and the model as a libFuzzer target: see `make fuzz`. */
#include <stdlib.h>

#include "model/verdict.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    relay_pair relay;
    relay_start(&relay);
    const bool passed = verdict_on(data, size, &relay);
    relay_stop(&relay);
    if (!passed) {
        abort();
    }
    return 0;
}
