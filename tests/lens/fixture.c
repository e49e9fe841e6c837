#include "lens/fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void log_change(void *arg, const tkw_lens_event *event) {
    static const char *const causes[] = {"", "", ":expired", ":closed", ":destroyed"};
    const lens_fixture *f = arg;
    char word[64];
    snprintf(word, sizeof word, "%c%c%s@%llu", event->change == TKW_LENS_ACQUIRED ? '+' : '-',
             *(const char *)event->payload, causes[event->change],
             (unsigned long long)tkw_now(f->wheel));
    const bool is_ours = event->set == f->set && event->wheel == f->wheel;
    rig_note(f->rig, is_ours && tkw_is_owner(f->wheel) ? word : "!context");
}

void lens_log_finish(void *callback, const tkw_lens_event *event) {
    const lens_label *own = callback;
    char word[8];
    snprintf(word, sizeof word, "%c(%c)", own->name,
             event->payload != NULL ? *(const char *)event->payload : '?');
    rig_note(own->fixture->rig, event->wheel == own->fixture->wheel ? word : "!context");
}

int lens_fixture_setup(void **state) {
    lens_fixture *f = harness_calloc(1, sizeof *f);
    rig_setup_owner(state);
    f->rig = *state;
    CONFIGURE(f->rig, .max_timers = 64);
    f->wheel = f->rig->wheel;
    const tkw_lens_set_config config = {.payload_size = 1,
                                        .max_lenses = FIXTURE_LENSES,
                                        .max_callbacks = FIXTURE_CALLBACKS,
                                        .on_change = log_change,
                                        .arg = f};
    f->set = tkw_lens_set_create(f->wheel, &config);
    assert_non_null(f->set);
    *state = f;
    return 0;
}

static bool finish_visited(void *set, tkw_lens lens, void *payload) {
    (void)payload;
    return tkw_lens_finish(set, lens) == TKW_OK;
}

int lens_fixture_teardown(void **state) {
    lens_fixture *f = *state;
    if (f->set != NULL) {
        assert_ok(tkw_lens_visit(f->set, finish_visited, f->set));
        assert_ok(tkw_sync(f->wheel));
        assert_false(tkw_lens_any(f->set));
        assert_int_equal(rig_stats(f->rig).pending, 0);
        lens_label callback = {f, 'z'};
        for (int i = 0; i < FIXTURE_LENSES; i++) {
            const tkw_lens lens = ACQUIRE("Z");
            assert_int_equal(tkw_lens_on_finish(f->set, lens, lens_log_finish, &callback),
                             i < FIXTURE_CALLBACKS ? TKW_OK : TKW_FULL);
        }
        assert_ok(tkw_lens_set_destroy(f->set));
    }
    *state = f->rig;
    free(f);
    return rig_teardown(state);
}

tkw_lens lens_must_acquire(lens_fixture *f, tkw_wheel *route, tkw_lens_spec spec) {
    tkw_lens lens;
    harness_require(tkw_lens_acquire_in(f->set, route, &spec, &lens) == TKW_OK, "a lens");
    return lens;
}

static bool add_letter(void *letters, tkw_lens lens, void *payload) {
    (void)lens;
    ((char *)letters)[strlen(letters)] = *(const char *)payload;
    return true;
}

const char *lens_letters(lens_fixture *f) {
    memset(f->seen, 0, sizeof f->seen);
    assert_ok(tkw_lens_visit(f->set, add_letter, f->seen));
    return f->seen;
}
