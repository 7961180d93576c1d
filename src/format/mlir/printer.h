/* The parts of the printer. */
#pragma once

#include "format/mlir/custom.h"
#include "format/mlir/text.h"

typedef struct LocationAlias LocationAlias;

/* The #loc aliases of one printout. Zero is none. */
typedef struct {
    Map by_location, by_definition;
    LocationAlias *unknown;
    VECTOR(LocationAlias *) all;
} LocationAliases;

struct Printer {
    Context *cx;
    Arena *scratch;
    Text *text;
    PrintOptions options;
    Formats formats;
    int indent;
    Map names; /* of values, of blocks, and of an op's results where they share one */
    LocationAliases aliases;
    bool is_mhlo;
};

/* print.c */
void print_newline(Printer *printer);
/* Of a value or a block. */
void print_name(Printer *printer, const void *named);
/* What follows the op's name. */
void print_generic_form(Printer *printer, const Op *op);
void print_value(Printer *printer, const Value *value);
void print_values(Printer *printer, Values values);
void print_value_types(Printer *printer, Values values);
void print_signature(Printer *printer, const Op *op);
/* %name: type {attributes} loc(...); `attributes` may be NULL. */
void print_argument(Printer *printer, const Value *argument, const Attribute *attributes);
/* False if `name` is not a string. */
bool print_symbol_name(Printer *printer, const Attribute *name);
bool values_have_same_types(Values a, Values b);

/* Whether the entry block gets a label where it has arguments, or where it is empty. */
typedef enum { ENTRY_LABELLED, ENTRY_BARE } EntryStyle;
void print_region(Printer *printer, const Region *region, EntryStyle style);

/* print_mhlo.c: these change nothing outside a module that is_mhlo. */
const char *printed_name(const Printer *printer, const Op *op);
Field printed_field(const Printer *printer, const Op *op, Field field);
/* False where MHLO would not read StableHLO's custom form of the op. */
bool shares_custom_form(const Printer *printer, const Op *op);

/* print_names.c: fills in `names`. */
void assign_names(Printer *printer, const Op *root);

/* print_locations.c */
void assign_location_aliases(Printer *printer, const Op *root);
/* The arguments' aliases must come before their use; the others follow the module. */
void print_location_aliases(Printer *printer, bool before);
void print_op_location(Printer *printer, const Op *op);
void print_argument_location(Printer *printer, const Value *argument);
/* loc(...) written out, as an opaque attribute. */
const Attribute *location_as_attribute(Context *cx, const Location *loc);
