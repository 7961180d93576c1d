/* Making tensors and steps. */
#include "codegen/plan/express.h"

enum {
    /* Under a vector's worth, scalars are as quick. */
    MOST_SCALARS = 7,
    /* In a loop, short rows are quicker as scalars that never leave the registers and the stack. */
    MOST_SCALARS_IN_LOOP = 48,
    SHORT_ROW = 8,
};

Tensor *tensor_new(Planner *planner, const Type *element, int64_t count, const Value *value)
{
    Tensor *tensor = NEW(planner->arena, Tensor);
    *tensor = (Tensor){.element = element, .count = count, .value = value, .loop_depth = planner->loop_depth};
    PUSH(planner->arena, planner->tensors, tensor);
    return tensor;
}

Tensor *tensor_for(Planner *planner, const Value *value)
{
    const Type *element = value->type->element;
    int64_t count = type_element_count(value->type);
    if (type_is_complex(element))
        return tensor_new(planner, element->element, 2 * count, value);
    return tensor_new(planner, element, count, value);
}

void tensor_bind(Planner *planner, const Value *value, Tensor *tensor)
{
    map_put(planner->arena, &planner->values, value, tensor);
}

Tensor *stored_tensor(Planner *planner, const Value *value)
{
    Tensor *tensor = map_get(&planner->values, value);
    const Attribute *constant = tensor ? NULL : value_constant(value);
    if (!constant)
        return tensor;
    tensor = tensor_for(planner, value);
    tensor->home = HOME_CONSTANT;
    tensor->is_fixed = true;
    tensor->data = attribute_elements(planner->constant_arena, constant);
    tensor_bind(planner, value, tensor);
    return tensor;
}

bool fits_registers(const Planner *planner, const Value *value)
{
    int64_t count = type_element_count(value->type), row = 1;
    for (int i = 0; i < value_rank(value); i++)
        row = value_shape(value).at[i] > 1 ? value_shape(value).at[i] : row;
    if (count == 0 || type_is_complex(value->type))
        return false;
    return count <= MOST_SCALARS ||
           (planner->loop_depth > 0 && count <= MOST_SCALARS_IN_LOOP && (row < SHORT_ROW || count == SHORT_ROW));
}

Step *step_new(Planner *planner, StepKind kind, const Op *op)
{
    return arena_copy(planner->arena, &(Step){.kind = kind, .op = op}, sizeof(Step));
}

Step *step_append(Planner *planner, Step *step)
{
    step->list = planner->steps;
    step->position = planner->steps->count;
    PUSH(planner->arena, *planner->steps, step);
    return step;
}

Step *step_add(Planner *planner, StepKind kind, const Op *op)
{
    return step_append(planner, step_new(planner, kind, op));
}

void note_readers(const Planner *planner, Tensors tensors)
{
    for (int i = 0; i < tensors.count; i++) {
        if (!tensors.at[i])
            continue;
        tensors.at[i]->readers++;
        tensors.at[i]->is_read_when_running |= !is_preparing(planner);
    }
}

bool reads_only_fixed(Planner *planner, Term *term)
{
    TermList loads = term_loads(&planner->terms, term);
    for (int i = 0; i < loads.count; i++)
        if (!loads.at[i]->tensor->is_fixed)
            return false;
    return loads.count > 0;
}

void step_connect(const Planner *planner, Step *step)
{
    note_readers(planner, step->operands);
    for (int i = 0; i < step->results.count; i++)
        step->results.at[i]->writer = step;
}

void step_add_kernel(Planner *planner, Step *step, Kernel *kernel)
{
    PUSH(planner->arena, step->kernels, kernel);
    note_readers(planner, kernel->reads);
    for (int i = 0; i < kernel->stores.count; i++) {
        Tensor *tensor = kernel->stores.at[i].tensor;
        tensor->writer = step;
        tensor->is_fixed = tensor->is_prepared = is_preparing(planner);
    }
}

void plan_copy(Planner *planner, const Op *op, Tensor *from, Tensor *to)
{
    if (from == to || from->count == 0)
        return;
    bool scalars = from->home == HOME_REGISTERS || to->home == HOME_REGISTERS;
    const Type *type =
        scalars ? from->element : type_integer(planner->cx, 8 * type_element_bytes(from->element), UNSIGNED);
    Expresser expresser = expresser_new(planner, "copy", op);
    Term *position = point_of_new_axes(&expresser, DIMS(from->count)).position;
    PUSH(planner->arena, expresser.kernel->stores,
         {to, position, term_load(expresser.terms, type, from, position, NULL)});
    kernel_survey(expresser.terms, expresser.kernel);
    if (!scalars)
        choose_tile(planner, expresser.kernel);
    step_add_kernel(planner, step_add(planner, scalars ? STEP_SCALARS : STEP_COPY, op), expresser.kernel);
}

Tensor *plan_in_registers(Planner *planner, const Op *op, Tensor *tensor)
{
    if (tensor->home == HOME_REGISTERS)
        return tensor;
    Tensor *copy = tensor_new(planner, tensor->element, tensor->count, tensor->value);
    copy->home = HOME_REGISTERS;
    plan_copy(planner, op, tensor, copy);
    return copy;
}

static void add_tensors(Arena *arena, Tensors *tensors, const Kernel *kernel)
{
    for (int i = 0; i < kernel->reads.count + kernel->stores.count; i++) {
        Tensor *tensor =
            i < kernel->reads.count ? kernel->reads.at[i] : kernel->stores.at[i - kernel->reads.count].tensor;
        if (tensor->home != HOME_SCRATCH)
            tensors_add(arena, tensors, tensor);
    }
}

Tensors step_tensors(Arena *arena, const Step *step)
{
    Tensors tensors = {0};
    for (int i = 0; i < step->kernels.count; i++)
        add_tensors(arena, &tensors, step->kernels.at[i]);
    if (step->matmul.packing)
        add_tensors(arena, &tensors, step->matmul.packing);
    return tensors;
}

double step_cycles(const Step *step)
{
    double cycles = 0;
    for (int i = 0; i < step->kernels.count; i++)
        cycles += step->kernels.at[i]->cycles;
    return cycles;
}

bool step_is_idle(const Step *step)
{
    const Kernel *copy = step->kind == STEP_COPY ? step->kernels.at[0] : NULL;
    return copy && copy->reads.count && tensor_memory(copy->reads.at[0]) == tensor_memory(copy->stores.at[0].tensor);
}
