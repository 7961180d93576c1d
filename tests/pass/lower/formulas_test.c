/* The formulas for CHLO's functions and for complex arithmetic, against the C library in long double. */
#include <complex.h>
#include <float.h>
#include <math.h>

#include "eval/eval.h"
#include "fixture/fixture.h"
#include "ir/element.h"
#include "ir/verify.h"
#include "pass/lower/lowering.h"

enum { SAMPLES = 600 };

/* Lowers one op of this kind, whose `arity` operands are `inputs`, and evaluates what that leaves. */
static const void *run_lowered(Context *cx, OpKind kind, const Array *inputs, int arity)
{
    Op *module = op_create(cx, &(OpState){OP_MODULE, .region_count = 1});
    Builder builder = {cx, cx->arena, block_new(cx, &module->regions[0])};
    const Type *type = inputs[0].type;
    Types arguments = {(const Type *[]){type, type}, arity};
    const Attribute *signature = attribute_type(cx, type_function(cx, arguments, TYPES(type)));
    const Attribute *attributes =
        attribute_dictionary(cx, FIELDS({"sym_name", attribute_string(cx, "main")}, {"function_type", signature}));
    Op *function = build_op(&builder, OP_FUNC, NO_VALUES, NO_TYPES, attributes, 1);
    builder.block = build_block(&builder, function, 0, arguments);
    Value *result = build_value(&builder, kind, builder.block->arguments, type, NULL);
    build_op(&builder, OP_FUNC_RETURN, VALUES(result), NO_TYPES, NULL, 0);

    Array output;
    assert_int_equal(legalize_chlo(cx, module, ""), STATUS_OK);
    assert_int_equal(expand_complex(cx, module, ""), STATUS_OK);
    assert_null(result->op->block);
    assert_int_equal(verify(cx, module), STATUS_OK);
    assert_int_equal(eval_function(cx, cx->arena, function, inputs, NULL, &output), STATUS_OK);
    return output.data;
}

/* The special values first; then numbers of either sign, by turns up to `span` and of any size. */
static double sample(Random *random, int index, double span, const Type *element)
{
    static const double special[] = {0.0, -0.0, 1, -1, 2, 0.5, INFINITY, -INFINITY, NAN};
    if (index < COUNT_OF(special))
        return special[index];
    int range = element->bits == 64 ? 1000 : 120;
    double unit = 2 * random_fraction(random) - 1;
    return index % 3 ? unit * span : ldexp(unit, (int)random_between(random, -range, range));
}

/* In units of the last place of a number as large as `size`. */
static double error_of(const Type *element, double got, long double want, long double size)
{
    double rounded = float_decode(element->float_kind, float_encode(element->float_kind, (double)want));
    if (!isfinite(rounded) || !isfinite(got))
        return got == rounded || (isnan(got) && isnan(rounded)) ? 0 : INFINITY;
    bool wide = element->bits == 64;
    size = fmaxl(size, wide ? DBL_MIN : FLT_MIN);
    return (double)(fabsl(got - want) / ldexpl(wide ? DBL_EPSILON : FLT_EPSILON, ilogbl(size)));
}

static long double erf_inverse(long double y)
{
    if (!(fabsl(y) < 1))
        return fabsl(y) == 1 ? y * INFINITY : NAN;
    long double x = y;
    for (int i = 0; i < 60; i++)
        x -= (erfl(x) - y) * sqrtl(M_PI) / 2 * expl(x * x);
    return x;
}

typedef struct {
    OpKind kind;
    long double (*reference)(long double x);
    double span, tolerance;
} RealCase;

static void check_real(Context *cx, const RealCase *test, const Type *element)
{
    Random random = {1};
    double data[SAMPLES];
    for (int i = 0; i < SAMPLES; i++)
        element_set_float(element, data, i, sample(&random, i, test->span, element));
    const void *results = run_lowered(cx, test->kind, &(Array){type_tensor(cx, DIMS(SAMPLES), element), data}, 1);
    for (int i = 0; i < SAMPLES; i++) {
        double x = element_float(element, data, i), got = element_float(element, results, i);
        long double want = test->reference(x);
        /* The reflection formula subtracts numbers of about this size, and has zeros. */
        long double size = test->kind == OP_CHLO_LGAMMA && x < 0 ? fmaxl(fabsl(want), lgammal(4 - x)) : fabsl(want);
        double error = error_of(element, got, want, size);
        if (error > test->tolerance)
            fail_msg("%s(%.17g) in f%d is %.17g, %.1f ULP from %.17Lg", cx->ops[test->kind].name, x, element->bits, got,
                     error, want);
    }
}

