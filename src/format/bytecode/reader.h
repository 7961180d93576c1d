/* The parts of the bytecode reader. After a failure (see cursor.h) they still return a type or an attribute. */
#pragma once

#include "format/bytecode/codes.h"
#include "format/bytecode/cursor.h"
#include "ir/op.h"

/* An attribute, a location or a type. It is decoded when first referred to. */
typedef struct {
    Cursor data;
    const char *dialect;
    bool is_text;
    enum { ENTRY_WAITING, ENTRY_DECODING, ENTRY_DONE } state;
    const Type *type;
    const Attribute *attribute; /* NULL for a location */
    const Location *loc;
    int depth;
    int64_t size; /* with all that it refers to written out */
} Entry;

typedef struct {
    const char *name;
    int kind;
    bool was_registered; /* when it was written, which decides how its properties are stored */
    bool is_vhlo;
    const VhloOp *vhlo; /* NULL for a VHLO op without attributes */
} OpName;

typedef struct {
    const char *name;
    Bytes blob; /* at NULL where the file lacks it */
} Resource;

typedef struct {
    Source source;
    Context *cx;
    Arena *scratch;
    VECTOR(Bytes) strings;
    VECTOR(const char *) dialects;
    VECTOR(OpName) op_names;
    VECTOR(Entry) attributes;
    VECTOR(Entry) types;
    VECTOR(Cursor) properties;
    VECTOR(Resource) resources;
    Entry *decoding; /* the innermost */
    int depth;
} Reader;

typedef VECTOR(Field) DecodedFields;

/* entries.c: these take a reference to something in a table. */
Bytes take_string(Reader *reader, Cursor *cursor);
const Attribute *take_attribute(Reader *reader, Cursor *cursor);
/* May be NULL. */
const Attribute *take_optional_attribute(Reader *reader, Cursor *cursor);
const Attribute *take_attribute_of_kind(Reader *reader, Cursor *cursor, AttributeKind kind);
/* A string attribute, interned. */
const char *take_name(Reader *reader, Cursor *cursor);
const Location *take_location(Reader *reader, Cursor *cursor);
const Type *type_at(Reader *reader, const Cursor *cursor, uint64_t index);
const Type *take_type(Reader *reader, Cursor *cursor);
Types take_types(Reader *reader, Cursor *cursor);

/* builtin.c: encodings that VHLO shares. */
const Attribute *decode_list(Reader *reader, Cursor *cursor);
const Attribute *decode_dictionary(Reader *reader, Cursor *cursor);
const Attribute *decode_string(Reader *reader, Cursor *cursor);
const Attribute *decode_number(Reader *reader, Cursor *cursor, AttributeKind kind);
const Attribute *decode_dense(Reader *reader, Cursor *cursor);
const Type *decode_function(Reader *reader, Cursor *cursor);
const Type *decode_complex(Reader *reader, Cursor *cursor);
const Type *decode_tensor(Reader *reader, Cursor *cursor, const Attribute *encoding);
const Type *decode_unranked(Reader *reader, Cursor *cursor);
/* Refuses a name that is there twice. */
const Attribute *checked_dictionary(Reader *reader, const Cursor *cursor, const DecodedFields *fields);

/* Each dialect's encodings, after their code. NULL for a code that is not known. */
const Attribute *decode_builtin_attribute(Reader *reader, Cursor *cursor, uint64_t code);
const Attribute *decode_vhlo_attribute(Reader *reader, Cursor *cursor, uint64_t code);
const Attribute *decode_sdy_attribute(Reader *reader, Cursor *cursor, uint64_t code);
const Type *decode_builtin_type(Reader *reader, Cursor *cursor, uint64_t code);
const Type *decode_vhlo_type(Reader *reader, Cursor *cursor, uint64_t code);
/* False, with nothing taken, if the builtin attribute's code is not that of a location. */
bool decode_location(Reader *reader, Cursor *cursor, uint64_t code, const Location **loc);

/* vhlo_ops.c */
/* False if there is no such op in the versions that are known. */
bool find_vhlo_op(Context *cx, const char *versioned_name, OpName *name);
/* Appends the StableHLO attributes that a VHLO op's properties stand for. */
void decode_vhlo_properties(Reader *reader, Cursor *cursor, const OpName *name, DecodedFields *fields);

/* ops.c */
Op *decode_module(Reader *reader, Cursor *section);
