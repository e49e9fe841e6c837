/* What the tools ask of the machine, on every platform. */
#ifndef TICKWHEEL_TOOLS_MACHINE_H
#define TICKWHEEL_TOOLS_MACHINE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#if defined(__EMSCRIPTEN__) && !defined(__EMSCRIPTEN_PTHREADS__)
#define MACHINE_HAS_THREADS 0
#else
#define MACHINE_HAS_THREADS 1
#endif

/* Monotonic. */
uint64_t machine_clock_ns(void);

/* At least 1. */
uint32_t machine_processors(void);

/* Without the pages that belong to files, such as the program's code. 0 except on Linux. */
uint64_t machine_resident_bytes(void);

/* Whether the stream is a terminal that takes escape sequences. */
bool machine_is_terminal(FILE *stream);

#endif
