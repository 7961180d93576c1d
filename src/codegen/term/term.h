/* Terms: what a kernel computes for one element, as a function of the kernel's axes. They are interned and simplified
 * as they are made, so views vanish into addresses, and equal terms are the same pointer. */
#pragma once

#include "codegen/term/tensor.h"
#include "dialect/ops.h"

enum { MAX_AXES = 64 };
typedef uint64_t AxisSet;
#define ALL_AXES (~(AxisSet)0)

typedef enum {
    /* An index is always a sum, and only sums have the next three as operands. */
    TERM_SUM,      /* number + the sum of coefficients[i] * operands[i] */
    TERM_AXIS,     /* axis `number`, from `low` = 0 to `high` */
    TERM_QUOTIENT, /* an index that is never negative, divided by `number` */
    TERM_CLAMPED,  /* an integer element, held between `low` and `high` */

    /* Guards. NULL is the one that always holds. */
    TERM_NEVER,
    TERM_WITHIN, /* an index lies between `low` and `high` */
    TERM_BOTH,

    /* Elements */
    TERM_CONSTANT,    /* `number` is its bits */
    TERM_FROM_INDEX,  /* an index, converted */
    TERM_LOAD,        /* at an address in elements; touches nothing and gives some value unless its guard holds */
    TERM_CHOOSE,      /* guard, then, else */
    TERM_APPLY,       /* `operation`, with `number` as its detail */
    TERM_ACCUMULATOR, /* the kernel's, so far; after the fold, its result */
} TermKind;

/* The operations that StableHLO lacks. */
enum {
    APPLY_MULTIPLY_ADD = OP_KIND_COUNT,
    APPLY_MULTIPLY_SUBTRACT,
    APPLY_NEGATED_MULTIPLY_ADD,
    /* These three see an i32 as two i16. */
    APPLY_MULTIPLY_ADD_PAIRS,
    APPLY_ADD_PAIRS,
    APPLY_WIDEN_PAIR, /* from two i8 in a ui16 */
    APPLY_SORT_KEY,   /* unsigned, and ascending where a comparison of this detail holds */
};

/* The detail of a comparison. That of reduce_precision is exponent_bits << 8 | mantissa_bits. */
enum { COMPARE_EQ, COMPARE_NE, COMPARE_LT, COMPARE_LE, COMPARE_GT, COMPARE_GE, COMPARE_TOTAL_ORDER = 8 };

/* The detail of a conversion to an integer that is known to need neither saturation nor wrapping. */
enum { CONVERT_FITS = 1 };

typedef struct Term Term;
struct Term {
    TermKind kind;
    int operation;
    const Type *type; /* of an element */
    Tensor *tensor;
    int64_t number;
    int64_t low, high; /* of any index, the least and the most that it can be */
    int count;
    Term **operands;
    int64_t *coefficients;

    int id;
    AxisSet axes; /* those it depends on */
    bool depends_on_data;

    /* What the walk with this stamp made of it. */
    uint64_t stamp;
    union {
        Term *image;
        Ref ref;
    };
};

typedef VECTOR(Term *) TermList;

typedef struct {
    Context *cx;
    Arena *arena;
    Set known;
    uint64_t stamp;
    bool has_overflowed; /* an index has, so the plan must be refused */
} Terms;

/* For the constructors: the term that equals the prototype. */
Term *term_unique(Terms *terms, const Term *prototype);

Term *term_axis(Terms *terms, int number, int64_t extent);
Term *index_of(Terms *terms, Term *atom);
Term *index_constant(Terms *terms, int64_t value);
/* x + factor * y */
Term *index_add(Terms *terms, Term *x, int64_t factor, Term *y);
/* factor * x + offset */
Term *index_affine(Terms *terms, int64_t factor, Term *x, int64_t offset);
/* These two round down. */
Term *index_quotient(Terms *terms, Term *x, int64_t divisor);
Term *index_remainder(Terms *terms, Term *x, int64_t divisor);
Term *index_clamped(Terms *terms, Term *element, int64_t low, int64_t high);
int64_t index_coefficient(const Term *index, const Term *atom);
/* Whether `axis` enters the index other than by its coefficient. */
bool index_is_irregular(const Term *index, const Term *axis);

Term *guard_within(Terms *terms, Term *index, int64_t low, int64_t high);
Term *guard_both(Terms *terms, Term *first, Term *second);

Term *term_constant(Terms *terms, const Type *type, uint64_t bits);
Term *term_number(Terms *terms, const Type *type, double value);
Term *term_from_index(Terms *terms, const Type *type, Term *index);
Term *term_load(Terms *terms, const Type *type, Tensor *tensor, Term *address, Term *guard);
Term *term_choose(Terms *terms, Term *guard, Term *then, Term *otherwise);
/* Operands that the operation does not take are NULL. */
Term *term_apply(Terms *terms, int operation, int64_t detail, const Type *type, Term *x, Term *y, Term *z);
Term *term_convert(Terms *terms, Term *x, const Type *type);
/* Whether every value of the term is sure to lie within an integer type, and within 30 bits. */
bool term_fits(const Term *term, const Type *type);
Term *term_accumulator(Terms *terms, const Type *type, int number);

/* All at once: each listed axis becomes an index, and the term `from`, if any, becomes `to`. */
typedef struct {
    AxisSet axes;
    Term *indices[MAX_AXES];
    Term *from, *to;
} Substitution;

/* Starts a walk. A term's `image` and `ref` belong to the latest one. */
void terms_begin_walk(Terms *terms);
Term *term_substitute(Terms *terms, Term *term, const Substitution *substitution);
/* The term with one axis replaced by an index. This is a walk of its own. */
Term *term_at(Terms *terms, Term *term, const Term *axis, Term *index);
/* Appends the terms that this walk has not seen, operands first. */
void term_collect(Terms *terms, Term *term, TermList *list);

/* The loads in it. This is a walk of its own. */
TermList term_loads(Terms *terms, Term *term);

/* A guess at the cost of one scalar or vector, leaving out that of its operands. */
int term_cycles(const Term *term);

static inline int64_t axis_extent(const Term *axis)
{
    return axis->high + 1;
}

static inline bool term_uses(const Term *term, const Term *axis)
{
    return axis && term && term->axes & axis->axes;
}

static inline bool guard_fails(const Term *guard)
{
    return guard && guard->kind == TERM_NEVER;
}

static inline Term *load_address(const Term *load)
{
    return load->operands[0];
}

static inline Term *load_guard(const Term *load)
{
    return load->count > 1 ? load->operands[1] : NULL;
}
