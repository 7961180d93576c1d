/* The forms of the dialects' attributes, and the check against them. */
#include "dialect/form.h"

#include <string.h>

#include "ir/spelling.h"

#define INTEGER_FROM(width, least)                                                                                     \
    {                                                                                                                  \
        "an i" #width " of at least " #least, ATTRIBUTE_INTEGER, .bits = (width), .bounded = true,                     \
                                                                 .above = -1 + (least)                                 \
    }
#define ENUM(enum_name, choices)                                                                                       \
    {                                                                                                                  \
        "a #" enum_name ", one of" choices, ATTRIBUTE_ENUM, enum_name, choices                                         \
    }
#define RECORD(record_name, ...)                                                                                       \
    {                                                                                                                  \
        "a #" record_name, ATTRIBUTE_RECORD, record_name, .fields = NAMED_FORMS(__VA_ARGS__)                           \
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
const Form FORM_STRING = {"a string", ATTRIBUTE_STRING};
const Form FORM_TYPE = {"a type", ATTRIBUTE_TYPE};
const Form FORM_SYMBOL = {"a symbol", ATTRIBUTE_SYMBOL};
const Form FORM_DICTIONARY = {"a dictionary", ATTRIBUTE_DICTIONARY};
const Form FORM_DENSE = {"a dense tensor", ATTRIBUTE_DENSE};
const Form FORM_BOOLS = {"an array<i1>", ATTRIBUTE_ARRAY, .bits = 1};
const Form FORM_I32S = {"an array<i32>", ATTRIBUTE_ARRAY, .bits = 32};
const Form FORM_I64S = {"an array<i64>", ATTRIBUTE_ARRAY, .bits = 64};
const Form FORM_I64_TENSOR = {"a dense tensor of i64", ATTRIBUTE_DENSE, .bits = 64};
const Form FORM_STRING_OR_DICTIONARY = {"a string or a dictionary", ATTRIBUTE_STRING, .otherwise = &FORM_DICTIONARY};

static const Form FORM_INTEGER = {"an integer", ATTRIBUTE_INTEGER};
static const Form FORM_INTEGERS = LIST("a list of integers", INTEGER);
static const Form FORM_MESH_AXES = {"the axes of a mesh", ATTRIBUTE_OPAQUE};
const Form FORM_SYMBOLS = LIST("a list of symbols", SYMBOL);
const Form FORM_SYMBOL_LISTS = LIST("a list of lists of symbols", SYMBOLS);
const Form FORM_DICTIONARIES = LIST("a list of dictionaries", DICTIONARY);
const Form FORM_INTEGER_LISTS = LIST("a list of lists of integers", INTEGERS);
const Form FORM_LAYOUTS = LIST("a list of dense tensors of index", I64_TENSOR);
const Form FORM_TILINGS = LIST("a list of lists of dense tensors of index", LAYOUTS);
const Form FORM_REPLICA_GROUPS = {"a dense tensor of i64 or the axes of a mesh", ATTRIBUTE_DENSE, .bits = 64,
                                  .otherwise = &FORM_MESH_AXES};

#define DIRECTIONS " EQ NE GE GT LE LT"
#define ORDERS " NOTYPE FLOAT TOTALORDER SIGNED UNSIGNED"
#define PRECISIONS " DEFAULT HIGH HIGHEST"
#define DOT_FIELDS                                                                                                     \
    MAY_HAVE("lhs_batching_dimensions", I64S), MAY_HAVE("rhs_batching_dimensions", I64S),                              \
        MAY_HAVE("lhs_contracting_dimensions", I64S), MAY_HAVE("rhs_contracting_dimensions", I64S)

const Form FORM_COMPARISON_DIRECTION = ENUM("stablehlo.comparison_direction", DIRECTIONS);
const Form FORM_COMPARISON_TYPE = ENUM("stablehlo.comparison_type", ORDERS);
const Form FORM_FFT_TYPE = ENUM("stablehlo.fft_type", " FFT IFFT RFFT IRFFT");
const Form FORM_TRANSPOSE = ENUM("stablehlo.transpose", " NO_TRANSPOSE TRANSPOSE ADJOINT");
const Form FORM_RNG_DISTRIBUTION = ENUM("stablehlo.rng_distribution", " UNIFORM NORMAL");
const Form FORM_RNG_ALGORITHM = ENUM("stablehlo.rng_algorithm", " DEFAULT THREE_FRY PHILOX");
static const Form FORM_PRECISION = ENUM("stablehlo.precision", PRECISIONS);
const Form FORM_PRECISIONS = LIST("a list of #stablehlo.precision", PRECISION);
static const Form FORM_ACCURACY_MODE = ENUM("stablehlo.result_accuracy_mode", " DEFAULT HIGHEST TOLERANCE");
const Form FORM_ACCURACY = RECORD("stablehlo.result_accuracy", MAY_HAVE("atol", FLOAT), MAY_HAVE("rtol", FLOAT),
                                  MAY_HAVE("ulps", I64_FROM_0), NEEDS("mode", ACCURACY_MODE));
const Form FORM_CHANNEL = RECORD("stablehlo.channel_handle", NEEDS("handle", I64), NEEDS("type", I64));
const Form FORM_DOT = RECORD("stablehlo.dot", DOT_FIELDS);
const Form FORM_DOT_ALGORITHM =
    RECORD("stablehlo.dot_algorithm", NEEDS("lhs_precision_type", TYPE), NEEDS("rhs_precision_type", TYPE),
           NEEDS("accumulation_type", TYPE), NEEDS("lhs_component_count", I64_FROM_1),
           NEEDS("rhs_component_count", I64_FROM_1), NEEDS("num_primitive_operations", I64_FROM_1),
           NEEDS("allow_imprecise_accumulation", BOOL));
const Form FORM_CONVOLUTION =
    RECORD("stablehlo.conv", MAY_HAVE("input_batch_dimension", I64), MAY_HAVE("input_feature_dimension", I64),
           MAY_HAVE("input_spatial_dimensions", I64S), MAY_HAVE("kernel_input_feature_dimension", I64),
           MAY_HAVE("kernel_output_feature_dimension", I64), MAY_HAVE("kernel_spatial_dimensions", I64S),
           MAY_HAVE("output_batch_dimension", I64), MAY_HAVE("output_feature_dimension", I64),
           MAY_HAVE("output_spatial_dimensions", I64S));
const Form FORM_GATHER =
    RECORD("stablehlo.gather", MAY_HAVE("offset_dims", I64S), MAY_HAVE("collapsed_slice_dims", I64S),
           MAY_HAVE("operand_batching_dims", I64S), MAY_HAVE("start_indices_batching_dims", I64S),
           MAY_HAVE("start_index_map", I64S), MAY_HAVE("index_vector_dim", I64_FROM_0));
const Form FORM_SCATTER =
    RECORD("stablehlo.scatter", MAY_HAVE("update_window_dims", I64S), MAY_HAVE("inserted_window_dims", I64S),
           MAY_HAVE("input_batching_dims", I64S), MAY_HAVE("scatter_indices_batching_dims", I64S),
           MAY_HAVE("scatter_dims_to_operand_dims", I64S), MAY_HAVE("index_vector_dim", I64_FROM_0));
static const Form FORM_ALIAS = RECORD("stablehlo.output_operand_alias", MAY_HAVE("output_tuple_indices", I64S),
                                      MAY_HAVE("operand_index", I64_FROM_0), MAY_HAVE("operand_tuple_indices", I64S));
const Form FORM_ALIASES = LIST("a list of #stablehlo.output_operand_alias", ALIAS);

const Form FORM_CHLO_COMPARISON_DIRECTION = ENUM("chlo.comparison_direction", DIRECTIONS);
const Form FORM_CHLO_COMPARISON_TYPE = ENUM("chlo.comparison_type", ORDERS);
static const Form FORM_CHLO_PRECISION = ENUM("chlo.precision", PRECISIONS);
const Form FORM_CHLO_PRECISIONS = LIST("a list of #chlo.precision", CHLO_PRECISION);
const Form FORM_RAGGED_DOT = RECORD("chlo.ragged_dot", DOT_FIELDS, MAY_HAVE("lhs_ragged_dimensions", I64S),
                                    MAY_HAVE("rhs_group_dimensions", I64S));

static bool is_among(const char *words, Bytes word)
{
    for (const char *space = words; space; space = strchr(space + 1, ' '))
        if (strcspn(space + 1, " ") == word.size && memcmp(space + 1, word.at, word.size) == 0)
            return true;
    return false;
}

static bool has_only_known_fields(const NamedForm *forms, const Attribute *record)
{
    int known = 0;
    for (; forms->name; forms++)
        known += attribute_field(record, forms->name) != NULL;
    return known == record->count;
}

static bool holds_integers(const Attribute *attribute, int bits)
{
    /* A resource may have been stripped of its data. */
    if (attribute->kind == ATTRIBUTE_DENSE && !attribute->bytes.size && type_element_count(attribute->type))
        return false;
    const Type *element = type_element(attribute->type);
    return (type_is_integer(element) || type_is_bool(element)) && element->bits == bits;
}

static bool has_form(Context *cx, const Form *form, const Attribute *attribute)
{
    if (attribute->kind != form->kind)
        return form->otherwise && has_form(cx, form->otherwise, attribute);
    if ((form->name && strcmp(form->name, attribute->name) != 0) ||
        (form->words && !is_among(form->words, attribute->bytes)) ||
        (form->bits && !holds_integers(attribute, form->bits)) ||
        (form->bounded && attribute->integer <= form->above) || (form->kind == ATTRIBUTE_SYMBOL && attribute->count))
        return false;
    for (int i = 0; form->item && i < attribute->count; i++)
        if (!has_form(cx, form->item, attribute->items[i]))
            return false;
    return !form->fields ||
           (has_only_known_fields(form->fields, attribute) && !named_forms_fault(cx, form->fields, attribute));
}

const char *named_forms_fault(Context *cx, const NamedForm *forms, const Attribute *holder)
{
    for (; forms && forms->name; forms++) {
        const Form *form = forms->form;
        const Attribute *attribute = attribute_field(holder, forms->name);
        if (attribute ? has_form(cx, form, attribute) : forms->optional)
            continue;
        if (!attribute)
            return arena_format(cx->arena, "no '%s'; expected %s", forms->name, form->description);
        const char *inner = form->fields && attribute->kind == form->kind && strcmp(form->name, attribute->name) == 0
                                ? named_forms_fault(cx, form->fields, attribute)
                                : NULL;
        if (inner)
            return arena_format(cx->arena, "in '%s' %s", forms->name, inner);
        return arena_format(cx->arena, "%s = %.200s; expected %s", forms->name, attribute_text(cx, attribute),
                            form->description);
    }
    return NULL;
}
