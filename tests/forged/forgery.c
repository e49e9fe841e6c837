#include "forged/forgery.h"

#include <stdlib.h>

#include "state/reader.h"
#include "support/harness.h"

/* ---- Reading ---- */

static bool copy_name(char *name, tkwi_text text) {
    if (text.size >= FORGED_NAME_SIZE || memchr(text.bytes, 0, text.size) != NULL) {
        return false;
    }
    memcpy(name, text.bytes, text.size);
    return true;
}

static bool copy_section(forged_section *section, const tkwi_file_section *from) {
    if (from->rows > FORGED_ROWS || from->field_count > FORGED_FIELDS ||
        !copy_name(section->name, from->name)) {
        return false;
    }
    section->part = from->part;
    section->rows = from->rows;
    section->has_state = from->has_state;
    (void)saved_append(&section->tail, from->tail.bytes, from->tail.size);
    tkwi_file_field fields[TKWI_MOST_FIELDS];
    tkwi_section_fields(from, fields);
    for (uint32_t i = 0; i < from->field_count; i++) {
        forged_field *const field = harness_calloc(1, sizeof *field);
        section->fields[section->field_count++] = field;
        field->type = fields[i].type;
        for (uint32_t row = 1; row <= from->rows; row++) {
            field->values[row] =
                field->type == TKWI_FIELD_BYTES
                    ? tkwi_cell_bytes(&fields[i].column, from->tail.bytes, row).size
                    : tkwi_cell(&fields[i].column, row);
        }
        if (!copy_name(field->name, fields[i].name)) {
            return false;
        }
    }
    return true;
}

forgery *forgery_open(saved file) {
    tkwi_job job = {0};
    tkwi_file read;
    forgery *forged = harness_calloc(1, sizeof *forged);
    bool fits =
        tkwi_file_open(&job, file.bytes, file.size, &read) && read.section_count <= FORGED_SECTIONS;
    forged->content = read.content;
    for (uint32_t i = 0; fits && i < read.section_count; i++) {
        fits = copy_section(&forged->sections[forged->section_count++], &read.sections[i]);
    }
    (void)tkwi_job_end(&job);
    if (!fits) {
        forgery_discard(forged);
        return NULL;
    }
    return forged;
}

void forgery_discard(forgery *forged) {
    for (uint32_t i = 0; forged != NULL && i < forged->section_count; i++) {
        for (uint32_t field = 0; field < forged->sections[i].field_count; field++) {
            free(forged->sections[i].fields[field]);
        }
        saved_free(&forged->sections[i].tail);
    }
    free(forged);
}

/* ---- Writing ---- */

enum {
    MOST_BYTES_IN_A_ROW = 64
};

/* The file has room for eight bytes more. */
static void append_number(saved *file, uint64_t number, size_t width) {
    tkwi_store_8(file->bytes + file->size, number);
    file->size += width;
}

static void append_name(saved *file, const char *name) {
    append_number(file, strlen(name), 1);
    memcpy(file->bytes + file->size, name, strlen(name));
    file->size += strlen(name);
}

/* Turns sizes into ends, and gives the last. */
static uint64_t add_sizes_up(const forged_section *section) {
    uint64_t end = 0;
    for (uint32_t i = 0; i < section->field_count; i++) {
        forged_field *const field = section->fields[i];
        for (uint32_t row = 1; field->type == TKWI_FIELD_BYTES && row <= section->rows; row++) {
            field->values[row] = end += field->values[row] % MOST_BYTES_IN_A_ROW;
        }
    }
    return end;
}

static size_t width_of(const forged_field *field, uint32_t rows) {
    uint64_t bits = 0;
    for (uint32_t row = 1; row <= rows; row++) {
        bits |= field->values[row];
    }
    size_t width = 1;
    while ((bits >>= 8) != 0) {
        width++;
    }
    return width;
}

