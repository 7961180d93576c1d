#include "dialect/syntax.h"

#include <string.h>

#include "ir/spelling.h"

static const OpSyntax SYNTAXES[OP_KIND_COUNT] = {
#define SYNTAX(id, ...) [OP_##id] = {__VA_ARGS__},
#include "dialect/arith/syntax.def"
#include "dialect/builtin/syntax.def"
#include "dialect/cf/syntax.def"
#include "dialect/check/syntax.def"
#include "dialect/chlo/syntax.def"
#include "dialect/func/syntax.def"
#include "dialect/ml_program/syntax.def"
#include "dialect/sdy/syntax.def"
#include "dialect/stablehlo/syntax.def"
#include "dialect/tensor/syntax.def"
#include "dialect/tf/syntax.def"
#include "dialect/tf_device/syntax.def"
#include "dialect/tf_executor/syntax.def"
#include "dialect/tfl/syntax.def"
#undef SYNTAX
};

const OpSyntax *op_syntax(int kind)
{
    return &SYNTAXES[kind];
}

Bytes attribute_default_text(int kind, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = SYNTAXES[kind].defaults; at && *at; at += strcspn(at, ",")) {
        at += strspn(at, ", ");
        if (strncmp(at, name, length) == 0 && at[length] == '=')
            return (Bytes){at + length + 1, strcspn(at + length + 1, ",")};
    }
    return (Bytes){0};
}

bool attribute_is_default(Arena *scratch, int kind, Field attribute)
{
    Bytes expected = attribute_default_text(kind, attribute.name);
    if (!expected.size)
        return false;
    Text text = {.arena = scratch};
    attribute_write(&text, attribute.value);
    return bytes_equal(expected, (Bytes){text.at, text.size});
}
