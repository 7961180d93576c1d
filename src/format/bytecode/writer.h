/* The parts of the bytecode writer. The first failure is recorded, and they go on without a check at each step. */
#pragma once

#include "format/bytecode/codes.h"
#include "ir/op.h"

typedef enum { DIALECT_BUILTIN, DIALECT_VHLO, DIALECT_SDY, DIALECT_COUNT } Dialect;

/* A string, an op's name, an attribute, a type or a set of properties. */
typedef struct {
    Bytes key;  /* its dialect, whether it is text, and then its bytes */
    Bytes blob; /* large data that follows them */
    int number;
} Item;

typedef struct {
    VECTOR(Item *) items;
    Set by_content;
    Map by_source[2]; /* for the builtin dialect and for VHLO */
} ItemTable;

typedef struct {
    Context *cx;
    Arena *arena;
    int minor;
    int needed;      /* the oldest version that has all that was met */
    bool is_probing; /* a version that is too old is no failure */
    bool failed;
    const Op *op; /* being written */
    ItemTable strings, op_names, attributes, types, properties;
} BytecodeWriter;

/* write_file.c */
void put_byte(Text *text, unsigned byte);
void put_varint(Text *text, uint64_t value);
void put_flagged(Text *text, uint64_t value, bool flag);
void put_signed(Text *text, int64_t value);
void put_section(Text *text, int id, const Text *contents);
/* The bytes of an item, to be filled in and then given to item_number. */
Text item_begin(BytecodeWriter *writer, Dialect dialect, bool is_text);
/* Equal items without a blob share their number. */
int item_number(BytecodeWriter *writer, ItemTable *table, const Text *item, Bytes blob);
int string_number(BytecodeWriter *writer, Bytes string);
void cannot_write(BytecodeWriter *writer, const char *format, ...) PRINTF_LIKE(2);
/* `what` completes "has ...". */
void require_version(BytecodeWriter *writer, int minor, const char *what);

/* write_entries.c: these give a number in the table of types, or in that of attributes. */
int type_number(BytecodeWriter *writer, const Type *type, bool as_vhlo);
int attribute_number(BytecodeWriter *writer, const Attribute *attribute, bool as_vhlo);
/* An op's dictionary is builtin, even where its values are VHLO's. */
int op_dictionary_number(BytecodeWriter *writer, const Field *fields, int count, bool as_vhlo);
int location_number(BytecodeWriter *writer, const Location *loc);
/* A VHLO attribute that is a code and one number. */
int simple_attribute_number(BytecodeWriter *writer, int code, uint64_t value);

/* write_properties.c */
/* The op's name in the version being written. `properties` is -1 if it has none. */
const char *vhlo_form(BytecodeWriter *writer, const Op *op, int *properties);

/* write_ops.c */
void put_module(BytecodeWriter *writer, Text *text, const Op *module);
void add_casts(Context *cx, Arena *arena, Op *module);
