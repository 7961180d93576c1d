/* Takes calibration samples from the caller, cuts stacks of them apart, and checks that something can be learnt. */
#include <math.h>
#include <string.h>

#include "api/arrays/arrays.h"
#include "api/quantize/quantize.h"

static Dims public_shape(tensel_type type)
{
    return (Dims){(int64_t *)type.shape, type.rank};
}

static Dims without_first(Dims shape)
{
    return (Dims){shape.at + 1, shape.count - 1};
}

/* The input's shape in one run, as the first sample suggests it. */
static Dims shape_of_run(Arena *arena, tensel_type wanted, Dims given)
{
    if (tensel_type_bytes(wanted) != SIZE_MAX)
        return public_shape(wanted);
    if (wanted.rank >= 0 && given.count == wanted.rank + 1)
        return dims_copy(arena, without_first(given));
    int64_t batch = wanted.rank > 0 && wanted.shape[0] != TENSEL_DYNAMIC ? wanted.shape[0] : 1;
    bool lacks_batch = given.count == wanted.rank - 1 || given.count == 0;
    return dims_join(arena, DIMS(batch), lacks_batch ? given : without_first(given));
}

/* How many runs a tensor has inputs for; -1 if its shape does not fit. Rows that fill no batch are left over. */
static int64_t runs_in(Dims given, Dims shape)
{
    if (dims_equal(given, shape) || (shape.count && shape.at[0] == 1 && dims_equal(given, without_first(shape))))
        return 1;
    if (given.count && dims_equal(without_first(given), shape))
        return given.at[0];
    bool is_rows = given.count && shape.count && shape.at[0] && dims_equal(without_first(given), without_first(shape));
    return is_rows && given.at[0] >= shape.at[0] ? given.at[0] / shape.at[0] : -1;
}

static Status settle_inputs(QuantizeRequest *request, Arena *arena, tensel_tensors first)
{
    tensel_tensor *inputs = arena_copy(arena, request->model->inputs.at, (size_t)first.count * sizeof *inputs);
    for (int i = 0; i < first.count; i++) {
        Dims shape = shape_of_run(arena, inputs[i].type, public_shape(first.at[i].type));
        inputs[i].type = (tensel_type){inputs[i].type.element, shape.count, shape.at};
    }
    request->inputs = inputs;
    return model_check_inputs(request->model, inputs);
}

/* An input that is given once, beside stacks, is the same in each of their runs. */
static Status take_stack(QuantizeRequest *request, Arena *arena, tensel_tensors given)
{
    Context *cx = request->model->owner.cx;
    if (!request->inputs)
        TRY(settle_inputs(request, arena, given));
    int64_t count = 1, *runs = NEW_ARRAY(arena, int64_t, given.count);
    for (int i = 0; i < given.count; i++) {
        runs[i] = runs_in(public_shape(given.at[i].type), public_shape(request->inputs[i].type));
        if (runs[i] < 0)
            return error_at(cx, NULL, "the samples for '%s' are a %s; expected a %s, or a stack of them",
                            given.at[i].name, public_type_text(cx, given.at[i].type),
                            public_type_text(cx, request->inputs[i].type));
        if (runs[i] != 1 && count != 1 && runs[i] != count)
            return error_at(cx, NULL, "there are %" PRId64 " samples for '%s', but %" PRId64 " for an input before it",
                            runs[i], given.at[i].name, count);
        count = runs[i] == 1 ? count : runs[i];
    }
    if (count > INT32_MAX / 2 - request->samples.count)
        return error_at(cx, NULL, "there are too many calibration samples");
    for (int64_t run = 0; run < count; run++) {
        const void **buffers = NEW_ARRAY(arena, const void *, given.count);
        for (int i = 0; i < given.count; i++) {
            size_t size = tensel_type_bytes(request->inputs[i].type);
            const char *data = given.at[i].data;
            buffers[i] = run && runs[i] == 1
                             ? request->samples.at[request->samples.count - 1][i]
                             : memcpy(arena_allocate_blob(arena, size), data + (size_t)run * size, size);
        }
        PUSH(arena, request->samples, buffers);
    }
    return STATUS_OK;
}

