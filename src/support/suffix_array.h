/* The sorted suffixes of a text of integers, for finding its repeats. Both functions take linear time. */
#pragma once

#include "support/arena.h"

/* Where the suffixes start, smallest first; a prefix comes before what extends it. Symbols are in [0, alphabet). */
int *suffix_array(Arena *arena, const int *text, int length, int alphabet);

/* Element i is the number of leading symbols that suffixes[i - 1] and suffixes[i] share; element 0 is 0. */
int *suffix_common_prefixes(Arena *arena, const int *text, int length, const int *suffixes);
