/* Directives for the graphs of tf_executor and the replicas of tf_device. */
#include <string.h>

#include "dialect/ops.h"
#include "dialect/tf/types.h"
#include "dialect/tf_executor/graph.h"
#include "format/mlir/directive.h"

/* Of one type among the results; the verifier refuses an op that says it has more. */
enum { MOST_COPIES = 1 << 16 };

static const Type *control_type(Context *cx)
{
    return tf_type(cx, TF_TYPE_CONTROL, NULL);
}

static void type_rest_as_controls(Parser *parser, Draft *draft)
{
    while (draft->operand_types.count < draft->operands.count)
        PUSH(parser->scratch, draft->operand_types, control_type(parser->cx));
}

static bool has_controls(const Op *op)
{
    return control_values(op->operands).count > 0;
}

PARSE(controls)
{
    parse_operands(parser, draft);
    type_rest_as_controls(parser, draft);
}

/* With none, the next line's results would be read as operands. */
PRINT(controls)
{
    print_remaining_operands(printer, printing);
    return has_controls(printing->op) && !data_values(printing->op->operands).count;
}

PARSE(more_operands)
{
    parse_operands(parser, draft);
}

PRINT(more_operands)
{
    print_remaining_operands(printer, printing);
    return true;
}

/* Not written. */
PARSE(control_result)
{
    PUSH(parser->scratch, draft->result_types, control_type(parser->cx));
}

PRINT(control_result)
{
    return control_values(printing->op->results).count == 1;
}

/* Not written: the group that it stands in says it. */
PARSE(is_true)
{
    draft_set(parser, draft, arguments[0], attribute_bool(parser->cx, true));
}

PRINT(is_true)
{
    return true;
}

/* The signature, less control operands, that a node has when only the type of its data is written. */
static const Type *implied_signature(Context *cx, Arena *scratch, int kind, const Type *data, int64_t ways)
{
    const Type *control = control_type(cx), *token = tf_type(cx, TF_TYPE_TOKEN, NULL);
    const Type *index = type_scalar(cx, type_i32(cx));
    switch (kind) {
    case OP_TF_EXECUTOR_MERGE: return type_function(cx, TYPES(data, data), TYPES(data, index, control));
    case OP_TF_EXECUTOR_NEXT_ITERATION_SINK: return type_function(cx, TYPES(token, data), NO_TYPES);
    case OP_TF_EXECUTOR_NEXT_ITERATION_SOURCE: return type_function(cx, NO_TYPES, TYPES(data, token, control));
    case OP_TF_EXECUTOR_SWITCH:
        return type_function(cx, TYPES(data, type_scalar(cx, type_bool(cx))), TYPES(data, data, control));
    case OP_TF_EXECUTOR_SWITCH_N: {
        TypeList results = {0};
        for (int64_t i = 0; i < min64(ways, MOST_COPIES); i++)
            PUSH(scratch, results, data);
        PUSH(scratch, results, control);
        return type_function(cx, TYPES(data, index), (Types){results.at, results.count});
    }
    default: return type_function(cx, TYPES(data), TYPES(data, control));
    }
}

PARSE(node_types)
{
    const Type *type = parse_type(parser);
    int64_t ways = draft->kind == OP_TF_EXECUTOR_SWITCH_N ? draft->attributes.at[0].value->integer : 0;
    draft_set_signature(draft, type->kind == TYPE_FUNCTION
                                   ? type
                                   : implied_signature(parser->cx, parser->scratch, draft->kind, type, ways));
    /* TensorFlow writes the one type even where an operand's is more precise. */
    TypeList implied = draft->operand_types;
    draft->operand_types = (TypeList){0};
    for (int i = 0; i < implied.count; i++) {
        bool inferred = type->kind != TYPE_FUNCTION && i < draft->operands.count;
        const Type *defined = inferred ? defined_type(parser, draft->operands.at[i]) : NULL;
        bool fits = defined && tf_types_compatible(parser->cx, defined, implied.at[i]);
        PUSH(parser->scratch, draft->operand_types, fits ? defined : implied.at[i]);
    }
    type_rest_as_controls(parser, draft);
}

