/* Builds a FlatBuffer from its end to its start, since whatever is referred to must lie after what refers to it. Equal
 * strings, vectors, tables and vtables are stored once. */
#pragma once

#include "support/file.h"
#include "support/table.h"

/* How far from the buffer's end something starts; 0 for nothing. */
typedef size_t FlatReference;

/* Start with `FlatBuilder builder = {arena}`. */
typedef struct {
    Arena *arena;
    Pieces pieces; /* the last one first */
    size_t size;
    Set vectors, tables, vtables;
} FlatBuilder;

enum { FLAT_MOST_SLOTS = 20, FLAT_ALIGNMENT = 16, FLAT_MOST_BYTES = INT32_MAX };

/* The fields of a table that is still to be added. Zero has none. */
typedef struct {
    uint64_t values[FLAT_MOST_SLOTS];
    uint8_t widths[FLAT_MOST_SLOTS]; /* 0 where absent */
    uint32_t references;             /* a bit for each slot that holds one */
} FlatDraft;

/* These leave out a field that has the schema's default, which is `otherwise`, zero or nothing. */
void flat_set_integer(FlatDraft *draft, int slot, int width, int64_t value, int64_t otherwise);
void flat_set_float(FlatDraft *draft, int slot, float value);
void flat_set_reference(FlatDraft *draft, int slot, FlatReference reference);

FlatReference flat_add_table(FlatBuilder *builder, const FlatDraft *draft);
FlatReference flat_add_string(FlatBuilder *builder, Bytes string);
FlatReference flat_add_integers(FlatBuilder *builder, const int64_t *integers, int count, int width);
FlatReference flat_add_floats(FlatBuilder *builder, const double *floats, int count);
FlatReference flat_add_references(FlatBuilder *builder, const FlatReference *references, int count);
/* A vector of bytes that start at a multiple of FLAT_ALIGNMENT. They are neither copied nor compared. */
FlatReference flat_add_blob(FlatBuilder *builder, Bytes blob);

/* The buffer's pieces in order, `builder->size` bytes in all. `identifier` has four characters. */
Pieces flat_finish(FlatBuilder *builder, FlatReference root, const char *identifier);
/* Zeros, fewer than FLAT_ALIGNMENT. */
Bytes flat_padding(size_t size);
