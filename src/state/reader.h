/* Reads any save or export, with no wheel, no names and no knowledge of the layers. */
#ifndef TICKWHEEL_STATE_READER_H
#define TICKWHEEL_STATE_READER_H

#include "state/format.h"
#include "state/job.h"

/* It lies in the file, has no terminator, and may hold any bytes. */
typedef struct {
    const unsigned char *bytes;
    size_t size;
} tkwi_text;

typedef struct {
    const unsigned char *bytes;
    uint64_t mask;
    size_t width; /* 0 for a field that the file leaves out */
} tkwi_column;

typedef struct {
    tkwi_text name;
    tkwi_field_type type; /* may be one of a later release */
    tkwi_column column;
} tkwi_file_field;

typedef struct {
    tkwi_text name;
    uint32_t part; /* a row of the parts, or 0 for the file's own */
    uint32_t rows;
    uint32_t field_count;
    bool has_state; /* a field that the hash covers */
    bool was_read;  /* for the loader */
    const unsigned char *fields;
    const unsigned char *columns;
    tkwi_text tail;
} tkwi_file_section;

typedef struct {
    uint64_t kind;   /* a tkwi_part_kind, or one of a later release */
    uint64_t kernel; /* which of a loop's it is, or is on, from 0; the kernels' parts come first */
    uint64_t id;
    uint64_t rank; /* among those with the same kernel, kind and id */
    uint32_t first_section;
    uint32_t section_count;
} tkwi_file_part;

typedef struct {
    tkwi_content content;
    tkwi_file_section *sections; /* by part */
    uint32_t section_count;
    tkwi_file_part *parts; /* element 0 stands for the file itself */
    uint32_t last_part;
    uint32_t name_count;
    tkwi_column name_ends;
    const unsigned char *name_bytes;
} tkwi_file;

/* Whether it starts neither as a save does, nor as one that was handled as text. */
bool tkwi_is_another_kind_of_file(const void *bytes, size_t size);

/* Checks the header, the checksum, and that every section, name and row's bytes is in bounds. False
 * with the cause in the job, which may start as zero, and holds the memory until tkwi_job_end. */
bool tkwi_file_open(tkwi_job *job, const void *bytes, size_t size, tkwi_file *file);

/* Fills in `section->field_count` of them, which is at most TKWI_MOST_FIELDS. */
void tkwi_section_fields(const tkwi_file_section *section, tkwi_file_field *fields);

/* Or NULL. */
tkwi_file_section *tkwi_find_section(const tkwi_file *file, uint32_t part, const char *name);

/* All zeros. */
tkwi_column tkwi_no_column(void);

/* All zeros if the section is NULL or has no such field. */
tkwi_column tkwi_find_column(const tkwi_file_section *section, const char *name);

/* Rows are numbered from 1. The checksum follows every column, so eight bytes can be read. */
TKWI_INLINE uint64_t tkwi_cell(const tkwi_column *column, uint32_t row) {
    return tkwi_load_8(column->bytes + (size_t)(row - 1) * column->width) & column->mask;
}

/* For a TKWI_FIELD_BYTES. */
tkwi_text tkwi_cell_bytes(const tkwi_column *ends, const unsigned char *tail, uint32_t row);

/* Empty for 0, or a number that the file lacks. */
tkwi_text tkwi_file_name(const tkwi_file *file, uint64_t number);

bool tkwi_text_is(tkwi_text text, const char *string);

#endif
