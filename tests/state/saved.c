#include "state/saved.h"

#include "state/reader.h"
#include "support/harness.h"

#include <stdio.h>
#include <stdlib.h>

bool saved_append(void *to, const void *bytes, size_t size) {
    saved *const data = to;
    unsigned char *const longer = realloc(data->bytes, data->size + size + (size == 0));
    harness_require(longer != NULL, "memory for a save");
    if (size != 0) {
        memcpy(longer + data->size, bytes, size);
    }
    *data = (saved){longer, data->size + size};
    return true;
}

saved saved_wheel(tkw_wheel *wheel, const tkw_names *names) {
    saved data = {0};
    tkw_problem problem;
    harness_require(tkw_save(wheel, names, saved_append, &data, &problem) == TKW_OK, problem.text);
    return data;
}

saved saved_scope(tkw_wheel *wheel, tkw_scope scope, const tkw_names *names) {
    saved data = {0};
    tkw_problem problem;
    harness_require(tkw_scope_export(wheel, scope, names, saved_append, &data, &problem) == TKW_OK,
                    problem.text);
    return data;
}

uint64_t saved_hash(tkw_wheel *wheel, const tkw_names *names) {
    uint64_t hash = 0;
    tkw_problem problem;
    harness_require(tkw_hash(wheel, names, &hash, &problem) == TKW_OK, problem.text);
    return hash;
}

saved saved_file(const char *path) {
    FILE *const file = fopen(path, "rb");
    harness_require(file != NULL, path);
    saved data = {0};
    unsigned char piece[4096];
    size_t size;
    do {
        size = fread(piece, 1, sizeof piece, file);
        (void)saved_append(&data, piece, size);
    } while (size == sizeof piece);
    harness_require(fclose(file) == 0, path);
    return data;
}

saved saved_copy(saved data) {
    saved copy = {0};
    (void)saved_append(&copy, data.bytes, data.size);
    return copy;
}

void saved_free(saved *data) {
    free(data->bytes);
    *data = (saved){0};
}

bool saved_equal(saved one, saved other) {
    return one.size == other.size && memcmp(one.bytes, other.bytes, one.size) == 0;
}

void saved_repair(saved data) {
    if (data.size >= TKWI_HEADER_SIZE + TKWI_CHECKSUM_SIZE) {
        const size_t summed = data.size - TKWI_CHECKSUM_SIZE;
        tkwi_store_8(data.bytes + TKWI_FILE_SIZE_AT, data.size);
        tkwi_store_8(data.bytes + summed, tkwi_checksum_of(data.bytes, summed));
    }
}

void saved_forge(saved data, const char *section, uint32_t row, const char *field, uint64_t value) {
    tkwi_job job = {0};
    tkwi_file file;
    harness_require(tkwi_file_open(&job, data.bytes, data.size, &file), "a save to forge");
    const tkwi_file_section *found = NULL;
    for (uint32_t part = 0; found == NULL && part <= file.last_part; part++) {
        found = tkwi_find_section(&file, part, section);
    }
    const tkwi_column column = tkwi_find_column(found, field);
    harness_require(
        found != NULL && row <= found->rows && column.width != 0 && value <= column.mask, field);
    unsigned char *const cell = data.bytes + (column.bytes - data.bytes) + (row - 1) * column.width;
    tkwi_store_8(cell, (tkwi_load_8(cell) & ~column.mask) | value);
    (void)tkwi_job_end(&job);
    saved_repair(data);
}

void saved_reword(saved data, const char *from, const char *to) {
    const size_t length = strlen(from);
    size_t at = 0;
    while (at + length <= data.size && memcmp(data.bytes + at, from, length) != 0) {
        at++;
    }
    harness_require(at + length <= data.size, from);
    memcpy(data.bytes + at, to, length);
    saved_repair(data);
}
