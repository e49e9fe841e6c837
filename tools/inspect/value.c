#include "value.h"

#include <inttypes.h>
#include <stdlib.h>

#define NOT_UTF8 UINT32_MAX
#define MOST_EXACT_IN_JSON ((UINT64_C(1) << 53) - 1)

inspect_value inspect_name(const inspect_model *model, int side, uint64_t number) {
    const tkwi_file *const file = &model->inputs[side].file;
    return number == 0                 ? (inspect_value){0}
           : number > file->name_count ? inspect_number(number)
                                       : inspect_quoted(tkwi_file_name(file, number));
}

static inspect_value word_or_number(const char *const *words, uint64_t number) {
    for (size_t i = 0; words != NULL && words[i] != NULL; i++) {
        if (i == number) {
            return inspect_word(words[i]);
        }
    }
    return inspect_number(number);
}

inspect_value inspect_value_of(const inspect_model *model, const inspect_field *field, int side,
                               uint32_t row) {
    const uint64_t cell = inspect_cell(field, side, row);
    if (field->is_link) {
        return (inspect_value){.kind = cell != 0 ? INSPECT_ROW : INSPECT_NONE, .number = cell};
    }
    if (field->denominator != NULL && inspect_cell(field->denominator, side, row) == 0) {
        return inspect_number(1);
    }
    if (field->is_plus_one) {
        return cell != 0 ? inspect_number(cell - 1) : (inspect_value){0};
    }
    switch (field->type) {
    case TKWI_FIELD_NAME:
        return inspect_name(model, side, cell);
    case TKWI_FIELD_ID:
        return (inspect_value){.kind = INSPECT_ID, .number = cell};
    case TKWI_FIELD_SIGNED:
        return (inspect_value){.kind = INSPECT_SIGNED, .number = cell};
    case TKWI_FIELD_DOUBLE:
        return (inspect_value){.kind = INSPECT_DOUBLE, .number = cell};
    case TKWI_FIELD_FLOAT:
        return (inspect_value){.kind = INSPECT_FLOAT, .number = cell};
    case TKWI_FIELD_BYTES: {
        const tkwi_text bytes =
            cell != 0 ? tkwi_cell_bytes(&field->columns[side], field->tails[side], row)
                      : (tkwi_text){0};
        return (inspect_value){.kind = bytes.size != 0 ? INSPECT_BYTES : INSPECT_NONE,
                               .text = bytes};
    }
    default:
        return word_or_number(field->words, cell);
    }
}

bool inspect_values_match(inspect_value a, inspect_value b) {
    return a.kind == b.kind && a.number == b.number && inspect_compare_texts(a.text, b.text) == 0;
}

/* ---- Numbers ---- */

static uint64_t exponent_bits(inspect_value real) {
    return real.kind == INSPECT_FLOAT ? UINT64_C(0xff) << 23 : UINT64_C(0x7ff) << 52;
}

static bool is_finite(inspect_value real) {
    return (real.number & exponent_bits(real)) != exponent_bits(real);
}

/* Enough digits to give the same bits, so that two that differ never look alike. */
static size_t put_real(inspect_output *out, inspect_value value) {
    const bool is_float = value.kind == INSPECT_FLOAT;
    const uint64_t sign = is_float ? UINT64_C(1) << 31 : UINT64_C(1) << 63;
    char text[40];
    if (value.number == 0) {
        return inspect_put(out, "0");
    }
    if ((value.number & ~sign) == exponent_bits(value)) {
        return inspect_put(out, (value.number & sign) != 0 ? "-inf" : "inf");
    }
    if (!is_finite(value)) {
        snprintf(text, sizeof text, "nan(0x%" PRIx64 ")", value.number);
        return inspect_put(out, text);
    }
    const double real = is_float ? tkwi_to_float(value.number) : tkwi_to_double(value.number);
    for (int precision = is_float ? 6 : 15; precision <= 17; precision++) {
        snprintf(text, sizeof text, "%.*g", precision, real);
        if (value.number == (is_float ? tkwi_from_float(strtof(text, NULL))
                                      : tkwi_from_double(strtod(text, NULL)))) {
            break;
        }
    }
    return inspect_put(out, text);
}

