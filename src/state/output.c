#include "state/output.h"

#include "base/numbers.h"

enum {
    FEWEST_STAGED_ROWS = 8,
    MOST_STAGED_ROWS = 64
};

static uint64_t hash_of_text(const char *text) {
    return tkwi_checksum_of(text, strlen(text));
}

/* A bit for each field that is not 0 in all the staged rows; and for each, all its values' bits. */
static uint64_t survey_staged(const tkwi_output *output, size_t count, uint64_t *bits) {
    const size_t fields = output->field_count;
    uint64_t in_use = 0;
    for (size_t field = 0; field < fields; field++) {
        const uint64_t *const values = output->staged + field;
        uint64_t all = 0;
        TKWI_UNROLL(8)
        for (size_t row = 0; row < count; row++) {
            all |= values[row * fields];
        }
        bits[field] = all;
        in_use |= (uint64_t)(all != 0) << field;
    }
    return in_use;
}

/* A row's fields are summed, so that one that is 0 adds nothing. */
static void hash_staged(tkwi_output *output, size_t count, uint64_t in_use) {
    const size_t fields = output->field_count;
    uint64_t sums[MOST_STAGED_ROWS] = {0};
    for (; in_use != 0; in_use &= in_use - 1) {
        const uint32_t field = tkwi_lowest_bit(in_use);
        const tkwi_field *const about = &output->schema->fields[field];
        uint64_t *const key = &output->columns[field].hash_key;
        if (!tkwi_field_is_state(about->type)) {
            continue;
        }
        const uint64_t factor = *key = *key != 0 ? *key : hash_of_text(about->name) | 1;
        const uint64_t *const values = output->staged + field;
        TKWI_UNROLL(4)
        for (size_t row = 0; row < count; row++) {
            sums[row] += (values[row * fields] ^ values[row * fields] >> 32) * factor;
        }
    }
    uint64_t hash = output->hash;
    for (size_t row = 0; row < count; row++) {
        hash = tkwi_mix(hash, sums[row]);
    }
    output->hash = hash;
}

/* Each value is stored as eight bytes, of which the next overwrites the extra ones. */
static bool resize_column(const tkwi_output *output, tkwi_output_column *column, uint32_t width) {
    unsigned char *const bytes =
        tkwi_job_take_raw(output->job, (uint64_t)output->room * width + 8, 1);
    if (bytes == NULL) {
        return false;
    }
    if (column->width == 0) {
        memset(bytes, 0, (size_t)output->flushed * width);
    } else if (column->width == width) {
        memcpy(bytes, column->bytes, (size_t)output->flushed * width);
    } else {
        const unsigned char *const old = column->bytes;
        const size_t old_width = column->width;
        const uint64_t mask = tkwi_width_mask(column->width);
        for (size_t row = 0, rows = output->flushed; row < rows; row++) {
            tkwi_store_8(bytes + row * width, tkwi_load_8(old + row * old_width) & mask);
        }
    }
    tkwi_job_give(output->job, column->bytes);
    column->bytes = bytes;
    column->width = width;
    return true;
}

static void pack_staged(tkwi_output *output, size_t count, const uint64_t *bits) {
    const size_t fields = output->field_count;
    const bool grows = output->rows > output->room;
    if (grows) {
        output->room = (uint32_t)tkwi_min(2 * (uint64_t)output->rows, UINT32_MAX);
    }
    for (size_t field = 0; field < fields; field++) {
        tkwi_output_column *const column = &output->columns[field];
        const size_t width = (size_t)tkwi_max(
            column->width, bits[field] != 0 ? tkwi_highest_bit(bits[field]) / 8 + 1 : 0);
        if (width == 0) {
            continue;
        }
        if ((grows || width != column->width) && !resize_column(output, column, (uint32_t)width)) {
            return;
        }
        const uint64_t *const values = output->staged + field;
        unsigned char *const bytes = column->bytes + output->flushed * width;
        TKWI_UNROLL(4)
        for (size_t row = 0; row < count; row++) {
            tkwi_store_8(bytes + row * width, values[row * fields]);
        }
    }
}

static void take_staged(tkwi_output *output) {
    const size_t count = output->rows - output->flushed;
    if (count == 0 || output->job->stopped) {
        return;
    }
    uint64_t bits[TKWI_MOST_FIELDS];
    const uint64_t in_use = survey_staged(output, count, bits);
    if (output->hashing) {
        hash_staged(output, count, in_use);
    } else {
        pack_staged(output, count, bits);
    }
    output->flushed = output->rows;
}

void tkwi_output_flush(tkwi_output *output) {
    if (output->staged == NULL) {
        const size_t values =
            (size_t)tkwi_clamp(output->room, FEWEST_STAGED_ROWS, MOST_STAGED_ROWS) *
            output->field_count;
        output->staged = tkwi_job_take_raw(output->job, values, sizeof(uint64_t));
        output->end = output->staged != NULL ? output->staged + values : NULL;
    } else {
        take_staged(output);
    }
    output->next = output->staged;
    if (output->job->stopped || output->staged == NULL) {
        output->next = output->spare_row;
        output->end = output->spare_row + output->field_count;
    }
    memset(output->next, 0, (size_t)(output->end - output->next) * sizeof(uint64_t));
}

uint64_t tkwi_add_bytes(tkwi_output *output, const void *bytes, size_t size) {
    if (output->tail_size + size > output->tail_room) {
        const uint64_t room = 2 * (output->tail_size + size) + 256;
        unsigned char *const tail = tkwi_job_take_raw(output->job, room, 1);
        if (tail == NULL) {
            return 0;
        }
        if (output->tail != NULL) {
            memcpy(tail, output->tail, (size_t)output->tail_size);
            tkwi_job_give(output->job, output->tail);
        }
        output->tail = tail;
        output->tail_room = room;
    }
    if (size != 0) {
        memcpy(output->tail + output->tail_size, bytes, size);
    }
    return output->tail_size += size;
}

void tkwi_output_close(tkwi_output *output) {
    take_staged(output);
    tkwi_job_give(output->job, output->staged);
    output->staged = NULL;
    output->next = NULL;
    output->end = NULL;
    /* Every row takes a byte at least, so that a reader's memory can follow the file's size. */
    uint32_t widths = 0;
    for (uint32_t field = 0; field < output->field_count; field++) {
        widths += output->columns[field].width;
    }
    if (!output->hashing && output->rows != 0 && widths == 0) {
        (void)resize_column(output, &output->columns[0], 1);
    }
}

bool tkwi_schema_has_state(const tkwi_schema *schema) {
    for (uint32_t field = 0; field < schema->field_count; field++) {
        if (tkwi_field_is_state(schema->fields[field].type)) {
            return true;
        }
    }
    return false;
}

uint64_t tkwi_output_hash(const tkwi_output *output, uint64_t part, uint64_t hash) {
    if (output->rows == 0 || !tkwi_schema_has_state(output->schema)) {
        return hash;
    }
    hash = tkwi_mix(tkwi_mix(hash, part), hash_of_text(output->schema->name));
    hash = tkwi_mix(tkwi_mix(hash, output->rows), output->hash);
    return tkwi_mix(hash, tkwi_checksum_of(output->tail, (size_t)output->tail_size));
}
