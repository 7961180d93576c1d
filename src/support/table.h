/* Hash tables. Zero is the empty one; memory comes from the arena given on insertion. Entries are never removed. */
#pragma once

#include "support/arena.h"

static inline uint64_t hash_combine(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
    return hash ^ (hash >> 29);
}

static inline uint64_t hash_pointer(uint64_t hash, const void *pointer)
{
    return hash_combine(hash, (uintptr_t)pointer);
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size);

typedef struct {
    uint64_t hash;
    void *item;
} SetSlot;

/* Items found by their content. */
typedef struct {
    SetSlot *slots;
    size_t count, capacity;
} Set;

void *set_find(const Set *set, uint64_t hash, bool (*matches)(const void *item, const void *key), const void *key);
/* A `matches` for items that start with Bytes. */
bool same_bytes(const void *item, const void *key);
bool bytes_equal(Bytes a, Bytes b);
void set_add(Arena *arena, Set *set, uint64_t hash, void *item);

typedef struct {
    const void *key;
    void *value;
} MapSlot;

/* From one pointer, never NULL, to another. */
typedef struct {
    MapSlot *slots;
    size_t count, capacity;
} Map;

/* NULL where the key is absent. */
void *map_get(const Map *map, const void *key);
void map_put(Arena *arena, Map *map, const void *key, void *value);
