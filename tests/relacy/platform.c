/* The operating system, as the library sees it under Relacy. */
#include "platform/clock.h"
#include "platform/memory.h"
#include "relacy/simulator.h"

void tkwi_memory_release(void *memory, size_t bytes) {
    (void)memory;
    (void)bytes;
}

uint64_t tkwi_clock_ns(void) {
    return 1;
}

void *tkwi_memory_map(size_t bytes, bool will_commit) {
    (void)will_commit;
    return sim_allocate(bytes);
}

void tkwi_memory_expect_random_access(void *array, size_t bytes) {
    (void)array;
    (void)bytes;
}

void tkwi_memory_expect_full_use(void *memory, size_t bytes) {
    (void)memory;
    (void)bytes;
}

void tkwi_memory_commit(void *memory, size_t bytes) {
    (void)memory;
    (void)bytes;
}

void tkwi_memory_guard(void *memory, size_t bytes, bool guarded) {
    (void)memory;
    (void)bytes;
    (void)guarded;
}
