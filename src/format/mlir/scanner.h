/* The tokens of MLIR's text, read on demand.
 *
 * Failure sticks: the first one is recorded and moves the cursor to the end, where nothing matches. So every loop ends,
 * readers return a harmless value in place of the missing one, and only whoever would build on it checks `failed`. */
#pragma once

#include "ir/op.h"

typedef struct {
    Context *cx;
    Arena *scratch;
    const char *file;
    const char *start, *end;
    const char *at;           /* the start of the next token */
    const char *previous_end; /* of the token before it */
    bool failed;
    int depth, deepest;
    /* Lines are counted when a location is asked for, from the last place asked about. */
    const char *counted, *line_start;
    char newline;
    int line;
} Scanner;

typedef struct {
    const char *where;
    bool negative, is_float, is_hex;
    uint64_t magnitude; /* of an integer */
    double real;        /* of a float, without its sign */
} Number;

Scanner scanner_new(Context *cx, Arena *scratch, Bytes source, const char *file, int first_line);
const Location *scan_location(Scanner *in, const char *where);
void scan_fail(Scanner *in, const char *where, const char *format, ...) PRINTF_LIKE(3);
/* Fails with "expected WHAT, found ...". */
void scan_expected(Scanner *in, const char *what);
/* What comes next, for a message. */
const char *scan_found(const Scanner *in);

/* Bracket each recursion on the input with these. Fails, and needs no scan_leave, when too deep. */
bool scan_enter(Scanner *in);
static inline void scan_leave(Scanner *in)
{
    in->depth--;
}

/* The character `ahead` of the cursor; 0 past the end. */
static inline char scan_peek(const Scanner *in, size_t ahead)
{
    return ahead < (size_t)(in->end - in->at) ? in->at[ahead] : '\0';
}

static inline bool is_decimal_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Continues at `to`, past any space and comments there. */
void scan_move(Scanner *in, const char *to);
/* A token that is a word matches only a whole word. */
bool scan_sees(const Scanner *in, const char *token);
bool scan_accept(Scanner *in, const char *token);
void scan_expect(Scanner *in, const char *token);
/* `for (int i = 0; scan_list(in, i, "]"); i++)` visits a list separated by commas and takes its closing token. */
bool scan_list(Scanner *in, int position, const char *close);

/* The identifier at the cursor, without taking it; empty if there is none. */
Bytes scan_peek_word(const Scanner *in);
/* These give interned names. `what` is for the message. */
const char *scan_word(Scanner *in, const char *what);
const char *scan_name(Scanner *in, const char *what); /* a word or a string */
const char *scan_symbol(Scanner *in);                 /* @name, without the @ */
/* %name, ^name, #name or !name, with its sigil. */
const char *scan_sigil_name(Scanner *in, char sigil, const char *what);

/* Unescaped. Lives as long as the source and the scratch arena. */
Bytes scan_string(Scanner *in);
Number scan_number(Scanner *in);
int64_t scan_integer_between(Scanner *in, int64_t low, int64_t high);
int64_t scan_integer(Scanner *in);
/* An integer, or DYNAMIC for a question mark. */
int64_t scan_size(Scanner *in);
/* Sizes up to `close`, in the scratch arena. */
Dims scan_sizes(Scanner *in, const char *close);
/* [1, 2, 3], in the scratch arena. */
Dims scan_dims(Scanner *in);
/* From the opening bracket at the cursor to its partner, as written. */
Bytes scan_balanced(Scanner *in);

/* Writes half as many bytes as there are digits. False if one is not a hexadecimal digit. */
bool hex_decode(Bytes digits, char *out);
