/* Worker threads that share out the items of a task. */
#pragma once

#include "runtime/task.h"
#include "support/arena.h"

typedef struct Pool Pool;

/* The cores that this process may use, by its affinity mask and cgroup quota. */
int pool_default_threads(void);

/* `threads` counts the caller. Workers start on first use, and are joined when the arena is freed. */
Pool *pool_new(Arena *arena, int threads, size_t scratch_bytes_each);
/* Between jobs: gives each thread new scratch from `arena`. */
void pool_set_scratch(Pool *pool, Arena *arena, size_t bytes_each);
/* The scratch of the thread that calls pool_run. */
void *pool_scratch(const Pool *pool);
/* Returns when all `count` items are done. One caller at a time. */
void pool_run(Pool *pool, Task *task, const Word *captures, int64_t count);
/* The same in rounds of about `round` items. Gives up between them once `*cancelled` is not 0; returns the items left.
 */
int64_t pool_run_in_rounds(Pool *pool, Task *task, const Word *captures, int64_t count, int64_t round,
                           const int32_t *cancelled);
