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
    LoopBuilder *b = NEW(arena, LoopBuilder);
    *b = (LoopBuilder){.module = module, .arena = arena, .name = name, .shared_capacity = 1024};
    b->shared = NEW_ARRAY(arena, Ref, b->shared_capacity);
    PUSH(arena, b->nodes, {0});
    PUSH(arena, b->scopes, {.open = true});
    return b;
}

LoopModule *loop_module(const LoopBuilder *b)
{
    return b->module;
}

Instruction loop_instruction(const LoopBuilder *b, Ref value)
{
    return b->nodes.at[value].instruction;
}

LoopType loop_type_of(const LoopBuilder *b, Ref value)
{
    return b->nodes.at[value].instruction.type;
}

bool loop_in_reach(const LoopBuilder *b, Ref value)
{
    return b->scopes.at[b->nodes.at[value].scope].open;
}

int loop_depth(const LoopBuilder *b, Ref value)
{
    return b->nodes.at[value].scope;
}

bool loop_is_constant(const LoopBuilder *b, Ref value, int64_t *immediate)
{
    *immediate = b->nodes.at[value].instruction.immediate;
    return value && b->nodes.at[value].instruction.opcode == LOOP_CONSTANT;
}

static void splice(LoopBuilder *b, List *list, List tail)
{
    if (!tail.first)
        return;
    *(list->last ? &b->nodes.at[list->last].next : &list->first) = tail.first;
    list->last = tail.last;
}

static Ref node_new(LoopBuilder *b, Instruction instruction, int scope)
{
    PUSH(b->arena, b->nodes, {.instruction = instruction, .scope = scope});
    return b->nodes.count - 1;
}

/* A scope joins its parent's list when it closes, so what is appended to the parent meanwhile comes before it. */
static Ref append(LoopBuilder *b, Instruction instruction, int scope)
{
    Ref ref = node_new(b, instruction, scope);
    List *list = &b->scopes.at[scope].body;
    if (instruction.opcode <= LOOP_STACK)
        list = instruction.opcode == LOOP_PARAMETER ? &b->parameters : &b->leaves;
    splice(b, list, (List){ref, ref});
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

static Ref *shared_slot(const LoopBuilder *b, const Instruction *instruction, int epoch)
{
    for (size_t i = hash_instruction((uint64_t)epoch << 48, instruction);; i++) {
        Ref *slot = &b->shared[i & (b->shared_capacity - 1)];
        const Node *node = &b->nodes.at[*slot];
        if (!*slot || (node->epoch == epoch && same_instruction(&node->instruction, instruction)))
            return slot;
    }
}

static void grow_shared(LoopBuilder *b)
{
    const Ref *old = b->shared;
    size_t old_capacity = b->shared_capacity;
    b->shared_capacity *= 4;
    b->shared = NEW_ARRAY(b->arena, Ref, b->shared_capacity);
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i])
            *shared_slot(b, &b->nodes.at[old[i]].instruction, b->nodes.at[old[i]].epoch) = old[i];
}

/* Open scopes form one chain, along which a later scope is a deeper one. */
static int outermost_scope_for(const LoopBuilder *b, const Instruction *instruction, int floor)
{
    if (instruction->opcode <= LOOP_STACK)
        return 0;
    int scope = (int)max64(floor, b->scopes.at[b->current].barrier);
    const Ref operands[] = {instruction->a, instruction->b, instruction->c};
    for (int i = 0; i < COUNT_OF(operands); i++) {
        assert(b->scopes.at[b->nodes.at[operands[i]].scope].open);
        scope = (int)max64(scope, b->nodes.at[operands[i]].scope);
    }
    return scope;
}

static Ref add_shared(LoopBuilder *b, Instruction instruction, int floor, int epoch)
{
    if (2 * b->shared_count >= b->shared_capacity)
        grow_shared(b);
    Ref *slot = shared_slot(b, &instruction, epoch);
    if (!*slot || !b->scopes.at[b->nodes.at[*slot].scope].open) {
        b->shared_count += !*slot;
        *slot = append(b, instruction, outermost_scope_for(b, &instruction, floor));
        b->nodes.at[*slot].epoch = epoch;
    }
    return *slot;
}

Ref loop_add(LoopBuilder *b, Instruction instruction)
{
    if (!(loop_opcode_flags(instruction.opcode) & OPCODE_PURE))
        return append(b, instruction, instruction.opcode == LOOP_STACK ? 0 : b->current);
    Ref simpler = instruction.a ? loop_simplify(b, &instruction) : 0;
    return simpler ? simpler : add_shared(b, instruction, 0, 0);
}

Ref loop_add_invariant(LoopBuilder *b, Instruction load)
{
    return add_shared(b, load, b->fence, b->epoch);
}

void loop_fence(LoopBuilder *b)
{
    b->fence = b->current;
    b->epoch++;
}

static void open_scope(LoopBuilder *b, Instruction head)
{
    int barrier = head.opcode == LOOP_IF ? b->scopes.count : b->scopes.at[b->current].barrier;
    PUSH(b->arena, b->scopes, {.parent = b->current, .barrier = barrier, .open = true, .head = head});
    b->current = b->scopes.count - 1;
}

