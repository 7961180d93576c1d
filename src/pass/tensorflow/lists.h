/* What is known of a module's tensor lists. The values that one list passes through, in any function, share a List. */
#pragma once

#include "pass/tensorflow/build.h"

typedef struct List List;
struct List {
    List *merged_into;
    Value *handle;          /* one of those values */
    const Type *item;       /* a tensor type, as precise as is known; NULL while not even its elements are */
    const Type *other_item; /* one that does not fit the first, if any */
    int64_t length;         /* the most that it starts with or is resized to; -1 while not known */
    int64_t limit;          /* the most that it may grow to, where the model says; else -1 */
    bool length_varies;
    bool is_written_in_place; /* by any op but a push */
    bool is_resized;
    const Op *open_maker; /* one whose length is not a constant */
    OpList growers;       /* the ops that may add an item */
};

typedef struct {
    Editor *editor;
    Map by_value;
} Lists;

bool touches_lists(const Op *op);
/* Gives every op that passes lists to a function a function of its own first. */
Status find_lists(Editor *editor, Lists *lists);
/* NULL for a value that is no list. */
List *list_of(Lists *lists, const Value *value);
/* The list that an op makes or takes, unless it is a flow or only forwards; else NULL. */
List *list_of_op(Lists *lists, const Op *op);
/* For a value that stands for the list from now on, whatever its type. */
void list_adopt(Lists *lists, List *list, const Value *value);

/* Adds what one op says of its list, given its operands or values that stand for them. */
void list_learn(const Lists *lists, List *list, const Op *op, Values operands);
/* Of the list that an op makes or resizes, given these operands; negative where it is not a constant. */
int64_t length_made(Arena *arena, const Op *op, Values operands);
/* The length that a list needs to have these positions; -1 unless they are constants. */
int64_t length_reached(Arena *arena, Value *positions);
/* Whether the op may add one item. */
bool list_may_grow(const Op *op);
/* Whether the op's result `index` is one item. */
bool gives_item(const Op *op, int index);

/* Whether it always has as many items as it has room for. */
static inline bool list_is_full(const List *list)
{
    return !list->length_varies && list->length >= 0 && list->limit <= list->length;
}

/* Whether only the run tells how much room it needs, so that it cannot be a buffer. */
static inline bool list_is_open(const List *list)
{
    return list->open_maker || list->is_resized;
}

/* Asserts that a position lies below the limit, both tensor<1xi32>. Slices and updates would clamp it. */
void check_position(Builder *builder, Value *position, Value *limit);

/* `count` items stacked. It may be DYNAMIC. */
const Type *stacked_type(const Lists *lists, const List *list, int64_t count);
/* How many items the list must have room for. Fails unless that and their shape are known. */
Status list_capacity(Lists *lists, const List *list, const Op *asking, int64_t *capacity);

/* The attribute in which shape inference leaves the most trips that a loop can make. */
#define MOST_TRIPS "_most_trips"
