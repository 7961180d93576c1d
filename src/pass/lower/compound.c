/* Ops that have no kernel of their own, because simpler ops say the same. Shapes are static. */
#include "dialect/stablehlo/dimensions.h"
#include "pass/lower/formula.h"

/* Moves between a tensor and vectors with one entry for each of its features. */
typedef struct {
    Builder *builder;
    Dims shape, other_axes;
    int64_t axis;
    Term epsilon;
} Features;

static Features features_of(Builder *builder, const Op *op)
{
    Dims shape = value_shape(op_operand(op, 0));
    int64_t axis = op_integer(op, "feature_index", 0);
    return (Features){builder, shape, dims_complement(builder->scratch, shape.count, DIMS(axis)), axis,
                      number(attribute_float_value(op_attribute(op, "epsilon")))};
}

static Term spread(const Features *features, Term vector)
{
    Builder *builder = features->builder;
    return term(builder, build_broadcast(builder, vector.value, features->shape, DIMS(features->axis)));
}

static Term total(const Features *features, Term x)
{
    Builder *builder = features->builder;
    Value *zero = build_scalar(builder, term_element(x), 0);
    return term(builder, build_reduce(builder, OP_ADD, x.value, zero, features->other_axes));
}

static Term sample_count(const Features *features)
{
    return number((double)dims_product(dims_pick(features->builder->scratch, features->shape, features->other_axes)));
}

static Term deviation(const Features *features, Term variance)
{
    return square_root(add(variance, features->epsilon));
}

static Term normalize(const Features *features, Term centered, Term variance, Term scale, Term offset)
{
    Term factor = divide(scale, deviation(features, variance));
    return add(multiply(centered, spread(features, factor)), spread(features, offset));
}

/* These take the op's operands and give its results, in order. */
static void infer_batch_norm(const Features *features, const Term *in, Term *out)
{
    out[0] = normalize(features, subtract(in[0], spread(features, in[3])), in[4], in[1], in[2]);
}

static void train_batch_norm(const Features *features, const Term *in, Term *out)
{
    out[1] = divide(total(features, in[0]), sample_count(features));
    Term centered = subtract(in[0], spread(features, out[1]));
    out[2] = divide(total(features, square(centered)), sample_count(features));
    out[0] = normalize(features, centered, out[2], in[1], in[2]);
}

static void differentiate_batch_norm(const Features *features, const Term *in, Term *out)
{
    Term scale = in[1], gradient = in[4], width = deviation(features, in[3]);
    Term normalized = divide(subtract(in[0], spread(features, in[2])), spread(features, width));
    out[1] = total(features, multiply(gradient, normalized));
    out[2] = total(features, gradient);
    Term explained = add(spread(features, divide(out[2], sample_count(features))),
                         multiply(normalized, spread(features, divide(out[1], sample_count(features)))));
    out[0] = multiply(spread(features, divide(scale, width)), subtract(gradient, explained));
}

static bool lower_batch_norm(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    if (!values_are_static(op->operands) || !type_is_float(op_result(op)->type))
        return false;
    Term in[5] = {0}, out[3] = {0};
    for (int i = 0; i < op->operands.count; i++)
        in[i] = term_widen(term(builder, op_operand(op, i)));
    Features features = features_of(builder, op);
    if (op->kind == OP_BATCH_NORM_INFERENCE)
        infer_batch_norm(&features, in, out);
    else if (op->kind == OP_BATCH_NORM_TRAINING)
        train_batch_norm(&features, in, out);
    else
        differentiate_batch_norm(&features, in, out);

    Values results = values_new(builder, op->results.count);
    for (int i = 0; i < results.count; i++)
        results.at[i] = term_cast_to(out[i], op->results.at[i]->type->element).value;
    rewriter_replace(rewriter, op, results);
    return true;
}

