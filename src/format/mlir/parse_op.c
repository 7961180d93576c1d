/* Reads ops, blocks and regions, and the file that holds them. */
#include <string.h>

#include "dialect/ops.h"
#include "format/mlir/parser.h"
#include "format/mlir/text.h"

typedef struct {
    const char *name, *first_use;
    Block *block;
} Label;

/* The labels of one region. */
struct BlockScope {
    Map by_name;
    VECTOR(Label *) labels;
};

typedef struct {
    ValueName name;
    int count;
} ResultGroup;

typedef VECTOR(ResultGroup) ResultGroups;

static void parse_op(Parser *parser, Block *block);

/* TensorFlow has thousands of ops, and users add their own. */
static bool is_open_dialect(const char *qualified_name)
{
    return strncmp(qualified_name, "tf.", strlen("tf.")) == 0;
}

/* ml_program's functions mean what func's do, and are read as those. */
static const char *func_name(Parser *parser, const char *name)
{
    bool is_function = strcmp(name, "ml_program.func") == 0;
    return is_function || strcmp(name, "ml_program.return") == 0
               ? intern(parser->cx, is_function ? "func.func" : "func.return")
               : name;
}

static void name_draft(Parser *parser, Draft *draft, const char *name)
{
    name = func_name(parser, name);
    draft->name = stablehlo_name(parser, name);
    draft->kind = op_kind_named(parser->cx, draft->name);
    if (!draft->kind)
        draft->name = name;
    draft->is_mhlo = draft->name != name;
    parser->saw_mhlo |= draft->is_mhlo;
    parser->saw_stablehlo |= strncmp(name, "stablehlo.", strlen("stablehlo.")) == 0;
}

void draft_set(Parser *parser, Draft *draft, const char *name, const Attribute *value)
{
    PUSH(parser->scratch, draft->attributes, {name, value});
}

void draft_set_segments(Parser *parser, Draft *draft, const char *name, Dims sizes)
{
    Attribute array = {ATTRIBUTE_ARRAY, .type = type_i32(parser->cx), .numbers = sizes};
    draft_set(parser, draft, name, attribute_unique(parser->cx, array));
}

void parse_operands(Parser *parser, Draft *draft)
{
    for (bool more = scan_sees(parser->in, "%"); more; more = scan_accept(parser->in, ","))
        PUSH(parser->scratch, draft->operands, parse_value_name(parser));
}

void parse_signature(Parser *parser, Draft *draft)
{
    const char *where = parser->in->at;
    const Type *type = parse_type(parser);
    if (type->kind != TYPE_FUNCTION)
        scan_fail(parser->in, where, "expected (operand types) -> result types");
    draft_set_signature(draft, type);
}

void draft_set_signature(Draft *draft, const Type *type)
{
    /* Full vectors are copied before they grow, so the type's own lists stay as they are. */
    draft->operand_types = (TypeList){type->members.at, type->members.count, type->members.count};
    draft->result_types = (TypeList){type->results.at, type->results.count, type->results.count};
}

Argument parse_argument(Parser *parser, const Attribute **attributes)
{
    const Location *position = scan_location(parser->in, parser->in->at);
    Argument argument = {parse_value_name(parser)};
    scan_expect(parser->in, ":");
    argument.type = parse_type(parser);
    if (attributes && scan_sees(parser->in, "{"))
        *attributes = parse_attribute(parser);
    argument.loc = parse_trailing_location(parser, position);
    return argument;
}

static void add_argument(Parser *parser, Block *block, Argument argument)
{
    Value *value = block_add_argument(parser->cx, block, argument.type, NULL);
    assign_location(parser, argument.loc, &value->loc);
    define_values(parser, argument.name, VALUES(value));
}

Block *parse_label(Parser *parser)
{
    const char *where = parser->in->at, *name = scan_sigil_name(parser->in, '^', "a block such as ^bb1");
    Label *label = map_get(&parser->blocks->by_name, name);
    if (!label) {
        label = NEW(parser->scratch, Label);
        *label = (Label){name, where, block_new(parser->cx, NULL)};
        map_put(parser->scratch, &parser->blocks->by_name, name, label);
        PUSH(parser->scratch, parser->blocks->labels, label);
    }
    return label->block;
}

static void require_labels_defined(Parser *parser)
{
    for (int i = 0; i < parser->blocks->labels.count; i++) {
        const Label *label = parser->blocks->labels.at[i];
        if (!label->block->region)
            scan_fail(parser->in, label->first_use, "the block %s is not defined in this region", label->name);
    }
}

static void parse_block_header(Parser *parser, Region *region)
{
    Scanner *in = parser->in;
    const char *where = in->at;
    Block *block = parse_label(parser);
    if (block->region) {
        scan_fail(in, where, "this block is defined twice");
        return;
    }
    region_append(region, block);
    if (scan_accept(in, "("))
        for (int i = 0; scan_list(in, i, ")"); i++)
            add_argument(parser, block, parse_argument(parser, NULL));
    scan_expect(in, ":");
}

