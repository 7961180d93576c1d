/* A SavedModel's checkpoint: variables.index, and the shards variables.data-00000-of-00002 and so on. */
#pragma once

#include "format/tensorflow/import.h"
#include "format/tensorflow/sorted_table.h"

/* Start with `{importer}`. Files are opened when first needed. */
typedef struct {
    Importer *importer;
    SortedTable index;
    int64_t shard_count;
    Map shards; /* from a path to its Bytes */
} Checkpoint;

/* Verifies the tensor's checksum. `part` is empty, or the whole shape and a piece of it as in "4 6 0,2:-". */
Status checkpoint_read(Checkpoint *checkpoint, const char *key, const char *part, const Attribute **value);
/* Of a tensor that is one string. */
Status checkpoint_read_string(Checkpoint *checkpoint, const char *key, Bytes *string);
