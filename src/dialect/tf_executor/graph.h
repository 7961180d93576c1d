/* Telling the data of tf_executor's ops from their control tokens. */
#pragma once

#include "ir/op.h"

/* Those before the first control token, and the rest. */
Values data_values(Values values);
Values control_values(Values values);
