#include "common/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    FIRST_ROOM = 65536,
    MOST_TEMPORARY_NAMES = 1000,
    LONGEST_SUFFIX = 32
};

static bool is_of_kind(const struct stat *status, unsigned kind) {
    return ((unsigned)status->st_mode & S_IFMT) == kind;
}

#ifdef _WIN32

#include <io.h>
#include <windows.h>

static char *path_behind_links(const char *path) {
    return _strdup(path);
}

static FILE *create_new(const char *path, const struct stat *old) {
    (void)old;
    const int file = _open(path, _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY, _S_IREAD | _S_IWRITE);
    FILE *const stream = file >= 0 ? _fdopen(file, "wb") : NULL;
    if (file >= 0 && stream == NULL) {
        _close(file);
        remove(path);
    }
    return stream;
}

static bool flush_to_disk(FILE *stream) {
    return _commit(_fileno(stream)) == 0;
}

/* Here `rename` refuses a name that is taken. */
static bool rename_over(const char *from, const char *to) {
    if (!MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH)) {
        errno = EACCES; /* as when another program has the file open */
        return false;
    }
    return true;
}

void file_make_binary(FILE *stream) {
    (void)_setmode(_fileno(stream), _O_BINARY);
}

#else

#include <unistd.h>

static char *path_behind_links(const char *path) {
    char *const resolved = realpath(path, NULL);
    return resolved != NULL ? resolved : strdup(path);
}

/* It is never open to more people than the old file was. */
static FILE *create_new(const char *path, const struct stat *old) {
    const mode_t mode = old != NULL ? old->st_mode & 0777 : 0666;
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file >= 0 && old != NULL) {
        (void)fchmod(file, mode); /* gives back what the umask took */
    }
    FILE *const stream = file >= 0 ? fdopen(file, "wb") : NULL;
    if (file >= 0 && stream == NULL) {
        close(file);
        remove(path);
    }
    return stream;
}

static bool flush_to_disk(FILE *stream) {
    return fsync(fileno(stream)) == 0;
}

static bool rename_over(const char *from, const char *to) {
    return rename(from, to) == 0;
}

void file_make_binary(FILE *stream) {
    (void)stream;
}

#endif

static void *read_stream(FILE *stream, const char *start, size_t most, size_t *size) {
    char *bytes = NULL;
    size_t room = 0;
    *size = 0;
    while (*size == room && *size <= most) {
        room = room == 0 ? FIRST_ROOM : room * 2;
        char *const larger = room > *size ? realloc(bytes, room) : NULL;
        if (larger == NULL) {
            free(bytes);
            errno = ENOMEM;
            return NULL;
        }
        bytes = larger;
        *size += fread(bytes + *size, 1, room - *size, stream);
        if (*size == FIRST_ROOM && strncmp(bytes, start, strlen(start)) != 0) {
            break;
        }
    }
    if (ferror(stream) || *size > most) {
        const int cause = *size > most ? EFBIG : errno;
        free(bytes);
        errno = cause;
        return NULL;
    }
    return bytes;
}

void *file_read_expecting(const char *path, const char *start, size_t most, size_t *size) {
    struct stat status;
    if (stat(path, &status) == 0 && is_of_kind(&status, S_IFDIR)) {
        errno = EISDIR;
        return NULL;
    }
    FILE *const stream = fopen(path, "rb");
    if (stream == NULL) {
        return NULL;
    }
    void *const bytes = read_stream(stream, start, most, size);
    const int cause = errno;
    fclose(stream);
    errno = cause;
    return bytes;
}

void *file_read(const char *path, size_t most, size_t *size) {
    return file_read_expecting(path, "", most, size);
}

static void forget_paths(file_replacement *replacement) {
    const int cause = errno;
    free(replacement->path);
    free(replacement->temporary_path);
    *replacement = (file_replacement){0};
    errno = cause;
}

/* A name may be taken by another writer, or by one that crashed. */
static FILE *create_temporary(file_replacement *replacement, const struct stat *old) {
    const size_t room = strlen(replacement->path) + LONGEST_SUFFIX;
    replacement->temporary_path = malloc(room);
    for (int i = 0; replacement->temporary_path != NULL && i < MOST_TEMPORARY_NAMES; i++) {
        snprintf(replacement->temporary_path, room, "%s.%d.tmp", replacement->path, i);
        FILE *const stream = create_new(replacement->temporary_path, old);
        if (stream != NULL || errno != EEXIST) {
            return stream;
        }
    }
    return NULL;
}

bool file_replace_begin(file_replacement *replacement, const char *path) {
    *replacement = (file_replacement){0};
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (path[0] == '\0' || (exists && !is_of_kind(&old, S_IFREG))) {
        errno = !exists ? ENOENT : is_of_kind(&old, S_IFDIR) ? EISDIR : EINVAL;
        return false;
    }
    replacement->path = path_behind_links(path);
    if (replacement->path != NULL) {
        replacement->stream = create_temporary(replacement, exists ? &old : NULL);
    }
    if (replacement->stream == NULL) {
        forget_paths(replacement);
        return false;
    }
    return true;
}

void file_replace_abandon(file_replacement *replacement) {
    const int cause = errno;
    if (replacement->stream != NULL) {
        fclose(replacement->stream);
    }
    remove(replacement->temporary_path);
    errno = cause;
    forget_paths(replacement);
}

bool file_replace_commit(file_replacement *replacement) {
    FILE *const stream = replacement->stream;
    errno = EIO; /* for an earlier write's failure, whose own cause is lost */
    if (fflush(stream) != 0 || ferror(stream) || !flush_to_disk(stream)) {
        file_replace_abandon(replacement);
        return false;
    }
    replacement->stream = NULL;
    if (fclose(stream) != 0 || !rename_over(replacement->temporary_path, replacement->path)) {
        file_replace_abandon(replacement);
        return false;
    }
    forget_paths(replacement);
    return true;
}
