#include "codegen/random/foreign/foreign.h"

static void note_scaffold(void *user, Op *op)
{
    Generator *generator = user;
    PUSH(generator->arena, generator->scaffolds, op);
}

Builder scaffolding(Generator *generator)
{
    Builder builder = *generator->builder;
    builder.on_insert = note_scaffold;
    builder.listener = generator;
    return builder;
}

Value *standing_for(Generator *generator, Value *foreign, Value *plain)
{
    /* An op of its own, which follows if the value becomes an argument of a function. */
    plain = build_value(generator->builder, OP_RESHAPE, VALUES(plain), plain->type, NULL);
    PUSH(generator->arena, generator->stand_ins, (StandIn){foreign, plain});
    return foreign;
}

/* The original and the copy list their ops in one order. */
static bool is_any_op(const Op *op)
{
    return op != NULL;
}

Op *plain_twin(Generator *generator)
{
    Arena *arena = generator->arena;
    Map copies = {0};
    Op *twin = op_clone(generator->cx, generator->program->module, arena, &copies);
    OpList originals = ops_matching(arena, generator->program->module, is_any_op);
    OpList ops = ops_matching(arena, twin, is_any_op);
    for (int i = 0; i < ops.count; i++)
        map_put(arena, &copies, originals.at[i], ops.at[i]);
    for (int i = 0; i < generator->stand_ins.count; i++) {
        StandIn pair = generator->stand_ins.at[i];
        value_replace_uses(map_get(&copies, pair.foreign), map_get(&copies, pair.plain));
    }
    for (int i = 0; i < generator->scaffolds.count; i++)
        op_erase(map_get(&copies, generator->scaffolds.at[i]));
    for (int i = 0; i < ops.count; i++)
        if (ops.at[i]->block && has_plain_body(ops.at[i]))
            function_update_type(&(Editor){generator->cx, arena}, ops.at[i]);
    return twin;
}
