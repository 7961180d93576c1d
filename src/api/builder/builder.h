/* What a builder is made of. Its public ops, values and regions are the IR's ops, values and blocks. */
#pragma once

#include "api/model.h"
#include "ir/builder.h"
#include "tensel/builder.h"

typedef enum { SCOPE_MODEL, SCOPE_REGION, SCOPE_CONDITION, SCOPE_BODY } ScopeKind;

/* A block that is open. Only the model's is part of the module yet. */
typedef struct {
    ScopeKind kind;
    Block *block;
    Values initial;   /* of a loop */
    Block *condition; /* of a loop whose body this is */
    int first_region; /* in `regions`, of those that were begun inside it */
} Scope;

struct tensel_builder {
    tensel_model model; /* which it becomes */
    Op *function;
    TensorList inputs; /* their names alone */
    VECTOR(Scope) scopes;
    VECTOR(Block *) regions; /* finished, and waiting for their op */
    VECTOR(Op *) ordered;    /* both ends of each control dependency, as pairs */
    tensel_error *error;
};

/* What the steps take and give. Each uses some of it. */
typedef struct {
    tensel_builder *builder;
    const char *name;
    tensel_value *const *values;
    const tensel_type *types;
    int count;
    const void *given;
    void *made;
} BuildStep;

/* Does nothing while the builder has an error, and keeps that of `work`. Gives what it made, or NULL. */
void *builder_step(Work *work, BuildStep step);

static inline Scope *innermost_scope(const tensel_builder *builder)
{
    return &builder->scopes.at[builder->scopes.count - 1];
}

/* Appends to the innermost open block. */
Builder scope_builder(const tensel_builder *builder, Arena *scratch);
/* That the values exist, and that an op of the innermost block may use them. `what` is singular. */
Status check_visible(const tensel_builder *builder, const char *what, tensel_value *const *given, int count,
                     Values *values);
bool block_is_open(const tensel_builder *builder, const Block *block);
/* That the region waits for an op of the innermost block. */
Status check_waiting_region(const tensel_builder *builder, const tensel_region *region);
void forget_region(tensel_builder *builder, const Block *region);
/* Erases the waiting regions from `first` on. */
void erase_waiting_regions(tensel_builder *builder, int first);
Status require_outermost(const tensel_builder *builder, const char *what);
/* Any size and the rank may be open. */
Status types_from_public(Context *cx, Arena *scratch, const tensel_type *given, int count, Types *types);
/* Appends a func.func, whose block still needs its func.return and then update_signature. */
Op *builder_add_function(tensel_builder *builder, Arena *scratch, const char *name, Block *body);

/* Makes, checks and appends an op, with a block for each region. A failure leaves everything as it was. */
Status builder_append_op(tensel_builder *builder, Arena *scratch, OpState state, Block *const *regions, Op **op);
/* Marks the custom calls that control dependencies concern as having effects, which keeps them and their order. */
void apply_control_dependencies(const tensel_builder *builder, Arena *scratch);
