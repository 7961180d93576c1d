/* The ops that loop for each element: reductions, windows, dots and convolutions. */
#include "codegen/plan/express.h"
#include "dialect/stablehlo/dimensions.h"

Term *folded_axis(Expresser *expresser, int64_t extent)
{
    return kernel_add_axis(expresser->terms, expresser->kernel, &expresser->kernel->folded, extent);
}

int body_combiner(const Block *body)
{
    const Op *op = op_operand(body->last, 0)->op;
    if (body->arguments.count != 2 || !op || !(op->traits & TRAIT_COMMUTES))
        return 0;
    const Value *x = op_operand(op, 0), *y = op_operand(op, 1);
    /* Sums of 16-bit floats round so coarsely that their order is part of the answer. */
    bool coarse =
        type_is_float(x->type) && x->type->element->bits < 32 && (op->kind == OP_ADD || op->kind == OP_MULTIPLY);
    return x->block == body && y->block == body && x != y && !coarse ? op->kind : 0;
}

/* Where `inside` fails, an element is its initial value. */
static void fold_with_body(Expresser *expresser, const Op *op, Point *source, Term *inside, Term **results)
{
    int count = op->results.count;
    const Block *body = op_body(op, 0);
    Term **arguments = NEW_ARRAY(expresser->terms->arena, Term *, 4 * count), **initials = arguments + 2 * count;
    Term **nexts = initials + count;
    for (int i = 0; i < count; i++) {
        const Type *type = body->arguments.at[i]->type->element;
        initials[i] = term_convert(expresser->terms, express_scalar(expresser, op_operand(op, count + i)), type);
        Term *element = term_convert(expresser->terms, express_at(expresser, op_operand(op, i), source), type);
        arguments[i] = term_accumulator(expresser->terms, type, i);
        arguments[count + i] = term_choose(expresser->terms, inside, element, initials[i]);
    }
    express_body(expresser, body, arguments, nexts);
    expresser->kernel->combiner = body_combiner(body);
    for (int i = 0; i < count; i++) {
        PUSH(expresser->terms->arena, expresser->kernel->accumulators, {initials[i], nexts[i]});
        results[i] = term_convert(expresser->terms, arguments[i], op->results.at[i]->type->element);
    }
}

static void express_reduce(Expresser *expresser, const Op *op, const Point *point, Term **results)
{
    Dims shape = value_shape(op_operand(op, 0)), dimensions = op_dims(op, "dimensions");
    if (dims_contain(shape, 0)) {
        for (int i = 0; i < op->results.count; i++)
            results[i] =
                term_convert(expresser->terms, express_scalar(expresser, op_operand(op, op->results.count + i)),
                             op->results.at[i]->type->element);
        return;
    }
    Point source = {0};
    for (int i = 0, kept = 0; i < shape.count; i++)
        source.at[i] = dims_contain(dimensions, i) ? folded_axis(expresser, shape.at[i]) : point->at[kept++];
    fold_with_body(expresser, op, &source, NULL, results);
}

/* The operand's index for place `offset` in the window at `position`. */
static Term *window_index(Expresser *expresser, const Window *window, int dimension, Term *position, Term *offset,
                          int64_t size, Term **guard)
{
    Term *start = index_affine(expresser->terms, window->strides.at[dimension], position, -window->low.at[dimension]);
    Term *index = index_add(expresser->terms, start, window->window_dilations.at[dimension], offset);
    return index_undilated(expresser, index, size, window->base_dilations.at[dimension], guard);
}

static void express_reduce_window(Expresser *expresser, const Op *op, const Point *point, Term **results)
{
    Window window = op_window(expresser->terms->arena, op);
    Dims shape = value_shape(op_operand(op, 0));
    Point source = {0};
    for (int i = 0; i < shape.count; i++)
        source.at[i] = window_index(expresser, &window, i, point->at[i], folded_axis(expresser, window.sizes.at[i]),
                                    shape.at[i], &source.guard);
    fold_with_body(expresser, op, &source, source.guard, results);
}

/* Narrow floats are summed in f32 and rounded once; narrow integers wrap round to the same result in i32. */
static const Type *sum_type(Context *cx, const Type *result, const Term *x, const Term *y)
{
    if (!type_is_float(result))
        return type_is_bool(result) || result->bits >= 32 ? result : type_i32(cx);
    bool wide = result->bits == 64 || (type_is_float(x->type) && x->type->bits == 64) ||
                (type_is_float(y->type) && y->type->bits == 64);
    return type_float(cx, wide ? FLOAT_F64 : FLOAT_F32);
}

