/* Ops, the values that they define and use, and the regions and blocks that hold them. */
#pragma once

#include "ir/attribute.h"
#include "ir/location.h"

typedef struct Block Block;
typedef struct Op Op;
typedef struct Region Region;
typedef struct Use Use;

typedef enum {
    TRAIT_PURE = 1 << 0,        /* no effects of its own; the ops in its regions may have some */
    TRAIT_COMMUTES = 1 << 1,    /* two operands, in either order */
    TRAIT_ELEMENTWISE = 1 << 2, /* a result element depends on the operand elements at its index, or on a scalar */
    TRAIT_TERMINATOR = 1 << 3,
    TRAIT_ISOLATED = 1 << 4, /* its regions use no value from outside */
    TRAIT_SYMBOL = 1 << 5,
    TRAIT_SYMBOL_TABLE = 1 << 6, /* one block, without a terminator */
    TRAIT_CONSTANT = 1 << 7,     /* its one result is its attribute "value" */
    TRAIT_BRANCH = 1 << 8,       /* it has successors */
} Trait;

/* A row of the table of ops. */
struct OpInfo {
    const char *name;
    unsigned traits;
    /* The op's own constraints: those to check before the ops in its regions, and those after. Either may be NULL. */
    Status (*verify_signature)(Context *cx, Arena *scratch, const Op *op);
    Status (*verify)(Context *cx, Arena *scratch, const Op *op);
};

typedef struct {
    const Type *type;
    Op *op;              /* whose result it is, or NULL */
    Block *block;        /* whose argument it is, or NULL */
    int index;           /* among those results or arguments */
    const Location *loc; /* of an argument */
    Use *uses;
} Value;

/* Operand `index` of `user`. */
struct Use {
    Op *user;
    int index;
    Use *next, **link;
};

typedef struct {
    Value **at;
    int count;
} Values;

/* Lives until the end of the enclosing block. */
#define VALUES(...) ((Values){(Value *[]){__VA_ARGS__}, sizeof((Value *[]){__VA_ARGS__}) / sizeof(Value *)})
#define NO_VALUES ((Values){NULL, 0})

struct Region {
    Op *owner;
    Block *first, *last;
};

struct Block {
    Region *region;
    Block *next;
    Values arguments;
    int argument_capacity;
    Op *first, *last;
};

/* Read the fields freely; change operands and links only through the functions below, which keep the use lists. */
struct Op {
    int kind; /* its row in the table; 0 if it has none */
    unsigned traits;
    const char *name;
    const Location *loc;
    const Location *position; /* in the model's own file, for when `loc` leads to no source line */
    Values operands, results;
    Use *operand_uses;
    const Attribute *attributes; /* a dictionary, inherent and discardable alike; NULL for none */
    const Attribute *properties; /* only of an op without a row: its <{...}> */
    Region *regions;
    int region_count;
    int successor_count;
    Block **successors;
    bool is_mhlo; /* of a module: its StableHLO ops print as MHLO. A copy of it does not */
    Block *block; /* NULL while detached, and once erased */
    Op *previous, *next;
};

