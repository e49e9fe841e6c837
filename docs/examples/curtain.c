/* One stage curtain, and four performers who know nothing of each other.
 *
 * Each acquires a lens that says what it wants: the curtain closed, or a spotlight somewhere. The
 * stage reads the live lenses and decides. On a terminal the show is animated; elsewhere each
 * change is printed on a line of its own. */
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickwheel/lens.h>
#include <time.h>
#include <unistd.h>

enum {
    WIDTH = 48,
    LAST_TICK = 100
};

/* ---- The stage ---- */

typedef struct {
    const char *who;
    int spot, radius; /* a radius of 0 asks for the curtain alone */
} wish;

typedef struct {
    char cloth[WIDTH + 1];
    char holders[64];
} picture;

static bool grant(void *arg, tkw_lens lens, void *payload) {
    (void)lens;
    picture *view = arg;
    const wish *wanted = payload;
    for (int x = 0; x < WIDTH; x++) {
        if (abs(x - wanted->spot) < wanted->radius) {
            view->cloth[x] = (char)(x == wanted->spot ? wanted->who[0] : ' ');
        }
    }
    const size_t used = strlen(view->holders);
    snprintf(view->holders + used, sizeof view->holders - used, " %s", wanted->who);
    return true;
}

static picture decide(tkw_lens_set *curtain) {
    picture view = {0};
    memset(view.cloth, tkw_lens_any(curtain) ? '#' : ' ', WIDTH);
    tkw_lens_visit(curtain, grant, &view);
    return view;
}

static void note_change(void *needs_redraw, const tkw_lens_event *event) {
    (void)event;
    *(bool *)needs_redraw = true;
}

/* ---- The performers ---- */

typedef struct {
    tkw_lens_set *curtain;
    tkw_lens lens;
    tkw_scope life;
} performer;

/* The stagehand keeps the curtain closed until the scenery is changed. */
static tkw_ticks stagehand(void *arg, const tkw_call *call) {
    (void)call;
    performer *self = arg;
    if (self->lens.id == 0) {
        const tkw_lens_spec closed = {.payload = &(wish){.who = "Stagehand"}};
        tkw_lens_acquire(self->curtain, &closed, &self->lens);
        return 35;
    }
    tkw_lens_finish(self->curtain, self->lens);
    return TKW_STOP;
}

/* The juggler takes a spotlight for 30 ticks, and need not give it back. */
static tkw_ticks juggler(void *curtain, const tkw_call *call) {
    (void)call;
    const wish spotlight = {.who = "Juggler", .spot = 12, .radius = 6};
    tkw_lens_acquire(curtain, &(tkw_lens_spec){.payload = &spotlight, .ticks = 30}, NULL);
    return TKW_STOP;
}

/* The ghost never lets go of its spotlight, which ends when the ghost does. */
static tkw_ticks ghost(void *arg, const tkw_call *call) {
    performer *self = arg;
    if (self->life.id == 0) {
        self->life = tkw_scope_open(call->wheel, NULL);
        const wish spotlight = {.who = "Ghost", .spot = 36, .radius = 4};
        const tkw_lens_spec spec = {.payload = &spotlight, .scope = self->life};
        tkw_lens_acquire(self->curtain, &spec, NULL);
        return 35;
    }
    tkw_scope_close(call->wheel, self->life);
    return TKW_STOP;
}

/* The loader closes the curtain from a thread of its own. */
static void *load_next_act(void *curtain) {
    const tkw_lens_spec closed = {.payload = &(wish){.who = "Loader"}, .ticks = 10};
    tkw_lens_acquire(curtain, &closed, NULL);
    return NULL;
}

static tkw_ticks loader(void *curtain, const tkw_call *call) {
    (void)call;
    pthread_t thread;
    if (pthread_create(&thread, NULL, load_next_act, curtain) == 0) {
        pthread_join(thread, NULL);
    }
    return TKW_STOP;
}

/* ---- The show ---- */

int main(void) {
    bool needs_redraw = true;
    tkw_wheel *wheel = tkw_create(NULL);
    const tkw_lens_set_config config = {
        .payload_size = sizeof(wish), .on_change = note_change, .arg = &needs_redraw};
    tkw_lens_set *curtain = tkw_lens_set_create(wheel, &config);
    if (curtain == NULL) {
        perror("curtain");
        return EXIT_FAILURE;
    }

    performer hand = {.curtain = curtain};
    performer spirit = {.curtain = curtain};
    tkw_after(wheel, 10, stagehand, &hand);
    tkw_after(wheel, 25, juggler, curtain);
    tkw_after(wheel, 35, ghost, &spirit);
    tkw_after(wheel, 80, loader, curtain);

    const bool is_animated = isatty(STDOUT_FILENO) != 0;
    uint32_t ticks_closed = 0;
    uint32_t ticks_with_two_spots = 0;
    picture view = {0};
    while (tkw_now(wheel) < LAST_TICK && tkw_tick(wheel) == TKW_OK) {
        if (needs_redraw) {
            view = decide(curtain);
        }
        if (needs_redraw || is_animated) {
            printf("%3" PRIu64 " |%s|%s%s", tkw_now(wheel), view.cloth, view.holders,
                   is_animated ? "\033[K\r" : "\n");
        }
        if (is_animated) {
            fflush(stdout);
            nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
        }
        needs_redraw = false;
        ticks_closed += view.cloth[0] == '#' ? 1 : 0;
        ticks_with_two_spots +=
            strchr(view.cloth, 'J') != NULL && strchr(view.cloth, 'G') != NULL ? 1 : 0;
    }
    tkw_lens_set_destroy(curtain);
    tkw_destroy(wheel);

    /* Closed from 10 to 70 and from 80 to 90; both spotlights from 35 to 55. */
    printf("\nclosed for %" PRIu32 " ticks, with two spotlights for %" PRIu32 "\n", ticks_closed,
           ticks_with_two_spots);
    return ticks_closed == 70 && ticks_with_two_spots == 20 ? EXIT_SUCCESS : EXIT_FAILURE;
}