Term *sum_of_products(Expresser *expresser, const Op *op, Term *x, Term *y)
{
    const Type *result = op_result(op)->type->element, *type = sum_type(expresser->terms->cx, result, x, y);
    Term *sum = term_accumulator(expresser->terms, type, 0);
    Term *next = term_apply(expresser->terms, APPLY_MULTIPLY_ADD, 0, type, term_convert(expresser->terms, x, type),
                            term_convert(expresser->terms, y, type), sum);
    PUSH(expresser->terms->arena, expresser->kernel->accumulators, {term_constant(expresser->terms, type, 0), next});
    expresser->kernel->combiner = OP_ADD;
    return term_convert(expresser->terms, sum, result);
}

static Term *express_dot(Expresser *expresser, const Op *op, const Point *point)
{
    DotDimensions dot = dot_dimensions(expresser->terms->arena, op);
    Point lhs = {0}, rhs = {0};
    int next = 0;
    for (int i = 0; i < dot.lhs_batching.count; i++)
        lhs.at[dot.lhs_batching.at[i]] = rhs.at[dot.rhs_batching.at[i]] = point->at[next++];
    for (int i = 0; i < dot.lhs_free.count; i++)
        lhs.at[dot.lhs_free.at[i]] = point->at[next++];
    for (int i = 0; i < dot.rhs_free.count; i++)
        rhs.at[dot.rhs_free.at[i]] = point->at[next++];
    for (int i = 0; i < dot.lhs_contracting.count; i++)
        lhs.at[dot.lhs_contracting.at[i]] = rhs.at[dot.rhs_contracting.at[i]] =
            folded_axis(expresser, value_shape(op_operand(op, 0)).at[dot.lhs_contracting.at[i]]);
    Term *x = express_at(expresser, op_operand(op, 0), &lhs);
    return sum_of_products(expresser, op, x, express_at(expresser, op_operand(op, 1), &rhs));
}

static Term *express_convolution(Expresser *expresser, const Op *op, const Point *point)
{
    ConvolutionDimensions conv = convolution_dimensions(expresser->terms->arena, op);
    Dims input_shape = value_shape(op_operand(op, 0)), kernel_shape = value_shape(op_operand(op, 1));
    Point input = {0}, kernel = {0};
    for (int i = 0; i < conv.input_spatial.count; i++) {
        int64_t dimension = conv.input_spatial.at[i], size = conv.window.sizes.at[i];
        Term *offset = folded_axis(expresser, size);
        input.at[dimension] = window_index(expresser, &conv.window, i, point->at[conv.output_spatial.at[i]], offset,
                                           input_shape.at[dimension], &input.guard);
        kernel.at[conv.kernel_spatial.at[i]] =
            conv.reversal.at[i] ? index_affine(expresser->terms, -1, offset, size - 1) : offset;
    }

    Term *feature = point->at[conv.output_feature], *depth = folded_axis(expresser, kernel_shape.at[conv.kernel_input]);
    int64_t features = kernel_shape.at[conv.kernel_output];
    kernel.at[conv.kernel_output] = feature;
    kernel.at[conv.kernel_input] = depth;
    input.at[conv.input_feature] = index_add(expresser->terms, depth, kernel_shape.at[conv.kernel_input],
                                             index_quotient(expresser->terms, feature, features / conv.feature_groups));
    input.at[conv.input_batch] =
        index_add(expresser->terms, point->at[conv.output_batch], input_shape.at[conv.input_batch] / conv.batch_groups,
                  index_quotient(expresser->terms, feature, features / conv.batch_groups));

    Term *x = express_at(expresser, op_operand(op, 0), &input);
    x = term_choose(expresser->terms, input.guard, x, term_constant(expresser->terms, x->type, 0));
    return sum_of_products(expresser, op, x, express_at(expresser, op_operand(op, 1), &kernel));
}

void express_fold(Expresser *expresser, const Op *op, const Point *point, Term **results)
{
    assert(!expresser->kernel->accumulators.count);
    if (op->kind == OP_REDUCE)
        express_reduce(expresser, op, point, results);
    else if (op->kind == OP_REDUCE_WINDOW)
        express_reduce_window(expresser, op, point, results);
    else if (type_element_count(op_operand(op, 1)->type) == 0)
        results[0] = term_constant(expresser->terms, op_result(op)->type->element, 0);
    else
        results[0] =
            op->kind == OP_DOT_GENERAL ? express_dot(expresser, op, point) : express_convolution(expresser, op, point);
}
