/* The passes, by the folder whose table they stand in. */
#include <stdio.h>
#include <string.h>

#include "pass/pass.h"
#include "reference.h"

static const struct {
    const char *table;
    Pass pass;
} PASSES[] = {
#define PASS(...) {__FILE__, {__VA_ARGS__}},
#include "pass/all.def"
#undef PASS
};

static void write_heading(const char *table)
{
    const char *end = strrchr(table, '/'), *start = end;
    while (start[-1] != '/')
        start--;
    printf("\n### `%.*s`\n\n| Pass | What it does | Options |\n| --- | --- | --- |\n", (int)(end - start), start);
}

bool write_passes(const char *unused)
{
    (void)unused;
    for (int i = 0; i < COUNT_OF(PASSES); i++) {
        const Pass *pass = &PASSES[i].pass;
        if (i == 0 || strcmp(PASSES[i].table, PASSES[i - 1].table) != 0)
            write_heading(PASSES[i].table);
        printf("| `--%s` | %s |", pass->name, pass->summary);
        for (const char *at = pass->options ? pass->options : ""; *at; at += *at == ' ') {
            int size = (int)strcspn(at, " ");
            printf(" `%.*s`%s", size, at, at[size] ? "," : "");
            at += size;
        }
        puts(" |");
    }
    return puts("") >= 0;
}
