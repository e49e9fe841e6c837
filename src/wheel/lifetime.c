/* A wheel's life: creation, ownership and destruction. */
#include "kernel/intake.h"

#include <errno.h>

size_t tkw_size(const tkw_config *config) {
    tkwi_kernel_shape shape;
    return tkwi_kernel_shape_for(config, &shape) ? tkwi_kernel_size(&shape) : 0;
}

tkw_wheel *tkw_create(const tkw_config *config) {
    tkwi_kernel_shape shape;
    if (!tkwi_kernel_shape_for(config, &shape)) {
        errno = EINVAL;
        return NULL;
    }
    tkwi_kernel *const kernel = tkwi_kernel_create(&shape);
    return kernel != NULL ? &kernel->handle : NULL;
}

tkw_status tkw_destroy(tkw_wheel *wheel) {
    const tkw_status status = tkwi_check_idle_owner(wheel);
    if (status == TKW_OK) {
        tkwi_end_everything(wheel->kernel);
        tkwi_last_intake(wheel->kernel);
        tkwi_block_release(wheel->kernel->block);
    }
    return status;
}

tkw_status tkw_disown(tkw_wheel *wheel) {
    const tkw_status status = tkwi_check_idle_owner(wheel);
    if (status == TKW_OK) {
        /* Releases the owner's state to tkw_own. */
        atomic_store_explicit(&wheel->owner, 0, memory_order_release);
    }
    return status;
}

tkw_status tkw_own(tkw_wheel *wheel) {
    if (tkwi_kernel_of(wheel) == NULL || tkwi_is_batch(wheel)) {
        return TKW_INVALID;
    }
    uintptr_t nobody = 0;
    /* Acquires from tkw_disown. */
    const bool owned = tkwi_owns(wheel) || atomic_compare_exchange_strong_explicit(
                                               &wheel->owner, &nobody, tkwi_thread_id(),
                                               memory_order_acquire, memory_order_relaxed);
    return owned ? TKW_OK : TKW_BUSY;
}

bool tkw_is_owner(const tkw_wheel *wheel) {
    return wheel != NULL && tkwi_owns(wheel);
}
