/* The numbers and names of the format, which the reader and the writer share. */
#pragma once

#include "support/base.h"

#define BYTECODE_MAGIC                                                                                                 \
    "ML\xEF"                                                                                                           \
    "R"
#define PRODUCER_PREFIX "StableHLO_v"

/* Every StableHLO from 1.0 on writes this version of the container. */
enum { CONTAINER_VERSION = 6, OLDEST_MAJOR = 1, NEWEST_MAJOR = 1, NEWEST_MINOR = 20 };

enum {
    SECTION_STRINGS,
    SECTION_DIALECTS,
    SECTION_ENTRIES,
    SECTION_ENTRY_SIZES,
    SECTION_OPS,
    SECTION_RESOURCES,
    SECTION_RESOURCE_SIZES,
    SECTION_DIALECT_VERSIONS,
    SECTION_PROPERTIES,
    SECTION_COUNT
};

/* What an op has. */
enum {
    HAS_ATTRIBUTES = 0x01,
    HAS_RESULTS = 0x02,
    HAS_OPERANDS = 0x04,
    HAS_SUCCESSORS = 0x08,
    HAS_REGIONS = 0x10,
    HAS_USE_ORDERS = 0x20,
    HAS_PROPERTIES = 0x40,
};

/* The builtin dialect's attributes, and then its types. */
enum {
    BUILTIN_LIST,
    BUILTIN_DICTIONARY,
    BUILTIN_STRING,
    BUILTIN_TYPED_STRING,
    BUILTIN_SYMBOL,
    BUILTIN_NESTED_SYMBOL,
    BUILTIN_TYPE,
    BUILTIN_UNIT,
    BUILTIN_INTEGER,
    BUILTIN_FLOAT,
    BUILTIN_CALL_SITE,
    BUILTIN_FILE_POSITION,
    BUILTIN_FUSED,
    BUILTIN_FUSED_WITH_METADATA,
    BUILTIN_NAME_LOCATION,
    BUILTIN_UNKNOWN_LOCATION,
    BUILTIN_RESOURCE,
    BUILTIN_ARRAY,
    BUILTIN_DENSE,
    BUILTIN_FILE_RANGE = 22,
};

enum {
    BUILTIN_INTEGER_TYPE,
    BUILTIN_INDEX,
    BUILTIN_FUNCTION,
    BUILTIN_BF16,
    BUILTIN_F16,
    BUILTIN_F32,
    BUILTIN_F64,
    BUILTIN_COMPLEX = 9,
    BUILTIN_NONE = 12,
    BUILTIN_TENSOR,
    BUILTIN_ENCODED_TENSOR,
    BUILTIN_TUPLE,
    BUILTIN_UNRANKED = 18,
};

/* VHLO's. */
enum {
    VHLO_LIST = 1,
    VHLO_BOOLEAN = 2,
    VHLO_API_VERSION = 5,
    VHLO_DICTIONARY = 6,
    VHLO_FLOAT = 8,
    VHLO_INTEGER = 9,
    VHLO_STRING = 14,
    VHLO_DENSE = 15,
    VHLO_TYPE = 17,
    VHLO_SUB_AXIS = 21,
    VHLO_AXIS_REFERENCE = 22,
    VHLO_MESH_AXIS = 24,
    VHLO_MESH = 25,
};

enum {
    VHLO_COMPLEX = 1,
    VHLO_FUNCTION = 8,
    VHLO_TENSOR = 20,
    VHLO_ENCODED_TENSOR = 21,
    VHLO_TUPLE = 23,
    VHLO_QUANTIZED = 24,
    VHLO_UNRANKED = 25,
    VHLO_QUANTIZED_PER_AXIS = 30,
    VHLO_BUFFER = 41,
    VHLO_FUTURE = 42,
};

/* The minor versions that brought what the tables do not tell. */
enum { SINCE_DICTIONARY_CONFIG = 3, SINCE_OTHER_DIALECTS = 11, SINCE_BUFFERS = 13, SINCE_FUTURES = 15 };

enum { VHLO_CODE_LIMIT = 43, MOST_PROPERTIES = 17 };

typedef struct {
    const char *name; /* NULL where the code is not of this table */
    int since;        /* the minor version that brought it */
} VhloName;

/* By code: the attributes that ir/vocabulary.h describes, and the types without parameters. */
extern const VhloName VHLO_NAMED_ATTRIBUTES[VHLO_CODE_LIMIT], VHLO_PLAIN_TYPES[VHLO_CODE_LIMIT];

typedef struct {
    const char *name; /* NULL after the last row */
    int since;
    const char *properties[MOST_PROPERTIES];
} VhloOp;

extern const VhloOp VHLO_OPS[];

/* Whether the property is a tensor whose default is one number throughout. */
bool has_uniform_default(const char *property, int64_t *element);
