#include "lens/booth.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void log_change(void *arg, const tkw_lens_event *event) {
    static const char *const causes[] = {"", "", ":expired", ":closed", ":destroyed"};
    const booth *b = arg;
    char word[64];
    snprintf(word, sizeof word, "%c%c%s@%llu", event->change == TKW_LENS_ACQUIRED ? '+' : '-',
             *(const char *)event->payload, causes[event->change],
             (unsigned long long)tkw_now(b->wheel));
    const bool is_ours = event->set == b->set && event->wheel == b->wheel;
    rig_note(b->rig, is_ours && tkw_is_owner(b->wheel) ? word : "!context");
}

void booth_log_finish(void *callback, const tkw_lens_event *event) {
    const booth_callback *own = callback;
    char word[8];
    snprintf(word, sizeof word, "%c(%c)", own->name,
             event->payload != NULL ? *(const char *)event->payload : '?');
    rig_note(own->booth->rig, event->wheel == own->booth->wheel ? word : "!context");
}

int booth_setup(void **state) {
    booth *b = harness_calloc(1, sizeof *b);
    rig_setup_owner(state);
    b->rig = *state;
    CONFIGURE(b->rig, .max_timers = 64);
    b->wheel = b->rig->wheel;
    const tkw_lens_set_config config = {.payload_size = 1,
                                        .max_lenses = BOOTH_LENSES,
                                        .max_callbacks = BOOTH_CALLBACKS,
                                        .on_change = log_change,
                                        .arg = b};
    b->set = tkw_lens_set_create(b->wheel, &config);
    assert_non_null(b->set);
    *state = b;
    return 0;
}

static bool finish_visited(void *set, tkw_lens lens, void *payload) {
    (void)payload;
    return tkw_lens_finish(set, lens) == TKW_OK;
}

int booth_teardown(void **state) {
    booth *b = *state;
    if (b->set != NULL) {
        assert_ok(tkw_lens_visit(b->set, finish_visited, b->set));
        assert_ok(tkw_sync(b->wheel));
        assert_false(tkw_lens_any(b->set));
        assert_int_equal(rig_stats(b->rig).pending, 0);
        booth_callback callback = {b, 'z'};
        for (int i = 0; i < BOOTH_LENSES; i++) {
            const tkw_lens lens = ACQUIRE("Z");
            assert_int_equal(tkw_lens_on_finish(b->set, lens, booth_log_finish, &callback),
                             i < BOOTH_CALLBACKS ? TKW_OK : TKW_FULL);
        }
        assert_ok(tkw_lens_set_destroy(b->set));
    }
    *state = b->rig;
    free(b);
    return rig_teardown(state);
}

tkw_lens booth_acquire(booth *b, tkw_wheel *route, tkw_lens_spec spec) {
    tkw_lens lens;
    harness_require(tkw_lens_acquire_in(b->set, route, &spec, &lens) == TKW_OK, "a lens");
    return lens;
}

static bool add_letter(void *letters, tkw_lens lens, void *payload) {
    (void)lens;
    ((char *)letters)[strlen(letters)] = *(const char *)payload;
    return true;
}

const char *booth_letters(booth *b) {
    memset(b->seen, 0, sizeof b->seen);
    assert_ok(tkw_lens_visit(b->set, add_letter, b->seen));
    return b->seen;
}
