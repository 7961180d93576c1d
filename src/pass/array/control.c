/* Calls, branches and loops, and the ops that are only copied or handed on. */
#include "pass/array/family.h"
#include "pass/array/rows.h"
#include "pass/array/walk.h"
#include "pass/general/match.h"
#include "pass/general/static_form.h"

/* How often a front end may change the types of a loop's carries. */
enum { MOST_ADAPTATIONS = 8 };

typedef VECTOR(Value *) Leaves;

/* A tuple, or a buffer with its size: loops and branches carry the parts. */
static Op *bundle_of(const Value *value)
{
    return value->op && (value->op->kind == OP_TUPLE || value->op->kind == OP_SET_DIMENSION_SIZE) ? value->op : NULL;
}

static void gather_leaves(const Call *call, Values values, Leaves *leaves, int depth)
{
    EXPECT(call, depth < 4, "carries tuples that are nested too deeply");
    for (int i = 0; i < values.count; i++)
        if (bundle_of(values.at[i]))
            gather_leaves(call, values.at[i]->op->operands, leaves, depth + 1);
        else
            PUSH(call->scratch, *leaves, settled(call, values.at[i]));
}

static Values leaves_of(const Call *call, Values values)
{
    Leaves leaves = {0};
    gather_leaves(call, values, &leaves, 0);
    return (Values){leaves.at, leaves.count};
}

/* Values like `patterns`, made of the leaves that `next` steps through. */
static Values rebundle(const Call *call, Builder *builder, Values patterns, Value ***next)
{
    Values values = values_new(builder, patterns.count);
    for (int i = 0; i < values.count; i++) {
        const Op *bundle = bundle_of(patterns.at[i]);
        if (!bundle) {
            values.at[i] = *(*next)++;
            continue;
        }
        Values parts = rebundle(call, builder, bundle->operands, next);
        values.at[i] = build_value(builder, bundle->kind, parts, patterns.at[i]->type, bundle->attributes);
    }
    return values;
}

static bool same_value(const Value *x, const Value *y)
{
    return x == y || (value_constant(x) && value_constant(x) == value_constant(y));
}

static Values picked(const Call *call, Values values, const bool *chosen)
{
    Leaves kept = {0};
    for (int i = 0; i < values.count; i++)
        if (chosen[i]) {
            EXPECT(call, type_is_plain(values.at[i]->type) || type_is_quantized(values.at[i]->type),
                   "chooses a value of type %s at run time, which is not supported",
                   type_text(call->cx, values.at[i]->type));
            PUSH(call->scratch, kept, values.at[i]);
        }
    return (Values){kept.at, kept.count};
}

/* `patterns`, with `replacements` in turn for the leaves that are chosen. */
static Values with_leaves(const Call *call, Builder *builder, Values patterns, const bool *chosen, Values replacements)
{
    Values leaves = leaves_of(call, patterns);
    for (int i = 0, next = 0; i < leaves.count; i++)
        if (chosen[i])
            leaves.at[i] = replacements.at[next++];
    return rebundle(call, builder, patterns, &leaves.at);
}

static Value *give_results(Call *call, Values values)
{
    EXPECT(call, values.count == call->results.count, "has %d results; expected %d", call->results.count, values.count);
    for (int i = 0; i < values.count; i++)
        call->results.at[i] = values.at[i];
    return NULL;
}

static const char *symbol_name(const Call *call, const Attribute *symbol)
{
    EXPECT(call, symbol && symbol->kind == ATTRIBUTE_SYMBOL, "does not name the function to run");
    return symbol->name;
}

/* The op's region `index`, or in its functional form the function that `symbol` names. */
static Values lower_arm(const Call *call, Builder *builder, int index, const Attribute *symbol, Values arguments)
{
    if (!call->op->region_count)
        return lower_function(call, builder, symbol_name(call, symbol), arguments);
    EXPECT(call, index < call->op->region_count, "has %d regions; expected more", call->op->region_count);
    const Block *block = op_body(call->op, index);
    return lower_region(call, builder, block,
                        values_range(arguments, 0, block ? (int)min64(block->arguments.count, arguments.count) : 0));
}

