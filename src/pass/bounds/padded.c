#include "pass/bounds/padded.h"

#include "ir/spelling.h"
#include "pass/general/static_form.h"

static const Type *size_type(const Padder *padder)
{
    return type_scalar(padder->builder.cx, type_i64(padder->builder.cx));
}

Status build_on_buffers(Padder *padder, const Padded *in, int count, Padded *out)
{
    Builder *builder = &padder->builder;
    Values operands = values_new(builder, count);
    for (int i = 0; i < count; i++)
        operands.at[i] = in[i].buffer;
    Types types = values_types(builder->scratch, padder->op->results);
    for (int i = 0; i < types.count; i++)
        if (types.at[i]->kind == TYPE_TENSOR)
            types.at[i] = type_tensor(builder->cx, dims_filled(builder->scratch, types.at[i]->shape.count, DYNAMIC),
                                      types.at[i]->element);
    Op *made = build_successor(builder, padder->op, operands, types);
    for (int i = 0; i < types.count; i++)
        out[i].buffer = made->results.at[i];
    return made->kind == OP_UNREGISTERED ? STATUS_OK : refine_results(builder->cx, builder->scratch, made);
}

bool is_padded(const Padded *x)
{
    for (int axis = 0; axis < padded_rank(x); axis++)
        if (x->sizes[axis])
            return true;
    return false;
}

Term size_constant(Padder *padder, int64_t size)
{
    return term(&padder->builder, build_splat_integer(&padder->builder, size_type(padder), size));
}

Term size_of(Padder *padder, const Padded *x, int64_t axis)
{
    return x->sizes[axis] ? term(&padder->builder, x->sizes[axis]) : size_constant(padder, bound_of(x, axis));
}

Term element_count(Padder *padder, const Padded *x)
{
    Term count = size_constant(padder, 1);
    for (int axis = 0; axis < padded_rank(x); axis++)
        count = multiply(count, size_of(padder, x, axis));
    return count;
}

Term as_size(Padder *padder, Value *integer)
{
    Term x = term(&padder->builder, integer);
    if (type_is_unsigned(integer->type) && term_element(x)->bits == 64)
        x = minimum(x, term_filled_integer(x, INT64_MAX));
    return term_cast_to(x, size_type(padder)->element);
}

Value *resize_buffer(Padder *padder, Value *buffer, int64_t axis, int64_t bound)
{
    Builder *builder = &padder->builder;
    int64_t present = value_shape(buffer).at[axis];
    if (bound <= present)
        return bound == present ? buffer : build_prefix(builder, buffer, (int)axis, bound);
    return build_pad_along(builder, buffer, build_zero(builder, buffer->type->element), (int)axis, 0, bound - present);
}

Value *shift_buffer(Padder *padder, Value *buffer, int64_t axis, Term start, int64_t bound)
{
    Builder *builder = &padder->builder;
    Dims shape = dims_copy(builder->scratch, value_shape(buffer));
    Value *longer = resize_buffer(padder, buffer, axis, shape.at[axis] + bound);
    shape.at[axis] = bound;
    return build_dynamic_slice(builder, longer, build_start_indices(builder, start.value, DIMS(axis), shape.count),
                               shape);
}

Value *mask_padding(Padder *padder, const Padded *x, Dims axes, Value *fill)
{
    Builder *builder = &padder->builder;
    const Type *i32 = type_i32(builder->cx);
    Dims shape = value_shape(x->buffer);
    Value *buffer = x->buffer;
    for (int i = 0; i < axes.count; i++) {
        Value *size = x->sizes[axes.at[i]];
        if (!size)
            continue;
        fill = fill ? fill : build_zero(builder, buffer->type->element);
        fill = value_rank(fill) ? fill : build_broadcast(builder, fill, shape, NO_DIMS);
        Value *inside =
            build_compare(builder, "LT", build_iota(builder, type_tensor(builder->cx, shape, i32), axes.at[i]),
                          build_broadcast(builder, build_convert(builder, size, i32), shape, NO_DIMS));
        buffer = build_select(builder, inside, buffer, fill);
    }
    return buffer;
}

