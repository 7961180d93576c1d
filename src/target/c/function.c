/* A function of the loop IR as statements. A value that is used once, before anything can change it, is written where
 * it is used; the others get variables. */
#include <string.h>

#include "target/c/quote.h"
#include "target/c/writer.h"

enum { LONGEST_IN_PLACE = 56, FURTHEST_VECTOR_MOVE = 2, MOST_ARGUMENTS = 6 };

typedef struct {
    CExpression expression;
    int use_count;
    Ref last_user;
    int effects_before;
} CValue;

typedef struct {
    CWriter *writer;
    int number;
    const Instruction *code;
    CValue *values;
    int depth, variable_count;
    VECTOR(LoopOpcode) scopes;
    const char *mark; /* a comment that waits for the next statement */
} Body;

PRINTF_LIKE(2) static void statement(Body *body, const char *format, ...)
{
    Text *text = &body->writer->code;
    if (body->mark && *format != '}')
        text_format(text, "%*s%s\n", 4 * body->depth, "", body->mark);
    body->mark = NULL;
    va_list arguments;
    va_start(arguments, format);
    text_format(text, "%*s", 4 * body->depth, "");
    text_format_list(text, format, arguments);
    text_append(text, "\n");
    va_end(arguments);
}

static CExpression expression_of(const Body *body, Ref ref)
{
    return body->values[ref].expression;
}

static const char *argument_text(CExpression expression)
{
    return expression.plain ? expression.plain : expression.text;
}

static CExpression declare(Body *body, LoopType type, CExpression value)
{
    const char *name = arena_format(body->writer->arena, "v%d", ++body->variable_count);
    statement(body, "%s %s = %s;", c_type(body->writer, type, VIEW_OWN), name, argument_text(value));
    return (CExpression){name};
}

static const char *parameter_name(const CWriter *writer, int function, int parameter)
{
    const char *const *names = writer->request->notes ? writer->request->notes[function].parameters : NULL;
    for (int i = 0; names && names[i]; i++)
        if (i == parameter)
            return names[i];
    return arena_format(writer->arena, "p%d", parameter);
}

/* Values */

static CExpression splat(CWriter *writer, LoopType type, CExpression lane)
{
    return type.lanes == 1 ? lane : c_call(writer, c_lanes_helper(writer, &(Instruction){LOOP_SPLAT, type}), &lane, 1);
}

static CExpression constant(CWriter *writer, LoopType type, int64_t bits)
{
    if (type.lanes > 1)
        return splat(writer, type, constant(writer, c_lane_type(type), lane_is_mask(type.kind) ? -bits : bits));
    const char *text = c_literal(writer, type, bits);
    bool is_plain = lane_is_integer(type.kind) && bits >= 0 && bits <= INT32_MAX;
    return (CExpression){text, *text == '-', is_plain ? arena_format(writer->arena, "%" PRId64, bits) : NULL};
}

static CExpression displaced(CWriter *writer, CExpression base, int64_t offset)
{
    if (offset == 0)
        return base;
    uint64_t distance = offset < 0 ? 0 - (uint64_t)offset : (uint64_t)offset;
    return (CExpression){arena_format(writer->arena, "%s %c %" PRIu64, base.text, offset < 0 ? '-' : '+', distance),
                         true};
}

static CExpression access(const Body *body, const Instruction *instruction)
{
    CWriter *writer = body->writer;
    LoopType index = body->code[instruction->b].type;
    CExpression arguments[3] = {{c_operand(writer, expression_of(body, instruction->a))}};
    int count = 1;
    if (instruction->opcode == LOOP_GATHER)
        arguments[count++] = expression_of(body, instruction->b);
    else if (instruction->b)
        arguments[0].text =
            arena_format(writer->arena, instruction->scale > 1 ? "%s + %s * %d" : "%s + %s", arguments[0].text,
                         c_operand(writer, expression_of(body, instruction->b)), instruction->scale);
    arguments[0] = displaced(writer, arguments[0], instruction->immediate);
    if (instruction->c && (instruction->type.lanes > 1 || instruction->opcode == LOOP_STORE))
        arguments[count++] = expression_of(body, instruction->c);
    CExpression call = c_call(writer, c_memory_helper(writer, instruction, index), arguments, count);
    return instruction->opcode == LOOP_LOAD_SPLAT ? splat(writer, instruction->type, call) : call;
}

