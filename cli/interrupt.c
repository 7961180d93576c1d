#include "interrupt.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

/* A read that waits, or a single long kernel, does not see the cancellation. The process then ends after this. */
enum { GRACE_SECONDS = 1, MOST_SECONDS = 1 << 30 };

static const char TIME_IS_UP[] = "error: stopped at the limit that --timeout sets\n";

typedef struct {
    tensel_cancellation cancellation;
    volatile sig_atomic_t signal; /* the first that came */
} Interruption;

/* NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): a signal handler has no other way to its data */
static Interruption state;

const tensel_cancellation *interruption(void)
{
    return &state.cancellation;
}

static void end_by_interrupt(void)
{
    signal(SIGINT, SIG_DFL);
    raise(SIGINT);
}

static void on_signal(int number)
{
    if (!state.signal) {
        state.signal = number;
        tensel_cancel(&state.cancellation);
        alarm(GRACE_SECONDS);
    } else if (state.signal == SIGINT || number == SIGINT) {
        end_by_interrupt();
    } else {
        ssize_t put = write(STDERR_FILENO, TIME_IS_UP, sizeof TIME_IS_UP - 1);
        (void)put;
        _exit(EXIT_FAILURE);
    }
}

void watch_for_interruption(double seconds)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART}, inherited;
    sigaction(SIGALRM, &action, NULL);
    sigaction(SIGINT, NULL, &inherited);
    if (inherited.sa_handler != SIG_IGN)
        sigaction(SIGINT, &action, NULL);
    long long microseconds = (long long)ceil(fmin(seconds, MOST_SECONDS) * 1e6);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {microseconds / 1000000, microseconds % 1000000}}, NULL);
}

void end_interruptible(bool failed)
{
    alarm(0);
    if (state.signal == SIGINT) {
        fflush(stdout);
        end_by_interrupt();
    }
    if (state.signal && failed)
        fputs(TIME_IS_UP, stderr);
}
