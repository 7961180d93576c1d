/* One view of TensorFlow's calls, branches and loops, whether they hold regions or name functions. */
#pragma once

#include "dialect/tf/types.h"
#include "pass/general/editor.h"

typedef struct {
    const Editor *editor;
    Op *op;
    bool loops;      /* the blocks are a condition and a body, and there is a result for each input */
    int first_input; /* the operands from here on are the arguments of every block */
    int count;
    Block **blocks;
} Flow;

/* False for any other op, and where the blocks do not fit the op. */
bool flow_of(const Editor *editor, Op *op, Flow *flow);
/* A WhileRegion's condition may yield the body's arguments too. Drops them, and fails unless they are its own. */
Status drop_forwarded_arguments(Context *cx, Op *op);
bool is_function_call(const Op *op);

static inline Values flow_inputs(const Flow *flow)
{
    return (Values){flow->op->operands.at + flow->first_input, flow->op->operands.count - flow->first_input};
}

/* The blocks from this one on give the op's results. */
static inline int flow_first_yielding(const Flow *flow)
{
    return flow->loops ? 1 : 0;
}

/* The functions that these change must have no other caller: see separate_callees. */
void flow_add_input(const Flow *flow, Value *value);
void flow_erase_input(const Flow *flow, int index);
void flow_erase_result(const Flow *flow, int index);
/* After changes to the blocks' arguments or terminators. */
void flow_update_types(const Flow *flow);

/* Calls `link` on pairs of values of which one becomes the other: through a flow, or an op that only forwards. */
void for_each_link(const Editor *editor, Op *op, void (*link)(void *user, Value *from, Value *to), void *user);

/* Gives each op that matches private functions of its own, by copying those that others can reach. */
Status separate_callees(Editor *editor, bool (*matches)(const Op *op));
