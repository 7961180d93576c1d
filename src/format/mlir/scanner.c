#include "format/mlir/scanner.h"

#include <stdlib.h>
#include <string.h>

#include "ir/spelling.h"
#include "support/limits.h"
#include "support/lines.h"

enum { LONGEST_QUOTE = 40 };

Scanner scanner_new(Context *cx, Arena *scratch, Bytes source, const char *file, int first_line)
{
    source = source.size ? without_byte_order_mark(source) : (Bytes){"", 0};
    const char *start = source.at, *end = start + source.size;
    Scanner in = {cx, scratch, intern(cx, file), start, end, .counted = start, .line_start = start, .line = first_line};
    in.newline = line_terminator(source);
    scan_move(&in, start);
    return in;
}

const Location *scan_location(Scanner *in, const char *where)
{
    while (where < in->line_start) {
        in->line--;
        do
            in->counted = --in->line_start;
        while (in->line_start > in->start && in->line_start[-1] != in->newline);
    }
    while (in->counted < where) {
        const char *newline = memchr(in->counted, in->newline, (size_t)(where - in->counted));
        in->counted = newline ? newline + 1 : where;
        if (newline) {
            in->line++;
            in->line_start = in->counted;
        }
    }
    return location_file(in->cx, in->file, in->line, (int)min64(where - in->line_start + 1, INT32_MAX));
}

void scan_fail(Scanner *in, const char *where, const char *format, ...)
{
    if (in->failed)
        return;
    Text message = {.arena = in->scratch};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&message, format, arguments);
    va_end(arguments);
    error_at(in->cx, scan_location(in, where), "%s", text_string(&message));
    in->failed = true;
    in->at = in->end;
}

const char *scan_found(const Scanner *in)
{
    int length = 1;
    while (length < LONGEST_QUOTE && continues_identifier(scan_peek(in, (size_t)length)))
        length++;
    unsigned char first = (unsigned char)scan_peek(in, 0);
    return in->at == in->end            ? "the end of the file"
           : first < ' ' || first > '~' ? arena_format(in->scratch, "the byte 0x%02X", first)
                                        : arena_format(in->scratch, "'%.*s'", length, in->at);
}

void scan_expected(Scanner *in, const char *what)
{
    if (in->failed)
        return;
    /* What is missing at the end of a line is blamed on that line, not on the next. */
    bool new_line =
        in->previous_end > in->start && memchr(in->previous_end, in->newline, (size_t)(in->at - in->previous_end));
    scan_fail(in, new_line ? in->previous_end : in->at, "expected %s, found %s", what, scan_found(in));
}

static void fail_as_too_deep(Scanner *in, const char *where)
{
    scan_fail(in, where, "this is nested more than %d levels deep", DEEPEST_NESTING);
}

bool scan_enter(Scanner *in)
{
    if (in->depth >= DEEPEST_NESTING)
        fail_as_too_deep(in, in->at);
    if (in->failed)
        return false;
    in->deepest = (int)max64(in->deepest, ++in->depth);
    return true;
}

void scan_move(Scanner *in, const char *to)
{
    if (in->failed)
        return;
    in->previous_end = to;
    while (to < in->end) {
        if (*to == ' ' || *to == '\n' || *to == '\t' || *to == '\r')
            to++;
        else if (*to == '/' && to + 1 < in->end && to[1] == '/')
            to = line_end(to, in->end);
        else
            break;
    }
    in->at = to;
}

bool scan_sees(const Scanner *in, const char *token)
{
    size_t length = 0;
    for (; token[length]; length++)
        if (scan_peek(in, length) != token[length])
            return false;
    return !starts_identifier(token[0]) || !continues_identifier(scan_peek(in, length));
}

bool scan_accept(Scanner *in, const char *token)
{
    if (!scan_sees(in, token))
        return false;
    scan_move(in, in->at + strlen(token));
    return true;
}

void scan_expect(Scanner *in, const char *token)
{
    if (!scan_accept(in, token))
        scan_expected(in, arena_format(in->scratch, "'%s'", token));
}

bool scan_list(Scanner *in, int position, const char *close)
{
    if (in->failed || scan_accept(in, close))
        return false;
    if (position && !scan_accept(in, ","))
        scan_expected(in, arena_format(in->scratch, "',' or '%s'", close));
    return !in->failed;
}

Bytes scan_peek_word(const Scanner *in)
{
    size_t length = 0;
    if (starts_identifier(scan_peek(in, 0)))
        while (continues_identifier(scan_peek(in, length)))
            length++;
    return (Bytes){in->at, length};
}

static const char *take(Scanner *in, size_t length, const char *what)
{
    const char *name = intern_bytes(in->cx, (Bytes){in->at, length});
    if (length)
        scan_move(in, in->at + length);
    else
        scan_expected(in, what);
    return name;
}

