/* Threads, random numbers and memory figures for tests. A failure of the system itself aborts. */
#ifndef TICKWHEEL_TESTS_HARNESS_H
#define TICKWHEEL_TESTS_HARNESS_H

#include <pthread.h>
#include <stddef.h>
#include <tickwheel/tickwheel.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define HARNESS_SANITIZED 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define HARNESS_SANITIZED 1
#endif
#endif
#ifndef HARNESS_SANITIZED
#define HARNESS_SANITIZED 0
#endif

#if defined(__EMSCRIPTEN__) && !defined(__EMSCRIPTEN_PTHREADS__)
#define HARNESS_HAS_THREADS 0
#else
#define HARNESS_HAS_THREADS 1
#endif

/* Only 64-bit Linux hands out the address space of the largest wheel for nothing. */
#if defined(__linux__) && defined(__LP64__)
#define HARNESS_LARGEST_WHEEL TKW_MAX_CAPACITY
#else
#define HARNESS_LARGEST_WHEEL (UINT32_C(1) << 22)
#endif

typedef void *harness_thread_fn(void *arg);

__attribute__((noreturn)) void harness_give_up(const char *what);

/* For what a test relies on and does not test. Unlike an assertion, it works on any thread. */
static inline void harness_require(bool holds, const char *what) {
    if (!holds) {
        harness_give_up(what);
    }
}

pthread_t harness_start(harness_thread_fn *fn, void *arg);
void harness_join(pthread_t thread);

/* Runs `fn` on a new thread, and waits for it. */
void harness_elsewhere(harness_thread_fn *fn, void *arg);

/* Zeroed memory; never NULL. */
void *harness_calloc(size_t count, size_t size);

/* A number below `bound`. Any value of `*seed` will do. */
uint32_t harness_random(uint64_t *seed, uint32_t bound);

/* A test's size: `full` under `make test-full`, and otherwise `quick`, or less with a sanitizer. */
uint32_t harness_size(uint32_t quick, uint32_t full);

/* 0 except on Linux. */
uint64_t harness_resident_bytes(void);
uint64_t harness_mapped_bytes(void);

#endif
