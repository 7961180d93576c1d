/* The columns of an op's row after its traits: OP(id, name, traits, rule, TAKES(...), GIVES(...), ...). */
#pragma once

#include "dialect/form.h"
#include "dialect/rule.h"
#include "dialect/syntax.h"

enum { MOST_OPERAND_SETS = 6, MOST_RESULT_SETS = 3 };

/* Values for `regions` beside a count. Counted regions are single blocks that end in stablehlo.return. */
enum { ONE_OR_MORE = -1, OF_ANY_FORM = -2 };

/* What a row leaves out, the op must not have; only attributes that are not listed pass unchecked. */
typedef struct {
    Rule *rule;
    TypeSet operands[MOST_OPERAND_SETS], results[MOST_RESULT_SETS]; /* at most one of each list is MANY */
    int regions;
    const NamedForm *attributes;
    const char *ports; /* of a TensorFlow op: see dialect/tf/ports.h */
    OpSyntax syntax;
} Schema;

#define TAKES(...) .operands = {__VA_ARGS__}
#define GIVES(...) .results = {__VA_ARGS__}
#define REGIONS(count) .regions = (count)
#define WITH(...) .attributes = NAMED_FORMS(__VA_ARGS__)
#define SYNTAX(...) .syntax = {__VA_ARGS__}

#define UNARY(set) TAKES(set), GIVES(set)
#define BINARY(set) TAKES(set, set), GIVES(set)
#define VARIADIC(set) TAKES(MANY | (set)), GIVES(MANY | (set))
#define POINTWISE (TRAIT_PURE | TRAIT_ELEMENTWISE)

const Schema *op_schema(int kind);
/* Checks the op against all columns but the rule. */
Status check_signature(const Schema *schema, Inference *in);
/* For an op that has passed that. Leaves in `in->results` types that agree with the op's own. */
Status apply_rule(const Schema *schema, Inference *in);
