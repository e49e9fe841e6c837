/* A load or an import from end to end: all that can fail comes first, and changes nothing. */
#include "state/copier.h"
#include "state/loader.h"

#include <inttypes.h>

/* ---- The parts ---- */

static bool part_has_state(const tkwi_file *file, const tkwi_file_part *part) {
    bool has_state = false;
    for (uint32_t i = 0; i < part->section_count; i++) {
        has_state |= file->sections[part->first_section + i].has_state;
    }
    return has_state;
}

static void match_saved_layer(tkwi_loader *loader, const tkwi_layer_list *layers, uint32_t number) {
    static const char *const of_clock[TKWI_MOST_KERNELS] = {"", " of game time", " of real time",
                                                            " of steps", " of frames"};
    const tkwi_file_part *const part = &loader->file.parts[number];
    const uint32_t kernels = loader->subject->count;
    const tkwi_layer_entry *const entry = tkwi_match_layer(
        layers, &(tkwi_layer_entry){part->kernel, part->kind, part->id, part->rank, NULL});
    tkwi_loading *const loading =
        entry != NULL ? &loader->parts[kernels + (size_t)(entry - layers->entries)] : NULL;
    if (part->kind == TKWI_PART_WHEEL || part->kernel >= kernels ||
        (loading != NULL && loading->part != 0)) {
        (void)tkwi_malformed(&loader->job, "a part is out of place");
    } else if (loading != NULL) {
        loading->part = number;
    } else if (part_has_state(&loader->file, part) && tkwi_part_text(part->kind) == NULL) {
        tkwi_fail(&loader->job, TKW_BAD_DATA,
                  "The data has a newer format: it has an unknown layer.");
    } else if (part_has_state(&loader->file, part)) {
        tkwi_fail(&loader->job, TKW_RANGE,
                  "The data needs %s that the wheel%s lacks: number %" PRIu64
                  " of those with the id %" PRIu64 ".",
                  tkwi_part_text(part->kind), of_clock[part->kernel], part->rank + 1, part->id);
    }
}

static bool match_parts(tkwi_loader *loader) {
    const tkwi_subject *const subject = loader->subject;
    const tkwi_file *const file = &loader->file;
    tkwi_job *const job = &loader->job;
    const tkwi_layer_list layers = tkwi_list_layers(job, subject);
    loader->part_count = subject->count + layers.count;
    if ((loader->parts = tkwi_job_take(job, loader->part_count, sizeof *loader->parts)) == NULL) {
        return false;
    }
    for (uint32_t i = 0; i < loader->part_count; i++) {
        const tkwi_layer_entry *const entry =
            i >= subject->count ? &layers.entries[i - subject->count] : NULL;
        loader->parts[i] = (tkwi_loading){.job = job,
                                          .layer = entry != NULL ? entry->layer : NULL,
                                          .is_import = loader->is_import,
                                          .view = &loader->views[entry != NULL ? entry->kernel : i],
                                          .views = loader->views,
                                          .loader = loader,
                                          .part = entry != NULL ? 0 : i + 1};
    }
    for (uint32_t i = 0; i < subject->count; i++) {
        loader->views[i] = (tkwi_kernel_input){.kernel = subject->kernels[i],
                                               .own_on_end = subject->own_on_ends[i]};
        if (i >= file->last_part || file->parts[i + 1].kind != TKWI_PART_WHEEL ||
            file->parts[i + 1].kernel != i) {
            return tkwi_malformed(job, "a wheel is missing");
        }
    }
    for (uint32_t part = subject->count + 1; part <= file->last_part && !job->stopped; part++) {
        match_saved_layer(loader, &layers, part);
    }
    return !job->stopped;
}

static bool look_names_up(tkwi_loader *loader) {
    const tkwi_file *const file = &loader->file;
    loader->names =
        tkwi_job_take(&loader->job, (uint64_t)file->name_count + 1, sizeof(const tkwi_name *));
    for (uint32_t number = 1; loader->names != NULL && number <= file->name_count; number++) {
        const tkwi_text text = tkwi_file_name(file, number);
        loader->names[number] = tkwi_name_called(loader->job.names, text.bytes, text.size);
    }
    return tkwi_check_files_own(loader);
}

/* An import leaves alone the layers that it has nothing for. */
static const tkwi_state_type *type_to_load(const tkwi_loading *loading) {
    if (loading->layer == NULL) {
        return NULL;
    }
    const tkwi_state_type *const type = loading->layer->type->state;
    return !loading->is_import || loading->part != 0 || type->kind == TKWI_PART_LOOP ? type : NULL;
}

