/* Applies patterns until none matches, revisiting only the ops near a change. */
#pragma once

#include "ir/builder.h"

typedef struct Worklist Worklist;

typedef struct {
    Builder builder; /* stands before the op being matched, with its location */
    void *user;
    Status status; /* a pattern that finds bad input reports it and sets this, which ends the run */
    Worklist *worklist;
} Rewriter;

enum { ANY_OP = -1 };

/* Set one of the two functions. Either checks everything first, and touches nothing unless it succeeds. */
typedef struct {
    int kind; /* or ANY_OP */
    /* Returns the value that replaces the op's one result, or NULL. */
    Value *(*replace)(Rewriter *rewriter, Op *op);
    /* Makes its changes through the functions below, and says whether it did. */
    bool (*rewrite)(Rewriter *rewriter, Op *op);
} Pattern;

/* Visits the ops inside `root`, definitions before uses, trying the patterns in order. Erases unused pure ops. */
Status apply_patterns(Context *cx, Op *root, const Pattern *patterns, int count, void *user);

void rewriter_replace(Rewriter *rewriter, Op *op, Values replacements);
void rewriter_replace_uses(Rewriter *rewriter, Value *value, Value *replacement);
void rewriter_erase(Rewriter *rewriter, Op *op);
void rewriter_set_operand(Rewriter *rewriter, Op *op, int index, Value *value);
/* After any other change to `op` in place: has it and its users looked at again. */
void rewriter_changed(Rewriter *rewriter, Op *op);
