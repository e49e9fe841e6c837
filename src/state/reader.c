#include "state/reader.h"

#include "state/schemas.h"

#include <inttypes.h>

/* Part, rows, the tail's size, whether it is state, and how many fields. */
#define SECTION_NUMBERS_SIZE (4 + 4 + 8 + 1 + 1)

static uint32_t load_4(const unsigned char *bytes) {
    return (uint32_t)tkwi_load_8(bytes);
}

bool tkwi_text_is(tkwi_text text, const char *string) {
    return text.size == strlen(string) &&
           (text.size == 0 || memcmp(text.bytes, string, text.size) == 0);
}

/* ---- The envelope ---- */

static bool starts_with(const unsigned char *bytes, size_t size, const char *start) {
    return size >= strlen(start) && memcmp(bytes, start, strlen(start)) == 0;
}

/* To Unix's, to Windows' in two ways, and to the old Mac's. A read as text on Windows also stops at
 * the magic's control-Z. */
static bool has_converted_magic(const unsigned char *bytes, size_t size) {
    return starts_with(bytes, size, "\x89TKW\n\x1a\n") ||
           starts_with(bytes, size, "\x89TKW\r\r\n") ||
           starts_with(bytes, size, "\x89TKW\r\n\x1a\r\n") ||
           starts_with(bytes, size, "\x89TKW\r\x1a\r") ||
           starts_with(bytes, size, "\x89TKW\n\n\x1a") ||
           starts_with(bytes, size, "\x89TKW\r\r\x1a") ||
           (size == 5 && starts_with(bytes, size, "\x89TKW\n"));
}

/* Read as a string and written again, it may gain a byte order mark, and its first byte is
 * replaced, or taken for Latin-1 or Windows-1252. */
static bool has_reencoded_magic(const unsigned char *bytes, size_t size) {
    const size_t mark = starts_with(bytes, size, "\xef\xbb\xbf") ? 3 : 0;
    bytes += mark;
    size -= mark;
    return starts_with(bytes, size, "\xef\xbf\xbdTKW") || starts_with(bytes, size, "?TKW") ||
           starts_with(bytes, size, "\xc2\x89TKW") || starts_with(bytes, size, "\xe2\x80\xb0TKW") ||
           (mark != 0 && starts_with(bytes, size, "\x89TKW"));
}

static bool has_wrong_magic(const unsigned char *bytes, size_t size) {
    return size != 0 &&
           memcmp(bytes, TKWI_MAGIC, size < TKWI_MAGIC_SIZE ? size : TKWI_MAGIC_SIZE) != 0;
}

bool tkwi_is_another_kind_of_file(const void *bytes, size_t size) {
    return has_wrong_magic(bytes, size) && !has_converted_magic(bytes, size) &&
           !has_reencoded_magic(bytes, size);
}

static bool check_magic(tkwi_job *job, const unsigned char *bytes, size_t size) {
    if (tkwi_is_another_kind_of_file(bytes, size)) {
        tkwi_fail(job, TKW_BAD_DATA, "The data is not a tickwheel save, but another kind of file.");
    } else if (has_wrong_magic(bytes, size)) {
        tkwi_fail(job, TKW_BAD_DATA, "The data's %s converted: it was handled as text.",
                  has_converted_magic(bytes, size) ? "line ends were" : "encoding was");
    } else if (size < TKWI_HEADER_SIZE + TKWI_CHECKSUM_SIZE) {
        tkwi_fail(job, TKW_BAD_DATA, "The data is cut short: it has only %" PRIu64 " bytes.",
                  (uint64_t)size);
    }
    return !job->stopped;
}

/* Whether it would be intact if its header had this size. */
static bool is_intact_but_for_size(const unsigned char *bytes, size_t size) {
    const size_t summed = size - TKWI_CHECKSUM_SIZE;
    const size_t head = summed < TKWI_STRIPE ? summed : TKWI_STRIPE;
    unsigned char stripe[TKWI_STRIPE];
    tkwi_checksum checksum = {0};
    memcpy(stripe, bytes, head);
    tkwi_store_8(stripe + TKWI_FILE_SIZE_AT, size);
    tkwi_checksum_add(&checksum, stripe, head);
    if (summed > head) {
        tkwi_checksum_add(&checksum, bytes + head, summed - head);
    }
    return tkwi_checksum_end(&checksum) == tkwi_load_8(bytes + summed);
}

