#include "lens/theatre.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lens/set.h"
#include "support/insides.h"

static void note(lens_theatre *theatre, const char *word) {
    const size_t length = strlen(theatre->log);
    (void)snprintf(theatre->log + length, sizeof theatre->log - length, "%s%s",
                   length != 0 ? " " : "", word);
}

static void log_change(void *theatre, const tkw_lens_event *event) {
    static const char *const causes[] = {"", "", ":expired", ":closed", ":destroyed"};
    char word[64];
    (void)snprintf(word, sizeof word, "%c%c%s@%u", event->change == TKW_LENS_ACQUIRED ? '+' : '-',
                   *(const char *)event->payload, causes[event->change],
                   (unsigned)tkw_now(event->wheel));
    note(theatre, word);
}

void theatre_log_finish(void *label, const tkw_lens_event *event) {
    const theatre_label *own = label;
    char word[8];
    (void)snprintf(word, sizeof word, "%c(%c)", own->letter,
                   event->payload != NULL ? *(const char *)event->payload : '?');
    note(own->theatre, word);
}

static bool label_to_id(void *theatre, void *label, uint64_t *id) {
    *id = (uint64_t)((theatre_label *)label - ((lens_theatre *)theatre)->labels);
    return true;
}

static bool label_from_id(void *user, uint64_t id, void **label) {
    lens_theatre *theatre = user;
    *label = id < COUNT_OF(theatre->labels) ? &theatre->labels[id] : NULL;
    return *label != NULL;
}

tkw_lens_set *theatre_add_set(lens_theatre *theatre, tkw_lens_set_config config) {
    config.payload_size = config.payload_size != 0 ? config.payload_size : 1;
    config.max_lenses = config.max_lenses != 0 ? config.max_lenses : THEATRE_LENSES;
    config.max_callbacks = config.max_callbacks != 0 ? config.max_callbacks : THEATRE_CALLBACKS;
    config.on_change = log_change;
    config.arg = theatre;
    tkw_lens_set *set = tkw_lens_set_create(theatre->wheel, &config);
    assert_non_null(set);
    return set;
}

lens_theatre *theatre_create(tkw_lens_set_config config) {
    lens_theatre *theatre = harness_calloc(1, sizeof *theatre);
    for (size_t i = 0; i < COUNT_OF(theatre->labels); i++) {
        theatre->labels[i] = (theatre_label){theatre, (char)('a' + i)};
    }
    theatre->wheel =
        tkw_create(&(tkw_config){.max_timers = 64, .max_commands = 64, .user = theatre});
    theatre->set = theatre_add_set(theatre, config);
    theatre->names = tkw_names_create();
    const tkw_name_spec spec = {.name = "finish", .to_id = label_to_id, .from_id = label_from_id};
    assert_ok(tkw_names_add_lens(theatre->names, &spec, theatre_log_finish));
    return theatre;
}

static bool finish_visited(void *set, tkw_lens lens, void *payload) {
    (void)payload;
    return tkw_lens_finish(set, lens) == TKW_OK;
}

static void assert_no_rows(const tkwi_table *table) {
    for (uint32_t index = tkwi_table_touched(table); index != 0; index--) {
        assert_int_equal(tkwi_table_low_bits(table, tkwi_word_load(tkwi_table_word(table, index))),
                         0);
    }
}

void theatre_destroy(lens_theatre *theatre) {
    assert_no_fault(insides_check(theatre->wheel));
    assert_ok(tkw_lens_visit(theatre->set, finish_visited, theatre->set));
    assert_ok(tkw_sync(theatre->wheel));
    assert_false(tkw_lens_any(theatre->set));
    assert_no_rows(&theatre->set->lenses);
    assert_no_rows(&theatre->set->callbacks);
    assert_int_equal(atomic_load(&theatre->set->references), 1);
    assert_ok(tkw_lens_set_destroy(theatre->set));
    assert_ok(tkw_destroy(theatre->wheel));
    tkw_names_destroy(theatre->names);
    free(theatre);
}

tkw_lens theatre_acquire(lens_theatre *theatre, tkw_lens_spec spec) {
    tkw_lens lens;
    harness_require(tkw_lens_acquire(theatre->set, &spec, &lens) == TKW_OK, "a lens");
    return lens;
}

void theatre_on_finish(lens_theatre *theatre, tkw_lens lens, char letter) {
    assert_ok(tkw_lens_on_finish(theatre->set, lens, theatre_log_finish, LABEL(theatre, letter)));
}

/* A thread that has given the wheel up is another thread, even where there are no others. */
tkw_lens theatre_acquire_elsewhere(lens_theatre *theatre, tkw_lens_spec spec) {
    assert_ok(tkw_disown(theatre->wheel));
    const tkw_lens lens = theatre_acquire(theatre, spec);
    assert_ok(tkw_own(theatre->wheel));
    return lens;
}

void theatre_finish_elsewhere(lens_theatre *theatre, tkw_lens lens) {
    assert_ok(tkw_disown(theatre->wheel));
    assert_ok(tkw_lens_finish(theatre->set, lens));
    assert_ok(tkw_own(theatre->wheel));
}

const char *theatre_log_at(lens_theatre *theatre, tkw_ticks tick) {
    assert_ok(tkw_advance(theatre->wheel, tick - tkw_now(theatre->wheel)));
    memcpy(theatre->taken, theatre->log, sizeof theatre->taken);
    theatre->log[0] = '\0';
    return theatre->taken;
}

static bool add_letter(void *letters, tkw_lens lens, void *payload) {
    (void)lens;
    ((char *)letters)[strlen(letters)] = *(const char *)payload;
    return true;
}

const char *theatre_letters(lens_theatre *theatre) {
    memset(theatre->taken, 0, sizeof theatre->taken);
    assert_ok(tkw_lens_visit(theatre->set, add_letter, theatre->taken));
    return theatre->taken;
}
