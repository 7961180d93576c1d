/* Random functions of the loop IR whose every bit of output is defined. */
#pragma once

#include "fixture/fixture.h"
#include "loop/loop.h"

/* A function takes the address of its memory, that of its log, and four numbers. It loads and stores anywhere in the
 * memory, often at its very ends, and writes the values that it made to the log. */
enum { RANDOM_MEMORY_BYTES = 4096, RANDOM_LOG_BYTES = 64 << 10 };

/* Adds a function of about `size` operations, unsimplified. It may call any that the module has. */
int add_random_loop_function(LoopModule *module, Random *random, int size);
/* Makes such a function again through the builder. `numbers` holds the numbers that earlier functions have in `to`. */
int rebuild_random_loop_function(LoopModule *to, const LoopModule *from, int function, const int *numbers);
/* Bits that are likely to be of interest as that kind. */
int64_t random_lane_bits(Random *random, LaneKind kind);
