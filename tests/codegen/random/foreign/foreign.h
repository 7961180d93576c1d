/* Random ops of the dialects other than StableHLO and CHLO.
 *
 * Where plain StableHLO can say what some of them mean, the program gets a twin that says it so, and the twin gives
 * the expected results. The other ops mean what their lowerings say. */
#pragma once

#include "codegen/random/generator.h"
#include "pass/tensorflow/build.h"

/* twin.c */

/* A builder, at the generator's place, of ops that the twin does without. */
Builder scaffolding(Generator *generator);
/* The twin has `plain` in place of `foreign`, which is returned. */
Value *standing_for(Generator *generator, Value *foreign, Value *plain);
/* Of the finished program, before it is dressed. */
Op *plain_twin(Generator *generator);

/* cookbook.c */

/* One recipe of a file in recipes/, with all its choices made; NULL once all have been drawn. */
const char *any_recipe_text(Generator *generator, const char *file);

/* recipes.c, lists.c and replicas.c */

Family add_array_op, add_recipe_of_kind, add_list_ops, add_replicas;

/* open_sizes.c */

/* Mostly the same elements as the start of a longer tensor, whose others would spoil any result. */
Value *with_open_size(Generator *generator, Value *x);
/* Now and then the same integers, of which one is known only by a limit. */
Value *with_open_number(Generator *generator, Value *constant);

/* dress.c */

/* Rewrites the finished program's loops, branches, calls and constants in the forms that its kind is about. */
void dress_program(Generator *generator);

/* keepers.c */

/* Passes some carries of a loop, or results of a branch, through variables or lists. */
void keep_values_elsewhere(Generator *generator, Op *op);
/* The handle of a new variable of TensorFlow's that holds `value` from here on. */
Value *new_variable(Generator *generator, Builder *builder, Value *value);

/* devices.c */

void launch_op(Generator *generator, Op *op);
void launch_call(Generator *generator, Op *call);

/* graphs.c and blocks.c. These two take a function whose loops and branches are TensorFlow's. */

void turn_into_graph(Generator *generator, Op *function);
void turn_into_blocks(Generator *generator, Op *function);

static inline Builder building_before(const Generator *generator, Op *op)
{
    Builder builder = {generator->cx, generator->arena};
    builder_move_before(&builder, op);
    return builder;
}

/* Something follows the op: a terminator, at least. */
static inline Builder building_after(const Generator *generator, Op *op)
{
    return building_before(generator, op->next);
}
