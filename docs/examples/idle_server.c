/* An epoll echo server on loopback that closes silent connections.
 *
 * The main thread owns the wheel, accepts, and watches the wheel's descriptor. Worker threads read
 * the sockets and refresh each one's idle timeout, with no lock. One more thread plays the clients:
 * half of them talk and half do not, and the server must close just the silent ones. */
#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <tickwheel/realtime.h>
#include <unistd.h>

#define IDLE_SECONDS 1.5

enum {
    TALKERS = 8,
    SILENT = 8,
    WORKERS = 3,
    CHAT_EVERY_MS = 50,
    MAX_CHATS = 1200 /* the clients then give up on the server */
};

typedef struct {
    int socket;
    tkw_scope life;
    tkw_timer timeout;
    bool timed_out; /* the main thread's */
} connection;

typedef struct {
    tkw_wheel *wheel;
    tkw_ticks idle_ticks;
    int epoll;
    pthread_t thread;
} worker;

typedef struct {
    tkw_realtime *realtime;
    int listener;
    struct sockaddr_in address;
    int stop; /* readable once the workers should end */
    worker workers[WORKERS];
    int accepted, timed_out, hung_up;
} server;

static void require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "idle_server: %s failed\n", what);
        exit(1);
    }
}

static void watch(int epoll, int descriptor, void *tag) {
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = tag};
    require(epoll_ctl(epoll, EPOLL_CTL_ADD, descriptor, &event) == 0, "epoll_ctl");
}

/* Sleeps until a descriptor is readable, and gives its tag. */
static void *next_event(int epoll) {
    struct epoll_event event;
    while (epoll_wait(epoll, &event, 1, -1) != 1) {
        require(errno == EINTR, "epoll_wait");
    }
    return event.data.ptr;
}

/* ---- The workers ---- */

static void serve(const worker *w, const connection *c) {
    char bytes[256];
    const ssize_t count = recv(c->socket, bytes, sizeof bytes, 0);
    if (count > 0) {
        /* TKW_GONE: the bytes came too late, and the next read finds the socket shut down. */
        const tkw_status status = tkw_reset(w->wheel, c->timeout, w->idle_ticks);
        require(status == TKW_OK || status == TKW_GONE, "a refresh");
        (void)send(c->socket, bytes, (size_t)count, MSG_NOSIGNAL | MSG_DONTWAIT);
    } else if (count == 0 || errno != EINTR) {
        require(epoll_ctl(w->epoll, EPOLL_CTL_DEL, c->socket, NULL) == 0, "epoll_ctl");
        tkw_scope_close(w->wheel, c->life); /* from here on, the main thread may free `c` */
    }
}

static void *work(void *arg) {
    const worker *w = arg;
    for (const connection *c = next_event(w->epoll); c != NULL; c = next_event(w->epoll)) {
        serve(w, c);
    }
    return NULL;
}

/* ---- The main thread ---- */

/* A worker may be reading the socket, so the timeout only shuts it down. That worker then sees the
 * end of the stream, as it does when the client hangs up. */
static tkw_ticks time_out(void *arg, const tkw_call *call) {
    (void)call;
    connection *c = arg;
    c->timed_out = true;
    (void)shutdown(c->socket, SHUT_RDWR);
    return TKW_STOP;
}

/* The scope's on_end: its worker is done with the connection, and so is its timer. */
static tkw_ticks free_connection(void *arg, const tkw_call *call) {
    connection *c = arg;
    server *s = call->user;
    s->timed_out += c->timed_out;
    s->hung_up += !c->timed_out;
    close(c->socket);
    free(c);
    return TKW_STOP;
}

static void accept_client(server *s) {
    const worker *w = &s->workers[s->accepted++ % WORKERS];
    connection *c = calloc(1, sizeof *c);
    require(c != NULL, "calloc");
    c->socket = accept(s->listener, NULL, NULL);
    require(c->socket >= 0, "accept");
    c->life = tkw_scope_open(w->wheel, &(tkw_scope_spec){.on_end = free_connection, .arg = c});
    require(c->life.id != 0, "a scope");
    const tkw_spec idle = {.fn = time_out, .arg = c, .delay = w->idle_ticks, .scope = c->life};
    require(tkw_set(w->wheel, &idle, &c->timeout) == TKW_OK, "a timeout");
    watch(w->epoll, c->socket, c);
}

