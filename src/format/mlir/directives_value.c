/* Directives for operands, and for the types of operands and results. */
#include "format/mlir/directive.h"

static bool has_operands(const Op *op)
{
    return op->operands.count > 0;
}

PARSE(operand)
{
    PUSH(parser->scratch, draft->operands, parse_value_name(parser));
}

PRINT(operand)
{
    if (printing->operands_printed == printing->op->operands.count)
        return false;
    print_value(printer, op_operand(printing->op, printing->operands_printed++));
    return true;
}

/* All that remain. */
PARSE(operands)
{
    parse_operands(parser, draft);
}

PRINT(operands)
{
    print_remaining_operands(printer, printing);
    return true;
}

/* All that remain, each followed by a comma. */
PARSE(leading_operands)
{
    while (scan_sees(parser->in, "%")) {
        read_operand(parser, draft, arguments);
        scan_expect(parser->in, ",");
    }
}

PRINT(leading_operands)
{
    print_remaining_operands(printer, printing);
    text_append(printer->text, ",");
    return has_operands(printing->op);
}

PARSE(operand_types)
{
    parse_types(parser, &draft->operand_types);
}

PRINT(operand_types)
{
    print_value_types(printer, printing->op->operands);
    return has_operands(printing->op);
}

PARSE(result_types)
{
    parse_types(parser, &draft->result_types);
}

PRINT(result_types)
{
    print_value_types(printer, printing->op->results);
    return printing->op->results.count > 0;
}

/* %a, %b : type, type; or nothing. */
PARSE(typed_operands)
{
    parse_operands(parser, draft);
    if (draft->operands.count) {
        scan_expect(parser->in, ":");
        parse_types(parser, &draft->operand_types);
    }
}

PRINT(typed_operands)
{
    if (has_operands(printing->op)) {
        text_append(printer->text, " ");
        print_remaining_operands(printer, printing);
        text_append(printer->text, " : ");
        print_value_types(printer, printing->op->operands);
    }
    return true;
}

/* As above, with a result for each operand; or (). */
PARSE(passed_operands)
{
    if (scan_accept(parser->in, "("))
        scan_expect(parser->in, ")");
    else
        read_typed_operands(parser, draft, arguments);
    draft->result_types = draft->operand_types;
}

PRINT(passed_operands)
{
    text_append(printer->text, has_operands(printing->op) ? "" : "()");
    return values_have_same_types(printing->op->operands, printing->op->results) &&
           write_typed_operands(printer, printing, arguments);
}

PARSE(signature)
{
    parse_signature(parser, draft);
}

PRINT(signature)
{
    print_signature(printer, printing->op);
    return true;
}

/* Gives `type` to each operand that has none yet. */
static void type_operands(Parser *parser, Draft *draft, const Type *type)
{
    while (draft->operand_types.count < draft->operands.count)
        PUSH(parser->scratch, draft->operand_types, type);
}

static bool operands_are(const Op *op, int first, const Type *type)
{
    for (int i = first; i < op->operands.count; i++)
        if (op_operand(op, i)->type != type)
            return false;
    return true;
}

PARSE(common_operand_type)
{
    type_operands(parser, draft, parse_type(parser));
}

PRINT(common_operand_type)
{
    type_write(printer->text, op_operand(printing->op, 0)->type);
    return operands_are(printing->op, 0, op_operand(printing->op, 0)->type);
}

/* A tensor, whose element is the result. */
PARSE(extracted_type)
{
    const Type *type = parse_type(parser);
    PUSH(parser->scratch, draft->operand_types, type);
    PUSH(parser->scratch, draft->result_types, type_element(type));
}

PRINT(extracted_type)
{
    const Op *op = printing->op;
    print_value_types(printer, op->operands);
    return op->operands.count == 1 && op->results.count == 1 &&
           op_result(op)->type == type_element(op_operand(op, 0)->type);
}

/* The directives below give the result's type alone where the operands' follow from it, and else the signature. */

static bool accept_signature(Parser *parser, Draft *draft)
{
    if (!scan_sees(parser->in, "("))
        return false;
    parse_signature(parser, draft);
    return true;
}

static const Type *parse_result_type(Parser *parser, Draft *draft)
{
    const Type *type = parse_type(parser);
    PUSH(parser->scratch, draft->result_types, type);
    return type;
}

