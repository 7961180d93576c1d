/* LevelDB's table format, in which a checkpoint keeps its index. */
#pragma once

#include "support/arena.h"

typedef struct {
    Bytes key, value;
} TableEntry;

/* In the order of their keys. */
typedef VECTOR(TableEntry) SortedTable;

/* Returns what is wrong with the file, or NULL. The entries point into it and into `arena`. */
const char *sorted_table_read(Arena *arena, Bytes file, SortedTable *table);
/* Sorts the entries, of which there is one at least, and returns the file. */
Bytes sorted_table_write(Arena *arena, SortedTable table);
/* NULL where there is none. */
const Bytes *sorted_table_find(SortedTable table, Bytes key);

/* The form in which tables and checkpoints store a CRC. */
uint32_t masked_checksum(Bytes bytes);
/* Snappy's raw format. False if it is damaged. */
bool snappy_decompress(Arena *arena, Bytes compressed, Bytes *plain);