/* ---- Checking ---- */

static bool check_file(tkwi_loader *loader, const void *bytes, size_t size) {
    tkwi_job *const job = &loader->job;
    const uint32_t kernels = loader->subject->count;
    const tkwi_content content = tkwi_content_of(loader->subject, loader->is_import);
    if (!tkwi_file_open(job, bytes, size, &loader->file)) {
        return false;
    }
    if (loader->file.content != content) {
        tkwi_fail(job, TKW_BAD_DATA, "The data is %s, and not %s.",
                  tkwi_content_text(loader->file.content), tkwi_content_text(content));
        return false;
    }
    if (!look_names_up(loader) || !match_parts(loader)) {
        return false;
    }
    for (uint32_t i = 0; i < loader->part_count && !job->stopped; i++) {
        tkwi_loading *const loading = &loader->parts[i];
        const tkwi_state_type *const type = type_to_load(loading);
        if (i < kernels) {
            tkwi_check_kernel(loading);
        } else if (type != NULL && type->check != NULL) {
            type->check(loading);
        }
        if (loading->part != 0) {
            (void)tkwi_check_all_read(loader, loading->part);
        }
    }
    for (uint32_t i = 0; i < kernels && job->status == TKW_OK; i++) {
        tkwi_check_claims(&loader->parts[i]);
    }
    return job->status == TKW_OK;
}

static bool begin_load(tkwi_loader *loader, const tkw_names *names, const void *bytes, size_t size,
                       tkw_problem *problem) {
    loader->job = tkwi_begin_job(loader->subject, !loader->is_import, names, problem);
    if (bytes == NULL && size != 0) {
        tkwi_fail(&loader->job, TKW_INVALID, "The bytes are a null pointer.");
    }
    if (loader->job.status != TKW_OK) {
        return false;
    }
    tkwi_set_busy(loader->subject, true);
    const bool is_good = check_file(loader, bytes, size);
    tkwi_set_busy(loader->subject, false);
    return is_good;
}

/* ---- Building ---- */

static void clear_parts(const tkwi_loader *loader) {
    tkwi_copier clearer = {.mode = TKWI_CLEAR};
    for (uint32_t i = 0; i < loader->part_count; i++) {
        const tkwi_loading *const loading = &loader->parts[i];
        if (loading->layer != NULL) {
            tkwi_copy_layer(&clearer, loading->layer);
        } else {
            tkwi_copy_kernel(&clearer, loading->view->kernel);
        }
    }
}

static void build_parts(const tkwi_loader *loader) {
    const uint32_t kernels = loader->subject->count;
    for (uint32_t i = 0; i < loader->part_count; i++) {
        tkwi_loading *const loading = &loader->parts[i];
        const tkwi_state_type *const type = type_to_load(loading);
        if (i < kernels) {
            tkwi_build_kernel(loading);
        } else if (type != NULL && type->build != NULL) {
            type->build(loading);
        }
    }
    for (uint32_t i = 0; i < kernels; i++) {
        tkwi_queue_loaded_notices(&loader->parts[i]);
    }
    tkwi_show_change(loader->subject);
}

tkw_status tkwi_load(const tkwi_subject *subject, const tkw_names *names, const void *bytes,
                     size_t size, tkw_problem *problem) {
    tkwi_loader loader = {.subject = subject};
    tkwi_holds ended = {.mode = TKWI_END_HOLDS};
    if (begin_load(&loader, names, bytes, size, problem) && tkwi_prepare_rows(&loader)) {
        tkwi_list_owned(subject, &ended);
        clear_parts(&loader);
        tkwi_take_saved_rows(&loader);
        build_parts(&loader);
    }
    const tkw_status status = tkwi_job_end(&loader.job);
    tkwi_holds_destroy(&ended);
    return status;
}

tkw_status tkwi_import(const tkwi_subject *subject, const tkw_names *names, const void *bytes,
                       size_t size, tkw_arrivals **arrivals, tkw_problem *problem) {
    tkwi_loader loader = {.subject = subject, .is_import = true};
    tkw_arrivals *made = NULL;
    if (begin_load(&loader, names, bytes, size, problem) &&
        (arrivals == NULL || (made = tkwi_arrivals_create(&loader)) != NULL) &&
        tkwi_take_new_rows(&loader)) {
        build_parts(&loader);
        if (made != NULL) {
            tkwi_arrivals_fill(made, &loader);
        }
    } else {
        tkw_arrivals_destroy(made);
        made = NULL;
    }
    if (arrivals != NULL) {
        *arrivals = made;
    }
    return tkwi_job_end(&loader.job);
}
