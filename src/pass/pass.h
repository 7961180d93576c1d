/* Passes: the registry, and the driver that runs a list of them. */
#pragma once

#include "ir/op.h"

/* `options` is the text after "=" in "--name=options"; "" for none. */
typedef Status PassFunction(Context *cx, Op *module, const char *options);

#define PASS(function, ...) PassFunction function;
#include "pass/all.def"
#undef PASS
typedef struct {
    PassFunction *run;
    const char *name; /* as a flag, without its dashes */
    const char *summary;
    const char *options; /* those it takes, as "flag key=", where a flag is true or false; may be NULL */
} Pass;

int pass_count(void);
const Pass *pass_at(int index);
/* NULL where there is none. */
const Pass *pass_named(const char *name);

typedef struct {
    const Pass *pass;
    const char *options;
    double seconds; /* run_passes adds the time that it took */
} PassStep;

typedef VECTOR(PassStep) PassList;

/* Appends the passes of "builtin.module(a,func.func(b{options}))" to `list`, which grows in `arena`. Every pass is
 * given the whole module, so nesting only groups. */
Status parse_pass_pipeline(Context *cx, Arena *arena, const char *text, PassList *list);

typedef struct {
    bool verify_each;
    void (*after_each)(void *user, const PassStep *step, const Op *module); /* may be NULL */
    void *user;
} PassHooks;

/* Refuses options that a pass does not list, and stops at the first pass that fails. `hooks` may be NULL. */
Status run_passes(Context *cx, Op *module, PassList list, const PassHooks *hooks);

/* Options are words "key=value" or "key", which means "key=true", with spaces between them. */
const char *pass_option(Arena *arena, const char *options, const char *key, const char *otherwise);
bool pass_flag(const char *options, const char *key, bool otherwise);
