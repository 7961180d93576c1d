/* The table of opcodes, and a module's data and external functions. */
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
