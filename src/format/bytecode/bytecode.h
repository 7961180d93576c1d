/* MLIR's binary form, as StableHLO's portable artifacts use it. */
#pragma once

#include "ir/op.h"

bool is_mlir_bytecode(Bytes contents);

/* Gives a builtin.module, not yet verified, with VHLO read as StableHLO and func. Large constants point into
 * `contents`, at any alignment, so it must outlive the context. An op's position is line 0, with its offset as the
 * column. */
Status bytecode_read(Context *cx, Bytes contents, const char *file, Op **module);
