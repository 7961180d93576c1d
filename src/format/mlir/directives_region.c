/* Directives for regions, and for the headers that name their arguments. */
#include "dialect/ops.h"
#include "format/mlir/directive.h"

static bool has_regions(const Op *op)
{
    return op->region_count > 0;
}

PARSE(region)
{
    parse_region(parser, draft);
}

PRINT(region)
{
    return print_next_region(printer, printing, ENTRY_LABELLED);
}

/* One whose arguments an earlier directive has named. */
PARSE(bound_region)
{
    parse_region(parser, draft);
}

PRINT(bound_region)
{
    return print_next_region(printer, printing, ENTRY_BARE);
}

/* %name: type, ...: the arguments of the region to come. */
PARSE(arguments)
{
    for (bool more = scan_sees(parser->in, "%"); more; more = scan_accept(parser->in, ","))
        PUSH(parser->scratch, draft->arguments, parse_argument(parser, NULL));
}

PRINT(arguments)
{
    const Block *body = has_regions(printing->op) ? op_body(printing->op, 0) : NULL;
    for (int i = 0; body && i < body->arguments.count; i++) {
        text_append(printer->text, i ? ", " : "");
        print_argument(printer, body->arguments.at[i], NULL);
    }
    return body;
}

PARSE(regions)
{
    do
        parse_region(parser, draft);
    while (scan_accept(parser->in, ","));
}

PRINT(regions)
{
    while (print_next_region(printer, printing, ENTRY_LABELLED))
        text_append(printer->text, printing->regions_printed < printing->op->region_count ? ", " : "");
    return true;
}

/* It has a block even when empty. */
PARSE(module_body)
{
    parse_region(parser, draft);
    if (!draft->regions.at[0]->first)
        block_new(parser->cx, draft->regions.at[0]);
}

PRINT(module_body)
{
    return print_next_region(printer, printing, ENTRY_BARE);
}

/* A function's arguments or results. */
typedef struct {
    TypeList types;
    VECTOR(const Attribute *) attributes;
    bool has_attributes;
} Ports;

static void add_port(Parser *parser, Ports *ports, const Type *type, const Attribute *attributes)
{
    ports->has_attributes |= attributes && attributes->count;
    PUSH(parser->scratch, ports->types, type);
    PUSH(parser->scratch, ports->attributes, attributes ? attributes : attribute_dictionary(parser->cx, NULL, 0));
}

/* After the opening parenthesis. Names are read into `draft`, if there is one. */
static Ports parse_ports(Parser *parser, Draft *draft)
{
    Ports ports = {0};
    bool named = draft && scan_sees(parser->in, "%");
    while (scan_list(parser->in, ports.types.count, ")")) {
        const Attribute *attributes = NULL;
        if (named)
            PUSH(parser->scratch, draft->arguments, parse_argument(parser, &attributes));
        const Type *type = named ? draft->arguments.at[ports.types.count].type : parse_type(parser);
        if (!named && scan_sees(parser->in, "{"))
            attributes = parse_attribute(parser);
        if (!named && draft)
            parse_trailing_location(parser, NULL);
        add_port(parser, &ports, type, attributes);
    }
    return ports;
}

enum { VISIBILITY, NAME, FUNCTION_TYPE, PORT_ATTRIBUTES };

/* private @name(%arg0: type {attributes}) -> (type {attributes}) */
PARSE(function_header)
{
    Context *cx = parser->cx;
    Scanner *in = parser->in;
    parse_visibility(parser, draft, arguments[VISIBILITY]);
    draft_set(parser, draft, arguments[NAME], attribute_string(cx, scan_symbol(in)));
    scan_expect(in, "(");
    Ports ports[2] = {parse_ports(parser, draft)};
    if (scan_accept(in, "->")) {
        if (scan_accept(in, "("))
            ports[1] = parse_ports(parser, NULL);
        else
            add_port(parser, &ports[1], parse_type(parser), NULL);
    }
    const Type *type = type_function(cx, (Types){ports[0].types.at, ports[0].types.count},
                                     (Types){ports[1].types.at, ports[1].types.count});
    draft_set(parser, draft, arguments[FUNCTION_TYPE], attribute_type(cx, type));
    for (int i = 0; i < COUNT_OF(ports); i++)
        if (ports[i].has_attributes)
            draft_set(parser, draft, arguments[PORT_ATTRIBUTES + i],
                      attribute_list(cx, ports[i].attributes.at, ports[i].attributes.count));
}

static const Attribute *port_attributes(const Attribute *list, int position)
{
    bool present = list && list->kind == ATTRIBUTE_LIST && position < list->count && list->items[position]->count;
    return present ? list->items[position] : NULL;
}

