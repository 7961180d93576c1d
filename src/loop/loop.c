/* The table of opcodes, a module's data and external functions, and the printed form. */
#include "loop/loop.h"

enum {
    PURE = OPCODE_PURE,
    COMMUTES = OPCODE_COMMUTES,
    COMPARES = OPCODE_COMPARES,
    READS = OPCODE_READS,
    EFFECT = OPCODE_EFFECT
};

static const struct {
    const char *name;
    unsigned flags;
} OPCODES[] = {
#define OPCODE(id, name, flags) {name, flags},
#include "loop/opcodes.def"
#undef OPCODE
};

const char *loop_opcode_name(LoopOpcode opcode)
{
    return OPCODES[opcode].name;
}

unsigned loop_opcode_flags(LoopOpcode opcode)
{
    return OPCODES[opcode].flags;
}

/* The number that `address` was first offered with. */
static int number_for(LoopModule *module, const void *address, int offered)
{
    int *number = map_get(&module->known_addresses, address);
    if (!number) {
        number = arena_copy(module->arena, &offered, sizeof offered);
        map_put(module->arena, &module->known_addresses, address, number);
    }
    return *number;
}

int loop_add_data(LoopModule *module, Bytes data)
{
    int number = number_for(module, data.at, module->data.count);
    if (number == module->data.count)
        PUSH(module->arena, module->data, data);
    return number;
}

int loop_add_external(LoopModule *module, const char *name, void (*function)(void))
{
    int number = number_for(module, (const void *)function, module->functions.count);
    if (number == module->functions.count)
        PUSH(module->arena, module->functions, {.name = name, .external = function});
    return number;
}

static void print_instruction(Text *text, Ref ref, const Instruction *instruction)
{
    static const char *const KINDS[] = {"", "mask32", "mask64", "i32", "i64", "f32", "f64"};
    static const char *const STORAGES[] = {"", " i8", " u8", " i16", " u16", " i8 pairs"};
    if (instruction->type.kind != LANE_NONE && instruction->opcode != LOOP_STORE)
        text_format(text, "%%%d = ", ref);
    text_append(text, loop_opcode_name(instruction->opcode));
    if (instruction->type.kind != LANE_NONE)
        text_format(text, " %sx%d", KINDS[instruction->type.kind], instruction->type.lanes);
    const Ref operands[] = {instruction->a, instruction->b, instruction->c};
    for (int i = 0; i < COUNT_OF(operands); i++)
        if (operands[i])
            text_format(text, " %%%d", operands[i]);
    if (instruction->immediate || instruction->opcode == LOOP_CONSTANT)
        text_format(text, " #%" PRId64, instruction->immediate);
    if (instruction->scale > 1)
        text_format(text, " scale %d", instruction->scale);
    if (instruction->active && instruction->active < instruction->type.lanes)
        text_format(text, " active %d", instruction->active);
    text_format(text, "%s\n", STORAGES[instruction->storage]);
}

void loop_print(const LoopModule *module, Text *text)
{
    for (int number = 0; number < module->functions.count; number++) {
        const LoopFunction *function = &module->functions.at[number];
        text_format(text, "%s #%d %s\n", function->code ? "function" : "external", number, function->name);
        int depth = 1;
        for (Ref ref = 1; ref < function->count; ref++) {
            LoopOpcode opcode = function->code[ref].opcode;
            depth -= opcode == LOOP_END;
            text_format(text, "%*s", 2 * depth, "");
            print_instruction(text, ref, &function->code[ref]);
            depth += opcode == LOOP_LOOP || opcode == LOOP_IF;
        }
    }
}
