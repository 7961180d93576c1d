/* Changes to an input that respect enough of its format to get past the first checks. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "ir/context.h"

typedef struct {
    Context *cx; /* lives for one mutation */
    unsigned seed;
    Bytes donor; /* an input that text may be taken from */
} Mutation;

/* Gives new bytes, and leaves the old ones alone. */
typedef Bytes Mutator(Mutation *mutation, Bytes input);

/* libFuzzer's own mutations, which use its dictionary and the comparisons that it saw. */
Mutator mutate_bytes;
/* Keeps the size, and so the offsets that a file holds. */
Mutator mutate_in_place;
/* Changes numbers, words and lines. */
Mutator mutate_text;
/* Changes one field of a protocol buffer, at any depth, and the lengths of those around it. */
Mutator mutate_message;

/* These repair the checksums afterwards. */
Mutator mutate_zip;
Mutator mutate_checkpoint; /* of a folder */

/* A number at which sizes, indices and their products tend to go wrong. */
int64_t edge_number(Mutation *mutation);
/* `whole`, with `fresh` in the place of its `part`. */
Bytes with_part(Mutation *mutation, Bytes whole, Bytes part, Bytes fresh);

static inline size_t pick(Mutation *mutation, size_t count)
{
    return count ? (size_t)rand_r(&mutation->seed) % count : 0;
}
