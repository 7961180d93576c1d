/* Interning terms, making elements, and walking them. */
#include "codegen/term/term.h"

#include <math.h>

#include "ir/element.h"

static bool has_own_range(const Term *term)
{
    return term->kind == TERM_AXIS || term->kind == TERM_CLAMPED || term->kind == TERM_WITHIN;
}

static bool same_term(const void *item, const void *key)
{
    const Term *a = item, *b = key;
    if (a->kind != b->kind || a->operation != b->operation || a->type != b->type || a->tensor != b->tensor ||
        a->number != b->number || a->count != b->count ||
        (has_own_range(a) && (a->low != b->low || a->high != b->high)))
        return false;
    for (int i = 0; i < a->count; i++)
        if (a->operands[i] != b->operands[i] || (a->kind == TERM_SUM && a->coefficients[i] != b->coefficients[i]))
            return false;
    return true;
}

Term *term_unique(Terms *terms, const Term *prototype)
{
    uint64_t hash = hash_combine((uint64_t)prototype->operation << 8 | prototype->kind, (uint64_t)prototype->high);
    hash =
        hash_pointer(hash_pointer(hash_combine(hash, (uint64_t)prototype->number), prototype->type), prototype->tensor);
    for (int i = 0; i < prototype->count; i++)
        hash = hash_pointer(hash + (prototype->kind == TERM_SUM ? (uint64_t)prototype->coefficients[i] : 0),
                            prototype->operands[i]);
    Term *term = set_find(&terms->known, hash, same_term, prototype);
    if (term)
        return term;

    term = arena_copy(terms->arena, prototype, sizeof *term);
    term->id = (int)terms->known.count;
    term->operands = arena_copy(terms->arena, term->operands, (size_t)term->count * sizeof(Term *));
    if (term->kind == TERM_SUM)
        term->coefficients = arena_copy(terms->arena, term->coefficients, (size_t)term->count * sizeof(int64_t));
    for (int i = 0; i < term->count; i++) {
        term->axes |= term->operands[i]->axes;
        term->depends_on_data |= term->operands[i]->depends_on_data;
    }
    set_add(terms->arena, &terms->known, hash, term);
    return term;
}

Term *term_constant(Terms *terms, const Type *type, uint64_t bits)
{
    return term_unique(terms, &(Term){TERM_CONSTANT, .type = type, .number = (int64_t)bits});
}

Term *term_number(Terms *terms, const Type *type, double value)
{
    if (type_is_float(type))
        return term_constant(terms, type, float_encode(type->float_kind, value));
    uint64_t bits = 0;
    element_set_integer(type, &bits, 0, (int64_t)value);
    return term_constant(terms, type, bits);
}

Term *term_from_index(Terms *terms, const Type *type, Term *index)
{
    return term_unique(terms, &(Term){TERM_FROM_INDEX, .type = type, .count = 1, .operands = &index});
}

Term *term_load(Terms *terms, const Type *type, Tensor *tensor, Term *address, Term *guard)
{
    int64_t count = tensor_bytes(tensor) / type_element_bytes(type);
    if (count == 0 || guard_fails(guard) || address->high < 0 || address->low >= count)
        return term_constant(terms, type, 0);
    if (tensor_is_known(tensor) && address->count == 0)
        return term_constant(terms, type, element_bits(type, tensor->data, address->number));
    bool needs_guard = guard && (address->low < 0 || address->high >= count);
    return term_unique(terms, &(Term){TERM_LOAD, .type = type, .tensor = tensor, .count = 1 + needs_guard,
                                      .operands = (Term *[]){address, guard}, .depends_on_data = true});
}

Term *term_choose(Terms *terms, Term *guard, Term *then, Term *otherwise)
{
    if (!guard || guard_fails(guard) || then == otherwise)
        return guard ? otherwise : then;
    return term_unique(
        terms, &(Term){TERM_CHOOSE, .type = then->type, .count = 3, .operands = (Term *[]){guard, then, otherwise}});
}

Term *term_apply(Terms *terms, int operation, int64_t detail, const Type *type, Term *x, Term *y, Term *z)
{
    return term_unique(terms, &(Term){TERM_APPLY, operation, type, .number = detail, .count = 1 + !!y + !!z,
                                      .operands = (Term *[]){x, y, z}});
}

/* A float of 1.5 * 2^23 has no fraction, so adding it rounds a small number, whose integer is then in the low bits. */
static Term *rounded_by_adding(Terms *terms, Term *x, const Type *type)
{
    enum { MAGIC = 3 << 22, MAGIC_BITS = 0x4B400000 };
    const Type *f32 = type_f32(terms->cx), *i32 = type_i32(terms->cx);
    bool is_shifted = x->operation == OP_ADD && x->operands[1]->kind == TERM_CONSTANT;
    const Term *rounded = is_shifted ? x->operands[0] : x;
    if (x->type != f32 || type->bits > 16 || rounded->operation != OP_ROUND_NEAREST_EVEN)
        return NULL;
    double shift = is_shifted ? float_decode(FLOAT_F32, (uint64_t)x->operands[1]->number) : 0;
    if (shift != floor(shift) || fabs(shift) > UINT16_MAX)
        return NULL;
    /* The sign of a zero is about to be lost, and a maximum with -0 need not mind it. */
    Term *real = rounded->operands[0];
    if (real->operation == OP_CLAMP && real->operands[0] == term_number(terms, f32, 0))
        real = term_apply(terms, OP_CLAMP, 0, f32, term_number(terms, f32, -0.0), real->operands[1], real->operands[2]);
    /* An odd shift would send ties the other way. */
    double even = fmod(shift, 2) == 0 ? shift : 0;
    Term *sum = term_apply(terms, OP_ADD, 0, f32, real, term_number(terms, f32, MAGIC + even), NULL);
    return term_apply(terms, OP_ADD, 0, i32, term_apply(terms, OP_BITCAST_CONVERT, 0, i32, sum, NULL, NULL),
                      term_number(terms, i32, shift - even - MAGIC_BITS), NULL);
}

