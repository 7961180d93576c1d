/* The records and enumerations that attributes can be. Fields and words are in the order of text and bytecode. */
#pragma once

#include "ir/attribute.h"

typedef enum { FIELD_DIMS, FIELD_INTEGER, FIELD_DOUBLE, FIELD_BOOLEAN, FIELD_TYPE, FIELD_ATTRIBUTE } FieldKind;

typedef struct {
    const char *name;
    FieldKind kind;
    bool positive;
} FieldInfo;

enum { MOST_RECORD_FIELDS = 9, MOST_ENUM_WORDS = 6 };

typedef struct {
    const char *name;
    bool sparse;                              /* text leaves out the fields that are zero or empty */
    FieldInfo fields[MOST_RECORD_FIELDS + 1]; /* up to the first without a name */
} RecordInfo;

typedef struct {
    const char *name;
    const char *words[MOST_ENUM_WORDS]; /* by number; NULL where a number has none */
    bool dotted;                        /* #dialect.name<WORD>, not #dialect<name WORD> */
} EnumInfo;

/* NULL where there is none of that name. */
const RecordInfo *record_info(const char *name);
const EnumInfo *enum_info(const char *name);

/* From one value for each field, in the table's order. Empty arrays and NULLs are left out. */
const Attribute *record_from_values(Context *cx, const RecordInfo *info, const Attribute *const *values);

/* A convolution's input, kernel or output. Its three fields in "stablehlo.conv" are two named dimensions, which text
 * writes as these letters, and the spatial ones. */
enum { CONVOLUTION_LAYOUT_COUNT = 3, CONVOLUTION_LAYOUT_FIELDS = 3 };
static inline const char *convolution_layout_letters(int layout)
{
    return layout == 1 ? "io" : "bf";
}
