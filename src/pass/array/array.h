/* Lowers a function of tf or tfl ops to StableHLO in one forward walk, once the types of its arguments are known.
 *
 * The walk reads the source and builds a new body. When it reaches an op, the operands are StableHLO values of static
 * type, and small computations on constants have been folded; the op's lowering works out its own result shapes. What
 * it builds is then verified and folded. Calls are inlined, and StableHLO, CHLO and ml_program ops are copied.
 *
 * A loop's body is lowered again until the set of values that change is stable, so a lowering may run more than once
 * for one op. A value that a loop or all branches hand on unchanged stays the same Value, so a lowering may give any
 * Value as a handle (a resource, a string), such as the source op's own result. It may also give a stablehlo.tuple,
 * whose members loops and branches carry one by one. */
#pragma once

#include "pass/lower/formula.h"

typedef struct Lowering Lowering;
typedef struct Walk Walk;

/* A size that depends on the data. Such a value is a static buffer wrapped by stablehlo.set_dimension_size. */
typedef struct {
    Value *size; /* tensor<i32>; NULL for a value that is all static */
    int axis;
} Bound;

/* One op being lowered. */
typedef struct {
    Context *cx;
    Arena *scratch;
    Builder *builder; /* appends to the block being built */
    Walk *walk;
    void *user;       /* the front end's */
    const Op *op;     /* in the source, for messages and regions */
    const char *name; /* of the op that is being lowered, which lower_as changes */
    const Lowering *lowering;
    const Attribute *attributes;
    Values operands; /* the static buffers, where they are bounded */
    Bound *bounds;   /* one for each operand */
    Types elements;  /* of the results, as declared; a product accumulates in this type */
    Values results;  /* for the lowering to fill */
} Call;

typedef enum {
    /* How a bounded size passes through. An op with none of these four refuses it. */
    BY_ELEMENT = 1 << 0, /* operands broadcast against each other, as in NumPy */
    BY_ROW = 1 << 1,     /* each entry along the first operand's first axis gives one such entry of each result */
    OWN_BOUNDS = 1 << 2, /* the lowering reads `bounds` */
    WHOLE = 1 << 3,      /* operands stay wrapped, because the lowering only hands them on */
    ACTIVATED = 1 << 4,  /* the attribute fused_activation_function, if there, applies to the result */
    MOVES = 1 << 5,      /* only copies or compares elements, so it works on quantized ones of one scale as they are */
} LoweringFlag;

/* A row of a table of lowerings. A table ends with an empty row. */
struct Lowering {
    const char *names;           /* of ops, with spaces between them */
    Value *(*lower)(Call *call); /* returns the first result, if there is one, and sets any others in `results` */
    unsigned flags;
    int variant; /* for a function that serves several rows */
};

/* What a framework adds. Any field may be NULL. */
typedef struct {
    const Lowering *const *tables; /* ends with NULL; these rows take the place of shared ones of the same name */
    /* Runs in place of each lowering. It may change the call's operands, elements and results around run_lowering. */
    void (*around)(Call *call);
    /* A carry, or one branch's result, as the type that the loop's body or another branch gives; NULL if it has none.
     */
    Value *(*adapt)(Builder *builder, Value *value, const Type *type);
    void *user;
} Frontend;

/* Gives `function` its new body and type, and leaves the module's other functions as they were. Ops that have no
 * lowering are all named in one error. */
Status lower_arrays(Context *cx, Op *module, Op *function, Types arguments, const Frontend *frontend);

/* Whether a front end's `tables`, or the shared ones, have a row for the op of that name. */
bool has_lowering(const Lowering *const *tables, const char *name);

/* Runs the call's own row, with what its flags ask for, and fills `results`. */
void run_lowering(Call *call);
/* The shared row for an op's name, or NULL. */
const Lowering *shared_lowering(const Call *call, const char *name);
/* Builds what the shared op `name` would be lowered to, given its results' elements. `attributes` may be NULL. */
Values lower_as(Call *call, const char *name, Values operands, const Attribute *attributes, Types elements);
/* The same for one result that has the first operand's elements. */
Value *lower_one_as(Call *call, const char *name, Values operands, const Attribute *attributes);
/* Lowers a function of the source module in line, and returns its results. */
Values lower_function_named(Call *call, const char *name, Values arguments);

/* Bad input ends the walk: these record "'op' message" and unwind to lower_arrays. */
_Noreturn void refuse(const Call *call, const char *format, ...) PRINTF_LIKE(2);
/* For a function that has recorded its own error. */
void must(const Call *call, Status status);
#define EXPECT(call, condition, ...) ((condition) ? (void)0 : refuse(call, __VA_ARGS__))

/* Operands. Each of these refuses what is missing or of another kind. */
Value *operand(const Call *call, int index); /* a static tensor of numbers */
Value *operand_of_rank(const Call *call, int index, int least, int most);
Value *optional_operand(const Call *call, int index); /* NULL where absent or `none` */
Value *index_operand(const Call *call, int index);    /* of integers */
Value *float_operand(const Call *call, int index);
Value *scalar_operand(const Call *call, int index); /* of one element, as rank 0 */
Term operand_term(const Call *call, int index);
Dims constant_integers(const Call *call, int index); /* of any rank, flattened */
int64_t constant_integer(const Call *call, int index);
Dims constant_shape(const Call *call, int index);
/* `axis` may count from the end. */
int checked_axis(const Call *call, int64_t axis, int rank);
/* Refuses negative sizes, a rank above MAX_RANK and more elements than could be addressed. */
Dims checked_shape(const Call *call, Dims shape);

/* Attributes. A name may list spellings: "transpose_a|adj_x". Booleans are integers. */
const Attribute *find_attribute(const Call *call, const char *name);
int64_t integer_attribute(const Call *call, const char *name, int64_t otherwise);
double float_attribute(const Call *call, const char *name, double otherwise);
Dims integers_attribute(const Call *call, const char *name); /* empty where absent */
/* Which of `words`, written as "SAME|VALID", a string or enumeration holds; the first where absent. */
int word_attribute(const Call *call, const char *name, const char *words);

/* NumPy's broadcasting. */
Dims broadcast_shapes(const Call *call, Dims first, Dims second);
Value *broadcast_to_shape(const Call *call, Value *x, Dims shape);
/* A vector along one axis of `shape`. */
Value *broadcast_along(const Call *call, Value *vector, Dims shape, int axis);
/* Entries `start` to before `limit` along one axis. */
Value *slice_along(const Call *call, Value *x, int axis, int64_t start, int64_t limit);
/* `buffer` itself where the bound has no size. */
Value *build_bounded(const Call *call, Value *buffer, Bound bound);
/* What the string or enumeration in the attribute `name` asks for: NONE, RELU, RELU_N1_TO_1, RELU6 or TANH. */
Value *apply_activation(const Call *call, const char *name, Value *x);

/* Between these two, the call builds the decomposition of a stablehlo.composite with one operand and one result. */
typedef struct {
    Builder outer;
    Value *operand;
    Value *argument; /* stands for the operand inside */
} Composite;

Composite composite_begin(Call *call, Value *x);
Value *composite_end(Call *call, const Composite *composite, const char *name, const Attribute *attributes,
                     Value *result);
