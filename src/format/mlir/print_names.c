/* Gives values and blocks the names that MLIR would. */
#include "dialect/syntax.h"
#include "format/mlir/printer.h"
#include "ir/spelling.h"

typedef struct {
    int value, argument, conflict;
} Counters;

typedef struct {
    Printer *printer;
    Counters next;
    Map taken;                /* the interned names in scope, each to itself */
    VECTOR(const char *) log; /* the same, in order */
} Namer;

static void set_name(Namer *namer, const void *named, const char *name)
{
    map_put(namer->printer->scratch, &namer->printer->names, named, (void *)name);
}

static void name_after(Namer *namer, const Value *value, const char *stem)
{
    Printer *printer = namer->printer;
    const char *key = intern(printer->cx, stem);
    if (map_get(&namer->taken, key)) {
        set_name(namer, value, arena_format(printer->scratch, "%%%s_%d", stem, namer->next.conflict++));
        return;
    }
    map_put(printer->scratch, &namer->taken, key, (void *)key);
    PUSH(printer->scratch, namer->log, key);
    set_name(namer, value, arena_format(printer->scratch, "%%%s", stem));
}

static const char *next_number(Namer *namer)
{
    return arena_format(namer->printer->scratch, "%%%d", namer->next.value++);
}

static const OpSyntax *naming_syntax(const Namer *namer, const Op *op)
{
    return op_syntax(namer->printer->options.generic ? OP_UNREGISTERED : op->kind);
}

static bool is_identifier(const char *name)
{
    const char *end = name;
    while (continues_identifier(*end))
        end++;
    return starts_identifier(*name) && !*end;
}

/* The op's own name is that of the group, which starts its results. */
static void name_group(Namer *namer, const Op *op, const char *group, int count)
{
    set_name(namer, op, arena_format(namer->printer->scratch, "%s:%d", group, count));
    for (int i = 0; i < count; i++)
        set_name(namer, op->results.at[i], arena_format(namer->printer->scratch, "%s#%d", group, i));
}

static void name_results(Namer *namer, const Op *op)
{
    const OpSyntax *syntax = naming_syntax(namer, op);
    int count = op->results.count;
    if (count == 0)
        return;
    if (count == 1 && syntax->integer_result && type_element(op_result(op)->type)->kind == TYPE_INTEGER) {
        name_after(namer, op_result(op), syntax->integer_result);
    } else if (count == 1 && syntax->result_after && is_identifier(op_string(op, syntax->result_after))) {
        name_after(namer, op_result(op), op_string(op, syntax->result_after));
    } else if (syntax->grouped && count != 2) {
        if (count > 2) {
            name_after(namer, op_result(op), syntax->results[0]);
            name_group(namer, op, map_get(&namer->printer->names, op_result(op)), count - 1);
        }
        name_after(namer, op->results.at[count - 1], syntax->results[1]);
    } else if (count <= COUNT_OF(syntax->results) && syntax->results[count - 1]) {
        for (int i = 0; i < count; i++)
            name_after(namer, op->results.at[i], syntax->results[i]);
    } else if (count == 1) {
        set_name(namer, op_result(op), next_number(namer));
    } else {
        name_group(namer, op, next_number(namer), count);
    }
}

static void name_arguments(Namer *namer, const Block *block)
{
    const char *const *stems = naming_syntax(namer, block->region->owner)->arguments;
    Dims segments = op_dims(block->region->owner, "operandSegmentSizes");
    for (int i = 0; i < block->arguments.count; i++) {
        const Value *argument = block->arguments.at[i];
        const char *stem = stems[segments.count && i >= segments.at[0]];
        if (block != block->region->first)
            set_name(namer, argument, next_number(namer));
        else if (stem)
            name_after(namer, argument, stem);
        else
            set_name(namer, argument, arena_format(namer->printer->scratch, "%%arg%d", namer->next.argument++));
    }
}

static void name_regions(Namer *namer, const Op *op);

static void name_blocks_backwards(Namer *namer, const Region *region)
{
    VECTOR(Block *) blocks = {0};
    FOR_EACH_BLOCK (block, region)
        PUSH(namer->printer->scratch, blocks, block);
    while (blocks.count--)
        FOR_EACH_OP_REVERSED (op, blocks.at[blocks.count])
            name_regions(namer, op);
}

/* A region's own values come before those of the regions in it. Sibling regions reuse names, except in the generic
 * form, where the last region is numbered first. */
static void name_regions(Namer *namer, const Op *op)
{
    for (int i = op->region_count - 1; i >= 0; i--) {
        Counters outer = namer->next;
        int outer_names = namer->log.count, block_count = 0;
        FOR_EACH_BLOCK (block, &op->regions[i]) {
            set_name(namer, block, arena_format(namer->printer->scratch, "^bb%d", block_count++));
            name_arguments(namer, block);
            FOR_EACH_OP (inner, block)
                name_results(namer, inner);
        }
        name_blocks_backwards(namer, &op->regions[i]);
        while (namer->log.count > outer_names)
            map_put(namer->printer->scratch, &namer->taken, namer->log.at[--namer->log.count], NULL);
        if (!namer->printer->options.generic)
            namer->next = outer;
    }
}

void assign_names(Printer *printer, const Op *root)
{
    Namer namer = {printer};
    name_results(&namer, root);
    name_regions(&namer, root);
}