static const Type *only_result_type(const Op *op)
{
    return op->results.count == 1 && op_result(op)->type->kind != TYPE_FUNCTION ? op_result(op)->type : NULL;
}

static bool print_result_or_signature(Printer *printer, const Op *op, bool result_suffices)
{
    if (result_suffices)
        type_write(printer->text, op_result(op)->type);
    else
        print_signature(printer, op);
    return true;
}

PARSE(same_type)
{
    if (!accept_signature(parser, draft))
        type_operands(parser, draft, parse_result_type(parser, draft));
}

PRINT(same_type)
{
    const Type *type = only_result_type(printing->op);
    return print_result_or_signature(printer, printing->op, type && operands_are(printing->op, 0, type));
}

/* The same for an op that has no custom form where the types differ. */
PARSE(only_type)
{
    type_operands(parser, draft, parse_result_type(parser, draft));
}

PRINT(only_type)
{
    const Type *type = only_result_type(printing->op);
    return type && operands_are(printing->op, 0, type) && print_result_or_signature(printer, printing->op, true);
}

/* The predicate's type, then that of the rest. */
PARSE(select_types)
{
    if (accept_signature(parser, draft))
        return;
    PUSH(parser->scratch, draft->operand_types, parse_type(parser));
    scan_expect(parser->in, ",");
    type_operands(parser, draft, parse_result_type(parser, draft));
}

PRINT(select_types)
{
    const Type *type = only_result_type(printing->op);
    bool result_suffices = type && operands_are(printing->op, 1, type);
    if (result_suffices) {
        type_write(printer->text, op_operand(printing->op, 0)->type);
        text_append(printer->text, ", ");
    }
    return print_result_or_signature(printer, printing->op, result_suffices);
}

static const Type *tensor_of_parts(Context *cx, const Type *type)
{
    return type && type->kind == TYPE_TENSOR && type_is_complex(type)
               ? type_with_element(cx, type, type->element->element)
               : NULL;
}

PARSE(complex_type)
{
    const char *where = parser->in->at;
    if (accept_signature(parser, draft))
        return;
    const Type *parts = tensor_of_parts(parser->cx, parse_result_type(parser, draft));
    if (!parts)
        scan_fail(parser->in, where, "expected a tensor of complex numbers");
    type_operands(parser, draft, parts);
}

PRINT(complex_type)
{
    const Type *parts = tensor_of_parts(printer->cx, only_result_type(printing->op));
    return print_result_or_signature(printer, printing->op, parts && operands_are(printing->op, 0, parts));
}

PARSE(tuple_type)
{
    const char *where = parser->in->at;
    const Type *tuple = parse_result_type(parser, draft);
    if (tuple->kind != TYPE_TUPLE)
        scan_fail(parser->in, where, "expected a tuple type, found %s", type_text(parser->cx, tuple));
    for (int i = 0; i < tuple->members.count; i++)
        PUSH(parser->scratch, draft->operand_types, tuple->members.at[i]);
}

PRINT(tuple_type)
{
    const Type *tuple = type_tuple(printer->cx, values_types(printer->scratch, printing->op->operands));
    type_write(printer->text, tuple);
    return only_result_type(printing->op) == tuple;
}

/* The two directives below take an attribute that gives its type to the result, or to the operand. */

static const Type *parse_typed_attribute(Parser *parser, Draft *draft, const char *name)
{
    const char *where = parser->in->at;
    const Attribute *value = parse_attribute(parser);
    if (!value->type || value->kind == ATTRIBUTE_TYPE || value->kind == ATTRIBUTE_ARRAY)
        scan_fail(parser->in, where, "expected a value with a type, such as dense<1> : tensor<i32>");
    draft_set(parser, draft, name, value);
    return value->type;
}

static bool print_typed_attribute(Printer *printer, const Attribute *value, Values typed)
{
    if (!value || typed.count != 1 || typed.at[0]->type != value->type)
        return false;
    attribute_write(printer->text, value);
    return true;
}

PARSE(constant)
{
    PUSH(parser->scratch, draft->result_types, parse_typed_attribute(parser, draft, arguments[0]));
}

PRINT(constant)
{
    return print_typed_attribute(printer, op_attribute(printing->op, arguments[0]), printing->op->results);
}