const char *scan_word(Scanner *in, const char *what)
{
    return take(in, scan_peek_word(in).size, what);
}

const char *scan_name(Scanner *in, const char *what)
{
    if (scan_peek(in, 0) != '"')
        return scan_word(in, what);
    const char *where = in->at;
    Bytes name = scan_string(in);
    if (name.size && memchr(name.at, '\0', name.size))
        scan_fail(in, where, "a name cannot hold a zero byte");
    return intern_bytes(in->cx, name);
}

const char *scan_symbol(Scanner *in)
{
    if (!scan_accept(in, "@"))
        scan_expected(in, "a symbol such as @main");
    return scan_name(in, "the name of a symbol");
}

const char *scan_sigil_name(Scanner *in, char sigil, const char *what)
{
    size_t length = 1;
    bool numbered = is_decimal_digit(scan_peek(in, 1));
    for (char c; c = scan_peek(in, length), numbered ? is_decimal_digit(c) : continues_identifier(c) || c == '-';)
        length++;
    return take(in, scan_peek(in, 0) == sigil && length > 1 ? length : 0, what);
}

/* A digit's value, with VALID set. */
enum { VALID = 0x10 };
static const unsigned char HEX_DIGITS[256] = {
    ['0'] = 0x10, 0x11, 0x12, 0x13, 0x14, 0x15, 0x16, 0x17, 0x18, 0x19, //
    ['A'] = 0x1A, 0x1B, 0x1C, 0x1D, 0x1E, 0x1F,                         //
    ['a'] = 0x1A, 0x1B, 0x1C, 0x1D, 0x1E, 0x1F,
};

/* Eight digits at once, a byte lane each. They are valid if writing their values out gives them back. */
static bool hex_decode_word(const unsigned char *digits, char *out)
{
    const uint64_t lanes = 0x0101010101010101U;
    uint64_t word;
    memcpy(&word, digits, sizeof word);
    uint64_t letters = word >> 6 & lanes, values = (word & 15 * lanes) + 9 * letters;
    uint64_t above_nine = (values + 6 * lanes) >> 4 & lanes;
    uint64_t lower_case = (values & 15 * lanes) + '0' * lanes + ('a' - '9' - 1) * above_nine;
    uint64_t bytes = (values << 4 | values >> 8) & 0x00FF00FF00FF00FFU;
    bytes = (bytes | bytes >> 8) & 0x0000FFFF0000FFFFU;
    bytes |= bytes >> 16;
    memcpy(out, &bytes, sizeof word / 2);
    return lower_case == (word | letters << 5) && !(values & 16 * lanes);
}

bool hex_decode(Bytes digits, char *out)
{
    const unsigned char *at = (const unsigned char *)digits.at;
    unsigned valid = VALID;
    size_t i = 0;
    for (; i + 4 <= digits.size / 2; i += 4)
        if (!hex_decode_word(at + 2 * i, out + i))
            return false;
    for (; i < digits.size / 2; i++) {
        unsigned high = HEX_DIGITS[at[2 * i]], low = HEX_DIGITS[at[2 * i + 1]];
        valid &= high & low;
        out[i] = (char)(high << 4 | (low & 15));
    }
    return valid && digits.size % 2 == 0;
}

/* The quote that closes the string opened at `open`, or NULL after failing. */
static const char *closing_quote(Scanner *in, const char *open)
{
    for (const char *quote = open; (quote = memchr(quote + 1, '"', (size_t)(in->end - quote - 1)));) {
        const char *escapes = quote;
        while (escapes[-1] == '\\')
            escapes--;
        if ((quote - escapes) % 2)
            continue;
        if (!memchr(open, in->newline, (size_t)(quote - open)))
            return quote;
        break;
    }
    scan_fail(in, open, "this string is not closed on its line");
    return NULL;
}

static Bytes unescape(Scanner *in, Bytes written)
{
    char *out = arena_allocate(in->scratch, 1, written.size);
    size_t size = 0;
    for (const char *at = written.at, *end = at + written.size; at < end; at++, size++) {
        if (*at != '\\')
            out[size] = *at;
        else if (*++at == '\\' || *at == '"')
            out[size] = *at;
        else if (*at == 'n' || *at == 't')
            out[size] = *at == 'n' ? '\n' : '\t';
        else if (at + 1 < end && hex_decode((Bytes){at, 2}, &out[size]))
            at++;
        else
            scan_fail(in, at - 1,
                      "unknown escape in a string; expected \\\\, \\\", \\n, \\t or two hexadecimal digits");
    }
    return (Bytes){out, size};
}

