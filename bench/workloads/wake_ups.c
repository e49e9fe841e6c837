/* How often a server's packets wake the owner of a real-time wheel on which nothing is due.
 *
 * A request resets its connection's time-out and sets a deadline, which the reply cancels. Each
 * wake-up is served before the next packet, so the count is the worst case and does not depend on
 * the scheduler. */
#include "workloads/trial.h"

#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <tickwheel/realtime.h>

enum {
    PACKETS_A_CONNECTION = 18,
    TIMERS_A_CONNECTION = 4, /* too few for cancelled timers or queued calls to pile up unseen */
    TIME_OUT_MS = 3600000,
    DEADLINE_MS = 600000
};

typedef struct {
    tkw_timer time_out;
    tkw_timer deadline;
} connection;

typedef struct {
    bench_trial trial;
    tkw_realtime *realtime;
    connection *connections;
    uint32_t count;
    uint64_t wake_ups;
    bool from_worker;
    bool finished;
    sem_t asked; /* the worker needs a dispatch, or has finished */
    sem_t served;
} server;

static tkw_ticks on_due(void *result, const tkw_call *call) {
    (void)call;
    ((bench_result *)result)->failure = "called a timer that was not due";
    return TKW_STOP;
}

static bool take_packet(const server *self, connection *peer) {
    tkw_wheel *const wheel = tkw_realtime_wheel(self->realtime);
    const tkw_timer deadline = peer->deadline;
    if (deadline.id != 0) {
        peer->deadline.id = 0;
        return tkw_cancel(wheel, deadline) == TKW_OK;
    }
    peer->deadline = tkw_after(wheel, DEADLINE_MS, on_due, self->trial.result);
    return peer->deadline.id != 0 && tkw_reset(wheel, peer->time_out, TIME_OUT_MS) == TKW_OK;
}

/* A stop signal interrupts the wait. */
static void wait_for(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0) {
    }
}

static void *take_packets(void *arg) {
    server *const self = arg;
    struct pollfd wheel = {.fd = tkw_realtime_fd(self->realtime), .events = POLLIN};
    for (uint64_t left = (uint64_t)self->count * PACKETS_A_CONNECTION; left > 0; left--) {
        if (!take_packet(self, &self->connections[bench_uniform(&self->trial, self->count) - 1])) {
            self->trial.result->failure = "refused a call";
        }
        if (poll(&wheel, 1, 0) != 1) {
            continue;
        }
        self->wake_ups++;
        if (self->from_worker) {
            (void)sem_post(&self->asked);
            wait_for(&self->served);
        } else {
            (void)tkw_realtime_dispatch(self->realtime);
        }
    }
    self->finished = true;
    (void)sem_post(&self->asked);
    return NULL;
}

static void serve_worker(server *self) {
    pthread_t worker;
    if (pthread_create(&worker, NULL, take_packets, self) != 0) {
        self->trial.result->failure = "could not start its threads";
        return;
    }
    for (wait_for(&self->asked); !self->finished; wait_for(&self->asked)) {
        (void)tkw_realtime_dispatch(self->realtime);
        (void)sem_post(&self->served);
    }
    (void)pthread_join(worker, NULL);
}

static bool add_to_checksum(void *arg, tkw_timer timer, const tkw_info *info) {
    (void)timer;
    bench_result *const result = arg;
    result->checksum += bench_mix(1 + (info->remaining > 2 * (tkw_ticks)DEADLINE_MS));
    return true;
}

void bench_wake_ups(const bench_job *job, bench_result *result) {
    server self = {.trial = {.job = job, .result = result},
                   .count = job->timers,
                   .from_worker = job->contender->variant == BENCH_FROM_WORKER};
    self.realtime = tkw_realtime_create(
        &(tkw_realtime_config){.wheel = {.max_timers = TIMERS_A_CONNECTION * self.count}});
    if (self.realtime == NULL) {
        result->failure = "could not be created";
        return;
    }
    tkw_wheel *const wheel = tkw_realtime_wheel(self.realtime);
    self.connections = bench_commit(self.count, sizeof *self.connections);
    for (uint32_t i = 0; i < self.count; i++) {
        self.connections[i].time_out = tkw_after(wheel, TIME_OUT_MS, on_due, result);
    }
    (void)tkw_realtime_dispatch(self.realtime);
    (void)sem_init(&self.asked, 0, 0);
    (void)sem_init(&self.served, 0, 0);

    bench_start_clock(&self.trial);
    if (self.from_worker) {
        serve_worker(&self);
    } else {
        (void)take_packets(&self);
    }
    bench_stop_clock(&self.trial, (uint64_t)self.count * PACKETS_A_CONNECTION);
    (void)tkw_visit(wheel, (tkw_scope){0}, add_to_checksum, result);
    bench_add_figure(result, "wake_ups", (double)self.wake_ups);
    bench_add_figure(result, "packets", (double)result->operations);

    (void)sem_destroy(&self.asked);
    (void)sem_destroy(&self.served);
    (void)tkw_realtime_destroy(self.realtime);
    bench_release(self.connections);
}
