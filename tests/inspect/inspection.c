#include "inspect/inspection.h"

#include "inspect/json.h"

#include <stdlib.h>

/* A file, and not a stream in memory, which Windows lacks. */
typedef struct {
    FILE *stream;
    char *text;
} capture;

static capture out;
static capture err;

static FILE *begin_capture(capture *self) {
    if (self->stream == NULL) {
        self->stream = tmpfile();
        assert_non_null(self->stream);
    }
    assert_int_equal(fseek(self->stream, 0, SEEK_SET), 0);
    return self->stream;
}

static const char *end_capture(capture *self) {
    const size_t size = (size_t)ftell(self->stream);
    free(self->text);
    self->text = harness_calloc(size + 1, 1);
    assert_int_equal(fread(self->text, 1, size, begin_capture(self)), size);
    for (size_t i = 0; i < size; i++) {
        const unsigned char byte = (unsigned char)self->text[i];
        assert_true(byte == '\n' || (byte >= ' ' && byte != 0x7f));
    }
    return self->text;
}

static inspection finish(int status, bool is_json) {
    const inspection result = {status, end_capture(&out), end_capture(&err)};
    assert_in_range(status, INSPECT_SAME, INSPECT_TROUBLE);
    if (status == INSPECT_TROUBLE) {
        assert_string_equal(result.out, "");
        assert_int_equal(strcspn(result.err, "\n") + 1, strlen(result.err));
    } else {
        assert_string_equal(result.err, "");
        assert_no_fault(!is_json || json_is_valid(result.out) ? NULL : result.out);
    }
    return result;
}

static inspection run(inspect_input *inputs, int count, inspect_options options) {
    options.limit = options.limit != 0 ? options.limit : UINT64_MAX;
    return finish(inspect_files(&options, inputs, count, begin_capture(&out), begin_capture(&err)),
                  options.as_json);
}

inspection inspection_of_one(saved file, inspect_options options) {
    return run(&(inspect_input){.path = "left", .bytes = file.bytes, .size = file.size}, 1,
               options);
}

inspection inspection_of_two(saved left, saved right, inspect_options options) {
    inspect_input inputs[] = {{.path = "left", .bytes = left.bytes, .size = left.size},
                              {.path = "right", .bytes = right.bytes, .size = right.size}};
    return run(inputs, 2, options);
}

inspection inspection_of_command(const char *arguments) {
    char words[512];
    char *argv[16] = {INSPECT_PROGRAM};
    int argc = 1;
    snprintf(words, sizeof words, "%s", arguments);
    for (char *next = words; *next != '\0';) {
        argv[argc++] = next;
        next += strcspn(next, " ");
        if (*next != '\0') {
            *next++ = '\0';
        }
    }
    return finish(inspect_command(argc, argv, begin_capture(&out), begin_capture(&err)),
                  strstr(arguments, "--json") != NULL);
}

const char *inspection_differences(saved left, saved right) {
    assert_int_equal(COMPARE(left, right, .as_json = true).status, INSPECT_DIFFERENT);
    const inspection result = COMPARE(left, right, 0);
    assert_int_equal(result.status, INSPECT_DIFFERENT);
    return strchr(strchr(result.out, '\n') + 1, '\n') + 1;
}

void inspection_assert_has(const char *text, const char *part) {
    char *const squeezed = harness_calloc(strlen(text) + 1, 1);
    size_t length = 0;
    for (const char *next = text; *next != '\0'; next++) {
        if (next[0] != ' ' || next[1] != ' ') {
            squeezed[length++] = *next;
        }
    }
    const bool has = strstr(squeezed, part) != NULL;
    free(squeezed);
    if (!has) {
        fail_msg("\"%s\" is not in:\n%s", part, text);
    }
}

tkw_ticks inspection_call(void *arg, const tkw_call *call) {
    (void)arg;
    (void)call;
    return TKW_CONTINUE;
}

tkw_names *inspection_names(const char *name) {
    tkw_names *const names = tkw_names_create();
    assert_ok(tkw_names_add(
        names, &(tkw_name_spec){.name = name, .fn = inspection_call, .arg_is_number = true}));
    return names;
}
