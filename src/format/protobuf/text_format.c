#include "format/protobuf/text_format.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "format/encoding.h"
#include "format/protobuf/write_wire.h"
#include "support/float_format.h"
#include "support/limits.h"
#include "support/lines.h"

enum { LONGEST_NUMBER = 400, NO_MESSAGE = -1 };

typedef struct {
    Context *cx;
    const ProtoSchema *schema;
    const char *file, *start, *at, *end;
    Text wire;
    int depth;
} Reader;

static Status read_fields(Reader *reader, int message, char close);

static Status expected(const Reader *reader, const char *what)
{
    int line = 1;
    const char *line_start = reader->start;
    char newline = line_terminator((Bytes){reader->start, (size_t)(reader->end - reader->start)});
    for (const char *at = reader->start; at < reader->at; at++)
        if (*at == newline) {
            line++;
            line_start = at + 1;
        }
    const Location *loc =
        location_file(reader->cx, intern(reader->cx, reader->file), line, (int)(reader->at - line_start) + 1);
    return error_at(reader->cx, loc, "expected %s%s", what, reader->at == reader->end ? ", but the file ends" : "");
}

/* The next character after space and comments; 0 at the end. */
static char peek(Reader *reader)
{
    for (bool comment = false; reader->at < reader->end; reader->at++) {
        comment = *reader->at == '#' || (comment && *reader->at != '\n' && *reader->at != '\r');
        if (!comment && !isspace((unsigned char)*reader->at))
            return *reader->at;
    }
    return '\0';
}

static bool accept(Reader *reader, char token)
{
    bool found = peek(reader) == token;
    reader->at += found;
    return found;
}

/* A name or a number. */
static Bytes peek_word(Reader *reader)
{
    peek(reader);
    const char *end = reader->at;
    while (end < reader->end && *end && (isalnum((unsigned char)*end) || strchr("_.+-", *end)))
        end++;
    return (Bytes){reader->at, (size_t)(end - reader->at)};
}

static const ProtoField *find_field(const ProtoSchema *schema, int message, Bytes name)
{
    for (const ProtoField *field = schema->fields; field < schema->fields + schema->count; field++)
        if (field->message == message && bytes_are(name, field->name))
            return field;
    return NULL;
}

/* Takes up to `most` digits. Returns -1 if there is none. */
static int64_t take_digits(Reader *reader, int base, int most)
{
    int64_t value = -1;
    for (; most > 0 && reader->at < reader->end && isxdigit((unsigned char)*reader->at); most--, reader->at++) {
        int digit = isdigit((unsigned char)*reader->at) ? *reader->at - '0' : tolower(*reader->at) - 'a' + 10;
        if (digit >= base)
            break;
        value = max64(value, 0) * base + digit;
    }
    return value;
}

/* After the backslash. */
static Status read_escape(Reader *reader)
{
    static const char LETTERS[] = "abfnrtv\\'\"?", MEANINGS[] = "\a\b\f\n\r\t\v\\'\"?";
    char letter = reader->at < reader->end ? *reader->at : '\0';
    const char *simple = letter ? strchr(LETTERS, letter) : NULL;
    bool unicode = letter == 'u' || letter == 'U', hexadecimal = unicode || letter == 'x';
    reader->at += simple || hexadecimal;
    int64_t value = simple        ? MEANINGS[simple - LETTERS]
                    : hexadecimal ? take_digits(reader, 16,
                                                !unicode        ? 2
                                                : letter == 'u' ? 4
                                                                : 8)
                                  : take_digits(reader, 8, 3);
    if (value < 0 || value > (unicode ? 0x10FFFF : 0xFF))
        return expected(reader, "an escape such as \\n or \\012");
    if (unicode)
        utf8_append(&reader->wire, (uint32_t)value);
    else
        *text_extend(&reader->wire, 1) = (char)value;
    return STATUS_OK;
}

static bool sees_string(Reader *reader)
{
    return peek(reader) == '"' || peek(reader) == '\'';
}

/* Strings that follow each other are one. */
static Status read_string(Reader *reader)
{
    while (sees_string(reader)) {
        char quote = *reader->at++;
        while (reader->at < reader->end && *reader->at != quote && *reader->at != '\n') {
            if (*reader->at++ == '\\')
                TRY(read_escape(reader));
            else
                *text_extend(&reader->wire, 1) = reader->at[-1];
        }
        if (reader->at == reader->end || *reader->at != quote)
            return expected(reader, "the end of the string");
        reader->at++;
    }
    return STATUS_OK;
}

static bool integer_of(const Reader *reader, const char *word, uint64_t *value)
{
    bool truth = !strcmp(word, "true") || !strcmp(word, "True") || !strcmp(word, "t");
    *value = truth;
    if (truth || !strcmp(word, "false") || !strcmp(word, "False") || !strcmp(word, "f"))
        return true;
    if (isalpha((unsigned char)word[0]))
        return reader->schema->enumerate(string_bytes(word), value);
    char *end;
    errno = 0;
    *value = word[0] == '-' ? (uint64_t)strtoll(word, &end, 0) : strtoull(word, &end, 0);
    return !errno && end != word && !*end;
}

