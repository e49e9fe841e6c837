/* The helpers of a layer's `check` and `build`. Those for table rows are in load_rows.c. */
#include "state/loader.h"

#include <inttypes.h>

static uint64_t limit_of_field(const tkwi_loading *loading, const tkwi_field *field) {
    switch (field->type) {
    case TKWI_FIELD_NAME:
        return loading->loader->file.name_count;
    case TKWI_FIELD_TIMER:
        return loading->view->timers.rows;
    case TKWI_FIELD_SCOPE:
        return loading->view->scopes.rows;
    case TKWI_FIELD_FLOAT:
        return UINT32_MAX;
    default:
        return field->most != 0 ? field->most : UINT64_MAX;
    }
}

static bool is_within(const tkwi_column *column, uint32_t rows, uint64_t limit) {
    bool beyond = false;
    TKWI_UNROLL(4)
    for (uint32_t row = column->mask > limit ? rows : 0; row != 0; row--) {
        beyond |= tkwi_cell(column, row) > limit;
    }
    return !beyond;
}

static void bind_field(const tkwi_loading *loading, const tkwi_schema *schema, uint32_t rows,
                       const tkwi_file_field *saved, tkwi_column *columns) {
    uint32_t field = 0;
    while (field < schema->field_count && !tkwi_text_is(saved->name, schema->fields[field].name)) {
        field++;
    }
    if (field == schema->field_count) {
        tkwi_fail(loading->job, TKW_BAD_DATA,
                  "The data has a newer format: its %s have the field \"%s\".", schema->name,
                  tkwi_quote(saved->name.bytes, saved->name.size).text);
    } else if (saved->type != schema->fields[field].type || columns[field].width != 0 ||
               !is_within(&saved->column, rows, limit_of_field(loading, &schema->fields[field]))) {
        tkwi_fail(loading->job, TKW_BAD_DATA,
                  "The data is malformed, or has a newer format: the field \"%s\" of its %s is out "
                  "of range.",
                  schema->fields[field].name, schema->name);
    } else {
        columns[field] = saved->column;
    }
}

static tkwi_input bind_section(const tkwi_loading *loading, const tkwi_schema *schema) {
    tkwi_file_section *const section =
        tkwi_find_section(&loading->loader->file, loading->part, schema->name);
    tkwi_column *const columns =
        section != NULL ? tkwi_job_take_raw(loading->job, schema->field_count, sizeof *columns)
                        : NULL;
    if (columns == NULL) {
        return (tkwi_input){0};
    }
    section->was_read = true;
    for (uint32_t field = 0; field < schema->field_count; field++) {
        columns[field] = tkwi_no_column();
    }
    tkwi_file_field saved[TKWI_MOST_FIELDS];
    tkwi_section_fields(section, saved);
    for (uint32_t field = 0; field < section->field_count; field++) {
        bind_field(loading, schema, section->rows, &saved[field], columns);
    }
    if (loading->job->stopped) {
        return (tkwi_input){0};
    }
    return (tkwi_input){section->rows, section->tail.bytes, columns};
}

tkwi_input tkwi_read_section(tkwi_loading *loading, const tkwi_schema *schema) {
    if (loading->part == 0) {
        return (tkwi_input){0};
    }
    return bind_section(loading, schema);
}

bool tkwi_check_all_read(tkwi_loader *loader, uint32_t part) {
    const tkwi_file_part *const about = &loader->file.parts[part];
    for (uint32_t i = 0; i < about->section_count && !loader->job.stopped; i++) {
        const tkwi_file_section *const section = &loader->file.sections[about->first_section + i];
        if (!section->was_read) {
            tkwi_fail(&loader->job, TKW_BAD_DATA,
                      "The data has a newer format: it has the section \"%s\".",
                      tkwi_quote(section->name.bytes, section->name.size).text);
        }
    }
    return !loader->job.stopped;
}

bool tkwi_check_files_own(tkwi_loader *loader) {
    const tkwi_loading own = {.job = &loader->job, .view = loader->views, .loader = loader};
    (void)bind_section(&own, &tkwi_parts_schema);
    (void)bind_section(&own, &tkwi_names_schema);
    return tkwi_check_all_read(loader, 0);
}

/* ---- Callbacks ---- */

void tkwi_refuse_name(tkwi_loader *loader, uint64_t number) {
    if (loader->job.status == TKW_OK) {
        const tkwi_text text = tkwi_file_name(&loader->file, number);
        tkwi_fail(&loader->job, TKW_UNNAMED, "The saved name \"%s\" %s.",
                  tkwi_quote(text.bytes, text.size).text,
                  loader->names[number] == NULL ? "is not among the names"
                                                : "stands for another type of callback here");
    }
}

void *tkwi_ask_for_arg(tkwi_job *job, const tkwi_name *name, uint64_t id) {
    void *arg = NULL;
    if (job->status == TKW_OK && (name->from_id == NULL || !name->from_id(job->user, id, &arg))) {
        tkwi_fail(job, TKW_UNNAMED, "The name \"%s\" has no argument for the id %" PRIu64 ".",
                  tkwi_quote(name->text, name->length).text, id);
    }
    return arg;
}

tkwi_callback tkwi_read_callback(tkwi_loading *loading, tkwi_name_kind kind,
                                 const tkwi_input *input, uint32_t row, size_t name_field) {
    const uint64_t number = tkwi_get(input, row, name_field);
    const tkwi_name *const name =
        number != 0 ? tkwi_loaded_name(loading->loader, kind, number) : NULL;
    if (name == NULL) {
        return (tkwi_callback){0};
    }
    return (tkwi_callback){name->address,
                           tkwi_arg_of(loading->job, name, tkwi_get(input, row, name_field + 1))};
}

/* ---- A layer's timers and notices ---- */

bool tkwi_claim_timer(tkwi_loading *loading, uint64_t number) {
    tkwi_kernel_input *const view = loading->view;
    if (number - 1 >= view->timers.rows || view->claimed_timers == NULL ||
        view->claimed_timers[number] ||
        tkwi_get(&view->timers, (uint32_t)number, TKWI_TIMERS_LAYER) !=
            (uint64_t)loading->layer->type->state->setter) {
        return tkwi_malformed(loading->job, "a layer names a timer that is not its own");
    }
    view->claimed_timers[number] = true;
    return true;
}

bool tkwi_claim_notice(tkwi_loading *loading, uint64_t number) {
    tkwi_kernel_input *const view = loading->view;
    if (number - 1 >= view->notices.rows || view->notice_layers[number] != NULL) {
        return tkwi_malformed(loading->job, "a layer names a notice that is not its own");
    }
    view->notice_layers[number] = loading->layer;
    return true;
}

uint64_t tkwi_bind_timer(const tkwi_loading *loading, uint32_t number, tkw_fn *fn, void *arg) {
    const tkwi_tables *const tables = &loading->view->kernel->claims.tables;
    const uint64_t key = loading->view->timer_keys[number];
    tkwi_record *const record = tkwi_record_at(tables, tkwi_timer_index(tables, key));
    record->fn = fn;
    record->arg = arg;
    return key;
}

void tkwi_bind_notice(const tkwi_loading *loading, uint32_t number, tkwi_notice *notice) {
    TKWI_ASSERT(loading->view->notice_layers[number] == loading->layer);
    loading->view->bound_notices[number] = notice;
}
