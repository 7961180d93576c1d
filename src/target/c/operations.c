/* Expands the templates of operations.def: in place for a scalar that names each operand once, else into a helper. */
#include <string.h>

#include "target/c/writer.h"

enum { ANY = -1 };
enum {
    FLAGS = 1,
    MASKS = 2,
    I32 = 4,
    I64 = 8,
    FLOATS = 16,
    INTEGERS = I32 | I64,
    NUMBERS = INTEGERS | FLOATS,
    ALL = 31
};

typedef struct {
    uint8_t opcode;
    int8_t immediate;
    uint8_t from, to;
    const char *name, *lane, *vectors, *avx2;
} Row;

static const Row ROWS[] = {
#define OPERATION(opcode, immediate, name, from, to, ...) {LOOP_##opcode, immediate, from, to, name, __VA_ARGS__},
#include "target/c/operations.def"
#undef OPERATION
};

static const CExpression NAMES[] = {{"a"}, {"b"}, {"c"}};

static unsigned kinds_of(LoopType type)
{
    if (lane_is_mask(type.kind))
        return type.lanes == 1 ? FLAGS : MASKS;
    return type.kind == LANE_I32 ? I32 : type.kind == LANE_I64 ? I64 : FLOATS;
}

static const Row *row_for(const Instruction *instruction, LoopType from)
{
    const Row *row = ROWS;
    while (row->opcode != instruction->opcode || (row->immediate != ANY && row->immediate != instruction->immediate) ||
           !(row->from & kinds_of(from)) || !(row->to & kinds_of(instruction->type))) {
        row++;
        assert(row < ROWS + COUNT_OF(ROWS));
    }
    return row;
}

const char *c_operand(CWriter *writer, CExpression operand)
{
    return operand.is_compound ? arena_format(writer->arena, "(%s)", operand.text) : operand.text;
}

CExpression c_call(CWriter *writer, const char *function, const CExpression *arguments, int count)
{
    Text text = {.arena = writer->arena};
    text_format(&text, "%s(", function);
    for (int i = 0; i < count; i++)
        text_format(&text, "%s%s", i ? ", " : "", arguments[i].plain ? arguments[i].plain : arguments[i].text);
    text_append(&text, ")");
    return (CExpression){text_string(&text)};
}

typedef struct {
    CWriter *writer;
    LoopType from, to;
    const CExpression *operands;
    bool is_part; /* the types are those of a vector's parts */
} Expansion;

static const char *type_name(const Expansion *x, LoopType type, CView view)
{
    return arena_format(x->writer->arena, "%s%s", c_type(x->writer, type, view), x->is_part ? "_part" : "");
}

static const char *intrinsic_operand(const Expansion *x, int index)
{
    const char *suffix = x->to.kind == LANE_F32 ? "" : x->to.kind == LANE_F64 ? "d" : "i";
    return arena_format(x->writer->arena, "(__m%d%s)%c", 8 * lane_bytes(x->to.kind) * x->to.lanes, suffix, 'a' + index);
}

static const char *variable(const Expansion *x, char letter)
{
    CWriter *writer = x->writer;
    int top_bit = 8 * lane_bytes(x->to.kind) - 1;
    const char *plain = x->operands[1].plain;
    switch (letter) {
    case 'b': return plain ? plain : c_operand(writer, x->operands[1]);
    case 'a':
    case 'c': return c_operand(writer, x->operands[letter - 'a']);
    case 'T': return type_name(x, x->to, VIEW_OWN);
    case 'R': return type_name(x, x->to, lane_is_float(x->to.kind) ? VIEW_OWN : VIEW_SIGNED);
    case 'K': return type_name(x, x->from, VIEW_OWN);
    case 'S': return type_name(x, x->from, VIEW_SIGNED);
    case 'U': return type_name(x, x->from, VIEW_UNSIGNED);
    case 'n':
        return plain ? plain : arena_format(writer->arena, "(%s & %d)", c_operand(writer, x->operands[1]), top_bit);
    case 'w': return arena_format(writer->arena, "%d", top_bit);
    case 'f': return x->from.kind == LANE_F32 ? "f" : "";
    case 'm': return c_part_count(x->to) == 2 ? "_mm256" : "_mm";
    case 'p': return x->to.kind == LANE_F32 ? "ps" : x->to.kind == LANE_F64 ? "pd" : "epi8";
    default: return intrinsic_operand(x, letter - 'A');
    }
}