static void append_section(saved *file, const forged_section *section) {
    const size_t tail_size = (size_t)add_sizes_up(section);
    const size_t most_size = (section->field_count + (size_t)2) *
                             (2 * (size_t)FORGED_NAME_SIZE + 8 * (size_t)section->rows);
    file->bytes = realloc(file->bytes, file->size + most_size + tail_size);
    harness_require(file->bytes != NULL, "memory for a forgery");
    append_name(file, section->name);
    append_number(file, section->part, 4);
    append_number(file, section->rows, 4);
    append_number(file, tail_size, 8);
    append_number(file, section->has_state, 1);
    append_number(file, section->field_count, 1);
    size_t widths[FORGED_FIELDS];
    for (uint32_t i = 0; i < section->field_count; i++) {
        widths[i] = width_of(section->fields[i], section->rows);
        append_name(file, section->fields[i]->name);
        append_number(file, section->fields[i]->type, 1);
        append_number(file, widths[i], 1);
    }
    for (uint32_t i = 0; i < section->field_count; i++) {
        for (uint32_t row = 1; row <= section->rows; row++) {
            append_number(file, section->fields[i]->values[row], widths[i]);
        }
    }
    for (size_t i = 0; i < tail_size; i++) {
        append_number(file, i < section->tail.size ? section->tail.bytes[i] : 0, 1);
    }
}

saved forgery_finish(forgery *forged) {
    unsigned char header[TKWI_HEADER_SIZE] = TKWI_MAGIC;
    header[TKWI_VERSION_AT] = TKWI_FORMAT_VERSION;
    header[TKWI_CONTENT_AT] = (unsigned char)forged->content;
    saved file = {0};
    (void)saved_append(&file, header, sizeof header);
    for (uint32_t i = 0; i < forged->section_count; i++) {
        if (forged->sections[i].rows != 0 && forged->sections[i].field_count != 0) {
            append_section(&file, &forged->sections[i]);
        }
    }
    (void)saved_append(&file, header, TKWI_CHECKSUM_SIZE);
    saved_repair(file);
    forgery_discard(forged);
    return file;
}

/* ---- Editing ---- */

forged_section *forgery_section(forgery *forged, uint32_t part, const char *name) {
    for (uint32_t i = 0; i < forged->section_count; i++) {
        forged_section *const section = &forged->sections[i];
        if ((part == ANY_PART || section->part == part) && strcmp(section->name, name) == 0) {
            return section;
        }
    }
    return NULL;
}

forged_field *forgery_field(const forged_section *section, const char *name) {
    for (uint32_t i = 0; section != NULL && i < section->field_count; i++) {
        if (strcmp(section->fields[i]->name, name) == 0) {
            return section->fields[i];
        }
    }
    return NULL;
}

uint64_t forgery_get(const forged_section *section, uint32_t row, const char *field) {
    const forged_field *const found = forgery_field(section, field);
    return found != NULL && row <= section->rows ? found->values[row] : 0;
}

static tkwi_text text_of(const char *string) {
    return (tkwi_text){(const unsigned char *)string, strlen(string)};
}

forged_section *forgery_add_section(forgery *forged, uint32_t part, const char *name) {
    forged_section *section = forgery_section(forged, part, name);
    if (section != NULL || forged->section_count == FORGED_SECTIONS) {
        return section;
    }
    section = &forged->sections[forged->section_count++];
    for (; section != forged->sections && section[-1].part > part; section--) {
        section[0] = section[-1];
    }
    *section = (forged_section){.part = part};
    harness_require(copy_name(section->name, text_of(name)), name);
    return section;
}

forged_field *forgery_add_field(forged_section *section, const char *name, tkwi_field_type type) {
    forged_field *field = forgery_field(section, name);
    if (field != NULL || section == NULL || section->field_count == FORGED_FIELDS) {
        return field;
    }
    field = section->fields[section->field_count++] = harness_calloc(1, sizeof *field);
    field->type = type;
    section->has_state |= tkwi_field_is_state(type);
    harness_require(copy_name(field->name, text_of(name)), name);
    return field;
}

void forgery_insert_row(forged_section *section, uint32_t at, uint32_t from) {
    if (section->rows == FORGED_ROWS) {
        return;
    }
    for (uint32_t i = 0; i < section->field_count; i++) {
        uint64_t *const values = section->fields[i]->values;
        const uint64_t value = values[from];
        memmove(values + at + 1, values + at, (section->rows + 1 - at) * sizeof *values);
        values[at] = value;
    }
    section->rows++;
}

void forgery_remove_row(forged_section *section, uint32_t row) {
    for (uint32_t i = 0; i < section->field_count; i++) {
        uint64_t *const values = section->fields[i]->values;
        memmove(values + row, values + row + 1, (section->rows - row) * sizeof *values);
    }
    section->rows--;
}
