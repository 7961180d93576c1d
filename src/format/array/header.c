#include "format/array/header.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "format/encoding.h"
#include "support/text.h"

bool header_accept(HeaderScanner *scanner, const char *word)
{
    while (scanner->at < scanner->end && isspace((unsigned char)*scanner->at))
        scanner->at++;
    size_t size = strlen(word);
    if (size > (size_t)(scanner->end - scanner->at) || memcmp(scanner->at, word, size) != 0)
        return false;
    scanner->at += size;
    return true;
}

/* The four digits after "\u"; 0 if they are not there. */
static unsigned code_unit(HeaderScanner *scanner)
{
    char digits[5] = {0};
    for (int i = 0; i < 4; i++) {
        if (scanner->at == scanner->end || !isxdigit((unsigned char)*scanner->at))
            return 0;
        digits[i] = *scanner->at++;
    }
    return (unsigned)strtoul(digits, NULL, 16);
}

static bool append_code_point(HeaderScanner *scanner, Text *text)
{
    unsigned point = code_unit(scanner);
    if (point >> 10 == 0xD800 >> 10 && header_accept(scanner, "\\u"))
        point = 0x10000 + ((point & 0x3FF) << 10) + (code_unit(scanner) & 0x3FF);
    utf8_append(text, point);
    return point != 0;
}

static bool append_escape(HeaderScanner *scanner, Text *text)
{
    static const char LETTERS[] = "bfnrt\"'/\\", MEANINGS[] = "\b\f\n\r\t\"'/\\";
    if (scanner->at == scanner->end)
        return false;
    char letter = *scanner->at++;
    if (letter == 'u')
        return append_code_point(scanner, text);
    const char *found = letter ? strchr(LETTERS, letter) : NULL;
    if (found)
        text_append_bytes(text, MEANINGS + (found - LETTERS), 1);
    return found != NULL;
}

const char *header_string(HeaderScanner *scanner)
{
    if (!header_accept(scanner, "\"") && !header_accept(scanner, "'"))
        return NULL;
    char quote = scanner->at[-1];
    Text text = {.arena = scanner->arena};
    while (scanner->at < scanner->end) {
        char next = *scanner->at++;
        if (next == quote)
            return text_string(&text);
        if (next != '\\')
            text_append_bytes(&text, &next, 1);
        else if (!append_escape(scanner, &text))
            return NULL;
    }
    return NULL;
}

static bool scan_number(HeaderScanner *scanner, int64_t *number)
{
    const char *start = scanner->at;
    for (*number = 0; scanner->at < scanner->end && isdigit((unsigned char)*scanner->at); scanner->at++)
        if (__builtin_mul_overflow(*number, 10, number) || __builtin_add_overflow(*number, *scanner->at - '0', number))
            return false;
    if (scanner->at == start)
        return false;
    (void)header_accept(scanner, "L"); /* Python 2 marked long integers */
    return true;
}

bool header_numbers(HeaderScanner *scanner, const char *open, const char *close, Dims *numbers)
{
    if (!header_accept(scanner, open))
        return false;
    *numbers = (Dims){NEW_ARRAY(scanner->arena, int64_t, MAX_RANK), 0};
    while (!header_accept(scanner, close)) {
        if (numbers->count == MAX_RANK || !scan_number(scanner, &numbers->at[numbers->count++]))
            return false;
        if (!header_accept(scanner, ","))
            return header_accept(scanner, close);
    }
    return true;
}

bool header_dictionary(HeaderScanner *scanner, bool (*value)(HeaderScanner *scanner, const char *key, void *user),
                       void *user)
{
    if (!header_accept(scanner, "{"))
        return false;
    while (!header_accept(scanner, "}")) {
        const char *key = header_string(scanner);
        if (!key || !header_accept(scanner, ":") || !value(scanner, key, user))
            return false;
        if (!header_accept(scanner, ","))
            return header_accept(scanner, "}");
    }
    return true;
}
