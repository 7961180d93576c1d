/* All that a step's code depends on, as bytes, so that equal kernels are emitted once. */
#include "codegen/emit/emit.h"

typedef struct {
    Text text;
    Tensors captured;
} Signature;

static void put(Signature *signature, const int64_t *words, size_t count)
{
    text_append_bytes(&signature->text, words, count * sizeof *words);
}

#define PUT(signature, ...) put(signature, (int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t))

/* Types and axes are interned, so their addresses stand for them. */
static int64_t identity(const void *interned)
{
    return (intptr_t)interned;
}

static int64_t place_of(const Term *term)
{
    return term ? term->ref : -1;
}

static void put_axes(Signature *signature, TermList axes)
{
    PUT(signature, axes.count);
    for (int i = 0; i < axes.count; i++)
        PUT(signature, identity(axes.at[i]));
}

static void put_tensor(Signature *signature, const Tensor *tensor)
{
    int capture = 0;
    while (capture < signature->captured.count && signature->captured.at[capture] != tensor)
        capture++;
    PUT(signature, capture, tensor->home == HOME_SCRATCH ? tensor->offset : -1, tensor_bytes(tensor),
        tensor->is_padded);
}

static void put_kernel(Signature *signature, const Kernel *kernel)
{
    const Tile *tile = &kernel->tile;
    PUT(signature, identity(tile->vector_axis), identity(tile->row_axis), tile->lanes, tile->vectors, tile->rows,
        tile->turns, tile->unroll, kernel->combiner, kernel->updates, kernel->terms.count, kernel->accumulators.count,
        kernel->stores.count);
    put_axes(signature, kernel->parallel);
    put_axes(signature, kernel->folded);
    for (int i = 0; i < kernel->terms.count; i++) {
        Term *term = kernel->terms.at[i];
        term->ref = i;
        PUT(signature, term->kind, term->operation, identity(term->type), term->number, term->low, term->high,
            term->count);
        for (int j = 0; j < term->count; j++)
            PUT(signature, place_of(term->operands[j]), term->kind == TERM_SUM ? term->coefficients[j] : 0);
        if (term->tensor)
            put_tensor(signature, term->tensor);
    }
    for (int i = 0; i < kernel->accumulators.count; i++)
        PUT(signature, place_of(kernel->accumulators.at[i].initial), place_of(kernel->accumulators.at[i].next));
    for (int i = 0; i < kernel->stores.count; i++) {
        const Store *store = &kernel->stores.at[i];
        PUT(signature, place_of(store->address), place_of(store->value), place_of(store->guard));
        put_tensor(signature, store->tensor);
    }
}

Bytes step_signature(Terms *terms, const Step *step, Tensors captured)
{
    Signature signature = {{.arena = terms->arena}, captured};
    const Matmul *matmul = &step->matmul;
    terms_begin_walk(terms);
    PUT(&signature, step->kind == STEP_MATMUL, step->kernels.count, step->rows, step->slab_rows,
        identity(matmul->panel_axis), matmul->columns, matmul->block_panels, matmul->block_tiles);
    put_axes(&signature, matmul->batch_axes);
    put_axes(&signature, matmul->row_axes);
    for (int i = 0; i < step->kernels.count; i++)
        put_kernel(&signature, step->kernels.at[i]);
    if (matmul->packing)
        put_kernel(&signature, matmul->packing);
    return (Bytes){signature.text.at, signature.text.size};
}
