/* Types and attributes as MLIR writes them, for the printer and for messages. */
#pragma once

#include "ir/attribute.h"

void type_write(Text *text, const Type *type);
void attribute_write(Text *text, const Attribute *attribute);

/* For messages; the text lives as long as the context. */
const char *type_text(Context *cx, const Type *type);
const char *attribute_text(Context *cx, const Attribute *attribute);

/* Parts of the above, which the custom forms of ops use too. */
void types_write(Text *text, Types types);
/* (inputs) -> results */
void signature_write(Text *text, Types inputs, Types results);
void string_write(Text *text, Bytes string);
/* Bare if it is an identifier, else quoted. */
void name_write(Text *text, const char *name);
/* [1, 2, ?] */
void dims_write(Text *text, Dims dims);
/* Without `prefix`, if the attribute is kept as text that starts with it. */
void stripped_write(Text *text, const Attribute *attribute, const char *prefix);
/* name = value */
void field_write(Text *text, Field field);
/* What follows a record's name, from < to >. */
void record_body_write(Text *text, const Attribute *record);
/* [b, 0, f]x[0, i, o]->[b, 0, f]. False, with nothing written, if the record cannot be put that way. */
bool convolution_layouts_write(Text *text, const Attribute *record);

/* A boolean, integer or float, from its bits. Returns whether it is written as a decimal number. */
bool number_write(Text *text, const Type *type, uint64_t bits);
/* What stands between dense< and >. */
void dense_elements_write(Text *text, const Attribute *dense);
/* The hexadecimal digits of the elements as MLIR stores them: each in whole bytes, zero-extended. */
void dense_hex_write(Text *text, const Attribute *dense);

static inline bool starts_identifier(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

static inline bool continues_identifier(char c)
{
    return starts_identifier(c) || (c >= '0' && c <= '9') || c == '$' || c == '.';
}
