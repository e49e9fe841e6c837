#include "support/harness.h"

#include <stdio.h>
#include <stdlib.h>

#ifdef __linux__
#include <fcntl.h>
#include <unistd.h>
#endif

void harness_give_up(const char *what) {
    (void)fprintf(stderr, "the test cannot go on without %s\n", what);
    abort();
}

pthread_t harness_start(harness_thread_fn *fn, void *arg) {
    pthread_t thread;
    harness_require(pthread_create(&thread, NULL, fn, arg) == 0, "a new thread");
    return thread;
}

void harness_join(pthread_t thread) {
    harness_require(pthread_join(thread, NULL) == 0, "joining a thread");
}

void harness_elsewhere(harness_thread_fn *fn, void *arg) {
    harness_join(harness_start(fn, arg));
}

void *harness_calloc(size_t count, size_t size) {
    void *memory = calloc(count, size);
    harness_require(memory != NULL, "memory");
    return memory;
}

uint32_t harness_random(uint64_t *seed, uint32_t bound) {
    *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(((*seed >> 32) * bound) >> 32);
}

uint32_t harness_size(uint32_t quick, uint32_t full) {
    if (getenv("TEST_FULL_SIZE") != NULL) {
        return full;
    }
    return HARNESS_SANITIZED ? quick / 4 : quick;
}

#ifdef __linux__

/* No stdio here: its buffers would move the figures. */
static uint64_t statm_bytes(int column) {
    char text[128] = {0};
    const int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    harness_require(file >= 0 && read(file, text, sizeof text - 1) > 0, "/proc/self/statm");
    close(file);
    char *cursor = text;
    uint64_t pages = 0;
    for (int i = 0; i <= column; i++) {
        pages = strtoull(cursor, &cursor, 10);
    }
    return pages * (uint64_t)sysconf(_SC_PAGESIZE);
}

#else

static uint64_t statm_bytes(int column) {
    (void)column;
    return 0;
}

#endif

uint64_t harness_mapped_bytes(void) {
    return statm_bytes(0);
}

uint64_t harness_resident_bytes(void) {
    return statm_bytes(1);
}
