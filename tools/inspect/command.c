/* The command line, and the way from the files to the output. */
#include "common/appendix.h"
#include "common/files.h"
#include "inspect.h"
#include "value.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

enum {
    DEFAULT_DIFFERENCES = 10
};

typedef struct {
    inspect_options options;
    inspect_input inputs[INSPECT_SIDES];
    int count;
    bool has_limit;
    bool wants_help;
    bool wants_version;
} request;

static void print_help(FILE *out) {
    fprintf(out,
            "Usage: " INSPECT_PROGRAM " [OPTION]... FILE [OTHER]\n"
            "Shows what is pending in a tickwheel save or export: counts by name, and a list.\n"
            "Given two files, shows the first differences in their state.\n"
            "\n"
            "  --json       write JSON\n"
            "  --counts     of one file, show only the counts\n"
            "  --name NAME  of one file, show only what has this name\n"
            "  --limit N    show at most N rows of each list (default: all),\n"
            "               or N differences (default %d)\n"
            "  --embedded   take the first save inside a file of the game's own\n"
            "  --help       show this help\n"
            "  --version    show the version\n"
            "\n"
            "Exit status: 0, 1 if two files differ, 2 for a bad file or option.\n",
            DEFAULT_DIFFERENCES);
}

/* One line. `given` is the user's text, or NULL. */
static bool complain(FILE *err, const char *before, const char *given, const char *after) {
    fprintf(err, INSPECT_PROGRAM ": %s", before);
    if (given != NULL) {
        inspect_output quoted = {.stream = err};
        inspect_print(&quoted, inspect_quoted(inspect_text(given)));
        inspect_flush(&quoted);
    }
    fprintf(err, "%s\n", after);
    return false;
}

static int refuse_file(FILE *err, const char *path, const char *why) {
    char after[sizeof(tkw_problem) + 2];
    snprintf(after, sizeof after, ": %s", why);
    complain(err, "", path, after);
    return INSPECT_TROUBLE;
}

/* ---- Options ---- */

/* Whether argv[*at] is `--name value` or `--name=value`. A missing value is NULL. */
static bool has_value(int argc, char *const *argv, int *at, const char *name, const char **value) {
    const char *const text = argv[*at];
    const size_t length = strlen(name);
    if (strncmp(text, name, length) != 0 || (text[length] != '\0' && text[length] != '=')) {
        return false;
    }
    *value = text[length] == '=' ? &text[length + 1] : *at + 1 < argc ? argv[++*at] : NULL;
    return true;
}

static bool read_limit(const char *value, request *out, FILE *err) {
    /* strtoull alone would take a sign or leading space. */
    if (value != NULL && isdigit((unsigned char)value[0])) {
        char *end = NULL;
        errno = 0;
        out->options.limit = strtoull(value, &end, 10);
        out->has_limit = true;
        if (errno == 0 && *end == '\0') {
            return true;
        }
    }
    return complain(
        err, value != NULL ? "--limit needs a whole number, not " : "--limit needs a whole number",
        value, "");
}

static bool read_option(int argc, char *const *argv, int *at, request *out, FILE *err) {
    const struct {
        const char *name;
        bool *flag;
    } flags[] = {{"--json", &out->options.as_json},
                 {"--counts", &out->options.only_counts},
                 {"--embedded", &out->options.is_embedded},
                 {"--help", &out->wants_help},
                 {"-h", &out->wants_help},
                 {"--version", &out->wants_version}};
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++) {
        if (strcmp(argv[*at], flags[i].name) == 0) {
            *flags[i].flag = true;
            return true;
        }
    }
    const char *value = NULL;
    if (has_value(argc, argv, at, "--limit", &value)) {
        return read_limit(value, out, err);
    }
    if (has_value(argc, argv, at, "--name", &out->options.name)) {
        return out->options.name != NULL || complain(err, "--name needs a name", NULL, "");
    }
    return complain(err, "unknown option ", argv[*at], " (try --help)");
}

