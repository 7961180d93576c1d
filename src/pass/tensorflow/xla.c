/* The ops through which TensorFlow reaches other compilers: XLA's modules and bounded sizes, and LiteRT's custom ops.
 */
#include <strings.h>

#include "format/bytecode/bytecode.h"
#include "format/mlir/text.h"
#include "ir/verify.h"
#include "pass/array/rows.h"
#include "pass/general/editor.h"
#include "pass/pipeline.h"
#include "pass/tensorflow/frontend.h"
#include "pass/tensorflow/tensorflow.h"
#include "pass/tflite/tflite.h"

static Op *read_inner_module(const Call *call)
{
    const Attribute *bytes = find_attribute(call, "module");
    EXPECT(call, bytes && bytes->kind == ATTRIBUTE_STRING, "holds no module");
    Op *module;
    const char *file = intern(call->cx, "<XlaCallModule>");
    Status status = is_mlir_bytecode(bytes->bytes) ? bytecode_read(call->cx, bytes->bytes, file, &module)
                                                   : mlir_parse(call->cx, bytes->bytes, &(ParseOptions){file}, &module);
    EXPECT(call, status == STATUS_OK && verify(call->cx, module) == STATUS_OK, "holds a module that cannot be read");
    EXPECT(call, !is_tensorflow_module(module), "holds a module that calls back into TensorFlow");
    return module;
}

/* A module for several platforms takes the index of one first. Ours is the CPU, if it is listed. */
static void bind_platform_index(const Call *call, const Editor *editor, Op *main)
{
    const Attribute *platforms = find_attribute(call, "platforms");
    if (!platforms || platforms->count < 2)
        return;
    int index = platforms->count - 1;
    while (index > 0 && (platforms->items[index]->kind != ATTRIBUTE_STRING ||
                         strcasecmp(platforms->items[index]->bytes.at, "cpu") != 0))
        index--;
    Values arguments = op_body(main, 0)->arguments;
    EXPECT(call, arguments.count && type_is_static(arguments.at[0]->type) && type_is_integer(arguments.at[0]->type),
           "lists several platforms, but its module takes no index of one");
    Builder builder = builder_before(editor, op_body(main, 0)->first);
    value_replace_uses(arguments.at[0], build_splat_integer(&builder, arguments.at[0]->type, index));
    function_erase_argument(editor, main, 0);
}

static Value *inline_function(Call *call, const Op *function)
{
    Values results = build_inlined(call->builder, op_body(function, 0), call->operands);
    EXPECT(call, results.count == call->results.count, "has %d results, but its module gives %d", call->results.count,
           results.count);
    for (int i = 0; i < results.count; i++)
        give_result(call, i, results.at[i]);
    return NULL;
}

static Value *lower_module(Call *call)
{
    Op *module = read_inner_module(call), *main = symbol_find(module, "main");
    EXPECT(call, main && has_plain_body(main), "holds a module that has no function @main");
    bind_platform_index(call, &(Editor){call->cx, call->scratch, module}, main);
    for (int i = 0; i < call->operands.count; i++)
        operand(call, i);
    Specialization how = {values_types(call->scratch, call->operands)};
    bool fits = specialize(call->cx, module, main, &how) == STATUS_OK &&
                legalize_custom_calls(call->cx, module, "") == STATUS_OK &&
                legalize_composites(call->cx, module, "") == STATUS_OK &&
                inline_calls(call->cx, module, "") == STATUS_OK;
    EXPECT(call, fits, "holds a module that does not fit its operands");
    EXPECT(call, op_body(module, 0)->first == op_body(module, 0)->last,
           "holds a module with functions that cannot be inlined");
    return inline_function(call, main);
}

/* TensorFlow Lite's front end lowers it, in a module of its own. */
static Value *lower_custom(Call *call)
{
    Context *cx = call->cx;
    for (int i = 0; i < call->operands.count; i++)
        operand(call, i);
    Types arguments = values_types(call->scratch, call->operands);
    Op *module = op_create(cx, &(OpState){OP_MODULE, .loc = call->builder->loc, .region_count = 1});
    block_new(cx, &module->regions[0]);
    Editor editor = {cx, call->scratch, module, symbol_table_new(cx, call->scratch, module)};
    Op *function = add_function(&editor, "custom", module->loc);
    Builder builder = builder_before(&editor, function);
    builder = builder_at_end(&builder, build_block(&builder, function, 0, arguments));
    Op *copy = build_op(&builder, OP_TFL_CUSTOM, builder.block->arguments,
                        values_types(call->scratch, call->op->results), call->attributes, 0);
    build_op(&builder, OP_FUNC_RETURN, copy->results, NO_TYPES, NULL, 0);
    function_update_type(&editor, function);
    must(call, lower_tflite(cx, function, arguments));
    return inline_function(call, function);
}

static Value *lower_set_size(Call *call)
{
    Value *x = operand(call, 0);
    int axis = axis_operand(call, 1, value_rank(x));
    index_operand(call, 2);
    return build_bounded(call, x,
                         (Bound){build_convert(call->builder, scalar_operand(call, 2), type_i32(call->cx)), axis});
}

const Lowering MODULE_LOWERINGS[] = {
#include "dialect/array/xla.def"
    {"tfl.custom", lower_custom},
    {NULL},
};
