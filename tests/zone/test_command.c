/* tickwheel-zone as its user meets it: options, messages, exit statuses and the report. */
#include "support/testing.h"

#include "common/appendix.h"
#include "state/saved.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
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
        {"--rollback 0", "--rollback"},
        {"--rollback", "--rollback"},
        {"--save", "--save"},
        {"--save=", "--save"},
        {"--load --ticks 5", "--load"},
        {"--engine list --save a", "--save needs --engine wheel"},
        {"--load a --engine list", "--load needs --engine wheel"},
        {"--rollback 2 --engine list", "--rollback needs --engine wheel"},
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
    static const char *const options[] = {"--entities", "--threads", "--ticks",  "--seed",
                                          "--think",    "--engine",  "--save",   "--load",
                                          "--rollback", "--help",    "--version"};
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
    assert_int_equal(checksum_of(SMALL " --rollback 3"), checksum);
    assert_int_equal(checksum_of(SMALL " --save whole"), checksum);
    (void)checksum_of(SMALL " --ticks 99 --save part");
    assert_int_equal(checksum_of("--load part --ticks 1"), checksum);
    assert_int_equal(checksum_of(SMALL " --seed 1 --load=part --ticks 1"), checksum);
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

/* ---- Files ---- */

static void assert_fails(const char *arguments, const char *cause) {
    const outcome result = run(arguments);
    assert_contains(result.err, cause);
    assert_int_equal(result.status, 1);
    assert_string_equal(result.out, "");
    assert_int_equal(strcspn(result.err, "\n"), strlen(result.err) - 1);
}

static saved good_file(void) {
    (void)checksum_of(SMALL " --save good");
    return saved_file("good");
}

static void assert_not_loaded(const void *bytes, size_t size, const char *cause) {
    FILE *const file = fopen("bad", "wb");
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
    assert_fails("--load bad", cause);
}

static void a_damaged_file_gets_one_line_that_names_the_cause(void **state) {
    (void)state;
    saved file = good_file();
    appendix_parts parts;
    assert_no_fault(appendix_split(file.bytes, file.size, &parts));
    const size_t cuts[] = {0, 20, parts.save_size - 1, parts.save_size + 1, file.size - 1};
    for (size_t i = 0; i < COUNT_OF(cuts); i++) {
        assert_not_loaded(file.bytes, cuts[i], "cut short");
    }
    const size_t places[] = {100, parts.save_size, parts.save_size + 200, file.size - 1};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        file.bytes[places[i]] ^= 1;
        assert_not_loaded(file.bytes, file.size, "altered");
        file.bytes[places[i]] ^= 1;
    }
    assert_not_loaded(file.bytes, parts.save_size, "no zone's data");
    (void)saved_append(&file, "\n", 1);
    assert_not_loaded(file.bytes, file.size, "goes on after");
    memcpy(file.bytes + 1, APPENDIX_FILE_START, sizeof APPENDIX_FILE_START - 1);
    assert_not_loaded(file.bytes + 1, file.size - 1, "line ends");
    saved_free(&file);
    assert_fails("--load missing", "cannot load 'missing': No such file");
    assert_fails("--load .", "Is a directory");
    assert_fails("--load " ZONE_PATH, "another kind of file");
}

static void assert_forgery_not_loaded(saved file, size_t at, uint8_t byte, const char *cause) {
    saved copy = saved_copy(file);
    appendix_parts parts;
    assert_no_fault(appendix_split(copy.bytes, copy.size, &parts));
    copy.bytes[(size_t)(parts.data - copy.bytes) + at] = byte;
    appendix_writer writer = appendix_writer_for(fopen("bad", "wb"));
    assert_true(appendix_write(&writer, copy.bytes, copy.size - 8) && appendix_end(&writer));
    assert_int_equal(fclose(writer.stream), 0);
    saved_free(&copy);
    assert_fails("--load bad", cause);
}

static void bad_data_with_a_good_checksum_is_refused(void **state) {
    (void)state;
    enum {
        VERSION = 4,
        ENTITY_COUNT = 8,
        FIRST_ENTITY = 80,
        TARGET = 24,
        LIFE = 32
    };
    saved file = good_file();
    assert_forgery_not_loaded(file, VERSION, 2, "another version's");
    assert_forgery_not_loaded(file, ENTITY_COUNT + 2, 1, "data is malformed");
    assert_forgery_not_loaded(file, FIRST_ENTITY + TARGET + 2, 1, "entity is malformed");
    assert_forgery_not_loaded(file, FIRST_ENTITY + LIFE, 9, "entity is malformed");
    saved_free(&file);
}

static void options_that_contradict_the_save_are_refused(void **state) {
    (void)state;
    (void)checksum_of(SMALL " --save good");
    assert_fails("--load good --entities 501", "--entities 500, not 501");
    assert_fails("--load good --seed 2", "--seed 1, not 2");
    assert_fails("--load good --think 4", "--think 0, not 4");
}

/* The run would take hours. */
static void a_path_that_cannot_be_written_is_refused_before_the_run(void **state) {
    (void)state;
    assert_fails("--ticks 100000000 --save missing/zone", "cannot save to 'missing/zone': No such");
    assert_fails("--ticks 100000000 --save .", "Is a directory");
}

static void a_save_that_fails_half_way_keeps_the_old_file(void **state) {
    (void)state;
    saved before = good_file();
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    (void)signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){before.size / 2, usual.rlim_max}), 0);
    const outcome result = run("--load good --ticks 5 --save good");
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(result.status, 1);
    assert_contains(result.err, "cannot save to 'good': File too large\n");
    saved after = saved_file("good");
    assert_true(saved_equal(before, after));
    assert_int_equal(access("good.0.tmp", F_OK), -1);
    saved_free(&before);
    saved_free(&after);
}

int main(void) {
    harness_require(chdir(SCRATCH_DIRECTORY) == 0, "a directory for the saves");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_option_gets_one_line_that_names_it),
        cmocka_unit_test(help_lists_every_option),
        cmocka_unit_test(version_is_the_librarys),
        cmocka_unit_test(the_report_has_its_lines_and_no_progress),
        cmocka_unit_test(only_the_zones_own_options_change_the_checksum),
        cmocka_unit_test(a_terminal_is_shown_progress),
        cmocka_unit_test(output_that_cannot_be_written_is_a_failure),
        cmocka_unit_test(a_damaged_file_gets_one_line_that_names_the_cause),
        cmocka_unit_test(bad_data_with_a_good_checksum_is_refused),
        cmocka_unit_test(options_that_contradict_the_save_are_refused),
        cmocka_unit_test(a_path_that_cannot_be_written_is_refused_before_the_run),
        cmocka_unit_test(a_save_that_fails_half_way_keeps_the_old_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
