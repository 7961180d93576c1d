/* Tensor data, written for people. */
#pragma once

#include "ir/type.h"

/* The element at `position`, with as few digits as tell it from its neighbours. */
void describe_element(Text *text, const Type *tensor, const void *data, int64_t position);
/* Its index, such as "[1, 2]". */
void describe_position(Text *text, const Type *tensor, int64_t position);
