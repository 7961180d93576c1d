/* The rules of composites and custom calls. */
#include <string.h>

#include "dialect/rule.h"

enum { API_VERSION_ORIGINAL = 1, API_VERSION_TYPED_FFI = 4 };

Status rule_composite(Inference *in)
{
    static const char NAME_CHARACTERS[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$.";
    const char *name = op_string(in->op, "name");
    size_t length = strlen(name);
    REQUIRE(in,
            strspn(name, NAME_CHARACTERS) == length && strchr(name, '.') && !strchr("0123456789_$.", name[0]) &&
                name[length - 1] != '.' && !strstr(name, ".."),
            "has the name \"%s\"; expected one like \"namespace.op\"", name);
    return STATUS_OK;
}

static Status check_layouts(Inference *in, const char *what, Types types, const Attribute *layouts)
{
    REQUIRE(in, layouts->count == types.count, "has %d %s layouts; expected %d", layouts->count, what, types.count);
    for (int i = 0; i < types.count; i++) {
        const Type *type = types.at[i];
        REQUIRE(in, type->kind != TYPE_TUPLE, "gives a layout to %s %d, which is a tuple", what, i);
        if (type->unranked || type_set_holds(A_BUFFER | A_FUTURE, type))
            continue;
        TRY(expect_shape(in, "a layout", layouts->items[i]->type->shape, DIMS(type->shape.count)));
        TRY(expect_axes(in, "a layout", attribute_integers(in->arena, layouts->items[i]), type->shape.count));
    }
    return STATUS_OK;
}

/* Several results count as one tuple. */
static const Type *whole_result(const Inference *in)
{
    return in->results.count == 1 ? in->results.at[0] : type_tuple(in->cx, in->results);
}

static Status check_both_layouts(Inference *in)
{
    const Attribute *operands = op_attribute(in->op, "operand_layouts"),
                    *results = op_attribute(in->op, "result_layouts");
    REQUIRE(in, !operands == !results, "has layouts for only its %s; expected both or neither",
            operands ? "operands" : "results");
    if (!operands)
        return STATUS_OK;
    TRY(check_layouts(in, "operand", operand_types(in), operands));
    const Type *whole = whole_result(in);
    return check_layouts(in, "result", whole->kind == TYPE_TUPLE ? whole->members : in->results, results);
}

/* A part of nested tuples. */
typedef struct Part Part;

struct Part {
    const Type *type;
    Map members; /* those visited, by their slot in the type */
    int aliases;
};

static Status find_part(Inference *in, const char *what, Dims path, Part **part)
{
    for (int i = 0; i < path.count; i++) {
        const Type *type = (*part)->type;
        REQUIRE(in, type->kind == TYPE_TUPLE && path.at[i] >= 0 && path.at[i] < type->members.count,
                "aliases %s %s, which does not exist", what, dims_text(in->arena, path));
        const Type **slot = &type->members.at[path.at[i]];
        Part *member = map_get(&(*part)->members, slot);
        if (!member) {
            member = NEW(in->arena, Part);
            member->type = *slot;
            map_put(in->arena, &(*part)->members, slot, member);
        }
        *part = member;
    }
    (*part)->aliases++;
    REQUIRE(in, (*part)->aliases == 1 || !type_set_holds(A_BUFFER, (*part)->type), "aliases the buffer in %s %s twice",
            what, dims_text(in->arena, path));
    return STATUS_OK;
}

/* `part` is NULL where no alias leads. */
static bool buffers_are_aliased(const Type *type, const Part *part)
{
    for (int i = 0; type->kind == TYPE_TUPLE && i < type->members.count; i++)
        if (!buffers_are_aliased(type->members.at[i], part ? map_get(&part->members, &type->members.at[i]) : NULL))
            return false;
    return !type_set_holds(A_BUFFER, type) || (part && part->aliases);
}

static Status check_aliases(Inference *in, bool makes_buffer)
{
    const Attribute *aliases = op_attribute(in->op, "output_operand_aliases");
    Part operands = {type_tuple(in->cx, operand_types(in))}, results = {whole_result(in)};
    for (int i = 0; aliases && i < aliases->count; i++) {
        const Attribute *alias = aliases->items[i];
        Dims path = dims_join(in->arena, DIMS(attribute_field_integer(alias, "operand_index", 0)),
                              attribute_field_dims(alias, "operand_tuple_indices"));
        Part *operand = &operands, *result = &results;
        TRY(find_part(in, "operand", path, &operand));
        TRY(find_part(in, "result", attribute_field_dims(alias, "output_tuple_indices"), &result));
        REQUIRE(in, types_agree(in->arena, operand->type, result->type), "aliases a %s with a %s; expected one type",
                type_text(in->cx, operand->type), type_text(in->cx, result->type));
    }
    REQUIRE(in, makes_buffer || buffers_are_aliased(results.type, &results),
            "returns a buffer that aliases no operand");
    return STATUS_OK;
}

/* We keep a buffer as its text: "memref<2xf32>", perhaps with a layout before the bracket. */
static bool buffer_holds(const Inference *in, const Type *buffer, const Type *tensor)
{
    if (!type_set_holds(A_BUFFER, buffer) || tensor->kind != TYPE_TENSOR)
        return false;
    const char *held = strchr(buffer->text, '<'), *wanted = strchr(type_text(in->cx, tensor), '<');
    size_t length = strlen(wanted) - 1;
    return strncmp(held, wanted, length) == 0 && (held[length] == '>' || held[length] == ',');
}

static Status check_buffer_targets(Inference *in, bool *makes_buffer)
{
    const char *target = op_string(in->op, "call_target_name");
    bool creates = strcmp(target, "CreateBuffer") == 0, pins = strcmp(target, "Pin") == 0;
    *makes_buffer = creates || pins;
    if (!*makes_buffer && strcmp(target, "Unpin") != 0)
        return STATUS_OK;
    TRY(expect_count(in, "operands", in->op->operands.count, !creates));
    TRY(expect_count(in, "results", in->results.count, 1));
    const Type *buffer = *makes_buffer ? declared_type(in, 0) : operand_type(in, 0);
    REQUIRE(in,
            creates ? type_set_holds(A_BUFFER, buffer)
                    : buffer_holds(in, buffer, pins ? operand_type(in, 0) : declared_type(in, 0)),
            "calls %s with %s as its buffer; expected a memref%s", target, type_text(in->cx, buffer),
            creates ? "" : " of its tensor's shape and elements");
    return STATUS_OK;
}

Status rule_custom_call(Inference *in)
{
    int64_t version = op_integer(in->op, "api_version", API_VERSION_ORIGINAL);
    const Attribute *config = op_attribute(in->op, "backend_config");
    bool is_typed = version == API_VERSION_TYPED_FFI, makes_buffer;
    REQUIRE(in, version <= API_VERSION_TYPED_FFI, "has api_version %" PRId64 "; expected 0 to 4", version);
    REQUIRE(in, !config || (config->kind == ATTRIBUTE_DICTIONARY) == is_typed,
            "has api_version %" PRId64 ", which expects a %s as 'backend_config'", version,
            is_typed ? "dictionary" : "string");
    TRY(check_both_layouts(in));
    TRY(check_buffer_targets(in, &makes_buffer));
    return check_aliases(in, makes_buffer);
}
