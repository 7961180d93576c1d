/* Numbers and the elements of dense attributes as MLIR writes them, whatever the locale. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ir/element.h"
#include "ir/spelling.h"

enum { SHORT_PRECISION = 6, MOST_PADDING = 3, EXACT_DIGITS = 40, MOST_DECIMAL_ELEMENTS = 100 };

/* d.ddd times ten to the power. */
typedef struct {
    char digits[EXACT_DIGITS + 1];
    int count, power;
} Decimal;

static Decimal leading_digits(double magnitude)
{
    char printed[2 * EXACT_DIGITS];
    (void)snprintf(printed, sizeof printed, "%.*e", EXACT_DIGITS - 1, magnitude);
    Decimal decimal = {0};
    const char *at = printed;
    for (; *at != 'e'; at++)
        if (*at >= '0' && *at <= '9')
            decimal.digits[decimal.count++] = *at;
    decimal.power = (int)strtol(at + 1, NULL, 10);
    return decimal;
}

/* MLIR does not round correctly: it writes the number as an integer over a power of ten, cuts off the digits that an
 * estimate from the integer's width calls spare, and rounds the rest. So 1e-5 in f32 reads 9.99999974E-6. */
static int digits_before_rounding(double magnitude, int power, int precision)
{
    int exponent;
    uint64_t significand = (uint64_t)ldexp(frexp(magnitude, &exponent), 53);
    int places = (int)max64(0, 53 - exponent - __builtin_ctzll(significand));
    int width = places ? (int)floor(log2(magnitude) + places * log2(10)) + 1 : exponent;
    int spare_bits = (int)max64(0, width - (precision * 196 + 58) / 59);
    return power + places + 1 - spare_bits * 59 / 196;
}

static Decimal shorten(Decimal decimal, double magnitude, int precision)
{
    if (magnitude == 0)
        return (Decimal){"0", 1, 0};
    int kept = (int)clamp64(digits_before_rounding(magnitude, decimal.power, precision), 1, decimal.count);
    decimal.count = (int)min64(kept, precision);
    if (kept > precision && decimal.digits[precision] >= '5') {
        while (decimal.count && decimal.digits[decimal.count - 1] == '9')
            decimal.count--;
        if (!decimal.count)
            return (Decimal){"1", 1, decimal.power + 1};
        decimal.digits[decimal.count - 1]++;
    }
    while (decimal.count > 1 && decimal.digits[decimal.count - 1] == '0')
        decimal.count--;
    decimal.digits[decimal.count] = '\0';
    return decimal;
}

static double decimal_value(const Decimal *decimal)
{
    char printed[2 * EXACT_DIGITS];
    (void)snprintf(printed, sizeof printed, "%se%d", decimal->digits, decimal->power - decimal->count + 1);
    return strtod(printed, NULL);
}

/* False for a whole number that would be written without a point, and so read as an integer. */
static bool long_form_write(Text *text, const char *sign, const Decimal *decimal, int precision)
{
    const char *digits = decimal->digits;
    int power = decimal->power, zeros_after = power - decimal->count + 1;
    if (zeros_after > MOST_PADDING || power >= precision || -power > MOST_PADDING)
        text_format(text, "%s%c.%sE%+d", sign, digits[0], digits[1] ? digits + 1 : "0", power);
    else if (zeros_after >= 0)
        return false;
    else if (power >= 0)
        text_format(text, "%s%.*s.%s", sign, power + 1, digits, digits + power + 1);
    else
        text_format(text, "%s0.%.*s%s", sign, -power - 1, "000", digits);
    return true;
}

static bool decimal_write(Text *text, FloatKind kind, uint64_t bits)
{
    double value = float_decode(kind, bits), magnitude = fabs(value);
    if (!isfinite(value))
        return false;
    const char *sign = signbit(value) ? "-" : "";
    Decimal exact = leading_digits(magnitude), decimal = shorten(exact, magnitude, SHORT_PRECISION);
    if (float_encode(kind, copysign(decimal_value(&decimal), value)) == bits) {
        text_format(text, "%s%c.%s%.*se%+03d", sign, decimal.digits[0], decimal.digits + 1,
                    SHORT_PRECISION + 1 - decimal.count, "000000", decimal.power);
        return true;
    }
    int precision = 2 + (float_format(kind)->mantissa_bits + 1) * 59 / 196;
    decimal = shorten(exact, magnitude, precision);
    return long_form_write(text, sign, &decimal, precision);
}

bool number_write(Text *text, const Type *type, uint64_t bits)
{
    if (type->kind == TYPE_FLOAT) {
        if (decimal_write(text, type->float_kind, bits))
            return true;
        text_format(text, "0x%" PRIX64, bits);
        return false;
    }
    int64_t value = integer_wrap(type, (int64_t)bits);
    if (type_is_bool(type) && type->signedness == SIGNLESS)
        text_append(text, value ? "true" : "false");
    else if (type_is_unsigned(type) && type->signedness != SIGNED)
        text_format(text, "%" PRIu64, (uint64_t)value);
    else
        text_format(text, "%" PRId64, type->bits == 1 ? -value : value);
    return true;
}

void dense_hex_write(Text *text, const Attribute *dense)
{
    const Type *element = dense->type->element;
    const Type *part = element->kind == TYPE_COMPLEX ? element->element : element;
    size_t step = (size_t)type_element_bytes(part), stored = (size_t)(part->bits + 7) / 8;
    unsigned last_mask = 0xFFU >> (8 * stored - (size_t)part->bits);
    char *out = text_extend(text, dense->bytes.size / step * stored * 2);
    for (size_t start = 0; start < dense->bytes.size; start += step)
        for (size_t i = 0; i < stored; i++) {
            unsigned byte = (unsigned char)dense->bytes.at[start + i] & (i + 1 == stored ? last_mask : 0xFFU);
            *out++ = "0123456789ABCDEF"[byte >> 4];
            *out++ = "0123456789ABCDEF"[byte & 15];
        }
}

static void element_write(Text *text, const Attribute *dense, int64_t position)
{
    const Type *element = dense->type->element;
    if (dense->count) {
        string_write(text, dense->items[position]->bytes);
    } else if (element->kind == TYPE_COMPLEX) {
        for (int part = 0; part < 2; part++) {
            text_append(text, part ? "," : "(");
            number_write(text, element->element, element_bits(element->element, dense->bytes.at, 2 * position + part));
        }
        text_append(text, ")");
    } else {
        number_write(text, element, element_bits(element, dense->bytes.at, position));
    }
}

static void nested_write(Text *text, const Attribute *dense, int axis, int64_t *position)
{
    if (axis == dense->type->shape.count) {
        element_write(text, dense, (*position)++);
        return;
    }
    for (int64_t i = 0; i < dense->type->shape.at[axis]; i++) {
        text_append(text, i ? ", " : "[");
        nested_write(text, dense, axis + 1, position);
    }
    text_append(text, "]");
}

void dense_elements_write(Text *text, const Attribute *dense)
{
    int64_t count = type_element_count(dense->type), position = 0;
    if (dense->splat) {
        element_write(text, dense, 0);
    } else if (count > MOST_DECIMAL_ELEMENTS && !dense->count) {
        text_append(text, "\"0x");
        dense_hex_write(text, dense);
        text_append(text, "\"");
    } else if (count) {
        nested_write(text, dense, 0, &position);
    }
}
