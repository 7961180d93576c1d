#include "pass/tensorflow_device/effects.h"

/* Past this many calls the answer is the cautious one, which also ends recursion. */
enum { MOST_CALLS_FOLLOWED = 256 };

static Value *source_within(const Editor *editor, Value *handle, int *calls_left)
{
    for (;;) {
        handle = forwarded_source(handle);
        Op *op = handle->op;
        Flow flow;
        if (op && op->kind == OP_TF_TPU_REPLICATED_INPUT && op->operands.count == 1) {
            handle = op_operand(op, 0);
            continue;
        }
        if (!op || !is_function_call(op) || !flow_of(editor, op, &flow) || --*calls_left < 0)
            return handle;
        Value *returned = source_within(editor, op_operand(flow.blocks[0]->last, handle->index), calls_left);
        if (returned->block != flow.blocks[0])
            return handle;
        handle = op_operand(op, returned->index);
    }
}

Value *handle_source(const Editor *editor, Value *handle)
{
    return source_within(editor, handle, &(int){MOST_CALLS_FOLLOWED});
}

static bool has_known_variable(const Value *source)
{
    if (source->op)
        return source->op->kind == OP_TF_VAR_HANDLE_OP;
    return source->block->region->owner->kind == OP_FUNC ||
           source->block->region->owner->kind == OP_TF_DEVICE_REPLICATE;
}

static bool may_alias(const Value *a, const Value *b)
{
    if (a == b || !has_known_variable(a) || !has_known_variable(b))
        return true;
    return a->op && b->op && op_attribute(a->op, "shared_name") == op_attribute(b->op, "shared_name");
}

typedef struct {
    Value *source;
    unsigned effects;
} Access;

typedef struct {
    const Editor *editor;
    VECTOR(Access) accesses;
    Map bound; /* the arguments of the functions being visited, to the sources of their handles */
    int calls_left;
} Survey;

static unsigned effects_through(const Survey *survey, const Op *op, int operand)
{
    if (op->kind == OP_TF_READ_VARIABLE_OP || op->kind == OP_TF_VARIABLE_SHAPE || op->kind == OP_TF_RESOURCE_GATHER ||
        op->kind == OP_TF_RESOURCE_GATHER_ND)
        return EFFECT_READS;
    if (op->kind == OP_TF_TPU_EXECUTE_AND_UPDATE) {
        Arena *scratch = survey->editor->scratch;
        int place = dims_find(attribute_integers(scratch, op_attribute(op, "device_var_reads_indices")), operand);
        Dims updates = attribute_integers(scratch, op_attribute(op, "device_var_updates_indices"));
        if (place >= 0 && place < updates.count && updates.at[place] < 0)
            return EFFECT_READS;
    }
    return op->traits & (TRAIT_PURE | TRAIT_TERMINATOR) ? 0 : EFFECT_READS | EFFECT_WRITES;
}

static Value *bound_source(const Survey *survey, Value *handle)
{
    Value *source = handle_source(survey->editor, handle), *outer = map_get(&survey->bound, source);
    return outer ? outer : source;
}

static Status note_accesses(void *user, Op *op)
{
    Survey *survey = user;
    Arena *scratch = survey->editor->scratch;
    Flow flow;
    if (!op->region_count && flow_of(survey->editor, op, &flow) && (survey->calls_left -= flow.count) >= 0) {
        for (int i = 0; i < flow.count; i++) {
            for (int j = 0; j < flow_inputs(&flow).count; j++)
                map_put(scratch, &survey->bound, flow.blocks[i]->arguments.at[j],
                        bound_source(survey, flow_inputs(&flow).at[j]));
            op_walk(flow.blocks[i]->region->owner, note_accesses, survey);
        }
        return STATUS_OK;
    }
    for (int i = 0; i < op->operands.count; i++)
        if (is_resource(op_operand(op, i)->type))
            PUSH(scratch, survey->accesses,
                 (Access){bound_source(survey, op_operand(op, i)), effects_through(survey, op, i)});
    return STATUS_OK;
}

static Survey survey_op(const Editor *editor, Op *op)
{
    Survey survey = {editor, .calls_left = MOST_CALLS_FOLLOWED};
    op_walk(op, note_accesses, &survey);
    note_accesses(&survey, op);
    return survey;
}

static unsigned effects_in(const Survey *survey, const Value *source)
{
    unsigned effects = survey->calls_left < 0 ? EFFECT_READS | EFFECT_WRITES : 0;
    for (int i = 0; i < survey->accesses.count; i++)
        if (may_alias(survey->accesses.at[i].source, source))
            effects |= survey->accesses.at[i].effects;
    return effects;
}

unsigned effects_on(const Editor *editor, Op *op, Value *handle)
{
    Survey survey = survey_op(editor, op);
    return effects_in(&survey, handle_source(editor, handle));
}

bool effects_conflict(const Editor *editor, Op *first, Op *second)
{
    Survey own = survey_op(editor, first), other = own.accesses.count ? survey_op(editor, second) : (Survey){0};
    for (int i = 0; i < own.accesses.count; i++) {
        unsigned effects = own.accesses.at[i].effects, others = effects_in(&other, own.accesses.at[i].source);
        if (effects && others && (effects | others) & EFFECT_WRITES)
            return true;
    }
    return own.calls_left < 0;
}
