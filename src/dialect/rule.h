/* An op's rule checks its constraints and works out its result types. This is what rules are written with. */
#pragma once

#include "dialect/extent.h"
#include "dialect/ops.h"
#include "dialect/type_set.h"
#include "ir/spelling.h"

typedef struct {
    Context *cx;
    Arena *arena;
    const Op *op;
    Types results; /* the op's own at first; the rule overwrites those that follow, and the two must agree */
} Inference;

/* Runs once the op fits the rest of its row: operands, results, regions and attributes are as listed there. */
typedef Status Rule(Inference *in);

#define OP(id, name, traits, rule, ...) Rule rule;
#include "dialect/all.def"
#undef OP

/* Fails the enclosing function. The message is formed only then. */
#define REQUIRE(in, condition, ...)                                                                                    \
    do {                                                                                                               \
        if (!(condition)) {                                                                                            \
            op_error((in)->cx, (in)->op, __VA_ARGS__);                                                                 \
            return STATUS_ERROR;                                                                                       \
        }                                                                                                              \
    } while (0)

/* Holds sums and products of sizes and attributes, which may be anything. */
__extension__ typedef __int128 WideSize;

static inline const Type *operand_type(const Inference *in, int index)
{
    return op_operand(in->op, index)->type;
}

static inline const Type *operand_element(const Inference *in, int index)
{
    return operand_type(in, index)->element;
}

static inline Dims operand_extents(const Inference *in, int index)
{
    return type_extents(in->arena, operand_type(in, index));
}

static inline const Type *declared_type(const Inference *in, int index)
{
    return in->op->results.at[index]->type;
}

static inline const Type *declared_element(const Inference *in, int index)
{
    return declared_type(in, index)->element;
}

static inline Dims declared_extents(const Inference *in, int index)
{
    return type_extents(in->arena, declared_type(in, index));
}

static inline Types operand_types(const Inference *in)
{
    return values_types(in->arena, in->op->operands);
}

static inline bool is_per_axis(const Type *type)
{
    return type_is_quantized(type) && type_element(type)->quantization.axis >= 0;
}

/* The elements of an integer operand of a checked size, if it is a constant. */
bool operand_constant(const Inference *in, int index, Dims *elements);
/* Of an A_SHAPE operand: the first result's extents, with the operand's sizes where it is a constant. */
Status operand_shape(Inference *in, int index, Dims *extents);
/* What the operands from `first` to before `end` say together about the shape that they must share. */
Status common_shape(Inference *in, int first, int end, Dims *extents);
/* `extent` with the limit `size`, which must not be negative or overflow. */
Status resize_extent(Inference *in, int64_t *extent, WideSize size);
/* What a region of one block returns. */
Types returned_types(const Inference *in, int region);

Status give(Inference *in, int index, Dims extents, const Type *element);
Status give_all(Inference *in, Types types);

/* In these, `what` names the thing in the message. */
Status expect_count(Inference *in, const char *what, int64_t found, int64_t expected);
Status expect_axis(Inference *in, const char *what, int64_t axis, int rank);
/* Distinct, and below the rank. */
Status expect_axes(Inference *in, const char *what, Dims axes, int rank);
Status expect_shape(Inference *in, const char *what, Dims found, Dims expected);
Status expect_sizes(Inference *in, const char *what, Dims sizes);
/* Of the same rank as `whole`, and nowhere larger. */
Status expect_window(Inference *in, const char *what, Dims window, Dims whole);
Status expect_element(Inference *in, const char *what, const Type *found, const Type *expected);
/* Equal elements, but for scales and zero points. */
Status expect_baseline(Inference *in, const char *what, const Type *found, const Type *expected);
/* Of every operand and result, against the first operand. */
Status expect_one_baseline(Inference *in);
/* Agreeing types, pair by pair; `what` is singular. */
Status expect_types(Inference *in, const char *what, Types found, Types expected);
/* That the region is one block that ends in an op of this kind. */
Status expect_body(Inference *in, int region, int terminator);
/* The arguments of a region of one block and what it returns; `what` names the region. */
Status expect_region(Inference *in, const char *what, int region, Types arguments, Types returned);
/* A region that combines two scalars for each of `inputs`, perhaps in a wider type, which `accumulators` receives. */
Status expect_reducer(Inference *in, int region, Types inputs, Types *accumulators);
/* The results have these extents, and the types in which `region` combines the first `count` operands. */
Status give_reduced(Inference *in, int region, int count, Dims extents);
/* The operands are an input for each result, all of one shape, and then their initial values. */
Status reduction_inputs(Inference *in, Dims *extents);
