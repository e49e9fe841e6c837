/* Whole files for the tools, on every platform. Every failure sets errno. */
#ifndef TICKWHEEL_TOOLS_FILES_H
#define TICKWHEEL_TOOLS_FILES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* All the bytes of a file or pipe, for the caller to free, or NULL. EFBIG past `most` bytes. */
void *file_read(const char *path, size_t most, size_t *size);

/* The same, but it gives only the first bytes of a file that starts otherwise. So a video or an
 * endless device that was named by mistake is refused at once. */
void *file_read_expecting(const char *path, const char *start, size_t most, size_t *size);

/* A file that is being written beside the one it will replace. */
typedef struct {
    FILE *stream; /* binary */
    char *path;
    char *temporary_path;
} file_replacement;

/* `path` need not exist. If it does, it must be a regular file, or a link to one. */
bool file_replace_begin(file_replacement *replacement, const char *path);

/* Flushes the new file to the disk, and gives it the name in one step. So a reader, or a crash,
 * finds the old file or the new one, whole. After any failure, one of an earlier write to `stream`
 * included, the old file is as it was and the new one is gone. */
bool file_replace_commit(file_replacement *replacement);

/* Keeps the old file, and errno. */
void file_replace_abandon(file_replacement *replacement);

/* Stops Windows from converting the line ends on a standard stream. */
void file_make_binary(FILE *stream);

#endif
