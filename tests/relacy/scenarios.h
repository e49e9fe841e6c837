#ifndef TICKWHEEL_TESTS_RELACY_SCENARIOS_H
#define TICKWHEEL_TESTS_RELACY_SCENARIOS_H

#include "relacy/simulator.h"

extern const sim_scenario scenario_queue;
extern const sim_scenario scenario_batches;
extern const sim_scenario scenario_commands;
extern const sim_scenario scenario_pool;
extern const sim_scenario scenario_last_room;
extern const sim_scenario scenario_reuse;
extern const sim_scenario scenario_joining;
extern const sim_scenario scenario_batched_close;
extern const sim_scenario scenario_cancel;
extern const sim_scenario scenario_close;
extern const sim_scenario scenario_marks;
extern const sim_scenario scenario_sleep;
extern const sim_scenario scenario_hand_over;
extern const sim_scenario scenario_table;
extern const sim_scenario scenario_last_command;
extern const sim_scenario scenario_scope_call;
extern const sim_scenario scenario_refresh;
extern const sim_scenario scenario_open_child;
extern const sim_scenario scenario_pause_parent;
extern const sim_scenario scenario_close_parent;
extern const sim_scenario scenario_parent_lookup;
extern const sim_scenario scenario_parallel;
extern const sim_scenario scenario_quiet;
extern const sim_scenario scenario_counters;
extern const sim_scenario scenario_lens_count;
extern const sim_scenario scenario_overtaken_start;
extern const sim_scenario scenario_orphan;
extern const sim_scenario scenario_discards;
extern const sim_scenario scenario_stale_action;
extern const sim_scenario scenario_stale_object;
extern const sim_scenario scenario_opening_object;
extern const sim_scenario scenario_saved_scopes;
extern const sim_scenario scenario_saved_discards;
extern const sim_scenario scenario_saved_objects;
extern const sim_scenario scenario_saved_actions;
extern const sim_scenario scenario_saved_lenses;

#endif
