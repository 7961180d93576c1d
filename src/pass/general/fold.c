#include "pass/general/fold.h"

#include <string.h>

#include "dialect/stablehlo/build.h"
#include "eval/eval.h"
#include "pass/general/match.h"

static bool same_splat(const Attribute *a, const Attribute *b)
{
    return a->splat && b->splat && memcmp(a->bytes.at, b->bytes.at, a->bytes.size) == 0;
}

/* How many leading operands supply the elements of an op that only moves them about; 0 for other ops. */
static int moved_operands(const Op *op)
{
    switch (op->kind) {
    case OP_CONCATENATE: return op->operands.count;
    case OP_PAD:
    case OP_DYNAMIC_UPDATE_SLICE: return 2;
    case OP_DYNAMIC_SLICE:
    case OP_GATHER: return 1;
    default: return op_is_view(op) ? op->operands.count : 0;
    }
}

/* The position of the first element, if a slice takes one unbroken run of them; else -1. */
static int64_t contiguous_start(const Op *slice)
{
    Dims whole = value_shape(op_operand(slice, 0)), part = value_shape(op_result(slice));
    int64_t start = 0;
    bool inside_run = false;
    for (int i = 0; i < whole.count; i++) {
        if ((inside_run && part.at[i] != whole.at[i]) || (part.at[i] > 1 && op_dims(slice, "strides").at[i] != 1))
            return -1;
        inside_run |= part.at[i] > 1;
        start = start * whole.at[i] + op_dims(slice, "start_indices").at[i];
    }
    return start;
}

/* Results that reuse their operand's bytes cost nothing, whatever their size. */
static const Attribute *share_elements(Context *cx, const Op *op)
{
    int moved = moved_operands(op);
    const Attribute *source = moved ? known_elements(op_operand(op, 0)) : NULL;
    if (!source || !op_is_plain(op))
        return NULL;
    const Type *type = op_result(op)->type;
    if (!source->splat) {
        int64_t start = op->kind == OP_RESHAPE ? 0 : op->kind == OP_SLICE ? contiguous_start(op) : -1;
        return start < 0 ? NULL : attribute_dense(cx, type, source->bytes.at + start * type_element_bytes(type));
    }
    for (int i = 1; i < moved; i++) {
        const Attribute *other = known_elements(op_operand(op, i));
        if (!other || !same_splat(source, other))
            return NULL;
    }
    return attribute_splat(cx, type, source->bytes.at);
}

/* The ops in a body of scalar arithmetic; a prohibitive number for any other body. */
static int64_t body_work(const Op *op)
{
    int64_t work = 0;
    for (int i = 0; i < op->region_count; i++)
        FOR_EACH_OP (inner, op_body(op, i)) {
            bool scalar = (op_maps_elements(inner) || inner->kind == OP_CONSTANT) && value_rank(op_result(inner)) == 0;
            if (!scalar && inner->kind != OP_RETURN)
                return INT64_MAX;
            work++;
        }
    return work;
}

/* A bound on the evaluator's steps; a prohibitive number for an op that is not to be folded. */
static int64_t evaluation_work(const Op *op)
{
    int64_t made = type_element_count(op_result(op)->type);
    if (op_maps_elements(op) || op->kind == OP_BITCAST_CONVERT || op->kind == OP_IOTA || moved_operands(op))
        return made;
    int64_t first = op->operands.count ? type_element_count(op_operand(op, 0)->type) : 0;
    int64_t last = op->operands.count ? type_element_count(op_operand(op, op->operands.count - 1)->type) : 0;
    switch (op->kind) {
    case OP_DOT_GENERAL: return dims_product(DIMS(made, max64(1, min64(first, last))));
    case OP_REDUCE:
    case OP_SCATTER: return dims_product(DIMS(max64(made, max64(first, last)), body_work(op)));
    case OP_REDUCE_WINDOW:
        return dims_product(DIMS(made, dims_product(op_dims(op, "window_dimensions")), body_work(op)));
    case OP_SORT: return dims_product(DIMS(made, 8, body_work(op)));
    default: return INT64_MAX;
    }
}

static bool all_known(Values values)
{
    for (int i = 0; i < values.count; i++)
        if (!known_elements(values.at[i]))
            return false;
    return true;
}

static bool take_from_budget(const Op *op, Values inputs, int64_t *budget)
{
    int64_t work = evaluation_work(op), stored = 0;
    for (int i = 0; i < inputs.count; i++) {
        const Attribute *dense = known_elements(inputs.at[i]);
        if (dense->splat)
            work = max64(work, type_element_count(dense->type));
        stored += attribute_stored_count(dense);
    }
    if (work <= FOLD_FREE_WORK)
        return true;
    bool expands = type_element_count(op_result(op)->type) > max64(stored, FOLD_FREE_WORK);
    if (expands || work > min64(FOLD_WORK_PER_OP, *budget))
        return false;
    *budget -= work;
    return true;
}

static Values inputs_of(Arena *arena, const Op *op)
{
    if (!op->region_count)
        return op->operands;
    Values captures = op_captures(arena, op);
    Values inputs = {NEW_ARRAY(arena, Value *, op->operands.count + captures.count)};
    for (int i = 0; i < op->operands.count; i++)
        inputs.at[inputs.count++] = op_operand(op, i);
    for (int i = 0; i < captures.count; i++)
        inputs.at[inputs.count++] = captures.at[i];
    return inputs;
}

static Value *build_array(Builder *builder, Array array)
{
    size_t size = (size_t)type_bytes(array.type);
    const void *data = array.data;
    if (size > SMALL_DENSE_BYTES)
        data = memcpy(arena_allocate_blob(builder->cx->arena, size), data, size);
    return build_constant(builder, attribute_dense(builder->cx, array.type, data));
}

static bool evaluate(Builder *builder, const Op *op, Values inputs, Values *constants)
{
    Context *cx = builder->cx;
    Arena *arena = builder->scratch;
    Array *arrays = NEW_ARRAY(arena, Array, inputs.count), *results = NEW_ARRAY(arena, Array, op->results.count);
    for (int i = 0; i < inputs.count; i++)
        arrays[i] = (Array){inputs.at[i]->type, attribute_elements(arena, known_elements(inputs.at[i]))};

    /* An op that cannot be evaluated may never be reached, so its error waits for the run. */
    int diagnostic_count = cx->diagnostics.count;
    if (eval_op(cx, arena, op, arrays, results) != STATUS_OK) {
        cx->diagnostics.count = diagnostic_count;
        return false;
    }
    *constants = (Values){NEW_ARRAY(arena, Value *, op->results.count), op->results.count};
    for (int i = 0; i < op->results.count; i++)
        constants->at[i] = build_array(builder, results[i]);
    return true;
}

bool fold_op(Builder *builder, const Op *op, int64_t *budget, Values *constants)
{
    if (!(op->traits & TRAIT_PURE) || op->traits & TRAIT_CONSTANT || !op->results.count || op_is_control_flow(op))
        return false;
    const Attribute *shared = share_elements(builder->cx, op);
    if (shared) {
        *constants = (Values){NEW(builder->scratch, Value *), 1};
        constants->at[0] = build_constant(builder, shared);
        return true;
    }
    if (!all_known(op->operands) || !op_is_plain(op) || !eval_supports(op))
        return false;
    Values inputs = inputs_of(builder->scratch, op);
    if (!all_known(inputs) || !(budget ? take_from_budget(op, inputs, budget) : evaluation_work(op) <= FOLD_MOST_WORK))
        return false;
    return evaluate(builder, op, inputs, constants);
}
