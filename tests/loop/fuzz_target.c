/* A loop's loader as a libFuzzer target: see `make fuzz-loop-saves`. */
#include "loop/sample_game.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    (void)sample_try_forgery(data, size);
    return 0;
}