static size_t put_number(inspect_output *out, inspect_value value) {
    if (value.kind == INSPECT_DOUBLE || value.kind == INSPECT_FLOAT) {
        return put_real(out, value);
    }
    if (value.kind != INSPECT_SIGNED) {
        return inspect_put_number(out, value.number);
    }
    const size_t sign = inspect_put(out, (value.number & 1) != 0 ? "-" : "");
    return sign + inspect_put_number(out, (value.number >> 1) + (value.number & 1));
}

/* Many readers of JSON hold every number in a double. An id is a string whatever its size. */
static bool is_json_number(inspect_value value) {
    switch (value.kind) {
    case INSPECT_NUMBER:
    case INSPECT_ROW:
        return value.number <= MOST_EXACT_IN_JSON;
    case INSPECT_SIGNED:
        return value.number <= 2 * MOST_EXACT_IN_JSON;
    case INSPECT_DOUBLE:
    case INSPECT_FLOAT:
        return is_finite(value);
    default:
        return false;
    }
}

/* ---- Characters ---- */

/* Moves `*at` past one character; or past one byte, and gives NOT_UTF8. */
static uint32_t next_character(tkwi_text text, size_t *at) {
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    const uint32_t first = text.bytes[(*at)++];
    if (first < 0x80) {
        return first;
    }
    const size_t more = first >= 0xf0 ? 3 : first >= 0xe0 ? 2 : 1;
    if (first < 0xc0 || first >= 0xf8 || more > text.size - *at) {
        return NOT_UTF8;
    }
    uint32_t character = first & (0x3fu >> more);
    for (size_t i = 0; i < more; i++) {
        if ((text.bytes[*at + i] & 0xc0) != 0x80) {
            return NOT_UTF8;
        }
        character = character << 6 | (text.bytes[*at + i] & 0x3fu);
    }
    if (character < least[more] || character > 0x10ffff || character >> 11 == 0xd800 >> 11) {
        return NOT_UTF8;
    }
    *at += more;
    return character;
}

/* Controls, and the characters that have no shape or turn the direction of the line. */
static bool is_unsafe(uint32_t character) {
    static const uint32_t ranges[][2] = {{0, 0x1f},        {0x7f, 0xa0},       {0xad, 0xad},
                                         {0x61c, 0x61c},   {0x180e, 0x180e},   {0x2000, 0x200f},
                                         {0x2028, 0x202f}, {0x205f, 0x206f},   {0xfeff, 0xfeff},
                                         {0xfff0, 0xffff}, {0xe0000, NOT_UTF8}};
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++) {
        if (character >= ranges[i][0] && character <= ranges[i][1]) {
            return true;
        }
    }
    return false;
}

/* The usual name, which needs no decoding, quotes or escapes. */
static bool is_identifier(tkwi_text text, bool may_have_spaces) {
    for (size_t at = 0; at < text.size; at++) {
        const unsigned byte = text.bytes[at];
        const bool may_follow = byte - '0' < 10 || (byte == ' ' && may_have_spaces);
        if ((byte | 0x20) - 'a' >= 26 && byte != '_' && !(at != 0 && may_follow)) {
            return false;
        }
    }
    return text.size != 0;
}

/* Whether it cannot be taken for a number, for none, or for a part of the line around it. */
static bool is_plain(tkwi_text text, bool may_have_spaces) {
    for (size_t at = 0; at < text.size;) {
        const bool is_first = at == 0;
        const uint32_t character = next_character(text, &at);
        if (is_unsafe(character) || (character == ' ' && !may_have_spaces) ||
            (character < 0x80 &&
             strchr(is_first ? "\"\\,#- 0123456789" : "\"\\,", (int)character))) {
            return false;
        }
    }
    return text.size != 0;
}

/* ---- Text ---- */