static bool check_envelope(tkwi_job *job, const unsigned char *bytes, size_t size) {
    const uint32_t version = load_4(bytes + TKWI_VERSION_AT);
    const uint64_t whole = tkwi_load_8(bytes + TKWI_FILE_SIZE_AT);
    const bool intact = is_intact_but_for_size(bytes, size);
    if (version > TKWI_FORMAT_VERSION) {
        tkwi_fail(job, TKW_BAD_DATA,
                  "The data has a newer format%s: version %" PRIu32 ", and this release reads %d.",
                  intact ? "" : ", or was altered", version, TKWI_FORMAT_VERSION);
    } else if (!intact && whole > size) {
        tkwi_fail(job, TKW_BAD_DATA,
                  "The data is cut short: it has %" PRIu64 " of its %" PRIu64 " bytes.",
                  (uint64_t)size, whole);
    } else if (!intact && whole < size) {
        tkwi_fail(job, TKW_BAD_DATA, "The data was altered: %" PRIu64 " %s its end.", size - whole,
                  size - whole == 1 ? "byte follows" : "bytes follow");
    } else if (!intact || whole != size || version == 0) {
        tkwi_fail(job, TKW_BAD_DATA, "The data was altered: its checksum does not match.");
    } else if (tkwi_content_text(load_4(bytes + TKWI_CONTENT_AT)) == NULL) {
        tkwi_fail(job, TKW_BAD_DATA,
                  "The data has a newer format: its kind of content is unknown.");
    }
    return !job->stopped;
}

/* ---- Sections ---- */

/* Moves `size` bytes from the start of `rest` to `taken`. */
static bool split_text(tkwi_text *rest, uint64_t size, tkwi_text *taken) {
    if (size > rest->size) {
        return false;
    }
    *taken = (tkwi_text){rest->bytes, (size_t)size};
    rest->bytes += taken->size;
    rest->size -= taken->size;
    return true;
}

static bool split_name(tkwi_text *rest, tkwi_text *name) {
    return split_text(rest, 1, name) && split_text(rest, name->bytes[0], name);
}

static bool split_section(tkwi_text *rest, tkwi_file_section *section) {
    tkwi_text name;
    tkwi_text piece;
    if (!split_name(rest, &name) || !split_text(rest, SECTION_NUMBERS_SIZE, &piece)) {
        return false;
    }
    const uint64_t tail_size = tkwi_load_8(piece.bytes + 8);
    *section = (tkwi_file_section){.name = name,
                                   .part = load_4(piece.bytes),
                                   .rows = load_4(piece.bytes + 4),
                                   .has_state = piece.bytes[16] != 0,
                                   .field_count = piece.bytes[17],
                                   .fields = rest->bytes};
    uint64_t row_size = 0;
    for (uint32_t field = 0; field < section->field_count; field++) {
        if (!split_name(rest, &name) || !split_text(rest, 2, &piece) || piece.bytes[1] == 0 ||
            piece.bytes[1] > 8) {
            return false;
        }
        /* A loader passes over a part with no state, so none may be hidden there. */
        if (!section->has_state && tkwi_field_is_state((tkwi_field_type)piece.bytes[0])) {
            return false;
        }
        row_size += piece.bytes[1];
    }
    section->columns = rest->bytes;
    return section->rows - 1 < INT32_MAX && section->field_count - 1 < TKWI_MOST_FIELDS &&
           split_text(rest, row_size * section->rows, &piece) &&
           split_text(rest, tail_size, &section->tail);
}

void tkwi_section_fields(const tkwi_file_section *section, tkwi_file_field *fields) {
    const unsigned char *about = section->fields;
    const unsigned char *column = section->columns;
    for (uint32_t field = 0; field < section->field_count; field++) {
        const tkwi_text name = {about + 1, about[0]};
        about += 1 + name.size;
        fields[field] = (tkwi_file_field){
            name, (tkwi_field_type)about[0], {column, tkwi_width_mask(about[1]), about[1]}};
        column += (size_t)section->rows * about[1];
        about += 2;
    }
}

static bool has_bytes_in_bounds(const tkwi_file_section *section) {
    tkwi_file_field fields[TKWI_MOST_FIELDS] = {0};
    tkwi_section_fields(section, fields);
    uint64_t end = 0;
    for (uint32_t field = 0; field < section->field_count; field++) {
        for (uint32_t row = 1; fields[field].type == TKWI_FIELD_BYTES && row <= section->rows;
             row++) {
            const uint64_t next = tkwi_cell(&fields[field].column, row);
            if (next < end) {
                return false;
            }
            end = next;
        }
    }
    return end == section->tail.size;
}

static bool list_sections(tkwi_job *job, tkwi_text rest, tkwi_file *file) {
    for (uint32_t part = 0; rest.size != 0;) {
        file->sections =
            tkwi_job_extend(job, file->sections, file->section_count, sizeof *file->sections);
        if (file->sections == NULL) {
            return false;
        }
        tkwi_file_section *const section = &file->sections[file->section_count++];
        if (!split_section(&rest, section) || !has_bytes_in_bounds(section) ||
            section->part < part) {
            return tkwi_malformed(job, "a section is out of bounds or out of order");
        }
        part = section->part;
    }
    return true;
}

