/* Tells the calling OS thread from every other live one. */
#ifndef TICKWHEEL_PLATFORM_THREAD_H
#define TICKWHEEL_PLATFORM_THREAD_H

#include <stdint.h>

/* Never 0. Use tkwi_thread_id. */
uintptr_t tkwi_ask_thread_id(void);

/* Never 0. Every call on a wheel asks, so it reads the thread register where that is possible.
 * Volatile, because a fiber may move between two calls that link-time optimisation has inlined. */
static inline uintptr_t tkwi_thread_id(void) {
    uintptr_t id;
#if defined(__GNUC__) && defined(__linux__) && defined(__x86_64__) && !defined(__ILP32__)
    __asm__ volatile("mov %%fs:0, %0" : "=r"(id));
#elif defined(__GNUC__) && defined(__linux__) && defined(__aarch64__)
    __asm__ volatile("mrs %0, tpidr_el0" : "=r"(id));
#else
    id = tkwi_ask_thread_id();
#endif
    return id;
}

#endif
