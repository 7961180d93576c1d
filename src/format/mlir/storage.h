/* Tensor data as MLIR stores it, in hexadecimal strings, resources and bytecode. */
#pragma once

#include "ir/attribute.h"

/* Whether a dense attribute of this type keeps numbers in its bytes. */
bool storage_supports(const Type *tensor);
/* NULL if `stored` holds neither one element nor all. Large data is shared where it needs no conversion, and must then
 * outlive the context. */
const Attribute *dense_from_storage(Context *cx, const Type *tensor, Bytes stored);
/* Makes `*resource`, which has its type and name, hold all the elements in `stored`. False if their number is wrong. */
bool resource_from_storage(Context *cx, Attribute *resource, Bytes stored);
/* A resource that the file lacks is kept as text, so that nothing reads elements from it. */
const Attribute *missing_resource(Context *cx, const Type *tensor, const char *name);
