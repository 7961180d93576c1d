/* Cuts nests into slabs of rows, which are what threads share out. Nests that need only the same rows of each other
 * take turns on each slab, so that a softmax or a layer norm passes through the cache once. */
#include "codegen/plan/plan.h"

enum {
    LEAST_THREADED_CYCLES = 16000,
    /* Smaller tensors stay in the cache anyway. */
    LEAST_JOINED_BYTES = 16 << 10,
    LEAST_ROWS = 4,
    MOST_ROW_BYTES = 128 << 10,
    MOST_JOINED_KERNELS = 16,
    SLAB_BYTES = 8 << 10,
    LEAST_SLAB_CYCLES = 1000,
    /* A run can only be cancelled between slabs. */
    MOST_SLAB_CYCLES = 1 << 24,
    ENOUGH_SLABS = 64,
};

bool is_worth_threads(double cycles)
{
    return cycles >= LEAST_THREADED_CYCLES;
}

/* 1 if its points cannot be shared out. */
static int64_t outer_extent(const Kernel *kernel)
{
    return kernel->parallel.count && !(kernel->ordered & kernel->parallel.at[0]->axes)
               ? axis_extent(kernel->parallel.at[0])
               : 1;
}

/* Whether each point of the outermost axis touches only its own equal share of the tensor. */
static bool keeps_to_its_rows(const Kernel *kernel, const Tensor *tensor, const Type *type, const Term *address)
{
    const Term *outer = kernel->parallel.at[0];
    int64_t stride = index_coefficient(address, outer);
    return type_element_bytes(type) == type_element_bytes(tensor->element) && stride > 0 &&
           (__int128_t)stride * axis_extent(outer) == tensor->count && address->low >= 0 &&
           address->high < tensor->count;
}

static bool writes_by_rows(const Kernel *kernel)
{
    if (kernel->updates || outer_extent(kernel) < LEAST_ROWS)
        return false;
    for (int i = 0; i < kernel->stores.count; i++) {
        const Store *store = &kernel->stores.at[i];
        if (!keeps_to_its_rows(kernel, store->tensor, store->value->type, store->address))
            return false;
    }
    return true;
}

/* Of the largest tensor that the kernel goes through row by row. */
static int64_t streamed_bytes(const Kernel *kernel)
{
    int64_t bytes = axes_points(kernel->parallel, ALL_AXES) * type_element_bytes(kernel->stores.at[0].value->type);
    for (int i = 0; i < kernel->terms.count && kernel->parallel.count; i++) {
        const Term *load = kernel->terms.at[i];
        if (load->kind == TERM_LOAD && keeps_to_its_rows(kernel, load->tensor, load->type, load_address(load)))
            bytes = max64(bytes, tensor_bytes(load->tensor));
    }
    return bytes;
}

static bool can_join(const Step *step, const Kernel *kernel)
{
    if (step->kind != STEP_NEST || step->kernels.count >= MOST_JOINED_KERNELS || !writes_by_rows(kernel))
        return false;
    int64_t rows = outer_extent(kernel), bytes = streamed_bytes(kernel);
    for (int i = 0; i < step->kernels.count; i++) {
        if (!writes_by_rows(step->kernels.at[i]))
            return false;
        rows = greatest_common_divisor(rows, outer_extent(step->kernels.at[i]));
        bytes = max64(bytes, streamed_bytes(step->kernels.at[i]));
    }
    for (int i = 0; i < kernel->terms.count; i++) {
        const Term *load = kernel->terms.at[i];
        if (load->kind == TERM_LOAD && load->tensor->writer == step &&
            !keeps_to_its_rows(kernel, load->tensor, load->type, load_address(load)))
            return false;
    }
    return rows >= LEAST_ROWS && bytes >= LEAST_JOINED_BYTES && bytes / rows <= MOST_ROW_BYTES;
}

static bool shares_a_large_operand(const Step *step, const Kernel *kernel)
{
    for (int i = 0; i < step->kernels.count; i++)
        for (int j = 0; j < step->kernels.at[i]->reads.count; j++)
            if (tensors_contain(kernel->reads, step->kernels.at[i]->reads.at[j]) &&
                tensor_bytes(step->kernels.at[i]->reads.at[j]) >= LEAST_JOINED_BYTES)
                return true;
    return false;
}

Step *find_nest_to_join(const Planner *planner, const Kernel *kernel)
{
    enum { LOOK_BACK = 12 };
    const Steps *steps = planner->steps;
    int earliest = -1;
    for (int i = 0; i < kernel->reads.count; i++) {
        const Step *writer = kernel->reads.at[i]->writer;
        if (writer && writer->list == steps)
            earliest = (int)max64(earliest, writer->position);
    }
    for (int i = steps->count - 1; i > earliest && i >= steps->count - LOOK_BACK; i--)
        if (shares_a_large_operand(steps->at[i], kernel) && can_join(steps->at[i], kernel))
            return steps->at[i];
    return earliest >= 0 && can_join(steps->at[earliest], kernel) ? steps->at[earliest] : NULL;
}

/* A tensor that only the step itself reads needs room for one slab. */
static void keep_in_scratch(Step *step, Tensor *tensor)
{
    int readers = 0;
    for (int i = 0; i < step->kernels.count; i++)
        readers += tensors_contain(step->kernels.at[i]->reads, tensor);
    if (readers < tensor->readers || tensor->home != HOME_ARENA)
        return;
    tensor->home = HOME_SCRATCH;
    tensor->offset = step->scratch_bytes;
    step->scratch_bytes += round_up(tensor_bytes(tensor) / step->rows * step->slab_rows, TENSOR_ALIGNMENT);
}

void plan_slabs(Step *step)
{
    const Kernel *heaviest = step->kernels.at[0];
    int64_t bytes = 1;
    double cycles = step_cycles(step);
    for (int i = 0; i < step->kernels.count; i++) {
        const Kernel *kernel = step->kernels.at[i];
        step->rows = greatest_common_divisor(outer_extent(kernel), step->rows);
        bytes = max64(bytes, streamed_bytes(kernel));
        heaviest = kernel->cycles > heaviest->cycles ? kernel : heaviest;
    }
    step->slab_rows = step->rows;
    if (step->rows == 1 || (step->kernels.count == 1 && !is_worth_threads(cycles)))
        return;

    /* A slab holds whole tiles, and a power of two of them divides more shapes. */
    const Term *outer = heaviest->parallel.at[0];
    int64_t whole = tile_points(&heaviest->tile, outer);
    int64_t rows = whole / greatest_common_divisor(whole, axis_extent(outer) / step->rows);
    for (; rows < step->rows; rows *= 2) {
        double share = (double)rows / (double)step->rows;
        bool is_full =
            2 * share * (double)bytes > SLAB_BYTES || share * ENOUGH_SLABS > 1 || share * cycles > MOST_SLAB_CYCLES;
        if (share * cycles >= LEAST_SLAB_CYCLES && is_full)
            break;
    }
    step->slab_rows = min64(rows, step->rows);
    for (int i = 0; i + 1 < step->kernels.count; i++)
        for (int j = 0; j < step->kernels.at[i]->stores.count; j++)
            keep_in_scratch(step, step->kernels.at[i]->stores.at[j].tensor);
}
