#include "sandbox.h"

#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "folder.h"

enum { MEMORY_CAP = 64 << 20 };

bool succeeded(tensel_error *error)
{
    assert(!error || *tensel_error_text(error));
    tensel_error_free(error);
    return !error;
}

static void *allocate(void *user, size_t size)
{
    Sandbox *sandbox = user;
    void *memory = NULL;
    if (size > MEMORY_CAP || sandbox->used + size > MEMORY_CAP || posix_memalign(&memory, 64, size) != 0)
        return NULL;
    sandbox->used += size;
    return memory;
}

static void release(void *user, void *memory, size_t size)
{
    ((Sandbox *)user)->used -= size;
    free(memory);
}

void sandbox_open(Sandbox *sandbox, const char *input, size_t size)
{
    tensel_environment *environment = &sandbox->environment;
    environment->allocator = (tensel_allocator){allocate, release, sandbox};
    environment->cancellation = &sandbox->cancellation;
    if (!succeeded(tensel_file_systems_new(environment, &environment->file_systems)))
        abort();
    Member members[MOST_MEMBERS];
    int count = list_members(input, size, members);
    for (int i = 0; i < count; i++) {
        char path[sizeof INPUT_PATH + sizeof members];
        snprintf(path, sizeof path, INPUT_PATH "/%s", members[i].name);
        succeeded(tensel_write_file(environment, path, input + members[i].offset, members[i].size));
    }
    if (!count)
        succeeded(tensel_write_file(environment, INPUT_PATH, input, size));
}

void sandbox_close(Sandbox *sandbox)
{
    tensel_file_systems_free(sandbox->environment.file_systems);
    assert(sandbox->used == 0 && "memory was not released");
}

static void on_timer(int signal, siginfo_t *information, void *context)
{
    (void)signal;
    (void)context;
    tensel_cancel(information->si_value.sival_ptr);
}

/* libFuzzer keeps SIGALRM for itself. */
void sandbox_start_timer(Sandbox *sandbox, int milliseconds)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGVTALRM};
    event.sigev_value.sival_ptr = &sandbox->cancellation;
    sigaction(SIGVTALRM, &(struct sigaction){.sa_sigaction = on_timer, .sa_flags = SA_SIGINFO | SA_RESTART}, NULL);
    if (timer_create(CLOCK_MONOTONIC, &event, &sandbox->timer) != 0)
        abort();
    timer_settime(sandbox->timer, 0, &(struct itimerspec){.it_value.tv_nsec = milliseconds * 1000000L}, NULL);
}

void sandbox_stop_timer(Sandbox *sandbox)
{
    timer_delete(sandbox->timer);
    tensel_cancellation_reset(&sandbox->cancellation);
}
