/* MLIR's binary form, as StableHLO's portable artifacts use it. */
#pragma once

#include "ir/op.h"

bool is_mlir_bytecode(Bytes contents);

/* Gives a builtin.module, not yet verified, with VHLO read as StableHLO and func. Large constants point into
 * `contents`, at any alignment, so it must outlive the context. An op's position is line 0, with its offset as the
 * column. */
Status bytecode_read(Context *cx, Bytes contents, const char *file, Op **module);

enum { OLDEST_THAT_FITS = -1 };

/* Reads "1.8" or "1.8.0" as 8. */
Status parse_stablehlo_version(Context *cx, const char *text, int *minor);
/* Appends a portable artifact of StableHLO 1.`minor`. The module holds StableHLO, func and sdy ops; casts are added to
 * it around those of sdy. */
Status bytecode_write(Context *cx, Op *module, int minor, Text *bytes);
