/* A set's part in snapshots and saves. docs/format.md says what the sections hold. */
#ifndef TICKWHEEL_LENS_STATE_H
#define TICKWHEEL_LENS_STATE_H

#include "state/subject.h"

enum {
    TKWI_LENSES_KEY,
    TKWI_LENSES_STAGE,
    TKWI_LENSES_ENDED,
    TKWI_LENSES_TIMER,
    TKWI_LENSES_NAME,
    TKWI_LENSES_ARGUMENT,
    TKWI_LENSES_PAYLOAD
};

typedef enum {
    TKWI_STAGE_IN_ORDER = 1,
    TKWI_STAGE_ARRIVING, /* another thread's acquire, which the owner has yet to apply */
    TKWI_STAGE_OVER      /* only its timer's notice is left */
} tkwi_lens_stage;

enum {
    TKWI_LENS_CALLBACKS_LENS,
    TKWI_LENS_CALLBACKS_NAME,
    TKWI_LENS_CALLBACKS_ARGUMENT
};

enum {
    TKWI_LENS_REPORTS_LENS,
    TKWI_LENS_REPORTS_IS_END
};

enum {
    TKWI_LENS_NOTICE_NUMBER,
    TKWI_LENS_NOTICE_ROUNDS
};

extern const tkwi_schema tkwi_lenses_schema;
extern const tkwi_schema tkwi_lens_callbacks_schema;
extern const tkwi_schema tkwi_lens_reports_schema;
extern const tkwi_schema tkwi_lens_notice_schema;

extern const tkwi_state_type tkwi_lens_state;

void tkwi_lens_write(tkwi_saving *saving);
void tkwi_lens_check(tkwi_loading *loading);
void tkwi_lens_build(tkwi_loading *loading);

#endif
