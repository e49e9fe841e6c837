#include "loop_model/script.h"

#include <string.h>

#include "support/harness.h"

#define PICK(byte, ...)                                                                            \
    ((const int64_t[]){__VA_ARGS__}[(byte) % COUNT_OF(((const int64_t[]){__VA_ARGS__}))])

void loop_script_from_seed(loop_script *script, uint64_t seed) {
    seed *= UINT64_C(0x9e3779b97f4a7c15);
    script->lines = 20 + harness_random(&seed, LOOP_MAX_LINES - 20);
    for (size_t i = 0; i < script->lines * LOOP_LINE_BYTES; i++) {
        script->bytes[i] = (uint8_t)harness_random(&seed, 256);
    }
}

void loop_script_from_bytes(loop_script *script, const uint8_t *bytes, size_t size) {
    *script = (loop_script){.lines = 1};
    if (size >= LOOP_LINE_BYTES) {
        script->lines =
            (size < sizeof script->bytes ? size : sizeof script->bytes) / LOOP_LINE_BYTES;
        memcpy(script->bytes, bytes, script->lines * LOOP_LINE_BYTES);
    }
}

loop_settings loop_script_settings(const loop_script *script) {
    const uint8_t *const line = script->bytes;
    const bool small = line[SETTING_SMALL] % 5 == 4;
    const bool has_controls = line[SETTING_ENDINGS] % 2 == 0 && line[SETTING_CONTROLS] % 4 != 0;
    const uint32_t frame_times = has_controls ? line[SETTING_FRAME_TIMES] : 1;
    return (loop_settings){
        .steps = (uint32_t)PICK(line[SETTING_RATE], 1, 3, 1, 9),
        .span_ns = (uint32_t)PICK(line[SETTING_RATE], 20000000, 50000000, 32000000, 100000000),
        .max_steps = (uint32_t)PICK(line[SETTING_CAP], 8, 8, 2, TKW_NO_STEP_CAP),
        .groups = (uint32_t)PICK(line[SETTING_GROUPS], 1, 2, 3, 1, 2, 3, TKW_MAX_GROUPS),
        .max_timers = small ? 6 : 1024,
        .max_objects = small ? 3 : 1024,
        .max_tickables = small ? 4 : 1024,
        .max_dependencies = small ? 2 : 1024,
        .max_elapsed = frame_times % 5 == 0 ? 450 : 0,
        /* The model knows no step whose length is not in whole nanoseconds. */
        .smoothing = frame_times % 3 == 0 && line[SETTING_RATE] % 2 == 0 ? 41 : 0,
        .has_controls = has_controls};
}

/* The weights add up to 256. */
static loop_op_kind kind_of(uint32_t byte) {
    static const uint8_t weights[OP_KINDS] = {[OP_SET] = 46,
                                              [OP_CANCEL] = 14,
                                              [OP_RESET] = 16,
                                              [OP_PAUSE] = 8,
                                              [OP_RESUME] = 12,
                                              [OP_SKIP] = 8,
                                              [OP_OBJECT_CLOSE] = 7,
                                              [OP_OBJECT_PAUSE] = 5,
                                              [OP_OBJECT_RESUME] = 8,
                                              [OP_HOLD] = 3,
                                              [OP_OBJECT_OPEN] = 10,
                                              [OP_SET_PAUSED] = 2,
                                              [OP_SET_SCALE] = 2,
                                              [OP_ALIVE] = 2,
                                              [OP_OBJECT_ALIVE] = 2,
                                              [OP_FINISH_LENS] = 4,
                                              [OP_WHEEL_SET] = 4,
                                              [OP_BATCH_SUBMIT] = 4,
                                              [OP_REMAINING] = 10,
                                              [OP_INFO] = 3,
                                              [OP_SET_MAX_STEPS] = 1,
                                              [OP_TICKABLE_ADD] = 9,
                                              [OP_TICKABLE_REMOVE] = 3,
                                              [OP_TICKABLE_TICKING] = 2,
                                              [OP_TICKABLE_ALIVE] = 1,
                                              [OP_TICKABLE_ORDER] = 12,
                                              [OP_FRAME] = 22,
                                              [OP_BEGIN] = 7,
                                              [OP_NEXT_STEP] = 8,
                                              [OP_THROUGH] = 7,
                                              [OP_END] = 12,
                                              [OP_HAND_OVER] = 1,
                                              [OP_DESTROY] = 1};
    loop_op_kind kind = OP_SET;
    for (; byte >= weights[kind]; kind++) {
        byte -= weights[kind];
    }
    return kind;
}

