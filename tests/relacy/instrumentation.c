/* What -fsanitize=thread makes the compiler call before each plain access. */
#include "relacy/simulator.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the compiler's names */

#define HOOK(name, size, writes)                                                                   \
    void __tsan_##name(void *address) {                                                            \
        sim_access(address, size, writes, __builtin_return_address(0));                            \
    }
#define HOOKS(size)                                                                                \
    HOOK(read##size, size, false)                                                                  \
    HOOK(write##size, size, true)                                                                  \
    HOOK(unaligned_read##size, size, false)                                                        \
    HOOK(unaligned_write##size, size, true)

HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)
HOOKS(16)

void __tsan_read_range(void *address, size_t size) {
    sim_access(address, size, false, __builtin_return_address(0));
}

void __tsan_write_range(void *address, size_t size) {
    sim_access(address, size, true, __builtin_return_address(0));
}

/* The linker sends these here. Newer compilers call them by ThreadSanitizer's names. */
void *__real_memset(void *to, int byte, size_t size);
void *__real_memmove(void *to, const void *from, size_t size);

void *__wrap_memset(void *to, int byte, size_t size) {
    sim_access(to, size, true, __builtin_return_address(0));
    return __real_memset(to, byte, size);
}

void *__wrap_memmove(void *to, const void *from, size_t size) {
    sim_access(from, size, false, __builtin_return_address(0));
    sim_access(to, size, true, __builtin_return_address(0));
    return __real_memmove(to, from, size);
}

void *__wrap_memcpy(void *to, const void *from, size_t size)
    __attribute__((alias("__wrap_memmove")));
void *__tsan_memcpy(void *to, const void *from, size_t size)
    __attribute__((alias("__wrap_memmove")));
void *__tsan_memmove(void *to, const void *from, size_t size)
    __attribute__((alias("__wrap_memmove")));
void *__tsan_memset(void *to, int byte, size_t size) __attribute__((alias("__wrap_memset")));

void __tsan_init(void) {}

void __tsan_func_entry(void *caller) {
    (void)caller;
}

void __tsan_func_exit(void) {}

/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
