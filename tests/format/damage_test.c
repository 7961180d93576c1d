/* Damaged text and bytecode are refused with a message, or read as something that can be verified and printed. */
#include <stdlib.h>
#include <string.h>

#include "fixture/fixture.h"
#include "format/bytecode/bytecode.h"
#include "format/mlir/text.h"
#include "ir/verify.h"
#include "support/file.h"

enum { CORRUPTIONS = 400, TEXT_TRUNCATION_STEP = 23 };

static const char *const ARTIFACTS[] = {"bytecode/Inputs/basic-1.0.0.mlirbc", "bytecode/Inputs/recent-1.16.0.mlirbc"};
static const char *const TEXTS[] = {"mlir/custom_forms.mlir", "mlir/attributes.mlir", "mlir/locations.mlir"};

static Bytes read_sample(Context *cx, const char *name)
{
    Bytes contents;
    assert_int_equal(file_read(cx->arena, arena_format(cx->arena, TESTS_FOLDER "/format/%s", name), &contents),
                     STATUS_OK);
    return contents;
}

/* From a copy of its exact size, so that the sanitizer sees any read past the end. */
static bool is_accepted(Bytes contents, bool as_bytecode)
{
    char *copy = malloc(contents.size + !contents.size);
    assert_non_null(copy);
    Bytes exact = {memcpy(copy, contents.at, contents.size), contents.size};
    Context *cx = context_with_dialects(heap_new(NULL));
    Op *module;
    ParseOptions options = {"sample", .allow_unregistered_dialects = true};
    bool read = (as_bytecode ? bytecode_read(cx, exact, "sample", &module)
                             : mlir_parse(cx, exact, &options, &module)) == STATUS_OK;
    assert_int_equal(cx->diagnostics.count, !read);
    if (read)
        mlir_print(cx, module, &(PrintOptions){.locations = true}, &(Text){.arena = cx->arena});
    bool accepted = read && verify(cx, module) == STATUS_OK;
    heap_free(cx->heap);
    free(copy);
    return accepted;
}

static void corrupt(Context *cx, Bytes contents, bool as_bytecode)
{
    Random random = {contents.size};
    char *damaged = arena_copy(cx->arena, contents.at, contents.size);
    int64_t last = (int64_t)contents.size - 1;
    int refused = 0;
    assert_true(is_accepted(contents, as_bytecode));
    for (int i = 0; i < CORRUPTIONS; i++) {
        /* A byte from elsewhere in the file makes sense more often than a random one. */
        int64_t position = random_between(&random, 0, last);
        damaged[position] =
            (char)(i % 2 ? contents.at[random_between(&random, 0, last)] : random_between(&random, 0, 255));
        refused += !is_accepted((Bytes){damaged, contents.size}, as_bytecode);
        damaged[position] = contents.at[position];
    }
    assert_in_range(refused, 1, CORRUPTIONS - 1);
}

static void truncated_bytecode_is_refused(void **state)
{
    for (int i = 0; i < COUNT_OF(ARTIFACTS); i++) {
        Bytes contents = read_sample(*state, ARTIFACTS[i]);
        for (size_t size = 0; size < contents.size; size++)
            assert_false(is_accepted((Bytes){contents.at, size}, true));
    }
}

static void truncated_text_is_refused(void **state)
{
    Bytes contents = read_sample(*state, TEXTS[0]);
    const char *module = memmem(contents.at, contents.size, "module @", strlen("module @"));
    for (size_t size = (size_t)(module - contents.at) + 1; size + 1 < contents.size; size += TEXT_TRUNCATION_STEP)
        assert_false(is_accepted((Bytes){contents.at, size}, false));
}

static void corruption_is_survived(void **state)
{
    for (int i = 0; i < COUNT_OF(ARTIFACTS); i++)
        corrupt(*state, read_sample(*state, ARTIFACTS[i]), true);
    for (int i = 0; i < COUNT_OF(TEXTS); i++)
        corrupt(*state, read_sample(*state, TEXTS[i]), false);
}

static Status find_large_constant(void *found, Op *op)
{
    const Attribute *value = op_attribute(op, "value");
    if (value && value->bytes.size > SMALL_DENSE_BYTES)
        *(const char **)found = value->bytes.at;
    return STATUS_OK;
}

static void large_constants_point_into_the_artifact(void **state)
{
    Bytes contents = read_sample(*state, ARTIFACTS[1]);
    Op *module;
    const char *data = NULL;
    assert_int_equal(bytecode_read(*state, contents, "sample", &module), STATUS_OK);
    op_walk(module, find_large_constant, (void *)&data);
    assert_in_range((uintptr_t)data, (uintptr_t)contents.at, (uintptr_t)contents.at + contents.size);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CONTEXT_TEST(truncated_bytecode_is_refused),
        CONTEXT_TEST(truncated_text_is_refused),
        CONTEXT_TEST(corruption_is_survived),
        CONTEXT_TEST(large_constants_point_into_the_artifact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
