/* The tools' files: reading one whole, and replacing one in a single step. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "support/testing.h"

#define PATH SCRATCH_DIRECTORY "/replaced"
#define LINK SCRATCH_DIRECTORY "/link"
#define FIRST_TEMPORARY PATH ".0.tmp"
#define SECOND_TEMPORARY PATH ".1.tmp"

static int remove_files(void **state) {
    (void)state;
    remove(PATH);
    remove(LINK);
    remove(FIRST_TEMPORARY);
    remove(SECOND_TEMPORARY);
    return 0;
}

static void assert_holds(const char *path, const char *text) {
    size_t size = 0;
    char *const bytes = file_read(path, SIZE_MAX, &size);
    assert_non_null(bytes);
    assert_int_equal(size, strlen(text));
    assert_memory_equal(bytes, text, size);
    free(bytes);
}

static file_replacement begin_with(const char *path, const char *text) {
    file_replacement replacement;
    assert_true(file_replace_begin(&replacement, path));
    fputs(text, replacement.stream);
    assert_int_equal(fflush(replacement.stream), 0);
    return replacement;
}

static void replace_with(const char *path, const char *text) {
    file_replacement replacement = begin_with(path, text);
    assert_true(file_replace_commit(&replacement));
}

static void the_old_file_stays_whole_until_the_commit(void **state) {
    (void)state;
    replace_with(PATH, "old\n\r\n\x1a.");
    file_replacement replacement = begin_with(PATH, "new");
    assert_holds(PATH, "old\n\r\n\x1a.");
    assert_true(file_replace_commit(&replacement));
    assert_holds(PATH, "new");
    assert_int_not_equal(access(FIRST_TEMPORARY, F_OK), 0);
}

static void an_abandoned_replacement_leaves_only_the_old_file(void **state) {
    (void)state;
    replace_with(PATH, "old");
    file_replacement replacement = begin_with(PATH, "new");
    assert_int_equal(access(FIRST_TEMPORARY, F_OK), 0);
    file_replace_abandon(&replacement);
    assert_holds(PATH, "old");
    assert_int_not_equal(access(FIRST_TEMPORARY, F_OK), 0);
}

static void a_failed_write_fails_the_commit_and_keeps_the_old_file(void **state) {
    (void)state;
    replace_with(PATH, "old");
    file_replacement replacement = begin_with(PATH, "half");
    replacement.stream = freopen(FIRST_TEMPORARY, "rb", replacement.stream);
    assert_int_equal(fputc('x', replacement.stream), EOF);
    assert_false(file_replace_commit(&replacement));
    assert_holds(PATH, "old");
    assert_int_not_equal(access(FIRST_TEMPORARY, F_OK), 0);
}

static void two_writers_of_one_file_do_not_mix(void **state) {
    (void)state;
    file_replacement first = begin_with(PATH, "the first");
    file_replacement second = begin_with(PATH, "second");
    assert_true(file_replace_commit(&second));
    assert_holds(PATH, "second");
    assert_true(file_replace_commit(&first));
    assert_holds(PATH, "the first");
}

static void a_bad_path_is_refused_with_its_cause(void **state) {
    (void)state;
    static const struct {
        const char *path;
        int cause;
    } cases[] = {{SCRATCH_DIRECTORY, EISDIR}, {SCRATCH_DIRECTORY "/none/file", ENOENT}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        file_replacement replacement;
        size_t size = 0;
        assert_false(file_replace_begin(&replacement, cases[i].path));
        assert_int_equal(errno, cases[i].cause);
        assert_null(file_read(cases[i].path, SIZE_MAX, &size));
        assert_int_equal(errno, cases[i].cause);
    }
}

static void a_file_is_read_whole_up_to_the_limit(void **state) {
    (void)state;
    static const size_t sizes[] = {0, 1, 65535, 65536, 65537, 200000};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        char *const text = harness_calloc(sizes[i] + 1, 1);
        memset(text, 'a' + (int)i, sizes[i]);
        replace_with(PATH, text);
        assert_holds(PATH, text);
        free(text);
        size_t size = 0;
        void *const at_the_limit = file_read(PATH, sizes[i], &size);
        assert_non_null(at_the_limit);
        free(at_the_limit);
        if (sizes[i] != 0) {
            assert_null(file_read(PATH, sizes[i] - 1, &size));
            assert_int_equal(errno, EFBIG);
        }
    }
}

static void a_replacement_keeps_the_mode_and_follows_a_link(void **state) {
    (void)state;
#ifdef _WIN32
    skip();
#else
    replace_with(PATH, "old");
    assert_int_equal(chmod(PATH, 0640), 0);
    assert_int_equal(symlink("replaced", LINK), 0);
    replace_with(LINK, "new");
    assert_holds(PATH, "new");
    struct stat status;
    assert_int_equal(stat(PATH, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0640);
#endif
}

#define FILE_TEST(name) cmocka_unit_test_setup_teardown(name, remove_files, remove_files)

int main(void) {
    const struct CMUnitTest tests[] = {
        FILE_TEST(the_old_file_stays_whole_until_the_commit),
        FILE_TEST(an_abandoned_replacement_leaves_only_the_old_file),
        FILE_TEST(a_failed_write_fails_the_commit_and_keeps_the_old_file),
        FILE_TEST(two_writers_of_one_file_do_not_mix),
        FILE_TEST(a_bad_path_is_refused_with_its_cause),
        FILE_TEST(a_file_is_read_whole_up_to_the_limit),
        FILE_TEST(a_replacement_keeps_the_mode_and_follows_a_link),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