Dims all_axes(Padder *padder, const Padded *x)
{
    return dims_range(padder->builder.scratch, 0, padded_rank(x));
}

/* The branch spares a run that goes well the call to the host. */
void expect_at_run_time(Padder *padder, Term condition, const char *message, Term first, Term second)
{
    Builder *builder = &padder->builder;
    Context *cx = builder->cx;
    const char *text = arena_format(builder->scratch, "'%s' %s", padder->op->name, message);
    Builder failure = build_unless(builder, condition.value);
    build_custom_call(&failure, "shape_assertion", VALUES(condition.value, first.value, second.value), NO_TYPES,
                      attribute_dictionary(cx, FIELDS({"error_message", attribute_string(cx, text)})));
}

void expect_within(Padder *padder, Term size, Term most)
{
    expect_at_run_time(padder, both(greater_equal(size, number(0)), less_equal(size, most)),
                       "has the size {0}; expected 0 to {1}", size, most);
}

static void expect_equal(Padder *padder, Term found, Term expected)
{
    if (found.value != expected.value)
        expect_at_run_time(padder, equal(found, expected), "has the sizes {0} and {1}, which must be equal", found,
                           expected);
}

Status fix_size(Padder *padder, Padded *x, int64_t axis, int64_t size)
{
    if (x->sizes[axis] ? bound_of(x, axis) < size : bound_of(x, axis) != size)
        return op_error(padder->builder.cx, padder->op, "has a size of %s%" PRId64 " where it needs %" PRId64,
                        x->sizes[axis] ? "at most " : "", bound_of(x, axis), size);
    if (x->sizes[axis])
        expect_equal(padder, size_of(padder, x, axis), size_constant(padder, size));
    x->buffer = resize_buffer(padder, x->buffer, axis, size);
    x->sizes[axis] = NULL;
    return STATUS_OK;
}

void set_bound(Padder *padder, Padded *x, int64_t axis, int64_t bound)
{
    Term size = size_of(padder, x, axis);
    if (bound < bound_of(x, axis))
        expect_within(padder, size, size_constant(padder, bound));
    x->buffer = resize_buffer(padder, x->buffer, axis, bound);
    x->sizes[axis] = size.value;
}

Status match_sizes(Padder *padder, Padded *a, int64_t a_axis, Padded *b, int64_t b_axis)
{
    if (!a->sizes[a_axis])
        return fix_size(padder, b, b_axis, bound_of(a, a_axis));
    if (!b->sizes[b_axis])
        return fix_size(padder, a, a_axis, bound_of(b, b_axis));
    int64_t bound = min64(bound_of(a, a_axis), bound_of(b, b_axis));
    expect_equal(padder, size_of(padder, a, a_axis), size_of(padder, b, b_axis));
    a->buffer = resize_buffer(padder, a->buffer, a_axis, bound);
    b->buffer = resize_buffer(padder, b->buffer, b_axis, bound);
    b->sizes[b_axis] = a->sizes[a_axis];
    return STATUS_OK;
}

Status match_shapes(Padder *padder, Padded *tensors, int count, Dims axes)
{
    Padded *first = NULL;
    /* The first learns from all the others, and then they from it. */
    for (int round = 0; round < 2; round++)
        for (Padded *x = tensors; x < tensors + count; x++) {
            first = first || !padded_rank(x) ? first : x;
            for (int i = 0; padded_rank(x) && i < axes.count; i++)
                TRY(match_sizes(padder, first, axes.at[i], x, axes.at[i]));
        }
    return STATUS_OK;
}

Status refuse_padded(Padder *padder, const Padded *x, int64_t axis, const char *role)
{
    if (x->sizes[axis])
        return op_error(padder->builder.cx, padder->op, "cannot take a size that is only known at run time in %s",
                        role);
    return STATUS_OK;
}

Status refuse_open_result(Padder *padder, const Type *type)
{
    return op_error(padder->builder.cx, padder->op,
                    "gives %s, whose shape does not follow from the shapes of the inputs and has no bound",
                    type_text(padder->builder.cx, type));
}
