/* What the inspector shows of one file, and its command line. */
#include "inspect/inspection.h"

#include "inspect/json.h"

#include <tickwheel/realtime.h>

#define PLAY "tests/action/saved/play.tkw"
#define UNIT "tests/action/saved/unit.tkw"

static tkw_ticks on_other(void *arg, const tkw_call *call) {
    (void)call;
    return (uintptr_t)arg;
}

static saved small_wheel(void) {
    tkw_names *const names = inspection_names("poison");
    assert_ok(tkw_names_add(
        names, &(tkw_name_spec){.name = "stun", .fn = on_other, .arg_is_number = true}));
    tkw_wheel *const wheel = tkw_create(&(tkw_config){.max_timers = 8, .max_scopes = 8});
    const tkw_scope frozen = tkw_scope_open(wheel, NULL);
    (void)tkw_after(wheel, 50, on_other, NUMBER(1));
    (void)tkw_every(wheel, 4, inspection_call, NUMBER(2));
    assert_ok(
        tkw_set(wheel, &(tkw_spec){.fn = inspection_call, .delay = 30, .scope = frozen}, NULL));
    assert_ok(tkw_advance(wheel, 10));
    assert_ok(tkw_scope_pause(wheel, frozen));
    const saved file = saved_wheel(wheel, names);
    assert_ok(tkw_destroy(wheel));
    tkw_names_destroy(names);
    return file;
}

static void a_wheel_is_shown_as_counts_and_a_list_by_due_tick(void **state) {
    (void)state;
    saved file = small_wheel();
    const inspection shown = SHOW(file, 0);
    assert_int_equal(shown.status, 0);
    inspection_assert_has(shown.out, "left: a whole save of a wheel at tick 10, ");
    assert_string_equal(strchr(shown.out, '\n'),
                        "\n\n"
                        "     count  name    in\n"
                        "         2  poison  timers\n"
                        "         1  stun    timers\n"
                        "         1  -       scopes\n"
                        "\n"
                        "timers:\n"
                        "  row  due  name    argument  remaining  period  scope\n"
                        "  #2   12   poison  2         2          4       -\n"
                        "  #1   50   stun    1         40         0       -\n"
                        "  #3   -    poison  0         20         0       #1\n"
                        "\n"
                        "scopes:\n"
                        "  row  pauses\n"
                        "  #1   1\n");
    const char *const json = SHOW(file, .as_json = true).out;
    inspection_assert_has(json, "{\"file\": \"left\", \"holds\": \"wheel\", \"tick\": 10, ");
    inspection_assert_has(json, "{\"section\": \"timers\", \"name\": \"poison\", \"count\": 2}");
    inspection_assert_has(json,
                          "{\"row\": 2, \"due\": 12, \"name\": \"poison\", \"argument\": \"2\", "
                          "\"remaining\": 2, \"period\": 4, \"calls_left\": 0, ");
    inspection_assert_has(json,
                          "\"parent\": null, \"pauses\": 1, \"numerator\": 1, \"denominator\": 1");
    saved_free(&file);
}

static void options_narrow_what_is_shown(void **state) {
    (void)state;
    saved file = small_wheel();
    assert_null(strstr(SHOW(file, .only_counts = true).out, "timers:"));
    assert_null(strstr(SHOW(file, .only_counts = true, .as_json = true).out, "rows"));
    assert_null(strstr(SHOW(file, .name = "stun").out, "poison"));
    inspection_assert_has(SHOW(file, .name = "stun").out, "#1 50 stun 1");
    inspection_assert_has(SHOW(file, .name = "stu").out, "Nothing has that name.");
    inspection_assert_has(SHOW(file, .limit = 1).out, "#2 12 poison 2 2 4 -\n and 2 more\n");
    saved_free(&file);
}

static void each_layers_pinned_file_is_shown_in_words(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {PLAY, "3 routine steps of action store\n"},
        {PLAY, "#4 #1 #3 property running 1 0 11 "},
        {PLAY, "#2 #10 floats 1 in expo 0 light "},
        {PLAY, "#2 #25 1 0 -\n"}, /* a routine, its step and its label */
        {PLAY, "#8 - 0 none 0 - 0 cancelled action"},
        {UNIT, "an export of a scope, "},
        {UNIT, "#1 - 1 notify end #1 "},
        {"tests/lens/saved/lenses.tkw", "3 finish callbacks of lens set\n"},
        {"tests/lens/saved/lenses.tkw", "#2 held no #1 finish 1 42\n"},
        {"tests/lens/saved/lenses.tkw", "#4 held finished - - 0 44\n"},
        {"tests/loop/saved/loop.tkw", "a whole save of a loop at step 18, "},
        {"tests/loop/saved/loop.tkw", "7 call timers\n"},
        {"tests/loop/saved/loop.tkw", "#1 call 11 0 0 none #1 no steps 2 734003 7.5 "},
        {"tests/loop/saved/loop.tkw", "1 \"plain call\" timers on the game time wheel\n"},
        {"tests/loop/saved/loop.tkw", "steps 18, frames 21, "},
        {"tests/loop/saved/object.tkw", "an export of a loop's object, "},
        {"tests/loop/saved/object.tkw", "2 round tickables\n"},
        {"tests/loop/saved/object.tkw", "row before after\n #1 #2 #1\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        saved file = saved_file(cases[i][0]);
        inspection_assert_has(SHOW(file, 0).out, cases[i][1]);
        assert_int_equal(SHOW(file, .as_json = true).status, 0);
        saved_free(&file);
    }
}

