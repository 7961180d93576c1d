/* Lists of named tensors, and their files: .npy, .npz and .safetensors. */
#pragma once

#include "tensel/model.h"

/* Owns its tensors, whose data is aligned to 64 bytes and stays where it is. Serves one thread at a time. */
typedef struct tensel_arrays tensel_arrays;

TENSEL_API tensel_error *tensel_arrays_new(const tensel_environment *environment, tensel_arrays **arrays);
TENSEL_API void tensel_arrays_free(tensel_arrays *arrays);

/* Valid until the list next changes. */
TENSEL_API tensel_tensors tensel_arrays_list(const tensel_arrays *arrays);

/* Appends a tensor with a copy of the given data, or with zeros where that is NULL. */
TENSEL_API tensel_error *tensel_arrays_add(tensel_arrays *arrays, tensel_tensor tensor);
/* Appends a tensor of numbers that `seed` fixes: floats between -1 and 1, integers between 0 and 7. */
TENSEL_API tensel_error *tensel_arrays_add_random(tensel_arrays *arrays, tensel_tensor tensor, uint64_t seed);

/* Appends the tensors of a file, recognised by its content. `name` is for a file of one tensor, and may be NULL. */
TENSEL_API tensel_error *tensel_arrays_read(tensel_arrays *arrays, const char *path, const char *name);
/* As .npy or .safetensors if the path ends so, else as .npz. For NumPy, an element type that it lacks is widened to
 * float32, int8 or uint8. A failure leaves the file as it was. */
TENSEL_API tensel_error *tensel_arrays_write(tensel_arrays *arrays, const char *path);

/* Makes the list the model's inputs, in their order and with their element types.
 *
 * Tensors are matched by name; "arg0", "arr_0" and so on mean positions, and nameless tensors take the inputs that are
 * left. Floats of another width are converted with a warning, and so are integers if they all fit. */
TENSEL_API tensel_error *tensel_arrays_match(tensel_arrays *arrays, const tensel_model *model);

/* A line for each tensor: its name, its type, and its values or a summary of them. */
TENSEL_API tensel_error *tensel_arrays_describe(tensel_arrays *arrays, tensel_sink output);
