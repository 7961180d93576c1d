#include "support/arena.h"

#include <limits.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* ASan sees only chunks, unless it is told of the pieces and they have gaps between them. */
#ifndef __has_feature
#define __has_feature(feature) 0 /* NOLINT(bugprone-reserved-identifier): clang's, which GCC lacks before 14 */
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
enum { GAP_BYTES = 16 };
#else
#define ASAN_POISON_MEMORY_REGION(memory, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(memory, size) ((void)0)
enum { GAP_BYTES = 0 };
#endif

enum {
    CACHE_LINE = 64,
    SCALAR_ALIGNMENT = 16,
    FIRST_CHUNK_BYTES = 4 << 10,
    LARGEST_CHUNK_BYTES = 256 << 10,
    HUGE_PAGE_BYTES = 2 << 20,
};

/* Takes up the first cache line of its memory. */
typedef struct Chunk {
    struct Chunk *next;
    size_t size;
} Chunk;

typedef struct Cleanup {
    struct Cleanup *next;
    void (*function)(void *);
    void *argument;
} Cleanup;

struct Arena {
    Heap *heap;
    Arena *next, **link;
    Chunk *chunks;
    Cleanup *cleanups;
    char *cursor, *end;
    size_t next_chunk_bytes;
};

struct Heap {
    Allocator allocator;
    Arena *arenas;
    jmp_buf *on_exhaustion;
    size_t refused;
};

static void *system_allocate(void *user, size_t size)
{
    (void)user;
    bool huge = size >= HUGE_PAGE_BYTES;
    void *memory = NULL;
    if (posix_memalign(&memory, huge ? HUGE_PAGE_BYTES : CACHE_LINE, size) != 0)
        return NULL;
    /* Weights and activations are touched whole, so large pages save page faults and TLB misses. */
    if (huge)
        (void)madvise(memory, size - size % HUGE_PAGE_BYTES, MADV_HUGEPAGE);
    return memory;
}

static void system_release(void *user, void *memory, size_t size)
{
    (void)user;
    (void)size;
    free(memory);
}

Heap *heap_new(const Allocator *allocator)
{
    Allocator chosen = allocator ? *allocator : (Allocator){system_allocate, system_release, NULL};
    Heap *heap = chosen.allocate(chosen.user, sizeof *heap);
    if (heap)
        *heap = (Heap){.allocator = chosen};
    return heap;
}

void heap_free(Heap *heap)
{
    if (!heap)
        return;
    while (heap->arenas)
        arena_free(heap->arenas);
    heap->allocator.release(heap->allocator.user, heap, sizeof *heap);
}

Status heap_protect(Heap *heap, Status (*work)(void *), void *argument, size_t *refused)
{
    jmp_buf here;
    jmp_buf *outer = heap->on_exhaustion;
    if (setjmp(here)) {
        heap->on_exhaustion = outer;
        *refused = heap->refused;
        return STATUS_ERROR;
    }
    heap->on_exhaustion = &here;
    Status status = work(argument);
    heap->on_exhaustion = outer;
    *refused = 0;
    return status;
}

static _Noreturn void exhaust(Heap *heap, size_t size)
{
    assert(heap->on_exhaustion && "allocation outside heap_protect");
    heap->refused = size;
    longjmp(*heap->on_exhaustion, 1);
}

static Chunk *chunk_new(Heap *heap, size_t usable, Chunk *next)
{
    if (usable > PTRDIFF_MAX - CACHE_LINE)
        exhaust(heap, usable);
    Chunk *chunk = heap->allocator.allocate(heap->allocator.user, usable + CACHE_LINE);
    if (!chunk)
        exhaust(heap, usable);
    *chunk = (Chunk){next, usable + CACHE_LINE};
    return chunk;
}

