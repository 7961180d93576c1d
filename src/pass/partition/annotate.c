/* annotate_devices: says on each tfl op which of the wanted devices support it, and reports those that the GPU lacks.
 */
#include <string.h>
#include <strings.h>

#include "pass/partition/partition.h"
#include "pass/pass.h"

enum { MOST_REPORTS = 50 };

const char *const DEVICE_NAMES[DEVICE_COUNT] = {"CPU", "GPU"};

typedef struct {
    Context *cx;
    bool wanted[DEVICE_COUNT];
    int obstacle_count;
} Annotator;

bool is_known_before_running(const Value *value)
{
    const Op *op = value->op;
    if (op && op->kind == OP_TFL_DEQUANTIZE)
        op = op_operand(op, 0)->op;
    return op && (op->traits & TRAIT_CONSTANT || op->kind == OP_TFL_PSEUDO_QCONST || op->kind == OP_TFL_NO_VALUE ||
                  op->kind == OP_TFL_BLOCKWISE_DEQUANTIZE);
}

bool device_supports(Device device, const Op *op)
{
    const Attribute *names = op_attribute(op, SUPPORTED_DEVICES);
    for (int i = 0; names && names->kind == ATTRIBUTE_LIST && i < names->count; i++)
        if (names->items[i]->kind == ATTRIBUTE_STRING && strcmp(names->items[i]->bytes.at, DEVICE_NAMES[device]) == 0)
            return true;
    return false;
}

static bool is_operator(const Op *op)
{
    bool is_data = op->results.count == 1 && op->kind != OP_TFL_DEQUANTIZE && is_known_before_running(op_result(op));
    return op_in_dialect(op, "tfl") && !(op->traits & TRAIT_TERMINATOR) && !is_data;
}

static const char *inference_type(const Op *op)
{
    const Type *quantized = NULL;
    bool has_floats = false;
    for (int i = op->operands.count - 1; i >= 0; i--) {
        const Type *type = op_operand(op, i)->type;
        has_floats |= type_is_float(type);
        quantized = type_is_quantized(type) ? type_element(type)->quantization.storage : quantized;
    }
    if (!quantized || has_floats)
        return quantized ? "HYBRID" : "FLOAT";
    return quantized->bits == 16         ? "QUANTIZED_INT16"
           : type_is_unsigned(quantized) ? "QUANTIZED_UINT8"
                                         : "QUANTIZED_INT8";
}

static Status annotate_op(void *user, Op *op)
{
    Annotator *annotator = user;
    Context *cx = annotator->cx;
    if (!is_operator(op))
        return STATUS_OK;
    const char *obstacle = annotator->wanted[DEVICE_GPU] ? gpu_obstacle(cx, op) : NULL;
    if (obstacle && annotator->obstacle_count++ < MOST_REPORTS)
        diagnose(cx, annotator->wanted[DEVICE_CPU] ? SEVERITY_WARNING : SEVERITY_ERROR, op_source(cx, op),
                 "'%s' cannot run on the GPU delegate: it %s", op->name, obstacle);
    const Attribute *names[DEVICE_COUNT];
    int count = 0;
    for (int device = 0; device < DEVICE_COUNT; device++)
        if (annotator->wanted[device] && (device != DEVICE_GPU || !obstacle))
            names[count++] = attribute_string(cx, DEVICE_NAMES[device]);
    op_set_attribute(cx, op, SUPPORTED_DEVICES, attribute_list(cx, names, count));
    op_set_attribute(cx, op, INFERENCE_TYPE, attribute_string(cx, inference_type(op)));
    return STATUS_OK;
}

static Status parse_devices(Annotator *annotator, const char *list)
{
    for (const char *word = list;; word += strcspn(word, ",") + 1) {
        size_t size = strcspn(word, ",");
        int device = 0;
        while (device < DEVICE_COUNT &&
               (size != strlen(DEVICE_NAMES[device]) || strncasecmp(word, DEVICE_NAMES[device], size) != 0))
            device++;
        if (device == DEVICE_COUNT)
            return error_at(annotator->cx, NULL, "'%.*s' is not a device; expected gpu or cpu", (int)size, word);
        annotator->wanted[device] = true;
        if (!word[size])
            return STATUS_OK;
    }
}

Status annotate_devices(Context *cx, Op *module, const char *options)
{
    Annotator annotator = {cx};
    TRY(parse_devices(&annotator, pass_option(cx->arena, options, "devices", "gpu,cpu")));
    TRY(op_walk(module, annotate_op, &annotator));
    if (annotator.obstacle_count > MOST_REPORTS)
        diagnose(cx, annotator.wanted[DEVICE_CPU] ? SEVERITY_WARNING : SEVERITY_ERROR, NULL,
                 "%d more ops cannot run on the GPU delegate", annotator.obstacle_count - MOST_REPORTS);
    return annotator.obstacle_count && !annotator.wanted[DEVICE_CPU] ? STATUS_ERROR : STATUS_OK;
}
