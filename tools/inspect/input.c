#include "input.h"

#include "common/appendix.h"

#include <stdlib.h>

void *inspect_allocate(tkwi_job *job, uint64_t count, size_t size) {
    void *const array = tkwi_job_take(job, count + 1, size);
    if (array == NULL) {
        fputs(INSPECT_PROGRAM ": out of memory\n", stderr);
        exit(INSPECT_TROUBLE);
    }
    return array;
}

static bool open_embedded(tkwi_job *job, inspect_input *input) {
    for (size_t at = 0; at + TKWI_MAGIC_SIZE <= input->size; at++) {
        const unsigned char *const save = input->bytes + at;
        if (memcmp(save, TKWI_MAGIC, TKWI_MAGIC_SIZE) == 0) {
            const size_t rest = input->size - at;
            const uint64_t size =
                rest >= TKWI_HEADER_SIZE ? tkwi_load_8(save + TKWI_FILE_SIZE_AT) : rest;
            input->save_size = size >= TKWI_HEADER_SIZE && size < rest ? (size_t)size : rest;
            return tkwi_file_open(job, save, input->save_size, &input->file);
        }
    }
    tkwi_fail(job, TKW_BAD_DATA, "There is no save or export in it.");
    return false;
}

bool inspect_input_open(tkwi_job *job, inspect_input *input, bool is_embedded) {
    if (is_embedded) {
        return open_embedded(job, input);
    }
    if (tkwi_is_another_kind_of_file(input->bytes, input->size)) {
        tkwi_fail(job, TKW_BAD_DATA,
                  "The data is not a tickwheel save, but another kind of file. "
                  "If a save is inside it, give --embedded.");
        return false;
    }
    appendix_parts parts;
    const char *const fault = appendix_split(input->bytes, input->size, &parts);
    if (fault != NULL) {
        tkwi_fail(job, TKW_BAD_DATA, "%s", fault);
        return false;
    }
    input->save_size = parts.save_size;
    return tkwi_file_open(job, input->bytes, input->save_size, &input->file);
}
