/* tickwheel-zone as its user meets it: options, messages, exit statuses and the report. */
#include "support/testing.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SMALL "--entities 500 --ticks 100"

typedef struct {
    int status;
    char out[2048];
    char err[2048];
} outcome;

/* `arguments` are split at spaces. */
static int run_on(const char *arguments, int out, int err) {
    char words[256];
    char *argv[16] = {ZONE_PATH};
    char *rest = NULL;
    snprintf(words, sizeof words, "%s", arguments);
    for (size_t i = 1; i + 1 < COUNT_OF(argv); i++) {
        argv[i] = strtok_r(i == 1 ? words : NULL, " ", &rest);
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);
    pid_t child = 0;
    int status = 0;
    assert_int_equal(posix_spawn(&child, ZONE_PATH, &actions, NULL, argv, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

static void read_and_close(int file, char *text, size_t size) {
    const ssize_t length = read(file, text, size - 1);
    text[length > 0 ? length : 0] = '\0';
    close(file);
}

static outcome run(const char *arguments) {
    int out[2];
    int err[2];
    assert_int_equal(pipe2(out, O_NONBLOCK), 0);
    assert_int_equal(pipe2(err, O_NONBLOCK), 0);
    outcome result = {.status = run_on(arguments, out[1], err[1])};
    read_and_close(out[0], result.out, sizeof result.out);
    read_and_close(err[0], result.err, sizeof result.err);
    close(out[1]);
    close(err[1]);
    return result;
}

static void assert_contains(const char *text, const char *part) {
    if (strstr(text, part) == NULL) {
        fail_msg("\"%s\" is not in \"%s\"", part, text);
    }
}

static uint64_t checksum_of(const char *arguments) {
    static const char label[] = "\nchecksum: ";
    const outcome result = run(arguments);
    assert_int_equal(result.status, 0);
    assert_contains(result.out, label);
    const char *digits = strstr(result.out, label) + strlen(label);
    char *end = NULL;
    const uint64_t checksum = strtoull(digits, &end, 16);
    assert_int_equal(end - digits, 16);
    assert_string_equal(end, "\n");
    return checksum;
}

static void a_bad_option_gets_one_line_that_names_it(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"--entities 0", "--entities"},
        {"--entities 50000001", "--entities"},
        {"--entities 4294967297", "--entities"},
        {"--entities 1e6", "--entities"},
        {"--entities=", "--entities"},
        {"--threads -1", "--threads"},
        {"--threads 1025", "--threads"},
        {"--threads --ticks 5", "--threads"},
        {"--ticks 5 --threads", "--threads"},
        {"--ticks 2.5", "--ticks"},
        {"--ticks 1\n2", "--ticks"},
        {"--seed 18446744073709551616", "--seed"},
        {"--think 0", "--think"},
        {"--seed +1", "--seed"},
        {"--engine heap", "--engine"},
        {"--engine", "--engine"},
        {"--tick 5", "'--tick'"},
        {"--version=2", "--version"},
        {"-x", "-x"},
        {"100", "100"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const outcome result = run(cases[i][0]);
        assert_int_equal(result.status, 2);
        assert_string_equal(result.out, "");
        assert_contains(result.err, cases[i][1]);
        assert_int_equal(strcspn(result.err, "\n"), strlen(result.err) - 1);
    }
}

static void help_lists_every_option(void **state) {
    (void)state;
    static const char *const options[] = {"--entities", "--threads", "--ticks", "--seed",
                                          "--think",    "--engine",  "--help",  "--version"};
    const outcome result = run("--help");
    assert_int_equal(result.status, 0);
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        assert_contains(result.out, options[i]);
    }
}

static void version_is_the_librarys(void **state) {
    (void)state;
    char expected[64];
    snprintf(expected, sizeof expected, "tickwheel-zone %d.%d.%d\n", TKW_VERSION_MAJOR,
             TKW_VERSION_MINOR, TKW_VERSION_PATCH);
    const outcome result = run("--version");
    assert_int_equal(result.status, 0);
    assert_string_equal(result.out, expected);
}

static void the_report_has_its_lines_and_no_progress(void **state) {
    (void)state;
    static const char *const parts[] = {
        "engine: list, entities: 500, threads: 3, ticks: 100, seed: 18446744073709551615\n",
        "\ntimers set: ",
        "\ntimers fired: ",
        "\nlive timers: ",
        "\nbytes a timer: ",
        " p50 ",
        " p99 ",
        " worst "};
    const outcome result = run(SMALL " --threads=3 --engine list --seed 18446744073709551615");
    assert_int_equal(result.status, 0);
    assert_string_equal(result.err, "");
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        assert_contains(result.out, parts[i]);
    }
}

static void only_the_zones_own_options_change_the_checksum(void **state) {
    (void)state;
    const uint64_t checksum = checksum_of(SMALL);
    assert_int_equal(checksum_of(SMALL " --threads 5"), checksum);
    assert_int_equal(checksum_of(SMALL " --engine=list"), checksum);
    assert_int_not_equal(checksum_of(SMALL " --think 4"), checksum);
    assert_int_not_equal(checksum_of(SMALL " --seed 0"), checksum);
    assert_int_not_equal(checksum_of(SMALL " --ticks 120"), checksum);
    assert_int_not_equal(checksum_of(SMALL " --entities 600"), checksum);
}

static void a_terminal_is_shown_progress(void **state) {
    (void)state;
    const int screen = posix_openpt(O_RDWR | O_NOCTTY);
    if (screen < 0) {
        skip();
    }
    assert_int_equal(unlockpt(screen), 0);
    const int terminal = open(ptsname(screen), O_WRONLY | O_NOCTTY);
    assert_int_equal(run_on(SMALL, terminal, terminal), 0);
    close(terminal);
    char shown[256];
    read_and_close(screen, shown, sizeof shown);
    assert_contains(shown, "\rtick 1 of 100");
}

static void output_that_cannot_be_written_is_a_failure(void **state) {
    (void)state;
    const int full = open("/dev/full", O_WRONLY);
    assert_int_equal(run_on(SMALL, full, full), 1);
    close(full);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_option_gets_one_line_that_names_it),
        cmocka_unit_test(help_lists_every_option),
        cmocka_unit_test(version_is_the_librarys),
        cmocka_unit_test(the_report_has_its_lines_and_no_progress),
        cmocka_unit_test(only_the_zones_own_options_change_the_checksum),
        cmocka_unit_test(a_terminal_is_shown_progress),
        cmocka_unit_test(output_that_cannot_be_written_is_a_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
