/* Values, as text that is safe on a terminal and as JSON. */
#ifndef TICKWHEEL_INSPECT_VALUE_H
#define TICKWHEEL_INSPECT_VALUE_H

#include "model.h"
#include "output.h"

typedef enum {
    INSPECT_NONE,
    INSPECT_NUMBER,
    INSPECT_ID,
    INSPECT_ROW,
    INSPECT_SIGNED, /* these three are as the file has them */
    INSPECT_DOUBLE,
    INSPECT_FLOAT,
    INSPECT_WORD, /* the program's own text */
    INSPECT_TEXT, /* any bytes */
    INSPECT_BYTES
} inspect_value_kind;

typedef struct {
    inspect_value_kind kind;
    uint64_t number;
    tkwi_text text;
} inspect_value;

inspect_value inspect_value_of(const inspect_model *model, const inspect_field *field, int side,
                               uint32_t row);

/* None for 0, and a number for a name that the file lacks. */
inspect_value inspect_name(const inspect_model *model, int side, uint64_t number);

static inline inspect_value inspect_number(uint64_t number) {
    return (inspect_value){.kind = INSPECT_NUMBER, .number = number};
}

static inline inspect_value inspect_tick(uint64_t tick) {
    return tick != INSPECT_NO_TICK ? inspect_number(tick) : (inspect_value){0};
}

static inline inspect_value inspect_quoted(tkwi_text text) {
    return (inspect_value){.kind = INSPECT_TEXT, .text = text};
}

/* None for NULL. */
static inline inspect_value inspect_word(const char *word) {
    return word != NULL ? (inspect_value){.kind = INSPECT_WORD, .text = inspect_text(word)}
                        : (inspect_value){0};
}

bool inspect_values_match(inspect_value a, inspect_value b);

/* These give the characters printed. With a null `out` they only count. Text is in quotes unless it
 * is one plain word, and a heading unless it is plain words. */
size_t inspect_print(inspect_output *out, inspect_value value);
size_t inspect_print_heading(inspect_output *out, tkwi_text heading);

/* Prints `before`, and then "key": value. Text that is not UTF-8 gets a "key_hex" as well. */
void inspect_print_member(inspect_output *out, const char *before, tkwi_text key,
                          inspect_value value);

static inline void inspect_member(inspect_output *out, const char *before, const char *key,
                                  inspect_value value) {
    inspect_print_member(out, before, inspect_text(key), value);
}

#endif
