/* Timing the kernels of a program as it runs. */
#pragma once

#include "support/arena.h"

typedef struct Profile Profile;

Profile *profile_new(Arena *arena, int kernel_count);
void profile_start_run(Profile *profile);
/* -1 is the code between kernels. */
void profile_enter(Profile *profile, int64_t kernel);
void profile_end_run(Profile *profile);
