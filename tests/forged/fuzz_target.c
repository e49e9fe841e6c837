/* Every loader and importer as a libFuzzer target: see `make fuzz-load`. */
#include "forged/host.h"
#include "forged/mutate.h"
#include "support/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most_size, unsigned int seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most_size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    saved file = {0};
    tkw_problem problem;
    (void)saved_append(&file, data, size);
    (void)host_try(file, &problem);
    saved_free(&file);
    return 0;
}

/* One change in eight is to the bytes, for the reader's sake. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most_size, unsigned int seed) {
    uint64_t state = seed;
    saved_repair((saved){data, size});
    saved changed =
        harness_random(&state, 8) != 0 ? mutate_tables((saved){data, size}, &state) : (saved){0};
    if (changed.size != 0 && changed.size <= most_size) {
        size = changed.size;
        memcpy(data, changed.bytes, size);
    } else {
        size = LLVMFuzzerMutate(data, size, most_size);
    }
    saved_free(&changed);
    return size;
}
