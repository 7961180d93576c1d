/* What libFuzzer calls. The variable TENSEL_FUZZ names the target, and reaches the processes that libFuzzer starts. */
#include <stdio.h>
#include <stdlib.h>

#include "exercise.h"
#include "folder.h"
#include "mutate.h"
#include "support/table.h"

int LLVMFuzzerInitialize(int *count, char ***words);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                                 uint8_t *output, size_t capacity, unsigned seed);

/* A GraphDef, or the first file of a SavedModel. */
static Bytes mutate_graph(Mutation *mutation, Bytes input)
{
    Member members[MOST_MEMBERS];
    bool is_folder = list_members(input.at, input.size, members);
    Bytes graph = is_folder ? (Bytes){input.at + members->offset, members->size} : input;
    return with_part(mutation, input, graph, mutate_message(mutation, graph));
}

static Bytes mutate_offsets(Mutation *mutation, Bytes input)
{
    return pick(mutation, 8) ? mutate_in_place(mutation, input) : mutate_bytes(mutation, input);
}

/* Text, behind a little-endian number that gives its length and follows the change. */
static Bytes mutate_header(Mutation *mutation, Bytes input, size_t length_at, size_t length_bytes)
{
    size_t start = length_at + length_bytes, length = 0;
    if (input.size >= start)
        memcpy(&length, input.at + length_at, length_bytes);
    if (!length || length > input.size - start || !pick(mutation, 4))
        return mutate_bytes(mutation, input);
    Bytes old = {input.at + start, length}, fresh = mutate_text(mutation, old);
    Bytes result = with_part(mutation, input, old, fresh);
    memcpy((char *)result.at + length_at, &fresh.size, length_bytes);
    return result;
}

static Bytes mutate_npy(Mutation *mutation, Bytes input)
{
    return mutate_header(mutation, input, 8, 2);
}

static Bytes mutate_safetensors(Mutation *mutation, Bytes input)
{
    return mutate_header(mutation, input, 0, 8);
}

typedef struct {
    const char *name;
    Reached (*exercise)(const char *input, size_t size, unsigned choice);
    Mutator *mutate;
} Target;

static const Target TARGETS[] = {
    {"mlir", exercise_model, mutate_text},
    {"bytecode", exercise_model, mutate_offsets},
    {"tflite", exercise_model, mutate_offsets},
    {"protobuf", exercise_model, mutate_graph},
    {"pbtxt", exercise_model, mutate_text},
    {"checkpoint", exercise_model, mutate_checkpoint},
    {"npy", exercise_arrays, mutate_npy},
    {"npz", exercise_arrays, mutate_zip},
    {"safetensors", exercise_arrays, mutate_safetensors},
};

static const Target *target(void)
{
    const char *name = getenv("TENSEL_FUZZ");
    for (int i = 0; name && i < COUNT_OF(TARGETS); i++)
        if (strcmp(name, TARGETS[i].name) == 0)
            return &TARGETS[i];
    fputs("Set TENSEL_FUZZ to one of:", stderr);
    for (int i = 0; i < COUNT_OF(TARGETS); i++)
        fprintf(stderr, " %s", TARGETS[i].name);
    fputs("\n", stderr);
    exit(1);
}

int LLVMFuzzerInitialize(int *count, char ***words)
{
    (void)count;
    (void)words;
    return !target();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* One use for each input, so that many more are tried. */
    target()->exercise((const char *)data, size, (unsigned)hash_bytes(0, data, size));
    return 0;
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                                 uint8_t *output, size_t capacity, unsigned seed)
{
    Mutation mutation = {context_new(heap_new(NULL), NULL, 0), seed, {(const char *)other, other_size}};
    Bytes result = target()->mutate(&mutation, (Bytes){(const char *)data, size});
    size = result.size < capacity ? result.size : capacity;
    memmove(output, result.at, size);
    heap_free(mutation.cx->heap);
    return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    return LLVMFuzzerCustomCrossOver(data, size, data, size, data, capacity, seed);
}
