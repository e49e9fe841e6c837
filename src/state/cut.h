/* Parts other threads' plain calls into those that a walk has whole, and those that it lacks whole.
 *
 * A walk reads what the owner has applied. But a close is claimed before it is applied, and the
 * owner drops any call that it then finds for that scope. So a cut first stops applying calls, and
 * then applies every close that is claimed. Whatever is closed after that has had no effect. */
#ifndef TICKWHEEL_STATE_CUT_H
#define TICKWHEEL_STATE_CUT_H

#include "state/subject.h"

typedef struct {
    const tkwi_subject *subject;
    tkwi_backlog backlogs[TKWI_MOST_KERNELS];
} tkwi_cut;

/* After tkwi_begin_job. For an export it looks only at the subject's roots and what is below. */
void tkwi_begin_cut(tkwi_cut *cut, const tkwi_subject *subject, bool is_export);

/* Applies the calls that were held back. */
void tkwi_end_cut(const tkwi_cut *cut);

#endif
