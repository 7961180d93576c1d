/* For passes that add functions to a module or change their signatures. */
#pragma once

#include "dialect/ops.h"
#include "ir/builder.h"
#include "ir/symbol.h"

typedef struct {
    Context *cx;
    Arena *scratch;
    Op *module;
    SymbolTable symbols;
    Map name_counts; /* how many symbols have asked for each name */
    const char *options;
} Editor;

typedef VECTOR(Op *) OpList;

/* Runs a pass with an editor of its own. */
Status edit_module(Context *cx, Op *module, const char *options, Status (*edit)(Editor *editor));
/* The same for a pass that op_walk drives; `visit` is given the editor. */
Status edit_each_op(Context *cx, Op *module, const char *options, Status (*visit)(void *editor, Op *op));

Builder builder_before(const Editor *editor, Op *op);
/* Erases the op. There may be more values than it has results. */
void replace_op(Op *op, Values values);
/* The ops inside `root` that match, in op_walk's order. */
OpList ops_matching(Arena *arena, Op *root, bool (*matches)(const Op *op));

/* Appends a detached op to the module, under `name` or, if that is taken, a numbered form of it. */
void add_symbol(Editor *editor, Op *symbol, const char *name);
/* A private function with no block yet. Give it one, then call function_update_type. */
Op *add_function(Editor *editor, const char *name, const Location *loc);
/* The function that a symbol attribute names, if it is one and has_plain_body. `symbol` may be NULL. */
Op *function_named_by(const Editor *editor, const Attribute *symbol);
Op *build_call(Builder *builder, const Op *function, Values arguments);

/* Whether the op is a function of one block that ends in a return. */
bool has_plain_body(const Op *op);
bool symbol_is_private(const Op *op);
/* One that has_plain_body and is not private. */
bool is_entry_function(const Op *op);

/* These three take a function that has_plain_body. After arguments or returned values were retyped or appended: */
void function_update_type(const Editor *editor, Op *function);
/* With its attributes. The argument is unused. */
void function_erase_argument(const Editor *editor, Op *function, int index);
void function_erase_result(const Editor *editor, Op *function, int index);

/* NULL where absent. */
const Attribute *argument_attribute(const Op *function, int index, const char *name);