static CExpression operation(const Body *body, const Instruction *instruction)
{
    CWriter *writer = body->writer;
    CExpression operands[] = {expression_of(body, instruction->a), expression_of(body, instruction->b),
                              expression_of(body, instruction->c)};
    LoopType type = instruction->type, from = body->code[instruction->a].type;
    const Instruction *second = &body->code[instruction->b];
    switch (instruction->opcode) {
    case LOOP_ADD:
        if (type.lanes == 1 && lane_is_integer(type.kind) && second->opcode == LOOP_CONSTANT && instruction->b &&
            second->immediate < 0 && second->immediate > INT32_MIN)
            return displaced(writer, (CExpression){c_operand(writer, operands[0])}, second->immediate);
        break;
    case LOOP_SPLAT:
        if (lane_is_mask(type.kind))
            operands[0].text = arena_format(writer->arena, "-(%s)%s", c_type(writer, c_lane_type(type), VIEW_OWN),
                                            c_operand(writer, operands[0]));
        return splat(writer, type, operands[0]);
    case LOOP_EXTRACT:
        return (CExpression){arena_format(writer->arena, "%sLANE(%s, %d)", lane_is_mask(type.kind) ? "(bool)" : "",
                                          operands[0].text, (int)instruction->immediate)};
    case LOOP_ANY: return c_call(writer, c_lanes_helper(writer, &(Instruction){LOOP_ANY, from}), operands, 1);
    case LOOP_SWAP_LANES:
    case LOOP_INTERLEAVE_LOW:
    case LOOP_INTERLEAVE_HIGH:
        return c_call(writer, c_lanes_helper(writer, instruction), operands, instruction->b ? 2 : 1);
    default: break;
    }
    return c_operation(writer, instruction, from, operands);
}

static bool can_stand_in_place(const Body *body, Ref ref)
{
    const CValue *value = &body->values[ref];
    LoopOpcode user = body->code[value->last_user].opcode;
    /* Vector code is ordered to fit the registers. */
    bool is_near = body->code[ref].type.lanes == 1 || value->last_user - ref <= FURTHEST_VECTOR_MOVE;
    return value->use_count == 1 && is_near && body->values[value->last_user].effects_before == value->effects_before &&
           user != LOOP_YIELD && user != LOOP_END && strlen(value->expression.text) <= LONGEST_IN_PLACE;
}

static void write_value(Body *body, Ref ref)
{
    const Instruction *instruction = &body->code[ref];
    CExpression *expression = &body->values[ref].expression;
    *expression = loop_opcode_flags(instruction->opcode) & OPCODE_READS ? access(body, instruction)
                                                                        : operation(body, instruction);
    if (!can_stand_in_place(body, ref))
        *expression = declare(body, instruction->type, *expression);
}

static CExpression leaf(Body *body, const Instruction *instruction)
{
    CWriter *writer = body->writer;
    int number = (int)instruction->immediate;
    switch (instruction->opcode) {
    case LOOP_CONSTANT: return constant(writer, instruction->type, instruction->immediate);
    case LOOP_LANE_INDEX:
        return instruction->type.lanes == 1 ? constant(writer, instruction->type, 0)
                                            : c_call(writer, c_lanes_helper(writer, instruction), NULL, 0);
    case LOOP_PARAMETER: return (CExpression){parameter_name(writer, body->number, number)};
    case LOOP_DATA: return c_data_address(writer, number);
    case LOOP_FUNCTION:
        return (CExpression){arena_format(writer->arena, "ADDRESS(%s_for_sort)",
                                          c_function_name(writer->arena, writer->module, number))};
    default:
        statement(body, "_Alignas(32) u8 stack%d[%d];", ++body->variable_count, (int)max64(number, 1));
        return (CExpression){arena_format(writer->arena, "ADDRESS(stack%d)", body->variable_count)};
    }
}

/* Control */

static void write_call(Body *body, Ref ref)
{
    CWriter *writer = body->writer;
    int callee = (int)body->code[ref].immediate;
    CExpression all[1 + MOST_ARGUMENTS] = {{c_function_name(writer->arena, writer->module, callee)}},
                        *arguments = all + 1;
    Ref first = ref;
    while (body->code[first - 1].opcode == LOOP_ARGUMENT)
        first--;
    int count = writer->functions[callee].parameter_count;
    for (int i = 0; i < count; i++)
        arguments[i] = first + i < ref ? expression_of(body, body->code[first + i].a) : (CExpression){"0"};
    CExpression call = writer->module->functions.at[callee].code ? c_call(writer, all[0].text, arguments, count)
                                                                 : c_call(writer, "RUN_ROUTINE", all, count + 1);
    if (body->values[ref].use_count)
        body->values[ref].expression = declare(body, body->code[ref].type, call);
    else
        statement(body, "%s;", call.text);
}