static void a_real_time_wheels_clock_is_shown_and_not_compared(void **state) {
    (void)state;
    tkw_realtime *const realtime = tkw_realtime_create(
        &(tkw_realtime_config){.tick_length = 3600, .wheel = {.max_timers = 8}});
    tkw_wheel *const wheel = tkw_realtime_wheel(realtime);
    tkw_names *const names = inspection_names("session");
    (void)tkw_after(wheel, 5, inspection_call, NUMBER(3));
    saved before = saved_wheel(wheel, names);
    assert_ok(tkw_realtime_add_time(realtime, 1));
    saved after = saved_wheel(wheel, names);
    inspection_assert_has(SHOW(before, 0).out, "1 session timers\n");
    inspection_assert_has(SHOW(before, 0).out, "clock of real time: tick_length 3600000000000");
    assert_false(saved_equal(before, after));
    assert_int_equal(COMPARE(before, after, 0).status, INSPECT_SAME);
    saved_free(&before);
    saved_free(&after);
    tkw_names_destroy(names);
    assert_ok(tkw_realtime_destroy(realtime));
}

static void names_stay_text_whatever_their_bytes(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"123", "\"123\"", "\"123\""},
        {"null", "null", "\"null\""},
        {"-", "\"-\"", "\"-\""},
        {"#1", "\"#1\"", "\"#1\""},
        {"%s%n", "%s%n", "\"%s%n\""},
        {"a \"b\"\\", "\"a \\\"b\\\"\\\\\"", "\"a \\\"b\\\"\\\\\""},
        {"\033[2J\n", "\"\\x1b[2J\\x0a\"", "\"\\u001b[2J\\u000a\""},
        {"\xc2\x9b", "\"\\xc2\\x9b\"", "\"\\u009b\""},
        {"\xe2\x80\xa8", "\"\\xe2\\x80\\xa8\"", "\"\\u2028\""},
        {"caf\xc3\xa9", "caf\xc3\xa9", "\"caf\\u00e9\""},
        {"\xf0\x9f\x90\x89", "\xf0\x9f\x90\x89", "\"\\ud83d\\udc09\""},
        {"caf\xe9", "\"caf\\xe9\"", "\"caf\\ufffd\", \"name_hex\": \"636166e9\""},
        {"\xc0\xaf", "\"\\xc0\\xaf\"", "\"\\ufffd\\ufffd\", \"name_hex\": \"c0af\""},
        {"\xed\xa0\x80", "\"\\xed\\xa0\\x80\"",
         "\"\\ufffd\\ufffd\\ufffd\", \"name_hex\": \"eda080\""},
    };
    tkw_wheel *const wheel = tkw_create(&(tkw_config){.max_timers = 8});
    (void)tkw_after(wheel, 5, inspection_call, NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char expected[128];
        tkw_names *const names = inspection_names(cases[i][0]);
        saved file = saved_wheel(wheel, names);
        snprintf(expected, sizeof expected, " 1 %s timers\n", cases[i][1]);
        inspection_assert_has(SHOW(file, 0).out, expected);
        snprintf(expected, sizeof expected, "\"name\": %s, \"count\": 1}", cases[i][2]);
        inspection_assert_has(SHOW(file, .as_json = true).out, expected);
        saved_free(&file);
        tkw_names_destroy(names);
    }
    assert_ok(tkw_destroy(wheel));
}

static void the_check_of_json_refuses_what_is_not(void **state) {
    (void)state;
    static const char *const texts[] = {"{\"a\": nan}\n", "[1,]\n",      "[01]\n", "[\"\\x1b\"]\n",
                                        "[\"\xff\"]\n",   "{\"a\" 1}\n", "[1]]\n", "[\"a]\n"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_false(json_is_valid(texts[i]));
    }
}

static void the_command_line_gives_diffs_exit_statuses(void **state) {
    (void)state;
    static const struct {
        const char *arguments;
        int status;
        const char *says;
    } cases[] = {
        {"--help", 0, "--embedded"},
        {"--version", 0, "tickwheel-inspect 1."},
        {PLAY " --json --limit=1 --name routine", 0, "\"count\": 3, \"rows\""},
        {"--json -- " PLAY " " PLAY, 0, "\"differences\": [],\n\"count\": 0}"},
        {PLAY " " UNIT, 1, "holds wheel != scope\n"},
        {PLAY " tests/lens/saved/lenses.tkw", 1, " more (--limit shows them)\n"},
        {"", 2, "give one file"},
        {"a b c", 2, "c is a third file"},
        {"--jsno a", 2, "unknown option \"--jsno\""},
        {"a --limit", 2, "--limit needs"},
        {"a --limit -1", 2, "--limit needs"},
        {"a --name", 2, "--name needs"},
        {"--counts a b", 2, "--counts is for one file"},
        {PLAY " missing", 2, "missing: No such file"},
        {"two\nlines", 2, "\"two\\x0alines\": "},
        {"tests", 2, "tests: Is a directory"},
        {PLAY " README.md", 2, "README.md: The data is not a tickwheel save"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const inspection result = inspection_of_command(cases[i].arguments);
        inspection_assert_has(cases[i].status == 2 ? result.err : result.out, cases[i].says);
        assert_int_equal(result.status, cases[i].status);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wheel_is_shown_as_counts_and_a_list_by_due_tick),
        cmocka_unit_test(options_narrow_what_is_shown),
        cmocka_unit_test(each_layers_pinned_file_is_shown_in_words),
        cmocka_unit_test(a_real_time_wheels_clock_is_shown_and_not_compared),
        cmocka_unit_test(names_stay_text_whatever_their_bytes),
        cmocka_unit_test(the_check_of_json_refuses_what_is_not),
        cmocka_unit_test(the_command_line_gives_diffs_exit_statuses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
