/* What the bytes of a script mean. Any bytes are a script. */
#ifndef TICKWHEEL_TESTS_LOOP_MODEL_SCRIPT_H
#define TICKWHEEL_TESTS_LOOP_MODEL_SCRIPT_H

#include "loop_model/subject.h"

/* A script is a row of lines of this size. The first holds the settings. Lines name things by how
 * recent they are, so a script keeps most of its meaning when one is cut out. */
#define LOOP_LINE_BYTES ((size_t)12)
#define LOOP_MAX_LINES ((size_t)300)

typedef struct {
    uint8_t bytes[LOOP_LINE_BYTES * LOOP_MAX_LINES];
    size_t lines;
} loop_script;

/* The bytes of the first line. */
enum {
    SETTING_RATE,
    SETTING_GROUPS,
    SETTING_CAP,
    SETTING_SMALL,
    SETTING_CLOCKS,
    SETTING_CHECK,   /* the one that the fuzzer makes */
    SETTING_ENDINGS, /* odd: see `plain_endings` in driver.c */
    SETTING_CONTROLS,
    SETTING_FRAME_TIMES
};

/* The bytes of the others. */
enum {
    BYTE_KIND,
    BYTE_ROUTE,
    BYTE_FLAW,
    BYTE_NAME,
    BYTE_OTHER,
    BYTE_TIME,
    BYTE_PERIOD,
    BYTE_NUMBER,
    BYTE_CLOCK,
    BYTE_GROUP,
    BYTE_FLAGS,
    BYTE_REACTION /* chooses the lines that the callbacks of what it makes will run */
};

void loop_script_from_seed(loop_script *script, uint64_t seed);
void loop_script_from_bytes(loop_script *script, const uint8_t *bytes, size_t size);

loop_settings loop_script_settings(const loop_script *script);

/* A line's call, but for its names. With `on_steps` its timers and tickables use steps alone. */
loop_op loop_script_op(const loop_script *script, const uint8_t *line, bool on_steps);

/* The delay and the period that a line gives a timer on this clock, with these flags. */
int64_t loop_script_delay(const uint8_t *line, uint32_t clock, uint32_t flags);
int64_t loop_script_period(const uint8_t *line, uint32_t clock, uint32_t flags);

#endif
