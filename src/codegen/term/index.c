/* The algebra of indices and guards. A remainder is written x - d * (x / d), so that taking an index apart for a
 * reshape and putting it together for an address cancel without any rule. */
#include "codegen/term/term.h"
#include "ir/element.h"

enum { FEW_PARTS = 12 };

/* Sums wrap round, as addresses do, and their ranges saturate. But then neither can be trusted. */
static int64_t multiply_add(Terms *terms, int64_t x, int64_t factor, int64_t y)
{
    __int128_t exact = x + (__int128_t)factor * y;
    terms->has_overflowed |= exact != (int64_t)exact;
    return (int64_t)exact;
}

static int64_t saturate(Terms *terms, __int128_t x)
{
    terms->has_overflowed |= x != (int64_t)x;
    return x > INT64_MAX ? INT64_MAX : x < -INT64_MAX ? -INT64_MAX : (int64_t)x;
}

typedef struct {
    Term prototype;
    Term *atoms[FEW_PARTS];
    int64_t coefficients[FEW_PARTS];
} Sum;

static void sum_begin(Terms *terms, Sum *sum, int64_t constant, int most_parts)
{
    bool few = most_parts <= FEW_PARTS;
    sum->prototype = (Term){TERM_SUM,
                            .number = constant,
                            .low = constant,
                            .high = constant,
                            .operands = few ? sum->atoms : NEW_ARRAY(terms->arena, Term *, most_parts),
                            .coefficients = few ? sum->coefficients : NEW_ARRAY(terms->arena, int64_t, most_parts)};
}

/* Atoms come in the order of their ids. */
static void sum_append(Terms *terms, Sum *sum, int64_t coefficient, Term *atom)
{
    Term *term = &sum->prototype;
    if (coefficient == 0)
        return;
    term->operands[term->count] = atom;
    term->coefficients[term->count++] = coefficient;
    term->low = saturate(terms, term->low + (__int128_t)coefficient * (coefficient > 0 ? atom->low : atom->high));
    term->high = saturate(terms, term->high + (__int128_t)coefficient * (coefficient > 0 ? atom->high : atom->low));
}

Term *term_axis(Terms *terms, int number, int64_t extent)
{
    return term_unique(terms, &(Term){TERM_AXIS, .number = number, .high = extent - 1, .axes = (AxisSet)1 << number});
}

Term *index_constant(Terms *terms, int64_t value)
{
    return term_unique(terms, &(Term){TERM_SUM, .number = value, .low = value, .high = value});
}

Term *index_of(Terms *terms, Term *atom)
{
    if (atom->low == atom->high)
        return index_constant(terms, atom->low);
    Sum sum;
    sum_begin(terms, &sum, 0, 1);
    sum_append(terms, &sum, 1, atom);
    return term_unique(terms, &sum.prototype);
}

Term *index_add(Terms *terms, Term *x, int64_t factor, Term *y)
{
    if (factor == 0 || (y->count == 0 && y->number == 0))
        return x;
    Sum sum;
    sum_begin(terms, &sum, multiply_add(terms, x->number, factor, y->number), x->count + y->count);
    for (int i = 0, j = 0; i < x->count || j < y->count;) {
        bool from_x = j == y->count || (i < x->count && x->operands[i]->id <= y->operands[j]->id);
        bool from_y = i == x->count || (j < y->count && y->operands[j]->id <= x->operands[i]->id);
        sum_append(terms, &sum,
                   multiply_add(terms, from_x ? x->coefficients[i] : 0, factor, from_y ? y->coefficients[j] : 0),
                   from_x ? x->operands[i] : y->operands[j]);
        i += from_x;
        j += from_y;
    }
    return term_unique(terms, &sum.prototype);
}

Term *index_affine(Terms *terms, int64_t factor, Term *x, int64_t offset)
{
    return factor == 1 && offset == 0 ? x : index_add(terms, index_constant(terms, offset), factor, x);
}