Region *draft_add_region(Parser *parser, Draft *draft)
{
    Region *region = NEW(parser->scratch, Region);
    PUSH(parser->scratch, draft->regions, region);
    return region;
}

void parse_region(Parser *parser, Draft *draft)
{
    Scanner *in = parser->in;
    Region *region = draft_add_region(parser, draft);
    if (!scan_enter(in))
        return;
    BlockScope blocks = {0}, *outer_blocks = parser->blocks;
    int outer_values = parser->defined.count;
    parser->blocks = &blocks;

    scan_expect(in, "{");
    if (draft->arguments.count && scan_sees(in, "^"))
        scan_fail(in, in->at, "the entry block has its arguments already, so it cannot have a label");
    if (draft->arguments.count || !(scan_sees(in, "^") || scan_sees(in, "}")))
        block_new(parser->cx, region);
    for (int i = 0; i < draft->arguments.count; i++)
        add_argument(parser, region->first, draft->arguments.at[i]);
    while (!in->failed && !scan_accept(in, "}")) {
        if (scan_sees(in, "^"))
            parse_block_header(parser, region);
        else
            parse_op(parser, region->last);
    }

    require_labels_defined(parser);
    forget_values(parser, outer_values);
    parser->blocks = outer_blocks;
    scan_leave(in);
}

void parse_generic_form(Parser *parser, Draft *draft)
{
    Scanner *in = parser->in;
    scan_expect(in, "(");
    parse_operands(parser, draft);
    scan_expect(in, ")");
    if (scan_accept(in, "["))
        while (scan_list(in, draft->successors.count, "]"))
            PUSH(parser->scratch, draft->successors, parse_label(parser));
    if (scan_accept(in, "<")) {
        if (draft->kind || is_open_dialect(draft->name))
            parse_fields(parser, &draft->attributes);
        else
            draft->properties = parse_attribute(parser);
        scan_expect(in, ">");
    }
    if (scan_accept(in, "("))
        while (scan_list(in, draft->regions.count, ")"))
            parse_region(parser, draft);
    if (scan_sees(in, "{"))
        parse_fields(parser, &draft->attributes);
    scan_expect(in, ":");
    parse_signature(parser, draft);
}

static void parse_generic_op(Parser *parser, Draft *draft)
{
    name_draft(parser, draft, scan_name(parser->in, "an op"));
    bool unknown = !draft->kind && !is_open_dialect(draft->name);
    if (unknown && (!draft->name[0] || dialect_is_complete(draft->name)))
        scan_fail(parser->in, draft->where, "there is no op '%s'", draft->name);
    else if (unknown && !parser->allow_unregistered_dialects)
        scan_fail(parser->in, draft->where, "'%s' is not a known op; --allow-unregistered-dialect lets it through",
                  draft->name);
    parse_generic_form(parser, draft);
}

static void parse_custom_op(Parser *parser, Draft *draft)
{
    static const char *const IMPLIED_PREFIXES[] = {"func.", "builtin."};
    if (!scan_peek_word(parser->in).size)
        scan_fail(parser->in, draft->where, "expected an op, found %s", scan_found(parser->in));
    name_draft(parser, draft, scan_word(parser->in, "an op"));
    for (int i = 0; i < COUNT_OF(IMPLIED_PREFIXES) && !draft->kind; i++) {
        const char *name = arena_format(parser->scratch, "%s%s", IMPLIED_PREFIXES[i], draft->name);
        draft->kind = op_kind_named(parser->cx, intern(parser->cx, name));
    }
    const Format *format = format_of(&parser->formats, draft->kind);
    if (format)
        parse_custom_form(parser, draft, format);
    else if (draft->kind)
        scan_fail(parser->in, draft->where, "'%s' has only the generic form, with its name in quotes", draft->name);
    else if (dialect_is_complete(draft->name) || !strchr(draft->name, '.'))
        scan_fail(parser->in, draft->where, "there is no op '%s'", draft->name);
    else
        scan_fail(parser->in, draft->where, "'%s' is not a known op, so only its generic form can be read",
                  draft->name);
}

static ResultGroups parse_result_names(Parser *parser)
{
    Scanner *in = parser->in;
    ResultGroups groups = {0};
    for (bool more = scan_sees(in, "%"); more; more = scan_accept(in, ",")) {
        ResultGroup group = {{.where = in->at}};
        group.name.name = scan_sigil_name(in, '%', "the name of a result");
        group.count = scan_accept(in, ":") ? (int)scan_integer_between(in, 1, INT32_MAX) : 1;
        PUSH(parser->scratch, groups, group);
    }
    if (groups.count)
        scan_expect(in, "=");
    return groups;
}

static void name_results(Parser *parser, Op *op, ResultGroups groups)
{
    int64_t named = 0;
    for (int i = 0; i < groups.count; i++)
        named += groups.at[i].count;
    if (named && named != op->results.count) {
        scan_fail(parser->in, groups.at[0].name.where, "'%s' has %d results here, but %" PRId64 " are named", op->name,
                  op->results.count, named);
        return;
    }
    for (int i = 0, first = 0; i < groups.count; first += groups.at[i++].count)
        define_values(parser, groups.at[i].name, (Values){op->results.at + first, groups.at[i].count});
}

