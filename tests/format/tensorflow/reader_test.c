/* The parts of the TensorFlow reader that its models do not reach, and what damage does to the rest. */
#include <stdlib.h>

#include "fixture/fixture.h"
#include "format/mlir/text.h"
#include "format/tensorflow/schema.h"
#include "format/tensorflow/sorted_table.h"
#include "format/tensorflow/tensorflow.h"
#include "ir/verify.h"
#include "support/crc32c.h"
#include "support/file.h"

#define LITERAL(text) ((Bytes){text, sizeof(text) - 1})

enum { CORRUPTIONS = 1500 };

static void checksums_agree(void **state)
{
    (void)state;
    assert_int_equal(crc32c_portable(LITERAL("123456789")), 0xE3069283);
    Random random = {1};
    char bytes[100];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)random_bits(&random);
    for (size_t start = 0; start <= sizeof bytes; start++) {
        Bytes tail = {bytes + start, sizeof bytes - start};
        assert_int_equal(crc32c(tail), crc32c_portable(tail));
    }
}

static void snappy_has_literals_and_three_copies(void **state)
{
    Arena *arena = ((Context *)*state)->arena;
    Bytes plain;
    assert_true(snappy_decompress(arena, LITERAL("\20\4xy\5\2\360\2uvw\16\4\0\7\16\0\0\0"), &plain));
    assert_true(bytes_are(plain, "xyxyxyxuvwxuvwxy"));
    assert_false(snappy_decompress(arena, LITERAL("\6\4xy\1\3"), &plain));      /* from before the start */
    assert_false(snappy_decompress(arena, LITERAL("\5\4xy\1\2"), &plain));      /* past the end */
    assert_false(snappy_decompress(arena, LITERAL("\3\4xy"), &plain));          /* too short */
    assert_false(snappy_decompress(arena, LITERAL("\377\377\177\0x"), &plain)); /* impossibly long */
}

/* Appends the block's place to `handle`. */
static void append_block(Text *file, Bytes block, char compression, Text *handle)
{
    append_varint(handle, file->size);
    append_varint(handle, block.size);
    text_append_bytes(file, block.at, block.size);
    *text_extend(file, 1) = compression;
    uint32_t checksum = masked_checksum((Bytes){file->at + file->size - block.size - 1, block.size + 1});
    text_append_bytes(file, &checksum, sizeof checksum);
}

static Bytes table_of(Arena *arena, Bytes first, Bytes compressed)
{
    Text file = {arena}, index = {arena}, footer = {arena};
    text_append_bytes(&index, "\0\1\2l", 4);
    append_block(&file, first, 0, &index);
    text_append_bytes(&index, "\0\1\2z", 4);
    append_block(&file, compressed, 1, &index);
    text_append_bytes(&index, "\0\0\0\0\1\0\0\0", 8);
    text_append_bytes(&footer, "\0\0", 2);
    append_block(&file, (Bytes){index.at, index.size}, 0, &footer);
    while (footer.size < 40)
        *text_extend(&footer, 1) = 0;
    text_append_bytes(&file, footer.at, footer.size);
    text_append(&file, "\x57\xFB\x80\x8B\x24\x75\x47\xDB");
    return (Bytes){file.at, file.size};
}

static void tables_have_shared_prefixes_and_compressed_blocks(void **state)
{
    Arena *arena = ((Context *)*state)->arena;
    char plain[] = "\0\3\1key1\2\2\1pt2\0\0\0\0\1\0\0\0", packed[] = "\23\20\0\1\7zw\11\1\34\0\0\0\0\1\0\0\0";
    SortedTable table = {0};
    assert_null(sorted_table_read(arena, table_of(arena, LITERAL(plain), LITERAL(packed)), &table));
    assert_int_equal(table.count, 3);
    assert_true(bytes_are(table.at[1].key, "kept"));
    assert_true(bytes_are(*sorted_table_find(table, LITERAL("z")), "wwwwwww"));
    assert_null(sorted_table_find(table, LITERAL("zz")));

    /* With checksums that match, so that the damage gets past them. */
    Random random = {2};
    int refused = 0;
    for (int i = 0; i < CORRUPTIONS; i++) {
        char *byte = i % 2 ? &plain[random_between(&random, 0, sizeof plain - 2)]
                           : &packed[random_between(&random, 0, sizeof packed - 2)];
        char original = *byte;
        *byte = (char)random_bits(&random);
        refused += !!sorted_table_read(arena, table_of(arena, LITERAL(plain), LITERAL(packed)), &(SortedTable){0});
        *byte = original;
    }
    assert_in_range(refused, 1, CORRUPTIONS - 1);
}

/* From a copy of its exact size, so that the sanitizer sees any read past the end. */
static bool is_graph(Bytes contents)
{
    char *copy = malloc(contents.size);
    assert_non_null(copy);
    Context *cx = context_with_dialects(heap_new(NULL));
    Bytes exact = {memcpy(copy, contents.at, contents.size), contents.size};
    Op *module;
    bool read = graph_def_read(cx, exact, "sample", (const char *[]){"ends"}, 1, &module) == STATUS_OK;
    assert_int_equal(cx->diagnostics.count, !read);
    bool accepted = read && verify(cx, module) == STATUS_OK;
    if (accepted)
        mlir_print(cx, module, &(PrintOptions){.locations = true}, &(Text){.arena = cx->arena});
    heap_free(cx->heap);
    free(copy);
    return accepted;
}

static void damage_to_graphs_is_survived(void **state)
{
    Context *cx = *state;
    Bytes forms[2];
    assert_int_equal(file_read(cx->arena, TESTS_FOLDER "/format/tensorflow/Inputs/loop.pbtxt", &forms[0]), STATUS_OK);
    assert_int_equal(proto_text_to_wire(cx, &TENSORFLOW_SCHEMA, MESSAGE_GRAPH, forms[0], "sample", &forms[1]),
                     STATUS_OK);
    for (int form = 0; form < COUNT_OF(forms); form++) {
        Bytes whole = forms[form];
        assert_true(graph_def_recognize(whole) && is_graph(whole));
        /* A cut just before the library or the versions leaves a whole message, with or without its last newline. */
        int whole_messages = 0;
        for (size_t size = 1; size + 1 < whole.size; size++)
            whole_messages += is_graph((Bytes){whole.at, size});
        assert_int_equal(whole_messages, form == 0 ? 4 : 2);
        Random random = {3};
        char *damaged = arena_copy(cx->arena, whole.at, whole.size);
        int refused = 0;
        for (int i = 0; i < CORRUPTIONS; i++) {
            int64_t position = random_between(&random, 0, (int64_t)whole.size - 1);
            damaged[position] =
                (char)(i % 2 ? whole.at[random_bits(&random) % whole.size] : (char)random_bits(&random));
            refused += !is_graph((Bytes){damaged, whole.size});
            damaged[position] = whole.at[position];
        }
        assert_in_range(refused, 1, CORRUPTIONS - 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(checksums_agree),
        CONTEXT_TEST(snappy_has_literals_and_three_copies),
        CONTEXT_TEST(tables_have_shared_prefixes_and_compressed_blocks),
        CONTEXT_TEST(damage_to_graphs_is_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
