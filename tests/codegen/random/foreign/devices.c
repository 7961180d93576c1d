/* Has ops and calls run on devices, as TensorFlow's TPU bridge leaves them. */
#include "codegen/random/foreign/foreign.h"

/* Moves the op into the first region of a new one, which gives its results. */
static Op *wrapped_in(Generator *generator, Op *op, OpKind kind, int region_count)
{
    Builder builder = building_before(generator, op);
    const Attribute *device = kind == OP_TF_DEVICE_LAUNCH ? parsed(generator, "{device = \"TPU:0\"}") : NULL;
    Op *wrapper =
        build_op(&builder, kind, NO_VALUES, values_types(generator->arena, op->results), device, region_count);
    for (int i = 0; i < op->results.count; i++)
        value_replace_uses(op->results.at[i], wrapper->results.at[i]);
    for (int i = 0; i < region_count; i++) {
        builder = builder_at_end(&builder, build_block(&builder, wrapper, i, NO_TYPES));
        build_op(&builder, OP_TF_DEVICE_RETURN, i ? NO_VALUES : builder_insert(&builder, op)->results, NO_TYPES, NULL,
                 0);
    }
    return wrapper;
}

void launch_op(Generator *generator, Op *op)
{
    op = wrapped_in(generator, op, one_in(generator, 2) ? OP_TF_DEVICE_CLUSTER : OP_TF_DEVICE_LAUNCH, 1);
    if (one_in(generator, 4))
        wrapped_in(generator, op, OP_TF_DEVICE_PARALLEL_EXECUTE, 2);
}

void launch_call(Generator *generator, Op *call)
{
    static const struct {
        OpKind kind;
        const char *attributes;
    } FORMS[] = {{OP_TF_DEVICE_CLUSTER_FUNC, "func"},
                 {OP_TF_DEVICE_LAUNCH_FUNC, "device = \"TPU:0\", func"},
                 {OP_TF_TPU_PARTITIONED_CALL, "f"}};
    int form = (int)between(generator, 0, COUNT_OF(FORMS) - 1);
    Builder builder = building_before(generator, call);
    Op *launch = build_op(&builder, FORMS[form].kind, call->operands, values_types(generator->arena, call->results),
                          parsed(generator, "{%s = @%s}", FORMS[form].attributes, op_string(call, "callee")), 0);
    replace_op(call, launch->results);
    builder = building_before(generator, launch);
    if (launch->kind == OP_TF_TPU_PARTITIONED_CALL)
        op_add_operand(
            generator->cx, launch,
            tf_value(&builder, OP_TF_TPU_ORDINAL_SELECTOR, NO_VALUES, tf_index_type(generator->cx, DIMS(1))));
    else if (one_in(generator, 2))
        launch_op(generator, launch);
}