static Value *map_in_a_loop(Builder *builder, const Op *map)
{
    const Type *type = op_result(map)->type;
    int64_t count = type_element_count(type);
    Value *results = build_splat(builder, type_tensor(builder->cx, DIMS(count), type->element), 0);
    Values flat = values_new(builder, map->operands.count), elements = values_new(builder, flat.count);
    for (int i = 0; i < flat.count; i++)
        flat.at[i] = build_reshape(builder, op_operand(map, i), DIMS(count));
    if (count > 0) {
        CountedLoop loop = counted_loop_begin(builder, count, VALUES(results));
        for (int i = 0; i < flat.count; i++)
            elements.at[i] = build_read_entry(&loop.body, flat.at[i], 0, loop.counter);
        Value *element = build_inlined(&loop.body, op_body(map, 0), elements).at[0];
        Value *next = build_write_entry(&loop.body, loop.carried.at[0], 0, loop.counter, element);
        results = counted_loop_end(&loop, VALUES(next)).at[0];
    }
    return build_reshape(builder, results, type->shape);
}

static Value *lower_map(Rewriter *rewriter, Op *op)
{
    if (!values_are_static(op->operands) || !values_are_static(op->results))
        return NULL;
    if (is_elementwise_on_scalars(op_body(op, 0)))
        return build_mapped(&rewriter->builder, op_body(op, 0), op->operands).at[0];
    return map_in_a_loop(&rewriter->builder, op);
}

/* For each window of a select_and_scatter, the flat position that it selects; -1 where it holds only padding. */
static Value *selected_positions(Builder *builder, const Op *op)
{
    Context *cx = builder->cx;
    Value *x = op_operand(op, 0), *source = op_operand(op, 1);
    const Type *i64 = type_i64(cx);
    Value *flat = build_iota(builder, type_tensor(cx, DIMS(type_element_count(x->type)), i64), 0);
    Value *zero = build_scalar(builder, x->type->element, 0);
    Value *none = build_splat_integer(builder, type_scalar(cx, i64), -1);
    Op *search =
        build_op(builder, OP_REDUCE_WINDOW, VALUES(x, build_reshape(builder, flat, value_shape(x)), zero, none),
                 TYPES(source->type, type_with_element(cx, source->type, i64)), op->attributes, 1);
    op_set_attribute(cx, search, "window_dimensions", attribute_dims(cx, op_window(builder->scratch, op).sizes));

    Builder body =
        builder_at_end(builder, build_block(builder, search, 0, TYPES(zero->type, none->type, zero->type, none->type)));
    Value **held = body.block->arguments.at, **offered = held + 2;
    Term prefers = term(&body, build_inlined(&body, op_body(op, 0), VALUES(held[0], offered[0])).at[0]);
    Term keeps =
        either(is_negative(term(&body, offered[1])), both(greater_equal(term(&body, held[1]), number(0)), prefers));
    Value *value = build_select(&body, keeps.value, held[0], offered[0]);
    build_return(&body, VALUES(value, build_select(&body, keeps.value, held[1], offered[1])));
    return search->results.at[1];
}

Value *expand_select_and_scatter(Builder *builder, Op *op)
{
    Context *cx = builder->cx;
    const Type *type = op_result(op)->type;
    Value *source = op_operand(op, 1), *positions = selected_positions(builder, op);
    Value *flat =
        build_broadcast(builder, op_operand(op, 2), DIMS(type_element_count(op_operand(op, 0)->type)), NO_DIMS);
    const Attribute *numbers = attribute_record(cx, "stablehlo.scatter",
                                                FIELDS({"inserted_window_dims", attribute_dims(cx, DIMS(0))},
                                                       {"scatter_dims_to_operand_dims", attribute_dims(cx, DIMS(0))},
                                                       {"index_vector_dim", attribute_i64(cx, value_rank(positions))}));
    Op *scatter = build_op(builder, OP_SCATTER, VALUES(flat, positions, source),
                           TYPES(type_with_element(cx, flat->type, type->element)),
                           attribute_dictionary(cx, FIELDS({"scatter_dimension_numbers", numbers})), 1);
    region_move(&op->regions[1], &scatter->regions[0]);
    return build_reshape(builder, op_result(scatter), value_shape(op_operand(op, 0)));
}