/* A script with controls makes them in a quarter of its lines. */
static loop_op_kind kind_in(const loop_script *script, const uint8_t *line) {
    if (!loop_script_settings(script).has_controls || line[BYTE_FLAW] % 4 != 1) {
        return kind_of(line[BYTE_KIND]);
    }
    return (loop_op_kind)PICK(line[BYTE_KIND], OP_OBJECT_RATE, OP_OBJECT_RATE, OP_OBJECT_RATE,
                              OP_OBJECT_RATE, OP_OBJECT_OPEN, OP_OBJECT_OPEN, OP_SET, OP_SET,
                              OP_SET_PERIOD, OP_SET_PERIOD, OP_SET_PERIOD, OP_SET_COUNT,
                              OP_SET_COUNT, OP_DISCARD, OP_COUNTERS, OP_VISIT, OP_VISIT_OBJECTS,
                              OP_STOP_STEPS, OP_STOP_STEPS, OP_SYNC);
}

/* Every denominator divides RATE_DENOMINATOR. */
static tkw_rate rate_of(const uint8_t *line) {
    static const tkw_rate flawed[] = {{1, 0}, {1001, 1}, {1, 65537}};
    static const tkw_rate usual[] = {{1, 2}, {2, 1}, {1, 3}, {3, 2}, {4, 6},
                                     {1, 1}, {3, 3}, {0, 1}, {1, 2}};
    const uint8_t byte = line[BYTE_TIME];
    return byte >= 247 ? flawed[byte % COUNT_OF(flawed)] : usual[byte % COUNT_OF(usual)];
}

static bool counts_seconds(uint32_t clock, uint32_t flags) {
    return clock == TKW_GAME_TIME || clock == TKW_REAL_TIME || (flags & TKW_IN_SECONDS) != 0;
}

/* Times are often equal, and often within a millisecond of each other or of a frame's end. */
int64_t loop_script_delay(const uint8_t *line, uint32_t clock, uint32_t flags) {
    const uint8_t byte = line[BYTE_TIME];
    if (byte >= 248) {
        return PICK(byte, -1, NOT_A_NUMBER, 1000000000 * UNIT, 1000000000 * UNIT + 1);
    }
    return counts_seconds(clock, flags) ? PICK(byte, 0, 0, 0, 1, 3, 100, 199, 200, 200, 201, 203,
                                               400, 500, 1000, 3000, 12000)
                                        : PICK(byte, 0, 0, 0, 1, UNIT, UNIT, UNIT, 15000, 2 * UNIT,
                                               3 * UNIT, 75000, 20 * UNIT);
}

int64_t loop_script_period(const uint8_t *line, uint32_t clock, uint32_t flags) {
    const uint8_t byte = line[BYTE_PERIOD];
    const bool seconds = counts_seconds(clock, flags);
    if (byte < 110) {
        return 0;
    }
    if (byte >= 252) {
        return PICK(byte, -1, NOT_A_NUMBER, 1000000000 * UNIT, seconds ? 1000000001 * UNIT : 9);
    }
    return seconds ? PICK(byte, 70, 100, 200, 201, 333, 500, 1250)
                   : PICK(byte, 3000, 5000, UNIT, UNIT, 11000, 2 * UNIT, 75000);
}

static uint32_t timer_flags_of(const uint8_t *line, uint32_t clock, bool on_steps) {
    const uint32_t byte = line[BYTE_FLAGS];
    const uint32_t flags =
        (byte % 2 == 1 ? TKW_NOTIFY_END : 0) | (byte % 5 == 1 ? TKW_ONCE_PER_FRAME : 0) |
        (byte % 7 == 1 ? TKW_COUNT_THIS_FRAME : 0) | (byte % 9 == 1 ? TKW_START_NOW : 0) |
        (byte % 11 == 1 ? TKW_START_PAUSED : 0) |
        (byte >= (clock == TKW_STEPS ? 170 : 245) ? TKW_IN_SECONDS : 0) |
        (line[BYTE_FLAW] == 240 ? 0x100u : 0);
    return on_steps ? flags & ~(TKW_ONCE_PER_FRAME | TKW_COUNT_THIS_FRAME) : flags;
}

static int64_t scale_of(const uint8_t *line, bool of_lens) {
    const uint8_t byte = line[BYTE_TIME];
    if (byte >= 232) {
        return PICK(byte, 0, -1, NOT_A_NUMBER, 1000 * UNIT + 1);
    }
    return of_lens ? PICK(byte, UNIT / 2, UNIT / 2, 2 * UNIT)
                   : PICK(byte, UNIT / 4, UNIT / 2, UNIT, UNIT, 15000, 3 * UNIT);
}

static int64_t elapsed_of(const uint8_t *line) {
    const uint8_t byte = line[BYTE_TIME];
    if (byte >= 248) {
        return PICK(byte, 3000, -1, NOT_A_NUMBER, 1000000 * UNIT + 1);
    }
    return PICK(byte, 0, 1, 2, 100, 167, 199, 200, 200, 200, 320, 400, 500, 800);
}

