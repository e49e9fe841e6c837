/* Tells the calling OS thread from every other live one. */
#ifndef TICKWHEEL_PLATFORM_THREAD_H
#define TICKWHEEL_PLATFORM_THREAD_H

#include <pthread.h>
#include <stdint.h>

/* Never 0. Every call on a wheel asks, so it reads the thread register where that is possible. */
static inline uintptr_t tkwi_thread_id(void) {
#if defined(__linux__) &&                                                                          \
    (defined(__aarch64__) || (defined(__x86_64__) && (__GNUC__ >= 11 || __clang_major__ >= 14)))
    return (uintptr_t)__builtin_thread_pointer();
#else
    return (uintptr_t)pthread_self();
#endif
}

#endif