PRINT(node_types)
{
    const Op *op = printing->op;
    Values inputs = data_values(op->operands);
    const Type *actual =
        type_function(printer->cx, values_types(printer->scratch, inputs), values_types(printer->scratch, op->results));
    const Value *data = op->results.count ? op_result(op) : inputs.count ? inputs.at[inputs.count - 1] : NULL;
    int64_t ways = op_integer(op, "num_outs", 0);
    if (data && actual == implied_signature(printer->cx, printer->scratch, op->kind, data->type, ways))
        type_write(printer->text, data->type);
    else
        print_signature(printer, op);
    return true;
}

static void append_terminator(Parser *parser, const Draft *draft, Block *block, int kind, Values operands)
{
    const Location *position = scan_location(parser->in, draft->where);
    Op *terminator = op_create(parser->cx, &(OpState){kind, .loc = position, .operands = operands});
    terminator->position = position;
    op_insert(terminator, block, NULL);
}

/* A region whose terminator may be left out if it has no operands. Returns the data that it passes on. */
static Values parse_terminated_region(Parser *parser, Draft *draft, int terminator)
{
    parse_region(parser, draft);
    Region *region = draft->regions.at[0];
    Block *block = region->last ? region->last : block_new(parser->cx, region);
    if (!block->last || !(block->last->traits & TRAIT_TERMINATOR))
        append_terminator(parser, draft, block, terminator, NO_VALUES);
    return data_values(block->last->operands);
}

static void add_results_like(Parser *parser, Draft *draft, Values values)
{
    for (int i = 0; i < values.count; i++)
        PUSH(parser->scratch, draft->result_types, values.at[i]->type);
}

/* The one block, if the op has nothing else and it ends in a terminator. */
static const Block *only_block(const Op *op)
{
    const Block *body = op->region_count == 1 ? op_body(op, 0) : NULL;
    return body && !body->next && body->last && body->last->traits & TRAIT_TERMINATOR ? body : NULL;
}

PARSE(graph)
{
    add_results_like(parser, draft, parse_terminated_region(parser, draft, OP_TF_EXECUTOR_FETCH));
}

PRINT(graph)
{
    const Block *body = only_block(printing->op);
    return body && values_have_same_types(data_values(body->last->operands), data_values(printing->op->results)) &&
           print_next_region(printer, printing, ENTRY_LABELLED);
}

/* A region, or `wraps` and one op in generic form whose results are all yielded. */
PARSE(island)
{
    if (!scan_accept(parser->in, "wraps")) {
        add_results_like(parser, draft, parse_terminated_region(parser, draft, OP_TF_EXECUTOR_YIELD));
        return;
    }
    Block *body = block_new(parser->cx, draft_add_region(parser, draft));
    const Op *wrapped = parse_wrapped_op(parser, body);
    if (!wrapped)
        return;
    append_terminator(parser, draft, body, OP_TF_EXECUTOR_YIELD, wrapped->results);
    add_results_like(parser, draft, wrapped->results);
    draft->wraps = true;
}

static bool wraps_one_op(const Op *island, bool with_locations)
{
    const Op *inner = op_body(island, 0)->first, *yield = inner->next;
    bool wraps = yield && !yield->next && (!with_locations || inner->loc == island->loc) &&
                 !(island->attributes && island->attributes->count) && !op_body(island, 0)->arguments.count &&
                 yield->operands.count == inner->results.count;
    for (int i = 0; wraps && i < inner->results.count; i++)
        wraps = op_operand(yield, i) == inner->results.at[i];
    return wraps;
}

PRINT(island)
{
    const Block *body = only_block(printing->op);
    if (!body || !wraps_one_op(printing->op, printer->options.locations))
        return write_graph(printer, printing, arguments);
    text_append(printer->text, "wraps ");
    string_write(printer->text, (Bytes){body->first->name, strlen(body->first->name)});
    print_generic_form(printer, body->first);
    printing->regions_printed++;
    return values_have_same_types(body->first->results, data_values(printing->op->results));
}

