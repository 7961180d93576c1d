/* The state of the walk, for the files that drive it. */
#pragma once

#include <setjmp.h>

#include "ir/symbol.h"
#include "pass/array/array.h"

/* One inlined copy of a source function. */
typedef struct {
    Map values; /* from the source's to the lowered ones */
    const Location *call_site;
} Activation;

struct Walk {
    Context *cx;
    Arena *scratch;
    Op *module;
    Frontend frontend;
    SymbolTable symbols;
    Map shared, lowerings; /* rows by interned name, without and with the front end's */
    Activation *activation;
    VECTOR(Op *) fresh; /* built, but not yet verified and folded */
    Map folded;         /* from a value to the constant that took its place */
    Map limits;         /* from a bound's size to the most that it can be, an int64_t */
    Map generators;     /* from a source op that draws random numbers to the name of its global */
    int depth, symbols_made;
    int64_t ops_left;
    jmp_buf escape;
};

/* Lowers a region of the call's op, or a function, to `builder`. Both return what the terminator passes on. */
Values lower_region(const Call *call, Builder *builder, const Block *block, Values arguments);
Values lower_function(const Call *call, Builder *builder, const char *name, Values arguments);

/* A name that the module does not have yet. */
const char *fresh_symbol(const Call *call, const char *stem);

/* Replaces bounded operands by their buffers and bounds. */
void unwrap_bounds(Call *call);
/* The bound that the row's flags give each result, once `results` is filled. */
void wrap_results(Call *call);

/* The bounded type that holds both, if they differ along one axis alone; else NULL. */
const Type *bounding_type(const Call *call, const Type *first, const Type *second);
/* `value` as a bounded type that holds it, or NULL. */
Value *widen_bound(const Call *call, Value *value, const Type *type);

/* Copies an op of a dialect that needs no lowering. */
extern const Lowering COPY_LOWERING;
