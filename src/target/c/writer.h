/* What the parts of the C target share. */
#pragma once

#include "target/c/c.h"

/* Of constants, and of the parts of a workspace. */
enum { C_ALIGNMENT = 64 };

typedef struct {
    int parameter_count;
    bool is_reached;
    bool is_comparator; /* a sort is given its address */
} CFunction;

typedef struct {
    Arena *arena;
    const CRequest *request;
    const LoopModule *module;
    /* The parts of the file, in order. The first four grow as the functions ask for things. */
    Text routines, types, helpers, data, code;
    Set defined; /* the names of the types, helpers and files that they hold */
    CFunction *functions;
    const char **data_addresses;
} CWriter;

/* c.c */
/* True once for each name. */
bool c_needs_definition(CWriter *writer, const char *name);

/* types.c. Integers are unsigned, so that they wrap round; a scalar mask is a bool, a vector mask has integers. */
typedef enum { VIEW_OWN, VIEW_SIGNED, VIEW_UNSIGNED } CView;
const char *c_type(CWriter *writer, LoopType type, CView view);
/* The type of one lane of a vector. */
LoopType c_lane_type(LoopType type);
/* Of that type exactly. */
const char *c_literal(CWriter *writer, LoopType scalar, int64_t bits);

/* operations.c */
typedef struct {
    const char *text;
    bool is_compound;  /* an operator beside it needs parentheses */
    const char *plain; /* of a constant that is not negative: its digits alone */
} CExpression;

CExpression c_call(CWriter *writer, const char *function, const CExpression *arguments, int count);
const char *c_operand(CWriter *writer, CExpression operand);
/* An instruction of operations.def, whose first operand has the type `from`. */
CExpression c_operation(CWriter *writer, const Instruction *instruction, LoopType from, const CExpression *operands);

/* helpers.c */
/* The bodies of a helper, best first. Those for AVX2 and for vector extensions may be NULL. */
typedef struct {
    const char *avx2, *vectors, *plain;
} CBodies;

void c_define_helper(CWriter *writer, const char *result, const char *name, const char *parameters, CBodies bodies);
/* A body that gives a vector whose lane i is `lane`. */
const char *c_each_lane(CWriter *writer, LoopType type, const char *lane);
/* Likewise by parts of 16 bytes, which are the widest vectors of most processors. */
int c_part_count(LoopType type);
const char *c_each_part(CWriter *writer, LoopType type, const char *part);
/* The helper for an instruction that makes or rearranges lanes. */
const char *c_lanes_helper(CWriter *writer, const Instruction *instruction);

/* memory.c: the helper for a load or a store. It takes the address, and then what opcodes.def calls b and c, but for an
 * index that is a scalar. */
const char *c_memory_helper(CWriter *writer, const Instruction *instruction, LoopType index);

/* data.c */
/* Defines an array of u64 that holds the data, and then at least `padding` zeros. */
void c_write_array(Text *text, const char *name, Bytes data, size_t padding);
CExpression c_data_address(CWriter *writer, int number);

/* embedded.c */
/* Appends a file of tensel's own source, with those that it includes. */
void c_include(CWriter *writer, Text *text, const char *path);
void c_include_routine(CWriter *writer, const char *name);

/* function.c */
void c_write_function(CWriter *writer, int number);
