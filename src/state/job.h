/* One hash, save or load in progress: its first fault, and the memory that it frees at its end. */
#ifndef TICKWHEEL_STATE_JOB_H
#define TICKWHEEL_STATE_JOB_H

#include "base/allocator.h"

#include <tickwheel/state.h>

typedef struct tkwi_job_block tkwi_job_block;

typedef struct {
    tkw_status status;
    bool stopped; /* by bad data or for lack of memory; after other faults a load checks on */
    tkw_problem *problem;
    const tkw_names *names;
    void *user;
    tkwi_allocator allocator;
    tkwi_job_block *blocks;
} tkwi_job;

/* Notes a fault, with a sentence as printf makes it. The first stands, unless TKW_BAD_DATA follows
 * another kind. */
void tkwi_fail(tkwi_job *job, tkw_status status, const char *format, ...);

/* TKW_BAD_DATA for content that breaks a rule, as "a step has no parent". Gives false. */
bool tkwi_malformed(tkwi_job *job, const char *what);

/* A zeroed array. NULL, and the job has stopped, if there is no memory. */
void *tkwi_job_take(tkwi_job *job, uint64_t count, size_t size);

/* The same, but not zeroed. */
void *tkwi_job_take_raw(tkwi_job *job, uint64_t count, size_t size);

/* Frees one early. NULL is ignored. */
void tkwi_job_give(tkwi_job *job, void *array);

/* Makes room for element `count` of an array that started as NULL, and has only grown by this. It
 * gives the array, which may have moved, or NULL as tkwi_job_take does. */
void *tkwi_job_extend(tkwi_job *job, void *array, uint32_t count, size_t size);

/* Frees all, and gives the status. */
tkw_status tkwi_job_end(tkwi_job *job);

/* A name as text for a sentence: shortened, and with odd bytes escaped. */
typedef struct {
    char text[128];
} tkwi_quoted;

tkwi_quoted tkwi_quote(const void *bytes, size_t size);

#endif