/* A scalar is true unless zero, and any other tensor unless empty. For TensorFlow Lite, one element is a scalar. */
static Value *truth_of(const Call *call, Builder *builder, Value *x)
{
    EXPECT(call, type_is_plain(x->type), "has a condition of type %s", type_text(call->cx, x->type));
    int64_t count = type_element_count(x->type);
    if (is_tfl(call) ? count != 1 : value_rank(x) > 0)
        return build_scalar(builder, type_bool(call->cx), count != 0);
    Term scalar = term(builder, build_reshape(builder, x, NO_DIMS));
    return settled(call, type_is_bool(x->type) ? scalar.value : not_equal(scalar, number(0)).value);
}

static Value *adapted(const Call *call, Builder *builder, Value *value, const Type *type)
{
    Value *(*adapt)(Builder *, Value *, const Type *) = call->walk->frontend.adapt;
    Value *result = value->type == type ? value : adapt ? adapt(builder, value, type) : NULL;
    Call inside = *call;
    inside.builder = builder;
    return result ? result : widen_bound(&inside, value, type);
}

typedef struct {
    Builder builder;
    Values results;
} Arm;

static void unify_results(const Call *call, Arm *arms, int count, int index)
{
    const Type *type = arms[0].results.at[index]->type;
    for (int i = 1; i < count; i++) {
        Value *result = arms[i].results.at[index];
        if (adapted(call, &arms[i].builder, result, type))
            continue;
        const Type *joined = bounding_type(call, type, result->type);
        bool takes_over = !joined || adapted(call, &arms[0].builder, arms[0].results.at[index], result->type);
        type = takes_over ? result->type : joined;
    }
    for (int i = 0; i < count; i++) {
        Value *result = arms[i].results.at[index];
        arms[i].results.at[index] = adapted(call, &arms[i].builder, result, type);
        EXPECT(call, arms[i].results.at[index], "gives %s in one branch and %s in another, which is not supported",
               type_text(call->cx, result->type), type_text(call->cx, type));
    }
}

static Value *join_arms(Call *call, OpKind kind, Value *selector, Arm *arms, int count)
{
    for (int i = 0; i < call->results.count; i++)
        unify_results(call, arms, count, i);
    Values first = leaves_of(call, arms[0].results);
    bool *differs = NEW_ARRAY(call->scratch, bool, first.count);
    for (int i = 1; i < count; i++) {
        Values leaves = leaves_of(call, arms[i].results);
        EXPECT(call, leaves.count == first.count, "has branches whose results do not match");
        for (int j = 0; j < leaves.count; j++)
            differs[j] |= !same_value(leaves.at[j], first.at[j]);
    }
    for (int i = 0; i < first.count; i++)
        if (!differs[i] && value_block(first.at[i]) == arms[0].builder.block) {
            differs[i] = !value_constant(first.at[i]);
            if (!differs[i])
                op_insert(first.at[i]->op, call->builder->block, NULL);
        }
    Types types = values_types(call->scratch, picked(call, first, differs));
    Op *op = build_op(call->builder, kind, VALUES(selector), types, NULL, count);
    for (int i = 0; i < count; i++) {
        build_return(&arms[i].builder, picked(call, leaves_of(call, arms[i].results), differs));
        region_append(&op->regions[i], arms[i].builder.block);
    }
    return give_results(call, with_leaves(call, call->builder, arms[0].results, differs, op->results));
}

/* `symbols` has one entry for each branch, which is NULL where the op has regions. */
static Value *lower_branches(Call *call, OpKind kind, Value *selector, const Attribute *const *symbols, int count)
{
    Values arguments = values_range(call->operands, 1, call->operands.count - 1);
    int64_t known;
    if (known_integer(selector, &known)) {
        int taken = kind == OP_IF ? !known : known < 0 || known >= count ? count - 1 : (int)known;
        return give_results(call, lower_arm(call, call->builder, taken, symbols[taken], arguments));
    }
    Arm *arms = NEW_ARRAY(call->scratch, Arm, count);
    for (int i = 0; i < count; i++) {
        arms[i].builder = builder_at_end(call->builder, block_new(call->cx, NULL));
        arms[i].results = lower_arm(call, &arms[i].builder, i, symbols[i], arguments);
        give_results(call, arms[i].results);
    }
    return join_arms(call, kind, selector, arms, count);
}

