/* The forms of the dialects' attributes, and the check against them. */
#include "dialect/form.h"

#include <string.h>

#include "ir/spelling.h"

#define INTEGER_FROM(width, start)                                                                                     \
    {                                                                                                                  \
        "an i" #width " of at least " #start, ATTRIBUTE_INTEGER, .bits = (width), .has_least = true, .least = (start)  \
    }
#define ENUM(enum_name)                                                                                                \
    {                                                                                                                  \
        "a #" enum_name, ATTRIBUTE_ENUM, enum_name                                                                     \
    }
#define RECORD(record_name)                                                                                            \
    {                                                                                                                  \
        "a #" record_name, ATTRIBUTE_RECORD, record_name                                                               \
    }
#define LIST(description, item_form)                                                                                   \
    {                                                                                                                  \
        description, ATTRIBUTE_LIST, .item = &FORM_##item_form                                                         \
    }

const Form FORM_UNIT = {"a unit", ATTRIBUTE_UNIT};
const Form FORM_BOOL = {"true or false", ATTRIBUTE_INTEGER, .bits = 1};
const Form FORM_I32 = {"an i32", ATTRIBUTE_INTEGER, .bits = 32};
const Form FORM_I32_FROM_0 = INTEGER_FROM(32, 0);
const Form FORM_I32_FROM_1 = INTEGER_FROM(32, 1);
const Form FORM_I64 = {"an i64", ATTRIBUTE_INTEGER, .bits = 64};
const Form FORM_I64_FROM_0 = INTEGER_FROM(64, 0);
const Form FORM_I64_FROM_1 = INTEGER_FROM(64, 1);
const Form FORM_FLOAT = {"a float", ATTRIBUTE_FLOAT};
const Form FORM_OPAQUE = {"an attribute of its dialect", ATTRIBUTE_OPAQUE};
static const Form FORM_FLOAT_OR_COMPLEX = {"a number", ATTRIBUTE_FLOAT, .otherwise = &FORM_OPAQUE};
const Form FORM_NUMBER = {"a number", ATTRIBUTE_INTEGER, .otherwise = &FORM_FLOAT_OR_COMPLEX};
const Form FORM_STRING = {"a string", ATTRIBUTE_STRING};
const Form FORM_TYPE = {"a type", ATTRIBUTE_TYPE};
const Form FORM_SYMBOL = {"a symbol", ATTRIBUTE_SYMBOL};
const Form FORM_DICTIONARY = {"a dictionary", ATTRIBUTE_DICTIONARY};
const Form FORM_DENSE = {"a dense tensor", ATTRIBUTE_DENSE};
/* A dense_resource whose blob is not in the file is kept as text. */
const Form FORM_ELEMENTS = {"a dense tensor", ATTRIBUTE_DENSE, .otherwise = &FORM_OPAQUE};
const Form FORM_BOOLS = {"an array<i1>", ATTRIBUTE_ARRAY, .bits = 1};
const Form FORM_I32S = {"an array<i32>", ATTRIBUTE_ARRAY, .bits = 32};
const Form FORM_I64S = {"an array<i64>", ATTRIBUTE_ARRAY, .bits = 64};
const Form FORM_I64_TENSOR = {"a dense tensor of i64", ATTRIBUTE_DENSE, .bits = 64};
const Form FORM_STRING_OR_DICTIONARY = {"a string or a dictionary", ATTRIBUTE_STRING, .otherwise = &FORM_DICTIONARY};

const Form FORM_INTEGER = {"an integer", ATTRIBUTE_INTEGER};
const Form FORM_INTEGERS = LIST("a list of integers", INTEGER);
const Form FORM_FLOATS = LIST("a list of floats", FLOAT);
static const Form FORM_MESH_AXES = RECORD("stablehlo.replica_group_mesh_axes");
const Form FORM_SYMBOLS = LIST("a list of symbols", SYMBOL);
const Form FORM_SYMBOL_LISTS = LIST("a list of lists of symbols", SYMBOLS);
const Form FORM_DICTIONARIES = LIST("a list of dictionaries", DICTIONARY);
const Form FORM_INTEGER_LISTS = LIST("a list of lists of integers", INTEGERS);
const Form FORM_LAYOUTS = LIST("a list of dense tensors of index", I64_TENSOR);
const Form FORM_TILINGS = LIST("a list of lists of dense tensors of index", LAYOUTS);
const Form FORM_REPLICA_GROUPS = {"a dense tensor of i64 or the axes of a mesh", ATTRIBUTE_DENSE, .bits = 64,
                                  .otherwise = &FORM_MESH_AXES};