/* x = divisor * whole + rest, where the coefficients and constant of `rest` lie in [0, divisor). */
static void separate(Terms *terms, const Term *x, int64_t divisor, Term **whole, Term **rest)
{
    Sum wholes, rests;
    int64_t quotient = divide_down(x->number, divisor);
    sum_begin(terms, &wholes, quotient, x->count);
    sum_begin(terms, &rests, multiply_add(terms, x->number, -divisor, quotient), x->count);
    for (int i = 0; i < x->count; i++) {
        quotient = divide_down(x->coefficients[i], divisor);
        sum_append(terms, &wholes, quotient, x->operands[i]);
        sum_append(terms, &rests, multiply_add(terms, x->coefficients[i], -divisor, quotient), x->operands[i]);
    }
    *whole = term_unique(terms, &wholes.prototype);
    *rest = term_unique(terms, &rests.prototype);
}

/* Of an index whose coefficients are all below the divisor. */
static Term *proper_quotient(Terms *terms, Term *x, int64_t divisor)
{
    assert(x->low >= 0);
    if (x->high < divisor)
        return index_constant(terms, 0);
    /* (8 i + j) / 64 is i / 8 where j stays below 8. */
    for (int i = 0; i < x->count; i++) {
        int64_t factor = x->coefficients[i];
        if (factor == 1 || divisor % factor != 0)
            continue;
        Term *whole, *rest;
        separate(terms, x, factor, &whole, &rest);
        if (rest->high < factor)
            return index_quotient(terms, whole, divisor / factor);
    }
    return index_of(terms, term_unique(terms, &(Term){TERM_QUOTIENT, .number = divisor, .low = x->low / divisor,
                                                      .high = x->high / divisor, .count = 1, .operands = &x}));
}

Term *index_quotient(Terms *terms, Term *x, int64_t divisor)
{
    if (divisor == 1)
        return x;
    if (divide_down(x->low, divisor) == divide_down(x->high, divisor))
        return index_constant(terms, divide_down(x->low, divisor));
    Term *whole, *rest;
    separate(terms, x, divisor, &whole, &rest);
    return index_add(terms, whole, 1, proper_quotient(terms, rest, divisor));
}

Term *index_remainder(Terms *terms, Term *x, int64_t divisor)
{
    return index_add(terms, x, -divisor, index_quotient(terms, x, divisor));
}

Term *index_clamped(Terms *terms, Term *element, int64_t low, int64_t high)
{
    if (element->kind == TERM_CONSTANT) {
        int64_t value = integer_wrap(element->type, element->number);
        return index_constant(terms, value < 0 && type_is_unsigned(element->type) ? high : clamp64(value, low, high));
    }
    return index_of(terms, term_unique(terms, &(Term){TERM_CLAMPED, .low = low, .high = high, .count = 1,
                                                      .operands = &element, .depends_on_data = true}));
}

int64_t index_coefficient(const Term *index, const Term *atom)
{
    for (int i = 0; i < index->count; i++)
        if (index->operands[i] == atom)
            return index->coefficients[i];
    return 0;
}

bool index_is_irregular(const Term *index, const Term *axis)
{
    for (int i = 0; i < index->count; i++)
        if (index->operands[i] != axis && term_uses(index->operands[i], axis))
            return true;
    return false;
}

Term *guard_within(Terms *terms, Term *index, int64_t low, int64_t high)
{
    if (index->low >= low && index->high <= high)
        return NULL;
    if (index->high < low || index->low > high || low > high)
        return term_unique(terms, &(Term){TERM_NEVER});
    return term_unique(terms, &(Term){TERM_WITHIN, .low = low, .high = high, .count = 1, .operands = &index});
}

Term *guard_both(Terms *terms, Term *first, Term *second)
{
    if (!first || first == second || guard_fails(second))
        return second;
    if (!second || guard_fails(first))
        return first;
    return term_unique(terms, &(Term){TERM_BOTH, .count = 2, .operands = (Term *[]){first, second}});
}