static Op *create_op(Parser *parser, const Draft *draft)
{
    Values operands = {NEW_ARRAY(parser->scratch, Value *, draft->operands.count), draft->operands.count};
    for (int i = 0; i < operands.count; i++)
        operands.at[i] = use_value(parser, draft->operands.at[i], draft->operand_types.at[i]);
    Op *op =
        op_create(parser->cx, &(OpState){.kind = draft->kind,
                                         .name = draft->name,
                                         .operands = operands,
                                         .results = {draft->result_types.at, draft->result_types.count},
                                         .attributes = fields_to_dictionary(parser, draft->where, &draft->attributes),
                                         .region_count = draft->regions.count});
    op->properties = draft->properties;
    op->successor_count = draft->successors.count;
    op->successors = arena_copy(parser->cx->arena, draft->successors.at, (size_t)op->successor_count * sizeof(Block *));
    for (int i = 0; i < op->region_count; i++)
        region_move(draft->regions.at[i], &op->regions[i]);
    return op;
}

static void locate_op(Parser *parser, Op *op, const Location *position, WrittenLocation written, bool with_body)
{
    op->position = position;
    assign_location(parser, written, &op->loc);
    if (!with_body)
        return;
    Block *body = op_body(op, 0);
    for (int i = 0; i < body->arguments.count; i++)
        assign_location(parser, written, &body->arguments.at[i]->loc);
    FOR_EACH_OP (inner, body)
        locate_op(parser, inner, position, written, false);
}

/* From its name to before its location. NULL after a failure. */
static Op *parse_bare_op(Parser *parser, Draft *draft, Block *block)
{
    Scanner *in = parser->in;
    int undefined_before = parser->undefined.count;
    if (scan_sees(in, "\""))
        parse_generic_op(parser, draft);
    else
        parse_custom_op(parser, draft);
    if (draft->operands.count != draft->operand_types.count)
        scan_fail(in, draft->where, "'%s' has %d operands, but types for %d", draft->name, draft->operands.count,
                  draft->operand_types.count);
    if (parser->cx->ops[draft->kind].traits & TRAIT_ISOLATED)
        require_values_defined(parser, undefined_before);
    if (in->failed)
        return NULL;
    if (draft->is_mhlo)
        adopt_mhlo_attributes(parser, draft);
    Op *op = create_op(parser, draft);
    op_insert(op, block, NULL);
    return op;
}

Op *parse_wrapped_op(Parser *parser, Block *block)
{
    if (!scan_sees(parser->in, "\""))
        scan_expected(parser->in, "an op in generic form");
    return parse_bare_op(parser, &(Draft){.where = parser->in->at}, block);
}

static void parse_op(Parser *parser, Block *block)
{
    ResultGroups groups = parse_result_names(parser);
    Draft draft = {.where = parser->in->at};
    const Location *position = scan_location(parser->in, draft.where);
    Op *op = parse_bare_op(parser, &draft, block);
    if (!op)
        return;
    locate_op(parser, op, position, parse_trailing_location(parser, position), draft.applied_kind || draft.wraps);
    name_results(parser, op, groups);
}

static Op *parse_file(Parser *parser)
{
    Scanner *in = parser->in;
    const Location *start = scan_location(in, in->start);
    Op *module = op_create(parser->cx, &(OpState){OP_MODULE, .loc = start, .region_count = 1});
    module->position = start;
    Block *body = block_new(parser->cx, &module->regions[0]);
    while (in->at < in->end) {
        if (scan_sees(in, "#") || scan_sees(in, "!"))
            parse_alias_definition(parser);
        else if (scan_accept(in, "{-#"))
            parse_file_metadata(parser);
        else
            parse_op(parser, body);
    }
    require_labels_defined(parser);
    require_values_defined(parser, 0);
    resolve_locations(parser);
    resolve_resources(parser);

    Op *only = body->first;
    if (!only || only != body->last || only->kind != OP_MODULE)
        return module;
    only->block = NULL;
    return only;
}

Status mlir_parse(Context *cx, Bytes source, const ParseOptions *options, Op **module)
{
    Arena *scratch = arena_new(cx->heap);
    Scanner in =
        scanner_new(cx, scratch, source, options->file ? options->file : "-", (int)max64(options->first_line, 1));
    BlockScope blocks = {0};
    Parser parser = {&in, cx, scratch, options->allow_unregistered_dialects, .formats = {scratch}, .blocks = &blocks};
    Op *parsed = parse_file(&parser);
    parsed->is_mhlo = parser.saw_mhlo && !parser.saw_stablehlo;
    arena_free(scratch);
    *module = in.failed ? NULL : parsed;
    return in.failed ? STATUS_ERROR : STATUS_OK;
}
