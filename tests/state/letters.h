/* Names for the rig's logged callbacks, whose arguments are the strings "A" to "Z". */
#ifndef TICKWHEEL_TESTS_LETTERS_H
#define TICKWHEEL_TESTS_LETTERS_H

#include "state/saved.h"
#include "support/insides.h"
#include "support/rig.h"

#include <string.h>

/* Both refuse anything else. */
bool letters_to_id(void *user, void *arg, uint64_t *id);
bool letters_from_id(void *user, uint64_t id, void **arg);

/* A table that calls rig_log_call "log". It lasts until the program ends. */
const tkw_names *letters(void);

/* A second rig, for the other end of a save or a move. */
rig *letters_other_rig(tkw_config config);
void letters_end_rig(rig *r);
#define OTHER_RIG(...) letters_other_rig((tkw_config){__VA_ARGS__})

/* These must succeed. */
void letters_load(rig *r, saved data);
tkw_arrivals *letters_import(rig *r, saved data);

/* Saves the rig's wheel, and loads that into a new one with this config. */
void letters_reload(rig *r, tkw_config config);
#define RELOAD(r, ...) letters_reload(r, (tkw_config){__VA_ARGS__})

/* Asserts a load's or an import's answer, a part of its problem, and that it changed nothing. */
void letters_refused(rig *r, bool as_import, saved data, tkw_status status, const char *cause);

void letters_assert_says(const tkw_problem *problem, const char *part);

#endif