/* The body may erase or move the op that it is given, and no other. */
#define FOR_EACH_OP(op, in_block)                                                                                      \
    for (Op *op = (in_block)->first, *op##_next; op && (op##_next = op->next, true); op = op##_next)
#define FOR_EACH_OP_REVERSED(op, in_block)                                                                             \
    for (Op *op = (in_block)->last, *op##_next; op && (op##_next = op->previous, true); op = op##_next)
#define FOR_EACH_USE(use, value)                                                                                       \
    for (Use *use = (value)->uses, *use##_next; use && (use##_next = use->next, true); use = use##_next)
#define FOR_EACH_BLOCK(block, region) for (Block *block = (region)->first; block; block = block->next)

typedef struct {
    int kind;
    const char *name; /* needed only where `kind` is 0 */
    const Location *loc;
    Values operands;
    Types results;
    const Attribute *attributes;
    int region_count; /* they start empty */
} OpState;

/* The kind of the op with this interned name, or 0. */
int op_kind_named(const Context *cx, const char *name);

Op *op_create(Context *cx, const OpState *state);
/* Before `before`, or at the block's end if that is NULL. An op that is in a block already is moved. */
void op_insert(Op *op, Block *block, Op *before);
/* With all that its regions hold. Its results must be unused by the time anyone looks again. */
void op_erase(Op *op);
/* Detached. `mapping` takes values and blocks to their replacements and learns the copy's; it grows in `scratch`. */
Op *op_clone(Context *cx, const Op *op, Arena *scratch, Map *mapping);
/* Appends the blocks of `from` to `to`. */
void region_move(Region *from, Region *to);

void op_set_operand(Op *op, int index, Value *value);
void op_set_operands(Context *cx, Op *op, Values operands);
void op_add_operand(Context *cx, Op *op, Value *value);
void op_erase_operand(Op *op, int index);
Value *op_add_result(Context *cx, Op *op, const Type *type);
/* It must be unused. */
void op_erase_result(Op *op, int index);
/* NULL removes it. */
void op_set_attribute(Context *cx, Op *op, const char *name, const Attribute *value);
void value_replace_uses(Value *value, Value *replacement);
/* For a replacement that is made from the value: `maker` keeps its uses. */
void value_replace_uses_except(Value *value, Value *replacement, const Op *maker);

/* Appended to `region` unless that is NULL. */
Block *block_new(Context *cx, Region *region);
void region_append(Region *region, Block *block);
Value *block_add_argument(Context *cx, Block *block, const Type *type, const Location *loc);
void block_erase_argument(Block *block, int index);

Op *op_parent(const Op *op);
/* Whether `inner` is `outer`, or inside its regions at any depth. */
bool op_contains(const Op *outer, const Op *inner);
/* Whether the op and all in its regions are free of effects. */
bool op_is_pure(const Op *op);
bool op_is_unused(const Op *op);
bool op_in_dialect(const Op *op, const char *dialect);
Block *value_block(const Value *value);
Types values_types(Arena *arena, Values values);
/* A view of `count` of them. */
Values values_range(Values values, int first, int count);
/* The values that the op's regions use but do not define, each once, in order of first use. */
Values op_captures(Arena *arena, const Op *op);

/* Visits the ops inside `root`, each after those in its own regions. The visitor may erase the op that it is given. */
Status op_walk(Op *root, Status (*visit)(void *user, Op *op), void *user);

/* `loc` if it leads to a source line, else the op's place in the model file. */
const Location *op_source(Context *cx, const Op *op);
/* Records "'name' message" at op_source and returns STATUS_ERROR. */
Status op_error(Context *cx, const Op *op, const char *format, ...) PRINTF_LIKE(3);

static inline Value *op_operand(const Op *op, int index)
{
    return op->operands.at[index];
}

/* The first, which is mostly the only one. */
static inline Value *op_result(const Op *op)
{
    return op->results.at[0];
}

/* The entry block of a region; NULL if it is empty. */
static inline Block *op_body(const Op *op, int region)
{
    return op->regions[region].first;
}

static inline const Attribute *op_attribute(const Op *op, const char *name)
{
    return attribute_field(op->attributes, name);
}

/* An i64 array; empty where absent. */
static inline Dims op_dims(const Op *op, const char *name)
{
    return attribute_field_dims(op->attributes, name);
}

static inline int64_t op_integer(const Op *op, const char *name, int64_t otherwise)
{
    return attribute_field_integer(op->attributes, name, otherwise);
}

/* The text of a string, an enum's word or a symbol's name; "" where absent. */
static inline const char *op_string(const Op *op, const char *name)
{
    const Attribute *attribute = op_attribute(op, name);
    return !attribute ? "" : attribute->kind == ATTRIBUTE_SYMBOL ? attribute->name : attribute->bytes.at;
}

static inline Dims value_shape(const Value *value)
{
    return value->type->shape;
}

static inline int value_rank(const Value *value)
{
    return value->type->shape.count;
}

static inline bool value_has_one_use(const Value *value)
{
    return value->uses && !value->uses->next;
}

/* The op that defines `value`, if it is of this kind. */
static inline Op *defined_by(const Value *value, int kind)
{
    return value->op && value->op->kind == kind ? value->op : NULL;
}

/* The dense attribute that a constant op gives, or NULL. */
static inline const Attribute *value_constant(const Value *value)
{
    const Attribute *constant =
        value->op && value->op->traits & TRAIT_CONSTANT ? op_attribute(value->op, "value") : NULL;
    return constant && constant->kind == ATTRIBUTE_DENSE ? constant : NULL;
}
