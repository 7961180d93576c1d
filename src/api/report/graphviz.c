#include "api/report/graphviz.h"

#include "api/report/kernel.h"
#include "dialect/ops.h"
#include "ir/spelling.h"

typedef struct {
    Context *cx;
    Text *text;
    Text edges;  /* last of all, since an edge inside a cluster would pull both its ends in */
    Map numbers; /* of ops and block arguments */
    int count;
} Picture;

static int number_of(Picture *picture, const void *thing)
{
    int *number = map_get(&picture->numbers, thing);
    if (!number) {
        number = NEW(picture->text->arena, int);
        *number = picture->count++;
        map_put(picture->text->arena, &picture->numbers, thing, number);
    }
    return *number;
}

/* One line of a label in quotes. Graphviz gives a meaning to backslashes and to HTML's entities there. */
static void write_line(Text *text, const char *line)
{
    for (const char *at = line; *at; at++) {
        if (*at == '"' || *at == '\\')
            text_format(text, "\\%c", *at);
        else if (*at == '&')
            text_append(text, "&amp;");
        else
            text_append_bytes(text, (unsigned char)*at < ' ' ? " " : at, 1);
    }
    text_append(text, *line ? "\\n" : "");
}

static void write_argument(Picture *picture, const Value *argument)
{
    const Location *loc = argument->loc;
    Text *text = picture->text;
    text_format(text, "n%d [shape=ellipse, label=\"", number_of(picture, argument));
    write_line(text,
               loc && loc->kind == LOCATION_NAME ? loc->name : arena_format(text->arena, "arg%d", argument->index));
    write_line(text, type_text(picture->cx, argument->type));
    text_append(text, "\"];\n");
}

static void write_node(Picture *picture, const Op *op)
{
    static const char *const TARGETS[] = {"callee", "call_target_name", "decomposition"};
    Text *text = picture->text;
    text_format(text, "n%d [label=\"", number_of(picture, op));
    write_line(text, op->name);
    for (int i = 0; op->kind != OP_UNREGISTERED && i < COUNT_OF(TARGETS); i++) {
        const char *target = op_string(op, TARGETS[i]);
        write_line(text, target ? target : "");
    }
    for (int i = 0; i < op->results.count; i++)
        write_line(text, type_text(picture->cx, op->results.at[i]->type));
    write_line(text, source_line_of(picture->cx, text->arena, op));
    text_append(text, "\"];\n");
    for (int i = 0; i < op->operands.count; i++) {
        const Value *operand = op_operand(op, i);
        text_format(&picture->edges, "n%d -> n%d;\n",
                    number_of(picture, operand->op ? (const void *)operand->op : operand), number_of(picture, op));
    }
}

static void write_regions(Picture *picture, const Op *owner)
{
    for (int region = 0; region < owner->region_count; region++)
        FOR_EACH_BLOCK (block, &owner->regions[region]) {
            for (int i = 0; i < block->arguments.count; i++)
                write_argument(picture, block->arguments.at[i]);
            FOR_EACH_OP (op, block) {
                if (op->region_count) {
                    text_format(picture->text, "subgraph cluster_%d {\nlabel=\"", number_of(picture, op));
                    write_line(picture->text, op->kind == OP_FUNC ? op_string(op, "sym_name") : op->name);
                    text_append(picture->text, "\";\n");
                    write_regions(picture, op);
                }
                if (op->kind != OP_FUNC)
                    write_node(picture, op);
                text_append(picture->text, op->region_count ? "}\n" : "");
            }
        }
}

void graphviz_write(Context *cx, Text *text, const Op *module)
{
    Picture picture = {cx, text, {.arena = text->arena}};
    text_append(text, "digraph model {\nnode [shape=box, fontname=\"sans-serif\", fontsize=10];\n");
    write_regions(&picture, module);
    text_append(text, text_string(&picture.edges));
    text_append(text, "}\n");
}