static void free_arrays(void *arrays)
{
    tensel_arrays_free(*(tensel_arrays **)arrays);
}

static Status take_tensors(QuantizeRequest *request, Arena *arena, tensel_tensors given, tensel_tensors any_shape)
{
    tensel_environment environment = request->model->owner.environment;
    if (request->samples.count) /* that elements are converted is said once */
        environment.warnings = (tensel_sink){0};
    Arena *brief = arena_new(arena_heap(arena));
    tensel_arrays **arrays = NEW(brief, tensel_arrays *);
    arena_on_free(brief, free_arrays, (void *)arrays);
    request->cause = tensel_arrays_new(&environment, arrays);
    for (int i = 0; !request->cause && i < given.count; i++)
        request->cause = tensel_arrays_add(*arrays, given.at[i]);
    if (!request->cause)
        request->cause = arrays_match(*arrays, any_shape);
    Status status = request->cause ? STATUS_ERROR : take_stack(request, arena, tensel_arrays_list(*arrays));
    arena_free(brief);
    return status;
}

static Status check_finite(const QuantizeRequest *request, int input)
{
    tensel_type type = request->inputs[input].type;
    size_t count = type.element == TENSEL_F32 ? tensel_type_bytes(type) / sizeof(float) : 0;
    for (int run = 0; run < request->samples.count; run++) {
        const float *elements = request->samples.at[run][input];
        for (size_t i = 0; i < count; i++)
            if (isnan(elements[i]) || elements[i] == INFINITY) /* a mask may hold the other infinity */
                return error_at(request->model->owner.cx, NULL, "the input '%s' holds %s in calibration sample %d",
                                request->model->inputs.at[input].name, isnan(elements[i]) ? "NaN" : "infinity", run);
    }
    return STATUS_OK;
}

static bool is_constant(const QuantizeRequest *request, int input)
{
    tensel_type type = request->inputs[input].type;
    size_t size = tensel_type_bytes(type), each = tensel_type_bytes((tensel_type){type.element});
    const char *first = request->samples.at[0][input];
    for (int run = 1; run < request->samples.count; run++)
        if (memcmp(first, request->samples.at[run][input], size) != 0)
            return false;
    return size == 0 || memcmp(first, first + each, size - each) == 0;
}

/* One constant input among others may be meant so, as a mask or an initial state is. */
static Status check_samples(const QuantizeRequest *request)
{
    Context *cx = request->model->owner.cx;
    TensorList inputs = request->model->inputs;
    bool any_varies = false;
    for (int i = 0; i < inputs.count; i++) {
        TRY(check_finite(request, i));
        any_varies |= !is_constant(request, i);
    }
    for (int i = 0; i < inputs.count; i++)
        if (is_constant(request, i) && (!any_varies || inputs.at[i].type.element == TENSEL_F32))
            diagnose(cx, any_varies ? SEVERITY_WARNING : SEVERITY_ERROR, NULL,
                     "the input '%s' has the same value throughout the calibration samples; expected samples like the "
                     "inputs that the model will meet",
                     inputs.at[i].name);
    return any_varies || !inputs.count ? STATUS_OK : STATUS_ERROR;
}

Status gather_samples(QuantizeRequest *request, Arena *arena)
{
    Context *cx = request->model->owner.cx;
    tensel_samples source = request->options.samples;
    if (!source.next)
        return STATUS_OK;
    TensorList any_shape = {0};
    for (int i = 0; i < request->model->inputs.count; i++) {
        PUSH(arena, any_shape, request->model->inputs.at[i]);
        if (tensel_type_bytes(any_shape.at[i].type) != 0)
            any_shape.at[i].type.rank = TENSEL_DYNAMIC;
    }
    for (;;) {
        tensel_tensors given = {0};
        TRY(check_cancelled(cx, NULL));
        if (!source.next(source.user, &given))
            return error_at(cx, NULL, "the source of calibration samples failed");
        if (!given.count)
            return request->samples.count ? check_samples(request)
                                          : error_at(cx, NULL, "there are no calibration samples");
        TRY(take_tensors(request, arena, given, tensor_list_view(any_shape)));
    }
}
