/* The general passes keep the meaning of random programs, down to the sign of a zero. */
#include <math.h>

#include "codegen/random/trial.h"
#include "dialect/stablehlo/build.h"
#include "fixture/fixture.h"
#include "ir/element.h"
#include "pass/pass.h"

enum { DEFAULT_SEED_COUNT = 150, SPECIAL_CHAIN_COUNT = 3000 };

static const char PIPELINE[] = "cse,canonicalize{fold=false},simplify-loops{fold=false},"
                               "stablehlo-defer-activation-transpose{all fold=false},stablehlo-aggressive-folder,"
                               "canonicalize,simplify-loops,cse,dce";

/* Prints both programs where they disagree. */
static bool passes_keep_meaning(Context *cx, Op *original, const Array *arguments)
{
    Array *before = NULL, *after = NULL;
    assert_null(evaluate_main(cx, original, arguments, &before));
    Op *module = op_clone(cx, original, cx->arena, &(Map){0});
    PassList passes = {0};
    assert_int_equal(parse_pass_pipeline(cx, cx->arena, PIPELINE, &passes), STATUS_OK);
    Status status = run_passes(cx, module, passes, &(PassHooks){.verify_each = true});
    const char *problem = status == STATUS_OK ? evaluate_main(cx, module, arguments, &after) : last_error(cx);
    for (int i = 0; !problem && i < op_body(op_body(original, 0)->first, 0)->last->operands.count; i++)
        problem = array_difference(cx->arena, after[i], before[i], IDENTICAL);
    if (problem)
        print_error("%s\n%s\nbecame\n%s", problem, module_text(cx, original), module_text(cx, module));
    return !problem;
}

static const char *check_pipeline(const Trial *trial)
{
    return passes_keep_meaning(trial->cx, trial->program.module, trial->program.arguments.at) ? NULL : "see above";
}

static void random_programs_keep_their_results(void **state)
{
    (void)state;
    try_seeds(PROGRAM_OF_OPS, DEFAULT_SEED_COUNT, NO_LIMITS, check_pipeline);
}

/* Random programs seldom hold the constants that the identities wait for. */
static const double SPECIAL_NUMBERS[] = {0, -0.0, 1,   -1,   2,   3,       4,        7,
                                         8, 64,   127, -128, 0.5, 0x1p-15, INFINITY, -INFINITY};
static const OpKind BINARY_KINDS[] = {OP_ADD,
                                      OP_SUBTRACT,
                                      OP_MULTIPLY,
                                      OP_DIVIDE,
                                      OP_REMAINDER,
                                      OP_POWER,
                                      OP_MAXIMUM,
                                      OP_MINIMUM,
                                      OP_AND,
                                      OP_OR,
                                      OP_XOR,
                                      OP_SHIFT_LEFT,
                                      OP_SHIFT_RIGHT_LOGICAL,
                                      OP_SHIFT_RIGHT_ARITHMETIC};
enum { FLOAT_KINDS = 8, PATTERN_COUNT = 256 };

static Value *any_special(Builder *builder, Random *random, const Type *type)
{
    double number = SPECIAL_NUMBERS[random_between(random, 0, COUNT_OF(SPECIAL_NUMBERS) - 1)];
    if (type_is_float(type))
        return build_splat(builder, type, number);
    return build_splat_integer(builder, type, isfinite(number) ? (int64_t)number : 100);
}

static Value *any_special_step(Builder *builder, Random *random, Value *x, Value *earlier)
{
    static const char *const DIRECTIONS[] = {"EQ", "NE", "LT", "LE", "GT", "GE"};
    Context *cx = builder->cx;
    const Type *type = x->type;
    Value *special = any_special(builder, random, type);
    int kinds = type_is_float(type) ? FLOAT_KINDS : COUNT_OF(BINARY_KINDS);
    OpKind kind = BINARY_KINDS[random_between(random, 0, kinds - 1)];
    switch (random_between(random, 0, 9)) {
    case 0: return build_binary(builder, kind, special, x);
    case 1: return build_binary(builder, kind, earlier, x);
    case 2: return build_unary(builder, OP_NEGATE, x);
    case 3: return build_clamp(builder, special, x, any_special(builder, random, type));
    case 4: {
        Value *test = build_compare(builder, DIRECTIONS[random_between(random, 0, 5)], x, special);
        return build_select(builder, test, x, any_special(builder, random, type));
    }
    case 5: {
        const Type *others[] = {type_bool(cx),
                                type_integer(cx, 4, UNSIGNED),
                                type_integer(cx, 8, SIGNLESS),
                                type_integer(cx, 64, UNSIGNED),
                                type_float(cx, FLOAT_BF16),
                                type_float(cx, FLOAT_F32)};
        Value *other = build_convert(builder, x, others[random_between(random, 0, COUNT_OF(others) - 1)]);
        return build_convert(builder, other, type->element);
    }
    default: return build_binary(builder, kind, x, special);
    }
}

/* A chain of ops with special constants, on a tensor whose top byte takes every value or on an iota. */
static bool special_chain_is_kept(Context *cx, Random *random, const Type *element)
{
    const Type *type = type_tensor(cx, DIMS(PATTERN_COUNT), element);
    void *data = arena_allocate_blob(cx->arena, (size_t)type_bytes(type));
    for (int i = 0; i < PATTERN_COUNT; i++)
        element_set_bits(type, data, i, (uint64_t)i << (element->bits - 8));

    Op *module = op_create(cx, &(OpState){OP_MODULE, .region_count = 1});
    Builder builder = {cx, cx->arena, block_new(cx, &module->regions[0])};
    const Attribute *attributes = attribute_dictionary(
        cx, FIELDS({"sym_name", attribute_string(cx, "main")},
                   {"function_type", attribute_type(cx, type_function(cx, TYPES(type), TYPES(type, type)))}));
    Op *function = build_op(&builder, OP_FUNC, NO_VALUES, NO_TYPES, attributes, 1);
    builder.block = build_block(&builder, function, 0, TYPES(type));
    Value *x = random_between(random, 0, 2) ? builder.block->arguments.at[0] : build_iota(&builder, type, 0);
    Value *first = any_special_step(&builder, random, x, x), *last = first;
    for (int steps = (int)random_between(random, 1, 3); steps > 0; steps--)
        last = any_special_step(&builder, random, last, x);
    build_op(&builder, OP_FUNC_RETURN, VALUES(first, last), NO_TYPES, NULL, 0);
    return passes_keep_meaning(cx, module, &(Array){type, data});
}

static void identities_hold_for_special_numbers(void **state)
{
    Context *cx = *state;
    const Type *elements[] = {type_integer(cx, 8, SIGNLESS), type_integer(cx, 8, UNSIGNED),
                              type_integer(cx, 64, SIGNLESS), type_integer(cx, 64, UNSIGNED),
                              type_float(cx, FLOAT_F16)};
    Random random = {1};
    for (int i = 0; i < SPECIAL_CHAIN_COUNT; i++)
        assert_true(special_chain_is_kept(cx, &random, elements[i % COUNT_OF(elements)]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_programs_keep_their_results),
        CONTEXT_TEST(identities_hold_for_special_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
