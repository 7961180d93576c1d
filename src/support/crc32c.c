#include "support/crc32c.h"

#include <string.h>

#define REFLECTED_POLYNOMIAL 0x82F63B78U

uint32_t crc32c_portable(Bytes bytes)
{
    uint32_t table[256], crc = UINT32_MAX;
    for (uint32_t byte = 0; byte < 256; byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++)
            table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? REFLECTED_POLYNOMIAL : 0);
    }
    for (size_t i = 0; i < bytes.size; i++)
        crc = crc >> 8 ^ table[(crc ^ (unsigned char)bytes.at[i]) & 0xFF];
    return ~crc;
}

#ifdef __x86_64__
__attribute__((target("sse4.2"))) static uint32_t crc32c_by_instruction(Bytes bytes)
{
    uint64_t crc = UINT32_MAX, word;
    size_t done = 0;
    for (; bytes.size - done >= sizeof word; done += sizeof word) {
        memcpy(&word, bytes.at + done, sizeof word);
        crc = __builtin_ia32_crc32di(crc, word);
    }
    for (; done < bytes.size; done++)
        crc = __builtin_ia32_crc32qi((uint32_t)crc, (unsigned char)bytes.at[done]);
    return ~(uint32_t)crc;
}
#endif

uint32_t crc32c(Bytes bytes)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("sse4.2"))
        return crc32c_by_instruction(bytes);
#endif
    return crc32c_portable(bytes);
}
