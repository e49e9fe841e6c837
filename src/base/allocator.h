/* Memory that comes and goes during an object's life, as a snapshot's does. */
#ifndef TICKWHEEL_BASE_ALLOCATOR_H
#define TICKWHEEL_BASE_ALLOCATOR_H

#include <stdlib.h>
#include <tickwheel/tickwheel.h>

/* All zero is the C library's. */
typedef struct {
    tkw_allocate_fn *allocate;
    tkw_deallocate_fn *deallocate;
    void *arg;
} tkwi_allocator;

/* Not zeroed; NULL if there is none. */
static inline void *tkwi_allocate(const tkwi_allocator *allocator, uint64_t size) {
    const uint64_t padded =
        (size + TKW_MEMORY_ALIGNMENT - 1) & ~(uint64_t)(TKW_MEMORY_ALIGNMENT - 1);
    if (padded < size || padded > PTRDIFF_MAX) {
        return NULL;
    }
    return allocator->allocate != NULL
               ? allocator->allocate(allocator->arg, (size_t)padded, TKW_MEMORY_ALIGNMENT)
               : malloc((size_t)size);
}

/* NULL is ignored. By value, because it may lie in `bytes`. */
static inline void tkwi_deallocate(tkwi_allocator allocator, void *bytes, size_t size) {
    if (allocator.allocate == NULL) {
        free(bytes);
    } else if (bytes != NULL) {
        allocator.deallocate(allocator.arg, bytes,
                             (size + TKW_MEMORY_ALIGNMENT - 1) &
                                 ~(size_t)(TKW_MEMORY_ALIGNMENT - 1));
    }
}

#endif
