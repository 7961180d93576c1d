/* Maps an op to its runtime routine. A routine trusts its parameters, so every shape that it relies on is
 * checked here. */
#include "dialect/stablehlo/routine.h"

#include <math.h>
#include <string.h>

#include "dialect/ops.h"
#include "runtime/fft.h"
#include "runtime/linalg.h"

#define LAPACK_PREFIX "lapack_"
#define LAPACK_SUFFIX "_ffi"
/* The element types, as LAPACK's names and the tables below order them. */
#define TYPE_LETTERS "sdcz"

enum { TYPE_COUNT = 4, FIRST_COMPLEX = 2, MOST_OPTIONS = 4, MOST_CHOICES = 3 };
/* An option of ours, beside those that the routines know. */
enum { FULL_MATRICES = LINALG_VALUES_ONLY << 1 };

static const double MOST_SCRATCH_BYTES = 0x1p56;

typedef struct {
    const char *name;
    Task *task;
} NamedTask;

#define NAMED(task)                                                                                                    \
    {                                                                                                                  \
#task, task                                                                                                    \
    }
#define TYPED(name)                                                                                                    \
    {                                                                                                                  \
        NAMED(linalg_##name##_f32), NAMED(linalg_##name##_f64), NAMED(linalg_##name##_c64),                            \
            NAMED(linalg_##name##_c128)                                                                                \
    }

/* An option of a LAPACK call is the ASCII code of a letter. */
typedef struct {
    const char *name, *letters;
    int flags[MOST_CHOICES];
} Option;

static const Option UPLO = {"uplo", "LU", {0, LINALG_UPPER}};
static const Option SIDE = {"side", "LR", {0, LINALG_RIGHT}};
static const Option TRANS = {"trans_x", "NTC", {0, LINALG_TRANSPOSE, LINALG_TRANSPOSE | LINALG_CONJUGATE}};
static const Option DIAG = {"diag", "NU", {0, LINALG_UNIT_DIAGONAL}};
static const Option EIGEN_MODE = {"mode", "VN", {0, LINALG_VALUES_ONLY}};
static const Option SINGULAR_MODE = {"mode", "SAN", {0, FULL_MATRICES, LINALG_VALUES_ONLY}};

/* The sizes that a signature's letters stand for; -1 until one is seen. */
typedef struct {
    int64_t of['z' + 1];
    int64_t options;
} Sizes;

typedef struct {
    const char *real_name, *complex_name; /* in LAPACK, after the type's letter */
    NamedTask tasks[TYPE_COUNT];
    /* A word for each tensor: its element (Scalar, Real or Int32), then a letter for each axis after the batch's. The
     * letter k is the lesser of m and n. */
    const char *operands, *results;
    LinalgScratch scratch;
    double cost; /* operations for each of m n k */
    const Option *options[MOST_OPTIONS];
    /* Returns what else the sizes fail to meet, or NULL. */
    const char *(*constrain)(Sizes *sizes);
} Signature;

static const char *constrain_trsm(Sizes *sizes)
{
    bool right = sizes->options & LINALG_RIGHT;
    return sizes->of['r'] == sizes->of[right ? 'n' : 'm'] ? NULL
                                                          : "a triangle that fits the side of its second operand";
}

static const char *constrain_orgqr(Sizes *sizes)
{
    bool fits = sizes->of['m'] >= sizes->of['n'] && sizes->of['n'] >= sizes->of['r'];
    return fits ? NULL : "no more reflectors than columns, and no more columns than rows";
}

static const char *constrain_gesdd(Sizes *sizes)
{
    int64_t *of = sizes->of;
    bool thin = of['u'] == of['k'] && of['v'] == of['k'], full = of['u'] == of['m'] && of['v'] == of['n'];
    of['r'] = max64(of['u'], of['v']);
    if (sizes->options & FULL_MATRICES)
        return full ? NULL : "square matrices of singular vectors in mode 'A'";
    return thin || (full && sizes->options & LINALG_VALUES_ONLY) ? NULL : "a left and a right vector for each value";
}

static const Signature CHOLESKY = {NULL, NULL, TYPED(cholesky), "Snn", "Snn", SCRATCH_ONE_MATRIX, 0.4};

/* clang-format off */
static const Signature LAPACK[] = {
    {"trsm",  "trsm",  TYPED(trsm),  "Srr Smn", "Smn", SCRATCH_ONE_MATRIX, 1, {&SIDE, &UPLO, &TRANS, &DIAG},
     constrain_trsm},
    {"potrf", "potrf", TYPED(potrf), "Snn", "Snn I", SCRATCH_ONE_MATRIX, 0.4, {&UPLO}},
    {"getrf", "getrf", TYPED(getrf), "Smn", "Smn Ik I", SCRATCH_NO_MATRIX, 0.7},
    {"gtsv",  "gtsv",  TYPED(gtsv),  "Sm Sm Sm Smn", "Sm Sm Sm Smn I", SCRATCH_NO_MATRIX, 0},
    {"geqrf", "geqrf", TYPED(geqrf), "Smn", "Smn Sk", SCRATCH_ONE_MATRIX, 1.5},
    {"orgqr", "ungqr", TYPED(orgqr), "Smn Sr", "Smn", SCRATCH_ONE_MATRIX, 1.5, {NULL}, constrain_orgqr},
    {"syevd", "heevd", TYPED(syevd), "Snn", "Snn Rn I", SCRATCH_TWO_MATRICES, 10, {&EIGEN_MODE, &UPLO}},
    {"gesdd", "gesdd", TYPED(gesdd), "Smn", "Smn Rk Smu Svn I", SCRATCH_SINGULAR, 20, {&SINGULAR_MODE},
     constrain_gesdd},
    {"gesvd", "gesvd", TYPED(gesdd), "Smn", "Smn Rk Smu Svn I", SCRATCH_SINGULAR, 20, {&SINGULAR_MODE},
     constrain_gesdd},
};
/* clang-format on */
static const Signature *const TRIANGULAR_SOLVE = &LAPACK[0];

/* The place of a tensor's element type in TYPE_LETTERS, or -1. */
static int type_number(const Type *type)
{
    if (type->kind != TYPE_TENSOR)
        return -1;
    const Type *real = type_is_complex(type) ? type->element->element : type->element;
    if (real->kind != TYPE_FLOAT || (real->float_kind != FLOAT_F32 && real->float_kind != FLOAT_F64))
        return -1;
    return (type_is_complex(type) ? FIRST_COMPLEX : 0) + (real->float_kind == FLOAT_F64);
}

static const Signature *find_lapack(const char *target, int *type)
{
    if (strncmp(target, LAPACK_PREFIX, strlen(LAPACK_PREFIX)) != 0)
        return NULL;
    target += strlen(LAPACK_PREFIX);
    *type = (int)strcspn(TYPE_LETTERS, (char[]){*target, 0});
    for (int i = 0; *type < TYPE_COUNT && i < COUNT_OF(LAPACK); i++) {
        const char *name = *type < FIRST_COMPLEX ? LAPACK[i].real_name : LAPACK[i].complex_name;
        if (strncmp(target + 1, name, strlen(name)) == 0 && strcmp(target + 1 + strlen(name), LAPACK_SUFFIX) == 0)
            return &LAPACK[i];
    }
    return NULL;
}

bool op_has_routine(const Op *op)
{
    int type;
    if (op->kind == OP_CUSTOM_CALL)
        return find_lapack(op_string(op, "call_target_name"), &type) != NULL;
    return op->kind == OP_FFT || op->kind == OP_CHOLESKY || op->kind == OP_TRIANGULAR_SOLVE;
}

/* Checks an op against a signature. */
typedef struct {
    Context *cx;
    Arena *arena;
    const Op *op;
    const char *subject; /* opens each message */
    int type;
    Dims batch;
    Sizes sizes;
} Matcher;

static Status read_options(Matcher *matcher, const Signature *signature)
{
    const Attribute *config = op_attribute(matcher->op, "mhlo.backend_config");
    if (!config)
        config = op_attribute(matcher->op, "backend_config");
    for (int i = 0; i < MOST_OPTIONS && signature->options[i]; i++) {
        const Option *option = signature->options[i];
        const Attribute *value =
            config && config->kind == ATTRIBUTE_DICTIONARY ? attribute_field(config, option->name) : NULL;
        int64_t code = value && value->kind == ATTRIBUTE_INTEGER ? value->integer : 0;
        const char *letter = code >= 'A' && code <= 'Z' ? strchr(option->letters, (int)code) : NULL;
        if (!letter)
            return op_error(matcher->cx, matcher->op,
                            "%sneeds '%s' in its backend_config, as the ASCII code of one of the letters %s",
                            matcher->subject, option->name, option->letters);
        matcher->sizes.options |= option->flags[letter - option->letters];
    }
    return STATUS_OK;
}

static Status match_element(Matcher *matcher, const Type *type, char element, const char *role, int position)
{
    static const char *const names[TYPE_COUNT] = {"f32", "f64", "complex<f32>", "complex<f64>"};
    int wanted = element == 'R' ? matcher->type % FIRST_COMPLEX : matcher->type;
    bool is_int32 = type->kind == TYPE_TENSOR && type_is_integer(type) && type->element->bits == 32;
    if (element == 'I' ? is_int32 : type_number(type) == wanted)
        return STATUS_OK;
    return op_error(matcher->cx, matcher->op, "%sneeds a tensor of %s as %s %d", matcher->subject,
                    element == 'I' ? "i32" : names[wanted], role, position);
}

/* The first tensor sets the batch, and a letter takes the size that it first meets. */
static Status match_shape(Matcher *matcher, Dims shape, Bytes axes, const char *role, int position)
{
    int64_t *of = matcher->sizes.of;
    int rank = (int)axes.size;
    if (matcher->batch.count < 0)
        matcher->batch = (Dims){shape.at, (int)max64(shape.count - rank, 0)};
    Dims wanted = dims_join(matcher->arena, matcher->batch, dims_new(matcher->arena, rank));
    for (int i = 0, axis = matcher->batch.count; i < rank; i++, axis++) {
        int64_t *size = &of[(int)axes.at[i]];
        if (*size < 0 && shape.count == wanted.count)
            *size = shape.at[axis];
        wanted.at[axis] = *size < 0 ? DYNAMIC : *size;
        if (*size > INT32_MAX)
            return op_error(matcher->cx, matcher->op, "%stakes matrices of at most %d rows and columns",
                            matcher->subject, INT32_MAX);
    }
    of['k'] = min64(of['m'], of['n']);
    if (dims_equal(shape, wanted))
        return STATUS_OK;
    return op_error(matcher->cx, matcher->op, "%shas the shape %s for %s %d, but needs %s", matcher->subject,
                    dims_text(matcher->arena, shape), role, position, dims_text(matcher->arena, wanted));
}

static Status match_values(Matcher *matcher, Values values, const char *words, const char *role)
{
    int count = 1;
    for (const char *c = words; *c; c++)
        count += *c == ' ';
    if (values.count != count)
        return op_error(matcher->cx, matcher->op, "%shas %d %ss, but needs %d", matcher->subject, values.count, role,
                        count);
    for (int i = 0; i < count; i++) {
        Bytes axes = {words + 1, strcspn(words + 1, " ")};
        TRY(match_element(matcher, values.at[i]->type, *words, role, i));
        TRY(match_shape(matcher, value_shape(values.at[i]), axes, role, i));
        words += axes.size + 2;
    }
    return STATUS_OK;
}

/* An op with nothing to write needs no work, however large its other sizes are. */
static bool has_empty_results(const Op *op)
{
    for (int i = 0; i < op->results.count; i++)
        if (type_element_count(op->results.at[i]->type) > 0)
            return false;
    return true;
}

static double linalg_scratch_bytes(LinalgScratch scratch, const Sizes *sizes, int element_bytes)
{
    double m = (double)sizes->of['m'], n = (double)sizes->of['n'], k = fmin(m, n);
    double elements = scratch == SCRATCH_NO_MATRIX ? 0 : scratch == SCRATCH_TWO_MATRICES ? 2 * m * n : m * n;
    if (scratch == SCRATCH_SINGULAR)
        elements += 2 * k * k + (sizes->options & LINALG_VALUES_ONLY ? 0 : (double)sizes->of['r'] * fmax(m, n));
    return elements * element_bytes + (m + n + 1) * LINALG_SCRATCH_PER_LINE;
}

static Status linalg_routine(Matcher *matcher, const Signature *signature, Routine *routine)
{
    const Op *op = matcher->op;
    int64_t *of = matcher->sizes.of;
    matcher->batch.count = -1;
    for (int letter = 'a'; letter <= 'z'; letter++)
        of[letter] = -1;
    TRY(match_values(matcher, op->operands, signature->operands, "operand"));
    TRY(match_values(matcher, op->results, signature->results, "result"));
    const char *unmet = signature->constrain ? signature->constrain(&matcher->sizes) : NULL;
    if (unmet)
        return op_error(matcher->cx, op, "%sneeds %s", matcher->subject, unmet);

    if (of['m'] < 0)
        of['m'] = of['n'];
    NamedTask task = signature->tasks[matcher->type];
    Dims parameters = DIMS(of['m'], of['n'], max64(of['r'], 0), matcher->sizes.options & ~FULL_MATRICES);
    *routine = (Routine){task.name, task.task, dims_copy(matcher->arena, parameters)};
    if (has_empty_results(op))
        return STATUS_OK;
    double scratch =
        linalg_scratch_bytes(signature->scratch, &matcher->sizes, type_element_bytes(op_operand(op, 0)->type));
    if (scratch > MOST_SCRATCH_BYTES)
        return op_error(matcher->cx, op, "%sis too large to fit in memory", matcher->subject);
    routine->items = dims_product(matcher->batch);
    routine->scratch_bytes = (int64_t)scratch;
    /* A tiny matrix costs mostly its loops and divisions. */
    double each = 8 + signature->cost * (double)max64(min64(of['m'], of['n']), of['r']);
    routine->operations = (double)routine->items * (double)of['m'] * (double)of['n'] * each;
    return STATUS_OK;
}

static Status fft_routine(Context *cx, Arena *arena, const Op *op, Routine *routine)
{
    static const NamedTask tasks[] = {NAMED(fft_f32), NAMED(fft_f64)};
    const Type *operand = op_operand(op, 0)->type, *result = op_result(op)->type;
    FftKind kind = !type_is_complex(operand)                       ? FFT_REAL_FORWARD
                   : !type_is_complex(result)                      ? FFT_REAL_INVERSE
                   : strcmp(op_string(op, "fft_type"), "FFT") == 0 ? FFT_FORWARD
                                                                   : FFT_INVERSE;
    const Type *signal = kind == FFT_REAL_INVERSE ? result : operand, *spectrum = signal == result ? operand : result;
    int rank = op_dims(op, "fft_length").count, batch_rank = signal->shape.count - rank;
    assert(rank >= 1 && rank <= FFT_AXES && batch_rank >= 0);

    Dims wanted = dims_copy(arena, signal->shape);
    int64_t *last = &wanted.at[wanted.count - 1];
    if (!type_is_complex(signal) && *last)
        *last = *last / 2 + 1;
    NamedTask task = tasks[type_number(operand) % FIRST_COMPLEX];
    *routine = (Routine){task.name, task.task, dims_filled(arena, FFT_PARAMETER_COUNT, 1)};
    if (has_empty_results(op))
        return STATUS_OK;
    if (!dims_equal(spectrum->shape, wanted))
        return op_error(cx, op, "has a spectrum of shape %s, but its signal needs %s",
                        dims_text(arena, spectrum->shape), dims_text(arena, wanted));
    if ((double)type_bytes(spectrum) > MOST_SCRATCH_BYTES)
        return op_error(cx, op, "is too large to fit in memory");

    int64_t *parameters = routine->parameters.at;
    parameters[FFT_KIND] = kind;
    parameters[FFT_BATCH] = dims_product_between(signal->shape, 0, batch_rank);
    memcpy(parameters + FFT_PARAMETER_COUNT - rank, signal->shape.at + batch_rank, (size_t)rank * sizeof(int64_t));
    routine->items = fft_items(parameters);
    routine->scratch_bytes = fft_scratch_count(parameters) * type_element_bytes(spectrum);
    double count = (double)type_element_count(spectrum);
    routine->operations = 5 * count * log2(1 + count / (double)parameters[FFT_BATCH]);
    return STATUS_OK;
}

static int64_t triangular_solve_options(const Op *op)
{
    const char *transpose = op_string(op, "transpose_a");
    return (op_integer(op, "left_side", 0) ? 0 : LINALG_RIGHT) |
           (op_integer(op, "unit_diagonal", 0) ? LINALG_UNIT_DIAGONAL : 0) |
           (strcmp(transpose, "TRANSPOSE") == 0 ? LINALG_TRANSPOSE : 0) |
           (strcmp(transpose, "ADJOINT") == 0 ? LINALG_TRANSPOSE | LINALG_CONJUGATE : 0);
}

Status routine_for(Context *cx, Arena *arena, const Op *op, Routine *routine)
{
    Matcher matcher = {cx, arena, op, ""};
    if (op->kind == OP_CUSTOM_CALL) {
        const char *target = op_string(op, "call_target_name");
        const Signature *signature = find_lapack(target, &matcher.type);
        assert(signature);
        matcher.subject = arena_format(arena, "to @%s ", target);
        TRY(read_options(&matcher, signature));
        return linalg_routine(&matcher, signature, routine);
    }

    matcher.type = type_number(op_operand(op, 0)->type);
    if (matcher.type < 0 || type_number(op_result(op)->type) < 0)
        return op_error(cx, op, "runs only on f32, f64 and complex numbers of them");
    if (op->kind == OP_FFT)
        return fft_routine(cx, arena, op, routine);
    matcher.sizes.options = op_integer(op, "lower", 0) ? 0 : LINALG_UPPER;
    if (op->kind == OP_CHOLESKY)
        return linalg_routine(&matcher, &CHOLESKY, routine);
    matcher.sizes.options |= triangular_solve_options(op);
    return linalg_routine(&matcher, TRIANGULAR_SOLVE, routine);
}
