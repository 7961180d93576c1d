/* Ops that can fail a run: StableHLO's checks, with the tolerances of its own interpreter, and shape assertions. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "dialect/stablehlo/custom_call.h"
#include "eval/array.h"
#include "eval/body.h"
#include "eval/rules.h"
#include "ir/spelling.h"

/* Integers must always be equal. NaN matches NaN. */
typedef struct {
    const char *name;
    double tolerance; /* absolute */
    bool counts_steps;
    uint64_t fewest_steps, most_steps; /* from one float to the next */
} Check;

static const Check CHECK_CALLS[] = {
    {"check.eq", 1e-4},
    {"check.expect_almost_eq", 1e-3},
    {"check.expect_close", .counts_steps = true, .most_steps = 3},
    {"check.expect_eq"},
};

static const Check *check_call(const Op *op)
{
    for (int i = 0; i < COUNT_OF(CHECK_CALLS); i++)
        if (is_custom_call_to(op, CHECK_CALLS[i].name))
            return &CHECK_CALLS[i];
    return NULL;
}

bool eval_is_check_call(const Op *custom_call)
{
    return check_call(custom_call) != NULL;
}

static Check check_of(const Op *op)
{
    const Attribute *tolerance = op_attribute(op, "tolerance");
    switch (op->kind) {
    case OP_CUSTOM_CALL: return *check_call(op);
    case OP_CHECK_EXPECT_ALMOST_EQ:
    case OP_CHECK_EXPECT_ALMOST_EQ_CONST: return (Check){op->name, tolerance ? attribute_float_value(tolerance) : 1e-4};
    case OP_CHECK_EXPECT_CLOSE:
        return (Check){op->name, .counts_steps = true,
                       .fewest_steps = (uint64_t)op_integer(op, "min_ulp_difference", 0),
                       .most_steps = (uint64_t)op_integer(op, "max_ulp_difference", 1)};
    default: return (Check){op->name};
    }
}

static uint64_t steps_between(FloatKind kind, double a, double b)
{
    if (a == b || (isnan(a) && isnan(b)))
        return 0;
    if (!isfinite(a) || !isfinite(b))
        return UINT64_MAX;
    uint64_t from = float_encode(kind, fabs(a)), to = float_encode(kind, fabs(b));
    return (a < 0) != (b < 0) ? from + to : from > to ? from - to : to - from;
}

static bool passes(const Check *check, const ScalarType *type, Scalar actual, Scalar expected)
{
    if (type->domain < DOMAIN_REAL)
        return actual.integer == expected.integer;
    uint64_t steps = 0;
    bool within_tolerance = true;
    for (int part = 0; part < (type->domain == DOMAIN_COMPLEX ? 2 : 1); part++) {
        double a = actual.parts[part], b = expected.parts[part];
        uint64_t part_steps = steps_between(type->float_kind, a, b);
        steps = part_steps > steps ? part_steps : steps;
        within_tolerance = within_tolerance && (part_steps == 0 || fabs(a - b) <= check->tolerance);
    }
    return check->counts_steps ? steps >= check->fewest_steps && steps <= check->most_steps : within_tolerance;
}

static Status report(Step *step, const Check *check, int64_t position, Scalar actual, Scalar expected)
{
    Arena *scratch = step_scratch(step);
    ScalarType type = scalar_type(step->operands[0].type);
    Dims index = dims_copy(scratch, array_shape(step->operands[0]));
    for (int axis = index.count - 1; axis >= 0; axis--) {
        int64_t size = index.at[axis];
        index.at[axis] = position % size;
        position /= size;
    }
    const char *allowance = "";
    if (type.domain >= DOMAIN_REAL && check->counts_steps)
        allowance =
            arena_format(scratch, " within %" PRIu64 " to %" PRIu64 " ULP", check->fewest_steps, check->most_steps);
    else if (type.domain >= DOMAIN_REAL && check->tolerance != 0)
        allowance = arena_format(scratch, " within %g", check->tolerance);
    return error_at(step->cx, op_source(step->cx, step->op), "%s failed at index %s: got %s, expected %s%s",
                    check->name, dims_text(scratch, index), scalar_text(scratch, &type, actual),
                    scalar_text(scratch, &type, expected), allowance);
}

static Status compare_arrays(Step *step, const Check *check, Array actual, Array expected)
{
    /* A quantized tensor may be checked against its stored integers. */
    bool comparable = actual.type->kind == TYPE_TENSOR && expected.type->kind == TYPE_TENSOR;
    if (!comparable || !dims_equal(array_shape(actual), array_shape(expected)) ||
        (actual.type->element != expected.type->element &&
         !(type_is_quantized(actual.type) && type_is_integer(expected.type))))
        return error_at(step->cx, op_source(step->cx, step->op), "%s failed: got %s, expected %s", check->name,
                        type_text(step->cx, actual.type), type_text(step->cx, expected.type));
    Elements got = elements_of(actual), wanted = elements_of(expected);
    for (int64_t i = 0, count = array_count(actual); i < count; i++)
        if (!passes(check, &got.type, elements_get(&got, i), elements_get(&wanted, i)))
            return report(step, check, i, elements_get(&got, i), elements_get(&wanted, i));
    return STATUS_OK;
}

Status eval_check(Step *step)
{
    const Op *op = step->op;
    Check check = check_of(op);
    const Attribute *value = op->kind == OP_CUSTOM_CALL ? NULL : op_attribute(op, "value");
    if (op->operands.count != (value ? 1 : 2) || (value && value->kind != ATTRIBUTE_DENSE))
        return op_error(step->cx, op, "cannot be run: %s compares two tensors", check.name);
    TRY(compare_arrays(step, &check, step->operands[0], value ? array_from_attribute(step, value) : step->operands[1]));
    for (int i = 0; i < op->results.count; i++) {
        if (!type_is_static(step->results[i].type) || !type_is_bool(step->results[i].type))
            return op_error(step->cx, op, "cannot be run: the result of %s is a boolean tensor", check.name);
        step->results[i] = array_filled(step, step->results[i].type, &(bool){true});
    }
    return STATUS_OK;
}

static bool is_one_integer(Array array)
{
    return type_is_static(array.type) && array_count(array) == 1 &&
           (type_is_integer(array.type) || type_is_bool(array.type));
}

/* In the message, {0} stands for the operand after the condition, and so on. */
Status eval_shape_assertion(Step *step)
{
    const Op *op = step->op;
    bool well_formed = op->operands.count > 0 && op->results.count == 0;
    for (int i = 0; i < op->operands.count; i++)
        well_formed = well_formed && is_one_integer(step->operands[i]);
    if (!well_formed)
        return op_error(step->cx, op,
                        "cannot be run: @shape_assertion takes a condition and integers, and gives nothing");
    if (array_index(step->operands[0], 0))
        return STATUS_OK;

    Text message = {.arena = step_scratch(step)};
    const char *format = op_string(op, "error_message");
    for (const char *at = format ? format : ""; *at; at++) {
        char *end = NULL;
        long number = at[0] == '{' && isdigit((unsigned char)at[1]) ? strtol(at + 1, &end, 10) : 0;
        if (end && *end == '}' && number < op->operands.count - 1) {
            text_format(&message, "%" PRId64, array_index(step->operands[number + 1], 0));
            at = end;
        } else {
            text_append_bytes(&message, at, 1);
        }
    }
    return error_at(step->cx, op_source(step->cx, op), "assertion failed: %s", text_string(&message));
}
