/* The files of a SavedModel, none of which may lie outside its folder. */
#pragma once

#include "format/tensorflow/import.h"

/* `name` is relative to the folder. One that does not exist passes, unless it climbs out by "..". */
Status expect_in_folder(const Importer *importer, const char *name);
/* A missing file is an error too, unless `is_missing` is there to tell of it. */
Status read_in_folder(const Importer *importer, Arena *arena, const char *name, Bytes *contents, bool *is_missing);