static Value *lower_if(Call *call)
{
    const Attribute *symbols[] = {find_attribute(call, "then_branch"), find_attribute(call, "else_branch")};
    return lower_branches(call, OP_IF, truth_of(call, call->builder, operand(call, 0)), symbols, 2);
}

static Value *lower_case(Call *call)
{
    const Attribute *list = find_attribute(call, "branches");
    int regions = call->op->region_count;
    EXPECT(call, regions || (list && list->kind == ATTRIBUTE_LIST && list->count), "has no branch");
    index_operand(call, 0);
    Value *selector = settled(call, build_convert(call->builder, scalar_operand(call, 0), type_i32(call->cx)));
    if (regions)
        return lower_branches(call, OP_CASE, selector, NEW_ARRAY(call->scratch, const Attribute *, regions), regions);
    return lower_branches(call, OP_CASE, selector, list->items, list->count);
}

typedef struct {
    Values initial;
    bool *varies; /* for each leaf of `initial` */
    int adaptations;
} Carries;

/* Lowers the condition or the body into a block of its own, whose arguments are the leaves that vary. */
static Arm lower_loop_arm(const Call *call, const Carries *carries, int index)
{
    Arm arm = {builder_at_end(call->builder, block_new(call->cx, NULL))};
    Values varying = picked(call, leaves_of(call, carries->initial), carries->varies);
    for (int i = 0; i < varying.count; i++)
        block_add_argument(call->cx, arm.builder.block, varying.at[i]->type, call->builder->loc);
    Values arguments = with_leaves(call, &arm.builder, carries->initial, carries->varies, arm.builder.block->arguments);
    arm.results = lower_arm(call, &arm.builder, index, find_attribute(call, index ? "body" : "cond"), arguments);
    return arm;
}

static void restart_carries(const Call *call, Carries *carries)
{
    carries->varies = NEW_ARRAY(call->scratch, bool, leaves_of(call, carries->initial).count);
}

/* Whether the body was lowered on the right assumptions. If not, corrects them. */
static bool carries_hold(const Call *call, Carries *carries, Arm *body)
{
    Values initial = carries->initial, next = body->results;
    EXPECT(call, next.count == initial.count, "has a body that returns %d values for %d", next.count, initial.count);
    bool retyped = false;
    for (int i = 0; i < next.count; i++) {
        const Type *before = initial.at[i]->type, *after = next.at[i]->type;
        Value *start = before == after ? NULL : adapted(call, call->builder, initial.at[i], after);
        retyped |= start != NULL;
        initial.at[i] = start ? start : initial.at[i];
        next.at[i] = adapted(call, &body->builder, next.at[i], initial.at[i]->type);
        EXPECT(call, next.at[i] && (!start || carries->adaptations < MOST_ADAPTATIONS),
               "changes value %d from %s to %s between trips, but a loop's shapes must stay the same", i,
               type_text(call->cx, before), type_text(call->cx, after));
    }
    if (retyped) {
        carries->adaptations++;
        restart_carries(call, carries);
        return false;
    }
    Values before = leaves_of(call, initial), after = leaves_of(call, next);
    EXPECT(call, before.count == after.count, "has a body whose results do not match its arguments");
    bool hold = true;
    for (int i = 0; i < before.count; i++)
        if (!carries->varies[i] && !same_value(before.at[i], after.at[i])) {
            carries->varies[i] = true;
            hold = false;
        }
    return hold;
}

static void discard(Arm *arm)
{
    FOR_EACH_OP_REVERSED (op, arm->builder.block)
        op_erase(op);
}

