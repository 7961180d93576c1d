/* What the steps on the way to a SavedModel share. */
#pragma once

#include "format/tensorflow/import.h"
#include "pass/tensorflow/variables.h"
#include "pass/to_tensorflow/to_tensorflow.h"

#define ENTRY_FUNCTION "tf.entry_function"
#define EXPORTED_NAMES "tf_saved_model.exported_names"
#define INITIALIZER_TYPE "tf_saved_model.initializer_type"

/* entry_function.c */
/* @main, or else @serving_default; NULL if the module defines neither. */
Op *find_main_function(const Editor *editor);
Op *export_new_function(Editor *editor, const char *name, const char *exported_as, const Location *loc);

/* The arguments of a function that is gaining some. Their attributes are set at the end, since there may be thousands.
 */
typedef struct {
    const Editor *editor;
    Op *function;
    VECTOR(const Attribute *) attributes;
    Map bound; /* from a symbol to its argument */
} Arguments;

Arguments arguments_begin(const Editor *editor, Op *function);
/* `attributes` may be NULL. */
Value *append_argument(Arguments *arguments, const Type *type, const Attribute *attributes);
/* The argument that is bound to the symbol; it is appended if there is none yet. */
Value *bound_argument(Arguments *arguments, const Attribute *symbol, const Type *type);
/* The same for the handle of a global tensor. */
Value *global_handle(Arguments *arguments, const Op *global);
/* For once the body is whole. Updates the function's type too. */
void arguments_end(const Arguments *arguments);

typedef enum { INPUTS, OUTPUTS } Side;
typedef VECTOR(const char *) NameList;

/* Interned. */
NameList split_at_commas(const Editor *editor, const char *text);
/* What a function's tf.entry_function calls its tensors, such as "x:0". */
NameList entry_names(const Editor *editor, const Op *function, Side side);
void set_entry_names(const Editor *editor, Op *function, Side side, NameList names);

/* islands.c */
/* The graph that is all of the function's body, or NULL. */
Op *graph_of(const Op *function);
/* Moves the op into a new island at the builder, whose results its users get. Returns the island's control token. */
Value *wrap_in_island(Builder *builder, Op *op, Values controls);
/* Makes a graph of a body of tf ops. With `ordered`, the ops on a variable keep their order, and results wait for
 * writes. */
void form_graph(const Editor *editor, Op *function, bool ordered);

/* signature.c */
typedef struct {
    Editor *editor;
    Map variables; /* the global tensors of the state, by name */
    Set weights;   /* those of large constants, by content */
} Globals;

/* Makes the signature's function an exported one of the editor's module, with its state and weights in variables. */
Status add_signature(Globals *globals, const Signature *signature);

/* saver.c */
/* An initializer that fills the global tensors, if there are any, from a checkpoint. */
void add_restorer(Editor *editor);
/* Once that is merged into @main: the nodes that write a checkpoint. */
void add_saver(const Editor *editor, Op *main);
