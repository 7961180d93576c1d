/* Comparing and combining shapes that are only partly known. */
#include "dialect/extent.h"

#include <string.h>

static const char BOUNDS[] = "stablehlo.bounds";

bool extents_agree(int64_t a, int64_t b)
{
    return (!extent_is_static(a) || a <= extent_limit(b)) && (!extent_is_static(b) || b <= extent_limit(a));
}

bool shapes_agree(Dims a, Dims b)
{
    if (a.count != b.count)
        return false;
    for (int i = 0; i < a.count; i++)
        if (!extents_agree(a.at[i], b.at[i]))
            return false;
    return true;
}

Dims shapes_meet(Arena *arena, Dims a, Dims b)
{
    if (dims_equal(a, b))
        return a;
    /* A size is above every bound, a tight bound above a loose one, and DYNAMIC below all. */
    Dims met = dims_new(arena, a.count);
    for (int i = 0; i < a.count; i++)
        met.at[i] = max64(a.at[i], b.at[i]);
    return met;
}

const char *extents_text(Arena *arena, Dims extents)
{
    Text text = {.arena = arena};
    text_append(&text, "[");
    for (int i = 0; i < extents.count; i++) {
        int64_t extent = extents.at[i];
        text_append(&text, i ? ", " : "");
        if (extent == DYNAMIC)
            text_append(&text, "?");
        else
            text_format(&text, "%s%" PRId64, extent_is_static(extent) ? "" : "<=", extent_limit(extent));
    }
    text_append(&text, "]");
    return text_string(&text);
}

static bool is_bounds(const Attribute *encoding)
{
    return encoding && encoding->kind == ATTRIBUTE_RECORD && strcmp(encoding->name, BOUNDS) == 0;
}

Dims type_bounds(const Type *tensor)
{
    return is_bounds(tensor->encoding) ? attribute_field_dims(tensor->encoding, "bounds") : NO_DIMS;
}

Dims type_extents(Arena *arena, const Type *tensor)
{
    Dims bounds = type_bounds(tensor);
    if (bounds.count != tensor->shape.count || !bounds.count)
        return tensor->shape;
    Dims extents = dims_copy(arena, tensor->shape);
    for (int i = 0; i < extents.count; i++)
        if (extents.at[i] == DYNAMIC && bounds.at[i] >= 0)
            extents.at[i] = extent_at_most(bounds.at[i]);
    return extents;
}

const Type *type_of_extents(Context *cx, Arena *arena, Dims extents, const Type *element)
{
    Dims shape = extents, bounds = NO_DIMS;
    for (int i = 0; i < extents.count; i++) {
        if (extent_is_static(extents.at[i]) || extents.at[i] == DYNAMIC)
            continue;
        if (!bounds.count) {
            shape = dims_copy(arena, extents);
            bounds = dims_filled(arena, extents.count, DYNAMIC);
        }
        shape.at[i] = DYNAMIC;
        bounds.at[i] = extent_limit(extents.at[i]);
    }
    if (!bounds.count)
        return type_tensor(cx, shape, element);
    return type_tensor_encoded(cx, shape, element,
                               attribute_record(cx, BOUNDS, FIELDS({"bounds", attribute_dims(cx, bounds)})));
}

bool types_agree(Arena *arena, const Type *a, const Type *b)
{
    if (a == b || a->kind != b->kind)
        return a == b;
    if (a->kind == TYPE_TENSOR)
        return a->element == b->element &&
               (a->unranked || b->unranked || shapes_agree(type_extents(arena, a), type_extents(arena, b)));
    if (a->kind != TYPE_TUPLE || a->members.count != b->members.count)
        return false;
    for (int i = 0; i < a->members.count; i++)
        if (!types_agree(arena, a->members.at[i], b->members.at[i]))
            return false;
    return true;
}

const Type *types_meet(Context *cx, Arena *arena, const Type *a, const Type *b)
{
    if (a == b || a->unranked || b->unranked)
        return a->unranked ? b : a;
    if (a->kind == TYPE_TUPLE) {
        Types members = {NEW_ARRAY(arena, const Type *, a->members.count), a->members.count};
        for (int i = 0; i < members.count; i++)
            members.at[i] = types_meet(cx, arena, a->members.at[i], b->members.at[i]);
        return type_tuple(cx, members);
    }
    Dims extents = shapes_meet(arena, type_extents(arena, a), type_extents(arena, b));
    const Type *met = type_of_extents(cx, arena, extents, a->element);
    /* An encoding that we do not know stays with the first. */
    return a->encoding && !is_bounds(a->encoding) ? type_tensor_encoded(cx, met->shape, a->element, a->encoding) : met;
}

const Type *types_join(Context *cx, Arena *arena, const Type *a, const Type *b)
{
    if (a == b || a->kind != TYPE_TENSOR || a->unranked || b->unranked)
        return b->unranked ? b : a;
    Dims joined = dims_copy(arena, type_extents(arena, a)), other = type_extents(arena, b);
    /* Two sizes that agree are equal, and a size is within a bound that it agrees with. */
    for (int i = 0; i < joined.count; i++)
        joined.at[i] = min64(joined.at[i], other.at[i]);
    return type_of_extents(cx, arena, joined, a->element);
}
