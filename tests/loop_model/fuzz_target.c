/* The loop's driver and model as a libFuzzer target: see `make fuzz-loop`. */
#include <stdlib.h>

#include "loop_model/verdict.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    loop_script script;
    loop_script_from_bytes(&script, data, size);
    const loop_check check = (loop_check)(script.bytes[SETTING_CHECK] % CHECK_KINDS);
    relay_pair relay;
    relay_start(&relay);
    if (!loop_verdict(&script, check, &relay)) {
        abort();
    }
    relay_stop(&relay);
    return 0;
}
