/* Making a model op by op, without text.
 *
 * A step that fails changes nothing and gives NULL. The builder keeps the error, and does nothing more until that is
 * taken, so it is enough to check once, at tensel_builder_finish. All that a step is given is copied. */
#pragma once

#include "tensel/attribute.h"
#include "tensel/model.h"

/* Serves one thread at a time. Its ops, values and regions live as long as it does. */
typedef struct tensel_builder tensel_builder;
typedef struct tensel_op tensel_op;
typedef struct tensel_value tensel_value;
typedef struct tensel_region tensel_region;

TENSEL_API tensel_error *tensel_builder_new(const tensel_environment *environment, tensel_builder **builder);
/* For one that will not be finished. */
TENSEL_API void tensel_builder_free(tensel_builder *builder);
/* The error of the step that failed, or NULL. Building can go on afterwards, unless memory ran out. */
TENSEL_API tensel_error *tensel_builder_take_error(tensel_builder *builder);
/* Gives the model that returns `outputs`. `names` and each name may be NULL. Frees the builder, even if it fails. */
TENSEL_API tensel_error *tensel_builder_finish(tensel_builder *builder, tensel_value *const *outputs,
                                               const char *const *names, int count, tensel_model **model);

/* Values and ops */

/* The model's next input. Its sizes may be TENSEL_DYNAMIC, and `name` NULL. No loop or region may be open. */
TENSEL_API tensel_value *tensel_builder_input(tensel_builder *builder, const char *name, tensel_type type);
TENSEL_API tensel_value *tensel_builder_constant(tensel_builder *builder, tensel_type type, const void *data);

typedef struct {
    const char *name; /* such as "stablehlo.add" */
    tensel_value *const *operands;
    int operand_count;
    /* By the names of the op's specification. Each takes the form that the op wants: the width of an integer, the
     * enumeration of a word, the record of some fields. */
    const tensel_attribute *attributes;
    int attribute_count;
    /* Needed only where they do not follow from the rest, as for a reshape or a custom call. A rank of TENSEL_DYNAMIC
     * gives the element type alone, as for a convert; without it that is an operand's. */
    const tensel_type *result_types;
    int result_count;
    tensel_region *const *regions;
    int region_count;
    /* Control dependencies: these ops run, with all that they depend on, and then this one, whether or not their
     * results are used. */
    tensel_op *const *after;
    int after_count;
    /* Where messages and profiles say that the op comes from. */
    const char *file;
    int line;
    TENSEL_RESERVED;
} tensel_op_description;

/* Checks the op and appends it to the innermost open loop or region, or else to the model. */
TENSEL_API tensel_op *tensel_builder_op(tensel_builder *builder, const tensel_op_description *description);
/* The same for an op that needs only operands. Gives its first result. */
TENSEL_API tensel_value *tensel_builder_apply(tensel_builder *builder, const char *name, tensel_value *const *operands,
                                              int count);

/* These two take NULL. The first gives NULL where there is no such result. */
TENSEL_API tensel_value *tensel_op_result(const tensel_op *op, int index);
TENSEL_API int tensel_op_result_count(const tensel_op *op);
/* False for NULL, and for a value that is no tensor. */
TENSEL_API bool tensel_builder_type_of(tensel_builder *builder, const tensel_value *value, tensel_type *type);

/* Loops and regions. They nest, and their ops may use the values around them. */

/* Opens the condition of a while loop whose state starts as `initial`. */
TENSEL_API void tensel_builder_begin_while(tensel_builder *builder, tensel_value *const *initial, int count);
/* Closes the condition with a boolean scalar, and opens the body. */
TENSEL_API void tensel_builder_begin_body(tensel_builder *builder, tensel_value *condition);
/* Closes the body with the next state. The results of the op are the final state. */
TENSEL_API tensel_op *tensel_builder_finish_while(tensel_builder *builder, tensel_value *const *next, int count);

/* A region serves one op, such as a reduce, a sort or an if, that is added where the region was begun. */
TENSEL_API void tensel_builder_begin_region(tensel_builder *builder, const tensel_type *arguments, int count);
TENSEL_API tensel_region *tensel_builder_finish_region(tensel_builder *builder, tensel_value *const *results,
                                                       int count);
/* Makes a function of a region that uses no value from outside, for func.call and stablehlo.composite. No loop or
 * region may be open. */
TENSEL_API void tensel_builder_define_function(tensel_builder *builder, const char *name, tensel_region *region);

/* An argument of the innermost open region; in a loop's condition or body, a part of its state. */
TENSEL_API tensel_value *tensel_builder_argument(tensel_builder *builder, int index);
/* Drops the innermost open loop or region, and leaves the graph as it was before that was begun. After a failure, take
 * the error first. */
TENSEL_API void tensel_builder_abort(tensel_builder *builder);
