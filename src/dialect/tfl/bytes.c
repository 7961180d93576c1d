#include "dialect/tfl/bytes.h"

#include <ctype.h>
#include <string.h>

static const char PREFIX[] = "#tfl<const_bytes", DIGITS[] = "0123456789ABCDEF";

const Attribute *const_bytes_new(Context *cx, Arena *scratch, Bytes bytes)
{
    Text text = {.arena = scratch};
    text_format(&text, "%s : \"0x", PREFIX);
    char *digits = text_extend(&text, 2 * bytes.size);
    for (size_t i = 0; i < bytes.size; i++) {
        digits[2 * i] = DIGITS[(unsigned char)bytes.at[i] >> 4];
        digits[2 * i + 1] = DIGITS[bytes.at[i] & 15];
    }
    text_append(&text, "\">");
    return attribute_opaque(cx, &text);
}

static int digit_value(char digit)
{
    return (int)(strchr(DIGITS, toupper((unsigned char)digit)) - DIGITS);
}

bool const_bytes_read(Arena *arena, const Attribute *attribute, Bytes *bytes)
{
    *bytes = (Bytes){"", 0};
    if (!attribute)
        return true;
    bool is_ours = attribute->kind == ATTRIBUTE_OPAQUE && strncmp(attribute->bytes.at, PREFIX, strlen(PREFIX)) == 0;
    const char *at = is_ours ? strstr(attribute->bytes.at, "\"0x") : NULL;
    if (!at)
        return false;
    char *data = arena_allocate(arena, attribute->bytes.size / 2, 1);
    size_t size = 0;
    for (at += strlen("\"0x"); isxdigit((unsigned char)at[0]) && isxdigit((unsigned char)at[1]); at += 2)
        data[size++] = (char)(digit_value(at[0]) << 4 | digit_value(at[1]));
    *bytes = (Bytes){data, size};
    return *at == '"';
}
