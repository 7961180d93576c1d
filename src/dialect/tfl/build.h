/* Building the tfl ops that several folders need. */
#pragma once

#include "ir/builder.h"

/* What stands for an absent operand. */
Value *build_no_value(Builder *builder);
