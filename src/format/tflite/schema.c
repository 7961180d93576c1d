#include "format/tflite/schema.h"

#include <string.h>

#include "ir/element.h"

#define OPTION_FIELDS(...) ((const Option[]){__VA_ARGS__, {OPTION_END}})
#define OPTIONS(name, tag, ...) static const Options name##_OPTIONS = {tag, OPTION_FIELDS(__VA_ARGS__)};
#define SECOND_OPTIONS(name, tag, ...) RECORD_OPTIONS(name, tag, NULL, NULL, __VA_ARGS__)
#define RECORD_OPTIONS(name, tag, record, attribute, ...)                                                              \
    static const Options name##_OPTIONS = {tag, OPTION_FIELDS(__VA_ARGS__), true, record, attribute};
#include "format/tflite/options.def"
OPTIONS(NO, 0, {OPTION_END})

static const Builtin BUILTINS[] = {
#define BUILTIN(code, name, op, options, operands) [code] = {#name, OP_##op, &options##_OPTIONS, operands},
#include "format/tflite/builtins.def"
};

const char *const LSTM_INTERMEDIATES[LSTM_INTERMEDIATE_COUNT] = {
    "input_to_input_intermediate", "input_to_forget_intermediate", "input_to_cell_intermediate",
    "input_to_output_intermediate", "effective_hidden_scale_intermediate"};

const Builtin *tflite_builtin(int64_t code)
{
    return code >= 0 && code < COUNT_OF(BUILTINS) && BUILTINS[code].name ? &BUILTINS[code] : NULL;
}

int tflite_builtin_code(int kind)
{
    for (int code = 0; kind != OP_UNREGISTERED && code < COUNT_OF(BUILTINS); code++)
        if ((int)BUILTINS[code].kind == kind)
            return code;
    return -1;
}

static const struct {
    ElementCode code;
    const char *text; /* of an opaque type */
} ELEMENTS[] = {
    [0] = {{TYPE_FLOAT, FLOAT_F32}},
    [1] = {{TYPE_FLOAT, FLOAT_F16}},
    [2] = {{TYPE_INTEGER, 32}},
    [3] = {{TYPE_INTEGER, 8, UNSIGNED}},
    [4] = {{TYPE_INTEGER, 64}},
    [5] = {.text = "!tf_type.string"},
    [6] = {{TYPE_INTEGER, 1}},
    [7] = {{TYPE_INTEGER, 16}},
    [8] = {{TYPE_COMPLEX, FLOAT_F32}},
    [9] = {{TYPE_INTEGER, 8}},
    [10] = {{TYPE_FLOAT, FLOAT_F64}},
    [11] = {{TYPE_COMPLEX, FLOAT_F64}},
    [12] = {{TYPE_INTEGER, 64, UNSIGNED}},
    [13] = {.text = "!tf_type.resource"},
    [14] = {.text = "!tf_type.variant"},
    [15] = {{TYPE_INTEGER, 32, UNSIGNED}},
    [16] = {{TYPE_INTEGER, 16, UNSIGNED}},
    [17] = {{TYPE_INTEGER, 4}},
    [18] = {{TYPE_FLOAT, FLOAT_BF16}},
    [19] = {{TYPE_INTEGER, 2}},
    [20] = {{TYPE_INTEGER, 4, UNSIGNED}},
    [21] = {{TYPE_FLOAT, FLOAT_F8E4M3FN}},
    [22] = {{TYPE_FLOAT, FLOAT_F8E5M2}},
};

const Type *tflite_element_type(Context *cx, int64_t code)
{
    if (code < 0 || code >= COUNT_OF(ELEMENTS))
        return NULL;
    const char *text = ELEMENTS[code].text;
    return text ? type_opaque_of(cx, text, NO_TYPES) : element_of_code(cx, ELEMENTS[code].code);
}

int tflite_element_code(Context *cx, const Type *type)
{
    const Type *element = type_is_quantized(type) ? type_element(type)->quantization.storage : type_element(type);
    if (element->kind == TYPE_INTEGER && element->signedness == SIGNED)
        element = type_integer(cx, element->bits, SIGNLESS);
    for (int code = 0; code < COUNT_OF(ELEMENTS); code++) {
        /* A resource or a variant may go on to say what it holds. */
        const char *text = ELEMENTS[code].text;
        if (text ? element->kind == TYPE_OPAQUE && strncmp(element->text, text, strlen(text)) == 0
                 : element == tflite_element_type(cx, code))
            return code;
    }
    return -1;
}
