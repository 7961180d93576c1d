/* What the parts of legalize_to_tflite share.
 *
 * A translation builds the tfl op at the heart of a StableHLO op, and writes the rest (transposes, pads, arithmetic on
 * indices) in StableHLO again, which is simplified and then translated in its turn. */
#pragma once

#include "pass/lower/formula.h"
#include "pass/to_tflite/normal_form.h"

/* Of the tensors that every version of LiteRT moves and reduces. */
enum { MOST_RANK = 5 };

/* The element types that an op is translated on. Others are first converted to one of these. */
typedef enum {
    ON_ANY,     /* whatever a file can hold */
    ON_STORED,  /* f32, i1, i8, ui8, i16, i32, i64, and quantized ones */
    ON_BITS,    /* f32, i1, i32, i64; an unsigned integer is taken as the signed one of the same bits */
    ON_NUMBERS, /* the same, but an unsigned integer keeps its value */
} Elements;

/* A row of a table of translations, which ends with an empty one. An op's rows are tried in order. Either function sees
 * static tensors that are not empty, and fails having changed nothing that matters. */
typedef struct {
    int kind;
    Elements elements;
    Value *(*replace)(Builder *builder, Op *op);
    bool (*rewrite)(Rewriter *rewriter, Op *op);
} Translation;

/* These leave StableHLO to simplify. */
extern const Translation ARITHMETIC_EXPANSIONS[], BIT_EXPANSIONS[], COMPOSITE_TRANSLATIONS[],
    CONVOLUTION_TRANSLATIONS[], DOT_TRANSLATIONS[], INDEXING_TRANSLATIONS[], REDUCTION_TRANSLATIONS[],
    FOURIER_TRANSLATIONS[], LINEAR_ALGEBRA_EXPANSIONS[], SORT_TRANSLATIONS[], WINDOW_TRANSLATIONS[];
/* These come after that. */
extern const Translation ELEMENTWISE_TRANSLATIONS[], MOVEMENT_TRANSLATIONS[];
/* And these last, where an element-wise op has not absorbed them. */
extern const Translation VIEW_TRANSLATIONS[];

/* Whether any of the tables has a row for it. */
bool has_translation(int kind);

static inline Term operand_of(Builder *builder, const Op *op, int index)
{
    return term(builder, op_operand(op, index));
}

/* elements.c */
typedef struct {
    Map narrowed; /* the floats that were narrowed again after an op; the next op takes what they were before */
    bool has_warned;
} Widening;

bool file_holds(const Type *type);
bool has_elements(Context *cx, const Op *op, Elements elements);
/* Replaces the op by one on such elements between conversions, if there are any that can stand in. */
bool widen_elements(Rewriter *rewriter, Widening *widening, Op *op, Elements elements);

/* build.c */

/* [all before, `axis`, all after] */
Dims around_axis(Builder *builder, Dims shape, int axis);
bool is_f32(const Value *value);
Value *build_indices(Builder *builder, Dims numbers);
Value *build_index(Builder *builder, int64_t number);
Term indices_along(Builder *builder, Dims shape, int axis);
/* A scalar in the shape of `like`. */
Term filled_with(Builder *builder, Value *scalar, const Value *like);
/* Transposes and then reshapes, but does not transpose axes of size one. */
Value *build_rearranged(Builder *builder, Value *x, Dims permutation, Dims shape);

/* The result has the first operand's elements. */
Value *build_tfl(Builder *builder, OpKind kind, Values operands, Dims shape, const Attribute *attributes);

/* The entries along `axis` that `indices`, which are in range, name; their axes take its place. */
Value *build_tfl_gather(Builder *builder, Value *x, int axis, Value *indices);

/* fusion.c */
/* The users of a result that its tfl op does itself. */
typedef struct {
    Op *first, *last;
    Value *bias; /* a vector; may be NULL */
    const Attribute *activation;
} Fused;

/* Takes a bias of that many features, if that is not 0, and an activation. Moves the builder to the last of them. */
Fused fuse_users(Builder *builder, Op *op, int64_t features);
/* Without any. */
Fused fuse_nothing(Builder *builder, Op *op);
bool replace_fused(Rewriter *rewriter, const Fused *fused, Value *result);
/* A chain of clips that is one of LiteRT's rectifiers. */
bool translate_rectifier(Rewriter *rewriter, Op *op);

/* elementwise.c */
/* An element-wise tfl op on operands of one shape, which takes those that are broadcasts or splats small. */
Value *build_tfl_broadcasting(Builder *builder, OpKind kind, Values operands, const Type *element,
                              const Attribute *attributes);

/* dot.c */
/* For a product of floats that has integer factors. */
Value *convert_factors_to_floats(Builder *builder, Op *op);

/* arithmetic.c */
Term tfl_binary(OpKind kind, Term x, Term y);
/* Of i64 tensors, where nothing remains. */
Term exact_quotient(Term multiple, Term divisor);
/* Integers in the total order of the f32 numbers. */
Term total_order_key(Term x);

/* reduction.c: for ops whose bodies are element-wise on scalars */
Values entries_of_each(Builder *builder, Values values, int axis, int64_t start, int64_t count, int64_t stride);
Values build_combined(Builder *builder, const Block *body, Values first, Values second);
/* The inputs and initial values of a reduction, with the elements that its body takes. */
Values promoted_inputs(Builder *builder, const Op *op);
Values combined_with_initial(Builder *builder, const Block *body, Values folded, Values initial);
Value *build_tfl_reduction(Builder *builder, OpKind kind, Value *x, Dims axes, const Value *result);
/* Whether each element is its own index along the axis. */
bool counts_along(Arena *arena, const Value *value, int axis);

/* window.c */
/* How the options of a tfl op say the window's padding of an input with these spatial sizes; NULL if they cannot. */
const char *padding_word(Dims sizes, const Window *window);
/* With one more axis, the first, along which it takes each element alone. */
Window window_after_idle_axis(Arena *arena, const Window *window);
/* The pad of `x` that does the window's padding and dilates its base; the window's axes start at `first`. */
Value *pad_for_window(Builder *builder, Value *x, Value *padding, int first, Window *window);
/* NULL where LiteRT's average pool cannot do it. */
Value *build_average_pool(Builder *builder, Value *x, const Window *window);

/* control.c */
bool expand_case(Rewriter *rewriter, Op *op);
Status translate_control_flow(Context *cx, Op *function);
Status outline_control_flow(Context *cx, Op *module);

/* bounded_results.c */

void slice_bounded_results(Editor *editor, Op *function);

/* variables.c */
/* Returns the function that gives them their initial values, or NULL if there are none. */
Op *make_variables(Editor *editor, Op *function);
