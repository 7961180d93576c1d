/* What a list of arrays is made of. */
#pragma once

#include "api/owner.h"
#include "api/tensor.h"
#include "format/array/array.h"
#include "tensel/arrays.h"

struct tensel_arrays {
    Owner owner;
    NamedArrays arrays;
    TensorList tensors; /* the same, as the caller sees them */
};

/* Appends `added`, having first emptied the list if `replace` is set. Out of memory, the list stays as it was. */
void arrays_extend(tensel_arrays *arrays, const NamedArray *added, int count, bool replace);
/* tensel_arrays_match, for any list of inputs. */
tensel_error *arrays_match(tensel_arrays *arrays, tensel_tensors wanted);
