/* Constants: arrays in the source, or places in the side file. */
#include <string.h>

#include "target/c/writer.h"

enum { WORDS_A_LINE = 6, LEAST_SIDE_BYTES = 1024 };

/* Kernels may load a whole vector that only starts in the data. */
static size_t padding_of(const CWriter *writer)
{
    return (size_t)writer->module->target.vector_bytes;
}

static const char *add_to_side_file(CWriter *writer, Bytes data)
{
    Text *file = writer->request->side_file;
    size_t offset = (size_t)round_up((int64_t)file->size, C_ALIGNMENT);
    size_t added = offset + data.size + padding_of(writer) - file->size;
    memset(text_extend(file, added), 0, added);
    memcpy(file->at + offset, data.at, data.size);
    return arena_format(writer->arena, "(weights + %zu)", offset);
}

static void write_word(Text *text, uint64_t word)
{
    enum { DIGITS = 16 };
    char *at = memcpy(text_extend(text, DIGITS + 4), " 0x", 3);
    for (int i = 0; i < DIGITS; i++)
        at[3 + i] = "0123456789ABCDEF"[word >> 4 * (DIGITS - 1 - i) & 15];
    at[3 + DIGITS] = ',';
}

/* Wide words, because a compiler's time and memory go by their number. */
void c_write_array(Text *text, const char *name, Bytes data, size_t padding)
{
    text_format(text, "\nstatic _Alignas(%d) const u64 %s[%zu] = {", C_ALIGNMENT, name, (data.size + padding) / 8 + 1);
    for (size_t i = 0; i == 0 || 8 * i < data.size; i++) {
        uint64_t word = 0;
        if (data.size)
            memcpy(&word, data.at + 8 * i, (size_t)min64(8, (int64_t)(data.size - 8 * i)));
        if (i % WORDS_A_LINE == 0)
            text_append(text, "\n   ");
        write_word(text, word);
    }
    text_append(text, "\n};\n");
}

static const char *add_to_source(CWriter *writer, Bytes data, int number)
{
    const char *name = arena_format(writer->arena, "constant_%d", number);
    c_write_array(&writer->data, name, data, padding_of(writer));
    return arena_format(writer->arena, "ADDRESS(%s)", name);
}

CExpression c_data_address(CWriter *writer, int number)
{
    Bytes data = writer->module->data.at[number];
    if (!writer->data_addresses[number])
        writer->data_addresses[number] = writer->request->side_file && data.size >= LEAST_SIDE_BYTES
                                             ? add_to_side_file(writer, data)
                                             : add_to_source(writer, data, number);
    return (CExpression){writer->data_addresses[number]};
}
