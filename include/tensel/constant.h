/* Making an input of a model a constant. */
#pragma once

#include "tensel/model.h"

/* Folds a copy of `value` into the model, in place of the input that it names; the inputs after that one move up. It is
 * then packed as weights are, and may decide shapes. Programs that were compiled before keep their inputs. */
TENSEL_API tensel_error *tensel_model_set_constant(tensel_model *model, tensel_tensor value);
