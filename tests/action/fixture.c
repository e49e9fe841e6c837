#include "action/fixture.h"

#include <stdio.h>
#include <stdlib.h>

int action_fixture_setup(void **state) {
    action_fixture *f = harness_calloc(1, sizeof *f);
    rig_setup_owner(state);
    f->rig = *state;
    CONFIGURE(f->rig, .groups = 2);
    f->wheel = f->rig->wheel;
    const tkw_actions_config config = {.max_actions = FIXTURE_ACTIONS, .max_steps = FIXTURE_STEPS};
    f->actions = tkw_actions_create(f->wheel, &config);
    assert_non_null(f->actions);
    *state = f;
    return 0;
}

uint32_t action_free_steps(tkw_actions *actions) {
    tkw_action all = tkw_action_sequence(actions, NULL, 0);
    uint32_t count = tkw_action_alive(actions, all) ? 1 : 0;
    float unused = 0;
    while (tkw_action_append(actions, all, tkw_action_ease(actions, &unused, 1, 1, 0)) == TKW_OK) {
        count++;
    }
    tkw_action_cancel(actions, all);
    return count;
}

int action_fixture_teardown(void **state) {
    action_fixture *f = *state;
    if (f->actions != NULL) {
        assert_ok(tkw_sync(f->wheel));
        assert_int_equal(rig_stats(f->rig).pending, 0);
        assert_int_equal(action_free_steps(f->actions), FIXTURE_STEPS);
        for (int i = 0; i < FIXTURE_ACTIONS; i++) {
            assert_ok(tkw_action_start(f->actions, WAIT(1), NULL));
        }
        assert_ok(tkw_actions_destroy(f->actions));
    }
    *state = f->rig;
    free(f);
    return rig_teardown(state);
}

action_label *action_add_label(action_fixture *f, const char *name, action_verb_fn *verb) {
    harness_require(f->label_count < COUNT_OF(f->labels), "room for a label");
    f->labels[f->label_count] = (action_label){f->rig, name, verb};
    return &f->labels[f->label_count++];
}

void action_log(void *label, const tkw_action_event *event) {
    static const char *const causes[] = {"", ":done", ":cancelled", ":closed", ":destroyed"};
    const action_label *own = label;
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

tkw_action action_start_logged_in(action_fixture *f, const char *name, tkw_scope scope,
                                  tkw_action action) {
    const tkw_action_spec spec = {
        .on_finish = action_log, .arg = action_add_label(f, name, NULL), .scope = scope};
    assert_ok(tkw_action_start(f->actions, action, &spec));
    return action;
}

tkw_action action_start_logged(action_fixture *f, const char *name, tkw_action action) {
    return action_start_logged_in(f, name, (tkw_scope){0}, action);
}
