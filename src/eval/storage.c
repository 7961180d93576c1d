/* The memory of arrays. Small buffers are reused by size class; a large one has an arena, freed with its last use. */
#include <string.h>

#include "eval/step.h"

enum { SMALLEST_BYTES = 64, LARGE_CLASS = STORAGE_CLASS_COUNT - 1 };

struct Storage {
    int references, size_class;
    int member_count; /* of a tuple, whose members are the memory */
    void *memory;
    Arena *arena;        /* of a large buffer in use */
    Storage *next;       /* among the unused, or among those made by one step */
    Storage *next_large; /* among all large ones */
};

Evaluator *evaluator_new(Context *cx)
{
    Arena *arena = arena_new(cx->heap);
    Evaluator *evaluator = NEW(arena, Evaluator);
    evaluator->cx = cx;
    evaluator->arena = arena;
    return evaluator;
}

void evaluator_free(Evaluator *evaluator)
{
    for (Storage *storage = evaluator->large; storage; storage = storage->next_large)
        arena_free(storage->arena);
    arena_free(evaluator->arena);
}

static Storage *storage_new(Step *step, size_t bytes)
{
    Evaluator *evaluator = step->evaluator;
    int size_class = 0;
    while (size_class < LARGE_CLASS && (size_t)SMALLEST_BYTES << size_class < bytes)
        size_class++;

    Storage *storage = evaluator->unused[size_class];
    if (storage) {
        evaluator->unused[size_class] = storage->next;
    } else {
        storage = NEW(evaluator->arena, Storage);
        storage->size_class = size_class;
        if (size_class == LARGE_CLASS) {
            storage->next_large = evaluator->large;
            evaluator->large = storage;
        } else {
            storage->memory = arena_allocate_blob(evaluator->arena, (size_t)SMALLEST_BYTES << size_class);
        }
    }
    if (size_class == LARGE_CLASS) {
        storage->arena = arena_new(step->cx->heap);
        storage->memory = arena_allocate_blob(storage->arena, bytes);
    }
    storage->references = 1;
    storage->member_count = 0;
    storage->next = step->made;
    step->made = storage;
    return storage;
}

Array array_retain(Array array)
{
    if (array.storage)
        array.storage->references++;
    return array;
}

void array_release(Evaluator *evaluator, Array array)
{
    Storage *storage = array.storage;
    if (!storage || --storage->references > 0)
        return;
    for (int i = 0; i < storage->member_count; i++)
        array_release(evaluator, ((Array *)storage->memory)[i]);
    arena_free(storage->arena);
    storage->arena = NULL;
    storage->next = evaluator->unused[storage->size_class];
    evaluator->unused[storage->size_class] = storage;
}

Array array_export(Arena *arena, Array array)
{
    if (!array.storage)
        return array;
    if (array.type->kind == TYPE_TUPLE) {
        Array *members = NEW_ARRAY(arena, Array, array.type->members.count);
        for (int i = 0; i < array.type->members.count; i++)
            members[i] = array_export(arena, array.members[i]);
        return (Array){array.type, .members = members};
    }
    size_t bytes = (size_t)type_bytes(array.type);
    return (Array){array.type, memcpy(arena_allocate_blob(arena, bytes), array.data, bytes)};
}

void *array_allocate(Step *step, Array *array)
{
    array->storage = storage_new(step, (size_t)type_bytes(array->type));
    array->data = array->storage->memory;
    return array->storage->memory;
}

Array array_tuple(Step *step, const Type *type, const Array *members)
{
    Storage *storage = storage_new(step, (size_t)type->members.count * sizeof(Array));
    storage->member_count = type->members.count;
    for (int i = 0; i < storage->member_count; i++)
        ((Array *)storage->memory)[i] = array_retain(members[i]);
    return (Array){type, .members = storage->memory, .storage = storage};
}

void *array_make_writable(Step *step, Array *array)
{
    if (array->storage && array->storage->references == 1)
        return array->storage->memory;
    const void *original = array->data;
    size_t bytes = (size_t)type_bytes(array->type);
    void *copy = array_allocate(step, array);
    return bytes ? memcpy(copy, original, bytes) : copy;
}

Arena *step_scratch(Step *step)
{
    if (!step->scratch)
        step->scratch = arena_new(step->cx->heap);
    return step->scratch;
}

void step_adopt(Step *step, Array array)
{
    PUSH(step_scratch(step), step->adopted, array);
}

Array *step_take_operands(Step *step)
{
    int count = step->op->operands.count;
    Array *taken = arena_copy(step_scratch(step), step->operands, (size_t)count * sizeof(Array));
    for (int i = 0; i < count; i++)
        step->operands[i].storage = NULL;
    return taken;
}

void step_finish(Step *step)
{
    for (int i = 0; i < step->op->results.count; i++)
        array_retain(step->results[i]);
    for (int i = 0; i < step->adopted.count; i++)
        array_release(step->evaluator, step->adopted.at[i]);
    for (Storage *storage = step->made, *next; storage; storage = next) {
        next = storage->next;
        array_release(step->evaluator, (Array){.storage = storage});
    }
    arena_free(step->scratch);
}
