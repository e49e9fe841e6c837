/* Lets clang-cl read MinGW's headers, in place of Microsoft's. */
#pragma clang system_header

#include <_mingw.h>

/* For a compiler that is not GNU's they define this away, and clang's own headers need it. */
#undef __attribute__

/* These stand after a declaration, where a __declspec cannot. */
#undef __MINGW_ATTRIB_NORETURN
#undef __MINGW_ATTRIB_DEPRECATED
#define __MINGW_ATTRIB_NORETURN
#define __MINGW_ATTRIB_DEPRECATED

/* clang's <intrin.h> declares _setjmp in Microsoft's way. */
#define _INC_SETJMP
typedef int jmp_buf[64];

/* For a compiler that is not GNU's, NAN is a float that they declare as a double. */
#include <math.h>
#undef NAN
#define NAN __builtin_nanf("")
