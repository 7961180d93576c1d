/* The CRC with Castagnoli's polynomial. */
#pragma once

#include "support/base.h"

uint32_t crc32c(Bytes bytes);
/* Without the processor's instruction. */
uint32_t crc32c_portable(Bytes bytes);
