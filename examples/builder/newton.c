/* Builds a model without text: Newton's method for a square root, as a loop that reports each guess to a C function. */
#include <stdio.h>
#include <stdlib.h>

#include "tensel/tensel.h"

static const tensel_type SCALAR = {.element = TENSEL_F64};

static void check(tensel_error *error)
{
    if (!error)
        return;
    fputs(tensel_error_text(error), stderr);
    tensel_error_free(error);
    exit(EXIT_FAILURE);
}

static tensel_value *number(tensel_builder *builder, double value)
{
    return tensel_builder_constant(builder, SCALAR, &value);
}

static tensel_value *binary(tensel_builder *builder, const char *name, tensel_value *x, tensel_value *y)
{
    return tensel_builder_apply(builder, name, (tensel_value *[]){x, y}, 2);
}

static tensel_value *improve(tensel_builder *builder, tensel_value *guess, tensel_value *square)
{
    tensel_value *sum = binary(builder, "stablehlo.add", guess, binary(builder, "stablehlo.divide", square, guess));
    return binary(builder, "stablehlo.multiply", sum, number(builder, 0.5));
}

/* An op with one attribute, which is a string. */
static tensel_op *op_with_word(tensel_builder *builder, const char *name, tensel_value *const *operands, int count,
                               const char *key, const char *word)
{
    tensel_attribute attribute = {.name = key, .kind = TENSEL_ATTRIBUTE_STRING, .string = word};
    return tensel_builder_op(builder, &(tensel_op_description){.name = name,
                                                               .operands = operands,
                                                               .operand_count = count,
                                                               .attributes = &attribute,
                                                               .attribute_count = 1});
}

/* From above the root, the guesses fall until rounding stops them. No step is checked: finishing reports any failure.
 */
static tensel_model *build(void)
{
    tensel_builder *builder;
    check(tensel_builder_new(NULL, &builder));
    tensel_value *square = tensel_builder_input(builder, "square", SCALAR);
    tensel_value *first = binary(builder, "stablehlo.maximum", square, number(builder, 1));

    tensel_builder_begin_while(builder, &first, 1);
    tensel_value *guess = tensel_builder_argument(builder, 0), *pair[] = {improve(builder, guess, square), guess};
    tensel_op *falls = op_with_word(builder, "stablehlo.compare", pair, 2, "comparison_direction", "LT");

    tensel_builder_begin_body(builder, tensel_op_result(falls, 0));
    guess = tensel_builder_argument(builder, 0);
    op_with_word(builder, "stablehlo.custom_call", &guess, 1, "call_target_name", "report");
    tensel_value *next = improve(builder, guess, square);
    tensel_value *root = tensel_op_result(tensel_builder_finish_while(builder, &next, 1), 0);

    tensel_model *model;
    check(tensel_builder_finish(builder, &root, NULL, 1, &model));
    return model;
}

static const char *report(void *stream, const tensel_call *call)
{
    return fprintf(stream, "guess %.15g\n", *(const double *)call->operands.at[0].data) < 0 ? "cannot print" : NULL;
}

int main(void)
{
    tensel_model *model = build();
    check(tensel_model_register_call(model, "report", report, stdout));

    const tensel_program *program;
    tensel_instance *instance;
    double square = 2, root = 0;
    check(tensel_compile(model, NULL, NULL, &program));
    check(tensel_instance_new(program, 1, &instance));
    check(tensel_run(instance, (const void *[]){&square}, (void *[]){&root}));
    printf("root %.15g\n", root);

    tensel_instance_free(instance);
    tensel_model_free(model);
    return EXIT_SUCCESS;
}
