/* Writes ops, blocks and regions, and the file that holds them. */
#include <string.h>

#include "dialect/syntax.h"
#include "format/mlir/printer.h"
#include "ir/spelling.h"

enum { INDENT = 2 };

static void print_indent(Printer *printer)
{
    memset(text_extend(printer->text, (size_t)printer->indent), ' ', (size_t)printer->indent);
}

void print_newline(Printer *printer)
{
    text_append(printer->text, "\n");
    print_indent(printer);
}

void print_name(Printer *printer, const void *named)
{
    const char *name = map_get(&printer->names, named);
    text_append(printer->text, name ? name : "<<defined elsewhere>>");
}

void print_value(Printer *printer, const Value *value)
{
    print_name(printer, value);
}

void print_values(Printer *printer, Values values)
{
    for (int i = 0; i < values.count; i++) {
        text_append(printer->text, i ? ", " : "");
        print_value(printer, values.at[i]);
    }
}

void print_value_types(Printer *printer, Values values)
{
    types_write(printer->text, values_types(printer->scratch, values));
}

void print_signature(Printer *printer, const Op *op)
{
    signature_write(printer->text, values_types(printer->scratch, op->operands),
                    values_types(printer->scratch, op->results));
}

void print_argument(Printer *printer, const Value *argument, const Attribute *attributes)
{
    print_value(printer, argument);
    text_append(printer->text, ": ");
    type_write(printer->text, argument->type);
    if (attributes) {
        text_append(printer->text, " ");
        attribute_write(printer->text, attributes);
    }
    if (printer->options.locations)
        print_argument_location(printer, argument);
}

bool print_symbol_name(Printer *printer, const Attribute *name)
{
    if (!name || name->kind != ATTRIBUTE_STRING || strlen(name->bytes.at) != name->bytes.size)
        return false;
    text_append(printer->text, "@");
    name_write(printer->text, name->bytes.at);
    return true;
}

bool values_have_same_types(Values a, Values b)
{
    for (int i = 0; i < a.count && i < b.count; i++)
        if (a.at[i]->type != b.at[i]->type)
            return false;
    return a.count == b.count;
}

static void print_attribute_group(Printer *printer, const Op *op, bool inherent)
{
    int printed = 0;
    for (int i = 0; op->attributes && i < op->attributes->count; i++) {
        if ((inherent_attribute(op->kind, op->attributes->fields[i].name) != NULL) != inherent)
            continue;
        text_append(printer->text, printed++ ? ", " : inherent ? " <{" : " {");
        field_write(printer->text, printed_field(printer, op, op->attributes->fields[i]));
    }
    if (printed)
        text_append(printer->text, inherent ? "}>" : "}");
}

void print_generic_form(Printer *printer, const Op *op)
{
    Text *text = printer->text;
    text_append(text, "(");
    print_values(printer, op->operands);
    text_append(text, ")");
    for (int i = 0; i < op->successor_count; i++) {
        text_append(text, i ? ", " : "[");
        print_name(printer, op->successors[i]);
    }
    text_append(text, op->successor_count ? "]" : "");
    if (op->properties) {
        text_append(text, " <");
        attribute_write(text, op->properties);
        text_append(text, ">");
    }
    print_attribute_group(printer, op, true);
    for (int i = 0; i < op->region_count; i++) {
        text_append(text, i ? ", " : " (");
        print_region(printer, &op->regions[i], ENTRY_LABELLED);
    }
    text_append(text, op->region_count ? ")" : "");
    print_attribute_group(printer, op, false);
    text_append(text, " : ");
    print_signature(printer, op);
}

static const char *custom_name(const Printer *printer, const Op *op)
{
    const Op *parent = op_parent(op);
    const char *implied = op_syntax(parent ? parent->kind : OP_MODULE)->implied_dialect;
    size_t length = implied ? strlen(implied) : 0;
    return implied && strncmp(op->name, implied, length) == 0 && op->name[length] == '.' ? op->name + length + 1
                                                                                         : printed_name(printer, op);
}

static void truncate_text(Text *text, size_t size)
{
    text->size = size;
    text->at[size] = '\0';
}

static bool try_custom_form(Printer *printer, const Op *op)
{
    const Format *format = printer->options.generic ? NULL : format_of(&printer->formats, op->kind);
    if (!format || (op->successor_count && !(op->traits & TRAIT_BRANCH)) || !shares_custom_form(printer, op))
        return false;
    size_t before_name = printer->text->size;
    text_append(printer->text, custom_name(printer, op));
    size_t after_name = printer->text->size;
    if (print_custom_form(printer, op, format))
        return true;
    bool generic_body = op_syntax(op->kind)->generic_body;
    truncate_text(printer->text, generic_body ? after_name : before_name);
    if (generic_body)
        print_generic_form(printer, op);
    return generic_body;
}