static bool real_of(const char *word, ProtoKind kind, uint64_t *bits)
{
    char *end;
    double value = kind == PROTO_FLOAT ? strtof(word, &end) : strtod(word, &end);
    *bits = float_encode(kind == PROTO_FLOAT ? FLOAT_F32 : FLOAT_F64, value);
    return end != word && !end[tolower((unsigned char)*end) == 'f'];
}

static Status read_number(Reader *reader, const ProtoField *field)
{
    Bytes word = peek_word(reader);
    char terminated[LONGEST_NUMBER + 1] = {0};
    memcpy(terminated, word.at, word.size > LONGEST_NUMBER ? 0 : word.size);
    bool real = field->kind == PROTO_FLOAT || field->kind == PROTO_DOUBLE;
    uint64_t bits;
    if (!(real ? real_of(terminated, field->kind, &bits) : integer_of(reader, terminated, &bits)))
        return expected(reader, arena_format(reader->cx->arena, "a value for '%s'", field->name));
    reader->at += word.size;
    WireKind kind = field->kind == PROTO_INTEGER  ? WIRE_VARINT
                    : field->kind == PROTO_DOUBLE ? WIRE_FIXED64
                                                  : WIRE_FIXED32;
    append_varint(&reader->wire, (uint64_t)field->tag << 3 | kind);
    if (kind == WIRE_VARINT)
        append_varint(&reader->wire, bits);
    else
        text_append_bytes(&reader->wire, &bits, kind == WIRE_FIXED64 ? 8 : 4);
    return STATUS_OK;
}

static Status read_message(Reader *reader, int message)
{
    if (++reader->depth > DEEPEST_MESSAGE)
        return expected(reader, arena_format(reader->cx->arena, "messages nested at most %d deep", DEEPEST_MESSAGE));
    TRY(read_fields(reader, message, *reader->at++ == '{' ? '}' : '>'));
    reader->depth--;
    return STATUS_OK;
}

static bool sees_message(Reader *reader)
{
    return peek(reader) == '{' || peek(reader) == '<';
}

static Status skip_value(Reader *reader)
{
    size_t before = reader->wire.size;
    if (sees_message(reader))
        TRY(read_message(reader, NO_MESSAGE));
    else if (sees_string(reader))
        TRY(read_string(reader));
    else if (peek_word(reader).size)
        reader->at += peek_word(reader).size;
    else
        return expected(reader, "a value");
    reader->wire.size = before;
    return STATUS_OK;
}

static Status read_value(Reader *reader, const ProtoField *field)
{
    if (!field)
        return skip_value(reader);
    bool is_message = field->kind == PROTO_MESSAGE;
    if (!is_message && field->kind != PROTO_STRING)
        return read_number(reader, field);
    if (!(is_message ? sees_message(reader) : sees_string(reader)))
        return expected(reader, is_message ? "'{'" : "a string");
    size_t start = wire_begin(&reader->wire, field->tag);
    TRY(is_message ? read_message(reader, field->inner) : read_string(reader));
    wire_end(&reader->wire, start);
    return STATUS_OK;
}

static Status read_field(Reader *reader, int message)
{
    Bytes name = peek_word(reader);
    /* [an.extension] and [type.url/of.Any] */
    const char *bracket = peek(reader) == '[' ? memchr(reader->at, ']', (size_t)(reader->end - reader->at)) : NULL;
    if (!bracket && !(name.size && (isalpha((unsigned char)name.at[0]) || name.at[0] == '_')))
        return expected(reader, "the name of a field");
    reader->at = bracket ? bracket + 1 : reader->at + name.size;
    const ProtoField *field = find_field(reader->schema, message, name);
    if (!accept(reader, ':') && !sees_message(reader) && peek(reader) != '[')
        return expected(reader, "':' or '{'");
    if (!accept(reader, '['))
        return read_value(reader, field);
    for (bool first = true; !accept(reader, ']'); first = false) {
        if (!first && !accept(reader, ','))
            return expected(reader, "',' or ']'");
        TRY(read_value(reader, field));
    }
    return STATUS_OK;
}

/* `close` is 0 for the end of the file. */
static Status read_fields(Reader *reader, int message, char close)
{
    while (close ? !accept(reader, close) : peek(reader) || reader->at < reader->end) {
        TRY(read_field(reader, message));
        if (!accept(reader, ','))
            accept(reader, ';');
    }
    return STATUS_OK;
}

bool proto_text_recognize(const ProtoSchema *schema, int message, Bytes text)
{
    text = without_byte_order_mark(text);
    Reader reader = {.at = text.at, .end = text.at + text.size};
    Bytes name = peek_word(&reader);
    reader.at += name.size;
    return find_field(schema, message, name) && (accept(&reader, ':') || sees_message(&reader));
}

Status proto_text_to_wire(Context *cx, const ProtoSchema *schema, int message, Bytes text, const char *file,
                          Bytes *wire)
{
    if (is_wide_text(text))
        return error_at(cx, NULL, WIDE_TEXT_ERROR, file);
    text = without_byte_order_mark(text);
    Reader reader = {cx, schema, file, text.at, text.at, text.at + text.size, {.arena = cx->arena}};
    TRY(read_fields(&reader, message, '\0'));
    *wire = (Bytes){text_string(&reader.wire), reader.wire.size};
    return STATUS_OK;
}
