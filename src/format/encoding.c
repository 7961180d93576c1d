#include "format/encoding.h"

void little_endian_append(Text *text, uint64_t value, int size)
{
    char *bytes = text_extend(text, (size_t)size);
    for (int i = 0; i < size; i++)
        bytes[i] = (char)(value >> 8 * i);
}

void utf8_append(Text *text, uint32_t point)
{
    int trailing = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    char *bytes = text_extend(text, (size_t)trailing + 1);
    for (int i = trailing; i > 0; i--, point >>= 6)
        bytes[i] = (char)(0x80 | (point & 0x3F));
    bytes[0] = (char)(trailing ? 0xFF80U >> trailing | point : point);
}