static loop_flaw flaw_of(const uint8_t *line, loop_op_kind kind) {
    const bool has_spec = kind == OP_SET || kind == OP_TICKABLE_ADD;
    const uint8_t byte = line[BYTE_FLAW];
    if (byte >= 253 && (has_spec || kind == OP_OBJECT_OPEN)) {
        return FLAW_RESERVED;
    }
    if (byte >= 250 && (has_spec || kind == OP_REMAINING || kind == OP_INFO)) {
        return FLAW_NULL_POINTER;
    }
    return byte >= 247 && kind != OP_WHEEL_SET && kind != OP_BATCH_SUBMIT ? FLAW_NULL_LOOP
                                                                          : FLAW_NONE;
}

/* Half of the scripts keep to one clock, so that their timers meet. */
static uint32_t clock_of(const loop_script *script, const uint8_t *line, bool on_steps) {
    const uint32_t setting = script->bytes[SETTING_CLOCKS] % 8;
    return on_steps ? TKW_STEPS : setting < 4 ? line[BYTE_CLOCK] % 4u : setting - 4;
}

static void choose_route(loop_op *op, const uint8_t *line) {
    const uint8_t byte = line[BYTE_ROUTE];
    const bool may_stray = op->kind < OP_REMAINING || byte >= 240;
    const bool may_batch = op->kind != OP_FINISH_LENS && op->kind != OP_WHEEL_SET;
    op->on_worker = may_stray && byte % 4 == 3;
    op->batch = may_stray && may_batch && byte / 4 % 4 == 3 ? 1 + byte / 16 % 2u : 0;
    if (op->kind == OP_BATCH_SUBMIT) {
        op->batch = byte / 4 % BATCH_SLOTS;
    }
}

loop_op loop_script_op(const loop_script *script, const uint8_t *line, bool on_steps) {
    const uint32_t groups = loop_script_settings(script).groups;
    const uint32_t group = line[BYTE_GROUP] % groups;
    const uint32_t group_or_flaw = line[BYTE_GROUP] >= 250 ? groups : group;
    const uint32_t clock = clock_of(script, line, on_steps);
    const uint32_t number = line[BYTE_NUMBER];
    loop_op op = {.kind = kind_in(script, line)};
    op.flaw = flaw_of(line, op.kind);
    choose_route(&op, line);
    switch (op.kind) {
    case OP_SET:
        op.clock = line[BYTE_FLAW] == 241 ? 4 : clock;
        op.group = group_or_flaw;
        op.flags = timer_flags_of(line, clock, on_steps);
        op.time = (op.flags & TKW_START_NOW) != 0 && number < 224
                      ? 0
                      : loop_script_delay(line, clock, op.flags);
        op.period = loop_script_period(line, clock, op.flags);
        op.number = (uint32_t)PICK(number, 0, 1, 2, 3, 5, 12);
        break;
    case OP_HOLD:
    case OP_FINISH_LENS:
        op.name = line[BYTE_NAME] % LENS_SLOTS;
        op.time = op.kind == OP_HOLD && op.name >= PAUSE_LENSES ? scale_of(line, true) : 0;
        break;
    case OP_OBJECT_OPEN:
        op.flags = number % 4 != 0 ? 1u << EVENT_ON_END : 0;
        if (loop_script_settings(script).has_controls && number % 3 == 0) {
            op.rate = rate_of(line);
        }
        break;
    case OP_OBJECT_RATE:
        op.rate = rate_of(line);
        break;
    case OP_SET_COUNT:
        op.number = (uint32_t)PICK(number, 0, 1, 2, 5, 100);
        break;
    case OP_STOP_STEPS:
        op.number = on_steps ? TKW_OWE_STEPS : number >= 250 ? 2 : number % 3 / 2;
        break;
    case OP_SET_PAUSED:
        op.number = number % 4 == 0;
        break;
    case OP_SET_SCALE:
        op.time = scale_of(line, false);
        break;
    case OP_WHEEL_SET:
        op.clock = clock;
        op.group = counts_seconds(clock, 0) ? 0 : group;
        op.number = 1 + number % (counts_seconds(clock, 0) ? 60 : 3);
        break;
    case OP_SET_MAX_STEPS:
        op.number = (uint32_t)PICK(number, 0, 1, 3, TKW_NO_STEP_CAP);
        break;
    case OP_TICKABLE_ADD:
        op.group = group_or_flaw;
        op.flags = (on_steps ? 1u : line[BYTE_FLAGS] % 8u) << EVENT_PROCESS_TICK;
        break;
    case OP_TICKABLE_TICKING:
        op.number = number % 2;
        break;
    case OP_FRAME:
    case OP_BEGIN:
        op.time = elapsed_of(line);
        break;
    case OP_THROUGH:
        op.group = group_or_flaw;
        break;
    default:
        break;
    }
    return op;
}
