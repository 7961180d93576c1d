/* How each op is written in MLIR's text: the SYNTAX of its row. */
#pragma once

#include "dialect/ops.h"

typedef struct {
    /* The custom form after the op's name, in the language of format/mlir/custom.h; NULL if there is none. */
    const char *format;
    /* "name=text, name=text": values of attributes that go without saying. */
    const char *defaults;
    bool generic_body; /* the generic form may follow the unquoted name, for what the format cannot say */
    /* Names that take the place of numbers when printing. */
    const char *results[3];
    bool grouped;                /* results[0] names all results but the last */
    const char *integer_result;  /* in place of results[0], for a tensor of integers */
    const char *result_after;    /* or the symbol in this attribute */
    const char *arguments[2];    /* of its regions; the second for those past the first segment of operands */
    const char *implied_dialect; /* whose prefix the ops directly inside it go without */
} OpSyntax;

const OpSyntax *op_syntax(int kind);
/* Empty if the row gives none. */
Bytes attribute_default_text(int kind, const char *name);
bool attribute_is_default(Arena *scratch, int kind, Field attribute);
