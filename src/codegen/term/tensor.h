/* A tensor that is kept somewhere between kernels. It is flat: shapes live in the addresses that kernels use. */
#pragma once

#include "ir/op.h"
#include "loop/loop.h"

typedef enum {
    HOME_ARENA,
    HOME_INPUT,
    HOME_OUTPUT,
    HOME_CONSTANT,
    HOME_REGISTERS, /* one scalar an element */
    HOME_SCRATCH,   /* only the part that a thread is working on exists */
} Home;

enum { TENSOR_ALIGNMENT = 64 };

/* Both ends are included. */
typedef struct {
    int first, last;
} Interval;

typedef struct Tensor Tensor;
struct Tensor {
    const Type *element; /* of a complex tensor, the type of its parts, and `count` is doubled */
    int64_t count;
    const Value *value; /* the one that it holds or serves, for reports */
    Home home;
    int position;     /* among the inputs or outputs */
    const void *data; /* of a constant */
    /* The same in every run: a constant, or what the preparation makes of constants. The data of the second kind
     * cannot be read until the code has been compiled. */
    bool is_fixed, is_prepared;
    bool is_padded; /* a vector that starts in it also ends in it */

    /* Planning */
    int readers; /* how many kernels and other steps */
    bool is_read_when_running;
    int loop_depth;      /* where it is made */
    struct Step *writer; /* the latest */
    VECTOR(Interval) live;
    Tensor *merged_into; /* whose memory it shares, or NULL */
    int64_t offset;      /* in the arena or the scratch */

    /* Emission */
    Ref base; /* its address, in the function and kernel being emitted */
    Ref *scalars;
    Ref stack_copy; /* where the scalars are put for those who need them in memory */
};

static inline int64_t tensor_bytes(const Tensor *tensor)
{
    return tensor->count * type_element_bytes(tensor->element);
}

static inline bool tensor_is_known(const Tensor *tensor)
{
    return tensor->home == HOME_CONSTANT && !tensor->is_prepared;
}

static inline Tensor *tensor_memory(Tensor *tensor)
{
    while (tensor->merged_into)
        tensor = tensor->merged_into;
    return tensor;
}
