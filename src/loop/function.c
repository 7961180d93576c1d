/* Where instructions go: scopes, sharing, hoisting, and the finished function. */
#include "loop/simplify.h"

typedef struct {
    Instruction instruction;
    Ref next;          /* in its list */
    int scope;         /* by number, in order of opening */
    int epoch;         /* of an invariant load: how many fences came before it */
    Ref yield, result; /* of a phi */
} Node;

typedef struct {
    Ref first, last;
} List;

typedef struct {
    int parent;
    int barrier; /* the innermost IF at or around it, or the function's own scope: nothing is hoisted further */
    bool open;
    Instruction head;
    List phis, body;
    Ref counter, end;
    int64_t step;
} Scope;

struct LoopBuilder {
    LoopModule *module;
    Arena *arena;
    const char *name;
    VECTOR(Node) nodes;
    VECTOR(Scope) scopes;
    int current, fence, epoch;
    List parameters, leaves;
    Ref *shared; /* an open hash table */
    size_t shared_count, shared_capacity;
};

LoopBuilder *loop_begin_function(LoopModule *module, const char *name)
{
    Arena *arena = arena_new(arena_heap(module->arena));
    LoopBuilder *builder = NEW(arena, LoopBuilder);
    *builder = (LoopBuilder){.module = module, .arena = arena, .name = name, .shared_capacity = 1024};
    builder->shared = NEW_ARRAY(arena, Ref, builder->shared_capacity);
    PUSH(arena, builder->nodes, {0});
    PUSH(arena, builder->scopes, {.open = true});
    return builder;
}

LoopModule *loop_module(const LoopBuilder *builder)
{
    return builder->module;
}

Instruction loop_instruction(const LoopBuilder *builder, Ref value)
{
    return builder->nodes.at[value].instruction;
}

LoopType loop_type_of(const LoopBuilder *builder, Ref value)
{
    return builder->nodes.at[value].instruction.type;
}

bool loop_in_reach(const LoopBuilder *builder, Ref value)
{
    return builder->scopes.at[builder->nodes.at[value].scope].open;
}

int loop_depth(const LoopBuilder *builder, Ref value)
{
    return builder->nodes.at[value].scope;
}

bool loop_is_constant(const LoopBuilder *builder, Ref value, int64_t *immediate)
{
    *immediate = builder->nodes.at[value].instruction.immediate;
    return value && builder->nodes.at[value].instruction.opcode == LOOP_CONSTANT;
}

static void splice(LoopBuilder *builder, List *list, List tail)
{
    if (!tail.first)
        return;
    *(list->last ? &builder->nodes.at[list->last].next : &list->first) = tail.first;
    list->last = tail.last;
}

static Ref node_new(LoopBuilder *builder, Instruction instruction, int scope)
{
    PUSH(builder->arena, builder->nodes, {.instruction = instruction, .scope = scope});
    return builder->nodes.count - 1;
}

/* A scope joins its parent's list when it closes, so what is appended to the parent meanwhile comes before it. */
static Ref append(LoopBuilder *builder, Instruction instruction, int scope)
{
    Ref ref = node_new(builder, instruction, scope);
    List *list = &builder->scopes.at[scope].body;
    if (instruction.opcode <= LOOP_STACK)
        list = instruction.opcode == LOOP_PARAMETER ? &builder->parameters : &builder->leaves;
    splice(builder, list, (List){ref, ref});
    return ref;
}

static uint64_t form_of(const Instruction *x)
{
    return x->opcode | x->type.kind << 8 | x->type.lanes << 16 | (uint64_t)x->storage << 24 | (uint64_t)x->scale << 32 |
           (uint64_t)x->active << 40;
}

static uint64_t hash_instruction(uint64_t hash, const Instruction *x)
{
    hash = hash_combine(hash ^ form_of(x), (uint64_t)x->c << 44 ^ (uint64_t)x->b << 24);
    return hash_combine(hash ^ (uint64_t)x->a << 20, (uint64_t)x->immediate);
}

static bool same_instruction(const Instruction *x, const Instruction *y)
{
    return x->a == y->a && x->b == y->b && x->c == y->c && x->immediate == y->immediate && form_of(x) == form_of(y);
}

static Ref *shared_slot(const LoopBuilder *builder, const Instruction *instruction, int epoch)
{
    for (size_t i = hash_instruction((uint64_t)epoch << 48, instruction);; i++) {
        Ref *slot = &builder->shared[i & (builder->shared_capacity - 1)];
        const Node *node = &builder->nodes.at[*slot];
        if (!*slot || (node->epoch == epoch && same_instruction(&node->instruction, instruction)))
            return slot;
    }
}

