#include "state/schemas.h"

#include "kernel/pace.h"
#include "kernel/record.h"
#include "state/ages.h"

_Static_assert(TKWI_BY_USER == 0 && TKWI_BY_ACTION == 1 && TKWI_BY_LENS == 2 &&
                   TKWI_PARTS == 90810720000 && TKWI_LAP == 0x20000000000 &&
                   TKWI_MOST_INDEX_BITS == 29 && TKWI_WORN_AGE == 0x400000000,
               "these numbers are in saves");

static const tkwi_field parts_fields[] = {{"kind", TKWI_FIELD_ASIDE, 0},
                                          {"kernel", TKWI_FIELD_ASIDE, 0},
                                          {"id", TKWI_FIELD_ASIDE, 0},
                                          {"rank", TKWI_FIELD_ASIDE, 0}};

static const tkwi_field names_fields[] = {{"text", TKWI_FIELD_BYTES, 0}};

static const tkwi_field tables_fields[] = {
    {"salt", TKWI_FIELD_ASIDE, UINT64_MAX >> TKWI_MOST_INDEX_BITS},
    {"floor", TKWI_FIELD_ASIDE, TKWI_WORN_AGE},
    {"worn", TKWI_FIELD_ASIDE, TKWI_GENERATION_STEP - 1},
    {"index_bits", TKWI_FIELD_ASIDE, TKWI_MOST_INDEX_BITS}};

static const tkwi_field worn_fields[] = {{"floor", TKWI_FIELD_ASIDE, 0}};

static const tkwi_field wheel_fields[] = {{"now", TKWI_FIELD_NUMBER, TKW_MAX_TICK},
                                          {"horizon", TKWI_FIELD_NUMBER, TKW_MAX_DELAY}};

static const tkwi_field timers_fields[] = {
    {"key", TKWI_FIELD_KEY, 0},
    {"name", TKWI_FIELD_NAME, 0},
    {"argument", TKWI_FIELD_ID, 0},
    {"remaining", TKWI_FIELD_NUMBER, TKWI_LAP + TKW_MAX_DELAY},
    {"period", TKWI_FIELD_NUMBER, TKW_MAX_PERIOD},
    {"calls_left", TKWI_FIELD_NUMBER, UINT32_MAX},
    {"group", TKWI_FIELD_NUMBER, TKW_MAX_GROUPS - 1},
    {"flags", TKWI_FIELD_NUMBER, TKW_ONCE_PER_ADVANCE | TKW_NOTIFY_END},
    {"paused", TKWI_FIELD_NUMBER, 1},
    {"scope", TKWI_FIELD_SCOPE, 0},
    {"overshoot", TKWI_FIELD_NUMBER, 0},
    {"ended", TKWI_FIELD_NUMBER, TKW_END_DESTROYED},
    {"layer", TKWI_FIELD_NUMBER, TKWI_BY_LENS},
    {"deferred", TKWI_FIELD_NUMBER, 1}};

static const tkwi_field scopes_fields[] = {
    {"key", TKWI_FIELD_KEY, 0},
    {"name", TKWI_FIELD_NAME, 0},
    {"argument", TKWI_FIELD_ID, 0},
    {"parent", TKWI_FIELD_SCOPE, 0},
    {"pauses", TKWI_FIELD_NUMBER, UINT32_MAX},
    {"numerator", TKWI_FIELD_NUMBER, UINT32_MAX},
    {"denominator", TKWI_FIELD_NUMBER, TKW_MAX_RATE_DENOMINATOR},
    {"ended", TKWI_FIELD_NUMBER, TKWI_WAITS_FOR_POLICY},
    {"turn", TKWI_FIELD_NUMBER, 0},
    {"object", TKWI_FIELD_NUMBER, 1}};

static const tkwi_field notices_fields[] = {{"after", TKWI_FIELD_TIMER, 0}};

const tkwi_schema tkwi_parts_schema = TKWI_SCHEMA("parts", parts_fields);
const tkwi_schema tkwi_names_schema = TKWI_SCHEMA("names", names_fields);
const tkwi_schema tkwi_tables_schema = TKWI_SCHEMA("tables", tables_fields);
const tkwi_schema tkwi_worn_schema = TKWI_SCHEMA("worn_rows", worn_fields);
const tkwi_schema tkwi_wheel_schema = TKWI_SCHEMA("wheel", wheel_fields);
const tkwi_schema tkwi_timers_schema = TKWI_SCHEMA("timers", timers_fields);
const tkwi_schema tkwi_scopes_schema = TKWI_SCHEMA("scopes", scopes_fields);
const tkwi_schema tkwi_notices_schema = TKWI_SCHEMA("notices", notices_fields);
