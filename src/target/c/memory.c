/* The helpers that load and store vectors. The prelude has those for scalars. */
#include "target/c/writer.h"

static const struct {
    const char *name;
    const char *widen; /* the intrinsic that extends a vector of them */
} STORAGES[] = {
    [STORAGE_I8] = {"s8", "cvtepi8_epi32"},           [STORAGE_U8] = {"u8", "cvtepu8_epi32"},
    [STORAGE_I16] = {"s16", "cvtepi16_epi32"},        [STORAGE_U16] = {"u16", "cvtepu16_epi32"},
    [STORAGE_I8_PAIR] = {"s8_pair", "cvtepi8_epi16"},
};

typedef struct {
    CWriter *writer;
    const Instruction *instruction;
    const char *type;   /* of the vector */
    const char *stored; /* of a lane in memory */
    int stored_bytes, active;
} Access;

static bool is_whole(const Access *access)
{
    return access->active == access->instruction->type.lanes;
}

/* `condition` may be "". */
static const char *load_lanes(const Access *access, const char *condition, const char *offset)
{
    Arena *arena = access->writer->arena;
    const char *lane = arena_format(arena, "load_%s(at + %s)", access->stored, offset);
    if (!is_whole(access))
        condition = arena_format(arena, "i < %d%s%s", access->active, *condition ? " && " : "", condition);
    return c_each_lane(access->writer, access->instruction->type,
                       *condition ? arena_format(arena, "%s ? %s : 0", condition, lane) : lane);
}

static const char *part_in_memory(const Access *access)
{
    return arena_format(access->writer->arena, "((%s_unaligned *)POINTER(at))[i]", access->type);
}

static CBodies load_bodies(const Access *access)
{
    Arena *arena = access->writer->arena;
    LoopStorage storage = access->instruction->storage;
    CBodies bodies = {.plain = load_lanes(access, "", arena_format(arena, "%d * i", access->stored_bytes))};
    if (is_whole(access) && storage == STORAGE_LANE)
        bodies.vectors = c_each_part(access->writer, access->instruction->type, part_in_memory(access));
    else if (is_whole(access))
        bodies.avx2 = arena_format(arena, "return (%s)%s_%s(load_%d_bytes(at));", access->type,
                                   access->active == 8 ? "_mm256" : "_mm", STORAGES[storage].widen,
                                   access->active * access->stored_bytes);
    return bodies;
}

static CBodies store_bodies(const Access *access)
{
    Arena *arena = access->writer->arena;
    CBodies bodies = {.plain = arena_format(arena, "REPEAT(%d, store_%s(at + %d * i, LANE(value, i)))", access->active,
                                            access->stored, access->stored_bytes)};
    if (is_whole(access) && access->instruction->storage == STORAGE_LANE)
        bodies.vectors = arena_format(arena, "FOR_PARTS(%d, %s = PART(value))", c_part_count(access->instruction->type),
                                      part_in_memory(access));
    else if (access->active == 8)
        bodies.avx2 = arena_format(arena, "store_low_%d_bits(at, (__m256i)value);", 8 * access->stored_bytes);
    return bodies;
}

static void define_gather(const Access *access, const char *name, LoopType index)
{
    CWriter *writer = access->writer;
    const Instruction *gather = access->instruction;
    const char *mask = arena_format(writer->arena, ", %s mask", c_type(writer, gather->type, VIEW_UNSIGNED));
    const char *offset = arena_format(writer->arena, "%d * (u64)(%s)LANE(index, i)", gather->scale,
                                      c_type(writer, c_lane_type(index), VIEW_SIGNED));
    c_define_helper(
        writer, access->type, name,
        arena_format(writer->arena, "u64 at, %s index%s", c_type(writer, index, VIEW_OWN), gather->c ? mask : ""),
        (CBodies){.plain = load_lanes(access, gather->c ? "LANE(mask, i)" : "", offset)});
}

static const char *name_of(const Access *access, LoopType index)
{
    const Instruction *instruction = access->instruction;
    Text name = {.arena = access->writer->arena};
    text_format(&name, "%s_%s", loop_opcode_name(instruction->opcode), access->type);
    if (instruction->storage != STORAGE_LANE)
        text_format(&name, "_as_%s", access->stored);
    if (!is_whole(access))
        text_format(&name, "_first_%d", access->active);
    if (instruction->opcode == LOOP_GATHER)
        text_format(&name, "_at_%s_times_%d%s", c_type(access->writer, c_lane_type(index), VIEW_SIGNED),
                    instruction->scale, instruction->c ? "_masked" : "");
    return text_string(&name);
}

const char *c_memory_helper(CWriter *writer, const Instruction *instruction, LoopType index)
{
    LoopType type = instruction->type;
    LoopStorage storage = instruction->storage;
    const char *stored = storage == STORAGE_LANE ? c_type(writer, c_lane_type(type), VIEW_OWN) : STORAGES[storage].name;
    if (type.lanes == 1 || instruction->opcode == LOOP_LOAD_SPLAT)
        return arena_format(writer->arena, "%s_%s", instruction->opcode == LOOP_STORE ? "store" : "load", stored);

    Access access = {writer,
                     instruction,
                     c_type(writer, type, VIEW_OWN),
                     stored,
                     storage_bytes(storage, type.kind),
                     instruction->active ? instruction->active : type.lanes};
    const char *name = name_of(&access, index);
    if (!c_needs_definition(writer, name))
        return name;
    if (instruction->opcode == LOOP_GATHER)
        define_gather(&access, name, index);
    else if (instruction->opcode == LOOP_STORE)
        c_define_helper(writer, "void", name, arena_format(writer->arena, "u64 at, %s value", access.type),
                        store_bodies(&access));
    else if (instruction->opcode == LOOP_LOAD_STRIDED)
        c_define_helper(writer, access.type, name, "u64 at, u64 stride",
                        (CBodies){.plain = load_lanes(&access, "", "stride * i")});
    else
        c_define_helper(writer, access.type, name, "u64 at", load_bodies(&access));
    return name;
}
