#include "runner/options.h"

#include "contenders/contenders.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_TIMERS = 100000000,
    MOST_RUNS = 1000
};

static const char separators[] = ", ";

static const bench_contender *const built_in[] = {
    &bench_tickwheel, &bench_batched,          &bench_wheel,       &bench_locked_wheel, &bench_heap,
#ifdef BENCH_HAS_libev
    &bench_libev,
#endif
#ifdef BENCH_HAS_libuv
    &bench_libuv,
#endif
#ifdef BENCH_HAS_libevent
    &bench_libevent,
#endif
    &bench_countdown, &bench_vector_countdown, &bench_sorted_list,
};

static _Noreturn void refuse(const char *option, const char *value, const char *reason) {
    fprintf(stderr, "tickwheel-bench: %s '%s': %s\n", option, value, reason);
    exit(BENCH_USAGE_ERROR);
}

static _Noreturn void help(const bench_options *options) {
    puts("usage: tickwheel-bench [OPTION]...\n"
         "  --rows LIST        only these rows; 'plain' means every plain-N, and so on\n"
         "  --contenders LIST  only these contenders\n"
         "  --sizes LIST       these numbers of timers, such as 1000,50k,1M\n"
         "  --runs N           runs of each (default 1 to 5, by how long they take)\n"
         "  --extra FILE.so    add a contender from outside the tree (see bench/contender.h)\n"
         "  --json FILE        write the results, for tools/bench_report\n"
         "  --tiny             everything once at a tiny size, for the checksums\n"
         "  --quiet            print only failures\n"
         "It exits with 1 if a job fails or two contenders' checksums differ.\n\nrows:");
    for (size_t i = 0; i < bench_row_count; i++) {
        printf("  %-18s %s\n", bench_rows[i].name, bench_rows[i].summary);
    }
    printf("\ncontenders:\n ");
    for (size_t i = 0; i < options->contender_count; i++) {
        printf(" %s", options->contenders[i]->name);
    }
    puts("");
    exit(EXIT_SUCCESS);
}

static uint32_t number(const char *option, const char *text, uint32_t least, uint32_t most) {
    char *end = NULL;
    const unsigned long long digits = strtoull(text, &end, 10);
    const uint32_t unit = *end == 'k' ? 1000 : *end == 'M' ? 1000000 : 1;
    if (!isdigit((unsigned char)text[0]) || end[unit != 1] != '\0' || digits > most / unit ||
        digits * unit < least) {
        char reason[64];
        snprintf(reason, sizeof reason, "not a number from %u to %u", least, most);
        refuse(option, text, reason);
    }
    return (uint32_t)(digits * unit);
}

static const bench_contender *find_contender(const bench_options *options, const char *name) {
    for (size_t i = 0; i < options->contender_count; i++) {
        if (strcmp(options->contenders[i]->name, name) == 0) {
            return options->contenders[i];
        }
    }
    return NULL;
}

static bool is_whole(const bench_life_engine *life) {
    return life->create != NULL && life->destroy != NULL && life->act != NULL &&
           life->tick != NULL && life->checksum != NULL;
}

static void load_extra(bench_options *options, const char *path) {
    /* Given a bare name, dlopen would search the system's directories. */
    char *const full_path = realpath(path, NULL);
    if (full_path == NULL) {
        refuse("--extra", path, strerror(errno));
    }
    void *const library = dlopen(full_path, RTLD_NOW);
    free(full_path);
    const bench_contender *const extra = library != NULL ? dlsym(library, "bench_extra") : NULL;
    if (extra == NULL) {
        refuse("--extra", path, dlerror());
    }
    if (extra->create == NULL || extra->destroy == NULL || extra->set == NULL ||
        extra->reset == NULL || extra->cancel == NULL || extra->tick == NULL ||
        (extra->open_scope != NULL &&
         (extra->set_in_scope == NULL || extra->close_scope == NULL)) ||
        (extra->life != NULL && !is_whole(extra->life))) {
        refuse("--extra", path, "it lacks a function that bench/contender.h requires");
    }
    if (extra->name == NULL || extra->name[0] == '\0' || strpbrk(extra->name, "/, ") != NULL ||
        find_contender(options, extra->name) != NULL || extra->role == BENCH_OURS) {
        refuse("--extra", path, "it needs a one-word name of its own, and a rival or naive role");
    }
    if (options->contender_count == BENCH_MOST_CONTENDERS) {
        refuse("--extra", path, "too many contenders");
    }
    options->contenders[options->contender_count++] = extra;
}

