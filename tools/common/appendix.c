#include "common/appendix.h"

#include <string.h>

#define FNV_BASIS UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)

enum {
    SAVE_SIZE_AT = 16, /* see docs/format.md */
    SAVE_HEADER_SIZE = 24,
    MAGIC_SIZE = 8,
    NUMBER_SIZE = 8,
    FRAME_SIZE = MAGIC_SIZE + 2 * NUMBER_SIZE
};

void appendix_put(unsigned char **at, uint64_t number, size_t width) {
    for (size_t i = 0; i < width; i++) {
        *(*at)++ = (unsigned char)(number >> 8 * i);
    }
}

uint64_t appendix_get(const unsigned char **at, size_t width) {
    uint64_t number = 0;
    for (size_t i = 0; i < width; i++) {
        number |= (uint64_t)(*at)[i] << 8 * i;
    }
    *at += width;
    return number;
}

static uint64_t number_at(const unsigned char *at) {
    return appendix_get(&at, NUMBER_SIZE);
}

static uint64_t add_to_checksum(uint64_t checksum, const unsigned char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        checksum = (checksum ^ bytes[i]) * FNV_PRIME;
    }
    return checksum;
}

appendix_writer appendix_writer_for(FILE *stream) {
    return (appendix_writer){.stream = stream, .checksum = FNV_BASIS};
}

bool appendix_write(void *writer, const void *bytes, size_t size) {
    appendix_writer *const self = writer;
    self->checksum = add_to_checksum(self->checksum, bytes, size);
    return fwrite(bytes, 1, size, self->stream) == size;
}

static bool write_number(appendix_writer *writer, uint64_t number) {
    unsigned char bytes[NUMBER_SIZE];
    unsigned char *at = bytes;
    appendix_put(&at, number, sizeof bytes);
    return appendix_write(writer, bytes, sizeof bytes);
}

bool appendix_begin(appendix_writer *writer, uint64_t data_size) {
    return appendix_write(writer, APPENDIX_MAGIC, MAGIC_SIZE) && write_number(writer, data_size);
}

bool appendix_end(appendix_writer *writer) {
    return write_number(writer, writer->checksum);
}

const char *appendix_split(const unsigned char *file, size_t size, appendix_parts *parts) {
    *parts = (appendix_parts){.save_size = size};
    const uint64_t save_size = size >= SAVE_HEADER_SIZE ? number_at(file + SAVE_SIZE_AT) : size;
    if (save_size < SAVE_HEADER_SIZE || save_size >= size) {
        return NULL;
    }
    const unsigned char *const appendix = file + save_size;
    const size_t rest = size - (size_t)save_size;
    if (memcmp(appendix, APPENDIX_MAGIC, rest < MAGIC_SIZE ? rest : MAGIC_SIZE) != 0) {
        return NULL;
    }
    if (rest < FRAME_SIZE || number_at(appendix + MAGIC_SIZE) > rest - FRAME_SIZE) {
        return "The file is cut short, in the game's data after the save.";
    }
    if (number_at(appendix + MAGIC_SIZE) < rest - FRAME_SIZE) {
        return "The file was altered: it goes on after the game's data.";
    }
    const size_t covered = size - NUMBER_SIZE;
    if (add_to_checksum(FNV_BASIS, file, covered) != number_at(file + covered)) {
        return "The file was altered: its checksum does not match.";
    }
    *parts = (appendix_parts){.save_size = (size_t)save_size,
                              .data = appendix + MAGIC_SIZE + NUMBER_SIZE,
                              .data_size = rest - FRAME_SIZE};
    return NULL;
}
