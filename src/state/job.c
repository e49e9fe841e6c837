#include "state/job.h"

#include "platform/compiler.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* An array follows it. Four words keep that aligned for any type. */
struct tkwi_job_block {
    tkwi_job_block *next;
    tkwi_job_block *previous;
    size_t size;
    size_t padding;
};

void tkwi_fail(tkwi_job *job, tkw_status status, const char *format, ...) {
    if (job->status != TKW_OK && (job->status == TKW_BAD_DATA || status != TKW_BAD_DATA)) {
        return;
    }
    job->status = status;
    job->stopped |= status == TKW_BAD_DATA;
    if (job->problem != NULL) {
        va_list arguments;
        va_start(arguments, format);
        /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it is started just above. */
        (void)vsnprintf(job->problem->text, sizeof job->problem->text, format, arguments);
        va_end(arguments);
    }
}

bool tkwi_malformed(tkwi_job *job, const char *what) {
    /* Once memory has run out, sections read as empty, which breaks rules too. */
    if (!job->stopped) {
        tkwi_fail(job, TKW_BAD_DATA, "The data is malformed: %s.", what);
    }
    return false;
}

void *tkwi_job_take_raw(tkwi_job *job, uint64_t count, size_t size) {
    const uint64_t bytes = sizeof(tkwi_job_block) + count * size;
    tkwi_job_block *const block = job->stopped ? NULL : tkwi_allocate(&job->allocator, bytes);
    if (block == NULL) {
        tkwi_fail(job, TKW_FULL, "There is not enough memory.");
        job->stopped = true;
        return NULL;
    }
    *block = (tkwi_job_block){.next = job->blocks, .size = (size_t)bytes};
    if (block->next != NULL) {
        block->next->previous = block;
    }
    job->blocks = block;
    return block + 1;
}

void *tkwi_job_take(tkwi_job *job, uint64_t count, size_t size) {
    void *const array = tkwi_job_take_raw(job, count, size);
    return array != NULL ? memset(array, 0, (size_t)(count * size)) : NULL;
}

void tkwi_job_give(tkwi_job *job, void *array) {
    if (array == NULL) {
        return;
    }
    tkwi_job_block *const block = (tkwi_job_block *)array - 1;
    *(block->previous != NULL ? &block->previous->next : &job->blocks) = block->next;
    if (block->next != NULL) {
        block->next->previous = block->previous;
    }
    tkwi_deallocate(job->allocator, block, block->size);
}

void *tkwi_job_extend(tkwi_job *job, void *array, uint32_t count, size_t size) {
    const size_t room =
        array != NULL ? ((const tkwi_job_block *)array - 1)->size - sizeof(tkwi_job_block) : 0;
    if (((uint64_t)count + 1) * size <= room) {
        return array;
    }
    void *const larger = tkwi_job_take_raw(job, 2 * (uint64_t)count + 16, size);
    if (larger != NULL && array != NULL) {
        memcpy(larger, array, room);
        tkwi_job_give(job, array);
    }
    return larger;
}

tkw_status tkwi_job_end(tkwi_job *job) {
    while (job->blocks != NULL) {
        tkwi_job_block *const block = job->blocks;
        job->blocks = block->next;
        tkwi_deallocate(job->allocator, block, block->size);
    }
    return job->status;
}

tkwi_quoted tkwi_quote(const void *bytes, size_t size) {
    static const char digits[] = "0123456789abcdef";
    tkwi_quoted quoted = {{0}};
    char *next = quoted.text;
    for (size_t i = 0; i < size; i++) {
        const unsigned char byte = ((const unsigned char *)bytes)[i];
        if ((size_t)(next - quoted.text) > sizeof quoted.text - sizeof "\\x00...") {
            memcpy(next, "...", sizeof "...");
            break;
        }
        if (byte >= ' ' && byte != 0x7f) {
            memcpy(next++, &byte, 1);
        } else {
            *next++ = '\\';
            *next++ = 'x';
            *next++ = digits[byte / 16];
            *next++ = digits[byte % 16];
        }
    }
    return quoted;
}
