/* tensel's C interface, whole.
 *
 * Load a model, compile it for the shapes of its inputs, make an instance, and run that as often as you like:
 *
 *     tensel_model_load("model.mlir", NULL, &model);
 *     tensel_compile(model, NULL, NULL, &program);
 *     tensel_instance_new(program, 0, &instance);
 *     tensel_run(instance, inputs, outputs);
 *
 * Options are structs in which zero is the default, and NULL stands for all defaults. The library never prints, exits
 * or installs a signal handler. */
#pragma once

#include "tensel/arrays.h"
#include "tensel/attribute.h"
#include "tensel/base.h"
#include "tensel/builder.h"
#include "tensel/convert.h"
#include "tensel/custom_call.h"
#include "tensel/devices.h"
#include "tensel/export.h"
#include "tensel/file_system.h"
#include "tensel/model.h"
#include "tensel/optimize.h"
#include "tensel/quantize.h"
#include "tensel/report.h"
#include "tensel/tensor.h"
#include "tensel/workspace.h"
