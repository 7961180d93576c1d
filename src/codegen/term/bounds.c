/* What is known of an element's value, so that a conversion need not saturate what has been clamped already. */
#include <math.h>
#include <string.h>

#include "codegen/term/term.h"
#include "ir/element.h"

enum { MOST_VISITS = 48, MOST_SCANNED = 1 << 14 };

/* Both are NaN if the element may be. */
typedef struct {
    double low, high;
} Bounds;

static const Bounds UNKNOWN = {NAN, NAN};

static Bounds widened(Bounds bounds, double x)
{
    return isnan(x) || isnan(bounds.low) ? UNKNOWN : (Bounds){fmin(bounds.low, x), fmax(bounds.high, x)};
}

static Bounds integer_bounds(const Type *type)
{
    return type_is_unsigned(type) ? (Bounds){0, ldexp(1, type->bits) - 1}
                                  : (Bounds){-ldexp(1, type->bits - 1), ldexp(1, type->bits - 1) - 1};
}

static Bounds clamped_integer_bounds(const Term *term)
{
    if (term->operation != OP_CLAMP || term->operands[0]->kind != TERM_CONSTANT ||
        term->operands[2]->kind != TERM_CONSTANT || type_is_unsigned(term->type))
        return integer_bounds(term->type);
    double high = (double)integer_wrap(term->type, term->operands[2]->number);
    return (Bounds){fmin((double)integer_wrap(term->type, term->operands[0]->number), high), high};
}

static Bounds load_bounds(const Term *load)
{
    const Tensor *tensor = load->tensor;
    if (!tensor_is_known(tensor) || tensor->count > MOST_SCANNED || load_guard(load) || load->type != tensor->element)
        return UNKNOWN;
    Bounds bounds = {INFINITY, -INFINITY};
    for (int64_t i = 0; i < tensor->count; i++) {
        float single;
        if (load->type->float_kind == FLOAT_F32)
            memcpy(&single, (const char *)tensor->data + i * (int64_t)sizeof single, sizeof single);
        double x = load->type->float_kind == FLOAT_F32 ? single : element_float(load->type, tensor->data, i);
        if (isnan(x))
            return UNKNOWN;
        bounds = (Bounds){x < bounds.low ? x : bounds.low, x > bounds.high ? x : bounds.high};
    }
    return bounds;
}

/* Sums and products only have to stay finite, so that they cannot be NaN and a clamp can bound them. */
static Bounds roughly(double magnitude)
{
    return 2 * magnitude < 0x1p100 ? (Bounds){-2 * magnitude, 2 * magnitude} : UNKNOWN;
}

static double magnitude_of(Bounds bounds)
{
    return fmax(-bounds.low, bounds.high);
}

static bool is_whole(Bounds bounds)
{
    return bounds.low == floor(bounds.low) && bounds.high == floor(bounds.high) && magnitude_of(bounds) < 0x1p23;
}

static Bounds bounds_of(const Term *term, int *visits)
{
    if (!type_is_float(term->type))
        return clamped_integer_bounds(term);
    if (term->kind == TERM_CONSTANT)
        return widened((Bounds){INFINITY, -INFINITY}, float_decode(term->type->float_kind, (uint64_t)term->number));
    if (term->kind != TERM_APPLY || ++*visits > MOST_VISITS || term->type->bits < 32)
        return term->kind == TERM_LOAD ? load_bounds(term) : UNKNOWN;

    Bounds of[3] = {0};
    for (int i = 0; i < term->count; i++) {
        of[i] = bounds_of(term->operands[i], visits);
        if (isnan(of[i].low))
            return UNKNOWN;
    }
    Bounds x = of[0], y = of[1], z = of[2];
    switch (term->operation) {
    case OP_ADD:
        /* Small whole numbers add without rounding, and rounding keeps order. */
        return is_whole(x) && is_whole(y) ? (Bounds){x.low + y.low, x.high + y.high}
                                          : roughly(magnitude_of(x) + magnitude_of(y));
    case OP_CLAMP: return (Bounds){fmin(fmax(x.low, y.low), z.low), fmin(fmax(x.high, y.high), z.high)};
    case OP_CONVERT: return is_whole(x) ? x : roughly(magnitude_of(x));
    case OP_MAXIMUM: return (Bounds){fmax(x.low, y.low), fmax(x.high, y.high)};
    case OP_MINIMUM: return (Bounds){fmin(x.low, y.low), fmin(x.high, y.high)};
    case OP_MULTIPLY:
    case APPLY_MULTIPLY_ADD: return roughly(magnitude_of(x) * magnitude_of(y) + magnitude_of(z));
    case OP_ROUND_NEAREST_AFZ:
    case OP_ROUND_NEAREST_EVEN: return (Bounds){floor(x.low), ceil(x.high)};
    case OP_SUBTRACT: return roughly(magnitude_of(x) + magnitude_of(y));
    default: return UNKNOWN;
    }
}

bool term_fits(const Term *term, const Type *type)
{
    if (!type_is_integer(type) || type_is_bool(term->type))
        return false;
    Bounds has = bounds_of(term, &(int){0}), room = integer_bounds(type);
    if (has.low >= fmax(room.low, -0x1p30) && has.high <= fmin(room.high, 0x1p30))
        return true;
    return term->operation == OP_CONVERT && term->number == CONVERT_FITS && term_fits(term->operands[0], type);
}
