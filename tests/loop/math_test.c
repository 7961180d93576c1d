/* The generated math functions against libm in long double, as scalars and as vectors. */
#include "fixture/fixture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "loop/math.h"
#include "target/x86/x86.h"

typedef struct {
    const char *name;
    Ref (*unary)(LoopBuilder *, Ref);
    long double (*exact_unary)(long double);
    int ulps;     /* the most steps from the correctly rounded value */
    double range; /* where the function does something; most samples fall there */
    Ref (*binary)(LoopBuilder *, Ref, Ref);
    long double (*exact_binary)(long double, long double);
} Function;

static long double negate(long double x)
{
    return -x;
}

static long double rsqrt(long double x)
{
    return 1 / sqrtl(x);
}

static long double logistic(long double x)
{
    return 1 / (1 + expl(-x));
}

static long double maximum(long double x, long double y)
{
    return isnan(x) || x > y || (x == y && !signbit(x)) ? x : y;
}

static long double minimum(long double x, long double y)
{
    return -maximum(-x, -y);
}

static const Function functions[] = {
    {"negate", math_negate, negate, 0, 4},
    {"abs", math_abs, fabsl, 0, 4},
    {"round_away", math_round_away, roundl, 0, 100},
    {"exp", math_exp, expl, 1, 760},
    {"expm1", math_expm1, expm1l, 2, 760},
    {"log", math_log, logl, 2, 8},
    {"log1p", math_log1p, log1pl, 2, 8},
    {"rsqrt", math_rsqrt, rsqrt, 1, 8},
    {"cbrt", math_cbrt, cbrtl, 1, 8},
    {"logistic", math_logistic, logistic, 2, 760},
    {"tanh", math_tanh, tanhl, 2, 24},
    {"sin", math_sin, sinl, 2, 200},
    {"cos", math_cos, cosl, 2, 200},
    {"tan", math_tan, tanl, 2, 200},
    {"copy_sign", .ulps = 0, 4, math_copy_sign, copysignl},
    {"maximum", .ulps = 0, 4, math_maximum, maximum},
    {"minimum", .ulps = 0, 4, math_minimum, minimum},
    {"fmod", .ulps = 0, 1000, math_fmod, fmodl},
    {"pow", .ulps = 2, 200, math_pow, powl},
    {"atan2", .ulps = 2, 4, math_atan2, atan2l},
};

/* Each is tried with both signs, and in pairs. */
static const double special[] = {0,
                                 1,
                                 2,
                                 3,
                                 0.5,
                                 2.5,
                                 INFINITY,
                                 NAN,
                                 0x1p-149,
                                 0x1p-126,
                                 0x1p-1074,
                                 1e-310,
                                 0x1p-1022,
                                 0x1.fffffep127,
                                 0x1p1023,
                                 0x1p23 + 1,
                                 0x1p52 + 1,
                                 0.49999997,
                                 M_PI,
                                 88.72283,
                                 709.78,
                                 103.9,
                                 745.1,
                                 1e22,
                                 0x1p17,
                                 27,
                                 0x1.fffffffffffffp-2};
enum { SPECIAL_COUNT = 2 * COUNT_OF(special), WIDEST = 8 };

/* The operands and results of one test, of either type. */
typedef struct {
    LaneKind kind;
    int64_t count;
    void *x, *y, *result;
} Samples;

static double get(const Samples *samples, const void *array, int64_t i)
{
    return samples->kind == LANE_F64 ? ((const double *)array)[i] : ((const float *)array)[i];
}

static void put(const Samples *samples, void *array, int64_t i, double value)
{
    if (samples->kind == LANE_F64)
        ((double *)array)[i] = value;
    else
        ((float *)array)[i] = (float)value;
}

static double special_value(int64_t i)
{
    return i % 2 ? -special[i / 2] : special[i / 2];
}

static double draw(Random *random, LaneKind kind, double range)
{
    double unit = 2 * random_fraction(random) - 1;
    int exponents = kind == LANE_F64 ? 1070 : 145;
    switch (random_between(random, 0, 7)) {
    case 0: return ldexp(unit, (int)random_between(random, -exponents, exponents));
    case 1: return round(unit * range * 2) / 2;
    case 2: return round(ldexp(unit, (int)random_between(random, 1, 44))) * M_PI_2;
    case 3: return 1 + ldexp(unit, -(int)random_between(random, 0, 24));
    default: return ldexp(unit * range, -(int)random_between(random, 0, 10));
    }
}