static const char *expand(const Expansion *x, const char *template)
{
    Text text = {.arena = x->writer->arena};
    for (const char *at = template; *at; at++) {
        if (*at == '$')
            text_append(&text, variable(x, *++at));
        else
            *text_extend(&text, 1) = *at;
    }
    return text_string(&text);
}

static bool repeats_an_operand(const char *template)
{
    for (const char *at = template; (at = strchr(at, '$')); at++)
        if (strchr("abc", at[1]) && strstr(at + 1, (char[]){'$', at[1], 0}))
            return true;
    return false;
}

/* Whether it has an operator outside all parentheses; those have spaces around them. */
static bool is_compound(const char *template)
{
    int depth = 0;
    const char *at = template;
    for (; *at && (depth || *at != ' '); at++)
        depth += (*at == '(') - (*at == ')');
    return *at;
}

static CBodies vector_bodies(CWriter *writer, const Row *row, LoopType from, LoopType to)
{
    static const CExpression PARTS[] = {{"PART(a)"}, {"PART(b)"}, {"PART(c)"}};
    static const CExpression LANES[] = {{"LANE(a, i)"}, {"LANE(b, i)"}, {"LANE(c, i)"}};
    Expansion whole = {writer, from, to, NAMES}, parts = {writer, from, to, PARTS, true};
    Expansion lanes = {writer, c_lane_type(from), c_lane_type(to), LANES};
    bool compares = loop_opcode_flags(row->opcode) & OPCODE_COMPARES,
         keeps_width = c_part_count(from) == c_part_count(to);
    const char *avx2 = keeps_width ? row->avx2 : row->vectors;
    CBodies bodies = {0};
    if (avx2)
        bodies.avx2 = arena_format(writer->arena, "return (%s)%s;", c_type(writer, to, VIEW_OWN), expand(&whole, avx2));
    if (row->vectors && keeps_width)
        bodies.vectors = c_each_part(
            writer, to,
            expand(&parts, compares ? arena_format(writer->arena, "($T)(%s)", row->vectors) : row->vectors));
    bodies.plain = c_each_lane(
        writer, to, expand(&lanes, compares ? arena_format(writer->arena, "-($T)(%s)", row->lane) : row->lane));
    return bodies;
}

static const char *helper_for(CWriter *writer, const Row *row, LoopType from, LoopType to, int operand_count)
{

    const char *first = c_type(writer, from, VIEW_OWN), *result = c_type(writer, to, VIEW_OWN);
    const char *rest = row->opcode == LOOP_SELECT ? result : first;
    const char *verb = row->name ? row->name : loop_opcode_name(row->opcode);
    bool converts = row->opcode == LOOP_CONVERT || row->opcode == LOOP_BITCAST;
    const char *name = converts ? arena_format(writer->arena, "%s_%s_to_%s", verb, first, result)
                                : arena_format(writer->arena, "%s_%s", verb, rest);
    if (!c_needs_definition(writer, name))
        return name;
    Text parameters = {.arena = writer->arena};
    for (int i = 0; i < operand_count; i++)
        text_format(&parameters, "%s%s %s", i ? ", " : "", i ? rest : first, NAMES[i].text);
    CBodies bodies = {0};
    if (to.lanes > 1)
        bodies = vector_bodies(writer, row, from, to);
    else
        bodies.plain =
            arena_format(writer->arena, "return %s;", expand(&(Expansion){writer, from, to, NAMES}, row->lane));
    c_define_helper(writer, result, name, text_string(&parameters), bodies);
    return name;
}

CExpression c_operation(CWriter *writer, const Instruction *instruction, LoopType from, const CExpression *operands)
{
    const Row *row = row_for(instruction, from);
    LoopType to = instruction->type;
    if (to.lanes == 1 && !repeats_an_operand(row->lane))
        return (CExpression){expand(&(Expansion){writer, from, to, operands}, row->lane), is_compound(row->lane)};
    int count = instruction->c ? 3 : instruction->b ? 2 : 1;
    return c_call(writer, helper_for(writer, row, from, to, count), operands, count);
}
