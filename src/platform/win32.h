/* The Windows API. It defines many short names, so only .c files of this directory include it. */
#ifndef TICKWHEEL_PLATFORM_WIN32_H
#define TICKWHEEL_PLATFORM_WIN32_H

#ifdef _WIN32
#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#include <windows.h>
#endif

#endif
