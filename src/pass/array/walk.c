/* The forward walk: finds each op's lowering, runs it, and verifies and folds what it built. */
#include "pass/array/walk.h"

#include <string.h>

#include "dialect/infer.h"
#include "ir/verify.h"
#include "pass/array/family.h"
#include "pass/general/dead.h"
#include "pass/general/editor.h"
#include "pass/general/fold.h"
#include "pass/general/match.h"
#include "support/limits.h"

static void add_rows(Walk *walk, Map *map, const Lowering *table)
{
    for (const Lowering *row = table; row->names; row++)
        for (const char *name = row->names; *name; name += *name == ' ') {
            size_t length = strcspn(name, " ");
            map_put(walk->scratch, map, intern_bytes(walk->cx, (Bytes){name, length}), (void *)row);
            name += length;
        }
}

#define TABLE(name) name##_LOWERINGS,
static const Lowering *const SHARED_TABLES[] = {LOWERING_FAMILIES(TABLE) NULL};
#undef TABLE

static bool tables_name(const Lowering *const *tables, const char *name)
{
    size_t length = strlen(name);
    for (; *tables; tables++)
        for (const Lowering *row = *tables; row->names; row++)
            for (const char *word = row->names; *word; word += strcspn(word, " "), word += *word == ' ')
                if (strncmp(word, name, length) == 0 && (word[length] == ' ' || !word[length]))
                    return true;
    return false;
}

bool has_lowering(const Lowering *const *tables, const char *name)
{
    return tables_name(tables, name) || tables_name(SHARED_TABLES, name);
}

static void add_tables(Walk *walk)
{
    for (const Lowering *const *table = SHARED_TABLES; *table; table++)
        add_rows(walk, &walk->shared, *table);
    for (const Lowering *const *table = walk->frontend.tables; table && *table; table++)
        add_rows(walk, &walk->lowerings, *table);
}

static const Lowering *lowering_of(const Walk *walk, const Op *op)
{
    static const char *const copied[] = {"stablehlo", "chlo", "check", "ml_program"};
    const char *name = intern(walk->cx, op->name);
    const Lowering *row = map_get(&walk->lowerings, name);
    row = row ? row : map_get(&walk->shared, name);
    for (int i = 0; !row && op->kind != OP_UNREGISTERED && i < COUNT_OF(copied); i++)
        if (op_in_dialect(op, copied[i]))
            row = &COPY_LOWERING;
    return row;
}

const Lowering *shared_lowering(const Call *call, const char *name)
{
    return map_get(&call->walk->shared, intern(call->cx, name));
}

typedef struct {
    Walk *walk;
    VECTOR(Op *) functions;
    Map seen; /* functions, and the names of missing ops */
    const Op *first_missing;
    Text missing;
} Survey;

static void reach_functions(Survey *survey, const Attribute *attribute)
{
    for (int i = 0; attribute->kind == ATTRIBUTE_LIST && i < attribute->count; i++)
        if (attribute->items[i]->kind == ATTRIBUTE_SYMBOL)
            reach_functions(survey, attribute->items[i]);
    Op *function =
        attribute->kind == ATTRIBUTE_SYMBOL ? symbol_table_find(&survey->walk->symbols, attribute->name) : NULL;
    if (function && function->kind == OP_FUNC && !map_get(&survey->seen, function)) {
        map_put(survey->walk->scratch, &survey->seen, function, function);
        PUSH(survey->walk->scratch, survey->functions, function);
    }
}

static Status survey_op(void *user, Op *op)
{
    Survey *survey = user;
    for (int i = 0; op->attributes && i < op->attributes->count; i++)
        reach_functions(survey, op->attributes->fields[i].value);
    if (!op->next || lowering_of(survey->walk, op) || map_get(&survey->seen, op->name))
        return STATUS_OK;
    map_put(survey->walk->scratch, &survey->seen, op->name, op);
    text_format(&survey->missing, "%s%s", survey->first_missing ? ", " : "", op->name);
    survey->first_missing = survey->first_missing ? survey->first_missing : op;
    return STATUS_OK;
}

static Status refuse_missing_lowerings(Walk *walk, Op *function)
{
    Survey survey = {walk, .missing = {.arena = walk->scratch}};
    PUSH(walk->scratch, survey.functions, function);
    for (int i = 0; i < survey.functions.count; i++)
        op_walk(survey.functions.at[i], survey_op, &survey);
    if (!survey.first_missing)
        return STATUS_OK;
    return error_at(walk->cx, op_source(walk->cx, survey.first_missing),
                    "the model uses ops that are not supported: %s", text_string(&survey.missing));
}