static void run_server(server *s) {
    const int epoll = epoll_create1(0);
    watch(epoll, s->listener, &s->listener);
    watch(epoll, tkw_realtime_fd(s->realtime), s->realtime);
    while (s->timed_out + s->hung_up < TALKERS + SILENT) {
        if (next_event(epoll) == &s->listener) {
            accept_client(s);
        } else {
            require(tkw_realtime_dispatch(s->realtime) == TKW_OK, "a dispatch");
        }
    }
    close(epoll);
}

static void start_server(server *s) {
    s->realtime = tkw_realtime_create(&(tkw_realtime_config){.wheel.user = s});
    require(s->realtime != NULL, "making the wheel");

    /* Port 0: the system picks a free one. */
    s->address = (struct sockaddr_in){.sin_family = AF_INET};
    s->address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    struct sockaddr *address = (struct sockaddr *)&s->address;
    socklen_t length = sizeof s->address;
    s->listener = socket(AF_INET, SOCK_STREAM, 0);
    require(s->listener >= 0 && bind(s->listener, address, length) == 0 &&
                listen(s->listener, TALKERS + SILENT) == 0 &&
                getsockname(s->listener, address, &length) == 0,
            "listening on loopback");

    s->stop = eventfd(0, 0);
    for (worker *w = s->workers; w < s->workers + WORKERS; w++) {
        w->wheel = tkw_realtime_wheel(s->realtime);
        w->idle_ticks = tkw_realtime_ticks(s->realtime, IDLE_SECONDS);
        w->epoll = epoll_create1(0);
        watch(w->epoll, s->stop, NULL);
        require(pthread_create(&w->thread, NULL, work, w) == 0, "starting a worker");
    }
}

/* The workers first: one may still be inside the call that woke this thread. */
static void stop_server(const server *s) {
    require(eventfd_write(s->stop, 1) == 0, "stopping the workers");
    for (const worker *w = s->workers; w < s->workers + WORKERS; w++) {
        require(pthread_join(w->thread, NULL) == 0, "joining a worker");
        close(w->epoll);
    }
    close(s->stop);
    close(s->listener);
    require(tkw_realtime_destroy(s->realtime) == TKW_OK, "destroying the wheel");
}

/* ---- The clients ---- */

static int dial(const struct sockaddr_in *address) {
    const int client = socket(AF_INET, SOCK_STREAM, 0);
    require(client >= 0 && connect(client, (const struct sockaddr *)address, sizeof *address) == 0,
            "connecting");
    return client;
}

static void chat(const int *talkers) {
    for (int i = 0; i < TALKERS; i++) {
        char echo = 0;
        require(send(talkers[i], "!", 1, MSG_NOSIGNAL) == 1 && recv(talkers[i], &echo, 1, 0) == 1,
                "keeping a talking client");
    }
}

/* The talkers connect first, so with no refresh they would time out before the others. */
static void *play_clients(void *address) {
    int talkers[TALKERS];
    struct pollfd silent[SILENT];
    for (int i = 0; i < TALKERS; i++) {
        talkers[i] = dial(address);
    }
    for (int i = 0; i < SILENT; i++) {
        silent[i] = (struct pollfd){.fd = dial(address), .events = POLLIN};
    }
    /* The server sends the silent ones nothing, so one that is readable was closed. */
    for (int chats = 0; poll(silent, SILENT, 0) < SILENT; chats++) {
        require(chats < MAX_CHATS, "closing the silent clients");
        (void)poll(NULL, 0, CHAT_EVERY_MS);
        chat(talkers);
    }
    chat(talkers);
    for (int i = 0; i < TALKERS; i++) {
        close(talkers[i]);
    }
    for (int i = 0; i < SILENT; i++) {
        close(silent[i].fd);
    }
    return NULL;
}

int main(void) {
    server s = {0};
    start_server(&s);
    pthread_t clients;
    require(pthread_create(&clients, NULL, play_clients, &s.address) == 0, "starting the clients");
    run_server(&s);
    require(pthread_join(clients, NULL) == 0, "joining the clients");
    stop_server(&s);
    printf("%d connections: %d silent ones timed out, %d talked until they hung up\n", s.accepted,
           s.timed_out, s.hung_up);
    require(s.timed_out == SILENT && s.hung_up == TALKERS, "closing just the silent ones");
    return 0;
}