Arena *arena_new(Heap *heap)
{
    Chunk *chunk = chunk_new(heap, FIRST_CHUNK_BYTES, NULL);
    Arena *arena = (Arena *)((char *)chunk + CACHE_LINE);
    *arena = (Arena){.heap = heap,
                     .next = heap->arenas,
                     .link = &heap->arenas,
                     .chunks = chunk,
                     .cursor = (char *)(arena + 1),
                     .end = (char *)chunk + chunk->size,
                     .next_chunk_bytes = (size_t)4 * FIRST_CHUNK_BYTES};
    ASAN_POISON_MEMORY_REGION(arena->cursor, (size_t)(arena->end - arena->cursor));
    if (arena->next)
        arena->next->link = &arena->next;
    heap->arenas = arena;
    return arena;
}

void arena_free(Arena *arena)
{
    if (!arena)
        return;
    for (Cleanup *cleanup = arena->cleanups; cleanup; cleanup = cleanup->next)
        cleanup->function(cleanup->argument);
    *arena->link = arena->next;
    if (arena->next)
        arena->next->link = arena->link;

    /* The arena itself lives in the last chunk of the list. */
    Allocator allocator = arena->heap->allocator;
    for (Chunk *chunk = arena->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        ASAN_UNPOISON_MEMORY_REGION(chunk, chunk->size);
        allocator.release(allocator.user, chunk, chunk->size);
    }
}

Heap *arena_heap(const Arena *arena)
{
    return arena->heap;
}

static void *take(Arena *arena, size_t size, size_t alignment)
{
    size_t padding = GAP_BYTES + (-((uintptr_t)arena->cursor + GAP_BYTES) & (alignment - 1));
    size_t room = (size_t)(arena->end - arena->cursor);
    if (size <= room && padding <= room - size) {
        arena->cursor += padding + size;
        ASAN_UNPOISON_MEMORY_REGION(arena->cursor - size, size);
        return arena->cursor - size;
    }

    bool alone = size > arena->next_chunk_bytes / 4;
    arena->chunks = chunk_new(arena->heap, alone ? size : arena->next_chunk_bytes, arena->chunks);
    char *memory = (char *)arena->chunks + CACHE_LINE;
    if (!alone) {
        arena->cursor = memory + size;
        arena->end = memory + arena->next_chunk_bytes;
        ASAN_POISON_MEMORY_REGION(arena->cursor, arena->next_chunk_bytes - size);
        if (arena->next_chunk_bytes < LARGEST_CHUNK_BYTES)
            arena->next_chunk_bytes *= 2;
    }
    return memory;
}

void *arena_allocate(Arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes))
        exhaust(arena->heap, SIZE_MAX);
    return memset(take(arena, bytes, SCALAR_ALIGNMENT), 0, bytes);
}

void *arena_copy(Arena *arena, const void *memory, size_t size)
{
    void *copy = take(arena, size, SCALAR_ALIGNMENT);
    return size ? memcpy(copy, memory, size) : copy;
}

void *arena_allocate_blob(Arena *arena, size_t size)
{
    return take(arena, size, CACHE_LINE);
}

void arena_on_free(Arena *arena, void (*cleanup)(void *), void *argument)
{
    Cleanup *entry = NEW(arena, Cleanup);
    *entry = (Cleanup){arena->cleanups, cleanup, argument};
    arena->cleanups = entry;
}

void heap_visit(const Heap *heap, void (*cleanup)(void *), void (*visit)(void *))
{
    for (const Arena *arena = heap->arenas; arena; arena = arena->next)
        for (const Cleanup *entry = arena->cleanups; entry; entry = entry->next)
            if (entry->function == cleanup)
                visit(entry->argument);
}

void *arena_grow(Arena *arena, void *elements, int *capacity, size_t element_size)
{
    if (*capacity > INT_MAX / 2)
        exhaust(arena->heap, 2 * (size_t)*capacity * element_size);
    int grown = *capacity ? 2 * *capacity : 4;
    void *moved = take(arena, (size_t)grown * element_size, SCALAR_ALIGNMENT);
    if (*capacity)
        memcpy(moved, elements, (size_t)*capacity * element_size);
    *capacity = grown;
    return moved;
}
