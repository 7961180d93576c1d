/* One walk over the IR, which keeps track of the values in scope. */
#include "ir/verify.h"

#include "ir/dominance.h"

/* A region that the walk is inside. */
typedef struct {
    const Op *isolation; /* the nearest isolated op that holds it */
    bool is_graph;       /* a use may come before its definition */
    const Block *current;
    Dominance dominance; /* only where it has several blocks */
} Scope;

typedef struct {
    Context *cx;
    Arena *scratch;
    Map scopes; /* by region */
    Map passed; /* the ops whose results are defined by now */
} Verifier;

static Status verify_op(Verifier *verifier, const Op *op, const Op *isolation);

static Status verify_operand(const Verifier *verifier, const Op *op, int index, const Op *isolation)
{
    const Value *value = op_operand(op, index);
    const Block *block = value_block(value);
    const Scope *scope = block && block->region ? map_get(&verifier->scopes, block->region) : NULL;
    if (!scope)
        return op_error(verifier->cx, op, "takes operand %d from no region that encloses it", index);
    if (scope->isolation != isolation)
        return op_error(verifier->cx, op, "takes operand %d from outside '%s', whose regions see only their own values",
                        index, isolation->name);
    bool defined = block == scope->current ? scope->is_graph || !value->op || map_get(&verifier->passed, value->op)
                                           : dominates(&scope->dominance, block, scope->current);
    return defined ? STATUS_OK : op_error(verifier->cx, op, "uses operand %d before it is defined", index);
}

static Status verify_successors(Context *cx, const Op *op)
{
    if (op->successor_count && op->kind != 0 && !(op->traits & TRAIT_BRANCH))
        return op_error(cx, op, "has successors, but does not branch");
    for (int i = 0; i < op->successor_count; i++) {
        if (op->successors[i]->region != op->block->region)
            return op_error(cx, op, "branches to a block of another region");
        if (op->successors[i] == op->block->region->first)
            return op_error(cx, op, "branches to the entry block, which must have no predecessor");
    }
    return STATUS_OK;
}

/* An op that we do not know may be a terminator, and its one block may do without. */
static Status verify_block_end(Context *cx, const Block *block, bool is_graph)
{
    FOR_EACH_OP (op, block) {
        if (op->next && (op->traits & TRAIT_TERMINATOR || op->successor_count))
            return op_error(cx, op, "ends a block, but is followed by '%s'", op->next->name);
        TRY(verify_successors(cx, op));
    }
    const Op *owner = block->region->owner, *last = block->last;
    if (is_graph || owner->traits & TRAIT_SYMBOL_TABLE)
        return STATUS_OK;
    if (!last)
        return op_error(cx, owner, "has an empty block; expected at least a terminator");
    if (last->kind != 0 && !(last->traits & TRAIT_TERMINATOR))
        return op_error(cx, last, "is the last op of its block; expected a terminator");
    return STATUS_OK;
}

/* The ops of a symbol table are independent, so each gets its own error. */
static Status verify_block(Verifier *verifier, const Block *block, const Op *isolation)
{
    Status status = STATUS_OK;
    FOR_EACH_OP (op, block) {
        if (verify_op(verifier, op, isolation) != STATUS_OK) {
            if (!(op->traits & TRAIT_ISOLATED && block->region->owner->traits & TRAIT_SYMBOL_TABLE))
                return STATUS_ERROR;
            status = STATUS_ERROR;
        }
        map_put(verifier->scratch, &verifier->passed, op, op);
    }
    return status;
}

static Status verify_region(Verifier *verifier, const Region *region, const Op *isolation)
{
    bool single = region->first == region->last;
    Scope scope = {isolation, .is_graph = single && region->owner->kind == 0};
    FOR_EACH_BLOCK (block, region)
        TRY(verify_block_end(verifier->cx, block, scope.is_graph));
    if (!single)
        scope.dominance = dominance_new(verifier->scratch, region);

    map_put(verifier->scratch, &verifier->scopes, region, &scope);
    Status status = STATUS_OK;
    for (scope.current = region->first; scope.current && status == STATUS_OK; scope.current = scope.current->next)
        status = verify_block(verifier, scope.current, isolation);
    map_put(verifier->scratch, &verifier->scopes, region, NULL);
    return status;
}

static Status verify_symbol_table(const Verifier *verifier, const Op *table)
{
    Context *cx = verifier->cx;
    if (table->region_count != 1 || !op_body(table, 0) || op_body(table, 0)->next)
        return op_error(cx, table, "must have one region of one block");
    Map seen = {0};
    FOR_EACH_OP (op, op_body(table, 0)) {
        const Attribute *name = op_attribute(op, "sym_name");
        if (!name)
            continue;
        if (name->kind != ATTRIBUTE_STRING)
            return op_error(cx, op, "has a 'sym_name' that is not a string");
        const char *key = intern(cx, name->bytes.at);
        if (map_get(&seen, key))
            return op_error(cx, op, "defines @%s a second time", key);
        map_put(verifier->scratch, &seen, key, op);
    }
    return STATUS_OK;
}

static Status verify_op(Verifier *verifier, const Op *op, const Op *isolation)
{
    /* The root has no isolation, and its operands are its caller's concern. */
    for (int i = 0; isolation && i < op->operands.count; i++)
        TRY(verify_operand(verifier, op, i, isolation));
    const OpInfo *info = &verifier->cx->ops[op->kind];
    if (info->verify_signature)
        TRY(info->verify_signature(verifier->cx, verifier->scratch, op));
    if (op->traits & TRAIT_SYMBOL_TABLE)
        TRY(verify_symbol_table(verifier, op));
    for (int i = 0; i < op->region_count; i++)
        TRY(verify_region(verifier, &op->regions[i], !isolation || op->traits & TRAIT_ISOLATED ? op : isolation));
    return info->verify ? info->verify(verifier->cx, verifier->scratch, op) : STATUS_OK;
}

Status verify(Context *cx, const Op *root)
{
    Verifier verifier = {cx, arena_new(cx->heap)};
    Status status = verify_op(&verifier, root, NULL);
    arena_free(verifier.scratch);
    return status;
}