/* ([%a, %b] as %replicated: type, %c as %packed: type). The op lists all that are replicated first. */
PARSE(replicated_operands)
{
    Scanner *in = parser->in;
    Draft packed = {0};
    if (scan_accept(in, "("))
        for (int i = 0; scan_list(in, i, ")"); i++) {
            Draft *group = scan_accept(in, "[") ? draft : &packed;
            if (group == draft) {
                parse_operands(parser, group);
                scan_expect(in, "]");
            } else {
                PUSH(parser->scratch, group->operands, parse_value_name(parser));
            }
            scan_expect(in, "as");
            PUSH(parser->scratch, group->arguments, parse_argument(parser, NULL));
            while (group->operand_types.count < group->operands.count)
                PUSH(parser->scratch, group->operand_types, group->arguments.at[group->arguments.count - 1].type);
        }
    draft_set_segments(parser, draft, arguments[0], DIMS(draft->operands.count, packed.operands.count));
    for (int i = 0; i < packed.operands.count; i++) {
        PUSH(parser->scratch, draft->operands, packed.operands.at[i]);
        PUSH(parser->scratch, draft->operand_types, packed.operand_types.at[i]);
        PUSH(parser->scratch, draft->arguments, packed.arguments.at[i]);
    }
}

PRINT(replicated_operands)
{
    const Op *op = printing->op;
    const Block *body = only_block(op);
    Dims segments = op_dims(op, arguments[0]);
    for (int i = 0; body && i < body->arguments.count; i++) {
        bool replicated = segments.count && printing->operands_printed < segments.at[0];
        int64_t count = replicated ? op_integer(op, "n", 0) : 1;
        if (count < 1 || count > op->operands.count - printing->operands_printed)
            return false;
        Values group = {op->operands.at + printing->operands_printed, (int)count};
        for (int j = 0; j < group.count; j++)
            if (group.at[j]->type != body->arguments.at[i]->type)
                return false;
        text_format(printer->text, "%s%s", i ? ", " : "(", replicated ? "[" : "");
        print_values(printer, group);
        text_append(printer->text, replicated ? "] as " : " as ");
        print_argument(printer, body->arguments.at[i], NULL);
        printing->operands_printed += group.count;
    }
    text_append(printer->text, printing->operands_printed ? ")" : "");
    return body;
}

/* Each value that it returns gives a result for each replica. */
PARSE(replicated_region)
{
    Values returned = parse_terminated_region(parser, draft, OP_TF_DEVICE_RETURN);
    const Attribute *attributes = fields_to_dictionary(parser, draft->where, &draft->attributes);
    int64_t replicas = clamp64(attribute_field_integer(attributes, "n", 0), 0, MOST_COPIES);
    for (int i = 0; i < returned.count; i++)
        for (int64_t j = 0; j < replicas; j++)
            add_results_like(parser, draft, VALUES(returned.at[i]));
}

PRINT(replicated_region)
{
    Values returned = op_body(printing->op, 0)->last->operands, results = printing->op->results;
    int64_t replicas = op_integer(printing->op, "n", 0);
    if (replicas < 1 || results.count % replicas || results.count / replicas != returned.count)
        return false;
    for (int i = 0; i < results.count; i++)
        if (results.at[i]->type != returned.at[i / replicas]->type)
            return false;
    return print_next_region(printer, printing, ENTRY_BARE);
}

const Directive TENSORFLOW_DIRECTIVES[] = {
    {DIRECTIVE(controls), "%", has_controls},
    {DIRECTIVE(more_operands), "%", has_controls},
    {DIRECTIVE(control_result)},
    {DIRECTIVE(is_true)},
    {DIRECTIVE(node_types)},
    {DIRECTIVE(graph)},
    {DIRECTIVE(island)},
    {DIRECTIVE(replicated_operands)},
    {DIRECTIVE(replicated_region)},
    {0},
};
