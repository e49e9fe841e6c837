/* Puts finished sections into a file. */
#include "base/numbers.h"
#include "state/output.h"

typedef struct {
    tkw_write_fn *write; /* NULL while it only measures */
    void *arg;
    bool failed;
    uint64_t size;
    tkwi_checksum checksum;
    size_t waiting;
    unsigned char buffer[4096 + TKWI_CHECKSUM_SIZE];
} file_sink;

static void pass_on(file_sink *sink, const unsigned char *bytes, size_t size) {
    tkwi_checksum_add(&sink->checksum, bytes, size);
    sink->failed = !sink->write(sink->arg, bytes, size);
}

static void put_bytes(file_sink *sink, const void *start, size_t size) {
    const size_t room = sizeof sink->buffer - TKWI_CHECKSUM_SIZE;
    const size_t longest_piece = 64 * room; /* so that `write` finds it in the cache */
    const unsigned char *bytes = start;
    sink->size += size;
    while (sink->write != NULL && size != 0 && !sink->failed) {
        size_t piece = (size_t)tkwi_min(size, room - sink->waiting);
        if (piece == room) {
            piece = (size_t)tkwi_min(size - size % TKWI_STRIPE, longest_piece);
            pass_on(sink, bytes, piece);
        } else {
            memcpy(sink->buffer + sink->waiting, bytes, piece);
            sink->waiting = (sink->waiting + piece) % room;
            if (sink->waiting == 0) {
                pass_on(sink, sink->buffer, room);
            }
        }
        bytes += piece;
        size -= piece;
    }
}

static void put_number(file_sink *sink, uint64_t number, size_t width) {
    unsigned char bytes[8];
    tkwi_store_8(bytes, number);
    put_bytes(sink, bytes, width);
}

static void put_text(file_sink *sink, const char *text) {
    const size_t length = strlen(text);
    TKWI_ASSERT(length <= UINT8_MAX);
    put_number(sink, length, 1);
    put_bytes(sink, text, length);
}

static void put_section(file_sink *sink, const tkwi_output *section, uint32_t part) {
    const tkwi_output_column *const columns = section->columns;
    uint32_t written = 0;
    for (uint32_t field = 0; field < section->field_count; field++) {
        written += columns[field].width != 0;
    }
    put_text(sink, section->schema->name);
    put_number(sink, part, 4);
    put_number(sink, section->rows, 4);
    put_number(sink, section->tail_size, 8);
    put_number(sink, tkwi_schema_has_state(section->schema), 1);
    put_number(sink, written, 1);
    for (uint32_t field = 0; field < section->field_count; field++) {
        if (columns[field].width != 0) {
            put_text(sink, section->schema->fields[field].name);
            put_number(sink, section->schema->fields[field].type, 1);
            put_number(sink, columns[field].width, 1);
        }
    }
    for (uint32_t field = 0; field < section->field_count; field++) {
        put_bytes(sink, columns[field].bytes, (size_t)section->rows * columns[field].width);
    }
    put_bytes(sink, section->tail, (size_t)section->tail_size);
}

static void put_sections(file_sink *sink, tkwi_output *const *parts, uint32_t part_count) {
    for (uint32_t part = 0; part < part_count; part++) {
        for (const tkwi_output *section = parts[part]; section != NULL;
             section = section->following) {
            if (section->rows != 0) {
                put_section(sink, section, part);
            }
        }
    }
}

void tkwi_write_file(tkwi_job *job, tkwi_content content, tkwi_output *const *parts,
                     uint32_t part_count, tkw_write_fn *write, void *arg) {
    file_sink sink = {0};
    put_sections(&sink, parts, part_count);
    const uint64_t size = TKWI_HEADER_SIZE + sink.size + TKWI_CHECKSUM_SIZE;
    sink.write = write;
    sink.arg = arg;
    put_bytes(&sink, TKWI_MAGIC, TKWI_MAGIC_SIZE);
    put_number(&sink, TKWI_FORMAT_VERSION, 4);
    put_number(&sink, content, 4);
    put_number(&sink, size, 8);
    put_sections(&sink, parts, part_count);
    if (!sink.failed) {
        tkwi_checksum_add(&sink.checksum, sink.buffer, sink.waiting);
        tkwi_store_8(sink.buffer + sink.waiting, tkwi_checksum_end(&sink.checksum));
        sink.failed = !write(arg, sink.buffer, sink.waiting + TKWI_CHECKSUM_SIZE);
    }
    if (sink.failed) {
        tkwi_fail(job, TKW_INVALID, "The write callback answered false.");
    }
}