static void choose_contenders(bench_options *options, char *list) {
    const bench_options all = *options;
    options->contender_count = 0;
    for (char *name = NULL; (name = strtok_r(list, separators, &list)) != NULL;) {
        const bench_contender *const chosen = find_contender(&all, name);
        if (chosen == NULL) {
            refuse("--contenders", name, "no such contender in this build (see --help)");
        }
        if (find_contender(options, name) == NULL) {
            options->contenders[options->contender_count++] = chosen;
        }
    }
}

static bool names_row(const char *name, const bench_row *row) {
    const size_t length = strlen(name);
    return strncmp(row->name, name, length) == 0 &&
           (row->name[length] == '\0' || (row->producers != 0 && row->name[length] == '-'));
}

/* A null list means every row. */
static void choose_rows(bench_options *options, char *list) {
    bool chosen[BENCH_MOST_ROWS] = {false};
    const bool all = list == NULL;
    for (char *name = NULL; !all && (name = strtok_r(list, separators, &list)) != NULL;) {
        bool known = false;
        for (size_t i = 0; i < bench_row_count; i++) {
            if (names_row(name, &bench_rows[i])) {
                known = chosen[i] = true;
            }
        }
        if (!known) {
            refuse("--rows", name, "no such row (see --help)");
        }
    }
    for (size_t i = 0; i < bench_row_count; i++) {
        if (all || chosen[i]) {
            options->rows[options->row_count++] = &bench_rows[i];
        }
    }
}

static void choose_sizes(bench_options *options, char *list) {
    options->size_count = 0;
    for (char *size = NULL; (size = strtok_r(list, separators, &list)) != NULL;) {
        if (options->size_count == BENCH_MOST_SIZES) {
            refuse("--sizes", size, "too many sizes");
        }
        options->sizes[options->size_count++] = number("--sizes", size, 0, MOST_TIMERS);
    }
}

/* Found out now, not after the run. Appending leaves earlier results as they are. */
static void check_writable(const char *path) {
    FILE *const file = fopen(path, "a");
    if (file == NULL) {
        refuse("--json", path, strerror(errno));
    }
    (void)fclose(file);
}

void bench_parse_options(int count, char **arguments, bench_options *options) {
    static const struct option known[] = {
        {"rows", required_argument, NULL, 'r'},  {"contenders", required_argument, NULL, 'c'},
        {"sizes", required_argument, NULL, 's'}, {"runs", required_argument, NULL, 'n'},
        {"extra", required_argument, NULL, 'e'}, {"json", required_argument, NULL, 'j'},
        {"tiny", no_argument, NULL, 't'},        {"quiet", no_argument, NULL, 'q'},
        {"help", no_argument, NULL, 'h'},        {NULL, 0, NULL, 0},
    };
    *options = (bench_options){.contender_count = sizeof built_in / sizeof(bench_contender *)};
    memcpy(options->contenders, built_in, sizeof built_in);
    for (size_t i = 0; i < bench_variant_count; i++) {
        options->contenders[options->contender_count++] = &bench_variants[i];
    }
    char *rows = NULL;
    char *contenders = NULL;
    for (int option = 0; (option = getopt_long(count, arguments, "", known, NULL)) != -1;) {
        switch (option) {
        case 'r':
            rows = optarg;
            break;
        case 'c':
            contenders = optarg;
            break;
        case 's':
            choose_sizes(options, optarg);
            break;
        case 'n':
            options->runs = number("--runs", optarg, 1, MOST_RUNS);
            break;
        case 'e':
            load_extra(options, optarg);
            break;
        case 'j':
            check_writable(optarg);
            options->json_path = optarg;
            break;
        case 't':
            options->tiny = true;
            break;
        case 'q':
            options->quiet = true;
            break;
        case 'h':
            help(options);
        default: /* getopt_long has named it */
            exit(BENCH_USAGE_ERROR);
        }
    }
    if (optind < count) {
        refuse("argument", arguments[optind], "not an option (see --help)");
    }
    choose_rows(options, rows);
    if (contenders != NULL) {
        choose_contenders(options, contenders);
    }
}