const char *fresh_symbol(const Call *call, const char *stem)
{
    const char *name;
    do
        name = arena_format(call->scratch, "%s_%d", stem, call->walk->symbols_made++);
    while (symbol_table_find(&call->walk->symbols, name));
    return name;
}

static void note_fresh(void *listener, Op *op)
{
    Walk *walk = listener;
    PUSH(walk->scratch, walk->fresh, op);
}

/* The op that was folded stays until the end, since a lowering may still hold its results. */
static void settle_op(const Call *call, Op *op)
{
    Walk *walk = call->walk;
    Types types;
    for (int i = 0; i < op->operands.count; i++)
        if (map_get(&walk->folded, op_operand(op, i)))
            op_set_operand(op, i, map_get(&walk->folded, op_operand(op, i)));
    int reported = call->cx->diagnostics.count;
    if (infer_result_types(call->cx, call->scratch, op, &types) != STATUS_OK) {
        if (call->lowering == &COPY_LOWERING)
            must(call, STATUS_ERROR);
        call->cx->diagnostics.count = reported;
        refuse(call, "does not fit its operands: %s", call->cx->diagnostics.at[reported].message);
    }
    Builder builder = {call->cx, call->scratch};
    builder_move_before(&builder, op);
    Values constants;
    /* Without a budget, only what is as small as a shape folds. */
    if (!fold_op(&builder, op, &(int64_t){0}, &constants))
        return;
    for (int i = 0; i < constants.count; i++) {
        value_replace_uses(op->results.at[i], constants.at[i]);
        map_put(walk->scratch, &walk->folded, op->results.at[i], constants.at[i]);
    }
}

Value *settled(const Call *call, Value *value)
{
    Walk *walk = call->walk;
    for (int i = 0; i < walk->fresh.count; i++) {
        Op *op = walk->fresh.at[i];
        /* A loop may still be under construction. */
        if (op->block && !op_is_control_flow(op) && !(op->traits & TRAIT_TERMINATOR))
            settle_op(call, op);
    }
    walk->ops_left -= walk->fresh.count;
    walk->fresh.count = 0;
    Value *constant = value ? map_get(&walk->folded, value) : NULL;
    return constant ? constant : value;
}

void run_lowering(Call *call)
{
    Value *first = call->lowering->lower(call);
    if (first && call->lowering->flags & ACTIVATED)
        first = apply_activation(call, "fused_activation_function", first);
    if (first)
        give_result(call, 0, first);
}

static void complete(Call *call, void (*lower)(Call *call))
{
    call->results = values_new(call->builder, call->elements.count);
    unwrap_bounds(call);
    lower(call);
    for (int i = 0; i < call->results.count; i++)
        EXPECT(call, call->results.at[i], "has %d results; expected %d", call->results.count, i);
    wrap_results(call);
    settled(call, NULL);
    for (int i = 0; i < call->results.count; i++)
        call->results.at[i] = settled(call, call->results.at[i]);
}

Values lower_as(Call *call, const char *name, Values operands, const Attribute *attributes, Types elements)
{
    Call inner = *call;
    inner.lowering = shared_lowering(call, name);
    assert(inner.lowering);
    inner.name = name;
    inner.bounds = NULL;
    inner.attributes = attributes;
    inner.elements = elements;
    inner.operands = values_new(call->builder, operands.count);
    for (int i = 0; i < operands.count; i++)
        inner.operands.at[i] = settled(call, operands.at[i]);
    complete(&inner, run_lowering);
    return inner.results;
}

Value *lower_one_as(Call *call, const char *name, Values operands, const Attribute *attributes)
{
    return lower_as(call, name, operands, attributes, TYPES(operands.at[0]->type->element)).at[0];
}

static Values lowered_operands(const Call *call, const Op *op)
{
    Values operands = values_new(call->builder, op->operands.count);
    for (int i = 0; i < operands.count; i++) {
        operands.at[i] = map_get(&call->walk->activation->values, op_operand(op, i));
        EXPECT(call, operands.at[i], "uses a value before it is defined");
    }
    return operands;
}

static void lower_op(Walk *walk, const Builder *at, const Op *op)
{
    Activation *activation = walk->activation;
    Builder builder = *at;
    builder.position = op->position;
    builder.loc = op->loc;
    if (activation->call_site)
        builder.loc = location_call_site(walk->cx, op_source(walk->cx, op), activation->call_site);

    Call call = {walk->cx, walk->scratch, &builder, walk, walk->frontend.user, op, op->name, lowering_of(walk, op)};
    EXPECT(&call, call.lowering, "is not supported");
    EXPECT(&call, --walk->ops_left > 0, "would grow the program past %d ops", MOST_LOWERED_OPS);
    call.attributes = op->attributes;
    for (int i = 0; op->properties && op->properties->kind == ATTRIBUTE_DICTIONARY && i < op->properties->count; i++)
        call.attributes = attribute_with_field(walk->cx, call.attributes, op->properties->fields[i].name,
                                               op->properties->fields[i].value);
    call.operands = lowered_operands(&call, op);
    call.elements = values_types(walk->scratch, op->results);
    for (int i = 0; i < call.elements.count; i++)
        call.elements.at[i] = type_element(call.elements.at[i]);
    complete(&call, walk->frontend.around ? walk->frontend.around : run_lowering);
    for (int i = 0; i < op->results.count; i++)
        map_put(walk->scratch, &activation->values, op->results.at[i], call.results.at[i]);
}

