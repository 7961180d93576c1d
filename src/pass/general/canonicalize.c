/* Canonicalization and constant folding: the passes that apply the rules. */
#include "pass/general/dead.h"
#include "pass/general/fold.h"
#include "pass/general/rules.h"
#include "pass/general/static_form.h"
#include "pass/pass.h"

static Value *apply_rules(Rewriter *rewriter, Op *op)
{
    static const Rule *const TABLES[] = {VIEW_RULES, ARITHMETIC_RULES, DIVISION_RULES, RANGE_RULES, INDEXING_RULES};
    if (op->results.count != 1 || op->kind == OP_CONSTANT || !op_is_plain(op) ||
        type_element_count(op_result(op)->type) == 0)
        return NULL;
    for (int i = 0; i < COUNT_OF(TABLES); i++)
        for (const Rule *rule = TABLES[i]; rule->replace; rule++) {
            if (rule->kind != op->kind && rule->kind != ANY_OP)
                continue;
            Value *replacement = rule->replace(&rewriter->builder, op);
            if (replacement)
                return replacement;
        }
    return NULL;
}

static bool fold(Rewriter *rewriter, Op *op)
{
    Values constants;
    if (!fold_op(&rewriter->builder, op, rewriter->user, &constants))
        return false;
    rewriter_replace(rewriter, op, constants);
    return true;
}

/* This is how an op on splats or on broadcast constants comes within the budget. */
static Value *shrink_op_on_constants(Rewriter *rewriter, Op *op)
{
    if (!op_maps_elements(op))
        return NULL;
    for (int i = 0; i < op->operands.count; i++) {
        const Op *broadcast = defined_by(op_operand(op, i), OP_BROADCAST_IN_DIM);
        if (!known_elements(op_operand(broadcast ? broadcast : op, broadcast ? 0 : i)))
            return NULL;
    }
    return op_is_plain(op) ? compute_before_broadcast(&rewriter->builder, op) : NULL;
}

static bool replace_empty_results(Rewriter *rewriter, Op *op)
{
    bool changed = false;
    for (int i = 0; op->kind != OP_CONSTANT && op->traits & TRAIT_PURE && i < op->results.count; i++) {
        Value *result = op->results.at[i];
        if (!result->uses || !dims_contain(value_shape(result), 0) || !type_is_plain(result->type))
            continue;
        const Attribute *empty = attribute_splat(rewriter->builder.cx, result->type, NULL);
        rewriter_replace_uses(rewriter, result, build_constant(&rewriter->builder, empty));
        changed = true;
    }
    return changed;
}

static bool replace_if_types_agree(Rewriter *rewriter, Op *op, Values replacements)
{
    for (int i = 0; i < replacements.count; i++)
        if (replacements.at[i]->type != op->results.at[i]->type)
            return false;
    rewriter_replace(rewriter, op, replacements);
    return true;
}

static bool take_known_branch(Rewriter *rewriter, Op *op)
{
    Block *branch = op->region_count == 1 ? op_body(op, 0) : known_branch(op);
    return branch && replace_if_types_agree(rewriter, op, build_moved(&rewriter->builder, branch));
}

static bool take_tuple_member(Rewriter *rewriter, Op *op)
{
    const Op *tuple = defined_by(op_operand(op, 0), OP_TUPLE);
    return tuple && replace_if_types_agree(rewriter, op, VALUES(op_operand(tuple, (int)op_integer(op, "index", 0))));
}

static bool reuse_unpacked_tuple(Rewriter *rewriter, Op *op)
{
    Value *whole = NULL;
    for (int i = 0; i < op->operands.count; i++) {
        const Op *member = defined_by(op_operand(op, i), OP_GET_TUPLE_ELEMENT);
        if (!member || op_integer(member, "index", 0) != i || (whole && whole != op_operand(member, 0)))
            return false;
        whole = op_operand(member, 0);
    }
    return whole && replace_if_types_agree(rewriter, op, VALUES(whole));
}

/* Other types need refine_shapes, which carries them on to the users. */
static bool use_static_form(Rewriter *rewriter, Op *op)
{
    if (!op_has_static_form(op) || op->kind == OP_CUSTOM_CALL || !type_is_static(op_result(op)->type))
        return false;
    Values results;
    rewriter->status = build_static_form(&rewriter->builder, op, &results);
    return rewriter->status == STATUS_OK && results.count && replace_if_types_agree(rewriter, op, results);
}

/* For a reduce or a select_and_scatter that has nothing to combine. Its last operands are its initial values. */
static bool keep_initial_values(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    Values results = values_range(op->operands, op->operands.count - op->results.count, op->results.count);
    bool fits = dims_contain(value_shape(op_operand(op, op->kind == OP_SELECT_AND_SCATTER)), 0);
    for (int i = 0; fits && i < results.count; i++)
        fits =
            type_is_plain(op->results.at[i]->type) && op->results.at[i]->type->element == results.at[i]->type->element;
    if (!fits)
        return false;
    results = values_copy(builder, results);
    for (int i = 0; i < results.count; i++)
        results.at[i] = build_broadcast(builder, results.at[i], value_shape(op->results.at[i]), NO_DIMS);
    rewriter_replace(rewriter, op, results);
    return true;
}

/* The first FOLDING_PATTERNS evaluate; the others only rearrange. */
enum { FOLDING_PATTERNS = 2 };
static const Pattern PATTERNS[] = {
    {ANY_OP, .rewrite = fold},
    {ANY_OP, shrink_op_on_constants},
    {ANY_OP, .rewrite = replace_empty_results},
    {ANY_OP, .rewrite = use_static_form},
    {ANY_OP, apply_rules},
    {OP_REDUCE, .rewrite = keep_initial_values},
    {OP_SELECT_AND_SCATTER, .rewrite = keep_initial_values},
    {OP_IF, .rewrite = take_known_branch},
    {OP_CASE, .rewrite = take_known_branch},
    {OP_GET_TUPLE_ELEMENT, .rewrite = take_tuple_member},
    {OP_TUPLE, .rewrite = reuse_unpacked_tuple},
};

Status fold_constants(Context *cx, Op *module, const char *options)
{
    (void)options;
    int64_t budget = FOLD_WORK_PER_PASS;
    return apply_patterns(cx, module, PATTERNS, FOLDING_PATTERNS, &budget);
}

Status canonicalize_module(Context *cx, Op *module, const char *options)
{
    int64_t budget = FOLD_WORK_PER_PASS;
    int first = pass_flag(options, "fold", true) ? 0 : FOLDING_PATTERNS;
    /* Carries are looked at between rounds, since a pattern would scan the loop at every change near it. */
    bypass_idle_carries(module);
    TRY(apply_patterns(cx, module, PATTERNS + first, COUNT_OF(PATTERNS) - first, &budget));
    if (bypass_idle_carries(module))
        TRY(apply_patterns(cx, module, PATTERNS + first, COUNT_OF(PATTERNS) - first, &budget));
    sweep_dead_code(cx, module);
    return STATUS_OK;
}