static void real_functions_are_within_a_few_ulp(void **state)
{
    static const RealCase cases[] = {
        {OP_CHLO_ACOS, acosl, 1, 3},      {OP_CHLO_ACOSH, acoshl, 3, 3}, {OP_CHLO_ASIN, asinl, 1, 3},
        {OP_CHLO_ASINH, asinhl, 3, 3},    {OP_CHLO_ATAN, atanl, 3, 1},   {OP_CHLO_ATANH, atanhl, 1, 3},
        {OP_CHLO_COSH, coshl, 90, 3},     {OP_CHLO_SINH, sinhl, 90, 3},  {OP_CHLO_ERF, erfl, 6.5, 6},
        {OP_CHLO_ERFC, erfcl, 11, 6},     {OP_CHLO_ERFC, erfcl, 28, 6},  {OP_CHLO_ERF_INV, erf_inverse, 0.98, 6},
        {OP_CHLO_LGAMMA, lgammal, 12, 6},
    };
    Context *cx = *state;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        check_real(cx, &cases[i], type_float(cx, FLOAT_F32));
        check_real(cx, &cases[i], type_float(cx, FLOAT_F64));
    }
}

typedef long double complex Wide;

static Wide quotient(Wide z, Wide w)
{
    return z / w;
}

static Wide reciprocal_root(Wide z)
{
    return 1 / csqrtl(z);
}

static Wide exp_minus_one(Wide z)
{
    return 2 * csinhl(z / 2) * cexpl(z / 2);
}

static Wide log_plus_one(Wide z)
{
    return cabsl(z) < 0.5 ? 2 * catanhl(z / (2 + z)) : clogl(1.0L + z);
}

typedef struct {
    OpKind kind;
    Wide (*unary)(Wide z);
    double tolerance;
    bool any_size; /* else the parts stay below 3 */
    Wide (*binary)(Wide z, Wide w);
} ComplexCase;

static Wide complex_element(const Type *part, const void *data, int64_t index)
{
    union {
        long double parts[2];
        Wide whole;
    } z = {{element_float(part, data, 2 * index), element_float(part, data, 2 * index + 1)}};
    return z.whole;
}

static void check_complex(Context *cx, const ComplexCase *test, const Type *part)
{
    enum { FINITE_SPECIALS = 6, SPECIALS = 9 };
    Random random = {1};
    double data[2][2 * SAMPLES];
    for (int i = 0; i < 4 * SAMPLES; i++) {
        int index = (int)random_between(&random, SPECIALS, SPECIALS + 2);
        if (!test->any_size)
            index = SPECIALS + 1;
        if (test->unary && random_between(&random, 0, 4) == 0)
            index = (int)random_between(&random, 0, FINITE_SPECIALS - 1);
        element_set_float(part, data[i % 2], i / 2, sample(&random, index, 3, part));
    }
    const Type *type = type_tensor(cx, DIMS(SAMPLES), type_complex(cx, part));
    const void *results = run_lowered(cx, test->kind, (Array[]){{type, data[0]}, {type, data[1]}}, test->unary ? 1 : 2);
    for (int i = 0; i < SAMPLES; i++) {
        Wide z = complex_element(part, data[0], i), got = complex_element(part, results, i);
        Wide want = test->unary ? test->unary(z) : test->binary(z, complex_element(part, data[1], i));
        double error = fmax(error_of(part, (double)creall(got), creall(want), cabsl(want)),
                            error_of(part, (double)cimagl(got), cimagl(want), cabsl(want)));
        if (error > test->tolerance)
            fail_msg("%s(%.17Lg, %.17Lg) in f%d is (%.17Lg, %.17Lg), %.1f ULP from (%.17Lg, %.17Lg)",
                     cx->ops[test->kind].name, creall(z), cimagl(z), part->bits, creall(got), cimagl(got), error,
                     creall(want), cimagl(want));
    }
}

static void complex_functions_are_within_a_few_ulp(void **state)
{
    static const ComplexCase cases[] = {
        {OP_CHLO_ACOS, cacosl, 6, true},
        {OP_CHLO_ACOSH, cacoshl, 6, true},
        {OP_CHLO_ASIN, casinl, 6, true},
        {OP_CHLO_ASINH, casinhl, 6, true},
        {OP_CHLO_ATAN, catanl, 6, true},
        {OP_CHLO_ATANH, catanhl, 6, true},
        {OP_CHLO_COSH, ccoshl, 4},
        {OP_CHLO_SINH, csinhl, 4},
        {OP_COSINE, ccosl, 4},
        {OP_SINE, csinl, 4},
        {OP_TAN, ctanl, 6, true},
        {OP_TANH, ctanhl, 6, true},
        {OP_SQRT, csqrtl, 4, true},
        {OP_RSQRT, reciprocal_root, 6, true},
        {OP_EXPONENTIAL, cexpl, 4, true},
        {OP_EXPONENTIAL_MINUS_ONE, exp_minus_one, 6},
        {OP_LOG, clogl, 4, true},
        {OP_LOG_PLUS_ONE, log_plus_one, 6, true},
        {OP_DIVIDE, NULL, 4, false, quotient},
        {OP_POWER, NULL, 32, false, cpowl}, /* the exponential magnifies the error of w log z */
    };
    Context *cx = *state;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        check_complex(cx, &cases[i], type_float(cx, FLOAT_F32));
        check_complex(cx, &cases[i], type_float(cx, FLOAT_F64));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CONTEXT_TEST(real_functions_are_within_a_few_ulp),
        CONTEXT_TEST(complex_functions_are_within_a_few_ulp),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
