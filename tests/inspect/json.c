#include "inspect/json.h"

#include <string.h>

/* Each of these moves `*at` past what it accepts. */

static bool skip(const char **at, const char *word) {
    const bool is_there = strncmp(*at, word, strlen(word)) == 0;
    *at += is_there ? strlen(word) : 0;
    return is_there;
}

static bool skip_any(const char **at, const char *set) {
    const size_t length = strspn(*at, set);
    *at += length;
    return length != 0;
}

static bool skip_mark(const char **at, const char *mark) {
    (void)skip_any(at, " \n");
    return skip(at, mark);
}

static bool skip_number(const char **at) {
    static const char digits[] = "0123456789";
    (void)skip(at, "-");
    if (!(skip(at, "0") || skip_any(at, digits)) || (skip(at, ".") && !skip_any(at, digits))) {
        return false;
    }
    if (!skip(at, "e")) {
        return true;
    }
    (void)(skip(at, "+") || skip(at, "-"));
    return skip_any(at, digits);
}

static bool skip_string(const char **at) {
    if (!skip_mark(at, "\"")) {
        return false;
    }
    while (!skip(at, "\"")) {
        if (skip(at, "\\u")) {
            if (strspn(*at, "0123456789abcdef") < 4) {
                return false;
            }
        } else if (!skip(at, "\\\"") && !skip(at, "\\\\")) {
            const unsigned char byte = (unsigned char)*(*at)++;
            if (byte < ' ' || byte > '~' || byte == '\\') {
                return false;
            }
        }
    }
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): the inspector's output is five levels deep */
static bool skip_value(const char **at) {
    const bool is_object = skip_mark(at, "{");
    if (!is_object && !skip(at, "[")) {
        return **at == '"' ? skip_string(at) : skip(at, "null") || skip_number(at);
    }
    const char *const end = is_object ? "}" : "]";
    if (skip_mark(at, end)) {
        return true;
    }
    do {
        if ((is_object && !(skip_string(at) && skip_mark(at, ":"))) || !skip_value(at)) {
            return false;
        }
    } while (skip_mark(at, ","));
    return skip_mark(at, end);
}

bool json_is_valid(const char *text) {
    return skip_value(&text) && strcmp(text, "\n") == 0;
}
