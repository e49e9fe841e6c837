/* Beginning and submitting batches. */
#include "kernel/inbox.h"

tkw_wheel *tkw_batch_begin(tkw_wheel *wheel, uint64_t key) {
    tkwi_kernel *const kernel = tkwi_kernel_of(wheel);
    return kernel == NULL || kernel->dying ? NULL : tkwi_batch_begin(kernel, key);
}

tkw_status tkw_batch_submit(tkw_wheel *batch) {
    if (tkwi_kernel_of(batch) == NULL || !tkwi_is_batch(batch) || tkwi_is_call_batch(batch)) {
        return TKW_INVALID;
    }
    tkwi_batch_submit(batch);
    return TKW_OK;
}

tkw_wheel *tkw_wheel_of(tkw_wheel *wheel_or_batch) {
    tkwi_kernel *const kernel = tkwi_kernel_of(wheel_or_batch);
    return kernel == NULL ? NULL : &kernel->handle;
}
