/* Ctrl-C during a run. Python's own handler only leaves a note for the interpreter, which is waiting for the run. */
#include "native.h"

#include <signal.h>
#include <unistd.h>

/* A handler can reach nothing else. Only the main thread writes it. */
static struct {
    struct sigaction previous;
    tensel_cancellation cancellation;
} watch; /* NOLINT(cppcoreguidelines-avoid-non-const-global-variables) */

static bool has_previous_handler(void)
{
    return watch.previous.sa_handler != SIG_DFL && watch.previous.sa_handler != SIG_IGN;
}

static void handle(int number, siginfo_t *information, void *context)
{
    if (!has_previous_handler())
        return;
    if (watch.previous.sa_flags & SA_SIGINFO)
        watch.previous.sa_sigaction(number, information, context);
    else
        watch.previous.sa_handler(number);
    tensel_cancel(&watch.cancellation);
}

static bool is_main_thread(void)
{
    static _Thread_local enum { UNKNOWN, MAIN, OTHER } thread;
    if (thread == UNKNOWN)
        thread = gettid() == getpid() ? MAIN : OTHER;
    return thread == MAIN;
}

const tensel_cancellation *interrupt_begin(void)
{
    if (!is_main_thread())
        return NULL;
    tensel_cancellation_reset(&watch.cancellation);
    sigaction(SIGINT, &(struct sigaction){.sa_sigaction = handle, .sa_flags = SA_SIGINFO | SA_ONSTACK},
              &watch.previous);
    if (has_previous_handler())
        return &watch.cancellation;
    interrupt_end(&watch.cancellation);
    return NULL;
}

void interrupt_end(const tensel_cancellation *cancellation)
{
    if (cancellation)
        sigaction(SIGINT, &watch.previous, NULL);
}