/* `values` is NULL for results, and for the arguments of a declaration. */
static void print_ports(Printer *printer, Types types, const Attribute *attributes, Value *const *values)
{
    text_append(printer->text, "(");
    for (int i = 0; i < types.count; i++) {
        text_append(printer->text, i ? ", " : "");
        if (values) {
            print_argument(printer, values[i], port_attributes(attributes, i));
            continue;
        }
        type_write(printer->text, types.at[i]);
        if (port_attributes(attributes, i)) {
            text_append(printer->text, " ");
            attribute_write(printer->text, attributes->items[i]);
        }
    }
    text_append(printer->text, ")");
}

PRINT(function_header)
{
    const Op *op = printing->op;
    const Attribute *type = attribute_of_kind(printing, arguments[FUNCTION_TYPE], ATTRIBUTE_TYPE);
    if (!type || op->region_count != 1)
        return false;
    const Block *body = op_body(op, 0);
    Types inputs = type->type->members, results = type->type->results;
    if (body && body->arguments.count != inputs.count)
        return false;

    const char *visibility = op_string(op, arguments[VISIBILITY]);
    text_format(printer->text, " %s%s", visibility, *visibility ? " " : "");
    if (!print_symbol_name(printer, op_attribute(op, arguments[NAME])))
        return false;
    print_ports(printer, inputs, op_attribute(op, arguments[PORT_ATTRIBUTES]), body ? body->arguments.at : NULL);
    const Attribute *result_attributes = op_attribute(op, arguments[PORT_ATTRIBUTES + 1]);
    text_append(printer->text, results.count ? " -> " : "");
    if (results.count == 1 && results.at[0]->kind != TYPE_FUNCTION && !port_attributes(result_attributes, 0))
        type_write(printer->text, results.at[0]);
    else if (results.count)
        print_ports(printer, results, result_attributes, NULL);
    return true;
}

/* A declaration has none. */
PARSE(function_body)
{
    const char *where = parser->in->at;
    if (!scan_sees(parser->in, "{") || scan_sees(parser->in, "{-#")) {
        draft_add_region(parser, draft);
        return;
    }
    parse_region(parser, draft);
    if (!draft->regions.at[0]->first)
        scan_fail(parser->in, where, "a function's body cannot be empty");
}

PRINT(function_body)
{
    if (!op_body(printing->op, 0)) {
        printing->regions_printed++;
        return true;
    }
    text_append(printer->text, " ");
    return print_next_region(printer, printing, ENTRY_BARE);
}

/* (%argument = %operand, ...) : types, which are those of the results and of each region's arguments too. */
PARSE(loop_operands)
{
    Scanner *in = parser->in;
    scan_expect(in, "(");
    while (scan_list(in, draft->operands.count, ")")) {
        const Location *position = scan_location(in, in->at);
        PUSH(parser->scratch, draft->arguments, {parse_value_name(parser), .loc = {position}});
        scan_expect(in, "=");
        PUSH(parser->scratch, draft->operands, parse_value_name(parser));
    }
    for (int i = 0; i < draft->operands.count; i++) {
        scan_expect(in, i ? "," : ":");
        draft->arguments.at[i].type = parse_type(parser);
        PUSH(parser->scratch, draft->operand_types, draft->arguments.at[i].type);
    }
    draft->result_types = draft->operand_types;
}

PRINT(loop_operands)
{
    const Op *op = printing->op;
    if (!has_regions(op) || !values_have_same_types(op->operands, op->results))
        return false;
    for (int i = 0; i < op->region_count; i++)
        if (!op_body(op, i) || !values_have_same_types(op->operands, op_body(op, i)->arguments))
            return false;
    text_append(printer->text, "(");
    for (int i = 0; i < op->operands.count; i++) {
        text_append(printer->text, i ? ", " : "");
        print_value(printer, op_body(op, 0)->arguments.at[i]);
        text_append(printer->text, " = ");
        print_value(printer, op_operand(op, i));
    }
    text_append(printer->text, op->operands.count ? ") : " : ")");
    print_value_types(printer, op->operands);
    printing->operands_printed = op->operands.count;
    return true;
}

static bool can_be_applied(const OpInfo *info)
{
    return info->traits & TRAIT_COMMUTES && info->traits & TRAIT_ELEMENTWISE;
}

/* The op that is all there is to a reducer's body, or NULL. */
static const Op *applied_op(Context *cx, const Op *reduce)
{
    const Block *body = op_body(reduce, 0);
    const Op *inner = body->first;
    if (reduce->operands.count != 2 || !inner || inner->next != body->last || !can_be_applied(&cx->ops[inner->kind]))
        return NULL;
    const Type *scalar = type_scalar(cx, type_element(op_operand(reduce, 0)->type));
    bool plain = !inner->attributes && inner->operands.count == 2 && inner->results.count == 1 &&
                 body->last->kind == OP_RETURN && body->last->operands.count == 1 &&
                 op_operand(body->last, 0) == op_result(inner) && op_result(inner)->type == scalar;
    for (int i = 0; i < 2 && plain; i++)
        plain = op_operand(inner, i) == body->arguments.at[i] && op_operand(inner, i)->type == scalar;
    return plain ? inner : NULL;
}

