/* What JAX's Exported.serialize() writes: a FlatBuffer around StableHLO bytecode. */
#pragma once

#include "support/base.h"

typedef struct {
    Bytes bytecode; /* empty for any other kind of file */
    int cpu_index;  /* among the platforms, if there are several and the CPU is one; else -1 */
} JaxExported;

JaxExported jax_exported_read(Bytes contents);
