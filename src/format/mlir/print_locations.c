/* Writes locations. They share their parts, so each gets an alias, numbered from the shallowest as in MLIR. */
#include <stdlib.h>
#include <string.h>

#include "format/mlir/printer.h"
#include "ir/spelling.h"

/* Past this many parts, one that is written out in full is cut short with unknown. */
enum { MOST_PARTS_IN_FULL = 1024 };

struct LocationAlias {
    const Location *loc;
    int number, depth;
    bool before;
};

typedef struct {
    Text *text;
    const LocationAliases *aliases; /* NULL to write the parts out */
    int parts;
} LocationWriter;

static int part_count(const Location *loc)
{
    if (!loc || loc->kind == LOCATION_FILE)
        return 0;
    return loc->kind == LOCATION_FUSED ? loc->part_count : loc->kind == LOCATION_CALL_SITE ? 2 : loc->inner != NULL;
}

static const Location *part_of(const Location *loc, int i)
{
    return loc->kind == LOCATION_FUSED ? loc->parts[i] : i ? loc->caller : loc->inner;
}

static LocationAlias *alias_of(const LocationAliases *aliases, const Location *loc)
{
    return loc ? map_get(&aliases->by_location, loc) : aliases->unknown;
}

static void alias_write(Text *text, const LocationAlias *alias)
{
    text_format(text, "#loc%.0d", alias->number);
}

static void location_write(LocationWriter *writer, const Location *loc);

static void parts_write(LocationWriter *writer, const Location *loc, const char *open, const char *between,
                        const char *close)
{
    for (int i = 0; i < part_count(loc); i++) {
        text_append(writer->text, i ? between : open);
        if (writer->aliases)
            alias_write(writer->text, alias_of(writer->aliases, part_of(loc, i)));
        else
            location_write(writer, ++writer->parts > MOST_PARTS_IN_FULL ? NULL : part_of(loc, i));
    }
    text_append(writer->text, part_count(loc) ? close : "");
}

static void location_write(LocationWriter *writer, const Location *loc)
{
    Text *text = writer->text;
    if (!loc) {
        text_append(text, "unknown");
    } else if (loc->kind == LOCATION_CALL_SITE) {
        parts_write(writer, loc, "callsite(", " at ", ")");
    } else if (loc->kind == LOCATION_FUSED) {
        text_append(text, loc->metadata ? "fused<" : "fused");
        if (loc->metadata)
            attribute_write(text, loc->metadata);
        text_append(text, loc->metadata ? ">[" : "[");
        parts_write(writer, loc, "", ", ", "");
        text_append(text, "]");
    } else if (loc->kind == LOCATION_NAME) {
        string_write(text, (Bytes){loc->name, strlen(loc->name)});
        parts_write(writer, loc, "(", "", ")");
    } else {
        string_write(text, (Bytes){loc->name, strlen(loc->name)});
        text_format(text, ":%d:%d", loc->line, loc->column);
        if (loc->end_line != loc->line)
            text_format(text, " to %d:%d", loc->end_line, loc->end_column);
        else if (loc->end_column != loc->column)
            text_format(text, " to :%d", loc->end_column);
    }
}

static void enclosed_write(Text *text, const LocationAliases *aliases, const Location *loc)
{
    text_append(text, "loc(");
    location_write(&(LocationWriter){text, aliases}, loc);
    text_append(text, ")");
}

const Attribute *location_as_attribute(Context *cx, const Location *loc)
{
    Text text = {.arena = cx->arena};
    enclosed_write(&text, NULL, loc);
    return attribute_opaque(cx, &text);
}

/* Its parts have their aliases. Equal locations then have equal text, and share one. */
static void add_alias(Printer *printer, const Location *loc)
{
    LocationAliases *aliases = &printer->aliases;
    Text text = {.arena = printer->scratch};
    enclosed_write(&text, aliases, loc);
    const char *definition = intern(printer->cx, text_string(&text));
    LocationAlias *alias = map_get(&aliases->by_definition, definition);
    if (!alias) {
        alias = NEW(printer->scratch, LocationAlias);
        *alias = (LocationAlias){loc, aliases->all.count};
        for (int i = 0; i < part_count(loc); i++)
            alias->depth = (int)max64(alias->depth, alias_of(aliases, part_of(loc, i))->depth + 1);
        map_put(printer->scratch, &aliases->by_definition, definition, alias);
        PUSH(printer->scratch, aliases->all, alias);
    }
    if (loc)
        map_put(printer->scratch, &aliases->by_location, loc, alias);
    else
        aliases->unknown = alias;
}

/* Passes can join locations to any depth, so this keeps its own stack. */
static LocationAlias *require_alias(Printer *printer, const Location *root)
{
    VECTOR(const Location *) pending = {0};
    if (!alias_of(&printer->aliases, root))
        PUSH(printer->scratch, pending, root);
    while (pending.count) {
        int waiting = pending.count;
        const Location *loc = pending.at[waiting - 1];
        for (int i = part_count(loc) - 1; i >= 0; i--)
            if (!alias_of(&printer->aliases, part_of(loc, i)))
                PUSH(printer->scratch, pending, part_of(loc, i));
        if (pending.count == waiting)
            add_alias(printer, pending.at[--pending.count]);
    }
    return alias_of(&printer->aliases, root);
}

static void collect_aliases(Printer *printer, const Op *op)
{
    require_alias(printer, op->loc);
    for (int i = 0; i < op->region_count; i++)
        FOR_EACH_BLOCK (block, &op->regions[i]) {
            for (int j = 0; j < block->arguments.count; j++)
                require_alias(printer, block->arguments.at[j]->loc)->before = true;
            FOR_EACH_OP (inner, block)
                collect_aliases(printer, inner);
        }
}

static int compare_aliases(const void *first, const void *second)
{
    const LocationAlias *a = *(LocationAlias *const *)first, *b = *(LocationAlias *const *)second;
    return a->depth != b->depth ? a->depth - b->depth : a->number - b->number;
}

void assign_location_aliases(Printer *printer, const Op *root)
{
    LocationAliases *aliases = &printer->aliases;
    collect_aliases(printer, root);
    qsort(aliases->all.at, (size_t)aliases->all.count, sizeof(LocationAlias *), compare_aliases);
    for (int i = aliases->all.count - 1; i >= 0; i--) {
        LocationAlias *alias = aliases->all.at[i];
        alias->number = i;
        for (int j = 0; j < part_count(alias->loc); j++)
            alias_of(aliases, part_of(alias->loc, j))->before |= alias->before;
    }
}

void print_location_aliases(Printer *printer, bool before)
{
    for (int i = 0; i < printer->aliases.all.count; i++) {
        const LocationAlias *alias = printer->aliases.all.at[i];
        if (alias->before != before)
            continue;
        alias_write(printer->text, alias);
        text_append(printer->text, " = ");
        enclosed_write(printer->text, &printer->aliases, alias->loc);
        text_append(printer->text, "\n");
    }
}

void print_op_location(Printer *printer, const Op *op)
{
    text_append(printer->text, " loc(");
    alias_write(printer->text, alias_of(&printer->aliases, op->loc));
    text_append(printer->text, ")");
}

void print_argument_location(Printer *printer, const Value *argument)
{
    text_append(printer->text, " ");
    enclosed_write(printer->text, &printer->aliases, argument->loc);
}
