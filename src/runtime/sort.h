/* Stable sorting along the middle axis of [outer, length, inner]. An item is one of the outer * inner rows. Each
 * task writes `order`, of int32 and the same shape: for each place in a row, the position that moves there. Only the
 * first SORT_WANTED places of a row are sure to be written. */
#pragma once

#include "runtime/task.h"

enum { SORT_ORDER, SORT_LENGTH, SORT_INNER, SORT_WANTED, SORT_KEYS, SORT_CONTEXT };

/* SORT_KEYS points at unsigned keys, to be put in ascending order. */
ROUTINE Task sort_by_key32, sort_by_key64;

/* Whether the element at one flat offset goes before that at another. It need not be consistent. */
typedef int64_t SortComparator(const Word *context, int64_t first, int64_t second);
/* SORT_KEYS is a SortComparator, and SORT_CONTEXT its context. */
ROUTINE Task sort_by_comparator;

ROUTINE int64_t sort_scratch_bytes(int64_t length);