static void grow_shared(LoopBuilder *builder)
{
    const Ref *old = builder->shared;
    size_t old_capacity = builder->shared_capacity;
    builder->shared_capacity *= 4;
    builder->shared = NEW_ARRAY(builder->arena, Ref, builder->shared_capacity);
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i])
            *shared_slot(builder, &builder->nodes.at[old[i]].instruction, builder->nodes.at[old[i]].epoch) = old[i];
}

/* Open scopes form one chain, along which a later scope is a deeper one. */
static int outermost_scope_for(const LoopBuilder *builder, const Instruction *instruction, int floor)
{
    if (instruction->opcode <= LOOP_STACK)
        return 0;
    int scope = (int)max64(floor, builder->scopes.at[builder->current].barrier);
    const Ref operands[] = {instruction->a, instruction->b, instruction->c};
    for (int i = 0; i < COUNT_OF(operands); i++) {
        assert(builder->scopes.at[builder->nodes.at[operands[i]].scope].open);
        scope = (int)max64(scope, builder->nodes.at[operands[i]].scope);
    }
    return scope;
}

static Ref add_shared(LoopBuilder *builder, Instruction instruction, int floor, int epoch)
{
    if (2 * builder->shared_count >= builder->shared_capacity)
        grow_shared(builder);
    Ref *slot = shared_slot(builder, &instruction, epoch);
    if (!*slot || !builder->scopes.at[builder->nodes.at[*slot].scope].open) {
        builder->shared_count += !*slot;
        *slot = append(builder, instruction, outermost_scope_for(builder, &instruction, floor));
        builder->nodes.at[*slot].epoch = epoch;
    }
    return *slot;
}

Ref loop_add(LoopBuilder *builder, Instruction instruction)
{
    if (!(loop_opcode_flags(instruction.opcode) & OPCODE_PURE))
        return append(builder, instruction, instruction.opcode == LOOP_STACK ? 0 : builder->current);
    Ref simpler = instruction.a ? loop_simplify(builder, &instruction) : 0;
    return simpler ? simpler : add_shared(builder, instruction, 0, 0);
}

Ref loop_add_invariant(LoopBuilder *builder, Instruction load)
{
    return add_shared(builder, load, builder->fence, builder->epoch);
}

void loop_fence(LoopBuilder *builder)
{
    builder->fence = builder->current;
    builder->epoch++;
}

static void open_scope(LoopBuilder *builder, Instruction head)
{
    int barrier = head.opcode == LOOP_IF ? builder->scopes.count : builder->scopes.at[builder->current].barrier;
    PUSH(builder->arena, builder->scopes, {.parent = builder->current, .barrier = barrier, .open = true, .head = head});
    builder->current = builder->scopes.count - 1;
}

void loop_begin_loop(LoopBuilder *builder)
{
    open_scope(builder, (Instruction){LOOP_LOOP});
}

Ref loop_begin_for(LoopBuilder *builder, Ref begin, Ref end, int64_t step)
{
    loop_begin_loop(builder);
    Ref counter = loop_carry(builder, begin);
    Scope *scope = &builder->scopes.at[builder->current];
    scope->counter = counter;
    scope->end = end;
    scope->step = step;
    return counter;
}

void loop_begin_if(LoopBuilder *builder, Ref condition, bool rare)
{
    open_scope(builder, (Instruction){LOOP_IF, .a = condition, .immediate = rare});
}

Ref loop_carry(LoopBuilder *builder, Ref initial)
{
    assert(builder->nodes.at[initial].scope < builder->current);
    Ref phi =
        node_new(builder, (Instruction){LOOP_PHI, loop_type_of(builder, initial), .a = initial}, builder->current);
    splice(builder, &builder->scopes.at[builder->current].phis, (List){phi, phi});
    return phi;
}

void loop_yield(LoopBuilder *builder, Ref phi, Ref next)
{
    assert(builder->nodes.at[phi].scope == builder->current && builder->nodes.at[phi].instruction.opcode == LOOP_PHI);
    LoopType type = loop_type_of(builder, phi);
    if (lane_is_mask(type.kind))
        next = loop_cast(builder, LOOP_CONVERT, type.kind, next);
    next = loop_splat(builder, next, type.lanes);
    assert(loop_type_of(builder, next).kind == type.kind);
    Ref yield = node_new(builder, (Instruction){LOOP_YIELD, .a = phi, .b = next}, builder->current);
    builder->nodes.at[phi].yield = yield;
}

void loop_exit_unless(LoopBuilder *builder, Ref condition)
{
    loop_add(builder, (Instruction){LOOP_EXIT_UNLESS, .a = condition});
    loop_fence(builder);
}