const Form FORM_COMPARISON_DIRECTION = ENUM("stablehlo.comparison_direction");
const Form FORM_COMPARISON_TYPE = ENUM("stablehlo.comparison_type");
const Form FORM_FFT_TYPE = ENUM("stablehlo.fft_type");
const Form FORM_TRANSPOSE = ENUM("stablehlo.transpose");
const Form FORM_RNG_DISTRIBUTION = ENUM("stablehlo.rng_distribution");
const Form FORM_RNG_ALGORITHM = ENUM("stablehlo.rng_algorithm");
static const Form FORM_PRECISION = ENUM("stablehlo.precision");
const Form FORM_PRECISIONS = LIST("a list of #stablehlo.precision", PRECISION);
const Form FORM_ACCURACY_MODE = ENUM("stablehlo.result_accuracy_mode");
const Form FORM_ACCURACY = RECORD("stablehlo.result_accuracy");
const Form FORM_CHANNEL = RECORD("stablehlo.channel_handle");
const Form FORM_DOT = RECORD("stablehlo.dot");
const Form FORM_DOT_ALGORITHM = RECORD("stablehlo.dot_algorithm");
const Form FORM_CONVOLUTION = RECORD("stablehlo.conv");
const Form FORM_GATHER = RECORD("stablehlo.gather");
const Form FORM_SCATTER = RECORD("stablehlo.scatter");
static const Form FORM_ALIAS = RECORD("stablehlo.output_operand_alias");
const Form FORM_ALIASES = LIST("a list of #stablehlo.output_operand_alias", ALIAS);

const Form FORM_CHLO_COMPARISON_DIRECTION = ENUM("chlo.comparison_direction");
const Form FORM_CHLO_COMPARISON_TYPE = ENUM("chlo.comparison_type");
static const Form FORM_CHLO_PRECISION = ENUM("chlo.precision");
const Form FORM_CHLO_PRECISIONS = LIST("a list of #chlo.precision", CHLO_PRECISION);
const Form FORM_RAGGED_DOT = RECORD("chlo.ragged_dot");

const Form FORM_MIRROR_PAD_MODE = ENUM("tfl.mirror_pad_attr");
const Form FORM_LSTM_KERNEL = ENUM("tfl.lstm_kernel_type_attr");

const Form FORM_LIST = {"a list", ATTRIBUTE_LIST};
const Form FORM_CONSTANT = {"a dense tensor or a number", ATTRIBUTE_DENSE, .otherwise = &FORM_NUMBER};
const Form FORM_TF_SHAPE = RECORD("tf_type.shape");

static bool holds_integers(const Attribute *attribute, int bits)
{
    const Type *element = type_element(attribute->type);
    return (type_is_integer(element) || type_is_bool(element)) && element->bits == bits;
}

static bool has_form(const Form *form, const Attribute *attribute)
{
    if (attribute->kind != form->kind)
        return form->otherwise && has_form(form->otherwise, attribute);
    for (int i = 0; form->item && i < attribute->count; i++)
        if (!has_form(form->item, attribute->items[i]))
            return false;
    return (!form->name || strcmp(form->name, attribute->name) == 0) &&
           (!form->bits || holds_integers(attribute, form->bits)) &&
           (!form->has_least || attribute->integer >= form->least) &&
           (form->kind != ATTRIBUTE_SYMBOL || !attribute->count);
}

const char *named_forms_fault(Context *cx, const NamedForm *forms, const Attribute *holder)
{
    for (; forms && forms->name; forms++) {
        const Attribute *attribute = attribute_field(holder, forms->name);
        if (!attribute && !forms->optional)
            return arena_format(cx->arena, "no '%s'; expected %s", forms->name, forms->form->description);
        if (attribute && !has_form(forms->form, attribute))
            return arena_format(cx->arena, "%s = %.200s; expected %s", forms->name, attribute_text(cx, attribute),
                                forms->form->description);
    }
    return NULL;
}
