/* The real descriptor: its clock, a child of fork, and a save from another process. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <tickwheel/realtime.h>
#include <tickwheel/state.h>
#include <time.h>
#include <unistd.h>

#include "support/rig.h"

enum {
    PATIENCE_MS = 20000
};

static long clock_of(int descriptor) {
    char text[512] = {0};
    snprintf(text, sizeof text, "/proc/self/fdinfo/%d", descriptor);
    FILE *const file = fopen(text, "r");
    harness_require(file != NULL, "the descriptor's description");
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    const char *const field = strstr(text, "clockid:");
    return field != NULL ? strtol(field + strlen("clockid:"), NULL, 10) : -1;
}

/* False if the descriptor falls silent first. */
static bool dispatch_until_called(tkw_realtime *realtime, const uint64_t *calls) {
    struct pollfd watched = {.fd = tkw_realtime_fd(realtime), .events = POLLIN};
    while (*calls == 0 && poll(&watched, 1, PATIENCE_MS) == 1 &&
           tkw_realtime_dispatch(realtime) == TKW_OK) {
    }
    return *calls == 1;
}

static void the_descriptor_is_on_the_chosen_clock(void **state) {
    (void)state;
    const long ids[] = {CLOCK_MONOTONIC, CLOCK_BOOTTIME};
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        tkw_realtime *const realtime =
            tkw_realtime_create(&(tkw_realtime_config){.clock = (tkw_realtime_clock)i});
        const long id = clock_of(tkw_realtime_fd(realtime));
        assert_true(id == ids[i] || id == -1); /* not every kernel tells */
        uint64_t calls = 0;
        (void)tkw_after(tkw_realtime_wheel(realtime), 2, rig_count_call, &calls);
        assert_true(dispatch_until_called(realtime, &calls));
        assert_ok(tkw_realtime_destroy(realtime));
    }
}

/* The child's last dispatch has nothing to wait for, so it disarms its descriptor. */
static bool run_as_child(tkw_realtime *realtime, const uint64_t *calls, bool closes_first) {
    const int descriptor = tkw_realtime_fd(realtime);
    if (closes_first) {
        close(descriptor);
    }
    return tkw_realtime_after_fork(realtime) == TKW_OK && tkw_realtime_fd(realtime) == descriptor &&
           fcntl(descriptor, F_GETFD) == FD_CLOEXEC && dispatch_until_called(realtime, calls) &&
           tkw_realtime_destroy(realtime) == TKW_OK;
}

static void parent_and_child_both_get_their_timer(void **state) {
    (void)state;
    for (int closes_first = 0; closes_first <= 1; closes_first++) {
        tkw_realtime *const realtime = tkw_realtime_create(NULL);
        uint64_t calls = 0;
        (void)tkw_after(tkw_realtime_wheel(realtime), 0, rig_count_call, &calls);
        const pid_t child = fork();
        if (child == 0) {
            _exit(run_as_child(realtime, &calls, closes_first) ? 0 : 1);
        }
        int status = -1;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(status, 0);
        assert_true(dispatch_until_called(realtime, &calls));
        assert_ok(tkw_realtime_destroy(realtime));
    }
}

static void *try_as_a_stranger(void *realtime) {
    harness_require(tkw_realtime_after_fork(realtime) == TKW_NOT_OWNER, "a refusal");
    return NULL;
}

static void a_refused_after_fork_changes_nothing(void **state) {
    (void)state;
    tkw_realtime *const realtime = tkw_realtime_create(NULL);
    uint64_t calls = 0;
    (void)tkw_after(tkw_realtime_wheel(realtime), 1, rig_count_call, &calls);
    assert_int_equal(tkw_realtime_after_fork(NULL), TKW_INVALID);
    harness_elsewhere(try_as_a_stranger, realtime);

    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, usual.rlim_max}), 0);
    const tkw_status status = tkw_realtime_after_fork(realtime);
    const int cause = errno;
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);
    assert_int_equal(status, TKW_FULL);
    assert_int_equal(cause, EMFILE);
    assert_true(dispatch_until_called(realtime, &calls));
    assert_ok(tkw_realtime_destroy(realtime));
}

static uint64_t monotonic_ms(void) {
    struct timespec now;
    harness_require(clock_gettime(CLOCK_MONOTONIC, &now) == 0, "the clock");
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static tkw_ticks count_in_user(void *arg, const tkw_call *call) {
    (void)arg;
    return rig_count_call(call->user, call);
}

static bool write_to_pipe(void *descriptor, const void *bytes, size_t size) {
    return write(*(int *)descriptor, bytes, size) == (ssize_t)size;
}

static void another_processes_save_wakes_the_descriptor_and_is_not_early(void **state) {
    (void)state;
    tkw_names *const names = tkw_names_create();
    assert_ok(tkw_names_add(
        names, &(tkw_name_spec){.name = "count", .fn = count_in_user, .arg_is_number = true}));
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    const uint64_t began = monotonic_ms();
    const pid_t child = fork();
    if (child == 0) {
        tkw_wheel *const wheel = tkw_realtime_wheel(tkw_realtime_create(NULL));
        (void)tkw_after(wheel, 3600000 + 30, count_in_user, NULL);
        _exit((int)tkw_save(wheel, names, write_to_pipe, &ends[1], NULL));
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    unsigned char bytes[2048];
    const ssize_t size = read(ends[0], bytes, sizeof bytes);
    uint64_t calls = 0;
    tkw_realtime *const realtime =
        tkw_realtime_create(&(tkw_realtime_config){.wheel.user = &calls});
    assert_ok(tkw_load(tkw_realtime_wheel(realtime), names, bytes, (size_t)size, NULL));
    assert_ok(tkw_realtime_add_time(realtime, 3600));
    assert_true(dispatch_until_called(realtime, &calls));
    assert_true(monotonic_ms() - began >= 30);
    assert_ok(tkw_realtime_destroy(realtime));
    tkw_names_destroy(names);
    close(ends[0]);
    close(ends[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_descriptor_is_on_the_chosen_clock),
        cmocka_unit_test(parent_and_child_both_get_their_timer),
        cmocka_unit_test(a_refused_after_fork_changes_nothing),
        cmocka_unit_test(another_processes_save_wakes_the_descriptor_and_is_not_early),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