PARSE(operand_value)
{
    type_operands(parser, draft, parse_typed_attribute(parser, draft, arguments[0]));
}

PRINT(operand_value)
{
    return print_typed_attribute(printer, op_attribute(printing->op, arguments[0]), printing->op->operands);
}

/* (inputs) inits (initial values), with the lengths of the two lists as an attribute. */
PARSE(scan_operands)
{
    scan_expect(parser->in, "(");
    parse_operands(parser, draft);
    int inputs = draft->operands.count;
    scan_expect(parser->in, ")");
    scan_expect(parser->in, "inits");
    scan_expect(parser->in, "(");
    parse_operands(parser, draft);
    scan_expect(parser->in, ")");
    draft_set_segments(parser, draft, arguments[0], DIMS(inputs, draft->operands.count - inputs));
}

PRINT(scan_operands)
{
    Dims sizes = op_dims(printing->op, arguments[0]);
    if (sizes.count != 2 || sizes.at[0] < 0 || sizes.at[0] > printing->op->operands.count)
        return false;
    printing->operands_printed = (int)sizes.at[0];
    text_append(printer->text, "(");
    print_values(printer, (Values){printing->op->operands.at, printing->operands_printed});
    text_append(printer->text, ") inits (");
    print_remaining_operands(printer, printing);
    text_append(printer->text, ")");
    return true;
}

/* Not written: the results end with one carry for each initial value. */
PARSE(scan_results)
{
    int64_t carries = draft->attributes.at[0].value->numbers.at[1];
    if (draft->result_types.count < carries)
        scan_fail(parser->in, draft->where, "'%s' needs a result for each initial value", draft->name);
    draft_set_segments(parser, draft, arguments[0], DIMS(draft->result_types.count - carries, carries));
}

PRINT(scan_results)
{
    return true;
}

/* ^block(%a : type), ... An operand before them is an i1 that chooses; an attribute then counts the operands
 * of each. */
PARSE(successors)
{
    int64_t counts[3] = {draft->operands.count};
    type_operands(parser, draft, type_bool(parser->cx));
    for (int i = 0; i <= (arguments[0] != NULL); i++) {
        int before = draft->operands.count;
        if (i)
            scan_expect(parser->in, ",");
        PUSH(parser->scratch, draft->successors, parse_label(parser));
        if (scan_accept(parser->in, "(")) {
            read_typed_operands(parser, draft, arguments);
            scan_expect(parser->in, ")");
        }
        counts[1 + i] = draft->operands.count - before;
    }
    if (arguments[0])
        draft_set_segments(parser, draft, arguments[0], (Dims){counts, COUNT_OF(counts)});
}

PRINT(successors)
{
    const Op *op = printing->op;
    for (int i = 0; i < op->successor_count; i++) {
        Values passed = {op->operands.at + printing->operands_printed, op->successors[i]->arguments.count};
        if (passed.count > op->operands.count - printing->operands_printed)
            return false;
        printing->operands_printed += passed.count;
        text_append(printer->text, i ? ", " : "");
        print_name(printer, op->successors[i]);
        if (!passed.count)
            continue;
        text_append(printer->text, "(");
        print_values(printer, passed);
        text_append(printer->text, " : ");
        print_value_types(printer, passed);
        text_append(printer->text, ")");
    }
    return true;
}

const Directive VALUE_DIRECTIVES[] = {
    {DIRECTIVE(operand)},
    {DIRECTIVE(operands), "%", has_operands},
    {DIRECTIVE(leading_operands)},
    {DIRECTIVE(operand_types), NULL, has_operands},
    {DIRECTIVE(result_types)},
    {DIRECTIVE(typed_operands)},
    {DIRECTIVE(passed_operands)},
    {DIRECTIVE(signature)},
    {DIRECTIVE(common_operand_type)},
    {DIRECTIVE(extracted_type)},
    {DIRECTIVE(same_type)},
    {DIRECTIVE(only_type)},
    {DIRECTIVE(select_types)},
    {DIRECTIVE(complex_type)},
    {DIRECTIVE(tuple_type)},
    {DIRECTIVE(constant)},
    {DIRECTIVE(operand_value)},
    {DIRECTIVE(scan_operands)},
    {DIRECTIVE(scan_results)},
    {DIRECTIVE(successors)},
    {0},
};
