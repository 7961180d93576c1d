/* The constant pool. */
#include <string.h>

#include "target/x86/machine.h"

static bool has_same_bytes(const void *item, const void *key)
{
    const PoolEntry *entry = item, *sought = key;
    return entry->size == sought->size && memcmp(entry->bytes, sought->bytes, sizeof entry->bytes) == 0;
}

PoolEntry *x86_pool_entry(ConstantPool *pool, const void *bytes, int size)
{
    PoolEntry sought = {.size = size};
    memcpy(sought.bytes, bytes, (size_t)size);
    uint64_t hash = hash_bytes(0, bytes, (size_t)size);
    PoolEntry *entry = set_find(&pool->entries, hash, has_same_bytes, &sought);
    if (entry)
        return entry;

    size_t padding = -pool->bytes.size & (size_t)(size - 1);
    memset(text_extend(&pool->bytes, padding), 0, padding);
    sought.offset = (int32_t)pool->bytes.size;
    text_append_bytes(&pool->bytes, bytes, (size_t)size);
    entry = arena_copy(pool->bytes.arena, &sought, sizeof sought);
    set_add(pool->bytes.arena, &pool->entries, hash, entry);
    return entry;
}
