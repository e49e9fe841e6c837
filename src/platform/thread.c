#include "platform/thread.h"

#include "platform/system.h"

#if defined(TKWI_WINDOWS)

#include "platform/win32.h"

uintptr_t tkwi_ask_thread_id(void) {
    return GetCurrentThreadId();
}

#elif defined(TKWI_WASM) && !defined(__EMSCRIPTEN_PTHREADS__)

uintptr_t tkwi_ask_thread_id(void) {
    return 1;
}

#else

#include <pthread.h>

/* Some C libraries declare pthread_self to be constant, which it is not for a fiber. */
uintptr_t tkwi_ask_thread_id(void) {
    pthread_t (*const volatile self)(void) = pthread_self;
    return (uintptr_t)self();
}

#endif
