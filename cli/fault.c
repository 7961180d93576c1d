#include "fault.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

static const int SIGNALS[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
enum { SIGNAL_COUNT = sizeof SIGNALS / sizeof *SIGNALS };

typedef struct {
    tensel_instance *instance;
    struct sigaction previous[SIGNAL_COUNT];
    atomic_flag reporting;
} Watch;

/* NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): a signal handler has no other way to its data */
static Watch watch = {.reporting = ATOMIC_FLAG_INIT};

static void write_directly(void *user, const char *text, size_t size)
{
    (void)user;
    for (ssize_t put = 0; size > 0 && put >= 0; text += put, size -= (size_t)put)
        put = write(STDERR_FILENO, text, size);
}

#ifdef __x86_64__
static void report(const siginfo_t *signal, const ucontext_t *context)
{
    static const struct {
        const char *name;
        int index;
    } REGISTERS[] = {{"rax", REG_RAX}, {"rcx", REG_RCX}, {"rdx", REG_RDX}, {"rbx", REG_RBX}, {"rsp", REG_RSP},
                     {"rbp", REG_RBP}, {"rsi", REG_RSI}, {"rdi", REG_RDI}, {"r8", REG_R8},   {"r9", REG_R9},
                     {"r10", REG_R10}, {"r11", REG_R11}, {"r12", REG_R12}, {"r13", REG_R13}, {"r14", REG_R14},
                     {"r15", REG_R15}, {"rip", REG_RIP}, {"efl", REG_EFL}};
    static const char ELSEWHERE[] = "error: fault while the model ran, outside its generated code\n";
    const greg_t *values = context->uc_mcontext.gregs;
    bool has_address = signal->si_code > 0 && (signal->si_signo == SIGSEGV || signal->si_signo == SIGBUS);
    if (!tensel_instance_describe_fault(watch.instance, (const void *)values[REG_RIP],
                                        has_address ? signal->si_addr : NULL, (tensel_sink){write_directly}))
        write_directly(NULL, ELSEWHERE, sizeof ELSEWHERE - 1);
    for (size_t i = 0; i < sizeof REGISTERS / sizeof *REGISTERS; i++) {
        char text[32];
        snprintf(text, sizeof text, "  %-3s %016llx%s", REGISTERS[i].name,
                 (unsigned long long)values[REGISTERS[i].index], i % 3 == 2 ? "\n" : "");
        write_directly(NULL, text, strlen(text));
    }
}
#else
/* Other processors run no generated code. */
#define report(signal, context) ((void)(signal), (void)(context), (void)write_directly)
#endif

static void handle(int number, siginfo_t *signal, void *context)
{
    /* Workers often fault together. The first one reports, and ends the process. */
    while (atomic_flag_test_and_set(&watch.reporting))
        pause();
    report(signal, context);
    watch_for_faults(NULL);
    raise(number);
}

void watch_for_faults(tensel_instance *instance)
{
    struct sigaction action = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO};
    for (int i = 0; i < SIGNAL_COUNT; i++)
        sigaddset(&action.sa_mask, SIGNALS[i]);
    for (int i = 0; i < SIGNAL_COUNT; i++) {
        if (instance && !watch.instance)
            sigaction(SIGNALS[i], &action, &watch.previous[i]);
        else if (!instance && watch.instance)
            sigaction(SIGNALS[i], &watch.previous[i], NULL);
    }
    watch.instance = instance;
}
