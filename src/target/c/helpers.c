/* The small functions through which kernels handle vectors, and those of them that make or rearrange lanes. */
#include "target/c/writer.h"

void c_define_helper(CWriter *writer, const char *result, const char *name, const char *parameters, CBodies bodies)
{
    Text *text = &writer->helpers;
    text_format(text, "\nINLINE %s %s(%s)\n{\n", result, name, parameters);
    if (bodies.avx2)
        text_format(text, "#if HAS_AVX2\n    %s\n", bodies.avx2);
    if (bodies.vectors)
        text_format(text, "#%s HAS_VECTORS\n    %s\n", bodies.avx2 ? "elif" : "if", bodies.vectors);
    text_format(text, bodies.avx2 || bodies.vectors ? "#else\n    %s\n#endif\n}\n" : "    %s\n}\n", bodies.plain);
}

const char *c_each_lane(CWriter *writer, LoopType type, const char *lane)
{
    return arena_format(writer->arena, "RETURN_LANES(%s, %d, %s);", c_type(writer, type, VIEW_OWN), type.lanes, lane);
}

int c_part_count(LoopType type)
{
    return lane_bytes(type.kind) * type.lanes / 16;
}

const char *c_each_part(CWriter *writer, LoopType type, const char *part)
{
    return arena_format(writer->arena, "RETURN_PARTS(%s, %d, %s);", c_type(writer, type, VIEW_OWN), c_part_count(type),
                        part);
}

static const char *source_of_lane(CWriter *writer, const Instruction *instruction, int lane)
{
    int distance = (int)instruction->immediate;
    bool is_upper = lane & distance;
    switch (instruction->opcode) {
    case LOOP_SPLAT: return "a";
    case LOOP_LANE_INDEX: return arena_format(writer->arena, "%d", lane);
    case LOOP_SWAP_LANES: return arena_format(writer->arena, "LANE(a, %d)", lane ^ distance);
    default:
        return arena_format(writer->arena, "LANE(%c, %d)", is_upper ? 'b' : 'a',
                            instruction->opcode == LOOP_INTERLEAVE_LOW ? lane & ~distance : lane | distance);
    }
}

static const char *any_lane_helper(CWriter *writer, LoopType mask)
{
    const char *type = c_type(writer, mask, VIEW_OWN), *name = arena_format(writer->arena, "any_%s", type);
    if (!c_needs_definition(writer, name))
        return name;
    Text plain = {.arena = writer->arena};
    for (int i = 0; i < mask.lanes; i++)
        text_format(&plain, "%sLANE(a, %d)%s", i ? " | " : "return ", i, i + 1 < mask.lanes ? "" : ";");
    const char *avx2 = c_part_count(mask) == 2 ? "return _mm256_movemask_epi8((__m256i)a);" : NULL;
    c_define_helper(writer, "bool", name, arena_format(writer->arena, "%s a", type),
                    (CBodies){avx2, NULL, text_string(&plain)});
    return name;
}

/* Compilers turn a list of lanes into a shuffle. */
const char *c_lanes_helper(CWriter *writer, const Instruction *instruction)
{
    if (instruction->opcode == LOOP_ANY)
        return any_lane_helper(writer, instruction->type);
    const char *type = c_type(writer, instruction->type, VIEW_OWN), *verb = loop_opcode_name(instruction->opcode);
    const char *name = instruction->immediate
                           ? arena_format(writer->arena, "%s_%d_%s", verb, (int)instruction->immediate, type)
                           : arena_format(writer->arena, "%s_%s", verb, type);
    if (!c_needs_definition(writer, name))
        return name;
    Text body = {.arena = writer->arena};
    text_format(&body, "return (%s){", type);
    for (int lane = 0; lane < instruction->type.lanes; lane++)
        text_format(&body, "%s%s", lane ? ", " : "", source_of_lane(writer, instruction, lane));
    text_append(&body, "};");
    const char *first =
        instruction->opcode == LOOP_SPLAT ? c_type(writer, c_lane_type(instruction->type), VIEW_OWN) : type;
    const char *parameters = instruction->opcode == LOOP_LANE_INDEX ? "void"
                             : instruction->b ? arena_format(writer->arena, "%s a, %s b", type, type)
                                              : arena_format(writer->arena, "%s a", first);
    c_define_helper(writer, type, name, parameters, (CBodies){.plain = text_string(&body)});
    return name;
}
