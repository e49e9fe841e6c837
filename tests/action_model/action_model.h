/* A naive store of actions: docs/actions.md as recursive functions over steps that are never
 * reused. Each call mirrors the public one, and takes its route from the wheel. */
#ifndef TICKWHEEL_TESTS_ACTION_MODEL_ACTION_MODEL_H
#define TICKWHEEL_TESTS_ACTION_MODEL_ACTION_MODEL_H

#include <tickwheel/action.h>

#include "action_model/naive_wheel.h"

enum {
    ACTION_MODEL_MAX_STEPS = 1024
};

typedef enum {
    KIND_DELAY,
    KIND_CALL,
    KIND_PROPERTY,
    KIND_ROUTINE,
    KIND_SEQUENCE,
    KIND_PARALLEL,
    KIND_REPEAT,
    KIND_FOREVER,
    KINDS
} action_kind;

/* The arguments of any call that builds a step. */
typedef struct {
    action_kind kind;
    tkw_ticks amount; /* ticks or rounds */
    tkw_action_fn *call;
    tkw_routine_fn *routine;
    tkw_property_spec property; /* of one float; its `arg` serves every kind */
    bool is_relative;
    int32_t *integer; /* which it eases in place of the float */
    uint32_t child_count;
    tkw_action children[3];
} action_recipe;

typedef struct naive_step {
    struct action_model *model;
    action_recipe recipe;
    struct naive_step *parent, *first, *next;
    bool is_freed;
    bool has_begun;
    bool is_at_head;       /* a start or an append reached it, and it has had no turn yet */
    bool is_done;          /* in this round of its parent */
    tkw_ticks wake, began; /* on its tree's clock, which stands still in a pause */
    tkw_ticks rounds;
    struct naive_step *branch; /* the one that a parallel is in the middle of */
    bool has_progress, has_read;
    double from, progress;
    double progress_made;    /* at a relative property's last write */
    uint64_t skipped_rounds; /* of a relative property */
    uint32_t skipping_calls;
    struct naive_step
        *counts_in; /* a routine that awaited it while their tree was being finished */
    tkw_routine routine;
    struct naive_step *watched;
    /* Of a started tree. */
    naive_timer *timer;
    tkw_action_spec spec;
    tkw_ticks now, planned; /* its clock at its last call, and at its next */
    bool has_timer_moved;   /* so it may have been set for a tick that had closed */
    tkw_ticks deferral;     /* 1 if that was so: its work is due a tick before `planned` */
    tkw_ticks horizon;      /* in a call: no value need be written before this */
    bool is_held, is_finished, is_skipping;
} naive_step;

typedef struct action_model {
    naive_wheel *wheel;
    tkw_actions_config config;
    uint32_t step_count, live_steps, live_trees;
    naive_step steps[ACTION_MODEL_MAX_STEPS + 1]; /* from 1 */
} action_model;

/* action_model_calls.c */
tkw_action action_model_build(action_model *model, const action_recipe *recipe);
tkw_status action_model_start(action_model *model, tkw_action action, const tkw_action_spec *spec);
tkw_status action_model_change(action_model *model, naive_verb verb, tkw_action action);
tkw_status action_model_append(action_model *model, tkw_action parent, tkw_action step);
bool action_model_alive(action_model *model, tkw_action action);
tkw_status action_model_await(naive_step *routine, tkw_action action);
void action_model_discard(action_model *model, tkw_action action);
void action_model_free(naive_step *step);
naive_step *action_model_root(naive_step *step);

/* action_model_time.c */
tkw_ticks action_model_on_timer(void *arg, const tkw_call *call);
tkw_ticks action_model_begin_head(naive_step *step, tkw_ticks now); /* gives when it has work */
tkw_ticks action_model_present(naive_step *tree);
void action_model_wake_by(naive_step *tree, tkw_ticks wake);
void action_model_before_finish(void *arg);

/* action_model_values.c */
bool action_model_poll_property(const naive_step *tree, naive_step *step); /* true: it is done */
tkw_ticks action_model_skip_rounds(const naive_step *tree, naive_step *body, tkw_ticks rounds_left);

#endif
