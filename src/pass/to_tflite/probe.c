/* JAX exports an error function as the dozens of ops of its polynomials, which differ between versions. So the gate of
 * a GELU is known by evaluating it. */
#include <math.h>
#include <string.h>

#include "ir/element.h"
#include "pass/general/fold.h"
#include "pass/to_tflite/normal_form.h"

enum { PROBE_COUNT = 1001, MOST_OPS = 160 };

typedef struct {
    Builder builder; /* of a block that belongs to nothing */
    Map values;
    int ops_left;
} Probe;

static bool is_formula_op(const Op *op)
{
    static const OpKind KINDS[] = {OP_ABS,         OP_ADD,      OP_AND,    OP_BITCAST_CONVERT, OP_MAXIMUM,
                                   OP_MINIMUM,     OP_OR,       OP_CLAMP,  OP_COMPARE,         OP_DIVIDE,
                                   OP_EXPONENTIAL, OP_MULTIPLY, OP_NEGATE, OP_SELECT,          OP_SUBTRACT};
    for (int i = 0; op && i < COUNT_OF(KINDS); i++)
        if (op->kind == (int)KINDS[i])
            return op_maps_elements(op);
    return false;
}

/* The constant that `value` is at the probes. NULL if it depends on more, or has a piece that no probe reaches. */
static Value *probed(Probe *probe, Value *value)
{
    Builder *builder = &probe->builder;
    value = without_unit_reshapes(builder->scratch, value);
    const Type *type = type_tensor(builder->cx, DIMS(PROBE_COUNT), value->type->element);
    const Op *op = value->op;
    if (map_get(&probe->values, value))
        return map_get(&probe->values, value);
    if (known_splat(value))
        return build_constant(builder, attribute_splat(builder->cx, type, known_splat(value)->bytes.at));
    if (!is_formula_op(op) || probe->ops_left-- <= 0)
        return NULL;
    Values operands = values_new(builder, op->operands.count), results;
    for (int i = 0; i < operands.count; i++)
        if (!(operands.at[i] = probed(probe, op_operand(op, i))))
            return NULL;
    if (!fold_op(builder, build_value(builder, op->kind, operands, type, op->attributes)->op, NULL, &results))
        return NULL;
    const void *elements = attribute_elements(builder->scratch, known_elements(results.at[0]));
    if (op->kind == OP_COMPARE && !(memchr(elements, 0, PROBE_COUNT) && memchr(elements, 1, PROBE_COUNT)))
        return NULL;
    map_put(builder->scratch, &probe->values, value, results.at[0]);
    return results.at[0];
}

bool is_normal_distribution_gate(Context *cx, Arena *arena, Value *gate, Value *x)
{
    if (x->type->element != type_f32(cx) || !(defined_by(gate, OP_SELECT) || defined_by(gate, OP_ADD)))
        return false;
    /* They are 0.01 apart round zero, and reach 600. */
    float *points = NEW_ARRAY(cx->arena, float, PROBE_COUNT);
    for (int i = 0, step = -PROBE_COUNT / 2; i < PROBE_COUNT; i++, step++)
        points[i] = (float)(0.67 * sinh(0.015 * step));
    Probe probe = {{cx, arena, block_new(cx, NULL)}, .ops_left = MOST_OPS};
    const Type *type = type_tensor(cx, DIMS(PROBE_COUNT), x->type->element);
    map_put(arena, &probe.values, x, build_constant(&probe.builder, attribute_dense(cx, type, points)));
    const Value *result = probed(&probe, gate);
    const void *elements = result ? attribute_elements(arena, known_elements(result)) : NULL;
    for (int i = 0; result && i < PROBE_COUNT; i++)
        if (!(fabs(element_float(type, elements, i) - erfc(-points[i] * sqrt(0.5))) < 1e-6))
            return false;
    return result;
}
