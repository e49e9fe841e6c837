#include "action/stage.h"

#include <stdio.h>
#include <stdlib.h>

int stage_setup(void **state) {
    stage *s = harness_calloc(1, sizeof *s);
    rig_setup_owner(state);
    s->rig = *state;
    CONFIGURE(s->rig, .groups = 2);
    s->wheel = s->rig->wheel;
    const tkw_actions_config config = {.max_actions = STAGE_ACTIONS, .max_steps = STAGE_STEPS};
    s->actions = tkw_actions_create(s->wheel, &config);
    assert_non_null(s->actions);
    *state = s;
    return 0;
}

uint32_t stage_free_steps(tkw_actions *actions) {
    tkw_action all = tkw_action_sequence(actions, NULL, 0);
    uint32_t count = tkw_action_alive(actions, all) ? 1 : 0;
    float unused = 0;
    while (tkw_action_append(actions, all, tkw_action_ease(actions, &unused, 1, 1, 0)) == TKW_OK) {
        count++;
    }
    tkw_action_cancel(actions, all);
    return count;
}

int stage_teardown(void **state) {
    stage *s = *state;
    if (s->actions != NULL) {
        assert_ok(tkw_sync(s->wheel));
        assert_int_equal(rig_stats(s->rig).pending, 0);
        assert_int_equal(stage_free_steps(s->actions), STAGE_STEPS);
        for (int i = 0; i < STAGE_ACTIONS; i++) {
            assert_ok(tkw_action_start(s->actions, WAIT(1), NULL));
        }
        assert_ok(tkw_actions_destroy(s->actions));
    }
    *state = s->rig;
    free(s);
    return rig_teardown(state);
}

stage_cue *stage_add_cue(stage *s, const char *name, stage_verb_fn *verb) {
    harness_require(s->cue_count < COUNT_OF(s->cues), "room for a cue");
    s->cues[s->cue_count] = (stage_cue){s->rig, name, verb};
    return &s->cues[s->cue_count++];
}

void stage_log(void *cue, const tkw_action_event *event) {
    static const char *const causes[] = {"", ":done", ":cancelled", ":closed", ":destroyed"};
    const stage_cue *own = cue;
    char word[64];
    snprintf(word, sizeof word, "%s%s@%llu", own->name, causes[event->ended],
             (unsigned long long)event->tick);
    rig_note(own->rig, word);
    if (tkw_action_alive(event->actions, event->action) != (event->ended == TKW_END_NONE)) {
        rig_note(own->rig, "!alive");
    }
    if (own->verb != NULL && own->verb(event->actions, event->action) > TKW_RUNNING) {
        rig_note(own->rig, "!refused");
    }
}

tkw_action stage_start_in(stage *s, const char *name, tkw_scope scope, tkw_action action) {
    const tkw_action_spec spec = {
        .on_finish = stage_log, .arg = stage_add_cue(s, name, NULL), .scope = scope};
    assert_ok(tkw_action_start(s->actions, action, &spec));
    return action;
}

tkw_action stage_start(stage *s, const char *name, tkw_action action) {
    return stage_start_in(s, name, (tkw_scope){0}, action);
}
