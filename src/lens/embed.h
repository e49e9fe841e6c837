/* A lens set inside a larger object, such as the frame loop. */
#ifndef TICKWHEEL_LENS_EMBED_H
#define TICKWHEEL_LENS_EMBED_H

#include "kernel/kernel.h"

#include <tickwheel/lens.h>

/* Lays a set out in its kernel's block, and attaches it. `config` is valid. The kernel and the
 * result are NULL while the arena measures. The set ends with the kernel, and cannot be destroyed.
 * Its callbacks show in tkwi_in_callback. Its payload, if it has one, is a double. */
tkw_lens_set *tkwi_lens_set_lay_out(tkwi_arena *arena, tkwi_kernel *kernel,
                                    const tkw_lens_set_config *config);

#endif