Values lower_region(const Call *call, Builder *builder, const Block *block, Values arguments)
{
    Walk *walk = call->walk;
    EXPECT(call, block && !block->next && block->last, "needs a body of one block");
    EXPECT(call, block->arguments.count == arguments.count, "passes %d values to a body that takes %d", arguments.count,
           block->arguments.count);
    EXPECT(call, walk->depth++ < DEEPEST_LOWERING, "is recursive, or nested more than %d deep", DEEPEST_LOWERING);
    for (int i = 0; i < arguments.count; i++)
        map_put(walk->scratch, &walk->activation->values, block->arguments.at[i], settled(call, arguments.at[i]));
    for (const Op *op = block->first; op != block->last; op = op->next)
        lower_op(walk, builder, op);
    walk->depth--;
    return lowered_operands(call, block->last);
}

Values lower_function(const Call *call, Builder *builder, const char *name, Values arguments)
{
    Walk *walk = call->walk;
    const Op *function = symbol_table_find(&walk->symbols, name);
    EXPECT(call, function && function->kind == OP_FUNC, "calls @%s, which is not a function", name);
    Activation *caller = walk->activation, callee = {.call_site = call->builder->loc};
    walk->activation = &callee;
    Values results = lower_region(call, builder, op_body(function, 0), arguments);
    walk->activation = caller;
    return results;
}

Values lower_function_named(Call *call, const char *name, Values arguments)
{
    return lower_function(call, call->builder, name, arguments);
}

static void lower_body(Walk *walk, Op *function, Types arguments)
{
    Context *cx = walk->cx;
    Builder builder = {cx,         walk->scratch, block_new(cx, NULL), NULL, function->loc, function->position,
                       note_fresh, walk};
    Call call = {cx, walk->scratch, &builder, walk, walk->frontend.user, function, function->name};
    Block *source = op_body(function, 0);
    for (int i = 0; i < arguments.count; i++)
        block_add_argument(cx, builder.block, arguments.at[i],
                           source && i < source->arguments.count ? source->arguments.at[i]->loc : NULL);
    walk->activation = NEW(walk->scratch, Activation);
    Values results = lower_region(&call, &builder, source, builder.block->arguments);
    for (int i = 0; i < results.count; i++)
        EXPECT(&call, value_block(results.at[i]) == builder.block, "returns %s, which is not supported",
               type_text(cx, results.at[i]->type));
    build_op(&builder, OP_FUNC_RETURN, results, NO_TYPES, NULL, 0);

    FOR_EACH_OP_REVERSED (op, source)
        op_erase(op);
    function->regions[0] = (Region){function};
    region_append(&function->regions[0], builder.block);
    const Type *type = type_function(cx, arguments, values_types(walk->scratch, results));
    op_set_attribute(cx, function, "function_type", attribute_type(cx, type));
}

static Status run_walk(Walk *walk, Op *function, Types arguments)
{
    add_tables(walk);
    TRY(refuse_missing_lowerings(walk, function));
    if (setjmp(walk->escape))
        return STATUS_ERROR;
    lower_body(walk, function, arguments);
    TRY(verify(walk->cx, function));
    sweep_dead_code(walk->cx, function);
    return STATUS_OK;
}

Status lower_arrays(Context *cx, Op *module, Op *function, Types arguments, const Frontend *frontend)
{
    Arena *scratch = arena_new(cx->heap);
    Walk walk = {cx,
                 scratch,
                 module,
                 frontend ? *frontend : (Frontend){0},
                 symbol_table_new(cx, scratch, module),
                 .ops_left = MOST_LOWERED_OPS};
    Status status = run_walk(&walk, function, arguments);
    arena_free(scratch);
    return status;
}

Status legalize_arrays(Context *cx, Op *module, const char *options)
{
    (void)options;
    FOR_EACH_OP (op, op_body(module, 0))
        if (op->kind == OP_FUNC && op_body(op, 0) && !symbol_is_private(op))
            TRY(lower_arrays(cx, module, op, values_types(cx->arena, op_body(op, 0)->arguments), NULL));
    return eliminate_dead_symbols(cx, module, "");
}
