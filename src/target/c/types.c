/* The names of types, and their constants. */
#include <string.h>

#include "ir/spelling.h"
#include "target/c/writer.h"

LoopType c_lane_type(LoopType type)
{
    return loop_type(type.kind == LANE_MASK32 ? LANE_I32 : type.kind == LANE_MASK64 ? LANE_I64 : type.kind, 1);
}

const char *c_type(CWriter *writer, LoopType type, CView view)
{
    static const char *const NAMES[][2] = {{"f32", "f64"}, {"s32", "s64"}, {"u32", "u64"}};
    if (type.lanes == 1 && lane_is_mask(type.kind))
        return "bool";
    view = view == VIEW_OWN && !lane_is_float(type.kind) ? VIEW_UNSIGNED : view;
    const char *lane = NAMES[view][lane_bytes(type.kind) == 8];
    if (type.lanes == 1)
        return lane;
    const char *name = arena_format(writer->arena, "%sx%d", lane, type.lanes);
    if (c_needs_definition(writer, name))
        text_format(&writer->types, "DEFINE_VECTOR(%s, %s, %d);\n", name, lane, type.lanes);
    return name;
}

static const char *float_literal(CWriter *writer, LaneKind kind, int64_t bits)
{
    Type type = {.kind = TYPE_FLOAT, .float_kind = kind == LANE_F32 ? FLOAT_F32 : FLOAT_F64};
    Text text = {.arena = writer->arena};
    if (!number_write(&text, &type, (uint64_t)bits))
        return arena_format(writer->arena, "%s_from_bits(%sU)", c_type(writer, loop_type(kind, 1), VIEW_OWN),
                            text_string(&text));
    const char *digits = text_string(&text), *exponent = digits + strcspn(digits, "eE"), *end = exponent;
    while (end[-1] == '0' && end[-2] != '.')
        end--;
    return arena_format(writer->arena, "%.*s%s%s", (int)(end - digits), digits,
                        strcmp(exponent, "e+00") == 0 ? "" : exponent, kind == LANE_F32 ? "F" : "");
}

const char *c_literal(CWriter *writer, LoopType scalar, int64_t bits)
{
    if (lane_is_mask(scalar.kind))
        return bits ? "true" : "false";
    if (lane_is_float(scalar.kind))
        return float_literal(writer, scalar.kind, bits);
    const char *type = c_type(writer, scalar, VIEW_OWN);
    if (bits > -0x10000 && bits < 0x1000000)
        return arena_format(writer->arena, "(%s)%" PRId64, type, bits);
    return arena_format(writer->arena, "(%s)0x%" PRIX64 "U", type,
                        scalar.kind == LANE_I32 ? (uint32_t)bits : (uint64_t)bits);
}
