/* What the writer and the reader of a save agree on. docs/format.md specifies it, and no number
 * here may ever change. */
#ifndef TICKWHEEL_STATE_FORMAT_H
#define TICKWHEEL_STATE_FORMAT_H

#include "platform/compiler.h"

#include <stdbool.h>
#include <string.h>

#define TKWI_MAGIC "\x89TKW\r\n\x1a\n"

enum {
    TKWI_FORMAT_VERSION = 1,
    TKWI_MAGIC_SIZE = 8,
    TKWI_VERSION_AT = 8,
    TKWI_CONTENT_AT = 12,
    TKWI_FILE_SIZE_AT = 16,
    TKWI_HEADER_SIZE = 24,
    TKWI_CHECKSUM_SIZE = 8,
    TKWI_MOST_FIELDS = 64
};

/* What a file holds. */
typedef enum {
    TKWI_WHEEL_SAVE = 1,
    TKWI_SCOPE_EXPORT,
    TKWI_LOOP_SAVE,
    TKWI_OBJECT_EXPORT
} tkwi_content;

/* Whose sections they are. */
typedef enum {
    TKWI_PART_WHEEL = 1, /* any kernel */
    TKWI_PART_LOOP,
    TKWI_PART_ACTIONS,
    TKWI_PART_LENSES,
    TKWI_PART_REALTIME
} tkwi_part_kind;

/* Every value is 64 bits. Rows are numbered from 1, so that 0 is none. */
typedef enum {
    TKWI_FIELD_NUMBER,
    TKWI_FIELD_SIGNED, /* see tkwi_from_signed */
    TKWI_FIELD_DOUBLE, /* its bits */
    TKWI_FIELD_FLOAT,
    TKWI_FIELD_NAME,  /* a row of the names */
    TKWI_FIELD_ID,    /* the argument of the name before it */
    TKWI_FIELD_TIMER, /* a row of the timers of the part's kernel */
    TKWI_FIELD_SCOPE, /* likewise of its scopes */
    TKWI_FIELD_BYTES, /* where the row's bytes end in the section's; at most one such field */
    /* These are not state, so the hash leaves them out. */
    TKWI_FIELD_KEY, /* a handle without its table's salt */
    TKWI_FIELD_ASIDE
} tkwi_field_type;

static inline bool tkwi_field_is_state(tkwi_field_type type) {
    return type < TKWI_FIELD_KEY;
}

/* A field that is 0 in every row is neither written nor hashed. So a later release can add one. */
typedef struct {
    const char *name;
    tkwi_field_type type;
    uint64_t most; /* the loader refuses more; 0: no limit */
} tkwi_field;

/* Likewise a section with no rows. */
typedef struct {
    const char *name;
    const tkwi_field *fields;
    uint32_t field_count;
} tkwi_schema;

#define TKWI_SCHEMA(name, fields)                                                                  \
    { name, fields, sizeof(fields) / sizeof *(fields) }

/* ---- Values ---- */

/* 0, -1, 1, -2 become 0, 1, 2, 3, so that small numbers stay short. */
static inline uint64_t tkwi_from_signed(int64_t number) {
    return (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0);
}

static inline int64_t tkwi_to_signed(uint64_t value) {
    return (value & 1) != 0 ? -(int64_t)(value >> 1) - 1 : (int64_t)(value >> 1);
}

static inline uint64_t tkwi_from_double(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static inline double tkwi_to_double(uint64_t value) {
    double number;
    memcpy(&number, &value, sizeof number);
    return number;
}

static inline uint64_t tkwi_from_float(float number) {
    uint32_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static inline float tkwi_to_float(uint64_t value) {
    const uint32_t bits = (uint32_t)value;
    float number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

/* Platforms differ in the bits of the NaNs that they make. */
static inline uint64_t tkwi_from_any_double(double real) {
    const uint64_t bits = tkwi_from_double(real);
    return bits << 1 > UINT64_C(0x7ff) << 53 ? UINT64_C(0x7ff8) << 48 : bits;
}

static inline uint64_t tkwi_from_any_float(float real) {
    const uint64_t bits = tkwi_from_float(real);
    return (bits & INT32_MAX) > 0x7f800000 ? 0x7fc00000 : bits;
}

/* A time scale's zero has no sign. */
static inline uint64_t tkwi_from_scale(double scale) {
    return scale == 0 ? 0 : tkwi_from_any_double(scale);
}

/* ---- Bytes, the lowest first ---- */

TKWI_INLINE uint64_t tkwi_little_endian(uint64_t value) {
    const union {
        uint16_t number;
        uint8_t bytes[2];
    } probe = {1};
    if (probe.bytes[0] == 1) {
        return value;
    }
    uint64_t turned = 0;
    for (int i = 0; i < 8; i++, value >>= 8) {
        turned = turned << 8 | (value & 0xff);
    }
    return turned;
}

TKWI_INLINE uint64_t tkwi_load_8(const unsigned char *bytes) {
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return tkwi_little_endian(value);
}

TKWI_INLINE void tkwi_store_8(unsigned char *bytes, uint64_t value) {
    value = tkwi_little_endian(value);
    memcpy(bytes, &value, sizeof value);
}

static inline uint64_t tkwi_width_mask(uint32_t width) {
    return width == 0 ? 0 : UINT64_MAX >> (64 - 8 * width);
}

/* ---- The checksum, and the step of the hash ---- */

/* For a given `hash`, no two values give the same, and the other way round. */
TKWI_INLINE uint64_t tkwi_mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    return hash ^ hash >> 29;
}

#define TKWI_STRIPE 32

/* XXH64. It starts as zero. */
typedef struct {
    uint64_t lanes[TKWI_STRIPE / 8];
    uint64_t size;
    unsigned char rest[TKWI_STRIPE]; /* what follows the last whole stripe */
} tkwi_checksum;

/* Every size but the last is a multiple of TKWI_STRIPE. */
void tkwi_checksum_add(tkwi_checksum *checksum, const void *bytes, size_t size);
uint64_t tkwi_checksum_end(const tkwi_checksum *checksum);

uint64_t tkwi_checksum_of(const void *bytes, size_t size);

/* As "an action store"; NULL for one that this release does not know. */
const char *tkwi_part_text(uint64_t kind);
const char *tkwi_content_text(uint64_t content);

#endif
