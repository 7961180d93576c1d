/* One input that stands for the files of a folder: each follows a line "\n==> NAME <==\n", as `tail` prints them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { MOST_MEMBERS = 8 };

typedef struct {
    char name[64];
    size_t offset, size;
} Member;

/* Returns their number, which is 0 for an input that is no folder. */
int list_members(const char *input, size_t size, Member members[MOST_MEMBERS]);
