#include "dialect/syntax.h"

#include <string.h>

#include "dialect/schema.h"
#include "ir/spelling.h"

const OpSyntax *op_syntax(int kind)
{
    return &op_schema(kind)->syntax;
}

Bytes attribute_default_text(int kind, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = op_syntax(kind)->defaults; at && *at; at += strcspn(at, ",")) {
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
