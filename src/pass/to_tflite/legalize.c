/* legalize_to_tflite: applies the tables of translations in stages, and lists what is left. */
#include "pass/to_tflite/legalize.h"

#include "ir/spelling.h"

static const Translation *const TABLES[] = {
    COMPOSITE_TRANSLATIONS,    CONVOLUTION_TRANSLATIONS, DOT_TRANSLATIONS,  WINDOW_TRANSLATIONS,
    REDUCTION_TRANSLATIONS,    INDEXING_TRANSLATIONS,    SORT_TRANSLATIONS, FOURIER_TRANSLATIONS,
    LINEAR_ALGEBRA_EXPANSIONS, ARITHMETIC_EXPANSIONS,    BIT_EXPANSIONS,    ELEMENTWISE_TRANSLATIONS,
    MOVEMENT_TRANSLATIONS,     VIEW_TRANSLATIONS,
};

bool has_translation(int kind)
{
    for (int i = 0; i < COUNT_OF(TABLES); i++)
        for (const Translation *row = TABLES[i]; row->kind; row++)
            if (row->kind == kind)
                return true;
    return false;
}

typedef struct {
    const Translation *first_left; /* the table that this stage stops before; NULL for none */
    Widening widening;
} Stage;

static bool is_untranslatable(const Type *type)
{
    return !type_is_static(type) || type_element_count(type) == 0 || type_element_count(type) > INT32_MAX;
}

static bool apply_row(Rewriter *rewriter, const Translation *row, Op *op)
{
    if (row->rewrite)
        return row->rewrite(rewriter, op);
    Value *replacement = op->results.count == 1 ? row->replace(&rewriter->builder, op) : NULL;
    if (replacement)
        rewriter_replace(rewriter, op, VALUES(replacement));
    return replacement;
}

/* Folding through a broadcast would undo its widening, without end. */
static bool takes_only_constants(const Op *op)
{
    for (int i = 0; i < op->operands.count; i++)
        if (!value_constant(op_operand(op, i)) && !stored_constant(op_operand(op, i)))
            return false;
    return op->kind != OP_BROADCAST_IN_DIM;
}

/* Rows of the next stage already widen the op, so that the conversions can be simplified and folded. */
static bool translate(Rewriter *rewriter, Op *op)
{
    Stage *stage = rewriter->user;
    if (is_in_scalar_body(op))
        return false;
    if (op->kind == OP_CASE)
        return expand_case(rewriter, op);
    /* A window over nothing still sees its padding. */
    bool sees_padding = op->kind == OP_REDUCE_WINDOW && op_is_plain(op) && !is_untranslatable(op_result(op)->type);
    if (!sees_padding && op_has_type(op, is_untranslatable))
        return false;
    if (stage->first_left != ELEMENTWISE_TRANSLATIONS && takes_only_constants(op) && fold_weights(rewriter, op))
        return true;
    bool is_due = true;
    for (int i = 0; i < COUNT_OF(TABLES) && (TABLES[i] != VIEW_TRANSLATIONS || !stage->first_left); i++) {
        is_due &= TABLES[i] != stage->first_left;
        for (const Translation *row = TABLES[i]; row->kind; row++) {
            if (row->kind != op->kind)
                continue;
            if (has_elements(rewriter->builder.cx, op, row->elements)
                    ? is_due && apply_row(rewriter, row, op)
                    : widen_elements(rewriter, &stage->widening, op, row->elements))
                return true;
        }
    }
    return false;
}

static Value *translate_constant(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    const Type *type = op_result(op)->type;
    const Attribute *value = value_constant(op_result(op));
    if (!value || !file_holds(type))
        return NULL;
    const Attribute *quantized = type_is_quantized(type) ? attribute_type(builder->cx, type) : NULL;
    return build_value(builder, quantized ? OP_TFL_PSEUDO_QCONST : OP_TFL_PSEUDO_CONST, NO_VALUES, type,
                       attribute_dictionary(builder->cx, FIELDS({"value", value}, {"qtype", quantized})));
}

static bool is_foreign_type(const Type *type)
{
    return type->kind == TYPE_TENSOR && type->element->kind <= TYPE_FLOAT && !file_holds(type);
}

