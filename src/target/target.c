#include "target/target.h"

#include "target/x86/x86.h"

/* The best first. */
static const Target TARGETS[] = {
    {"an x86-64 processor with AVX2 and FMA", X86_VECTORS, x86_is_supported, x86_compile},
};

const Target *host_target(void)
{
    for (int i = 0; i < COUNT_OF(TARGETS); i++)
        if (TARGETS[i].is_supported())
            return &TARGETS[i];
    return NULL;
}

const Target *baseline_target(void)
{
    return &TARGETS[COUNT_OF(TARGETS) - 1];
}
