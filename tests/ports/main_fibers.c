/* A fiber that moves from the owner's thread to a worker's must stop passing for the owner. Built
 * with link-time optimisation, both questions are inlined into one function, where a compiler would
 * like to read the thread register only once. */
#include <pthread.h>
#include <stdio.h>
#include <tickwheel/tickwheel.h>
#include <ucontext.h>

/* makecontext passes no pointer. */
static struct {
    tkw_wheel *wheel;
    ucontext_t fiber;
    ucontext_t thread;
    bool owner_before;
    bool owner_after;
    char stack[256 * 1024];
} world;

__attribute__((noinline)) static void leave_the_thread(void) {
    swapcontext(&world.fiber, &world.thread);
}

__attribute__((flatten)) static void run_fiber(void) {
    tkw_wheel *const wheel = world.wheel;
    if (wheel != NULL) {
        world.owner_before = tkw_is_owner(wheel);
        leave_the_thread();
        world.owner_after = tkw_is_owner(wheel);
    }
    leave_the_thread();
}

static void *enter_fiber(void *arg) {
    swapcontext(&world.thread, &world.fiber);
    return arg;
}

int main(void) {
    world.wheel = tkw_create(&(tkw_config){.max_timers = 64});
    getcontext(&world.fiber);
    world.fiber.uc_stack = (stack_t){.ss_sp = world.stack, .ss_size = sizeof world.stack};
    makecontext(&world.fiber, run_fiber, 0);
    enter_fiber(NULL);
    pthread_t worker;
    if (pthread_create(&worker, NULL, enter_fiber, NULL) != 0 || pthread_join(worker, NULL) != 0) {
        return 2;
    }
    printf("A fiber is %s on the owner's thread, and %s on a worker's.\n",
           world.owner_before ? "the owner" : "no owner",
           world.owner_after ? "the owner" : "no owner");
    return world.owner_before && !world.owner_after ? 0 : 1;
}
