#include "api/arrays/describe.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/arrays/arrays.h"
#include "ir/element.h"
#include "ir/spelling.h"

enum { MOST_SHOWN_WHOLE = 64, SHOWN_OF_MORE = 6 };

static void describe_float(Text *text, const Type *type, double value)
{
    char digits[32] = "nan";
    FloatKind kind = type_element(type)->float_kind;
    for (int precision = FLT_DIG; precision <= DBL_DECIMAL_DIG && !isnan(value); precision++) {
        (void)snprintf(digits, sizeof digits, "%.*g", precision, value);
        if (float_encode(kind, strtod(digits, NULL)) == float_encode(kind, value))
            break;
    }
    text_append(text, digits);
}

void describe_element(Text *text, const Type *tensor, const void *data, int64_t position)
{
    if (type_is_complex(tensor)) {
        const Type *part = tensor->element->element;
        for (int i = 0; i < 2; i++) {
            text_append(text, i ? ", " : "(");
            describe_float(text, part, element_float(part, data, 2 * position + i));
        }
        text_append(text, ")");
    } else if (type_is_float(tensor)) {
        describe_float(text, tensor, element_float(tensor, data, position));
    } else if (type_is_bool(tensor)) {
        text_append(text, element_integer(tensor, data, position) ? "true" : "false");
    } else {
        text_format(text, type_is_unsigned(tensor) ? "%" PRIu64 : "%" PRId64, element_integer(tensor, data, position));
    }
}

void describe_position(Text *text, const Type *tensor, int64_t position)
{
    Dims index = dims_new(text->arena, tensor->shape.count);
    for (int axis = index.count - 1; axis >= 0; axis--) {
        index.at[axis] = position % tensor->shape.at[axis];
        position /= tensor->shape.at[axis];
    }
    text_append(text, dims_text(text->arena, index));
}

static void write_nested(Text *text, const NamedArray *array, int axis, int64_t *position)
{
    if (axis == array->type->shape.count) {
        describe_element(text, array->type, array->data, (*position)++);
        return;
    }
    for (int64_t i = 0; i < array->type->shape.at[axis]; i++) {
        text_append(text, i ? ", " : "[");
        write_nested(text, array, axis + 1, position);
    }
    text_append(text, "]");
}

static double as_double(const NamedArray *array, int64_t position)
{
    if (type_is_float(array->type))
        return element_float(array->type, array->data, position);
    int64_t value = element_integer(array->type, array->data, position);
    return type_is_unsigned(array->type) ? (double)(uint64_t)value : (double)value;
}

static void write_statistics(Text *text, const NamedArray *array, int64_t count)
{
    double least = NAN, most = NAN, sum = 0;
    int64_t nans = 0;
    for (int64_t i = 0; i < count; i++) {
        double value = as_double(array, i);
        least = fmin(least, value);
        most = fmax(most, value);
        sum += isnan(value) ? 0 : value;
        nans += isnan(value) != 0;
    }
    if (nans < count)
        text_format(text, ", min %g, mean %g, max %g", least, sum / (double)(count - nans), most);
    if (nans)
        text_format(text, ", %" PRId64 " NaN", nans);
}

static void write_values(Text *text, const NamedArray *array)
{
    int64_t count = type_element_count(array->type);
    if (count == 0) {
        text_append(text, "[]");
    } else if (count <= MOST_SHOWN_WHOLE) {
        write_nested(text, array, 0, &(int64_t){0});
    } else {
        for (int i = 0; i < SHOWN_OF_MORE; i++) {
            text_append(text, i ? ", " : "[");
            describe_element(text, array->type, array->data, i);
        }
        text_append(text, ", ...]");
        if (!type_is_complex(array->type))
            write_statistics(text, array, count);
    }
}

typedef struct {
    NamedArrays arrays;
    tensel_sink sink;
} DescribeRequest;

static Status describe(Context *cx, Arena *scratch, void *argument)
{
    const DescribeRequest *request = argument;
    Text text = {.arena = scratch};
    for (int i = 0; i < request->arrays.count; i++) {
        const NamedArray *array = &request->arrays.at[i];
        if (array->name)
            text_format(&text, "%s: ", array->name);
        text_format(&text, "%s = ", type_text(cx, array->type));
        write_values(&text, array);
        text_append(&text, "\n");
    }
    sink_write(request->sink, &text);
    return STATUS_OK;
}

tensel_error *tensel_arrays_describe(tensel_arrays *arrays, tensel_sink output)
{
    return owner_call(&arrays->owner, describe, &(DescribeRequest){arrays->arrays, output});
}