/* (%input init: %initial), ... and perhaps "applies op". The op lists all inputs first. */
PARSE(reduce_operands)
{
    Scanner *in = parser->in;
    VECTOR(ValueName) initial = {0};
    for (bool more = scan_sees(in, "("); more; more = scan_accept(in, ",")) {
        scan_expect(in, "(");
        PUSH(parser->scratch, draft->operands, parse_value_name(parser));
        scan_expect(in, "init");
        scan_expect(in, ":");
        PUSH(parser->scratch, initial, parse_value_name(parser));
        scan_expect(in, ")");
    }
    for (int i = 0; i < initial.count; i++)
        PUSH(parser->scratch, draft->operands, initial.at[i]);
    if (!scan_accept(in, "applies"))
        return;
    const char *name = scan_name(in, "an op");
    draft->applied_kind = op_kind_named(parser->cx, stablehlo_name(parser, name));
    if (!can_be_applied(&parser->cx->ops[draft->applied_kind]))
        scan_fail(in, draft->where, "'applies' takes a commutative op of two operands, which '%s' is not", name);
}

PRINT(reduce_operands)
{
    const Op *op = printing->op;
    int count = op->operands.count / 2;
    if (op->region_count != 1 || !op_body(op, 0) || op_body(op, 0)->arguments.count != 2 * count)
        return false;
    for (int i = 0; i < count; i++) {
        text_append(printer->text, i ? ", (" : "(");
        print_value(printer, op_operand(op, i));
        text_append(printer->text, " init: ");
        print_value(printer, op_operand(op, count + i));
        text_append(printer->text, ")");
    }
    printing->operands_printed = 2 * count;
    const Op *applied = applied_op(printer->cx, op);
    if (applied)
        text_format(printer->text, " applies %s", printed_name(printer, applied));
    return true;
}

static void build_applied_body(Parser *parser, Draft *draft)
{
    Context *cx = parser->cx;
    if (!draft->operand_types.count) {
        scan_fail(parser->in, draft->where, "'%s' needs an input", draft->name);
        return;
    }
    const Type *scalar = type_scalar(cx, type_element(draft->operand_types.at[0]));
    Block *body = block_new(cx, draft_add_region(parser, draft));
    block_add_argument(cx, body, scalar, NULL);
    block_add_argument(cx, body, scalar, NULL);
    Op *inner = op_create(cx, &(OpState){draft->applied_kind, .operands = body->arguments, .results = TYPES(scalar)});
    op_insert(inner, body, NULL);
    op_insert(op_create(cx, &(OpState){OP_RETURN, .operands = inner->results}), body, NULL);
}

/* reducer(%left: type, %right: type) ... {...}. The block lists all left arguments first. */
PARSE(reducer)
{
    Scanner *in = parser->in;
    if (draft->applied_kind) {
        build_applied_body(parser, draft);
        return;
    }
    VECTOR(Argument) right = {0};
    scan_expect(in, "reducer");
    while (scan_accept(in, "(")) {
        PUSH(parser->scratch, draft->arguments, parse_argument(parser, NULL));
        scan_expect(in, ",");
        PUSH(parser->scratch, right, parse_argument(parser, NULL));
        scan_expect(in, ")");
    }
    for (int i = 0; i < right.count; i++)
        PUSH(parser->scratch, draft->arguments, right.at[i]);
    parse_region(parser, draft);
}

PRINT(reducer)
{
    if (applied_op(printer->cx, printing->op)) {
        printing->regions_printed++;
        return true;
    }
    Values sides = op_body(printing->op, 0)->arguments;
    print_newline(printer);
    text_append(printer->text, " reducer");
    for (int i = 0; i < sides.count / 2; i++) {
        text_append(printer->text, "(");
        print_argument(printer, sides.at[i], NULL);
        text_append(printer->text, ", ");
        print_argument(printer, sides.at[sides.count / 2 + i], NULL);
        text_append(printer->text, ") ");
    }
    text_append(printer->text, " ");
    return print_next_region(printer, printing, ENTRY_BARE);
}

const Directive REGION_DIRECTIVES[] = {
    {DIRECTIVE(region)},
    {DIRECTIVE(bound_region)},
    {DIRECTIVE(arguments)},
    {DIRECTIVE(regions), "{", has_regions},
    {DIRECTIVE(module_body)},
    {DIRECTIVE(function_header)},
    {DIRECTIVE(function_body)},
    {DIRECTIVE(loop_operands)},
    {DIRECTIVE(reduce_operands)},
    {DIRECTIVE(reducer)},
    {0},
};
