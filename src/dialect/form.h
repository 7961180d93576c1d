/* The forms that attributes must have. */
#pragma once

#include "ir/attribute.h"

typedef struct Form Form;

/* An attribute of an op, or a field of a record. A list of them ends with one that has no name. */
typedef struct {
    const char *name;
    const Form *form;
    bool optional;
} NamedForm;

#define NEEDS(name, form)                                                                                              \
    {                                                                                                                  \
        name, &FORM_##form, false                                                                                      \
    }
#define MAY_HAVE(name, form)                                                                                           \
    {                                                                                                                  \
        name, &FORM_##form, true                                                                                       \
    }
#define NAMED_FORMS(...) ((const NamedForm[]){__VA_ARGS__, {NULL}})

/* What is left zero is not checked. Nor are words and fields: the readers hold those to ir/vocabulary.h. */
struct Form {
    const char *description;
    AttributeKind kind;
    const char *name; /* of an enum or record */
    int bits;         /* of an integer, or the integers in an array or tensor */
    bool has_least;
    int64_t least;
    const Form *item;      /* of a list */
    const Form *otherwise; /* what an attribute of another kind may be */
};

extern const Form FORM_UNIT, FORM_BOOL, FORM_I32, FORM_I32_FROM_0, FORM_I32_FROM_1, FORM_I64, FORM_I64_FROM_0,
    FORM_I64_FROM_1, FORM_FLOAT, FORM_NUMBER, FORM_OPAQUE, FORM_STRING, FORM_TYPE, FORM_SYMBOL, FORM_DICTIONARY,
    FORM_DENSE, FORM_ELEMENTS, FORM_BOOLS, FORM_I32S, FORM_I64S, FORM_I64_TENSOR, FORM_SYMBOLS, FORM_SYMBOL_LISTS,
    FORM_DICTIONARIES, FORM_INTEGER_LISTS, FORM_LAYOUTS, FORM_TILINGS, FORM_STRING_OR_DICTIONARY, FORM_REPLICA_GROUPS;

extern const Form FORM_COMPARISON_DIRECTION, FORM_COMPARISON_TYPE, FORM_PRECISIONS, FORM_FFT_TYPE, FORM_TRANSPOSE,
    FORM_RNG_DISTRIBUTION, FORM_RNG_ALGORITHM, FORM_ACCURACY_MODE, FORM_ACCURACY, FORM_CHANNEL, FORM_DOT,
    FORM_DOT_ALGORITHM, FORM_CONVOLUTION, FORM_GATHER, FORM_SCATTER, FORM_ALIASES;

extern const Form FORM_CHLO_COMPARISON_DIRECTION, FORM_CHLO_COMPARISON_TYPE, FORM_CHLO_PRECISIONS, FORM_RAGGED_DOT;

extern const Form FORM_INTEGERS, FORM_FLOATS, FORM_MIRROR_PAD_MODE, FORM_LSTM_KERNEL;

extern const Form FORM_INTEGER, FORM_LIST, FORM_CONSTANT, FORM_TF_SHAPE;

/* What is wrong with the attributes or fields in `holder`, which may be NULL; NULL if nothing is. */
const char *named_forms_fault(Context *cx, const NamedForm *forms, const Attribute *holder);
