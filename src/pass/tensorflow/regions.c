/* Between control flow that names functions and control flow that holds regions. */
#include "pass/general/outline.h"
#include "pass/tensorflow/build.h"

typedef struct {
    OpKind functional, regional;
    const char *callees[2]; /* the attributes that name the functions; a Case has one list */
    const char *suffixes[2];
} Twins;

static const Twins TWINS[] = {
    {OP_TF_IF, OP_TF_IF_REGION, {"then_branch", "else_branch"}, {"then", "else"}},
    {OP_TF_WHILE, OP_TF_WHILE_REGION, {"cond", "body"}, {"cond", "body"}},
    {OP_TF_CASE, OP_TF_CASE_REGION, {"branches"}},
};

static const Twins *twins_of(const Op *op)
{
    for (int i = 0; i < COUNT_OF(TWINS); i++)
        if (op->kind == (int)TWINS[i].functional || op->kind == (int)TWINS[i].regional)
            return &TWINS[i];
    return NULL;
}

static Values call_with_casts(Builder *builder, const Block *callee, Values inputs)
{
    Values arguments = values_new(builder, inputs.count);
    for (int i = 0; i < inputs.count; i++)
        arguments.at[i] = tf_cast(builder, inputs.at[i], callee->arguments.at[i]->type);
    return build_call(builder, callee->region->owner, arguments)->results;
}

static bool elements_agree(Context *cx, Values found, Values wanted)
{
    for (int i = 0; i < found.count; i++) {
        const Type *a = found.at[i]->type, *b = wanted.at[i]->type;
        if (a != b && (a->kind != TYPE_TENSOR || b->kind != TYPE_TENSOR ||
                       !tf_types_compatible(cx, type_unranked(cx, a->element), type_unranked(cx, b->element))))
            return false;
    }
    return true;
}

/* A cast between element types would convert. */
static Status expect_same_elements(const Flow *flow)
{
    Context *cx = flow->editor->cx;
    for (int i = 0; i < flow->count; i++) {
        const Block *block = flow->blocks[i];
        if (!elements_agree(cx, flow_inputs(flow), block->arguments) ||
            (i >= flow_first_yielding(flow) && !elements_agree(cx, block->last->operands, flow->op->results)))
            return op_error(cx, flow->op, "has other element types than @%s, which it calls",
                            op_string(block->region->owner, "sym_name"));
    }
    return STATUS_OK;
}

static Status give_regions(void *user, Op *op)
{
    const Editor *editor = user;
    Flow flow;
    if (op->region_count || op->kind == OP_CALL || !flow_of(editor, op, &flow))
        return STATUS_OK;
    TRY(expect_same_elements(&flow));
    Builder builder = builder_before(editor, op);
    const Twins *twins = twins_of(op);
    if (!twins) {
        replace_with_casts(editor, op, call_with_casts(&builder, flow.blocks[0], op->operands));
        return STATUS_OK;
    }
    Types results = values_types(editor->scratch, op->results);
    Values operands = flow.loops ? op->operands : values_range(op->operands, 0, 1);
    Op *twin = build_op(&builder, twins->regional, operands, results, op->attributes, flow.count);
    for (int i = 0; i < 2 && twins->callees[i]; i++)
        op_set_attribute(editor->cx, twin, twins->callees[i], NULL);
    for (int i = 0; i < flow.count; i++) {
        Builder inner = builder_at_end(&builder, build_block(&builder, twin, i, flow.loops ? results : NO_TYPES));
        Values inputs = flow.loops ? inner.block->arguments : flow_inputs(&flow);
        build_op(&inner, OP_TF_YIELD, call_with_casts(&inner, flow.blocks[i], inputs), NO_TYPES, NULL, 0);
    }
    replace_with_casts(editor, op, twin->results);
    return STATUS_OK;
}

Status functional_to_regions(Context *cx, Op *module, const char *options)
{
    return edit_each_op(cx, module, options, give_regions);
}

/* Whether every region is one call: on its own arguments in a loop, and on the same values in branches. */
static bool only_calls(const Flow *flow)
{
    for (int i = 0; i < flow->count; i++) {
        const Op *call = sole_call(flow->blocks[i]);
        if (!call ||
            !same_values(call->operands, flow->loops ? flow->blocks[i]->arguments : flow->blocks[0]->first->operands))
            return false;
    }
    return true;
}

static const char *region_name(const Editor *editor, const Op *op, const Twins *twins, int index)
{
    if (!twins->suffixes[0])
        return arena_format(editor->scratch, "%s_branch%d", op->name, index);
    const char *given = op->kind == OP_TF_IF_REGION ? op_string(op, index ? "_else_func_name" : "_then_func_name") : "";
    return *given ? given : arena_format(editor->scratch, "%s_%s", op->name, twins->suffixes[index]);
}

static bool has_tensorflow_regions(const Op *op)
{
    return op->region_count && twins_of(op);
}

static void take_regions(Editor *editor, const Flow *flow)
{
    Context *cx = editor->cx;
    Op *op = flow->op;
    const Twins *twins = twins_of(op);
    bool reuses = only_calls(flow);
    Values extra =
        reuses && !flow->loops ? flow->blocks[0]->first->operands : outlining_arguments(editor, op, NO_VALUES);
    const Attribute **callees = NEW_ARRAY(editor->scratch, const Attribute *, flow->count);
    for (int i = 0; i < flow->count; i++) {
        const Op *named = reuses ? flow->blocks[i]->first
                                 : outline_region(editor, &op->regions[i], region_name(editor, op, twins, i), extra,
                                                  flow->loops && i ? extra : NO_VALUES);
        callees[i] = attribute_symbol(cx, op_string(named, reuses ? "callee" : "sym_name"));
    }
    Builder builder = builder_before(editor, op);
    Values results = values_join(&builder, op->results, flow->loops ? extra : NO_VALUES);
    Op *twin = build_op(&builder, twins->functional, values_join(&builder, op->operands, extra),
                        values_types(editor->scratch, results), op->attributes, 0);
    for (int i = 0; i < 2 && twins->callees[i]; i++)
        op_set_attribute(cx, twin, twins->callees[i],
                         twins->suffixes[0] ? callees[i] : attribute_list(cx, callees, flow->count));
    replace_with_casts(editor, op, twin->results);
}

static Status take_all_regions(Editor *editor)
{
    OpList ops = ops_matching(editor->scratch, editor->module, has_tensorflow_regions);
    for (int i = 0; i < ops.count; i++) {
        Flow flow;
        TRY(drop_forwarded_arguments(editor->cx, ops.at[i]));
        if (flow_of(editor, ops.at[i], &flow))
            take_regions(editor, &flow);
    }
    return STATUS_OK;
}

Status regions_to_functional(Context *cx, Op *module, const char *options)
{
    return edit_module(cx, module, options, take_all_regions);
}