static bool read_request(int argc, char *const *argv, request *out, FILE *err) {
    bool options_ended = false;
    for (int at = 1; at < argc; at++) {
        if (options_ended || argv[at][0] != '-') {
            if (out->count == INSPECT_SIDES) {
                return complain(err, "", argv[at], " is a third file: give one or two");
            }
            out->inputs[out->count++].path = argv[at];
        } else if (strcmp(argv[at], "--") == 0) {
            options_ended = true;
        } else if (!read_option(argc, argv, &at, out, err)) {
            return false;
        } else if (out->wants_help || out->wants_version) {
            return true;
        }
    }
    if (out->count == 0) {
        return complain(err, "give one file to show, or two to compare (try --help)", NULL, "");
    }
    if (out->count == INSPECT_SIDES && (out->options.only_counts || out->options.name != NULL)) {
        return complain(err, out->options.only_counts ? "--counts" : "--name", NULL,
                        " is for one file, not two");
    }
    if (!out->has_limit) {
        out->options.limit = out->count == INSPECT_SIDES ? DEFAULT_DIFFERENCES : UINT64_MAX;
    }
    return true;
}

/* ---- Files ---- */

static bool open_all(inspect_model *model, inspect_input *inputs, bool is_embedded, int *side) {
    for (*side = 0; *side < model->sides; ++*side) {
        if (!inspect_input_open(model->job, &inputs[*side], is_embedded)) {
            return false;
        }
    }
    return inspect_model_build(model, side);
}

int inspect_files(const inspect_options *options, inspect_input *inputs, int count, FILE *out,
                  FILE *err) {
    tkw_problem problem = {0};
    tkwi_job job = {.problem = &problem};
    inspect_model model = {.job = &job, .inputs = inputs, .sides = count};
    int status = INSPECT_SAME;
    int side = 0;
    if (!open_all(&model, inputs, options->is_embedded, &side)) {
        status = refuse_file(err, inputs[side].path, problem.text);
    } else {
        inspect_output output = {.stream = out};
        inspect_model_label(&model);
        if (count == INSPECT_SIDES) {
            status = inspect_diff(&model, options, &output);
        } else {
            inspect_show(&model, options, &output);
        }
        inspect_flush(&output);
    }
    (void)tkwi_job_end(&job);
    return status;
}

static int read_and_inspect(request *wanted, FILE *out, FILE *err) {
    void *bytes[INSPECT_SIDES] = {NULL, NULL};
    int status = INSPECT_SAME;
    for (int side = 0; side < wanted->count && status == INSPECT_SAME; side++) {
        inspect_input *const input = &wanted->inputs[side];
        const char *const start = wanted->options.is_embedded ? "" : APPENDIX_FILE_START;
        bytes[side] = file_read_expecting(input->path, start, APPENDIX_LARGEST_FILE, &input->size);
        input->bytes = bytes[side];
        if (bytes[side] == NULL) {
            status = refuse_file(err, input->path, strerror(errno));
        }
    }
    if (status == INSPECT_SAME) {
        status = inspect_files(&wanted->options, wanted->inputs, wanted->count, out, err);
    }
    free(bytes[INSPECT_LEFT]);
    free(bytes[INSPECT_RIGHT]);
    return status;
}

int inspect_command(int argc, char *const *argv, FILE *out, FILE *err) {
    request wanted = {0};
    int status = INSPECT_SAME;
    if (!read_request(argc, argv, &wanted, err)) {
        return INSPECT_TROUBLE;
    }
    if (wanted.wants_help) {
        print_help(out);
    } else if (wanted.wants_version) {
        fprintf(out, INSPECT_PROGRAM " %s\n", tkw_version());
    } else {
        status = read_and_inspect(&wanted, out, err);
    }
    if (fflush(out) != 0 || ferror(out)) {
        complain(err, "cannot write the output: ", NULL, strerror(errno));
        return INSPECT_TROUBLE;
    }
    return status;
}
