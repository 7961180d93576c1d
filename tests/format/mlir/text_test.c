/* What a file of MLIR text cannot show: odd bytes, limits, and every number of a format. */
#include <stdlib.h>
#include <string.h>

#include "fixture/fixture.h"
#include "format/mlir/scanner.h"
#include "format/mlir/text.h"
#include "ir/spelling.h"

static Status parse(Context *cx, const char *source, Op **module)
{
    ParseOptions options = {"sample", .first_line = 10, .allow_unregistered_dialects = true};
    return mlir_parse(cx, (Bytes){source, strlen(source)}, &options, module);
}

static void expect_refusal(Context *cx, const Text *source, const char *words)
{
    Op *module;
    assert_int_equal(parse(cx, text_string(source), &module), STATUS_ERROR);
    assert_non_null(strstr(cx->diagnostics.at[cx->diagnostics.count - 1].message, words));
}

static void positions_survive_a_byte_order_mark_and_crlf(void **state)
{
    Op *module;
    assert_int_equal(
        parse(*state, "\xEF\xBB\xBF// note\r\n  %0 = \"my.op\"() : () -> i1 loc(\"a.py\":1:2)\r\n", &module),
        STATUS_OK);
    const Op *op = op_body(module, 0)->first;
    assert_int_equal(op->position->line, 11);
    assert_int_equal(op->position->column, 8);
    assert_string_equal(op->loc->name, "a.py");
}

static void deep_nesting_is_refused(void **state)
{
    static const char *const OPENINGS[][2] = {
        {"#a = ", "["}, {"!a = ", "tuple<"}, {"#a = loc(", "\"n\"("}, {"", "module {"}, {"", "\"my.op\"() ({"}};
    Context *cx = *state;
    for (int i = 0; i < COUNT_OF(OPENINGS); i++) {
        Text source = {.arena = cx->arena};
        for (int depth = 0; depth < 100000; depth++)
            text_append(&source, OPENINGS[i][depth > 0]);
        expect_refusal(cx, &source, "levels deep");
    }
}

static void aliases_cannot_get_round_the_limits(void **state)
{
    Context *cx = *state;
    Text deep = {.arena = cx->arena}, wide = {.arena = cx->arena};
    text_append(&deep, "#a0 = 1\n");
    text_append(&wide, "#a0 = 1\n");
    for (int i = 0; i < 5000; i++) {
        text_format(&deep, "#a%d = [#a%d]\n", i + 1, i);
        text_format(&wide, "#a%d = [#a%d, #a%d]\n", i + 1, i, i);
    }
    expect_refusal(cx, &deep, "nested too deeply");
    expect_refusal(cx, &wide, "too much text");
}

static void floats_read_back_bit_for_bit(void **state)
{
    Context *cx = *state;
    Random random = {1};
    for (int kind = 0; kind < FLOAT_KIND_COUNT; kind++) {
        const Type *type = type_float(cx, (FloatKind)kind);
        for (uint64_t i = 0; i < (type->bits > 8 ? 2000 : 1U << type->bits); i++) {
            uint64_t bits = type->bits > 8 ? random_bits(&random) >> (64 - type->bits) : i;
            const Attribute *number =
                attribute_unique(cx, (Attribute){ATTRIBUTE_FLOAT, .type = type, .integer = (int64_t)bits});
            const char *text = attribute_text(cx, number);
            const Attribute *read;
            assert_int_equal(mlir_parse_attribute(cx, (Bytes){text, strlen(text)}, "sample", &read), STATUS_OK);
            assert_ptr_equal(read, number);
        }
    }
}

static void each_byte_is_a_hexadecimal_digit_or_refused(void **state)
{
    (void)state;
    for (int position = 0; position < 10; position++)
        for (int byte = 1; byte < 256; byte++) {
            char digits[] = "9aF07bE3c1", decoded[5];
            digits[position] = (char)byte;
            bool valid = strchr("0123456789abcdefABCDEF", byte) != NULL;
            assert_int_equal(hex_decode((Bytes){digits, 10}, decoded), valid);
            for (int i = 0; valid && i < 5; i++)
                assert_int_equal((unsigned char)decoded[i], strtoull(digits, NULL, 16) >> (32 - 8 * i) & 255);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CONTEXT_TEST(positions_survive_a_byte_order_mark_and_crlf),
        CONTEXT_TEST(deep_nesting_is_refused),
        CONTEXT_TEST(aliases_cannot_get_round_the_limits),
        cmocka_unit_test(each_byte_is_a_hexadecimal_digit_or_refused),
        CONTEXT_TEST(floats_read_back_bit_for_bit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