tkwi_file_section *tkwi_find_section(const tkwi_file *file, uint32_t part, const char *name) {
    const tkwi_file_part *const about = &file->parts[part];
    for (uint32_t i = 0; i < about->section_count; i++) {
        if (tkwi_text_is(file->sections[about->first_section + i].name, name)) {
            return &file->sections[about->first_section + i];
        }
    }
    return NULL;
}

tkwi_column tkwi_no_column(void) {
    static const unsigned char zeros[8] = {0};
    return (tkwi_column){zeros, 0, 0};
}

static tkwi_file_field find_field(const tkwi_file_section *section, const char *name) {
    tkwi_file_field fields[TKWI_MOST_FIELDS] = {0};
    if (section != NULL) {
        tkwi_section_fields(section, fields);
    }
    for (uint32_t field = 0; section != NULL && field < section->field_count; field++) {
        if (tkwi_text_is(fields[field].name, name)) {
            return fields[field];
        }
    }
    return (tkwi_file_field){.column = tkwi_no_column()};
}

tkwi_column tkwi_find_column(const tkwi_file_section *section, const char *name) {
    return find_field(section, name).column;
}

tkwi_text tkwi_cell_bytes(const tkwi_column *ends, const unsigned char *tail, uint32_t row) {
    const size_t start = row > 1 ? (size_t)tkwi_cell(ends, row - 1) : 0;
    return (tkwi_text){tail + start, (size_t)tkwi_cell(ends, row) - start};
}

tkwi_text tkwi_file_name(const tkwi_file *file, uint64_t number) {
    return number - 1 < file->name_count
               ? tkwi_cell_bytes(&file->name_ends, file->name_bytes, (uint32_t)number)
               : (tkwi_text){tkwi_no_column().bytes, 0};
}

/* ---- The file's own sections ---- */

static bool list_parts(tkwi_job *job, tkwi_file *file) {
    tkwi_file_part own = {0};
    while (own.section_count < file->section_count && file->sections[own.section_count].part == 0) {
        own.section_count++;
    }
    file->parts = &own;
    const tkwi_file_section *const parts = tkwi_find_section(file, 0, tkwi_parts_schema.name);
    file->parts = NULL;
    /* A part with no section is rare, so this bounds the memory by the file's size. */
    if (parts == NULL || file->sections[file->section_count - 1].part > parts->rows ||
        parts->rows > file->section_count + TKWI_MOST_FIELDS) {
        (void)tkwi_malformed(job, "its parts do not match its sections");
        return false;
    }
    file->last_part = parts->rows;
    if ((file->parts = tkwi_job_take(job, (uint64_t)parts->rows + 1, sizeof own)) == NULL) {
        return false;
    }
    const tkwi_field *const fields = tkwi_parts_schema.fields;
    const tkwi_column kinds = tkwi_find_column(parts, fields[TKWI_PARTS_KIND].name);
    const tkwi_column kernels = tkwi_find_column(parts, fields[TKWI_PARTS_KERNEL].name);
    const tkwi_column ids = tkwi_find_column(parts, fields[TKWI_PARTS_ID].name);
    const tkwi_column ranks = tkwi_find_column(parts, fields[TKWI_PARTS_RANK].name);
    for (uint32_t part = 1; part <= parts->rows; part++) {
        file->parts[part] = (tkwi_file_part){.kind = tkwi_cell(&kinds, part),
                                             .kernel = tkwi_cell(&kernels, part),
                                             .id = tkwi_cell(&ids, part),
                                             .rank = tkwi_cell(&ranks, part)};
    }
    for (uint32_t i = file->section_count; i-- != 0;) {
        file->parts[file->sections[i].part].first_section = i;
        file->parts[file->sections[i].part].section_count++;
    }
    return true;
}

static bool list_names(tkwi_job *job, tkwi_file *file) {
    const tkwi_file_section *const names = tkwi_find_section(file, 0, tkwi_names_schema.name);
    if (names == NULL) {
        return true;
    }
    const tkwi_file_field text = find_field(names, tkwi_names_schema.fields[0].name);
    file->name_count = names->rows;
    file->name_ends = text.column;
    file->name_bytes = names->tail.bytes;
    return text.type == TKWI_FIELD_BYTES || tkwi_malformed(job, "its names have no text");
}

bool tkwi_file_open(tkwi_job *job, const void *bytes, size_t size, tkwi_file *file) {
    const unsigned char *const start = bytes;
    *file = (tkwi_file){0};
    if (!check_magic(job, start, size) || !check_envelope(job, start, size)) {
        return false;
    }
    file->content = (tkwi_content)load_4(start + TKWI_CONTENT_AT);
    const tkwi_text sections = {start + TKWI_HEADER_SIZE,
                                size - TKWI_HEADER_SIZE - TKWI_CHECKSUM_SIZE};
    return list_sections(job, sections, file) && list_parts(job, file) && list_names(job, file);
}
