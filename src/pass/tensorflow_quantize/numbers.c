#include "pass/tensorflow_quantize/numbers.h"

#include "format/protobuf/wire.h"

typedef struct {
    size_t offset; /* of an int64_t, or of Dims */
    bool is_list;
    int tags[2]; /* by NumbersMessage */
} NumbersField;

/* Each in the order of XLA's tags, and ended by an empty row. */
static const NumbersField CONVOLUTION_FIELDS[] = {
    {offsetof(ConvolutionDimensions, kernel_input), false, {3, 4}},
    {offsetof(ConvolutionDimensions, kernel_output), false, {4, 5}},
    {offsetof(ConvolutionDimensions, kernel_spatial), true, {6, 6}},
    {offsetof(ConvolutionDimensions, input_batch), false, {7, 1}},
    {offsetof(ConvolutionDimensions, input_feature), false, {8, 2}},
    {offsetof(ConvolutionDimensions, output_batch), false, {9, 7}},
    {offsetof(ConvolutionDimensions, output_feature), false, {10, 8}},
    {offsetof(ConvolutionDimensions, input_spatial), true, {11, 3}},
    {offsetof(ConvolutionDimensions, output_spatial), true, {12, 9}},
    {0},
};
static const NumbersField DOT_FIELDS[] = {
    {offsetof(DotDimensions, lhs_contracting), true, {1}},
    {offsetof(DotDimensions, rhs_contracting), true, {2}},
    {offsetof(DotDimensions, lhs_batching), true, {3}},
    {offsetof(DotDimensions, rhs_batching), true, {4}},
    {0},
};

static bool read_fields(Arena *arena, const NumbersField *fields, NumbersMessage message, Bytes bytes, void *into)
{
    bool damaged = false;
    Wire wire = wire_open(bytes, &damaged);
    for (const NumbersField *field = fields; field->tags[0]; field++) {
        void *member = (char *)into + field->offset;
        if (field->is_list)
            *(Dims *)member = wire_numbers(arena, wire, field->tags[message], WIRE_VARINT);
        else
            *(int64_t *)member = wire_integer(wire, field->tags[message]);
    }
    return !damaged;
}

bool read_convolution_numbers(Arena *arena, NumbersMessage message, Bytes bytes, ConvolutionDimensions *conv)
{
    return read_fields(arena, CONVOLUTION_FIELDS, message, bytes, conv);
}

bool read_dot_numbers(Arena *arena, Bytes bytes, DotDimensions *dot)
{
    return read_fields(arena, DOT_FIELDS, NUMBERS_OF_XLA, bytes, dot);
}

/* An axis is below MAX_RANK, so it takes one byte. */
static const Attribute *write_fields(Context *cx, Arena *arena, const NumbersField *fields, const void *from)
{
    Text text = {.arena = arena};
    for (const NumbersField *field = fields; field->tags[0]; field++) {
        const void *member = (const char *)from + field->offset;
        Dims axes = field->is_list ? *(const Dims *)member : (Dims){(int64_t *)member, *(const int64_t *)member != 0};
        if (axes.count)
            append_varint(&text, (uint64_t)field->tags[0] << 3 | (field->is_list ? WIRE_BYTES : WIRE_VARINT));
        if (axes.count && field->is_list)
            append_varint(&text, (uint64_t)axes.count);
        for (int i = 0; i < axes.count; i++)
            append_varint(&text, (uint64_t)axes.at[i]);
    }
    return attribute_unique(cx, (Attribute){ATTRIBUTE_STRING, .bytes = {text_string(&text), text.size}});
}

const Attribute *convolution_numbers(Context *cx, Arena *arena, const ConvolutionDimensions *conv)
{
    return write_fields(cx, arena, CONVOLUTION_FIELDS, conv);
}

const Attribute *dot_numbers(Context *cx, Arena *arena, const DotDimensions *dot)
{
    return write_fields(cx, arena, DOT_FIELDS, dot);
}

const Attribute *xla_product_attributes(Context *cx, const Attribute *numbers)
{
    return attribute_dictionary(cx,
                                FIELDS({"dimension_numbers", numbers}, {"precision_config", attribute_string(cx, "")}));
}
