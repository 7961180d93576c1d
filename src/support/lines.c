#include "support/lines.h"

#include <string.h>

Bytes without_byte_order_mark(Bytes text)
{
    return text.size >= 3 && memcmp(text.at, "\xEF\xBB\xBF", 3) == 0 ? (Bytes){text.at + 3, text.size - 3} : text;
}

bool is_wide_text(Bytes text)
{
    enum { SAMPLE = 8 };
    if (text.size < SAMPLE)
        return false;
    const char *at = text.at + (memcmp(text.at, "\0\0", 2) == 0 ? 2 : 0);
    if (memcmp(at, "\xFF\xFE", 2) == 0 || memcmp(at, "\xFE\xFF", 2) == 0)
        return true;
    for (int i = 0; i < SAMPLE; i += 2)
        if ((text.at[i] == 0) == (text.at[i + 1] == 0) || (text.at[i] == 0) != (text.at[0] == 0))
            return false;
    return true;
}

const char *line_end(const char *at, const char *end)
{
    while (at < end && *at != '\n' && *at != '\r')
        at++;
    return at;
}

char line_terminator(Bytes text)
{
    const char *end = text.at + text.size, *at = line_end(text.at, end);
    while (at < end && *at == '\r')
        at++;
    return at > text.at && at[-1] == '\r' && (at == end || *at != '\n') ? '\r' : '\n';
}
