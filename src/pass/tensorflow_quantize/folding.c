#include "pass/tensorflow_quantize/folding.h"

#include <string.h>

#include "dialect/tf/types.h"
#include "eval/eval.h"
#include "pass/array/array.h"
#include "pass/pipeline.h"

/* In bytes. A result may be twice the size of its operands, or small. */
enum { SMALL_RESULT = 8 << 10, LARGEST_FOLDED = 128 << 20 };

static bool is_tf_op(const Op *op)
{
    return op_in_dialect(op, "tf");
}

/* What a function returns, or is passed, must keep its type. */
static bool users_take(const Value *value, const Type *type)
{
    FOR_EACH_USE (use, value)
        if (type != value->type && (use->user->traits & TRAIT_TERMINATOR || !is_tf_op(use->user)))
            return false;
    return true;
}

static bool takes_constants(const Op *op)
{
    for (int i = 0; i < op->operands.count; i++) {
        const Attribute *dense = known_elements(op_operand(op, i));
        if (!dense || dense->type->element->kind == TYPE_OPAQUE || type_bytes(dense->type) > LARGEST_FOLDED)
            return false;
    }
    return op->operands.count > 0;
}

/* A module whose one function returns what the op gives. */
static Op *isolate(const Builder *outer, const Op *op)
{
    Context *cx = outer->cx;
    Op *module = op_create(cx, &(OpState){OP_MODULE, .loc = op->loc, .region_count = 1});
    block_new(cx, &module->regions[0]);
    Editor editor = {cx, outer->scratch, module, symbol_table_new(cx, outer->scratch, module)};
    Op *function = add_function(&editor, "main", op->loc);
    Builder builder = {cx, outer->scratch, block_new(cx, &function->regions[0]), .loc = op->loc};
    Values operands = values_new(&builder, op->operands.count);
    for (int i = 0; i < operands.count; i++)
        operands.at[i] = build_constant(&builder, known_elements(op_operand(op, i)));
    Value *result = build_value(&builder, op->kind, operands, op_result(op)->type, op->attributes);
    build_op(&builder, OP_FUNC_RETURN, VALUES(result), NO_TYPES, NULL, 0);
    function_update_type(&editor, function);
    return module;
}

static const Attribute *keep_array(Context *cx, Array array)
{
    size_t size = (size_t)type_bytes(array.type), one = (size_t)type_element_bytes(array.type);
    if (size >= one && memcmp(array.data, (const char *)array.data + one, size - one) == 0)
        return attribute_splat(cx, array.type, array.data);
    void *kept = arena_allocate_blob(cx->arena, size);
    return attribute_dense(cx, array.type, size ? memcpy(kept, array.data, size) : kept);
}

/* The op is lowered and run as it would be in a model, so no op is implemented twice. Its errors wait for that run. */
static Value *evaluate_within(Builder *builder, const Op *op, int64_t most_bytes)
{
    Context *cx = builder->cx;
    if (op->results.count != 1 || !(op->traits & TRAIT_PURE) || op->region_count || !is_tf_op(op) ||
        !takes_constants(op))
        return NULL;
    const Type *declared = op_result(op)->type;
    if (type_is_static(declared) && type_bytes(declared) > most_bytes)
        return NULL;
    int reported = cx->diagnostics.count;
    Op *module = isolate(builder, op), *function = op_body(module, 0)->first;
    Arena *arena = arena_new(cx->heap);
    Array result = {0};
    bool lowered = lower_arrays(cx, module, function, NO_TYPES, NULL) == STATUS_OK;
    const Type *type = lowered ? op_operand(op_body(function, 0)->last, 0)->type : NULL;
    bool evaluated = type && type_is_plain(type) && type_bytes(type) <= most_bytes &&
                     tf_types_compatible(cx, type, declared) && users_take(op_result(op), type) &&
                     prepare_for_evaluator(cx, module) == STATUS_OK &&
                     eval_function(cx, arena, function, NULL, NULL, &result) == STATUS_OK;
    Value *constant = evaluated ? tf_constant(builder, keep_array(cx, result)) : NULL;
    cx->diagnostics.count = reported;
    arena_free(arena);
    return constant;
}

Value *evaluate_tf_op(Builder *builder, const Op *op)
{
    return evaluate_within(builder, op, LARGEST_FOLDED);
}

/* Of an op whose result has the type of its first operand. Unknown sizes might still differ. */
static bool changes_nothing(const Op *op)
{
    const Type *type = op_result(op)->type;
    bool adds = op->kind == OP_TF_ADD_V2 || op->kind == OP_TF_SUB;
    if (adds || op->kind == OP_TF_DIV || op->kind == OP_TF_MUL || op->kind == OP_TF_REAL_DIV)
        return known_to_be(op_operand(op, 1), !adds) && (type_is_static(type) || value_rank(op_operand(op, 1)) == 0);
    return op->kind == OP_TF_CAST ||
           ((op->kind == OP_TF_BROADCAST_TO || op->kind == OP_TF_RESHAPE) && type_is_static(type));
}

Value *fold_tf_op(Rewriter *rewriter, Op *op)
{
    /* An identity is how a graph asks for a constant to stay as it is. */
    if (op->results.count != 1 || !op->operands.count || op->kind == OP_TF_IDENTITY)
        return NULL;
    if (op_operand(op, 0)->type == op_result(op)->type && changes_nothing(op))
        return op_operand(op, 0);
    int64_t taken = 0;
    for (int i = 0; takes_constants(op) && i < op->operands.count; i++)
        taken += type_bytes(op_operand(op, i)->type);
    return evaluate_within(&rewriter->builder, op, clamp64(2 * taken, SMALL_RESULT, LARGEST_FOLDED));
}

bool tidy_tf_op(Rewriter *rewriter, Op *op)
{
    if (is_tf_op(op) && op_is_unused(op) && is_removable(op)) {
        rewriter_erase(rewriter, op);
        return true;
    }
    if ((op->kind != OP_TF_ADD_V2 && op->kind != OP_TF_MUL) || !value_constant(op_operand(op, 0)) ||
        value_constant(op_operand(op, 1)))
        return false;
    Value *constant = op_operand(op, 0);
    rewriter_set_operand(rewriter, op, 0, op_operand(op, 1));
    rewriter_set_operand(rewriter, op, 1, constant);
    return true;
}

static void hoist_in(Arena *scratch, Block *body)
{
    Map by_value = {0};
    Op *first_other = NULL;
    FOR_EACH_OP (op, body) {
        const Attribute *value = op->traits & TRAIT_CONSTANT ? op_attribute(op, "value") : NULL;
        const Op *earlier = value ? map_get(&by_value, value) : NULL;
        if (!value) {
            first_other = first_other ? first_other : op;
        } else if (earlier && earlier->kind == op->kind && op_result(earlier)->type == op_result(op)->type) {
            value_replace_uses(op_result(op), op_result(earlier));
            op_erase(op);
        } else {
            map_put(scratch, &by_value, value, op);
            if (first_other)
                op_insert(op, body, first_other);
        }
    }
}

void hoist_constants(Context *cx, Op *module)
{
    Arena *scratch = arena_new(cx->heap);
    FOR_EACH_OP (function, op_body(module, 0))
        if (has_plain_body(function))
            hoist_in(scratch, op_body(function, 0));
    arena_free(scratch);
}
