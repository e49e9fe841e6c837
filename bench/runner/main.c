/* tickwheel-bench: runs the jobs, and checks that all contenders did the same work. */
#include "runner/google.h"
#include "runner/plan.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_PRINTED = 3 /* figures on a line */
};

typedef struct {
    bool quiet;
    size_t failures;
    const bench_job *first; /* of the row and size in progress */
    uint64_t first_checksum;
} referee;

static void compare_checksums(referee *self, const bench_job *job, bench_result *result) {
    if (self->first == NULL || self->first->row != job->row || self->first->timers != job->timers) {
        self->first = job;
        self->first_checksum = result->checksum;
    } else if (result->checksum != self->first_checksum) {
        result->failure = "did other work than the first contender: the checksums differ";
    }
}

static void run_job(void *arg, const bench_job *job, bench_result *result) {
    referee *const self = arg;
    job->row->run(job, result);
    if (result->failure == NULL) {
        compare_checksums(self, job, result);
    }
    if (result->failure != NULL) {
        self->failures++;
        fprintf(stderr, "tickwheel-bench: %s, %" PRIu32 " timers: %s %s\n", job->row->name,
                job->timers, job->contender->name, result->failure);
    } else if (!self->quiet) {
        printf("%-13s %9" PRIu32 "  %-12s %016" PRIx64, job->row->name, job->timers,
               job->contender->name, result->checksum);
        for (uint32_t i = 0; i < result->figure_count && i < MOST_PRINTED; i++) {
            printf(" %10.1f %s", result->figures[i].value, result->figures[i].name);
        }
        puts("");
        (void)fflush(stdout);
    }
}

static void *do_nothing(void *arg) {
    return arg;
}

/* glibc's mutex uses no atomic instruction until a program's first thread, which would make
 * the mutex wheel's figures depend on the rows that ran before. */
static void become_multithreaded(void) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, do_nothing, NULL) == 0) {
        (void)pthread_join(thread, NULL);
    }
}

int main(int argument_count, char **arguments) {
    bench_options options;
    bench_parse_options(argument_count, arguments, &options);
    const size_t count = bench_plan(&options, NULL);
    if (count == 0) {
        fputs("tickwheel-bench: none of these contenders runs these rows at these sizes\n", stderr);
        return BENCH_USAGE_ERROR;
    }
    bench_job *const jobs = calloc(count, sizeof *jobs);
    if (jobs == NULL) {
        perror("tickwheel-bench");
        return EXIT_FAILURE;
    }
    (void)bench_plan(&options, jobs);

    become_multithreaded();
    referee judge = {.quiet = options.quiet};
    bench_google_run(jobs, count, run_job, &judge, options.json_path);
    free(jobs);
    if (judge.failures != 0) {
        fprintf(stderr, "tickwheel-bench: %zu of %zu jobs failed\n", judge.failures, count);
        return EXIT_FAILURE;
    }
    printf("%zu jobs ran, and the checksums of each row agree.\n", count);
    return EXIT_SUCCESS;
}
