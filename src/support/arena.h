/* Memory. Everything comes from an arena, and every arena belongs to a heap.
 *
 * Allocation never returns NULL: exhaustion unwinds to the innermost heap_protect. Nothing leaks on the way, because
 * heap_free releases the arenas that were still open. A heap and its arenas serve one thread at a time. */
#pragma once

#include "support/base.h"

typedef struct {
    /* Returns memory aligned to 64 bytes, or NULL. */
    void *(*allocate)(void *user, size_t size);
    void (*release)(void *user, void *memory, size_t size);
    void *user;
} Allocator;

typedef struct Heap Heap;
typedef struct Arena Arena;

/* NULL picks the system's allocator. Returns NULL when out of memory. */
Heap *heap_new(const Allocator *allocator);
void heap_free(Heap *heap);

/* Runs `work`. If memory runs out inside, returns an error; `*refused` is then the size that was asked for, else 0. */
Status heap_protect(Heap *heap, Status (*work)(void *), void *argument, size_t *refused);

Arena *arena_new(Heap *heap);
void arena_free(Arena *arena);
Heap *arena_heap(const Arena *arena);

/* Zeroed, and aligned for any scalar. */
void *arena_allocate(Arena *arena, size_t count, size_t size);
void *arena_copy(Arena *arena, const void *memory, size_t size);
/* For tensor data: not zeroed, and aligned to 64 bytes. */
void *arena_allocate_blob(Arena *arena, size_t size);
/* Calls `cleanup` when the arena is freed, latest first: for mappings, files and threads. Register before acquiring. */
void arena_on_free(Arena *arena, void (*cleanup)(void *), void *argument);

/* Visits what any arena of the heap has registered with that cleanup. */
void heap_visit(const Heap *heap, void (*cleanup)(void *), void (*visit)(void *));

#define NEW(arena, Type) ((Type *)arena_allocate(arena, 1, sizeof(Type)))
#define NEW_ARRAY(arena, Type, count) ((Type *)arena_allocate(arena, (size_t)(count), sizeof(Type)))

/* A growing array. Zero is the empty one. */
#define VECTOR(Type)                                                                                                   \
    struct {                                                                                                           \
        Type *at;                                                                                                      \
        int count, capacity;                                                                                           \
    }

/* Points `item` at each element of anything with `at` and `count`. An empty one may have NULL for `at`. */
#define FOR_EACH_IN(item, vector)                                                                                      \
    for (__typeof__(&*(vector).at) item = (vector).at; item && item < (vector).at + (vector).count; item++)

/* The element is evaluated first, so computing it may push onto the same vector. */
#define PUSH(arena, vector, ...)                                                                                       \
    do {                                                                                                               \
        __typeof__(*(vector).at) pushed = __VA_ARGS__;                                                                 \
        if ((vector).count == (vector).capacity)                                                                       \
            (vector).at = arena_grow(arena, (vector).at, &(vector).capacity, sizeof pushed);                           \
        (vector).at[(vector).count++] = pushed;                                                                        \
    } while (0)

void *arena_grow(Arena *arena, void *elements, int *capacity, size_t element_size);
