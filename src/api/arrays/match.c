/* Matching arrays to the inputs of a model. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "api/arrays/arrays.h"
#include "ir/element.h"
#include "ir/spelling.h"

typedef struct {
    tensel_arrays *arrays;
    tensel_tensors wanted;
} MatchRequest;

/* What "arg3" or "arr_3" stands for; -1 for any other name. */
static long position_named(const char *name)
{
    const char *digits = strncmp(name, "arg", 3) == 0 ? name + 3 : strncmp(name, "arr_", 4) == 0 ? name + 4 : "";
    char *end;
    long position = strtol(digits, &end, 10);
    return isdigit((unsigned char)*digits) && !*end ? position : -1;
}

/* Fills `slots`, one for each input, leaving zero where no array is given. */
static Status assign(Context *cx, Arena *scratch, NamedArrays given, tensel_tensors wanted, NamedArray *slots)
{
    Map by_name = {0};
    for (int i = 0; i < wanted.count; i++)
        map_put(scratch, &by_name, intern(cx, wanted.at[i].name), &slots[i]);
    for (int i = 0; i < given.count; i++) {
        const char *name = given.at[i].name;
        if (!name)
            continue;
        NamedArray *slot = map_get(&by_name, name);
        long position = slot ? slot - slots : position_named(name);
        if (position < 0 || position >= wanted.count)
            return error_at(cx, NULL, "the model has no input named '%s'", name);
        if (slots[position].type)
            return error_at(cx, NULL, "the input '%s' is given twice", wanted.at[position].name);
        slots[position] = given.at[i];
    }
    for (int i = 0, next = 0; i < given.count; i++) {
        if (given.at[i].name)
            continue;
        while (next < wanted.count && slots[next].type)
            next++;
        if (next == wanted.count)
            return error_at(cx, NULL, "%d arrays are given for %d input%s", given.count, wanted.count,
                            next == 1 ? "" : "s");
        slots[next] = given.at[i];
    }
    return STATUS_OK;
}

/* Bytes that NumPy saved without their type. Narrow integers come there with their upper bits clear. */
static bool adopt_bits(NamedArray *array, const Type *element)
{
    bool numpy_lacks =
        type_is_float(element) ? element->float_kind != FLOAT_F16 : type_is_integer(element) && element->bits < 8;
    if (!numpy_lacks || type_element_bytes(element) != type_element_bytes(array->type))
        return false;
    for (int64_t i = 0, count = type_element_count(array->type); element->bits < 8 && i < count; i++) {
        uint64_t low = element_bits(element, array->data, i) & ((1U << element->bits) - 1);
        element_set_bits(element, array->data, i,
                         type_is_integer(element) ? (uint64_t)integer_wrap(element, (int64_t)low) : low);
    }
    return true;
}

static bool same_kind(const Type *a, const Type *b)
{
    return a->kind == b->kind && !type_is_bool(a) && !type_is_bool(b);
}

static Status fit(Context *cx, NamedArray *array, const tensel_tensor *wanted)
{
    const Type *element = element_from_public(cx, wanted->type.element), *found = array->type->element;
    tensel_type given;
    type_to_public(cx, array->type, &given);
    bool usable = shape_fits(given, wanted->type) &&
                  (array->untyped ? adopt_bits(array, element) : found == element || same_kind(found, element));
    if (!usable)
        return error_at(cx, NULL, "the input '%s' is a %s%s; expected %s", wanted->name, type_text(cx, array->type),
                        array->untyped ? " of raw bits" : "", public_type_text(cx, wanted->type));
    if (found != element && !array->untyped) {
        array->data = named_array_convert(cx->arena, array, element);
        if (!array->data)
            return error_at(cx, NULL, "the input '%s' has values of %s that do not fit %s", wanted->name,
                            type_text(cx, found), type_text(cx, element));
        diagnose(cx, SEVERITY_WARNING, NULL, "the input '%s' is converted from %s to %s", wanted->name,
                 type_text(cx, found), type_text(cx, element));
    }
    *array = (NamedArray){intern(cx, wanted->name), type_with_element(cx, array->type, element), array->data};
    return STATUS_OK;
}

static Status fill_slots(Context *cx, Arena *scratch, const MatchRequest *request, NamedArray *slots)
{
    TRY(assign(cx, scratch, request->arrays->arrays, request->wanted, slots));
    for (int i = 0; i < request->wanted.count; i++) {
        const tensel_tensor *wanted = &request->wanted.at[i];
        /* Nobody should have to supply a token. */
        if (!slots[i].type && tensel_type_bytes(wanted->type) == 0)
            slots[i] =
                (NamedArray){.type = type_from_public(cx, wanted->type), .data = arena_allocate_blob(cx->arena, 0)};
        if (!slots[i].type)
            return error_at(cx, NULL, "the input '%s' is missing", wanted->name);
        TRY(fit(cx, &slots[i], wanted));
    }
    return STATUS_OK;
}

static Status match(Context *cx, Arena *scratch, void *argument)
{
    const MatchRequest *request = argument;
    NamedArray *slots = NEW_ARRAY(scratch, NamedArray, request->wanted.count);
    if (fill_slots(cx, scratch, request, slots) != STATUS_OK)
        return note_wanted_inputs(cx, request->wanted);
    arrays_extend(request->arrays, slots, request->wanted.count, true);
    return STATUS_OK;
}

tensel_error *arrays_match(tensel_arrays *arrays, tensel_tensors wanted)
{
    return owner_call(&arrays->owner, match, &(MatchRequest){arrays, wanted});
}

tensel_error *tensel_arrays_match(tensel_arrays *arrays, const tensel_model *model)
{
    return arrays_match(arrays, tensel_model_inputs(model));
}
