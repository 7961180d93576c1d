/* Result types are derived again, from their elements alone, for the ops of the evaluator's tests, and compared with
 * those written there. */
#include "dialect/derive.h"

#include <glob.h>
#include <string.h>

#include "dialect/extent.h"
#include "fixture/fixture.h"
#include "format/mlir/text.h"
#include "ir/verify.h"
#include "support/file.h"

typedef struct {
    Context *cx;
    int derived, exact;
} Tally;

static bool needs_whole_types(const Op *op)
{
    static const int KINDS[] = {
        OP_BROADCAST_IN_DIM, OP_CALL, OP_COMPOSITE, OP_CUSTOM_CALL, OP_DYNAMIC_BROADCAST_IN_DIM, OP_DYNAMIC_IOTA,
        OP_INFEED,           OP_IOTA, OP_RECV,      OP_RESHAPE,     OP_RNG_BIT_GENERATOR};
    for (int i = 0; i < COUNT_OF(KINDS); i++)
        if (op->kind == KINDS[i])
            return true;
    return strncmp(op->name, "stablehlo.", 10) != 0 && strncmp(op->name, "chlo.", 5) != 0;
}

static Status derive_again(void *user, Op *op)
{
    Tally *tally = user;
    Context *cx = tally->cx;
    Types written = values_types(cx->arena, op->results), hints = values_types(cx->arena, op->results);
    if (!written.count || needs_whole_types(op))
        return STATUS_OK;
    for (int i = 0; i < hints.count; i++)
        if (hints.at[i]->kind == TYPE_TENSOR && !type_is_quantized(hints.at[i]))
            hints.at[i] = type_unranked(cx, hints.at[i]->element);
    Op *copy = op_clone(cx, op, cx->arena, &(Map){0});
    copy->results = NO_VALUES;
    if (derive_results(cx, cx->arena, copy, hints) != STATUS_OK)
        fail_msg("%s", cx->diagnostics.at[cx->diagnostics.count - 1].message);
    for (int i = 0; i < written.count; i++) {
        const Type *derived = copy->results.at[i]->type;
        assert_true(types_agree(cx->arena, derived, written.at[i]));
        tally->exact += derived == written.at[i];
        tally->derived++;
    }
    op_erase(copy);
    return STATUS_OK;
}

static void derived_types_are_those_that_tests_declare(void **state)
{
    Tally tally = {*state};
    Context *cx = tally.cx;
    glob_t files;
    assert_int_equal(glob(TESTS_FOLDER "/eval/*.mlir", 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        Bytes text;
        assert_int_equal(file_read(cx->arena, files.gl_pathv[i], &text), STATUS_OK);
        while (text.size) {
            const char *split = memmem(text.at + 1, text.size - 1, "// -----", 8);
            Bytes part = {text.at, split ? (size_t)(split - text.at) : text.size};
            Op *module;
            if (mlir_parse(cx, part, &(ParseOptions){files.gl_pathv[i], .allow_unregistered_dialects = true},
                           &module) == STATUS_OK &&
                verify(cx, module) == STATUS_OK)
                op_walk(module, derive_again, &tally);
            text = (Bytes){text.at + part.size, text.size - part.size};
        }
    }
    globfree(&files);
    assert_true(tally.derived > 100 && tally.exact > tally.derived * 9 / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {CONTEXT_TEST(derived_types_are_those_that_tests_declare)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
