#include "dialect/syntax.h"

#include <string.h>

#include "ir/spelling.h"

static const OpSyntax SYNTAXES[OP_KIND_COUNT] = {
#define SYNTAX(id, ...) [OP_##id] = {__VA_ARGS__},
#include "dialect/arith/syntax.def"
#include "dialect/builtin/syntax.def"
#include "dialect/check/syntax.def"
#include "dialect/chlo/syntax.def"
#include "dialect/func/syntax.def"
#include "dialect/stablehlo/syntax.def"
#undef SYNTAX
};

const OpSyntax *op_syntax(int kind)
{
    return &SYNTAXES[kind];
}

/* What follows the name in the row's list, or NULL. */
static const char *find_attribute(int kind, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = SYNTAXES[kind].attributes; at && *at; at += strcspn(at, ",")) {
        at += strspn(at, ", ");
        if (strcspn(at, ",=") == length && strncmp(at, name, length) == 0)
            return at + length;
    }
    return NULL;
}

bool attribute_is_inherent(int kind, const char *name)
{
    return find_attribute(kind, name) != NULL;
}

bool attribute_is_default(Arena *scratch, int kind, Field attribute)
{
    const char *rest = find_attribute(kind, attribute.name);
    if (!rest || *rest++ != '=')
        return false;
    Text text = {.arena = scratch};
    attribute_write(&text, attribute.value);
    return text.size == strcspn(rest, ",") && strncmp(rest, text.at, text.size) == 0;
}
