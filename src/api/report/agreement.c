#include "api/report/agreement.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "api/arrays/describe.h"
#include "ir/element.h"

enum { MOST_SAMPLES = 1024 };

static Status lower_precision(void *user, Op *op)
{
    int *precision = user;
    for (int i = 0; i < op->results.count; i++) {
        const Type *element = type_element(op->results.at[i]->type);
        element = element->kind == TYPE_COMPLEX ? element->element : element;
        if (element->kind == TYPE_FLOAT && element->bits >= 16)
            *precision = (int)min64(*precision, float_format(element->float_kind)->mantissa_bits);
    }
    return STATUS_OK;
}

int working_precision(Op *module)
{
    int precision = DBL_MANT_DIG;
    op_walk(module, lower_precision, &precision);
    return precision;
}

static int ascending(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

/* A median, so that a few huge values such as masks do not hide the rest. */
static double typical_size(const Type *part, const void *data, int64_t count)
{
    double sizes[MOST_SAMPLES];
    size_t found = 0;
    for (int64_t i = 0; i < count && found < MOST_SAMPLES; i += (count / MOST_SAMPLES) | 1) {
        double size = fabs(element_float(part, data, i));
        if (isfinite(size) && size > 0)
            sizes[found++] = size;
    }
    qsort(sizes, found, sizeof *sizes, ascending);
    return found ? sizes[(found - 1) / 2] : 0;
}

static bool floats_agree(double got, double want, double tolerance, double typical)
{
    if (!isfinite(got) || !isfinite(want))
        return got == want || (isnan(got) && isnan(want));
    return fabs(got - want) <= tolerance * (fabs(want) + typical);
}

static bool integers_agree(const Type *type, int64_t got, int64_t want)
{
    return type_is_quantized(type) ? llabs(got - want) <= 1 : got == want;
}

const char *find_disagreement(Arena *arena, const Type *tensor, int precision, const void *native,
                              const void *reference)
{
    int parts = type_is_complex(tensor) ? 2 : 1;
    const Type *part = parts == 2 ? tensor->element->element : tensor->element;
    int64_t count = type_element_count(tensor), first = -1, latest = -1, differing = 0;
    bool floats = type_is_float(part);
    double typical = floats ? typical_size(part, reference, parts * count) : 0;
    double tolerance =
        floats ? exp2(-0.5 * (double)min64(precision, float_format(part->float_kind)->mantissa_bits)) : 0;
    for (int64_t i = 0; i < parts * count; i++) {
        if (floats ? floats_agree(element_float(part, native, i), element_float(part, reference, i), tolerance, typical)
                   : integers_agree(part, element_integer(part, native, i), element_integer(part, reference, i)))
            continue;
        differing += i / parts != latest;
        latest = i / parts;
        first = first < 0 ? latest : first;
    }
    if (first < 0)
        return NULL;
    Text text = {.arena = arena};
    text_format(&text, "in %" PRId64 " of %" PRId64 " elements; at ", differing, count);
    describe_position(&text, tensor, first);
    text_append(&text, " machine code gives ");
    describe_element(&text, tensor, native, first);
    text_append(&text, " and the evaluator ");
    describe_element(&text, tensor, reference, first);
    return text.at;
}
