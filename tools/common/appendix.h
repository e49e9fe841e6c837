/* A file that holds a save and then a program's own data, as the zone's does:
 *
 *     the save | APPENDIX_MAGIC | the data's size | the data | a checksum of all before it
 *
 * Numbers are 8 bytes, the lowest first. The checksum is 64-bit FNV-1a. */
#ifndef TICKWHEEL_TOOLS_APPENDIX_H
#define TICKWHEEL_TOOLS_APPENDIX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define APPENDIX_MAGIC "\x89TKWDATA"

/* How a save starts, even one whose line ends were converted, and the most that a tool reads. */
#define APPENDIX_FILE_START "\x89TKW"
#define APPENDIX_LARGEST_FILE ((size_t)(SIZE_MAX > UINT32_MAX ? UINT64_C(1) << 33 : 1u << 30))

typedef struct {
    FILE *stream;
    uint64_t checksum;
} appendix_writer;

appendix_writer appendix_writer_for(FILE *stream);

/* A tkw_write_fn, given the writer. It takes the save, and after appendix_begin the data. */
bool appendix_write(void *writer, const void *bytes, size_t size);
bool appendix_begin(appendix_writer *writer, uint64_t data_size);
bool appendix_end(appendix_writer *writer);

typedef struct {
    size_t save_size;
    const unsigned char *data; /* NULL if there is no appendix */
    size_t data_size;
} appendix_parts;

/* Gives NULL, or what is wrong with the appendix. A file that has none counts as all save, so that
 * the library's reader judges it. */
const char *appendix_split(const unsigned char *file, size_t size, appendix_parts *parts);

/* These move `*at` past the number. */
void appendix_put(unsigned char **at, uint64_t number, size_t width);
uint64_t appendix_get(const unsigned char **at, size_t width);

#endif
