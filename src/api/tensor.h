/* Between the public description of a tensor and the IR's types. */
#pragma once

#include "ir/type.h"
#include "tensel/tensor.h"

typedef VECTOR(tensel_tensor) TensorList;

static inline tensel_tensors tensor_list_view(TensorList list)
{
    return (tensel_tensors){list.at, list.count};
}

/* The first that has an open or impossible shape; NULL if none has. */
const tensel_tensor *first_without_size(TensorList tensors);
const void *const *tensor_buffers(Arena *arena, const tensel_tensor *tensors, int count);

/* False if the type cannot cross the interface. The shape lives in the context. */
bool type_to_public(Context *cx, const Type *type, tensel_type *described);
const Type *element_from_public(Context *cx, tensel_element element);
/* The type is one of ours, or has passed check_given_type. */
const Type *type_from_public(Context *cx, tensel_type type);
const char *public_type_text(Context *cx, tensel_type type);

/* For a tensor that the caller describes: its type must be well formed, with nothing left open. */
Status check_given_type(Context *cx, const char *name, tensel_type type);
/* Whether `given` has the rank and the sizes that `wanted` fixes. */
bool shape_fits(tensel_type given, tensel_type wanted);
/* Follows an error about inputs with a list of those that are wanted. Returns STATUS_ERROR. */
Status note_wanted_inputs(Context *cx, tensel_tensors wanted);
