#include "state/letters.h"

#include <stdlib.h>

bool letters_to_id(void *user, void *arg, uint64_t *id) {
    (void)user;
    const char *const text = arg;
    *id = (uint64_t)text[0];
    return text[0] >= 'A' && text[0] <= 'Z' && text[1] == '\0';
}

bool letters_from_id(void *user, uint64_t id, void **arg) {
    (void)user;
    static char texts[][2] = {"A", "B", "C", "D", "E", "F", "G", "H", "I", "J", "K", "L", "M",
                              "N", "O", "P", "Q", "R", "S", "T", "U", "V", "W", "X", "Y", "Z"};
    *arg = id - 'A' < COUNT_OF(texts) ? texts[id - 'A'] : NULL;
    return *arg != NULL;
}

const tkw_names *letters(void) {
    static tkw_names *names;
    if (names == NULL) {
        names = tkw_names_create();
        assert_ok(tkw_names_add(names, &(tkw_name_spec){.name = "log",
                                                        .fn = rig_log_call,
                                                        .to_id = letters_to_id,
                                                        .from_id = letters_from_id}));
    }
    return names;
}

rig *letters_other_rig(tkw_config config) {
    void *state = NULL;
    assert_int_equal(rig_setup_owner(&state), 0);
    rig_configure(state, config);
    return state;
}

void letters_end_rig(rig *r) {
    void *state = r;
    assert_int_equal(rig_teardown(&state), 0);
}

void letters_load(rig *r, saved data) {
    tkw_problem problem = {.text = "left over"};
    const tkw_status status = tkw_load(r->wheel, letters(), data.bytes, data.size, &problem);
    assert_string_equal(problem.text, "");
    assert_ok(status);
    assert_no_fault(insides_check(r->wheel));
}

tkw_arrivals *letters_import(rig *r, saved data) {
    tkw_problem problem;
    tkw_arrivals *arrivals = NULL;
    const tkw_status status =
        tkw_scope_import(r->wheel, letters(), data.bytes, data.size, &arrivals, &problem);
    assert_string_equal(problem.text, "");
    assert_ok(status);
    assert_no_fault(insides_check(r->wheel));
    return arrivals;
}

void letters_reload(rig *r, tkw_config config) {
    saved data = saved_wheel(r->wheel, letters());
    rig_configure(r, config);
    letters_load(r, data);
    saved_free(&data);
}

void letters_assert_says(const tkw_problem *problem, const char *part) {
    if (strstr(problem->text, part) == NULL) {
        fail_msg("\"%s\" does not say \"%s\"", problem->text, part);
    }
}

void letters_refused(rig *r, bool as_import, saved data, tkw_status status, const char *cause) {
    saved before = saved_wheel(r->wheel, letters());
    tkw_problem problem;
    tkw_arrivals *arrivals = (tkw_arrivals *)(void *)r;
    const tkw_status answer =
        as_import
            ? tkw_scope_import(r->wheel, letters(), data.bytes, data.size, &arrivals, &problem)
            : tkw_load(r->wheel, letters(), data.bytes, data.size, &problem);
    letters_assert_says(&problem, cause);
    assert_int_equal(answer, status);
    assert_true(!as_import || arrivals == NULL);
    saved after = saved_wheel(r->wheel, letters());
    assert_true(saved_equal(before, after));
    assert_no_fault(insides_check(r->wheel));
    saved_free(&before);
    saved_free(&after);
}
