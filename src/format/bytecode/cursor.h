/* The numbers, strings and sections that bytecode is made of, read within bounds.
 *
 * Failure sticks: the first one is recorded, and from then on every cursor reads zeros and nothing, so all loops end.
 */
#pragma once

#include "ir/attribute.h"

typedef struct {
    Context *cx;
    const char *file;
    Bytes contents;
    bool failed;
} Source;

typedef struct {
    Source *source;
    const char *at, *end;
} Cursor;

/* Says which byte the cursor has reached. */
void cursor_fail(const Cursor *cursor, const char *format, ...) PRINTF_LIKE(2);

static inline size_t cursor_left(const Cursor *cursor)
{
    return cursor->source->failed ? 0 : (size_t)(cursor->end - cursor->at);
}

/* Takes the next `size` bytes, as a cursor of their own. */
Cursor take_part(Cursor *cursor, uint64_t size);
/* Preceded by their number. */
Bytes take_blob(Cursor *cursor);
/* Without the zero that ends it. */
Bytes take_terminated(Cursor *cursor);
unsigned take_byte(Cursor *cursor);
uint64_t take_varint(Cursor *cursor);
int64_t take_signed(Cursor *cursor);
/* A varint whose lowest bit is a flag. */
uint64_t take_flagged(Cursor *cursor, bool *flag);
/* Of things that take a byte or more each, so that a short file cannot ask for much memory. */
int checked_count(const Cursor *cursor, uint64_t count);
int take_count(Cursor *cursor);
Dims take_dims(Cursor *cursor, Arena *arena);
/* False, after failing, unless `index` is below `count`. */
bool check_index(const Cursor *cursor, uint64_t index, int count, const char *what);
Cursor take_section(Cursor *cursor, unsigned *id);