void loop_begin_loop(LoopBuilder *b)
{
    open_scope(b, (Instruction){LOOP_LOOP});
}

Ref loop_begin_for(LoopBuilder *b, Ref begin, Ref end, int64_t step)
{
    loop_begin_loop(b);
    Ref counter = loop_carry(b, begin);
    Scope *scope = &b->scopes.at[b->current];
    scope->counter = counter;
    scope->end = end;
    scope->step = step;
    return counter;
}

void loop_begin_if(LoopBuilder *b, Ref condition, bool rare)
{
    open_scope(b, (Instruction){LOOP_IF, .a = condition, .immediate = rare});
}

Ref loop_carry(LoopBuilder *b, Ref initial)
{
    assert(b->nodes.at[initial].scope < b->current);
    Ref phi = node_new(b, (Instruction){LOOP_PHI, loop_type_of(b, initial), .a = initial}, b->current);
    splice(b, &b->scopes.at[b->current].phis, (List){phi, phi});
    return phi;
}

void loop_yield(LoopBuilder *b, Ref phi, Ref next)
{
    assert(b->nodes.at[phi].scope == b->current && b->nodes.at[phi].instruction.opcode == LOOP_PHI);
    LoopType type = loop_type_of(b, phi);
    if (lane_is_mask(type.kind))
        next = loop_cast(b, LOOP_CONVERT, type.kind, next);
    next = loop_splat(b, next, type.lanes);
    assert(loop_type_of(b, next).kind == type.kind);
    Ref yield = node_new(b, (Instruction){LOOP_YIELD, .a = phi, .b = next}, b->current);
    b->nodes.at[phi].yield = yield;
}

void loop_exit_unless(LoopBuilder *b, Ref condition)
{
    loop_add(b, (Instruction){LOOP_EXIT_UNLESS, .a = condition});
    loop_fence(b);
}

void loop_end(LoopBuilder *b)
{
    int closing = b->current;
    Scope scope = b->scopes.at[closing];
    Ref again = 0;
    if (scope.counter) {
        Ref next = loop_binary_bits(b, LOOP_ADD, scope.counter, scope.step);
        loop_yield(b, scope.counter, next);
        again = loop_binary(b, LOOP_LESS, next, scope.end);
    }

    List results = {0};
    for (Ref phi = scope.phis.first; phi; phi = b->nodes.at[phi].next) {
        if (!b->nodes.at[phi].yield)
            loop_yield(b, phi, phi);
        splice(b, &b->scopes.at[closing].body, (List){b->nodes.at[phi].yield, b->nodes.at[phi].yield});
        Ref result = node_new(b, (Instruction){LOOP_RESULT, loop_type_of(b, phi), .a = phi}, scope.parent);
        b->nodes.at[phi].result = result;
        splice(b, &results, (List){result, result});
    }
    append(b, (Instruction){LOOP_END, .a = again}, closing);

    b->scopes.at[closing].open = false;
    b->current = scope.parent;
    splice(b, &b->scopes.at[scope.parent].body, scope.phis);
    append(b, scope.head, scope.parent);
    splice(b, &b->scopes.at[scope.parent].body, b->scopes.at[closing].body);
    splice(b, &b->scopes.at[scope.parent].body, results);
    if (b->fence == closing)
        loop_fence(b);
}

Ref loop_result(LoopBuilder *b, Ref phi)
{
    return b->nodes.at[phi].result;
}

/* Gives -1 for each live node, and 0 for the rest. */
static Ref *find_live(LoopBuilder *b)
{
    Ref *live = NEW_ARRAY(b->arena, Ref, b->nodes.count);
    Ref *pending = NEW_ARRAY(b->arena, Ref, b->nodes.count);
    int count = 0;
    for (Ref ref = 1; ref < b->nodes.count; ref++)
        if (loop_opcode_flags(b->nodes.at[ref].instruction.opcode) & OPCODE_EFFECT)
            live[pending[count++] = ref] = -1;
    while (count > 0) {
        const Node *node = &b->nodes.at[pending[--count]];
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

int loop_end_function(LoopBuilder *b)
{
    assert(b->current == 0);
    if (b->nodes.at[b->scopes.at[0].body.last].instruction.opcode != LOOP_RETURN)
        loop_return(b, loop_i64(b, 0));
    List all = b->parameters;
    splice(b, &all, b->leaves);
    splice(b, &all, b->scopes.at[0].body);

    Ref *renamed = find_live(b);
    Instruction *code = NEW_ARRAY(b->arena, Instruction, b->nodes.count);
    int count = 1;
    for (Ref ref = all.first; ref; ref = b->nodes.at[ref].next) {
        if (!renamed[ref])
            continue;
        Instruction instruction = b->nodes.at[ref].instruction;
        instruction.a = renamed[instruction.a];
        instruction.b = renamed[instruction.b];
        instruction.c = renamed[instruction.c];
        renamed[ref] = count;
        code[count++] = instruction;
    }
    int number = add_function(b->module, (LoopFunction){b->name, code, count, NULL});
    arena_free(b->arena);
    return number;
}