/* TENSEL_MATH_SAMPLES asks for a longer search, after a change to a function. */
static Samples make_samples(Arena *arena, const Function *function, LaneKind kind)
{
    const char *wanted = getenv("TENSEL_MATH_SAMPLES");
    int64_t pairs = (int64_t)SPECIAL_COUNT * SPECIAL_COUNT;
    int64_t count = round_up(pairs + (wanted ? strtoll(wanted, NULL, 10) : 20000), WIDEST);
    Samples samples = {kind, count, NEW_ARRAY(arena, double, count), NEW_ARRAY(arena, double, count),
                       NEW_ARRAY(arena, double, count)};
    Random random = {4};
    for (int64_t i = 0; i < count; i++) {
        double x = i < pairs ? special_value(i % SPECIAL_COUNT) : draw(&random, kind, function->range);
        double y = i < pairs ? special_value(i / SPECIAL_COUNT) : draw(&random, kind, function->range);
        /* A power is hardest where its result nearly overflows or underflows. */
        if (function->binary == math_pow && i >= pairs && i % 2)
            y = (2 * random_fraction(&random) - 1) * (kind == LANE_F64 ? 750 : 105) / log(fabs(x));
        put(&samples, samples.x, i, x);
        put(&samples, samples.y, i, y);
    }
    return samples;
}

/* With `constant`, that stands for every y. */
static void run(Arena *arena, const Function *function, const Samples *samples, int lanes, const double *constant)
{
    LoopModule module = {arena, X86_VECTORS};
    LoopBuilder *builder = loop_begin_function(&module, function->name);
    LoopType type = loop_type(samples->kind, lanes);
    Address at[3];
    for (int i = 0; i < 3; i++)
        at[i] = (Address){loop_parameter(builder, i), .scale = lane_bytes(samples->kind)};
    at[0].index = at[1].index = at[2].index =
        loop_begin_for(builder, loop_i64(builder, 0), loop_i64(builder, samples->count), lanes);
    Ref x = loop_load(builder, type, at[0]),
        y = constant ? loop_number(builder, type, *constant) : loop_load(builder, type, at[1]);
    loop_store(builder, at[2], function->unary ? function->unary(builder, x) : function->binary(builder, x, y));
    loop_end(builder);
    int number = loop_end_function(builder);

    MachineCode code;
    assert_int_equal(x86_compile(arena, &module, &code), STATUS_OK);
    ((void (*)(void *, void *, void *))code.functions[number])(samples->x, samples->y, samples->result);
}

/* Counts floats up from zero. */
static int64_t rank_of(LaneKind kind, double magnitude)
{
    int64_t wide;
    int32_t narrow;
    memcpy(&wide, &magnitude, sizeof wide);
    memcpy(&narrow, &(float){(float)magnitude}, sizeof narrow);
    return kind == LANE_F64 ? wide : narrow;
}

static void check(const Function *function, const Samples *samples, const double *constant)
{
    LaneKind kind = samples->kind;
    for (int64_t i = 0; i < samples->count; i++) {
        double x = get(samples, samples->x, i), y = constant ? *constant : get(samples, samples->y, i);
        long double exact = function->unary ? function->exact_unary(x) : function->exact_binary(x, y);
        double found = get(samples, samples->result, i), wanted = kind == LANE_F64 ? (double)exact : (float)exact;
        int allowed = exact == 0 || isinf(exact) ? 0 : function->ulps;
        if (isnan(wanted) ? isnan(found)
                          : !isnan(found) && !signbit(found) == !signbit(wanted) &&
                                llabs(rank_of(kind, fabs(found)) - rank_of(kind, fabs(wanted))) <= allowed)
            continue;
        fail_msg("f%d %s(%a, %a) is %a, not %a", 8 * lane_bytes(kind), function->name, x, y, found, wanted);
    }
}

static void check_type(Heap *heap, const Function *function, LaneKind kind)
{
    Arena *arena = arena_new(heap);
    Samples samples = make_samples(arena, function, kind);
    int widest = baseline_target()->vectors.vector_bytes / lane_bytes(kind);
    run(arena, function, &samples, widest, NULL);
    check(function, &samples, NULL);

    /* An element must not depend on whether it falls in a vector or in a tail. */
    Samples narrower = samples;
    narrower.result = NEW_ARRAY(arena, double, samples.count);
    for (int pass = 0; pass < 2; pass++) {
        run(arena, function, &narrower, pass ? widest / 2 : 1, NULL);
        for (int64_t i = 0; i < samples.count; i++) {
            double first = get(&samples, samples.result, i), second = get(&samples, narrower.result, i);
            assert_true(isnan(first) ? isnan(second) : first == second && !signbit(first) == !signbit(second));
        }
    }

    samples.count = round_up(SPECIAL_COUNT, WIDEST);
    for (int i = 0; function->binary && i < 16; i++) {
        double constant = special_value(i);
        run(arena, function, &samples, widest, &constant);
        check(function, &samples, &constant);
    }
    arena_free(arena);
}

static void agrees_with_libm(void **state)
{
    if (!x86_is_supported())
        skip();
    Heap *heap = heap_new(NULL);
    check_type(heap, *state, LANE_F32);
    check_type(heap, *state, LANE_F64);
    heap_free(heap);
}

int main(int count, char **arguments)
{
    struct CMUnitTest tests[COUNT_OF(functions)];
    for (int i = 0; i < COUNT_OF(functions); i++)
        tests[i] = (struct CMUnitTest){functions[i].name, agrees_with_libm, .initial_state = (void *)&functions[i]};
    cmocka_set_test_filter(count > 1 ? arguments[1] : NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
