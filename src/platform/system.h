/* Which system this is built for. Every file in this directory is compiled on all of them, and
 * holds only the code for its own, so that no build needs a list of sources. */
#ifndef TICKWHEEL_PLATFORM_SYSTEM_H
#define TICKWHEEL_PLATFORM_SYSTEM_H

#if defined(_WIN32)
#define TKWI_WINDOWS 1
#elif defined(__EMSCRIPTEN__)
#define TKWI_WASM 1
#elif defined(__linux__)
#define TKWI_LINUX 1
#elif defined(__APPLE__) || defined(__FreeBSD__)
#define TKWI_KQUEUE 1
#else
#error "tickwheel has no port to this system: see docs/platforms.md"
#endif

/* WebAssembly cannot reserve memory without allocating it, and a program has 16 MiB unless it asks
 * for more. So there the default capacities are 256 times smaller. */
#ifdef TKWI_WASM
#define TKWI_DEFAULT_CAPACITY(usual) ((usual) >> 8)
#else
#define TKWI_DEFAULT_CAPACITY(usual) (usual)
#endif

#endif
