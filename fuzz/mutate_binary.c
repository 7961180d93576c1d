/* Mutations of binary formats. */
#include "format/protobuf/wire.h"
#include "mutate.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

int64_t edge_number(Mutation *mutation)
{
    static const int BITS[] = {7, 8, 15, 16, 20, 30, 31, 32, 40, 61, 62, 63};
    if (pick(mutation, 2))
        return (int64_t)pick(mutation, 12) - 2;
    uint64_t edge = (UINT64_C(1) << BITS[pick(mutation, COUNT_OF(BITS))]) - pick(mutation, 2);
    return (int64_t)(pick(mutation, 4) ? edge : -edge);
}

Bytes with_part(Mutation *mutation, Bytes whole, Bytes part, Bytes fresh)
{
    Text text = {.arena = mutation->cx->arena};
    size_t start = (size_t)(part.at - whole.at);
    text_append_bytes(&text, whole.at, start);
    text_append_bytes(&text, fresh.at, fresh.size);
    text_append_bytes(&text, part.at + part.size, whole.size - start - part.size);
    return (Bytes){text.size ? text.at : "", text.size};
}

Bytes mutate_bytes(Mutation *mutation, Bytes input)
{
    size_t capacity = input.size + 64;
    char *copy = memcpy(NEW_ARRAY(mutation->cx->arena, char, capacity), input.at, input.size);
    return (Bytes){copy, LLVMFuzzerMutate((uint8_t *)copy, input.size, capacity)};
}

/* Counts, indices and codes are small numbers. Weights seldom are, and changing them shows little. */
static size_t pick_word(Mutation *mutation, Bytes input)
{
    for (int tries = 8;; tries--) {
        size_t at = 4 * pick(mutation, input.size / 4);
        if (!tries || little_endian((Bytes){input.at + at, 4}) - 1 < 256)
            return at;
    }
}

Bytes mutate_in_place(Mutation *mutation, Bytes input)
{
    enum { WINDOW = 16, NUDGE = 0, BYTE, WORD, COPIED_WORD, ANYTHING, KINDS };
    if (input.size < WINDOW)
        return mutate_bytes(mutation, input);
    char *copy = arena_copy(mutation->cx->arena, input.at, input.size);
    char *byte = copy + pick(mutation, input.size), *word = copy + pick_word(mutation, input);
    switch (pick(mutation, KINDS)) {
    case NUDGE: *byte = (char)(*byte + (int)pick(mutation, 9) - 4); break;
    case BYTE: *byte = (char)pick(mutation, pick(mutation, 2) ? 256 : 32); break;
    case WORD: memcpy(word, &(uint32_t){(uint32_t)edge_number(mutation)}, 4); break;
    case COPIED_WORD: memcpy(word, input.at + pick_word(mutation, input), 4); break;
    default: LLVMFuzzerMutate((uint8_t *)copy + pick(mutation, input.size - WINDOW + 1), WINDOW, WINDOW);
    }
    return (Bytes){copy, input.size};
}

/* The field that holds a random byte, and its whole encoding. False if the bytes are no message. */
static bool pick_field(Mutation *mutation, Bytes message, Wire *chosen, Bytes *encoding)
{
    bool *damaged = NEW(mutation->cx->arena, bool);
    const char *wanted = message.at + pick(mutation, message.size), *start = message.at;
    *chosen = (Wire){0};
    for (Wire rest = wire_open(message, damaged), field; wire_next(&rest, &field); start = rest.bytes.at)
        if (start <= wanted) {
            *chosen = field;
            *encoding = (Bytes){start, (size_t)(rest.bytes.at - start)};
        }
    return chosen->tag && !*damaged;
}

Bytes mutate_message(Mutation *mutation, Bytes input)
{
    Wire field;
    Bytes encoding;
    if (!pick_field(mutation, input, &field, &encoding))
        return pick(mutation, 2) ? mutate_bytes(mutation, input) : mutate_in_place(mutation, input);
    Text fresh = {.arena = mutation->cx->arena};
    size_t choice = pick(mutation, 24);
    if (choice < 2) { /* dropped, or given twice */
        for (size_t i = 0; i < 2 * choice; i++)
            text_append_bytes(&fresh, encoding.at, encoding.size);
        return with_part(mutation, input, encoding, (Bytes){fresh.at, fresh.size});
    }
    if (choice == 2 || (field.kind != WIRE_VARINT && field.kind != WIRE_BYTES))
        return with_part(mutation, input, encoding, mutate_bytes(mutation, encoding));
    append_varint(&fresh, (uint64_t)field.tag << 3 | field.kind);
    Bytes inner = field.kind == WIRE_BYTES ? mutate_message(mutation, field.bytes) : (Bytes){"", 0};
    append_varint(&fresh, field.kind == WIRE_BYTES ? inner.size : (uint64_t)edge_number(mutation));
    text_append_bytes(&fresh, inner.at, inner.size);
    return with_part(mutation, input, encoding, (Bytes){fresh.at, fresh.size});
}
