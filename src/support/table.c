#include "support/table.h"

#include <string.h>

enum { FIRST_CAPACITY = 16 };

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    const unsigned char *at = bytes;
    uint64_t word;
    for (; size >= sizeof word; at += sizeof word, size -= sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = hash_combine(hash, word);
    }
    for (word = size; size > 0; size--)
        word = word << 8 | *at++;
    return hash_combine(hash, word);
}

void *set_find(const Set *set, uint64_t hash, bool (*matches)(const void *item, const void *key), const void *key)
{
    if (!set->capacity)
        return NULL;
    for (size_t i = hash;; i++) {
        const SetSlot *slot = &set->slots[i & (set->capacity - 1)];
        if (!slot->item || (slot->hash == hash && matches(slot->item, key)))
            return slot->item;
    }
}

bool bytes_equal(Bytes a, Bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.at, b.at, a.size) == 0);
}

bool same_bytes(const void *item, const void *key)
{
    return bytes_equal(*(const Bytes *)item, *(const Bytes *)key);
}

static void set_place(Set *set, SetSlot entry)
{
    size_t i = entry.hash;
    while (set->slots[i & (set->capacity - 1)].item)
        i++;
    set->slots[i & (set->capacity - 1)] = entry;
}

void set_add(Arena *arena, Set *set, uint64_t hash, void *item)
{
    if (2 * set->count >= set->capacity) {
        size_t capacity = set->capacity ? 2 * set->capacity : FIRST_CAPACITY;
        Set grown = {NEW_ARRAY(arena, SetSlot, capacity), set->count, capacity};
        for (size_t i = 0; i < set->capacity; i++)
            if (set->slots[i].item)
                set_place(&grown, set->slots[i]);
        *set = grown;
    }
    set_place(set, (SetSlot){hash, item});
    set->count++;
}

static MapSlot *map_slot(const Map *map, const void *key)
{
    for (size_t i = hash_pointer(0, key);; i++) {
        MapSlot *slot = &map->slots[i & (map->capacity - 1)];
        if (slot->key == key || !slot->key)
            return slot;
    }
}

void *map_get(const Map *map, const void *key)
{
    return map->capacity ? map_slot(map, key)->value : NULL;
}

void map_put(Arena *arena, Map *map, const void *key, void *value)
{
    assert(key);
    if (2 * map->count >= map->capacity) {
        size_t capacity = map->capacity ? 2 * map->capacity : FIRST_CAPACITY;
        Map grown = {NEW_ARRAY(arena, MapSlot, capacity), map->count, capacity};
        for (size_t i = 0; i < map->capacity; i++)
            if (map->slots[i].key)
                *map_slot(&grown, map->slots[i].key) = map->slots[i];
        *map = grown;
    }
    MapSlot *slot = map_slot(map, key);
    map->count += !slot->key;
    *slot = (MapSlot){key, value};
}