Bytes scan_string(Scanner *in)
{
    if (scan_peek(in, 0) != '"')
        scan_expected(in, "a string");
    const char *close = in->failed ? NULL : closing_quote(in, in->at);
    if (!close)
        return (Bytes){"", 0};
    Bytes written = {in->at + 1, (size_t)(close - in->at - 1)};
    scan_move(in, close + 1);
    return memchr(written.at, '\\', written.size) ? unescape(in, written) : written;
}

static size_t skip_digits(const Scanner *in, size_t position)
{
    while (is_decimal_digit(scan_peek(in, position)))
        position++;
    return position;
}

static double scan_real(Scanner *in, size_t point)
{
    size_t end = skip_digits(in, point + 1);
    char sign = scan_peek(in, end + 1);
    size_t exponent = end + (sign == '-' || sign == '+' ? 2 : 1);
    if ((scan_peek(in, end) | ' ') == 'e' && is_decimal_digit(scan_peek(in, exponent)))
        end = skip_digits(in, exponent);

    char few[96];
    char *terminated = memcpy(end < sizeof few ? few : arena_allocate(in->scratch, 1, end + 1), in->at, end);
    terminated[end] = '\0';
    scan_move(in, in->at + end);
    return strtod(terminated, NULL);
}

Number scan_number(Scanner *in)
{
    Number number = {.where = in->at};
    number.negative = scan_accept(in, "-");
    size_t length = skip_digits(in, 0);
    if (!length) {
        scan_expected(in, "a number");
        return number;
    }
    if (scan_peek(in, length) == '.') {
        number.is_float = true;
        number.real = scan_real(in, length);
        return number;
    }
    number.is_hex = scan_sees(in, "0x") && HEX_DIGITS[(unsigned char)scan_peek(in, 2)];
    unsigned base = number.is_hex ? 16 : 10, digit;
    bool overflow = false;
    for (length = number.is_hex ? 2 : 0; (digit = HEX_DIGITS[(unsigned char)scan_peek(in, length)] ^ VALID) < base;
         length++) {
        overflow |= __builtin_mul_overflow(number.magnitude, base, &number.magnitude);
        overflow |= __builtin_add_overflow(number.magnitude, digit, &number.magnitude);
    }
    if (overflow)
        scan_fail(in, number.where, "this integer does not fit in 64 bits");
    else
        scan_move(in, in->at + length);
    return number;
}

int64_t scan_integer_between(Scanner *in, int64_t low, int64_t high)
{
    Number number = scan_number(in);
    int64_t value = (int64_t)(number.negative ? 0 - number.magnitude : number.magnitude);
    if (number.is_float)
        scan_fail(in, number.where, "expected an integer, found a float");
    else if ((value && (value < 0) != number.negative) || value < low || value > high)
        scan_fail(in, number.where, "expected an integer from %" PRId64 " to %" PRId64, low, high);
    return clamp64(value, low, high);
}

int64_t scan_integer(Scanner *in)
{
    return scan_integer_between(in, INT64_MIN, INT64_MAX);
}

int64_t scan_size(Scanner *in)
{
    return scan_accept(in, "?") ? DYNAMIC : scan_integer(in);
}

Dims scan_sizes(Scanner *in, const char *close)
{
    VECTOR(int64_t) sizes = {0};
    while (scan_list(in, sizes.count, close))
        PUSH(in->scratch, sizes, scan_size(in));
    return (Dims){sizes.at, sizes.count};
}

Dims scan_dims(Scanner *in)
{
    scan_expect(in, "[");
    return scan_sizes(in, "]");
}

Bytes scan_balanced(Scanner *in)
{
    static const char OPENING[] = "<([{", CLOSING[] = ">)]}";
    char partners[DEEPEST_NESTING];
    int depth = 0;
    const char *start = in->at, *at = start;
    for (; at < in->end && *at && !in->failed; at++) {
        const char *opening = strchr(OPENING, *at);
        /* The > of an arrow or of a comparison closes nothing. */
        bool is_operator = *at == '>' && depth && (at[-1] == '-' || partners[depth - 1] != '>');
        if (opening && depth < DEEPEST_NESTING) {
            partners[depth++] = CLOSING[opening - OPENING];
        } else if (*at == '"') {
            const char *close = closing_quote(in, at);
            at = close ? close : at;
        } else if (*at == '/' && at + 1 < in->end && at[1] == '/') {
            at = line_end(at, in->end) - 1;
        } else if (opening || !depth || (strchr(CLOSING, *at) && !is_operator && partners[--depth] != *at)) {
            break;
        } else if (!depth) {
            scan_move(in, at + 1);
            return (Bytes){start, (size_t)(at + 1 - start)};
        }
    }
    if (depth == DEEPEST_NESTING)
        fail_as_too_deep(in, start);
    scan_fail(in, start, "the brackets that open here are not balanced");
    return (Bytes){"", 0};
}