void loop_end(LoopBuilder *builder)
{
    int closing = builder->current;
    Scope scope = builder->scopes.at[closing];
    Ref again = 0;
    if (scope.counter) {
        Ref next = loop_binary_bits(builder, LOOP_ADD, scope.counter, scope.step);
        loop_yield(builder, scope.counter, next);
        again = loop_binary(builder, LOOP_LESS, next, scope.end);
    }

    List results = {0};
    for (Ref phi = scope.phis.first; phi; phi = builder->nodes.at[phi].next) {
        if (!builder->nodes.at[phi].yield)
            loop_yield(builder, phi, phi);
        splice(builder, &builder->scopes.at[closing].body,
               (List){builder->nodes.at[phi].yield, builder->nodes.at[phi].yield});
        Ref result = node_new(builder, (Instruction){LOOP_RESULT, loop_type_of(builder, phi), .a = phi}, scope.parent);
        builder->nodes.at[phi].result = result;
        splice(builder, &results, (List){result, result});
    }
    append(builder, (Instruction){LOOP_END, .a = again}, closing);

    builder->scopes.at[closing].open = false;
    builder->current = scope.parent;
    splice(builder, &builder->scopes.at[scope.parent].body, scope.phis);
    append(builder, scope.head, scope.parent);
    splice(builder, &builder->scopes.at[scope.parent].body, builder->scopes.at[closing].body);
    splice(builder, &builder->scopes.at[scope.parent].body, results);
    if (builder->fence == closing)
        loop_fence(builder);
}

Ref loop_result(LoopBuilder *builder, Ref phi)
{
    return builder->nodes.at[phi].result;
}

/* Gives -1 for each live node, and 0 for the rest. */
static Ref *find_live(LoopBuilder *builder)
{
    Ref *live = NEW_ARRAY(builder->arena, Ref, builder->nodes.count);
    Ref *pending = NEW_ARRAY(builder->arena, Ref, builder->nodes.count);
    int count = 0;
    for (Ref ref = 1; ref < builder->nodes.count; ref++)
        if (loop_opcode_flags(builder->nodes.at[ref].instruction.opcode) & OPCODE_EFFECT)
            live[pending[count++] = ref] = -1;
    while (count > 0) {
        const Node *node = &builder->nodes.at[pending[--count]];
        const Ref needed[] = {node->instruction.a, node->instruction.b, node->instruction.c, node->yield};
        for (int i = 0; i < COUNT_OF(needed); i++)
            if (needed[i] && !live[needed[i]])
                live[pending[count++] = needed[i]] = -1;
    }
    return live;
}

static bool same_function(const void *item, const void *key)
{
    const LoopFunction *x = item, *y = key;
    if (x->count != y->count)
        return false;
    for (Ref ref = 1; ref < x->count; ref++)
        if (!same_instruction(&x->code[ref], &y->code[ref]))
            return false;
    return true;
}

typedef struct {
    LoopFunction function;
    int number;
} KnownFunction;

static int add_function(LoopModule *module, LoopFunction function)
{
    uint64_t hash = 0;
    for (Ref ref = 1; ref < function.count; ref++)
        hash = hash_instruction(hash, &function.code[ref]);
    KnownFunction *known = set_find(&module->known_functions, hash, same_function, &function);
    if (!known) {
        function.code = arena_copy(module->arena, function.code, (size_t)function.count * sizeof(Instruction));
        known = NEW(module->arena, KnownFunction);
        *known = (KnownFunction){function, module->functions.count};
        set_add(module->arena, &module->known_functions, hash, known);
        PUSH(module->arena, module->functions, function);
    }
    return known->number;
}

int loop_end_function(LoopBuilder *builder)
{
    assert(builder->current == 0);
    if (builder->nodes.at[builder->scopes.at[0].body.last].instruction.opcode != LOOP_RETURN)
        loop_return(builder, loop_i64(builder, 0));
    List all = builder->parameters;
    splice(builder, &all, builder->leaves);
    splice(builder, &all, builder->scopes.at[0].body);

    Ref *renamed = find_live(builder);
    Instruction *code = NEW_ARRAY(builder->arena, Instruction, builder->nodes.count);
    int count = 1;
    for (Ref ref = all.first; ref; ref = builder->nodes.at[ref].next) {
        if (!renamed[ref])
            continue;
        Instruction instruction = builder->nodes.at[ref].instruction;
        instruction.a = renamed[instruction.a];
        instruction.b = renamed[instruction.b];
        instruction.c = renamed[instruction.c];
        renamed[ref] = count;
        code[count++] = instruction;
    }
    int number = add_function(builder->module, (LoopFunction){builder->name, code, count, NULL});
    arena_free(builder->arena);
    return number;
}
