/* For code whose floating-point results must have the same bits on every platform, whatever flags
 * it is built with. Between the two macros each operation is rounded once, to its own type: none is
 * fused with another or reordered, and 32-bit x86 uses SSE2, not the x87's longer numbers.
 *
 * They stand outside functions, after a file's includes. Inline functions from other files are not
 * covered, so keep the arithmetic itself between them. */
#ifndef TICKWHEEL_PLATFORM_ROUNDING_H
#define TICKWHEEL_PLATFORM_ROUNDING_H

#if defined(__clang__)

/* -ffp-contract=fast ignores the pragma for it, but leaves alone what may trap. */
#if defined(__x86_64__) && defined(__FMA__)
#define TKWI_NO_FUSING _Pragma("clang fp contract(off)") _Pragma("clang fp exceptions(maytrap)")
#else
#define TKWI_NO_FUSING _Pragma("clang fp contract(off)")
#endif
#if defined(__x86_64__) || defined(__i386__)
#define TKWI_NO_FAST_MATH _Pragma("float_control(precise, on)")
#else
#define TKWI_NO_FAST_MATH _Pragma("clang fp reassociate(off)")
#endif
#if defined(__i386__) && !defined(__SSE2__)
#define TKWI_EXACT_ROUNDING_BEGIN                                                                  \
    TKWI_NO_FAST_MATH TKWI_NO_FUSING _Pragma(                                                      \
        "clang attribute push(__attribute__((target(\"sse2\"))), apply_to = function)")
#define TKWI_EXACT_ROUNDING_END _Pragma("clang attribute pop")
#else
#define TKWI_EXACT_ROUNDING_BEGIN TKWI_NO_FAST_MATH TKWI_NO_FUSING
#define TKWI_EXACT_ROUNDING_END
#endif

#elif defined(__GNUC__)

#if defined(__i386__) || (defined(__x86_64__) && !defined(__SSE2_MATH__))
#define TKWI_NO_X87 _Pragma("GCC target(\"sse2,fpmath=sse\")")
#else
#define TKWI_NO_X87
#endif
#define TKWI_EXACT_ROUNDING_BEGIN                                                                  \
    _Pragma("GCC push_options") _Pragma("GCC optimize(\"no-fast-math\", \"fp-contract=off\")")     \
        TKWI_NO_X87
#define TKWI_EXACT_ROUNDING_END _Pragma("GCC pop_options")

#else

#define TKWI_EXACT_ROUNDING_BEGIN                                                                  \
    __pragma(float_control(precise, on, push)) __pragma(fp_contract(off))
#define TKWI_EXACT_ROUNDING_END __pragma(float_control(pop))

#endif

#endif