static Value *lower_condition(const Call *call, const Carries *carries, Arm *test)
{
    *test = lower_loop_arm(call, carries, 0);
    EXPECT(call, test->results.count, "has a condition that returns nothing");
    return truth_of(call, &test->builder, test->results.at[0]);
}

/* Starts from the assumption that nothing varies, so that sizes and handles that a loop hands on stay known. */
static Value *lower_while(Call *call)
{
    Carries carries = {call->operands};
    restart_carries(call, &carries);
    Arm test, body;
    int64_t enters;
    if (known_integer(lower_condition(call, &carries, &test), &enters) && !enters) {
        FOR_EACH_OP (op, test.builder.block)
            op_insert(op, call->builder->block, NULL);
        return give_results(call, carries.initial);
    }
    discard(&test);
    body = lower_loop_arm(call, &carries, 1);
    while (!carries_hold(call, &carries, &body)) {
        discard(&body);
        body = lower_loop_arm(call, &carries, 1);
    }
    build_return(&body.builder, picked(call, leaves_of(call, body.results), carries.varies));
    Value *goes_on = lower_condition(call, &carries, &test);
    build_return(&test.builder, VALUES(goes_on));

    Values operands = picked(call, leaves_of(call, carries.initial), carries.varies);
    Op *loop = build_op(call->builder, OP_WHILE, operands, values_types(call->scratch, operands), NULL, 2);
    region_append(&loop->regions[0], test.builder.block);
    region_append(&loop->regions[1], body.builder.block);
    return give_results(call, with_leaves(call, call->builder, carries.initial, carries.varies, loop->results));
}

static Value *lower_call(Call *call)
{
    const char *name = symbol_name(call, find_attribute(call, "callee|f|decomposition"));
    return give_results(call, lower_function_named(call, name, call->operands));
}

static Value *lower_identity(Call *call)
{
    return give_results(call, values_range(call->operands, 0, (int)min64(call->operands.count, call->results.count)));
}

static Value *lower_to_bool(Call *call)
{
    return truth_of(call, call->builder, operand(call, 0));
}

/* Nothing is built: the source's own result stands for it. */
static Value *lower_nothing(Call *call)
{
    return give_results(call, call->op->results);
}

static Value *copy_op(Call *call)
{
    Op *copy = op_clone(call->cx, call->op, call->scratch, &call->walk->activation->values);
    op_set_operands(call->cx, copy, call->operands);
    copy->loc = call->builder->loc;
    op_insert(copy, call->builder->block, NULL);
    /* The quantizer puts barriers among tf ops, whose ranks may be open. */
    for (int i = 0; copy->kind == OP_OPTIMIZATION_BARRIER && i < min64(copy->results.count, copy->operands.count); i++)
        copy->results.at[i]->type = op_operand(copy, i)->type;
    if (op_has_static_form(copy)) {
        Builder before = *call->builder;
        before.before = copy;
        Values results;
        must(call, build_static_form(&before, copy, &results));
        if (results.count) {
            op_erase(copy);
            return give_results(call, results);
        }
    }
    must(call, refine_results(call->cx, call->scratch, copy));
    PUSH(call->scratch, call->walk->fresh, copy);
    return give_results(call, copy->results);
}

const Lowering COPY_LOWERING = {"", copy_op, WHOLE | MOVES};

const Lowering CONTROL_LOWERINGS[] = {
#include "dialect/array/control.def"
    {"func.call tf.LegacyCall stablehlo.composite", lower_call, WHOLE | MOVES},
    {"tf.StatelessIf tf.IfRegion tfl.if stablehlo.if", lower_if, WHOLE | MOVES},
    {"tf.StatelessCase tf.CaseRegion stablehlo.case", lower_case, WHOLE | MOVES},
    {"tf.StatelessWhile tf.WhileRegion tfl.while stablehlo.while", lower_while, WHOLE | MOVES},
    {"tf.DebugIdentityV2 tf.LoopCond tensor.cast tensor.extract", lower_identity, WHOLE | MOVES},
    {"tfl.no_value", lower_nothing, WHOLE | MOVES},
    {NULL},
};
