/* The parts of the parser. After a failure (see scanner.h) they still return a type or an attribute, never NULL. */
#pragma once

#include "format/mlir/custom.h"
#include "format/mlir/scanner.h"
#include "ir/vocabulary.h"

typedef VECTOR(const Type *) TypeList;
typedef VECTOR(Field) FieldList;

/* What a #name or !name stands for. With neither a type nor an attribute, it is a location. */
typedef struct {
    const Type *type;
    const Attribute *attribute;
    const Location *loc;
    int depth;
    int64_t size; /* of its text with all aliases in it written out */
} Alias;

/* A trailing loc(...), which may name an alias that comes later in the file. */
typedef struct {
    const Location *loc;
    const char *alias, *where;
    const Location **slot;
} WrittenLocation;

/* %name#number */
typedef struct {
    const char *name, *where;
    int number;
} ValueName;

typedef struct {
    ValueName name;
    const Type *type;
    WrittenLocation loc;
} Argument;

typedef struct {
    Attribute *dense; /* filled in once the blob has been read */
    const char *where;
} ResourceUse;

typedef struct Binding Binding;
typedef struct BlockScope BlockScope;

struct Parser {
    Scanner *in;
    Context *cx;
    Arena *scratch;
    bool allow_unregistered_dialects;
    Formats formats;
    bool saw_mhlo, saw_stablehlo; /* among the names of ops */

    Map aliases;
    int64_t expansion; /* what the aliases used since the last definition began add to its size */
    VECTOR(WrittenLocation) late_locations;
    Map resources; /* from a name to its Bytes */
    VECTOR(ResourceUse) resource_uses;

    Map bindings;                /* from a value's name */
    VECTOR(Binding *) defined;   /* in the open regions */
    VECTOR(Binding *) undefined; /* used before any definition */
    BlockScope *blocks;
};

/* An op as far as it has been read. */
struct Draft {
    int kind;
    const char *name, *where;
    VECTOR(ValueName) operands;
    TypeList operand_types, result_types;
    FieldList attributes;
    const Attribute *properties;
    VECTOR(Block *) successors;
    VECTOR(Region *) regions;
    VECTOR(Argument) arguments; /* of the regions still to come, where the custom form names them ahead */
    bool is_mhlo;
    bool wraps;       /* its body is written as one op, which takes its location */
    int applied_kind; /* of the op that stands for the whole body, which then takes the location too */
};

/* parse_type.c */
const Type *parse_type(Parser *parser);
/* One or more, separated by commas. */
void parse_types(Parser *parser, TypeList *types);
/* What follows #tf_type.shape. */
const Attribute *parse_tf_shape(Parser *parser);

/* parse_mhlo.c. MHLO reads as StableHLO. */
/* The interned name of StableHLO's twin of an op or attribute of MHLO; any other name as it is. */
const char *stablehlo_name(Parser *parser, const char *name);
/* Turns the dense tensors that MHLO has for lists into the arrays that the op's row asks for. */
void adopt_mhlo_attributes(Parser *parser, Draft *draft);

/* parse_attribute.c */
const Attribute *parse_attribute(Parser *parser);
/* Appends the entries of {...}. */
void parse_fields(Parser *parser, FieldList *fields);
/* Refuses a name that is there twice. */
const Attribute *fields_to_dictionary(Parser *parser, const char *where, const FieldList *fields);
/* A number without its type. */
const Attribute *parse_number_attribute(Parser *parser, const Type *type);
uint64_t parse_number_bits(Parser *parser, const Type *type);

/* parse_record.c */
/* After #name; NULL, with nothing taken, if that is no record or enumeration. */
const Attribute *parse_known_attribute(Parser *parser, const char *name);
const Attribute *parse_record_body(Parser *parser, const RecordInfo *info);
const Attribute *parse_enum_word(Parser *parser, const EnumInfo *info);
const Attribute *parse_convolution_layouts(Parser *parser);

/* parse_dense.c; the first two start after their keyword. */
const Attribute *parse_dense(Parser *parser);
const Attribute *parse_dense_resource(Parser *parser);
/* After {-#. */
void parse_file_metadata(Parser *parser);
void resolve_resources(Parser *parser);

/* parse_alias.c */
void parse_alias_definition(Parser *parser);
/* NULL, after failing, where there is none. */
const Alias *use_alias(Parser *parser, const char *name, const char *where);
/* Whether the #name or !name just read is an alias, and not a dialect's own. */
bool names_alias(const Parser *parser, const char *name);
/* `name` and any <...> that touches it, with the aliases in it written out. */
Bytes parse_opaque_text(Parser *parser, const char *name);
/* loc(...) */
const Location *parse_location(Parser *parser);
/* `otherwise` where there is no loc(...). */
WrittenLocation parse_trailing_location(Parser *parser, const Location *otherwise);
void assign_location(Parser *parser, WrittenLocation written, const Location **slot);
void resolve_locations(Parser *parser);

/* parse_value.c */
ValueName parse_value_name(Parser *parser);
/* A stand-in if the value is defined later. */
Value *use_value(Parser *parser, ValueName name, const Type *type);
/* NULL if the value is not defined yet. */
const Type *defined_type(Parser *parser, ValueName name);
void define_values(Parser *parser, ValueName name, Values values);
/* Takes out of scope all but the first `kept` definitions. */
void forget_values(Parser *parser, int kept);
/* Fails on any value used but not defined, apart from the first `known`. */
void require_values_defined(Parser *parser, int known);

/* parse_op.c */
/* Zero or more, separated by commas. */
void parse_operands(Parser *parser, Draft *draft);
/* (operand types) -> result types */
void parse_signature(Parser *parser, Draft *draft);
/* %name: type {attributes} loc(...). The attributes are read only if there is a place for them. */
Argument parse_argument(Parser *parser, const Attribute **attributes);
Region *draft_add_region(Parser *parser, Draft *draft);
/* Its entry block takes the draft's arguments. */
void parse_region(Parser *parser, Draft *draft);
void draft_set(Parser *parser, Draft *draft, const char *name, const Attribute *value);
/* The lengths of the lists that make up its operands or results. */
void draft_set_segments(Parser *parser, Draft *draft, const char *name, Dims sizes);
void draft_set_signature(Draft *draft, const Type *type);
/* What follows the name in the generic form. */
void parse_generic_form(Parser *parser, Draft *draft);
/* In generic form, without result names or a location. NULL after a failure. */
Op *parse_wrapped_op(Parser *parser, Block *block);
/* ^name, which may be defined later. */
Block *parse_label(Parser *parser);
