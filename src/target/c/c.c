/* Finds the functions that are needed, and puts the parts of the file together. */
#include <string.h>

#include "target/c/writer.h"

bool c_needs_definition(CWriter *writer, const char *name)
{
    Bytes key = {name, strlen(name)};
    uint64_t hash = hash_bytes(0, key.at, key.size);
    if (set_find(&writer->defined, hash, same_bytes, &key))
        return false;
    key.at = arena_copy(writer->arena, name, key.size);
    set_add(writer->arena, &writer->defined, hash, arena_copy(writer->arena, &key, sizeof key));
    return true;
}

const char *c_function_name(Arena *arena, const LoopModule *module, int function)
{
    const LoopFunction *named = &module->functions.at[function];
    if (!named->code)
        return named->name;
    char *name = (char *)arena_format(arena, "%s_%d", named->name, function);
    for (char *at = name; (at = strpbrk(at, " .-"));)
        *at = '_';
    return name;
}

static void take_parameters(CFunction *function, int64_t count)
{
    function->parameter_count = (int)max64(function->parameter_count, count);
}

static void reach_callees(CWriter *writer, int number)
{
    const LoopFunction *function = &writer->module->functions.at[number];
    int arguments = 0;
    for (Ref ref = 1; ref < function->count; ref++) {
        const Instruction *instruction = &function->code[ref];
        if (instruction->opcode == LOOP_PARAMETER)
            take_parameters(&writer->functions[number], instruction->immediate + 1);
        if (instruction->opcode == LOOP_CALL || instruction->opcode == LOOP_FUNCTION) {
            CFunction *callee = &writer->functions[instruction->immediate];
            callee->is_reached = true;
            callee->is_comparator |= instruction->opcode == LOOP_FUNCTION;
            take_parameters(callee, arguments);
        }
        arguments = instruction->opcode == LOOP_ARGUMENT ? arguments + 1 : 0;
    }
}

/* A function comes after all that it refers to. */
static void survey(CWriter *writer)
{
    const CRequest *request = writer->request;
    for (int i = 0; i < request->root_count; i++)
        writer->functions[request->roots[i]].is_reached = true;
    for (int number = writer->module->functions.count - 1; number >= 0; number--) {
        const char *const *names = request->notes ? request->notes[number].parameters : NULL;
        for (int i = 0; names && names[i]; i++)
            take_parameters(&writer->functions[number], i + 1);
        if (writer->functions[number].is_reached)
            reach_callees(writer, number);
    }
}

static void append_part(Text *source, const char *title, const Text *part)
{
    if (!part->size)
        return;
    text_format(source, "\n/* ---- %s ---- */\n", title);
    text_append_bytes(source, part->at, part->size);
}

void c_write_code(Arena *arena, const CRequest *request, Text *source)
{
    const LoopModule *module = request->module;
    CWriter writer = {arena, request, module};
    writer.routines = writer.types = writer.helpers = writer.data = writer.code = (Text){.arena = arena};
    writer.functions = NEW_ARRAY(arena, CFunction, module->functions.count);
    writer.data_addresses = NEW_ARRAY(arena, const char *, module->data.count);
    survey(&writer);
    for (int number = 0; number < module->functions.count; number++) {
        if (writer.functions[number].is_reached && module->functions.at[number].code)
            c_write_function(&writer, number);
        else if (writer.functions[number].is_reached)
            c_include_routine(&writer, module->functions.at[number].name);
    }

    c_include(&writer, source, "target/c/prelude.inc");
    if (request->side_file)
        text_append(source, "\nstatic u64 weights;\n");
    append_part(source, "Routines", &writer.routines);
    append_part(source, "Vectors", &writer.types);
    append_part(source, "Operations", &writer.helpers);
    append_part(source, "Constants", &writer.data);
    append_part(source, "Kernels", &writer.code);
}
