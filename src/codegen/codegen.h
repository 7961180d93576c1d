/* StableHLO to the loop IR. */
#pragma once

#include "ir/op.h"
#include "loop/loop.h"
#include "runtime/pool.h"

/* What generated code needs from whoever runs it. */
typedef struct Host Host;
struct Host {
    Pool *pool;
    void *scratch; /* pool_scratch(pool) */
    /* Runs Generated.host_ops[number]. `buffers` are its operands, its captures and its results. 0 on success. */
    int64_t (*evaluate)(Host *host, int64_t number, const Word *buffers);
    /* In the preparation, and with CodegenOptions.profile: told when a kernel starts, and given -1 when the code
     * between kernels resumes. */
    void (*enter_kernel)(Host *host, int64_t kernel);
    const int32_t *cancelled; /* each trip of a while loop, and each round of a long kernel, looks whether it is 0 */
};

/* Buffers are dense and row-major, and no output overlaps anything else. The arena is aligned to 64 bytes. Returns 0,
 * or what a failed Host.evaluate returned, or -1 - n if the step Generated.kernels[n] was cancelled. */
typedef int64_t EntryFunction(const void *const *inputs, void *const *outputs, void *arena, Host *host);

typedef struct {
    bool profile;
    bool fold; /* whether kernels that read only constants belong to the preparation */
    /* For code that runs on one thread with no host. Its last parameter is that thread's scratch, and on reaching
     * Generated.host_ops[n] it returns n + 1. The preparation still has a host. */
    bool standalone;
    /* For finding stray accesses: no two buffers of the arena share memory, and each ends at a page that nothing uses,
     * as nearly as its alignment allows. */
    bool isolates_buffers;
} CodegenOptions;

enum { ISOLATION_BYTES = 4096 };

/* The marks of the entry function number these. */
typedef struct {
    const char *name;         /* its family, such as "matmul" */
    const Op *op;             /* the one that most of its work is for */
    int function;             /* in the module; -1 if it is part of the entry function */
    double operations, bytes; /* of one call */
} KernelInfo;

typedef struct {
    int64_t offset, bytes;
    const Value *value;
    int first_kernel, last_kernel; /* while it is live */
} BufferInfo;

typedef struct {
    LoopModule module;
    int entry;
    /* An EntryFunction without inputs or outputs, to be run once before any other: it packs and transforms weights.
     * -1 if there is nothing to do. */
    int preparation;
    int64_t preparation_arena_bytes;
    int64_t arena_bytes;
    int64_t live_bytes;          /* the most that is live at once: no plan could take less */
    int64_t scratch_bytes;       /* for each thread */
    VECTOR(const Op *) host_ops; /* checks, and ops that only the evaluator can run */
    int evaluator_ops;           /* how many are of the second kind */
    VECTOR(KernelInfo) kernels;
    VECTOR(BufferInfo) buffers;
} Generated;

/* `function` has been through prepare_for_codegen. The result lives in `arena` and refers to the function's IR. */
Status generate_code(Context *cx, Arena *arena, Op *function, LoopTarget target, const CodegenOptions *options,
                     Generated *generated);