static size_t put_hex(inspect_output *out, tkwi_text bytes) {
    static const char hex[] = "0123456789abcdef";
    for (size_t i = 0; out != NULL && i < bytes.size; i++) {
        const char pair[] = {hex[bytes.bytes[i] >> 4], hex[bytes.bytes[i] & 15]};
        inspect_put_bytes(out, pair, sizeof pair);
    }
    return 2 * bytes.size;
}

static size_t print_text(inspect_output *out, tkwi_text text, bool may_have_spaces) {
    if (is_identifier(text, may_have_spaces)) {
        return inspect_put_bytes(out, text.bytes, text.size);
    }
    const char *const quote = is_plain(text, may_have_spaces) ? "" : "\"";
    size_t width = inspect_put(out, quote);
    for (size_t at = 0; at < text.size;) {
        const size_t start = at;
        const uint32_t character = next_character(text, &at);
        if (is_unsafe(character)) {
            for (size_t i = start; i < at; i++) {
                width += inspect_put(out, "\\x");
                width += put_hex(out, (tkwi_text){&text.bytes[i], 1});
            }
            continue;
        }
        width += inspect_put(out, character == '"' || character == '\\' ? "\\" : "") + 1;
        inspect_put_bytes(out, &text.bytes[start], at - start);
    }
    return width + inspect_put(out, quote);
}

size_t inspect_print_heading(inspect_output *out, tkwi_text heading) {
    return print_text(out, heading, true);
}

size_t inspect_print(inspect_output *out, inspect_value value) {
    switch (value.kind) {
    case INSPECT_NONE:
        return inspect_put(out, "-");
    case INSPECT_WORD:
    case INSPECT_TEXT:
        return print_text(out, value.text, value.kind == INSPECT_WORD);
    case INSPECT_BYTES:
        return put_hex(out, value.text);
    case INSPECT_ROW:
        inspect_put(out, "#");
        return 1 + put_number(out, value);
    default:
        return put_number(out, value);
    }
}

/* ---- JSON, in ASCII ---- */

static void put_json_escape(inspect_output *out, uint32_t unit) {
    const unsigned char bytes[] = {(unsigned char)(unit >> 8), (unsigned char)unit};
    inspect_put(out, "\\u");
    put_hex(out, (tkwi_text){bytes, sizeof bytes});
}

/* Without its quotes. False if bytes had to be replaced. */
static bool print_json_characters(inspect_output *out, tkwi_text text) {
    if (is_identifier(text, true)) {
        inspect_put_bytes(out, text.bytes, text.size);
        return true;
    }
    bool is_exact = true;
    for (size_t at = 0; at < text.size;) {
        const uint32_t character = next_character(text, &at);
        if (character == NOT_UTF8) {
            put_json_escape(out, 0xfffd);
            is_exact = false;
        } else if (character > 0xffff) {
            put_json_escape(out, 0xd800 + ((character - 0x10000) >> 10));
            put_json_escape(out, 0xdc00 + (character & 0x3ff));
        } else if (character < ' ' || character > '~') {
            put_json_escape(out, character);
        } else {
            inspect_put(out, character == '"' || character == '\\' ? "\\" : "");
            inspect_put_bytes(out, &text.bytes[at - 1], 1);
        }
    }
    return is_exact;
}

void inspect_print_member(inspect_output *out, const char *before, tkwi_text key,
                          inspect_value value) {
    inspect_put(out, before);
    inspect_put(out, "\"");
    (void)print_json_characters(out, key);
    inspect_put(out, "\": ");
    if (value.kind == INSPECT_NONE) {
        inspect_put(out, "null");
    } else if (is_json_number(value)) {
        put_number(out, value);
    } else {
        inspect_put(out, "\"");
        if (value.kind != INSPECT_WORD && value.kind != INSPECT_TEXT) {
            inspect_print(out, value.kind == INSPECT_ROW ? inspect_number(value.number) : value);
        } else if (!print_json_characters(out, value.text)) {
            inspect_put(out, "\", \"");
            (void)print_json_characters(out, key);
            inspect_put(out, "_hex\": \"");
            put_hex(out, value.text);
        }
        inspect_put(out, "\"");
    }
}