static void print_op(Printer *printer, const Op *op)
{
    print_indent(printer);
    const char *group = map_get(&printer->names, op);
    text_append(printer->text, group ? group : "");
    for (int i = 0; i < op->results.count; i++)
        if (!strchr(map_get(&printer->names, op->results.at[i]), '#')) {
            text_append(printer->text, i ? ", " : "");
            print_value(printer, op->results.at[i]);
        }
    text_append(printer->text, op->results.count ? " = " : "");
    if (!try_custom_form(printer, op)) {
        const char *name = printed_name(printer, op);
        string_write(printer->text, (Bytes){name, strlen(name)});
        print_generic_form(printer, op);
    }
    if (printer->options.locations)
        print_op_location(printer, op);
    text_append(printer->text, "\n");
}

typedef VECTOR(const Block *) Blocks;

static Map find_predecessors(Arena *arena, const Region *region)
{
    Map predecessors = {0};
    FOR_EACH_BLOCK (block, region)
        for (int i = 0; block->last && i < block->last->successor_count; i++) {
            const Block *successor = block->last->successors[i];
            if (!map_get(&predecessors, successor))
                map_put(arena, &predecessors, successor, NEW(arena, Blocks));
            Blocks *blocks = map_get(&predecessors, successor);
            PUSH(arena, *blocks, block);
        }
    return predecessors;
}

static void print_label(Printer *printer, const Block *block, const Blocks *predecessors)
{
    Text *text = printer->text;
    print_indent(printer);
    print_name(printer, block);
    for (int i = 0; i < block->arguments.count; i++) {
        text_append(text, i ? ", " : "(");
        print_argument(printer, block->arguments.at[i], NULL);
    }
    text_append(text, block->arguments.count ? "):" : ":");
    if (!predecessors && block != block->region->first)
        text_append(text, "  // no predecessors");
    else if (predecessors && predecessors->count == 1)
        text_append(text, "  // pred: ");
    else if (predecessors)
        text_format(text, "  // %d preds: ", predecessors->count);
    for (int i = 0; predecessors && i < predecessors->count; i++) {
        text_append(text, i ? ", " : "");
        print_name(printer, predecessors->at[i]);
    }
    text_append(text, "\n");
}

void print_region(Printer *printer, const Region *region, EntryStyle style)
{
    Map predecessors = find_predecessors(printer->scratch, region);
    text_append(printer->text, "{\n");
    FOR_EACH_BLOCK (block, region) {
        if (block != region->first || (style == ENTRY_LABELLED && (block->arguments.count || !block->first)))
            print_label(printer, block, map_get(&predecessors, block));
        printer->indent += INDENT;
        FOR_EACH_OP (op, block)
            print_op(printer, op);
        printer->indent -= INDENT;
    }
    print_indent(printer);
    text_append(printer->text, "}");
}

typedef struct {
    Printer *printer;
    Map visited; /* attributes, and the names of resources */
    int count;
} ResourceWriter;

static void print_resources_in(ResourceWriter *writer, const Attribute *attribute)
{
    Printer *printer = writer->printer;
    const void *key = attribute && attribute->kind == ATTRIBUTE_DENSE ? attribute->name : (const void *)attribute;
    if (!key || map_get(&writer->visited, key))
        return;
    map_put(printer->scratch, &writer->visited, key, writer);
    if (attribute->kind != ATTRIBUTE_DENSE) {
        for (int i = 0; i < attribute->count; i++)
            print_resources_in(writer, attribute->fields ? attribute->fields[i].value : attribute->items[i]);
        return;
    }
    text_append(printer->text, writer->count++ ? ",\n      " : "\n{-#\n  dialect_resources: {\n    builtin: {\n      ");
    name_write(printer->text, attribute->name);
    /* A blob starts with its alignment. */
    text_format(printer->text, ": \"0x%02X000000", type_element_bytes(attribute->type));
    dense_hex_write(printer->text, attribute);
    text_append(printer->text, "\"");
}

static Status print_resources_of(void *writer, Op *op)
{
    print_resources_in(writer, op->attributes);
    print_resources_in(writer, op->properties);
    return STATUS_OK;
}

static void print_resources(Printer *printer, const Op *root)
{
    ResourceWriter writer = {printer};
    print_resources_of(&writer, (Op *)root);
    op_walk((Op *)root, print_resources_of, &writer);
    text_append(printer->text, writer.count ? "\n    }\n  }\n#-}\n" : "");
}

void mlir_print(Context *cx, const Op *op, const PrintOptions *options, Text *text)
{
    Arena *scratch = arena_new(cx->heap);
    Printer printer = {cx, scratch, text, *options, .formats = {scratch}, .is_mhlo = op->is_mhlo};
    assign_names(&printer, op);
    if (options->locations)
        assign_location_aliases(&printer, op);
    print_location_aliases(&printer, true);
    print_op(&printer, op);
    print_location_aliases(&printer, false);
    print_resources(&printer, op);
    arena_free(scratch);
}
