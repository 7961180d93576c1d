/* Every value of the narrow float formats. */
#include <math.h>

#include "fixture/fixture.h"

static void every_value_survives_a_round_trip(void **state)
{
    (void)state;
    for (FloatKind kind = 0; kind < FLOAT_TF32; kind++) {
        for (uint64_t bits = 0; bits >> float_format(kind)->bits == 0; bits++) {
            double value = float_decode(kind, bits);
            if (isnan(value))
                assert_true(isnan(float_decode(kind, float_encode(kind, value))));
            else
                assert_int_equal(float_encode(kind, value), bits);
        }
    }
}

static void rounding_is_to_nearest_then_even(void **state)
{
    (void)state;
    for (FloatKind kind = 0; kind < FLOAT_TF32; kind++) {
        const FloatFormat *format = float_format(kind);
        for (uint64_t bits = 0; format->mantissa_bits && (bits + 1) >> (format->bits - 1) == 0; bits++) {
            double middle = (float_decode(kind, bits) + float_decode(kind, bits + 1)) / 2;
            if (!isfinite(middle))
                break;
            assert_int_equal(float_encode(kind, nextafter(middle, 0)), bits);
            assert_int_equal(float_encode(kind, middle), bits + bits % 2);
            assert_int_equal(float_encode(kind, nextafter(middle, INFINITY)), bits + 1);
        }
    }
}

static void the_largest_values_are_the_published_ones(void **state)
{
    (void)state;
    assert_true(float_decode(FLOAT_F4E2M1FN, 0x7) == 6);
    assert_true(float_decode(FLOAT_F6E2M3FN, 0x1F) == 7.5);
    assert_true(float_decode(FLOAT_F6E3M2FN, 0x1F) == 28);
    assert_true(float_decode(FLOAT_F8E3M4, 0x6F) == 15.5);
    assert_true(float_decode(FLOAT_F8E4M3, 0x77) == 240);
    assert_true(float_decode(FLOAT_F8E4M3FN, 0x7E) == 448);
    assert_true(float_decode(FLOAT_F8E4M3FNUZ, 0x7F) == 240);
    assert_true(float_decode(FLOAT_F8E4M3B11FNUZ, 0x7F) == 30);
    assert_true(float_decode(FLOAT_F8E5M2, 0x7B) == 57344);
    assert_true(float_decode(FLOAT_F8E5M2FNUZ, 0x7F) == 57344);
    assert_true(float_decode(FLOAT_F8E8M0FNU, 0xFE) == 0x1p127);
    assert_true(float_decode(FLOAT_F16, 0x7BFF) == 65504);
    assert_true(float_decode(FLOAT_BF16, 0x7F7F) == 0x1.FEp127);
}

static void overflow_follows_the_format(void **state)
{
    (void)state;
    assert_int_equal(float_encode(FLOAT_F16, -65520), 0xFC00);
    assert_int_equal(float_encode(FLOAT_F8E4M3FN, 465), 0x7F);
    assert_int_equal(float_encode(FLOAT_F8E4M3FNUZ, 1000), 0x80);
    assert_int_equal(float_encode(FLOAT_F8E4M3FNUZ, -0.0), 0);
    assert_int_equal(float_encode(FLOAT_F4E2M1FN, -INFINITY), 0xF);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_value_survives_a_round_trip), cmocka_unit_test(rounding_is_to_nearest_then_even),
        cmocka_unit_test(the_largest_values_are_the_published_ones), cmocka_unit_test(overflow_follows_the_format)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