/* The yields happen at once, and after the condition is read, so a phi that one of them reads is copied first. */
static void write_end(Body *body, Ref end)
{
    Ref first = end;
    while (body->code[first - 1].opcode == LOOP_YIELD)
        first--;
    CExpression *sources = NEW_ARRAY(body->writer->arena, CExpression, end - first + 1);
    for (Ref ref = first; ref <= end; ref++) {
        Ref source = ref < end ? body->code[ref].b : body->code[ref].a;
        sources[ref - first] = expression_of(body, source);
        if (source && body->code[source].opcode == LOOP_PHI && first < end)
            sources[ref - first] = declare(body, body->code[source].type, sources[ref - first]);
    }
    for (Ref ref = first; ref < end; ref++)
        statement(body, "%s = %s;", expression_of(body, body->code[ref].a).text, argument_text(sources[ref - first]));
    if (body->scopes.at[--body->scopes.count] == LOOP_LOOP && body->code[end].a)
        statement(body, "if (!%s) break;", c_operand(body->writer, sources[end - first]));
    body->depth--;
    statement(body, "}");
}

static void write_instruction(Body *body, Ref ref)
{
    CWriter *writer = body->writer;
    const Instruction *instruction = &body->code[ref];
    CExpression first = expression_of(body, instruction->a), *own = &body->values[ref].expression;
    switch (instruction->opcode) {
    case LOOP_PHI: *own = declare(body, instruction->type, first); break;
    case LOOP_RESULT: *own = first; break;
    case LOOP_LOOP:
    case LOOP_IF:
        statement(body, instruction->opcode == LOOP_IF ? "if (%s) {" : "for (;;) {", first.text);
        PUSH(writer->arena, body->scopes, instruction->opcode);
        body->depth++;
        break;
    case LOOP_EXIT_UNLESS: statement(body, "if (!%s) break;", c_operand(writer, first)); break;
    case LOOP_END: write_end(body, ref); break;
    case LOOP_YIELD:
    case LOOP_ARGUMENT: break;
    case LOOP_CALL: write_call(body, ref); break;
    case LOOP_RETURN: statement(body, "return %s;", argument_text(first)); break;
    case LOOP_STORE: statement(body, "%s;", access(body, instruction).text); break;
    case LOOP_MARK:
        if (writer->request->marks && instruction->immediate >= 0)
            body->mark = c_comment(writer->arena, writer->request->marks[instruction->immediate]);
        break;
    default:
        if (instruction->a)
            write_value(body, ref);
        else
            *own = leaf(body, instruction);
    }
}

static void count_uses(Body *body, int count)
{
    for (Ref ref = 1, effects = 0; ref < count; ref++) {
        const Instruction *instruction = &body->code[ref];
        const Ref operands[] = {instruction->a, instruction->b, instruction->c};
        for (int i = 0; i < COUNT_OF(operands); i++) {
            body->values[operands[i]].use_count++;
            body->values[operands[i]].last_user = ref;
        }
        body->values[ref].effects_before = effects;
        effects += loop_opcode_flags(instruction->opcode) & OPCODE_EFFECT && instruction->opcode != LOOP_ARGUMENT;
    }
}

static void write_sort_adapter(CWriter *writer, const char *name, int parameter_count)
{
    static const CExpression ARGUMENTS[MOST_ARGUMENTS] = {
        {"ADDRESS(context)"}, {"(u64)first"}, {"(u64)second"}, {"0"}, {"0"}, {"0"}};
    text_format(&writer->code,
                "\nstatic s64 %s_for_sort(const Word *context, s64 first, s64 second)\n{\n    return (s64)%s;\n}\n",
                name, c_call(writer, name, ARGUMENTS, parameter_count).text);
}

void c_write_function(CWriter *writer, int number)
{
    const LoopFunction *function = &writer->module->functions.at[number];
    const char *name = c_function_name(writer->arena, writer->module, number);
    const char *comment = writer->request->notes ? writer->request->notes[number].comment : NULL;
    int parameter_count = writer->functions[number].parameter_count;
    if (comment)
        text_format(&writer->code, "\n%s", c_comment(writer->arena, comment));
    text_format(&writer->code, "\nKERNEL u64 %s(%s", name, parameter_count ? "" : "void");
    for (int i = 0; i < parameter_count; i++)
        text_format(&writer->code, "%su64 %s", i ? ", " : "", parameter_name(writer, number, i));
    text_append(&writer->code, ")\n{\n");

    Body body = {writer, number, function->code, NEW_ARRAY(writer->arena, CValue, function->count), .depth = 1};
    count_uses(&body, function->count);
    for (Ref ref = 1; ref < function->count; ref++)
        write_instruction(&body, ref);
    text_append(&writer->code, "}\n");
    if (writer->functions[number].is_comparator)
        write_sort_adapter(writer, name, parameter_count);
}