/* Constants are left out, since their users are listed. */
static bool is_left_over(const Op *op)
{
    bool is_ours = op_in_dialect(op, "tfl") || op->kind == OP_FUNC_RETURN;
    bool is_structure = op->kind == OP_WHILE || op->kind == OP_IF || op->kind == OP_RETURN;
    return !(op->traits & TRAIT_CONSTANT && value_constant(op_result(op))) && !is_in_scalar_body(op) &&
           (!(is_ours || is_structure) || op_has_type(op, is_foreign_type));
}

static const char *describe(Context *cx, Arena *arena, const Op *op)
{
    const char *target = op_string(op, op->kind == OP_CALL ? "callee" : "call_target_name");
    if (*target)
        return arena_format(arena, op->kind == OP_CALL ? "the recursive call of @%s" : "the custom call @%s", target);
    Text text = {.arena = arena};
    text_format(&text, "'%s'", op->name);
    for (int i = 0; i < min64(op->operands.count, 2); i++)
        text_format(&text, i ? " and %s" : " of %s", type_text(cx, op_operand(op, i)->type));
    if (op->results.count)
        text_format(&text, " to %s", type_text(cx, op_result(op)->type));
    return text.at;
}

static Status refuse_left_overs(Editor *editor, Op *function)
{
    enum { MOST_LISTED = 50 };
    Context *cx = editor->cx;
    OpList left = ops_matching(editor->scratch, function, is_left_over);
    Values arguments = op_body(function, 0)->arguments;
    for (int i = 0; !left.count && i < arguments.count; i++)
        if (!file_holds(arguments.at[i]->type))
            return op_error(cx, function, "takes %s, which a .tflite file cannot hold",
                            type_text(cx, arguments.at[i]->type));
    if (!left.count)
        return STATUS_OK;
    error_at(cx, op_source(cx, left.at[0]), "%d op%s cannot be expressed in LiteRT's builtin ops", left.count,
             left.count > 1 ? "s" : "");
    for (int i = 0; i < min64(left.count, MOST_LISTED); i++)
        diagnose(cx, SEVERITY_NOTE, op_source(cx, left.at[i]), "%s", describe(cx, editor->scratch, left.at[i]));
    return STATUS_ERROR;
}

static Status translate_entries(Editor *editor)
{
    static const Pattern by_tables = {ANY_OP, .rewrite = translate};
    static const Pattern constants[] = {{OP_CONSTANT, translate_constant}, {OP_ARITH_CONSTANT, translate_constant}};
    const Translation *const stages[] = {ELEMENTWISE_TRANSLATIONS, VIEW_TRANSLATIONS, NULL};
    Context *cx = editor->cx;
    OpList functions = ops_matching(editor->scratch, editor->module, is_entry_function);
    Stage stage = {0};
    for (int i = 0; i < functions.count; i++)
        slice_bounded_results(editor, functions.at[i]);
    for (int step = 0; step < COUNT_OF(stages); step++) {
        stage.first_left = stages[step];
        for (int i = 0; i < functions.count; i++) {
            stage.widening.narrowed = (Map){0};
            TRY(apply_patterns(cx, functions.at[i], &by_tables, 1, &stage));
        }
        TRY(step == 0 ? simplify_with_weights(cx, editor->module)
                      : eliminate_common_subexpressions(cx, editor->module, ""));
    }
    TRY(eliminate_dead_symbols(cx, editor->module, ""));
    for (int i = 0; i < functions.count; i++) {
        TRY(refuse_left_overs(editor, functions.at[i]));
        Op *initializer = make_variables(editor, functions.at[i]);
        if (initializer)
            TRY(apply_patterns(cx, initializer, constants, COUNT_OF(constants), NULL));
        TRY(translate_control_flow(cx, functions.at[i]));
        TRY(apply_patterns(cx, functions.at[i], constants, COUNT_OF(constants), NULL));
    }
    return STATUS_OK;
}

Status legalize_to_tflite(Context *cx, Op *module, const char *options)
{
    TRY(edit_module(cx, module, options, translate_entries));
    return outline_control_flow(cx, module);
}