/* It takes one tensor only, so the parts of a complex one must go through ops that take several. */
static Value *lower_complex_select_and_scatter(Rewriter *rewriter, Op *op)
{
    bool applies = type_is_complex(op_result(op)->type) && values_are_static(op->operands);
    return applies ? expand_select_and_scatter(&rewriter->builder, op) : NULL;
}

/* Running a branch that was not chosen is harmless where it has no effect and must end. */
static bool select_between_branches(Rewriter *rewriter, Op *op)
{
    if (!is_in_scalar_body(op) || !op_is_pure(op) || op_holds_kind(op, OP_WHILE) || !values_are_static(op->results))
        return false;
    Builder *builder = &rewriter->builder;
    Term selector = term(builder, op_operand(op, 0));
    Values results = build_inlined(builder, op_body(op, op->region_count - 1), NO_VALUES);
    for (int branch = op->region_count - 2; branch >= 0; branch--) {
        Term taken = op->kind == OP_IF ? selector : equal(selector, number(branch));
        Values values = build_inlined(builder, op_body(op, branch), NO_VALUES);
        for (int i = 0; i < results.count; i++)
            results.at[i] = build_select(builder, taken.value, values.at[i], results.at[i]);
    }
    rewriter_replace(rewriter, op, results);
    return true;
}

static Value *lower_dimension_size(Rewriter *rewriter, Op *op)
{
    Value *x = op_operand(op, 0);
    return type_is_static(x->type) ? build_dimension_size(&rewriter->builder, x, (int)op_integer(op, "dimension", 0))
                                   : NULL;
}

/* A program is one process, unless it starts others itself. */
static Value *lower_process_id(Rewriter *rewriter, Op *op)
{
    if (op_holds_kind(op_root(op), OP_RUN_PARALLEL))
        return NULL;
    return build_splat_integer(&rewriter->builder, op_result(op)->type, 0);
}

/* The runtime's routines know f32 and f64. */
static Value *widen_routine(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    const Type *element = op_result(op)->type->element;
    if (!type_is_float(element) || element->bits >= 32)
        return NULL;
    Values operands = values_new(builder, op->operands.count);
    for (int i = 0; i < operands.count; i++)
        operands.at[i] = term_widen(term(builder, op_operand(op, i))).value;
    return build_convert(builder, build_like(builder, op, operands, operands.at[0]->type->element), element);
}

Status expand_compound_ops(Context *cx, Op *module, const char *options)
{
    static const Pattern patterns[] = {
        {OP_BATCH_NORM_GRAD, .rewrite = lower_batch_norm},
        {OP_BATCH_NORM_INFERENCE, .rewrite = lower_batch_norm},
        {OP_BATCH_NORM_TRAINING, .rewrite = lower_batch_norm},
        {OP_CASE, .rewrite = select_between_branches},
        {OP_CHOLESKY, widen_routine},
        {OP_GET_DIMENSION_SIZE, lower_dimension_size},
        {OP_IF, .rewrite = select_between_branches},
        {OP_MAP, lower_map},
        {OP_PARTITION_ID, lower_process_id},
        {OP_REPLICA_ID, lower_process_id},
        {OP_SELECT_AND_SCATTER, lower_complex_select_and_scatter},
        {OP_TRIANGULAR_SOLVE, widen_routine},
    };
    (void)options;
    return lower_with_patterns(cx, module, patterns, COUNT_OF(patterns));
}

static bool drop_barrier(Rewriter *rewriter, Op *op)
{
    rewriter_replace(rewriter, op, op->operands);
    return true;
}

Status drop_optimization_barriers(Context *cx, Op *module, const char *options)
{
    static const Pattern pattern = {OP_OPTIMIZATION_BARRIER, .rewrite = drop_barrier};
    (void)options;
    return lower_with_patterns(cx, module, &pattern, 1);
}
