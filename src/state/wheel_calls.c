/* The calls of state.h that take a wheel. */
#include "state/subject.h"

#include <errno.h>

static tkw_status subject_of_wheel(tkw_wheel *wheel, tkw_scope root, tkwi_subject *subject,
                                   tkw_problem *problem) {
    const tkw_status status = tkwi_check_owner(wheel);
    if (status != TKW_OK) {
        return tkwi_refuse_state_call(status, problem);
    }
    if (wheel->kernel->next_in_object != NULL) {
        tkwi_fail(&(tkwi_job){.problem = problem}, TKW_INVALID,
                  "The wheel is a loop's: use the loop's own calls.");
        return TKW_INVALID;
    }
    *subject = (tkwi_subject){
        .count = 1, .kernels = {wheel->kernel}, .roots = {tkwi_key_of_scope(wheel->kernel, root)}};
    return TKW_OK;
}

tkw_snapshot *tkw_snapshot_create(tkw_wheel *wheel) {
    tkwi_kernel *const kernel = tkwi_kernel_of(wheel);
    if (kernel == NULL || tkwi_is_batch(wheel) || kernel->next_in_object != NULL) {
        errno = EINVAL;
        return NULL;
    }
    return tkwi_snapshot_create(&(tkwi_subject){.count = 1, .kernels = {kernel}});
}

tkw_status tkw_hash(tkw_wheel *wheel, const tkw_names *names, uint64_t *hash,
                    tkw_problem *problem) {
    tkwi_subject subject;
    const tkw_status status = subject_of_wheel(wheel, (tkw_scope){0}, &subject, problem);
    return status == TKW_OK ? tkwi_hash(&subject, names, hash, problem) : status;
}

tkw_status tkw_save(tkw_wheel *wheel, const tkw_names *names, tkw_write_fn *write, void *arg,
                    tkw_problem *problem) {
    tkwi_subject subject;
    const tkw_status status = subject_of_wheel(wheel, (tkw_scope){0}, &subject, problem);
    return status == TKW_OK ? tkwi_save(&subject, names, write, arg, problem) : status;
}

tkw_status tkw_load(tkw_wheel *wheel, const tkw_names *names, const void *bytes, size_t size,
                    tkw_problem *problem) {
    tkwi_subject subject;
    const tkw_status status = subject_of_wheel(wheel, (tkw_scope){0}, &subject, problem);
    return status == TKW_OK ? tkwi_load(&subject, names, bytes, size, problem) : status;
}

tkw_status tkw_scope_export(tkw_wheel *wheel, tkw_scope scope, const tkw_names *names,
                            tkw_write_fn *write, void *arg, tkw_problem *problem) {
    tkwi_subject subject;
    const tkw_status status = subject_of_wheel(wheel, scope, &subject, problem);
    return status == TKW_OK ? tkwi_export(&subject, names, write, arg, problem) : status;
}

tkw_status tkw_scope_import(tkw_wheel *wheel, const tkw_names *names, const void *bytes,
                            size_t size, tkw_arrivals **arrivals, tkw_problem *problem) {
    if (arrivals != NULL) {
        *arrivals = NULL;
    }
    tkwi_subject subject;
    const tkw_status status = subject_of_wheel(wheel, (tkw_scope){0}, &subject, problem);
    return status == TKW_OK ? tkwi_import(&subject, names, bytes, size, arrivals, problem) : status;
}

tkw_status tkw_scope_drop(tkw_wheel *wheel, tkw_scope scope) {
    tkwi_subject subject;
    const tkw_status status = subject_of_wheel(wheel, scope, &subject, NULL);
    return status == TKW_OK ? tkwi_drop(&subject) : status;
}