Term *term_convert(Terms *terms, Term *x, const Type *type)
{
    if (x->type == type)
        return x;
    bool fits = term_fits(x, type);
    Term *integer = fits ? rounded_by_adding(terms, x, type) : NULL;
    return term_apply(terms, OP_CONVERT, fits ? CONVERT_FITS : 0, type, integer ? integer : x, NULL, NULL);
}

Term *term_accumulator(Terms *terms, const Type *type, int number)
{
    return term_unique(
        terms, &(Term){TERM_ACCUMULATOR, .type = type, .number = number, .axes = ALL_AXES, .depends_on_data = true});
}

void terms_begin_walk(Terms *terms)
{
    terms->stamp++;
}

void term_collect(Terms *terms, Term *term, TermList *list)
{
    if (!term || term->stamp == terms->stamp)
        return;
    term->stamp = terms->stamp;
    for (int i = 0; i < term->count; i++)
        term_collect(terms, term->operands[i], list);
    PUSH(terms->arena, *list, term);
}

TermList term_loads(Terms *terms, Term *term)
{
    TermList list = {0};
    terms_begin_walk(terms);
    term_collect(terms, term, &list);
    int count = 0;
    for (int i = 0; i < list.count; i++)
        if (list.at[i]->kind == TERM_LOAD)
            list.at[count++] = list.at[i];
    list.count = count;
    return list;
}

/* An atom's image is a whole index. */
static Term *rebuild(Terms *terms, Term *term, const Substitution *substitution)
{
    if (term->kind == TERM_SUM) {
        Term *sum = index_constant(terms, term->number);
        for (int i = 0; i < term->count; i++)
            sum = index_add(terms, sum, term->coefficients[i], term_substitute(terms, term->operands[i], substitution));
        return sum;
    }
    Term *operands[3] = {0};
    for (int i = 0; i < term->count; i++)
        operands[i] = term_substitute(terms, term->operands[i], substitution);
    switch (term->kind) {
    case TERM_AXIS:
        return term->axes & substitution->axes ? substitution->indices[term->number] : index_of(terms, term);
    case TERM_QUOTIENT: return index_quotient(terms, operands[0], term->number);
    case TERM_CLAMPED: return index_clamped(terms, operands[0], term->low, term->high);
    case TERM_WITHIN: return guard_within(terms, operands[0], term->low, term->high);
    case TERM_BOTH: return guard_both(terms, operands[0], operands[1]);
    case TERM_FROM_INDEX: return term_from_index(terms, term->type, operands[0]);
    case TERM_LOAD: return term_load(terms, term->type, term->tensor, operands[0], operands[1]);
    case TERM_CHOOSE: return term_choose(terms, operands[0], operands[1], operands[2]);
    case TERM_APPLY:
        return term_apply(terms, term->operation, term->number, term->type, operands[0], operands[1], operands[2]);
    default: return term;
    }
}

Term *term_substitute(Terms *terms, Term *term, const Substitution *substitution)
{
    if (!term || term == substitution->from)
        return term ? substitution->to : NULL;
    if (term->stamp != terms->stamp) {
        term->image = rebuild(terms, term, substitution);
        term->stamp = terms->stamp;
    }
    return term->image;
}

Term *term_at(Terms *terms, Term *term, const Term *axis, Term *index)
{
    Substitution substitution = {.axes = axis->axes};
    substitution.indices[axis->number] = index;
    terms_begin_walk(terms);
    return term_substitute(terms, term, &substitution);
}

/* Of the operations that take more than one. */
static const uint8_t CYCLES[] = {
    [OP_MAXIMUM] = 2, [OP_MINIMUM] = 2, [OP_DIVIDE] = 6, [OP_REMAINDER] = 6, [OP_ATAN2] = 48, [OP_POWER] = 48,
#define FUNCTION(id, name, of_real, of_complex, of_parts, of_vectors, cycles) [OP_##id] = cycles,
#include "dialect/stablehlo/functions.def"
};

int term_cycles(const Term *term)
{
    if (term->kind != TERM_APPLY)
        return term->kind == TERM_QUOTIENT ? 4 : term->kind == TERM_CLAMPED ? 2 : term->kind == TERM_LOAD;
    return term->operation < COUNT_OF(CYCLES) && CYCLES[term->operation] ? CYCLES[term->operation] : 1;
}
