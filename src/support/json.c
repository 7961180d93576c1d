#include "support/json.h"

/* Of the character at `at`; 0 if it is not valid UTF-8. */
static int character_bytes(const unsigned char *at)
{
    static const unsigned SMALLEST[] = {0, 0, 0x80, 0x800, 0x10000};
    if (at[0] < 0x80)
        return 1;
    int size = at[0] >> 5 == 6 ? 2 : at[0] >> 4 == 14 ? 3 : at[0] >> 3 == 30 ? 4 : 0;
    unsigned point = at[0] & 0x7FU >> size;
    for (int i = 1; i < size; i++) {
        if (at[i] >> 6 != 2)
            return 0;
        point = point << 6 | (at[i] & 0x3F);
    }
    return point >= SMALLEST[size] && point <= 0x10FFFF && point >> 11 != 0xD800 >> 11 ? size : 0;
}

void json_write_string(Text *text, const char *string)
{
    text_append(text, "\"");
    for (const unsigned char *at = (const unsigned char *)string; *at;) {
        int size = character_bytes(at);
        if (*at == '"' || *at == '\\')
            text_format(text, "\\%c", *at);
        else if (*at < ' ' || size == 0)
            text_format(text, "\\u%04x", size ? *at : 0xFFFD);
        else
            text_append_bytes(text, at, (size_t)size);
        at += size ? size : 1;
    }
    text_append(text, "\"");
}
