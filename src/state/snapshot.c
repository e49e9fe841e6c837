/* A snapshot is one block: what the copier lists, and then the record of what it holds. */
#include "state/copier.h"
#include "state/enter.h"

#include <errno.h>

/* The layers that a kernel had at the take. */
typedef struct {
    uint64_t last_serial;
    uint64_t count;
} taken_layers;

struct tkw_snapshot {
    tkwi_subject subject;
    tkwi_allocator allocator;
    bool is_taken;
    unsigned char *block;
    size_t block_size;
    const unsigned char *holds;
    size_t holds_size;
    taken_layers layers[TKWI_MOST_KERNELS];
};

tkw_snapshot *tkwi_snapshot_create(const tkwi_subject *subject) {
    const tkwi_allocator allocator = tkwi_subject_allocator(subject);
    tkw_snapshot *const snapshot = tkwi_allocate(&allocator, sizeof *snapshot);
    if (snapshot == NULL) {
        errno = ENOMEM;
        return NULL;
    }
    *snapshot = (tkw_snapshot){.subject = *subject, .allocator = allocator};
    return snapshot;
}

void tkw_snapshot_destroy(tkw_snapshot *snapshot) {
    if (snapshot == NULL) {
        return;
    }
    tkwi_holds ended = {.mode = TKWI_END_HOLDS};
    tkwi_holds_replay(&ended, snapshot->holds, snapshot->holds_size, false);
    tkwi_deallocate(snapshot->allocator, snapshot->block, snapshot->block_size);
    tkwi_deallocate(snapshot->allocator, snapshot, sizeof *snapshot);
    tkwi_holds_destroy(&ended);
}

static tkw_status begin_snapshot_call(const tkw_snapshot *snapshot) {
    if (snapshot == NULL) {
        return TKW_INVALID;
    }
    const tkw_status status = tkwi_check_owner(&snapshot->subject.kernels[0]->handle);
    return status == TKW_OK ? tkwi_begin_job(&snapshot->subject, true, NULL, NULL).status : status;
}

static uint64_t layers_up_to(const tkwi_kernel *kernel, uint64_t last_serial) {
    uint64_t count = 0;
    for (const tkwi_layer *layer = kernel->first_layer; layer != NULL; layer = layer->next) {
        count += layer->serial <= last_serial;
    }
    return count;
}

static tkwi_copier copy_subject(const tkw_snapshot *snapshot, tkwi_copy_mode mode) {
    tkwi_copier copier = {.mode = mode, .allocator = &snapshot->allocator};
    if (mode != TKWI_MEASURE) {
        copier.bytes = snapshot->block + (0 - (uintptr_t)snapshot->block) % TKWI_CACHE_LINE;
    }
    for (uint32_t i = 0; i < snapshot->subject.count; i++) {
        tkwi_kernel *const kernel = snapshot->subject.kernels[i];
        tkwi_copy_kernel(&copier, kernel);
        for (tkwi_layer *layer = kernel->first_layer; layer != NULL; layer = layer->next) {
            tkwi_copier clearer = {.mode = TKWI_CLEAR};
            const bool is_new =
                mode == TKWI_RESTORE && layer->serial > snapshot->layers[i].last_serial;
            tkwi_copy_layer(is_new ? &clearer : &copier, layer);
        }
    }
    return copier;
}

tkw_status tkw_snapshot_take(tkw_snapshot *snapshot) {
    const tkw_status status = begin_snapshot_call(snapshot);
    if (status != TKW_OK) {
        return status;
    }
    const tkwi_subject *const subject = &snapshot->subject;
    tkwi_holds counted = {.mode = TKWI_COUNT_HOLDS};
    tkwi_list_owned(subject, &counted);
    if (counted.cannot_rewind) {
        return TKW_INVALID;
    }
    const tkwi_copier measured = copy_subject(snapshot, TKWI_MEASURE);
    const uint64_t size = TKWI_CACHE_LINE + measured.used + counted.size;
    const uint64_t roomy_size = size + size / 4;
    const bool grows = size > snapshot->block_size;
    unsigned char *const block = measured.failed ? NULL
                                 : grows         ? tkwi_allocate(&snapshot->allocator, roomy_size)
                                                 : snapshot->block;
    if (block == NULL) {
        return TKW_FULL;
    }
    /* Lets go of the last take's arguments. Those that the wheel still has survive by its hold. */
    tkwi_holds ended = {.mode = TKWI_END_HOLDS};
    tkwi_holds_replay(&ended, snapshot->holds, snapshot->holds_size, false);
    if (grows) {
        tkwi_deallocate(snapshot->allocator, snapshot->block, snapshot->block_size);
        snapshot->block = block;
        snapshot->block_size = (size_t)roomy_size;
    }
    const tkwi_copier taken = copy_subject(snapshot, TKWI_TAKE);
    TKWI_ASSERT(taken.used <= measured.used);
    tkwi_holds recorded = {.mode = TKWI_RECORD_HOLDS, .record = taken.bytes + taken.used};
    snapshot->holds = recorded.record;
    snapshot->holds_size = counted.size;
    if (counted.size != 0) {
        tkwi_list_owned(subject, &recorded);
        tkwi_holds_replay(&(tkwi_holds){.mode = TKWI_ADD_HOLDS}, snapshot->holds, counted.size,
                          false);
    }
    for (uint32_t i = 0; i < subject->count; i++) {
        const tkwi_kernel *const kernel = subject->kernels[i];
        snapshot->layers[i] =
            (taken_layers){kernel->last_layer_serial, layers_up_to(kernel, UINT64_MAX)};
    }
    snapshot->is_taken = true;
    tkwi_holds_destroy(&ended);
    return TKW_OK;
}

tkw_status tkw_snapshot_restore(tkw_snapshot *snapshot) {
    const tkw_status status = begin_snapshot_call(snapshot);
    if (status != TKW_OK || !snapshot->is_taken) {
        return status != TKW_OK ? status : TKW_INVALID;
    }
    const tkwi_subject *const subject = &snapshot->subject;
    for (uint32_t i = 0; i < subject->count; i++) {
        const taken_layers layers = snapshot->layers[i];
        if (layers_up_to(subject->kernels[i], layers.last_serial) != layers.count) {
            return TKW_GONE;
        }
    }
    tkwi_holds_replay(&(tkwi_holds){.mode = TKWI_ADD_HOLDS}, snapshot->holds, snapshot->holds_size,
                      true);
    tkwi_holds ended = {.mode = TKWI_END_HOLDS};
    tkwi_list_owned(subject, &ended);
    (void)copy_subject(snapshot, TKWI_RESTORE);
    tkwi_show_change(subject);
    tkwi_holds_destroy(&ended);
    return TKW_OK;
}
